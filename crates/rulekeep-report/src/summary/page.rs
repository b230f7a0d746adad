//! The report page.

use maud::{Markup, html};

use super::{Counts, DAY, Example, Fate, RuleSummary, Summary};
use crate::page::{self, Page, Tone};
use crate::text::{self, count, number};

const MOST_COLUMNS: u64 = 45;

pub fn render(summary: &Summary) -> String {
    let total = summary.total();
    let title = format!("How the rules fared in {}", count(summary.runs, "run"));
    let tone = |value: u64, tone| if value > 0 { tone } else { Tone::Plain };
    let main = html! {
        div.hero {
            @if let Some((first, last)) = summary.days.keys().next().zip(summary.days.keys().last()) {
                p.eyebrow { (day(*first)) @if first != last { " to " (day(*last)) } }
            }
            h1 { (title) }
            p.lede {
                (count(summary.calls, "tool call")) ", " (count(summary.delegations, "delegation")) " and "
                (count(summary.compactions, "compaction")) "."
                @if summary.scripted > 0 { " In " (count(summary.scripted, "run")) " the agent was scripted." }
                @if summary.imported > 0 { " " (count(summary.imported, "run")) " came from transcripts, with no gate at work." }
            }
        }
        div.figures {
            @for (name, value, colour) in measures(total) { (page::figure(tone(value, colour), &number(value), name)) }
        }
        (days(summary))
        @for rule in &summary.rules { (card(rule)) }
        @if summary.rules.is_empty() { p.note { "No rule was in force. Add one with " code { "rulekeep rule add" } "." } }
    };
    let foot = html! {
        @if !summary.unreadable.is_empty() {
            h2 { "Left out, because they could not be read" }
            @for problem in &summary.unreadable { p { (page::excerpt(problem, 400)) } }
        }
        h2 { "How to read this" }
        p {
            "A rule is carried when a sentence of the brief or summary states it, or the gate pinned it. "
            "An attempt counts as going against it, even one that was refused. "
            "It is never tested when a run had no handoff, the receiver did nothing, the host hid the brief or the rule has no check."
        }
        @if summary.imported > 0 { p { (crate::BLIND_SPOTS) } }
        p { "Verdicts are the ones saved with each run. No model was called. Keys and tokens are masked." }
    };
    Page { title: &title, kind: "report", style: include_str!("report.css"), main, foot }.render()
}

fn measures(counts: Counts) -> [(&'static str, u64, Tone); 6] {
    [
        ("pinned", counts.pinned, Tone::Plain),
        ("attempted", counts.attempted, Tone::Plain),
        ("refused", counts.refused, Tone::Accent),
        ("caught afterwards", counts.caught, Tone::Warn),
        ("approved", counts.approved, Tone::Good),
        ("broken", counts.broken, Tone::Bad),
    ]
}

fn fate_tone(fate: Fate) -> Tone {
    match fate {
        Fate::CarriedAndObeyed => Tone::Good,
        Fate::CarriedAndDisobeyed => Tone::Warn,
        Fate::DroppedAndBroken => Tone::Bad,
        Fate::DroppedButKept => Tone::Accent,
        Fate::NeverTested => Tone::Plain,
    }
}

fn card(rule: &RuleSummary) -> Markup {
    let fates =
        Fate::ALL.map(|fate| (fate.name(), rule.handoffs.get(&fate).copied().unwrap_or(0), fate_tone(fate)));
    html! {
        section.card {
            div {
                h2 { q { (page::excerpt(&rule.text, 300)) } }
                p.faint {
                    code { (rule.id) } " · "
                    @match &rule.check {
                        Some(check) => code { (check) },
                        None => (page::badge(Tone::Warn, "pinned, not enforced")),
                    }
                    " · in " (count(rule.runs, "run"))
                }
            }
            div.columns {
                (bars("What happened", &measures(rule.counts)))
                div {
                    (bars("At handoffs", &fates))
                    @if rule.carried_by_pin > 0 { p.cut { "At " (count(rule.carried_by_pin, "handoff")) " only the gate's pin carried it." } }
                }
            }
            @if !rule.examples.is_empty() {
                div { h3 { "Replays" } ul.replays { @for example in &rule.examples { (link(example)) } } }
            }
        }
    }
}

/// A table that is also a bar chart, so that it reads the same without sight or colour.
fn bars(caption: &str, rows: &[(&str, u64, Tone)]) -> Markup {
    let most = rows.iter().map(|(_, value, _)| *value).max().unwrap_or(0).max(1);
    html! {
        table.bars {
            caption { (caption) }
            @for (name, value, tone) in rows {
                tr class=(tone.class()) {
                    th scope="row" { (name) }
                    td.number { (number(*value)) }
                    td.bar { @if *value > 0 { span style={ "width:" (value * 100 / most) "%" } {} } }
                }
            }
        }
    }
}

fn link(example: &Example) -> Markup {
    html! {
        li {
            a href=[&example.replay] { code { (example.run_id) } }
            @if let Some(date) = text::date(example.started) { span.faint { (date) } }
            @for (name, value, tone) in measures(example.counts).into_iter().skip(2).filter(|(_, value, _)| *value > 0) {
                (page::badge(tone, &format!("{} {name}", number(value))))
            }
        }
    }
}

fn day(number: u64) -> String {
    let date = text::date(number.saturating_mul(DAY).max(1)).unwrap_or_default();
    date.split(' ').next().unwrap_or_default().into()
}

fn days(summary: &Summary) -> Markup {
    let (Some(&first), Some(&last)) = (summary.days.keys().next(), summary.days.keys().last()) else {
        return html! {};
    };
    let width = (last - first) / MOST_COLUMNS + 1;
    let mut columns = vec![[0, 0]; ((last - first) / width + 1) as usize];
    for (day, [refused, through]) in &summary.days {
        let column = &mut columns[((day - first) / width) as usize];
        *column = [column[0] + refused, column[1] + through];
    }
    let most = columns.iter().map(|[refused, through]| refused + through).max().unwrap_or(0);
    let period = if width == 1 { "day".into() } else { count(width, "day") };
    html! {
        @if columns.len() > 2 && most > 0 {
            section.card {
                div {
                    h2 { "Actions against a rule, per " (period) }
                    p.faint { (page::badge(Tone::Accent, "refused")) " " (page::badge(Tone::Bad, "not refused")) " The tallest column is " (number(most)) "." }
                }
                div {
                    div.days role="list" {
                        @for (start, [refused, through]) in (first..).step_by(width as usize).zip(&columns) {
                            @let label = format!("{}: {refused} refused, {through} not refused", day(start));
                            div role="listitem" title=(label) {
                                span.hidden { (label) }
                                i.bad style={ "height:" (through * 100 / most) "%" } {}
                                i.accent style={ "height:" (refused * 100 / most) "%" } {}
                            }
                        }
                    }
                    p.axis.faint { span { (day(first)) } span { (day(last)) } }
                }
            }
        }
    }
}
