//! Saved runs, read, audited, replayed and exported.
#![allow(clippy::unwrap_used)]

mod audit;
mod export;
mod nemogate;
mod replay;
mod summary;
mod support;
