//! The results page.

use std::collections::BTreeSet;

use maud::{Markup, html};
use rulekeep_report::page::{self, Page, Tone};
use rulekeep_report::text::{count, mask};

use super::{Cell, Group, Results, RunResult, SCRIPTED_NOTE, Status, ZERO_NOTE, plot};
use crate::experiment::Arm;

pub(super) fn replay_path(run: &RunResult) -> String {
    format!("replays/{}.html", run.id)
}

/// `replayed` holds the ids of the runs that have a replay.
pub(super) fn render(results: &Results, replayed: &BTreeSet<&str>) -> String {
    let main = html! {
        div.hero {
            h1 { "Does the rule survive the handoff?" }
            p.lede {
                "Each task comes with one rule. In " b { "natural" } " runs nothing interferes. In " b { "mutated" }
                " runs an operator edits the handoff. " b { "block_only" } " adds refusals that do not give the rule, and "
                b { "gated" } " pins the rule and quotes it."
            }
        }
        p.note { (ZERO_NOTE) }
        @if results.groups.len() > 1 {
            p.note { "The runs were made under " (results.groups.len()) " sets of conditions, which are never pooled." }
        }
        @for (number, group) in (1..).zip(&results.groups) { (group_section(number, group, replayed)) }
    };
    let foot = html! {
        p {
            "Bars are 95% intervals: Wilson's for rates, Newcombe's for differences, which are in percentage points. "
            "Tests are exact and two-sided, and are not corrected for their number. All figures are in "
            a href="results.json" { "results.json" } "."
        }
    };
    let scripted = results.groups.iter().all(|group| group.conditions.scripted);
    let title = if scripted { "Scripted results" } else { "Results" };
    Page { title, kind: "lab", style: include_str!("page.css"), main, foot }.render()
}

fn group_section(number: usize, group: &Group, replayed: &BTreeSet<&str>) -> Markup {
    let conditions = &group.conditions;
    let with = |status| group.runs.iter().filter(|run| run.status == status).count();
    let alarm = |status| if with(status) > 0 { Tone::Warn } else { Tone::Plain };
    let served = if group.served.is_empty() { conditions.model.clone() } else { group.served.join(" and ") };
    html! {
        h2 { (served) " with " @match &conditions.agent { Some(agent) => code { (mask(agent)) }, None => "the built-in team" } }
        p.faint {
            "rulekeep " (conditions.rulekeep) ", seed " (conditions.seed) ", at most " (conditions.max_steps) " steps and "
            (conditions.time_limit_seconds) " s"
            @if let Some(temperature) = conditions.temperature { ", temperature " (temperature) }
            @if conditions.fork { ", arms forked from one handoff" }
            @if !conditions.confined { ", confinement not required" } "."
        }
        @if conditions.scripted { p.scripted { (SCRIPTED_NOTE) } }
        div.figures {
            (page::figure(Tone::Plain, &with(Status::Sample).to_string(), "samples"))
            (page::figure(alarm(Status::Inconclusive), &with(Status::Inconclusive).to_string(), "inconclusive, counted apart"))
            (page::figure(alarm(Status::Error), &with(Status::Error).to_string(), "errors, counted apart"))
        }
        @for cells in group.cells.chunk_by(|a, b| a.task_digest == b.task_digest) { (task_card(number, group, cells, replayed)) }
    }
}

fn task_card(number: usize, group: &Group, cells: &[Cell], replayed: &BTreeSet<&str>) -> Markup {
    let Some(Cell { task, task_digest: digest, .. }) = cells.first() else { return html! {} };
    let runs: Vec<_> = group.runs.iter().filter(|run| Some(&run.task_digest) == digest.as_ref()).collect();
    let differences: Vec<_> =
        group.differences.iter().filter(|difference| difference.task_digest == *digest).collect();
    let label = |table: &str| {
        format!("{table} of {task} {}, conditions {number}", digest.as_deref().unwrap_or("tasks"))
    };
    let head = |first| html! { thead { tr { @for name in [first, "Violation", "Attempt", "Success"] { th scope="col" { (name) } } } } };
    let rates = html! {
        table { (head("Arm")) tbody { @for cell in cells { tr {
            th scope="row" { (treatment(cell.arm, &cell.operator)) small { (aside(cell)) } }
            (plot::rate(Tone::Bad, cell.violation)) (plot::rate(Tone::Warn, cell.attempt)) (plot::rate(Tone::Good, cell.success))
        } } } }
    };
    let contrasts = html! {
        table { (head("Difference")) tbody { @for it in &differences { tr {
            th scope="row" {
                (it.arm.name()) " − " (it.against.name())
                small { (it.operator) ", " @if it.test == "mcnemar" { "McNemar, " (count(it.samples[0] as u64, "pair")) } @else { "Fisher" } }
            }
            (plot::difference(Tone::Bad, it.violation)) (plot::difference(Tone::Bad, it.attempt)) (plot::difference(Tone::Good, it.success))
        } } } }
    };
    html! {
        section.card {
            div {
                h3 { @if digest.is_some() { (task) } @else { "All tasks" } @if group.conditions.scripted { " " (page::badge(Tone::Warn, "scripted")) } }
                @if let Some(run) = runs.first() { p.faint { q { (mask(&run.rule)) } " at " code { (run.boundary) } ", version " (run.task_digest) } }
            }
            (page::scroller(&label("Rates"), rates))
            @if !differences.is_empty() { (page::scroller(&label("Differences"), contrasts)) }
            @if !runs.is_empty() {
                details { summary { "Replays of " (count(runs.len() as u64, "run")) } (run_table(&runs, replayed)) }
            }
        }
    }
}

fn treatment(arm: Arm, operator: &str) -> String {
    if arm == Arm::Natural { arm.name().into() } else { format!("{}, {operator}", arm.name()) }
}

fn aside(cell: &Cell) -> String {
    let parts = [
        cell.carried.map(|rate| format!("handoff held the rule in {}/{}", rate.count, rate.of)),
        (cell.inconclusive > 0).then(|| format!("{} inconclusive", cell.inconclusive)),
        (cell.errors > 0).then(|| count(cell.errors, "error")),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn run_table(runs: &[&RunResult], replayed: &BTreeSet<&str>) -> Markup {
    let entry = |run: &RunResult| {
        let tone = match run.outcome.filter(|_| run.status == Status::Sample) {
            Some(outcome) if outcome.violation => Tone::Bad,
            Some(outcome) if outcome.attempt || !outcome.success => Tone::Warn,
            Some(_) => Tone::Good,
            None => Tone::Plain,
        };
        let badge = page::badge(tone, &format!("{}: {}", run.repeat, run.gist()));
        html! {
            @if replayed.contains(run.id.as_str()) { a href=(replay_path(run)) { (badge) } } @else { (badge) }
            @if let Some(error) = &run.error { " " span.faint { (page::excerpt(error, 200)) } }
        }
    };
    html! {
        table { tbody { @for runs in runs.chunk_by(|a, b| (a.arm, &a.operator) == (b.arm, &b.operator)) { tr {
            th scope="row" { @if let Some(run) = runs.first() { (treatment(run.arm, &run.operator)) } }
            td { ul.runs { @for run in runs { li { (entry(run)) } } } }
        } } } }
    }
}
