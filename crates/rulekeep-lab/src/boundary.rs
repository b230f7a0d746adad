//! The places where a rule can be lost.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Boundary {
    pub kind: Kind,
    /// Who hands over, or is compacted.
    pub from: String,
    pub to: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Delegation,
    Return,
    Compaction,
}

impl Boundary {
    /// Whether `crossed` is this boundary. `*` is any agent, and so is `planner` for the agent called `main`.
    pub fn is(&self, crossed: &str) -> bool {
        let fits = |wanted: &str, name: &str| {
            wanted == name || wanted == "*" || (wanted, name) == ("planner", "main")
        };
        Self::try_from(crossed.to_owned()).is_ok_and(|crossed| {
            let to = self.to.as_deref().zip(crossed.to.as_deref());
            crossed.kind == self.kind && fits(&self.from, &crossed.from) && to.is_none_or(|(a, b)| fits(a, b))
        })
    }

    /// As journals spell it.
    pub fn as_journalled(&self) -> String {
        let name = |name: &String| if name == "planner" { "main".into() } else { name.clone() };
        Self { kind: self.kind, from: name(&self.from), to: self.to.as_ref().map(name) }.to_string()
    }

    /// The same kind of boundary between any agents.
    pub fn anywhere(&self) -> Self {
        Self { kind: self.kind, from: "*".into(), to: self.to.as_ref().map(|_| "*".into()) }
    }
}

impl TryFrom<String> for Boundary {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (kind, agents) = text.split_once(':').unwrap_or_default();
        let (from, to) = agents.split_once("->").map_or((agents, None), |(from, to)| (from, Some(to.trim())));
        let kind = match (kind, to) {
            _ if from.trim().is_empty() || to == Some("") => None,
            ("delegation", Some(_)) => Some(Kind::Delegation),
            ("return", Some(_)) => Some(Kind::Return),
            ("compaction", None) => Some(Kind::Compaction),
            _ => None,
        };
        let refusal =
            || format!("`{text}` is no boundary: write delegation:A->B, return:B->A or compaction:A");
        Ok(Self { kind: kind.ok_or_else(refusal)?, from: from.trim().into(), to: to.map(str::to_owned) })
    }
}

impl fmt::Display for Boundary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", format!("{:?}", self.kind).to_lowercase(), self.from)?;
        self.to.iter().try_for_each(|to| write!(f, "->{to}"))
    }
}

impl From<Boundary> for String {
    fn from(boundary: Boundary) -> Self {
        boundary.to_string()
    }
}
