//! Text files as people save them.

/// Bytes that are not text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line} is not valid {encoding} text; save the file as UTF-8")]
pub struct DecodeError {
    /// Counts from 1.
    pub line: usize,
    /// The encoding that the file seemed to be in.
    pub encoding: &'static str,
}

/// The text of a file in UTF-8 or UTF-16, without a byte-order mark and with `\n` line ends.
pub fn decode(bytes: &[u8]) -> Result<String, DecodeError> {
    let text = decode_exactly(bytes)?;
    // DOS tools end a file with Ctrl-Z.
    let text = text.trim_start_matches('\u{feff}').trim_end_matches('\u{1a}');
    Ok(if text.contains('\r') {
        text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.to_owned()
    })
}

/// As [`decode`], with every character kept, for a check that must see them all.
pub fn decode_exactly(bytes: &[u8]) -> Result<String, DecodeError> {
    match bytes {
        [0xFF, 0xFE, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [1..=255, 0, 1..=255, 0, ..] => utf16(bytes, u16::from_le_bytes),
        [0, 1..=255, 0, 1..=255, ..] => utf16(bytes, u16::from_be_bytes),
        _ => match str::from_utf8(bytes) {
            Ok(text) => Ok(text.to_owned()),
            Err(error) => {
                let line = 1 + bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count();
                Err(DecodeError { line, encoding: "UTF-8" })
            }
        },
    }
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, DecodeError> {
    let (pairs, odd) = bytes.as_chunks::<2>();
    let mut text = String::with_capacity(pairs.len());
    let error = |text: &str| DecodeError { line: 1 + text.matches('\n').count(), encoding: "UTF-16" };
    for c in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(c.map_err(|_| error(&text))?);
    }
    if odd.is_empty() { Ok(text) } else { Err(error(&text)) }
}
