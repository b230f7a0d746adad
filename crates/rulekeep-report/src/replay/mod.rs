//! The replay page: one rule's life in four steps, told from the verdicts that were saved.

mod action;
mod cast;
mod gate;
mod handoff;
mod parts;
mod rule;
mod task;

use maud::{Markup, html};

use crate::error::Error;
use crate::life::Life;
use crate::page::{self, Page, Tone};
use crate::run::Run;
use crate::text;
use cast::Story;
pub use task::task_message;

/// What to tell.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The rule's id; by default the most eventful one.
    pub rule: Option<String>,
    /// The user's message, for runs that lack it.
    pub task: Option<String>,
}

/// A finished page.
#[derive(Clone, Debug)]
pub struct Replay {
    /// The page.
    pub html: String,
    /// The id of the rule that it tells of; `None` when the runs had no rules.
    pub rule: Option<String>,
    /// The story in a few sentences.
    pub summary: String,
}

/// One of the four steps.
struct Step {
    title: &'static str,
    /// The outcome in a few words, on the tab.
    gist: (Tone, String),
    body: Markup,
}

/// The page for these runs, as HTML.
pub fn page(runs: &[Run], options: &Options) -> Result<String, Error> {
    Ok(tell(runs, options)?.html)
}

/// Tells one rule's story. Among the runs it looks for one that broke it, a gated one and an untouched one.
pub fn tell(runs: &[Run], options: &Options) -> Result<Replay, Error> {
    let runs = runs.iter().map(Run::masked_outside_calls).collect::<Result<Vec<_>, _>>()?;
    let rule = cast::choose_rule(&runs, options.rule.as_deref())?;
    let task = options.task.as_deref().map(text::mask);
    let story = Story::new(&runs, &rule, task.as_deref())?;
    let steps = [rule::step(&story), handoff::step(&story), action::step(&story), gate::step(&story)];
    let summary = summary(&story);
    let main = html! {
        div.hero {
            p.eyebrow {
                @if !rule.id.is_empty() { "The life of rule " code { (rule.id) } " " }
                @if runs.iter().any(|run| run.label("model") == Some("scripted")) {
                    (page::badge(Tone::Plain, "scripted agent"))
                }
            }
            h1 { @if rule.id.is_empty() { (rule.text) } @else { q { (page::excerpt(&rule.text, 240)) } } }
            p.lede { (summary) }
        }
        (tabs(&steps))
    };
    let title = text::shorten(&rule.text, 80);
    let page = Page {
        title: &title,
        kind: "replay",
        style: include_str!("replay.css"),
        main,
        foot: foot(&story, &runs),
    };
    Ok(Replay { html: page.render(), rule: Some(rule.id.clone()).filter(|id| !id.is_empty()), summary })
}

/// Radio buttons switch the steps, so the keyboard works as in any form, with no script.
fn tabs(steps: &[Step]) -> Markup {
    html! {
        div.steps {
            fieldset.tabs {
                legend.hidden { "Steps. The arrow keys move between them." }
                @for (n, step) in (1..).zip(steps) {
                    input.hidden type="radio" name="step" id={ "step-" (n) } checked[n == 1] aria-controls={ "panel-" (n) };
                    label class=(step.gist.0.class()) for={ "step-" (n) } {
                        span.order { (n) } " " span.title { (step.title) } " " b { (step.gist.1) }
                    }
                }
            }
            @for (n, step) in (1..).zip(steps) {
                section.card.panel id={ "panel-" (n) } aria-label={ "Step " (n) ": " (step.title) } {
                    p.eyebrow.printed { "Step " (n) " · " (step.title) }
                    (step.body)
                }
            }
        }
    }
}

fn summary(story: &Story) -> String {
    let mut sentences = Vec::from_iter(handoff::summary(story));
    let told = |life: &Life, opening: &str| format!("{opening} {}.", parts::outcome_clause(life));
    sentences.push(told(
        &story.subject,
        if story.subject.is_gated() { "With the gate," } else { "With no gate," },
    ));
    sentences.extend(story.gated.as_ref().map(|gated| told(gated, "With the gate,")));
    sentences.join(" ")
}

fn foot(story: &Story, runs: &[Run]) -> Markup {
    let table = html! {
        table {
            thead { tr { @for name in ["Run", "Shown as", "Made by", "Started", "Events"] { th scope="col" { (name) } } } }
            tbody {
                @for run in runs {
                    tr {
                        td { code { (run.id()) } }
                        td { (story.role(run)) }
                        td {
                            (run.header.host)
                            @for name in ["task", "arm", "operator", "model", "fork_of"] {
                                @if let Some(value) = run.label(name).filter(|value| *value != "none") {
                                    " · " (name.replace('_', " ")) " " (value)
                                }
                            }
                        }
                        td { (text::date(run.header.started).as_deref().unwrap_or("not recorded")) }
                        td {
                            (text::number(run.entries.len() as u64))
                            @if run.torn_lines > 0 { ", " (text::count(run.torn_lines, "torn line")) " skipped" }
                        }
                    }
                }
            }
        }
    };
    html! {
        h2 { "Runs used" }
        (page::scroller("Runs used", table))
        @if runs.iter().any(|run| run.label("imported").is_some()) { p { (crate::BLIND_SPOTS) } }
        p {
            "Verdicts are the ones saved with each run; " code { "rulekeep audit" } " judges them again. "
            "No model was called. Keys and tokens are masked."
        }
    }
}
