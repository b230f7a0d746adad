//! The programs that are known by name, and what each is for.

use rulekeep_core::command::program_name;

use super::file_sets::{SOURCE_FILES, WEB_FILES};
use crate::text::phrase::{Phrase, p};
use crate::text::token::key;

/// For each language: its files, the programs that only check or format them, and its other programs.
static TOOLCHAINS: &[(&str, &Phrase, &Phrase)] = &[
    (
        "*.py",
        p!("pytest|tox|nox|ruff|black|isort|flake8|pylint|mypy|pyright|basedpyright|bandit|ty"),
        p!("python|pip|pipx|pipenv|poetry|conda|uv|uvx|pdm|hatch|rye|alembic|twine|virtualenv|uvicorn"),
    ),
    (
        WEB_FILES,
        p!("tsc|jest|vitest|mocha|eslint|prettier|biome|oxlint|oxfmt|stylelint"),
        p!("npm|npx|pnpm|pnpx|yarn|bun|bunx|deno|node|nx|turbo|lerna|tsx|ts-node|playwright|vite|webpack|next|ng
             |astro|prisma|drizzle-kit|expo|eas|vp"),
    ),
    ("*.rs", p!("rustfmt|nextest"), p!("cargo|rustc|rustup")),
    ("*.go", p!("gofmt|gofumpt|goimports|golangci-lint|staticcheck"), p!("go|mage|air")),
    ("*.{rb,erb}", p!("rspec|rubocop|brakeman|standardrb"), p!("bundle|gem|ruby|rails|rake")),
    ("*.php", p!("phpunit|phpstan|phpcs|phpcbf|pint|psalm"), p!("php|composer")),
    ("*.{java,kt,kts,scala}", p!("ktlint|detekt"), p!("mvn|mvnw|gradle|gradlew|java|sbt")),
    ("*.swift", p!("swiftlint|swiftformat"), p!("swift|xcodebuild|xcodegen|pod")),
    ("*.{c,cc,cpp,cxx,h,hpp,ino}", p!("ctest|clang-format|clang-tidy"), p!("cmake|ninja|meson|pio|vcpkg")),
    ("*.{cs,fs,razor,xaml}", p!("csharpier"), p!("dotnet|msbuild")),
    ("*.dart", p!("dartfmt"), p!("flutter|dart")),
    ("*.tf", p!("tflint|tfsec"), p!("terraform|tofu")),
    ("*.sh", p!("shellcheck|shfmt"), p!("bats")),
];

/// Whether a word is the name of a program.
pub fn is_program(word: &str) -> bool {
    let name = key(program_name(word));
    let others = p!("git|gh|glab|jj|pre-commit|prek|make|just|task|mise|bazel|mix|zig|nix|nixos-rebuild
         |devenv|docker
         |docker-compose|podman|kubectl|helm|pulumi|ansible-playbook|aws|gcloud|az|vercel|netlify|wrangler
         |firebase
         |supabase|fly|flyctl|heroku|railway|shopify|dbt|forge|hugo|pm2|fastlane|cdk|kamal|protoc|sqlfluff
         |actionlint|ansible-lint|bazelisk|psql|mysql|sudo|su|rm|mv|cp|chmod|chown|dd|kill
         |pkill|killall|curl|wget|ssh|scp|rsync|sed|awk|grep|rg|find|cat|bash|sh|apt|brew|systemctl|cd
         |dprint|nixfmt
         |yamlfmt|yamllint|markdownlint|stylua|pixi|hk|lefthook|buf|rtk|claude|printenv|cabal|opam|dune");
    !word.contains('/')
        && (others.has_key(name)
            || TOOLCHAINS.iter().any(|(_, checks, more)| checks.has_key(name) || more.has_key(name)))
}

/// Whether a command tests, lints, formats or builds.
pub fn verifies(command: &str) -> bool {
    let is_checker = |word| TOOLCHAINS.iter().any(|(_, checks, _)| checks.has(program_name(word)));
    let says_so =
        p!("test*|unittest|lint*|fmt|format|check*|typecheck|clippy|vet|build|verify|validate|analyze
         |compile|compileall|credo|markdownlint|yamllint|stylua|precommit|actionlint");
    command.split(' ').any(is_checker)
        || command.starts_with("pre-commit run")
        || command.split(|c: char| !c.is_ascii_alphabetic()).any(|part| says_so.has(part))
}

/// The files that a command works on, as far as its program tells.
pub fn files_of(command: &str) -> &'static str {
    let names = || command.split(' ').take(4).map(program_name);
    let found =
        TOOLCHAINS.iter().find(|(_, checks, more)| names().any(|name| checks.has(name) || more.has(name)));
    found.map_or(SOURCE_FILES, |(files, ..)| files)
}

/// Whether a command can be required to pass: a checklist also has steps that set up, serve or commit.
pub fn is_check(command: &str) -> bool {
    let words: Vec<_> = command.split(' ').collect();
    let is_step = |word: &&str| {
        p!("dev|start|serve|watch|--watch|add|i|up|runserver|storybook|preview|deploy|release|publish")
            .has(word)
            || word.ends_with(":watch")
    };
    let needs_more =
        p!("npm|npx|pnpm|yarn|bun|uv|pip|cargo|go|python|node|docker|bash|sh|dotnet|pixi|poetry|pdm
         |terraform|kubectl|helm|gradle|mvn|bazel|flutter");
    match words.as_slice() {
        ["git", "diff", ..] => true,
        ["*" | "cd" | "git" | "gh" | "source" | "export" | "echo", ..] => false,
        // Half a command: a runner with nothing to run, or the reverse.
        [first, ..] if p!("fmt|clippy|vet|lint|test*|build|check|format|type_check").has(first) => false,
        [alone] => !needs_more.has(alone),
        [runner, "run" | "exec"] => !needs_more.has(runner),
        [_, rest @ ..] => !rest.iter().any(is_step),
        [] => false,
    }
}

/// The tools that "always use this one" rules out.
pub fn rivals(program: &str) -> Option<&'static [&'static str]> {
    Some(match program {
        "pnpm" => &["npm", "yarn"],
        "yarn" => &["npm", "pnpm"],
        "npm" => &["yarn", "pnpm"],
        "bun" => &["npm", "yarn", "pnpm"],
        "uv" => &["pip install", "pip uninstall", "poetry"],
        "poetry" | "pdm" | "pipenv" => &["pip install", "pip uninstall"],
        "./gradlew" => &["gradle"],
        "./mvnw" => &["mvn"],
        _ => return None,
    })
}
