//! A comment for a pull request, or a job's summary.

use rulekeep_text::printable_line;

use super::{headline, tally};
use crate::Report;

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_ROWS: usize = 50;
const LONGEST_CELL: usize = 300;

/// Text that renders as itself. What stands between backticks is shown as code.
fn escaped(text: &str) -> String {
    let text: String = printable_line(text).chars().take(LONGEST_CELL).collect();
    let is_balanced = text.matches('`').count().is_multiple_of(2);
    let (mut out, mut in_code) = (String::new(), false);
    for c in text.chars() {
        match c {
            '`' if is_balanced => {
                out.push_str(if in_code { "</code>" } else { "<code>" });
                in_code = !in_code;
            }
            // An empty comment keeps GitHub from notifying whoever has that name.
            '@' => out.push_str("@<!-- -->"),
            '<' | '>' | '&' | '|' | '*' | '_' | '[' | ']' | '\\' | '`' | '~' | '#' | '$' => {
                out.push_str(&format!("&#{};", c as u32))
            }
            _ => out.push(c),
        }
    }
    out
}

fn section(page: &mut Vec<String>, heading: &str, rows: impl ExactSizeIterator<Item = String>) {
    let more = rows.len().saturating_sub(MOST_ROWS);
    if rows.len() > 0 {
        page.push(format!("\n{heading}"));
        page.extend(rows.take(MOST_ROWS));
        page.extend((more > 0).then(|| format!("\n… and {more} more.")));
    }
}

/// The verdict, the findings as a table, and what is left to the reviewer.
pub fn markdown(report: &Report) -> String {
    let mut page = vec![format!("### rulekeep: {}\n", if report.blocks() { "blocked" } else { "passed" })];
    let tasks = report.tasks.iter().map(|task| format!("Task `{task}`. "));
    page.push(escaped(&format!("{}Found {}.", tasks.collect::<String>(), tally(report))));
    let rows = report.findings.iter().map(|finding| {
        let cells =
            [finding.severity.name(), &format!("`{}`", finding.rule), &headline(finding), &finding.text]
                .map(escaped);
        format!("| {} |", cells.join(" | "))
    });
    section(&mut page, "| Severity | Rule | Finding | The rule says |\n|---|---|---|---|", rows);
    let claims = report
        .claims
        .iter()
        .map(|claim| format!("- {}", escaped(&format!("{} approved: {}", claim.by, claim.what))));
    section(
        &mut page,
        "**Claimed approvals.** They come with the change, and nothing has verified them.\n",
        claims,
    );
    section(
        &mut page,
        "**For the reviewer**\n",
        report.for_reviewer.iter().map(|item| format!("- [ ] {}", escaped(item))),
    );
    section(
        &mut page,
        "**About the rules**\n",
        report.warnings.iter().map(|warning| format!("- {}", escaped(warning))),
    );
    page.join("\n")
}
