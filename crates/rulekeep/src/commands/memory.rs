use std::io::Read;
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_core::text_file;
use rulekeep_store::memory::{Entry, Error, Memory, Pick, Target, View};
use rulekeep_text::memory::Refusal;
use serde_json::json;

use crate::here;
use crate::output::{self, FormatFlag};

/// Save notes for later runs, checked for hidden text
///
/// Notes about the project are kept in .rulekeep/memory.md, and notes about the person in
/// .rulekeep/user.md. Those that pass the text check are put before the agent when a run starts.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rulekeep memory add \"Tests need a running Postgres\"
  rulekeep memory add --user \"Prefers short answers\"
  rulekeep memory replace Postgres \"Tests start their own Postgres\"
  rulekeep memory remove --entry 2")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Use the notes about the person instead of those about the project
    #[arg(long, global = true)]
    user: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the entries, and how much room is left
    Show {
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Append an entry
    Add {
        /// The entry, or - to read it from standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Put new text in the place of a whole entry
    #[command(allow_missing_positional = true)]
    Replace {
        #[command(flatten)]
        which: Which,
        /// The new entry, or - to read it from standard input
        text: String,
        #[command(flatten)]
        format: FormatFlag,
    },
    /// Take an entry out
    Remove {
        #[command(flatten)]
        which: Which,
        #[command(flatten)]
        format: FormatFlag,
    },
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct Which {
    /// Text that only this entry holds
    part: Option<String>,
    /// The entry's number, as `memory show` gives it
    #[arg(long, value_name = "NUMBER")]
    entry: Option<usize>,
}

impl Which {
    fn pick(&self) -> Pick<'_> {
        self.entry.map_or_else(|| Pick::Holding(self.part.as_deref().unwrap_or_default()), Pick::Number)
    }
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (repo, settings) = (here::repo()?, here::policy()?.memory);
    let open = |target| Memory::open(&repo, &settings, target);
    let memory = open(if args.user { Target::User } else { Target::Project });
    let (changed, done, format) = match args.action {
        Action::Show { format } => {
            let targets = if args.user { &[Target::User][..] } else { &Target::ALL };
            return show(
                &targets.iter().map(|&target| open(target).read()).collect::<Result<Vec<_>, _>>()?,
                format,
            );
        }
        Action::Add { text, format } => (memory.add(&entry(text)?), "Saved in", format),
        Action::Replace { which, text, format } => {
            (memory.replace(which.pick(), &entry(text)?), "Replaced in", format)
        }
        Action::Remove { which, format } => (memory.remove(which.pick()), "Removed from", format),
    };
    match &changed {
        Ok(view) if format.is_json() => output::json(&json!({ "changed": true, "memory": view }))?,
        Ok(view) => say!("{done} {} ({} of {} characters).", view.file, view.used, view.limit),
        Err(Error::Refused { refusal, view }) if format.is_json() => {
            output::json(
                &json!({ "changed": false, "error": refusal.to_string(), "problem": problem(refusal), "memory": view }),
            )?;
        }
        Err(refused @ Error::Refused { .. }) => output::error(&refused.to_string()),
        Err(Error::Store(_)) => {}
    }
    match changed {
        Err(Error::Store(error)) => Err(error.into()),
        changed => Ok(output::exit(changed.is_err())),
    }
}

fn entry(text: String) -> anyhow::Result<String> {
    if text != "-" {
        return Ok(text);
    }
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    text_file::decode_exactly(&bytes).context("standard input")
}

fn problem(refusal: &Refusal) -> serde_json::Value {
    let Refusal::Text(problem) = refusal else { return serde_json::Value::Null };
    let code_point = format!("U+{:04X}", problem.code_point);
    json!({ "class": problem.class.name(), "line": problem.line, "column": problem.column, "code_point": code_point })
}

fn show(views: &[View], format: FormatFlag) -> anyhow::Result<ExitCode> {
    if format.is_json() {
        output::json(&json!({ "files": views }))?;
    } else {
        views.iter().for_each(|view| say!("{view}"));
    }
    if views.iter().flat_map(|view| &view.entries).any(|entry| matches!(entry, Entry::Withheld(_))) {
        output::warning(
            "no agent is given a withheld entry. Correct it in the file, or use `rulekeep memory remove --entry N`.",
        );
    }
    Ok(ExitCode::SUCCESS)
}
