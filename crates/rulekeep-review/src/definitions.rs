//! Whether a change alters what a required command does, as when a `test` target is narrowed.

use rulekeep_core::command::program_name;
use rulekeep_core::contract::Severity;

use crate::check::text_of;
use crate::diff::{Change, Diff};
use crate::{Finding, Result, ids};

/// The part of a file that defines what a program does.
#[derive(Clone, Copy)]
enum Part {
    Whole,
    /// The `scripts` of a `package.json`.
    Scripts,
    /// The sections of an INI or TOML file whose heading holds this word.
    Sections(&'static str),
}

/// Programs, the files that configure them, and the part that matters.
const DEFINITIONS: &[(&[&str], &[&str], Part)] = &[
    (&["make"], &["Makefile", "makefile", "GNUmakefile", "*.mk"], Part::Whole),
    (&["just"], &["justfile", "Justfile", ".justfile"], Part::Whole),
    (&["task"], &["Taskfile.y*ml"], Part::Whole),
    (&["rake"], &["Rakefile"], Part::Whole),
    (&["npm", "pnpm", "yarn", "bun"], &["package.json"], Part::Scripts),
    (
        &["npm", "pnpm", "yarn", "bun", "jest", "vitest"],
        &["jest.config.*", "vitest.config.*", ".mocharc.*"],
        Part::Whole,
    ),
    (&["pytest"], &["pytest.ini", "conftest.py"], Part::Whole),
    (&["pytest"], &["pyproject.toml", "setup.cfg", "tox.ini"], Part::Sections("pytest")),
    (&["tox"], &["tox.ini", "tox.toml"], Part::Whole),
    (&["nox"], &["noxfile.py"], Part::Whole),
    (&["ruff"], &["ruff.toml", ".ruff.toml"], Part::Whole),
    (&["ruff"], &["pyproject.toml"], Part::Sections("ruff")),
    (&["mypy"], &["pyproject.toml", "setup.cfg", "mypy.ini"], Part::Sections("mypy")),
    (&["eslint"], &["eslint.config.*", ".eslintrc*", ".eslintignore"], Part::Whole),
    (&["cargo"], &["config.toml"], Part::Sections("alias")),
];
const INTERPRETERS: &[&str] = &["bash", "sh", "zsh", "python", "node", "ruby", "perl", ".", "source"];

impl Part {
    fn of(self, text: &str) -> String {
        match self {
            Self::Whole => text.to_owned(),
            Self::Scripts => serde_json::from_str::<serde_json::Value>(text)
                .map(|json| json["scripts"].to_string())
                .unwrap_or_default(),
            Self::Sections(word) => {
                let mut inside = false;
                let lines = text.lines().map(str::trim).filter(|line| {
                    inside = if line.starts_with('[') && line.ends_with(']') {
                        line.contains(word)
                    } else {
                        inside
                    };
                    inside && !line.is_empty()
                });
                lines.collect::<Vec<_>>().join("\n")
            }
        }
    }
}

/// The part of the file at `path` that defines the command, if any does.
fn defining_part(command: &str, path: &str) -> Option<Part> {
    let name = path.rsplit('/').next().unwrap_or(path);
    command.split(['&', '|', ';', '\n']).find_map(|simple| {
        let words: Vec<&str> = simple.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect();
        let mut run =
            words.iter().filter(|word| !word.contains('=') && !INTERPRETERS.contains(&program_name(word)));
        if run.next().is_some_and(|script| script.trim_start_matches("./") == path) {
            return Some(Part::Whole);
        }
        let applies = |(programs, files, _): &&(&[&str], &[&str], Part)| {
            words.iter().any(|word| programs.contains(&program_name(word)))
                && files.iter().any(|file| rulekeep_core::glob::wildcard_matches(file, name, false))
        };
        DEFINITIONS.iter().find(applies).map(|(.., part)| *part)
    })
}

/// A warning for each changed file that defines one of the commands.
pub(crate) fn redefined(commands: &[String], diff: &Diff) -> Result<Vec<Finding>> {
    let defines = |change| {
        let path = Change::path(change);
        let is_work = !rulekeep_core::glob::is_by_product(&path);
        commands
            .iter()
            .filter(|_| is_work)
            .find_map(|command| Some((change, command, defining_part(command, &path)?)))
    };
    let suspects: Vec<_> = diff.changes.iter().filter_map(defines).collect();
    let contents = diff.contents(&suspects.iter().map(|(change, ..)| *change).collect::<Vec<_>>())?;
    let changed = suspects
        .into_iter()
        .zip(contents)
        .filter(|((.., part), [before, after])| part.of(&text_of(before)) != part.of(&text_of(after)));
    let finding = |((change, command, _), _): ((&Change, &String, Part), _)| {
        let message =
            format!("changes {}, which is the definition of the required command `{command}`", change.path());
        Finding::new(ids::REDEFINED, Severity::Warn, Some(change.path()), message)
            .advising("Check that it still tests what it did.")
    };
    Ok(changed.map(finding).collect())
}
