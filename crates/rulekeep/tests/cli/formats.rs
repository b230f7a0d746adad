//! What users stored with a release must open whole in every later one.
//!
//! Each folder under `formats/` is what one format version wrote. Never edit one; add the next.

use serde_json::{Value, json};

use crate::support::{Claude, Scratch};

fn stored_by(version: u32) -> Scratch {
    let (repo, folder) =
        (Scratch::repo(&[]), format!("{}/tests/cli/formats/{version}", env!("CARGO_MANIFEST_DIR")));
    let mut copy = repo.command("sh");
    copy.args(["-c", r#"cp -R "$0/worktree/." . && cp -R "$0/state" .git/rulekeep"#, &folder]);
    assert!(copy.status().unwrap().success());
    repo
}

#[test]
fn version_1_opens_whole() {
    let repo = stored_by(1);
    let read = |args: &[&str]| repo.rulekeep(&[args, &["--format", "json"]].concat()).exits(0).json();
    let column = |rows: &Value, key: &str| {
        rows.as_array().unwrap().iter().map(|row| row[key].clone()).collect::<Value>()
    };

    let status = read(&["status"]);
    assert_eq!(column(&status["rules"], "enforced"), json!([true, true, true]));
    assert_eq!((&status["task"], &status["budget"]["off_scope_files"]), (&json!("login"), &json!(1)));
    assert_eq!(read(&["task", "show"])["allowed_files"], json!(["app/**"]));
    assert_eq!(column(&read(&["questions"])["questions"], "id"), json!(["q2"]));
    assert_eq!(column(&read(&["deviations"])["deviations"], "type"), json!(["bug_fix"]));
    repo.rulekeep(&["memory", "show"]).exits(0).says("a running database");
    repo.rulekeep(&["rule", "history"]).exits(0).says("No force pushes");
    repo.rulekeep(&["task", "history", "first"]).exits(0).says("closed");

    let events = column(&read(&["log", "claude-s"])["events"], "event");
    let lines = repo.read(".git/rulekeep/runs/claude-s/trace.jsonl").lines().count();
    assert!(
        events.as_array().unwrap().len() == lines && !events.as_array().unwrap().contains(&json!("other"))
    );
    let audit = read(&["audit", ".git/rulekeep/runs/claude-s"]);
    assert_eq!(
        (&audit["runs"][0]["match"], &audit["runs"][0]["violations"][0]["rule"]),
        (&json!(true), &json!("no-migrations"))
    );

    // The stored approval is still good, once.
    let claude = Claude::new(&repo, "later");
    claude.bash("git push").decides("");
    claude.bash("git push").decides("ask");
}
