//! `test`, `[` and `[[`. An answer is `None` where it is unknown.

use super::{Call, Exit};
use crate::eval::Reader;
use crate::holes::{HOLE, is_hole, is_known, known};
use crate::limits::MAX_NESTING;
use crate::regex::{Dialect, compile, translate};
use crate::syntax::{Part, Word, bare};
use crate::world::Kind;

const COMPARISONS: [&str; 15] =
    ["=", "==", "!=", "=~", "<", ">", "-eq", "-ne", "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef"];

pub fn both(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(false) || b == Some(false) { Some(false) } else { a.and(b) }
}

pub fn any_of(a: Option<bool>, b: Option<bool>) -> Option<bool> {
    if a == Some(true) || b == Some(true) { Some(true) } else { a.and(b) }
}

pub fn test(reader: &mut Reader, call: &Call) -> Exit {
    let words = match call.args.split_last() {
        Some((last, words)) if call.name == "[" && last == "]" => words,
        _ => call.args,
    };
    Exit::status(if words.is_empty() { Some(false) } else { Condition::decide(reader, words, false) })
}

pub fn double_bracket(reader: &mut Reader, words: &[Word]) -> Option<bool> {
    let mut texts = Vec::new();
    for (index, word) in words.iter().enumerate() {
        texts.push(match index.checked_sub(1).and_then(|before| bare(&words[before])) {
            Some("=" | "==" | "!=") => reader.expand_pattern(word),
            Some("=~") => regex_of(reader, word),
            _ => reader.expand_text(word),
        });
    }
    Condition::decide(reader, &texts, true)
}

fn regex_of(reader: &mut Reader, word: &Word) -> String {
    let each = word.iter().map(|part| {
        let text = reader.expand_text(std::slice::from_ref(part));
        if matches!(part, Part::Bare(_) | Part::Expansion { quoted: false, .. }) {
            text
        } else {
            regex_lite::escape(&text)
        }
    });
    each.collect()
}

struct Condition<'c, 'w> {
    reader: &'c mut Reader<'w>,
    rest: &'c [String],
    is_double: bool,
    depth: usize,
}

impl<'c, 'w> Condition<'c, 'w> {
    fn decide(reader: &'c mut Reader<'w>, words: &'c [String], is_double: bool) -> Option<bool> {
        let mut condition = Self { reader, rest: words, is_double, depth: 0 };
        let answer = condition.alternatives();
        answer.filter(|_| condition.rest.is_empty())
    }

    fn eat(&mut self, single: &str, double: &str) -> bool {
        let found =
            self.rest.first().is_some_and(|word| word == if self.is_double { double } else { single });
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn alternatives(&mut self) -> Option<bool> {
        let mut answer = self.conjunction();
        while self.eat("-o", "||") {
            answer = any_of(answer, self.conjunction());
        }
        answer
    }

    fn conjunction(&mut self) -> Option<bool> {
        let mut answer = self.term();
        while self.eat("-a", "&&") {
            answer = both(answer, self.term());
        }
        answer
    }

    fn term(&mut self) -> Option<bool> {
        self.depth += 1;
        let answer = match self.rest {
            _ if self.depth > MAX_NESTING => None,
            [left, operator, right, rest @ ..] if COMPARISONS.contains(&operator.as_str()) => {
                self.rest = rest;
                self.compare(left, operator, right)
            }
            [not, rest @ ..] if not == "!" && !rest.is_empty() => {
                self.rest = rest;
                self.term().map(|answer| !answer)
            }
            [open, rest @ ..] if open == "(" && !rest.is_empty() => {
                self.rest = rest;
                let answer = self.alternatives();
                answer.filter(|_| self.eat(")", ")"))
            }
            [operator, operand, rest @ ..] if operator.len() == 2 && operator.starts_with('-') => {
                self.rest = rest;
                self.unary(operator, operand)
            }
            [text, rest @ ..] => {
                self.rest = rest;
                self.unary("-n", text)
            }
            [] => None,
        };
        self.depth -= 1;
        answer
    }

    fn unary(&mut self, operator: &str, operand: &str) -> Option<bool> {
        if let "-n" | "-z" = operator {
            let is_open = !operand.is_empty() && operand.chars().all(is_hole);
            return (!is_open).then_some(operand.is_empty() == (operator == "-z"));
        }
        if self.reader.view.stale
            || !matches!(operator, "-e" | "-a" | "-f" | "-d" | "-h" | "-L" | "-s" | "-r" | "-w" | "-x")
        {
            return None;
        }
        let path = if operand.is_empty() { return Some(false) } else { self.reader.path(operand)? };
        let Some(entry) = self.reader.view.entry(&path, !matches!(operator, "-h" | "-L")) else {
            return Some(false);
        };
        match operator {
            "-f" => Some(entry.kind == Kind::File),
            "-d" => Some(entry.kind == Kind::Folder),
            "-h" | "-L" => Some(entry.kind == Kind::Link),
            "-s" => entry.size.map(|size| size > 0),
            // Whether we may read or write depends on who runs the command, and `chmod` is not followed.
            "-r" | "-w" => None,
            "-x" => (entry.mode? & 0o111 == 0o111).then_some(true),
            _ => Some(true),
        }
    }

    fn compare(&mut self, left: &str, operator: &str, right: &str) -> Option<bool> {
        match operator {
            "!=" => self.compare(left, "=", right).map(|same| !same),
            "=" | "==" if self.is_double => self.reader.wildcard_matches(right, left),
            "=" | "==" => Some(known(left)? == known(right)?),
            "=~" => {
                let affordable = is_known(left)
                    && self.reader.view.bytes.spend(left.len().saturating_mul(right.len()) + 8192);
                let regex = compile(&translate(right, Dialect::Extended), false).filter(|_| affordable);
                let groups = regex.as_ref().map(|regex| regex.captures(left));
                let items = groups
                    .iter()
                    .flatten()
                    .flat_map(|groups| groups.iter())
                    .map(|group| group.map_or("", |g| g.as_str()).to_owned());
                self.reader.set_items(
                    "BASH_REMATCH",
                    if regex.is_some() { items.collect() } else { vec![HOLE.into()] },
                );
                groups.map(|groups| groups.is_some())
            }
            "<" | ">" | "-nt" | "-ot" | "-ef" => None,
            _ => {
                let mut number = |text: &str| {
                    if self.is_double { self.reader.arithmetic(text) } else { text.trim().parse().ok() }
                };
                let order = number(left)?.cmp(&number(right)?);
                Some(match operator {
                    "-eq" => order.is_eq(),
                    "-ne" => order.is_ne(),
                    "-lt" => order.is_lt(),
                    "-le" => order.is_le(),
                    "-gt" => order.is_gt(),
                    _ => order.is_ge(),
                })
            }
        }
    }
}
