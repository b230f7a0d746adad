//! The deviations in a task's SUMMARY.md, as a YAML list or as a Markdown section.

mod headed;
mod listed;

use rulekeep_core::deviation::Deviation;

use crate::Error;
use crate::saved::Saved;

/// What a new summary says of its task.
#[derive(Clone, Copy, Debug, Default)]
pub struct Header<'a> {
    /// The task's id.
    pub task_id: &'a str,
    /// The plan's phase.
    pub phase: Option<&'a str>,
    /// The plan's number.
    pub plan: Option<&'a str>,
}

/// Where the summary of a task with this brief goes. `02-03-PLAN.md` has `02-03-SUMMARY.md`. Any other
/// has `SUMMARY.md`, or `ID-SUMMARY.md` if that is another task's or a book's table of contents.
/// `read` gives a file's bytes if it exists.
pub fn beside(brief: &str, task_id: &str, read: impl Fn(&str) -> Option<Vec<u8>>) -> String {
    let (folder, name) = brief.split_at(brief.rfind('/').map_or(0, |slash| slash + 1));
    if let Some(stem) = name.strip_suffix("PLAN.md") {
        return format!("{folder}{stem}SUMMARY.md");
    }
    let (plain, own) = (format!("{folder}SUMMARY.md"), format!("{folder}{task_id}-SUMMARY.md"));
    let is_taken = |bytes: Vec<u8>| {
        let text = Saved::read(&plain, &bytes).map(|saved| saved.unix_text()).unwrap_or_default();
        let links = text.lines().filter(|line| line.trim_end().ends_with(".md)")).count();
        let owner = text.lines().next().and_then(|line| line.strip_prefix(listed::TITLE));
        owner.is_some_and(|owner| owner != task_id) || links * 3 > text.lines().count()
    };
    if read(&own).is_some() || read(&plain).is_some_and(is_taken) { own } else { plain }
}

/// The deviations that a summary claims. An approval among them proves nothing by itself.
pub fn read(file: &str, bytes: &[u8]) -> Result<Vec<Deviation>, Error> {
    let text = Saved::read(file, bytes)?.unix_text();
    let mut found = listed::read(file, &text)?;
    for deviation in headed::read(file, &text)? {
        if !found.iter().any(|known| known.is_same_as(&deviation)) {
            found.push(deviation);
        }
    }
    Ok(found)
}

/// The summary with the recorded deviations in its YAML list. An entry for the same deviation is
/// replaced, and all other text stays as it is.
pub fn write(
    file: &str,
    existing: Option<&[u8]>,
    header: Header<'_>,
    recorded: &[Deviation],
) -> Result<Vec<u8>, Error> {
    let saved = existing.map(|bytes| Saved::read(file, bytes)).transpose()?.unwrap_or_default();
    Ok(saved.encode(&listed::write(file, &saved, header, recorded)?))
}
