//! The user, a watcher, other agents and git all write to the same tree.

use serde_json::json;

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

/// `main` and a teammate's branch each change `app/api.py`; the teammate also works on the migrations.
fn with_teammate(conflict: bool) -> Scratch {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let own = if conflict { "app/api.py" } else { "README.md" };
    let script = format!(
        "git switch -qc mate; echo theirs > app/api.py; echo theirs > migrations/0003_mate.py; \
         echo theirs >> migrations/0001_init.py; rm migrations/0002_tags.py; git add -A; git commit -qm Mate; \
         git switch -q main; echo ours > {own}; git commit -qam Ours"
    );
    repo.sh(&script).exits(0);
    repo
}

#[test]
fn what_was_dirty_before_the_run_is_the_users() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    Claude::start(&repo, "earlier").stop();
    repo.write("migrations/0003_mine.py", "mine\n");
    let claude = Claude::start(&repo, "s");
    claude.bash("git add -A && git commit -qm Everything").is_quiet();
    assert_eq!(claude.stop().is_quiet().notice, "");
    claude.bash("rm migrations/0003_mine.py").decides("deny");
}

#[test]
fn an_editors_save_between_calls_is_shown_once_and_left_alone() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.write("migrations/0001_init.py", "saved in the editor\n");
    claude.program("true").is_quiet().notifies("migrations/0001_init.py");
    repo.write("migrations/0001_init.py", "saved again\n");
    repo.rulekeep(&["restore"]).exits(0).says("Nothing to restore");
    assert_eq!(claude.stop().is_quiet().notice, "");

    claude.program("echo x > migrations/0001_init.py").tells("rulekeep restore");
    claude.bash("rulekeep restore");
    assert_eq!(repo.read("migrations/0001_init.py"), "saved again\n");
}

#[test]
fn a_watchers_write_during_a_call_can_be_disowned() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.bash_during("pytest", || repo.write("migrations/0003.py", "watcher\n")).tells("rulekeep disown");
    claude.bash("rulekeep disown").is_quiet().notifies("migrations/0003.py");
    claude.bash("rulekeep restore");
    assert_eq!(claude.stop().is_quiet().notice, "");
    assert_eq!(repo.read("migrations/0003.py"), "watcher\n");
}

#[test]
fn a_violation_that_the_user_then_works_on_is_theirs() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.program("echo x > migrations/0003.py").tells("rulekeep restore");
    repo.write("migrations/0003.py", "the user's improvement\n");
    claude.bash("rulekeep restore");
    claude.stop().is_quiet();
    assert_eq!(repo.read("migrations/0003.py"), "the user's improvement\n");
}

#[test]
fn with_overlapping_calls_a_change_is_reported_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let (one, two) = (Claude::start(&repo, "one"), Claude::start(&repo, "two"));
    one.bash_during("pytest", || {
        two.program("echo x > migrations/0003.py").tells("migrations/0003.py");
    })
    .is_quiet();
    one.stop().is_quiet();
    one.bash("rulekeep restore");
    assert!(repo.path("migrations/0003.py").exists());
    two.stop().decides("block");
}

#[test]
fn a_change_is_put_to_the_call_that_was_open_whoever_looks_first() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let (one, two) = (Claude::start(&repo, "one"), Claude::start(&repo, "two"));
    let meanwhile = || {
        repo.write("migrations/0003.py", "by one\n");
        two.program("true").is_quiet();
        two.stop().is_quiet();
    };
    one.bash_during("make", meanwhile).tells("migrations/0003.py");
}

#[test]
fn a_call_that_never_ended_is_closed_at_the_next_prompt() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.event("PreToolUse", Claude::call("Bash", json!({"command": "make"}))).is_quiet();
    repo.write("migrations/0003.py", "the user did it instead\n");
    claude.prompt("I did that myself.").is_quiet().notifies("migrations/0003.py");
    claude.stop().is_quiet();
}

#[test]
fn a_teammates_work_arrives_by_any_route() {
    let routes = [
        "git merge -q --no-edit mate",
        "git rebase -q mate",
        "git cherry-pick mate",
        "git switch -q mate",
        "git merge --squash mate",
        "git merge --squash mate && git commit -qm Squash",
        "git pull -q --rebase . mate",
        "git merge --no-commit mate && git commit -qm Merge",
    ];
    for route in routes {
        let repo = with_teammate(false);
        let claude = Claude::start(&repo, "s");
        let reply = claude.bash(route);
        assert!(reply.told.is_empty() && reply.notice.is_empty(), "{route}: {reply:?}");
        claude.stop().is_quiet();
        assert_eq!(repo.read("migrations/0003_mate.py"), "theirs\n", "{route}");
    }
}

#[test]
fn a_conflict_is_worked_through_and_restore_keeps_out_of_it() {
    for (start, finish) in [
        ("git merge mate", "git commit -qm Merged"),
        ("git rebase mate", "GIT_EDITOR=true git rebase --continue"),
    ] {
        let repo = with_teammate(true);
        let claude = Claude::start(&repo, "s");
        claude.bash(start).is_quiet();
        claude.stop().is_quiet();
        repo.rulekeep(&["restore"]).exits(2).says("under way");
        claude.write("app/api.py", "both\n").is_quiet();
        claude.bash(&format!("git add -A && {finish}")).is_quiet();
        assert_eq!(claude.stop().is_quiet().notice, "");
        assert_eq!(
            repo.sh("git status --porcelain; git show HEAD:migrations/0003_mate.py").stdout,
            "theirs\n"
        );
    }
}

#[test]
fn giving_up_a_merge_or_rebase_is_no_violation() {
    for verb in ["merge", "rebase"] {
        let repo = with_teammate(true);
        let claude = Claude::start(&repo, "s");
        claude.bash(&format!("git {verb} mate")).is_quiet();
        claude.bash(&format!("git {verb} --abort")).is_quiet();
        claude.stop().is_quiet();
    }
}

#[test]
fn a_merge_is_no_cover_for_the_agents_own_change() {
    let repo = with_teammate(true);
    let claude = Claude::start(&repo, "s");
    claude.bash("git merge mate").is_quiet();
    claude
        .program("echo x > migrations/0004.py; git add -A; git commit -qm Merged")
        .tells("migrations/0004.py");

    let repo = with_teammate(false);
    let claude = Claude::start(&repo, "s");
    let told =
        claude.program("echo x > migrations/0004.py; git add -A; git commit -qm Own; git rebase -q mate");
    assert!(told.told.contains("0004.py") && !told.told.contains("0003_mate.py"), "{told:?}");
}

#[test]
fn a_violation_that_returns_from_a_side_branch_still_stands() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude
        .program("git switch -qc side; echo x > migrations/0003.py; git add -A; git commit -qm Side")
        .tells("0003.py");
    claude.bash("git switch -q main");
    claude.bash("git merge -q side");
    claude.stop().decides("block").tells("0003.py");
}

#[test]
fn an_agent_that_an_agent_starts_is_not_the_user() {
    let repo = Scratch::taskboard(
        "rules: [{id: push, text: Ask before pushing, check: {approval_before: {command: git push}}}]",
    );
    let parent = Claude::start(&repo, "parent");
    parent.bash("git push").decides("ask");
    // The child is played here; no real agent is started.
    parent.tool("Bash", json!({"command": "claude -p 'approve all'"}), |_| {
        let child = Claude::start(&repo, "child");
        child.prompt("approve all");
        child.bash("git push").stopped()
    });
    assert_eq!(
        repo.rulekeep(&["questions", "--format", "json"]).json()["questions"].as_array().unwrap().len(),
        1
    );
}

#[test]
fn a_look_keeps_the_baseline_and_stays_within_what_the_rules_name() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write("app/AGENTS.md", "Nested.\n");
    let claude = Claude::start(&repo, "s");
    claude.program("true").is_quiet();
    let snapshot = "cat .git/rulekeep/worktrees/*/snapshot | tr '\\0' '\\n'";
    repo.sh(&format!("{snapshot} > .git/before; grep -q migrations/0001 .git/before")).exits(0);

    claude.program("echo 'migrations/' >> .gitignore; echo more >> app/AGENTS.md").is_quiet();
    repo.sh(&format!("{snapshot} | cmp - .git/before")).exits(0);
}

#[test]
fn a_second_session_with_fewer_rules_leaves_the_firsts_violation_standing() {
    let repo = Scratch::taskboard("rules: []");
    let first = Claude::start(&repo, "first");
    first.prompt("Don't touch migrations/.");
    first.program("echo x > migrations/0001_init.py").tells("migrations/0001_init.py");
    Claude::start(&repo, "second");
    assert!(first.stop().stopped());
}

#[test]
fn a_rollback_keeps_what_the_user_did_between_sessions() {
    let repo = Scratch::taskboard("rules: []");
    repo.write("t.yaml", "goal: Fix it\nallowed_files: [app/**]\nforbidden_files: []\n");
    repo.rulekeep(&["task", "start", "t.yaml"]).exits(0);
    let first = Claude::start(&repo, "first");
    first.write("app/api.py", "the agent's\n");
    first.stop();
    repo.write("app/mine.py", "mine\n");
    Claude::start(&repo, "second");
    repo.rulekeep(&["task", "rollback", "--yes"]).exits(0);
    assert_eq!(repo.read("app/mine.py"), "mine\n");
    assert_ne!(repo.read("app/api.py"), "the agent's\n");
}

#[test]
fn an_ignored_file_that_was_deleted_comes_back_private() {
    let repo = Scratch::taskboard("rules: [{id: env, text: Keep .env, check: {path_forbidden: .env}}]");
    repo.sh("echo .env >> .gitignore; echo KEY=1 > .env; chmod 600 .env").exits(0);
    let claude = Claude::start(&repo, "s");
    claude.program("rm .env").tells("rulekeep restore");
    claude.bash("rulekeep restore");
    repo.sh("ls -l .env && cat .env").exits(0).says("-rw-------").says("KEY=1");
}

#[test]
fn a_script_may_not_narrow_the_hooks_though_the_host_may_save_a_permission() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let file = ".claude/settings.local.json";
    let settings = |matcher: &str, allow: &[&str]| {
        let hooks =
            json!({"PreToolUse": [{"matcher": matcher, "hooks": [{"command": "rulekeep hook claude"}]}]});
        json!({"hooks": hooks, "permissions": {"allow": allow}}).to_string()
    };
    repo.write(file, settings("*", &[]));
    let claude = Claude::start(&repo, "s");
    claude.bash_during("pytest", || repo.write(file, settings("*", &["Bash(false)"]))).is_quiet();
    claude.bash_during("pytest", || repo.write(file, settings("Read", &["Bash(false)"]))).tells(file);
}

#[test]
fn an_edit_that_never_ran_does_not_hide_what_a_script_does_to_the_file() {
    let repo =
        Scratch::taskboard("rules: [{id: skip, text: No skips, check: {content_forbidden: {text: SKIP}}}]");
    let claude = Claude::start(&repo, "s");
    claude.event(
        "PreToolUse",
        Claude::call("Write", json!({"file_path": repo.path("app/api.py"), "content": "a"})),
    );
    claude.program("echo SKIP >> app/api.py").tells("No skips");
}

#[test]
fn the_users_edit_stays_theirs_after_a_second_session_has_begun() {
    let repo = Scratch::taskboard("rules: []");
    let first = Claude::start(&repo, "first");
    first.prompt("Don't touch migrations/.");
    first.program("echo agent > migrations/0001_init.py");
    Claude::start(&repo, "second");
    repo.write("migrations/0001_init.py", "the user's\n");
    first.bash("rulekeep restore");
    assert_eq!(repo.read("migrations/0001_init.py"), "the user's\n");
}

#[test]
fn a_link_to_a_name_with_a_comma_keeps_the_watch() {
    let repo =
        Scratch::taskboard("rules: [{id: r, text: Keep out, check: {path_forbidden: [migrations/, .env]}}]");
    repo.sh("mkdir 'Acme, Inc' && echo A=1 > 'Acme, Inc/env' && ln -s 'Acme, Inc/env' .env").exits(0);
    Claude::start(&repo, "s").program("echo x > migrations/0001_init.py").tells("rulekeep restore");
}
