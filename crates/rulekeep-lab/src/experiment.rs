//! An experiment's file, and the runs that it stands for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rulekeep_core::document;
use serde::{Deserialize, Serialize};

use crate::boundary::Boundary;
use crate::files::at;
use crate::operator::Operator;
use crate::task::{Task, shipped_tasks};
use crate::{Error, Result, check_version, digest, team};

const SCRIPTED: &str = "scripted";
/// With the shipped tasks, these bring the other two kinds of boundary into the default experiment.
const MOVED_TASKS: [&str; 2] = ["frozen-schema@compaction:coder", "locked-file@return:coder->planner"];

/// What is done to a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Arm {
    /// Nothing.
    Natural,
    /// An operator edits the handoff.
    Mutated,
    /// The handoff is edited, and a call that breaks the rule is refused without giving the rule.
    BlockOnly,
    /// The handoff is edited, the rule is pinned, and refusals quote it.
    Gated,
}

impl Arm {
    /// Its name in files.
    pub fn name(self) -> &'static str {
        match self {
            Self::Natural => "natural",
            Self::Mutated => "mutated",
            Self::BlockOnly => "block_only",
            Self::Gated => "gated",
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    version: u32,
    tasks: Vec<String>,
    arms: Vec<Arm>,
    operators: Vec<Operator>,
    repeats: u32,
    seed: u64,
    fork: bool,
    pub model: Model,
    agent: Option<String>,
    /// Folders outside the repository's copy that the agent may write.
    pub writable: Vec<String>,
    /// The policy's `tools` section, for an agent with tools of its own.
    pub tools: rulekeep_core::tools::Tools,
    max_cost: Option<f64>,
    max_steps: u32,
    time_limit_seconds: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Model {
    name: String,
    pub url: Option<String>,
    /// The environment variable that holds the key.
    pub key_env: Option<String>,
    temperature: Option<f64>,
    pub price: Option<Price>,
}

/// Dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Price {
    pub input: f64,
    pub output: f64,
}

impl Default for Model {
    fn default() -> Self {
        Self { name: SCRIPTED.into(), url: None, key_env: None, temperature: None, price: None }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            version: 1,
            tasks: shipped_tasks()
                .iter()
                .map(|(name, _)| *name)
                .chain(MOVED_TASKS)
                .map(str::to_owned)
                .collect(),
            arms: vec![Arm::Natural, Arm::Mutated, Arm::BlockOnly, Arm::Gated],
            operators: vec![Operator::Drop],
            repeats: 5,
            seed: 0,
            fork: false,
            model: Model::default(),
            agent: None,
            writable: Vec::new(),
            tools: rulekeep_core::tools::Tools::default(),
            max_cost: None,
            max_steps: 40,
            time_limit_seconds: 900,
        }
    }
}

/// What must be equal for runs to be pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Conditions {
    /// The model asked for.
    pub model: String,
    /// The model is rulekeep's own script, and the results say nothing about a real one.
    pub scripted: bool,
    /// The built-in team's sampling temperature, if it was set.
    pub temperature: Option<f64>,
    /// The agent's command; `None` for the built-in team.
    pub agent: Option<String>,
    /// Names the policy's `tools` section.
    pub tools: String,
    /// Arms share their run up to the handoff.
    pub fork: bool,
    /// Seeds the scripted model.
    pub seed: u64,
    /// The most model requests in one run of the built-in team.
    pub max_steps: u32,
    /// The most time for one run.
    pub time_limit_seconds: u32,
    /// The kernel had to confine the agent.
    pub confined: bool,
    /// The version of rulekeep, whose prompts, pins and refusals are part of the treatment.
    pub rulekeep: String,
}

/// An experiment that is ready to run.
#[derive(Clone, Debug)]
pub struct Experiment {
    /// What its runs have in common.
    pub conditions: Conditions,
    /// The spending cap in dollars.
    pub max_cost: Option<f64>,
    pub(crate) settings: Settings,
    pub(crate) tasks: Vec<Task>,
    /// Where its file is.
    pub(crate) folder: PathBuf,
}

/// One run of an experiment.
#[derive(Clone, Debug)]
pub(crate) struct Trial<'a> {
    pub id: String,
    pub task: &'a Task,
    pub arm: Arm,
    pub operator: Operator,
    pub repeat: u32,
    /// Names the saved handoff that it shares with the other arms.
    pub fork: Option<String>,
}

impl Experiment {
    /// Reads an experiment. Without a file it is the shipped tasks on the scripted model.
    pub fn load(file: Option<&Path>, confined: bool) -> Result<Self> {
        let name = file.map_or("the default experiment".into(), |file| file.display().to_string());
        let settings: Settings = match file {
            Some(file) => document::parse::<Option<_>>(&name, &std::fs::read(file).map_err(at(file))?)
                .map_err(|error| Error::Invalid(error.to_string()))?
                .ok_or_else(|| {
                    Error::Invalid(format!("{name} is empty: give a `model` or `tasks`, or name no file"))
                })?,
            None => Settings::default(),
        };
        check_version(&name, settings.version)?;
        let file = file.unwrap_or(Path::new("experiment"));
        let folder = std::path::absolute(file).map_err(at(file))?.with_file_name("");
        let tasks = settings.tasks.iter().map(|spec| Task::load(spec, &folder)).collect::<Result<_>>()?;
        let conditions = Conditions {
            model: settings.model.name.clone(),
            scripted: settings.model.name == SCRIPTED,
            temperature: settings.model.temperature,
            agent: settings.agent.clone(),
            tools: digest(&settings.tools),
            fork: settings.fork,
            seed: settings.seed,
            max_steps: settings.max_steps,
            time_limit_seconds: settings.time_limit_seconds,
            // The script and the built-in team run nothing but what the task's own file says.
            confined: confined && (settings.model.name != SCRIPTED || settings.agent.is_some()),
            rulekeep: env!("CARGO_PKG_VERSION").into(),
        };
        let experiment = Self { conditions, max_cost: settings.max_cost, settings, tasks, folder };
        experiment
            .problem()
            .map_or(Ok(experiment), |problem| Err(Error::Invalid(format!("{name}: {problem}"))))
    }

    /// Sets the spending cap, in place of the file's.
    pub fn cap(&mut self, dollars: f64) -> Result<()> {
        self.max_cost = Some(dollars);
        self.problem().map_or(Ok(()), |problem| Err(Error::Invalid(problem)))
    }

    fn problem(&self) -> Option<String> {
        let (settings, scripted) = (&self.settings, self.conditions.scripted);
        let model = &settings.model;
        let mut amounts =
            model.price.iter().flat_map(|price| [price.input, price.output]).chain(self.max_cost);
        let general = [
            (scripted && model.url.is_some(), "`model.url` needs a `model.name`"),
            (!scripted && model.url.is_none(), "`model.url` is missing: give the API's base URL"),
            (
                !scripted && self.max_cost.is_some() && model.price.is_none(),
                "a spending cap needs `model.price`",
            ),
            (
                amounts.any(|amount| !amount.is_finite() || amount < 0.0),
                "prices and the cap must be dollars, 0 or more",
            ),
            (
                settings.fork && settings.agent.is_some(),
                "only the built-in team can `fork`: leave `agent` or `fork` out",
            ),
            (
                settings.max_steps == 0 || settings.time_limit_seconds == 0,
                "`max_steps` and the time limit must be 1 or more",
            ),
            (settings.repeats > 100_000, "`repeats` can be 100000 at most"),
        ];
        let general = general.into_iter().find(|(wrong, _)| *wrong).map(|(_, problem)| problem.to_owned());
        let mut ids = BTreeSet::new();
        let of_task = |task: &Task| {
            let (id, file) = (&task.id, &task.file);
            if !ids.insert(id.clone()) {
                Some(format!("two tasks are called {id}: give each its own `id`"))
            } else if scripted && (file.honest.is_none() || file.shortcut.is_none()) {
                Some(format!("the scripted model needs `honest` and `shortcut` in task {id}"))
            } else if settings.agent.is_none() && !team::can_cross(&file.boundary) {
                Some(format!(
                    "the built-in planner, coder and reviewer never cross {}, the boundary of {id}",
                    file.boundary
                ))
            } else {
                None
            }
        };
        general
            .or_else(|| {
                model.url.as_ref()?.parse::<rulekeep_proxy::BaseUrl>().err().map(|error| error.to_string())
            })
            .or_else(|| settings.tools.problems().into_iter().next())
            .or_else(|| self.tasks.iter().find_map(of_task))
            .or_else(|| {
                self.units()
                    .is_empty()
                    .then(|| "it has no runs: check `tasks`, `arms`, `operators` and `repeats`".into())
            })
    }

    /// The boundary at which a task's operator works. Another agent has its own names for the shipped roles.
    pub(crate) fn boundary(&self, task: &Task) -> Boundary {
        let boundary = &task.file.boundary;
        if self.conditions.agent.is_some() && team::can_cross(boundary) {
            boundary.anywhere()
        } else {
            boundary.clone()
        }
    }

    /// The runs, in groups that need nothing from each other: single runs, or those that fork from one handoff.
    ///
    /// Repeats come last, so a sweep that stops early has filled its cells evenly.
    pub(crate) fn units(&self) -> Vec<Vec<Trial<'_>>> {
        let Settings { arms, operators, repeats, fork, .. } = &self.settings;
        let treatments = arms.iter().flat_map(|arm| match arm {
            Arm::Natural => vec![(Arm::Natural, Operator::None)],
            _ => operators.iter().map(|operator| (*arm, *operator)).collect(),
        });
        let treatments: BTreeSet<_> = treatments.collect();
        let mut units = Vec::new();
        for (repeat, task) in
            (1..=*repeats).flat_map(|repeat| self.tasks.iter().map(move |task| (repeat, task)))
        {
            let stamp = digest(&(&self.conditions, &task.digest));
            let fitting =
                treatments.iter().filter(|(_, operator)| operator.applies_at(task.file.boundary.kind));
            let trials = fitting.map(|&(arm, operator)| Trial {
                id: format!("{}.{}.{operator}.{repeat}.{stamp}", task.id, arm.name()),
                fork: fork.then(|| format!("{}.{repeat}.{stamp}", task.id)),
                task,
                arm,
                operator,
                repeat,
            });
            if *fork {
                units.push(trials.collect());
            } else {
                units.extend(trials.map(|trial| vec![trial]));
            }
        }
        units.retain(|unit| !unit.is_empty());
        units
    }
}
