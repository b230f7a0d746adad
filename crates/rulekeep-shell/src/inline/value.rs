//! The values that inline code works with.

use std::rc::Rc;

use super::Function;
use crate::holes::{HOLE, is_hole, is_known};

#[derive(Clone)]
pub enum Value {
    /// Anything unknown is text with a hole.
    Text(Rc<str>),
    /// A `pathlib.Path`.
    Path(Rc<str>),
    Number(i64),
    Bool(bool),
    Nothing,
    List(Rc<[Value]>),
    Map(Rc<[(String, Value)]>),
    Regex {
        source: Rc<str>,
        flags: Rc<str>,
    },
    /// Something from a library, by its full name: `os.path.join`.
    Symbol(Rc<str>),
    Function(Rc<Function>),
    /// A file opened for reading.
    Reading(Rc<str>),
    /// A file opened for writing, by its place among the open files.
    Writing(usize),
}

impl Value {
    pub fn unknown() -> Self {
        Self::Text(HOLE.into())
    }

    pub fn of(text: impl AsRef<str>) -> Self {
        let text = text.as_ref();
        Self::Text(if text.len() > crate::limits::MAX_BYTES { HOLE } else { text }.into())
    }

    pub fn answer(answer: Option<bool>) -> Self {
        answer.map_or_else(Self::unknown, Self::Bool)
    }

    /// A path as `pathlib` spells it, without `.` parts or a final slash.
    pub fn path(text: &str) -> Self {
        let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).take(256).collect();
        let root = if text.starts_with('/') {
            "/"
        } else if parts.is_empty() {
            "."
        } else {
            ""
        };
        Self::Path(if text.len() > crate::view::MAX_PATH {
            HOLE.into()
        } else {
            (root.to_owned() + &parts.join("/")).into()
        })
    }

    pub fn texts<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> Self {
        Self::List(items.into_iter().map(Self::of).collect())
    }

    /// Lists hold at most this many levels, so that comparing or dropping one stays shallow.
    pub fn depth(&self) -> usize {
        match self {
            Self::List(items) => 1 + items.iter().map(Self::depth).max().unwrap_or(0),
            Self::Map(entries) => 1 + entries.iter().map(|(_, value)| value.depth()).max().unwrap_or(0),
            _ => 0,
        }
    }

    /// Roughly the work of going through it once.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) | Self::Path(text) => text.len(),
            Self::List(items) => items.iter().map(|item| 32 + item.size()).sum(),
            Self::Map(entries) => entries.iter().map(|(key, value)| 32 + key.len() + value.size()).sum(),
            _ => 0,
        }
    }

    pub fn text(&self) -> Rc<str> {
        match self {
            Self::Text(text) | Self::Path(text) => Rc::clone(text),
            Self::Number(number) => number.to_string().into(),
            _ => HOLE.into(),
        }
    }

    /// What a loop goes through. A hole stands for unknown items.
    pub fn items(&self) -> Vec<Value> {
        match self {
            Self::List(items) => items.to_vec(),
            Self::Map(entries) => entries.iter().map(|(key, _)| Self::of(key)).collect(),
            _ => vec![Self::unknown()],
        }
    }

    pub fn is_open(&self) -> bool {
        match self {
            Self::Text(text) | Self::Path(text) => !is_known(text),
            Self::List(items) => items.iter().any(Self::is_open),
            Self::Symbol(_) => true,
            _ => false,
        }
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Text(text) => (text.is_empty() || !text.chars().all(is_hole)).then_some(!text.is_empty()),
            Self::List(items) => (!self.is_open() && !items.is_empty()).then_some(true),
            Self::Number(number) => Some(*number != 0),
            Self::Bool(answer) => Some(*answer),
            Self::Nothing => Some(false),
            Self::Symbol(_) | Self::Map(_) => None,
            _ => Some(true),
        }
    }

    pub fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            _ if self.is_open() || other.is_open() => None,
            (Self::Text(a), Self::Text(b)) | (Self::Path(a), Self::Path(b)) => Some(a == b),
            (Self::Number(a), Self::Number(b)) => Some(a == b),
            (Self::Bool(a), Self::Bool(b)) => Some(a == b),
            (Self::Nothing, other) | (other, Self::Nothing) => Some(matches!(other, Self::Nothing)),
            _ => None,
        }
    }

    pub fn contains(&self, item: &Self) -> Option<bool> {
        match (self, item) {
            (Self::Text(text), Self::Text(part)) => {
                (!self.is_open() && !item.is_open()).then(|| text.contains(&**part))
            }
            (Self::List(items), _) => items
                .iter()
                .map(|each| each.equals(item))
                .fold(Some(false), crate::programs::conditions::any_of),
            _ => None,
        }
    }

    pub fn entry(&self, key: &str) -> Option<Value> {
        let Self::Map(entries) = self else { return None };
        entries.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.clone())
    }
}

/// The arguments of a call. Keywords, and the entries of an options object, are looked up by name.
#[derive(Default)]
pub struct Arguments {
    pub listed: Vec<Value>,
    pub named: Vec<(String, Value)>,
}

impl Arguments {
    pub fn of(listed: Vec<Value>) -> Self {
        Self { listed, named: Vec::new() }
    }

    pub fn option(&self, name: &str) -> Option<Value> {
        let keyword = self.named.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone());
        keyword.or_else(|| self.listed.iter().find_map(|value| value.entry(name)))
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.option(name).is_some_and(|value| value.truth() == Some(true))
    }

    /// The argument at a place, or under one of these space-separated keywords.
    pub fn get(&self, index: usize, keywords: &str) -> Option<Value> {
        let listed =
            self.listed.get(index).filter(|value| !matches!(value, Value::Map(_) | Value::Function(_)));
        listed.cloned().or_else(|| keywords.split(' ').find_map(|name| self.option(name)))
    }

    pub fn text(&self, index: usize, keywords: &str) -> Rc<str> {
        self.get(index, keywords).map_or_else(|| HOLE.into(), |value| value.text())
    }
}
