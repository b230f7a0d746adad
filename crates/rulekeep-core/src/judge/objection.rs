//! What a check has against one effect, before the rule's mode and any answer apply.

use serde_json::Value;

use super::Site;
use crate::command;
use crate::effect::{Command, FileEffect, Op};
use crate::verdict::{Finding, Level};
use crate::wording::excerpt;

pub(crate) struct Objection {
    pub level: Level,
    pub message: String,
    pub advice: String,
    pub path: Option<String>,
    pub subject: String,
}

impl Objection {
    pub fn new(message: String, subject: String) -> Self {
        Self { level: Level::Deny, message, advice: String::new(), path: None, subject }
    }

    pub fn to_file(file: &FileEffect) -> Self {
        let verb = match file.op {
            Op::Read => "reads",
            Op::Create => "creates",
            Op::Modify => "modifies",
            Op::Delete => "deletes",
        };
        Self { path: Some(file.path.clone()), ..Self::new(format!("{verb} {}", file.path), file.subject()) }
    }

    pub fn to_command(command: &Command) -> Self {
        let shown = command::display(command);
        Self::new(format!("runs `{}`", excerpt(&shown)), format!("run {}", digest(&shown)))
    }

    pub fn to_tool(name: &str, args: &Value) -> Self {
        let subject = if args.is_null() {
            format!("call {name}")
        } else {
            format!("call {name} {}", digest(&args.to_string()))
        };
        Self::new(format!("calls the tool {name}"), subject)
    }

    pub fn to_host(host: Option<&str>) -> Self {
        let host = host.unwrap_or("the network");
        Self::new(format!("reaches {host}"), format!("reach {host}"))
    }

    /// Continues the message.
    pub fn adding(mut self, clause: impl AsRef<str>) -> Self {
        self.message.push_str(clause.as_ref());
        self
    }

    pub fn advise(self, advice: impl Into<String>) -> Self {
        Self { advice: advice.into(), ..self }
    }

    pub fn note(self) -> Self {
        Self { level: Level::Allow, ..self }
    }

    pub fn warn(self) -> Self {
        Self { level: Level::Warn, ..self }
    }

    pub fn ask(self) -> Self {
        Self { level: Level::Ask, ..self }
    }

    pub fn finding(self, site: &Site, text: &str) -> Finding {
        let Self { level, message, advice, path, subject } = self;
        let (rule, text) = (site.rule.to_owned(), text.to_owned());
        Finding { rule, level, text, message, advice, path, subject, effect: site.index, observed: false }
    }
}

/// The text if it is short, or else its start and a hash that tells it from others.
fn digest(text: &str) -> String {
    let start = excerpt(text);
    if start == text {
        start
    } else {
        format!("{start} #{:016x}", xxhash_rust::xxh3::xxh3_64(text.as_bytes()))
    }
}
