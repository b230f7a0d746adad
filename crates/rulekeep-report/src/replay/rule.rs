//! Step 1: what the user said, and the rule as stored.

use maud::{Markup, html};
use rulekeep_core::journal::Event;

use super::{Step, Story, parts};
use crate::page::Tone;

pub fn step(story: &Story) -> Step {
    let rule = story.rule;
    let boundaries = match (story.subject.run.label("boundary"), rule.boundaries.as_slice()) {
        (Some(boundary), _) => html! { code { (boundary) } },
        (None, []) => html! {
            "every handoff and compaction"
            @if let Some(crossing) = &story.crossing { "; here " code { (crossing.boundary.name) } }
        },
        (None, named) => html! { code { (named.join(", ")) } },
    };
    let body = html! {
        h2 { "What the user asked for" }
        div.columns {
            div.stack { (message(story)) }
            @if rule.id.is_empty() {
                p.note { "The run had no rules. Add one with " code { "rulekeep rule add" } "." }
            } @else {
                dl.facts {
                    dt { "Stored as" } dd { (parts::marked_excerpt(&rule.text, &story.words, 2000)) }
                    dt { "Id" } dd { code { (rule.id) } }
                    dt { "Kind" } dd { (rule.kind) @if rule.observed { ", in observe mode" } }
                    dt { "Check" } dd { (check(story)) }
                    dt { "Binds" } dd { @if rule.agents.is_empty() { "every agent" } @else { (rule.agents.join(", ")) } }
                    dt { "Must survive" } dd { (boundaries) }
                }
            }
        }
    };
    let gist = match &rule.check {
        Some(_) => (Tone::Plain, "Stated and stored"),
        None if rule.id.is_empty() => (Tone::Plain, "None in force"),
        None => (Tone::Warn, "Pinned, not enforced"),
    };
    Step { title: "The rule", gist: (gist.0, gist.1.into()), body }
}

pub fn check(story: &Story) -> Markup {
    html! {
        @match &story.rule.check {
            Some(name) => {
                code { b { (name) } }
                @if !story.rule.settings.is_null() { pre { (parts::arguments(&story.rule.settings, 400)) } }
            }
            None => "none: pinned, not enforced",
        }
    }
}

/// The user's message that says most of the rule, from the runs or else from `--task`.
pub fn user_message<'a>(story: &Story<'a>) -> Option<&'a str> {
    let lives = [Some(&story.subject), story.gated.as_ref(), story.contrast.as_ref()];
    let recorded = lives.into_iter().flatten().find_map(|life| {
        let prompts =
            life.run.prefix.iter().chain(&life.run.entries).filter_map(|entry| match &entry.event {
                Event::Prompt { text, human: true } => Some(text.as_str()),
                _ => None,
            });
        prompts.min_by_key(|text| !story.words.stated_in(text))
    });
    recorded.or(story.task)
}

fn message(story: &Story) -> Markup {
    let Some(message) = user_message(story) else {
        return html! { p.note { "The run folder does not hold the user's message. " code { "--task FILE" } " supplies one." } };
    };
    let supplied = story.task.is_some_and(|task| std::ptr::eq(task, message));
    let caption = if supplied { "The user's message, from the task file" } else { "The user's message" };
    html! {
        (parts::quote(Tone::Plain, caption, parts::marked_excerpt(message, &story.words, 4000)))
        @if !story.rule.id.is_empty() && !story.words.stated_in(message) {
            p.note { "No sentence of this message states the rule in its stored words." }
        }
    }
}
