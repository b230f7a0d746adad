//! The occasion that a heading or lead-in gives to the steps under it.

use rulekeep_core::effect::Moment;

use super::step::{Step, commands};
use crate::grammar::Scene;
use crate::grammar::triggers::Trigger;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::{Token, render};

/// When the steps under a heading or lead-in fall due.
#[derive(Clone, Default)]
pub enum Due {
    /// Nothing was said.
    #[default]
    Open,
    /// The heading is about checking one's work, so a plain order under it is due before finishing.
    Implied,
    /// Under a condition that no check can test.
    Unknown,
    At {
        when: Trigger,
        /// The words that said so.
        words: String,
        /// They ask for the listed files to be read.
        reading: bool,
    },
}

impl Due {
    /// What the sentences of a heading or lead-in make of the steps under it. Any of them may name the
    /// occasion, and the last may limit it.
    pub fn under(&self, lead: &[&[Token]], is_heading: bool, scene: Scene) -> Self {
        let Some((last, earlier)) = lead.split_last() else { return self.clone() };
        let mut named =
            earlier.iter().take(REACH / 8).map(|sentence| self.after(sentence, is_heading, scene));
        let named = named.find(|due| matches!(due, Self::At { .. }));
        // "Run these before you push. CI fails on any of them:"
        let points_ahead = earlier
            .iter()
            .take(REACH / 8)
            .any(|sentence| p!("run (these|the following|them)|gates").occurs_in(sentence));
        match named {
            Some(named) if points_ahead && !p!("<condition>|can|may|<hedge>|or").occurs_in(last) => named,
            named => named.as_ref().unwrap_or(self).after(last, is_heading, scene),
        }
    }

    fn after(&self, lead: &[Token], is_heading: bool, scene: Scene) -> Self {
        let Some(step) = Step::of(lead, scene).filter(|_| !matches!(self, Self::Unknown)) else {
            // "For developers" limits nothing, but it does end a checklist.
            let limits = p!("<condition>").occurs_in(lead) || matches!(self, Self::Unknown);
            return if limits { Self::Unknown } else { Self::Open };
        };
        if step.is_doubtful() || !commands(&step.words).is_empty() {
            return Self::Open;
        }
        let reading = p!("read~|consult|review (these|the following)").occurs_in(&step.words);
        let asks_for_list =
            p!("(run|execute|perform|read|consult) [all] (these|the following)").occurs_in(lead);
        // What follows "when working here" are rules of all kinds, and no checklist.
        let own = step.when.clone().filter(|when| !when.is_idle || asks_for_list || step.is_bare_order());
        let always = match reading {
            true => (step.is_firm() && asks_for_list).then(Trigger::first_thing),
            false => step.assures_by_running().then(Trigger::default),
        };
        let mut due = match (own.or_else(|| title(&step.words)).or(always), self) {
            (Some(when), _) => Self::At { when: self.narrowed_by(when), words: render(lead), reading },
            (None, Self::Implied) if !is_heading && (step.is_plain_order() || step.is_firm()) => {
                Self::At { when: Trigger::default(), words: render(lead), reading }
            }
            (None, Self::Open | Self::Implied) if is_heading && is_about_checks(&step.words) => Self::Implied,
            (None, Self::Implied) => Self::Open,
            (None, _) if !is_heading || p!("<check>").occurs_in(lead) => self.clone(),
            (None, _) => Self::Open,
        };
        if let Self::At { when, .. } = &mut due {
            step.limit(when);
        }
        due
    }

    pub(super) fn at(&self) -> Option<&Trigger> {
        if let Self::At { when, .. } = self { Some(when) } else { None }
    }

    pub(super) fn narrowed_by(&self, own: Trigger) -> Trigger {
        let Some(when) = self.at() else { return own };
        Trigger {
            before: if own.before.is_empty() { when.before.clone() } else { own.before },
            changed: if own.changed.is_empty() { when.changed.clone() } else { own.changed },
            ..own
        }
    }
}

/// The occasion that a checklist's name implies.
pub fn title(words: &[Token]) -> Option<Trigger> {
    let before = |moment| Trigger { before: vec![moment], ..Trigger::default() };
    let mut at = Cursor::new(words, 0);
    at.eat(p!("[<agent>]"));
    let titles = [
        (
            p!("(pr|pull_request|pre_push|pre_pr|pre_merge) (checklist|checks
             |requirements)"),
            before(Moment::Push),
        ),
        (p!("commit (checklist|checks|requirements)"), before(Moment::Commit)),
        (
            p!("definition of done [for <the> (task*|change*)]
                 |(completion|final|validation|verification|review|done) (checklist|gate*) [for agents]
                 |(mandatory|required) [local] (validation|verification|checks|quality checks) [steps]
                 |validation steps
                 |programmatic checks"),
            before(Moment::Finish),
        ),
        (
            p!("read [these|this] first|required reading|(start|begin) by reading|must_read [files|docs]
                 |session (start|startup)|startup (protocol|checklist)"),
            Trigger::first_thing(),
        ),
    ];
    at.choose(&titles).filter(|_| at.at_pause() || at.sees(p!("="))).cloned()
}

fn is_about_checks(heading: &[Token]) -> bool {
    let checks = p!(
        "[testing and|required] (validation|verification|quality (gates|checks)) [and (handoff|completion)]"
    );
    checks.longest(heading) == Some(heading.len())
}
