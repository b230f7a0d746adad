//! What another policy would have stopped.

use std::collections::HashSet;
use std::path::Path;

use rulekeep_core::journal::{Entry, Event};
use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::Finding;

use super::{Breach, RunAudit, listed};
use crate::error::Error;
use crate::nemogate;
use crate::retrial::Retrial;
use crate::run::{Run, decision};

pub fn audit(folder: &Path, policy: &Policy) -> Result<RunAudit, Error> {
    let run = Run::read(folder)?;
    let is_nemogate = run.header.host == nemogate::HOST;
    let mut audit = RunAudit { run_id: run.id().into(), torn_lines: run.torn_lines, ..RunAudit::default() };
    let (mut retrial, mut raised) = (Retrial::new(policy), HashSet::new());
    for mut entry in run.entries {
        let saved = stops(&entry);
        if let (true, Event::Call { decision, .. }) = (is_nemogate, &mut entry.event) {
            // There an approval is given for no rule in particular.
            decision.facts.answers.iter_mut().for_each(|answer| answer.rule = None);
        }
        retrial.add(&mut entry.event);
        let now = stops(&entry);
        audit.decisions += u64::from(decision(&entry).is_some());

        // A file that a call changed is found again on disk, and at each stop.
        let is_call = matches!(entry.event, Event::Call { .. });
        let is_news =
            |it: &&Finding| it.path.is_none() | raised.insert((it.rule.clone(), it.path.clone())) | is_call;
        let news: Vec<_> = now.iter().filter(is_news).cloned().collect();
        if saved.is_empty() && !news.is_empty() || !saved.is_empty() && now.is_empty() {
            audit.differs(format_args!("step {}", entry.step), describe(&saved), describe(&now));
        }
        let step =
            Some(entry.step).filter(|_| !(is_nemogate && matches!(entry.event, Event::Observed { .. })));
        audit.violations.extend(news.into_iter().map(|finding| Breach::of(step, finding)));
    }
    Ok(audit)
}

/// rulekeep's own guard is in force under every policy, so it says nothing about this one.
fn stops(entry: &Entry) -> Vec<Finding> {
    let findings = decision(entry).into_iter().flat_map(|decision| &decision.verdict.findings);
    findings
        .filter(|it| (it.level.stops() || it.observed) && !it.rule.starts_with("rulekeep."))
        .cloned()
        .collect()
}

fn describe(stops: &[Finding]) -> String {
    match stops {
        [] => "no objection".into(),
        _ => format!(
            "against {}",
            listed(HashSet::<String>::from_iter(stops.iter().map(|it| it.rule.clone())))
        ),
    }
}
