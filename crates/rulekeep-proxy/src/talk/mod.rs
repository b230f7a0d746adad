//! Conversations: which agent of which run a request comes from, and what the gate makes of it.

mod amend;
mod find;
mod hear;
mod registry;
mod settle;

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rulekeep_gate::event::{Agent, Answer, Call, Event, EventKind};

use self::amend::Amendments;
use self::registry::Registry;
pub(crate) use self::settle::Outcome;
use crate::wire::{Request, ToolCall};
use crate::{Gate, HOST, lock};

/// A request header that names the run. Without it the proxy tells runs apart by their messages.
pub const RUN_HEADER: &str = "x-rulekeep-run";
/// A request header that names the agent.
pub const AGENT_HEADER: &str = "x-rulekeep-agent";

/// What the client says of itself.
#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub run: Option<String>,
    pub agent: Option<String>,
}

/// Every conversation that goes through one proxy.
pub(crate) struct Talks {
    gate: Arc<dyn Gate>,
    cwd: PathBuf,
    retries: usize,
    registry: Mutex<Registry>,
    reported: Mutex<HashSet<u64>>,
}

/// One agent's line of requests.
struct Thread {
    id: u64,
    session: String,
    role: Role,
    state: Mutex<State>,
}

enum Role {
    /// It answers to the user.
    Main,
    /// It answers to another agent's call, where that is known.
    Sub(Option<(Arc<Thread>, String)>),
}

#[derive(Default)]
struct State {
    agent: Agent,
    /// The hash of its first message, which changes at a compaction.
    opening: u64,
    /// The last request that the gate was told of: a client's retry is not news.
    heard: Option<u64>,
    /// Calls that went to the client and have no result yet.
    open: Vec<Call>,
    /// Sub-agents' replies as sent and as they are to arrive, by call.
    returned: HashMap<String, (String, String)>,
    amendments: Amendments,
}

/// One client request, from its arrival to the end of its reply.
pub(crate) struct Visit {
    talks: Arc<Talks>,
    thread: Arc<Thread>,
    /// What goes upstream.
    pub request: Request,
    /// Salts every key, so that named runs never mix.
    scope: u64,
    /// The key under which the client will come back: the same until a reply has been given.
    returns_by: Option<u64>,
    /// It is no turn of the agent's, but the framework asking for a summary of them.
    aside: bool,
    /// The hash of what the reply follows.
    follows: u64,
    /// How many messages the request had before any retry.
    asked: usize,
    retries_left: usize,
    /// The text of earlier attempts that has been streamed to the client.
    streamed: String,
    /// The id of the first of them, by which the client knows the whole reply.
    streamed_id: Option<String>,
}

impl Drop for Visit {
    fn drop(&mut self) {
        self.park();
    }
}

impl Visit {
    fn park(&mut self) {
        if let Some(key) = self.returns_by.take() {
            lock(&self.talks.registry).park(key, self.thread.id);
        }
    }

    fn ask(&self, agent: &Agent, kind: EventKind, received: Option<&str>) -> Result<Answer, String> {
        let event = self.talks.event(&self.thread.session, agent, kind);
        self.talks.ask(&[event], received)?.pop().ok_or_else(|| "the gate gave no answer".into())
    }
}

impl Talks {
    pub fn new(gate: Arc<dyn Gate>, cwd: PathBuf, retries: usize) -> Self {
        Self { gate, cwd, retries, registry: Mutex::default(), reported: Mutex::default() }
    }

    /// Ends the runs that were cut off, so that what they changed is checked and recorded.
    pub fn close(&self) {
        let sessions = lock(&self.registry).unfinished();
        self.end(sessions);
    }

    fn end(&self, sessions: Vec<String>) {
        for session in sessions {
            // `ask` has reported a failure, and there is no call left to refuse.
            let _ = self.ask(&[self.event(&session, &Agent::main(), EventKind::End)], None);
        }
    }

    fn event(&self, session: &str, agent: &Agent, kind: EventKind) -> Event {
        Event { host: HOST, session: session.into(), cwd: self.cwd.clone(), agent: agent.clone(), kind }
    }

    /// Asks the gate, and passes its word for the user on.
    fn ask(&self, events: &[Event], received: Option<&str>) -> Result<Vec<Answer>, String> {
        let answers = self.gate.handle(events, received).inspect_err(|cause| self.report(cause))?;
        answers.iter().flat_map(|answer| &answer.notice).for_each(|notice| self.gate.notice(notice));
        Ok(answers)
    }

    /// Tells the user once.
    pub fn report(&self, text: &str) {
        if lock(&self.reported).insert(hash(text)) {
            self.gate.notice(text);
        }
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// How an assistant's turn is known when the client sends it back.
#[derive(Clone, Copy, PartialEq)]
struct Mark {
    hash: u64,
    /// No other turn anywhere has it. Some servers number their calls `call_0`, `call_1`.
    unique: bool,
}

impl Mark {
    fn of<'a>(text: &str, calls: impl IntoIterator<Item = &'a ToolCall>) -> Self {
        match calls.into_iter().next() {
            Some(call) if call.id.len() >= 16 => Self { hash: hash((&call.id, &call.name)), unique: true },
            Some(call) => Self { hash: hash((&call.id, &call.name)), unique: false },
            // Clients trim text, and join its parts in their own ways.
            None => Self { hash: hash(text.split_whitespace().collect::<String>()), unique: false },
        }
    }
}

fn name(agent: &Agent) -> &str {
    agent.name.as_deref().unwrap_or("unknown")
}
