//! Everything that starts with `$`, a backquote, `<(` or `>(`.

use super::cursor::Parser;
use super::words::push_text;
use super::{Expansion, Operator, Part, Word, name_length};

/// How much of an expansion's text is kept to show in place of an unknown value.
const SOURCE_BYTES: usize = 200;

impl Parser<'_> {
    pub fn expansion(&mut self, word: &mut Word, quoted: bool) {
        self.record(word, quoted, |parser| {
            if parser.eat("`") {
                return Some(parser.nested(|parser| parser.backquoted(quoted)));
            }
            parser.take(1);
            match parser.peek()? {
                b'(' => Some(parser.nested(|parser| match parser.arithmetic() {
                    Some(expression) => Expansion::Arithmetic(expression),
                    None => Expansion::Command(parser.bracketed_list()),
                })),
                b'{' => Some(parser.nested(|parser| parser.braced(quoted))),
                _ => {
                    let name = parser.parameter_name(false)?;
                    Some(Expansion::Parameter { name, index: None, operator: Operator::Plain })
                }
            }
        });
    }

    pub fn process_substitution(&mut self, word: &mut Word) {
        self.record(word, true, |parser| {
            let gives_input = parser.take(1) == "<";
            Some(Expansion::Process { list: parser.nested(Self::bracketed_list), gives_input })
        });
    }

    /// Reads `((…))` if that is what comes, rather than a subshell in a subshell.
    pub fn arithmetic(&mut self) -> Option<Word> {
        let inside = self.rest.strip_prefix("((")?;
        let mut open = 1_usize;
        let end = inside.bytes().position(|byte| {
            open = open + usize::from(byte == b'(') - usize::from(byte == b')');
            open == 0
        })?;
        self.rest = inside[end..].strip_prefix("))")?;
        let mut word = Word::new();
        self.aside(&inside[..end], |inner| inner.quoted_text(&mut word, None));
        Some(word)
    }

    fn record(&mut self, word: &mut Word, quoted: bool, read: impl FnOnce(&mut Self) -> Option<Expansion>) {
        let start = self.rest;
        let Some(kind) = read(self) else { return push_text(word, "$", quoted) };
        let length = (start.len() - self.rest.len()).min(SOURCE_BYTES);
        let source = start[..start.floor_char_boundary(length)].to_owned();
        word.push(Part::Expansion { kind: Box::new(kind), quoted, source });
        self.count_word();
    }

    fn bracketed_list(&mut self) -> super::List {
        // A heredoc announced outside the brackets starts after the line that closes them.
        let outer = std::mem::take(&mut self.heredocs);
        self.expect("(");
        let list = self.list();
        self.expect(")");
        let inner = std::mem::replace(&mut self.heredocs, outer);
        self.heredocs.extend(inner);
        list
    }

    fn backquoted(&mut self, quoted: bool) -> Expansion {
        let mut text = self.take_until(|byte| matches!(byte, b'\\' | b'`')).to_owned();
        while self.eat("\\") {
            let next = self.take_char();
            if !(matches!(next, "\\" | "`" | "$") || (quoted && next == "\"")) {
                text.push('\\');
            }
            text.push_str(next);
            text.push_str(self.take_until(|byte| matches!(byte, b'\\' | b'`')));
        }
        self.expect("`");
        Expansion::Command(self.aside(&text, |inner| inner.script()))
    }

    fn parameter_name(&mut self, braced: bool) -> Option<String> {
        let length = match self.peek()? {
            b'0'..=b'9' if braced => self.rest.bytes().take_while(u8::is_ascii_digit).count(),
            b'0'..=b'9' | b'@' | b'*' | b'#' | b'?' | b'$' | b'!' | b'-' => 1,
            _ => name_length(self.rest),
        };
        (length > 0).then(|| self.take(length).to_owned())
    }

    fn braced(&mut self, quoted: bool) -> Expansion {
        self.take(1);
        let prefix = match self.rest.as_bytes() {
            [b'#' | b'!', next, ..] if *next != b'}' => self.take(1),
            _ => "",
        };
        let name = self.parameter_name(true);
        let index = self.eat("[").then(|| {
            let index = self.word_until(|byte| byte == b']');
            self.expect("]");
            index
        });
        let operator = match prefix {
            "#" => Some(Operator::Length),
            "!" => Some(Operator::Indirect),
            _ => self.operator(quoted),
        };
        let unread = self.word_until(|byte| byte == b'}');
        self.expect("}");
        match (name, operator) {
            (Some(name), Some(operator)) if unread.is_empty() => {
                Expansion::Parameter { name, index, operator }
            }
            _ => Expansion::Opaque(unread),
        }
    }

    fn operator(&mut self, quoted: bool) -> Option<Operator> {
        let closes = |byte| byte == b'}';
        Some(match *self.rest.as_bytes() {
            [b'}', ..] => Operator::Plain,
            [b':', sign @ (b'-' | b'=' | b'+' | b'?'), ..] | [sign @ (b'-' | b'=' | b'+' | b'?'), ..] => {
                let colon = self.eat(":");
                self.take(1);
                // Inside double quotes a lone apostrophe is plain text, as in "${x:-it's}".
                let inside = self.rest.split('}').next().unwrap_or("");
                let mut word = Word::new();
                if quoted && inside.contains('\'') && !inside.contains('"') {
                    self.quoted_text(&mut word, Some(b'}'));
                } else {
                    word = self.word_until(closes);
                }
                Operator::Fallback { sign, colon, word }
            }
            [sign @ (b'#' | b'%'), next, ..] => {
                self.take(1 + usize::from(next == sign));
                Operator::Trim {
                    from_end: sign == b'%',
                    longest: next == sign,
                    pattern: self.word_until(closes),
                }
            }
            [b'/', next, ..] => {
                let mode = matches!(next, b'/' | b'#' | b'%').then_some(next);
                self.take(1 + usize::from(mode.is_some()));
                let pattern = self.word_until(|byte| matches!(byte, b'/' | b'}'));
                self.eat("/");
                Operator::Replace { mode, pattern, with: self.word_until(closes) }
            }
            [b':', ..] => {
                self.take(1);
                let offset = self.word_until(|byte| matches!(byte, b':' | b'}'));
                Operator::Slice { offset, length: self.eat(":").then(|| self.word_until(closes)) }
            }
            [sign @ (b'^' | b','), next, ..] => {
                self.take(1 + usize::from(next == sign));
                Operator::Case { upper: sign == b'^', all: next == sign }
            }
            _ => return None,
        })
    }
}
