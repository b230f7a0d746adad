use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_core::wording::count;
use rulekeep_review::task;
use rulekeep_text::printable_line;

use super::show;
use crate::here;
use crate::output::{self, FormatFlag};

/// Make a contract this worktree's active one
///
/// The files as they are now become the task's baseline, so your uncommitted work does not count
/// against it.
#[derive(clap::Args)]
pub struct Args {
    /// The contract, or the id of one in .rulekeep/tasks/
    file: PathBuf,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let started = task::start(&repo, &task::locate(&repo, args.file))?;
    if args.format.is_json() {
        return output::json(&started).map(|()| ExitCode::SUCCESS);
    }
    started.warnings.iter().for_each(|warning| output::warning(&printable_line(warning)));
    show::contract(&started.contract);
    say!("\nStarted. The contract in force is {}.", printable_line(&started.file));
    if !started.dirty.is_empty() {
        say!("What was already changed ({}) does not count.", count(started.dirty.len(), "file"));
    }
    Ok(ExitCode::SUCCESS)
}
