use std::process::ExitCode;

use rulekeep_review::task::Pick;

mod abandon;
mod close;
mod halt;
mod history;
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
    Halt(halt::Args),
    History(history::Args),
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
        Verb::Halt(args) => halt::run(args),
        Verb::History(args) => history::run(args),
        Verb::Abandon(args) => abandon::run(args),
        Verb::Rollback(args) => rollback::run(args),
    }
}

/// Which part of a brief or a feature list is meant.
#[derive(clap::Args)]
struct PickFlags {
    /// Take only the brief's task with this number
    #[arg(long, value_name = "N", requires = "file")]
    task: Option<String>,
    /// The feature of feature_list.json that the task works on
    #[arg(long, value_name = "ID", requires = "file")]
    feature: Option<String>,
}

impl From<PickFlags> for Pick {
    fn from(PickFlags { task, feature }: PickFlags) -> Self {
        Self { task, feature }
    }
}
