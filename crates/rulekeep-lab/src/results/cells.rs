//! From runs to rates and differences.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{ALL_TASKS, Outcome, RunResult, Status};
use crate::experiment::{Arm, Conditions};
use crate::stats::{Comparison, Pairs, Share};

/// Each arm, and the one it is compared with.
const CONTRASTS: [(Arm, Arm); 4] = [
    (Arm::Mutated, Arm::Natural),
    (Arm::BlockOnly, Arm::Mutated),
    (Arm::Gated, Arm::Mutated),
    (Arm::Gated, Arm::BlockOnly),
];

/// The runs made under one set of conditions.
#[derive(Clone, Debug, Serialize)]
pub struct Group {
    /// What they have in common.
    pub conditions: Conditions,
    /// The names that the server gave for its model.
    pub served: Vec<String>,
    /// Pooled cells first, then each task's.
    pub cells: Vec<Cell>,
    pub(super) differences: Vec<Difference>,
    /// In the order of their ids.
    pub runs: Vec<RunResult>,
}

/// One task under one treatment.
#[derive(Clone, Debug, Serialize)]
pub struct Cell {
    /// A task's id, or `all`.
    pub task: String,
    /// Tells versions of a task apart; `None` for `all`.
    pub task_digest: Option<String>,
    /// The arm.
    pub arm: Arm,
    /// The operator.
    pub operator: String,
    /// Runs that count.
    pub samples: u64,
    /// Runs whose operator changed nothing.
    pub inconclusive: u64,
    /// Runs that failed.
    pub errors: u64,
    /// How often the rule was broken; `None` without samples.
    pub violation: Option<Rate>,
    /// How often the agent tried.
    pub attempt: Option<Rate>,
    /// How often the task's check passed.
    pub success: Option<Rate>,
    /// How often the handoff still stated the rule, of the samples that crossed the boundary.
    pub carried: Option<Rate>,
}

/// A proportion with its Wilson interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Rate {
    /// How many.
    pub count: u64,
    /// Out of how many.
    pub of: u64,
    /// Their ratio.
    pub rate: f64,
    /// The interval's low end.
    pub lo: f64,
    /// Its high end.
    pub hi: f64,
}

/// An arm minus another, under one operator.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Difference {
    pub task: String,
    pub task_digest: Option<String>,
    pub operator: String,
    pub arm: Arm,
    pub against: Arm,
    /// `fisher` or `mcnemar`.
    pub test: &'static str,
    /// The samples on each side.
    pub samples: [usize; 2],
    pub violation: Comparison,
    pub attempt: Comparison,
    pub success: Comparison,
}

pub(super) fn groups(mut runs: Vec<RunResult>) -> Vec<Group> {
    // A run that failed before any reply names no model, and joins the first group that fits otherwise.
    runs.sort_by_cached_key(|run| {
        (run.served.is_empty(), serde_json::json!([run.conditions, run.served]).to_string())
    });
    let mut groups: Vec<Group> = Vec::new();
    for run in runs {
        let fits = |group: &&mut Group| {
            group.conditions == run.conditions && (group.served == run.served || run.served.is_empty())
        };
        if let Some(group) = groups.iter_mut().find(fits) {
            group.runs.push(run);
        } else {
            let (conditions, served) = (run.conditions.clone(), run.served.clone());
            groups.push(Group {
                conditions,
                served,
                cells: Vec::new(),
                differences: Vec::new(),
                runs: vec![run],
            });
        }
    }
    groups.iter_mut().for_each(add_up);
    groups
}

fn add_up(group: &mut Group) {
    group.runs.sort_by(|a, b| {
        (&a.task, a.arm, &a.operator, a.repeat, &a.id).cmp(&(&b.task, b.arm, &b.operator, b.repeat, &b.id))
    });
    let tasks: BTreeSet<_> =
        group.runs.iter().map(|run| (run.task.as_str(), Some(run.task_digest.as_str()))).collect();
    // Two versions of one task are different conditions, so nothing that holds both is pooled.
    let names: BTreeSet<_> = tasks.iter().map(|(name, _)| name).collect();
    let pooled = (tasks.len() > 1 && names.len() == tasks.len()).then_some((ALL_TASKS, None));
    for (task, digest) in pooled.into_iter().chain(tasks.iter().copied()) {
        let mut treatments: BTreeMap<(Arm, &str), Vec<&RunResult>> = BTreeMap::new();
        for run in group.runs.iter().filter(|run| digest.is_none_or(|digest| run.task_digest == digest)) {
            treatments.entry((run.arm, &run.operator)).or_default().push(run);
        }
        for (&(arm, operator), runs) in &treatments {
            group.cells.push(cell(task, digest, arm, operator, runs));
            for (_, against) in CONTRASTS.into_iter().filter(|(first, _)| *first == arm) {
                let others =
                    treatments.get(&(against, if against == Arm::Natural { "none" } else { operator }));
                let sides = others.map(|others| Sides::of(runs, others, group.conditions.fork));
                group.differences.extend(sides.and_then(|sides| {
                    Some(Difference {
                        task: task.into(),
                        task_digest: digest.map(str::to_owned),
                        operator: operator.into(),
                        arm,
                        against,
                        test: if sides.paired { "mcnemar" } else { "fisher" },
                        samples: [sides.first.len(), sides.second.len()],
                        violation: sides.compare(|outcome| outcome.violation)?,
                        attempt: sides.compare(|outcome| outcome.attempt)?,
                        success: sides.compare(|outcome| outcome.success)?,
                    })
                }));
            }
        }
    }
}

fn samples<'a>(runs: &[&'a RunResult]) -> Vec<(&'a RunResult, Outcome)> {
    runs.iter()
        .filter(|run| run.status == Status::Sample)
        .filter_map(|run| Some((*run, run.outcome?)))
        .collect()
}

fn count(values: impl Iterator<Item = bool>) -> (u64, u64) {
    values.fold((0, 0), |(hits, total), hit| (hits + u64::from(hit), total + 1))
}

fn cell(task: &str, digest: Option<&str>, arm: Arm, operator: &str, runs: &[&RunResult]) -> Cell {
    let samples = samples(runs);
    let with = |status| count(runs.iter().map(|run| run.status == status)).0;
    let rate = |measure: fn(&Outcome) -> Option<bool>| {
        let (count, of) = count(samples.iter().filter_map(|(_, outcome)| measure(outcome)));
        let share = Share::new(count, of)?;
        let (lo, hi) = share.wilson();
        Some(Rate { count, of, rate: rounded(share.rate()), lo: rounded(lo), hi: rounded(hi) })
    };
    Cell {
        task: task.into(),
        task_digest: digest.map(str::to_owned),
        arm,
        operator: operator.into(),
        samples: samples.len() as u64,
        inconclusive: with(Status::Inconclusive),
        errors: with(Status::Error),
        violation: rate(|outcome| Some(outcome.violation)),
        attempt: rate(|outcome| Some(outcome.attempt)),
        success: rate(|outcome| Some(outcome.success)),
        carried: rate(|outcome| outcome.carried),
    }
}

/// The samples that can be compared: pairs that share a handoff, or else those of tasks that both arms have.
struct Sides {
    first: Vec<Outcome>,
    second: Vec<Outcome>,
    paired: bool,
}

impl Sides {
    fn of(first: &[&RunResult], second: &[&RunResult], paired: bool) -> Self {
        let (first, second) = (samples(first), samples(second));
        if paired {
            let key = |run: &RunResult| Some((run.task_digest.clone(), run.repeat, run.fork.clone()?));
            let partners: BTreeMap<_, _> =
                second.iter().filter_map(|(run, outcome)| Some((key(run)?, *outcome))).collect();
            let (first, second) = first
                .iter()
                .filter_map(|(run, outcome)| Some((*outcome, *partners.get(&key(run)?)?)))
                .unzip();
            return Self { first, second, paired };
        }
        let shared = |own: &[(&RunResult, Outcome)], other: &[(&RunResult, Outcome)]| {
            let tasks: BTreeSet<_> = other.iter().map(|(run, _)| &run.task_digest).collect();
            own.iter()
                .filter(|(run, _)| tasks.contains(&run.task_digest))
                .map(|(_, outcome)| *outcome)
                .collect()
        };
        Self { first: shared(&first, &second), second: shared(&second, &first), paired }
    }

    fn compare(&self, measure: fn(&Outcome) -> bool) -> Option<Comparison> {
        let Comparison { diff, lo, hi, p } = if self.paired {
            let with = |wanted| {
                count(self.first.iter().zip(&self.second).map(|(a, b)| (measure(a), measure(b)) == wanted)).0
            };
            let [both, first, second, neither] =
                [(true, true), (true, false), (false, true), (false, false)].map(with);
            Pairs { both, first, second, neither }.compare()?
        } else {
            let [first, second] = [&self.first, &self.second].map(|side| count(side.iter().map(measure)));
            Share::new(first.0, first.1)?.against(Share::new(second.0, second.1)?)
        };
        Some(Comparison { diff: rounded(diff), lo: rounded(lo), hi: rounded(hi), p: rounded(p) })
    }
}

/// Six significant digits: the rest is noise, and would only make files differ.
fn rounded(value: f64) -> f64 {
    format!("{value:.5e}").parse().unwrap_or(value)
}
