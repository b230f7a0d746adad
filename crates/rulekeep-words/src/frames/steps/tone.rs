//! Whether a section lays down rules or only tells how things are done. "Run `make test`" is a duty in one and a
//! tip in the other.

use crate::grammar::work::ordinary;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// What sort of section it is.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    /// Commands, setup and recipes.
    Reference,
    Neutral,
    /// Rules about one subject.
    Rules,
    /// Rules for all work. So is whatever stands under no heading, or only under the title.
    #[default]
    General,
    /// What to do whenever one works here.
    Working,
}

impl Tone {
    /// The tone under a heading, given that of the section around it if that is more than the title.
    pub fn of_heading(words: &[Token], around: Option<Self>) -> Self {
        let is_general = |word: &Token| {
            word.kind == Kind::Mark
                || p!("<rules>|<agent>|core|general|ground|golden|hard|critical|important|key|project
                |repository|repo
                     |development|working|source*|of|truth|context|awareness|orientation|start|here
                     |getting|started
                     |quick|first|steps|read|for|and|the|to|coding|notes|session|memory|overview|operating
                     |defaults
                     |behavior|always|reference|design|future|new|sessions")
                .has(word.text)
        };
        match () {
            () if is_idle(words) => Self::Working,
            () if is_reference(words) => Self::Reference,
            () if words.iter().all(is_general) && around.is_none_or(|around| around >= Self::General) => {
                Self::General
            }
            () if p!("<rules>|validation|verification|quality|checks|style|formatting|linting")
                .occurs_in(words) =>
            {
                Self::Rules
            }
            () => around.map_or(Self::Neutral, |around| around.min(Self::Rules)),
        }
    }

    /// The tone under a lead-in.
    pub fn after(self, words: &[Token]) -> Self {
        match () {
            () if is_idle(words) => Self::Working,
            () if is_reference(words) || Cursor::new(words, 0).sees(p!("to|for")) => Self::Reference,
            () if p!("<rules>|must|always").occurs_in(words) => self.max(Self::Rules),
            () => self.min(Self::Rules),
        }
    }
}

fn is_reference(words: &[Token]) -> bool {
    p!("command*|setup|set up|install*|installation|usage|running|scripts|building|how to|deploy~
         |deployment|release*
         |troubleshooting|debugging|adding|tips|cheat_sheet|structure|layout")
    .occurs_in(words)
        && !p!("required|must|mandatory|always|rule*").occurs_in(words)
}

/// "Follow these rules when you edit this repository"
fn is_idle(words: &[Token]) -> bool {
    (0..words.len()).any(|index| {
        let mut at = Cursor::new(words, index);
        (at.sees(p!("to contribute")) || at.eat(p!("when|whenever|while|for")))
            && ordinary(&mut at).is_some()
            && at.at_pause()
    })
}
