//! The entries of `acceptance_criteria`.

use std::fmt;

use serde::de::{self, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

/// One condition for a task to be done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Criterion {
    /// A command if it starts with a program, and otherwise a statement.
    Text(String),
    /// A command that must pass.
    Command {
        /// The shell text.
        run: String,
        /// Texts that its output must contain.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        prints: Vec<String>,
    },
    /// A statement for a human to confirm.
    Manual {
        /// The statement.
        manual: String,
    },
}

impl Criterion {
    /// The command or the statement.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Text(text) | Self::Command { run: text, .. } | Self::Manual { manual: text } => text,
        }
    }
}

impl<'de> Deserialize<'de> for Criterion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(CriterionVisitor)
    }
}

struct CriterionVisitor;

impl<'de> Visitor<'de> for CriterionVisitor {
    type Value = Criterion;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a command or a statement")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Criterion, E> {
        if text.trim().is_empty() {
            return Err(E::custom("this criterion is empty\nWrite a command or a statement, or remove it."));
        }
        Ok(Criterion::Text(text.to_owned()))
    }

    /// YAML reads the commands `true` and `false` as booleans.
    fn visit_bool<E: de::Error>(self, command: bool) -> Result<Criterion, E> {
        Ok(Criterion::Text(command.to_string()))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Criterion, A::Error> {
        const KEYS: &[&str] = &["run", "prints", "manual"];
        let (mut run, mut prints, mut manual) = (None, Vec::new(), None);
        while let Some(key) = map.next_key::<String>()? {
            match crate::document::spellings::resolve(&key, KEYS) {
                Some("run") => run = Some(map.next_value()?),
                Some("prints") => prints = map.next_value()?,
                Some(_) => manual = Some(map.next_value()?),
                None => return Err(de::Error::unknown_field(&key, KEYS)),
            }
        }
        match (run, manual) {
            (Some(run), None) => Ok(Criterion::Command { run, prints }),
            (None, Some(manual)) if prints.is_empty() => Ok(Criterion::Manual { manual }),
            _ => Err(de::Error::custom(
                "a criterion is either a command or a statement\nGive it `run` or `manual`.",
            )),
        }
    }
}
