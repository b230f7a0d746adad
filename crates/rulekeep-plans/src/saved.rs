//! A text file as it was saved, so that an edit changes nothing else about it.

use crate::Error;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Encoding {
    #[default]
    Utf8,
    Utf16 {
        big_endian: bool,
    },
    /// An old code page. Its bytes are carried through as they are.
    SingleByte,
}

/// The text of a file, and how to write it back.
#[derive(Clone, Debug, Default)]
pub(crate) struct Saved {
    /// Without a byte-order mark, and with its own line ends.
    pub text: String,
    encoding: Encoding,
    has_mark: bool,
}

/// What Windows-1252 has where Latin-1 has control characters.
const WINDOWS: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

impl Saved {
    pub fn read(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        let unreadable = || Error::new(file, None, "it is not a text file; save it as UTF-8");
        let (text, encoding) = match bytes {
            [0xff, 0xfe, ..] | [1..=255, 0, ..] | [0xfe, 0xff, ..] | [0, 1..=255, ..] => {
                let big_endian = matches!(bytes, [0xfe | 0, ..]);
                let (pairs, odd) = bytes.as_chunks::<2>();
                let unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
                let units: Vec<u16> = pairs.iter().copied().map(unit).collect();
                let text = String::from_utf16(&units).ok().filter(|_| odd.is_empty());
                (text.ok_or_else(unreadable)?, Encoding::Utf16 { big_endian })
            }
            _ => match std::str::from_utf8(bytes) {
                Ok(text) => (text.to_owned(), Encoding::Utf8),
                Err(_) => {
                    let windows = |byte: u8| WINDOWS.chars().nth(usize::from(byte.checked_sub(0x80)?));
                    (
                        bytes.iter().map(|&byte| windows(byte).unwrap_or(char::from(byte))).collect(),
                        Encoding::SingleByte,
                    )
                }
            },
        };
        if text.contains('\0') {
            return Err(unreadable());
        }
        let unmarked = text.strip_prefix('\u{feff}');
        Ok(Self { has_mark: unmarked.is_some(), text: unmarked.unwrap_or(&text).to_owned(), encoding })
    }

    /// The text with `\n` for every kind of line end.
    pub fn unix_text(&self) -> String {
        self.text.replace("\r\n", "\n").replace('\r', "\n")
    }

    /// What ends its lines.
    pub fn line_end(&self) -> &'static str {
        ["\r\n", "\n", "\r"].into_iter().find(|end| self.text.contains(end)).unwrap_or("\n")
    }

    /// A new text in the file's encoding. New characters must stand in double-quoted strings,
    /// where an escape can serve for one that the encoding lacks.
    pub fn encode(&self, text: &str) -> Vec<u8> {
        let text = if self.has_mark { format!("\u{feff}{text}") } else { text.to_owned() };
        match self.encoding {
            Encoding::Utf8 => text.into_bytes(),
            Encoding::Utf16 { big_endian: true } => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Encoding::Utf16 { big_endian: false } => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Encoding::SingleByte => text.chars().flat_map(single_byte).collect(),
        }
    }
}

fn single_byte(c: char) -> Vec<u8> {
    let windows = (0x80..).zip(WINDOWS.chars()).find(|(_, known)| *known == c).map(|(byte, _)| byte);
    match (windows.or(u8::try_from(c).ok()), u32::from(c)) {
        (Some(byte), _) => vec![byte],
        (None, code @ ..=0xffff) => format!("\\u{code:04x}").into_bytes(),
        (None, code) => format!("\\U{code:08x}").into_bytes(),
    }
}
