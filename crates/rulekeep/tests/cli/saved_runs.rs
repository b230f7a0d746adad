//! replay, report, audit and prune, over runs that the real hook recorded.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

const RUNS: &str = ".git/rulekeep/runs";

/// A refusal, and a change that is caught and then restored or left.
fn record(repo: &Scratch, session: &str, restore: bool) {
    let claude = Claude::start(repo, session);
    claude.write("app/api.py", "FIELD = 'description'\n").is_quiet();
    claude.bash("rm migrations/0001_init.py").decides("deny");
    claude.program(&format!("echo > migrations/{session}.py"));
    if restore {
        claude.bash("rulekeep restore");
    }
    claude.stop();
}

fn doctor(repo: &Scratch, path: &str, old: &str, new: &str) {
    let path = format!("{RUNS}/{path}");
    assert!(repo.read(&path).contains(old));
    repo.write(&path, repo.read(&path).replacen(old, new, 1));
}

fn age(repo: &Scratch, session: &str, days: u64) {
    let trace = std::fs::File::open(repo.path(&format!("{RUNS}/claude-{session}/trace.jsonl"))).unwrap();
    trace.set_modified(SystemTime::now() - Duration::from_secs(days * 86_400)).unwrap();
}

#[test]
fn audit_exits_by_the_worst_run_and_goes_on_past_it() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.rulekeep(&["audit"]).exits(2).says("rulekeep import");
    record(&repo, "one", true);
    record(&repo, "two", false);
    let runs = &repo.rulekeep(&["audit", RUNS, "--format", "json"]).exits(0).json()["runs"];
    assert_eq!((&runs[1]["run_id"], &runs[1]["match"]), (&json!("claude-two"), &json!(true)));
    assert_eq!(runs[1]["violations"][0]["rule"], "no-migrations");
    assert_eq!(runs[0]["violations"][0]["settled"], "restored");

    doctor(&repo, "claude-two/trace.jsonl", r#""verdict":{"level":"deny""#, r#""verdict":{"level":"allow""#);
    repo.rulekeep(&["audit"]).exits(1).says("differs    claude-two").says("now deny (no-migrations: deny");
    repo.write(&format!("{RUNS}/claude-one/run.json"), "{");
    repo.rulekeep(&["audit"]).exits(2).says("claude-one/run.json").says("0 match, 1 differ, 1 unreadable");
    assert_eq!(repo.rulekeep(&["audit", "--format", "json"]).exits(2).json()["runs"][0]["match"], false);
}

#[test]
fn audit_says_what_another_policy_would_have_stopped() {
    let repo = Scratch::taskboard("version: 1\n");
    let claude = Claude::start(&repo, "one");
    claude.write("tests/test_new.py", "@skip\ndef test(): pass\n");
    claude.bash("true lint && git add -A && git commit -qm One");
    claude.bash("true lint");
    claude.write("app/api.py", "x\n");
    claude.bash("git commit -qam Two");
    claude.tool("mcp__shop__refund", json!({ "amount": 500 }), |_| true);
    claude.stop();
    let would_stop = |check: &str| {
        repo.write(
            "new.yaml",
            format!("version: 1\nrules:\n  - {{id: new, text: New, check: {{{check}}}}}\n"),
        );
        let ran = repo.rulekeep(&["audit", "--policy", "new.yaml", "--format", "json"]);
        let found = ran.json()["runs"][0]["violations"].as_array().unwrap().clone();
        ran.exits(i32::from(!found.is_empty()));
        Vec::from_iter(found.iter().map(|it| it["step"].as_u64().unwrap()))
    };
    assert_eq!(would_stop("path_forbidden: {glob: 'docs/**'}"), [0_u64; 0]);
    assert_eq!(would_stop("content_forbidden: {pattern: '@skip'}"), [4]);
    assert_eq!(would_stop("path_forbidden: {glob: 'app/**'}"), [10]);
    assert_eq!(would_stop("run_before: {command: true lint, before: commit}"), [12]);
    assert_eq!(would_stop("tool_arg_bound: {tool: refund, argument: amount, operator: '<', value: 9}"), [14]);
    assert_eq!(would_stop("changes_together: {when_changed: 'app/**', must_change: CHANGELOG.md}"), [16]);
    assert_eq!(would_stop("output_must_include: {text: RISK}"), [16]);
    repo.rulekeep(&["audit", "--policy", "new.yaml"])
        .exits(1)
        .says("new would have stopped 1 action in 1 run");
    repo.write("new.yaml", "rules: [{id: a}]");
    repo.rulekeep(&["audit", "--policy", "new.yaml"]).exits(2).says("new.yaml:1");
}

#[test]
fn replay_and_report_leave_the_worktree_alone() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    record(&repo, "one", false);
    record(&repo, "two", true);
    age(&repo, "one", 3);
    let before = repo.sh("git status --porcelain").stdout;
    let last = repo.rulekeep(&["replay", "--format", "json"]).exits(0).json();
    assert_eq!((&last["runs"], &last["rule"]), (&json!(["claude-two"]), &json!("no-migrations")));
    assert!(repo.read(last["page"].as_str().unwrap()).contains("Rule kept in the end"));
    repo.rulekeep(&["report"]).exits(0).says("see: rulekeep replay claude-one --rule no-migrations");
    let recent = repo.rulekeep(&["report", "--since", "2d", "--format", "json"]).exits(0).json();
    let rule = &recent["rules"][0];
    assert_eq!(
        [&recent["runs"], &rule["pinned"], &rule["refused"], &rule["caught"], &rule["broken"]],
        [1, 1, 1, 1, 0]
    );
    assert_eq!(repo.sh("git status --porcelain").stdout, before);

    repo.rulekeep(&["replay", "one", "--out", "out/page.html"]).exits(0).says("was broken at step");
    assert!(repo.read("out/page.html").starts_with("<!DOCTYPE html>"));
    repo.rulekeep(&["replay", "claude"]).exits(2).says("give more of the id");
    repo.rulekeep(&["replay", "three"]).exits(2).says("no folder or run named three");
    repo.rulekeep(&["replay", "--rule", "nope"]).exits(2).says("they have no-migrations");
    repo.rulekeep(&["report", "--since", "lately"]).exits(2).says("such as 30d");
}

#[test]
fn escapes_in_a_run_do_not_reach_the_terminal() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    record(&repo, "one", false);
    for file in ["run.json", "trace.jsonl", "violations.json"] {
        let path = format!("{RUNS}/claude-one/{file}");
        repo.write(
            &path,
            repo.read(&path).replace("one", r"\u001b]0;x\u0007\u009b").replace("no-migrations", r"\u001b[2J"),
        );
    }
    for command in ["audit", "report", "replay"] {
        // Colour is forced on, or else the terminal library would strip escapes for a pipe.
        let ran =
            crate::support::Ran::of(repo.command("rulekeep").arg(command).env("CLICOLOR_FORCE", "1"), b"");
        ran.says("[U+001B]")
            .never_says("\x1b]")
            .never_says("\x1b[2J")
            .never_says("\x07")
            .never_says("\u{9b}");
    }
}

#[test]
fn prune_removes_only_what_it_is_asked_to() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    for (session, restore, days) in
        [("old", true, 90), ("broken", false, 80), ("recent", true, 2), ("going", true, 0)]
    {
        record(&repo, session, restore);
        age(&repo, session, days);
    }
    let left = || repo.sh(&format!("ls {RUNS} | xargs")).stdout.replace("claude-", "");
    repo.rulekeep(&["prune"]).exits(2);
    repo.rulekeep(&["prune", "--older-than", "30d", "--dry-run"]).exits(0).says("claude-old would go");
    repo.rulekeep(&["prune", "--older-than", "30d", "--keep", "4"]).exits(0).says("Removed 0 runs");
    assert_eq!(left(), "broken going old recent\n");
    repo.rulekeep(&["prune", "--older-than", "30d"])
        .exits(0)
        .says("claude-broken stays: it left a rule broken");
    assert_eq!(left(), "broken going recent\n");
    repo.rulekeep(&["prune", "--keep", "0", "--broken-too"]).exits(0).says("it may still be going");
    assert_eq!(left(), "going\n");
    assert_eq!(repo.sh("find .git/rulekeep/saved -type f | wc -l").stdout.trim(), "3");
}

#[test]
fn prune_keeps_the_copies_that_a_restore_needs() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    record(&repo, "old", true);
    age(&repo, "old", 90);
    repo.write("migrations/0001_init.py", "the user's own edit\n");
    let claude = Claude::start(&repo, "new");
    claude.program("echo spoilt > migrations/0001_init.py");
    repo.write(".git/rulekeep/contents/unused", "x");
    repo.rulekeep(&["prune", "--older-than", "30d"]).exits(0).says("Removed 1 run");
    assert!(!repo.path(".git/rulekeep/contents/unused").exists());
    claude.bash("rulekeep restore");
    assert_eq!(repo.read("migrations/0001_init.py"), "the user's own edit\n");
}

#[test]
fn a_handoff_cannot_drop_a_rule_that_came_later() {
    let repo = Scratch::taskboard("version: 1\n");
    let claude = Claude::start(&repo, "one");
    let delegate = |id| {
        claude.tool("Agent", json!({ "prompt": "Go.", "subagent_type": "general-purpose" }), |_| {
            claude.sub_agent(id).write("app/api.py", id);
            claude.sub_agent(id).stop();
            true
        })
    };
    delegate("before");
    repo.write("rulekeep.yaml", NO_MIGRATIONS);
    claude.prompt("Go on.");
    delegate("after");
    let report = repo.rulekeep(&["report", "--format", "json"]).exits(0).json();
    let fates = report["rules"][0]["handoffs"].as_object().unwrap();
    assert_eq!(report["delegations"], 2);
    assert_eq!(fates.values().filter_map(|times| times.as_u64()).sum::<u64>(), 1);
}

#[test]
fn the_audit_says_which_verdicts_rest_on_withheld_contents() {
    let repo = Scratch::taskboard(
        "version: 1
rules:
  - {id: secret, text: A, check: {path_forbidden: {glob: 'private/**', ops: [read]}}}
  - {id: todo, text: B, check: {content_forbidden: {pattern: TODO}}}
  - {id: lint, text: C, check: {run_before: {command: true lint, before: commit}}}
  - {id: push, text: D, check: {command_forbidden: {command: git push}}}
",
    );
    let claude = Claude::start(&repo, "one");
    claude.write("private/a.txt", "TODO hush\n").decides("deny");
    claude.write("app/a.txt", "TODO\n").decides("deny");
    claude
        .bash("mkdir private; echo hush > private/a.txt && true lint && git commit -qm One --allow-empty")
        .is_quiet();
    claude.bash("echo hush > private/b.txt; git push").decides("deny");
    claude.stop();
    repo.rulekeep(&["audit"]).exits(0).says("2 verdicts taken as saved");
}

#[test]
fn nothing_is_removed_or_overwritten_on_a_guess() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    Claude::start(&repo, "s").bash("rm migrations/0001_init.py").decides("deny");
    repo.rulekeep(&["log", "--list"]).says("1 calls, 1 stopped");
    repo.rulekeep(&["prune", "--older-than", "3m"]).exits(2).says("3mo");
    repo.rulekeep(&["export", "--otlp-file", "README.md"]).exits(2).says("name another file");
    (0..2).for_each(|_| drop(repo.rulekeep(&["export", "--otlp-file", "traces.jsonl"]).exits(0)));
    let age = "cd .git/rulekeep/runs/claude-s && sed -i.old 's/\"version\": 1/\"version\": 99/' run.json \
        && touch -t 202001010000 trace.jsonl";
    repo.sh(age).exits(0);
    repo.rulekeep(&["prune", "--keep", "0"]).says("cannot be read");
    assert!(repo.path(".git/rulekeep/runs/claude-s").exists());
}

#[test]
fn a_copied_run_is_as_old_as_its_last_event() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    Claude::start(&repo, "s").stop();
    repo.rulekeep(&["report", "--since", "1d"]).says("1 run");
    repo.sh(r#"sed -i.old 's/"at":1[0-9]/"at":15/' .git/rulekeep/runs/claude-s/trace.jsonl"#).exits(0);
    repo.rulekeep(&["report", "--since", "1d"]).never_says("1 run");
}
