//! The repository-wide record of questions, answers, tasks and budgets.

mod event;
mod state;

pub use event::{ActiveTask, LedgerEntry, LedgerEvent, Original, Question, Scope};
pub use state::{Account, LedgerState};

use rulekeep_core::facts::Coverage;

use crate::log::Log;
use crate::{Error, Repo, Result};

/// The version of the ledger's format.
pub const VERSION: u32 = 1;

/// The ledger, with its events folded. Hold the repository's [lock](Repo::lock) from opening it to the
/// last [`record`](Self::record).
#[derive(Debug)]
pub struct Ledger {
    log: Log<LedgerState>,
}

impl Ledger {
    /// Reads the ledger. Nothing is written until an event is recorded.
    pub fn open(repo: &Repo) -> Result<Self> {
        let path = repo.state_dir().join("ledger.jsonl");
        let log = Log::<LedgerState>::open(path.clone())?;
        match log.state().version {
            found if found > VERSION => Err(Error::Newer { path, found }),
            _ => Ok(Self { log }),
        }
    }

    /// What the events add up to.
    pub fn state(&self) -> &LedgerState {
        self.log.state()
    }

    /// The task that is active in a worktree.
    pub fn task(&self, repo: &Repo) -> Option<&ActiveTask> {
        self.state().tasks.get(&repo.worktree_key())
    }

    /// Every event, oldest first.
    pub fn entries(&self) -> Result<Vec<LedgerEntry>> {
        self.log.entries()
    }

    /// Adds an event.
    pub fn record(&mut self, event: LedgerEvent) -> Result<()> {
        let from_a_human = matches!(event, LedgerEvent::Answered { .. });
        self.log.append(&LedgerEntry { version: VERSION, at: crate::now(), event })?;
        self.log.save();
        if from_a_human { self.log.sync() } else { Ok(()) }
    }

    /// Opens a question and gives it an id, unless the same one already waits.
    pub fn ask(&mut self, mut question: Question) -> Result<Question> {
        let same = |open: &&Question| {
            // A question about no action is told from another by its words alone.
            let is_about_action = question.covers != Coverage::Once(Vec::new());
            (&open.scope, &open.rule, &open.covers) == (&question.scope, &question.rule, &question.covers)
                && (is_about_action || open.summary == question.summary)
        };
        match self.state().questions.iter().find(same) {
            Some(open) if open.call == question.call => return Ok(open.clone()),
            Some(open) => question.id = open.id.clone(),
            None => question.id = format!("q{}", self.state().asked + 1),
        }
        self.record(LedgerEvent::Asked(question.clone()))?;
        Ok(question)
    }
}
