//! Live capture: a rule in the user's message holds for the run. The rules are kept in its journal.

use std::fmt::Write;

use rulekeep_core::facts::{Answer, Coverage};
use rulekeep_core::journal::{Agent, Entry, Event};
use rulekeep_core::policy::{Mode, Rule};
use rulekeep_store::journal::{Journal, recent_runs};
use rulekeep_store::ledger::{LedgerEvent, Question, Scope};
use rulekeep_store::{Error, Ledger, Repo, Result, now};
use rulekeep_text::printable_line;
use rulekeep_words::chat::{Change, Chat, ID_PREFIX, MOST_RULES};
use rulekeep_words::{Tree, describe};

use crate::Env;
use crate::run::Run;
use crate::setting::Setting;
use crate::state::RunState;
use crate::wording::rule_text;

/// How the id of an answer starts that was given as "go ahead and …".
const GO_AHEAD: &str = "go-ahead-";
/// Rules named in one notice; the rest are counted.
const MOST_NAMED: usize = 4;
/// How far back `rule keep` and `rule lift` look.
const RUNS_SEARCHED: usize = 50;

/// The files that the names in a rule are looked up in: all that git does not ignore, and whatever lies at the top.
pub fn tree(repo: &Repo) -> Tree {
    let own = repo.clone();
    Tree::new(&repo.root().to_string_lossy(), move || {
        let listed = own.git().and_then(|git| {
            git.records(&["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).ok()
        });
        let mut files = listed.unwrap_or_else(|| entries(&own, "", 6));
        files.sort_unstable();
        let is_new = |name: &String| {
            !files
                .get(files.partition_point(|file| file < name))
                .is_some_and(|next| next == name || (name.ends_with('/') && next.starts_with(name)))
        };
        files.extend(entries(&own, "", 0).into_iter().filter(is_new).collect::<Vec<_>>());
        files.dedup();
        files
    })
}

/// What a folder holds. One below the `depth`, or one that programs fill, is named with a final `/` and not entered.
fn entries(repo: &Repo, folder: &str, depth: usize) -> Vec<String> {
    let list = |entry: std::fs::DirEntry| {
        let path = format!("{folder}{}", entry.file_name().to_str().filter(|name| *name != ".git")?);
        Some(match entry.file_type().ok()?.is_dir() {
            true if depth > 0 && !rulekeep_core::glob::is_by_product(&format!("{path}/")) => {
                entries(repo, &format!("{path}/"), depth - 1)
            }
            true => vec![path + "/"],
            false => vec![path],
        })
    };
    std::fs::read_dir(repo.root().join(folder))
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(list)
        .flatten()
        .collect()
}

/// The rules said in the worktree's last run, as they are enforced there.
pub fn last_said(repo: &Repo) -> Result<Vec<Rule>> {
    let _lock = repo.lock_to_read();
    let journal = crate::request::last_run(repo)
        .map(|run| Journal::<RunState>::open(repo, &run))
        .transpose()?
        .flatten();
    Ok(journal.map(|journal| journal.trace.state().chat.rules().collect()).unwrap_or_default())
}

/// A rule that was said in a run.
pub struct Said {
    run_id: String,
    /// As it would stand in a policy.
    pub rule: Rule,
}

impl Said {
    /// Finds it in the latest run that holds it. The id's `chat.` may be left out.
    pub fn find(repo: &Repo, id: &str) -> Result<Self> {
        let _lock = repo.lock_to_read();
        for run_id in recent_runs(repo).into_iter().take(RUNS_SEARCHED) {
            let Some(journal) = Journal::<RunState>::open(repo, &run_id)? else { continue };
            let is_named = |rule: &&Rule| rule.id == id || rule.id.strip_prefix(ID_PREFIX) == Some(id);
            if let Some(rule) = journal.trace.state().chat.as_stated().find(is_named).cloned() {
                return Ok(Self { run_id, rule });
            }
        }
        Err(Error::Refused(format!(
            "found no such rule: `{}`. `rulekeep rule list` shows the ids.",
            printable_line(id)
        )))
    }

    /// Takes it out of its run.
    pub fn remove(&self, repo: &Repo) -> Result<()> {
        let _lock = repo.lock()?;
        let Some(mut journal) = Journal::<RunState>::open(repo, &self.run_id)? else { return Ok(()) };
        let (mut chat, step) = (journal.trace.state().chat.clone(), journal.trace.state().step + 1);
        if chat.lift(&self.rule.id).is_none() {
            return Ok(());
        }
        journal.trace.append(&Entry { step, at: now(), agent: Agent::main(), event: snapshot(&chat) })?;
        journal.trace.save();
        record(&mut Ledger::open(repo)?, &self.run_id, "dropped", &self.rule, Env::current().user)
    }
}

impl Setting {
    /// Puts the rules said in a run in force. A run that an agent started has those of the first in its chain.
    pub fn add_chat_rules(&mut self, journal: &Journal<RunState>) -> Result<()> {
        let parent = journal
            .header
            .parent
            .as_ref()
            .map(|parent| Journal::<RunState>::open(&self.repo, parent))
            .transpose()?
            .flatten();
        let chat = &parent.as_ref().unwrap_or(journal).trace.state().chat;
        if !chat.is_empty() || self.chat_rules > 0 {
            let rules = &mut self.in_force.policy.rules;
            rules.truncate(rules.len().saturating_sub(self.chat_rules));
            let written = rules.len();
            rules.extend(chat.rules());
            self.chat_rules = rules.len() - written;
            self.in_force.hash = self.in_force.policy.hash();
        }
        Ok(())
    }

    /// As [`Self::add_chat_rules`] for someone who looks on. The rules of a run that is over bind nobody.
    pub fn add_current_chat_rules(&mut self) -> Result<()> {
        let journal = Journal::<RunState>::open(&self.repo, &self.run_id)?;
        journal
            .filter(|journal| !journal.trace.state().over)
            .map_or(Ok(()), |journal| self.add_chat_rules(&journal))
    }

    fn is_from_chat(&self, id: &str) -> bool {
        self.policy().rules.iter().rev().take(self.chat_rules).any(|rule| rule.id == id)
    }
}

impl Run<'_> {
    /// Takes up what a human's message says about rules.
    pub fn capture(&mut self, text: &str) -> Result<()> {
        if !self.options.capture {
            return Ok(());
        }
        let mut chat = self.state().chat.clone();
        self.end_answers(&mut chat)?;
        let policy = self.setting.policy();
        let standing: Vec<_> =
            policy.all_rules().filter(|rule| !self.setting.is_from_chat(&rule.id)).cloned().collect();
        let changes = chat.hear(text, &tree(&self.setting.repo), &standing);
        if chat != self.state().chat {
            self.record(snapshot(&chat))?;
            self.setting.add_chat_rules(&self.journal)?;
            self.note_policy()?;
        }
        let (run, by) = (self.setting.run_id.clone(), format!("{}, in chat", self.setting.env.user));
        for change in &changes {
            let (how, rule) = match change {
                Change::Captured { rule, .. } => ("said", rule),
                Change::Narrowed(rule) => ("narrowed", rule),
                Change::Lifted(rule) => ("dropped", rule),
                Change::Expired(rule) => ("ended", rule),
                Change::Answered(rule) => {
                    self.go_ahead(rule, &by)?;
                    continue;
                }
                Change::Overflowed(_) => continue,
            };
            record(&mut self.setting.ledger, &run, how, rule, by.clone())?;
            if matches!(change, Change::Lifted(_) | Change::Expired(_)) && self.options.pin {
                self.tell(&format!("[rulekeep] This rule no longer holds: \"{}\"", rule_text(&rule.text)));
            }
        }
        notice(&changes).map_or(Ok(()), |line| self.notify(&line))
    }

    /// A go-ahead is for the turn it was given in. A rule that is waived for the run leaves it,
    /// so that it can be said again.
    fn end_answers(&mut self, chat: &mut Chat) -> Result<()> {
        let mut unused = Vec::new();
        for answer in self.setting.accounts().flat_map(|(_, account)| &account.answers) {
            match &answer.rule {
                _ if answer.id.starts_with(GO_AHEAD) && !answer.used => unused.push(answer.id.clone()),
                Some(rule) if answer.approved && answer.covers == Coverage::Rule => drop(chat.lift(rule)),
                _ => {}
            }
        }
        let scope = self.setting.owner.clone();
        if unused.is_empty() {
            Ok(())
        } else {
            self.setting.ledger.record(LedgerEvent::Used { scope, ids: unused })
        }
    }

    fn go_ahead(&mut self, rule: &Rule, by: &str) -> Result<()> {
        withdraw_questions(&mut self.setting.ledger, &self.setting.run_id, rule)?;
        let id = format!("{GO_AHEAD}{}-{}", self.state().step, rule.id);
        let answer =
            Answer { id, rule: Some(rule.id.clone()), covers: Coverage::Next, approved: true, used: false };
        self.setting.ledger.record(LedgerEvent::Answered {
            scope: self.setting.owner.clone(),
            answer,
            by: by.into(),
        })
    }
}

/// The three ways out of a question that an unconfirmed rule asks.
pub(crate) fn choices(question: &Question) -> Option<String> {
    let (id, rule) = (&question.id, question.rule.as_ref().filter(|rule| rule.starts_with(ID_PREFIX))?);
    Some(format!(
        "\nThe rule was said in chat. It can be waived once (\"approve {id}\") or for this run \
         (\"approve {id} for this run\"), or dropped (\"drop rule {rule}\")."
    ))
}

fn snapshot(chat: &Chat) -> Event {
    Event::ChatRules { state: serde_json::to_value(chat).unwrap_or_default() }
}

/// Adds to the history. A rule that has changed or gone no longer asks what it asked.
fn record(ledger: &mut Ledger, run: &str, how: &str, rule: &Rule, by: String) -> Result<()> {
    withdraw_questions(ledger, run, rule)?;
    ledger.record(LedgerEvent::Rule { how: how.into(), rule: Box::new(rule.clone()), by })
}

fn withdraw_questions(ledger: &mut Ledger, run: &str, rule: &Rule) -> Result<()> {
    let is_its = |question: &&Question| {
        question.rule.as_ref() == Some(&rule.id)
            && (question.run.as_deref() == Some(run) || question.scope == Scope::Run(run.into()))
    };
    let ids: Vec<_> =
        ledger.state().questions.iter().filter(is_its).map(|question| question.id.clone()).collect();
    ids.into_iter().try_for_each(|id| ledger.record(LedgerEvent::Withdrawn { id }))
}

/// One line on what was understood, and how to drop it.
fn notice(changes: &[Change]) -> Option<String> {
    let enforces = |rule: &Rule| describe(&Rule { mode: Mode::Block, ..rule.clone() });
    let parts: Vec<_> = changes
        .iter()
        .filter_map(|change| {
            Some(match change {
                Change::Captured { rule, .. } if rule.check.is_none() => {
                    format!(
                        "pinned, not enforced: \"{}\" ({})",
                        rulekeep_core::wording::excerpt(&rule.text),
                        rule.id
                    )
                }
                Change::Captured { rule, for_now: true } => {
                    format!("until your next message, {} ({})", enforces(rule), rule.id)
                }
                Change::Captured { rule, .. } => format!("for this run, {} ({})", enforces(rule), rule.id),
                Change::Narrowed(rule) => format!("{} now means {}", rule.id, enforces(rule)),
                Change::Lifted(rule) => format!("dropped {}", rule.id),
                Change::Answered(rule) => format!("{} lets the next one through", rule.id),
                Change::Expired(_) | Change::Overflowed(_) => return None,
            })
        })
        .collect();
    let mut line =
        parts.iter().take(MOST_NAMED).map(|part| printable_line(part)).collect::<Vec<_>>().join("; ");
    if parts.len() > MOST_NAMED {
        let _ = write!(line, "; and {} more (`rulekeep rule list`)", parts.len() - MOST_NAMED);
    }
    line.push_str(if line.is_empty() { "" } else { "." });
    let mut said = changes
        .iter()
        .filter_map(|change| if let Change::Captured { rule, .. } = change { Some(&rule.id) } else { None });
    match (said.next(), said.next()) {
        (Some(id), None) => drop(write!(line, " Say \"drop rule {id}\" to drop it.")),
        (Some(_), Some(_)) => line.push_str(" Say \"drop rule ID\" to drop one."),
        (None, _) => {}
    }
    if let Some(Change::Overflowed(left)) = changes.last() {
        let _ = write!(
            line,
            " Not taken up: {left} more, as a run holds {MOST_RULES} at most; `rulekeep rule add` has no limit."
        );
    }
    (!line.is_empty()).then(|| line.trim_start().to_owned())
}
