//! What commands print, and how they exit.

use std::fmt::{Arguments, Display};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use rulekeep_core::wording::count;
use rulekeep_text::printable;

/// The exit code when a rule is or would be broken.
pub const BROKEN: u8 = 1;
/// The exit code when the job could not be done.
pub const FAILED: u8 = 2;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const CAUTION: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

/// Prints a line. Colour is dropped for pipes and under `NO_COLOR`.
macro_rules! say {
    () => { $crate::output::line(format_args!("")) };
    ($($part:tt)*) => { $crate::output::line(format_args!($($part)*)) };
}

pub fn line(text: Arguments) {
    note(writeln!(anstream::stdout().lock(), "{text}"));
}

static LOST: OnceLock<String> = OnceLock::new();

fn note(written: std::io::Result<()>) {
    // A reader that has closed the pipe has all it wants.
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        LOST.get_or_init(|| error.to_string());
    }
}

/// Fails if some of the output could not be written, as on a full disk.
pub fn delivered() -> anyhow::Result<()> {
    LOST.get().map_or(Ok(()), |cause| Err(anyhow::anyhow!("cannot write to standard output: {cause}")))
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn warning(text: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", paint(CAUTION, "warning:"), printable(text));
}

pub fn error(text: &str) {
    let _ = writeln!(anstream::stderr(), "{} {}", paint(BAD, "error:"), printable(text));
}

pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let text = serde_json::to_string_pretty(value)?;
    note(writeln!(std::io::stdout().lock(), "{text}"));
    Ok(())
}

/// 1 if a rule is or would be broken, else 0.
pub fn exit(broken: bool) -> ExitCode {
    if broken { ExitCode::from(BROKEN) } else { ExitCode::SUCCESS }
}

/// The `--format` flag of every command that reports.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct FormatFlag {
    /// How to print the result
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
}

impl FormatFlag {
    pub fn is_json(self) -> bool {
        self.format == Format::Json
    }
}

/// `90 seconds`, `15 minutes`.
pub fn duration(seconds: u64) -> String {
    match seconds {
        0..120 => count(seconds as usize, "second"),
        _ => count(seconds.div_ceil(60) as usize, "minute"),
    }
}
