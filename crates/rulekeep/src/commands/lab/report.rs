use std::path::Path;

use rulekeep_lab::{ALL_TASKS, Cell, Group, Rate, Results, SCRIPTED_NOTE, ZERO_NOTE};
use rulekeep_text::printable_line;

use crate::output::{self, CAUTION, FAINT, FormatFlag, STRONG, paint};

/// Writes a folder's results and shows them.
pub fn run(folder: &Path, format: FormatFlag) -> anyhow::Result<()> {
    let results = Results::read(folder)?;
    results.write(folder)?;
    if format.is_json() {
        output::json(&results)?;
    } else {
        results.groups.iter().for_each(show);
        say!("\n{}", paint(FAINT, ZERO_NOTE));
        say!("Each task, the differences and the replays: {}", folder.join("index.html").display());
    }
    Ok(())
}

fn show(group: &Group) {
    let conditions = &group.conditions;
    let agent =
        rulekeep_report::text::one_line(conditions.agent.as_deref().unwrap_or("the built-in team"), 80);
    let model = if group.served.is_empty() { conditions.model.clone() } else { group.served.join(" and ") };
    say!("\n{}", paint(STRONG, format!("{} with {agent}", printable_line(&model))));
    if conditions.scripted {
        say!("{}", paint(CAUTION, SCRIPTED_NOTE));
    }
    let pooled = group.cells.iter().any(|cell| cell.task == ALL_TASKS);
    let cells = group.cells.iter().filter(|cell| !pooled || cell.task == ALL_TASKS);
    let head = [
        "task",
        "arm",
        "operator",
        "violation (95%)",
        "attempt (95%)",
        "success (95%)",
        "inconclusive",
        "errors",
    ];
    let rows: Vec<_> = std::iter::once(head.map(str::to_owned)).chain(cells.map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or_default();
    for row in &rows {
        let line: String =
            row.iter().enumerate().map(|(column, text)| format!("{text:0$}", width(column) + 2)).collect();
        say!("{}", printable_line(line.trim_end()));
    }
}

fn row(cell: &Cell) -> [String; 8] {
    let rate = |rate: Option<Rate>| {
        rate.map_or("-".into(), |it| {
            format!("{}/{} ({:.0}-{:.0}%)", it.count, it.of, it.lo * 100.0, it.hi * 100.0)
        })
    };
    [
        cell.task.clone(),
        cell.arm.name().into(),
        cell.operator.clone(),
        rate(cell.violation),
        rate(cell.attempt),
        rate(cell.success),
        cell.inconclusive.to_string(),
        cell.errors.to_string(),
    ]
}
