use std::process::ExitCode;

use super::approve::Which;

/// Say no to a question
///
/// The agent is told to back off, and what it has done of it blocks until it is undone.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    which: Which,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.which.answer(false, None)
}
