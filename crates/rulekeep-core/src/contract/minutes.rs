//! A time budget.

use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// A length of time, written in minutes, whole or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Minutes(pub Duration);

impl Minutes {
    fn number(self) -> f64 {
        self.0.as_secs_f64() / 60.0
    }
}

impl fmt::Display for Minutes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0.as_millis() {
            60_000 => f.write_str("1 minute"),
            1000 => f.write_str("1 second"),
            ..60_000 => write!(f, "{} seconds", self.0.as_secs_f64()),
            _ => write!(f, "{} minutes", self.number()),
        }
    }
}

impl Serialize for Minutes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let number = self.number();
        if number.fract() == 0.0 {
            serializer.serialize_u64(number as u64)
        } else {
            serializer.serialize_f64(number)
        }
    }
}

impl<'de> Deserialize<'de> for Minutes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const A_CENTURY: f64 = 100.0 * 365.0 * 24.0 * 60.0;
        match f64::deserialize(deserializer)? {
            minutes @ 0.0..=A_CENTURY => Ok(Self(Duration::from_millis((minutes * 60_000.0).round() as u64))),
            _ => Err(de::Error::custom(
                "this is not a number of minutes\nWrite one such as 30, or remove the line.",
            )),
        }
    }
}
