//! Questions for a human, and their answers.

use rulekeep_core::facts::{Answer, Coverage};
use rulekeep_core::glob::Glob;
use rulekeep_core::journal::Decision;
use rulekeep_core::judge::ids;
use rulekeep_core::verdict::Level;
use rulekeep_store::ledger::{LedgerEvent, Question};
use rulekeep_store::{Error, Ledger, Result};
use rulekeep_words::chat::ID_PREFIX;

use crate::run::Run;
use crate::wording;

/// Answers that an agent is told of; older ones it has heard.
const RECENT_ANSWERS: usize = 8;

/// A human's decision on questions.
#[derive(Clone, Debug)]
pub struct Ruling {
    /// Approved, or else rejected.
    pub approved: bool,
    /// How far it reaches, if not as far as the question asked.
    pub covers: Option<Coverage>,
    /// Who decided.
    pub by: String,
}

impl Ruling {
    /// Answers the waiting question with this id, and returns it. Hold the repository's lock.
    pub fn apply(&self, ledger: &mut Ledger, id: &str) -> Result<Question> {
        let waiting = &ledger.state().questions;
        let Some(question) = waiting.iter().find(|question| is_named(question, id)).cloned() else {
            let ids: Vec<_> = waiting.iter().map(|question| question.id.as_str()).collect();
            let others =
                if ids.is_empty() { "none does".into() } else { format!("these do: {}", ids.join(", ")) };
            return Err(Error::Refused(format!(
                "no question `{}` waits; {others}",
                rulekeep_text::printable_line(id)
            )));
        };
        if let Some(Coverage::Glob(text)) = &self.covers {
            Glob::permitting(text).map_err(|error| Error::Refused(error.to_string()))?;
        }
        self.record(ledger, &question, false).map(|()| question)
    }

    fn record(&self, ledger: &mut Ledger, question: &Question, used: bool) -> Result<()> {
        // "For this run" waives the rule that asked. The agent's own question has none, and must not stand for all.
        let fits = |covers: &Coverage| *covers != Coverage::Rule || question.rule.is_some();
        let covers = self.covers.clone().filter(fits).unwrap_or_else(|| question.covers.clone());
        // A glob widens the contract as a whole: its scope and its budgets.
        let widens =
            matches!(covers, Coverage::Glob(_)) && self.approved && question.deviation_rule.is_none();
        let rule = question.rule.clone().filter(|rule| !(widens && rule.starts_with("contract.")));
        let answer = Answer { id: question.id.clone(), rule, covers, approved: self.approved, used };
        ledger.record(LedgerEvent::Answered { scope: question.scope.clone(), answer, by: self.by.clone() })
    }
}

fn is_named(question: &Question, id: &str) -> bool {
    question.id.eq_ignore_ascii_case(id) || question.id.strip_prefix('q') == Some(id)
}

/// The questions behind a decision, one for each rule that asks.
pub(crate) fn of_decision(setting: &crate::setting::Setting, decision: &Decision) -> Vec<Question> {
    let question = |mut findings: Vec<&rulekeep_core::verdict::Finding>| {
        findings.retain(|finding| finding.level == Level::Ask);
        let first = findings.first()?;
        Some(Question {
            id: String::new(),
            // A rule from chat ends with its run, and so must what is said of it.
            scope: if first.rule.starts_with(ID_PREFIX) { setting.owner.clone() } else { setting.scope() },
            run: Some(setting.run_id.clone()),
            call: None,
            rule: Some(first.rule.clone()),
            deviation_rule: (first.rule == ids::DEVIATION).then_some(4),
            summary: format!(
                "the agent {}. The rule: \"{}\"",
                wording::messages(&findings),
                wording::rule_text(&first.text)
            ),
            covers: Coverage::Once(findings.iter().map(|finding| finding.subject.clone()).collect()),
        })
    };
    wording::by_rule(decision, Level::Ask).into_iter().filter_map(question).collect()
}

impl Run<'_> {
    /// Opens the questions of a decision. With `call`, the host puts them to the user itself.
    pub(crate) fn ask(&mut self, decision: &Decision, call: Option<&String>) -> Result<Vec<Question>> {
        let mut asked = Vec::new();
        for question in of_decision(&self.setting, decision) {
            let question = self.setting.ledger.ask(Question { call: call.cloned(), ..question })?;
            if call.is_none() {
                self.notify_once(&wording::question_waits(&question))?;
            }
            asked.push(question);
        }
        Ok(asked)
    }

    fn own_questions(&self) -> Vec<Question> {
        let is_ours = |question: &&Question| {
            question.run.as_ref() == Some(&self.setting.run_id)
                || [&self.setting.scope(), &self.setting.owner].contains(&&question.scope)
        };
        self.setting.ledger.state().questions.iter().filter(is_ours).cloned().collect()
    }

    /// A call that the host put to its user has run, so the answer was yes.
    pub(crate) fn record_native_approval(&mut self, call: &str) -> Result<()> {
        let mut approved = self.own_questions();
        approved.retain(|question| {
            question.call.as_deref() == Some(call) && question.run.as_ref() == Some(&self.setting.run_id)
        });
        let by = format!("{}, when {} asked", self.setting.env.user, self.host.name);
        let ruling = Ruling { approved: true, covers: None, by };
        approved.iter().try_for_each(|question| ruling.record(&mut self.setting.ledger, question, true))
    }

    /// Takes a message that is exactly `approve ID`, `reject ID` or `approve all`, perhaps `for this run`.
    pub(crate) fn answer_from_chat(&mut self, text: &str) -> Result<()> {
        let text = text.trim().trim_end_matches(['.', '!']);
        let for_the_run = text.strip_suffix(" for this run");
        let text = for_the_run.or(text.strip_suffix(" once")).unwrap_or(text);
        let mut words = text.split([' ', ',']).filter(|word| !word.is_empty());
        let approved = match words.next() {
            Some(word) if word.eq_ignore_ascii_case("approve") => true,
            Some(word) if word.eq_ignore_ascii_case("reject") => false,
            _ => return Ok(()),
        };
        let names: Vec<_> = words.collect();
        let waiting = self.own_questions();
        let all = matches!(names[..], [only] if only.eq_ignore_ascii_case("all"));
        if !all && !names.iter().all(|name| waiting.iter().any(|question| is_named(question, name))) {
            return Ok(());
        }
        if approved && self.setting.env.confined.is_some() {
            return self.notify(
                "under `rulekeep run` only another terminal can approve: run `rulekeep approve` there.",
            );
        }
        let covers = for_the_run.map(|_| Coverage::Rule);
        let ruling = Ruling { approved, covers, by: format!("{}, in chat", self.setting.env.user) };
        for question in
            waiting.iter().filter(|question| all || names.iter().any(|name| is_named(question, name)))
        {
            ruling.record(&mut self.setting.ledger, question, false)?;
            self.notify(&format!("{} is {}.", question.id, if approved { "approved" } else { "rejected" }))?;
        }
        Ok(())
    }

    /// Tells the agent of new answers, and the user of questions that the agent opened itself.
    pub(crate) fn relay_questions(&mut self) -> Result<()> {
        let mut answers: Vec<_> =
            self.setting.accounts().flat_map(|(_, account)| account.answers.clone()).collect();
        answers.drain(..answers.len().saturating_sub(RECENT_ANSWERS));
        for Answer { id, approved, covers, .. } in answers.into_iter().filter(|answer| !answer.used) {
            let what = match &covers {
                Coverage::Once(subjects) if subjects.is_empty() => String::new(),
                Coverage::Once(subjects) => {
                    format!(" ({})", wording::listed(subjects.iter().map(String::as_str), ", "))
                }
                Coverage::Glob(glob) => format!(" (changes to {})", rulekeep_text::printable_line(glob)),
                Coverage::Next | Coverage::Rule => String::new(),
            };
            self.tell_once(&match approved {
                true => format!("rulekeep: the user has approved question {id}{what}. You may go ahead with that."),
                false => format!("rulekeep: the user has rejected question {id}{what}. Back off, and undo any of it that is done."),
            })?;
        }
        let unannounced = self.own_questions().into_iter().filter(|question| question.call.is_none());
        unannounced
            .collect::<Vec<_>>()
            .iter()
            .try_for_each(|question| self.notify_once(&wording::question_waits(question)))
    }

    /// At the end of a turn, the user hears of every question that is still open.
    pub(crate) fn relay_waiting_questions(&mut self) -> Result<()> {
        self.own_questions()
            .iter()
            .try_for_each(|question| self.notify_once(&wording::question_waits(question)))
    }
}
