//! Words and their quoting.

use super::cursor::{Parser, ends_word};
use super::{Expansion, Part, Word};

fn is_special(byte: u8) -> bool {
    matches!(byte, b'\\' | b'\'' | b'"' | b'$' | b'`')
}

pub(super) fn push_text(word: &mut Word, text: &str, quoted: bool) {
    match (word.last_mut(), quoted) {
        (Some(Part::Bare(last)), false) | (Some(Part::Quoted(last)), true) => last.push_str(text),
        (_, true) => word.push(Part::Quoted(text.to_owned())),
        (_, false) if text.is_empty() => {}
        (_, false) => word.push(Part::Bare(text.to_owned())),
    }
}

impl Parser<'_> {
    /// `None` at an operator or the end.
    pub fn word(&mut self) -> Option<Word> {
        let mut word = Word::new();
        loop {
            self.extend_word(&mut word, &ends_word);
            let opens_group =
                matches!(word.last(), Some(Part::Bare(text)) if text.ends_with(['?', '*', '+', '@', '!']));
            if self.rest.starts_with("<(") || self.rest.starts_with(">(") {
                self.process_substitution(&mut word);
            } else if opens_group && self.peek() == Some(b'(') {
                self.brackets(&mut word);
            } else {
                break;
            }
        }
        (!word.is_empty()).then(|| {
            self.count_word();
            word
        })
    }

    /// What follows `=~`, where brackets and `|` are plain.
    pub fn regex_word(&mut self) -> Word {
        let mut word = Word::new();
        loop {
            self.extend_word(&mut word, &|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'(' | b')'));
            if self.peek() != Some(b'(') {
                return word;
            }
            self.brackets(&mut word);
        }
    }

    pub fn word_until(&mut self, stop: impl Fn(u8) -> bool) -> Word {
        let mut word = Word::new();
        self.extend_word(&mut word, &stop);
        word
    }

    /// Adds `(…)`, with whatever brackets it holds, as text.
    fn brackets(&mut self, word: &mut Word) {
        let mut open = 0_usize;
        while let Some(bracket) = self.peek() {
            open = if bracket == b'(' { open + 1 } else { open - 1 };
            push_text(word, self.take(1), false);
            if open == 0 {
                return;
            }
            self.extend_word(word, &|byte| matches!(byte, b'(' | b')'));
        }
        self.cut_off(word);
    }

    fn extend_word(&mut self, word: &mut Word, stop: &dyn Fn(u8) -> bool) {
        loop {
            push_text(word, self.take_until(|byte| is_special(byte) || stop(byte)), false);
            if word.len() > 1 {
                self.count_word();
            }
            match self.peek() {
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'\\') => {
                    self.take(1);
                    push_text(word, self.take_char(), true);
                }
                Some(b'\'') => {
                    self.take(1);
                    let length = memchr::memchr(b'\'', self.rest.as_bytes()).unwrap_or(self.rest.len());
                    push_text(word, self.take(length), true);
                    self.close_quote("'", word);
                }
                Some(b'$') if self.eat("$'") => self.escaped_string(word),
                Some(b'"' | b'$') if self.eat("\"") || self.eat("$\"") => {
                    if self.peek() == Some(b'"') {
                        push_text(word, "", true);
                    }
                    self.quoted_text(word, Some(b'"'));
                    self.close_quote("\"", word);
                }
                Some(b'$' | b'`') => self.expansion(word, false),
                _ => return,
            }
        }
    }

    /// The inside of double quotes, or a heredoc when there is no `end`.
    pub fn quoted_text(&mut self, word: &mut Word, end: Option<u8>) {
        loop {
            let text = self.take_until(|byte| matches!(byte, b'\\' | b'$' | b'`') || Some(byte) == end);
            if !text.is_empty() {
                push_text(word, text, true);
            }
            match self.peek() {
                Some(b'\\') if self.eat("\\\n") => {}
                Some(b'\\') => {
                    self.take(1);
                    let escapes = self
                        .peek()
                        .is_some_and(|byte| matches!(byte, b'\\' | b'$' | b'`') || Some(byte) == end);
                    push_text(word, if escapes { self.take(1) } else { "\\" }, true);
                }
                Some(b'$' | b'`') => self.expansion(word, true),
                _ => return,
            }
        }
    }

    fn escaped_string(&mut self, word: &mut Word) {
        let start = self.rest;
        self.take_until(|byte| matches!(byte, b'\\' | b'\''));
        while self.eat("\\") {
            self.take_char();
            self.take_until(|byte| matches!(byte, b'\\' | b'\''));
        }
        push_text(word, &crate::escapes::decode(&start[..start.len() - self.rest.len()]), true);
        self.close_quote("'", word);
    }

    fn close_quote(&mut self, quote: &str, word: &mut Word) {
        if !self.eat(quote) {
            self.cut_off(word);
        }
    }

    /// Half a word is not the word that was meant.
    fn cut_off(&mut self, word: &mut Word) {
        self.fail("a quote or bracket is not closed");
        word.push(Part::Expansion {
            kind: Box::new(Expansion::Opaque(Word::new())),
            quoted: true,
            source: String::new(),
        });
    }
}
