//! Bash's grammar as a small tree.
//!
//! The parser never gives up: at a syntax error it keeps what it has and stops reading.

mod commands;
mod cursor;
mod expansions;
mod words;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::limits::{LimitError, MAX_BYTES};
use cursor::Parser;

pub struct Script {
    pub list: List,
    /// What was wrong, if the text did not parse to its end.
    pub error: Option<&'static str>,
}

pub fn parse(text: &str) -> Result<Script, LimitError> {
    if text.len() > MAX_BYTES {
        return Err(LimitError::Bytes);
    }
    let mut parser = Parser::new(text);
    let list = parser.script();
    parser.limit.map_or(Ok(Script { list, error: parser.error }), Err)
}

pub type List = Vec<Chain>;

/// Pipelines joined by `&&` and `||`.
pub struct Chain {
    /// The first one's joint is `And`.
    pub links: Vec<(Joint, Pipeline)>,
    pub background: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    And,
    Or,
}

pub struct Pipeline {
    pub negated: bool,
    pub stages: Vec<Stage>,
}

pub struct Stage {
    pub command: Command,
    pub redirects: Vec<Redirect>,
}

pub enum Command {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Group(List),
    Subshell(List),
    If {
        arms: Vec<(List, List)>,
        otherwise: List,
    },
    While {
        until: bool,
        condition: List,
        body: List,
    },
    For {
        name: String,
        words: Option<Vec<Word>>,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<CaseArm>,
    },
    Function {
        name: String,
        body: Rc<Stage>,
    },
    /// `[[ … ]]`, with its operators as words.
    Test(Vec<Word>),
    Arithmetic(Word),
    /// `for ((start; condition; step))`.
    Count {
        header: Word,
        body: List,
    },
}

pub struct CaseArm {
    pub patterns: Vec<Word>,
    pub body: List,
    pub end: ArmEnd,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ArmEnd {
    Stop,
    RunNext,
    TestNext,
}

pub struct Assignment {
    pub name: String,
    pub index: Option<Word>,
    pub append: bool,
    pub value: Assigned,
}

pub enum Assigned {
    One(Word),
    Array(Vec<Word>),
}

pub struct Redirect {
    pub descriptor: u32,
    pub kind: RedirectKind,
    /// A heredoc's text comes after the line that announces it.
    pub target: Rc<OnceCell<Word>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum RedirectKind {
    Read,
    Write,
    Append,
    ReadWrite,
    Duplicate,
    Heredoc,
    HereString,
}

pub type Word = Vec<Part>;

pub enum Part {
    /// Unquoted text, in which braces, `~` and wildcards count.
    Bare(String),
    Quoted(String),
    Expansion {
        kind: Box<Expansion>,
        quoted: bool,
        source: String,
    },
}

pub enum Expansion {
    Parameter {
        name: String,
        index: Option<Word>,
        operator: Operator,
    },
    Command(List),
    /// `<(…)` or `>(…)`.
    Process {
        list: List,
        gives_input: bool,
    },
    Arithmetic(Word),
    /// Something whose value we do not work out. Commands inside it still run.
    Opaque(Word),
}

pub enum Operator {
    Plain,
    Length,
    Indirect,
    /// `-`, `=`, `+` or `?`; with a colon, empty counts as unset.
    Fallback {
        sign: u8,
        colon: bool,
        word: Word,
    },
    Trim {
        from_end: bool,
        longest: bool,
        pattern: Word,
    },
    /// `mode` is what follows the first slash: `/`, `#`, `%` or nothing.
    Replace {
        mode: Option<u8>,
        pattern: Word,
        with: Word,
    },
    Slice {
        offset: Word,
        length: Option<Word>,
    },
    Case {
        upper: bool,
        all: bool,
    },
}

/// The word's text if it is plain and unquoted, as keywords and operators are.
pub fn bare(word: &[Part]) -> Option<&str> {
    if let [Part::Bare(text)] = word { Some(text) } else { None }
}

/// The length of the variable name that `text` starts with.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|c: char| c.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}
