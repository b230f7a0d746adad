//! Effects and verdicts in a few words, safe for a terminal.

use rulekeep_core::command;
use rulekeep_core::effect::{EffectKind, Op};
use rulekeep_core::verdict::Level;
use rulekeep_text::printable_line;

use crate::output::{BAD, CAUTION, GOOD, paint};

const LONGEST_LINE: usize = 110;

pub fn level(level: Level) -> String {
    let style = match level {
        Level::Allow => GOOD,
        Level::Warn | Level::Ask => CAUTION,
        Level::Deny => BAD,
    };
    paint(style, level.name())
}

pub fn effect(kind: &EffectKind) -> String {
    let (verb, what) = match kind {
        EffectKind::File(file) => (op(file.op), file.path.clone()),
        EffectKind::Run(run) => ("run", command::display(run)),
        EffectKind::Tool { name, .. } => ("call", name.clone()),
        EffectKind::Network { host } => ("reach", host.clone().unwrap_or_else(|| "an unnamed host".into())),
        EffectKind::Install(install) => {
            ("install", format!("{} {}", install.ecosystem, install.packages.join(" ")))
        }
        EffectKind::Handoff { to } => ("hand to", to.clone()),
        EffectKind::Reply { text } => ("reply", text.clone()),
        EffectKind::Milestone { changes, .. } => {
            ("carry", rulekeep_core::wording::count(changes.len(), "changed file"))
        }
        EffectKind::Unknown { reason } => ("unknown", reason.clone()),
    };
    format!("{verb:<7} {}", line(&what))
}

fn op(op: Op) -> &'static str {
    match op {
        Op::Read => "read",
        Op::Create => "create",
        Op::Modify => "modify",
        Op::Delete => "delete",
    }
}

/// Any text as one short line.
pub fn line(text: &str) -> String {
    let whole = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let start: String = whole.chars().take(LONGEST_LINE).collect();
    format!("{}{}", printable_line(&start), if start.len() < whole.len() { "…" } else { "" })
}
