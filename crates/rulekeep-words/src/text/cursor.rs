//! A place in a sentence. Copying it is how the grammar backtracks.

use super::phrase::{Phrase, p};
use super::token::{Kind, Token};

/// No list or aside is followed further than this, which keeps reading linear.
pub const REACH: usize = 48;

/// The tokens of a sentence, and how many of them have been read.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    tokens: &'a [Token<'a>],
    at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token<'a>], at: usize) -> Self {
        Self { tokens, at: at.min(tokens.len()) }
    }

    pub fn position(&self) -> usize {
        self.at
    }

    /// The next tokens, as far as [`REACH`].
    pub fn ahead(&self) -> &'a [Token<'a>] {
        &self.tokens[self.at..self.tokens.len().min(self.at + REACH)]
    }

    /// The last tokens, as far as [`REACH`].
    pub fn behind(&self) -> &'a [Token<'a>] {
        &self.tokens[self.at.saturating_sub(REACH)..self.at]
    }

    pub fn peek(&self) -> Option<&'a Token<'a>> {
        self.tokens.get(self.at)
    }

    /// Whether the last token read is one of these punctuation marks.
    pub fn follows(&self, marks: &str) -> bool {
        self.tokens[..self.at].last().is_some_and(|token| token.is_mark(marks))
    }

    /// Whether the last token read is one of these words.
    pub fn follows_word(&self, words: &Phrase) -> bool {
        self.at > 0 && words.longest(&self.tokens[self.at - 1..self.at]).is_some()
    }

    /// Whether the phrase occurs within [`REACH`], on either side.
    pub fn is_near(&self, phrase: &Phrase) -> bool {
        phrase.occurs_in(&self.tokens[self.at.saturating_sub(REACH)..self.at + self.ahead().len()])
    }

    /// Moves past this many tokens.
    pub fn pass(&mut self, count: usize) {
        self.at = self.tokens.len().min(self.at + count);
    }

    /// The place one token earlier.
    pub fn back(self) -> Self {
        Self { at: self.at.saturating_sub(1), ..self }
    }

    /// The tokens read since `earlier`.
    pub fn since(&self, earlier: Self) -> &'a [Token<'a>] {
        self.tokens.get(earlier.at..self.at).unwrap_or_default()
    }

    /// Takes the next token if `read` makes something of it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a Token<'a>) -> Option<T>) -> Option<T> {
        let value = read(self.peek()?)?;
        self.at += 1;
        Some(value)
    }

    pub fn sees(&self, phrase: &Phrase) -> bool {
        phrase.longest(self.ahead()).is_some()
    }

    /// Moves past the phrase if it comes next.
    pub fn eat(&mut self, phrase: &Phrase) -> bool {
        let length = phrase.longest(self.ahead());
        self.at += length.unwrap_or(0);
        length.is_some()
    }

    /// [`Self::eat`] for use with `?`.
    pub fn need(&mut self, phrase: &Phrase) -> Option<()> {
        self.eat(phrase).then_some(())
    }

    /// Moves past the longest of the table's phrases, and gives its value.
    pub fn choose<'t, T>(&mut self, table: &'t [(&Phrase, T)]) -> Option<&'t T> {
        let matches =
            table.iter().rev().filter_map(|(phrase, value)| Some((phrase.longest(self.ahead())?, value)));
        let (length, value) = matches.max_by_key(|(length, _)| *length)?;
        self.at += length;
        Some(value)
    }

    /// Runs `read`, and stays in place if it fails.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut ahead = *self;
        let value = read(&mut ahead)?;
        *self = ahead;
        Some(value)
    }

    /// Reads `a, b and c`.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let mut items = vec![self.attempt(&mut item)?];
        while items.len() < REACH / 2
            && let Some(next) = self.attempt(|at| at.need(p!("<and>")).and_then(|()| item(at)))
        {
            items.push(next);
        }
        Some(items)
    }

    /// Moves past an aside in round brackets, and gives a cursor over its inside.
    pub fn aside(&mut self) -> Option<Self> {
        let ahead = self.ahead();
        ahead.first().filter(|token| token.is_mark("("))?;
        let close = ahead.iter().position(|token| token.is_mark(")"))?;
        self.at += close + 1;
        Some(Self::new(&ahead[1..close], 0))
    }

    /// Whether punctuation or nothing comes next.
    pub fn at_pause(&self) -> bool {
        self.peek().is_none_or(|token| token.kind == Kind::Mark)
    }

    /// Whether the sentence is over.
    pub fn at_end(&self) -> bool {
        self.peek().is_none_or(|token| token.is_mark(".!?"))
    }

    /// Moves to the next punctuation or `stop`, and gives what it passed.
    pub fn skip_until(&mut self, stop: &Phrase) -> &'a [Token<'a>] {
        let (from, limit) = (self.at, self.at + REACH);
        while self.at < limit && !self.at_pause() && !self.sees(stop) {
            self.at += 1;
        }
        &self.tokens[from..self.at]
    }
}
