//! Which transcripts `import` takes, and what it makes of them. e2e/hosts has those of the real programs.

use serde_json::{Value, json};

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

fn save(repo: &Scratch, path: &str, rows: &[Value]) {
    let lines: String = rows.iter().map(|row| format!("{row}\n")).collect();
    repo.write(repo.home.join(path).to_str().unwrap(), lines);
}

/// A conversation in Claude Code whose calls all succeed, unless their input says `fails`.
fn claude(repo: &Scratch, session: &str, cwd: &str, calls: &[(&str, Value)]) {
    let row = |kind: &str, content: Value| json!({ "type": kind, "sessionId": session, "cwd": repo.root.join(cwd), "timestamp": "2020-02-02T10:00:00Z", "message": { "content": content } });
    let mut rows = vec![json!({ "type": "queue-operation" }), row("user", "Tidy up.".into())];
    for (id, (tool, input)) in calls.iter().enumerate() {
        let (id, failed) = (id.to_string(), input["fails"] == true);
        rows.push(row("assistant", json!([{ "type": "text", "text": "Next." }, { "type": "tool_use", "id": id, "name": tool, "input": input }])));
        rows.push(row(
            "user",
            json!([{ "type": "tool_result", "tool_use_id": id, "content": "OUTPUT", "is_error": failed }]),
        ));
    }
    rows.push(row("assistant", json!([{ "type": "text", "text": "Done." }])));
    save(repo, &format!(".claude/projects/any/{session}.jsonl"), &rows);
}

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({ "command": command }))
}

fn broken(repo: &Scratch) -> Vec<String> {
    let audit = repo.rulekeep(&["audit", "--format", "json"]).exits(0).json();
    let violations =
        audit["runs"].as_array().unwrap().iter().flat_map(|run| run["violations"].as_array().unwrap());
    violations.map(|it| it["message"].as_str().unwrap().into()).collect()
}

#[test]
fn calls_are_judged_against_the_files_as_they_were() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let calls = [
        bash(
            "cat ../migrations/0001_init.py; echo 'rm migrations/x' > notes.txt; mkdir -p ../migrations/__pycache__",
        ),
        (
            "Edit",
            json!({ "file_path": "../migrations/0001_init.py", "old_string": "a", "new_string": "b", "fails": true }),
        ),
        bash("sed -i s/a/b/ ../migrations/*tags.py"),
        ("Write", json!({ "file_path": "../.claude/worktrees/agent-1/migrations/new.py", "content": "x" })),
        bash("rm ../migrations/new.py"),
    ];
    claude(&repo, "one", "app", &calls);
    repo.sh("git rm -rq migrations && git commit -qm Later").exits(0);
    repo.rulekeep(&["import"]).exits(0).says("Imported 1 conversation: 1 from claude").says("cannot show");
    assert_eq!(broken(&repo), ["modifies migrations/0002_tags.py", "creates migrations/new.py"]);
    let trace = repo.read(".git/rulekeep/runs/imported-claude-one/trace.jsonl");
    assert!(trace.contains("OUTPUT") && trace.contains("Done.") && !trace.contains("Next."));
}

#[test]
fn only_this_repositorys_unrecorded_conversations_are_taken_and_only_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.rulekeep(&["import"]).exits(0).says("No conversation to import");
    let linked = repo.root.with_file_name("linked");
    for (session, cwd) in
        [("ours", "."), ("live", "."), ("linked", linked.to_str().unwrap()), ("theirs", "/elsewhere")]
    {
        claude(&repo, session, cwd, &[bash("rm migrations/0001_init.py")]);
    }
    repo.sh("git worktree add -q ../linked").exits(0);
    Claude::start(&repo, "live");
    for _ in 0..2 {
        let imported = repo.rulekeep(&["import", "--format", "json"]).exits(0).json();
        assert_eq!(imported["imported"], json!(["imported-claude-linked", "imported-claude-ours"]));
        assert_eq!([&imported["recorded_live"], &imported["elsewhere"]], [1, 1]);
    }
    assert_eq!(broken(&repo).len(), 2);
    assert_eq!(repo.rulekeep(&["replay", "--format", "json"]).json()["runs"][0], "claude-live");
    repo.rulekeep(&["import", "--host", "codex"]).exits(0).says("No conversation");
    repo.rulekeep(&["import", "--since", "2999-01-01"]).exits(0).says("No conversation");
    repo.rulekeep(&["import", "--all", "--out", "all"]).exits(0).says("Imported 4 conversations");
    assert!(repo.path("all/report.html").exists());
}

#[test]
fn a_bad_file_is_named_and_a_torn_one_is_read_as_far_as_it_goes() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    claude(&repo, "one", ".", &[bash("rm migrations/0001_init.py")]);
    repo.sh("head -c -9 ~/.claude/projects/any/one.jsonl > torn.jsonl; echo '{}' > other.jsonl; echo junk > junk.db").exits(0);
    let ran = repo.rulekeep(&["import", "other.jsonl", "junk.db", "torn.jsonl"]).exits(2);
    ran.says("other.jsonl: not a transcript").says("junk.db: ").says("Imported 1 conversation");
    assert_eq!(broken(&repo), ["deletes migrations/0001_init.py"]);
    repo.rulekeep(&["import", "nothing"]).exits(2).says("no file or folder named nothing");
}

#[test]
fn no_output_is_stored_under_a_read_rule() {
    let repo = Scratch::taskboard(
        "version: 1\nrules: [{id: env, text: No, check: {path_forbidden: {glob: .env, ops: [read]}}}]",
    );
    claude(&repo, "one", ".", &[bash("cat .env")]);
    repo.rulekeep(&["import"]).exits(0);
    assert_eq!(broken(&repo), ["reads .env"]);
    repo.sh("grep -r OUTPUT .git/rulekeep").exits(1);
}

#[test]
fn older_codex_and_gemini_formats_are_read() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let row = |kind: &str, payload: Value| json!({ "timestamp": "2020-02-02T10:00:00Z", "type": kind, "payload": payload });
    let arguments =
        json!({ "command": ["bash", "-lc", "rm 0001_init.py"], "workdir": repo.path("migrations") })
            .to_string();
    let patch = "*** Begin Patch\n*** Add File: migrations/failed.py\n+x\n*** End Patch\n";
    let rollout = [
        row("session_meta", json!({ "id": "c1", "cwd": repo.root })),
        row("event_msg", json!({ "type": "user_message", "message": "Tidy up." })),
        row(
            "response_item",
            json!({ "type": "function_call", "name": "shell", "call_id": "1", "arguments": arguments }),
        ),
        row(
            "response_item",
            json!({ "type": "custom_tool_call", "name": "apply_patch", "call_id": "2", "input": patch }),
        ),
        row(
            "response_item",
            json!({ "type": "custom_tool_call_output", "call_id": "2", "output": r#"{"metadata":{"exit_code":1}}"# }),
        ),
    ];
    save(&repo, ".codex/sessions/2020/02/02/rollout-c1.jsonl", &rollout);
    let call = json!({ "id": "1", "name": "write_file", "args": { "file_path": "migrations/g.py", "content": "x" }, "status": "success" });
    let messages = json!([{ "id": "a", "type": "user", "content": "Tidy up." }, { "id": "b", "type": "gemini", "toolCalls": [call] }]);
    let hash = repo.sh("printf %s \"$PWD\" | sha256sum | cut -c-64").stdout;
    save(
        &repo,
        ".gemini/tmp/x/chats/session-1.json",
        &[json!({ "sessionId": "g1", "projectHash": hash.trim(), "messages": messages })],
    );
    repo.rulekeep(&["import"]).exits(0).says("1 from codex, 1 from gemini");
    assert_eq!(broken(&repo), ["deletes migrations/0001_init.py", "creates migrations/g.py"]);
}
