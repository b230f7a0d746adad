//! The commands among a Markdown brief's steps and under its "Done when".

use super::sections::{Reader, Section};
use super::{Criterion, steps};
use crate::markdown::{self, Block, Kind, label, plain, says};

const FOR_WINDOWS: &str = "it is written for a Windows shell, and checks run in bash";

impl Reader<'_> {
    pub(super) fn done(&mut self, block: &Block, text: &str, following: &[&Block]) -> usize {
        match &block.kind {
            Kind::Row(cells) => {
                let cell = |names: &[&str]| {
                    cells.iter().find(|(name, _)| says(name, names)).map(|(_, cell)| cell.as_str())
                };
                let expectation = cell(&["expect", "expected", "result", "output"]).unwrap_or("");
                match cell(&["command", "run"]).and_then(|cell| markdown::spans(cell).pop()) {
                    Some(command) => self.accept(block.line, command, expectation),
                    None => {
                        self.brief.acceptance_criteria.extend(steps::done_when(text.trim_matches(['|', ' '])))
                    }
                }
            }
            Kind::Code(language) if is_shell(language, text) => return self.run(block, following),
            Kind::Code(_) => self.brief.remark(block.line, text, "it is no shell command"),
            _ if label(text).is_some_and(|(name, _)| name == "run") => return self.run(block, following),
            _ if text.ends_with(':') => {}
            _ => self.brief.acceptance_criteria.extend(steps::done_when(text)),
        }
        0
    }

    /// Reads the commands of a step and the "Expected:" after them.
    pub(super) fn run(&mut self, block: &Block, following: &[&Block]) -> usize {
        let is_done = self.section() == Section::Done;
        let (commands, inline) = match &block.kind {
            Kind::Code(language)
                if matches!(language.as_str(), "powershell" | "pwsh" | "cmd" | "bat")
                    && block.text.contains('\\') =>
            {
                self.brief.remark(block.line, &block.text, FOR_WINDOWS);
                return 0;
            }
            Kind::Code(language) if is_shell(language, &block.text) => {
                (steps::script(&block.text), String::new())
            }
            Kind::Item(_) | Kind::Text => {
                let run = label(&block.text).filter(|(name, _)| name.starts_with("run") || name == "command");
                let text = run.as_ref().map_or(block.text.as_str(), |(_, rest)| rest);
                let is_step = run.is_some() || self.step == block.text || says(text, &["expected"]);
                let spans = markdown::spans(text);
                let commands = spans.iter().filter(|span| {
                    is_step && steps::is_command(span)
                        || run.is_some() && text.starts_with(&format!("`{span}`"))
                });
                let mut commands: Vec<String> = commands.map(|span| (*span).to_owned()).collect();
                if run.is_some() && spans.is_empty() && steps::is_command(text) {
                    commands.push(text.to_owned());
                }
                let after = commands
                    .last()
                    .and_then(|last| text.rsplit_once(&format!("{last}`")))
                    .map_or("", |(_, after)| after);
                (commands, after.replace("Expected:", "").trim().to_owned())
            }
            _ => return 0,
        };
        let (used, expected) = expectation(following).map_or((0, None), |(used, text)| (used, Some(text)));
        if commands.is_empty() {
            return 0;
        }
        let step_fails = says(self.step, &["fail", "fails", "failing", "red", "failure"])
            && !says(self.step, &["pass", "passes", "green"]);
        let stated = expected.is_some() || inline.contains(char::is_alphabetic);
        let expectation = expected.unwrap_or(inline);
        for (nth, command) in commands.iter().enumerate() {
            let is_last = nth + 1 == commands.len();
            if steps::expects_failure(&expectation) || step_fails && !says(&expectation, &["pass", "passes"])
            {
                continue;
            }
            if is_done || steps::is_check(command) || is_last && stated && used > 0 && !steps::acts(command) {
                self.accept(block.line, command, if is_last { &expectation } else { "" });
            }
        }
        used
    }

    fn accept(&mut self, line: usize, command: &str, expectation: &str) {
        if steps::expects_failure(expectation) {
            return;
        }
        let criterion = steps::criterion(command, expectation);
        let is_exact =
            !matches!(&criterion, Criterion::Run { run, prints } if run == command && prints.is_empty());
        if steps::acts(command) {
            self.brief.remark(line, command, "it changes something, so it is not run again as a check");
        } else if command.split(' ').next().is_some_and(|program| program.contains('\\'))
            || command.contains(" .\\")
        {
            self.brief.remark(line, command, FOR_WINDOWS);
        } else if steps::has_blank(command) {
            self.brief.remark(line, command, "it has a blank to fill in");
        } else if is_exact
            || steps::is_check(command)
            || expectation.is_empty()
            || says(expectation, &["pass", "exit 0", "exits 0", "success", "succeeds", "no errors"])
        {
            self.brief.acceptance_criteria.push(criterion);
        } else {
            self.brief
                .acceptance_criteria
                .push(Criterion::Manual { manual: plain(&format!("`{command}`: {expectation}")) });
        }
    }
}

fn is_shell(language: &str, code: &str) -> bool {
    matches!(language, "bash" | "sh" | "shell" | "zsh" | "console" | "powershell" | "pwsh")
        || language.is_empty() && steps::is_command(code.trim_start_matches("$ "))
}

/// The "Expected:" that follows a command, and how many blocks it takes up.
fn expectation(following: &[&Block]) -> Option<(usize, String)> {
    let (first, rest) = following.split_first()?;
    let (name, text) = label(&first.text).filter(|(name, _)| name.starts_with("expect") || name == "预期")?;
    Some(match rest.first() {
        Some(Block { kind: Kind::Code(_), text: output, .. }) if text.is_empty() => {
            let is_one_line = output.trim().lines().count() == 1 && !steps::expects_failure(output);
            (2, if is_one_line { format!("`{}`", output.trim()) } else { output.clone() })
        }
        _ if name == "expected output" && !text.contains(['`', '"', ' ']) => (1, format!("`{text}`")),
        _ => (1, text.to_owned()),
    })
}
