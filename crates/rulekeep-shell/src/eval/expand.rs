//! Turns words into arguments: braces, `~`, substitutions, splitting and wildcards.

use super::braces::{self, Piece};
use super::{Outcome, Reader};
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_BYTES;
use crate::syntax::{Expansion, List, Part, Word};
use crate::view::Change;
use crate::wildcard::{escape_into, has_wildcard};

/// An argument being built. `active` holds the ranges of `text` in which wildcards count.
#[derive(Default)]
struct Field {
    text: String,
    active: Vec<std::ops::Range<usize>>,
    /// It had quotes, so it stays even if it is empty.
    kept: bool,
}

impl Field {
    fn pattern(&self) -> String {
        let (mut pattern, mut done) = (String::new(), 0);
        for range in &self.active {
            escape_into(&mut pattern, &self.text[done..range.start]);
            pattern.push_str(&self.text[range.clone()]);
            done = range.end;
        }
        escape_into(&mut pattern, &self.text[done..]);
        pattern
    }
}

/// The arguments that one word gives.
pub(super) struct Fields {
    done: Vec<Field>,
    current: Field,
    /// Whether unquoted values are split; not so in an assignment.
    splits: bool,
    /// Whether the output of substitutions matters.
    wanted: bool,
}

impl Fields {
    fn new(splits: bool, wanted: bool) -> Self {
        Self { done: Vec::new(), current: Field::default(), splits, wanted }
    }

    fn push(&mut self, text: &str, quoted: bool) {
        let start = self.current.text.len();
        self.current.text.push_str(if start + text.len() > MAX_BYTES { HOLE } else { text });
        self.current.kept |= quoted;
        if !quoted {
            self.current.active.push(start..self.current.text.len());
        }
    }

    fn finish(&mut self) {
        let field = std::mem::take(&mut self.current);
        if field.kept || !field.text.is_empty() {
            self.done.push(field);
        }
    }
}

pub(super) fn runs_a_command(word: &Word) -> bool {
    word.iter()
        .any(|part| matches!(part, Part::Expansion { kind, .. } if matches!(**kind, Expansion::Command(_))))
}

impl Reader<'_> {
    /// With `wanted` false, substitutions are followed but their output is not worked out.
    pub fn expand_words(&mut self, words: &[Word], wanted: bool) -> Vec<String> {
        let mut arguments = Vec::with_capacity(words.len());
        for word in words {
            if let [Part::Bare(text)] = &word[..]
                && !text.contains(['*', '?', '[', '(', '{', '~'])
                && self.view.bytes.spend(text.len() + 64)
            {
                arguments.push(text.clone());
                continue;
            }
            let mut fields = Fields::new(true, wanted);
            if braces::has_braces(word) {
                self.add_alternatives(word, &mut fields);
            } else {
                self.add_word(word, false, &mut fields);
            }
            fields.finish();
            for field in fields.done {
                let is_pattern = field.active.iter().any(|range| has_wildcard(&field.text[range.clone()]));
                let globs = is_pattern && !self.shell.settings.noglob && is_known(&field.text);
                match globs.then(|| self.glob(&field.pattern())).flatten() {
                    Some(paths) if !paths.is_empty() || self.shell.settings.nullglob => {
                        arguments.extend(paths)
                    }
                    _ => arguments.push(field.text),
                }
            }
        }
        arguments
    }

    /// One text, neither split nor matched against files.
    pub fn expand_text(&mut self, word: &[Part]) -> String {
        let mut fields = Fields::new(false, true);
        self.add_word(word, false, &mut fields);
        fields.current.text
    }

    /// A pattern in which quoted text matches only itself.
    pub fn expand_pattern(&mut self, word: &[Part]) -> String {
        let mut fields = Fields::new(false, true);
        self.add_word(word, false, &mut fields);
        fields.current.pattern()
    }

    fn add_alternatives(&mut self, word: &Word, fields: &mut Fields) {
        let Some(alternatives) = (!self.view.bytes.is_spent()).then(|| braces::expand(word)).flatten() else {
            self.view.bytes.spend(MAX_BYTES);
            self.expand_text(word);
            return fields.push(HOLE, true);
        };
        for pieces in alternatives {
            self.view.bytes.spend(pieces.len() * 16 + 256);
            let (mut text, mut is_first) = (String::new(), true);
            for piece in pieces {
                match piece {
                    Piece::Char(c) => text.push(c),
                    Piece::Part(part) => {
                        self.add_bare(&std::mem::take(&mut text), std::mem::take(&mut is_first), fields);
                        self.add_word(std::slice::from_ref(part), false, fields);
                    }
                }
            }
            self.add_bare(&text, is_first, fields);
            fields.finish();
        }
    }

    /// `quoted` is for the word inside `"${x:-word}"`.
    pub(super) fn add_word(&mut self, word: &[Part], quoted: bool, fields: &mut Fields) {
        for (index, part) in word.iter().enumerate() {
            match part {
                Part::Bare(text) if !quoted => self.add_bare(text, index == 0, fields),
                Part::Bare(text) | Part::Quoted(text) => {
                    self.view.bytes.spend(text.len());
                    fields.push(text, true);
                }
                Part::Expansion { kind, quoted: inner, source } => {
                    self.deeper(|reader| {
                        reader.add_expansion(kind, source, quoted || *inner, fields);
                        Outcome::default()
                    });
                }
            }
        }
    }

    fn add_bare(&mut self, text: &str, is_first: bool, fields: &mut Fields) {
        self.view.bytes.spend(text.len());
        // `of=~/x` looks like an assignment, so bash expands the tilde there too.
        let name = crate::syntax::name_length(text);
        let (before, after) =
            text.split_at(if name > 0 && text[name..].starts_with("=~") { name + 1 } else { 0 });
        let Some(rest) = after.strip_prefix('~').filter(|_| is_first) else {
            return fields.push(text, false);
        };
        let (user, rest) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let folder = match user {
            "" => self.variable("HOME"),
            "+" => self.variable("PWD"),
            "-" => self.variable("OLDPWD"),
            _ => None,
        };
        let folder = folder
            .and_then(|items| items.into_iter().next())
            .unwrap_or_else(|| self.holes.make(&format!("~{user}")));
        fields.push(before, false);
        fields.push(&folder, true);
        fields.push(rest, false);
    }

    fn add_expansion(&mut self, expansion: &Expansion, source: &str, quoted: bool, fields: &mut Fields) {
        let value = match expansion {
            Expansion::Parameter { name, index, operator } => {
                return self.add_parameter(name, index.as_ref(), operator, (source, quoted), fields);
            }
            Expansion::Command(list) => {
                let mut output = self.output_of(list, fields.wanted);
                output.truncate(output.trim_end_matches('\n').len());
                Some(output).filter(|output| output != HOLE)
            }
            Expansion::Process { list, gives_input } => {
                let run = |reader: &mut Self| reader.subshell(|reader| reader.list(list));
                let (_, output) =
                    self.with_streams((!gives_input).then(Default::default), Some(*gives_input), run);
                let path = format!("/dev/fd/63.{}", self.steps.len());
                self.view.change(path.as_str().into(), Change::Write(output));
                Some(path)
            }
            Expansion::Arithmetic(word) => self.arithmetic_word(word).map(|value| value.to_string()),
            Expansion::Opaque(word) => {
                self.expand_text(word);
                None
            }
        };
        let value = value.unwrap_or_else(|| self.holes.make(source));
        self.add_values(&[value], quoted, fields);
    }

    fn output_of(&mut self, list: &List, wanted: bool) -> String {
        let tested = std::mem::replace(&mut self.tested, false);
        let (outcome, output) = self.with_streams(None, Some(wanted), |reader| {
            reader.subshell(|reader| {
                reader.shell.settings.errexit = false;
                let outcome = reader.list(list);
                // `$(<file)` gives the file's text.
                if let [chain] = &list[..]
                    && let [(_, pipeline)] = &chain.links[..]
                    && let [stage] = &pipeline.stages[..]
                    && matches!(&stage.command, crate::syntax::Command::Simple { words, .. } if words.is_empty())
                    && let [redirect] = &stage.redirects[..]
                    && let Some(word) = redirect.target.get().filter(|word| !runs_a_command(word))
                {
                    let file = reader.expand_text(word);
                    let text = reader.text_of(&file).unwrap_or_default();
                    reader.print(&text);
                }
                outcome
            })
        });
        (self.tested, self.last) = (tested, outcome);
        output
    }

    /// Adds the items of `$@` or an array, or a single value.
    pub(super) fn add_values(&mut self, values: &[String], quoted: bool, fields: &mut Fields) {
        for (index, value) in values.iter().enumerate() {
            let value = if self.view.bytes.spend(value.len() + 64) { value } else { HOLE };
            match index {
                0 => {}
                _ if fields.splits => fields.finish(),
                _ => fields.push(" ", true),
            }
            if quoted || !fields.splits {
                fields.push(value, quoted);
                continue;
            }
            let separators = self.shell.value("IFS").unwrap_or(" \t\n");
            let pieces = value.split(|c| separators.contains(c));
            if !is_known(separators)
                || !self.view.bytes.spend(value.len() * separators.len() + pieces.clone().count() * 256)
            {
                fields.push(HOLE, true);
                continue;
            }
            for (index, piece) in pieces.enumerate() {
                if index > 0 {
                    fields.finish();
                }
                fields.push(piece, false);
            }
        }
    }
}
