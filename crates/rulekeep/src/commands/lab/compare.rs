use anyhow::{Context, bail};
use rulekeep_lab::stats::{self, Comparison, Pairs, Share, format_p};
use serde_json::json;

use crate::output::{self, FormatFlag};

/// The exact tests sum over every possible table.
const LARGEST: u64 = 10_000_000;
const FORMS: &str =
    "give two rates (9/14 4/15), the pairs that differ (0:7), or all pairs (BOTH:FIRST:SECOND:NEITHER)";

/// Compare two rates, or pairs of runs, with an interval and an exact test
#[derive(clap::Args)]
pub struct Args {
    /// Two rates (9/14 4/15), the pairs that differ (0:7), or all pairs (BOTH:FIRST:SECOND:NEITHER)
    #[arg(required = true, num_args = 1..=2)]
    counts: Vec<String>,
    #[command(flatten)]
    format: FormatFlag,
}

fn numbers(text: &str, separator: char) -> anyhow::Result<Vec<u64>> {
    let number = |part: &str| part.trim().parse().ok().filter(|number| *number <= LARGEST);
    let numbers = text.split(separator).map(number).collect::<Option<_>>();
    numbers.with_context(|| format!("cannot read {text:?}: {FORMS}, in whole numbers up to {LARGEST}"))
}

fn share(text: &str) -> anyhow::Result<Share> {
    let [hits, total] = numbers(text, '/')?[..] else { bail!("cannot read {text:?}: {FORMS}") };
    Share::new(hits, total).with_context(|| {
        format!("{text} is no rate: the total must be 1 or more, and no less than the count")
    })
}

pub fn run(args: &Args) -> anyhow::Result<()> {
    match &args.counts[..] {
        [first, second] => show(args, share(first)?.against(share(second)?), "Fisher"),
        counts => match numbers(&counts.concat(), ':')?[..] {
            [both, first, second, neither] => show(
                args,
                Pairs { both, first, second, neither }.compare().context("there are no pairs")?,
                "McNemar",
            ),
            // The pairs that differ decide the test, but not the size of the difference.
            [first, second] if args.format.is_json() => output::json(
                &json!({"diff": null, "lo": null, "hi": null, "p": stats::mcnemar(first, second)}),
            ),
            [first, second] => {
                say!("p = {} (McNemar's exact test)", format_p(stats::mcnemar(first, second)));
                Ok(())
            }
            _ => bail!(FORMS),
        },
    }
}

fn show(args: &Args, comparison: Comparison, test: &str) -> anyhow::Result<()> {
    if args.format.is_json() {
        return output::json(&comparison);
    }
    let Comparison { diff, lo, hi, p } = comparison;
    say!(
        "difference {diff:.3} ({lo:.3}, {hi:.3}), Newcombe's 95% interval\np = {} ({test}'s exact test)",
        format_p(p)
    );
    Ok(())
}
