//! Code given to an interpreter on the command line: the files it touches through well-known calls.
//!
//! One small grammar covers what Python and JavaScript share, and the plainest Perl, Ruby and PHP.
//! What it does not understand is skipped, so the caller always adds an unknown effect.

mod expressions;
mod library;
mod machine;
mod methods;
mod statements;
mod tokens;
mod value;

use std::rc::Rc;

use crate::eval::Reader;
use crate::limits::MAX_SCRIPT_BYTES;

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    Python,
    JavaScript,
    Ruby,
    /// Perl and PHP, where `.` joins text.
    Perl,
}

/// `argv` is the script's own list of arguments.
pub fn follow(reader: &mut Reader, language: Language, code: &str, argv: &[&str]) {
    let cost = code.len().min(MAX_SCRIPT_BYTES) * 64;
    if code.len() <= 16 * MAX_SCRIPT_BYTES && reader.view.bytes.spend(cost) {
        let (body, is_whole) = statements::parse(code, language);
        reader.subshell(|reader| {
            machine::Machine::new(reader, language, argv, is_whole).run(&body);
            reader.outcome(None)
        });
    }
}

enum Statement {
    Do(Expression),
    If(Expression, Vec<Statement>, Vec<Statement>),
    For(Expression, Expression, Vec<Statement>),
    Return(Expression),
    Break,
    Continue,
}

enum Expression {
    Text(String),
    /// Pieces to be joined, as in an f-string.
    Template(Vec<Expression>),
    Number(i64),
    Regex {
        source: String,
        flags: String,
    },
    Name(String),
    /// A module, or something in one.
    Import(String),
    Member(Box<Expression>, String),
    Index(Box<Expression>, Box<Expression>),
    /// An argument has a name where it is given by keyword.
    Call(Box<Expression>, Vec<(String, Expression)>),
    Binary(&'static str, Box<Expression>, Box<Expression>),
    Not(Box<Expression>),
    /// `*items` or `...items`, in a list or a call.
    Spread(Box<Expression>),
    Assign(Box<Expression>, Box<Expression>),
    List(Vec<Expression>),
    Map(Vec<(String, Expression)>),
    Function(Rc<Function>),
    /// Statements whose `Return` values are collected, as in a list comprehension.
    Collect(Vec<Statement>),
    /// Its value is unknown, but its parts may have effects.
    Other(Vec<Expression>),
}

struct Function {
    parameters: Vec<Expression>,
    body: Vec<Statement>,
}
