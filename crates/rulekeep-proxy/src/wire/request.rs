//! A request body, kept as the client's own bytes except where it is changed.

use std::fmt;
use std::ops::Range;

use bytes::Bytes;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Dialect, Item};

/// A model request. Only the few messages that matter are ever parsed.
#[derive(Clone)]
pub(crate) struct Request {
    pub dialect: &'static dyn Dialect,
    fields: Vec<(String, Bytes)>,
    list: Vec<Bytes>,
    /// The conversation as given when it is one string, for as long as it is unchanged.
    shorthand: Option<Bytes>,
}

impl Request {
    pub fn parse(dialect: &'static dyn Dialect, body: &Bytes) -> serde_json::Result<Self> {
        let empty = Self { dialect, fields: Vec::new(), list: Vec::new(), shorthand: None };
        let mut reader = serde_json::Deserializer::from_slice(body);
        let request = reader.deserialize_map(Fields { request: empty, body })?;
        reader.end()?;
        Ok(request)
    }

    /// A top-level field's JSON text.
    pub fn raw(&self, key: &str) -> &[u8] {
        self.fields.iter().rfind(|(name, _)| name == key).map_or(&[], |(_, raw)| raw)
    }

    /// A top-level field; null when absent.
    pub fn get(&self, key: &str) -> Value {
        parse_json(self.raw(key)).unwrap_or_default()
    }

    pub fn set(&mut self, key: &str, value: &Value) {
        match self.fields.iter_mut().rfind(|(name, _)| name == key) {
            Some((_, raw)) => *raw = encode(value),
            None => self.fields.push((key.to_owned(), encode(value))),
        }
    }

    pub fn offers_tools(&self) -> bool {
        ["tools", "functions"].iter().any(|key| self.raw(key).contains(&b'{'))
    }

    /// The number of elements in the conversation.
    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn message(&self, at: usize) -> Value {
        self.list.get(at).and_then(|raw| parse_json(raw).ok()).unwrap_or_default()
    }

    pub fn items(&self, at: usize) -> Vec<Item> {
        self.dialect.items(&self.message(at))
    }

    pub fn splice(&mut self, range: Range<usize>, messages: impl IntoIterator<Item = Value>) {
        self.shorthand = None;
        self.list.splice(range, messages.into_iter().map(|message| encode(&message)));
    }

    pub fn replace(&mut self, at: usize, message: Value) {
        self.splice(at..at + 1, [message]);
    }

    pub fn extend(&mut self, messages: impl IntoIterator<Item = Value>) {
        self.splice(self.len()..self.len(), messages);
    }

    pub fn to_bytes(&self) -> Bytes {
        let size: usize =
            self.fields.iter().map(|(_, raw)| raw).chain(&self.list).map(|raw| raw.len() + 32).sum();
        let mut out = Vec::with_capacity(size);
        out.push(b'{');
        for (index, (key, raw)) in self.fields.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend_from_slice(&encode(&json!(key)));
            out.push(b':');
            if key == self.dialect.list_key() {
                self.write_list(&mut out);
            } else {
                out.extend_from_slice(raw);
            }
        }
        // A stored prompt needs no conversation, until a refusal gives it one.
        if !self.list.is_empty() && self.fields.iter().all(|(key, _)| key != self.dialect.list_key()) {
            let comma = if self.fields.is_empty() { "" } else { "," };
            out.extend_from_slice(format!("{comma}\"{}\":", self.dialect.list_key()).as_bytes());
            self.write_list(&mut out);
        }
        out.push(b'}');
        out.into()
    }

    fn write_list(&self, out: &mut Vec<u8>) {
        if let Some(text) = &self.shorthand {
            return out.extend_from_slice(text);
        }
        out.push(b'[');
        for (index, raw) in self.list.iter().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            out.extend_from_slice(raw);
        }
        out.push(b']');
    }
}

fn encode(value: &Value) -> Bytes {
    value.to_string().into()
}

/// Parses JSON as Python and JavaScript write it: half a surrogate pair, left by cutting text, reads as U+FFFD.
pub(crate) fn parse_json(bytes: &[u8]) -> serde_json::Result<Value> {
    serde_json::from_slice(bytes).or_else(|error| {
        let mended = without_lone_surrogates(bytes);
        if mended == bytes { Err(error) } else { serde_json::from_slice(&mended) }
    })
}

fn without_lone_surrogates(bytes: &[u8]) -> Vec<u8> {
    let unit = |at: usize| {
        let digits = bytes.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut mended = bytes.to_vec();
    let mut at = 0;
    while let Some(byte) = bytes.get(at) {
        at += match unit(at) {
            Some(0xD800..0xDC00) if matches!(unit(at + 6), Some(0xDC00..0xE000)) => 12,
            Some(0xD800..0xE000) => {
                mended[at + 2..at + 6].copy_from_slice(b"fffd");
                6
            }
            _ if *byte == b'\\' => 2,
            _ => 1,
        };
    }
    mended
}

struct Fields<'a> {
    request: Request,
    body: &'a Bytes,
}

impl<'a> Visitor<'a> for Fields<'a> {
    type Value = Request;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Request, A::Error> {
        while let Some(key) = map.next_key::<String>()? {
            let mut raw = Bytes::new();
            if key == self.request.dialect.list_key() {
                (self.request.list, self.request.shorthand) = map.next_value_seed(List(self.body))?;
            } else {
                raw = self.body.slice_ref(map.next_value::<&RawValue>()?.get().as_bytes());
            }
            self.request.fields.push((key, raw));
        }
        Ok(self.request)
    }
}

struct List<'a>(&'a Bytes);

impl<'a> DeserializeSeed<'a> for List<'a> {
    type Value = (Vec<Bytes>, Option<Bytes>);

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<Self::Value, D::Error> {
        reader.deserialize_any(self)
    }
}

impl<'a> Visitor<'a> for List<'a> {
    type Value = (Vec<Bytes>, Option<Bytes>);

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of messages")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok((Vec::new(), Some(Bytes::from_static(b"null"))))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok((vec![encode(&json!({"role": "user", "content": text}))], Some(encode(&json!(text)))))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let mut list = Vec::new();
        while let Some(raw) = seq.next_element::<&RawValue>()? {
            list.push(self.0.slice_ref(raw.get().as_bytes()));
        }
        Ok((list, None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{Chat, Responses};

    #[test]
    fn what_is_not_changed_keeps_its_bytes() {
        let bodies: [(&dyn Dialect, &str); 3] = [
            (
                &Chat,
                r#"{"z":1.10,"messages":[{"content": "cut \ud83d"}],"seed":123456789012345678901234567890}"#,
            ),
            (&Responses, r#"{"input":"Hello","x":null}"#),
            (&Responses, r#"{"prompt":{"id":"p"}}"#),
        ];
        for (dialect, body) in bodies {
            assert_eq!(Request::parse(dialect, &Bytes::from(body)).unwrap().to_bytes(), body);
        }
    }

    #[test]
    fn half_a_surrogate_pair_is_read_and_a_whole_one_kept() {
        let text = br#""\ud83d \ud83d\ude00 \\ud83d \ude00""#;
        assert_eq!(parse_json(text).unwrap(), "\u{fffd} \u{1f600} \\ud83d \u{fffd}");
    }
}
