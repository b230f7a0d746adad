//! The `rulekeep` program.

#[macro_use]
mod output;

mod cli;
mod commands;
mod describe;
mod findings;
mod here;
mod saved_runs;
mod setup;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Some(code) = commands::hook::shortcut() {
        return code;
    }
    cli::run().unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        ExitCode::from(output::FAILED)
    })
}
