//! Text with unknown parts.
//!
//! A hole is one character from Unicode's last private plane. So `db/$(date).sql` stays an ordinary
//! string through splitting, option parsing and `bash -c`, and keeps what is known about it.

const FIRST: u32 = 0x10_0000;
const LEADING_BYTE: u8 = 0xF4;

/// A hole that stands for no particular source text, such as a program's output.
pub const HOLE: &str = "\u{100000}";

pub fn is_hole(c: char) -> bool {
    u32::from(c) >= FIRST
}

pub fn is_known(text: &str) -> bool {
    memchr::memchr(LEADING_BYTE, text.as_bytes()).is_none()
}

/// The text, if it has no hole.
pub fn known(text: &str) -> Option<&str> {
    is_known(text).then_some(text)
}

/// The source text behind each hole.
#[derive(Default)]
pub struct Holes(Vec<String>);

impl Holes {
    pub fn make(&mut self, source: &str) -> String {
        let number = u32::try_from(self.0.len() + 1).ok();
        let Some(hole) = number.and_then(|number| char::from_u32(FIRST + number)) else { return HOLE.into() };
        self.0.push(self.show(source).chars().take(200).collect());
        hole.into()
    }

    /// The text with each hole's source in its place.
    pub fn show(&self, text: &str) -> String {
        if is_known(text) {
            return text.to_owned();
        }
        let mut shown = String::new();
        for c in text.chars() {
            match u32::from(c).checked_sub(FIRST) {
                None => shown.push(c),
                Some(number) => {
                    shown.push_str(self.0.get((number as usize).wrapping_sub(1)).map_or("…", |s| s))
                }
            }
        }
        shown
    }
}
