//! A task's SUMMARY.md: what it claims, and writing the record into it.

use rulekeep_core::contract::{CLOSED_DIR, Contract};
use rulekeep_core::deviation::{Deviation, Status};
use rulekeep_plans::summary::{self, Header};
use rulekeep_store::deviations::Record;
use rulekeep_store::{Repo, atomic};
use serde::Serialize;

use crate::{Result, refused};

/// A deviation, with where it is known from.
#[derive(Clone, Debug, Serialize)]
pub struct Known {
    /// The deviation.
    #[serde(flatten)]
    pub deviation: Deviation,
    /// The summary that tells of it, if the record does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// For an approval: whether the record has it. Otherwise it is only a claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backed: Option<bool>,
}

impl Known {
    /// What a summary says, checked against the records of these tasks.
    pub fn claims(file: &str, bytes: &[u8], records: &[Record]) -> Result<Vec<Self>> {
        let claim = |deviation: Deviation| {
            let backed = (deviation.status == Some(Status::Approved))
                .then(|| records.iter().any(|record| record.backs(&deviation)));
            Self { deviation, summary: Some(file.to_owned()), backed }
        };
        Ok(summary::read(file, bytes).map_err(refused)?.into_iter().map(claim).collect())
    }

    /// The record's deviations, then the claims that add something to it.
    pub fn merged(record: &Record, claims: Vec<Self>) -> Vec<Self> {
        let recorded = |deviation: Deviation| Self {
            backed: (deviation.status == Some(Status::Approved)).then_some(true),
            summary: None,
            deviation,
        };
        let mut all: Vec<Self> = record.deviations().into_iter().map(recorded).collect();
        for claim in claims {
            if claim.backed == Some(false)
                || !all.iter().any(|known| known.deviation.is_same_as(&claim.deviation))
            {
                all.push(claim);
            }
        }
        all
    }
}

/// Where the task's summary is, from the worktree's root: beside its brief, or else its archived contract.
pub(super) fn path(repo: &Repo, contract: &Contract) -> String {
    let read = |path: &str| atomic::read(&repo.root().join(path)).ok().flatten();
    let inside = |brief: &&String| !brief.starts_with('/') && !brief.split('/').any(|part| part == "..");
    match contract.brief.as_ref().filter(inside) {
        Some(brief) => summary::beside(brief, &contract.task_id, read),
        None => format!("{CLOSED_DIR}/{}/SUMMARY.md", contract.task_id),
    }
}

/// A task's deviations, from its record and its summary.
pub fn deviations(repo: &Repo, contract: &Contract, record: &Record) -> Result<Vec<Known>> {
    let file = path(repo, contract);
    let bytes = atomic::read(&repo.root().join(&file))?.unwrap_or_default();
    Ok(Known::merged(record, Known::claims(&file, &bytes, std::slice::from_ref(record))?))
}

/// Writes the record into the task's summary, and returns the summary's path.
pub(super) fn write(repo: &Repo, contract: &Contract, record: &Record) -> Result<String> {
    let file = path(repo, contract);
    let (target, task_id) = (repo.root().join(&file), contract.task_id.as_str());
    let header = Header { task_id, phase: contract.phase.as_deref(), plan: contract.plan.as_deref() };
    let written = summary::write(&file, atomic::read(&target)?.as_deref(), header, &record.deviations());
    atomic::write(&target, written.map_err(refused)?).map(|()| file)
}
