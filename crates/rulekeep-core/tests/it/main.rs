//! The policy, the judge and their laws, through the public API.

#![allow(clippy::unwrap_used, clippy::panic)]

mod answers;
mod checks;
mod contracts;
mod globs;
mod guard;
mod laws;
mod loading;
mod loosening;
mod support;
