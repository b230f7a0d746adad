use std::process::ExitCode;

use rulekeep_gate::Request;

use crate::here;
use crate::output::FormatFlag;

/// Put a question to the user
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rulekeep ask 'The fix needs a new e-mail template' --glob 'app/mail/**'")]
pub struct Args {
    /// What is needed, and why
    reason: String,
    /// Paths to be allowed for the rest of the task
    #[arg(long = "glob", visible_alias = "path", alias = "write", value_name = "GLOB")]
    globs: Vec<String>,
    /// A command to be allowed once
    #[arg(long, value_name = "COMMAND")]
    shell: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    here::submit(&Request::Ask { reason: args.reason, globs: args.globs, command: args.shell }, args.format)
}
