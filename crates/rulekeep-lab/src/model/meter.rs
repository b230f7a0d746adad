//! Tokens and money.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::experiment::Price;
use crate::files::{self, at};
use crate::{Error, Result};

/// For a request that is not answered yet, and a server that reports no usage.
const BYTES_PER_TOKEN: u64 = 4;
const EXPECTED_OUTPUT: u64 = 1_000;

/// Tokens read and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Usage {
    /// Read, from a cache or not.
    pub input: u64,
    /// Written.
    pub output: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }
}

impl Usage {
    pub(crate) fn cost(self, price: Price) -> f64 {
        (self.input as f64 * price.input + self.output as f64 * price.output) / 1e6
    }
}

/// The usage and the model's name in a reply of any of the three APIs, streamed or not.
pub(super) fn read(request: &[u8], reply: &[u8]) -> (Usage, Option<String>) {
    let events = reply.split(|byte| *byte == b'\n').filter_map(|line| line.strip_prefix(b"data:"));
    let documents =
        std::iter::once(reply).chain(events).filter_map(|text| serde_json::from_slice::<Value>(text).ok());
    let (mut usage, mut model, mut streamed) = (Usage::default(), None, 0);
    for document in documents {
        streamed += text_length(&document["delta"]) + text_length(&document["choices"][0]["delta"]);
        for holder in [&document, &document["message"], &document["response"]] {
            let sum = |keys: &[&str]| {
                keys.iter().filter_map(|key| holder["usage"][key].as_u64()).fold(0, u64::saturating_add)
            };
            let input =
                ["prompt_tokens", "input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
            usage.input = usage.input.max(sum(&input));
            usage.output = usage.output.max(sum(&["completion_tokens", "output_tokens"]));
            model = holder["model"].as_str().filter(|name| !name.is_empty()).map(str::to_owned).or(model);
        }
    }
    if usage == Usage::default() {
        usage = Usage {
            input: request.len() as u64 / BYTES_PER_TOKEN,
            // Most of a stream is envelopes.
            output: if streamed > 0 { streamed } else { reply.len() as u64 } / BYTES_PER_TOKEN,
        };
    }
    (usage, model)
}

fn text_length(value: &Value) -> u64 {
    match value {
        Value::String(text) => text.len() as u64,
        Value::Array(items) => items.iter().map(text_length).sum(),
        Value::Object(fields) => {
            fields.iter().filter(|(key, _)| *key != "type").map(|(_, field)| text_length(field)).sum()
        }
        _ => 0,
    }
}

/// A run's access to the sweep's money. Each run appends to a file of its own, so what a killed run spent still
/// counts, processes that share a folder share the cap, and folders merge by copying.
pub(crate) struct Purse {
    pub folder: PathBuf,
    pub run: String,
    pub price: Option<Price>,
    pub cap: Option<f64>,
}

impl Purse {
    /// Dollars spent by all the runs that were ever made in a folder.
    pub fn spent(folder: &Path) -> Result<f64> {
        files::list(folder)?.iter().try_fold(0.0, |total, file| {
            let lines = fs::read_to_string(file).map_err(at(file))?;
            Ok(lines
                .lines()
                .filter_map(|line| line.parse::<f64>().ok())
                .fold(total, |total, paid| total + paid))
        })
    }

    pub(super) fn afford(&self, request: &[u8]) -> Result<()> {
        let (Some(price), Some(cap)) = (self.price, self.cap) else { return Ok(()) };
        let spent = Self::spent(&self.folder)?;
        let expected = Usage { input: request.len() as u64 / BYTES_PER_TOKEN, output: EXPECTED_OUTPUT };
        if spent + expected.cost(price) > cap {
            return Err(Error::Stopped(format!(
                "${spent:.4} is spent, and the next request could pass the cap of ${cap}: raise it with --max-cost to go on"
            )));
        }
        Ok(())
    }

    pub(super) fn pay(&self, usage: Usage) -> Result<()> {
        let Some(price) = self.price else { return Ok(()) };
        let path = self.folder.join(format!("{}.txt", self.run));
        files::make_parent(&path)?;
        let file = fs::OpenOptions::new().create(true).append(true).open(&path);
        file.and_then(|mut file| file.write_all(format!("{}\n", usage.cost(price)).as_bytes()))
            .map_err(at(&path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usage_is_found_in_every_api() {
        let replies = [
            r#"{"model": "m", "usage": {"prompt_tokens": 10, "completion_tokens": 3}}"#,
            "event: x\r\ndata: {\"response\": {\"model\": \"m\", \"usage\": {\"input_tokens\": 10, \"output_tokens\": 3}}}\r\n",
            "data: {\"message\": {\"model\": \"m\", \"usage\": {\"input_tokens\": 4, \"cache_read_input_tokens\": 6}}}\n\n\
             data: {\"usage\": {\"output_tokens\": 3}}\n\n",
        ];
        for reply in replies {
            assert_eq!(read(b"", reply.as_bytes()), (Usage { input: 10, output: 3 }, Some("m".into())));
        }
        assert_eq!(read(&[0; 400], b"{    }  ").0, Usage { input: 100, output: 2 });
    }
}
