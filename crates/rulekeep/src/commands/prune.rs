use std::process::ExitCode;
use std::time::SystemTime;

use rulekeep_report::prune::{Limits, old_runs, remove_unused_copies};
use rulekeep_report::text::{count, number, one_line};

use crate::output::{self, FormatFlag};
use crate::{here, saved_runs};

/// Remove old runs; nothing else ever does
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("limit").required(true).multiple(true))]
#[command(after_help = "Examples:\n  rulekeep prune --older-than 90d --dry-run\n  rulekeep prune --keep 200")]
pub struct Args {
    /// Runs with no event since then: 90d, 12w or 2026-01-31
    #[arg(long, value_name = "WHEN", value_parser = saved_runs::moment, group = "limit")]
    older_than: Option<SystemTime>,
    /// Leave the latest N runs, however old
    #[arg(long, value_name = "N", group = "limit")]
    keep: Option<usize>,
    /// Also remove runs that left a rule broken, after which `restore` cannot undo them
    #[arg(long)]
    broken_too: bool,
    /// Only say what would go
    #[arg(short = 'n', long)]
    dry_run: bool,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let limits =
        Limits { before: args.older_than, keep: args.keep.unwrap_or(0), broken_too: args.broken_too };
    let (going, spared): (Vec<_>, Vec<_>) =
        old_runs(&repo.runs_dir(), limits)?.into_iter().partition(|run| run.spared.is_none());
    for run in going.iter().filter(|_| !args.dry_run) {
        // One at a time, so that no hook waits long.
        run.remove(&repo, &repo.lock()?)?;
    }
    let copies =
        if args.dry_run || going.is_empty() { 0 } else { remove_unused_copies(&repo, &repo.lock()?)? };

    if args.format.is_json() {
        output::json(&serde_json::json!({ "dry_run": args.dry_run, "removed": going, "spared": spared }))?;
        return Ok(ExitCode::SUCCESS);
    }
    for run in going.iter().filter(|_| args.dry_run).chain(&spared) {
        let fate = run.spared.map_or("would go".into(), |why| format!("stays: {why}"));
        say!("{} {fate}", one_line(&run.run_id, 120));
    }
    let kilobytes = number((going.iter().map(|run| run.bytes).sum::<u64>() + copies).div_ceil(1000));
    say!(
        "{} {} ({kilobytes} kB).",
        if args.dry_run { "Would remove" } else { "Removed" },
        count(going.len() as u64, "run")
    );
    Ok(ExitCode::SUCCESS)
}
