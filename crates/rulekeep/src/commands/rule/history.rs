use std::process::ExitCode;

use rulekeep_core::policy::Rule;
use rulekeep_store::ledger::LedgerEvent;
use rulekeep_store::{Ledger, Repo};
use rulekeep_text::printable_line;

use crate::output::{self, FAINT, FormatFlag, STRONG, paint};
use crate::{describe, here};

/// Show every rule that was added, said, kept or lifted here, oldest first
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(serde::Serialize)]
struct Entry {
    /// Milliseconds since 1970.
    at: u64,
    how: String,
    by: String,
    rule: Rule,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let entries = entries(&here::repo()?)?;
    if args.format.is_json() {
        output::json(&serde_json::json!({"history": entries}))?;
    } else if entries.is_empty() {
        say!("No rule has been added, said or lifted here. Edits by hand are in git's history.");
    }
    for Entry { at, how, by, rule } in entries.iter().filter(|_| !args.format.is_json()) {
        let time = jiff::Timestamp::from_millisecond(i64::try_from(*at)?)?.strftime("%Y-%m-%d %H:%M UTC");
        let (id, by) =
            (paint(STRONG, printable_line(&rule.id)), paint(FAINT, format!("by {}", printable_line(by))));
        say!(
            "{}  {:8} {id}  \"{}\"  {by}",
            paint(FAINT, time),
            printable_line(how),
            describe::line(&rule.text)
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// The rules that a human took out of the policy file.
pub fn lifted(repo: &Repo) -> anyhow::Result<Vec<Rule>> {
    Ok(entries(repo)?.into_iter().filter(|entry| entry.how == "lifted").map(|entry| entry.rule).collect())
}

fn entries(repo: &Repo) -> anyhow::Result<Vec<Entry>> {
    let _lock = repo.lock_to_read();
    let of_rules = Ledger::open(repo)?.entries()?.into_iter().filter_map(|entry| match entry.event {
        LedgerEvent::Rule { how, rule, by } => Some(Entry { at: entry.at, how, by, rule: *rule }),
        _ => None,
    });
    Ok(of_rules.collect())
}
