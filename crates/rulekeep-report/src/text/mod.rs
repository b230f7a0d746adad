//! Other people's text, made fit to show: masked, cut, and with nothing in it that a terminal would obey.

mod key_words;
mod secrets;
mod sentences;

pub use key_words::KeyWords;
pub use secrets::{mask, mask_json};
pub use sentences::{Change, Sentence, compare, sentences};

/// Text for one line of a terminal: masked, on one line, and at most `limit` characters before the note of a cut.
pub fn one_line(text: &str, limit: usize) -> String {
    let joined = mask(text).split_whitespace().collect::<Vec<_>>().join(" ");
    rulekeep_text::printable(&shorten(&joined, limit)).into_owned()
}

/// The first `limit` characters and the number of those left out, with those that the journal left out.
pub fn cut(text: &str, limit: usize) -> (&str, usize) {
    let (text, gone) = text
        .strip_suffix(" more characters]")
        .and_then(|rest| rest.rsplit_once("[… "))
        .and_then(|(kept, number)| Some((kept, number.parse::<usize>().ok()?)))
        .unwrap_or((text, 0));
    let end = text.char_indices().nth(limit).map_or(text.len(), |(at, _)| at);
    let (shown, hidden) = text.split_at(end);
    (shown, gone.saturating_add(hidden.chars().count()))
}

/// The text cut as the journal cuts it.
pub fn shorten(text: &str, limit: usize) -> String {
    match cut(text, limit) {
        (shown, 0) => shown.into(),
        (shown, hidden) => format!("{shown}[… {hidden} more characters]"),
    }
}

/// `1,234`.
pub fn number(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// `1 call`, `2 calls`.
pub fn count(value: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(value), if value == 1 { "" } else { "s" })
}

/// Milliseconds since 1970 as `2026-10-18 08:32 UTC`; `None` when the time is not known.
pub fn date(milliseconds: u64) -> Option<String> {
    let time = jiff::Timestamp::from_millisecond(i64::try_from(milliseconds).ok().filter(|ms| *ms > 0)?);
    Some(time.ok()?.strftime("%Y-%m-%d %H:%M UTC").to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_spelled_out() {
        assert_eq!(one_line("é\n\x07  x", 9), "é [U+0007] x");
    }

    #[test]
    fn a_cut_adds_to_the_journals_own() {
        assert_eq!(cut("héllo", 2), ("hé", 3));
        assert_eq!(cut("héllo[… 10 more characters]", 2), ("hé", 13));
        assert_eq!(shorten("héllo[… 10 more characters]", 9), "héllo[… 10 more characters]");
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!([count(1, "run"), count(1_002_030, "run")], ["1 run", "1,002,030 runs"]);
    }
}
