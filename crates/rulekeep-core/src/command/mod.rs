//! Commands, matched by what they mean rather than how they are spelled.
//!
//! ```
//! use rulekeep_core::{command::Pattern, effect::Command};
//!
//! let args = ["-C", ".", "push", "origin", "+main"].map(String::from).to_vec();
//! let push = Command { program: "/usr/bin/git".into(), args, ..Command::default() };
//! assert!(Pattern::parse("git push --force")?.matches(&push));
//! # Ok::<(), rulekeep_core::command::PatternError>(())
//! ```

mod meaning;
pub mod options;
mod programs;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::effect::{Command, Moment};
use meaning::{Meaning, Operand};
pub use programs::{CARGO_OPTIONS, GIT_OPTIONS, NPM_OPTIONS, PIP_OPTIONS, PNPM_OPTIONS};

/// A command as a rule names it: a program, then any subcommand, flags and operands that must be there.
/// `*` in a word stands for any text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    text: String,
    program: String,
    args: Vec<String>,
}

/// Why a text is not a command pattern, and the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PatternError(String);

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for PatternError {}

impl Pattern {
    /// Reads one command, quoted as in a shell.
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let text = text.trim();
        let mut words = split(text)?;
        while words.len() > 1 && words.last().is_some_and(|word| word == "*") {
            words.pop();
        }
        let mut words = words.into_iter();
        let problem = match words.next() {
            None => "the command is empty; name a program, as in `git push`".to_owned(),
            Some(first) if first.starts_with('-') => {
                format!("`{text}` starts with a flag; put the program first, or `*` for any program")
            }
            Some(first) if first.contains('=') => {
                format!("`{first}` sets a variable, which is not matched; start with the program")
            }
            Some(program) => return Ok(Self { text: text.to_owned(), program, args: words.collect() }),
        };
        Err(PatternError(problem))
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether `command` does what the pattern names. It may have more flags and operands. A command
    /// that only rehearses (`--help`, `--dry-run`) matches only a pattern that does too.
    pub fn matches(&self, command: &Command) -> bool {
        self.matches_as_spelled(command)
            || respelled(command).is_some_and(|other| self.matches_as_spelled(&other))
    }

    fn matches_as_spelled(&self, command: &Command) -> bool {
        if !same_program(&self.program, &command.program) {
            return false;
        }
        let name = program_name(&command.program);
        let (wanted, mut given) = (Meaning::of(name, &self.args), Meaning::of(name, &command.args));
        if name == "yarn" && given.operands.is_empty() && !given.has("version") {
            given.operands.push(Operand { text: "install", may_be_value: false });
        }
        let has_flag = |(name, value): &(&str, Option<&str>)| {
            given.flags.iter().any(|(other, its_value)| {
                wildcard(name, other)
                    && value.is_none_or(|value| match its_value {
                        Some(its_value) => wildcard(value, its_value),
                        None => {
                            given.operands.iter().any(|word| word.may_be_value && wildcard(value, word.text))
                        }
                    })
            })
        };
        (wanted.is_rehearsal || !given.is_rehearsal)
            && wanted.flags.iter().all(has_flag)
            && has_operands(&wanted, &given)
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(text: String) -> Result<Self, PatternError> {
        Self::parse(&text)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.text
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A program's usual name: `/usr/bin/python3.12` is `python`.
pub fn program_name(program: &str) -> &str {
    let name = program.rsplit('/').next().unwrap_or(program);
    let name = name.strip_suffix(".exe").or_else(|| name.strip_suffix(".cmd")).unwrap_or(name);
    match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        unversioned @ ("python" | "pip" | "pypy" | "perl" | "ruby" | "php") => unversioned,
        _ => match name {
            "py.test" => "pytest",
            "nodejs" => "node",
            "apt-get" => "apt",
            "gmake" => "make",
            "gsed" => "sed",
            "yarnpkg" => "yarn",
            name => name,
        },
    }
}

/// The first operand in its usual name: `install` for `npm -g i x`. `None` for programs such as `rm`.
pub fn subcommand(command: &Command) -> Option<&str> {
    Meaning::of(program_name(&command.program), &command.args).subcommand()
}

/// The subcommand and what follows it, without options and their values. A refspec is the branch pushed to.
pub(crate) fn operands(command: &Command) -> Vec<&str> {
    Meaning::of(program_name(&command.program), &command.args).operands.iter().map(|word| word.text).collect()
}

/// The arguments after a git subcommand, if the command is one of these.
pub fn git_args<'a>(command: &'a Command, verbs: &[&str]) -> Option<&'a [String]> {
    let is_git = program_name(&command.program) == "git";
    let verb = is_git.then(|| subcommand(command)).flatten().filter(|verb| verbs.contains(verb))?;
    command.args.get(command.args.iter().position(|arg| arg == verb)? + 1..)
}

/// Whether the command commits or pushes.
pub fn moment(command: &Command) -> Option<Moment> {
    let git = (program_name(&command.program) == "git").then(|| Meaning::of("git", &command.args))?;
    match git.subcommand().filter(|_| !git.is_rehearsal)? {
        "commit" => Some(Moment::Commit),
        "push" => Some(Moment::Push),
        _ => None,
    }
}

/// The command as it could be typed.
pub fn display(command: &Command) -> String {
    let words = std::iter::once(&command.program).chain(&command.args);
    words.map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// A word that a shell reads back as `text`.
pub fn quote(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "_-+=/.,:@%".contains(c)) {
        Cow::Borrowed(text)
    } else {
        Cow::Owned(format!("'{}'", text.replace('\'', r"'\''")))
    }
}

/// The same command under its other name: `docker compose` for `docker-compose`, the script for `python script`.
fn respelled(command: &Command) -> Option<Command> {
    let (first, rest) = command.args.split_first()?;
    let (program, args) = match program_name(&command.program) {
        "docker-compose" => ("docker", [&["compose".to_owned()], &command.args[..]].concat()),
        "docker" if first == "compose" => ("docker-compose", rest.to_vec()),
        "python" | "node" if first.contains('.') && !first.starts_with('-') => {
            (first.as_str(), rest.to_vec())
        }
        _ => return None,
    };
    Some(Command { program: program.into(), args, decides_status: command.decides_status })
}

/// A script may be run from any folder, so two paths are one program when one ends with the other.
fn same_program(pattern: &str, program: &str) -> bool {
    fn folders(path: &str) -> impl Iterator<Item = &str> {
        path.rsplit('/').skip(1).take_while(|part| !matches!(*part, "" | "." | ".."))
    }
    wildcard(program_name(pattern), program_name(program))
        && (pattern.starts_with('/') || folders(pattern).zip(folders(program)).all(|(a, b)| wildcard(a, b)))
}

fn has_operands(wanted: &Meaning, given: &Meaning) -> bool {
    let same = |want: &Operand, word: &Operand| wildcard(tidy_path(want.text), tidy_path(word.text));
    let is_path = |want: &Operand| want.text.contains(['/', '.']);
    let mut wants = wanted.operands.iter().filter(|want| !want.text.starts_with('-')).peekable();
    let mut words = given.operands.iter();
    // Subcommands come in order and first. Git's have one level, and then come names of any kind.
    let mut levels = match wanted.subcommand() {
        None => 0,
        Some("run" | "stash" | "remote" | "worktree" | "submodule") => 2,
        Some(_) if given.known => 1,
        Some(_) => 2,
    };
    while levels > 0
        && let Some(want) = wants.next_if(|want| !want.may_be_value && !is_path(want))
    {
        if !words.find(|word| same(want, word) || !word.may_be_value).is_some_and(|word| same(want, word)) {
            return false;
        }
        levels -= 1;
    }
    let values = || given.flags.iter().filter(|_| !given.known).filter_map(|(_, value)| *value);
    wants.all(|want| match want.may_be_value {
        true => {
            given.operands.iter().any(|word| same(want, word)) || values().any(|v| wildcard(want.text, v))
        }
        false => words.clone().any(|word| same(want, word)),
    })
}

fn tidy_path(word: &str) -> &str {
    let tidy = word.trim_start_matches("./").trim_end_matches('/');
    match tidy {
        "" if word.starts_with('/') => "/",
        "" if !word.is_empty() => ".",
        _ => tidy,
    }
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(end));
    inner
        .and_then(|inner| middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some()
}

fn split(text: &str) -> Result<Vec<String>, PatternError> {
    let (mut words, mut word, mut quote) = (Vec::new(), None::<String>, None);
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None, '\'' | '"') => {
                quote = Some(c);
                word.get_or_insert_default();
            }
            (None, '\\') => word.get_or_insert_default().extend(chars.next()),
            (None, '|' | '&' | ';' | '<' | '>' | '\n') => {
                return Err(PatternError(format!(
                    "`{text}` is more than one plain command because of {c:?}; name each command by itself"
                )));
            }
            (None, _) if c.is_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    if let Some(open) = quote {
        return Err(PatternError(format!(
            "`{text}` opens a quote and never closes it; add the closing {open}"
        )));
    }
    words.extend(word);
    Ok(words)
}
