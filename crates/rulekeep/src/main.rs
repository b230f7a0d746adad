//! The `rulekeep` program.

#[macro_use]
mod output;

mod cli;
mod commands;
mod describe;
mod here;

use std::process::ExitCode;

fn main() -> ExitCode {
    cli::run().unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        ExitCode::from(output::FAILED)
    })
}
