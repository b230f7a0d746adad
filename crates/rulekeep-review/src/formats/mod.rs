//! A [`Report`] for pull requests and code scanners. In each format, users' text stays text.

mod github;
mod markdown;
mod sarif;

pub use github::github;
pub use markdown::markdown;
use rulekeep_core::wording::count;
pub use sarif::sarif;

use crate::{Finding, Report, Severity};

/// The verdict's figures in one line: `1 blocking finding, 2 warnings; 3 paths in scope, …`.
pub fn tally(report: &Report) -> String {
    let nouns =
        [(Severity::Block, "blocking finding"), (Severity::Warn, "warning"), (Severity::Note, "note")];
    let counts = nouns
        .into_iter()
        .map(|(severity, noun)| (report.count(severity), noun))
        .filter(|(number, _)| *number > 0);
    let findings: Vec<String> = counts.map(|(number, noun)| count(number, noun)).collect();
    let findings = if findings.is_empty() { "no findings".to_owned() } else { findings.join(", ") };
    let Some(base) = &report.compared_with else { return findings };
    let (inside, off, forbidden) = (report.in_scope.len(), report.off_scope.len(), report.forbidden.len());
    match inside + off + forbidden {
        0 => format!("{findings}; nothing differs from {base}"),
        _ => format!(
            "{findings}; {} in scope, {off} off scope, {forbidden} forbidden, compared with {base}",
            count(inside, "path")
        ),
    }
}

/// The message, with who waived it.
pub fn headline(finding: &Finding) -> String {
    match &finding.waived_by {
        Some(by) => format!("{} (waived by {by})", finding.message),
        None => finding.message.clone(),
    }
}

/// The message, the rule's words and the advice, a line each.
fn explanation(finding: &Finding) -> String {
    let rule = (!finding.text.is_empty()).then(|| format!("The rule: {}", finding.text));
    let advice = (!finding.advice.is_empty() && finding.waived_by.is_none()).then(|| finding.advice.clone());
    let lines: Vec<String> = [headline(finding)].into_iter().chain(rule).chain(advice).collect();
    lines.iter().map(|line| rulekeep_text::printable_line(line)).collect::<Vec<_>>().join("\n")
}
