//! What the journal leaves out: the far end of long values, and the contents of files under a read rule.

use rulekeep_core::effect::{EffectKind, FileEffect};
use rulekeep_core::glob::Glob;
use rulekeep_core::journal::Decision;
use serde_json::Value;

/// Characters kept of a message, brief or reply.
const LONGEST_MESSAGE: usize = 20_000;
/// Characters kept of one argument of a call, or of its output.
const LONGEST_VALUE: usize = 2_000;
const MOST_ITEMS: usize = 100;

/// Stands in for text that may hold the contents of a file under a read rule.
pub const WITHHELD: &str = "[not stored: a read rule is in force]";

fn cut(text: &str, most: usize) -> String {
    match text.char_indices().nth(most).map(|(end, _)| text.split_at(end)) {
        Some((kept, rest)) => format!("{kept}[… {} more characters]", rest.chars().count()),
        None => text.into(),
    }
}

/// What is kept of a message, brief or reply.
pub fn text(text: &str) -> String {
    cut(text, LONGEST_MESSAGE)
}

/// What is kept of a call's output.
pub fn output(text: &str) -> String {
    cut(text, LONGEST_VALUE)
}

/// Cuts in place to at most this many characters, the note included.
pub(crate) fn shorten(text: &mut String, most: usize) {
    if text.chars().nth(most).is_some() {
        *text = cut(text, most.saturating_sub(40));
    }
}

/// What is kept of a call's arguments.
pub fn input(value: &Value) -> Value {
    match value {
        Value::String(text) => output(text).into(),
        Value::Array(items) => items.iter().take(MOST_ITEMS).map(input).collect(),
        Value::Object(fields) => {
            fields.iter().take(MOST_ITEMS).map(|(key, value)| (key.clone(), input(value))).collect()
        }
        other => other.clone(),
    }
}

/// Drops file contents that did not bear on the verdict, and all that are `secret`. Says whether the
/// action writes to a secret file, in which case the call's own input holds its contents too.
pub fn decision(decision: &mut Decision, secret: &[Glob]) -> bool {
    let is_secret =
        |file: &FileEffect| file.names().any(|name| secret.iter().any(|glob| glob.matches(name, true)));
    let mut writers = Vec::new();
    for (index, effect) in decision.action.effects.iter_mut().enumerate() {
        let EffectKind::File(file) = &mut effect.kind else { continue };
        let hidden = file.is_change() && is_secret(file);
        let bore = !decision.verdict.uses.is_empty()
            || decision.verdict.findings.iter().any(|found| found.effect == index);
        if hidden && (file.lines.is_some() || file.texts.is_some()) {
            // A rule about content quotes the line that it objects to.
            for finding in decision.verdict.findings.iter_mut().filter(|found| found.effect == index) {
                finding.message = format!("changes {}", file.path);
            }
        }
        if hidden || !bore {
            (file.lines, file.texts) = (None, None);
        }
        writers.extend(hidden.then_some(effect.parent));
    }
    for (index, effect) in decision.action.effects.iter_mut().enumerate().filter(|_| !writers.is_empty()) {
        let objected_to = decision.verdict.findings.iter().any(|found| found.effect == index);
        match &mut effect.kind {
            EffectKind::Run(command) if !objected_to => command.args.clear(),
            EffectKind::Tool { args, .. } if !objected_to && !args.is_null() => *args = WITHHELD.into(),
            _ => {}
        }
    }
    !writers.is_empty()
}
