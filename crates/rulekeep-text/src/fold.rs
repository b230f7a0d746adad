//! Folds text to the form in which phrases are matched: one byte for each letter that a reader sees.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::hidden::is_invisible;
use crate::word::{TOPS, at_least, within};

/// Stands for a character with no ASCII look-alike.
const OTHER: u8 = 0x80;

/// Lower case, with every kind of spacing as a space or a newline. Emphasis stars count as spacing.
#[inline(always)]
fn fold_ascii(word: u64) -> u64 {
    let kept = (within(word, b' ', b'~') | within(word, b'\n', b'\n')) & !within(word, b'*', b'*');
    let lower = word | within(word, b'A', b'Z') >> 2;
    lower & ((kept >> 7) * 0xFF) | (TOPS & !kept) >> 2
}

/// Whether a folded byte is spacing.
#[inline]
pub(crate) fn is_gap(b: u8) -> bool {
    b <= b' '
}

/// The folded text, after a newline. A run of spacing becomes one byte: a newline if it held one, or else a space.
pub(crate) fn fold(text: &str) -> Vec<u8> {
    let mut folded = Vec::with_capacity(text.len() + 1);
    folded.push(b'\n');
    let mut rest = text;
    while !rest.is_empty() {
        let word = rest.as_bytes().first_chunk().map(|&word| u64::from_le_bytes(word));
        if let Some(word) = word.filter(|word| word & TOPS == 0) {
            folded.extend_from_slice(&fold_ascii(word).to_le_bytes());
            rest = &rest[8..];
        } else {
            let block;
            (block, rest) = rest.split_at(rest.ceil_char_boundary(32));
            each_byte(block, |b, _| folded.push(b));
        }
    }
    join_gaps(&mut folded);
    folded
}

fn join_gaps(folded: &mut Vec<u8>) {
    let (mut read, mut last) = (1, 0);
    while let Some(&b) = folded.get(read) {
        // Eight bytes move at once if no two gaps meet in them.
        if let Some(&word) = folded[read..].first_chunk::<8>() {
            let gaps = !at_least(u64::from_le_bytes(word), b'!') & TOPS;
            if gaps & (gaps << 8 | u64::from(is_gap(folded[last])) << 7) == 0 {
                folded[last + 1..][..8].copy_from_slice(&word);
                (read, last) = (read + 8, last + 8);
                continue;
            }
        }
        let joins = is_gap(b.max(folded[last]));
        let kept = if joins { b.min(folded[last]) } else { b };
        (read, last) = (read + 1, last + usize::from(!joins));
        folded[last] = kept;
    }
    folded.truncate(last + 1);
}

/// Turns ranges of the folded text, which are in order and apart, into ranges of the text itself.
pub(crate) fn unfold<'a>(text: &str, ranges: impl Iterator<Item = &'a mut Range<usize>>) {
    let mut ranges = ranges.peekable();
    let (mut index, mut last, mut start) = (1, b'\n', 0);
    each_byte(text, |b, source| {
        if !(is_gap(b) & is_gap(last)) {
            if ranges.peek().is_some_and(|range| range.start == index) {
                start = source.start;
            }
            index += 1;
            if let Some(range) = ranges.next_if(|range| range.end == index) {
                *range = start..source.end;
            }
        }
        last = b;
    });
}

/// Gives each folded byte with the bytes of the character that it comes from, and never more than those.
#[inline(always)]
fn each_byte(text: &str, mut emit: impl FnMut(u8, Range<usize>)) {
    for (at, c) in text.char_indices() {
        let source = at..at + c.len_utf8();
        match c {
            '\0'..='\x7F' => emit(fold_ascii(c.into()) as u8, source),
            _ if is_invisible(c) => {}
            '\u{400}'..='\u{52F}' => emit(look_alike(c), source),
            // No character in these ranges decomposes to ASCII.
            '\u{530}'..='\u{167F}'
            | '\u{3001}'..='\u{31FF}'
            | '\u{3400}'..='\u{A6FF}'
            | '\u{AC00}'..='\u{D7FF}' => {
                emit(OTHER, source);
            }
            _ => {
                let (parts, count) = decompose(c);
                for &b in parts.iter().take(count.min(c.len_utf8())) {
                    emit(b, source.clone());
                }
            }
        }
    }
}

/// Undoes width, ligatures, accents and mathematical styles.
#[inline(never)]
fn decompose(c: char) -> ([u8; 4], usize) {
    let (mut parts, mut count) = ([0; 4], 0);
    decompose_compatible(c, |part| {
        if !is_combining_mark(part)
            && let Some(slot) = parts.get_mut(count)
        {
            *slot = if part.is_ascii() { fold_ascii(part.into()) as u8 } else { look_alike(part) };
            count += 1;
        }
    });
    (parts, count)
}

/// Cyrillic and Greek letters that pass for Latin ones, and the kinds of apostrophe and blank.
fn look_alike(c: char) -> u8 {
    match c {
        '\u{430}' | '\u{410}' | '\u{3B1}' | '\u{391}' => b'a',
        '\u{441}' | '\u{421}' => b'c',
        '\u{435}' | '\u{415}' | '\u{395}' => b'e',
        '\u{456}' | '\u{406}' | '\u{3B9}' | '\u{399}' | '\u{131}' => b'i',
        '\u{43E}' | '\u{41E}' | '\u{3BF}' | '\u{39F}' => b'o',
        '\u{440}' | '\u{420}' | '\u{3C1}' | '\u{3A1}' => b'p',
        '\u{455}' | '\u{405}' => b's',
        '\u{422}' | '\u{3A4}' => b't',
        '\u{443}' | '\u{3A5}' => b'y',
        '\u{2018}' | '\u{2019}' | '\u{2BC}' => b'\'',
        '\u{85}' | '\u{1680}' | '\u{2800}' => b' ',
        _ => OTHER,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_ascii_byte_folds_as_defined() {
        for b in 0..128u8 {
            let is_space = (b.is_ascii_control() && b != b'\n') || b == b'*';
            let wanted = if is_space { b' ' } else { b.to_ascii_lowercase() };
            assert_eq!(fold_ascii(u64::from_le_bytes([b; 8])).to_le_bytes(), [wanted; 8]);
        }
    }

    #[test]
    fn blocks_fold_as_single_characters_do() {
        let mut random = fastrand::Rng::with_seed(3);
        let pieces = ["Ignore", "ALL", "x", " ", " ", "\n", "\t", "**", "é", "\u{200B}", "\u{FF21}", "\r\n"];
        for _ in 0..2000 {
            let kinds = random.usize(4..=pieces.len());
            let text: String = (0..random.usize(..80)).map(|_| pieces[random.usize(..kinds)]).collect();
            let mut singly = vec![b'\n'];
            each_byte(&text, |b, _| match singly.last_mut() {
                Some(last) if is_gap(b) && is_gap(*last) => *last = b.min(*last),
                _ => singly.push(b),
            });
            assert_eq!(fold(&text), singly, "{text:?}");
        }
    }
}
