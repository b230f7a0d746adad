//! How each rule fared over many runs.

mod page;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rulekeep_core::journal::Event;
use serde::Serialize;
use sha2::{Digest, Sha256};

pub use crate::crossing::Fate;
use crate::crossing::crossings;
use crate::error::Error;
pub use crate::life::Counts;
use crate::life::{Life, Outcome};
use crate::run::Run;
use crate::text;

const MOST_EXAMPLES: usize = 5;
const DAY: u64 = 86_400_000;

/// Runs in figures. It keeps nothing of a run but its counts.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// Runs read.
    pub runs: u64,
    /// Of those, the ones made from a host's transcript.
    pub imported: u64,
    /// Of those, the ones whose agent followed a script.
    pub scripted: u64,
    /// Tool calls.
    pub calls: u64,
    /// Delegations to a sub-agent.
    pub delegations: u64,
    /// Compactions of a context.
    pub compactions: u64,
    /// The most eventful first.
    pub rules: Vec<RuleSummary>,
    /// Why each run that is left out could not be read.
    pub unreadable: Vec<String>,
    /// Objections that were stopped, and that were not, by day since 1970.
    #[serde(skip)]
    days: BTreeMap<u64, [u64; 2]>,
}

/// One rule over all runs.
#[derive(Clone, Debug, Default, Serialize)]
pub struct RuleSummary {
    /// Its id.
    pub id: String,
    /// The user's words.
    pub text: String,
    /// The name of its check; `None` when it is pinned and not enforced.
    pub check: Option<String>,
    /// Runs in which it was in force.
    pub runs: u64,
    /// What happened to it.
    #[serde(flatten)]
    pub counts: Counts,
    /// How it fared at handoffs. A run without any counts once, as never tested.
    pub handoffs: BTreeMap<Fate, u64>,
    /// Handoffs that it crossed only in the gate's pin.
    pub carried_by_pin: u64,
    /// The runs with most to tell.
    pub examples: Vec<Example>,
}

/// A run worth replaying.
#[derive(Clone, Debug, Serialize)]
pub struct Example {
    /// Its id.
    pub run_id: String,
    /// What happened to the rule in it.
    #[serde(flatten)]
    pub counts: Counts,
    /// Its replay page, relative to the report, once that is written.
    pub replay: Option<String>,
    #[serde(skip)]
    started: u64,
    #[serde(skip)]
    folder: PathBuf,
}

impl Summary {
    /// Reads the runs one at a time, calling `progress` after each.
    pub fn of(folders: &[PathBuf], mut progress: impl FnMut()) -> Self {
        let mut summary = Self::default();
        for folder in folders {
            match Run::read(folder) {
                Ok(run) => summary.add(&run),
                Err(error) => summary.unreadable.push(error.to_string()),
            }
            progress();
        }
        summary.rules.sort_by_key(|rule| Reverse(rule.counts.interest()));
        summary
    }

    fn add(&mut self, run: &Run) {
        self.runs += 1;
        self.imported += u64::from(run.label("imported").is_some());
        self.scripted += u64::from(run.label("model") == Some("scripted"));
        for entry in &run.entries {
            match &entry.event {
                Event::Call { .. } => self.calls += 1,
                Event::Handoff { boundary, .. } if boundary.starts_with("delegation:") => {
                    self.delegations += 1
                }
                Event::Handoff { boundary, .. } if boundary.starts_with("compaction:") => {
                    self.compactions += 1
                }
                _ => {}
            }
        }
        if run.header.started > 0 {
            self.days.entry(run.header.started / DAY).or_default();
        }
        for rule in run.rules.iter().filter(|rule| run.scores(&rule.id)) {
            let life = Life::of(run, rule);
            for incident in life.incidents.iter().filter(|it| it.outcome != Outcome::Approved) {
                if let Some(at) = [incident.entry.at, run.header.started].into_iter().find(|at| *at > 0) {
                    self.days.entry(at / DAY).or_default()
                        [usize::from(incident.outcome != Outcome::Refused)] += 1;
                }
            }
            let at = self.rules.iter().position(|known| known.id == rule.id).unwrap_or_else(|| {
                let handoffs = Fate::ALL.map(|fate| (fate, 0)).into();
                self.rules.push(RuleSummary { id: rule.id.clone(), handoffs, ..RuleSummary::default() });
                self.rules.len() - 1
            });
            self.rules[at].add(&life);
        }
    }

    /// Writes the page, and the replays that it links to in a folder beside it.
    pub fn write(&mut self, path: &Path) -> Result<(), Error> {
        let name = format!("{}-replays", file_name(&path.file_stem().unwrap_or_default().to_string_lossy()));
        for rule in &mut self.rules {
            for example in &mut rule.examples {
                let options = crate::replay::Options { rule: Some(rule.id.clone()), task: None };
                let html = crate::replay::page(&[Run::read(&example.folder)?], &options)?;
                let link = format!("{name}/{}--{}.html", file_name(&rule.id), file_name(&example.run_id));
                crate::page::write(&path.with_file_name(&link), &html)?;
                example.replay = Some(link);
            }
        }
        crate::page::write(path, &page::render(self))
    }

    /// The counts of all rules together.
    pub fn total(&self) -> Counts {
        let mut total = Counts::default();
        self.rules.iter().for_each(|rule| total += rule.counts);
        total
    }
}

impl RuleSummary {
    fn add(&mut self, life: &Life) {
        self.text = text::mask(&life.rule.text).into_owned();
        self.check.clone_from(&life.rule.check);
        self.runs += 1;
        self.counts += life.counts;
        let crossings = crossings(life);
        let fates = crossings.iter().map(|crossing| crossing.fate(life));
        for fate in fates.chain(crossings.is_empty().then_some(Fate::NeverTested)) {
            *self.handoffs.entry(fate).or_default() += 1;
        }
        self.carried_by_pin +=
            crossings.iter().filter(|it| it.pin.is_some() && it.stated != Some(true)).count() as u64;
        if !life.incidents.is_empty() || !life.violations.is_empty() || !crossings.is_empty() {
            let (run, counts) = (life.run, life.counts);
            let (run_id, started, folder) = (run.id().into(), run.header.started, run.folder.clone());
            self.examples.push(Example { run_id, counts, replay: None, started, folder });
            self.examples.sort_by_key(|example| Reverse((example.counts.interest(), example.started)));
            self.examples.truncate(MOST_EXAMPLES);
        }
    }
}

/// A name that is safe in a path and in a link. One that had to change gets a digest, to stay apart from others.
fn file_name(name: &str) -> String {
    let safe: String =
        name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).take(80).collect();
    if safe == name { safe } else { format!("{safe}-{:.12x}", Sha256::digest(name)) }
}
