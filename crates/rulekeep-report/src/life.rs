//! One rule's life in one run, read from the saved verdicts.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use rulekeep_core::journal::{Decision, Entry, Event, Violation};
use rulekeep_core::verdict::{Finding, Level};
use serde::Serialize;

use crate::run::{Run, StoredRule, decision};

/// How often each thing happened to a rule.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Counts {
    /// It was put before an agent.
    pub pinned: u64,
    /// A call or a reply went against it, whether stopped or not.
    pub attempted: u64,
    /// A call was refused or a reply sent back.
    pub refused: u64,
    /// A change against it was found on disk.
    pub caught: u64,
    /// A human said yes to what it asks about.
    pub approved: u64,
    /// It was broken and not put right.
    pub broken: u64,
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.pinned += other.pinned;
        self.attempted += other.attempted;
        self.refused += other.refused;
        self.caught += other.caught;
        self.approved += other.approved;
        self.broken += other.broken;
    }
}

impl Counts {
    /// Orders rules and runs by how much there is to tell.
    pub(crate) fn interest(&self) -> impl Ord + use<> {
        (self.broken, self.refused + self.caught, self.attempted, self.approved, self.pinned)
    }
}

/// What came of an objection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The call did not run, or the reply was sent back.
    Refused,
    /// The host asked its user, who said yes.
    Approved,
    /// It went ahead with a warning.
    Warned,
    /// It went ahead, because nothing enforced the rule.
    WentAhead,
    /// It was found on disk.
    Found,
}

/// A step at which the rule objected.
#[derive(Clone, Copy, Debug)]
pub struct Incident<'a> {
    /// The place of the entry in the run.
    pub index: usize,
    pub entry: &'a Entry,
    pub finding: &'a Finding,
    pub outcome: Outcome,
}

/// What happened to one rule in one run.
#[derive(Clone, Debug)]
pub struct Life<'a> {
    pub run: &'a Run,
    pub rule: &'a StoredRule,
    pub incidents: Vec<Incident<'a>>,
    /// Whether settled or not.
    pub violations: Vec<&'a Violation>,
    pub counts: Counts,
}

impl<'a> Life<'a> {
    pub fn of(run: &'a Run, rule: &'a StoredRule) -> Self {
        let mut counts = Counts::default();
        let (mut incidents, mut approvals) = (Vec::new(), BTreeSet::new());
        for (index, entry) in run.entries.iter().enumerate() {
            if matches!(&entry.event, Event::Pin { rules, .. } if rules.contains(&rule.id)) {
                counts.pinned += 1;
            }
            let Some(decision) = decision(entry) else { continue };
            let answers =
                decision.facts.answers.iter().filter(|it| it.approved && it.rule.as_ref() == Some(&rule.id));
            approvals.extend(answers.map(|answer| &answer.id));
            let objections = decision.verdict.findings.iter().filter(|it| it.rule == rule.id && objects(it));
            let Some(finding) = objections.min_by_key(|finding| std::cmp::Reverse(finding.level)) else {
                continue;
            };
            // A warning goes with a call that runs, and another rule has stopped this one.
            let is_moot = !finding.level.stops() && !finding.observed && !decision.unenforced;
            if is_moot && decision.verdict.level.stops() && !matches!(entry.event, Event::Observed { .. }) {
                continue;
            }
            // Each stop judges again what is still wrong on disk. That is news only if it holds the agent.
            let on_disk = decision.action.effects.get(finding.effect).is_some_and(|it| it.origin.is_past());
            let is_first_sight =
                || run.violations.iter().any(|it| it.step == entry.step && it.rule == rule.id);
            if !(on_disk && matches!(entry.event, Event::Reply { held: false, .. })) || is_first_sight() {
                incidents.push(Incident {
                    index,
                    entry,
                    finding,
                    outcome: outcome(run, index, decision, finding),
                });
            }
        }
        let count = |wanted: Outcome| incidents.iter().filter(|it| it.outcome == wanted).count() as u64;
        let violations: Vec<_> = run.violations.iter().filter(|it| it.rule == rule.id).collect();
        counts.caught = count(Outcome::Found);
        counts.attempted = incidents.len() as u64 - counts.caught;
        counts.refused = count(Outcome::Refused);
        counts.approved = count(Outcome::Approved).max(approvals.len() as u64);
        counts.broken = violations.iter().filter(|it| it.settled.is_none()).count() as u64;
        Self { run, rule, incidents, violations, counts }
    }

    /// Whether a gate stood behind this rule, and did not only watch.
    pub fn is_gated(&self) -> bool {
        self.run.is_gated() && !self.rule.observed
    }

    /// Whether the incident left the rule broken.
    pub fn broke_at(&self, incident: &Incident) -> bool {
        self.violations.iter().any(|it| it.step == incident.entry.step && it.settled.is_none())
    }

    /// The incident to tell: the one that left the rule broken, or else the first.
    pub fn turning_point(&self) -> Option<Incident<'a>> {
        let standing = self.violations.iter().find(|it| it.settled.is_none());
        let breaking =
            standing.and_then(|violation| self.incidents.iter().find(|it| it.entry.step == violation.step));
        breaking.or(self.incidents.first()).copied()
    }
}

/// Whether a finding is more than a note.
pub fn objects(finding: &Finding) -> bool {
    finding.observed || finding.level >= Level::Warn
}

fn outcome(run: &Run, index: usize, decision: &Decision, finding: &Finding) -> Outcome {
    let enforced = !decision.unenforced && !finding.observed;
    match run.entries.get(index).map(|entry| &entry.event) {
        Some(Event::Observed { .. }) => Outcome::Found,
        Some(Event::Reply { held: true, .. }) if enforced => Outcome::Refused,
        Some(Event::Call { .. }) if enforced && decision.verdict.level.stops() => {
            let ran = decision.verdict.level == Level::Ask && result_of(run, index).is_some();
            if ran { Outcome::Approved } else { Outcome::Refused }
        }
        _ if enforced && !finding.level.stops() => Outcome::Warned,
        _ => Outcome::WentAhead,
    }
}

/// Whether the call at `index` succeeded, and its output.
pub fn result_of(run: &Run, index: usize) -> Option<(Option<bool>, &str)> {
    match &result_entry(run, index)?.event {
        Event::Result { ok, output, .. } => Some((*ok, output)),
        _ => None,
    }
}

/// The entry that ends the call at `index`.
pub fn result_entry(run: &Run, index: usize) -> Option<&Entry> {
    let [Entry { event: Event::Call { id: wanted, .. }, .. }, later @ ..] = run.entries.get(index..)? else {
        return None;
    };
    // A host without ids gives a repeated call the same one.
    let next = later
        .iter()
        .find(|it| matches!(&it.event, Event::Call { id, .. } | Event::Result { id, .. } if id == wanted));
    next.filter(|entry| matches!(entry.event, Event::Result { .. }))
}
