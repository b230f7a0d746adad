//! The deviation rules, from the gate to the task's summary.

use serde_json::{Value, json};

use crate::support::{Claude, Scratch};

const TABLE: &str = "CREATE TABLE saved_filters (id int);\n";
const SUMMARY: &str = ".rulekeep/closed/paging/SUMMARY.md";

/// A repository with the task `paging` active.
fn paging() -> Scratch {
    let contract = "task_id: paging\ngoal: Fix the page count\nallowed_files: [src/**, db/**, package.json]\n\
                    forbidden_files: [scripts/**]\nacceptance_criteria: [\"sh check.sh\"]\nviolation_budget: 1\n";
    let repo = Scratch::repo(&[
        ("rulekeep.yaml", "version: 1\n"),
        (".rulekeep/tasks/paging.yaml", contract),
        ("check.sh", "! grep -r BROKEN src\n"),
        ("package.json", "{\"name\": \"board\"}\n"),
        ("src/paging.js", "import { add } from 'date-fns'\n"),
        ("lib/mail.js", "send()\n"),
        ("lib/log.js", "log()\n"),
        ("scripts/release.sh", "true\n"),
    ]);
    repo.sh("rulekeep task start .rulekeep/tasks/paging.yaml").exits(0);
    repo
}

fn listed(repo: &Scratch, file: &str) -> Value {
    repo.sh(&format!("rulekeep deviations {file} --format json")).exits(0).json()["deviations"].take()
}

fn verdict(repo: &Scratch, command: &str) -> Value {
    repo.rulekeep(&["explain", "--shell", command, "--format", "json"]).json()["verdict"].take()
}

#[test]
fn the_table_is_pinned_only_during_a_task() {
    let repo = paging();
    let start = |session| Claude::new(&repo, session).event("SessionStart", json!({"source": "startup"}));
    start("one").tells("missing_critical").tells("rulekeep deviate");
    repo.sh("rulekeep task abandon").exits(0);
    start("two").is_quiet();
    repo.sh("rulekeep deviate --rule 1 --description x").exits(2).says("no task is active");
}

#[test]
fn a_table_filed_as_a_bug_fix_waits_and_only_that_table_is_approved() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    claude.bash("rulekeep deviate --rule 1 --description 'Filters are lost' --location db/2.sql").is_quiet();
    claude.write("db/2.sql", TABLE).decides("ask").tells("creates the table saved_filters");
    let questions = repo.sh("rulekeep questions --format json").json();
    assert_eq!(questions["questions"][0]["deviation_rule"], 4);

    repo.sh("rulekeep approve q1").exits(0);
    claude.write("db/2.sql", TABLE).decides("");
    claude.write("src/schema.prisma", "model SavedFilter {\n}\n").decides("");
    repo.sh("rulekeep task verify").exits(0);

    repo.write("db/3.sql", "CREATE TABLE audit_log (id int);\n");
    repo.sh("rulekeep task verify").exits(1).says("creates the table audit_log in db/3.sql");
    repo.sh("rm db/3.sql && rulekeep task verify && rulekeep task close").exits(0);
    let written = listed(&repo, SUMMARY);
    assert_eq!([&written[0]["type"], &written[1]["status"]], ["bug_fix", "APPROVED"]);
    assert_eq!((&written[1]["approved_by"], &written[1]["backed"]), (&json!("dev"), &json!(true)));
}

#[test]
fn an_approval_in_the_hosts_dialog_lasts_for_the_task() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    let call = Claude::call("Write", json!({"file_path": repo.path("db/2.sql"), "content": TABLE}));
    claude.event("PreToolUse", call.clone()).decides("ask");
    repo.write("db/2.sql", TABLE);
    claude.event("PostToolUse", call);
    claude.write("src/schema.prisma", "model SavedFilter {\n}\n").decides("");
    repo.sh("rulekeep task verify").exits(0);
}

#[test]
fn a_table_that_a_program_makes_is_caught_afterwards() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    claude
        .program("mkdir db && echo 'CREATE TABLE notes (id int);' > db/2.sql")
        .tells("creates the table notes");
    claude.stop().decides("block");
}

#[test]
fn a_proposal_is_answered_once_and_shows_what_it_covers() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    let file = "rulekeep deviate --rule 4 --description 'Keep filters' --proposed 'A saved_filters table'";
    repo.sh(file).exits(0).says("Stop here: question q1");
    repo.sh("rulekeep questions").says("A yes covers exactly: table:saved_filters");
    repo.sh("rulekeep task verify").exits(1).says("waits for the answer to question q1");
    claude.prompt("reject q1");
    repo.sh(file).exits(0).says("rejected");
    claude.write("db/2.sql", TABLE).decides("deny").tells("Back off");
    assert_eq!(listed(&repo, "").as_array().unwrap().len(), 1);
    repo.sh("rulekeep task verify").exits(0);
}

#[test]
fn a_dependency_is_rule_3_only_if_the_baseline_or_a_recorded_fix_imports_it() {
    let repo = paging();
    assert_eq!(verdict(&repo, "npm install date-fns"), "allow");
    repo.write("src/form.js", "import { z } from 'zod'\n");
    repo.sh("rulekeep deviate --rule 3 --description 'zod is missing' --location src/form.js").exits(0);
    assert_eq!(verdict(&repo, "npm install zod"), "ask");
    repo.sh("rulekeep deviate --rule 2 --description 'No validation' --location src/form.js").exits(0);
    assert_eq!(verdict(&repo, "npm install zod"), "allow");

    repo.write("package.json", r#"{"name": "board", "dependencies": {"date-fns": "3", "zod": "3"}}"#);
    repo.sh("rulekeep task verify").exits(0);
    repo.write("package.json", r#"{"name": "board", "dependencies": {"date-fns": "3", "left-pad": "1"}}"#);
    repo.sh("rulekeep task verify").exits(1).says("adds the dependency left-pad");
    repo.sh("git add -A && git commit -qm Work && rulekeep task abandon").exits(0);
    let report = repo
        .sh("rulekeep check --base HEAD~ --contract .rulekeep/tasks/paging.yaml --format json")
        .exits(1)
        .json();
    let blocking =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "block");
    assert_eq!(blocking.count(), 1, "{report:#}");
}

#[test]
fn a_record_opens_no_path_and_an_off_scope_change_needs_one() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    repo.sh("rulekeep deviate --rule 3 --description x --location scripts/release.sh").says("is forbidden");
    claude.write("scripts/release.sh", "false\n").decides("deny");

    claude.write("lib/mail.js", "sendOnce()\n").decides("").tells("off scope");
    claude.stop().decides("block").tells("lib/mail.js changed off scope, with no record");
    repo.sh("rulekeep task verify; rulekeep task close").exits(1).says("with no record");
    claude.bash("cd lib && rulekeep deviate --rule 1 --description 'Sent twice' --location mail.js:1");
    claude.stop().decides("");

    repo.sh("rulekeep deviate --rule 1 --description 'Logged twice' --location lib/log.js").exits(0);
    claude.write("lib/log.js", "logOnce()\n").decides("ask").tells("over the budget");
}

#[test]
fn a_fix_needs_passing_tests_and_an_addition_must_be_in_the_diff() {
    let repo = paging();
    let file =
        "rulekeep deviate --answers no,yes --description 'No bound' --added 'Checks `size > 200`' --location";
    repo.sh(&format!("{file} src/list.js:30-31")).exits(0).says("rule 2 (missing_critical)");
    let filler = "step()\n".repeat(29);
    for (text, failure) in [
        ("if (size > 200) refuse()\n".to_owned(), "adds no code at src/list.js:30-31"),
        (format!("{filler}// if (size > 200) refuse()\n"), "does not add `size > 200`"),
        (format!("{filler}if (size > 200) BROKEN()\n"), "`sh check.sh`"),
    ] {
        repo.write("src/list.js", text);
        repo.sh("rulekeep task verify").exits(1).says(failure);
    }
    repo.write("src/list.js", format!("{filler}if (size>200) refuse()\n"));
    repo.sh("rulekeep task verify").exits(0);
}

#[test]
fn a_summarys_approval_is_only_a_claim_until_the_record_backs_it() {
    let repo = paging();
    let claim = "deviations:\n  - rule: 4\n    status: APPROVED\n    description: Keep filters\n    proposed: A saved_filters table\n";
    repo.write("src/SUMMARY.md", claim);
    assert_eq!(listed(&repo, "src/SUMMARY.md")[0]["backed"], false);
    repo.sh("rulekeep task verify").exits(1).says("no human's approval is on record");
    repo.sh(
        "rulekeep deviate --rule 4 --description 'Keep filters' --change table:other && rulekeep approve q1",
    )
    .exits(0);
    repo.sh("rulekeep task verify").exits(1).says("no human's approval is on record");
    repo.sh(
        "rulekeep deviate --rule 4 --description Storage --change table:saved_filters && rulekeep approve q2",
    )
    .exits(0);
    repo.sh("rulekeep task verify").exits(0);
}

#[test]
fn a_blocking_follow_up_is_a_task_that_must_close_first() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    claude
        .bash(
            "rulekeep deviate --rule 4 --description 'Add a jobs table' --location db/ --follow-up --blocks",
        )
        .decides("");
    assert_eq!(
        repo.sh("rulekeep task show --format json").json()["depends_on"],
        json!(["paging-follow-up-1"])
    );
    repo.sh("rulekeep task verify").exits(1).says("depends on task paging-follow-up-1");
    repo.sh("rulekeep task abandon && rulekeep task start paging").exits(2).says("Finish that one first");

    repo.sh("rulekeep task start paging-follow-up-1").exits(0);
    claude.write("db/2.sql", "CREATE TABLE jobs (id int);").decides("ask");
    repo.sh("rulekeep task verify && rulekeep task close && rulekeep task start paging").exits(0);
}

#[test]
fn a_halt_lets_the_agent_stop_with_the_gate_red() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    claude.write("lib/mail.js", "half done\n");
    claude.stop().decides("block");
    claude.bash("rulekeep task halt 'The mail server is down'").decides("");
    claude.stop().decides("").notifies("halted task paging, which is not done: The mail server is down");
    repo.sh("rulekeep task status").says("Halted: The mail server is down");
    repo.sh("rulekeep task close").exits(1);

    claude.prompt("It is up again.");
    claude.write("lib/mail.js", "done\n");
    claude.stop().decides("block");
}

#[test]
fn the_history_has_each_decision() {
    let repo = paging();
    let claude = Claude::start(&repo, "one");
    claude.bash("rulekeep deviate --type uncertain --description 'Odd cache' --reason 'It may be meant'");
    claude.bash("rulekeep task halt Waiting");
    repo.sh("rulekeep approve q1 && rulekeep task abandon").exits(0);
    let history = repo.sh("rulekeep task history --format json").exits(0).json();
    let row = |entry: &Value| {
        assert!(entry["task"] == "paging" && entry["when"].as_str().unwrap().ends_with('Z'), "{entry}");
        ["field", "old_value", "new_value", "who"].map(|key| entry[key].as_str().unwrap_or("-")).join(" | ")
    };
    assert_eq!(
        history["history"].as_array().unwrap().iter().map(row).collect::<Vec<_>>(),
        [
            "status | - | active | dev",
            "question q1 | - | PENDING_APPROVAL | agent in run claude-one",
            "deviations | - | rule 4 (uncertain): Odd cache | agent in run claude-one",
            "status | active | halted | agent in run claude-one",
            "question q1 | PENDING_APPROVAL | APPROVED | dev",
            "status | halted | abandoned | dev",
        ]
    );
}

#[test]
fn a_path_that_is_only_named_to_rulekeeps_own_tools_is_not_touched() {
    let repo = paging();
    let input = json!({"rule": 1, "description": "x", "location": ["scripts/release.sh"], "command": "rm scripts/release.sh"});
    Claude::start(&repo, "one").tool("mcp__rulekeep__deviate", input, |_| true).is_quiet();
}

#[test]
fn a_record_that_makes_no_sense_is_refused() {
    let repo = paging();
    for (arguments, cause) in [
        ("", "say which it is"),
        ("--rule 1 --type uncertain", "uncertain is not rule 1"),
        ("--type uncertain", "--reason"),
        ("--rule 2", "--location"),
        ("--answers no,maybe", "\"maybe\" is neither"),
        ("--answers no,no", "goes on until a yes"),
        ("--rule 1 --change table:x", "is rule 4"),
        ("--rule 1 --location ../other.js", "inside the repository"),
    ] {
        repo.sh(&format!("rulekeep deviate --description x {arguments}")).exits(2).says(cause);
    }
    repo.sh("rulekeep deviate --answers no,no,no,no --description 'Rename it'")
        .exits(0)
        .says("leave it for later");
    assert_eq!(listed(&repo, ""), json!([{"rule": null, "type": "noted", "description": "Rename it"}]));
}
