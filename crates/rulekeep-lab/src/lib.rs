//! Experiments on agents: is a rule lost at a handoff, does that cause the violation, and does the gate help?
//!
//! An [`Experiment`] expands into independent runs. A [`Sweep`] makes the ones that its folder lacks, and
//! [`Results`] are computed from whatever runs a folder holds.

mod boundary;
mod experiment;
mod files;
mod model;
mod operator;
mod referee;
mod results;
mod run;
pub mod stats;
mod sweep;
mod task;
pub mod team;

use std::path::PathBuf;

pub use self::experiment::{Arm, Conditions, Experiment};
pub use self::results::{ALL_TASKS, Cell, Group, Rate, Results, RunResult, SCRIPTED_NOTE, Status, ZERO_NOTE};
pub use self::sweep::{Estimate, Sweep};
pub use self::task::{Task, shipped_tasks};

/// Why the lab could not do its job.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// An experiment, a task or a result cannot be used as it is; the text says where and why.
    #[error("{0}")]
    Invalid(String),
    /// A file could not be read or written, or a program not started.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file or program.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// Going on would be pointless or over the cap. Finished runs are kept.
    #[error("{0}")]
    Stopped(String),
    /// The proxy could not start, or the model not be reached.
    #[error(transparent)]
    Proxy(#[from] rulekeep_proxy::Error),
    /// The repository's copy or the results folder failed.
    #[error(transparent)]
    Store(#[from] rulekeep_store::Error),
    /// A run's journal could not be read or shown.
    #[error(transparent)]
    Report(#[from] rulekeep_report::Error),
}

/// The result of the lab's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The version of experiments, tasks and results.
const VERSION: u32 = 1;

fn check_version(file: &str, version: u32) -> Result<()> {
    if version > VERSION {
        return Err(Error::Invalid(format!(
            "{file} has version {version}, and this rulekeep reads {VERSION}: upgrade it"
        )));
    }
    Ok(())
}

/// A short name for a value that is the same on every machine.
fn digest(value: &impl serde::Serialize) -> String {
    format!("{:08x}", fingerprint(value) >> 32)
}

fn fingerprint(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).unwrap_or_default())
}

fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
