use std::process::ExitCode;

use rulekeep_core::facts::Coverage;
use rulekeep_gate::Env;
use rulekeep_gate::questions::Ruling;
use rulekeep_store::Ledger;
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, FormatFlag};

/// Say yes to a question
///
/// The approval covers the action that was asked about, once, unless a flag widens it.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rulekeep approve q3\n  rulekeep approve q3 --glob 'docs/**'")]
pub struct Args {
    #[command(flatten)]
    which: Which,
    /// Allow these paths for the rest of the task
    #[arg(long, conflicts_with = "always")]
    glob: Option<String>,
    /// Allow all that the rule asks about, for the rest of the task or run
    #[arg(long, visible_alias = "run")]
    always: bool,
}

/// What `approve` and `reject` share.
#[derive(clap::Args)]
pub struct Which {
    /// The questions' ids, or `all`
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Who decides, for the record [default: you]
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    args.which.answer(true, args.glob.map(Coverage::Glob).or(args.always.then_some(Coverage::Rule)))
}

impl Which {
    pub fn answer(self, approved: bool, covers: Option<Coverage>) -> anyhow::Result<ExitCode> {
        let repo = here::repo()?;
        let _lock = repo.lock()?;
        let mut ledger = Ledger::open(&repo)?;
        let all = || ledger.state().questions.iter().map(|question| question.id.clone()).collect();
        let ids = if self.ids == ["all"] { all() } else { self.ids };
        let ruling = Ruling { approved, covers, by: self.by.unwrap_or_else(|| Env::current().user) };
        let verb = if approved { "Approved" } else { "Rejected" };
        let mut answered = Vec::new();
        for id in &ids {
            let question = ruling.apply(&mut ledger, id)?;
            if !self.format.is_json() {
                say!("{verb} {}: {}", question.id, printable_line(&question.summary));
            }
            answered.push(question);
        }
        if self.format.is_json() {
            output::json(
                &serde_json::json!({ "questions": answered, "approved": approved, "by": ruling.by }),
            )?;
        } else if ids.is_empty() {
            say!("No question waits.");
        }
        Ok(ExitCode::SUCCESS)
    }
}
