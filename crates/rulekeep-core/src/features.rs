//! `feature_list.json`: the features of a project, of which one at most is in progress.

use serde_json::{Map, Value};

/// The name of the file.
pub const FILE_NAME: &str = "feature_list.json";
/// The keys under which a list names the feature in progress.
pub const POINTERS: [&str; 6] =
    ["active", "current", "active_feature", "current_feature", "activeFeature", "currentFeature"];

const STATE_KEYS: [&str; 9] =
    ["status", "state", "passes", "passing", "passed", "done", "completed", "implemented", "pass"];

/// Where a feature stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    /// Not begun, blocked or put off.
    Open,
    /// Being worked on.
    InProgress,
    /// Finished.
    Done,
}

impl State {
    /// The state that a status such as `In Progress` or `passing` stands for.
    pub fn named(status: &str) -> Self {
        match status.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "").as_str() {
            "inprogress" | "active" | "doing" | "wip" | "started" | "working" | "ongoing" | "进行中" => {
                Self::InProgress
            }
            "done" | "completed" | "complete" | "passing" | "passed" | "pass" | "finished"
            | "implemented" | "verified" | "shipped" | "closed" | "true" | "已完成" => Self::Done,
            _ => Self::Open,
        }
    }
}

/// One entry of the list.
#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    /// Its `id`, or else its position, counted from 1.
    pub id: String,
    /// Where it stands.
    pub state: State,
    /// The keys and positions that lead to it.
    pub place: Vec<String>,
    /// All its fields.
    pub fields: Map<String, Value>,
}

impl Feature {
    /// The texts in the first of these fields that it has.
    pub fn texts(&self, keys: &[&str]) -> Vec<&str> {
        match keys.iter().find_map(|key| self.fields.get(*key)) {
            Some(Value::String(text)) => vec![text],
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// What it is, in a line.
    pub fn goal(&self) -> &str {
        self.texts(&["goal", "title", "description", "name", "feature"]).first().unwrap_or(&self.id.as_str())
    }

    /// The fields that say where it stands.
    pub fn state_fields(&self) -> impl Iterator<Item = (&str, &Value)> {
        STATE_KEYS.into_iter().filter_map(|key| Some((key, self.fields.get(key)?))).filter(|(key, value)| {
            value.is_boolean() || value.is_string() && matches!(*key, "status" | "state")
        })
    }

    /// Whether this is its id, name, title or description.
    pub fn is_called(&self, name: &str) -> bool {
        let names = ["name", "slug", "title", "description"].into_iter().flat_map(|key| self.texts(&[key]));
        names.chain([self.id.as_str()]).any(|known| known.eq_ignore_ascii_case(name))
    }
}

/// The features in a list: a bare array, or arrays or maps under any keys, grouped or not.
pub fn list(document: &Value) -> Vec<Feature> {
    let mut found = Vec::new();
    match document.get("features") {
        Some(features) => collect(features, vec!["features".into()], &mut found),
        None => collect(document, Vec::new(), &mut found),
    }
    // A list of `passes` flags has no status but its pointer.
    let pointed = POINTERS.iter().find_map(|key| document.get(key)).and_then(name_in);
    for feature in found.iter_mut().filter(|feature| feature.state == State::Open) {
        if feature.state_fields().all(|(_, value)| value.is_boolean())
            && pointed.as_ref().is_some_and(|name| feature.is_called(name))
        {
            feature.state = State::InProgress;
        }
    }
    found
}

fn name_in(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned).or_else(|| value.as_number().map(ToString::to_string))
}

fn collect(value: &Value, place: Vec<String>, found: &mut Vec<Feature>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
        Value::Object(fields) => {
            let key = place.last().filter(|key| key.parse::<usize>().is_err()).cloned();
            let id = ["id", "feature_id", "key"].iter().find_map(|key| name_in(fields.get(*key)?)).or(key);
            let id = id.unwrap_or_else(|| (found.len() + 1).to_string());
            let mut feature =
                Feature { id, state: State::Open, place: place.clone(), fields: fields.clone() };
            let states: Vec<State> =
                feature.state_fields().map(|(_, v)| State::named(&v.to_string())).collect();
            let is_group = ["features", "items"]
                .iter()
                .any(|key| fields.get(*key).is_some_and(|inner| inner.get(0).is_some_and(Value::is_object)));
            // Right under the root, an object with a status is the project's own summary.
            if !states.is_empty()
                && !is_group
                && place.len() > usize::from(place.first().is_some_and(|key| key.parse::<usize>().is_err()))
            {
                feature.state = states.into_iter().find(|state| *state != State::Open).unwrap_or(State::Open);
                return found.push(feature);
            }
            fields.iter().map(|(key, value)| (key.clone(), value)).collect()
        }
        _ => Vec::new(),
    };
    for (key, child) in children {
        collect(child, [place.as_slice(), &[key]].concat(), found);
    }
}

/// The ids of the features in progress in a list's text; none if it is no valid list.
pub fn in_progress(text: &str) -> Vec<String> {
    let document = serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default();
    list(&document)
        .into_iter()
        .filter(|feature| feature.state == State::InProgress)
        .map(|feature| feature.id)
        .collect()
}
