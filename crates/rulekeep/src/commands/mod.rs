//! One module per command. Each has an `Args`, whose doc comment is its help, and a `run`.

pub mod accept;
pub mod approve;
pub mod ask;
pub mod audit;
pub mod check;
pub mod completions;
pub mod demo;
pub mod deviate;
pub mod deviations;
pub mod disown;
pub mod doctor;
pub mod exec;
pub mod explain;
pub mod export;
pub mod hook;
pub mod import;
pub mod init;
pub mod lab;
pub mod log;
pub mod man;
pub mod mcp;
pub mod memory;
pub mod pause;
pub mod proxy;
pub mod prune;
pub mod questions;
pub mod reject;
pub mod replay;
pub mod report;
pub mod restore;
pub mod rule;
pub mod run;
pub mod scan;
pub mod schema;
pub mod status;
pub mod task;
pub mod uninstall;

macro_rules! commands {
    ($($title:literal { $($variant:ident => $module:ident,)* })*) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($($variant($module::Args),)*)*
        }

        /// The headings of `--help`, each with its commands.
        pub const GROUPS: &[(&str, &[&str])] = &[$(($title, &[$(stringify!($module)),*])),*];

        impl Command {
            pub fn run(self) -> anyhow::Result<std::process::ExitCode> {
                match self {
                    $($(Self::$variant(args) => $module::run(args),)*)*
                }
            }
        }
    };
}

commands! {
    "Set up" {
        Demo => demo,
        Init => init,
        Doctor => doctor,
        Schema => schema,
        Uninstall => uninstall,
        Completions => completions,
        Man => man,
    }
    "Rules and tasks" {
        Status => status,
        Rule => rule,
        Explain => explain,
        Scan => scan,
        Check => check,
        Task => task,
    }
    "For the human" {
        Questions => questions,
        Approve => approve,
        Reject => reject,
        Accept => accept,
        Pause => pause,
    }
    "For the agent" {
        Ask => ask,
        Deviate => deviate,
        Restore => restore,
        Disown => disown,
        Exec => exec,
        Memory => memory,
    }
    "Afterwards" {
        Log => log,
        Deviations => deviations,
        Replay => replay,
        Report => report,
        Audit => audit,
        Import => import,
        Export => export,
        Prune => prune,
    }
    "Other ways in" {
        Run => run,
        Hook => hook,
        Mcp => mcp,
        Proxy => proxy,
        Lab => lab,
    }
}
