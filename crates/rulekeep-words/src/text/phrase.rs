//! The notation that the grammar is written in.
//!
//! | Notation | Matches |
//! |---|---|
//! | `a b\|c` | `a b`, or `c` |
//! | `(a\|b)`, `[a]`, `{a}` | a group; an optional part; any number of times |
//! | `edit~` | `edit` or `editing` |
//! | `file*` | `file` or `files` |
//! | `force_push` | `force push`, `force-push` or `forcepush` |
//! | `« a »` | `(a)`, in round brackets |
//! | `<user>` | the phrase of that name in the [lexicon](crate::grammar::lexicon) |
//!
//! Letter case and apostrophes are ignored, and the longest match wins.

use std::iter::Peekable;
use std::sync::OnceLock;

use super::token::{Token, key};
use crate::grammar::lexicon;

/// A [`Phrase`] that is compiled once, when it is first used.
macro_rules! p {
    ($notation:expr) => {{
        static PHRASE: $crate::text::phrase::Phrase = $crate::text::phrase::Phrase::new($notation);
        &PHRASE
    }};
}
pub(crate) use p;

/// A set of word sequences.
pub struct Phrase {
    notation: &'static str,
    compiled: OnceLock<Compiled>,
}

struct Compiled {
    root: Node,
    /// The words that a match can start with. Most attempts end at this one test.
    openers: Sieve,
    matches_nothing_too: bool,
}

/// A set of word keys that may also hold some that were never put in.
#[derive(Default)]
struct Sieve([u64; 16]);

impl Sieve {
    fn place(key: u64) -> (usize, u64) {
        ((key >> 26) as usize % 16, 1 << ((key >> 20) % 64))
    }

    fn add(&mut self, key: u64) {
        let (index, bit) = Self::place(key);
        self.0[index] |= bit;
    }

    fn may_hold(&self, key: u64) -> bool {
        let (index, bit) = Self::place(key);
        self.0[index] & bit != 0
    }
}

enum Node {
    Sequence(Vec<Node>),
    /// One of these sorted word keys, or one of the longer alternatives.
    Choice(Vec<u64>, Vec<Alternative>),
    Optional(Box<Node>),
    Repeated(Box<Node>),
    Named(&'static Phrase),
}

struct Alternative {
    node: Node,
    /// The sieve of its first words, folded into one number.
    openers: u64,
}

impl From<Node> for Alternative {
    fn from(node: Node) -> Self {
        let mut sieve = Sieve::default();
        let matches_nothing_too = node.add_openers(&mut sieve);
        let openers =
            sieve.0.iter().fold(if matches_nothing_too { u64::MAX } else { 0 }, |all, bits| all | bits);
        Self { node, openers }
    }
}

impl Phrase {
    pub const fn new(notation: &'static str) -> Self {
        Self { notation, compiled: OnceLock::new() }
    }

    /// How many of the leading tokens the longest match covers.
    pub fn longest(&self, tokens: &[Token]) -> Option<usize> {
        self.compiled().advance(tokens, 1).checked_ilog2().map(|length| length as usize)
    }

    /// Whether this one word is in the set.
    pub fn has(&self, word: &str) -> bool {
        self.has_key(key(word))
    }

    /// As [`Self::has`], for a word that is looked up in many sets.
    pub fn has_key(&self, key: u64) -> bool {
        self.longest(&[Token { key, ..Token::JOIN }]) == Some(1)
    }

    /// Whether it matches anywhere.
    pub fn occurs_in(&self, tokens: &[Token]) -> bool {
        let compiled = self.compiled();
        (0..tokens.len()).any(|at| compiled.advance(&tokens[at..], 1) != 0)
    }

    fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| {
            let (root, mut openers) = (choice(&mut symbols(self.notation).peekable()), Sieve::default());
            Compiled { matches_nothing_too: root.add_openers(&mut openers), root, openers }
        })
    }
}

impl Compiled {
    #[inline]
    fn advance(&self, tokens: &[Token], reached: u64) -> u64 {
        let next = tokens.get(reached.trailing_zeros() as usize);
        match reached.is_power_of_two() && !next.is_some_and(|token| self.openers.may_hold(token.key)) {
            true if self.matches_nothing_too => reached,
            true => 0,
            false => self.root.advance(tokens, reached),
        }
    }
}

impl Node {
    /// Adds the words that it can start with, and says whether it also matches no words at all.
    fn add_openers(&self, openers: &mut Sieve) -> bool {
        match self {
            Self::Sequence(parts) => parts.iter().all(|part| part.add_openers(openers)),
            Self::Choice(words, longer) => {
                words.iter().for_each(|word| openers.add(*word));
                longer.iter().filter(|other| other.node.add_openers(openers)).count() > 0
            }
            Self::Optional(inner) | Self::Repeated(inner) => {
                inner.add_openers(openers);
                true
            }
            Self::Named(phrase) => {
                let named = phrase.compiled();
                openers.0.iter_mut().zip(named.openers.0).for_each(|(ours, theirs)| *ours |= theirs);
                named.matches_nothing_too
            }
        }
    }

    /// Bit `n` of `reached` says that a match may have covered `n` tokens. Following all of them at
    /// once needs no backtracking.
    fn advance(&self, tokens: &[Token], reached: u64) -> u64 {
        match self {
            Self::Sequence(parts) => {
                let step =
                    |reached, part: &Self| Some(part.advance(tokens, reached)).filter(|&next| next != 0);
                parts.iter().try_fold(reached, step).unwrap_or(0)
            }
            Self::Choice(words, longer) => {
                let (mut left, mut next, mut seen) = (reached, 0, 0);
                while left != 0 {
                    let at = left.trailing_zeros();
                    left &= left - 1;
                    let key = tokens.get(at as usize).map_or(0, |token| token.key);
                    seen |= Sieve::place(key).1;
                    if words.binary_search(&key).is_ok() {
                        next |= 2 << at;
                    }
                }
                let possible = longer.iter().filter(|other| other.openers & seen != 0);
                possible.fold(next, |next, other| next | other.node.advance(tokens, reached))
            }
            Self::Optional(inner) => reached | inner.advance(tokens, reached),
            Self::Repeated(inner) => {
                let (mut all, mut new) = (reached, reached);
                while new != 0 {
                    new = inner.advance(tokens, new) & !all;
                    all |= new;
                }
                all
            }
            Self::Named(phrase) => phrase.compiled().advance(tokens, reached),
        }
    }
}

fn symbols(mut notation: &'static str) -> impl Iterator<Item = &'static str> {
    std::iter::from_fn(move || {
        notation = notation.trim_ascii_start();
        let ends = |byte| matches!(byte, b' ' | b'\n' | b'|' | b'(' | b')' | b'[' | b']' | b'{' | b'}');
        let length = notation.bytes().position(ends).unwrap_or(notation.len()).max(1);
        let (symbol, rest) = notation.split_at_checked(length)?;
        notation = rest;
        Some(symbol)
    })
}

/// Reads alternatives up to and including a closing bracket.
fn choice(symbols: &mut Peekable<impl Iterator<Item = &'static str>>) -> Node {
    let (mut words, mut longer) = (Vec::new(), Vec::new());
    loop {
        let mut parts = Vec::new();
        while let Some(symbol) = symbols.next_if(|symbol| !matches!(*symbol, "|" | ")" | "]" | "}")) {
            parts.push(match symbol {
                "(" => choice(symbols),
                "[" => Node::Optional(Box::new(choice(symbols))),
                "{" => Node::Repeated(Box::new(choice(symbols))),
                _ => match symbol.strip_prefix('<').and_then(|name| name.strip_suffix('>')) {
                    Some(name) => Node::Named(lexicon::named(name)),
                    None => word(symbol),
                },
            });
        }
        match parts.as_mut_slice() {
            [Node::Choice(more_words, more_longer)] => {
                words.append(more_words);
                longer.append(more_longer);
            }
            [_] => longer.extend(parts.into_iter().map(Alternative::from)),
            _ => longer.push(Node::Sequence(parts).into()),
        }
        if symbols.next() != Some("|") {
            words.sort_unstable();
            return Node::Choice(words, longer);
        }
    }
}

fn word(symbol: &str) -> Node {
    let (mut keys, mut longer) = (Vec::new(), Vec::new());
    if let Some(bracket) = [("«", "("), ("»", ")")].iter().find(|(sign, _)| *sign == symbol) {
        keys.push(key(bracket.1));
    } else if symbol.contains('_') {
        add_forms(&symbol.replace('_', "-"), &mut keys);
        add_forms(&symbol.replace('_', ""), &mut keys);
        longer.push(Node::Sequence(symbol.split('_').map(word).collect()).into());
    } else {
        add_forms(symbol, &mut keys);
    }
    keys.sort_unstable();
    Node::Choice(keys, longer)
}

/// Spelling rules are over-generous here, which is harmless: nobody types `editting` for another word.
fn add_forms(symbol: &str, keys: &mut Vec<u64>) {
    let base = symbol.trim_end_matches(['~', '*']);
    let (stem, last) = base.split_at(base.len().saturating_sub(1));
    keys.push(key(base));
    let mut add = |parts: &[&str]| keys.push(key(&parts.concat()));
    if symbol.contains('~') {
        add(&[if last == "e" { stem } else { base }, "ing"]);
        add(&[base, last, "ing"]);
    }
    if symbol.contains('*') {
        add(&[base, if matches!(last, "h" | "s" | "x") { "es" } else { "s" }]);
        if last == "y" {
            add(&[stem, "ies"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::text::token::tokenize;

    #[test]
    fn the_longest_reading_wins() {
        let phrase = p!("(do not|dont) {ever|just} [to] force_push~* [dependency*]");
        let length = |text| phrase.longest(&tokenize(text));
        assert_eq!(length("Don’t force-push now"), Some(2));
        assert_eq!(length("do not ever just force pushing dependencies"), Some(7));
        assert_eq!(length("dont forcepushes"), Some(2));
        assert_eq!(length("do force push"), None);
        assert_eq!(length("dont `force-push`"), None);
    }
}
