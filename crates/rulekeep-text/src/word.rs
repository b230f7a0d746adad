//! Tests on eight ASCII bytes at once. Each answer is the top bit of its byte.

pub(crate) const ONES: u64 = u64::MAX / 0xFF;
pub(crate) const TOPS: u64 = ONES * 0x80;

/// No byte may be above 0x80, or it would carry into the next.
#[inline(always)]
pub(crate) fn at_least(word: u64, b: u8) -> u64 {
    (word + ONES * u64::from(0x80 - b)) & TOPS
}

#[inline(always)]
pub(crate) fn within(word: u64, first: u8, last: u8) -> u64 {
    at_least(word, first) & !at_least(word, last + 1)
}

/// The first eight bytes, with zeroes for those that are missing.
#[inline(always)]
pub(crate) fn padded(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_le_bytes(word),
        None => bytes.iter().rfold(0, |word, &b| word << 8 | u64::from(b)),
    }
}
