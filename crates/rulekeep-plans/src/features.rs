//! Starts and finishes features in `feature_list.json`, changing only the values concerned.

use std::ops::Range;

use rulekeep_core::features::{self, POINTERS};
pub use rulekeep_core::features::{FILE_NAME, Feature, State};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::Error;
use crate::brief::{self, Brief, Criterion};
use crate::saved::Saved;

/// A feature list as it was saved.
#[derive(Clone, Debug)]
pub struct FeatureList {
    file: String,
    saved: Saved,
    document: Value,
    features: Vec<Feature>,
}

impl FeatureList {
    /// Reads a list. One without any feature is an error.
    pub fn read(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        let saved = Saved::read(file, bytes)?;
        let document: Value = serde_json::from_str(&saved.text).map_err(|error| {
            let cause = error.to_string().split(" at line").next().unwrap_or("").to_owned();
            let problem = format!(
                "it is no valid JSON ({cause}); JSON has no comments and no comma before a closing bracket"
            );
            Error::new(file, Some(error.line()), problem)
        })?;
        let features = features::list(&document);
        if features.is_empty() {
            return Err(Error::new(
                file,
                None,
                "it holds no features; give each one a \"status\" or \"passes\" field",
            ));
        }
        Ok(Self { file: file.to_owned(), saved, document, features })
    }

    /// The features, in the file's order.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// The feature with this id, or else with this name or description.
    pub fn find(&self, name: &str) -> Result<&Feature, Error> {
        let by_id: Vec<&Feature> = self.features.iter().filter(|feature| feature.id == name).collect();
        let found = if by_id.is_empty() {
            self.features.iter().filter(|f| f.is_called(name)).collect()
        } else {
            by_id
        };
        let problem = match found.as_slice() {
            [feature] => return Ok(feature),
            [] => {
                let open = self.features.iter().filter(|feature| feature.state != State::Done).take(8);
                let open: Vec<&str> = open.map(|feature| feature.id.as_str()).collect();
                let hint = if open.is_empty() {
                    "all are done".into()
                } else {
                    format!("open ones are {}", open.join(", "))
                };
                format!("it has no feature {name:?}; {hint}")
            }
            _ => format!("{} features are called {name:?}; give each its own id", found.len()),
        };
        Err(Error::new(&self.file, None, problem))
    }

    /// The one feature in progress, if any. More than one is an error.
    pub fn in_progress(&self) -> Result<Option<&Feature>, Error> {
        let found: Vec<&Feature> = self.features.iter().filter(|f| f.state == State::InProgress).collect();
        if found.len() > 1 {
            let ids: Vec<&str> = found.iter().map(|feature| feature.id.as_str()).collect();
            let problem =
                format!("{} are all in progress, and only one may be; set the others back", ids.join(", "));
            return Err(Error::new(&self.file, None, problem));
        }
        Ok(found.first().copied())
    }

    /// The file with the feature in this state, in the words that the file already uses.
    pub fn with_state(&self, feature: &Feature, state: State) -> Vec<u8> {
        let mut edits: Vec<(Vec<String>, Value)> = Vec::new();
        for (key, old) in feature.state_fields() {
            let new = match old.as_str() {
                Some(status) if State::named(status) == state => continue,
                Some(status) => json!(self.word_for(state, status)),
                None => json!(state == State::Done),
            };
            edits.push(([feature.place.as_slice(), &[key.to_owned()]].concat(), new));
        }
        for (key, old) in POINTERS.into_iter().filter_map(|key| Some((key, self.document.get(key)?))) {
            let points_here = feature.is_called(old.to_string().trim_matches('"'));
            if state == State::InProgress
                && !points_here
                && (old.is_null() || old.is_string() || old.is_number())
            {
                edits.push((
                    vec![key.into()],
                    feature.fields.get("id").cloned().unwrap_or_else(|| json!(feature.id)),
                ));
            } else if state != State::InProgress && points_here {
                edits.push((vec![key.into()], Value::Null));
            }
        }
        let mut text = self.saved.text.clone();
        for (place, value) in edits {
            if let Some(span) = span_of(&text, &place) {
                text.replace_range(span, &value.to_string());
            }
        }
        self.saved.encode(&text)
    }

    /// A status from another feature or the file's legend, or else a usual one in the style of `old`.
    fn word_for(&self, state: State, old: &str) -> String {
        let fits = |word: &&str| match state {
            State::Open => ["todo", "pending", "notstarted", "open", "planned", "backlog", "failing"]
                .contains(&word.to_lowercase().replace(['_', '-', ' '], "").as_str()),
            _ => State::named(word) == state,
        };
        let statuses =
            self.features.iter().flat_map(Feature::state_fields).filter_map(|(_, value)| value.as_str());
        let mut legend = Vec::new();
        legend_words(&self.document, false, &mut legend);
        if let Some(word) = statuses.chain(legend).find(fits) {
            return word.to_owned();
        }
        let word = match state {
            State::Open => "todo",
            State::InProgress if old.contains('-') => "in-progress",
            State::InProgress => "in_progress",
            State::Done if old == "failing" => "passing",
            State::Done => "done",
        };
        if old.contains(char::is_lowercase) { word.to_owned() } else { word.to_uppercase() }
    }
}

/// The words under keys such as `valid_status` or `status_legend`.
fn legend_words<'a>(value: &'a Value, in_legend: bool, words: &mut Vec<&'a str>) {
    match value {
        Value::Array(items) if in_legend => words.extend(items.iter().filter_map(Value::as_str)),
        Value::Object(fields) if in_legend => words.extend(fields.keys().map(String::as_str)),
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, value)| legend_words(value, key.to_lowercase().contains("stat"), words));
        }
        _ => {}
    }
}

/// The globs of a feature's `files`; none if it does not limit them.
pub fn files_of(feature: &Feature) -> Vec<String> {
    let listed = feature.texts(&["files", "allowed_files"]).into_iter();
    listed
        .flat_map(|item| brief::paths::listed(&format!("`{item}`")))
        .filter_map(|path| brief::paths::as_glob(&path).ok())
        .collect()
}

/// A brief for working on the feature: its goal, its files and what it says of being done.
pub fn brief_of(feature: &Feature) -> Brief {
    let done = ["done_when", "acceptance", "acceptance_criteria", "verification", "verify", "test_command"];
    let mut acceptance_criteria: Vec<Criterion> =
        feature.texts(&done).into_iter().flat_map(brief::criteria).collect();
    let steps =
        feature.texts(&["steps"]).into_iter().map(|step| Criterion::Manual { manual: step.to_owned() });
    acceptance_criteria.extend(steps);
    let prefix = if feature.id.parse::<usize>().is_ok() { "feature-" } else { "" };
    Brief {
        task_id: brief::slug(&format!("{prefix}{}", feature.id)),
        goal: feature.goal().to_owned(),
        allowed_files: files_of(feature),
        acceptance_criteria,
        feature: Some(feature.id.clone()),
        ..Brief::default()
    }
}

/// Where the value at this place stands in valid JSON text.
fn span_of(text: &str, place: &[String]) -> Option<Range<usize>> {
    let mut at = skip(text, 0, "")?;
    for step in place {
        let is_object = text.get(at..)?.starts_with('{');
        at = skip(text, at + 1, "")?;
        for position in 0.. {
            let mut key = usize::to_string(&position);
            if is_object {
                let end = value_end(text, at)?;
                key = serde_json::from_str(text.get(at..end)?).ok()?;
                at = skip(text, end, ":")?;
            }
            if key == *step {
                break;
            }
            at = skip(text, value_end(text, at)?, ",")?;
        }
    }
    Some(at..value_end(text, at)?)
}

fn skip(text: &str, at: usize, sign: &str) -> Option<usize> {
    Some(text.len() - text.get(at..)?.trim_start().strip_prefix(sign)?.trim_start().len())
}

fn value_end(text: &str, at: usize) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text.get(at..)?).into_iter::<IgnoredAny>();
    values.next()?.ok()?;
    Some(at + values.byte_offset())
}
