use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode};

use anyhow::Context;
use rulekeep_core::command::quote;
use rulekeep_gate::{Env, Request};

use crate::here;

/// Run a command that a rule requires, and record that it passed
///
/// For hosts that do not report a command's exit status. It exits as the command did.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rulekeep exec -- make lint")]
pub struct Args {
    /// The command; a single argument is read as shell text
    #[arg(required = true, trailing_var_arg = true, allow_hyphen_values = true)]
    command: Vec<String>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let command = match args.command.as_slice() {
        [text] => text.clone(),
        words => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
    };
    let status = Command::new("sh").args(["-c", &command]).status().context("cannot start `sh`")?;
    if !status.success() {
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
        return Ok(ExitCode::from(code as u8));
    }
    let outcome = rulekeep_gate::submit(&Env::current(), &here::folder()?, &Request::Exec { command })?;
    say!("rulekeep: {}", outcome.text);
    Ok(ExitCode::SUCCESS)
}
