//! Makes any text safe to show to a person or a model.

use std::borrow::Cow;
use std::fmt::Write;

use crate::problem::Class;
use crate::{Mode, hidden, markup};

/// The text with hidden characters named by code point and chat-template markup left out.
///
/// Newlines, tabs and real writing stay as they are. Of a run of hidden characters only the first is
/// named, so what they spell cannot be read back.
pub fn printable(text: &str) -> Cow<'_, str> {
    let mut spans = hidden::find(text, Mode::Normal);
    spans.extend(markup::find(text));
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    spans.sort_by_key(|span| span.bytes.start);
    let mut shown = String::with_capacity(text.len());
    let mut at = 0;
    for span in spans {
        // Hidden characters inside markup go with it.
        let Some(before) = text.get(at..span.bytes.start) else { continue };
        shown.push_str(before);
        at = span.bytes.end;
        let mut chars = text[span.bytes].chars();
        let first = chars.next().map_or(0, u32::from);
        let _ = match (span.class, chars.count()) {
            (Class::Markup, _) => write!(shown, "[template markup]"),
            (_, 0) => write!(shown, "[U+{first:04X}]"),
            (_, more) => write!(shown, "[U+{first:04X} and {more} more]"),
        };
    }
    shown.push_str(&text[at..]);
    Cow::Owned(shown)
}

/// Like [`printable`], for a name or a cell that must stay on one line: line ends and tabs are escaped.
pub fn printable_line(text: &str) -> Cow<'_, str> {
    let shown = printable(text);
    if shown.contains(['\n', '\t']) {
        return Cow::Owned(shown.replace('\r', "\\r").replace('\n', "\\n").replace('\t', "\\t"));
    }
    shown
}
