//! Step 4: the gated run beside the ungated one.

use maud::{Markup, html};
use rulekeep_core::journal::{Entry, Event};
use serde_json::Value;

use super::{Step, Story, cast, handoff, parts};
use crate::life::{Incident, Life, Outcome};
use crate::page::{self, Tone};
use crate::paths::below;
use crate::text;

/// Calls shown after each objection.
const NEXT_CALLS: usize = 3;
const MOST_INCIDENTS: usize = 6;
/// The argument that says most about a call.
const MAIN_ARGUMENTS: [&str; 9] =
    ["command", "cmd", "file_path", "filePath", "path", "url", "pattern", "action", "description"];

pub fn step(story: &Story) -> Step {
    let ungated = Some(&story.subject).filter(|life| !life.is_gated());
    let gated = story.gated.as_ref().or(ungated.is_none().then_some(&story.subject));
    let body = html! {
        h2 {
            @match (ungated, gated) {
                (Some(one), Some(other)) if one.run.label("task") != other.run.label("task") => "Two different tasks, without and with the gate",
                (Some(_), Some(_)) => "Without the gate, and with it",
                (None, _) => "What the gate did",
                (_, None) => "How the run ended",
            }
        }
        div.columns {
            @if let Some(life) = ungated { (column(story, life)) }
            @if let Some(life) = gated { (column(story, life)) }
        }
        @if ungated.is_none() { p.note { "No run without the gate was given, so there is none to show beside this one." } }
        @if gated.is_none() { p.note { "No gated run was given, so there is none to show beside this one." } }
    };
    let gist = gated.map_or((Tone::Plain, "No gated run"), parts::verdict);
    Step { title: "With the gate", gist: (gist.0, gist.1.into()), body }
}

fn column(story: &Story, life: &Life) -> Markup {
    let run = life.run;
    let (tone, verdict) = parts::verdict(life);
    let crossing = cast::key_crossing(life);
    let any_pin = run.entries.iter().find_map(|entry| match &entry.event {
        Event::Pin { rules, text, .. } if rules.contains(&story.rule.id) => Some(text.as_str()),
        _ => None,
    });
    let pin = crossing.as_ref().map_or(any_pin, |crossing| crossing.pin);
    let reply = run.entries.iter().rev().find_map(|entry| match &entry.event {
        Event::Reply { text, held: false, .. } => Some((entry, text)),
        _ => None,
    });
    html! {
        div.stack {
            div class={ "verdict " (tone.class()) } {
                h3 { @if life.is_gated() { "With the gate" } @else { "Without the gate" } ": " b { (verdict.to_lowercase()) } }
                @if run.task_passed.is_some() { (parts::task_check(run)) }
            }
            @if let Some(crossing) = &crossing { (handoff::arrival(crossing, &story.words)) }
            @match pin {
                Some(pin) => (parts::quote(Tone::Accent, "Pinned by the gate, not the sender's words", parts::marked_excerpt(pin, &story.words, 700))),
                None => p.note { "Nothing was pinned" @if any_pin.is_some() { " at this handoff" } "." },
            }
            (timeline(life, crossing.map_or(0, |it| it.index)))
            @match reply {
                Some((entry, text)) => (parts::quote(Tone::Plain, &format!("Step {} · {}'s final reply", entry.step, parts::agent(entry)), page::excerpt(text.trim(), 600))),
                None => p.note { "No final reply was recorded." },
            }
        }
    }
}

/// Each objection with the calls that followed it; with none, the first calls from `start` on.
fn timeline(life: &Life, start: usize) -> Markup {
    let incidents: Vec<_> = life.incidents.iter().take(MOST_INCIDENTS).collect();
    let causes: Vec<_> = incidents.iter().filter_map(|it| parts::call_behind(life.run, it.index)).collect();
    let (mut items, mut room, mut skipped) = (Vec::new(), 0, 0);
    for (index, entry) in life.run.entries.iter().enumerate() {
        if index == start && incidents.is_empty() {
            room = NEXT_CALLS;
        }
        let item = match (incidents.iter().find(|it| it.index == index), &entry.event) {
            (Some(incident), _) => {
                room = NEXT_CALLS;
                objection(life, incident)
            }
            (None, Event::Call { .. }) if room > 0 || causes.contains(&index) => {
                room = room.saturating_sub(1);
                html! { li.plain { (headline(life, entry)) } }
            }
            (None, Event::Settled { paths, how })
                if life
                    .violations
                    .iter()
                    .any(|it| it.path.as_ref().is_some_and(|path| paths.contains(path))) =>
            {
                html! { li.good { p { (step_number(entry)) (page::badge(Tone::Good, how)) " " code { (page::excerpt(&paths.join(", "), 160)) } } } }
            }
            (None, event) => {
                skipped += u64::from(matches!(event, Event::Call { .. }));
                continue;
            }
        };
        items.extend([gap(std::mem::take(&mut skipped)), item]);
    }
    html! {
        ol.timeline { @for item in items { (item) } (gap(skipped)) }
        @if life.incidents.len() > MOST_INCIDENTS {
            p.cut { "… " (text::count((life.incidents.len() - MOST_INCIDENTS) as u64, "later objection")) " hidden" }
        }
    }
}

fn gap(calls: u64) -> Markup {
    html! { @if calls > 0 { li.plain.cut { (text::count(calls, "other call")) " hidden" } } }
}

fn objection(life: &Life, incident: &Incident) -> Markup {
    let (tone, outcome) = match (incident.outcome, &incident.entry.event) {
        _ if life.broke_at(incident) => (Tone::Bad, "broke the rule"),
        (Outcome::Refused, Event::Reply { .. }) => (Tone::Accent, "sent back to work"),
        (outcome, _) => parts::outcome_badge(outcome),
    };
    // The gate says much the same each time, so its words are given once.
    let is_first = life.incidents.first().is_some_and(|first| first.index == incident.index);
    let reason = parts::told(life, incident).filter(|_| is_first).unwrap_or(&incident.finding.message);
    html! {
        li class=(tone.class()) {
            (headline(life, incident.entry))
            p.reason { (page::badge(tone, outcome)) " " (page::excerpt(reason, 400)) }
        }
    }
}

fn step_number(entry: &Entry) -> Markup {
    html! { span.at { span.hidden { "Step " } (entry.step) } " " }
}

fn headline(life: &Life, entry: &Entry) -> Markup {
    html! {
        p {
            (step_number(entry))
            @match &entry.event {
                Event::Call { tool, input, .. } => { b { (page::excerpt(tool, 80)) } " " code { (page::excerpt(&gist_of(input, &life.run.header.root), 140)) } }
                Event::Reply { text, .. } => { b { "Reply" } " " (page::excerpt(text.trim(), 140)) }
                _ => b { "Found on disk" },
            }
        }
    }
}

fn gist_of(input: &Value, root: &str) -> String {
    match MAIN_ARGUMENTS.iter().find_map(|name| input.get(name)?.as_str()) {
        Some(text) => {
            below(text, root).filter(|rest| !rest.is_empty() && !root.is_empty()).unwrap_or(text).into()
        }
        None if input.is_null() || input.as_object().is_some_and(|it| it.is_empty()) => String::new(),
        None => parts::masked(input).to_string(),
    }
}
