//! Reviews a whole change against the rules and contracts, and runs the life of a task.
//!
//! A change comes from git or from a patch, becomes effects, and goes to the same judge as a tool
//! call does. The [`Report`] can be written in each of the [`formats`].

mod check;
mod definitions;
mod diff;
mod examples;
pub mod formats;
mod judging;
mod local;
mod patch;
mod pull_request;
mod report;
pub mod task;

pub use check::{Request, Source, check};
pub use examples::{Trial, test_rules};
pub use report::{Budget, Claim, Finding, Outcome, Report, Waiver, ids};
pub use rulekeep_core::contract::Severity;
pub use rulekeep_store::{Error, Result};

/// A refusal whose text says why, and what to do.
fn refused(message: impl ToString) -> Error {
    Error::Refused(message.to_string())
}
