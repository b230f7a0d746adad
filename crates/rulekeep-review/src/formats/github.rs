//! Workflow commands, which GitHub shows as annotations on a pull request.

use rulekeep_text::printable_line;

use super::{explanation, tally};
use crate::{Finding, Report, Severity};

fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(&printable_line(text)).replace(':', "%3A").replace(',', "%2C")
}

fn annotation(finding: &Finding) -> String {
    let level = match finding.severity {
        Severity::Block => "error",
        Severity::Warn => "warning",
        Severity::Note => "notice",
    };
    let properties = [
        finding.path.as_ref().map(|path| format!("file={}", property(path))),
        finding.line.map(|line| format!("line={line}")),
        finding.column.map(|column| format!("col={column}")),
        Some(format!("title={}", property(&format!("rulekeep {}", finding.rule)))),
    ];
    format!(
        "::{level} {}::{}",
        properties.into_iter().flatten().collect::<Vec<_>>().join(","),
        data(&explanation(finding))
    )
}

/// One command per finding, warning and claim, and then the verdict.
pub fn github(report: &Report) -> String {
    let aside =
        |level: &str, text: &str| format!("::{level} title=rulekeep::{}", data(&printable_line(text)));
    let mut lines: Vec<String> = report.findings.iter().map(annotation).collect();
    lines.extend(report.warnings.iter().map(|warning| aside("warning", warning)));
    lines.extend(report.claims.iter().map(|claim| {
        aside("notice", &format!("The change claims that {} approved: {}", claim.by, claim.what))
    }));
    lines.push(format!(
        "rulekeep: {}: {}",
        if report.blocks() { "blocked" } else { "passed" },
        printable_line(&tally(report))
    ));
    lines.join("\n")
}
