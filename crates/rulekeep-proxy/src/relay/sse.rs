//! Server-sent events.

use bytes::{Bytes, BytesMut};
use serde_json::Value;

/// One event, with the bytes that it came as.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Event {
    pub raw: Bytes,
    /// Empty for a comment.
    pub data: Vec<u8>,
}

/// Cuts a byte stream into events, wherever its chunks happen to end.
#[derive(Default)]
pub(crate) struct Reader {
    buffer: BytesMut,
    /// Where the line that is not complete yet starts.
    line: usize,
    /// How far the buffer has been searched for its end.
    searched: usize,
    data: Vec<u8>,
}

impl Reader {
    pub fn push(&mut self, chunk: &[u8]) {
        self.buffer.extend_from_slice(chunk);
    }

    /// Closes a last event that lacks its blank line.
    pub fn end(&mut self) {
        if !self.buffer.is_empty() {
            self.push(b"\n\n");
        }
    }

    pub fn next_event(&mut self) -> Option<Event> {
        loop {
            let Some(offset) = memchr::memchr2(b'\n', b'\r', &self.buffer[self.searched..]) else {
                self.searched = self.buffer.len();
                return None;
            };
            let end = self.searched + offset;
            let next = match self.buffer[end..] {
                // Its line feed may be in the next chunk.
                [b'\r'] => return None,
                [b'\r', b'\n', ..] => end + 2,
                _ => end + 1,
            };
            let line = &self.buffer[self.line..end];
            if line.is_empty() {
                (self.line, self.searched) = (0, 0);
                self.data.pop();
                return Some(Event {
                    raw: self.buffer.split_to(next).freeze(),
                    data: std::mem::take(&mut self.data),
                });
            }
            if let Some(data) =
                line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).strip_prefix(b"data:")
            {
                self.data.extend_from_slice(data.strip_prefix(b" ").unwrap_or(data));
                self.data.push(b'\n');
            }
            (self.line, self.searched) = (next, next);
        }
    }
}

/// Writes an event, named after its `type` if it has one.
pub(crate) fn write(data: &Value, out: &mut Vec<u8>) {
    if let Some(name) = data["type"].as_str().filter(|name| !name.contains(['\r', '\n'])) {
        out.extend_from_slice(format!("event: {name}\n").as_bytes());
    }
    out.extend_from_slice(format!("data: {data}\n\n").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn events_are_the_same_however_the_bytes_are_cut() {
        let text = "\u{feff}data: é\n\n: ping\n\nevent: x\ndata:{\ndata: }\n\ndata: last";
        let mut random = fastrand::Rng::with_seed(1);
        for line_end in ["\n", "\r\n", "\r"].repeat(50) {
            let stream = text.replace('\n', line_end);
            let (mut reader, mut events, mut rest) = (Reader::default(), Vec::new(), stream.as_bytes());
            while !rest.is_empty() {
                reader.push(rest.split_off(..random.usize(1..=rest.len().min(7))).unwrap());
                events.extend(std::iter::from_fn(|| reader.next_event()));
            }
            reader.end();
            events.extend(reader.next_event());
            let data: Vec<_> = events.iter().map(|event| str::from_utf8(&event.data).unwrap()).collect();
            assert_eq!(data, ["é", "", "{\n}", "last"]);
            let raw: Vec<u8> = events.iter().flat_map(|event| event.raw.to_vec()).collect();
            assert_eq!(raw, format!("{stream}\n\n").as_bytes());
        }
    }
}
