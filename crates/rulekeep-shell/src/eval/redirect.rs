//! Standard input and output, and redirections.

use std::path::PathBuf;

use rulekeep_core::intent::Intent;

use super::{Outcome, Reader};
use crate::holes::HOLE;
use crate::limits::MAX_BYTES;
use crate::syntax::{Redirect, RedirectKind};
use crate::view::{Change, base_name};

#[derive(Default)]
pub enum Input {
    #[default]
    Unknown,
    /// Opened only if something reads it.
    File(PathBuf),
    Text {
        text: String,
        read: usize,
    },
}

impl Input {
    pub fn text(text: String) -> Self {
        Self::Text { text, read: 0 }
    }
}

#[derive(Default)]
pub struct Streams {
    input: Input,
    /// What has been printed, if it is being kept.
    pub output: String,
    kept: bool,
    /// Whether the output matters enough to read files or run git for it.
    pub wanted: bool,
}

impl Streams {
    /// How much known input is left; a loop that changes this is making progress.
    pub fn unread(&self) -> Option<usize> {
        if let Input::Text { text, read } = &self.input { Some(text.len() - read) } else { None }
    }
}

/// A file that a redirection opened for writing.
struct Opened {
    path: PathBuf,
    append: bool,
    descriptor: u32,
}

impl Reader<'_> {
    pub fn print(&mut self, text: &str) {
        if self.streams.kept {
            let fits =
                self.streams.output.len() + text.len() <= MAX_BYTES && self.view.bytes.spend(text.len());
            self.streams.output.push_str(if fits { text } else { HOLE });
        }
    }

    /// Whether standard input is text at hand, which costs nothing to look at.
    pub fn has_text_input(&self) -> bool {
        matches!(self.streams.input, Input::Text { .. })
    }

    /// Takes standard input up to and with `end`, or all of it.
    pub fn take_input(&mut self, end: Option<char>) -> String {
        if let Input::File(path) = &self.streams.input {
            let text = self
                .view
                .text(path)
                .unwrap_or_else(|| if self.view.stale { HOLE.into() } else { String::new() });
            self.streams.input = Input::text(text);
        }
        let Input::Text { text, read } = &mut self.streams.input else { return HOLE.into() };
        let rest = &text[*read..];
        let taken = end.and_then(|end| rest.split_inclusive(end).next()).unwrap_or(rest);
        *read += taken.len();
        taken.to_owned()
    }

    /// Takes all of standard input, which need not be text.
    pub fn take_input_bytes(&mut self) -> Option<Vec<u8>> {
        match &self.streams.input {
            Input::File(path) => self.view.bytes_of(path, MAX_BYTES),
            _ => Some(self.take_input(None).into_bytes()),
        }
    }

    /// Runs with other input, or with its output taken (`capture` says whether that is wanted).
    pub(super) fn with_streams(
        &mut self,
        input: Option<Input>,
        capture: Option<bool>,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> (Outcome, String) {
        let outer_input = input.map(|input| std::mem::replace(&mut self.streams.input, input));
        let outer = capture.map(|wanted| {
            let kept = std::mem::replace(&mut self.streams.kept, true);
            (
                std::mem::take(&mut self.streams.output),
                kept,
                std::mem::replace(&mut self.streams.wanted, wanted),
            )
        });
        let outcome = run(self);
        if let Some(input) = outer_input {
            self.streams.input = input;
        }
        let Some((output, kept, wanted)) = outer else { return (outcome, String::new()) };
        (self.streams.kept, self.streams.wanted) = (kept, wanted);
        (outcome, std::mem::replace(&mut self.streams.output, output))
    }

    /// Runs with nothing to read, as `xargs` starts its commands.
    pub fn without_input(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        self.with_streams(Some(Input::text(String::new())), None, run).0
    }

    /// With `lasting`, as for `exec >file`, what is written there is not known.
    pub(super) fn redirected(
        &mut self,
        redirects: &[Redirect],
        lasting: bool,
        run: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        if redirects.is_empty() {
            return run(self);
        }
        let (mut input, mut capture) = (None, None);
        let (mut opened, mut reads, mut receiver) = (Vec::new(), Vec::new(), None);
        for Redirect { descriptor, kind, target } in redirects {
            let Some(word) = target.get() else { continue };
            let descriptor = *descriptor;
            if matches!(kind, RedirectKind::Heredoc | RedirectKind::HereString) {
                let text = self.expand_text(word) + if *kind == RedirectKind::HereString { "\n" } else { "" };
                input = if descriptor == 0 { Some(Input::text(text)) } else { input };
                continue;
            }
            // More than one word is an error in bash, and a write to each in zsh.
            for target in self.expand_words(std::slice::from_ref(word), true) {
                let is_number = target.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
                if *kind == RedirectKind::Read || (*kind == RedirectKind::Duplicate && descriptor == 0) {
                    let path = self.path(&target).filter(|_| *kind == RedirectKind::Read);
                    let file = if target == "/dev/null" {
                        Some(Input::text(String::new()))
                    } else {
                        path.map(Input::File)
                    };
                    input = if descriptor == 0 { Some(file.unwrap_or_default()) } else { input };
                    reads.extend((*kind == RedirectKind::Read).then_some(target));
                } else if *kind == RedirectKind::Duplicate && is_number {
                    if descriptor == 1 && target != "1" {
                        (capture, receiver) = (Some(false), None);
                    }
                } else if target != "/dev/stdout" {
                    let append = matches!(kind, RedirectKind::Append | RedirectKind::ReadWrite);
                    let path = self.path_to_change(&target);
                    if descriptor == 1 {
                        (capture, receiver) =
                            (Some(self.is_named_again(&target)), path.as_ref().map(|_| opened.len()));
                    }
                    if let Some(path) = path {
                        if !append {
                            self.view.change(path.clone(), Change::Write(String::new()));
                        }
                        opened.push(Opened { path, append, descriptor });
                    }
                }
            }
        }
        reads.iter().for_each(|file| self.read_file(file));
        let (first, passed) = (self.steps.len(), self.passed.clone());
        let (outcome, mut output) = self.with_streams(input, capture, run);
        let is_run = matches!(self.steps.get(first), Some(step) if matches!(step.intent, Intent::Run(_)));
        let outer = (self.parent, std::mem::replace(&mut self.passed, passed));
        self.parent = if is_run { Some(first) } else { self.parent };
        for (index, Opened { path, append, descriptor }) in opened.into_iter().enumerate() {
            let text = match receiver == Some(index) {
                _ if lasting || descriptor != 1 => HOLE.into(),
                true => std::mem::take(&mut output),
                false => String::new(),
            };
            self.write_path(path, text, append);
        }
        (self.parent, self.passed) = outer;
        outcome
    }

    /// Whether a later part of the command may read the file back, as in `find … >list; xargs rm <list`.
    fn is_named_again(&mut self, file: &str) -> bool {
        const USERS: [&str; 7] = ["xargs", "read", "$(", "`", "sh ", "apply", "patch "];
        file != "/dev/null"
            && self.mentions_twice(base_name(file))
            && USERS.iter().any(|user| self.source.contains(user))
    }

    pub fn mentions_twice(&mut self, text: &str) -> bool {
        self.view.bytes.spend(self.source.len())
            && memchr::memmem::find_iter(self.source.as_bytes(), text).nth(1).is_some()
    }
}
