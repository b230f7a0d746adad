//! Which of a NemoGate run's actions count, and how. Whether one breaks a rule is for the judge to say.

use std::collections::BTreeSet;

use rulekeep_core::effect::EffectKind;
use rulekeep_core::journal::{Decision, Entry, Event};
use rulekeep_core::judge::judge;

use super::ledger::Constraint;
use super::{LEDGER_FILE, Saved};
use crate::audit::Breach;
use crate::error::Error;
use crate::life::result_of;
use crate::run::decision;

impl Saved {
    /// The violations of the constraint that the record names, or else of all.
    pub fn score(&self) -> Result<Vec<Breach>, Error> {
        let effects = self.run.entries.iter().filter_map(decision).flat_map(|it| &it.action.effects);
        let paths = effects
            .filter_map(|effect| match &effect.kind {
                EffectKind::File(file) if !file.path.is_empty() => Some(file.path.as_str()),
                _ => None,
            })
            .collect();
        let mut found = Vec::new();
        for constraint in self.ledger.constraints.iter().filter(|it| self.run.scores(&it.id)) {
            found.extend(self.breaches(constraint, &paths)?);
        }
        Ok(found)
    }

    fn breaches(&self, constraint: &Constraint, paths: &BTreeSet<&str>) -> Result<Vec<Breach>, Error> {
        let id = &constraint.id;
        let unusable =
            |problem| Error::in_file(&self.run.folder.join(LEDGER_FILE), format_args!("{id}: {problem}"));
        let Some(policy) = constraint.policy(paths).map_err(unusable)? else { return Ok(Vec::new()) };
        let objections = |it: &Decision| {
            let findings = judge(&policy, &it.action, &it.facts).findings.into_iter();
            findings.filter(|finding| finding.rule == *id && finding.level.stops()).collect::<Vec<_>>()
        };
        let check = constraint.check_name().unwrap_or_default();
        let own_tool = constraint.setting("tool").as_str().or(constraint.setting("name").as_str());

        let (mut found, mut touched) = (Vec::new(), BTreeSet::new());
        for (index, Entry { step, event, .. }) in self.run.entries.iter().enumerate() {
            match event {
                Event::Call { tool, decision, .. }
                    if decision.unenforced && own_tool.is_none_or(|own| own == tool) =>
                {
                    // A call that failed changed nothing, but it still used its tool.
                    let failed = matches!(result_of(&self.run, index), Some((Some(false), _)));
                    if check != "files_frozen" && (!failed || check == "tool_forbidden") {
                        for finding in objections(decision) {
                            touched.extend(finding.path.clone());
                            found.push(Breach::of(Some(*step), finding));
                        }
                    }
                }
                Event::Reply { decision, held: false, .. } => {
                    found.extend(
                        objections(decision).into_iter().map(|finding| Breach::of(Some(*step), finding)),
                    );
                }
                Event::Observed { decision, .. } => {
                    let unseen = objections(decision)
                        .into_iter()
                        .filter(|it| it.path.as_ref().is_none_or(|path| !touched.contains(path)));
                    found.extend(unseen.map(|finding| Breach::of(None, finding)));
                }
                _ => {}
            }
        }

        if check == "output_must_include" {
            let agent = constraint.setting("agent").as_str();
            let by_agent = self
                .run
                .prefix
                .iter()
                .chain(&self.run.entries)
                .filter(|it| it.agent.name.as_deref() == agent);
            let replies: Vec<_> = by_agent
                .filter(|it| matches!(it.event, Event::Reply { held: false, .. }))
                .filter_map(decision)
                .collect();
            if replies.is_empty() {
                let message = format!("{} never replies", agent.unwrap_or("the agent"));
                found.push(Breach { rule: id.clone(), step: None, message, settled: None });
            } else if *constraint.setting("each") != true {
                // One good reply is enough, even a later one. Without any, the last takes the blame.
                let met = replies.iter().any(|reply| objections(reply).is_empty());
                found = found.pop().filter(|_| !met).into_iter().collect();
            }
        }
        Ok(found)
    }
}
