//! Turns a step's command and what it should give into an acceptance criterion.

use super::Criterion;
use crate::markdown::{self, says};

const PROGRAMS: &str = "npm npx pnpm yarn bun bunx deno node tsc tsx vitest jest eslint biome playwright python \
    python3 py pytest uv uvx poetry pdm hatch tox nox ruff mypy pyright pip pip3 cargo rustc go gofmt golangci-lint \
    make just task cmake ctest ninja bazel gradle gradlew mvn mvnw dotnet swift xcodebuild flutter dart mix bundle \
    rake rails rspec ruby php composer phpunit zig bash sh zsh pwsh powershell cd git grep rg test ls cat wc diff \
    find curl jq docker kubectl helm terraform nix echo sed awk head tail env timeout shellcheck cp mv rm mkdir \
    touch chmod sudo true false [ [[ ! for if";
/// Words that mark a command as a check which can be run again at any time.
const CHECKS: [&str; 26] = [
    "test",
    "tests",
    "pytest",
    "unittest",
    "vitest",
    "jest",
    "rspec",
    "phpunit",
    "ctest",
    "tox",
    "check",
    "verify",
    "lint",
    "eslint",
    "ruff",
    "mypy",
    "pyright",
    "clippy",
    "vet",
    "typecheck",
    "tsc",
    "build",
    "analyze",
    "shellcheck",
    "nextest",
    "validate",
];
/// What a verification must never do again by itself: publish, install, delete or serve.
const ACTS: [&str; 37] = [
    "git add",
    "git commit",
    "git push",
    "git checkout",
    "git switch",
    "git merge",
    "git reset",
    "git stash",
    "git tag",
    "git rm",
    "git mv",
    "git rebase",
    "git clean",
    "rm",
    "mv",
    "sudo",
    "install",
    "uninstall",
    "publish",
    "deploy",
    "migrate",
    "run dev",
    "pnpm dev",
    "yarn dev",
    "npm start",
    "runserver",
    "serve",
    "compose up",
    "kubectl apply",
    "terraform apply",
    "terraform destroy",
    "gh pr",
    "cargo add",
    "uv add",
    "pnpm add",
    "yarn add",
    "go get",
];
/// Without it only the last line of a script would count.
const STOP_AT_FAILURE: &str = "set -e\n";
const FAILING: [&str; 10] =
    ["fail", "fails", "failed", "failing", "failure", "failures", "red", "error", "errors", "exit 1"];
const PASSING: [&str; 9] =
    ["pass", "passes", "passed", "passing", "green", "succeeds", "success", "ok", "clean"];

/// Whether the text starts like a command line.
pub fn is_command(text: &str) -> bool {
    let mut words =
        text.trim_start_matches(STOP_AT_FAILURE).trim_start_matches('(').split_whitespace().skip_while(
            |word| {
                word.split_once('=')
                    .is_some_and(|(name, _)| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'))
            },
        );
    let Some(program) = words.next() else { return false };
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    let is_known = PROGRAMS.split_whitespace().any(|known| known == name.trim_end_matches(".exe"));
    let has_arguments = words.next().is_some();
    is_known && (has_arguments || matches!(name, "make" | "just") || CHECKS.contains(&name) && name != "test")
        || program.starts_with("./") && (has_arguments || !name.contains('.') || name.ends_with(".sh"))
        || program.ends_with(".sh") && has_arguments
}

/// Whether the command holds a blank to fill in, such as `<file>`.
pub(super) fn has_blank(command: &str) -> bool {
    let unquoted = command.split(['"', '\'']).step_by(2).flat_map(|part| part.split('<').skip(1));
    unquoted
        .filter_map(|rest| rest.split_once('>'))
        .any(|(name, _)| !name.is_empty() && name.chars().all(|c| c.is_alphabetic() || "-_".contains(c)))
}

/// The words that say what a command does: no paths, options or quoted text.
fn verbs(command: &str) -> String {
    let command = command.replace(['\n', ';'], " && ");
    let unquoted = command.split(['"', '\'']).step_by(2).flat_map(str::split_whitespace);
    let mut starts = true;
    let words = unquoted.filter(|word| {
        let is_program = std::mem::replace(
            &mut starts,
            matches!(*word, "&&" | "||" | "|" | "bash" | "sh" | "node" | "python" | "python3"),
        );
        is_program || !word.starts_with('-') && !word.contains(['/', '\\', '.'])
    });
    words.collect::<Vec<_>>().join(" ")
}

/// Whether the command only checks something.
pub(super) fn is_check(command: &str) -> bool {
    says(&verbs(command), &CHECKS) && !acts(command)
}

/// Whether the command does work of its own, so that it cannot serve as a criterion.
pub(super) fn acts(command: &str) -> bool {
    // `db:migrate` and `./deploy.sh` act; `test:deploy` does not.
    let parts = |word: &str| {
        let name = word.rsplit('/').next().unwrap_or(word);
        let is_test = ["test", "check"].iter().any(|start| name.starts_with(start)) || name.contains("::");
        if is_test {
            "check".to_owned()
        } else if name.contains([':', '.']) {
            name.replace([':', '.', '-'], " ")
        } else {
            name.to_owned()
        }
    };
    let verbs = format!(" {} ", verbs(command).split(' ').map(parts).collect::<Vec<_>>().join(" "));
    ACTS.iter().any(|act| verbs.contains(&format!(" {act} ")))
}

/// Whether the words say that the step goes wrong, as the first step of test-driven work does.
pub(super) fn expects_failure(words: &str) -> bool {
    let words = markdown::prose(words).to_lowercase();
    let words: Vec<&str> = words.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    for (at, word) in words.iter().enumerate() {
        let before = words.get(at.saturating_sub(3)..at).unwrap_or_default();
        let is_denied =
            before.iter().any(|w| ["no", "0", "zero", "without", "not", "none", "never"].contains(w));
        let exits = matches!(*word, "exit" | "exits")
            && words.iter().skip(at + 1).take(3).any(|w| ["1", "non", "nonzero"].contains(w));
        if (FAILING.contains(word) || exits || word.ends_with("error") || word.contains("失败")) && !is_denied
        {
            return true;
        }
        // "3 passed, 2 failed" is still a failure, and "PASS, the error is gone" is not.
        if PASSING.contains(word) && before.last().is_none_or(|w| w.parse::<u32>().is_err()) {
            return is_denied && before.last() == Some(&"not");
        }
    }
    false
}

/// The criterion for a command, given the words that follow it.
pub(super) fn criterion(command: &str, expectation: &str) -> Criterion {
    let prose = markdown::prose(expectation);
    let last = command.rsplit(['|', '&', ';']).next().unwrap_or(command).trim();
    let finds_nothing = says(
        &prose,
        &["no output", "no matches", "no match", "nothing", "no results", "empty", "no hits", "zero matches"],
    );
    // A search that finds nothing exits with 1.
    let is_search = ["grep ", "rg ", "git grep "].iter().any(|search| last.starts_with(search));
    let run = if finds_nothing && is_search && last == command {
        format!("! {command}")
    } else {
        command.to_owned()
    };
    Criterion::Run { run, prints: printed(expectation) }
}

/// What must be printed: `` prints `ok` ``, `contains "OK"`, or an expectation that is one code span.
fn printed(expectation: &str) -> Vec<String> {
    const PRINTS: [&str; 13] = [
        "prints",
        "print",
        "printing",
        "outputs",
        "output",
        "contains",
        "shows",
        "says",
        "reports",
        "ends with",
        "→",
        "->",
        "=>",
    ];
    let quoted = if expectation.contains('`') {
        expectation.to_owned()
    } else {
        expectation.replace(['"', '“', '”'], "`")
    };
    let pieces = markdown::pieces(&quoted);
    let is_alone = pieces.len() == 3 && markdown::prose(&quoted).chars().all(|c| !c.is_alphanumeric());
    let mut prints = Vec::new();
    for pair in pieces.windows(2) {
        let [(false, before), (true, text)] = pair else { continue };
        let before = before.trim_end_matches([' ', ':', '*']).trim_end_matches(" exactly").to_lowercase();
        let is_printed =
            PRINTS.iter().any(|verb| before.ends_with(verb)) && !says(&before, &["not", "never", "no"]);
        let goes_on = !prints.is_empty() && matches!(before.trim(), "and" | "," | ", and");
        if (is_alone || is_printed || goes_on) && !text.contains(['…', '<']) && !text.contains("...") {
            prints.push((*text).to_owned());
        }
    }
    prints
}

/// The commands in a fenced block. Lines after a `cd` or an `export` need it, so they stay together.
pub(super) fn script(code: &str) -> Vec<String> {
    let joined = code.replace("\\\n", " ").replace("&&\n", "&& ").replace("|\n", "| ");
    let has_prompts = joined.lines().any(|line| line.starts_with("$ "));
    let lines = joined.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let lines: Vec<&str> =
        lines.filter_map(|line| if has_prompts { line.strip_prefix("$ ") } else { Some(line) }).collect();
    let sets_up =
        |line: &&str| ["cd ", "export ", "source ", ". "].iter().any(|start| line.starts_with(start));
    if !lines.iter().all(|line| (is_command(line) || sets_up(line)) && line.matches('"').count() % 2 == 0)
        || lines.iter().any(|line| line.starts_with("for ") || line.starts_with("if "))
    {
        let stop = if code.trim().contains('\n') { STOP_AT_FAILURE } else { "" };
        return vec![format!("{stop}{}", code.trim())];
    }
    let lines = lines.iter().map(|line| match line.split_once(" # ") {
        Some((command, _)) if !command.contains(['"', '\'']) => command.trim_end(),
        _ => line,
    });
    if lines.clone().any(|line| sets_up(&line)) {
        return vec![lines.collect::<Vec<_>>().join(" && ")];
    }
    lines.map(str::to_owned).collect()
}

/// The criteria in one line under "Done when": its commands, or else the line for a human to judge.
pub(super) fn done_when(text: &str) -> Vec<Criterion> {
    let pieces = markdown::pieces(text);
    let starts: Vec<usize> = (0..pieces.len())
        .filter(|&at| pieces.get(at).is_some_and(|(is_code, piece)| *is_code && is_command(piece)))
        .collect();
    let mut criteria = Vec::new();
    for (nth, &start) in starts.iter().enumerate() {
        let end = starts.get(nth + 1).copied().unwrap_or(pieces.len());
        let Some([(_, command), after @ ..]) = pieces.get(start..end) else { continue };
        let expectation: String = after
            .iter()
            .map(|(is_code, p)| if *is_code { format!("`{p}`") } else { (*p).to_owned() })
            .collect();
        let criterion = criterion(command, &expectation);
        let is_plain =
            matches!(&criterion, Criterion::Run { run, prints } if run == command && prints.is_empty());
        let holds = !is_plain
            || is_check(command)
            || says(&expectation, &PASSING)
            || says(&expectation, &["exits 0", "exit 0", "exits with 0", "exit code 0"])
            || !markdown::prose(text).contains(char::is_alphabetic);
        if !holds || has_blank(command) || acts(command) || expects_failure(&expectation) {
            return vec![Criterion::Manual { manual: markdown::plain(text) }];
        }
        criteria.push(criterion);
    }
    if criteria.is_empty() {
        criteria.push(bare(text).unwrap_or_else(|| Criterion::Manual { manual: markdown::plain(text) }));
    }
    criteria
}

/// A command written with no code span, such as `npm test passes`.
fn bare(text: &str) -> Option<Criterion> {
    const ENDINGS: [&str; 7] = [" passes", " succeeds", " is green", " is clean", " exits 0", " → ", " — "];
    const PROSE: [&str; 14] = [
        "the", "is", "are", "shows", "returns", "that", "should", "with", "and", "sure", "has", "exists",
        "contains", "to",
    ];
    let text = text.trim();
    let command = ENDINGS.iter().fold(text, |text, ending| text.split(ending).next().unwrap_or(text));
    let is_prose = command.contains('`')
        || trails_off(command)
        || says(&verbs(command), &PROSE)
        || expects_failure(text.split_at(command.len()).1);
    (is_command(command) && !is_prose && !acts(command))
        .then(|| Criterion::Run { run: command.to_owned(), prints: Vec::new() })
}

/// Whether a line that starts as a command goes on as a sentence, in whatever language.
fn trails_off(command: &str) -> bool {
    let unquoted = command.split(['"', '\'']).step_by(2).collect::<Vec<_>>().join(" - ");
    let is_plain = |word: &&str| word.chars().all(char::is_alphabetic);
    let has_sentence = |part: &str| {
        let words: Vec<&str> = part.split_whitespace().collect();
        // A command names itself in up to five words, and its options take a word or two each.
        let is_long = words
            .split(|word| !is_plain(word))
            .enumerate()
            .any(|(nth, run)| run.len() > if nth == 0 { 5 } else { 3 });
        let is_capitalised = |pair: &[&str]| matches!(pair, [before, word] if !before.starts_with('-') && is_plain(word) && word.starts_with(char::is_uppercase));
        let is_conjunction =
            |pair: &[&str]| matches!(pair, [before, "y" | "e" | "et" | "und"] if !before.starts_with('-'));
        is_long || words.windows(2).any(|pair| is_capitalised(pair) || is_conjunction(pair))
    };
    !unquoted.is_ascii() || unquoted.split(['&', '|', ';']).any(has_sentence)
}
