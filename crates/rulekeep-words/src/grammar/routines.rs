//! Checks that are named by their kind, as in "run the tests", and the commands that are of each kind.

use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::{Kind, tokenize};

/// A kind of check, by its place in [`ROUTINES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine(usize);

/// What people call each, the commands that are one, and the one that a Cargo and a Go project have anyway.
static ROUTINES: &[(&Phrase, &Phrase, [&str; 2])] = &[
    (
        p!("[unit] (tests|test (suite|script))|test"),
        p!("<runner> test|pytest|vitest run|jest|rspec|phpunit|ctest|go test
             |(cargo|dotnet|swift|mix|flutter|deno|mvn|./mvnw|./gradlew|bin/rails|php artisan|zig build) test"),
        ["cargo test", "go test"],
    ),
    (
        p!("lint|linter*|linting [checks|script]|lint checks|eslint|clippy"),
        p!("<runner> lint|cargo clippy|ruff check|golangci-lint run|flake8|rubocop|swiftlint|flutter analyze"),
        ["cargo clippy", ""],
    ),
    (p!("type_check*~|type_checker|type checking"), p!("<runner> type_check|tsc --noemit|mypy
         |pyright"), ["", ""]),
    (
        p!("formatter*|formatting|format|fmt"),
        p!("<runner> (format|fmt)|(cargo|go|zig|terraform) fmt|(ruff|dotnet|dart|mix) format|black"),
        ["cargo fmt", ""],
    ),
    (
        p!("build|compile"),
        p!("<runner> build|(cargo|dotnet|swift|go|zig|./gradlew) build"),
        ["", ""],
    ),
];

/// Reads "the formatter, linter and tests".
pub fn routines(at: &mut Cursor) -> Option<Vec<Routine>> {
    let found = at.list(|at| {
        at.eat(p!("[run] <the> {full|complete|whole|entire|existing|projects}"));
        ROUTINES.iter().position(|(name, ..)| at.eat(name)).map(Routine)
    })?;
    let ends = at.at_pause()
        || at
            .sees(p!("<condition>|<work>|changed files|successfully|prior|locally|to|and|must|should|pass*"));
    ends.then_some(found)
}

impl Routine {
    /// The command without the options that only tune it, if it runs this check and not just a part of it.
    pub fn run_by(self, command: &str) -> Option<String> {
        let words = tokenize(command);
        let runner =
            p!("[(uv|poetry|pdm|pipenv) run] [(python|python3) -m]|npx|bunx|bundle exec").longest(&words)?;
        let end = runner + ROUTINES[self.0].1.longest(&words[runner..])?;
        let is_whole =
            p!("{.|./|-q|-v|--quiet|--verbose|--all|--workspace|--all-targets|--all-features|--|-D|warnings
                 |--check|tests|tests/|src|src/}");
        let rest = &words[end..];
        let stop = rest.first().map_or(command.len(), |next| next.offset);
        let keeps_place = rest.iter().all(|word| word.kind == Kind::Mark || word.text == "./");
        (is_whole.longest(rest) == Some(rest.len()))
            .then(|| if keeps_place { command } else { command[..stop].trim() }.into())
    }

    /// The command that a project with this manifest has for it.
    pub fn built_into(self, manifest: &str) -> Option<&'static str> {
        let index = ["Cargo.toml", "go.mod"].iter().position(|known| *known == manifest)?;
        Some(ROUTINES[self.0].2[index]).filter(|command| !command.is_empty())
    }
}
