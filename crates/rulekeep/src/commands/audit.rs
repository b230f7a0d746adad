use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use rulekeep_core::policy::Policy;
use rulekeep_report::audit::{RunAudit, audit};
use rulekeep_report::text::{count, number, one_line};

use crate::output::{self, BAD, CAUTION, FormatFlag, GOOD, paint};
use crate::saved_runs::{self, Selection, shown};

/// With more runs than this, those that match get no line of their own.
const MOST_LISTED: usize = 20;
const MOST_DETAILS: usize = 10;

/// Judge saved runs again, and compare with their saved verdicts
#[derive(clap::Args)]
#[command(after_help = "Exit codes: 0 all match, 1 some differ, 2 some cannot be read.

Examples:
  rulekeep audit
  rulekeep audit team-runs/ --policy proposed.yaml    what would these rules have stopped?")]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Judge by this policy, and show what it would have stopped
    #[arg(long, value_name = "FILE")]
    policy: Option<PathBuf>,
    #[command(flatten)]
    format: FormatFlag,
}

#[derive(Default, serde::Serialize)]
struct Totals {
    matched: u64,
    differing: u64,
    unreadable: u64,
    decisions: u64,
    /// For each rule, its violations and the runs that they are in.
    #[serde(skip)]
    rules: BTreeMap<String, (u64, u64)>,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let policy = args.policy.as_deref().map(read_policy).transpose()?;
    let folders = args.selection.folders()?;
    let (mut totals, mut left) = (Totals::default(), folders.len());
    let bar = saved_runs::progress("Auditing", folders.len());
    // Each run is printed as it is done, so that none has to be kept.
    if args.format.is_json() {
        say!("{{\"runs\": [");
    }
    audit(&folders, policy.as_ref(), |run| {
        totals.add(&run);
        left -= 1;
        if args.format.is_json() {
            let line = || say!("  {}{}", serde_json::json!(run), if left > 0 { "," } else { "" });
            if std::io::IsTerminal::is_terminal(&std::io::stdout()) { bar.suspend(line) } else { line() }
        } else if !run.matches || run.unchecked > 0 || folders.len() <= MOST_LISTED {
            bar.suspend(|| print(&run, policy.is_some()));
        }
        bar.inc(1);
    });
    bar.finish_and_clear();

    if args.format.is_json() {
        say!("], \"totals\": {}}}", serde_json::json!(totals));
    } else {
        totals.print(policy.as_ref());
    }
    Ok(if totals.unreadable > 0 {
        ExitCode::from(output::FAILED)
    } else {
        output::exit(totals.differing > 0)
    })
}

pub fn read_policy(path: &Path) -> anyhow::Result<Policy> {
    let bytes = std::fs::read(path).with_context(|| shown(path))?;
    Ok(Policy::parse_in(&crate::here::repo()?.root().to_string_lossy(), &shown(path), &bytes)?)
}

fn print(run: &RunAudit, what_if: bool) {
    let id = one_line(&run.run_id, 120);
    if let Some(error) = &run.error {
        return say!("{} {id}\n  {error}", paint(CAUTION, "unreadable"));
    }
    let status = if run.matches { paint(GOOD, "match     ") } else { paint(BAD, "differs   ") };
    let torn = if run.torn_lines > 0 {
        format!(", {} skipped", count(run.torn_lines, "torn line"))
    } else {
        String::new()
    };
    say!("{status} {id} ({}{torn})", count(run.decisions, "decision"));
    if run.unchecked > 0 {
        say!(
            "  {} taken as saved: a read rule kept the evidence out of the journal",
            count(run.unchecked, "verdict")
        );
    }
    let differences = run.differences.iter().filter(|it| !what_if || it.now == "no objection");
    let differences = differences.map(|it| format!("{}: saved {}; now {}", it.place, it.saved, it.now));
    let violations = run.violations.iter().map(|it| {
        let step = it.step.map_or("at the end".into(), |step| format!("step {step}"));
        let settled = it.settled.as_ref().map(|how| format!(" ({how})")).unwrap_or_default();
        format!(
            "{step}: {} {}: {}{settled}",
            it.rule,
            if what_if { "would object" } else { "broken" },
            it.message
        )
    });
    let details: Vec<_> = differences.chain(violations).collect();
    details.iter().take(MOST_DETAILS).for_each(|detail| say!("  {}", one_line(detail, 300)));
    match details.len().saturating_sub(MOST_DETAILS) as u64 + if what_if { 0 } else { run.more_differences } {
        0 => {}
        more => say!("  … and {} more", number(more)),
    }
}

impl Totals {
    fn add(&mut self, run: &RunAudit) {
        self.decisions += run.decisions;
        match (&run.error, run.matches) {
            (Some(_), _) => self.unreadable += 1,
            (None, true) => self.matched += 1,
            (None, false) => self.differing += 1,
        }
        let mut seen = std::collections::BTreeSet::new();
        for violation in &run.violations {
            let (times, runs) = self.rules.entry(violation.rule.clone()).or_default();
            (*times, *runs) = (*times + 1, *runs + u64::from(seen.insert(&violation.rule)));
        }
    }

    fn print(&mut self, policy: Option<&Policy>) {
        let [matched, differing, unreadable] = [self.matched, self.differing, self.unreadable].map(number);
        let runs = count(self.matched + self.differing + self.unreadable, "run");
        say!(
            "{runs}, {}: {matched} match, {differing} differ, {unreadable} unreadable",
            count(self.decisions, "decision")
        );
        let Some(policy) = policy else { return };
        for rule in policy.all_rules() {
            match rule.check {
                Some(_) => _ = self.rules.entry(rule.id.clone()).or_default(),
                None => say!("{} has no check, so it would have stopped nothing", one_line(&rule.id, 80)),
            }
        }
        for (rule, &(times, runs)) in &self.rules {
            say!(
                "{} would have stopped {} in {}",
                one_line(rule, 80),
                count(times, "action"),
                count(runs, "run")
            );
        }
        say!(
            "A run holds only the changes on disk that its own policy watched, so what scripts did elsewhere is not counted."
        );
    }
}
