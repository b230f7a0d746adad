//! Reads a whole text: each sentence, under the headings and lead-ins that complete or limit it.

mod clauses;
mod leads;
mod neighbours;
mod usual;

use std::collections::HashSet;

use crate::frames::steps::{Due, Place, Tone, duties};
use crate::frames::{Meaning, Why, is_label};
use crate::grammar::Scene;
use crate::grammar::deeds::Deed;
use crate::grammar::languages::mentioned;
use crate::text::cursor::REACH;
use crate::text::markdown::{Block, Kind, blocks};
use crate::text::phrase::p;
use crate::text::token::{self, Token, render, sentences, tokenize};
use crate::{Context, Origin};
use clauses::has_cue;
use leads::{Lead, hand_down, marked_lead, without_remark};
use neighbours::Neighbours;

/// A sentence that says something about rules.
pub struct Statement {
    /// Word for word, after the lead-in that it completes.
    pub text: String,
    pub line: usize,
    /// The index of its paragraph or bullet.
    pub block: usize,
    /// It stands under a heading or a lead-in.
    pub in_section: bool,
    pub meanings: Vec<Meaning>,
}

/// The statements of a text, in order.
pub fn statements(text: &str, context: &Context) -> Vec<Statement> {
    let blocks = blocks(text.trim_start_matches('\u{feff}'), context.origin);
    let all_tokens: Vec<_> = blocks.iter().map(|block| tokenize(&block.text)).collect();
    let (mut leads, mut found, top) = (Vec::<Lead>::new(), Vec::new(), Lead::default());
    for (index, (block, tokens)) in blocks.iter().zip(&all_tokens).enumerate() {
        let above = block.parent.and_then(|parent| leads.get(parent)).unwrap_or(&top);
        let marked = marked_lead(block, above);
        let lead = marked.as_ref().unwrap_or(above);
        let sentences: Vec<_> = sentences(tokens).collect();
        let has_child = blocks.get(index + 1).is_some_and(|next| next.parent == Some(index));
        let under = all_tokens.get(index + 1).filter(|_| has_child).map_or(&[][..], Vec::as_slice);
        let is_read = !above.setting.reported && block.kind != Kind::Comment;
        for (number, sentence) in sentences.iter().enumerate().filter(|_| is_read) {
            let around = Neighbours { lead: &lead.tokens, sentences: &sentences, number, under };
            let phrased = read(block, lead, &around, context);
            let is_settled = |(_, meanings): &(_, Vec<_>)| {
                meanings.iter().any(|m| !matches!(m, Meaning::Unchecked(_) | Meaning::Usual { .. }))
            };
            let listed =
                (!phrased.as_ref().is_some_and(is_settled)).then(|| step(block, lead, &around, context));
            if let Some((text, meanings)) = listed.flatten().or(phrased) {
                let line = block.line(sentence.first().map_or(0, |token| token.offset));
                found.push(Statement {
                    text,
                    line,
                    block: index,
                    in_section: block.parent.is_some(),
                    meanings,
                });
            }
        }
        let last = sentences.last().copied().unwrap_or_default();
        let mut next = hand_down(block, last, above);
        if context.origin != Origin::Chat {
            next.due = above.due.under(&sentences, block.kind == Kind::Heading, Scene::bare(context));
            next.topic = above.topic.under(block, last);
        }
        leads.push(next);
    }
    // A message's commands are steps of its task, not the project's habits.
    usual::resolve(&mut found, if context.origin == Origin::Chat { &[] } else { &all_tokens }, context);
    found.retain(|found| !found.meanings.is_empty());
    // A lead-in that its items complete is no rule by itself.
    let lead_of = |block: usize| {
        std::iter::successors(blocks[block].parent, |&above| blocks[above].parent)
            .find(|&above| blocks[above].kind != Kind::Comment)
    };
    let completed: HashSet<_> = found.iter().filter_map(|found| lead_of(found.block)).collect();
    found.retain(|found| {
        let is_open =
            found.text.ends_with(':') && found.meanings.iter().all(|m| matches!(m, Meaning::Unchecked(_)));
        !(is_open && completed.contains(&found.block))
    });
    found
}

fn read(
    block: &Block,
    lead: &Lead,
    around: &Neighbours,
    context: &Context,
) -> Option<(String, Vec<Meaning>)> {
    let sentence = around.sentence();
    let lead_in = if around.number == 0 { lead.tokens.as_slice() } else { &[] };
    if !(context.origin != Origin::Chat || has_cue(sentence) || has_cue(lead_in))
        || (block.kind == Kind::Heading && is_label(without_remark(sentence).0))
    {
        return None;
    }
    let (topic, assigned) = (|| around.topic(context), || around.assigned(context));
    let language = || mentioned(sentence, context).or_else(|| mentioned(&lead.topic.words, context));
    let named = || around.named(context);
    let among_rules =
        context.origin == Origin::File && lead.topic.in_section && lead.topic.tone >= Tone::Rules;
    let (about_tests, about_messages) = (lead.about_tests, lead.topic.about_messages);
    let scene = Scene {
        context,
        topic: &topic,
        named: &named,
        among_rules,
        assigned: &assigned,
        about_tests,
        about_messages,
        language: &language,
    };
    let whole = [lead_in, sentence].concat();
    let mut setting = lead.setting;
    setting.conditional |=
        context.origin == Origin::File && around.number > 0 && clauses::opens_occasion(around.sentences[0]);
    let mut reading = clauses::read(&whole, lead_in.len(), scene, setting);
    let from = reading.from?;
    if block.kind == Kind::Command {
        let is_listed =
            |meaning: &Meaning| lead.forbids && matches!(meaning, Meaning::Ban { deed: Deed::Run(_), .. });
        // Under a ban, a block may also show the right way. One that only lists says "these".
        let only_lists = p!("these|following").occurs_in(lead_in);
        reading.meanings.retain(|meaning| {
            matches!(meaning, Meaning::RunBefore { .. }) || (only_lists && is_listed(meaning))
        });
    }
    // Under "Never", a paragraph that makes no sense as an item is an explanation.
    let is_item = block.kind == Kind::Item && lead.forbids;
    if (from < lead_in.len() && !is_item)
        || (is_label(sentence) && !sentence.iter().any(|token| token.is_mark(".")))
    {
        reading.meanings.retain(|meaning| *meaning != Meaning::Unchecked(Why::NotUnderstood));
    }
    around.refine(&mut reading.meanings, from.saturating_sub(lead_in.len()), context);
    let completes_lead = from < lead_in.len() || (lead.setting.conditional && !lead_in.is_empty());
    let start = if completes_lead { Some(from_its_start(lead_in, from)) } else { around.antecedent(context) };
    // Pasted data can run for pages without a full stop.
    let skipped = if sentence.len() > 4 * REACH { from.saturating_sub(lead_in.len()) } else { 0 };
    let sentence = &sentence[skipped..sentence.len().min(skipped + 4 * REACH)];
    let text =
        start.map_or_else(|| render(sentence), |start| format!("{} {}", render(start), render(sentence)));
    (!reading.meanings.is_empty()).then_some((text, reading.meanings))
}

/// Reads a sentence of a file as a step of a checklist. In a message it would be a step of the task.
fn step(
    block: &Block,
    lead: &Lead,
    around: &Neighbours,
    context: &Context,
) -> Option<(String, Vec<Meaning>)> {
    (context.origin != Origin::Chat && block.kind != Kind::Heading && !lead.forbids).then_some(())?;
    let place = Place {
        due: &lead.due,
        opening: around.sentences.first()?,
        previous: around.sentences[around.number.saturating_sub(1)],
        tone: lead.topic.tone,
        is_command: block.kind == Kind::Command,
    };
    let meanings = duties(around.sentence(), &place, Scene::bare(context));
    let text = match &lead.due {
        Due::At { words, .. } if around.number == 0 => format!("{}: ", words.trim_end_matches([':', '.'])),
        _ if around.sentence().iter().all(|token| token.kind != token::Kind::Code) && around.number > 0 => {
            format!("{} ", render(place.previous))
        }
        _ => String::new(),
    };
    (!meanings.is_empty()).then(|| (text + &render(around.sentence()), meanings))
}

/// The lead-ins from the one that holds the token at `index`, or the last.
fn from_its_start<'t, 'a>(lead_in: &'t [Token<'a>], index: usize) -> &'t [Token<'a>] {
    let before = &lead_in[..index.min(lead_in.len().saturating_sub(1))];
    &lead_in[before.iter().rposition(|token| token.is_mark(":")).map_or(0, |colon| colon + 1)..]
}
