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
    /// A contract, the id of one in .rulekeep/tasks/, a brief in Markdown, or feature_list.json
    file: PathBuf,
    #[command(flatten)]
    pick: super::PickFlags,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let (file, pick) = (task::locate(&repo, args.file), args.pick.into());
    let started = match task::start(&repo, &file, &pick) {
        Err(error) if error.is_read_only() && repo.lock().is_err() => {
            let (file, task, feature) = (here::folder()?.join(file), pick.task, pick.feature);
            return here::show(
                &rulekeep_gate::Request::StartTask { file, task, feature }.receipt(),
                args.format,
            );
        }
        started => started?,
    };
    if args.format.is_json() {
        return output::json(&started).map(|()| ExitCode::SUCCESS);
    }
    started.warnings.iter().for_each(|warning| output::warning(&printable_line(warning)));
    show::contract(&started.contract);
    show::not_understood(&started.not_understood);
    say!("\nStarted. The contract in force is {}.", printable_line(&started.file));
    if !started.dirty.is_empty() {
        say!("What was already changed ({}) does not count.", count(started.dirty.len(), "file"));
    }
    Ok(ExitCode::SUCCESS)
}
