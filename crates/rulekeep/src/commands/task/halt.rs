use std::process::ExitCode;

use rulekeep_gate::Request;

use crate::here;
use crate::output::FormatFlag;

/// Stop with the task undone, and say why
///
/// The agent may then end its turn while checks still fail. The user gets the reason, and their next
/// message takes the task up again.
#[derive(clap::Args)]
pub struct Args {
    /// What stands in the way
    #[arg(required = true)]
    reason: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    here::submit(&Request::Halt { reason: args.reason.join(" ") }, args.format)
}
