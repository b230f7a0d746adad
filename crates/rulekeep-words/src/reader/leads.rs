//! What a heading, lead-in or bullet means for the blocks under it.

use super::clauses::{self, Setting};
use crate::frames::is_label;
use crate::frames::steps::{Due, Tone};
use crate::text::cursor::REACH;
use crate::text::markdown::{Block, Kind};
use crate::text::phrase::p;
use crate::text::token::{Token, tokenize};

const LONGEST_WORD: usize = 300;
const CROSSES: [char; 3] = ['❌', '🚫', '⛔'];

/// What a block hands down to those under it.
#[derive(Clone, Default)]
pub struct Lead<'a> {
    /// The words that they may complete, each lead-in followed by a colon.
    pub tokens: Vec<Token<'a>>,
    /// It forbids whatever is listed.
    pub forbids: bool,
    pub setting: Setting,
    pub about_tests: bool,
    pub topic: Topic<'a>,
    pub due: Due,
}

/// What a section of a file is about.
#[derive(Clone, Default)]
pub struct Topic<'a> {
    pub tone: Tone,
    /// It stands under a heading other than the title.
    pub in_section: bool,
    pub about_messages: bool,
    /// The first words of each heading and lead-in above, the nearest first.
    pub words: Vec<Token<'a>>,
}

impl<'a> Topic<'a> {
    /// The topic under a block that ends in the sentence `last`.
    pub fn under(&self, block: &Block, last: &[Token<'a>]) -> Self {
        let (words, _) = without_remark(without_stop(last));
        let is_heading = block.kind == Kind::Heading;
        if block.is_title || !is_open(block, words) {
            let tone = if is_heading && !block.is_title { Tone::Neutral } else { self.tone };
            return Self { tone, ..self.clone() };
        }
        let names_messages = p!("commit*|pr|prs|pull_request*|git").occurs_in(words);
        Self {
            tone: match is_heading {
                true => Tone::of_heading(words, self.in_section.then_some(self.tone)),
                false => self.tone.after(words),
            },
            in_section: self.in_section || is_heading,
            about_messages: (names_messages && (is_heading || block.introduces()))
                || (self.about_messages && !is_heading),
            words: words.iter().take(REACH / 6).chain(&self.words).take(REACH).copied().collect(),
        }
    }
}

fn without_stop<'t, 'a>(sentence: &'t [Token<'a>]) -> &'t [Token<'a>] {
    &sentence[..sentence.iter().rposition(|token| !token.is_mark(":.!")).map_or(0, |at| at + 1)]
}

/// Whether what stands under a block that ends in these words may complete them.
fn is_open(block: &Block, words: &[Token]) -> bool {
    block.kind != Kind::Comment
        && (block.kind == Kind::Heading || block.introduces() || words.len() <= 4)
        && (1..REACH).contains(&words.len())
        // Each item is read with its lead, so a huge one would be read again and again.
        && words.iter().all(|word| word.text.len() < LONGEST_WORD)
}

/// A cross before a bullet says "never", and a tick undoes a heading that does.
pub fn marked_lead<'a>(block: &Block, above: &Lead<'a>) -> Option<Lead<'a>> {
    let forbids = block.text.starts_with(CROSSES);
    let is_marked = (forbids && !above.forbids)
        || (block.text.starts_with('✅')
            && (above.forbids || p!("<ban>|<ban-label>").occurs_in(&above.tokens)));
    is_marked.then(|| Lead {
        tokens: if forbids { tokenize("Never:") } else { Vec::new() },
        forbids,
        ..above.clone()
    })
}

/// What a block that ends in the sentence `last` hands down.
pub fn hand_down<'a>(block: &Block, last: &[Token<'a>], above: &Lead<'a>) -> Lead<'a> {
    let words = without_stop(last);
    let is_heading = block.kind == Kind::Heading;
    let is_mixed =
        p!("(do|dos) (and|or|,|-|vs) (dont|donts|do not*)|and [things|what] to avoid").occurs_in(words);
    let (words, remark) = without_remark(words);
    // Of "These wipe out other people's work and are banned:", the items complete only the end.
    let verdict = p!("and (is|are) (banned|forbidden|prohibited|not allowed)");
    let and = (0..words.len()).find(|&at| verdict.longest(&words[at..]) == Some(words.len() - at));
    let words = and.filter(|_| block.introduces()).map_or(words, |at| &words[at + 2..]);
    // "Generated files:" under "Do not edit" only sorts what is forbidden.
    let category =
        p!("{generated|auto_generated|vendored|build|lock} (file*|code|folder*|directory*|output*)");
    if above.forbids && category.longest(words) == Some(words.len()) {
        return above.clone();
    }
    let is_open = is_open(block, words) && !is_mixed;
    let mut tokens = Vec::new();
    if is_open {
        // "Before committing" and then "Run these:" together introduce a list.
        if !is_heading && !above.forbids && above.tokens.len() + words.len() < REACH {
            tokens.extend(&above.tokens);
        }
        tokens.extend(
            words.iter().enumerate().map(|(at, token)| Token { spaced: token.spaced || at == 0, ..*token }),
        );
        tokens.push(Token::JOIN);
    }
    let own = if is_open { clauses::setting_of_lead(words, is_heading) } else { Setting::default() };
    Lead {
        forbids: is_open
            && (is_label(words) || (block.introduces() && p!("<ban>|forbidden|prohibited").occurs_in(words))),
        tokens,
        setting: Setting {
            conditional: above.setting.conditional || own.conditional || remark.conditional,
            reported: above.setting.reported || own.reported,
            asks: remark.asks,
        },
        due: Due::Open,
        topic: Topic::default(),
        about_tests: above.about_tests || (is_heading && p!("test~*").occurs_in(words)),
    }
}

/// "Do not touch (without asking)" is the label "Do not touch". Its remark sets how the items hold.
pub fn without_remark<'t, 'a>(words: &'t [Token<'a>]) -> (&'t [Token<'a>], Setting) {
    let after_dash = words.rsplit(|token| token.is_mark("-")).next().filter(|rest| is_label(rest));
    let start = words.iter().take(REACH).position(|token| p!("«|unless|without").has(token.text));
    let Some((label, remark)) = start.map(|start| words.split_at(start)).filter(|(label, _)| is_label(label))
    else {
        return (after_dash.unwrap_or(words), Setting::default());
    };
    let asks = p!("[«] (unless|without)").longest(remark).is_some() && p!("<asking>").occurs_in(remark);
    let is_emphasis = p!("« (refuse|even|no exception*)").longest(remark).is_some();
    let conditional = !asks && !is_emphasis && p!("<condition>|in|on|for").occurs_in(remark);
    (label, Setting { asks, conditional, reported: false })
}
