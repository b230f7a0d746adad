//! Memory files: lists of entries, separated by a line that holds only `§`.

use crate::{Mode, Problem, check, without_bom};

const SEPARATOR: &str = "§";
const BETWEEN_ENTRIES: &str = "\n§\n";

/// The entries of one memory file. None is empty, holds a separator, or starts or ends with spacing.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Entries(Vec<String>);

/// What a write must keep to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most [characters](Entries::size) in the file.
    pub size: usize,
    /// How each new entry is checked.
    pub mode: Mode,
}

/// Names one entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pick<'a> {
    /// The only one that holds this text.
    Holding(&'a str),
    /// By position, from 1. This reaches an entry whose text is withheld.
    Number(usize),
}

/// Why a change was not made. It never holds the text that was refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The entry has no text.
    #[error("the entry is empty")]
    Empty,
    /// The entry would read back as two.
    #[error("line {line} holds only `§`, which separates entries. Add each entry by itself.")]
    Separator {
        /// Counts from 1.
        line: usize,
    },
    /// The entry fails the check.
    #[error("{0}. {cure}", cure = .0.class.cure())]
    Text(Problem),
    /// The file would outgrow its limit.
    #[error(
        "this needs {needed} characters, and the limit is {limit} ({used} in use). \
         Shorten it, or replace or remove an entry first."
    )]
    Full {
        /// The size now.
        used: usize,
        /// The size that the change would lead to.
        needed: usize,
        /// The limit.
        limit: usize,
    },
    /// Nothing was picked.
    #[error("no entry matches")]
    NoMatch,
    /// More than one entry was picked.
    #[error("entries {0:?} all match. Give more of the entry's text.")]
    Ambiguous(Vec<usize>),
}

impl Entries {
    /// Reads a file's text. CRLF line ends and a byte-order mark make no difference.
    pub fn parse(text: &str) -> Self {
        let lines: Vec<&str> = lines(text).collect();
        let entries = lines.split(|line| is_separator(line)).map(|lines| trim(&lines.join("\n")).to_owned());
        Self(entries.filter(|entry| !entry.is_empty()).collect())
    }

    /// The file's text.
    pub fn render(&self) -> String {
        if self.0.is_empty() { String::new() } else { self.0.join(BETWEEN_ENTRIES) + "\n" }
    }

    /// The entries, in order.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }

    /// Characters in the entries and the separators between them.
    pub fn size(&self) -> usize {
        let separators = self.0.len().saturating_sub(1) * BETWEEN_ENTRIES.chars().count();
        self.0.iter().map(|entry| entry.chars().count()).sum::<usize>() + separators
    }

    /// Each entry, or the problem for which it must be kept out of a prompt.
    pub fn checked(&self, mode: Mode) -> impl Iterator<Item = Result<&str, Problem>> {
        self.0.iter().map(move |entry| check(entry, mode).map(|()| entry.as_str()))
    }

    /// Appends an entry. Gives `false` if it was there already.
    pub fn add(&mut self, text: &str, limits: Limits) -> Result<bool, Refusal> {
        let entry = new_entry(text, limits.mode)?;
        if self.0.contains(&entry) {
            return Ok(false);
        }
        self.change(limits.size, |entries| entries.push(entry)).map(|()| true)
    }

    /// Puts new text in the place of a whole entry.
    pub fn replace(&mut self, pick: Pick, text: &str, limits: Limits) -> Result<(), Refusal> {
        let entry = new_entry(text, limits.mode)?;
        let index = self.find(pick)?;
        self.change(limits.size, |entries| entries[index] = entry)
    }

    /// Takes an entry out.
    pub fn remove(&mut self, pick: Pick) -> Result<(), Refusal> {
        let index = self.find(pick)?;
        self.0.remove(index);
        Ok(())
    }

    fn change(&mut self, limit: usize, edit: impl FnOnce(&mut Vec<String>)) -> Result<(), Refusal> {
        let mut changed = self.clone();
        edit(&mut changed.0);
        let (used, needed) = (self.size(), changed.size());
        // A file that is over its limit already may still shrink.
        if needed > limit.max(used) {
            return Err(Refusal::Full { used, needed, limit });
        }
        *self = changed;
        Ok(())
    }

    fn find(&self, pick: Pick) -> Result<usize, Refusal> {
        let part = match pick {
            Pick::Number(number) => {
                return number.checked_sub(1).filter(|&index| index < self.0.len()).ok_or(Refusal::NoMatch);
            }
            Pick::Holding(part) => part.trim().replace("\r\n", "\n"),
        };
        // Otherwise an entry that is part of another could never be picked.
        if let Some(whole) = self.0.iter().position(|entry| *entry == part) {
            return Ok(whole);
        }
        let holding = (1..).zip(&self.0).filter(|(_, entry)| !part.is_empty() && entry.contains(&part));
        let numbers: Vec<usize> = holding.map(|(number, _)| number).collect();
        match numbers[..] {
            [] => Err(Refusal::NoMatch),
            [number] => Ok(number - 1),
            _ => Err(Refusal::Ambiguous(numbers)),
        }
    }
}

fn new_entry(text: &str, mode: Mode) -> Result<String, Refusal> {
    check(text, mode).map_err(Refusal::Text)?;
    if let Some(index) = lines(text).position(is_separator) {
        return Err(Refusal::Separator { line: index + 1 });
    }
    let entry = Entries::parse(text).0.pop().ok_or(Refusal::Empty)?;
    // Trimming can move a tag to the start of a line, where it means more.
    check(&entry, mode).map_err(Refusal::Text)?;
    Ok(entry)
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    without_bom(text).lines().map(|line| line.trim_end_matches('\r'))
}

fn is_separator(line: &str) -> bool {
    trim(line) == SEPARATOR
}

/// Byte-order marks go too: joining two files leaves one at the start of an entry.
fn trim(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{FEFF}')
}
