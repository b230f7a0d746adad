//! The command line: parsing, and the grouped help.

use std::fmt::Write;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};

use crate::commands::{Command, GROUPS};
use crate::output::{STRONG, paint};

const EXAMPLES: &str =
    "  rulekeep demo                                 see a rule hold, in a scratch repository
  rulekeep init                                 guard the agents used in this repository
  rulekeep rule add \"Don't touch migrations/\"   say a rule once
  rulekeep explain --shell 'rm -rf build'       ask what would happen";

/// Keeps the rules you give coding agents on disk, and makes them hold
#[derive(clap::Parser)]
#[command(name = "rulekeep", version, max_term_width = 100, disable_help_subcommand = true)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

/// The whole command line, for parsing, completions and the man page.
pub fn definition() -> clap::Command {
    let cli = Cli::command();
    let mut template = String::from("{about}\n\n{usage-heading} {usage}\n");
    for (title, names) in GROUPS.iter().filter(|(_, names)| !names.is_empty()) {
        let _ = writeln!(template, "\n{}", paint(STRONG, format!("{title}:")));
        for name in *names {
            let about = cli.find_subcommand(name).and_then(clap::Command::get_about);
            let _ = writeln!(template, "  {name:<11} {}", about.map(ToString::to_string).unwrap_or_default());
        }
    }
    cli.help_template(format!("{template}\n{}", closing_help()))
}

/// What follows the list of commands, in `--help` and in the man page.
pub fn closing_help() -> String {
    let exit_codes = "Exit codes: 0 fine, 1 a rule is or would be broken, 2 could not do the job.";
    format!("{}\n{EXAMPLES}\n\n{exit_codes}\nEach command has its own --help.", paint(STRONG, "Examples:"))
}

pub fn run() -> anyhow::Result<ExitCode> {
    match Cli::from_arg_matches(&definition().get_matches())?.command {
        Some(command) => command.run(),
        None => crate::commands::status::run(Default::default()),
    }
}
