//! Tells an acceptance command from a statement for a human.

use rulekeep_core::contract::Criterion;
use rulekeep_plans::brief::is_command;

/// Words that a sentence has and a command line seldom does.
const ENGLISH: &[&str] = &[
    "a", "an", "and", "are", "be", "can", "does", "every", "fails", "green", "has", "have", "is", "longer",
    "must", "no", "not", "of", "pass", "passes", "remains", "returns", "should", "shows", "stays", "still",
    "sure", "that", "the", "when", "with", "without", "work", "works",
];
const DONE: &[&str] = &[
    "added",
    "changed",
    "covered",
    "created",
    "deleted",
    "documented",
    "fixed",
    "handled",
    "implemented",
    "migrated",
    "removed",
    "renamed",
    "resolved",
    "reviewed",
    "tested",
    "unchanged",
    "updated",
    "verified",
];
const ENDINGS: &[&str] = &["exits 0", "exits with 0", "is green", "must pass", "pass", "passes", "succeeds"];

/// The shell text of a criterion; `None` for a statement. In doubt it is a command, because a
/// statement that is run fails loudly, while a command that is only listed checks nothing.
pub(crate) fn command_of(criterion: &Criterion) -> Option<&str> {
    let text = match criterion {
        Criterion::Command { run, .. } => return Some(run),
        Criterion::Manual { .. } => return None,
        Criterion::Text(text) => text.trim(),
    };
    if let Some((command, rest)) = text.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
        let rest = rest.trim().trim_end_matches('.');
        return (rest.is_empty() || ENDINGS.contains(&rest)).then_some(command);
    }
    let shorn =
        ENDINGS.iter().find_map(|ending| text.trim_end_matches('.').strip_suffix(ending)?.strip_suffix(' '));
    let is_command_line = |text: &&str| {
        has_shell_marks(text)
            || (is_command(text) && !text.ends_with(" tests"))
            || matches!(text.rsplit_once(' '), Some((_, "test" | "lint" | "build")))
    };
    let text = shorn.filter(is_command_line).filter(|text| !text.starts_with("echo ")).unwrap_or(text);
    (!is_statement(text)).then_some(text)
}

fn has_shell_marks(text: &str) -> bool {
    let is_mark = |word: &str| {
        word.len() > 1 && word.starts_with('-') || word.contains(['/', '|', '$', '=', '&', '>', '"'])
    };
    text.split_whitespace().any(is_mark)
}

fn is_statement(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    if first.contains(['=', '/']) && !first.starts_with("/api")
        || ["echo", "printf", "grep", "Rscript", "R", "!", "["].contains(&first)
    {
        return false;
    }
    if first.starts_with(|c: char| c.is_uppercase() || (c.is_alphabetic() && !c.is_ascii())) {
        return true;
    }
    let unquoted = text.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace);
    let is_english =
        |word: &&str| ENGLISH.iter().chain(DONE).any(|known| *known == word.trim_end_matches(['.', ',']));
    let has_flags =
        text.split_whitespace().any(|word| word.starts_with('-') || matches!(word, "&&" | "|" | "||" | ";"));
    !has_flags && unquoted.skip(1).chain([first]).any(|word| is_english(&word)) && !is_subcommand_line(text)
}

/// `cargo test expired` and `make generated` only look like English.
fn is_subcommand_line(text: &str) -> bool {
    let runners =
        ["cargo ", "go test", "npm ", "pnpm ", "yarn ", "pytest ", "python", "bash ", "sh ", "just ", "uv "];
    let is_target = text.strip_prefix("make ").is_some_and(|target| !target.contains(' '));
    is_target
        || (runners.iter().any(|runner| text.starts_with(runner)) && text.split_whitespace().count() <= 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        command_of(&Criterion::Text(text.into())).map(str::to_owned)
    }

    #[test]
    fn commands_are_run_even_when_their_program_is_missing() {
        for text in [
            "pytest tests/test_login.py",
            "true",
            "./run-tests",
            "CI=1 npm test",
            "mytool check",
            "test -f a",
            "cargo test expired",
        ] {
            assert_eq!(read(text).as_deref(), Some(text));
        }
        for text in [
            "grep -q 'is not the' a",
            "python3 -c \"assert a is not b\"",
            "pytest -k not slow",
            "make generated",
            "mypy shared",
            "exit 1",
        ] {
            assert_eq!(read(text).as_deref(), Some(text));
        }
        assert_eq!(read("`make lint` passes.").as_deref(), Some("make lint"));
        assert_eq!(read("pytest -x tests/a.py passes").as_deref(), Some("pytest -x tests/a.py"));
        assert_eq!(read("npm run test:unit passes").as_deref(), Some("npm run test:unit"));
        assert_eq!(read("pytest passes").as_deref(), Some("pytest"));
        assert_eq!(read("go vet passes").as_deref(), Some("go vet"));
        assert_eq!(read("npm test exits 0").as_deref(), Some("npm test"));
    }

    #[test]
    fn sentences_are_left_to_a_human() {
        for text in [
            "The form shows no error",
            "make sure the form works",
            "all tests pass",
            "docs updated",
            "no new warnings",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
        for text in
            ["`login()` returns 200", "GET /login returns 200", "rm is not used in app/", "ログインできる"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
