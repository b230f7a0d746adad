//! How much an off-scope change weighs.

use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::glob::Glob;

/// The weight of an off-scope change. The order is that of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// It is free.
    Note,
    /// It spends one of the violation budget.
    Warn,
    /// It is refused.
    Block,
}

impl Severity {
    /// Its name in a contract.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warn => "warn",
            Self::Block => "block",
        }
    }
}

/// Families of paths, each with its severity. It is written as a mapping.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Severities(pub Vec<(Glob, Severity)>);

impl Serialize for Severities {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(glob, severity)| (glob, severity)))
    }
}

impl<'de> Deserialize<'de> for Severities {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Severities {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("globs with their severities")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((glob, severity)) = map.next_entry::<Glob, Severity>()? {
            // A note permits, so its plain name means the root only.
            let rooted = (severity == Severity::Note).then(|| Glob::permitting(glob.as_str()).ok()).flatten();
            self.0.push((rooted.unwrap_or(glob), severity));
        }
        Ok(self)
    }
}
