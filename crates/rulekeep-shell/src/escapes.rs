//! Backslash escapes, as `$'…'`, `printf`, `echo -e` and most languages' strings read them.

use std::iter::Peekable;
use std::str::Chars;

use crate::holes::HOLE;

pub fn decode(text: &str) -> String {
    let mut decoded = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\\' {
            decode_one(&mut chars, &mut decoded);
        } else {
            decoded.push(c);
        }
    }
    decoded
}

/// Reads what follows a backslash.
pub fn decode_one(chars: &mut Peekable<Chars>, decoded: &mut String) {
    let byte = |code: Option<u32>| code.filter(|&code| code < 0x80).and_then(char::from_u32);
    let meant = match chars.peek() {
        Some('0'..='7') => byte(number(chars, 8, 3)),
        _ => match chars.next() {
            Some('x') => byte(number(chars, 16, 2)),
            Some('u') => number(chars, 16, 4).and_then(char::from_u32),
            Some('U') => number(chars, 16, 8).and_then(char::from_u32),
            Some('a') => Some('\x07'),
            Some('b') => Some('\x08'),
            Some('e' | 'E') => Some('\x1b'),
            Some('f') => Some('\x0c'),
            Some('n') => Some('\n'),
            Some('r') => Some('\r'),
            Some('t') => Some('\t'),
            Some('v') => Some('\x0b'),
            Some('c') => None,
            Some(c @ ('\\' | '\'' | '"')) => Some(c),
            None => Some('\\'),
            other => {
                decoded.push('\\');
                other
            }
        },
    };
    match meant {
        Some(c) => decoded.push(c),
        None => decoded.push_str(HOLE),
    }
}

fn number(chars: &mut Peekable<Chars>, radix: u32, most: usize) -> Option<u32> {
    let digits = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix));
    digits.take(most).reduce(|value, digit| value * radix + digit)
}
