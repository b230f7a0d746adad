use std::process::ExitCode;
use std::time::Duration;

use rulekeep_review::formats;
use rulekeep_review::task::{self, Verification};
use rulekeep_text::printable_line;

use crate::output::{self, BAD, FAINT, FormatFlag, GOOD, paint};
use crate::{findings, here};

/// Run the acceptance commands, and check the task's change
///
/// A pass is tied to the content that it ran on: any later edit calls for another.
#[derive(clap::Args)]
pub struct Args {
    /// How long each command may take
    #[arg(long, value_name = "SECONDS", default_value_t = task::DEFAULT_TIME_LIMIT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let announce = |command: &str| {
        if !args.format.is_json() {
            say!("{}", paint(FAINT, format!("Running {}", printable_line(command))));
        }
    };
    let verification = task::verify(&here::repo()?, Duration::from_secs(args.timeout), announce)?;
    if args.format.is_json() {
        output::json(&verification)?;
    } else {
        show(&verification);
        if verification.passed {
            say!("{} Close the task with `rulekeep task close`.", paint(GOOD, "Verified."));
        } else {
            say!("{}", paint(BAD, "Not verified."));
        }
        verification.receipt.iter().for_each(|receipt| say!("{receipt}"));
    }
    Ok(output::exit(!verification.passed))
}

pub(super) fn show(verification: &Verification) {
    for ran in &verification.commands {
        let command = printable_line(&ran.command);
        if ran.passed {
            say!(
                "{} `{command}` {}",
                paint(GOOD, "pass:"),
                paint(FAINT, format!("({:.1} s)", ran.milliseconds as f64 / 1000.0))
            );
        } else {
            say!("{} `{command}` {}", paint(BAD, "fail:"), printable_line(&ran.failure));
            let plain = anstream::adapter::strip_str(&ran.output).to_string();
            plain.lines().for_each(|line| say!("  {}", rulekeep_text::printable(line)));
        }
    }
    if let Some(why) = &verification.stale {
        say!("{} {}. Run `rulekeep task verify`.", paint(BAD, "stale:"), printable_line(why));
    }
    say!();
    if !verification.deviations.is_empty() {
        say!("Deviations:");
        verification.deviations.iter().for_each(crate::commands::deviations::show);
        say!();
    }
    findings::show_findings(&verification.check);
    say!("Change: {}.", printable_line(&formats::tally(&verification.check)));
    if !verification.questions.is_empty() {
        say!("Waiting for a human: {}. See `rulekeep questions`.", verification.questions.join(", "));
    }
}
