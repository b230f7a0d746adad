//! One module per command. Each has an `Args`, whose doc comment is its help, and a `run`.

pub mod status;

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
    }
    "Rules and tasks" {
        Status => status,
    }
    "For the human" {
    }
    "For the agent" {
    }
    "Afterwards" {
    }
    "Other ways in" {
    }
}
