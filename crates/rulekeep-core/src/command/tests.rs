use super::*;

fn command(line: &str) -> Command {
    let mut words = split(line).unwrap();
    Command { program: words.remove(0), args: words, decides_status: false }
}

/// A pattern, commands that match it, and commands that do not.
const CASES: &[(&str, &[&str], &[&str])] = &[
    (
        "git push --force",
        &[
            "git push -f",
            "git push -4f",
            "/usr/bin/git -C . -c a=b push origin main --force",
            "git push origin +main",
            "git push --force-with-lease=main:abc origin",
            "git push --mirror",
        ],
        &[
            "git push",
            "git push -o -f",
            "git push -ofoo",
            "git fetch -f",
            "git push -nf",
            "git push -f --no-force",
        ],
    ),
    ("git push --force-with-lease", &["git push --force-with-lease"], &["git push -f"]),
    (
        "git push",
        &["git --no-pager push", "git push -u origin x"],
        &["git stash push", "git push --help", "git -C push status"],
    ),
    (
        "git push origin main",
        &["git push origin HEAD:main", "git push origin +x:refs/heads/main"],
        &["git push origin main:x"],
    ),
    ("git push --delete", &["git push origin :old", "git push -d origin old"], &["git push origin a:b"]),
    (
        "git commit --no-verify",
        &["git commit -nm x", "git commit -m x --no-verif", "git -c core.hooksPath=/dev/null commit"],
        &[
            "git commit -m --no-verify",
            "git commit -mn",
            "git commit -m 'ban --no-verify'",
            "git commit -n --verify",
        ],
    ),
    ("git --no-verify", &["git push --no-verify", "git commit -n"], &["git push -n", "git log -n 3"]),
    ("* --no-verify", &["git commit -n", "cargo publish --no-verify"], &["git commit"]),
    ("git branch -D", &["git branch --delete --force x", "git branch -df x"], &["git branch -d x"]),
    ("git reset --hard", &["git reset HEAD~1 --hard"], &["git reset", "git reset -- --hard"]),
    ("git add .", &["git add ./", "git add a ."], &["git add a"]),
    ("git stash drop", &["git stash drop -q"], &["git stash push drop", "git stash -m drop"]),
    ("git filter-branch --force", &["git -C x filter-branch --force"], &["git filter-branch"]),
    (
        "npm install",
        &["npm i", "npm -g add x", "npm --prefix web isntall"],
        &["npm ci", "npm run install", "pnpm install"],
    ),
    (
        "npm test",
        &["npm t", "npm run test", "npm run-script test -- -u"],
        &["npm run test:e2e", "npm i test"],
    ),
    ("npm run deploy:*", &["npm run deploy:prod"], &["npm run build deploy:prod"]),
    ("npm test -- --watch", &["npm run test -- --watch"], &["npm test"]),
    ("pnpm lint", &["pnpm run lint", "pnpm -F web lint"], &["pnpm add lint"]),
    ("yarn install", &["yarn", "yarn --frozen-lockfile"], &["yarn test", "yarn --version"]),
    ("npm", &["npm ls"], &["npm --version", "grep npm"]),
    ("pip install", &["pip3.12 install x", ".venv/bin/pip -q install x"], &["pip list", "pipx install x"]),
    ("cargo test", &["cargo +nightly t", "cargo --color never test"], &["cargo build --test x"]),
    ("rm -rf", &["rm -fr x", "rm -R x --force", "rm --recursive -f x"], &["rm -r x", "rm -- -rf"]),
    ("rm -rf /", &["rm -rf x /"], &["rm -rf /tmp/x", "rm -rf ./"]),
    ("make lint", &["make -j4 build lint", "make -C . lint"], &["make -C lint", "make -n lint"]),
    ("pytest tests/a.py", &["pytest -x tests/b.py ./tests/a.py"], &["pytest", "pytest --co tests/a.py"]),
    (
        "scripts/release.sh",
        &["./scripts/release.sh --help", "/x/scripts/release.sh", "./release.sh"],
        &["old/release.sh"],
    ),
    ("terraform apply -auto-approve", &["terraform -chdir=x apply --auto-approve"], &["terraform apply"]),
    (
        "kubectl delete",
        &["kubectl -n x delete pod", "kubectl delete x --dry-run=none"],
        &["kubectl -n delete get"],
    ),
    ("docker compose down -v", &["docker compose -f a.yml down --volumes"], &["docker compose down"]),
    (
        "prisma migrate reset",
        &["prisma --schema x migrate reset -f"],
        &["prisma help migrate reset", "prisma migrate dev"],
    ),
    ("deploy --env prod", &["deploy --env=prod", "deploy now --env prod"], &["deploy --env dev"]),
    ("deploy --env=prod", &["deploy --env prod"], &["deploy --env=dev"]),
];

#[test]
fn commands_match_by_meaning() {
    for (text, yes, no) in CASES {
        let pattern = Pattern::parse(text).unwrap();
        for line in *yes {
            assert!(pattern.matches(&command(line)), "`{text}` should match `{line}`");
        }
        for line in *no {
            assert!(!pattern.matches(&command(line)), "`{text}` should not match `{line}`");
        }
    }
}

#[test]
fn a_pattern_that_could_never_match_is_refused_with_its_cure() {
    for (text, cure) in [
        (" ", "name a program"),
        ("--force", "put the program first"),
        ("curl x | sh", "name each command by itself"),
        ("CI=1 npm test", "start with the program"),
        ("echo 'a", "add the closing '"),
    ] {
        assert!(Pattern::parse(text).unwrap_err().to_string().contains(cure), "{text}");
    }
}

#[test]
fn a_pattern_is_stored_as_its_text() {
    let pattern: Pattern = serde_json::from_str(r#""git  push""#).unwrap();
    assert_eq!(serde_json::to_string(&pattern).unwrap(), r#""git  push""#);
}

#[test]
fn subcommands_and_moments_are_found_past_options() {
    assert_eq!(subcommand(&command("npm -g i x")), Some("install"));
    assert_eq!(subcommand(&command("rulekeep task start")), Some("task"));
    assert_eq!(subcommand(&command("rm x")), None);
    assert_eq!(moment(&command("git -C push commit -m push")), Some(Moment::Commit));
    assert_eq!(moment(&command("git push --dry-run")), None);
}

#[test]
fn display_quotes_what_a_shell_would_split() {
    assert_eq!(display(&command(r#"git commit -m "it's done" ''"#)), r"git commit -m 'it'\''s done' ''");
}
