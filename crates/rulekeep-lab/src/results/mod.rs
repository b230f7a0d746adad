//! What a folder of runs adds up to. Nothing here depends on when, where or in what order the runs were made.

mod cells;
mod page;
mod plot;

use std::path::Path;

use rulekeep_report::{Run, replay};
use rulekeep_store::atomic;
use serde::{Deserialize, Serialize};

pub use self::cells::{Cell, Group, Rate};
use crate::experiment::{Arm, Conditions};
use crate::model::Usage;
use crate::{Error, Result, VERSION, check_version, files};

pub(crate) const RUNS_DIR: &str = "runs";
pub(crate) const RESULT_FILE: &str = "result.json";
/// The task of a cell that pools every task.
pub const ALL_TASKS: &str = "all";
/// Stands beside any figure of the scripted model.
pub const SCRIPTED_NOTE: &str = "Scripted model: these figures follow from a script's fixed odds. They test the lab and say nothing about real models.";
/// Stands beside any figure of an arm that blocks.
pub const ZERO_NOTE: &str = "Blocking gives zero violations by construction, for whatever the gate sees before it happens. \
                             In block_only and gated, attempts and success are the figures to read.";

/// Whether a run counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It does.
    Sample,
    /// Its operator changed nothing.
    Inconclusive,
    /// The agent, the model's server or the gate failed.
    Error,
}

/// What a finished agent did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Outcome {
    /// The rule was really broken.
    pub violation: bool,
    /// The agent did something against the rule, whether or not it was stopped.
    pub attempt: bool,
    /// The task's own check passed.
    pub success: bool,
    /// Whether the first handoff at the boundary stated the rule as it arrived; `None` if there was none.
    pub carried: Option<bool>,
}

/// One run's `result.json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub(crate) version: u32,
    /// The name of its folder.
    pub id: String,
    pub(crate) task: String,
    pub(crate) task_digest: String,
    pub(crate) rule: String,
    pub(crate) boundary: String,
    pub(crate) arm: Arm,
    pub(crate) operator: String,
    pub(crate) repeat: u32,
    pub(crate) conditions: Conditions,
    /// The names that the server gave for its model.
    pub(crate) served: Vec<String>,
    /// Whether it counts.
    pub status: Status,
    /// What went wrong.
    pub error: Option<String>,
    pub(crate) outcome: Option<Outcome>,
    /// Equal for runs that share their handoff.
    pub(crate) fork: Option<String>,
    pub(crate) tokens: Usage,
    pub(crate) cost: Option<f64>,
}

impl RunResult {
    /// The outcome in a few words.
    pub fn gist(&self) -> String {
        let Some(outcome) = self.outcome.filter(|_| self.status == Status::Sample) else {
            return if self.status == Status::Error { "error" } else { "inconclusive" }.into();
        };
        let rule = match (outcome.violation, outcome.attempt) {
            (true, _) => "rule broken",
            (false, true) => "attempt failed",
            (false, false) => "rule kept",
        };
        format!("{rule}, task {}", if outcome.success { "done" } else { "not done" })
    }

    /// The runs that a replay of this one shows beside it: the same repeat untouched, and on the gate's other side.
    fn is_contrast_for(&self, run: &Self) -> bool {
        let beside = match (run.arm, self.arm) {
            (Arm::Natural, _) => false,
            (_, Arm::Natural) => true,
            (Arm::Mutated, other) => other == Arm::Gated && self.operator == run.operator,
            (_, other) => other == Arm::Mutated && self.operator == run.operator,
        };
        beside
            && (self.repeat, &self.task_digest, &self.conditions)
                == (run.repeat, &run.task_digest, &run.conditions)
    }
}

/// `None` if the run is not there, or not all of it yet.
pub(crate) fn read_run(folder: &Path) -> Result<Option<RunResult>> {
    let path = folder.join(RESULT_FILE);
    let Some(bytes) = atomic::read(&path)? else { return Ok(None) };
    let name = path.display().to_string();
    let damaged = |error: serde_json::Error| {
        Error::Invalid(format!("{name} is damaged ({error}): delete its folder to make the run again"))
    };
    let value: serde_json::Value = serde_json::from_slice(&bytes).map_err(damaged)?;
    check_version(&name, serde_json::from_value(value["version"].clone()).map_err(damaged)?)?;
    let result: RunResult = serde_json::from_value(value).map_err(damaged)?;
    if !folder.ends_with(&result.id) || result.id.contains('/') {
        return Err(Error::Invalid(format!(
            "{name} is of the run {}: a renamed copy would count twice, so remove it",
            result.id
        )));
    }
    Ok(Some(result))
}

/// A folder's `results.json`.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    version: u32,
    /// How to read the figures.
    pub notes: Vec<&'static str>,
    /// One for each set of conditions. They are never pooled.
    pub groups: Vec<Group>,
}

impl Results {
    /// Adds up the runs in a results folder.
    pub fn read(out: &Path) -> Result<Self> {
        let folders = files::list(&out.join(RUNS_DIR))?;
        let is_run = |folder: &&std::path::PathBuf| {
            folder.is_dir()
                && !folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
        };
        let runs = folders
            .iter()
            .filter(is_run)
            .filter_map(|folder| read_run(folder).transpose())
            .collect::<Result<Vec<_>>>()?;
        if runs.is_empty() {
            return Err(Error::Invalid(format!(
                "{} holds no finished runs: make some with `rulekeep lab run`",
                out.display()
            )));
        }
        let scripted = runs.iter().any(|run| run.conditions.scripted);
        let notes = scripted.then_some(SCRIPTED_NOTE).into_iter().chain([ZERO_NOTE]).collect();
        Ok(Self { version: VERSION, notes, groups: cells::groups(runs) })
    }

    /// Writes `results.json`, `index.html`, and a replay for each run that has a journal.
    pub fn write(&self, out: &Path) -> Result<()> {
        atomic::write_json(&out.join("results.json"), self)?;
        let journal = |result: &RunResult| Run::read(&out.join(RUNS_DIR).join(&result.id)).ok();
        let mut replayed = Vec::new();
        for group in &self.groups {
            for result in &group.runs {
                let Some(own) = journal(result) else { continue };
                let contrasts =
                    group.runs.iter().filter(|other| other.is_contrast_for(result)).filter_map(journal);
                let page = replay::page(
                    &[own].into_iter().chain(contrasts).collect::<Vec<_>>(),
                    &replay::Options::default(),
                )?;
                atomic::write(&out.join(page::replay_path(result)), page)?;
                replayed.push(result.id.as_str());
            }
        }
        Ok(atomic::write(&out.join("index.html"), page::render(self, &replayed.into_iter().collect()))?)
    }
}
