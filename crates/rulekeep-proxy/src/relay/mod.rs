//! Streamed replies: text goes on at once, calls wait for their verdict, and several attempts read as one reply.

mod chat;
mod messages;
mod responses;
pub(crate) mod sse;

use serde_json::Value;

pub(crate) use self::chat::ChatRelay;
pub(crate) use self::messages::MessagesRelay;
pub(crate) use self::responses::ResponsesRelay;
use crate::wire::{Release, Turn};

/// Passes one reply from the upstream to the client. Whatever may be sent is written to `out`.
pub(crate) trait Relay: Send {
    /// Takes the upstream's next event, whose data is `data`.
    fn feed(&mut self, event: &sse::Event, data: Value, out: &mut Vec<u8>) -> Flow;
    /// Takes the `[DONE]` that some APIs end with.
    fn done(&mut self) {}
    /// The attempt as a whole; `None` if the stream ended before it did.
    fn turn(&self) -> Option<Turn>;
    /// Ends the reply.
    fn release(&mut self, release: &Release, out: &mut Vec<u8>);
    /// Drops the attempt's calls and its ending, since another attempt follows.
    fn restart(&mut self, out: &mut Vec<u8>);
    /// Ends the reply with an error.
    fn fail(&mut self, message: &str, out: &mut Vec<u8>);
}

/// Where a stream stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    /// The attempt is complete.
    Done,
    /// The upstream sent an error of its own, which has been passed on.
    Failed,
}

/// Adds a fragment to the string at `key`.
fn extend_text(target: &mut Value, key: &str, fragment: &str) {
    match target.get_mut(key) {
        Some(Value::String(text)) => text.push_str(fragment),
        _ => crate::wire::set(target, key, fragment),
    }
}
