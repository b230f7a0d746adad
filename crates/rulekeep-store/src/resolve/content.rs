//! The lines and texts of a change, for the rules that look at content.

use std::path::Path;
use std::time::Duration;

use rulekeep_core::effect::{FileEffect, Lines, Texts};
use rulekeep_core::intent::Content;
use rulekeep_core::policy::Policy;
use similar::{ChangeTag, TextDiff};

/// Past this the diff is coarser, and never wrong about what is new.
const DIFF_PATIENCE: Duration = Duration::from_millis(200);
const LARGEST_TEXT: u64 = 16 << 20;

/// A regular file's text; empty for anything else, since opening a pipe would wait for ever.
pub(super) fn read_text(path: &Path) -> String {
    let is_text = path.metadata().is_ok_and(|entry| entry.is_file() && entry.len() <= LARGEST_TEXT);
    let bytes = is_text.then(|| std::fs::read(path).ok()).flatten().unwrap_or_default();
    String::from_utf8_lossy(&bytes).into_owned()
}

/// What a write leaves in a file, if that can be told.
pub fn text_after(before: &str, content: &Content) -> Option<String> {
    match content {
        Content::Whole(text) => Some(text.clone()),
        Content::Append(text) => Some([before, text].concat()),
        Content::Replace { old, new, .. } if old.is_empty() && before.is_empty() => Some(new.clone()),
        Content::Replace { old, new, all } => {
            // Edit tools match across either kind of line end.
            let before = if before.contains(old) { before.into() } else { before.replace("\r\n", "\n") };
            let found = !old.is_empty() && before.contains(old);
            found.then(|| before.replacen(old, new, if *all { usize::MAX } else { 1 }))
        }
        Content::CopyOf(source) => source.is_file().then(|| read_text(source)),
        Content::Patch(_) | Content::Committed => None,
    }
}

/// Gives a change the lines and texts that the policy needs of it. `false` if it needs some that are unknown.
pub fn fill_content(
    policy: &Policy,
    file: &mut FileEffect,
    before: impl FnOnce() -> String,
    after: impl FnOnce(&str) -> Option<String>,
) -> bool {
    let needs: Vec<_> = file.aliases.iter().chain([&file.path]).map(|name| policy.needs(name)).collect();
    let (lines, texts) = (needs.iter().any(|needs| needs.lines), needs.iter().any(|needs| needs.texts));
    if !lines && !texts {
        return true;
    }
    let before = before();
    let Some(after) = after(&before) else { return false };
    file.lines = lines.then(|| changed_lines(&before, &after));
    file.texts = texts.then_some(Texts { before, after });
    true
}

fn changed_lines(before: &str, after: &str) -> Lines {
    let (old, new): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let mut lines = Lines::default();
    for change in TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new).iter_all_changes() {
        match change.tag() {
            ChangeTag::Insert => lines.added.push(change.value().to_owned()),
            ChangeTag::Delete => lines.removed.push(change.value().to_owned()),
            ChangeTag::Equal => {}
        }
    }
    lines
}
