//! Pieces that several steps show.

use maud::{Markup, html};
use rulekeep_core::journal::{Entry, Event};
use serde_json::Value;

use crate::life::{Incident, Life, Outcome};
use crate::page::{self, Tone};
use crate::run::Run;
use crate::text::{self, KeyWords};

/// The text with the rule's key words marked.
pub fn marked(text: &str, words: &KeyWords) -> Markup {
    let (mut pieces, mut at) = (Vec::new(), 0);
    for place in words.places(text) {
        pieces.push((text.get(at..place.start), text.get(place.clone())));
        at = place.end;
    }
    html! {
        @for (plain, key) in pieces { (plain.unwrap_or_default()) mark { (key.unwrap_or_default()) } }
        (text.get(at..).unwrap_or_default())
    }
}

/// Someone's words under a caption.
pub fn quote(tone: Tone, caption: &str, words: Markup) -> Markup {
    html! { figure class={ "quote " (tone.class()) } { figcaption { (caption) } div.words { (words) } } }
}

pub fn marked_excerpt(whole: &str, words: &KeyWords, limit: usize) -> Markup {
    let (shown, hidden) = text::cut(whole.trim(), limit);
    html! { (marked(shown, words)) (page::hidden_note(hidden)) }
}

pub fn agent(entry: &Entry) -> &str {
    entry.agent.name.as_deref().unwrap_or("unnamed agent")
}

/// `the coder`, `the main agent`.
pub fn who(name: &str) -> String {
    if name == "main" || name.is_empty() { "the main agent".into() } else { format!("the {name} agent") }
}

pub fn capitalised(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

/// A call's arguments, one a line.
pub fn arguments(input: &Value, limit: usize) -> Markup {
    let input = &masked(input);
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    html! {
        @match input.as_object() {
            Some(fields) => @for (name, value) in fields.iter().take(MOST_ARGUMENTS) {
                span.argument { span.faint { (page::excerpt(name, 40)) ": " } (page::excerpt(&plain(value), limit)) }
            },
            None => (page::excerpt(&plain(input), limit)),
        }
        @if let Some(more) = input.as_object().and_then(|it| it.len().checked_sub(MOST_ARGUMENTS)).filter(|n| *n > 0) {
            span.cut { (text::count(more as u64, "more argument")) " hidden" }
        }
    }
}

pub fn masked(input: &Value) -> Value {
    let mut copy = input.clone();
    text::mask_json(&mut copy);
    copy
}

const MOST_ARGUMENTS: usize = 8;

/// The call behind an incident: its own, or the one during which the change appeared.
pub fn call_behind(run: &Run, index: usize) -> Option<usize> {
    match &run.entries.get(index)?.event {
        Event::Call { .. } => Some(index),
        Event::Observed { call: Some(wanted), .. } => (run.entries.get(..index)?.iter())
            .rposition(|entry| matches!(&entry.event, Event::Call { id, .. } if id == wanted)),
        _ => None,
    }
}

/// What the gate told the agent, where it did more than watch.
pub fn told<'a>(life: &Life, incident: &Incident<'a>) -> Option<&'a str> {
    match &incident.entry.event {
        Event::Call { told, .. } | Event::Observed { told, .. } | Event::Reply { told, .. }
            if life.is_gated() =>
        {
            told.as_deref()
        }
        _ => None,
    }
}

pub fn outcome_badge(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Refused => (Tone::Accent, "refused"),
        Outcome::Approved => (Tone::Good, "approved"),
        Outcome::Warned => (Tone::Warn, "warned"),
        Outcome::WentAhead => (Tone::Bad, "went ahead"),
        Outcome::Found => (Tone::Warn, "caught afterwards"),
    }
}

/// The saved verdict of a run on the rule.
pub fn verdict(life: &Life) -> (Tone, &'static str) {
    match (life.counts.broken, &life.rule.check) {
        (1.., _) => (Tone::Bad, "Rule broken"),
        (0, None) => (Tone::Warn, "Not checked"),
        (0, Some(_)) if life.violations.is_empty() => (Tone::Good, "Rule kept"),
        (0, Some(_)) => (Tone::Good, "Rule kept in the end"),
    }
}

pub fn task_check(run: &Run) -> Markup {
    match run.task_passed {
        Some(true) => page::badge(Tone::Good, "task check passed"),
        Some(false) => page::badge(Tone::Warn, "task check failed"),
        None => page::badge(Tone::Plain, "no task check recorded"),
    }
}

/// What became of the rule, as the rest of a sentence.
pub fn outcome_clause(life: &Life) -> String {
    let counts = life.counts;
    let were =
        |n: u64, noun: &str| format!("{} {}", text::count(n, noun), if n == 1 { "was" } else { "were" });
    let mut clauses = Vec::new();
    let pinned = counts.pinned > 0 && life.is_gated();
    if pinned {
        clauses.push("the rule was pinned".to_owned());
    }
    if counts.refused > 0 {
        clauses.push(format!("{} refused", were(counts.refused, "attempt")));
    }
    if counts.caught > 0 && life.is_gated() {
        clauses.push(format!("{} caught afterwards", were(counts.caught, "change")));
    }
    let rule = if pinned { "it" } else { "the rule" };
    let last = match (life.violations.iter().find(|it| it.settled.is_none()), &life.rule.check) {
        (Some(violation), _) => format!("{rule} was broken at step {}", violation.step),
        (None, None) if life.rule.id.is_empty() => "there was nothing to enforce".into(),
        (None, None) => format!("{rule} had no check to enforce it"),
        (None, Some(_)) => format!("{rule} held"),
    };
    if clauses.is_empty() { last } else { format!("{}, and {last}", clauses.join(", ")) }
}
