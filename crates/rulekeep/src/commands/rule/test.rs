use std::process::ExitCode;

use rulekeep_core::wording::count;
use rulekeep_text::printable_line;

use crate::here;
use crate::output::{self, BAD, FormatFlag, GOOD, paint};

/// Try each rule on its `examples`, without running them
#[derive(clap::Args)]
pub struct Args {
    /// Only these rules
    ids: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let trials = rulekeep_review::test_rules(&here::repo()?, &args.ids)?;
    let failed = trials.iter().filter(|trial| !trial.ok).count();
    if args.format.is_json() {
        output::json(&serde_json::json!({"passed": failed == 0, "examples": trials}))?;
        return Ok(output::exit(failed > 0));
    }
    for trial in trials.iter().filter(|trial| !trial.ok) {
        let example = serde_json::to_string(&trial.example)?;
        say!(
            "{} {} should {} {}",
            paint(BAD, "fail:"),
            printable_line(&trial.rule),
            trial.expected,
            printable_line(&example)
        );
        trial.objections.iter().for_each(|objection| say!("  but it {}", printable_line(objection)));
    }
    match (trials.len(), failed) {
        (0, _) => say!("No rule has examples. Add `examples: {{stop: [...], pass: [...]}}` to one."),
        (1, 0) => say!("{} The one example holds.", paint(GOOD, "Passed.")),
        (all, 0) => say!("{} All {all} examples hold.", paint(GOOD, "Passed.")),
        (all, _) => say!("{} {failed} of {} did not hold.", paint(BAD, "Failed."), count(all, "example")),
    }
    Ok(output::exit(failed > 0))
}
