//! Kinds of file that people name without a path: "the tests", "lockfiles", "the CI config".

use super::literals::{anchored, floating, globs_of};
use crate::Context;
use crate::text::cursor::Cursor;
use crate::text::phrase::{Phrase, p};
use crate::text::token::tokenize;

/// Where a kind of file is kept. Only what the repository has goes into a rule; when it has none, the first.
/// A place that ends in `/` is a folder of that name; one that starts with `/` is at the top.
static CONCEPTS: &[(&Phrase, &[&str])] = &[
    (
        p!("tests|(test|spec) (file*|suite*|code|case*)|unit tests"),
        &[
            "tests/",
            "test/",
            "__tests__/",
            "spec/",
            "e2e/",
            "*.test.*",
            "*.spec.*",
            "*_test.*",
            "test_*.py",
            "*Test.*",
            "*Tests.*",
        ],
    ),
    (p!("[test] (snapshots|snapshot file*)"), &["*.snap", "__snapshots__/", "snapshots/"]),
    (p!("[test] (fixtures|fixture file*)"), &["fixtures/", "__fixtures__/", "testdata/"]),
    (
        p!("{database|db|sql|schema|prisma|django|alembic|supabase} (migration* [file*|script*|history])"),
        &["migrations/", "db/migrate/", "db/migration/", "alembic/versions/", "drizzle/"],
    ),
    (
        p!("(ci|ci/cd|github [action*]) [workflow*|pipeline*|config*|configuration*|setup] [file*]
             |workflow file*"),
        &[
            "/.github/workflows/",
            "/.gitlab-ci.yml",
            "/.circleci/",
            "/Jenkinsfile",
            "/azure-pipelines.yml",
            "/.buildkite/",
        ],
    ),
    (p!("[jupyter] notebooks"), &["*.ipynb"]),
    (p!("log file*"), &["*.log"]),
    (p!("release workflow*"), &["/.github/workflows/release.yml", "/.github/workflows/release.yaml"]),
    (p!("terraform state [file*]"), &["*.tfstate"]),
    (p!("lock_file*"), &["{*.lock,*-lock.json,*-lock.yaml,bun.lockb,go.sum}"]),
    (p!("docs|documentation"), &["docs/", "doc/", "documentation/"]),
    (p!("[markdown] (doc*|documentation) [markdown] file*"), &["docs/", "doc/", "documentation/", "*.md"]),
    (p!("readme [file*]"), &["/README.md", "/README.rst", "/README"]),
    (p!("change_log [file]"), &["/CHANGELOG.md", "/CHANGELOG.rst", "/CHANGELOG", "/CHANGES.md"]),
    (p!("(license|licence) (file*|text*)"), &["/LICENSE", "/LICENSE.md", "/LICENSE.txt"]),
    (p!("(env|dotenv|environment) file*"), &[".env"]),
    (p!("(markdown|md) [« .md »] file*"), &["*.md"]),
    (
        p!("(vendored|vendor|third_party) (code|file*|source*)"),
        &["vendor/", "third_party/", "third-party/", "vendored/"],
    ),
    (
        p!("(build|compiled) (output*|artifact*|artefact*)|generated output (folder*|directory*)"),
        &["dist/", "build/", "out/"],
    ),
    (
        p!("(generated|auto_generated) (file*|code|source*|output*|artifact*)"),
        &[
            "generated/",
            "__generated__/",
            "gen/",
            "*.generated.*",
            "*.gen.*",
            "*_generated.*",
            "*.pb.go",
            "*_pb2.py",
            "*.g.dart",
        ],
    ),
];

/// The globs of the repository's tests.
pub fn tests(context: &Context) -> Vec<String> {
    concept(&mut Cursor::new(&tokenize("tests"), 0), context).unwrap_or_default()
}

/// Reads the name of a kind of file, and gives its globs.
pub fn concept(at: &mut Cursor, context: &Context) -> Option<Vec<String>> {
    let places = at.choose(CONCEPTS)?;
    let (mut globs, mut folders) = (Vec::new(), Vec::new());
    for place in *places {
        if place.contains('*') || *place == ".env" {
            let glob = floating(place, context);
            globs.extend(context.tree.has_match(&glob, &folders).then_some(glob));
            continue;
        }
        let mut found = context.tree.ending_in(place.trim_start_matches('/'));
        found.retain(|real| {
            real.starts_with(context.folder)
                && real.ends_with('/') == place.ends_with('/')
                && (!place.starts_with('/') || real.len() + 1 == context.folder.len() + place.len())
                && !folders.iter().any(|folder| real.starts_with(folder))
                && !real.contains("node_modules/")
        });
        globs.extend(globs_of(&found, context));
        folders.append(&mut found);
    }
    if globs.is_empty() {
        // Guessing where generated code lives would show a rule as enforced that covers nothing.
        let usual = places.first().filter(|place| **place != "generated/")?;
        let floats = !usual.contains('/');
        globs.push(match usual.strip_prefix('/') {
            _ if floats => floating(usual, context),
            Some(file) if context.folder.is_empty() && !file.contains('/') => (*usual).to_owned(),
            path => anchored(path.unwrap_or(usual), context),
        });
    }
    Some(globs)
}
