//! Prints the report of `check` or `scan` in the format asked for.

use rulekeep_review::{Finding, Report, Severity, formats};
use rulekeep_text::printable_line;

use crate::output::{self, BAD, CAUTION, FAINT, GOOD, paint};

/// Findings listed under one rule as text; the other formats have them all.
const MOST_SHOWN: usize = 20;

/// The `--format` flag of the commands that report findings.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct FormatFlag {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
    Github,
    Sarif,
}

impl FormatFlag {
    pub fn print(self, report: &Report) -> anyhow::Result<()> {
        match self.format {
            Format::Text => {
                show_findings(report);
                let verdict = if report.blocks() { paint(BAD, "Blocked") } else { paint(GOOD, "Passed") };
                say!("{verdict}: {}.", printable_line(&formats::tally(report)));
            }
            Format::Json => output::json(report)?,
            Format::Markdown => say!("{}", formats::markdown(report)),
            Format::Github => say!("{}", formats::github(report)),
            Format::Sarif => output::json(&formats::sarif(report))?,
        }
        Ok(())
    }
}

/// The findings under their rules, and what is left to a human.
pub fn show_findings(report: &Report) {
    report.warnings.iter().for_each(|warning| output::warning(&rulekeep_text::printable(warning)));
    let mut groups: Vec<Vec<&Finding>> = Vec::new();
    for finding in &report.findings {
        let is_alike = |other: &Finding| {
            (&other.rule, &other.text, other.severity) == (&finding.rule, &finding.text, finding.severity)
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(finding),
            None => groups.push(vec![finding]),
        }
    }
    groups.iter().for_each(|group| show_group(group));
    let claims = report.claims.iter().map(|claim| format!("{} approved: {}", claim.by, claim.what));
    show_list("The change claims, with nothing to verify it, that:", claims);
    show_list("For a human to confirm:", report.for_reviewer.iter().cloned());
}

fn show_group(group: &[&Finding]) {
    let Some(first) = group.first() else { return };
    let style = match first.severity {
        Severity::Block => BAD,
        Severity::Warn => CAUTION,
        Severity::Note => FAINT,
    };
    let (id, text) =
        (paint(FAINT, format!("({})", printable_line(&first.rule))), printable_line(first.text.trim()));
    say!("{} {}", paint(style, format!("{}:", first.severity.name())), format!("{text} {id}").trim_start());
    for finding in group.iter().take(MOST_SHOWN) {
        let place = match (&finding.path, finding.line) {
            (Some(path), Some(line)) => format!("{path}:{line}:{}: ", finding.column.unwrap_or(1)),
            _ => String::new(),
        };
        say!("  {}", printable_line(&(place + &formats::headline(finding))));
    }
    if group.len() > MOST_SHOWN {
        say!("  and {} more", group.len() - MOST_SHOWN);
    }
    if !first.advice.is_empty() && first.waived_by.is_none() {
        say!("  {}", paint(FAINT, printable_line(&first.advice)));
    }
    say!();
}

/// A heading and its items, if there are any.
pub fn show_list(heading: &str, items: impl Iterator<Item = String>) {
    let lines: Vec<String> = items.map(|item| format!("  {}", printable_line(&item))).collect();
    if !lines.is_empty() {
        say!("{heading}\n{}\n", lines.join("\n"));
    }
}
