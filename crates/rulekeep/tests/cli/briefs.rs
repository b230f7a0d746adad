//! Tasks that start from a brief or a feature list.

use serde_json::json;

use crate::support::{Claude, Scratch};

const BRIEF: &str = "# Invoices

**Branch:** `m2` (the working tree must be clean)
**Commit subject:** `billing: totals`

## Files

- Copy (complete): `src/money.sh`
- Copy (tests): `tests/money.sh`
- Modify: `src/total.sh:1-3` (add them up)

Do not change `money.sh`, and do not open its test. Do not change the rounding.

## Done when

- `sh tests/money.sh` prints `verify: ok`.

## Stop and report if

- A test still fails.
";

const FEATURES: &str = "{\r\n\t\"active\": null,\r\n\t\"features\": [\r\n\
    \t\t{\"id\": \"login\", \"status\": \"todo\", \"files\": [\"app/auth/**\"], \"done_when\": \"`true`\"},\r\n\
    \t\t{\"id\": \"search\",  \"status\": \"todo\", \"goal\": \"Find tasks\", \"files\": [\"app/search/\"]}\r\n\t]\r\n}";

fn billing() -> Scratch {
    Scratch::repo(&[
        ("docs/invoices.md", BRIEF),
        ("given/money.sh", "cents=100\n"),
        ("given/check.sh", ". ./src/money.sh; . ./src/total.sh; echo \"verify: $state\"\n"),
        ("src/total.sh", "state=todo\n"),
        ("tests/README", ""),
    ])
}

#[test]
fn a_preview_lists_what_it_did_not_understand() {
    let repo = billing();
    let shown = repo.sh("rulekeep task show docs/invoices.md --format json").exits(0).json();
    assert_eq!(shown["allowed_files"], json!(["src/money.sh", "tests/money.sh", "src/total.sh"]));
    assert_eq!(shown["not_understood"][0]["text"], "do not change the rounding");
    repo.sh("rulekeep task show docs/invoices.md").says("line 12: do not change the rounding");
    repo.sh("rulekeep task show docs/invoices.md --task 2").exits(2).says("no numbered tasks");
    assert_eq!(repo.sh("git status --porcelain").stdout, "");
}

#[test]
fn a_brief_holds_from_start_to_close() {
    let repo = billing();
    let start = "rulekeep task start docs/invoices.md";
    repo.sh(start).exits(2).says("belongs on the branch `m2`");
    repo.sh(&format!("git switch -qc m2 && touch stray && {start}")).exits(2).says("stray has changes");
    repo.sh(&format!("rm stray && {start}")).exits(0);

    let claude = Claude::new(&repo, "one");
    claude
        .event("SessionStart", json!({"source": "startup"}))
        .tells("Stop and report if: A test still fails.");
    claude.bash("cp given/money.sh src/money.sh && cp given/check.sh tests/money.sh").is_quiet();
    claude.write("src/money.sh", "cents=10\n").decides("deny").tells("given complete");
    claude.bash("sed -i s/100/10/ src/money.sh").decides("deny");
    claude.tool("Read", json!({"file_path": repo.path("tests/money.sh")}), |_| true).decides("deny");
    claude.bash("cat tests/money.sh").decides("deny").tells("Do not open");
    claude.bash("sh tests/money.sh").is_quiet();

    repo.sh("rulekeep task verify").exits(1).says("verify: ok");
    claude.write("src/total.sh", "state=ok\n").is_quiet();
    repo.sh("echo cents=10 > src/money.sh; rulekeep task verify").exits(1).says("changes src/money.sh");
    repo.sh("cp given/money.sh src/money.sh; rulekeep task verify").exits(0);
    claude.bash("git add -A && git commit -qm Totals").decides("");
    repo.sh("rulekeep task close").exits(1).says("no commit with the subject `billing: totals`");
    repo.sh("git commit -q --amend -m 'billing: totals' && rulekeep task close")
        .exits(0)
        .says("docs/SUMMARY.md");
    assert_eq!(repo.read("docs/SUMMARY.md"), "# Summary of task invoices\ndeviations: []\n");
}

#[test]
fn each_task_of_a_plan_adds_to_its_summary_and_leaves_the_rest_alone() {
    let task = |n| {
        format!(
            "<task><name>Task {n}: Step</name><files>src/{n}.js</files><verify><automated>true</automated></verify></task>\n"
        )
    };
    let plan = format!("---\nphase: 2\nplan: 4\n---\n{}{}", task(1), task(2));
    let repo =
        Scratch::repo(&[("plans/2-4-PLAN.md", &plan), ("plans/2-4-SUMMARY.md", "# Notes\r\nMine.\r\n")]);
    for n in 1..=2 {
        let deviate =
            format!("rulekeep deviate --rule 4 --description 'Change {n}' && rulekeep approve q{n}");
        let start = format!("rulekeep task start plans/2-4-PLAN.md --task {n}");
        repo.sh(&format!("{start} && {deviate} && rulekeep task verify && rulekeep task close")).exits(0);
    }
    let summary = repo.read("plans/2-4-SUMMARY.md");
    assert!(
        summary.starts_with("# Notes\r\nMine.\r\n") && summary.contains("phase: 2\r\nplan: 4\r\n"),
        "{summary}"
    );
    let listed = repo.sh("rulekeep deviations plans/2-4-SUMMARY.md --format json").json();
    assert_eq!([&listed["deviations"][0]["backed"], &listed["deviations"][1]["backed"]], [true, true]);
}

fn with_features() -> Scratch {
    Scratch::repo(&[
        ("feature_list.json", FEATURES),
        ("login.yaml", "task_id: login\nallowed_files: [\"app/auth/**/*.py\"]\nforbidden_files: []\n"),
        ("wide.yaml", "task_id: wide\nallowed_files: [\"app/auth/a.py\", \"app/**\"]\nforbidden_files: []\n"),
    ])
}

#[test]
fn a_task_takes_its_feature_from_open_to_done() {
    let repo = with_features();
    repo.sh("rulekeep task start wide.yaml --feature login")
        .exits(2)
        .says("allows `app/**`, and the feature login covers only");
    repo.sh("rulekeep task start wide.yaml --feature nope").exits(2).says("open ones are login, search");
    repo.sh("rulekeep task start login.yaml").exits(0);
    assert_eq!(
        repo.read("feature_list.json"),
        FEATURES.replace("null", "\"login\"").replacen("todo", "in_progress", 1)
    );
    repo.sh("rulekeep task abandon").exits(0);
    assert_eq!(repo.read("feature_list.json"), FEATURES);
    repo.sh("rulekeep task start login.yaml && rulekeep task rollback --yes").exits(0);
    assert_eq!(repo.read("feature_list.json"), FEATURES);
    repo.sh("rulekeep task start login.yaml && rulekeep task close").exits(0);
    assert_eq!(repo.read("feature_list.json"), FEATURES.replacen("todo", "done", 1));
}

#[test]
fn one_feature_at_a_time_and_one_in_a_run() {
    let repo = with_features();
    repo.write("feature_list.json", FEATURES.replacen("todo", "in_progress", 1));
    let second = "rulekeep task start feature_list.json --feature search";
    repo.sh(second).exits(2).says("the feature login is in progress");

    let claude = Claude::start(&repo, "one");
    claude.bash("rulekeep task start feature_list.json").decides("").tells("architectural_change");
    claude.write("feature_list.json", &FEATURES.replace("todo", "in_progress")).decides("deny");
    claude.bash("rulekeep task verify && rulekeep task close").decides("");
    claude.bash(second).decides("ask").tells("worked on the feature login");
    Claude::start(&repo, "two").bash(second).decides("");
    assert_eq!(repo.sh("rulekeep task show --format json").json()["allowed_files"], json!(["app/search/**"]));
}
