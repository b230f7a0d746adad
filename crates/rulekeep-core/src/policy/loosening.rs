//! Whether one policy lets through what an older one stopped.

use serde_json::{Map, Value};

use super::{Contract, Policy, Rule};
use crate::check::includes_or_all;

/// The keys that are compared by meaning. Any change to another section counts as a loosening.
const COMPARED: &[&str] = &["version", "rules", "contract", "task", "task_file", "more_contracts"];

impl Policy {
    /// How this policy may be looser than `older`, a clause each. When the list is empty it is at
    /// least as strict. A change whose direction cannot be told counts as a loosening.
    pub fn loosenings(&self, older: &Self) -> Vec<String> {
        let mut found = Rule::loosenings(&self.rules, &older.rules);
        let none = Contract::default();
        for (name, newer, older) in
            [("the project's", &self.contract, &older.contract), ("the task's", &self.task, &older.task)]
        {
            let widenings = newer.as_ref().unwrap_or(&none).widenings(older.as_ref().unwrap_or(&none));
            found.extend(widenings.into_iter().map(|how| format!("{name} contract {how}")));
        }
        let (ours, theirs) = (self.sections(), older.sections());
        let keys = theirs.keys().chain(ours.keys().filter(|key| !theirs.contains_key(*key)));
        found.extend(
            keys.filter(|key| ours.get(*key) != theirs.get(*key))
                .map(|key| format!("the section `{key}` has changed")),
        );
        found
    }

    fn sections(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut sections)) = serde_json::to_value(self) else { return Map::new() };
        sections.retain(|key, _| !COMPARED.contains(&key.as_str()));
        sections
    }
}

impl Rule {
    pub(crate) fn loosenings(newer: &[Self], older: &[Self]) -> Vec<String> {
        let lost = older.iter().filter(|old| newer.iter().all(|new| new.loosening(old).is_some()));
        lost.map(|old| {
            let how = newer.iter().find(|new| new.id == old.id).and_then(|new| new.loosening(old));
            format!("the rule `{}` {}", old.id, how.unwrap_or("is removed"))
        })
        .collect()
    }

    fn loosening(&self, older: &Self) -> Option<&'static str> {
        Some(match (&self.check, &older.check) {
            (None, Some(_)) => "has lost its check",
            (Some(check), Some(old)) if !check.covers(old) => "has a check that may stop less",
            // Its words are all that such a rule has.
            (_, None) if self.text != older.text => "is reworded",
            _ if self.mode < older.mode => "has a milder mode",
            _ if !includes_or_all(&self.agents, &older.agents) => "binds fewer agents",
            _ if !includes_or_all(&self.boundaries, &older.boundaries) => "is pinned at fewer boundaries",
            _ => return None,
        })
    }
}
