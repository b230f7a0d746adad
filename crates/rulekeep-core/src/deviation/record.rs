//! A deviation as an agent files it, and the table that sorts it.

use serde::{Deserialize, Serialize};

use super::change::{Change, Kind};
use crate::{is_default, manifest};

/// The rows of the table, in the order in which to ask about them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Type {
    /// Rule 1: broken code, wrong logic, security holes, type errors.
    BugFix,
    /// Rule 2: error handling, validation, auth checks, CSRF, rate limits.
    MissingCritical,
    /// Rule 3: a missing dependency, broken import, bad configuration, failing build.
    BlockingIssue,
    /// Rule 4: a table, service, API contract, dependency or the auth model.
    ArchitecturalChange,
    /// Rule 4: the agent cannot tell which applies.
    Uncertain,
    /// It fits no rule, and is only noted for later.
    #[default]
    Noted,
}

impl Type {
    /// The rows that a yes can pick.
    pub const TABLE: [Self; 5] = [
        Self::BugFix,
        Self::MissingCritical,
        Self::BlockingIssue,
        Self::ArchitecturalChange,
        Self::Uncertain,
    ];

    /// Every type.
    pub const ALL: [Self; 6] = [
        Self::BugFix,
        Self::MissingCritical,
        Self::BlockingIssue,
        Self::ArchitecturalChange,
        Self::Uncertain,
        Self::Noted,
    ];

    /// The rule's number.
    pub fn rule(self) -> Option<u8> {
        match self {
            Self::BugFix => Some(1),
            Self::MissingCritical => Some(2),
            Self::BlockingIssue => Some(3),
            Self::ArchitecturalChange | Self::Uncertain => Some(4),
            Self::Noted => None,
        }
    }

    /// The name in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::BugFix => "bug_fix",
            Self::MissingCritical => "missing_critical",
            Self::BlockingIssue => "blocking_issue",
            Self::ArchitecturalChange => "architectural_change",
            Self::Uncertain => "uncertain",
            Self::Noted => "noted",
        }
    }

    /// The usual type of a rule.
    pub fn of_rule(rule: u8) -> Option<Self> {
        Self::TABLE.into_iter().find(|row| row.rule() == Some(rule))
    }

    /// The type with this name, however it is spaced or capitalised.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase().replace([' ', '-'], "_");
        Self::ALL.into_iter().find(|row| row.name() == name)
    }

    /// Sorts by yes-or-no answers in the table's order. The first yes decides, except that a fix
    /// which is also architectural or in doubt must still be asked about.
    pub fn classify(answers: &[bool]) -> Self {
        let yeses = || Self::TABLE.into_iter().zip(answers).filter(|(_, yes)| **yes).map(|(row, _)| row);
        yeses().find(|row| row.rule() == Some(4)).or_else(|| yeses().next()).unwrap_or(Self::Noted)
    }
}

/// Where a rule 4 deviation stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Status {
    /// No human has answered.
    PendingApproval,
    /// A human said yes.
    Approved,
    /// A human said no.
    Rejected,
}

impl Status {
    /// The name in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::PendingApproval => "PENDING_APPROVAL",
            Self::Approved => "APPROVED",
            Self::Rejected => "REJECTED",
        }
    }
}

/// Work that the plan did not foresee. Texts that do not apply are empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Deviation {
    /// The rule's number; `None` for what is only noted.
    pub rule: Option<u8>,
    /// The row of the table.
    pub r#type: Type,
    /// For rule 4, where it stands.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<Status>,
    /// What was found.
    pub description: String,
    /// Paths, each with or without a line or a range, separated by commas.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub location: String,
    /// Why it could not wait, or why the agent is unsure.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// Rule 1: the code as it was.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub original_code: String,
    /// Rule 1: the code as it is now.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub fixed_code: String,
    /// Rule 2: what was added.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub added: String,
    /// Rule 3: the command that cleared the way.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub command: String,
    /// Rule 4: how things are.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub current: String,
    /// Rule 4: how they would be.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub proposed: String,
    /// Rule 4: what the human is asked.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub question: String,
    /// Rule 4: exactly what an approval covers.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// It concerns security.
    #[serde(skip_serializing_if = "is_default")]
    pub security: bool,
    /// Rule 4: the id of the question that holds the answer.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub question_id: String,
    /// Who approved it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub approved_by: String,
    /// When, in RFC 3339.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub approved_at: String,
    /// The task that will do it, if it is too big for this one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub follow_up: String,
    /// This task cannot close before that one.
    #[serde(skip_serializing_if = "is_default")]
    pub blocks: bool,
}

/// A file that a deviation points at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The file or folder.
    pub path: String,
    /// The first and last line, if given.
    pub lines: Option<(usize, usize)>,
}

impl Deviation {
    /// A deviation of this type, with its rule.
    pub fn new(r#type: Type, description: impl Into<String>) -> Self {
        Self { rule: r#type.rule(), r#type, description: description.into(), ..Self::default() }
    }

    /// What an agent may say of it, without the fields that only the record fills.
    pub fn as_filed(&self) -> Self {
        let (question_id, approved_by, approved_at, follow_up) = Default::default();
        Self {
            rule: self.r#type.rule(),
            status: None,
            question_id,
            approved_by,
            approved_at,
            follow_up,
            ..self.clone()
        }
    }

    /// What it lacks to be recorded, if anything.
    pub fn check(&self, as_follow_up: bool) -> Result<(), String> {
        let is_placed = as_follow_up || !self.places().is_empty();
        Err(match self.r#type {
            _ if self.description.trim().is_empty() => "say what you found, with --description",
            _ if self.blocks && !as_follow_up => "only a follow-up can block the task",
            _ if !self.changes.is_empty() && self.r#type.rule() != Some(4) => {
                "an architectural change is rule 4, whatever else it is"
            }
            Type::Uncertain if self.reason.is_empty() => {
                "say why you cannot tell which rule applies, with --reason"
            }
            Type::MissingCritical if !is_placed => "say where you added it, with --location FILE:LINES",
            _ => return Ok(()),
        }
        .into())
    }

    /// Its rule, type and description in a line.
    pub fn title(&self) -> String {
        let rule = self.rule.map(|rule| format!("rule {rule} ")).unwrap_or_default();
        format!("{rule}({}): {}", self.r#type.name(), self.description)
    }

    /// Whether another entry tells of the same deviation.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let words = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let files =
            |deviation: &Self| deviation.places().into_iter().map(|place| place.path).collect::<Vec<_>>();
        let (ours, theirs) = (files(self), files(other));
        self.rule == other.rule
            && words(&self.description) == words(&other.description)
            && (ours.is_empty() || theirs.is_empty() || ours.iter().any(|file| theirs.contains(file)))
    }

    /// The architectural changes that it lists, or else those that its words name.
    pub fn named_changes(&self) -> Vec<Change> {
        let in_words =
            [&self.proposed, &self.description, &self.question].into_iter().map(|text| super::proposed(text));
        let contracts = self.places().into_iter().filter(|place| super::api::is_named_as_one(&place.path));
        let mut changes = self.changes.clone();
        if changes.is_empty() {
            changes.extend(in_words.filter(|changes| !changes.is_empty()).take(1).flatten());
            changes.extend(contracts.map(|place| Change::new(Kind::Api, place.path)));
        }
        changes
    }

    /// Whether the agent made the change by itself, under rule 1, 2 or 3.
    pub fn is_fix(&self) -> bool {
        matches!(self.rule, Some(1..=3)) && self.follow_up.is_empty()
    }

    /// Whether it explains a change to this file. A command explains what it did to a manifest.
    pub fn accounts_for(&self, path: &str) -> bool {
        let installs =
            !self.command.is_empty() || self.changes.iter().any(|change| change.kind == Kind::Dependency);
        let is_manifest = manifest::ecosystem(path).is_some() || !manifest::manifests_of(path).is_empty();
        let was_made = self.is_fix() || self.status == Some(Status::Approved);
        was_made && (installs && is_manifest || self.places().iter().any(|place| place.holds(path)))
    }

    /// The code that `added` quotes: what is in backticks, or all of it if it reads as code.
    pub fn added_code(&self) -> Vec<&str> {
        let text = self.added.trim();
        let is_code = text.contains(['(', '{', '=', ';'])
            && !text.starts_with(char::is_uppercase)
            && !text.contains(" (");
        let quoted =
            text.split('`').skip(1).step_by(2).chain((is_code && !text.contains('`')).then_some(text));
        quoted.filter(|code| !code.contains("...") && !code.contains('…')).collect()
    }

    /// The places in its location.
    pub fn places(&self) -> Vec<Place> {
        let parts = self.location.split([',', '\n']).map(|part| part.trim().trim_matches('`'));
        parts.filter(|part| !part.chars().all(|c| c.is_ascii_digit() || c == '-')).map(Place::parse).collect()
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.lines {
            None => f.write_str(&self.path),
            Some((first, last)) if first == last => write!(f, "{}:{first}", self.path),
            Some((first, last)) => write!(f, "{}:{first}-{last}", self.path),
        }
    }
}

impl Place {
    /// Reads `src/a.ts`, `src/a.ts:18`, `src/a.ts:9-21`, `src/a.ts:9:4` or `src/a.ts#L9-L21`.
    pub fn parse(text: &str) -> Self {
        let (path, rest) = text.split_once(':').or_else(|| text.split_once("#L")).unwrap_or((text, ""));
        let range = rest.split([':', ' ']).next().unwrap_or("");
        let number = |text: &str| text.trim_start_matches('L').parse::<usize>().ok();
        let (first, last) = range.split_once(['-', '–']).unwrap_or((range, range));
        let path = path.trim().replace('\\', "/");
        Self { path: path.trim_start_matches("./").to_owned(), lines: number(first).zip(number(last)) }
    }

    /// Whether this is the file, or a folder around it.
    pub fn holds(&self, path: &str) -> bool {
        let rest = path.strip_prefix(self.path.trim_end_matches('/'));
        !self.path.is_empty() && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }
}
