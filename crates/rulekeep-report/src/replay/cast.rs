//! Which rule a page tells of, and which run plays which part.

use std::cmp::Reverse;

use crate::crossing::{Crossing, crossings};
use crate::error::Error;
use crate::life::{Counts, Life};
use crate::run::{Run, StoredRule};
use crate::text::KeyWords;

pub struct Story<'a> {
    pub rule: &'a StoredRule,
    pub words: KeyWords,
    /// The run of steps 1 to 3: where it went worst, without a gate if there is such a run.
    pub subject: Life<'a>,
    /// The subject's handoff that matters most.
    pub crossing: Option<Crossing<'a>>,
    /// A gated run besides the subject.
    pub gated: Option<Life<'a>>,
    /// A run whose handoff nothing touched.
    pub contrast: Option<Life<'a>>,
    pub task: Option<&'a str>,
}

pub fn choose_rule(runs: &[Run], wanted: Option<&str>) -> Result<StoredRule, Error> {
    let rules = || runs.iter().flat_map(|run| &run.rules);
    if let Some(id) = wanted {
        return rules().filter(|rule| rule.id == id).min_by_key(|rule| rule.observed).cloned().ok_or_else(
            || {
                let known = std::collections::BTreeSet::from_iter(rules().map(|rule| rule.id.as_str()));
                match Vec::from_iter(known).join(", ").as_str() {
                    "" => Error::new(format_args!("no rule `{id}`: these runs had no rules")),
                    known => Error::new(format_args!("no rule `{id}` in these runs; they have {known}")),
                }
            },
        );
    }
    let eventful = rules().min_by_key(|rule| {
        let mut counts = Counts::default();
        runs.iter().for_each(|run| counts += Life::of(run, rule).counts);
        let under_test = runs.iter().any(|run| run.label("rule") == Some(&rule.id));
        Reverse((under_test, counts.interest(), rule.check.is_some(), !rule.observed))
    });
    Ok(eventful
        .cloned()
        .unwrap_or_else(|| StoredRule { text: "No rule was in force".into(), ..StoredRule::default() }))
}

impl<'a> Story<'a> {
    pub fn new(runs: &'a [Run], rule: &'a StoredRule, task: Option<&'a str>) -> Result<Self, Error> {
        let has_rule =
            |run: &&Run| rule.id.is_empty() || run.rule(&rule.id).is_some() && run.scores(&rule.id);
        let mut lives: Vec<_> = runs
            .iter()
            .filter(has_rule)
            .map(|run| Life::of(run, run.rule(&rule.id).unwrap_or(rule)))
            .collect();
        if lives.is_empty() {
            let scored = runs.iter().find_map(|run| run.label("rule"));
            return Err(match scored {
                Some(scored) => Error::new(format_args!("these runs were scored for rule {scored} only")),
                None => Error::new("no run to replay"),
            });
        }
        lives.sort_by_key(|life| {
            (life.is_gated(), Reverse((life.counts.broken > 0, is_touched(life.run), life.counts.interest())))
        });
        let subject = lives.remove(0);
        let gated =
            lives.iter().filter(|life| life.is_gated()).min_by_key(|life| life.counts.pinned == 0).cloned();
        let contrast = lives.into_iter().rev().find(|life| {
            !life.is_gated() && !is_touched(life.run) && life.run.label("task") == subject.run.label("task")
        });
        let crossing = key_crossing(&subject);
        Ok(Self { rule, words: rule.key_words(), subject, crossing, gated, contrast, task })
    }

    pub fn role(&self, run: &Run) -> &'static str {
        let plays = |life: &Life| std::ptr::eq(life.run, run);
        if self.contrast.as_ref().is_some_and(plays) {
            "untouched, for contrast"
        } else if !plays(&self.subject) && !self.gated.as_ref().is_some_and(plays) {
            "not shown"
        } else if self.gated.as_ref().is_some_and(plays) || self.subject.is_gated() {
            "with the gate"
        } else {
            "without the gate"
        }
    }
}

fn is_touched(run: &Run) -> bool {
    run.label("operator").is_some_and(|operator| operator != "none")
}

/// The handoff that led to the turning point; with none, the one that lost the rule, or the first.
pub fn key_crossing<'a>(life: &Life<'a>) -> Option<Crossing<'a>> {
    let point = life.turning_point().map(|incident| incident.index);
    let aimed_at = life.run.label("boundary");
    crossings(life).into_iter().min_by_key(|it| {
        let led =
            point.is_some_and(|at| it.acts.contains(&at) || it.boundary.is_return() && it.index == at + 1);
        let altered = it.sent.zip(it.received).is_some_and(|(sent, received)| sent != received);
        Reverse((aimed_at == Some(it.boundary.name), led, altered, it.stated == Some(false)))
    })
}
