//! A request arrives: find its thread, tell the gate what is new in it, and pin the rules.

use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use rulekeep_gate::event::{Agent, Call, Deed, EventKind, Repin};

use super::amend::last_heard;
use super::registry::{Offer, Registry};
use super::{Mark, Names, Role, State, Talks, Thread, Visit, hash, name};
use crate::wire::{Item, Request, last_turn};
use crate::{lock, tools};

/// How much of an agent's first message is looked for in a request for its summary.
const QUOTED_CHARS: usize = 60;

/// What the gate has to say to the model, and the message or result that it goes with.
type Note<'a> = (&'a Item, String);

/// What a request shows of its conversation.
struct Clues {
    scope: u64,
    /// The first message from the user's side.
    opening: String,
    /// The model's last turn.
    mark: Option<Mark>,
    /// The server keeps the history under this name.
    link: Option<String>,
    /// What came after the last turn.
    tail: Vec<(usize, Item)>,
    tools: Option<u64>,
}

/// How a request relates to the thread found for it.
enum Arrival {
    Continues,
    Starts,
    Delegated(Option<Offer>),
    Compacted(String),
    Aside,
}

impl Clues {
    fn of(request: &Request, names: &Names) -> Self {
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

    fn key(&self) -> u64 {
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

fn find(registry: &mut Registry, clues: &Clues, names: &Names) -> (Arc<Thread>, Arrival) {
    let (key, run) = (clues.key(), names.run.as_deref());
    if let Some(thread) = registry.take_waiting(key).or_else(|| registry.recall(key)) {
        return (thread, Arrival::Continues);
    }
    if let Some((summary, thread)) =
        registry.take_summary(&clues.opening, |thread| run.is_none_or(|run| thread.session == run))
    {
        return (thread, Arrival::Compacted(summary));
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

impl Talks {
    /// Takes a client's request, and gives the visit whose request goes upstream.
    pub fn hear(self: &Arc<Self>, request: Request, names: &Names) -> Visit {
        let clues = Clues::of(&request, names);
        let (gone, (thread, arrival)) = {
            let mut registry = lock(&self.registry);
            (registry.sweep(), find(&mut registry, &clues, names))
        };
        self.end(gone);
        let aside = matches!(arrival, Arrival::Aside);
        let mut visit = Visit {
            talks: self.clone(),
            thread: thread.clone(),
            request,
            scope: clues.scope,
            returns_by: (!aside).then(|| clues.key()),
            aside,
            follows: last_heard(&clues.tail),
            asked: 0,
            retries_left: self.retries,
            streamed: String::new(),
            streamed_id: None,
        };
        let mut state = lock(&thread.state);
        let notes = if aside { Vec::new() } else { visit.catch_up(&mut state, &clues, names, arrival) };
        let pin = visit.tell(&state.agent, EventKind::Request, None).context.unwrap_or_default();
        for (item, note) in notes {
            // When the rules change, the gate gives them with its next note, as a hook would need.
            let note = note.replacen(&pin, "", 1);
            if !note.trim().is_empty() {
                state.amendments.edit(item).notes.push(note.trim().into());
            }
        }
        if !aside {
            state.amendments.apply(&mut visit.request, clues.link.is_some());
        }
        if !pin.is_empty() {
            visit.request.dialect.pin(&mut visit.request, &pin);
        }
        visit.asked = visit.request.len();
        visit
    }
}

impl Visit {
    /// Tells the gate what the request shows to have happened.
    fn catch_up<'a>(
        &self,
        state: &mut State,
        clues: &'a Clues,
        names: &Names,
        arrival: Arrival,
    ) -> Vec<Note<'a>> {
        let news = Some(hash((clues.key(), self.follows, self.request.len())));
        if std::mem::replace(&mut state.heard, news) == news {
            return Vec::new();
        }
        state.agent.name = names.agent.clone().or(state.agent.name.take());
        let opening = Item::User { text: clues.opening.clone() };
        let mut summary = None;
        let mut brief = None;
        match arrival {
            Arrival::Starts => {
                drop(self.tell(&state.agent, EventKind::Start { resumed: clues.mark.is_some() }, None))
            }
            Arrival::Delegated(offer) => {
                self.tell(&state.agent, EventKind::AgentStart, None);
                brief = offer.and_then(|offer| Some((offer.brief, offer.received?)));
            }
            Arrival::Compacted(text) => summary = Some(text),
            _ if clues.link.is_none() && state.opening != hash(&clues.opening) => {
                let own = lock(&self.talks.registry)
                    .take_summary(&clues.opening, |thread| thread.id == self.thread.id);
                summary = Some(own.map_or_else(|| clues.opening.clone(), |(text, _)| text));
            }
            _ => {}
        }
        let mut notes = self.close_calls(state, &clues.tail);
        let compacted = summary.is_some();
        if let Some(summary) = summary {
            state.opening = hash(&clues.opening);
            let received = self.talks.gate.tamper(&format!("compaction:{}", name(&state.agent)), &summary);
            let event = EventKind::Compacted { summary: Some(summary.clone()), repin: Repin::Elsewhere };
            self.tell(&state.agent, event, received.as_deref());
            if let Some(received) = received {
                state.amendments.edit(&opening).swap = Some((summary, received));
            }
        }

        // Summaries, briefs and a framework's reminders come as the user's messages too, and may not make rules.
        let only_prompts = clues.tail.iter().all(|(_, item)| !matches!(item, Item::Result { .. }));
        let human = matches!(self.thread.role, Role::Main) && clues.tools.is_some() && only_prompts;
        for (_, item) in clues.tail.iter().filter(|(_, item)| !compacted || *item != opening) {
            let Item::User { text } = item else { continue };
            let swap = brief.take_if(|(sent, _)| text.contains(sent.trim()));
            let text =
                swap.as_ref().map_or_else(|| text.clone(), |(sent, new)| text.replacen(sent.trim(), new, 1));
            notes.extend(
                self.tell(&state.agent, EventKind::Prompt { text, human }, None)
                    .context
                    .map(|note| (item, note)),
            );
            if swap.is_some() {
                state.amendments.edit(item).swap = swap;
            }
        }

        if let Some(slot) = lock(&self.talks.registry).slot(self.thread.id) {
            (slot.finished, slot.agent) = (false, state.agent.name.clone());
            if clues.tools.is_some() && (clues.link.is_none() || slot.quotes.is_empty()) {
                let line = clues.opening.lines().max_by_key(|line| line.len()).unwrap_or_default();
                slot.quotes = vec![line.chars().take(QUOTED_CHARS).collect()];
            }
        }
        notes
    }

    /// Reports the end of every open call, even of one whose result the client has left out.
    fn close_calls<'a>(&self, state: &mut State, tail: &'a [(usize, Item)]) -> Vec<Note<'a>> {
        let mut notes = Vec::new();
        let last = tail.iter().map(|(_, item)| item).rfind(|item| **item != Item::System);
        let mut results: Vec<_> = tail.iter().map(|(_, item)| item).collect();
        let mut successor = None;
        for call in std::mem::take(&mut state.open) {
            lock(&self.talks.registry).withdraw(self.thread.id, &call.id);
            let at =
                results.iter().position(|item| matches!(item, Item::Result { id, .. } if *id == call.id));
            let Some(item @ Item::Result { output, ok, .. }) = at.map(|at| results.remove(at)) else {
                let event = EventKind::After { call, ok: None, output: String::new() };
                notes.extend(last.zip(self.tell(&state.agent, event, None).context));
                continue;
            };
            let mut output = output.clone();
            if let Some((sent, received)) = state.returned.remove(&call.id) {
                output = output.replacen(sent.trim(), &received, 1);
                state.amendments.edit(item).swap = Some((sent, received));
            }
            successor = successor.or(takes_over(&call));
            let ok = ok.or_else(|| tools::succeeded(&call.deeds, &output));
            let answer = self.tell(&state.agent, EventKind::After { call, ok, output }, None);
            notes.extend(answer.context.map(|note| (item, note)));
        }
        if successor.is_some() {
            state.agent.name = successor;
        }
        notes
    }
}

/// The agent that carries the conversation on after a handoff without a brief.
fn takes_over(call: &Call) -> Option<String> {
    call.deeds.iter().find_map(|deed| match deed {
        Deed::Handoff { to, brief: None, .. } => Some(to.clone()),
        _ => None,
    })
}
