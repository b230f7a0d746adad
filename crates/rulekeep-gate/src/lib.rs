//! The life of a run: start, prompt, call, handoff and stop, the same for every host.

pub mod event;
