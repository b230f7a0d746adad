//! What a review finds.

use rulekeep_core::contract::Severity;
use rulekeep_core::verdict::{self, Level};
use serde::{Deserialize, Serialize};

/// The rule ids of the findings that only a review gives.
pub mod ids {
    /// The change loosens the policy, or widens a contract that its base has.
    pub const LOOSENED: &str = "rulekeep.loosened";
    /// The change leaves a policy or contract that cannot be read.
    pub const INVALID: &str = "rulekeep.invalid";
    /// A task's contract lacks `forbidden_files` or `allowed_files`.
    pub const INCOMPLETE: &str = "contract.incomplete";
    /// The change alters what a required command does.
    pub const REDEFINED: &str = "contract.redefined";
    /// The diff or the tests do not bear out a deviation under rules 1 to 3.
    pub const UNVERIFIED: &str = "contract.unverified";
    /// A summary claims an approval that the record does not have.
    pub const CLAIMED: &str = "contract.claimed";
    /// A task that this one depends on is still open.
    pub const BLOCKED: &str = "contract.blocked";
    /// No commit has the contract's `commit_subject`.
    pub const COMMIT_SUBJECT: &str = "contract.commit_subject";
}

/// The review of one change.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// Whether any finding blocks.
    pub verdict: Outcome,
    /// Changed paths that the contracts allow, or that a human has approved.
    pub in_scope: Vec<String>,
    /// Changed paths that they do not list.
    pub off_scope: Vec<String>,
    /// Changed paths that a contract or a rule forbids.
    pub forbidden: Vec<String>,
    /// The gravest first.
    pub findings: Vec<Finding>,
    /// What the change was compared with, in words; `None` when the report is not about a change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compared_with: Option<String>,
    /// The ids of the tasks that bound it.
    pub tasks: Vec<String>,
    /// The violation budget, when a contract limits the paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<Budget>,
    /// Approvals that travel with the change. Nothing backs them, and they lift no finding.
    pub claims: Vec<Claim>,
    /// Waivers that were given from outside the change.
    pub waivers: Vec<Waiver>,
    /// What the contracts ask for that no check can tell.
    pub for_reviewer: Vec<String>,
    /// Doubts about the rules and contracts themselves.
    pub warnings: Vec<String>,
}

/// Whether a change may go in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It may, though there may be warnings.
    #[default]
    Pass,
    /// It may not.
    Block,
}

/// One rule's objection.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    /// The rule's id.
    pub rule: String,
    /// How grave it is.
    pub severity: Severity,
    /// The file, if it concerns one.
    pub path: Option<String>,
    /// What is wrong.
    pub message: String,
    /// Counts from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Counts characters from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<usize>,
    /// The rule in its author's words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub advice: String,
    /// Set when a human's approval of this action would lift the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub awaits: Option<String>,
    /// Who waived it; it is then a note.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived_by: Option<String>,
}

/// How much of the violation budget a change uses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Budget {
    /// Off-scope paths that pass with a warning.
    pub spent: usize,
    /// How many may.
    pub limit: usize,
}

/// A human's answer, as a task's report records it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Claim {
    /// The task.
    pub task: String,
    /// What was approved.
    pub what: String,
    /// Who approved it.
    pub by: String,
    /// Milliseconds since 1970.
    pub at: u64,
}

/// A person's decision that a rule does not bind this change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Waiver {
    /// A rule's id, or `all`.
    pub rule: String,
    /// Who decided.
    pub by: String,
}

impl Finding {
    /// A finding with no place in its file.
    pub fn new(rule: &str, severity: Severity, path: Option<String>, message: impl Into<String>) -> Self {
        let (rule, message, text, advice) = (rule.to_owned(), message.into(), String::new(), String::new());
        Self {
            rule,
            severity,
            path,
            message,
            line: None,
            column: None,
            text,
            advice,
            awaits: None,
            waived_by: None,
        }
    }

    pub(crate) fn advising(self, advice: &str) -> Self {
        Self { advice: advice.to_owned(), ..self }
    }
}

impl From<verdict::Finding> for Finding {
    fn from(found: verdict::Finding) -> Self {
        // Nobody can be asked from a diff, so a question that has no answer blocks.
        let (severity, suffix) = match found.level {
            Level::Allow if found.observed => (Severity::Note, " (observed only)"),
            Level::Allow => (Severity::Note, ""),
            Level::Warn => (Severity::Warn, ""),
            Level::Ask => (Severity::Block, ", with no approval"),
            Level::Deny => (Severity::Block, ""),
        };
        let awaits = (found.level == Level::Ask).then_some(found.subject);
        let finding = Self::new(&found.rule, severity, found.path, found.message + suffix);
        Self { text: found.text, advice: found.advice, awaits, ..finding }
    }
}

impl Report {
    /// A report of these findings alone.
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }.concluded(&[])
    }

    /// Whether a finding blocks.
    pub fn blocks(&self) -> bool {
        self.verdict == Outcome::Block
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }

    /// Applies the waivers, puts everything in order and gives the verdict.
    pub(crate) fn concluded(mut self, waivers: &[Waiver]) -> Self {
        for waiver in waivers {
            let is_waived = |finding: &&mut Finding| waiver.rule == "all" || waiver.rule == finding.rule;
            let mut waived = self.findings.iter_mut().filter(is_waived).peekable();
            if waived.peek().is_none() {
                self.warnings
                    .push(format!("the waiver of `{}` is unused: no finding has that rule", waiver.rule));
            }
            for finding in waived.filter(|finding| finding.severity > Severity::Note) {
                (finding.severity, finding.waived_by) = (Severity::Note, Some(waiver.by.clone()));
            }
            self.waivers.push(waiver.clone());
        }
        self.findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
        for paths in [&mut self.in_scope, &mut self.off_scope, &mut self.forbidden] {
            paths.sort();
            paths.dedup();
        }
        self.verdict = if self.count(Severity::Block) > 0 { Outcome::Block } else { Outcome::Pass };
        self
    }
}
