//! The repository as rulekeep sees it: the policy in force, journals, approvals and what has changed.
//!
//! Whatever reads and then changes the state folder takes a [`Lock`] as proof that it is alone.

pub mod atomic;
pub mod contract_file;
pub mod deviations;
mod error;
mod git;
pub mod in_force;
pub mod journal;
pub mod ledger;
mod lock;
pub mod log;
pub mod memory;
pub mod pause;
mod repo;
pub mod resolve;
pub mod watch;

pub use error::{At, Error, Result};
pub use git::{Git, at_once};
pub use ledger::Ledger;
pub use lock::Lock;
pub use repo::{BROKER_VARIABLE, POLICY_FILE, Repo};

/// A short, stable name for some bytes. It tells contents apart; it does not resist forgery.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes.as_ref()))
}

/// Milliseconds since 1970.
pub fn now() -> u64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as u64)
}
