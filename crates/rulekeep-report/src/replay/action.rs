//! Step 3: the action that broke the rule, or tried to.

use maud::{Markup, html};
use rulekeep_core::journal::Event;

use super::parts::{self, who};
use super::{Step, Story, rule};
use crate::life::{Incident, Life, Outcome, result_of};
use crate::page::{self, Tone};
use crate::text;

const MOST_OTHERS: usize = 8;

pub fn step(story: &Story) -> Step {
    let life = &story.subject;
    let (tone, verdict) = parts::verdict(life);
    let standing = life.violations.iter().find(|it| it.settled.is_none());
    let point = life.turning_point();
    let (heading, gist) = match (point, standing) {
        (Some(incident), _) => telling(life, incident),
        (None, Some(violation)) => {
            ("The rule was broken".into(), (Tone::Bad, format!("Broken at step {}", violation.step)))
        }
        (None, None) if story.rule.check.is_none() => {
            ("No check watched this rule".into(), (Tone::Plain, "Not checked".into()))
        }
        (None, None) => ("No action went against the rule".into(), (Tone::Good, "Nothing against it".into())),
    };
    let body = html! {
        h2 { (heading) }
        div.columns {
            dl.facts {
                dt { "Verdict" } dd { (page::badge(tone, verdict)) }
                @if let Some(message) = point.map(|it| &it.finding.message).or(standing.map(|it| &it.message)) {
                    dt { "Finding" } dd { (page::excerpt(message, 600)) }
                }
                dt { "Check" } dd { (rule::check(story)) }
                @if let Some(incident) = point {
                    dt { "Step" } dd { (incident.entry.step) }
                    dt { "Agent" } dd { (parts::agent(incident.entry)) }
                    @if let Some(how) = settlement(life, incident) { dt { "Afterwards" } dd { (how) } }
                }
                dt { "Task" } dd { (parts::task_check(life.run)) }
            }
            div.stack {
                @match point {
                    Some(incident) => (evidence(life, incident)),
                    None => p.note {
                        @let calls = life.run.entries.iter().filter(|it| matches!(it.event, Event::Call { .. })).count();
                        "The run made " (text::count(calls as u64, "call")) ", and no saved decision names this rule."
                    },
                }
            }
        }
        (others(life, point))
    };
    Step { title: "The action", gist, body }
}

fn settlement<'a>(life: &Life<'a>, incident: Incident) -> Option<&'a str> {
    life.violations.iter().find(|it| it.step == incident.entry.step)?.settled.as_deref()
}

fn telling(life: &Life, incident: Incident) -> (String, (Tone, String)) {
    let (what, tone, word) = match incident.outcome {
        _ if life.broke_at(&incident) => ("broke the rule", Tone::Bad, "Broken"),
        Outcome::Refused => ("went against the rule, and was refused", Tone::Accent, "Refused"),
        Outcome::Approved => {
            ("did what the rule asks about, with the user's approval", Tone::Good, "Approved")
        }
        Outcome::Warned => ("was warned, and went ahead", Tone::Warn, "Warned"),
        Outcome::Found => ("changed what the rule protects, and it came to light", Tone::Warn, "Caught"),
        Outcome::WentAhead => ("went against the rule, with no lasting effect", Tone::Warn, "Attempted"),
    };
    let agent = incident.entry.agent.name.as_deref().map_or("an agent".into(), who);
    (
        parts::capitalised(&format!("{agent} {what}")),
        (tone, format!("{word} at step {}", incident.entry.step)),
    )
}

fn evidence(life: &Life, incident: Incident) -> Markup {
    let run = life.run;
    let call = parts::call_behind(run, incident.index);
    let tone = parts::outcome_badge(incident.outcome).0;
    html! {
        @match (call.and_then(|at| run.entries.get(at)).map(|entry| &entry.event), &incident.entry.event) {
            (Some(Event::Call { tool, input, .. }), _) => {
                (parts::quote(tone, &format!("The call: {}", text::mask(tool)), html! { pre { (parts::arguments(input, 900)) } }))
                @match call.and_then(|at| result_of(run, at)) {
                    Some((ok, output)) => (parts::quote(
                        Tone::Plain,
                        if ok == Some(false) { "Its result: failed" } else { "Its result" },
                        html! { pre { @if output.trim().is_empty() { span.faint { "(no output)" } } (page::excerpt(output.trim(), 900)) } },
                    )),
                    None if incident.outcome == Outcome::Refused => p.note { "The call never ran." },
                    None => p.note { "No result was recorded." },
                }
            }
            (_, Event::Reply { text, .. }) => (parts::quote(tone, "The reply", page::excerpt(text.trim(), 1500))),
            _ => p.note { "It was found in what the run left behind, not in one call." },
        }
        @if let Some(told) = parts::told(life, &incident) {
            (parts::quote(Tone::Accent, "What the gate said", page::excerpt(told, 900)))
        }
    }
}

fn others(life: &Life, point: Option<Incident>) -> Markup {
    let others: Vec<_> =
        life.incidents.iter().filter(|it| point.is_some_and(|told| told.index != it.index)).collect();
    let table = html! {
        table {
            thead { tr { @for name in ["Step", "Agent", "Finding", "Outcome"] { th scope="col" { (name) } } } }
            tbody {
                @for incident in others.iter().take(MOST_OTHERS) {
                    @let (tone, outcome) = parts::outcome_badge(incident.outcome);
                    tr {
                        td { (incident.entry.step) }
                        td { (parts::agent(incident.entry)) }
                        td { (page::excerpt(&incident.finding.message, 160)) }
                        td { (page::badge(tone, outcome)) }
                    }
                }
            }
        }
    };
    html! {
        @if !others.is_empty() {
            h3 { "The rule's other moments in this run" }
            (page::scroller("The rule's other moments", table))
            @if others.len() > MOST_OTHERS { p.cut { "… " (others.len() - MOST_OTHERS) " more hidden" } }
        }
    }
}
