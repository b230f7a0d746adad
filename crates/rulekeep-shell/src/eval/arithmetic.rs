//! `$((…))`. A value is `None` where it is unknown.

use super::Reader;
use crate::holes::{HOLE, is_hole};
use crate::limits::MAX_NESTING;
use crate::syntax::{Word, name_length};

/// Longer operators first, each with its precedence.
const OPERATORS: [(&str, u8); 19] = [
    ("**", 11),
    ("<<", 8),
    (">>", 8),
    ("<=", 7),
    (">=", 7),
    ("==", 6),
    ("!=", 6),
    ("&&", 2),
    ("||", 1),
    ("*", 10),
    ("/", 10),
    ("%", 10),
    ("+", 9),
    ("-", 9),
    ("<", 7),
    (">", 7),
    ("&", 5),
    ("^", 4),
    ("|", 3),
];

impl Reader<'_> {
    pub fn arithmetic_word(&mut self, word: &Word) -> Option<i64> {
        let text = self.expand_text(word);
        self.arithmetic(&text)
    }

    pub fn arithmetic(&mut self, text: &str) -> Option<i64> {
        if text.trim().is_empty() {
            return Some(0);
        }
        self.view.bytes.spend(text.len().saturating_mul(16)).then_some(())?;
        let mut sum =
            Sum { reader: self, rest: text, depth: 0, is_conditional: text.contains(['?', '&', '|']) };
        let mut value = sum.choice();
        while sum.eat(",") {
            value = sum.choice();
        }
        value.filter(|_| sum.rest.trim().is_empty())
    }
}

struct Sum<'s, 'w> {
    reader: &'s mut Reader<'w>,
    rest: &'s str,
    depth: usize,
    /// Both sides of `?:`, `&&` and `||` are read, so what they assign is unknown.
    is_conditional: bool,
}

impl<'s> Sum<'s, '_> {
    fn eat(&mut self, text: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn nested(&mut self, read: impl FnOnce(&mut Self) -> Option<i64>) -> Option<i64> {
        self.depth += 1;
        let value = if self.depth > MAX_NESTING { None } else { read(self) };
        self.depth -= 1;
        value
    }

    fn choice(&mut self) -> Option<i64> {
        let condition = self.binary(0);
        if !self.eat("?") {
            return condition;
        }
        let yes = self.nested(Self::choice);
        self.eat(":");
        let no = self.nested(Self::choice);
        if condition? != 0 { yes } else { no }
    }

    fn binary(&mut self, above: u8) -> Option<i64> {
        let mut left = self.nested(Self::unary);
        loop {
            self.rest = self.rest.trim_start();
            let next = OPERATORS.into_iter().find(|(operator, _)| self.rest.starts_with(operator));
            let Some((operator, precedence)) = next.filter(|(_, precedence)| *precedence > above) else {
                return left;
            };
            self.eat(operator);
            let right = self.nested(|sum| sum.binary(precedence - u8::from(operator == "**")));
            left = left.zip(right).and_then(|(left, right)| apply(operator, left, right));
        }
    }

    fn unary(&mut self) -> Option<i64> {
        if let Some((_, step)) = [("++", 1), ("--", -1)].into_iter().find(|(sign, _)| self.eat(sign)) {
            let name = self.take(name_length(self.rest));
            let value = self.value(name).map(|value| value.wrapping_add(step));
            return self.store(name, value);
        }
        match ["-", "+", "!", "~", "("].into_iter().find(|sign| self.eat(sign)) {
            Some("-") => self.nested(Self::unary).map(i64::wrapping_neg),
            Some("+") => self.nested(Self::unary),
            Some("!") => self.nested(Self::unary).map(|value| i64::from(value == 0)),
            Some("~") => self.nested(Self::unary).map(|value| !value),
            Some(_) => {
                let value = self.choice();
                self.eat(")").then_some(value?)
            }
            None if name_length(self.rest) > 0 => self.variable(),
            None => {
                let end = self.rest.find(|c: char| !(c.is_ascii_alphanumeric() || c == '#' || is_hole(c)));
                number(self.take(end.unwrap_or(self.rest.len())))
            }
        }
    }

    fn variable(&mut self) -> Option<i64> {
        let name = self.take(name_length(self.rest));
        let value = self.value(name);
        if let Some((_, step)) = [("++", 1), ("--", -1)].into_iter().find(|(sign, _)| self.eat(sign)) {
            self.store(name, value.map(|value| value.wrapping_add(step)));
            return value;
        }
        let assigns = ["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "="];
        let Some(sign) = assigns.into_iter().find(|sign| !self.rest.starts_with("==") && self.eat(sign))
        else {
            return value;
        };
        let right = self.choice();
        let combine = |(left, right)| apply(sign.trim_end_matches('='), left, right);
        self.store(name, if sign == "=" { right } else { value.zip(right).and_then(combine) })
    }

    fn take(&mut self, length: usize) -> &'s str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn value(&mut self, name: &str) -> Option<i64> {
        match self.reader.shell.value(name)?.trim() {
            "" => Some(0),
            text => text
                .strip_prefix('-')
                .map_or_else(|| number(text), |digits| number(digits).map(i64::wrapping_neg)),
        }
    }

    fn store(&mut self, name: &str, value: Option<i64>) -> Option<i64> {
        let certain = value.filter(|_| !self.is_conditional);
        self.reader.set(name, certain.map_or_else(|| HOLE.to_owned(), |value| value.to_string()));
        value
    }
}

fn number(text: &str) -> Option<i64> {
    let (radix, digits) = match (text.split_once('#'), text.strip_prefix("0x")) {
        (Some((radix, digits)), _) => (radix.parse().ok().filter(|radix| (2..=36).contains(radix))?, digits),
        (_, Some(digits)) => (16, digits),
        _ => (if text.starts_with('0') { 8 } else { 10 }, text),
    };
    i64::from_str_radix(digits, radix).ok()
}

fn apply(operator: &str, left: i64, right: i64) -> Option<i64> {
    Some(match operator {
        "**" => left.wrapping_pow(right.try_into().ok()?),
        "<<" => left.wrapping_shl(right.try_into().ok()?),
        ">>" => left.wrapping_shr(right.try_into().ok()?),
        "*" => left.wrapping_mul(right),
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        "+" => left.wrapping_add(right),
        "-" => left.wrapping_sub(right),
        "&" => left & right,
        "^" => left ^ right,
        "|" => left | right,
        "<=" => i64::from(left <= right),
        ">=" => i64::from(left >= right),
        "<" => i64::from(left < right),
        ">" => i64::from(left > right),
        "==" => i64::from(left == right),
        "!=" => i64::from(left != right),
        "&&" => i64::from(left != 0 && right != 0),
        _ => i64::from(left != 0 || right != 0),
    })
}
