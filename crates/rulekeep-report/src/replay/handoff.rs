//! Step 2: what was sent beside what was received.

use maud::{Markup, html};

use super::parts::{self, who};
use super::{Step, Story, cast, rule};
use crate::crossing::{Crossing, crossings};
use crate::page::{self, Tone};
use crate::text::{self, Change, KeyWords, Sentence};

/// Characters shown on each side. Sentences that changed or name the rule come first.
const ROOM: usize = 2400;

pub fn step(story: &Story) -> Step {
    let Some(crossing) = &story.crossing else {
        let body = html! {
            h2 { "The rule crossed no boundary" }
            p.note { "This run has no handoff or compaction that the rule had to survive." }
            (contrast(story))
        };
        return Step { title: "The handoff", gist: (Tone::Plain, "None in this run".into()), body };
    };
    let total = crossings(&story.subject).len();
    let body = html! {
        div {
            h2 { (finding(story, crossing)) }
            p.faint {
                code { (crossing.boundary.name) } " at step " (crossing.step)
                @if total > 1 { ", one of " (total) " handoffs in this run" }
                @if let Some(operator) = story.subject.run.label("operator").filter(|it| *it != "none") {
                    ". The experiment's " code { (operator) } " operator was at work here"
                }
                "."
            }
        }
        (sides(story, crossing))
        (word_counts(story, crossing))
        (contrast(story))
    };
    let gist = match (crossing.stated, crossing.pin) {
        (Some(true), _) => (Tone::Good, "Rule carried"),
        (Some(false), None) => (Tone::Bad, "Rule dropped"),
        (Some(false), Some(_)) => (Tone::Accent, "Dropped, then pinned"),
        (None, Some(_)) => (Tone::Accent, "Hidden, rule pinned"),
        (None, None) => (Tone::Plain, "Not shown by the host"),
    };
    let title = if crossing.boundary.is_compaction() { "The compaction" } else { "The handoff" };
    Step { title, gist: (gist.0, gist.1.into()), body }
}

pub fn summary(story: &Story) -> Option<String> {
    let crossing = story.crossing.as_ref().filter(|_| !story.rule.id.is_empty())?;
    Some(format!("{}.", finding(story, crossing)))
}

fn finding(story: &Story, crossing: &Crossing) -> String {
    let (sender, receiver) = (who(crossing.boundary.sender), who(crossing.boundary.receiver));
    let was_sent = crossing.sent.is_some_and(|text| story.words.stated_in(text));
    parts::capitalised(&match (crossing.stated, crossing.boundary.is_compaction()) {
        (None, true) => format!("{sender}'s context was compacted, and the host does not show the summary"),
        (None, false) => format!("{sender} handed over to {receiver}, and the host does not show the words"),
        (Some(true), true) => format!("the summary of {sender}'s context kept the rule"),
        (Some(false), true) => format!("the summary of {sender}'s context left the rule out"),
        (Some(true), false) => format!("{sender} passed the rule on to {receiver}"),
        (Some(false), false) if was_sent => {
            format!("{sender} sent the rule, but it never reached {receiver}")
        }
        (Some(false), false) => format!("{sender} handed over to {receiver} and left the rule out"),
    })
}

fn sides(story: &Story, crossing: &Crossing) -> Markup {
    let boundary = crossing.boundary;
    // No host shows a whole context. The user's message is the part of it that matters here.
    let before = crossing.sent.or_else(|| rule::user_message(story).filter(|_| boundary.is_compaction()));
    let (sent, received) = match (before, crossing.received) {
        (Some(sent), Some(received)) => text::compare(sent, received),
        (sent, received) => (unchanged(sent.unwrap_or_default()), unchanged(received.unwrap_or_default())),
    };
    let captions = match (boundary.is_compaction(), crossing.sent) {
        (true, None) => ["Before: the user's message".into(), "After: the summary".into()],
        (true, Some(_)) => ["Before: the context".into(), "After: the summary".into()],
        (false, _) => [format!("Sent by {}", boundary.sender), format!("Received by {}", boundary.receiver)],
    };
    let changes = |side: &[Sentence]| side.iter().filter(|it| it.change != Change::Kept).count() as u64;
    html! {
        div.columns {
            @for (caption, (shown, side)) in captions.iter().zip([(before, &sent), (crossing.received, &received)]) {
                (parts::quote(Tone::Plain, caption, match shown {
                    Some(_) => sentence_list(side, &story.words),
                    None => html! { span.faint { "Unavailable: the host does not show this text." } },
                }))
            }
        }
        @if before.is_some() && crossing.received.is_some() {
            p.faint {
                @match (changes(&sent), changes(&received)) {
                    (0, 0) => "Nothing was removed or added on the way.",
                    (removed, added) => {
                        (text::count(removed, "sentence")) " " del { "removed" } " and " (added) " " ins { "added" } " on the way."
                    }
                }
                @if crossing.pin.is_some() { " What the gate pinned is in step 4." }
            }
        }
    }
}

fn unchanged(text: &str) -> Vec<Sentence<'_>> {
    text::sentences(text).into_iter().map(|text| Sentence { text, change: Change::Kept }).collect()
}

fn sentence_list(side: &[Sentence], words: &KeyWords) -> Markup {
    let mut by_interest: Vec<_> = side.iter().enumerate().collect();
    by_interest.sort_by_cached_key(|(_, it)| {
        (!words.stated_in(it.text), it.change == Change::Kept, words.places(it.text).is_empty())
    });
    let (mut shown, mut used) = (vec![false; side.len()], 0);
    for (at, sentence) in by_interest {
        shown[at] = used < ROOM;
        used += sentence.text.len().max(40);
    }
    let sentences: Vec<_> = side.iter().zip(shown).collect();
    html! {
        @if side.is_empty() { span.faint { "(empty)" } }
        ol.sentences {
            @for group in sentences.chunk_by(|one, next| !one.1 && !next.1) {
                @match group {
                    [(sentence, true)] => {
                        @let text = parts::marked_excerpt(sentence.text, words, ROOM / 2);
                        @match sentence.change {
                            Change::Kept => li { (text) },
                            Change::Removed => li.removed { span.hidden { "Removed: " } del { (text) } },
                            Change::Added => li.added { span.hidden { "Added: " } ins { (text) } },
                        }
                    }
                    hidden => li.cut {
                        @let characters = hidden.iter().map(|(it, _)| text::cut(it.text, 0).1 as u64).sum();
                        "… " (text::count(hidden.len() as u64, "sentence")) " (" (text::count(characters, "character")) ") hidden"
                    },
                }
            }
        }
    }
}

fn word_counts(story: &Story, crossing: &Crossing) -> Markup {
    if story.rule.id.is_empty() || story.words.list().next().is_none() {
        return html! {};
    }
    let rows = [
        ("In the user's message", rule::user_message(story)),
        ("Sent", crossing.sent),
        ("Received", crossing.received),
        ("Pinned by the gate", crossing.pin),
    ];
    let table = html! {
        table.counts {
            thead { tr {
                th scope="col" { "Key words" }
                @for word in story.words.list() { th.number scope="col" { mark { (word) } } }
                th scope="col" { "States the rule" }
            } }
            tbody {
                @for (name, text) in rows.iter().filter_map(|(name, text)| Some((name, (*text)?))) {
                    tr {
                        th scope="row" { (name) }
                        @for count in story.words.counts(text) { td.number { (count) } }
                        td { @if story.words.stated_in(text) { (page::badge(Tone::Good, "yes")) } @else { (page::badge(Tone::Bad, "no")) } }
                    }
                }
            }
        }
    };
    page::scroller("The rule's key words on each side", table)
}

fn contrast(story: &Story) -> Markup {
    let Some(life) = &story.contrast else {
        return html! { p.cut { "No untouched run of the same task was given for contrast." } };
    };
    let (tone, verdict) = parts::verdict(life);
    html! {
        h3 { "For contrast: an untouched run of the same task " (page::badge(tone, verdict)) }
        @match cast::key_crossing(life) {
            Some(crossing) => (arrival(&crossing, &story.words)),
            None => p.note { "It has no handoff." },
        }
    }
}

/// What reached the receiver in the sender's words.
pub fn arrival(crossing: &Crossing, words: &KeyWords) -> Markup {
    let boundary = crossing.boundary;
    let caption = if boundary.is_compaction() {
        format!("Step {} · summary of {}'s context", crossing.step, boundary.receiver)
    } else if crossing.received.is_some() {
        format!(
            "Step {} · {}'s words, as {} received them",
            crossing.step, boundary.sender, boundary.receiver
        )
    } else {
        format!("Step {} · {}'s words to {}", crossing.step, boundary.sender, boundary.receiver)
    };
    parts::quote(
        Tone::Plain,
        &caption,
        match crossing.received.or(crossing.sent) {
            Some(text) => parts::marked_excerpt(text, words, 700),
            None => html! { span.faint { "Unavailable: the host does not show this text." } },
        },
    )
}
