use std::io::Write;
use std::process::{Command, Stdio};

use rulekeep_core::glob::{self, Glob, IgnoreRules};

fn glob(text: &str) -> Glob {
    Glob::new(text).unwrap()
}

#[test]
fn globs_match_as_documented() {
    for (text, hits, misses) in [
        (
            "migrations/**",
            "migrations/a migrations/a/b migrations/",
            "migrations migrations_old/a app/migrations/a",
        ),
        ("migrations/", "migrations/a app/migrations/a", "migrations docs/migrations.md /tmp/migrations/a"),
        ("*.env", "a.env x/.env", "a.envy ~/a.env"),
        ("./src", "src src/a", "x/src"),
        ("app/**/login*.py", "app/login.py app/a/b/login_x.py", "login.py app/a/x.py"),
        ("{src,lib/x}/*.{js, ts}", "src/a.ts lib/x/a.js", "lib/a.js src/a.py"),
        ("app/[id]/page.tsx", "app/[id]/page.tsx", "app/id/page.tsx"),
        ("{{name}}/a", "{{name}}/a", "name/a"),
        ("caf?.md", "café.md", "caf.md"),
        ("**", "a a/b ~a", "/tmp/a ~/a"),
        ("/etc/**", "/etc/hosts etc/hosts", "/var/etc/hosts"),
        ("~/.ssh", "~/.ssh/id", ".ssh/id"),
    ] {
        hits.split(' ').for_each(|path| assert!(glob(text).matches(path, false), "{text} misses {path}"));
        misses.split(' ').for_each(|path| assert!(!glob(text).matches(path, false), "{text} matches {path}"));
    }
    assert!(glob("Db/É*").matches("dB/éa", true) && !glob("Db/*").matches("db/a", false));
}

#[test]
fn a_plain_name_permits_at_the_root_only() {
    let permits = |text, path| Glob::permitting(text).unwrap().matches(path, false);
    assert!(permits("README.md", "README.md") && permits("docs/", "docs/a") && permits("*.md", "a/b.md"));
    assert!(!permits("README.md", "vendor/README.md") && !permits("{docs,lib}", "vendor/docs/a"));
}

#[test]
fn the_last_match_of_a_list_decides() {
    let list = ["db/**", "!*.md", "db/keep.md"].map(glob);
    assert_eq!(
        ["db/a.sql", "db/a.md", "db/keep.md"].map(|path| glob::any(&list, path, false)),
        [true, false, true]
    );
}

#[test]
fn a_glob_that_could_never_match_is_refused() {
    for text in
        ["", "db\\**", "src\\gen", "C:/x", "/home/me/x/**", "../x", "a//b", "a/{b,c", "a[", "a, b", "$HOME/x"]
    {
        assert!(Glob::new(text).is_err(), "{text}");
    }
    assert!(Glob::new(&"{a,b}".repeat(30)).is_err());
}

#[test]
fn a_literal_glob_matches_only_its_path() {
    for path in ["a*b", "!x", "d/[id]/{a,b}?.ts", "top"] {
        let literal = Glob::literal(path);
        assert!(literal.matches(path, false) && glob(literal.as_str()).matches(path, false), "{path}");
        assert!(!literal.matches("axb", false) && !literal.matches("x/top", false));
    }
}

#[test]
fn the_literal_prefix_is_whole_segments() {
    for (text, prefix) in
        [("a/b/**", "a/b"), ("a/b*/c", "a"), ("a", ""), ("a/{bc,bd}/e", "a"), ("/a.txt", "a.txt")]
    {
        assert_eq!(glob(text).literal_prefix(), prefix);
    }
}

fn random_pattern(rng: &mut fastrand::Rng) -> String {
    let parts = ["a", "b", "ab", "*", "**", "a*", "*.x", "?", "[ab]", "[!a]*", "b.x", "[[:alpha:]]b"];
    let body: Vec<&str> = (0..rng.usize(1..4)).map(|_| rng.choice(parts).unwrap()).collect();
    [rng.choice(["", "", "/"]).unwrap(), &body.join("/"), rng.choice(["", "", "/"]).unwrap()].concat()
}

/// Files only ever have the last three names, so no path is both a file and a folder.
fn all_paths() -> Vec<String> {
    let folders = ["", "a/", "b/", "a/a/", "a/b/", "b/a/", "b/a/a/", "a/b/a/"];
    folders.iter().flat_map(|folder| ["ab", "b.x", "c"].map(|name| format!("{folder}{name}"))).collect()
}

#[test]
fn globs_and_ignore_rules_agree_with_git() {
    // Each case is a folder with its own `.gitignore`, so that one git process answers them all.
    let (root, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let (mut cases, mut input, mut rules) = (Vec::new(), String::new(), IgnoreRules::default());
    for case in 0..400 {
        let mut lines = vec![random_pattern(&mut rng)];
        if case % 2 == 1 {
            lines.extend([format!("!{}", random_pattern(&mut rng)), random_pattern(&mut rng)]);
        }
        std::fs::create_dir(root.path().join(case.to_string())).unwrap();
        std::fs::write(root.path().join(format!("{case}/.gitignore")), lines.join("\n")).unwrap();
        rules.add(&case.to_string(), &lines.join("\r\n"));
        input.extend(all_paths().iter().map(|path| format!("{case}/{path}\n")));
        cases.push(lines);
    }
    let mut git = Command::new("bash");
    git.args(["-c", "git init -q && cat >.git/paths && git check-ignore --stdin <.git/paths"]);
    git.env_clear().env("PATH", std::env::var("PATH").unwrap()).current_dir(root.path());
    let mut git = git.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    git.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = String::from_utf8(git.wait_with_output().unwrap().stdout).unwrap();
    let ignored: std::collections::HashSet<&str> = output.lines().collect();
    assert!(ignored.len() > 1000);
    for (case, lines) in cases.iter().enumerate() {
        for path in all_paths() {
            let full = format!("{case}/{path}");
            assert_eq!(rules.is_ignored(&full, false), ignored.contains(&*full), "{lines:?} on {path}");
            if let [only] = lines.as_slice() {
                assert_eq!(glob(only).matches(&path, false), ignored.contains(&*full), "{only} on {path}");
            }
        }
    }
}

#[test]
fn shortcuts_never_contradict_matching() {
    let mut rng = fastrand::Rng::with_seed(2);
    let mut covered = 0;
    for _ in 0..4000 {
        let (wide, narrow) = (glob(&random_pattern(&mut rng)), glob(&random_pattern(&mut rng)));
        covered += usize::from(wide.covers(&narrow));
        for path in all_paths().iter().filter(|path| narrow.matches(path, false)) {
            assert!(
                !wide.covers(&narrow) || wide.matches(path, false),
                "{wide} covers {narrow}, yet not {path}"
            );
            assert!(glob::is_within(path, narrow.literal_prefix()), "{narrow} on {path}");
            assert!(
                path.match_indices('/').all(|(at, _)| narrow.may_match_under(&path[..at])),
                "{narrow} on {path}"
            );
        }
    }
    assert!(covered > 100 && !glob("db/*/x").may_match_under("src"));
}
