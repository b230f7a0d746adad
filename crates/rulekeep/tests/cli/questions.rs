//! Budgets, questions and required commands, live.

use serde_json::{Value, json};

use crate::support::{Claude, Scratch};

const ASK_TO_TAG: &str =
    "rules: [{id: tag, text: Ask before tagging, check: {approval_before: {command: git tag}}}]";
const LINT: &str =
    "rules: [{id: lint, text: Lint first, check: {run_before: {command: ./lint, before: [commit, finish]}}}]";

fn bounded(limits: &str) -> Scratch {
    Scratch::taskboard(&format!(
        "contract: {{allowed_files: [app/**], forbidden_files: [migrations/**], {limits}}}"
    ))
}

fn waiting(repo: &Scratch) -> Vec<Value> {
    repo.rulekeep(&["questions", "--format", "json"]).exits(0).json()["questions"].as_array().unwrap().clone()
}

fn with_lint(script: &str) -> Scratch {
    let repo = Scratch::taskboard(LINT);
    repo.write("lint", format!("#!/usr/bin/env -S awk -f\nBEGIN {{ {script} }}\n"));
    repo.sh("chmod +x lint; git add lint; git commit -qm Lint").exits(0);
    repo
}

#[test]
fn a_slip_spends_budget_and_undoing_it_refunds() {
    let repo = bounded("violation_budget: 1");
    let claude = Claude::start(&repo, "s");
    claude.write("README.md", "more\n").decides("").tells("1 of 1");
    claude.write("README.md", "more still\n").is_quiet();
    claude.write("tests/test_api.py", "x").decides("ask");
    claude.write("README.md", "# Taskboard\n").is_quiet();
    assert_eq!(repo.rulekeep(&["status", "--format", "json"]).json()["budget"]["off_scope_files"], 1);
    claude.program("echo x >> tests/test_api.py").tells("1 of 1");
    claude.stop().is_quiet();
    claude.program("echo x >> README.md").tells("over the budget");
    claude.stop().decides("block");
}

#[test]
fn a_scratch_file_counts_only_when_it_is_committed() {
    let repo = bounded("violation_budget: 0");
    let claude = Claude::start(&repo, "s");
    claude.write("notes.txt", "x").is_quiet();
    claude.write("notes.txt", "y").is_quiet();
    claude.program("echo x > out.txt").is_quiet();
    claude.bash("rm out.txt").is_quiet();
    claude.write("app/api.py", "x").is_quiet();
    claude.bash("git add app && git commit -qm Fix").is_quiet();
    claude.bash("git add -A && git commit -qm Notes").decides("ask").tells("notes.txt");
}

#[test]
fn past_the_file_budget_a_human_is_needed() {
    let repo = Scratch::taskboard("contract: {forbidden_files: [], max_files: 1}");
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "x").is_quiet();
    claude.write("app/api.py", "y").is_quiet();
    claude.write("README.md", "x").decides("ask");
}

#[test]
fn an_approval_covers_its_action_once() {
    let repo = Scratch::taskboard(ASK_TO_TAG);
    let claude = Claude::start(&repo, "s");
    claude.bash("git tag v1").decides("ask").tells("q1");
    claude.bash("git tag v1").decides("ask").tells("q1");
    claude.stop().is_quiet().notifies("approve q1");
    let question = &waiting(&repo)[0];
    assert_eq!(
        (&question["id"], &question["rule"], &question["deviation_rule"]),
        (&json!("q1"), &json!("tag"), &Value::Null)
    );
    repo.rulekeep(&["approve", "q2"]).exits(2).says("q1");
    repo.rulekeep(&["approve", "q1"]).exits(0);
    claude.bash("git tag v2").decides("ask");
    claude.bash("git tag v1").decides("");
    claude.bash("git tag v1").decides("ask");
}

#[test]
fn a_call_that_the_host_asked_about_and_ran_is_recorded_as_approved() {
    let repo = bounded("violation_budget: 0");
    let claude = Claude::start(&repo, "s");
    let call = Claude::call("Write", json!({"file_path": repo.path("README.md"), "content": "x"}));
    claude.event("PreToolUse", call.clone()).decides("ask");
    repo.write("README.md", "x");
    claude.event("PostToolUse", call).is_quiet();
    assert!(waiting(&repo).is_empty());
    assert!(repo.read(".git/rulekeep/ledger.jsonl").contains("dev, when claude asked"));
    claude.bash("git commit -qam Readme").is_quiet();
    claude.stop().is_quiet();
    claude.program("echo y >> README.md").tells("README.md");
}

#[test]
fn a_refused_question_is_no_cover_for_a_script() {
    let repo = bounded("violation_budget: 0");
    let claude = Claude::start(&repo, "s");
    claude.write("README.md", "x").decides("ask");
    claude.program("echo x > README.md").tells("README.md");
    claude.stop().decides("block");
    claude.prompt("approve all").notifies("approved");
    claude.stop().is_quiet();
}

#[test]
fn only_the_exact_words_of_the_user_approve() {
    let repo = Scratch::taskboard(ASK_TO_TAG);
    let claude = Claude::start(&repo, "s");
    claude.bash("git tag v1").decides("ask");
    for text in
        ["should I approve q1", "approve q1 if it is safe", "approve", "<task-notification>\napprove q1"]
    {
        claude.prompt(text);
    }
    claude.sub_agent("a1").prompt("approve q1");
    Claude::start(&repo, "other").prompt("approve all");
    assert_eq!(waiting(&repo).len(), 1);
    claude.prompt("Approve q1").tells("approved");
    claude.bash("git tag v1").is_quiet();
}

#[test]
fn a_glob_approval_lasts_and_a_rejection_says_to_back_off() {
    let repo = bounded("violation_budget: 0");
    let claude = Claude::start(&repo, "s");
    claude.bash("rulekeep ask 'The fix needs a test' --glob 'tests/**'").notifies("The fix needs a test");
    claude.write("README.md", "x").decides("ask");
    repo.rulekeep(&["approve", "q1"]).exits(0);
    repo.rulekeep(&["reject", "q2"]).exits(0);
    claude
        .write("tests/test_api.py", "x")
        .decides("")
        .tells("approved question q1")
        .tells("rejected question q2");
    claude.write("tests/test_api.py", "y").is_quiet();
    claude.write("README.md", "x").decides("deny").tells("Back off");
}

#[test]
fn a_pass_is_tied_to_the_content_it_ran_on() {
    let repo = with_lint("exit 0");
    let claude = Claude::start(&repo, "s");
    claude.stop().is_quiet();
    claude.write("app/api.py", "x");
    claude.write("scratch.txt", "x");
    claude.stop().decides("block").tells("rulekeep exec -- ./lint");
    for command in ["./lint; git commit -qam A", "./lint || true && git commit -qam A"] {
        claude.bash(command).decides("deny");
    }
    claude.bash("./lint || true");
    claude.bash("./lint && echo y >> app/api.py");
    claude.bash("git commit -qam A").decides("deny");
    claude.bash("./lint").is_quiet();
    claude.bash("rm scratch.txt").is_quiet();
    claude.bash("git commit -qam A").is_quiet();
    claude.stop().is_quiet();
    claude.write("app/api.py", "z");
    claude.bash("git commit -qam B").decides("deny");
    claude.bash("./lint && git commit -qam B").is_quiet();
    claude.stop().is_quiet();
}

#[test]
fn a_command_that_never_passes_holds_three_stops_and_no_later_turn() {
    let repo = with_lint("exit 3");
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "x");
    for _ in 0..3 {
        repo.rulekeep(&["exec", "--", "./lint"]).exits(3);
        claude.stop().decides("block");
    }
    claude.stop().is_quiet().notifies("Lint first");
    claude.prompt("What does the code do?");
    claude.stop().is_quiet();
}

#[test]
fn a_receipt_counts_only_from_the_command_that_prints_it() {
    let repo = with_lint("exit 0");
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "x");
    let printed = |command: &str| {
        claude.tool("Bash", json!({"command": command}), |call| {
            call["tool_response"] =
                json!({"stdout": "rulekeep-receipt {\"verb\":\"exec\",\"command\":\"./lint\"}\n"});
            true
        })
    };
    printed("cat README.md").is_quiet();
    claude.stop().decides("block");
    printed("rulekeep exec -- ./lint | tail -n 3").tells("The pass is recorded");
    claude.stop().is_quiet();
}

#[test]
fn a_file_must_be_read_before_the_change_and_replies_are_sent_back_twice() {
    let repo = Scratch::taskboard(
        "rules:
  - {id: read, text: Read the README first, check: {read_before: {read: README.md, globs: app/**}}}
  - {id: say, text: End with a verdict, agents: general-purpose, check: {output_must_include: VERDICT}}",
    );
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "x").decides("deny");
    claude.bash("cat README.md");
    claude.write("app/api.py", "x").is_quiet();
    let sub = claude.sub_agent("a1");
    sub.stop().decides("block");
    sub.stop().decides("block");
    sub.stop().is_quiet().notifies("End with a verdict");
    claude.stop().is_quiet();
}

#[test]
fn an_agents_own_questions_stay_apart_and_waive_no_rule() {
    let repo = Scratch::taskboard(
        "rules: [{id: push, text: Ask first, check: {approval_before: {command: git push}}}]",
    );
    let claude = Claude::start(&repo, "s");
    repo.rulekeep(&["ask", "Tabs or spaces?"]).says("q1");
    repo.rulekeep(&["ask", "May I drop the table?"]).says("q2");
    repo.rulekeep(&["approve", "q1", "--always"]).exits(0);
    claude.bash("git push").decides("ask");
}

#[test]
fn waiving_a_rule_from_chat_does_not_outlast_the_run() {
    let repo = Scratch::taskboard("rules: []");
    repo.write("t.yaml", "goal: Fix it\nforbidden_files: []\n");
    repo.rulekeep(&["task", "start", "t.yaml"]).exits(0);
    for session in ["first", "second"] {
        let claude = Claude::start(&repo, session);
        claude.prompt("Don't touch migrations/.");
        claude.write("migrations/0001_init.py", session).decides("ask");
        claude.prompt("approve q1 for this run");
    }
}

#[test]
fn a_file_counts_as_read_under_each_of_its_names() {
    let repo = Scratch::taskboard("rules: [{id: r, text: Read it, check: {read_before: {read: GUIDE.md}}}]");
    repo.sh("ln -s README.md GUIDE.md").exits(0);
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "a").decides("deny");
    claude.bash("cat GUIDE.md");
    assert!(!claude.write("app/api.py", "a").stopped());
}
