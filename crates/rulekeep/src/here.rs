//! The folder that a command is run in, and what is in force there.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use rulekeep_core::policy::Policy;
use rulekeep_gate::{Env, Inspector, Request};
use rulekeep_store::Repo;
use rulekeep_store::in_force::{InForce, Occasion};

use crate::output::{self, FormatFlag};

pub fn folder() -> Result<PathBuf> {
    std::env::current_dir().context("the current folder is gone; change to one that exists")
}

pub fn repo() -> Result<Repo> {
    Ok(Repo::discover_or_here(&folder()?))
}

pub fn inspector() -> Result<Inspector> {
    Ok(Inspector::open(&Env::current(), &folder()?)?)
}

/// The policy in force, without waiting for the lock or writing anything.
pub fn policy() -> Result<Policy> {
    let in_force = InForce::load(&repo()?, None, Occasion::Look)?;
    match in_force.never_good() {
        Some(error) => anyhow::bail!("{error}"),
        None => Ok(in_force.policy),
    }
}

pub fn absolute(paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
    let folder = folder()?;
    Ok(paths.into_iter().map(|path| folder.join(path)).collect())
}

/// Carries out one of the commands that agents may run, and prints what came of it.
pub fn submit(request: &Request, format: FormatFlag) -> Result<ExitCode> {
    show(&rulekeep_gate::submit(&Env::current(), &folder()?, request)?, format)
}

/// Prints what came of a request.
pub fn show(outcome: &rulekeep_gate::Outcome, format: FormatFlag) -> Result<ExitCode> {
    if format.is_json() {
        output::json(&outcome.json)?;
    } else {
        say!("{}", outcome.text);
    }
    Ok(if outcome.incomplete { ExitCode::from(output::FAILED) } else { ExitCode::SUCCESS })
}
