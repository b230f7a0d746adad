//! The gate for system calls, under `rulekeep run`.
//!
//! A build makes thousands of calls a second, so most are settled against a cached [view](view) of the
//! policy. Only one that a rule objects to takes the lock, the ledger and the journal.

mod decide;
mod finish;
mod link;
mod view;

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::facts::{Answer, Facts};
use rulekeep_core::intent::Step;
use rulekeep_core::journal::{self, Agent};
use rulekeep_core::judge;
use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::{Level, Verdict};
use rulekeep_store::in_force::Occasion;
use rulekeep_store::journal::Journal;
use rulekeep_store::pause::Pause;
use rulekeep_store::resolve::Resolver;
use rulekeep_store::watch::Ignores;
use rulekeep_store::{Error, Repo, Result, now};

use crate::event::{Event, EventKind, Host};
use crate::run::Run;
use crate::{Env, Options, trim};
pub use finish::Summary;
pub use link::Link;
use view::View;

const HOST: Host = Host { name: "run", ..Host::COMMAND_LINE };

/// Judges the system calls of one confined command.
pub struct Kernel {
    env: Env,
    repo: Repo,
    session: String,
    started: u64,
    options: Options,
    link: Link,
    view: View,
    /// The ids of the runs that hold its decisions: its own, and those of the agents inside.
    runs: BTreeSet<String>,
    /// Whether it has a journal and a baseline. A command that changes nothing needs neither.
    begun: bool,
    ignores: Option<Ignores>,
    files: Files,
    /// One-time approvals hold until the tool call ends, since one change takes several system calls.
    held_approvals: Vec<Answer>,
    /// The refusals that this tool call has already been told.
    told: HashSet<String>,
    /// What was refused or warned of, oldest first.
    objections: Vec<Verdict>,
    /// The policy as it was when git first wrote its file. It is not loosened until the command ends.
    floor: Option<Policy>,
}

/// What the command has done to the files that rules care about.
#[derive(Default)]
struct Files {
    written: HashSet<String>,
    made: HashSet<String>,
    removed: HashSet<String>,
}

impl Kernel {
    /// Loads the policy. It writes nothing and keeps no lock.
    pub fn open(env: &Env, repo: Repo, command: &str) -> Result<Self> {
        let started = now();
        let session = format!("{started}-{}", std::process::id());
        let link = Link::new(&repo, &session);
        let view = View::look(env, &repo)?;
        let mut options = Options::default();
        options.labels.insert("command".into(), trim::text(command));
        Ok(Self {
            env: env.clone(),
            repo,
            session,
            started,
            options,
            link,
            view,
            runs: BTreeSet::new(),
            begun: false,
            ignores: None,
            files: Files::default(),
            held_approvals: Vec::new(),
            told: HashSet::new(),
            objections: Vec::new(),
            floor: None,
        })
    }

    /// The worktree.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The policy in force, as of the last [`refresh`](Self::refresh).
    pub fn policy(&self) -> &Policy {
        &self.view.policy
    }

    /// Changes whenever the policy does.
    pub fn policy_hash(&self) -> &str {
        &self.view.hash
    }

    /// Why the policy in force differs from its files.
    pub fn troubles(&self) -> &[String] {
        &self.view.troubles
    }

    /// What hooks that run for this command must be given as [`Env::confined`].
    pub fn link(&self) -> &Link {
        &self.link
    }

    /// Takes up a changed policy or task.
    pub fn refresh(&mut self) -> Result<()> {
        if self.view.is_stale() { self.reload() } else { Ok(()) }
    }

    /// A hook has run, so a tool call has begun or ended.
    pub fn next_call(&mut self) -> Result<()> {
        self.held_approvals.clear();
        self.told.clear();
        self.reload()
    }

    fn reload(&mut self) -> Result<()> {
        self.view = match self.begun || self.link.run().is_some() {
            true => self.in_run(|_, run| Ok(View::of(&run.setting)))?,
            false => View::look(&self.env, &self.repo)?,
        };
        Ok(())
    }

    /// What is left of the time budget. It counts from the task's start, or without a task from now.
    pub fn time_left(&self) -> Option<Duration> {
        let budget = self.policy().scope().time_budget()?;
        let used = now().saturating_sub(self.view.task_started.unwrap_or(self.started));
        Pause::current(&self.repo, now())
            .is_none()
            .then(|| budget.saturating_sub(Duration::from_millis(used)))
    }

    /// Whether a rule could care about this path of the worktree, told without looking at the disk.
    pub fn may_care(&self, relative: &str, reads: bool) -> bool {
        self.view.may_care(relative, reads)
    }

    /// Whether a rule could care about reading this path outside the repository.
    pub fn may_care_outside(&self, path: &Path) -> bool {
        let at_home = self.env.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
        self.view.may_care_outside(
            &at_home.map_or_else(|| path.into(), |rest| Path::new("~").join(rest)).to_string_lossy(),
        )
    }

    /// The name under which the judge knows an entry.
    pub fn name(&self, path: &Path) -> String {
        self.resolver().entry_name(path)
    }

    fn resolver(&self) -> Resolver<'_> {
        Resolver::new(&self.repo, self.policy(), self.env.home.as_deref())
    }

    /// Takes the baseline for the final check. Call it before the repository first changes.
    pub fn begin(&mut self) -> Result<()> {
        if !self.begun {
            let options = self.options.clone();
            let mut run = Run::open(&self.env, &options, &self.own_event(), self.repo.clone())?;
            run.record(journal::Event::Start { source: "startup".into() })?;
            self.runs.insert(run.setting.run_id.clone());
            run.finish();
            self.begun = true;
        }
        Ok(())
    }

    /// The effects of these steps, with what the command itself has made and removed taken into account.
    pub fn effects(&self, steps: &[Step]) -> Vec<Effect> {
        let mut effects = self.resolver().resolve(steps).effects;
        effects.retain(|effect| !matches!(effect.kind, EffectKind::Unknown { .. }));
        for file in files_mut(&mut effects) {
            match file.op {
                Op::Modify if self.files.made.contains(&file.path) => file.op = Op::Create,
                Op::Delete if self.files.made.contains(&file.path) => file.undo = true,
                Op::Create if self.files.removed.contains(&file.path) => file.op = Op::Modify,
                _ => {}
            }
        }
        effects
    }

    /// What the rules say before any approval or budget. It takes no lock.
    pub fn first_verdict(&mut self, effects: &mut Vec<Effect>) -> Verdict {
        let facts = Facts { fold_case: self.view.fold_case, ..Facts::default() };
        let mut action = Action { actor: None, effects: std::mem::take(effects) };
        let mut verdict = judge(&self.view.policy, &action, &facts);
        if !verdict.findings.is_empty() {
            let ignores = self.ignores.get_or_insert_with(|| Ignores::of_baseline(&self.repo, &[""]));
            files_mut(&mut action.effects).for_each(|file| ignores.mark(file));
            verdict = judge(&self.view.policy, &action, &facts);
        }
        *effects = action.effects;
        verdict
    }

    /// Whether effects with this first verdict can go ahead with nothing to book or to tell.
    pub fn is_settled(&self, effects: &[Effect], first: &Verdict) -> bool {
        let policy = self.policy();
        let is_booked = |file: &FileEffect| match file.op {
            Op::Read => file.names().any(|name| policy.wants_read(name)),
            Op::Create => false,
            Op::Modify | Op::Delete => policy.has_file_budget() && policy.scope().counts(file),
        };
        first.level == Level::Allow
            && !first.findings.iter().any(|finding| finding.observed)
            && !files(effects).any(is_booked)
    }

    /// Notes effects that go ahead.
    pub fn note(&mut self, effects: &[Effect]) {
        let Files { written, made, removed } = &mut self.files;
        for file in files(effects).filter(|file| file.is_change()) {
            written.insert(file.path.clone());
            match file.op {
                Op::Create => drop(made.insert(file.path.clone())),
                Op::Delete if !made.contains(&file.path) => drop(removed.insert(file.path.clone())),
                _ => {}
            }
        }
    }

    /// Notes effects that git has with no judge, as it brings in commits.
    pub fn note_git(&mut self, effects: &[Effect]) {
        let policy = &self.view.policy;
        // The command could have made that commit itself.
        let is_policy = |file: &FileEffect| {
            file.path == rulekeep_store::POLICY_FILE || policy.task_file.as_ref() == Some(&file.path)
        };
        if files(effects).any(is_policy) {
            self.floor.get_or_insert_with(|| policy.clone());
        }
        self.files.written.extend(files(effects).map(|file| file.path.clone()));
    }

    /// Works under the lock in the run of the agent inside, whose rules, answers and budget count.
    /// Where no hook has run, the command's own run serves.
    fn in_run<T>(&mut self, work: impl FnOnce(&mut Self, &mut Run) -> Result<T>) -> Result<T> {
        let id = match self.link.run() {
            Some(id) => id,
            None => self.begin().map(|()| self.own_run())?,
        };
        self.in_this_run(&id, work)
    }

    fn in_this_run<T>(&mut self, id: &str, work: impl FnOnce(&mut Self, &mut Run) -> Result<T>) -> Result<T> {
        let lock = self.repo.lock()?;
        let gone = || Error::Refused(format!("the journal of the run {id} is gone"));
        let journal = Journal::open(&self.repo, id)?.ok_or_else(gone)?;
        let options = self.options.clone();
        let mut run = Run::resume(&self.env, &options, self.repo.clone(), journal, lock, Occasion::Event)?;
        if let Some(floor) = self.floor.as_ref().and_then(|floor| stricter(floor, run.setting.policy())) {
            (run.setting.in_force.hash, run.setting.in_force.policy) = (floor.hash(), floor);
        }
        run.note_policy()?;
        self.runs.insert(id.into());
        let result = work(self, &mut run);
        run.finish();
        result
    }

    fn own_run(&self) -> String {
        rulekeep_store::journal::run_id(HOST.name, &self.session)
    }

    fn own_event(&self) -> Event {
        let (session, cwd) = (self.session.clone(), PathBuf::from(self.repo.root()));
        Event { host: HOST, session, cwd, agent: Agent::main(), kind: EventKind::Start { resumed: false } }
    }

    /// Where files go that a killed command has left half saved.
    pub fn attic(&self) -> PathBuf {
        self.repo.runs_dir().join(self.own_run()).join("leftovers")
    }
}

/// The floor with the task that is active now, if the policy has become looser than that.
fn stricter(floor: &Policy, now: &Policy) -> Option<Policy> {
    let task = if floor.task_file == now.task_file { &floor.task } else { &now.task };
    let floor = Policy { task: task.clone(), task_file: now.task_file.clone(), ..floor.clone() };
    (!now.loosenings(&floor).is_empty()).then_some(floor)
}

/// The files among the effects.
pub fn files(effects: &[Effect]) -> impl Iterator<Item = &FileEffect> {
    effects.iter().filter_map(|effect| match &effect.kind {
        EffectKind::File(file) => Some(file),
        _ => None,
    })
}

fn files_mut(effects: &mut [Effect]) -> impl Iterator<Item = &mut FileEffect> {
    effects.iter_mut().filter_map(|effect| match &mut effect.kind {
        EffectKind::File(file) => Some(file),
        _ => None,
    })
}

fn effect(file: FileEffect, origin: Origin) -> Effect {
    Effect::new(EffectKind::File(file), origin)
}
