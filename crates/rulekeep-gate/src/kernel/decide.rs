//! A system call that a rule objects to: judged with all the facts, booked and journalled.

use rulekeep_core::effect::{Action, Effect, FileEffect};
use rulekeep_core::facts::{Answer, Coverage};
use rulekeep_core::journal::{self, Agent, Decision};
use rulekeep_core::verdict::{Level, Verdict};
use rulekeep_store::Result;
use rulekeep_store::watch::{Activity, Window};

use super::{Kernel, files};
use crate::run::Run;
use crate::state::refusal_key;
use crate::{budget, trim, wording};

/// The tool under which system calls are journalled.
const TOOL: &str = "kernel";

impl Kernel {
    /// What would be decided, without booking or journalling it.
    pub fn consider(&mut self, effects: &[Effect]) -> Result<Verdict> {
        self.in_run(|kernel, run| Ok(kernel.assess(run, effects.to_vec())?.verdict))
    }

    /// Decides, books and journals. The error of the inner result is what the agent is told of a refusal.
    pub fn decide(&mut self, effects: &[Effect], program: &str) -> Result<Result<(), String>> {
        self.in_run(|kernel, run| {
            let mut decision = kernel.assess(run, effects.to_vec())?;
            // A pause lifts the rules, and not the walls around the command.
            let is_wall = |file: &FileEffect| {
                file.closed
                    || (file.is_change() && rulekeep_core::guard::protects(kernel.policy(), &file.path, true))
            };
            decision.unenforced = !run.enforcing && !files(effects).any(is_wall);
            let level = if decision.unenforced { Level::Allow } else { decision.verdict.level };
            let told = match level {
                Level::Allow => None,
                Level::Warn => Some(wording::warning(&decision, true)),
                Level::Ask | Level::Deny => {
                    let questions = if level == Level::Ask { run.ask(&decision, None)? } else { Vec::new() };
                    Some(refusal(&decision, program, questions.iter().map(|question| question.id.as_str())))
                }
            };
            if !level.stops() {
                run.setting.charge(&decision, budget::contents)?;
                kernel.hold_approvals(&decision);
            }
            let is_news = decision.verdict.level > Level::Allow
                || decision.verdict.findings.iter().any(|finding| finding.observed);
            if is_news && (!level.stops() || kernel.told.insert(refusal_key(&decision.verdict))) {
                kernel.journal(run, decision, program, told.clone())?;
            }
            Ok(told.filter(|_| level.stops()).map_or(Ok(()), Err))
        })
    }

    fn assess(&self, run: &mut Run, mut effects: Vec<Effect>) -> Result<Decision> {
        let windows = Activity::of(&self.repo).windows();
        let open: Vec<_> =
            windows.iter().filter(|window| window.is_open() && window.run == run.setting.run_id).collect();
        let by_main = !open.is_empty() && open.iter().all(|window| window.agent.is_none());
        run.agent = if by_main { Agent::main() } else { Agent::default() };
        let no_steps = vec![usize::MAX; effects.len()];
        run.setting.apply_hindsight(&mut effects, &no_steps, &[]);
        run.setting.refund()?;
        let action = Action { actor: run.agent.name.clone(), effects };
        let mut facts = run.setting.facts(&action);
        // The hook has used up the approval under which this very call runs.
        let is_under_way = |answer: &&Answer| {
            answer.used && open.iter().any(|window: &&Window| window.approvals.contains(&answer.id))
        };
        let answers = run.setting.accounts().flat_map(|(_, account)| &account.answers);
        facts
            .answers
            .extend(answers.filter(is_under_way).map(|answer| Answer { used: false, ..answer.clone() }));
        facts.answers.extend(self.held_approvals.iter().cloned());
        Ok(run.setting.decide(action, facts))
    }

    fn hold_approvals(&mut self, decision: &Decision) {
        let subjects: Vec<_> = files(&decision.action.effects).map(FileEffect::subject).collect();
        let is_new = |answer: &&Answer| self.held_approvals.iter().all(|held| held.id != answer.id);
        let used = decision
            .facts
            .answers
            .iter()
            .filter(|answer| decision.verdict.uses.contains(&answer.id))
            .filter(is_new);
        let narrowed = |answer: &Answer| match answer.covers {
            Coverage::Next => Answer { covers: Coverage::Once(subjects.clone()), ..answer.clone() },
            _ => answer.clone(),
        };
        self.held_approvals.extend(used.map(narrowed).collect::<Vec<_>>());
    }

    fn journal(
        &mut self,
        run: &mut Run,
        mut decision: Decision,
        program: &str,
        told: Option<String>,
    ) -> Result<()> {
        if let Some(text) = &told {
            self.objections.push(decision.verdict.clone());
            self.link.leave_word(text)?;
        }
        trim::decision(&mut decision, &run.secret_files());
        let (id, input) =
            (format!("{TOOL}-{}", run.state().step + 1), serde_json::json!({ "program": program }));
        run.record(journal::Event::Call { id, tool: TOOL.into(), input, decision, told })
    }
}

fn refusal<'a>(decision: &Decision, program: &str, questions: impl Iterator<Item = &'a str>) -> String {
    let program = rulekeep_text::printable_line(program);
    let objections = wording::objections(decision, Level::Ask, "It", true, true);
    let mut text = format!("rulekeep stopped `{program}`, which saw only \"permission denied\".{objections}");
    for id in questions {
        text += &format!("\nThe user can allow it from another terminal, with `rulekeep approve {id}`.");
    }
    text
}
