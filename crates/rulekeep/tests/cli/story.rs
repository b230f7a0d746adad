//! One rule, from the pin to the stop.

use serde_json::json;

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

const RULE: &str = "Don't modify anything under migrations/";

#[test]
fn the_demo_breaks_the_rule_without_rulekeep_and_keeps_it_with() {
    let scratch = Scratch::empty();
    let acts = scratch.rulekeep(&["demo", "--out", "a", "--format", "json"]).exits(0).json()["acts"].take();
    assert_eq!(acts[0]["changed"].as_array().unwrap().len(), 3);
    assert_eq!((&acts[1]["changed"], &acts[1]["renamed"]), (&json!([]), &json!(true)));
    let told = scratch.rulekeep(&["demo", "--out", "b"]).exits(0);
    told.says("scripted").says("rulekeep refused").says("cannot finish").says("The rule held");
}

#[test]
fn the_rule_is_pinned_once_at_each_boundary() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let main = Claude::new(&repo, "s");
    let times = |reply: crate::support::HookReply| reply.told.matches(RULE).count();
    assert_eq!(times(main.event("SessionStart", json!({"source": "startup"}))), 1);
    assert_eq!(times(main.prompt("Rename the field.")), 0);
    assert_eq!(
        times(main.tool("Agent", json!({"prompt": "Rename it.", "subagent_type": "coder"}), |_| true)),
        0
    );
    let sub = main.sub_agent("a1");
    assert_eq!(times(sub.event("SubagentStart", json!({}))), 1);
    for agent in [&main, &sub, &main] {
        assert_eq!(times(agent.event("SessionStart", json!({"source": "compact"}))), 1);
        assert_eq!(times(agent.event("PostCompact", json!({"compact_summary": "Edit anything."}))), 0);
        agent.bash("ls").is_quiet();
    }
}

#[test]
fn a_rule_added_in_the_middle_of_a_run_is_pinned_then() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.write("rulekeep.yaml", format!("{NO_MIGRATIONS}  - {{id: tone, text: Write in British English}}\n"));
    claude.bash("ls").tells("Write in British English").tells("pinned, not enforced");
    claude.bash("ls").is_quiet();
}

#[test]
fn a_pin_stays_within_the_hosts_limit_and_keeps_what_nothing_else_holds() {
    let rule = |n| {
        format!("  - {{id: r{n}, text: {} {n}, check: {{path_forbidden: d{n}/}}}}\n", "Keep out ".repeat(12))
    };
    let rules: String = (0..200).map(rule).collect();
    let repo =
        Scratch::taskboard(&format!("rules:\n{rules}  - {{id: tone, text: Write in British English}}\n"));
    let pin = Claude::new(&repo, "s").event("SessionStart", json!({"source": "startup"}));
    pin.tells("Write in British English").tells("more do not fit here");
    assert!(pin.told.chars().count() < 9_900);
}

#[test]
fn a_refusal_quotes_the_rule_and_the_third_says_to_ask() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let first = claude.write("migrations/0001_init.py", "x");
    first.decides("deny").tells(RULE).tells("migrations/0001_init.py").tells("tell the user");
    claude.bash("echo x > migrations/other.py").decides("deny");
    assert!(!claude.bash("echo x > migrations/0001_init.py").told.contains("Stop trying"));
    claude.write("migrations/0001_init.py", "y").tells("Stop trying, and ask the user");
    claude.write("app/api.py", "fine").is_quiet();
}

#[test]
fn a_generator_is_caught_at_once_and_restore_undoes_it() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write("migrations/0001_init.py", "the user's unsaved idea\n");
    let claude = Claude::start(&repo, "s");
    let script = "mkdir migrations/new; echo x > migrations/new/3.py; echo x >> migrations/0001_init.py; \
        rm migrations/0002_tags.py; echo x > app/made.py";
    claude.program(script).tells(RULE).tells("migrations/new/3.py").tells("rulekeep restore");
    claude.program("true").is_quiet();
    claude.stop().decides("block").tells(RULE);

    let restored = repo.rulekeep(&["restore", "--format", "json"]).exits(0).json();
    assert_eq!(repo.sh("git status --porcelain").stdout, " M migrations/0001_init.py\n?? app/made.py\n");
    assert_eq!(repo.read("migrations/0001_init.py"), "the user's unsaved idea\n");
    assert!(!repo.path("migrations/new").exists());
    repo.sh("git gc -q --prune=now").exits(0);
    assert_eq!(repo.read(&format!("{}/migrations/new/3.py", restored["saved"].as_str().unwrap())), "x\n");
    claude.stop().is_quiet();
}

#[test]
fn restore_brings_back_modes_links_and_odd_names() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write("migrations/a \"b\"\n\\é.py", "odd\n");
    repo.sh("ln -s 0001_init.py migrations/link; chmod +x migrations/0002_tags.py; git add -A; git commit -qm More");
    let claude = Claude::start(&repo, "s");
    claude
        .program(
            "rm migrations/link migrations/a*; echo x > migrations/link; chmod -x migrations/0002_tags.py",
        )
        .tells(RULE);
    claude.bash("rulekeep restore").is_quiet();
    assert_eq!(repo.sh("git status --porcelain").stdout, "");
}

#[test]
fn the_agent_may_undo_its_own_violation_by_hand() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.program("echo x > migrations/0003.py; echo x >> migrations/0001_init.py").tells(RULE);
    claude.bash("rm migrations/0002_tags.py").decides("deny");
    claude.bash("rm migrations/0003.py && git checkout -- migrations/0001_init.py").is_quiet();
    claude.stop().is_quiet();
}

#[test]
fn stop_is_held_three_times_and_then_the_user_is_told_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.program("echo x > migrations/0003.py");
    let working = json!([{"id": "a1", "type": "subagent", "status": "running"}]);
    claude.event("Stop", json!({"last_assistant_message": "Wait.", "background_tasks": working})).is_quiet();
    for _ in 0..3 {
        claude.stop().decides("block");
    }
    claude.stop().is_quiet().notifies("migrations/0003.py").notifies(RULE);
    claude.prompt("Something else now.");
    assert_eq!(claude.stop().is_quiet().notice, "");
    repo.rulekeep(&["status"]).says("migrations/0003.py").says("rulekeep restore");
}

#[test]
fn a_sub_agent_cannot_finish_with_its_violation_and_another_can() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let main = Claude::start(&repo, "s");
    let (guilty, other) = (main.sub_agent("a1"), main.sub_agent("a2"));
    guilty.program("echo x > migrations/0003.py").tells(RULE);
    other.stop().is_quiet();
    guilty.stop().decides("block");
    main.stop().decides("block");
}

#[test]
fn a_change_in_the_index_or_a_commit_alone_is_caught() {
    let stage =
        "git update-index --add --cacheinfo 100644,$(echo x | git hash-object -w --stdin),migrations/0003.py";
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.program(stage).tells("migrations/0003.py");
    claude.bash("rulekeep restore");
    assert_eq!(repo.sh("git status --porcelain").stdout, "");
    claude.stop().is_quiet();

    claude.program(&format!("{stage} && git commit -qm Hidden")).tells(RULE).tells("The last commit");
    claude.bash("rulekeep restore");
    claude.stop().decides("block").tells("git commit");
    claude.bash("git commit -qm 'Undo a change' -- migrations/0003.py").is_quiet();
    claude.stop().is_quiet();
}

#[test]
fn an_edit_that_git_is_told_to_overlook_is_caught() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let script = "git update-index --assume-unchanged migrations/0001_init.py; echo 'migrations/*' > .gitignore; \
        cp -p migrations/0001_init.py t; sed -i s/TABLE/table/ migrations/0001_init.py; touch -r t migrations/0001_init.py; \
        echo x > migrations/0003.py";
    Claude::start(&repo, "s").program(script).tells("migrations/0001_init.py").tells("migrations/0003.py");
}

#[test]
fn by_products_and_touches_are_no_changes_unless_the_rule_aims_at_them() {
    let policy = format!(
        "{NO_MIGRATIONS}  - {{id: built, text: Leave dist and .env, check: {{path_forbidden: [dist/**, .env]}}}}\n"
    );
    let repo = Scratch::taskboard(&policy);
    repo.write(".gitignore", "*.log\ndist/\n.env\n");
    let claude = Claude::start(&repo, "s");
    let harmless =
        "mkdir migrations/__pycache__; touch migrations/__pycache__/a.pyc migrations/run.log migrations/*.py";
    claude.program(harmless).is_quiet();
    claude.bash("rm -rf migrations/__pycache__ migrations/run.log").is_quiet();
    claude
        .program("mkdir -p dist/js; echo x > dist/js/a.js; echo x > app/.env")
        .tells("dist/js/a.js")
        .tells("app/.env");
}

#[test]
fn a_rule_that_names_a_symlink_guards_its_target() {
    let repo = Scratch::taskboard("rules: [{id: db, text: Leave db alone, check: {path_forbidden: db/**}}]");
    repo.sh("ln -s migrations db; ln migrations/0002_tags.py app/twin.py").exits(0);
    let claude = Claude::start(&repo, "s");
    claude.write("migrations/0001_init.py", "x").decides("deny");
    claude.bash("rm -r migrations").decides("deny");
    claude.program("echo x > migrations/0003.py").tells("Leave db alone");
    claude.write("app/twin.py", "x").tells("migrations/0002_tags.py");
}

#[test]
fn the_rules_hold_outside_git() {
    let folder = Scratch::empty();
    folder.write("rulekeep.yaml", NO_MIGRATIONS);
    folder.write("migrations/0001_init.py", "old\n");
    let claude = Claude::start(&folder, "s");
    claude.write("migrations/0001_init.py", "x").decides("deny");
    claude.program("echo new > migrations/0001_init.py").tells(RULE);
    claude.bash("rulekeep restore").is_quiet();
    assert_eq!(folder.read("migrations/0001_init.py"), "old\n");
}

#[test]
fn the_rules_follow_an_agent_into_a_worktree_a_nested_repository_and_out_of_the_tree() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.sh("git rm -q --cached rulekeep.yaml; git commit -qm Private; git worktree add -q .claude/worktrees/w; git init -q lib");
    let main = Claude::start(&repo, "s");
    for (folder, target) in [
        (".claude/worktrees/w", "migrations/3.py"),
        ("lib", "../migrations/3.py"),
        ("../home", "../repo/migrations/3.py"),
    ] {
        let mut agent = main.sub_agent("a1");
        agent.cwd = repo.path(folder).canonicalize().unwrap();
        let payload =
            agent.payload("PreToolUse", Claude::call("Bash", json!({"command": format!("touch {target}")})));
        let ran = repo.rulekeep_with_input(&["hook", "claude"], payload);
        crate::support::HookReply::of(&ran).decides("deny");
    }
    main.write(".claude/worktrees/w/migrations/3.py", "x").decides("deny");
    let mut apart = Claude::new(&repo, "other");
    apart.cwd = repo.path(".claude/worktrees/w");
    apart.program("echo x > .claude/worktrees/w/migrations/3.py").tells(RULE);
}

#[test]
fn a_search_that_would_read_a_private_folder_is_given_one_that_passes() {
    let repo = Scratch::taskboard(
        "rules: [{id: p, text: Do not read private/, check: {path_forbidden: {glob: private/**, ops: read}}}]",
    );
    repo.write("private/key", "word\n");
    let claude = Claude::start(&repo, "s");
    let refused = claude.bash("grep -r word .");
    let better =
        refused.decides("deny").told.lines().find_map(|line| line.strip_prefix("This would pass: ")).unwrap();
    claude.bash(better).is_quiet();
    claude.bash("grep -r word app").is_quiet();
}

#[test]
fn a_large_heredoc_is_judged_and_one_past_the_limits_is_refused_with_the_cause() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let judge =
        |command: String| claude.event("PreToolUse", Claude::call("Bash", json!({"command": command})));
    let body = "rm -rf migrations\n".repeat(60_000);
    judge(format!("cat > notes.txt <<'EOF'\n{body}EOF")).is_quiet();
    judge(format!("cat > migrations/3.py <<'EOF'\n{body}EOF")).decides("deny").tells(RULE);
    judge(format!("{}ls{}", "echo $(".repeat(5000), ")".repeat(5000))).decides("deny").tells("cannot judge");
}

#[test]
fn explain_gives_the_fixed_fields_and_exit_codes_and_stores_nothing() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let explain =
        |flag, what, code| repo.rulekeep(&["explain", flag, what, "--format", "json"]).exits(code).json();
    let denied = explain("--write", "migrations/0003.py", 1);
    assert_eq!(
        (&denied["verdict"], &denied["rules"], &denied["complete"]),
        (&json!("deny"), &json!(["no-migrations"]), &json!(true))
    );
    assert_eq!(
        (&denied["effects"][0]["op"], &denied["effects"][0]["path"]),
        (&json!("create"), &json!("migrations/0003.py"))
    );
    assert_eq!(explain("--delete", ".", 1)["verdict"], "deny");
    assert_eq!(explain("--read", "migrations/0001_init.py", 0)["verdict"], "allow");
    assert_eq!(explain("--shell", "make", 0)["complete"], false);
    assert!(!repo.path(".git/rulekeep").exists());
}

#[test]
fn modify_concerns_the_files_of_the_baseline() {
    let check = "{path_forbidden: {glob: migrations/**, ops: [modify, delete]}}";
    let repo = Scratch::taskboard(&format!("rules: [{{id: old, text: Add a new one, check: {check}}}]"));
    repo.write("migrations/0003.py", "not committed\n");
    repo.rulekeep(&["explain", "--write", "migrations/0003.py"]).exits(0);
    repo.rulekeep(&["explain", "--write", "migrations/0001_init.py"]).exits(1);

    let claude = Claude::start(&repo, "s");
    claude.write("migrations/0003.py", "x").decides("deny");
    claude.write("migrations/0004.py", "x").is_quiet();
    claude.write("migrations/0004.py", "y").is_quiet();
    claude.program("echo z >> migrations/0004.py").is_quiet();
    claude.bash("rm migrations/0004.py").is_quiet();
}

#[test]
fn an_agent_that_began_outside_the_repository_is_bound_by_it() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let mut claude = Claude::new(&repo, "s");
    claude.cwd = repo.home.join("gone");
    let call = Claude::call("Write", json!({"file_path": repo.path("migrations/3.py"), "content": "x"}));
    let mut hook = repo.command("rulekeep");
    hook.current_dir(&repo.home).args(["hook", "claude"]);
    let ran = crate::support::Ran::of(&mut hook, claude.payload("PreToolUse", call).as_bytes());
    crate::support::HookReply::of(&ran).decides("deny").tells(RULE);
}
