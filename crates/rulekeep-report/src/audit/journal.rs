//! The audit of rulekeep's own journal, a line at a time.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use rulekeep_core::journal::{self, Decision, Entry, Event, Record, Violation};
use rulekeep_core::judge::judge;
use rulekeep_core::policy::Policy;
use rulekeep_core::tally::Tally;
use rulekeep_core::verdict::{Finding, Verdict};
use rulekeep_gate::trim;
use serde::Deserialize;

use super::{Breach, RunAudit, listed};
use crate::error::{Error, InFile};
use crate::files;
use crate::run::native;

const MOST_POLICIES: usize = 64;

/// Policies with their true hashes, by the text of their file. Most runs share a few.
#[derive(Default)]
pub struct Policies(HashMap<String, Rc<(Policy, String)>>);

impl Policies {
    fn load(&mut self, path: &Path) -> Result<Rc<(Policy, String)>, Error> {
        let text = files::required(path, files::text)?;
        if let Some(known) = self.0.get(&text) {
            return Ok(known.clone());
        }
        let policy: Policy = serde_json::from_str(&text).in_file(path)?;
        let hash = policy.hash();
        if self.0.len() == MOST_POLICIES {
            self.0.clear();
        }
        Ok(self.0.entry(text).or_insert(Rc::new((policy, hash))).clone())
    }
}

/// The fields of an entry that bear on verdicts. Passing over the rest unbuilt is most of the audit's speed.
#[derive(Deserialize)]
struct Line<'a> {
    step: u64,
    #[serde(borrow)]
    event: Cow<'a, str>,
    #[serde(default)]
    id: String,
    #[serde(default)]
    hash: String,
    ok: Option<bool>,
    decision: Option<Decision>,
    #[serde(default)]
    held: bool,
    #[serde(default)]
    paths: Vec<String>,
    #[serde(default)]
    how: String,
}

impl Line<'_> {
    fn into_event(self) -> Option<(u64, Event)> {
        let Self { step, event, id, hash, ok, decision, held, paths, how } = self;
        let (text, told) = (String::new(), None);
        let event = match &*event {
            "policy" => Event::Policy { hash },
            "call" => Event::Call { id, tool: text, input: ().into(), decision: decision?, told },
            "result" => Event::Result { id, ok, output: text },
            "observed" => Event::Observed { call: None, decision: decision?, told },
            "settled" => Event::Settled { paths, how },
            "reply" => Event::Reply { text, decision: decision?, held, told },
            _ => Event::Other,
        };
        Some((step, event))
    }
}

pub fn audit(folder: &Path, policies: &mut Policies) -> Result<RunAudit, Error> {
    let mut audit = RunAudit { run_id: native::header(folder)?.run_id, ..RunAudit::default() };
    let record = files::json::<Record>(&folder.join(journal::RECORD_FILE))?;
    let violations = files::json::<Vec<Violation>>(&folder.join(journal::VIOLATIONS_FILE))?;
    let trace = folder.join(journal::TRACE_FILE);
    let (mut tally, mut last) = (Tally::default(), 0_u64);
    let mut in_force: HashMap<String, Rc<(Policy, String)>> = HashMap::new();

    files::lines(&trace, |number, line| {
        let parsed = match serde_json::from_str::<Line>(line).ok().and_then(Line::into_event) {
            None => files::parse_line::<Entry>(&trace, number, line)?.map(|entry| (entry.step, entry.event)),
            quick => quick,
        };
        let Some((step, mut event)) = parsed else {
            audit.torn_lines += 1;
            return Ok(true);
        };
        // A torn line was never counted, so a gap means that a line was damaged or taken out.
        if last.checked_add(1) != Some(step) {
            audit.differs(
                format_args!("line {number}"),
                format_args!("step {step}"),
                format_args!("the step after {last}"),
            );
        }
        last = step;
        if let Some(decision) = event.decision_mut() {
            if !in_force.contains_key(&decision.policy) {
                let loaded = policies.load(&native::policy_path(folder, &decision.policy)?)?;
                let file = format!("{}/{}.json", journal::POLICIES_DIR, decision.policy);
                audit.compare(&file, format!("hash {}", decision.policy), format!("hash {}", loaded.1));
                in_force.insert(decision.policy.clone(), loaded);
            }
            let policy = &in_force[&decision.policy].0;
            let verdict = judge(policy, &decision.action, &decision.facts);
            audit.decisions += 1;
            if agree(&decision.verdict, &verdict) {
                decision.verdict = verdict;
            } else if trim::decision(&mut decision.clone(), &policy.watch().reads) {
                // The judge saw the contents of a file under a read rule, which no journal holds.
                audit.unchecked += 1;
            } else {
                audit.differs(format_args!("step {step}"), describe(&decision.verdict), describe(&verdict));
                decision.verdict = verdict;
            }
        }
        tally.add(step, &event);
        if let Some(record) = record.as_ref().filter(|record| record.steps == step) {
            compare_summaries(&mut audit, &tally, record, violations.as_deref());
        }
        Ok(true)
    })?;

    match record {
        Some(record) if record.steps > last => {
            audit.differs(
                journal::RECORD_FILE,
                format_args!("{} steps", record.steps),
                format_args!("{last} in the trace"),
            );
        }
        Some(record) if record.steps == 0 => {
            compare_summaries(&mut audit, &Tally::default(), &record, violations.as_deref())
        }
        _ => {}
    }
    let breach =
        |Violation { rule, step, message, settled, .. }| Breach { rule, step: Some(step), message, settled };
    audit.violations = tally.violations().into_iter().map(breach).collect();
    Ok(audit)
}

fn compare_summaries(audit: &mut RunAudit, tally: &Tally, record: &Record, violations: Option<&[Violation]>) {
    let figures = |it: &Record| {
        format!(
            "{} calls, {} stopped, policy {}, broken: {}",
            it.calls,
            it.stopped,
            it.policy,
            listed(it.broken.clone())
        )
    };
    audit.compare(journal::RECORD_FILE, figures(record), figures(&tally.record(&record.run_id)));
    let each = |violations: &[Violation]| {
        let settled = |it: &Violation| it.settled.as_ref().map(|how| format!(" ({how})")).unwrap_or_default();
        listed(violations.iter().map(|it| format!("{} at step {}{}", it.rule, it.step, settled(it))))
    };
    audit.compare(journal::VIOLATIONS_FILE, each(violations.unwrap_or_default()), each(&tally.violations()));
}

/// The wording of a finding may change between versions. What it decides may not.
fn agree(saved: &Verdict, now: &Verdict) -> bool {
    fn substance(it: &Finding) -> impl PartialEq {
        (&it.rule, it.level, it.effect, it.observed, &it.path)
    }
    (saved.level, &saved.spends, &saved.uses, &saved.met) == (now.level, &now.spends, &now.uses, &now.met)
        && saved.findings.iter().map(substance).eq(now.findings.iter().map(substance))
}

fn describe(verdict: &Verdict) -> String {
    let finding = |it: &Finding| {
        let path = it.path.as_ref().map(|path| format!(" on {path}")).unwrap_or_default();
        format!("{}: {}{path}", it.rule, if it.observed { "observed" } else { it.level.name() })
    };
    let spent = verdict.spends.iter().chain(&verdict.uses).map(|what| format!("spends {what}"));
    match Vec::from_iter(verdict.findings.iter().map(finding).chain(spent)).join(", ").as_str() {
        "" => verdict.level.name().into(),
        reasons => format!("{} ({reasons})", verdict.level.name()),
    }
}
