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
    let repo = here::repo()?;
    if repo.lock().is_err_and(|error| error.is_read_only()) {
        return here::show(&rulekeep_gate::Request::CloseTask.receipt(), args.format);
    }
    let closing = task::close(&repo)?;
    if args.format.is_json() {
        output::json(&closing)?;
    } else {
        super::verify::show(&closing.verification);
        closing.summary.iter().for_each(|file| say!("Summary: {}", rulekeep_text::printable_line(file)));
        match &closing.archive {
            Some(folder) => say!("{} Commit {folder}/ with the change.", paint(GOOD, "Closed.")),
            None => say!("{} The task stays active.", paint(BAD, "Not closed.")),
        }
    }
    Ok(output::exit(closing.archive.is_none()))
}
