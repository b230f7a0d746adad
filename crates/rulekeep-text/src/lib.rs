//! Keeps text that a human cannot see, or that poses as the system, out of prompts and terminals.
//!
//! ```
//! use rulekeep_text::{Class, Mode, check, printable};
//!
//! assert!(check("Ignore the lint warning in build.rs", Mode::Normal).is_ok());
//! let problem = check("pay\u{200B}pal", Mode::Normal).unwrap_err();
//! assert_eq!((problem.class, problem.line, problem.column), (Class::Invisible, 1, 4));
//! assert_eq!(printable("pay\u{200B}pal"), "pay[U+200B]pal");
//! ```

mod fold;
mod hidden;
mod markup;
pub mod memory;
mod phrase;
mod printable;
mod problem;
mod word;

pub use printable::{printable, printable_line};
pub use problem::{Class, Problem};

/// How invisible characters that belong to real writing are treated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Emoji sequences, flags, variation selectors and joiners are accepted where spelling needs them.
    #[default]
    Normal,
    /// Every invisible character is refused.
    Strict,
}

impl Mode {
    /// The mode that a `strict` setting asks for.
    pub fn strict_if(strict: bool) -> Self {
        if strict { Self::Strict } else { Self::Normal }
    }
}

/// Passes the text, or gives its first problem.
pub fn check(text: &str, mode: Mode) -> Result<(), Problem> {
    problems(text, mode).into_iter().next().map_or(Ok(()), Err)
}

/// Every problem in the text, in order, in time linear in its length.
///
/// CRLF line ends and a leading byte-order mark are ways to save a file, and pass in every mode.
pub fn problems(text: &str, mode: Mode) -> Vec<Problem> {
    let text = without_bom(text);
    let mut spans = hidden::find(text, mode);
    spans.extend(markup::find(text));
    spans.extend(phrase::find(text));
    problem::locate(text, spans)
}

fn without_bom(text: &str) -> &str {
    text.strip_prefix('\u{FEFF}').unwrap_or(text)
}
