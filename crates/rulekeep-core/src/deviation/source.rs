//! Just enough reading of source text for the detectors: words, signs and comments.

/// A word or a single sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Token<'a> {
    pub text: &'a str,
    /// It opens a string, or is a `:symbol`.
    pub quoted: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn is_any(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.is(word))
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word_char)
    }
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The tokens of a text. Quotes are dropped, so that SQL in a string reads like SQL in a file.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text;
    let mut quoted = false;
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '\\' if rest.starts_with("\\n") || rest.starts_with("\\t") => 2,
            _ if is_word_char(first) => rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()),
            _ => first.len_utf8(),
        };
        let (text, after) = rest.split_at(length);
        let is_quote = matches!(first, '"' | '\'' | '`' | '[' | ']' | '\\');
        if !is_quote && !first.is_whitespace() {
            tokens.push(Token { text, quoted });
        }
        quoted = is_quote || first == ':';
        rest = after;
    }
    tokens
}

/// The file's name, in lower case.
pub(super) fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

/// The file's extension, in lower case; empty if it has none.
pub(super) fn extension(path: &str) -> String {
    file_name(path).rsplit_once('.').map(|(_, extension)| extension.to_owned()).unwrap_or_default()
}

/// The text without comments. A comment sign inside a string on its line is left alone.
pub(crate) fn without_comments(path: &str, text: &str) -> String {
    let (line_sign, blocks) = match extension(path).as_str() {
        "sql" | "ddl" | "psql" | "cql" => ("--", true),
        "py" | "rb" | "ex" | "exs" | "sh" | "yml" | "yaml" | "graphql" | "graphqls" | "gql" => ("#", false),
        _ => ("//", true),
    };
    let mut kept = String::with_capacity(text.len());
    let mut quote = None;
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        if quote.is_none() && rest.starts_with(line_sign) {
            rest = rest.find('\n').map_or("", |end| rest.split_at(end).1);
        } else if quote.is_none() && blocks && rest.starts_with("/*") && rest.contains("*/") {
            rest = rest.split_once("*/").map_or("", |(_, after)| after);
            kept.push(' ');
        } else {
            quote = match (quote, first) {
                (_, '\n') => None,
                (None, '"' | '\'' | '`') => Some(first),
                (Some(open), _) if open == first => None,
                _ => quote,
            };
            kept.push(first);
            rest = rest.split_at(first.len_utf8()).1;
        }
    }
    kept
}

/// Whether the file is a test, a fixture or a document, where a table or a service is only an example.
pub(super) fn is_example(path: &str) -> bool {
    const FOLDERS: [&str; 9] = [
        "test",
        "tests",
        "__tests__",
        "testdata",
        "fixtures",
        "__fixtures__",
        "__mocks__",
        "e2e",
        "examples",
    ];
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
    path.rsplit('/').skip(1).any(|folder| FOLDERS.contains(&folder))
        || stem.starts_with("test_")
        || ["_test", ".test", ".spec", "_spec", "conftest"].iter().any(|end| stem.ends_with(end))
            && !matches!(extension(path).as_str(), "yml" | "yaml" | "json")
        || stem == "tests"
}
