use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_review::task::{self, Known};
use rulekeep_store::deviations::Record;
use rulekeep_store::{At, Ledger};
use rulekeep_text::printable_line;
use serde_json::json;

use crate::here;
use crate::output::{self, BAD, CAUTION, FAINT, FormatFlag, paint};

/// List the deviations of the task, or those in a summary
///
/// Without a file, these are the active task's, or else the last task's. An approval that only a
/// summary tells of is marked as a claim.
#[derive(clap::Args)]
pub struct Args {
    /// A summary, in YAML or Markdown form
    #[arg(value_name = "SUMMARY.md")]
    file: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let deviations = match &args.file {
        Some(file) => {
            let records = Record::all(&Ledger::open(&here::repo()?)?)?;
            Known::claims(&file.to_string_lossy(), &std::fs::read(file).at(file)?, &records)?
        }
        None => of_the_task()?,
    };
    if args.format.is_json() {
        output::json(&json!({ "deviations": deviations }))?;
    } else if deviations.is_empty() {
        say!("No deviations.");
    } else {
        deviations.iter().for_each(show);
    }
    Ok(ExitCode::SUCCESS)
}

fn of_the_task() -> anyhow::Result<Vec<Known>> {
    let inspector = here::inspector()?;
    let Some(active) = inspector.task() else {
        let last = Record::all(inspector.ledger())?.pop().unwrap_or_default();
        return Ok(Known::merged(&last, Vec::new()));
    };
    let contract = inspector
        .policy()
        .task
        .clone()
        .context("the task's contract cannot be read; see `rulekeep status`")?;
    let contract = rulekeep_core::contract::Contract { task_id: active.id.clone(), ..contract };
    Ok(task::deviations(inspector.repo(), &contract, &Record::of(inspector.ledger(), &active.id)?)?)
}

/// Prints a deviation, and under it where and why.
pub fn show(known: &Known) {
    let deviation = &known.deviation;
    let status = match (deviation.status, known.backed) {
        (_, Some(false)) => {
            format!(" {}", paint(BAD, "APPROVED is only a claim: the record does not have it"))
        }
        (_, Some(true)) if !deviation.approved_by.is_empty() => {
            format!(" APPROVED by {}", printable_line(&deviation.approved_by))
        }
        (Some(status), _) => format!(
            " {}",
            paint(CAUTION, format!("{} {}", status.name(), printable_line(&deviation.question_id)).trim())
        ),
        (None, _) => String::new(),
    };
    let security =
        if deviation.security { format!(" {}", paint(CAUTION, "[security]")) } else { String::new() };
    say!("{}{security}{status}", printable_line(&deviation.title()));
    let details = [
        ("at", &deviation.location),
        ("because", &deviation.reason),
        ("proposed", &deviation.proposed),
        ("follow-up", &deviation.follow_up),
    ];
    for (label, text) in details.into_iter().filter(|(_, text)| !text.is_empty()) {
        say!("  {} {}", paint(FAINT, format!("{label}:")), printable_line(text));
    }
}
