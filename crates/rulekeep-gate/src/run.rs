//! One event's hold on its run: the lock, the journal, and the answer as it is put together.

use std::path::Path;

use rulekeep_core::journal::{self, Agent, Entry, Header};
use rulekeep_store::in_force::Occasion;
use rulekeep_store::journal::{Journal, run_id};
use rulekeep_store::ledger::Scope;
use rulekeep_store::pause::Pause;
use rulekeep_store::watch::Changes;
use rulekeep_store::{Lock, Repo, Result, atomic, digest, now};

use crate::event::{Answer, Event, Host};
use crate::setting::Setting;
use crate::state::{AgentState, RunState, agent_key};
use crate::{Env, Options, lineage, trim};

pub(crate) struct Run<'a> {
    pub setting: Setting,
    pub options: &'a Options,
    pub host: Host,
    pub agent: Agent,
    pub journal: Journal<RunState>,
    pub answer: Answer,
    /// Whether verdicts are applied: not during a pause.
    pub enforcing: bool,
    _lock: Lock,
}

impl<'a> Run<'a> {
    /// Opens the event's run, or begins it.
    pub fn open(env: &Env, options: &'a Options, event: &Event, repo: Repo) -> Result<Self> {
        let lock = repo.lock()?;
        let id = run_id(event.host.name, &event.session);
        let (journal, is_new) = match Journal::open(&repo, &id)? {
            Some(journal) => (journal, false),
            None => (Journal::create(&repo, new_header(&repo, id, options, event))?, true),
        };
        let occasion =
            if is_new && journal.header.parent.is_none() { Occasion::NewRun } else { Occasion::Event };
        let mut run = Self::resume(env, options, repo, journal, lock, occasion)?;
        (run.host, run.agent) = (event.host, event.agent.clone());
        if let Some(link) = &env.confined {
            link.note_run(&run.setting.run_id)?;
            // The host's word that its user said yes cannot be told from the agent's.
            run.host.asks = false;
        }
        run.note_policy()?;
        if is_new {
            if !options.late_baseline {
                run.take_baseline()?;
            }
            run.report_withheld()?;
        }
        for trouble in run.setting.in_force.troubles.clone() {
            run.notify_once(&trouble.to_string())?;
        }
        Ok(run)
    }

    /// From here on, changes on disk can be the run's.
    pub fn take_baseline(&mut self) -> Result<()> {
        lineage::note_host(self.journal.folder())?;
        self.setting.watch(true, "")?;
        self.write_summary()
    }

    /// Nothing on disk can be the run's doing yet, so there is nothing to look at.
    pub fn awaits_baseline(&self) -> bool {
        self.options.late_baseline && !self.state().acted
    }

    /// Takes up a run that exists, as its main agent.
    pub fn resume(
        env: &Env,
        options: &'a Options,
        repo: Repo,
        journal: Journal<RunState>,
        lock: Lock,
        occasion: Occasion,
    ) -> Result<Self> {
        let header = &journal.header;
        // A sub-agent's worktree is bound by the policy and task of the one the run began in.
        let began =
            Some(Path::new(&header.root)).filter(|root| *root != repo.root()).and_then(Repo::worktree_at);
        let home = began.filter(|home| home.state_dir() == repo.state_dir()).unwrap_or_else(|| repo.clone());
        let enforcing = options.enforce && Pause::current(&repo, now()).is_none();
        let mut setting = Setting::open(env, repo, &home, &header.run_id, occasion)?;
        setting.owner = Scope::Run(header.parent.as_ref().unwrap_or(&header.run_id).clone());
        if let Some(policy) = &options.policy {
            (setting.in_force.policy, setting.in_force.hash) = (policy.clone(), policy.hash());
        }
        setting.add_chat_rules(&journal)?;
        let (host, agent, answer) = (Host::COMMAND_LINE, Agent::main(), Answer::default());
        Ok(Self { setting, options, host, agent, journal, answer, enforcing, _lock: lock })
    }

    pub fn state(&self) -> &RunState {
        self.journal.trace.state()
    }

    pub fn agent_state(&self) -> Option<&AgentState> {
        self.state().agents.get(agent_key(&self.agent))
    }

    /// The acting agent's name in a boundary.
    pub fn agent_name(&self) -> &str {
        self.agent.name.as_deref().unwrap_or(if self.agent.id.is_some() { "subagent" } else { "main" })
    }

    pub fn record(&mut self, event: journal::Event) -> Result<()> {
        let entry = Entry { step: self.state().step + 1, at: now(), agent: self.agent.clone(), event };
        self.journal.trace.append(&entry)
    }

    /// Journals the policy in force, if it is new to the run.
    pub fn note_policy(&mut self) -> Result<()> {
        let hash = &self.setting.in_force.hash;
        if self.state().policy == *hash {
            return Ok(());
        }
        self.journal.keep_policy(hash, self.setting.policy())?;
        self.record(journal::Event::Policy { hash: hash.clone() })
    }

    /// Adds to what the model reads.
    pub fn tell(&mut self, text: &str) {
        append(&mut self.answer.context, text);
    }

    /// Tells the model, unless it has been told the same in this run.
    pub fn tell_once(&mut self, text: &str) -> Result<()> {
        if !self.enforcing || self.has_said(text) {
            return Ok(());
        }
        self.tell(text);
        self.record(journal::Event::Prompt { text: trim::text(text), human: false })
    }

    /// Adds to what the user reads.
    pub fn notify(&mut self, text: &str) -> Result<()> {
        append(&mut self.answer.notice, &format!("rulekeep: {}", rulekeep_text::printable(text)));
        self.record(journal::Event::Notice { text: trim::text(text) })
    }

    pub fn notify_once(&mut self, text: &str) -> Result<()> {
        if self.has_said(text) { Ok(()) } else { self.notify(text) }
    }

    fn has_said(&self, text: &str) -> bool {
        self.state().said.get(&digest(trim::text(text))).is_some()
    }

    /// Brings the files that sum up the trace up to date.
    pub fn write_summary(&self) -> Result<()> {
        let (folder, id, tally) = (self.journal.folder(), &self.setting.run_id, &self.state().tally);
        let earlier: Option<journal::Record> = atomic::read_cache(&folder.join(journal::RECORD_FILE));
        let record = journal::Record {
            task_passed: earlier.and_then(|record| record.task_passed),
            ..tally.record(id)
        };
        atomic::write_json(&folder.join(journal::FS_DIFF_FILE), &Changes::diff_of(&self.setting.repo, id))?;
        atomic::write_json(&folder.join(journal::VIOLATIONS_FILE), &tally.violations())?;
        atomic::write_json(&folder.join(journal::RECORD_FILE), &record)
    }

    /// The answer so far. The next event starts a new one.
    pub fn take_answer(&mut self) -> Answer {
        if let Some(context) = &mut self.answer.context {
            trim::shorten(context, self.host.context_limit);
        }
        std::mem::take(&mut self.answer)
    }

    pub fn finish(mut self) -> Answer {
        self.journal.trace.save();
        self.take_answer()
    }
}

fn new_header(repo: &Repo, run_id: String, options: &Options, event: &Event) -> Header {
    let parent = lineage::parent_of(repo);
    Header {
        version: journal::VERSION,
        run_id,
        host: event.host.name.into(),
        session: event.session.clone(),
        started: now(),
        root: parent
            .as_ref()
            .map_or_else(|| repo.root().to_string_lossy().into(), |parent| parent.root.clone()),
        parent: parent.map(|parent| parent.run_id),
        labels: options.labels.clone(),
    }
}

fn append(to: &mut Option<String>, text: &str) {
    *to = Some(to.take().map_or_else(|| text.into(), |earlier| format!("{earlier}\n\n{text}")));
}
