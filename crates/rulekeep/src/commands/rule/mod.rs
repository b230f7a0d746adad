//! `rulekeep rule`

mod add;
mod confirm;
mod history;
pub mod import;
mod keep;
mod lift;
mod list;
mod model;
mod policy_file;
mod test;

use std::process::ExitCode;

/// Add, import, list and lift rules, in your own words
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    Add(add::Args),
    Import(import::Args),
    List(list::Args),
    Test(test::Args),
    Keep(keep::Args),
    Lift(lift::Args),
    History(history::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.verb {
        Verb::Add(args) => add::run(args),
        Verb::Import(args) => import::run(args),
        Verb::List(args) => list::run(args),
        Verb::Test(args) => test::run(args),
        Verb::Keep(args) => keep::run(args),
        Verb::Lift(args) => lift::run(args),
        Verb::History(args) => history::run(args),
    }
}
