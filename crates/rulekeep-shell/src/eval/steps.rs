//! Writes steps down.

use rulekeep_core::effect::{Command, Install};
use rulekeep_core::intent::{Intent, Step, Touch};

use super::Reader;
use crate::holes::known;
use crate::limits::MAX_STEPS;

impl Reader<'_> {
    /// Returns the step's index.
    pub(super) fn record(&mut self, intent: Intent) -> Option<usize> {
        let index = self.steps.len();
        let intent = match index.cmp(&MAX_STEPS) {
            std::cmp::Ordering::Less => intent,
            std::cmp::Ordering::Equal => {
                Intent::Unknown(format!("the command has more than {MAX_STEPS} steps"))
            }
            std::cmp::Ordering::Greater => return None,
        };
        let requires = self.passed.indexes().to_vec();
        self.steps.push(Step { intent, origin: self.origin, requires, parent: self.parent });
        (index < MAX_STEPS).then_some(index)
    }

    pub(super) fn record_run(&mut self, argv: &[String]) -> Option<usize> {
        let words: Vec<_> = argv.iter().map(|word| self.without_secrets(word)).collect();
        let mut words = words.into_iter();
        let command = Command { program: words.next()?, args: words.collect(), decides_status: false };
        self.record(Intent::Run(command))
    }

    /// Steps are stored, and `$(cat .env)` must not be. So once a file has been read, a word is shown
    /// only if it is a path or is made of words that the command spells out.
    fn without_secrets(&mut self, word: &str) -> String {
        let shown = self.holes.show(word);
        if !self.view.has_read || self.kind(word, false).is_some() {
            return shown;
        }
        let mut pieces = word.split(|c: char| !c.is_alphanumeric()).filter(|piece| !piece.is_empty());
        let is_spelled = pieces.all(|piece| {
            let code = [self.source, &self.script_text, &self.libraries];
            self.view.bytes.spend(code.iter().map(|text| text.len() / 8).sum())
                && code.iter().any(|text| text.contains(piece))
        });
        if is_spelled || (word.len() < 32 && self.source.contains(word)) { shown } else { "…".to_owned() }
    }

    /// Something that may change files and cannot be worked out.
    pub fn unknown(&mut self, reason: impl AsRef<str>) {
        self.view.stale = true;
        self.recheck(reason);
    }

    /// Asks for a check afterwards, although what we know about the files still holds.
    pub fn recheck(&mut self, reason: impl AsRef<str>) {
        let reason = reason.as_ref();
        let intent = Intent::Unknown(self.holes.show(&reason[..reason.floor_char_boundary(300)]));
        // A loop says the same thing each round.
        if !self.steps.iter().rev().take(32).any(|step| step.intent == intent) {
            self.record(intent);
        }
    }

    /// Use of the network. `address` is a URL or `user@host:path`.
    pub fn network(&mut self, address: Option<&str>) {
        self.record(Intent::Network(address.and_then(host_of)));
    }

    pub fn install(&mut self, ecosystem: &str, packages: impl IntoIterator<Item = String>) {
        let packages = packages.into_iter().map(|name| self.holes.show(&name)).collect();
        self.record(Intent::Install(Install { ecosystem: ecosystem.to_owned(), packages }));
    }

    pub(super) fn wrote_since(&self, step: usize) -> bool {
        self.steps[step..]
            .iter()
            .any(|step| matches!(&step.intent, Intent::File(file) if file.touch != Touch::Read))
    }
}

fn host_of(address: &str) -> Option<String> {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let host = match authority.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next()?,
        None => authority.split(':').next()?,
    };
    let host = if host.is_empty() { "localhost" } else { host.trim_end_matches('.') };
    known(host).map(str::to_ascii_lowercase)
}
