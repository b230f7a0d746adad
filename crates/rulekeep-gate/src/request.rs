//! The commands that an agent may run and that change rulekeep's records.
//!
//! Inside a host's sandbox the state folder is read-only. The command then prints a receipt, and the
//! hook, which runs outside, carries it out when the call ends.

mod task_step;

use std::path::{Path, PathBuf};

use rulekeep_core::deviation::Deviation;
use rulekeep_core::facts::Coverage;
use rulekeep_core::glob::{self, Glob};
use rulekeep_core::journal::Header;
use rulekeep_store::in_force::Occasion;
use rulekeep_store::journal::{Journal, recent_runs};
use rulekeep_store::ledger::Question;
use rulekeep_store::watch::{Activity, Changes, Stage};
use rulekeep_store::{Error, Repo, Result, now};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::calls::Prepared;
use crate::event::{Call, Deed, Host};
use crate::run::Run;
use crate::{Env, Options, questions, wording};

const RECEIPT: &str = "rulekeep-receipt ";
/// The run that holds what is done from a terminal before any agent has run.
pub(crate) const TERMINAL_RUN: &str = "cli-terminal";

/// Something that an agent may have done on its behalf.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case")]
pub enum Request {
    /// Undo changes that break a rule.
    Restore {
        /// Files or folders, absolute; all when empty.
        paths: Vec<PathBuf>,
    },
    /// Say that changes are somebody else's.
    Disown {
        /// Files or folders, absolute; all when empty.
        paths: Vec<PathBuf>,
    },
    /// Open a question.
    Ask {
        /// Why it is needed.
        reason: String,
        /// Paths that the agent wants to change for the rest of the task.
        globs: Vec<String>,
        /// A command that it wants to run once.
        command: Option<String>,
    },
    /// Record a deviation from the task's plan.
    Deviate {
        /// What the agent says of it.
        deviation: Box<Deviation>,
        /// Make it a task of its own.
        follow_up: bool,
        /// The folder that its location starts from.
        cwd: PathBuf,
    },
    /// Stop with the task undone.
    Halt {
        /// What the user is told.
        reason: String,
    },
    /// Start a task. Like the next two, this is only ever a receipt.
    StartTask {
        /// Its contract or brief, absolute.
        file: PathBuf,
        /// One of the brief's tasks.
        task: Option<String>,
        /// Its feature.
        feature: Option<String>,
    },
    /// Keep the result of `task verify`.
    Verified {
        /// How the acceptance commands ended, and on what content.
        run: Value,
    },
    /// Close the task, if it has passed.
    CloseTask,
    /// Record that a command has just exited with 0.
    Exec {
        /// As shell text.
        command: String,
    },
}

/// What came of a request.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// For people and agents.
    pub text: String,
    /// For programs.
    pub json: Value,
    /// Something that was asked for could not be done.
    pub incomplete: bool,
}

impl Request {
    fn verb(&self) -> &'static str {
        match self {
            Self::Restore { .. } => "restore",
            Self::Disown { .. } => "disown",
            Self::Ask { .. } => "ask",
            Self::Deviate { .. } => "deviate",
            Self::Halt { .. } | Self::StartTask { .. } | Self::Verified { .. } | Self::CloseTask => "task",
            Self::Exec { .. } => "exec",
        }
    }

    /// What to print where the request cannot be carried out, for the hook to find.
    pub fn receipt(&self) -> Outcome {
        let receipt = format!("{RECEIPT}{}", json!(self));
        let text = format!(
            "rulekeep's records are read-only here, so its hook does this when the call ends.\n{receipt}"
        );
        Outcome { text, json: json!({ "receipt": receipt }), incomplete: false }
    }
}

/// Carries out a request for the run whose agent is calling, or else for the last run.
pub fn submit(env: &Env, cwd: &Path, request: &Request) -> Result<Outcome> {
    let repo = Repo::discover_or_here(cwd);
    let lock = match repo.lock() {
        Err(error) if error.is_read_only() => return Ok(request.receipt()),
        lock => lock?,
    };
    let has_doubts = |run: &String| Changes::load(&repo, run).doubts().next().is_some();
    let settles = matches!(request, Request::Restore { .. } | Request::Disown { .. });
    let id =
        calling_run(&repo).or_else(|| recent_runs(&repo).into_iter().find(|run| settles && has_doubts(run)));
    let id = id.or_else(|| last_run(&repo)).unwrap_or_else(|| TERMINAL_RUN.into());
    let journal = match Journal::open(&repo, &id)? {
        Some(journal) => journal,
        None => {
            let (version, root) = (rulekeep_core::journal::VERSION, repo.root().to_string_lossy().into());
            let host = Host::COMMAND_LINE.name.into();
            Journal::create(
                &repo,
                Header { version, run_id: id, host, started: now(), root, ..Header::default() },
            )?
        }
    };
    let options = Options::default();
    let mut run = Run::resume(env, &options, repo, journal, lock, Occasion::Event)?;
    run.note_policy()?;
    let outcome = run.perform(request);
    run.write_summary()?;
    run.finish();
    outcome
}

/// The run with an open call that runs rulekeep.
pub(crate) fn calling_run(repo: &Repo) -> Option<String> {
    let windows = Activity::of(repo).windows();
    windows.into_iter().rfind(|window| window.is_open() && !window.verbs.is_empty()).map(|window| window.run)
}

/// The run that last had an event, among those that began in this worktree.
pub(crate) fn last_run(repo: &Repo) -> Option<String> {
    let began_here = |run: &String| {
        let header = rulekeep_store::atomic::read_cache::<Header>(
            &repo.runs_dir().join(run).join(rulekeep_core::journal::HEADER_FILE),
        );
        header.is_some_and(|header| Path::new(&header.root) == repo.root())
    };
    recent_runs(repo).into_iter().find(began_here)
}

/// The receipts in a call's output, of commands that the call really holds: a file that it prints has no say.
pub(crate) fn receipts(output: &str, activity: &Activity, run: &str, call: &str) -> Vec<Request> {
    if !output.contains(RECEIPT) {
        return Vec::new();
    }
    let window = activity.windows().into_iter().rfind(|window| window.run == run && window.call == call);
    let verbs = window.map(|window| window.verbs).unwrap_or_default();
    let parse = |line: &str| {
        // With `--format json` the receipt is a string in the output.
        let inner = line
            .trim()
            .strip_prefix("\"receipt\": ")
            .and_then(|quoted| serde_json::from_str::<String>(quoted).ok());
        serde_json::from_str::<Request>(inner.as_deref().unwrap_or(line).split_once(RECEIPT)?.1.trim()).ok()
    };
    output
        .lines()
        .filter_map(parse)
        .filter(|request| verbs.iter().any(|verb| verb == request.verb()))
        .collect()
}

impl Run<'_> {
    pub(crate) fn perform(&mut self, request: &Request) -> Result<Outcome> {
        match request {
            Request::Restore { paths } => self.restore(paths),
            Request::Disown { paths } => self.disown(paths),
            Request::Ask { reason, globs, command } => self.open_questions(reason, globs, command.as_deref()),
            Request::Deviate { deviation, follow_up, cwd } => self.deviate(deviation, *follow_up, cwd),
            Request::Halt { reason } => self.halt(reason),
            // These cannot run under the lock, and were carried out before it was taken.
            Request::StartTask { .. } | Request::Verified { .. } | Request::CloseTask => {
                Ok(Outcome::default())
            }
            Request::Exec { command } => {
                let call = self.shell_call(command);
                let effects = self.setting.effects(&Prepared::of(&self.setting.env, &call)).effects;
                let rules = self.setting.record_passes(&effects, false)?;
                let text = match rules.as_slice() {
                    [] => "The command passed. No rule requires it.".into(),
                    rules => format!("The pass is recorded for {}.", rules.join(", ")),
                };
                Ok(Outcome { text, json: json!({ "rules": rules }), incomplete: false })
            }
        }
    }

    fn shell_call(&self, command: &str) -> Call {
        let deeds = vec![Deed::Shell { command: command.into(), cwd: self.setting.repo.root().into() }];
        Call { id: String::new(), tool: String::new(), input: Value::Null, deeds }
    }

    /// The files at or under these paths whose change breaks a rule.
    fn standing(&mut self, paths: &[PathBuf]) -> Result<Vec<String>> {
        // A command such as `make; rulekeep restore` has made changes that nobody has judged yet.
        self.review_all()?;
        let names: Vec<_> = paths.iter().map(|path| self.setting.resolver().entry_name(path)).collect();
        let is_chosen =
            |path: &String| names.is_empty() || names.iter().any(|name| glob::is_within(path, name));
        let doubts = self.doubts(|doubt| doubt.stage != Stage::Fresh)?;
        Ok(doubts.into_iter().map(|(path, _)| path).filter(is_chosen).collect())
    }

    fn restore(&mut self, paths: &[PathBuf]) -> Result<Outcome> {
        let standing = self.standing(paths)?;
        let watcher = self.setting.watcher()?;
        let done = watcher.restore(&standing.iter().map(String::as_str).collect::<Vec<_>>())?;
        let settled = std::mem::take(&mut watcher.settled).into_iter().map(|(_, path)| path).collect();
        self.record_settled(settled, "restored")?;
        self.setting.refund()?;

        let list = |paths: &[String]| wording::listed(paths.iter().map(String::as_str), ", ");
        let mut lines = Vec::new();
        if standing.is_empty() {
            lines.push("Nothing to restore: no change of an agent's breaks a rule there.".into());
        }
        lines.extend((!done.paths.is_empty()).then(|| format!("Restored {}.", list(&done.paths))));
        lines.extend(
            done.saved.iter().map(|folder| format!("What was there is saved in {}.", folder.display())),
        );
        if !done.committed.is_empty() {
            lines.push(wording::commit_the_undoing(
                &done.committed.iter().map(String::as_str).collect::<Vec<_>>(),
            ));
        }
        if !done.unavailable.is_empty() {
            let left = list(&done.unavailable);
            lines.push(format!("Left as they are, as no earlier copy was kept (too large, or under a read rule): {left}. Tell the user."));
        }
        Ok(Outcome { text: lines.join("\n"), incomplete: !done.unavailable.is_empty(), json: json!(done) })
    }

    fn disown(&mut self, paths: &[PathBuf]) -> Result<Outcome> {
        let standing = self.standing(paths)?;
        let watcher = self.setting.watcher()?;
        standing.iter().for_each(|path| watcher.changes.disown(path));
        watcher.save()?;
        self.record_settled(standing.clone(), "disowned")?;
        let text = match standing.as_slice() {
            [] => "Nothing to disown: no change is put to an agent there.".into(),
            paths => format!(
                "Left as they are, and shown to the user: {}.",
                wording::listed(paths.iter().map(String::as_str), ", ")
            ),
        };
        Ok(Outcome { text, json: json!({ "paths": standing }), incomplete: false })
    }

    fn open_questions(&mut self, reason: &str, globs: &[String], command: Option<&str>) -> Result<Outcome> {
        let mut reason = rulekeep_text::printable_line(reason.trim()).into_owned();
        crate::trim::shorten(&mut reason, 1000);
        let plain = Question {
            id: String::new(),
            scope: self.setting.scope(),
            run: Some(self.setting.run_id.clone()),
            call: None,
            rule: None,
            deviation_rule: None,
            summary: format!("the agent asks: {reason}"),
            covers: Coverage::Once(Vec::new()),
        };
        let mut wanted = Vec::new();
        for text in globs {
            Glob::permitting(text).map_err(|error| Error::Refused(error.to_string()))?;
            let summary = format!(
                "the agent wants to change {}. Its reason: {reason}",
                rulekeep_text::printable_line(text)
            );
            wanted.push(Question { summary, covers: Coverage::Glob(text.clone()), ..plain.clone() });
        }
        if let Some(command) = command {
            let call = self.shell_call(command);
            let decision = self.setting.assess(None, &Prepared::of(&self.setting.env, &call), |_| ())?;
            let asked = questions::of_decision(&self.setting, &decision).into_iter();
            wanted.extend(asked.map(|asked| Question {
                summary: format!("{} Its reason: {reason}", asked.summary),
                ..asked
            }));
        }
        wanted.extend(wanted.is_empty().then_some(plain));
        let asked = wanted
            .into_iter()
            .map(|question| self.setting.ledger.ask(question))
            .collect::<Result<Vec<_>>>()?;
        let ids: Vec<_> = asked.iter().map(|question| question.id.as_str()).collect();
        let text = format!(
            "Question {} waits for the user. Go on with other work, or say what you are waiting for.",
            ids.join(", ")
        );
        Ok(Outcome { text, json: json!({ "questions": asked }), incomplete: false })
    }
}
