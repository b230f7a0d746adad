use std::path::PathBuf;
use std::process::ExitCode;

use rulekeep_gate::Request;

use crate::here;
use crate::output::FormatFlag;

/// Say that a reported change was not the agent's
///
/// The files stay as they are, hold no stop, and are shown to the user once.
#[derive(clap::Args)]
pub struct Args {
    /// Only these files or folders
    paths: Vec<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    here::submit(&Request::Disown { paths: here::absolute(args.paths)? }, args.format)
}
