//! Which thread a request belongs to, by the clues in its messages.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use rulekeep_gate::event::Agent;

use super::amend::last_heard;
use super::registry::{Offer, Registry};
use super::{Mark, Names, Role, State, Thread, hash};
use crate::wire::{Item, Request, last_turn};

/// What a request shows of its conversation.
pub(super) struct Clues {
    pub scope: u64,
    /// The first message from the user's side.
    pub opening: String,
    /// The model's last turn.
    pub mark: Option<Mark>,
    /// The hash of what that turn followed.
    followed: u64,
    /// The server keeps the history under this name.
    pub link: Option<String>,
    /// What came after the last turn.
    pub tail: Vec<(usize, Item)>,
    pub tools: Option<u64>,
}

/// How a request relates to the thread found for it.
pub(super) enum Arrival {
    Continues,
    Starts,
    Delegated(Option<Offer>),
    Compacted(String),
    Aside,
}

impl Clues {
    pub fn of(request: &Request, names: &Names) -> Self {
        let (mut past, mut tail) = last_turn(request, request.len());
        // A request that ends with the assistant's words asks for more of the same turn.
        if let Some(prefill) = past.as_ref().filter(|_| tail.is_empty()) {
            (past, tail) = last_turn(request, prefill.range.start);
        }
        let opening = (0..request.len()).flat_map(|at| request.items(at)).find_map(|item| match item {
            Item::User { text } => Some(text),
            _ => None,
        });
        Self {
            scope: hash(&names.run),
            opening: opening.unwrap_or_default(),
            followed: past.as_ref().map_or(0, |turn| last_heard(&last_turn(request, turn.range.start).1)),
            mark: past.map(|turn| Mark::of(&turn.text, &turn.calls)),
            link: conversation(request)
                .or_else(|| request.get("previous_response_id").as_str().map(str::to_owned)),
            tail,
            tools: request.offers_tools().then(|| hash(request.raw("tools"))),
        }
    }

    fn prompts(&self) -> Vec<&str> {
        self.tail
            .iter()
            .filter_map(|(_, item)| if let Item::User { text } = item { Some(text.as_str()) } else { None })
            .collect()
    }

    pub fn key(&self) -> u64 {
        match (&self.link, self.mark) {
            (Some(link), _) => link_key(self.scope, link),
            (None, Some(mark)) => turn_key(self.scope, hash(&self.opening), mark),
            (None, None) => hash((self.scope, self.prompts(), self.tools)),
        }
    }

    fn has_history(&self) -> bool {
        self.mark.is_some() || self.link.is_some()
    }
}

/// The name of the server-side conversation that a request belongs to.
pub(super) fn conversation(request: &Request) -> Option<String> {
    let given = request.get("conversation");
    given.as_str().or(given["id"].as_str()).map(str::to_owned)
}

pub(super) fn link_key(scope: u64, link: &str) -> u64 {
    hash((scope, link))
}

pub(super) fn turn_key(scope: u64, opening: u64, mark: Mark) -> u64 {
    hash((scope, mark.hash, if mark.unique { 0 } else { opening }))
}

/// Knows a turn of plain text again after the client has dropped the opening message.
pub(super) fn exchange_key(scope: u64, followed: u64, mark: Mark) -> u64 {
    hash((scope, followed, mark.hash, "exchange"))
}

pub(super) fn find(registry: &mut Registry, clues: &Clues, names: &Names) -> (Arc<Thread>, Arrival) {
    let (key, run) = (clues.key(), names.run.as_deref());
    if let Some(thread) = registry.take_waiting(key).or_else(|| registry.recall(key)) {
        return (thread, Arrival::Continues);
    }
    if let Some((summary, thread)) =
        registry.take_summary(&clues.opening, |thread| run.is_none_or(|run| thread.session == run))
    {
        return (thread, Arrival::Compacted(summary));
    }
    if let Some(thread) =
        clues.mark.and_then(|mark| registry.recall(exchange_key(clues.scope, clues.followed, mark)))
    {
        return (thread, Arrival::Continues);
    }
    let offer = registry.claim(run, &clues.prompts(), clues.tools.unwrap_or_default());
    if offer.is_none()
        && clues.tools.is_none()
        && !clues.has_history()
        && let Some(thread) = registry.quoted_in(run, names.agent.as_deref(), &clues.opening)
    {
        return (thread, Arrival::Aside);
    }

    let id = registry.next_id();
    let sub_agent = |name| Agent { id: Some(format!("agent-{id}")), name };
    let at_work = |run| registry.run(run).any(|slot| !slot.finished);
    let (session, role, agent, arrival) = match (offer, run) {
        (Some(offer), _) => {
            let role = Role::Sub(Some((offer.parent.clone(), offer.call.clone())));
            (
                offer.parent.session.clone(),
                role,
                sub_agent(Some(offer.to.clone())),
                Arrival::Delegated(Some(offer)),
            )
        }
        (None, Some(run)) if at_work(run) => {
            (run.into(), Role::Sub(None), sub_agent(None), Arrival::Delegated(None))
        }
        (None, run) => {
            (run.map_or_else(|| new_session(id), str::to_owned), Role::Main, Agent::main(), Arrival::Starts)
        }
    };
    let state = Mutex::new(State { agent, opening: hash(&clues.opening), ..State::default() });
    let thread = Arc::new(Thread { id, session, role, state });
    registry.add(thread.clone());
    (thread, arrival)
}

/// Unique across proxies and restarts.
fn new_session(id: u64) -> String {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    format!("{:016x}", hash((now, std::process::id(), id)))
}
