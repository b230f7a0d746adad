use std::process::ExitCode;

use crate::output::{self, FormatFlag};

/// Show what is in force, and the next step
#[derive(Default, clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let version = env!("CARGO_PKG_VERSION");
    if args.format.is_json() {
        output::json(&serde_json::json!({ "version": version }))?;
    } else {
        say!("rulekeep {version}");
    }
    Ok(output::exit(false))
}
