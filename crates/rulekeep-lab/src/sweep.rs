//! Making the runs that a results folder lacks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Mutex;

use serde::Serialize;

use crate::experiment::{Experiment, Trial};
use crate::files::at;
use crate::model::{Purse, Usage};
use crate::results::{self, RESULT_FILE, RUNS_DIR, RunResult, Status};
use crate::{Error, Result, lock, run};

/// A guess at one run of a small task, until there are finished ones to go by.
const GUESS: Usage = Usage { input: 25_000, output: 2_000 };

/// An experiment, and the folder for its runs.
pub struct Sweep {
    pub(crate) experiment: Experiment,
    /// The `rulekeep` program, which confines agents and is the built-in team.
    pub(crate) program: PathBuf,
    out: PathBuf,
    only: Vec<String>,
    retry_errors: bool,
}

/// What is left to do, and its likely cost.
#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    /// Runs to make.
    pub pending: usize,
    /// Runs that are already there.
    pub finished: usize,
    /// Tokens that the pending runs will take.
    pub tokens: u64,
    /// Their cost in dollars, if the model has a price.
    pub cost: Option<f64>,
    /// How many finished runs the figures go by; with none they are a guess.
    pub based_on: usize,
    /// Dollars spent in the folder so far.
    pub spent: f64,
}

impl Sweep {
    /// A sweep of all of an experiment's runs. Nothing is written yet.
    pub fn new(experiment: Experiment, out: &Path, program: PathBuf) -> Result<Self> {
        Ok(Self {
            experiment,
            program,
            out: std::path::absolute(out).map_err(at(out))?,
            only: Vec::new(),
            retry_errors: false,
        })
    }

    /// Makes the runs that ended in an error again.
    pub fn retry_errors(&mut self) {
        self.retry_errors = true;
    }

    /// Limits the sweep to these runs.
    pub fn only(&mut self, ids: Vec<String>) -> Result<()> {
        let units = self.experiment.units();
        if let Some(id) = ids.iter().find(|id| !units.iter().flatten().any(|trial| trial.id == **id)) {
            return Err(Error::Invalid(format!(
                "the experiment has no run {id}: its file, a task or rulekeep's version differs from the plan's"
            )));
        }
        self.only = ids;
        Ok(())
    }

    /// The ids of the pending runs, in groups that can be made anywhere and in any order.
    pub fn plan(&self) -> Result<Vec<Vec<String>>> {
        Ok(self.pending()?.into_iter().map(|unit| unit.into_iter().map(|trial| trial.id).collect()).collect())
    }

    fn chosen(&self) -> Vec<Vec<Trial<'_>>> {
        let mut units = self.experiment.units();
        units
            .iter_mut()
            .for_each(|unit| unit.retain(|trial| self.only.is_empty() || self.only.contains(&trial.id)));
        units
    }

    fn finished(&self, trial: &Trial) -> Result<Option<RunResult>> {
        let result = results::read_run(&self.run_folder(&trial.id))?;
        Ok(result.filter(|result| !(self.retry_errors && result.status == Status::Error)))
    }

    fn pending(&self) -> Result<Vec<Vec<Trial<'_>>>> {
        let mut units = Vec::new();
        for unit in self.chosen() {
            let open = unit.into_iter().filter_map(|trial| {
                self.finished(&trial).map(|done| done.is_none().then_some(trial)).transpose()
            });
            units.push(open.collect::<Result<Vec<_>>>()?);
        }
        units.retain(|unit| !unit.is_empty());
        Ok(units)
    }

    /// Looks at the folder, and makes nothing.
    pub fn estimate(&self) -> Result<Estimate> {
        let results =
            self.chosen().iter().flatten().map(|trial| self.finished(trial)).collect::<Result<Vec<_>>>()?;
        let finished = results.iter().flatten().count();
        let pending = results.len() - finished;
        let whole: Vec<_> = results
            .iter()
            .flatten()
            .filter(|run| run.status != Status::Error)
            .map(|run| run.tokens)
            .collect();
        let expected = |part: fn(&Usage) -> u64| {
            let mean = whole.iter().map(part).sum::<u64>().checked_div(whole.len() as u64);
            mean.unwrap_or(part(&GUESS)).saturating_mul(pending as u64)
        };
        let usage = Usage { input: expected(|usage| usage.input), output: expected(|usage| usage.output) };
        Ok(Estimate {
            pending,
            finished,
            tokens: usage.input + usage.output,
            cost: self.experiment.settings.model.price.map(|price| usage.cost(price)),
            based_on: whole.len(),
            spent: self.spent()?,
        })
    }

    /// Dollars spent in the folder, by any process.
    pub fn spent(&self) -> Result<f64> {
        Purse::spent(&self.purse("").folder)
    }

    /// Makes the pending runs, `jobs` at a time, and reports each as it ends.
    pub fn run(&self, jobs: usize, report: &(dyn Fn(&RunResult) + Sync)) -> Result<()> {
        let units = self.pending()?;
        if !units.is_empty() {
            self.try_confinement()?;
        }
        let queue = Mutex::new(units.iter());
        let failure = Mutex::new(None);
        let next = || lock(&failure).is_none().then(|| lock(&queue).next()).flatten();
        std::thread::scope(|scope| {
            for _ in 0..jobs.min(units.len()) {
                scope.spawn(|| {
                    while let Some(unit) = next() {
                        if let Err(error) =
                            unit.iter().try_for_each(|trial| self.make(trial).map(|result| report(&result)))
                        {
                            lock(&failure).get_or_insert(error);
                        }
                    }
                });
            }
        });
        lock(&failure).take().map_or(Ok(()), Err)
    }

    fn make(&self, trial: &Trial) -> Result<RunResult> {
        if let Some(result) = self.finished(trial)? {
            return Ok(result);
        }
        // An error that is tried again, or the start of a copy that broke off.
        let folder = self.run_folder(&trial.id);
        if folder.exists() && (self.retry_errors || !folder.join(RESULT_FILE).exists()) {
            fs::remove_dir_all(&folder).map_err(at(&folder))?;
        }
        run::make(self, trial)
    }

    /// `rulekeep run` up to the command's own words.
    pub(crate) fn confinement(&self, folder: &Path) -> Command {
        let conditions = &self.experiment.conditions;
        let mut command = Command::new(&self.program);
        command.current_dir(folder).args(["run", "--no-rules", "--quiet", "--time-limit"]);
        command.arg(conditions.time_limit_seconds.to_string());
        command.args(conditions.confined.then_some(["--require", "files"]).into_iter().flatten());
        for path in &self.experiment.settings.writable {
            command.arg("--write").arg(self.experiment.folder.join(path));
        }
        command.arg("--");
        command
    }

    /// Fails once and clearly where every run would.
    fn try_confinement(&self) -> Result<()> {
        let folder = tempfile::tempdir().map_err(at(std::env::temp_dir()))?;
        let tried = self
            .confinement(folder.path())
            .arg("true")
            .stdin(Stdio::null())
            .output()
            .map_err(at(&self.program))?;
        if tried.status.success() {
            return Ok(());
        }
        Err(Error::Stopped(format!(
            "agents cannot be confined here: {}\nIn a container or another throwaway machine, pass --unconfined.",
            String::from_utf8_lossy(&tried.stderr).trim().trim_start_matches("error: ")
        )))
    }

    pub(crate) fn run_folder(&self, id: &str) -> PathBuf {
        self.out.join(RUNS_DIR).join(id)
    }

    pub(crate) fn fork_file(&self, name: &str) -> PathBuf {
        self.out.join("forks").join(format!("{name}.json"))
    }

    pub(crate) fn purse(&self, run: &str) -> Purse {
        let (price, cap) = (self.experiment.settings.model.price, self.experiment.max_cost);
        Purse { folder: self.out.join("spent"), run: run.into(), price, cap }
    }
}
