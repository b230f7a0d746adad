use std::process::ExitCode;

use rulekeep_core::{contract, policy};

/// Print the JSON Schema of the policy or of a contract, for editors
#[derive(clap::Args)]
pub struct Args {
    /// Which file it describes
    #[arg(value_enum, default_value = "policy")]
    file: File,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum File {
    Policy,
    Contract,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let schema = match args.file {
        File::Policy => policy::SCHEMA,
        File::Contract => contract::SCHEMA,
    };
    say!("{}", schema.trim_end());
    Ok(ExitCode::SUCCESS)
}
