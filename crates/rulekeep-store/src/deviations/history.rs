//! Every decision about a task: which field changed from what to what, by whom and when.

use rulekeep_core::deviation::Status;
use rulekeep_core::facts::Coverage;
use serde::Serialize;

use super::timestamp;
use crate::ledger::{LedgerEntry, LedgerEvent, Scope};
use crate::{Ledger, Result};

/// One change to a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decision {
    /// The task's id.
    pub task: String,
    /// `status`, `deviations`, `depends_on`, `allowed_files`, or `question ID`.
    pub field: String,
    /// The value before; `None` if it had none, or if this adds to a list.
    pub old_value: Option<String>,
    /// The value after, or what was added.
    pub new_value: String,
    /// Who decided.
    pub who: String,
    /// When, in RFC 3339.
    pub when: String,
    /// The reason, or what was asked.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
}

/// The decisions about all tasks, oldest first.
pub fn history(ledger: &Ledger) -> Result<Vec<Decision>> {
    let mut decisions: Vec<Decision> = Vec::new();
    for LedgerEntry { at, event, .. } in ledger.entries()? {
        let mut add = |task: &str, field: &str, new: &str, who: &str, note: &str| {
            let is_list = matches!(field, "deviations" | "depends_on" | "allowed_files");
            let earlier =
                decisions.iter().rfind(|earlier| !is_list && earlier.task == task && earlier.field == field);
            let old_value = earlier.map(|earlier| earlier.new_value.clone());
            if old_value.as_deref() != Some(new) {
                let [task, field, new_value, who, note] = [task, field, new, who, note].map(str::to_owned);
                decisions.push(Decision {
                    task,
                    field,
                    old_value,
                    new_value,
                    who,
                    when: timestamp(at),
                    note,
                });
            }
        };
        match &event {
            LedgerEvent::TaskStarted { task, by, .. } => add(&task.id, "status", "active", by, ""),
            LedgerEvent::TaskEnded { id, how, by, .. } => add(id, "status", how, by, ""),
            LedgerEvent::Halted { scope: Scope::Task(task), reason, by } => {
                add(
                    task,
                    "status",
                    if reason.is_some() { "halted" } else { "active" },
                    by,
                    reason.as_deref().unwrap_or(""),
                );
            }
            LedgerEvent::Deviated { scope: Scope::Task(task), deviation, by } => {
                add(task, "deviations", &deviation.title(), by, &deviation.reason);
                if !deviation.follow_up.is_empty() {
                    add(&deviation.follow_up, "status", "open", by, &format!("a follow-up to {task}"));
                }
                if deviation.blocks {
                    add(task, "depends_on", &deviation.follow_up, by, "");
                }
            }
            LedgerEvent::Asked(question) => {
                if let Scope::Task(task) = &question.scope {
                    let who =
                        question.run.as_ref().map_or("agent".into(), |run| format!("agent in run {run}"));
                    add(
                        task,
                        &format!("question {}", question.id),
                        Status::PendingApproval.name(),
                        &who,
                        &question.summary,
                    );
                }
            }
            LedgerEvent::Answered { scope: Scope::Task(task), answer, by } => {
                let status = if answer.approved { Status::Approved } else { Status::Rejected };
                add(task, &format!("question {}", answer.id), status.name(), by, "");
                if let (Coverage::Glob(glob), true) = (&answer.covers, answer.approved) {
                    add(task, "allowed_files", glob, by, "");
                }
            }
            _ => {}
        }
    }
    Ok(decisions)
}
