//! Checks that are named by their kind, as in "run the tests", and the commands that are of each kind.

use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::tokenize;

/// A kind of check, by its place in [`ROUTINES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Routine(usize);

/// What people call each, and the whole commands that are one.
static ROUTINES: &[(&Phrase, &Phrase)] = &[
    (
        p!("[unit] tests|test (suite|script)"),
        p!("<runner> test|[(uv|poetry|pdm) run|python -m] pytest|(cargo|dotnet|swift|mix|flutter|mvn|./gradlew) test
            |go test [./]"),
    ),
    (p!("lint|linter*|linting"), p!("<runner> lint|cargo clippy|[(uv|poetry) run] ruff check [.]|golangci-lint run")),
    (p!("type_check*~|type_checker"), p!("<runner> type_check|npx tsc --noemit")),
    (p!("formatter*|formatting|format"), p!("<runner> (format|fmt)|cargo fmt|[(uv|poetry) run] ruff format [.]")),
    (p!("build"), p!("<runner> build|(cargo|dotnet|swift) build")),
];

/// Reads "the formatter, linter and tests".
pub fn routines(at: &mut Cursor) -> Option<Vec<Routine>> {
    let found = at.list(|at| {
        at.eat(p!("[run] <the> [full|complete|whole|entire|existing]"));
        ROUTINES.iter().position(|(name, _)| at.eat(name)).map(Routine)
    })?;
    (at.at_pause() || at.sees(p!("<condition>|prior|locally|to|and|must|should|pass*"))).then_some(found)
}

impl Routine {
    /// Whether the command runs this check, all of it and no more.
    pub fn is(self, command: &str) -> bool {
        let words = tokenize(command);
        ROUTINES[self.0]
            .1
            .longest(&words)
            .is_some_and(|length| words[length..].iter().all(|rest| rest.is_mark(".")))
    }
}
