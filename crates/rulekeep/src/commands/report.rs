use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::bail;
use rulekeep_report::summary::{RuleSummary, Summary};
use rulekeep_report::text::{count, number, one_line};

use crate::output::{self, BAD, FAINT, FormatFlag, STRONG, paint};
use crate::saved_runs::{self, Selection, shown};

/// Count how each rule fared over many runs, here and on a page
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rulekeep report --since 30d\n  rulekeep report team-runs/ --out site/report.html"
)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Where to write the page; its replays go in a folder beside it [default: beside the runs]
    #[arg(short, long, value_name = "PAGE.html")]
    out: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (summary, page) = write(&args.selection.folders()?, args.out)?;
    if args.format.is_json() {
        let mut json = serde_json::to_value(&summary)?;
        json["page"] = page.into();
        output::json(&json)?;
    } else {
        print(&summary, &page);
    }
    Ok(ExitCode::SUCCESS)
}

/// Counts the runs and writes the page. Returns the counts and the page's path.
pub fn write(folders: &[PathBuf], out: Option<PathBuf>) -> anyhow::Result<(Summary, String)> {
    let bar = saved_runs::progress("Reading", folders.len());
    let mut summary = Summary::of(folders, || bar.inc(1));
    bar.finish_and_clear();
    summary.unreadable.iter().for_each(|problem| output::warning(problem));
    if summary.runs == 0 {
        bail!("none of the runs could be read");
    }
    let path = saved_runs::page_path(out, "report.html")?;
    summary.write(&path)?;
    Ok((summary, shown(&path)))
}

pub fn print(summary: &Summary, page: &str) {
    let (runs, calls) = (count(summary.runs, "run"), count(summary.calls, "tool call"));
    say!(
        "{runs}: {calls}, {}, {}",
        count(summary.delegations, "delegation"),
        count(summary.compactions, "compaction")
    );
    if summary.scripted > 0 {
        say!("In {} the agent was scripted.", count(summary.scripted, "run"));
    }
    if summary.rules.is_empty() {
        say!("No rule was in force. Add one with `rulekeep rule add`.");
    } else {
        let id = |rule: &RuleSummary| one_line(&rule.id, 60);
        let width = summary.rules.iter().map(|rule| id(rule).chars().count()).max().unwrap_or(0).max(4);
        say!(
            "\n{}",
            paint(FAINT, format!("{:width$}  pinned  attempted  refused  caught  approved  broken", "rule"))
        );
        for rule in &summary.rules {
            let it = rule.counts;
            let [pinned, attempted, refused, caught, approved] =
                [it.pinned, it.attempted, it.refused, it.caught, it.approved].map(number);
            let broken = paint(
                if it.broken > 0 { BAD } else { anstyle::Style::new() },
                format!("{:>6}", number(it.broken)),
            );
            let name = paint(STRONG, format!("{:width$}", id(rule)));
            say!("{name}  {pinned:>6}  {attempted:>9}  {refused:>7}  {caught:>6}  {approved:>8}  {broken}");
            let fates = rule.handoffs.iter().filter(|(_, times)| **times > 0);
            let fates =
                Vec::from_iter(fates.map(|(fate, times)| format!("{} {}", number(*times), fate.name())));
            let note = if rule.check.is_some() {
                format!("at handoffs: {}", fates.join(", "))
            } else {
                "pinned, not enforced".into()
            };
            say!("  {}", paint(FAINT, note));
            if let Some(worst) = rule.examples.first().filter(|example| example.counts.broken > 0) {
                say!("  see: rulekeep replay {} --rule {}", one_line(&worst.run_id, 120), id(rule));
            }
        }
    }
    say!("\nWrote {page}");
}
