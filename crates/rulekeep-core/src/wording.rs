//! Small pieces of the sentences that users and agents read.

/// The items in backticks, separated by commas.
pub(crate) fn quoted<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect::<Vec<_>>().join(", ")
}

/// The first line of the text, cut to a length that fits in a message.
pub fn excerpt(text: &str) -> String {
    const LIMIT: usize = 120;
    let text = text.trim();
    let shown: String = text.lines().next().unwrap_or_default().chars().take(LIMIT).collect();
    if shown.len() < text.len() { shown + "…" } else { shown }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
