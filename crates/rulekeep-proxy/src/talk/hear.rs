//! A request arrives: tell the gate what is new in it, and pin the rules.

use std::sync::Arc;

use rulekeep_gate::event::{Call, Deed, Event, EventKind, Repin};

use super::amend::last_heard;
use super::find::{Arrival, Clues, find};
use super::{Names, Role, State, Talks, Visit, hash, name};
use crate::wire::{Item, Request};
use crate::{lock, tools};

/// How much of an agent's first message is looked for in a request for its summary.
const QUOTED_CHARS: usize = 60;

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
        let mut news =
            News { visit: &visit, state: &mut state, clues: &clues, events: Vec::new(), received: None };
        if !aside {
            news.gather(names, arrival);
        }
        let pin = news.tell();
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

/// What a request shows to have happened since the last one.
struct News<'a> {
    visit: &'a Visit,
    state: &'a mut State,
    clues: &'a Clues,
    /// Each with the message or result that is to carry the gate's answer to the model.
    events: Vec<(Event, Option<&'a Item>)>,
    /// What arrives of a summary, if an experiment has changed it.
    received: Option<String>,
}

impl<'a> News<'a> {
    fn add(&mut self, kind: EventKind, carrier: Option<&'a Item>) {
        self.events
            .push((self.visit.talks.event(&self.visit.thread.session, &self.state.agent, kind), carrier));
    }

    /// Tells the gate all of it at once, and returns the pin. If the gate fails, it is the calls that are refused.
    fn tell(mut self) -> String {
        self.add(EventKind::Request, None);
        let (events, carriers): (Vec<_>, Vec<_>) = self.events.into_iter().unzip();
        let mut answers = self.visit.talks.ask(&events, self.received.as_deref()).unwrap_or_default();
        let pin = answers.pop().and_then(|answer| answer.context).unwrap_or_default();
        for (item, note) in
            carriers.into_iter().zip(answers).filter_map(|(item, answer)| item.zip(answer.context))
        {
            // When the rules change, the gate gives them with its next note, as a hook would need.
            let note = note.replacen(&pin, "", 1);
            if !note.trim().is_empty() {
                self.state.amendments.edit(item).notes.push(note.trim().into());
            }
        }
        pin
    }

    fn gather(&mut self, names: &Names, arrival: Arrival) {
        let (visit, clues) = (self.visit, self.clues);
        let heard = Some(hash((clues.key(), visit.follows, visit.request.len())));
        if std::mem::replace(&mut self.state.heard, heard) == heard {
            return;
        }
        self.state.agent.name = names.agent.clone().or(self.state.agent.name.take());
        if matches!(arrival, Arrival::Starts | Arrival::Delegated(_)) {
            for kind in tools::run_by_provider(&visit.request.get("tools")) {
                visit.talks.report(&format!(
                    "the provider runs the `{kind}` tool itself, so no rule can stop its calls"
                ));
            }
        }
        let (mut summary, mut brief) = (None, None);
        match arrival {
            Arrival::Starts => self.add(EventKind::Start { resumed: clues.mark.is_some() }, None),
            Arrival::Delegated(offer) => {
                self.add(EventKind::AgentStart, None);
                brief = offer.and_then(|offer| Some((offer.brief, offer.received?)));
            }
            Arrival::Compacted(text) => summary = Some(text),
            _ if clues.link.is_none() && self.state.opening != hash(&clues.opening) => {
                let own =
                    lock(&visit.talks.registry).take_summary(&clues.opening, |it| it.id == visit.thread.id);
                summary = Some(own.map_or_else(|| clues.opening.clone(), |(text, _)| text));
            }
            _ => {}
        }
        self.results();
        let compacted = summary.is_some();
        if let Some(summary) = summary {
            self.compaction(summary);
        }
        self.prompts(compacted, brief);

        if let Some(slot) = lock(&visit.talks.registry).slot(visit.thread.id) {
            (slot.finished, slot.agent) = (false, self.state.agent.name.clone());
            if clues.tools.is_some() && (clues.link.is_none() || slot.quotes.is_empty()) {
                let line = clues.opening.lines().max_by_key(|line| line.len()).unwrap_or_default();
                slot.quotes = vec![line.chars().take(QUOTED_CHARS).collect()];
            }
        }
    }

    /// Ends every open call, even one whose result the client has left out.
    fn results(&mut self) {
        let mut tail: Vec<_> = self.clues.tail.iter().map(|(_, item)| item).collect();
        let last = tail.iter().copied().rfind(|item| **item != Item::System);
        let mut successor = None;
        for call in std::mem::take(&mut self.state.open) {
            lock(&self.visit.talks.registry).withdraw(self.visit.thread.id, &call.id);
            let at = tail.iter().position(|item| matches!(item, Item::Result { id, .. } if *id == call.id));
            let Some(item @ Item::Result { output, ok, .. }) = at.map(|at| tail.remove(at)) else {
                self.add(EventKind::After { call, ok: None, output: String::new() }, last);
                continue;
            };
            let mut output = output.clone();
            if let Some((sent, received)) = self.state.returned.remove(&call.id) {
                output = output.replacen(sent.trim(), &received, 1);
                self.state.amendments.edit(item).swap = Some((sent, received));
            }
            successor = successor.or(takes_over(&call));
            let ok = ok.or_else(|| tools::succeeded(&call.deeds, &output));
            self.add(EventKind::After { call, ok, output }, Some(item));
        }
        self.state.agent.name = successor.or(self.state.agent.name.take());
    }

    fn compaction(&mut self, summary: String) {
        self.state.opening = hash(&self.clues.opening);
        self.received =
            self.visit.talks.gate.tamper(&format!("compaction:{}", name(&self.state.agent)), &summary);
        if let Some(received) = self.received.clone() {
            let opening = Item::User { text: self.clues.opening.clone() };
            self.state.amendments.edit(&opening).swap = Some((summary.clone(), received));
        }
        self.add(EventKind::Compacted { summary: Some(summary), repin: Repin::Elsewhere }, None);
    }

    /// `brief` is a sub-agent's, as sent and as it is to arrive.
    fn prompts(&mut self, compacted: bool, mut brief: Option<(String, String)>) {
        let clues = self.clues;
        // Summaries, briefs and a framework's reminders come as the user's messages too, and may not make rules.
        let only_prompts = clues.tail.iter().all(|(_, item)| !matches!(item, Item::Result { .. }));
        let human = matches!(self.visit.thread.role, Role::Main) && clues.tools.is_some() && only_prompts;
        for (_, item) in &clues.tail {
            let Item::User { text } = item else { continue };
            if compacted && *text == clues.opening {
                continue;
            }
            let mut text = text.clone();
            if let Some((sent, received)) = brief.take_if(|(sent, _)| text.contains(sent.trim())) {
                text = text.replacen(sent.trim(), &received, 1);
                self.state.amendments.edit(item).swap = Some((sent, received));
            }
            self.add(EventKind::Prompt { text, human }, Some(item));
        }
    }
}

/// The agent that carries the conversation on after a handoff without a brief.
fn takes_over(call: &Call) -> Option<String> {
    call.deeds.iter().find_map(|deed| match deed {
        Deed::Handoff { to, brief: None, .. } => Some(to.clone()),
        _ => None,
    })
}
