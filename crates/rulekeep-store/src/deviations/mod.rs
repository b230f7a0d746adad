//! A task's deviations and decisions, as the ledger has them.

mod evidence;
mod follow_up;
mod history;

use rulekeep_core::deviation::{Change, Deviation, Status, Type};
use rulekeep_core::facts::{Answer, Coverage};

pub use evidence::{frozen_on_disk, imported};
pub use follow_up::{FOLLOW_UP, write_follow_up};
pub use history::{Decision, history};

use crate::ledger::{LedgerEntry, LedgerEvent, Question, Scope};
use crate::{Ledger, Result};

/// What was filed, asked and answered since a task last started.
#[derive(Clone, Debug, Default)]
pub struct Record {
    task: String,
    filed: Vec<Deviation>,
    /// The questions under rule 4, each as it was last asked.
    questions: Vec<Question>,
    /// Oldest first, each with who gave it and when.
    answers: Vec<(Answer, String, u64)>,
}

/// Milliseconds since 1970 in RFC 3339, to the second.
pub fn timestamp(at: u64) -> String {
    jiff::Timestamp::from_second((at / 1000).cast_signed()).map(|time| time.to_string()).unwrap_or_default()
}

/// The architectural changes that a question or an answer is about.
pub fn changes_in(covers: &Coverage) -> Vec<Change> {
    match covers {
        Coverage::Once(subjects) => {
            subjects.iter().filter_map(|subject| Change::of_subject(subject)).collect()
        }
        _ => Vec::new(),
    }
}

impl Record {
    /// Reads the record of a task, active or over. It replays the ledger, so keep it off a hook's usual path.
    pub fn of(ledger: &Ledger, task: &str) -> Result<Self> {
        Ok(Self::all(ledger)?.into_iter().find(|record| record.task == task).unwrap_or_default())
    }

    /// The record of every task, in the order in which they last started.
    pub fn all(ledger: &Ledger) -> Result<Vec<Self>> {
        let mut records: Vec<Self> = Vec::new();
        for LedgerEntry { at, event, .. } in ledger.entries()? {
            let scope = match &event {
                LedgerEvent::TaskStarted { task, .. } => {
                    records.retain(|record| record.task != task.id);
                    records.push(Self { task: task.id.clone(), ..Self::default() });
                    continue;
                }
                LedgerEvent::Deviated { scope, .. }
                | LedgerEvent::Answered { scope, .. }
                | LedgerEvent::Asked(Question { scope, .. }) => scope,
                _ => continue,
            };
            let is_its = |record: &&mut Self| matches!(scope, Scope::Task(task) if *task == record.task);
            if let Some(record) = records.iter_mut().rfind(is_its) {
                record.add(event, at);
            }
        }
        Ok(records)
    }

    fn add(&mut self, event: LedgerEvent, at: u64) {
        match event {
            // Filing one again corrects it.
            LedgerEvent::Deviated { deviation, .. } => {
                match self.filed.iter_mut().find(|earlier| earlier.is_same_as(&deviation)) {
                    Some(earlier) => *earlier = *deviation,
                    None => self.filed.push(*deviation),
                }
            }
            LedgerEvent::Asked(question) if question.deviation_rule.is_some() => {
                self.questions.retain(|earlier| earlier.id != question.id);
                self.questions.push(question);
            }
            LedgerEvent::Answered { answer, by, .. } => self.answers.push((answer, by, at)),
            _ => {}
        }
    }

    /// The deviations, each under rule 4 with its answer. A change that the gate had a human decide is one
    /// too, whether or not the agent filed it.
    pub fn deviations(&self) -> Vec<Deviation> {
        let mut all = self.filed.clone();
        for question in &self.questions {
            let changes = changes_in(&question.covers);
            let is_filed = |change: &Change| {
                all.iter().flat_map(|filed| &filed.changes).any(|filed| filed.covers(change))
            };
            // A question that nobody answered is about an attempt; if the change was made, the diff shows it.
            let is_answered = self.answers.iter().any(|(answer, ..)| answer.id == question.id);
            if is_answered && !changes.iter().all(is_filed) {
                let clauses: Vec<String> = changes.iter().map(Change::describe).collect();
                let found =
                    Deviation::new(Type::ArchitecturalChange, format!("The task {}", clauses.join(" and ")));
                all.push(Deviation {
                    changes,
                    question_id: question.id.clone(),
                    reason: "Found by rulekeep".into(),
                    ..found
                });
            }
        }
        all.into_iter().map(|deviation| self.answered(deviation)).collect()
    }

    /// The deviation with the status that the record gives it, whatever status it came with.
    pub fn answered(&self, mut deviation: Deviation) -> Deviation {
        (deviation.status, deviation.approved_by, deviation.approved_at) = Default::default();
        if deviation.rule != Some(4) || !deviation.follow_up.is_empty() {
            return deviation;
        }
        let latest =
            |is_about: &dyn Fn(&Answer) -> bool| self.answers.iter().rfind(|(answer, ..)| is_about(answer));
        let own = |answer: &Answer| answer.id == deviation.question_id;
        let about = |change: &Change| {
            latest(&|answer| {
                own(answer) || changes_in(&answer.covers).iter().any(|leave| leave.covers(change))
            })
        };
        let answers: Vec<_> = if deviation.changes.is_empty() {
            vec![latest(&own)]
        } else {
            deviation.changes.iter().map(about).collect()
        };
        deviation.status = Some(
            match answers.iter().flatten().min_by_key(|(answer, _, at)| (answer.approved, u64::MAX - at)) {
                Some((answer, ..)) if !answer.approved => Status::Rejected,
                Some((_, by, at)) if answers.iter().all(Option::is_some) => {
                    (deviation.approved_by, deviation.approved_at) = (by.clone(), timestamp(*at));
                    Status::Approved
                }
                _ => Status::PendingApproval,
            },
        );
        deviation
    }

    /// Whether a human really approved what a summary says they did.
    pub fn backs(&self, claim: &Deviation) -> bool {
        let approved: Vec<Deviation> =
            self.deviations().into_iter().filter(|d| d.status == Some(Status::Approved)).collect();
        let is_approved =
            |change: &Change| approved.iter().flat_map(|d| &d.changes).any(|leave| leave.covers(change));
        match claim.named_changes().as_slice() {
            [] => approved.iter().any(|deviation| deviation.is_same_as(claim)),
            changes => changes.iter().all(is_approved),
        }
    }
}
