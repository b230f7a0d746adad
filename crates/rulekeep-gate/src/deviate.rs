//! Recording a deviation, and asking about one under rule 4.

use std::path::Path;

use rulekeep_core::contract::{Standing, TASKS_DIR};
use rulekeep_core::deviation::{Change, Deviation, Kind, Place, Status};
use rulekeep_core::effect::{FileEffect, Op};
use rulekeep_core::facts::Coverage;
use rulekeep_core::glob;
use rulekeep_core::judge::ids;
use rulekeep_store::deviations::{Record, changes_in, write_follow_up};
use rulekeep_store::ledger::{LedgerEvent, Question};
use rulekeep_store::{Error, Result};
use rulekeep_text::printable_line;
use serde_json::json;

use crate::request::Outcome;
use crate::run::Run;
use crate::trim;

impl Run<'_> {
    pub(crate) fn deviate(&mut self, filed: &Deviation, follow_up: bool, cwd: &Path) -> Result<Outcome> {
        let Some((task, contract)) = self.setting.task.clone().zip(self.setting.policy().task.clone()) else {
            return Err(Error::Refused(
                "no task is active, so there is no plan to deviate from; see `rulekeep task start`".into(),
            ));
        };
        filed.check(follow_up).map_err(Error::Refused)?;
        let record = Record::of(&self.setting.ledger, &task.id)?;
        let known = record.deviations();
        let mut deviation = Deviation { location: self.located(filed, cwd)?, ..filed.as_filed() };
        let earlier = known
            .iter()
            .find(|known| known.is_same_as(&deviation) && known.follow_up.is_empty() != follow_up);
        match earlier {
            Some(earlier) if follow_up => deviation = earlier.clone(),
            _ if follow_up => {
                let count = known.iter().filter(|known| !known.follow_up.is_empty()).count();
                deviation.follow_up =
                    write_follow_up(&self.setting.repo, &task, &contract, &deviation, count)?;
            }
            _ if deviation.rule == Some(4) => {
                deviation.changes = self.changes_meant(&deviation);
                deviation.question_id = earlier
                    .filter(|earlier| earlier.changes == deviation.changes)
                    .map(|e| e.question_id.clone())
                    .unwrap_or_default();
                if record.answered(deviation.clone()).status == Some(Status::PendingApproval) {
                    deviation.question_id = self.ask_about(&deviation)?;
                }
            }
            _ => {}
        }
        let answered = record.answered(deviation.clone());
        if earlier != Some(&answered) {
            let (scope, by) = (self.setting.scope(), self.who());
            self.setting.ledger.record(LedgerEvent::Deviated {
                scope,
                deviation: Box::new(deviation),
                by,
            })?;
        }
        Ok(Outcome { text: self.what_next(&answered), json: json!(answered), incomplete: false })
    }

    /// The location with each path relative to the root. A path is taken from the root if it exists only there.
    fn located(&self, deviation: &Deviation, cwd: &Path) -> Result<String> {
        let root = self.setting.repo.root();
        let relative = |place: Place| {
            let from_root = !cwd.join(&place.path).exists() && root.join(&place.path).exists();
            let path =
                self.setting.resolver().entry_name(&if from_root { root } else { cwd }.join(&place.path));
            if path.is_empty() || glob::is_outside(&path) {
                return Err(Error::Refused(format!(
                    "the location {} is no file or folder inside the repository",
                    printable_line(&place.path)
                )));
            }
            Ok(Place { path, ..place }.to_string())
        };
        Ok(deviation.places().into_iter().map(relative).collect::<Result<Vec<_>>>()?.join(", "))
    }

    /// What a yes would cover: what the agent names, or else what its words and location point at.
    fn changes_meant(&self, deviation: &Deviation) -> Vec<Change> {
        if !deviation.changes.is_empty() {
            return deviation.changes.clone();
        }
        let (named, places) = (deviation.named_changes(), deviation.places());
        let words = format!("{} {} {}", deviation.description, deviation.proposed, deviation.question);
        let is_meant = |change: &Change| {
            named.iter().any(|named| named.covers(change))
                || words.split([' ', '`', ',', '?']).any(|word| word.trim_end_matches('.') == change.name)
                || places.iter().any(|place| place.holds(&change.name))
        };
        let waiting = self
            .setting
            .ledger
            .state()
            .questions
            .iter()
            .filter(|question| question.scope == self.setting.scope());
        let mut changes: Vec<Change> =
            waiting.flat_map(|question| changes_in(&question.covers)).filter(is_meant).collect();
        let auth = places
            .iter()
            .filter(|place| glob::any(&self.setting.policy().deviations.auth_paths, &place.path, false));
        for change in named.iter().cloned().chain(auth.map(|place| Change::new(Kind::Auth, &place.path))) {
            if !changes.iter().any(|known| known.covers(&change)) {
                changes.push(change);
            }
        }
        changes
    }

    /// Opens the question, or gives the agent's reasons to the one that already waits for these changes.
    fn ask_about(&mut self, deviation: &Deviation) -> Result<String> {
        let covers: Vec<String> = deviation.changes.iter().map(ToString::to_string).collect();
        let parts = [
            ("", &deviation.question),
            ("Now: ", &deviation.current),
            ("Proposed: ", &deviation.proposed),
            ("Reason: ", &deviation.reason),
        ];
        let parts = parts
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .map(|(label, text)| format!(" | {label}{text}"));
        let mut summary = parts.fold(deviation.title(), |summary, part| summary + &part);
        trim::shorten(&mut summary, 1000);
        // The agent's words come first, so that they cannot hide what the answer really covers.
        summary += &match covers.as_slice() {
            [] => " | A yes lets no detected change pass.".to_owned(),
            _ => format!(" | A yes covers exactly: {}", covers.join(", ")),
        };
        let subjects = match deviation.changes.as_slice() {
            [] => vec![format!("deviation {}", deviation.description)],
            changes => changes.iter().map(Change::subject).collect(),
        };
        let question = Question {
            id: String::new(),
            scope: self.setting.scope(),
            run: Some(self.setting.run_id.clone()),
            call: None,
            rule: Some(ids::DEVIATION.into()),
            deviation_rule: Some(4),
            summary: printable_line(&summary).into_owned(),
            covers: Coverage::Once(subjects),
        };
        let asked = self.setting.ledger.ask(question.clone())?;
        if asked.summary != question.summary {
            self.setting.ledger.record(LedgerEvent::Asked(Question { id: asked.id.clone(), ..question }))?;
        }
        Ok(asked.id)
    }

    fn what_next(&self, deviation: &Deviation) -> String {
        let id = &deviation.question_id;
        let mut lines = vec![format!("Recorded {}", printable_line(&deviation.title()))];
        lines.extend(match deviation.status {
            Some(Status::PendingApproval) => Some(format!(
                "Stop here: question {id} waits for the user. Do not make this change until it is approved."
            )),
            Some(Status::Approved) => {
                Some(format!("{} has approved it. Keep within that.", printable_line(&deviation.approved_by)))
            }
            Some(Status::Rejected) => Some("The user has rejected it. Do the task without it.".into()),
            None if !deviation.follow_up.is_empty() => Some(format!(
                "It is now a task of its own, {TASKS_DIR}/{}.yaml. Leave it for then.",
                deviation.follow_up
            )),
            None => deviation.rule.is_none().then(|| "It fits no rule, so leave it for later.".into()),
        });
        lines.extend(
            deviation
                .blocks
                .then(|| "This task cannot close before that one: run `rulekeep task halt REASON`.".into()),
        );
        for place in deviation.places().iter().filter(|_| deviation.is_fix()) {
            let standing = self
                .setting
                .policy()
                .scope()
                .standing(&FileEffect::new(Op::Modify, &place.path), self.setting.repo.folds_case());
            let path = printable_line(&place.path);
            lines.extend(match standing {
                Standing::Forbidden(..) => {
                    Some(format!("{path} is forbidden, and a record does not open it."))
                }
                Standing::OffScope(..) => {
                    Some(format!("{path} is off scope, and still counts toward the budget."))
                }
                Standing::InScope => None,
            });
        }
        lines.join("\n")
    }
}
