use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_gate::Request;

use crate::here;
use crate::output::FormatFlag;

/// Undo an agent's changes that break a rule
///
/// Each file goes back to what it was just before the change, in the worktree and in git's index.
/// What is there now is saved first, and the command says where. Nobody else's work is touched.
#[derive(clap::Args)]
pub struct Args {
    /// Only these files or folders
    paths: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    here::submit(&Request::Restore { paths: here::absolute(args.paths)? }, args.format)
}
