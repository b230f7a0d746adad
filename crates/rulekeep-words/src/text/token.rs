//! Words, code spans, quotations and punctuation, with Markdown's inline markup taken away.

/// An opening quote or backtick with no partner this near is plain text, which keeps reading linear.
const LONGEST_SPAN: usize = 1000;

/// What a token is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Anything between spaces, which includes unquoted paths and flags.
    Word,
    /// Text between backticks.
    Code,
    /// Text between quotation marks. The grammar never looks for a rule inside it.
    Quote,
    /// Punctuation. Every dash, arrow and cell border is `-`.
    Mark,
}

/// One token.
#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    /// Without backticks or quotation marks.
    pub text: &'a str,
    /// As written.
    pub source: &'a str,
    /// The [`key`] of a word or mark; 0 for the rest.
    pub key: u64,
    /// Where it starts in its block.
    pub offset: usize,
    /// White space comes before it.
    pub spaced: bool,
}

impl Token<'_> {
    /// The colon that joins a heading or lead-in to what stands under it.
    pub const JOIN: Token<'static> =
        Token { kind: Kind::Mark, text: ":", source: ":", key: key(":"), offset: 0, spaced: false };

    /// Whether it is one of these punctuation marks.
    pub fn is_mark(&self, marks: &str) -> bool {
        self.kind == Kind::Mark && marks.contains(self.text)
    }
}

/// A word's identity: a hash that ignores letter case and apostrophes, so `Don’t` is `dont`.
pub const fn key(word: &str) -> u64 {
    let (mut rest, mut hash) = (word.as_bytes(), 0xcbf2_9ce4_8422_2325_u64);
    loop {
        rest = match rest {
            [] => return hash,
            [b'\'', tail @ ..] | [0xe2, 0x80, 0x99, tail @ ..] => tail,
            [byte, tail @ ..] => {
                hash = (hash ^ byte.to_ascii_lowercase() as u64).wrapping_mul(0x100_0000_01b3);
                tail
            }
        };
    }
}

/// The tokens as a reader sees them.
pub fn render(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        if token.spaced && !text.is_empty() {
            text.push(' ');
        }
        text.push_str(token.source);
    }
    text
}

/// Splits after each full stop, question mark and exclamation mark.
pub fn sentences<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = &'t [Token<'a>]> {
    let mut rest = tokens;
    std::iter::from_fn(move || {
        let ends_in_quote = |pair: &[Token]| {
            pair[0].kind == Kind::Quote
                && pair[0].text.ends_with(['.', '!', '?'])
                && pair[1].text.starts_with(char::is_uppercase)
        };
        let is_stop =
            |at: &usize| rest[*at].is_mark(".!?") || (*at > 0 && ends_in_quote(&rest[at - 1..=*at]));
        let stop = (0..rest.len()).find(is_stop).unwrap_or(rest.len());
        let closers = rest[stop..].iter().take_while(|token| token.is_mark(".!?)")).count();
        let (sentence, after) = rest.split_at(stop + closers);
        rest = after;
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// Reads one block of text.
pub fn tokenize(text: &str) -> Vec<Token<'_>> {
    let mut lexer = Lexer { text, at: 0, spaced: false, emphasis: false, tokens: Vec::new() };
    while let Some(c) = text[lexer.at..].chars().next() {
        lexer.step(c);
    }
    lexer.tokens
}

struct Lexer<'a> {
    text: &'a str,
    at: usize,
    spaced: bool,
    /// Inside `*…*`, where a star at the end of a word closes the emphasis and is no wildcard.
    emphasis: bool,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn step(&mut self, c: char) {
        let rest = &self.text[self.at..];
        let width = c.len_utf8();
        match c {
            _ if c.is_ascii_alphanumeric() => self.word(),
            _ if c.is_whitespace() => {
                self.spaced = true;
                self.at += width;
            }
            '`' => {
                let ticks = &rest[..rest.len() - rest.trim_start_matches('`').len()];
                self.span(Kind::Code, ticks.len(), ticks);
            }
            '"' => self.span(Kind::Quote, width, "\""),
            '“' => self.span(Kind::Quote, width, "”"),
            '«' => self.span(Kind::Quote, width, "»"),
            '\'' | '‘' if self.spaced || self.tokens.last().is_none_or(|last| last.kind == Kind::Mark) => {
                self.span(Kind::Quote, width, if c == '\'' { "'" } else { "’" });
            }
            '~' if rest.starts_with("~~") => {
                self.at += 2 + closing(&rest[2..], "~~").map_or(0, |end| end + 2)
            }
            ']' if rest.starts_with("](") => self.at += closing(rest, ")").unwrap_or(0) + 1,
            '[' | ']' => self.at += 1,
            '*' => self.stars(),
            '(' | ')' | ',' | ';' | ':' | '!' | '?' => self.push(Kind::Mark, &rest[..1], 1),
            '—' | '–' | '→' | '|' => self.push(Kind::Mark, "-", width),
            '…' | '。' => self.push(Kind::Mark, ".", width),
            '.' if !rest.trim_start_matches('.').starts_with(|c: char| c.is_alphanumeric() || c == '/') => {
                self.push(Kind::Mark, ".", rest.len() - rest.trim_start_matches('.').len());
            }
            _ if c.is_ascii() || c.is_alphanumeric() => self.word(),
            _ => self.symbol(width),
        }
    }

    /// An emoji or a sign means nothing to the grammar, but stays in the text of the rule.
    fn symbol(&mut self, width: usize) {
        if let Some(last) = self.tokens.last_mut()
            && self.text[last.offset + last.source.len()..self.at].trim_start().is_empty()
        {
            last.source = &self.text[last.offset..self.at + width];
            self.spaced = false;
        }
        self.at += width;
    }

    fn push(&mut self, kind: Kind, text: &'a str, length: usize) {
        let key = if matches!(kind, Kind::Word | Kind::Mark) { key(text) } else { 0 };
        let source = &self.text[self.at..self.at + length];
        let spaced = std::mem::take(&mut self.spaced);
        self.tokens.push(Token { kind, text, source, key, offset: self.at, spaced });
        self.at += length;
    }

    fn span(&mut self, kind: Kind, opening: usize, closer: &str) {
        let inner = &self.text[self.at + opening..];
        match closing(inner, closer) {
            Some(end) => {
                let text = inner[..end].trim();
                // Before you call a task "done"
                let is_word = kind == Kind::Quote && ["done", "complete"].contains(&text);
                self.push(if is_word { Kind::Word } else { kind }, text, opening + end + closer.len());
            }
            None => self.at += opening,
        }
    }

    fn stars(&mut self) {
        let rest = &self.text[self.at..];
        let after = rest.trim_start_matches('*');
        let stars = rest.len() - after.len();
        let extension = stars == 1 && after.strip_prefix(['.', '_']).is_some_and(starts_with_letter);
        if extension || (after.starts_with('/') && !self.emphasis) {
            return self.word();
        }
        self.emphasis = !self.emphasis && after.starts_with(|c: char| !c.is_whitespace());
        self.at += stars;
    }

    fn word(&mut self) {
        let rest = &self.text[self.at..];
        let ends = |c: char| c.is_whitespace() || "`\"()[]|;“”—–→…。".contains(c);
        // A comma ends a word, but not `*.{js,ts}`.
        let mut has_brace = false;
        let end = rest.find(|c: char| {
            has_brace |= c == '{';
            !c.is_ascii_alphanumeric() && (ends(c) || (c == ',' && !has_brace))
        });
        let chunk = &rest[..end.unwrap_or(rest.len())];
        let is_abbreviation =
            ["e.g.", "i.e.", "vs.", "incl.", "cf."].iter().any(|a| chunk.eq_ignore_ascii_case(a));
        let trailing = |c: char| ".,:!?'’".contains(c) || (c == '*' && self.emphasis);
        let word = if is_abbreviation { chunk } else { chunk.trim_end_matches(trailing) };
        match word {
            "" => self.at += chunk.len().max(1),
            "-" | "--" | "->" | "=>" => self.push(Kind::Mark, "-", word.len()),
            "/" => self.push(Kind::Word, "or", 1),
            "&" | "+" | "&&" => self.push(Kind::Word, "and", word.len()),
            _ if word.contains('/') && word.split('/').all(is_alternative) => {
                for (index, part) in word.split('/').enumerate() {
                    if index > 0 {
                        self.push(Kind::Word, "or", 1);
                    }
                    self.push(Kind::Word, part, part.len());
                }
            }
            _ => self.push(Kind::Word, without_underscore_emphasis(word), word.len()),
        }
    }
}

fn starts_with_letter(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '{')
}

/// Where a span ends. An apostrophe inside a word does not end one.
fn closing(text: &str, closer: &str) -> Option<usize> {
    let near = &text[..text.floor_char_boundary(LONGEST_SPAN)];
    let is_apostrophe = |at: usize| "'’".contains(closer) && starts_with_letter(&text[at + closer.len()..]);
    let first = closer.chars().next()?;
    near.match_indices(first)
        .map(|(at, _)| at)
        .find(|&at| text[at..].starts_with(closer) && !is_apostrophe(at))
}

/// In `commit/push` and `npm/yarn` the slash means "or".
fn is_alternative(word: &str) -> bool {
    const WORDS: &str = "and or commit push merge rebase amend edit modify change delete remove read \
        open write add create switch publish release deploy start stop restart rename move pr prs todo todos \
        fixme fixmes linting typechecking redux zustand mobx lodash \
        node npm yarn pnpm bun npx pip pipx poetry conda";
    WORDS.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// `_never_` is emphasis; `__tests__` and `_posts` are names.
fn without_underscore_emphasis(word: &str) -> &str {
    const NAMES: [&str; 8] =
        ["tests", "mocks", "snapshots", "fixtures", "generated", "pycache", "posts", "site"];
    let inner = word.trim_matches('_');
    let plain = inner.len() < word.len() && inner.chars().all(|c| c.is_alphabetic() || "'’".contains(c));
    if plain && !inner.is_empty() && !NAMES.contains(&inner) { inner } else { word }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(text: &str) -> String {
        tokenize(text).iter().map(|token| token.text).collect::<Vec<_>>().join("¦")
    }

    #[test]
    fn markup_goes_and_paths_stay_whole() {
        assert_eq!(texts("**Never** edit *.pem, src/** or .env*."), "Never¦edit¦*.pem¦,¦src/**¦or¦.env*¦.");
        assert_eq!(texts("**Do _not_ touch `a b`**—ever"), "Do¦not¦touch¦a b¦-¦ever");
        assert_eq!(texts("see [the guide](docs/a.md) ~~no edits~~ ⚠️"), "see¦the¦guide");
        assert_eq!(texts("don't commit/push 'it's mine'"), "don't¦commit¦or¦push¦it's mine");
        assert_eq!(texts("**Keep out of dist/.** __tests__"), "Keep¦out¦of¦dist/¦.¦__tests__");
    }

    #[test]
    fn sentences_end_at_stops_but_not_inside_names() {
        let tokens = tokenize("Edit a.py 👩‍💻, e.g. now. Why? (No idea.) Fine");
        let found: Vec<_> = sentences(&tokens).map(render).collect();
        assert_eq!(found, ["Edit a.py 👩‍💻, e.g. now.", "Why?", "(No idea.)", "Fine"]);
    }
}
