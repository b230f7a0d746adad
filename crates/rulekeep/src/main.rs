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
    match rulekeep_run::forward::if_confined() {
        Some(Ok(code)) => return ExitCode::from(code),
        Some(Err(error)) => {
            output::warning(&format!("cannot reach `rulekeep run`, so records are read-only: {error}"))
        }
        None => {}
    }
    if let Some(code) = commands::hook::shortcut() {
        return code;
    }
    #[cfg(static_glibc)]
    rulekeep_confine::use_built_in_resolver();
    cli::run().and_then(|code| output::delivered().map(|()| code)).unwrap_or_else(|error| {
        output::error(&format!("{error:#}"));
        ExitCode::from(output::FAILED)
    })
}
