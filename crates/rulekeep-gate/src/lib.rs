//! The life of a run: start, prompt, call, handoff and stop, the same for every host.
//!
//! An adapter turns what its host sends into an [`Event`](event::Event), and [`handle`] answers it.
//! [`Inspector`] judges without recording, and [`submit`] carries out the commands that agents may run.

mod after;
mod assess;
mod before;
mod budget;
mod calls;
pub mod chat;
mod deviate;
pub mod event;
mod hindsight;
mod inspect;
pub mod kernel;
mod lineage;
mod milestone;
mod passes;
mod pin;
mod plan;
mod prompt;
pub mod questions;
mod request;
mod review;
mod run;
mod setting;
mod staging;
mod state;
mod stop;
pub mod trim;
mod wording;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use inspect::Inspector;
pub use request::{Outcome, Request, submit};
use rulekeep_core::policy::Policy;
use rulekeep_store::pause::Pause;
pub use rulekeep_store::{Error, Result};
use rulekeep_store::{Repo, now};

use calls::Prepared;
use event::{Answer, Event, EventKind};
use run::Run;

/// What the gate needs to know of the process it runs in.
#[derive(Clone, Debug, Default)]
pub struct Env {
    /// The user's home folder.
    pub home: Option<PathBuf>,
    /// The user's name, for the record of approvals.
    pub user: String,
    /// Folders that the host may have been started in, for a call made from outside the repository.
    pub projects: Vec<PathBuf>,
    /// Set when the process works for a command under `rulekeep run`. That command can forge any event.
    pub confined: Option<kernel::Link>,
}

impl Env {
    /// Reads it from the environment.
    pub fn current() -> Self {
        let path = |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let user = ["USER", "LOGNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        Self {
            home: path("HOME"),
            confined: kernel::Link::current(),
            user: user.unwrap_or_else(|| "the user".into()),
            projects: [path("CLAUDE_PROJECT_DIR"), std::env::current_dir().ok()]
                .into_iter()
                .flatten()
                .collect(),
        }
    }
}

/// Departures from the usual, for experiments.
#[derive(Clone, Debug)]
pub struct Options {
    /// Written into a new run's header.
    pub labels: BTreeMap<String, String>,
    /// Used instead of the repository's files.
    pub policy: Option<Policy>,
    /// Whether the rules are put before agents.
    pub pin: bool,
    /// Whether verdicts are applied. If not, they are only recorded.
    pub enforce: bool,
    /// Whether a refusal gives the rule.
    pub quote_rules: bool,
    /// Whether the user's messages make rules.
    pub capture: bool,
    /// What arrives of this event's handoff, if that is not what was sent.
    pub received: Option<String>,
    /// Another registration of the hook has this same call: it is judged, but nothing is recorded or spent.
    pub twin: bool,
    /// The baseline waits for the first call that can change a file. Many of a proxy's runs never make one.
    pub late_baseline: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (pin, enforce, quote_rules, capture) = (true, true, true, true);
        Self {
            labels: BTreeMap::new(),
            policy: None,
            pin,
            enforce,
            quote_rules,
            capture,
            received: None,
            twin: false,
            late_baseline: false,
        }
    }
}

/// Judges and records one event. After an error, a call must be refused with that error as its cause.
pub fn handle(env: &Env, event: &Event) -> Result<Answer> {
    handle_with(env, &Options::default(), event)
}

/// As [`handle`], with options.
pub fn handle_with(env: &Env, options: &Options, event: &Event) -> Result<Answer> {
    Ok(handle_all(env, options, std::slice::from_ref(event))?.pop().unwrap_or_default())
}

/// As [`handle_with`], for events of one run that arrive together. The run is opened once for all of them.
pub fn handle_all(env: &Env, options: &Options, events: &[Event]) -> Result<Vec<Answer>> {
    let found = events.first().and_then(|first| Some((first, lineage::repo_of(env, options, first)?)));
    let Some((first, repo)) = found else { return Ok(vec![Answer::default(); events.len()]) };
    // Reading a command may search the tree, so it is done before the lock is taken.
    let calls = events.iter().map(|event| match &event.kind {
        EventKind::Before(call) => Some(Prepared::of(env, call)),
        _ => None,
    });
    let events: Vec<_> = events.iter().zip(calls).collect();
    let answers = Run::open(env, options, first, repo.clone()).and_then(|mut run| {
        run.setting.note_plan()?;
        let answers = events
            .iter()
            .map(|(event, call)| answer(&mut run, event, call.as_ref()))
            .collect::<Result<_>>()?;
        run.finish();
        Ok(answers)
    });
    answers.or_else(|error| {
        let answers =
            events.iter().map(|(event, call)| without_state(env, &repo, event, call.as_ref(), &error));
        answers.collect::<Option<_>>().ok_or(error)
    })
}

fn answer(run: &mut Run, event: &Event, call: Option<&Prepared>) -> Result<Answer> {
    run.agent.clone_from(&event.agent);
    match (&event.kind, call) {
        (_, Some(call)) => run.before(call)?,
        (EventKind::Before(_), None) => {}
        (EventKind::Start { resumed }, _) => run.start(*resumed)?,
        (EventKind::AgentStart, _) => run.agent_start()?,
        (EventKind::Compacted { summary, repin }, _) => run.compacted(summary.as_deref(), *repin)?,
        (EventKind::Request, _) => run.pin_for_request()?,
        (EventKind::Prompt { text, human }, _) => run.prompt(text, *human)?,
        (EventKind::After { call, ok, output }, _) => run.after(call, *ok, output)?,
        (EventKind::AgentStop { text }, _) => run.agent_stop(text)?,
        (EventKind::Stop { text, busy }, _) => run.stop(text, *busy)?,
        (EventKind::End, _) => run.end()?,
    }
    Ok(run.take_answer())
}

/// With damaged state a pause still holds, and so does reading what no rule forbids.
fn without_state(
    env: &Env,
    repo: &Repo,
    event: &Event,
    call: Option<&Prepared>,
    error: &Error,
) -> Option<Answer> {
    if Pause::current(repo, now()).is_some() {
        return Some(Answer::default());
    }
    call.filter(|call| inspect::only_reads(env, repo, &event.agent, call))?;
    Some(Answer { notice: Some(wording::no_state(error)), ..Answer::default() })
}
