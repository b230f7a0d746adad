//! Folds text to the form in which phrases are matched: one byte for each letter that a reader sees.

use std::ops::Range;

use unicode_normalization::char::{decompose_compatible, is_combining_mark};

use crate::hidden::is_invisible;

/// Stands for a character with no ASCII look-alike.
const OTHER: u8 = 0x80;

/// Lower case, with every kind of spacing as a space or a newline. Emphasis stars count as spacing.
const ASCII: [u8; 128] = {
    let mut table = [0; 128];
    let mut b = 0u8;
    while b < 128 {
        table[b as usize] = match b {
            b'\n' => b,
            0..=b' ' | b'*' | 0x7F => b' ',
            _ => b.to_ascii_lowercase(),
        };
        b += 1;
    }
    table
};

/// Whether a folded byte is spacing.
#[inline]
pub(crate) fn is_gap(b: u8) -> bool {
    b <= b' '
}

/// The folded text, after a newline. A run of spacing becomes one byte: a newline if it held one, or else a space.
pub(crate) fn fold(text: &str) -> Vec<u8> {
    let mut folded = vec![b'\n'; text.len() + 1];
    let (mut at, mut last) = (0, b'\n');
    // Written without branches, since where words end cannot be predicted.
    each_byte(text, |b, _| {
        let joins = is_gap(b.max(last));
        at += usize::from(!joins);
        last = std::hint::select_unpredictable(joins, b.min(last), b);
        folded[at] = last;
    });
    folded.truncate(at + 1);
    folded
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
            '\0'..='\x7F' => emit(ASCII[c as usize], source),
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
            *slot = ASCII.get(part as usize).copied().unwrap_or_else(|| look_alike(part));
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
