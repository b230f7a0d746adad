use std::process::ExitCode;

use rulekeep_gate::Env;
use rulekeep_store::ledger::LedgerEvent;
use rulekeep_store::pause::Pause;
use rulekeep_store::{Ledger, now};

use crate::here;
use crate::output::{self, FormatFlag};

const LONGEST_SECONDS: u64 = 24 * 3600;

/// Stop nothing for a set time
///
/// Calls are still recorded. It works even when the policy or rulekeep's records are damaged.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  rulekeep pause 10m\n  rulekeep pause --end")]
pub struct Args {
    /// How long, such as 90s, 10m or 2h; a plain number is minutes
    #[arg(default_value = "15m", value_parser = seconds)]
    time: u64,
    /// End the pause now
    #[arg(long)]
    end: bool,
    #[command(flatten)]
    format: FormatFlag,
}

fn seconds(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit.trim() {
        "s" | "sec" | "seconds" => Some(1),
        "" | "m" | "min" | "minutes" => Some(60),
        "h" | "hour" | "hours" => Some(3600),
        _ => None,
    };
    let seconds = number.parse::<u64>().ok().zip(scale).and_then(|(number, scale)| number.checked_mul(scale));
    seconds
        .filter(|seconds| *seconds <= LONGEST_SECONDS)
        .ok_or_else(|| "give a time such as 90s, 10m or 2h, of at most 24h".into())
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let repo = here::repo()?;
    let seconds = if args.end { 0 } else { args.time };
    let pause = Pause { from: now(), until: now() + seconds * 1000, by: Env::current().user };
    if seconds == 0 {
        Pause::end(&repo)?
    } else {
        pause.begin(&repo)?
    }

    let event = LedgerEvent::Paused { until: pause.until, by: pause.by };
    if let Err(error) = repo.lock().and_then(|_lock| Ledger::open(&repo)?.record(event)) {
        output::warning(&format!("this could not be recorded, and holds all the same: {error}"));
    }
    if args.format.is_json() {
        output::json(&serde_json::json!({ "paused": seconds > 0, "until": pause.until }))?;
    } else if seconds == 0 {
        say!("The rules hold again.");
    } else {
        say!("Paused for {}. `rulekeep pause --end` ends it sooner.", output::duration(seconds));
    }
    Ok(ExitCode::SUCCESS)
}
