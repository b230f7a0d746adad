//! Duties that a file lays out rather than phrases: the checklist under "Before committing", or a command
//! with its occasion anywhere in the sentence. Words that are not understood may stand around them, but none
//! that could limit, deny or merely describe the duty.

mod due;
mod reading;
mod running;
mod step;
mod tone;
mod upkeep;

pub use due::Due;
pub use tone::Tone;

use super::Meaning;
use crate::grammar::Scene;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::REACH;
use crate::text::token::Token;
use step::Step;

/// Where a sentence stands.
pub struct Place<'t, 'a> {
    pub due: &'t Due,
    pub tone: Tone,
    /// The sentence that opens its block, in which "run it" finds its command.
    pub opening: &'t [Token<'a>],
    /// The sentence before it in that block.
    pub previous: &'t [Token<'a>],
    /// It is a line of a shell block.
    pub is_command: bool,
}

/// A step in its place.
struct Case<'t, 'a> {
    step: &'t Step<'a>,
    place: &'t Place<'t, 'a>,
    /// Its own occasion, or that of its list.
    when: Option<Trigger>,
    /// It is the first clause of its block.
    opens: bool,
    /// It is an item of a checklist.
    is_listed: bool,
    scene: Scene<'t>,
}

/// The duties in a sentence.
pub fn duties(sentence: &[Token], place: &Place, scene: Scene) -> Vec<Meaning> {
    let clauses = sentence.split(|token| token.is_mark(";")).take(REACH / 8);
    clauses
        .enumerate()
        .filter_map(|(index, clause)| duty(clause, index == 0, place, scene))
        .flatten()
        .collect()
}

fn duty(clause: &[Token], is_first: bool, place: &Place, scene: Scene) -> Option<Vec<Meaning>> {
    let step = Step::of(clause, scene).filter(|step| !step.is_doubtful())?;
    let opens = is_first && place.opening.first().map(|token| token.offset) == Some(clause.first()?.offset);
    let is_listed = match place.due {
        Due::Unknown => return None,
        Due::At { .. } => opens,
        Due::Implied => opens && step.when.is_none() && step.is_plain_order(),
        Due::Open => false,
    };
    let when = match &step.when {
        Some(own) => Some(place.due.narrowed_by(own.clone())),
        None => is_listed.then(|| place.due.at().cloned().unwrap_or_default()),
    };
    let case = Case { step: &step, place, when, opens, is_listed, scene };
    [reading::duty, running::duty, upkeep::tests, upkeep::notes].iter().find_map(|read| read(&case))
}

impl Case<'_, '_> {
    /// Its occasion, or else this one, limited to the files that its label names.
    fn when_or(&self, implied: Option<Trigger>) -> Option<Trigger> {
        let mut when = self.when.clone().or(implied)?;
        self.step.limit(&mut when);
        Some(when)
    }
}
