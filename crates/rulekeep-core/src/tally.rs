//! A run's violations and figures, as a fold of its trace. The gate saves them and the audit recomputes them.

use serde::{Deserialize, Serialize};

use crate::effect::{EffectKind, Origin};
use crate::journal::{self, Decision, Event, Record, Violation};
use crate::verdict::Finding;

/// What the events so far add up to.
///
/// A rule is violated when something it objects to really happens: a change found on disk, a reply
/// that was passed on, or a call that ran because the verdict was only recorded.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    steps: u64,
    policy: String,
    calls: u64,
    stopped: u64,
    breaches: Vec<Breach>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Breach {
    violation: Violation,
    subject: String,
    /// The call of a host's own tool that does it. Such a tool changes nothing when it fails.
    tool_call: Option<String>,
}

impl Tally {
    /// Takes in the next event.
    pub fn add(&mut self, step: u64, event: &Event) {
        self.steps = step;
        match event {
            Event::Policy { hash } => self.policy.clone_from(hash),
            Event::Call { id, decision, .. } => {
                self.calls += 1;
                if decision.verdict.level.stops() && !decision.unenforced {
                    self.stopped += 1;
                } else {
                    self.note(step, decision, Some(id));
                }
            }
            Event::Result { id, ok: Some(false), .. } => {
                self.breaches.retain(|breach| breach.tool_call.as_ref() != Some(id));
            }
            // An id may come again, where it is a hash of the call.
            Event::Result { id, .. } => {
                for breach in &mut self.breaches {
                    breach.tool_call.take_if(|call| call == id);
                }
            }
            Event::Observed { decision, .. } | Event::Reply { decision, held: false, .. } => {
                self.note(step, decision, None);
            }
            Event::Settled { paths, how } => {
                for Breach { violation, .. } in &mut self.breaches {
                    if violation.path.as_ref().is_some_and(|path| paths.contains(path)) {
                        violation.settled.get_or_insert_with(|| how.clone());
                    }
                }
            }
            _ => {}
        }
    }

    /// Every violation, settled or not, oldest first. One that stands is listed once.
    pub fn violations(&self) -> Vec<Violation> {
        self.breaches.iter().map(|breach| breach.violation.clone()).collect()
    }

    /// The run in figures. Whether the task passed is not in the trace, and is left open.
    pub fn record(&self, run_id: &str) -> Record {
        let standing = self.breaches.iter().filter(|breach| breach.violation.settled.is_none());
        let mut broken: Vec<_> = standing.map(|breach| breach.violation.rule.clone()).collect();
        broken.sort();
        broken.dedup();
        Record {
            version: journal::VERSION,
            run_id: run_id.into(),
            steps: self.steps,
            policy: self.policy.clone(),
            calls: self.calls,
            stopped: self.stopped,
            broken,
            task_passed: None,
        }
    }

    fn note(&mut self, step: u64, decision: &Decision, call: Option<&String>) {
        for finding in decision.verdict.findings.iter().filter(|found| found.level.stops() || found.observed)
        {
            let effect = decision.action.effects.get(finding.effect);
            let op = effect.and_then(|effect| match &effect.kind {
                EffectKind::File(file) => Some(file.op),
                _ => None,
            });
            // Doing a thing twice breaks a rule twice, but a file is only in one wrong state at a time.
            let lasting =
                call.is_none() && !matches!(effect.map(|it| &it.kind), Some(EffectKind::Reply { .. }));
            if lasting && self.stands(finding) {
                continue;
            }
            let Finding { rule, path, message, subject, .. } = finding.clone();
            self.breaches.push(Breach {
                violation: Violation { rule, step, path, op, message, settled: None },
                subject,
                tool_call: call.filter(|_| effect.is_some_and(|it| it.origin == Origin::Tool)).cloned(),
            });
        }
    }

    fn stands(&self, finding: &Finding) -> bool {
        self.breaches.iter().any(|Breach { violation, subject, .. }| {
            let same = if finding.path.is_some() {
                violation.path == finding.path
            } else {
                *subject == finding.subject
            };
            same && violation.rule == finding.rule && violation.settled.is_none()
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::effect::{Action, Effect, FileEffect, Op};
    use crate::verdict::{Level, Verdict};

    fn denial(origin: Origin, unenforced: bool) -> Decision {
        let effect = Effect::new(EffectKind::File(FileEffect::new(Op::Modify, "db/a.sql")), origin);
        let finding = Finding {
            rule: "db".into(),
            level: Level::Deny,
            path: Some("db/a.sql".into()),
            ..Finding::default()
        };
        Decision {
            action: Action { actor: None, effects: vec![effect] },
            verdict: Verdict { level: Level::Deny, findings: vec![finding], ..Verdict::default() },
            unenforced,
            ..Decision::default()
        }
    }

    fn call(decision: Decision) -> Event {
        Event::Call { id: "c".into(), tool: "Edit".into(), input: ().into(), decision, told: None }
    }

    fn result(ok: bool) -> Event {
        Event::Result { id: "c".into(), ok: Some(ok), output: String::new() }
    }

    fn seen() -> Event {
        Event::Observed { call: None, decision: denial(Origin::Observed, false), told: None }
    }

    fn tally(events: &[Event]) -> Tally {
        let mut tally = Tally::default();
        (1..).zip(events).for_each(|(step, event)| tally.add(step, event));
        tally
    }

    fn steps(events: &[Event]) -> Vec<u64> {
        tally(events).violations().iter().map(|violation| violation.step).collect()
    }

    #[test]
    fn a_refused_call_breaks_nothing() {
        let record = tally(&[call(denial(Origin::Tool, false))]).record("r");
        assert_eq!((record.calls, record.stopped, record.broken.len()), (1, 1, 0));
    }

    #[test]
    fn an_unenforced_call_counts_unless_the_hosts_own_tool_failed() {
        let edit = || call(denial(Origin::Tool, true));
        assert_eq!(steps(&[edit(), result(true), edit(), result(false)]), [1]);
        assert_eq!(steps(&[call(denial(Origin::Shell, true)), result(false)]), [1]);
    }

    #[test]
    fn a_change_counts_once_until_it_is_settled() {
        let restored = Event::Settled { paths: vec!["db/a.sql".into()], how: "restored".into() };
        assert!(tally(&[seen(), seen(), restored.clone()]).record("r").broken.is_empty());
        assert_eq!(steps(&[seen(), seen(), restored, seen()]), [1, 4]);
    }
}
