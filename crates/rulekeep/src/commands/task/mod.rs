use std::process::ExitCode;

mod abandon;
mod close;
mod new;
mod rollback;
mod show;
mod start;
mod status;
mod verify;

/// Bound a task with a contract, and see it through
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rulekeep task new login-401 --allow 'app/**/login*.py'\n  \
    rulekeep task start .rulekeep/tasks/login-401.yaml\n  rulekeep task verify && rulekeep task close")]
pub struct Args {
    #[command(subcommand)]
    verb: Verb,
}

#[derive(clap::Subcommand)]
enum Verb {
    New(new::Args),
    Start(start::Args),
    Show(show::Args),
    Status(status::Args),
    Verify(verify::Args),
    Close(close::Args),
    Abandon(abandon::Args),
    Rollback(rollback::Args),
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    match args.verb {
        Verb::New(args) => new::run(args),
        Verb::Start(args) => start::run(args),
        Verb::Show(args) => show::run(args),
        Verb::Status(args) => status::run(args),
        Verb::Verify(args) => verify::run(args),
        Verb::Close(args) => close::run(args),
        Verb::Abandon(args) => abandon::run(args),
        Verb::Rollback(args) => rollback::run(args),
    }
}
