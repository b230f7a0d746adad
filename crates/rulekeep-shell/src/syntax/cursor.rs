//! The parser's place in the text, its limits, and the reading of blanks, line ends and heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Part, Word};
use crate::limits::{LimitError, MAX_NESTING, MAX_WORDS};

pub(super) struct Parser<'t> {
    /// What is not read yet.
    pub rest: &'t str,
    pub heredocs: Vec<Heredoc>,
    pub error: Option<&'static str>,
    pub limit: Option<LimitError>,
    depth: usize,
    words: usize,
}

/// A heredoc whose text starts at the next line.
pub(super) struct Heredoc {
    pub delimiter: String,
    pub quoted: bool,
    pub strip_tabs: bool,
    pub text: Rc<OnceCell<Word>>,
}

pub(super) fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text, heredocs: Vec::new(), error: None, limit: None, depth: 0, words: 0 }
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.bytes().next()
    }

    /// Takes `length` bytes, or all that is left.
    pub fn take(&mut self, length: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at_checked(length).unwrap_or((self.rest, ""));
        self.rest = rest;
        taken
    }

    pub fn take_char(&mut self) -> &'t str {
        self.take(self.rest.chars().next().map_or(0, char::len_utf8))
    }

    /// Takes text up to an ASCII byte that `stop` picks.
    pub fn take_until(&mut self, stop: impl Fn(u8) -> bool) -> &'t str {
        self.take(self.rest.bytes().position(stop).unwrap_or(self.rest.len()))
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// The next word, if it is short enough to be a keyword.
    pub fn peek_keyword(&self) -> &'t str {
        let length = self.rest.bytes().take(10).position(ends_word).unwrap_or(self.rest.len());
        self.rest.get(..length).filter(|word| word.len() < 10).unwrap_or("")
    }

    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        self.peek_keyword() == keyword && self.eat(keyword)
    }

    pub fn expect_keyword(&mut self, keyword: &str) {
        self.skip_lines();
        if !self.eat_keyword(keyword) {
            self.fail("a block is not closed");
        }
    }

    pub fn expect(&mut self, text: &str) {
        if !self.eat(text) {
            self.fail("a quote or bracket is not closed");
        }
    }

    pub fn fail(&mut self, error: &'static str) {
        self.error.get_or_insert(error);
        self.rest = "";
    }

    fn exceed(&mut self, limit: LimitError) {
        self.limit.get_or_insert(limit);
        self.rest = "";
    }

    pub fn count_word(&mut self) {
        self.words += 1;
        if self.words > MAX_WORDS {
            self.exceed(LimitError::Words);
        }
    }

    /// Reads one level deeper. Past the limit nothing is left to read, which ends the recursion.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            self.exceed(LimitError::Nesting);
        }
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads another text, such as a backquoted command. An error in it does not end this one.
    pub fn aside<T>(&mut self, text: &str, read: impl FnOnce(&mut Parser) -> T) -> T {
        let mut inner = Parser { depth: self.depth, words: self.words, ..Parser::new(text) };
        let result = read(&mut inner);
        self.words = inner.words;
        self.error = self.error.or(inner.error);
        if let Some(limit) = inner.limit {
            self.exceed(limit);
        }
        result
    }

    /// Skips spaces, continued lines and a comment.
    pub fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => _ = self.take(1),
                Some(b'#') => _ = self.take_until(|byte| byte == b'\n'),
                Some(b'\\') if self.eat("\\\n") => {}
                _ => return,
            }
        }
    }

    /// Skips line ends too, and reads the heredocs that start at them.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            for heredoc in std::mem::take(&mut self.heredocs) {
                self.read_heredoc(&heredoc);
            }
            self.skip_blanks();
        }
    }

    fn read_heredoc(&mut self, heredoc: &Heredoc) {
        let mut text = String::new();
        while !self.rest.is_empty() {
            if heredoc.strip_tabs {
                self.rest = self.rest.trim_start_matches('\t');
            }
            // In `$(cat <<EOF … EOF)` the bracket may close on the delimiter's line.
            if let Some(after) = self.rest.strip_prefix(heredoc.delimiter.as_str())
                && (after.is_empty() || after.starts_with('\n') || (self.depth > 0 && after.starts_with(')')))
            {
                self.rest = after.strip_prefix('\n').unwrap_or(after);
                break;
            }
            let length = memchr::memchr(b'\n', self.rest.as_bytes()).map_or(self.rest.len(), |at| at + 1);
            text.push_str(self.take(length));
        }
        let word = if heredoc.quoted {
            vec![Part::Quoted(text)]
        } else {
            self.aside(&text, |inner| {
                let mut word = Word::new();
                inner.quoted_text(&mut word, None);
                word
            })
        };
        heredoc.text.get_or_init(|| word);
    }
}
