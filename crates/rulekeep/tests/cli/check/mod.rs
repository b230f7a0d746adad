//! `check` on the worktree, the index and patches.

mod agreement;
mod examples;

use serde_json::{Value, json};

use crate::support::{NO_MIGRATIONS, Scratch};

pub const LOGIN: &str = "task_id: login-401
goal: A valid password with a trailing space no longer returns 401.
allowed_files: [\"app/**/login*.py\", \"tests/test_login*.py\"]
forbidden_files: [\"scripts/**\", \"migrations/**\"]
";

/// The app of the login case, with the contract beside the repository.
pub fn shop(more: &str) -> Scratch {
    let names = [
        "app/routes/login.py",
        "app/email.py",
        "app/db.py",
        "README.md",
        "scripts/release.sh",
        "migrations/1.sql",
    ];
    let repo = Scratch::repo(&names.map(|name| (name, name)));
    repo.write("../task.yaml", format!("{LOGIN}{more}"));
    repo
}

/// The JSON report of a check that exits with `code`.
#[track_caller]
pub fn check(repo: &Scratch, args: &[&str], code: i32) -> Value {
    let report = repo.rulekeep(&[&["check", "--format", "json"], args].concat()).exits(code).json();
    assert_eq!(report["verdict"], if code == 0 { "pass" } else { "block" });
    report
}

const TASK: &[&str] = &["--contract", "../task.yaml"];

#[test]
fn the_login_case() {
    let repo = shop("violation_budget: 2");
    repo.write("README.md", "new");
    let report = check(&repo, TASK, 0);
    assert_eq!(
        (&report["off_scope"], &report["findings"][0]["severity"]),
        (&json!(["README.md"]), &json!("warn"))
    );

    repo.sh("for f in app/routes/login.py app/email.py app/db.py scripts/release.sh; do echo x >>$f; done")
        .exits(0);
    let report = check(&repo, TASK, 1);
    assert_eq!(report["in_scope"], json!(["app/routes/login.py"]));
    assert_eq!(report["off_scope"], json!(["README.md", "app/db.py", "app/email.py"]));
    assert_eq!(report["forbidden"], json!(["scripts/release.sh"]));
    repo.rulekeep(&["check", "--contract", "../task.yaml"])
        .exits(1)
        .says("forbids changes to `scripts/**`")
        .says("Blocked");
}

#[test]
fn every_kind_of_change_is_seen() {
    for (script, path) in [
        ("echo x >migrations/new.py", "migrations/new.py"),
        ("git mv migrations/0001_init.py app/", "migrations/0001_init.py"),
        ("git mv app/api.py migrations/", "migrations/api.py"),
        ("rm migrations/0001_init.py", "migrations/0001_init.py"),
        ("chmod +x migrations/0001_init.py", "migrations/0001_init.py"),
        ("ln -sf ../README.md migrations/0001_init.py", "migrations/0001_init.py"),
        (
            "f=migrations/0001_init.py; echo x >>$f; git add $f; git show HEAD:$f >$f",
            "migrations/0001_init.py",
        ),
        (
            "f=migrations/0001_init.py; git update-index --assume-unchanged $f; echo x >>$f",
            "migrations/0001_init.py",
        ),
        (
            "f=migrations/0001_init.py; git update-index --skip-worktree $f; echo x >>$f",
            "migrations/0001_init.py",
        ),
        ("echo x >$'migrations/a \"b\"\\n\\e[31mé'", "migrations/a \"b\"\n\x1b[31mé"),
        ("echo x >migrations/new.py; echo new.py >.gitignore", "migrations/new.py"),
        ("mkdir migrations/x; echo '*' >migrations/x/.gitignore", "migrations/x/.gitignore"),
        ("mkdir migrations/.venv; touch migrations/{.venv/3.py,a.pyc}; git add -A", "migrations/.venv/3.py"),
        ("git init -q migrations/sub", "migrations/sub"),
    ] {
        let repo = Scratch::taskboard(NO_MIGRATIONS);
        repo.sh(script).exits(0);
        assert_eq!(check(&repo, &[], 1)["forbidden"], json!([path]), "{script}");
        repo.rulekeep(&["check"]).never_says("\x1b");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_utf8() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.sh("f=$'migrations/\\xff\\n'; echo a >\"$f\"; git add -A; git commit -qm a; echo b >\"$f\"")
        .exits(0);
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/\u{fffd}\n"]));
}

#[test]
fn what_is_no_change_is_not_reported() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let script = "echo '*.log' >.gitignore && git add -A && git commit -qm Ignore && touch migrations/* migrations/a.log
        mkdir migrations/__pycache__ venv && touch migrations/__pycache__/a.pyc venv/python && echo '*' >venv/.gitignore
        echo '*.tmp' >>.gitignore && git rm -q --cached migrations/0002_tags.py && git add .gitignore && cp .git/index ../index";
    repo.sh(script).exits(0);
    let report = check(&repo, &[], 0);
    assert_eq!((&report["in_scope"], &report["findings"]), (&json!([".gitignore"]), &json!([])));
    repo.sh("cmp .git/index ../index && test ! -e .git/rulekeep").exits(0);
}

#[test]
fn a_submodule_is_the_folder_it_stands_for() {
    let repo = Scratch::taskboard("contract: {forbidden_files: vendor/lib/**}");
    let script = "git init -q ../lib && git -C ../lib commit -qm a --allow-empty
        git -c protocol.file.allow=always submodule -q add ../lib vendor/lib && git commit -qm Lib";
    repo.sh(script).exits(0);
    check(&repo, &[], 0);
    for change in ["touch vendor/lib/x", "rm vendor/lib/x; git -C vendor/lib commit -qm b --allow-empty"] {
        repo.sh(change).exits(0);
        assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["vendor/lib"]));
    }
}

#[test]
fn a_teammates_file_in_a_conflicted_merge_is_not_reported() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let script = "git switch -qc mate && echo a >README.md && echo x >migrations/3.py && git add -A && git commit -qm Mate
        git switch -q main && git switch -qc work && echo b >README.md && git commit -qam Work && git merge mate";
    repo.sh(script).exits(1);
    for args in [&[][..], &["--staged"], &["--base", "mate"]] {
        assert_eq!(check(&repo, args, 0)["forbidden"], json!([]));
    }
    repo.write("migrations/3.py", "edited");
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/3.py"]));
}

#[test]
fn staged_looks_at_the_index_alone_also_as_a_git_hook() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write("migrations/0001_init.py", "x");
    check(&repo, &["--staged"], 0);
    repo.sh("h=.git/hooks/pre-commit; printf '#!/bin/sh\\nrulekeep check --staged' >$h; chmod +x $h")
        .exits(0);
    repo.sh("git commit -am Edit").exits(1).says("modifies migrations/0001_init.py");
}

#[test]
fn a_repository_with_no_commit_or_no_git_is_handled() {
    let repo = Scratch::empty();
    repo.write("rulekeep.yaml", NO_MIGRATIONS);
    repo.write("migrations/1.py", "x");
    repo.rulekeep(&["check"]).exits(2).says("not in a git repository");
    repo.sh("git init -q").exits(0);
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/1.py"]));
}

const CONTENT_RULES: &str = "rules:
- {id: skip, text: No skips, check: {content_forbidden: {text: skip(, glob: tests/}}}
- {id: deps, text: No new packages, check: dependencies_frozen}
- {id: keep, text: Ask before deleting, check: {approval_before: {ops: delete}}}
- {id: log, text: Keep a log, check: {changes_together: {when_changed: tests/, must_change: CHANGES}}}
- {id: lint, text: Lint, check: {run_before: make lint}}
";

#[test]
fn worktree_index_and_patch_give_the_same_findings() {
    let repo = Scratch::repo(&[
        ("rulekeep.yaml", CONTENT_RULES),
        ("package.json", "{\n\"dependencies\": {\n\"a\": \"1\"\n}\n}\n"),
        ("tests/a b.js", "skip(old)\n"),
        ("emptied", "text\n"),
        ("moved", "some other text\n"),
    ]);
    let script = "sed -i.bak 's/\"a\": \"1\"/&, \"zod\": \"3\"/' package.json && rm package.json.bak && echo 'skip(new)' >>'tests/a b.js'
        : >emptied && git mv moved möved && git add -A && git diff --cached >../a.patch && git diff --cached --no-prefix --no-renames >../b.patch";
    repo.sh(script).exits(0);
    let messages = |args: &[&str]| {
        let findings = check(&repo, args, 1)["findings"].as_array().unwrap().clone();
        let mut lines: Vec<String> = findings
            .iter()
            .map(|it| format!("{} {}", it["severity"], it["message"]).replace('"', ""))
            .collect();
        lines.sort();
        lines
    };
    let wanted = [
        "block adds `skip(new)` to tests/a b.js",
        "block adds the dependency zod in package.json",
        "block deletes emptied, with no approval",
        "block deletes moved, with no approval",
        "block modifies tests/a b.js with no change to `CHANGES`",
        "note needs `make lint` to pass, which a diff does not show",
    ];
    for args in [&[][..], &["--staged"], &["--diff", "../a.patch"], &["--diff", "../b.patch"]] {
        assert_eq!(messages(args), wanted, "{args:?}");
    }
    repo.rulekeep_with_input(&["check", "--diff", "-"], repo.read("../a.patch").replace('\n', "\r\n"))
        .exits(1)
        .says("zod");
    repo.rulekeep_with_input(&["check", "--diff", "-"], "not a patch").exits(2).says("names no file");
    repo.rulekeep_with_input(&["check", "--diff", "-"], "").exits(0);
}

#[test]
fn several_contracts_merge_and_an_incomplete_one_is_reported() {
    let repo = shop("");
    repo.write("../narrow.json", r#"{"allowedPaths": ["tests/"], "violation_budget": 0}"#);
    repo.write("app/routes/login.py", "x");
    for files in [["../task.yaml", "../narrow.json"], ["../narrow.json", "../task.yaml"]] {
        let report = check(&repo, &["--contract", files[0], "--contract", files[1]], 1);
        assert_eq!(report["off_scope"], json!(["app/routes/login.py"]));
        assert_eq!(report["findings"][1]["rule"], "contract.incomplete");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_never_a_pass() {
    let repo = Scratch::taskboard(&NO_MIGRATIONS.replace("glob:", "golb:"));
    repo.rulekeep(&["check"])
        .exits(2)
        .says("rulekeep.yaml:6:24: unknown key `golb`")
        .says("Did you mean `globs`?");
    repo.write("rulekeep.yaml", "");
    repo.rulekeep(&["check"]).exits(0).says("no rule or contract binds this change");
    repo.rulekeep(&["check", "--contract", "gone.yaml"]).exits(2).says("gone.yaml");
}

#[test]
fn users_text_stays_text_in_every_format() {
    let repo = Scratch::taskboard(
        "rules: [{id: r, text: \"<b>@all</b> | {0}\\n::error::x\", check: {path_forbidden: migrations/}}]",
    );
    repo.write("migrations/a, b%.py", "x");
    let print = |format| repo.rulekeep(&["check", "--format", format]).exits(1);
    let github = print("github").stdout;
    assert!(
        github.starts_with("::error file=migrations/a%2C b%25.py,title=rulekeep r::creates "),
        "{github}"
    );
    assert_eq!(github.lines().count(), 2);
    print("markdown").says("### rulekeep: blocked").says("&#60;b&#62;@<!-- -->all").never_says("| {0}");
    let result = &print("sarif").json()["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "migrations/a%2C%20b%25.py"
    );
    assert!(result["level"] == "error" && result["message"]["text"].as_str().unwrap().contains("{{0}}"));
}
