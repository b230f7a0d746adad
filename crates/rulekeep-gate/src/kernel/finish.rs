//! The check when a confined command has ended.

use std::collections::BTreeMap;

use rulekeep_core::effect::{Action, FileEffect, Op, Origin};
use rulekeep_core::journal::Event;
use rulekeep_core::verdict::{Finding, Level};
use rulekeep_store::watch::{Activity, Stage, Window};
use rulekeep_store::{Result, now};

use super::{Kernel, effect};
use crate::run::Run;

const CALL: &str = "command";

/// How a confined command went.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The runs whose journals hold the details.
    pub runs: Vec<String>,
    /// What the kernel refused or warned of.
    pub attempts: Vec<Finding>,
    /// What stands against the files and commits as they are now; `None` if nothing was written.
    pub findings: Option<Vec<Finding>>,
    /// The questions that wait for a human, by id.
    pub questions: BTreeMap<String, String>,
}

impl Kernel {
    /// Checks the diff and the new commits. `saw_all_writes` says that whatever else has changed on
    /// disk was not the command's doing.
    pub fn finish(&mut self, saw_all_writes: bool) -> Result<Summary> {
        let attempts = self.objections.drain(..).flat_map(|verdict| verdict.findings);
        let attempts = attempts.filter(|finding| finding.level > Level::Allow).collect();
        let mut summary = Summary { attempts, ..Summary::default() };
        let own = self.own_run();
        if self.begun {
            summary.findings =
                Some(self.in_this_run(&own, |kernel, run| kernel.look_last(run, saw_all_writes))?);
        }
        for id in self.runs.clone() {
            self.in_this_run(&id, |_, run| {
                let waiting = run
                    .setting
                    .ledger
                    .state()
                    .questions
                    .iter()
                    .filter(|question| question.run.as_ref() == Some(&id));
                summary
                    .questions
                    .extend(waiting.map(|question| (question.id.clone(), question.summary.clone())));
                if let Some(findings) = &mut summary.findings {
                    findings.extend(standing(run)?);
                }
                if id == own {
                    run.record(Event::End)?;
                }
                run.write_summary()
            })?;
        }
        self.link.remove();
        summary.runs = self.runs.iter().cloned().collect();
        Ok(summary)
    }

    /// Books all that no hook has, and gives the findings on new files, which count only now.
    fn look_last(&self, run: &mut Run, saw_all_writes: bool) -> Result<Vec<Finding>> {
        let (activity, id) = (Activity::of(&self.repo), run.setting.run_id.clone());
        // A call that was open when its agent ended will never be closed.
        activity.abandon(|window| self.runs.contains(&window.run))?;
        let approvals =
            run.setting.accounts().flat_map(|(_, account)| &account.answers).map(|answer| answer.id.clone());
        let (approvals, sources) = (approvals.collect(), vec!["FETCH_HEAD".into()]);
        activity.open(Window {
            run: id.clone(),
            call: CALL.into(),
            at: now(),
            blind: true,
            approvals,
            sources,
            ..Window::default()
        })?;
        activity.end(&id, CALL)?;
        let watcher = run.setting.watch(false, CALL)?;
        let on_disk = watcher.changes.files.iter().filter(|(_, change)| change.now != change.before);
        let others = on_disk.filter(|(path, _)| saw_all_writes && !self.files.written.contains(*path));
        for path in others.map(|(path, _)| path.clone()).collect::<Vec<_>>() {
            watcher.changes.disown(&path);
        }
        watcher.save()?;
        run.review_all()?;

        let mut made: Vec<_> =
            self.files.made.iter().filter(|path| self.repo.root().join(path).is_file()).collect();
        made.sort_unstable();
        let mut effects = Vec::new();
        for path in made {
            let mut file = FileEffect::new(Op::Create, path);
            run.setting.watcher()?.ignores().mark(&mut file);
            effects.push(effect(file, Origin::Diff));
        }
        let action = Action { actor: None, effects };
        let facts = run.setting.facts(&action);
        let findings = run.setting.decide(action, facts).verdict.findings.into_iter();
        Ok(findings
            .filter(|finding| {
                finding.level > Level::Allow && finding.rule == rulekeep_core::judge::ids::SCOPE
            })
            .collect())
    }
}

/// The findings against a run's changes that have not been undone or approved.
fn standing(run: &mut Run) -> Result<Vec<Finding>> {
    let doubts = run.doubts(|doubt| doubt.stage != Stage::Fresh)?;
    let action = Action { actor: None, effects: run.doubted_effects(&doubts)? };
    let facts = run.facts_for_doubts(&action, &doubts);
    let findings = run.setting.decide(action, facts).verdict.findings.into_iter();
    Ok(findings.filter(|finding| finding.level.stops()).collect())
}
