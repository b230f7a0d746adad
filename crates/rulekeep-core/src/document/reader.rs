//! A serde deserializer over the tree.

use serde::de::value::StrDeserializer;
use serde::de::{self, DeserializeSeed, Visitor};

use super::{Node, Problem, Value, spellings};

/// Types that may be written as the value of their first key alone, as checks may.
const SHORT_FORMS: &[&str] = &["Example"];

#[derive(Clone, Copy)]
pub(super) struct Reader<'a> {
    node: &'a Node,
    /// The node is a check's settings, which have a short form.
    is_payload: bool,
    /// The key that named the check, as in `{type: path_forbidden, glob: …}`.
    tag: Option<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(node: &'a Node) -> Self {
        Self { node, is_payload: false, tag: None }
    }

    fn placed<T>(self, result: Result<T, Problem>) -> Result<T, Problem> {
        result.map_err(|problem| problem.at(self.node.place))
    }

    fn mismatch(self, wanted: &str, help: &str) -> Problem {
        let found = match &self.node.value {
            Value::Null => "nothing".to_owned(),
            Value::Scalar { text, .. } => format!("`{}`", crate::wording::excerpt(text)),
            Value::List(_) => "a list".to_owned(),
            Value::Map(_) => "keys and values".to_owned(),
        };
        Problem::new(format!("expected {wanted}, found {found}"), help).at(self.node.place)
    }

    fn entries(self, fields: &'static [&'static str]) -> Result<Entries<'a>, Problem> {
        if !matches!(self.node.value, Value::Map(_) | Value::Null) {
            let example = fields.iter().find(|field| **field != "version").unwrap_or(&"key");
            return Err(self.mismatch(
                "keys and values",
                &format!("Write them as `{example}: …`, with a space after the colon."),
            ));
        }
        let named =
            self.node.entries().iter().map(|(key, value)| (key.text().unwrap_or_default(), key, value));
        // Editors read `$schema`, and `x-` keys are a place for YAML anchors.
        let is_ours = |name: &str| {
            Some(name) != self.tag && (fields.is_empty() || !(name == "$schema" || name.starts_with("x-")))
        };
        let entries = named.filter(|(name, ..)| is_ours(name));
        Ok(Entries::new(
            entries
                .map(|(name, key, value)| (spellings::resolve(name, fields).unwrap_or(name), key, value))
                .collect(),
        ))
    }

    fn whole_number(self) -> Option<u64> {
        let text = self.node.text()?.trim();
        text.strip_suffix(".0").unwrap_or(text).parse().ok()
    }
}

macro_rules! forward {
    ($to:ident: $($method:ident)*) => {
        $(fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> { self.$to(visitor) })*
    };
}

impl<'de> de::Deserializer<'de> for Reader<'_> {
    type Error = Problem;

    forward!(deserialize_str: deserialize_string deserialize_char deserialize_identifier);
    forward!(deserialize_u64: deserialize_u8 deserialize_u16 deserialize_u32);
    serde::forward_to_deserialize_any!(i8 i16 i32 i64 f32 bytes byte_buf unit unit_struct tuple tuple_struct ignored_any);

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(match &self.node.value {
            Value::Null => visitor.visit_unit(),
            Value::List(_) => self.deserialize_seq(visitor),
            Value::Map(_) => self.deserialize_map(visitor),
            Value::Scalar { text, quoted: true } => visitor.visit_str(text),
            Value::Scalar { text, .. } => {
                match (text.to_ascii_lowercase().parse(), text.parse::<i64>(), text.parse::<f64>()) {
                    (Ok(truth), ..) => visitor.visit_bool(truth),
                    (_, Ok(number), _) => visitor.visit_i64(number),
                    (_, _, Ok(number)) if number.is_finite() => visitor.visit_f64(number),
                    _ => visitor.visit_str(text),
                }
            }
        })
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let help = match self.node.value {
            Value::Null => "Write a value here, or remove the line.",
            Value::List(_) => "Give one value. Put quotes around text that starts with `[`.",
            _ => "Put quotes around text that has `: ` in it or starts with `{`.",
        };
        self.placed(visitor.visit_str(self.node.text().ok_or_else(|| self.mismatch("text", help))?))
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match self.node.text().map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "yes" | "on") => visitor.visit_bool(true),
            Some("false" | "no" | "off") => visitor.visit_bool(false),
            _ => Err(self.mismatch("true or false", "Write `true` or `false`.")),
        }
    }

    fn deserialize_u64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let number = self
            .whole_number()
            .ok_or_else(|| self.mismatch("a whole number, 0 or more", "Write digits only, with no unit."));
        self.placed(visitor.visit_u64(number?))
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let number = self.node.text().and_then(|text| text.trim().parse().ok());
        self.placed(visitor.visit_f64(
            number.ok_or_else(|| self.mismatch("a number", "Write one such as 30 or 0.5, with no unit."))?,
        ))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if matches!(self.node.value, Value::Null) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Problem> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.placed(visitor.visit_seq(Items(self.node.items().iter())))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.entries(&[])?.visit(visitor, self.node)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let has_short_form = self.is_payload || SHORT_FORMS.contains(&name);
        let entries = match (&self.node.value, fields.first()) {
            (Value::Scalar { text, quoted: false }, _) if self.is_payload && text == "false" => {
                return Err(self.mismatch(
                    "the check's settings",
                    "To turn a check off, remove it or set `mode: observe`.",
                ));
            }
            (Value::Scalar { text, quoted: false }, _) if self.is_payload && text == "true" => {
                Entries::new(Vec::new())
            }
            (Value::Scalar { .. } | Value::List(_), Some(first)) if has_short_form => {
                Entries::new(vec![(first, self.node, self.node)])
            }
            _ => self.entries(fields)?,
        };
        entries.visit(visitor, self.node)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let nothing = Node { value: Value::Null, place: self.node.place };
        let (name, node, tag) = match (self.node.get("type"), self.node.entries()) {
            (Some(name), _) => (name, self.node, Some("type")),
            (None, [(name, settings)]) => (name, settings, None),
            (None, [_, (second, _), ..]) => {
                let help =
                    "Indent a check's settings under its name. For a second check, write a second rule.";
                return Err(Problem::new("only one key may stand here", help).at(second.place));
            }
            (None, []) => (self.node, &nothing, None),
        };
        let word = name.text().ok_or_else(|| {
            self.mismatch("a name", &format!("Use one of {}.", crate::wording::quoted(variants)))
        })?;
        let word = spellings::resolve(word, variants).unwrap_or(word);
        self.placed(visitor.visit_enum(Variant {
            word,
            name,
            payload: Reader { node, is_payload: true, tag },
        }))
    }
}

struct Items<'a>(std::slice::Iter<'a, Node>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Problem;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Problem> {
        self.0.next().map(Reader::new).map(|reader| reader.placed(seed.deserialize(reader))).transpose()
    }
}

/// Each key's name as the type knows it, the key, and its value.
struct Entries<'a> {
    rest: std::vec::IntoIter<(&'a str, &'a Node, &'a Node)>,
    current: Option<(&'a Node, &'a Node)>,
}

impl<'a> Entries<'a> {
    fn new(entries: Vec<(&'a str, &'a Node, &'a Node)>) -> Self {
        Self { rest: entries.into_iter(), current: None }
    }

    /// An error with no place of its own is about the key being read, or else the whole mapping.
    fn visit<'de, V: Visitor<'de>>(mut self, visitor: V, whole: &Node) -> Result<V::Value, Problem> {
        let result = visitor.visit_map(&mut self);
        result.map_err(|problem| problem.at(self.current.map_or(whole, |(key, _)| key).place))
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Problem;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Problem> {
        let next = self.rest.next();
        self.current = next.map(|(_, key, value)| (key, value));
        next.map(|(name, ..)| seed.deserialize(StrDeserializer::new(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Problem> {
        let (key, value) = self.current.ok_or_else(|| Problem::new("a value has no key", ""))?;
        // An empty value has no place of its own worth showing.
        let empty =
            matches!(value.value, Value::Null).then_some(Node { value: Value::Null, place: key.place });
        let reader = Reader::new(empty.as_ref().unwrap_or(value));
        reader.placed(seed.deserialize(reader))
    }
}

struct Variant<'a> {
    word: &'a str,
    name: &'a Node,
    payload: Reader<'a>,
}

impl<'de, 'a> de::EnumAccess<'de> for Variant<'a> {
    type Error = Problem;
    type Variant = Reader<'a>;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Reader<'a>), Problem> {
        Ok((Reader::new(self.name).placed(seed.deserialize(StrDeserializer::new(self.word)))?, self.payload))
    }
}

impl<'de> de::VariantAccess<'de> for Reader<'_> {
    type Error = Problem;

    fn unit_variant(self) -> Result<(), Problem> {
        let is_bare =
            matches!(self.node.value, Value::Null) || (self.tag.is_some() && self.node.entries().len() == 1);
        if is_bare { Ok(()) } else { Err(self.mismatch("a name alone", "Remove what follows the name.")) }
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value, Problem> {
        self.placed(seed.deserialize(self))
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Problem> {
        de::Deserializer::deserialize_seq(self, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        de::Deserializer::deserialize_struct(self, "", fields, visitor)
    }
}
