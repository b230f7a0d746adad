//! What the judge answers.

use serde::{Deserialize, Serialize};

use crate::is_default;

/// How strict a verdict is. The order is the meaning: the strictest wins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Nothing stands against it. A finding at this level is a note.
    #[default]
    Allow,
    /// It goes ahead, and the agent is told.
    Warn,
    /// It waits for a human.
    Ask,
    /// It is refused.
    Deny,
}

impl Level {
    /// Whether the action may not go ahead as it is.
    pub fn stops(self) -> bool {
        self >= Self::Ask
    }

    /// The name used in JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Warn => "warn",
            Self::Ask => "ask",
            Self::Deny => "deny",
        }
    }
}

/// The decision on one action, with every rule behind it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Verdict {
    /// The strictest level among the findings.
    pub level: Level,
    /// In the order of the effects.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
    /// Off-scope paths that newly spend budget if the action goes ahead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub spends: Vec<String>,
    /// Ids of the one-time approvals that the action uses up if it goes ahead.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub uses: Vec<String>,
    /// Rules that this reply satisfies for the rest of the run, as keys for the facts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub met: Vec<String>,
}

/// One rule's objection to one effect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// The rule's id. Built-in ones start with `rulekeep.` or `contract.`.
    pub rule: String,
    /// What it asks for.
    pub level: Level,
    /// The rule in the user's words.
    pub text: String,
    /// What is wrong, as a clause: `modifies migrations/0001_init.py`.
    pub message: String,
    /// What to do instead, as a sentence.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub advice: String,
    /// The path concerned, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// Names the action for an approval; equal for the same action before the call and in the diff.
    pub subject: String,
    /// The index of the effect.
    pub effect: usize,
    /// The rule is in `observe` mode: it would have objected, and stops nothing.
    #[serde(skip_serializing_if = "is_default")]
    pub observed: bool,
}
