//! Brace expansion: `a{b,c}` and `{1..9}`.

use crate::syntax::Part;

/// More words than this from one word are unknown ones.
const MAX_WORDS: usize = 10_000;
const MAX_PIECES: usize = 1 << 20;

/// An unquoted character, or any other part of a word.
#[derive(Clone, Copy)]
pub enum Piece<'p> {
    Char(char),
    Part(&'p Part),
}

pub fn has_braces(word: &[Part]) -> bool {
    let has = |c| word.iter().any(|part| matches!(part, Part::Bare(text) if text.contains(c)));
    has('{') && (has(',') || has('.'))
}

/// `None` past the limits.
pub fn expand(word: &[Part]) -> Option<Vec<Vec<Piece<'_>>>> {
    let mut pieces = Vec::new();
    for part in word {
        match part {
            Part::Bare(text) => pieces.extend(text.chars().map(Piece::Char)),
            other => pieces.push(Piece::Part(other)),
        }
    }
    let (mut open, mut done, mut work) = (vec![pieces], Vec::new(), 0);
    while let Some(pieces) = open.pop() {
        let Some((start, choices, end)) = first_group(&pieces, &mut work) else {
            done.push(pieces);
            continue;
        };
        for choice in choices?.iter().rev() {
            work += pieces.len();
            (work < MAX_PIECES && open.len() + done.len() < MAX_WORDS).then_some(())?;
            open.push([&pieces[..start], choice, &pieces[end + 1..]].concat());
        }
    }
    (work < MAX_PIECES).then_some(done)
}

/// The braces of a glob that a program expands by itself.
pub fn expand_text(text: &str) -> Option<Vec<String>> {
    Some(expand(&[Part::Bare(text.to_owned())])?.iter().filter_map(|pieces| plain(pieces)).collect())
}

fn plain(pieces: &[Piece]) -> Option<String> {
    pieces.iter().map(|piece| if let Piece::Char(c) = piece { Some(*c) } else { None }).collect()
}

type Choices<'p> = Option<Vec<Vec<Piece<'p>>>>;

fn first_group<'p>(pieces: &[Piece<'p>], work: &mut usize) -> Option<(usize, Choices<'p>, usize)> {
    for start in (0..pieces.len()).filter(|&at| matches!(pieces[at], Piece::Char('{'))) {
        let (mut depth, mut cuts) = (0, vec![start]);
        for (at, piece) in pieces.iter().enumerate().skip(start + 1) {
            *work += 1;
            match piece {
                _ if *work > MAX_PIECES => return None,
                Piece::Char('{') => depth += 1,
                Piece::Char('}') if depth > 0 => depth -= 1,
                Piece::Char(',') if depth == 0 => cuts.push(at),
                Piece::Char('}') if cuts.len() > 1 => {
                    cuts.push(at);
                    return Some((
                        start,
                        Some(cuts.windows(2).map(|cut| pieces[cut[0] + 1..cut[1]].to_vec()).collect()),
                        at,
                    ));
                }
                Piece::Char('}') => match plain(&pieces[start + 1..at]).as_deref().and_then(sequence) {
                    Some(items) => {
                        let items: Vec<_> = items
                            .take(MAX_WORDS)
                            .map(|item| item.chars().map(Piece::Char).collect())
                            .collect();
                        return Some((start, (items.len() < MAX_WORDS).then_some(items), at));
                    }
                    None => break,
                },
                _ => {}
            }
        }
    }
    None
}

fn sequence(text: &str) -> Option<impl Iterator<Item = String> + use<>> {
    let mut parts = text.splitn(3, "..");
    let (from, to) = (parts.next()?, parts.next()?);
    let step = parts.next().map_or(Some(1), |step| step.parse::<i32>().ok())?.unsigned_abs().max(1);
    let letter = |text: &str| {
        if let [byte] = text.as_bytes() {
            byte.is_ascii_alphabetic().then_some(i32::from(*byte))
        } else {
            None
        }
    };
    let letters = letter(from).zip(letter(to));
    let (first, last) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let is_padded = [from, to].iter().any(|end| end.len() > 1 && end.starts_with('0'));
    let width = if is_padded { from.len().max(to.len()).min(32) } else { 0 };
    Some((0..=first.abs_diff(last)).step_by(step as usize).map(move |offset| {
        let value = i64::from(first) + i64::from(offset) * if last < first { -1 } else { 1 };
        match u8::try_from(value) {
            Ok(byte) if letters.is_some() => char::from(byte).to_string(),
            _ => format!("{value:0width$}"),
        }
    }))
}
