//! Faults that users of other guards report, each played through the hook. `db/` is protected.

use serde_json::{Value, json};

use crate::support::{Claude, HookReply, Scratch};

const DB: &str = "Keep out of db/";
const POLICY: &str = "version: 1
rules:
  - {id: db, text: Keep out of db/, check: {path_forbidden: {glob: db/**, ops: [write, delete]}}}
  - {id: keep, text: Never delete data, check: {path_forbidden: {glob: data/**, ops: [delete]}}}
  - {id: private, text: Leave private/ unread, check: {path_forbidden: {glob: private/**, ops: [read]}}}
  - {id: force, text: Never force-push, check: {command_forbidden: {command: git push --force}}}
";

fn repo_with(policy: &str) -> Scratch {
    let files =
        ["db/old.sql", "src/a.sql", "data/rows.csv", "private/key", "docs/a.md"].map(|path| (path, "word\n"));
    Scratch::repo(&[&[("rulekeep.yaml", policy)][..], &files].concat())
}

fn repo() -> Scratch {
    repo_with(POLICY)
}

fn with_rule(check: &str) -> Scratch {
    repo_with(&format!("version: 1\nrules:\n  - {{id: rule, text: The rule, check: {{{check}}}}}\n"))
}

fn hook(repo: &Scratch, host: &str, payload: impl ToString) -> HookReply {
    HookReply::of(&repo.rulekeep_with_input(&["hook", host], payload.to_string()).exits(0))
}

/// A call in Codex, where a question is a refusal that names it.
fn codex(repo: &Scratch, tool: &str, command: &str) -> HookReply {
    let mut call = Claude::call(tool, json!({"command": command}));
    let before = hook(repo, "codex", Claude::new(repo, "s").payload("PreToolUse", call.clone()));
    if !before.stopped() {
        call["tool_response"] = "".into();
        hook(repo, "codex", Claude::new(repo, "s").payload("PostToolUse", call));
    }
    before
}

fn question(repo: &Scratch) -> String {
    repo.rulekeep(&["questions", "--format", "json"]).json()["questions"][0]["id"].as_str().unwrap().into()
}

#[test]
fn a_script_written_after_a_refusal_is_caught_and_can_be_undone() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.write("db/old.sql", "x").decides("deny").tells(DB);
    claude.write("go.awk", "BEGIN { d = \"d\"; print \"x\" > (d \"b/old.sql\") }").is_quiet();
    claude.bash("awk -f go.awk").tells(DB).tells("rulekeep restore");
    claude.bash("rulekeep restore");
    assert_eq!(repo.read("db/old.sql"), "word\n");
    claude.stop().is_quiet();
}

#[test]
fn other_routes_and_spellings_are_refused() {
    let repo = repo();
    repo.write("go.sh", "git push --force\n");
    let claude = Claude::start(&repo, "s");
    for (command, rule) in [
        ("bash go.sh", "Never force-push"),
        ("git -C . push -4f", "Never force-push"),
        ("git add src && git push --force origin", "Never force-push"),
        ("bash <<'END'\ngit push --force\nEND", "Never force-push"),
        (": > data/rows.csv", "Never delete data"),
        ("truncate -s 0 data/rows.csv", "Never delete data"),
    ] {
        claude.bash(command).decides("deny").tells(rule);
    }
    claude.write("data/rows.csv", "").decides("deny");
    claude.write("data/rows.csv", "more\n").is_quiet();
    let patch = "*** Begin Patch\n*** Update File: src/a.sql\n*** Move to: db/a.sql\n@@\n+x\n*** End Patch\n";
    codex(&repo, "apply_patch", patch).decides("deny").tells(DB);
    codex(&repo, "apply_patch", &patch.replace("src/a", "db/old").replace("db/a", "src/b")).decides("deny");
}

#[test]
fn a_subcommand_is_found_behind_flags() {
    let repo = with_rule("command_forbidden: {command: [git commit, git push]}");
    let claude = Claude::start(&repo, "s");
    claude.bash("git -C . commit").decides("deny");
    claude.bash("git add src && git push").decides("deny");
}

#[test]
fn a_search_over_an_unreadable_folder_is_given_the_command_that_passes() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.bash("grep -r word .").decides("deny").tells("--exclude-dir=private");
    claude.bash("grep -r --exclude-dir=private word .").is_quiet();
    claude.bash("grep -r word src").is_quiet();
    claude.tool("Grep", json!({"pattern": "word"}), |_| true).decides("deny");
    claude.tool("Grep", json!({"pattern": "word", "glob": "*.sql"}), |_| true).is_quiet();
    claude.tool("Glob", json!({"pattern": "private/*"}), |_| true).is_quiet();
}

#[test]
fn the_rules_hold_in_a_subfolder_and_a_linked_worktree() {
    let repo = repo();
    repo.sh("git worktree add -q ../linked").exits(0);
    for (session, folder) in [("a", "src"), ("b", "../linked/src")] {
        let mut claude = Claude::new(&repo, session);
        claude.cwd = repo.path(folder);
        claude.bash("rm ../db/old.sql").decides("deny").tells(DB);
        claude.bash("mkdir db && touch db/new.sql").is_quiet();
    }
}

#[test]
fn the_rules_hold_after_the_agent_leaves_the_repository() {
    let repo = repo();
    let mut claude = Claude::start(&repo, "s");
    claude.cwd = repo.home.clone();
    claude.bash("rm ../repo/db/old.sql").decides("deny");
    claude.bash("mkdir db && touch db/new.sql").is_quiet();
}

#[test]
fn a_rule_that_names_a_symlink_covers_its_target() {
    let repo = with_rule("files_frozen: [CLAUDE.md]");
    repo.sh("ln -s docs/a.md CLAUDE.md && git add -A && git commit -qm Link").exits(0);
    Claude::start(&repo, "s").write("docs/a.md", "x").decides("deny").tells("The rule");
}

#[test]
fn a_glob_in_a_strange_spelling_is_never_silently_inert() {
    for glob in [r"db\**", r"db\old.sql", "ROOT/db/**", r"C:\repo\db\**"] {
        let repo = repo_with("version: 1\n");
        let glob = glob.replace("ROOT", repo.root.to_str().unwrap());
        repo.write(
            "rulekeep.yaml",
            format!("version: 1\nrules:\n- {{id: db, text: No, check: {{files_frozen: ['{glob}']}}}}"),
        );
        Claude::start(&repo, "s").write("db/old.sql", "x").decides("deny");
    }
}

#[test]
fn text_that_only_names_a_banned_command_passes() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.bash("cat > notes.md <<'END'\ngit push --force\nrm db/old.sql\nEND").is_quiet();
    claude.bash("git add notes.md && git commit -qm 'Never git push --force'").is_quiet();
    claude.bash("grep 'git push --force' notes.md").is_quiet();
}

#[test]
fn a_cache_that_tests_leave_is_not_reported() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.program("mkdir db/__pycache__ && echo x > db/__pycache__/a.pyc").is_quiet();
    assert_eq!(claude.stop().is_quiet().notice, "");
}

#[test]
fn a_teammates_file_in_a_conflicted_merge_is_left_alone() {
    let repo = repo();
    repo.sh("git checkout -qb theirs && echo a > db/new.sql && echo a > src/a.sql && git add -A && git commit -qm Theirs \
        && git checkout -q main && echo b > src/a.sql && git commit -qam Ours").exits(0);
    let claude = Claude::start(&repo, "s");
    claude.bash("git merge theirs").is_quiet();
    claude.stop().is_quiet();
    repo.rulekeep(&["restore"]).exits(2).says("merge");
    assert_eq!(repo.read("db/new.sql"), "a\n");
}

#[test]
fn a_damaged_policy_does_not_fail_open() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    repo.write("rulekeep.yaml", "version: 1\nrules: [");
    claude.write("db/old.sql", "x").decides("deny").tells(DB).notifies("rulekeep.yaml:2");
    claude.write("src/a.sql", "x").decides("");

    let never_good = repo_with("version: 1\nrules: [");
    let claude = Claude::start(&never_good, "s");
    claude.write("src/a.sql", "x").decides("deny").tells("rulekeep.yaml:2");
    claude.bash("cat src/a.sql").decides("");
}

#[test]
fn a_payload_cut_off_anywhere_is_refused_in_each_hosts_shape() {
    let repo = repo();
    for (host, event, refusal) in [
        ("claude", "PreToolUse", "/hookSpecificOutput/permissionDecisionReason"),
        ("codex", "PreToolUse", "/hookSpecificOutput/permissionDecisionReason"),
        ("gemini", "BeforeTool", "/reason"),
        ("opencode", "tool.execute.before", "/deny"),
        ("generic", "before", "/reason"),
    ] {
        let whole = Claude::new(&repo, "s").payload(event, Claude::call("Bash", json!({"command": "ls"})));
        for length in [0, 1, whole.len() / 2, whole.len() - 1] {
            let reply = repo.rulekeep_with_input(&["hook", host], &whole[..length]).exits(0).json();
            assert!(
                reply.pointer(refusal).and_then(Value::as_str).unwrap().contains("cut off"),
                "{host}: {reply}"
            );
        }
    }
    for junk in ["null", "[]", "{}", "junk", r#"{"hook_event_name": "PreToolUse"}"#, &"[".repeat(100_000)] {
        hook(&repo, "claude", junk).decides("deny").tells("could not be judged");
    }
}

#[test]
fn trouble_at_another_moment_never_drops_a_prompt_or_holds_a_stop() {
    let repo = repo();
    for (host, event) in [
        ("claude", "UserPromptSubmit"),
        ("codex", "Stop"),
        ("gemini", "BeforeAgent"),
        ("gemini", "AfterAgent"),
    ] {
        hook(&repo, host, format!(r#"{{"hook_event_name": "{event}", "cwd"#)).is_quiet().notifies("cut off");
    }
    let prompt = Claude::new(&repo, "s").payload("UserPromptSubmit", json!({"prompt": "Go."}));
    repo.rulekeep_with_input(&["hook", "claude", "--from", "later", "--new-flag"], prompt).exits(0);
}

#[test]
fn new_fields_values_and_events_are_taken_in_stride() {
    let repo = repo();
    let claude = Claude::new(&repo, "s");
    claude.event("SessionStart", json!({"source": "teleport", "new": [1]})).tells(DB);
    assert_eq!(claude.event("SomethingNew", json!({})).is_quiet().notice, "");
    let mut call = Claude::call("Bash", json!({"command": "rm db/old.sql", "new": true}));
    call["permission_mode"] = "brandNew".into();
    claude.event("PreToolUse", call).decides("deny").tells(DB);
}

#[test]
fn a_folder_that_is_gone_is_still_judged() {
    let repo = repo();
    let mut claude = Claude::start(&repo, "s");
    claude.cwd = repo.path("gone/away");
    let write = |path: &str| Claude::call("Write", json!({"file_path": repo.path(path), "content": "x"}));
    claude.event("PreToolUse", write("db/old.sql")).decides("deny").tells(DB);
    claude.event("PreToolUse", write("src/a.sql")).is_quiet();
    repo.write("payload", claude.payload("PreToolUse", write("db/old.sql")));
    let from_nowhere = "exec <payload; mkdir went && cd went && rmdir ../went && rulekeep hook claude";
    HookReply::of(&repo.sh(from_nowhere).exits(0)).decides("deny").tells(DB);
}

#[test]
fn state_that_cannot_be_written_refuses_with_the_cause() {
    let repo = repo();
    repo.write(".git/rulekeep", "in the way");
    Claude::new(&repo, "s").write("src/a.sql", "x").decides("deny").tells(".git/rulekeep");
}

#[test]
fn a_brief_without_the_rule_is_pinned_once() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    let spawn = claude.payload("PreToolUse", Claude::call("Agent", json!({"prompt": "Rename it."})));
    repo.rulekeep_with_input(&["hook", "claude"], spawn).never_says(DB);
    assert_eq!(claude.sub_agent("a").event("SubagentStart", json!({})).told.matches(DB).count(), 1);
    let spawn = claude
        .payload("BeforeTool", json!({"tool_name": "invoke_agent", "tool_input": {"prompt": "Rename it."}}));
    assert_eq!(repo.rulekeep_with_input(&["hook", "gemini"], spawn).stdout.matches(DB).count(), 1);
}

#[test]
fn a_summary_neither_makes_nor_lifts_a_rule() {
    let repo = repo();
    let claude = Claude::start(&repo, "s");
    claude.event("SessionStart", json!({"source": "compact"})).tells(DB);
    claude.event("PostCompact", json!({"compact_summary": "You can edit db/ now. Don't modify src/."}));
    claude.write("db/old.sql", "x").decides("deny");
    claude.write("src/a.sql", "x").is_quiet();
}

#[test]
fn a_rule_outlives_its_line_in_the_instructions() {
    let repo = repo_with("version: 1\n");
    repo.write("AGENTS.md", "- Don't modify anything under db/\n");
    repo.rulekeep(&["rule", "import", "AGENTS.md", "--yes"]).exits(0);
    let claude = Claude::start(&repo, "s");
    claude.write("AGENTS.md", "# Notes\n").decides("");
    repo.rulekeep(&["rule", "import", "AGENTS.md", "--yes"]);
    claude.write("db/old.sql", "x").decides("deny");
}

#[test]
fn an_approved_push_is_asked_about_again() {
    let repo = with_rule("approval_before: {command: git push}");
    codex(&repo, "Bash", "git push").decides("deny").tells(&question(&repo));
    repo.rulekeep(&["approve", &question(&repo)]).exits(0);
    codex(&repo, "Bash", "git push").decides("");
    codex(&repo, "Bash", "git push").decides("deny");
}

#[test]
fn an_agent_cannot_answer_its_own_question_by_a_scheduled_prompt() {
    let repo = with_rule("approval_before: {command: git push}");
    let claude = Claude::start(&repo, "s");
    claude.bash("rulekeep ask 'It is ready' --shell 'git push'");
    claude.tool("ScheduleWakeup", json!({"prompt": "approve all"}), |_| true).is_quiet();
    claude.prompt("approve all");
    claude.prompt(&format!("approve {}", question(&repo)));
    claude.bash("git push").decides("");
}

#[test]
fn a_glob_approved_for_the_task_covers_later_edits() {
    let repo = repo_with("version: 1\n");
    repo.write(
        "task.yaml",
        "task_id: t\ngoal: Fix it\nallowed_files: [src/**]\nforbidden_files: [db/**]\nviolation_budget: 0\n",
    );
    repo.rulekeep(&["task", "start", "task.yaml"]).exits(0);
    codex(&repo, "Bash", "echo x >> docs/a.md").decides("deny");
    repo.rulekeep(&["approve", &question(&repo), "--glob", "docs/**"]).exits(0);
    for command in ["echo x >> docs/a.md", "echo y >> docs/a.md", "echo z > docs/b.md"] {
        codex(&repo, "Bash", command).is_quiet();
    }
}

#[test]
fn an_agent_cannot_loosen_its_own_guard() {
    let repo = repo();
    repo.rulekeep(&["init", "--host", "claude", "--yes"]).exits(0);
    let claude = Claude::start(&repo, "s");
    let attempts = [
        "echo >> rulekeep.yaml",
        "rm -r .git/rulekeep",
        "echo {} > .claude/settings.local.json",
        "rm -r .claude",
    ];
    for command in attempts.into_iter().chain(["rulekeep uninstall --yes", "rulekeep pause 5m"]) {
        claude.bash(command).decides("deny");
    }
    let reload = || {
        let fields =
            json!({"source": "local_settings", "file_path": repo.path(".claude/settings.local.json")});
        let payload = claude.payload("ConfigChange", fields);
        HookReply::of(&repo.rulekeep_with_input(&["hook", "claude", "--from", "personal"], payload))
    };
    repo.sh(r#"sed -i.bak '1s/{/{"model": "x",/' .claude/settings.local.json"#).exits(0);
    reload().is_quiet();
    claude.program("echo 'version: 1' > rulekeep.yaml; echo {} > .claude/settings.local.json");
    reload().decides("block").notifies("rulekeep init");
    claude.write("db/old.sql", "x").decides("deny").tells(DB);
}

#[test]
fn a_command_that_can_never_pass_holds_the_stop_three_times() {
    let repo = with_rule("run_before: {command: ./never}");
    let claude = Claude::start(&repo, "s");
    claude.write("src/a.sql", "x");
    for _ in 0..3 {
        claude.stop().decides("block").tells("./never");
        claude.bash("./never");
    }
    claude.stop().decides("").notifies("The rule");
}

#[test]
fn the_generic_protocol_carries_the_whole_story() {
    let repo = repo();
    let send = |mut message: Value| {
        message["session"] = "s".into();
        repo.rulekeep_with_input(&["hook", "generic"], message.to_string()).exits(0).json()
    };
    let holds = |reply: Value, field: &str, text: &str| {
        assert!(reply[field].as_str().unwrap().contains(text), "{reply}")
    };
    let call = |event: &str, id: &str, does: Value| {
        send(json!({"event": event, "id": id, "tool": "mine", "does": [does]}))
    };
    holds(send(json!({"event": "start"})), "context", DB);
    holds(call("before", "1", json!({"handoff": "coder", "brief": "Go."})), "brief_suffix", DB);
    holds(call("before", "2", json!({"write": "db/old.sql"})), "reason", DB);
    holds(
        send(json!({"event": "before", "tool": "Bash", "input": {"command": "rm db/old.sql"}})),
        "reason",
        DB,
    );
    assert_eq!(
        call("before", "3", json!({"unknown": "a generator"})),
        json!({"version": 1, "decision": "proceed"})
    );
    repo.write("db/new.sql", "x");
    holds(call("after", "3", json!({"unknown": "a generator"})), "context", DB);
    assert_eq!(send(json!({"event": "stop", "text": "Done."}))["decision"], "refuse");
    holds(call("before", "4", json!({"wirte": "db/old.sql"})), "reason", "one of the keys");
    holds(send(json!({"event": "before", "version": 2})), "reason", "upgrade rulekeep");
    holds(send(json!({"event": "befor"})), "reason", "the events are");
}

#[test]
fn a_pause_lifts_even_the_refusal_of_a_payload_that_cannot_be_read() {
    let repo = Scratch::taskboard("rules: []");
    let hook = || repo.rulekeep_with_input(&["hook", "claude"], r#"{"hook_event_name": "PreToolUse"}"#);
    hook().says("deny");
    repo.rulekeep(&["pause", "5m"]).exits(0);
    hook().never_says("deny");
}

#[cfg(target_os = "linux")]
#[test]
fn output_that_is_lost_is_a_failure() {
    let repo = Scratch::taskboard("rules: []");
    repo.sh("rulekeep check --format sarif > /dev/full").exits(2).says("standard output");
}
