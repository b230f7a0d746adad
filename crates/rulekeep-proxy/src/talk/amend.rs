//! What the model was told and the client was not. It is put back into every later request, in the same place, so
//! that the model remembers a refusal and the provider's cache still matches.

use std::collections::HashMap;

use serde_json::Value;

use super::{Mark, hash};
use crate::wire::{Item, Request, content, last_turn};

#[derive(Default)]
pub(super) struct Amendments {
    turns: Vec<TrueTurn>,
    edits: HashMap<u64, Edit>,
    /// The results of the last turn's refused calls, for a server that keeps the history itself.
    owed: Vec<Value>,
    /// For a streamed response that took several attempts, the id of the last by that of the first.
    pub true_ids: HashMap<String, String>,
}

/// A turn as the model had it, where the client got less.
pub(super) struct TrueTurn {
    pub mark: Mark,
    pub follows: u64,
    /// The refused attempts and their refusals, then the turn with all its calls.
    pub messages: Vec<Value>,
    /// Results for those of its calls that the client did not get.
    pub refusals: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Edit {
    pub swap: Option<(String, String)>,
    pub notes: Vec<String>,
}

/// Tells a message or a result from the others of its conversation.
pub(super) fn identity(item: &Item) -> u64 {
    match item {
        Item::User { text } => hash(text),
        Item::Result { id, output, .. } => hash((id, output)),
        Item::System | Item::Assistant { .. } => 0,
    }
}

/// The identity of the last thing that the model heard.
pub(super) fn last_heard(tail: &[(usize, Item)]) -> u64 {
    tail.iter().map(|(_, item)| identity(item)).rfind(|identity| *identity != 0).unwrap_or_default()
}

impl Amendments {
    pub fn edit(&mut self, item: &Item) -> &mut Edit {
        self.edits.entry(identity(item)).or_default()
    }

    /// Records how the latest turn differed from what the client got, if it did.
    pub fn end_turn(&mut self, turn: Option<TrueTurn>) {
        self.owed = turn.as_ref().map(|turn| turn.refusals.clone()).unwrap_or_default();
        self.turns.extend(turn);
    }

    pub fn apply(&self, request: &mut Request, server_keeps_history: bool) {
        if self.turns.is_empty() && self.edits.is_empty() {
            return;
        }
        if let Some(id) = request.get("previous_response_id").as_str().and_then(|id| self.true_ids.get(id)) {
            request.set("previous_response_id", &id.as_str().into());
        }
        let dialect = request.dialect;
        let (mut past, mut tail) = last_turn(request, request.len());
        // From the end, so that what is put in moves nothing still to be visited.
        loop {
            tail.iter().for_each(|(at, item)| self.apply_edit(request, *at, item));
            let Some(turn) = past else { break };
            (past, tail) = last_turn(request, turn.range.start);
            let mark = Mark::of(&turn.text, &turn.calls);
            let fits =
                |known: &&TrueTurn| known.mark == mark && (mark.unique || known.follows == last_heard(&tail));
            if let Some(known) = self.turns.iter().rfind(fits).filter(|_| !server_keeps_history) {
                if !known.refusals.is_empty() {
                    dialect.add_results(request, turn.range.end, known.refusals.clone());
                }
                request.splice(turn.range, known.messages.iter().cloned());
            }
        }
        if server_keeps_history && !self.owed.is_empty() {
            dialect.add_results(request, 0, self.owed.clone());
        }
    }

    fn apply_edit(&self, request: &mut Request, at: usize, item: &Item) {
        let Some(edit) = self.edits.get(&identity(item)) else { return };
        let mut message = request.message(at);
        let pointer = if let Item::Result { pointer, .. } = item { pointer } else { "/content" };
        // A result without output has no field to point at.
        let (holder, key) = pointer.rsplit_once('/').unwrap_or_default();
        let Some(holder) = message.pointer_mut(holder).and_then(Value::as_object_mut) else { return };
        let target = holder.entry(key).or_insert(Value::Null);
        if target.is_object() {
            return;
        }
        if let Some((sent, received)) = &edit.swap {
            content::swap(target, sent.trim(), received);
        }
        edit.notes.iter().for_each(|note| content::append(target, note, request.dialect.text_part()));
        request.replace(at, message);
    }
}
