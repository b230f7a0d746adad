//! Connects the gate to agent hosts.
//!
//! An [adapter](adapters) turns a host's payload into the gate's events and the gate's answer into
//! the host's reply, and decides nothing. [`hook`] runs one such exchange. [`install`] registers
//! the hook with a host, and [`doctor`] proves that it works.

pub mod adapters;
pub mod doctor;
pub mod hook;
pub mod install;
mod names;
pub mod payload;
mod scheduled;
pub mod speech;
pub mod tools;
mod twins;

pub use names::{HostKind, Scope};
