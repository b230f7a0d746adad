//! The frame of every page: one file, no script, no request, light and dark.
//!
//! Bodies are [`maud`] markup, which escapes what it is given. The frame's style sheet has colours as
//! variables (`--ink`, `--faint`, `--line`, `--card`, `--accent`, `--good`, `--warn`, `--bad`) and the
//! classes `hero`, `eyebrow`, `lede`, `card`, `columns`, `figures`, `note`, `faint`, `number` and `hidden`.

use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::error::{Error, InFile};
use crate::text;

const STYLE: &str = include_str!("frame.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; img-src data:";
const ICON: &str = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'%3E\
%3Cpath fill='%234f46e5' d='M8 0 15 3v5c0 4-3 7-7 8-4-1-7-4-7-8V3z'/%3E%3C/svg%3E";

/// A whole page.
pub struct Page<'a> {
    /// What the browser's tab says.
    pub title: &'a str,
    /// What kind of page it is, shown beside the name: `replay`, `report`.
    pub kind: &'a str,
    /// Style rules of its own.
    pub style: &'static str,
    /// The content, with one `h1`.
    pub main: Markup,
    /// Where the content came from.
    pub foot: Markup,
}

impl Page<'_> {
    /// The page as HTML, with control characters made visible.
    pub fn render(&self) -> String {
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    meta name="color-scheme" content="light dark";
                    title { (self.title) " · rulekeep " (self.kind) }
                    link rel="icon" href=(ICON);
                    style { (PreEscaped(STYLE)) (PreEscaped(self.style)) }
                }
                body {
                    header.brand {
                        svg viewBox="0 0 16 16" aria-hidden="true" {
                            path d="M8 0 15 3v5c0 4-3 7-7 8-4-1-7-4-7-8V3z" {}
                            path.tick d="m5 8 2.2 2.2L11.2 6" {}
                        }
                        b { "rulekeep" } " " span { (self.kind) }
                    }
                    main { (self.main) }
                    footer { (self.foot) }
                }
            }
        };
        rulekeep_text::printable(&page.0).into_owned()
    }
}

/// What a colour means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    /// Nothing to say.
    Plain,
    /// rulekeep stepped in.
    Accent,
    /// As it should be.
    Good,
    /// Worth a look.
    Warn,
    /// A rule is broken or lost.
    Bad,
}

impl Tone {
    /// The class that sets `--tone` and `--tint` on an element.
    pub fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Accent => "accent",
            Self::Good => "good",
            Self::Warn => "warn",
            Self::Bad => "bad",
        }
    }
}

/// A short label on a coloured ground.
pub fn badge(tone: Tone, label: &str) -> Markup {
    html! { span class={ "badge " (tone.class()) } { (label) } }
}

/// A large figure over its name. Put several in a `div.figures`.
pub fn figure(tone: Tone, value: &str, name: &str) -> Markup {
    html! { p class=(tone.class()) { b { (value) } " " span { (name) } } }
}

/// A box around a wide table, which scrolls on a phone and can be reached by keyboard.
pub fn scroller(label: &str, table: Markup) -> Markup {
    html! { div.scroller role="region" aria-label=(label) tabindex="0" { (table) } }
}

/// Someone's text as they laid it out, masked, and cut to `limit` characters with a note of how much is hidden.
pub fn excerpt(whole: &str, limit: usize) -> Markup {
    let masked = text::mask(whole);
    let (shown, hidden) = text::cut(&masked, limit);
    html! { (shown) (hidden_note(hidden)) }
}

pub(crate) fn hidden_note(characters: usize) -> Markup {
    html! { @if characters > 0 { " " span.cut { "… " (text::count(characters as u64, "more character")) " hidden" } } }
}

/// Saves a page, making its folder if need be.
pub fn write(path: &Path, html: &str) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).in_file(folder)?;
    std::fs::write(path, html).in_file(path)
}
