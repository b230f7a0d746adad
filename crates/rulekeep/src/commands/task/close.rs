use std::process::ExitCode;

use rulekeep_review::task;

use crate::here;
use crate::output::{self, BAD, FormatFlag, GOOD, paint};

/// Archive a task that has passed `task verify` on the current content
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let closing = task::close(&here::repo()?)?;
    if args.format.is_json() {
        output::json(&closing)?;
    } else {
        super::verify::show(&closing.verification);
        match &closing.archive {
            Some(folder) => say!("{} Commit {folder}/ with the change.", paint(GOOD, "Closed.")),
            None => say!("{} The task stays active.", paint(BAD, "Not closed.")),
        }
    }
    Ok(output::exit(closing.archive.is_none()))
}
