//! The life of a task.

use serde_json::json;

use crate::check::{check, shop};
use crate::support::{Claude, Scratch};

fn started(more: &str) -> Scratch {
    let repo = shop(more);
    repo.rulekeep(&["task", "start", "../task.yaml"]).exits(0);
    repo
}

#[test]
fn from_a_starter_to_the_archive_and_through_ci() {
    let repo = shop("");
    repo.sh("echo 'test:;@grep -q fixed app/routes/login.py' >Makefile && git add -A && git commit -qm Make && git switch -qc work").exits(0);
    repo.rulekeep(&["task", "new", "login", "--goal", "Fix: \"login\"", "--allow", "app/**/login*.py"])
        .exits(0);
    repo.rulekeep(&["task", "new", "login"]).exits(2).says("exists already");
    repo.rulekeep(&["task", "new", "../x"]).exits(2);
    let contract = repo.rulekeep(&["task", "show", "login", "--format", "json"]).exits(0).json();
    assert_eq!((&contract["goal"], &contract["warnings"]), (&json!("Fix: \"login\""), &json!([])));
    assert_eq!(contract["forbidden_files"], json!(["migrations/**", "scripts/**"]));
    let file = ".rulekeep/tasks/login.yaml";
    repo.write(
        file,
        repo.read(file)
            .replace("\"make test\"", "\"grep -q fixed app/routes/login.py\", The form shows no error"),
    );

    repo.rulekeep(&["task", "start", file]).exits(0);
    repo.rulekeep(&["task", "start", "../task.yaml"]).exits(2).says("task login is active");
    repo.rulekeep(&["task", "verify"]).exits(1).says("exited with 1");
    repo.rulekeep(&["task", "close"]).exits(1);
    repo.write("app/routes/login.py", "fixed");
    repo.rulekeep(&["task", "close"]).exits(1).says("app/routes/login.py has changed since");
    repo.rulekeep(&["task", "verify"]).exits(0).says("Must be true: The form shows no error");
    repo.sh("git add -A && git commit -qm Fix").exits(0);
    assert_eq!(repo.rulekeep(&["task", "status", "--format", "json"]).json()["verified"], "passed");
    repo.rulekeep(&["task", "close"]).exits(0);

    assert!(
        repo.read(".rulekeep/closed/login/contract.yaml").contains("# One sentence")
            && !repo.path(file).exists()
    );
    repo.rulekeep(&["task", "status"]).exits(0).says("No task is active");
    repo.sh("git add -A && git commit -qm Close && test -z \"$(git for-each-ref refs/rulekeep)\"").exits(0);
    assert_eq!(check(&repo, &["--base", "main"], 0)["tasks"], json!(["login"]));
}

#[test]
fn what_was_dirty_before_is_the_users_and_what_is_committed_since_is_not() {
    let repo = shop("");
    repo.sh(
        "echo a >>scripts/release.sh; git add -A; echo b >>scripts/release.sh; echo x >migrations/mine.sql",
    )
    .exits(0);
    repo.rulekeep(&["task", "start", "../task.yaml"]).exits(0).says("2 files");
    repo.sh("git gc -q --prune=now").exits(0);
    assert_eq!(check(&repo, &[], 0)["findings"], json!([]));
    repo.sh("echo x >>migrations/1.sql; git add -A; git commit -qm All").exits(0);
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/1.sql"]));
    repo.write("migrations/mine.sql", "edited");
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/1.sql", "migrations/mine.sql"]));
}

#[test]
fn what_arrives_from_upstream_is_not_the_tasks_and_what_it_pushes_is() {
    for pull in ["--no-rebase", "--rebase"] {
        let repo = shop("");
        repo.sh(
            "git clone -q --bare . ../hub && git remote add origin ../hub && git clone -q ../hub ../mate",
        )
        .exits(0);
        repo.rulekeep(&["task", "start", "../task.yaml"]).exits(0);
        repo.sh("cd ../mate && echo x >migrations/2.sql && git add -A && git commit -qm Mate && git push -q")
            .exits(0);
        repo.sh(&format!("echo x >>scripts/release.sh && git commit -qam Own && git pull -q {pull} origin main && git push -q origin main")).exits(0);
        assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["scripts/release.sh"]), "{pull}");
        repo.rulekeep(&["task", "rollback", "--yes"]).exits(0);
        assert_eq!(
            (repo.read("migrations/2.sql"), repo.read("scripts/release.sh")),
            ("x\n".into(), "scripts/release.sh".into())
        );
    }
}

#[test]
fn with_no_budget_the_helper_blocks_until_it_is_approved_or_undone() {
    let repo = started("violation_budget: 0");
    let agent = Claude::start(&repo, "s");
    agent.write("app/email.py", "x").decides("ask");
    repo.write("app/email.py", "x");
    check(&repo, &[], 1);
    repo.rulekeep(&["approve", "q1"]).exits(0);
    assert_eq!(check(&repo, &[], 0)["off_scope"], json!([]));

    repo.write("app/db.py", "x");
    repo.rulekeep(&["task", "verify"]).exits(1).says("q2");
    repo.rulekeep(&["reject", "q2"]).exits(0);
    agent.write("app/db.py", "y").decides("deny").tells("Back off");
    repo.rulekeep(&["check"]).exits(1).says("Back off: undo");
    repo.sh("git restore app/db.py").exits(0);
    check(&repo, &[], 0);
}

#[test]
fn an_approved_glob_grows_the_contract_into_the_archive() {
    let repo = started("violation_budget: 0");
    repo.sh("rulekeep ask 'The fix needs a note' --glob 'docs/**' && rulekeep approve q1 && mkdir docs && echo x >docs/a.md").exits(0);
    assert_eq!(repo.rulekeep(&["task", "show", "--format", "json"]).json()["allowed_files"][2], "docs/**");
    repo.rulekeep(&["task", "close"]).exits(0);
    let report = check(&repo, &["--base", "main"], 0);
    assert_eq!(
        (&report["claims"][0]["what"], &report["claims"][0]["by"]),
        (&json!("changes to docs/**"), &json!("dev"))
    );
}

#[test]
fn a_command_must_end_in_time_and_print_what_it_should() {
    let repo = started(
        "acceptance_criteria: ['sleep 60 & echo $! >../pid; wait', {run: echo 2.0, prints: '2.1'}, no-such-tool]",
    );
    let ran = repo.rulekeep(&["task", "verify", "--timeout", "1"]).exits(1);
    ran.says("was stopped after 1 s").says("did not print `2.1`").says("was not found");
    repo.sh(
        "for _ in $(seq 50); do ps -o stat= -p $(cat ../pid) | grep -qv Z || exit 0; sleep 0.1; done; exit 1",
    )
    .exits(0);
}

#[test]
fn a_commands_own_output_spoils_no_pass_and_its_edits_do() {
    let repo = started("acceptance_criteria: ['echo $RANDOM$$ >tests/test_login_report.py']");
    repo.sh("mkdir tests && rulekeep task verify && rulekeep task verify && rulekeep task close").exits(0);
    let repo = started("acceptance_criteria: ['echo formatted >app/routes/login.py']");
    repo.rulekeep(&["task", "verify"]).exits(1).says("has changed since");
    repo.rulekeep(&["task", "verify"]).exits(0);
}

#[test]
fn a_narrowed_test_target_is_reported() {
    let repo = Scratch::repo(&[
        ("Makefile", "test:\n\tfalse\n"),
        ("package.json", r#"{"scripts": {"test": "a"}}"#),
        ("ci.sh", "false"),
    ]);
    repo.write(
        "../t.yaml",
        "{forbidden_files: [], allowed_files: '**', acceptance_criteria: [make test, npm test, bash ci.sh]}",
    );
    repo.rulekeep(&["task", "start", "../t.yaml"]).exits(0);
    repo.write("package.json", r#"{"version": "2", "scripts": {"test": "a"}}"#);
    repo.rulekeep(&["check"]).never_says("definition");
    for (path, text) in [
        ("Makefile", "test:\n\ttrue\n"),
        ("package.json", r#"{"scripts": {"test": "b"}}"#),
        ("ci.sh", "true"),
    ] {
        repo.write(path, text);
        repo.rulekeep(&["check"])
            .exits(0)
            .says(&format!("changes {path}, which is the definition of the required command"));
    }
}

#[test]
fn rollback_shows_its_plan_restores_the_baseline_and_saves_the_rest() {
    let repo = shop("rollback_plan: Redeploy the old tag.");
    let state =
        "git status --short --untracked-files=all -- . ':!.rulekeep'; git diff; git diff --cached; ls -R";
    let before = repo
        .sh(&format!("echo a >>README.md; git add -A; echo b >>README.md; echo mine >notes; {state}"))
        .exits(0)
        .stdout;
    repo.rulekeep(&["task", "start", "../task.yaml"]).exits(0);
    let work = "echo c >>README.md; rm notes app/db.py; mkdir -p app/db.py new/deep; echo x | tee app/db.py/a new/deep/a app/email.py
        git add README.md new; chmod +x scripts/release.sh; ln -s README.md link";
    repo.sh(work).exits(0);

    repo.rulekeep(&["task", "rollback"])
        .exits(0)
        .says("Redeploy the old tag.")
        .says("remove  new/deep/a")
        .says("Nothing was changed");
    let done = repo.rulekeep(&["task", "rollback", "--yes", "--format", "json"]).exits(0).json();
    assert_eq!(repo.sh(state).stdout, before);
    let saved = done["saved"].as_str().unwrap();
    assert_eq!(
        repo.sh(&format!("git gc -q --prune=now; git show {saved}:app/email.py {saved}:new/deep/a")).stdout,
        "x\nx\n"
    );
    repo.rulekeep(&["task", "abandon"]).exits(2).says("no task is active");
}

#[test]
fn rollback_leaves_the_users_edits_and_refuses_during_a_merge() {
    let repo = started("");
    let agent = Claude::start(&repo, "s");
    agent.program("echo x >app/routes/login.py");
    repo.write("README.md", "the user's");
    agent.program("true");
    repo.write(".git/MERGE_HEAD", repo.sh("git rev-parse HEAD").stdout);
    repo.rulekeep(&["task", "rollback", "--yes"]).exits(2).says("a merge is under way");
    repo.sh("rm .git/MERGE_HEAD && rulekeep task rollback --yes")
        .exits(0)
        .says("README.md: it changed outside any agent's call");
    assert_eq!(
        (repo.read("README.md"), repo.read("app/routes/login.py")),
        ("the user's".into(), "app/routes/login.py".into())
    );
}

#[test]
fn each_worktree_has_its_own_task_and_abandon_keeps_the_work() {
    let repo = started("");
    repo.write("../other.json", "{\"forbidden_files\": []}");
    repo.sh("git worktree add -q ../second && cd ../second && rulekeep task start ../task.yaml")
        .exits(2)
        .says("another worktree");
    repo.sh("cd ../second/app && rulekeep task start ../../other.json && rulekeep task status")
        .exits(0)
        .says("Task other");
    repo.write("app/db.py", "kept");
    repo.rulekeep(&["task", "abandon"]).exits(0).says("login-401");
    assert_eq!(repo.read("app/db.py"), "kept");
}

#[test]
fn an_agent_may_run_its_own_steps_undisturbed() {
    let repo = shop("acceptance_criteria: ['true']");
    let agent = Claude::start(&repo, "s");
    assert!(!agent.bash("rulekeep task start ../task.yaml").stopped());
    agent.write(".rulekeep/tasks/login-401.yaml", "goal: x").decides("deny");
    agent.bash("rulekeep task abandon").decides("deny");
    agent.write("app/routes/login.py", "fixed").is_quiet();
    agent.bash("rulekeep task verify && rulekeep task close").is_quiet();
    assert!(repo.path(".rulekeep/closed/login-401/report.json").exists() && !agent.stop().stopped());
}

#[test]
fn ignored_files_count_where_a_glob_is_aimed_at_them() {
    let repo = Scratch::repo(&[
        (".gitignore", ".env\ndist/\n*.log\n"),
        (".env", "KEY=hunter2"),
        ("dist/a.js", "a"),
        ("db/1.sql", "a"),
    ]);
    repo.write(
        "../t.yaml",
        "{allowed_files: app/, forbidden_files: [.env, dist/**, db/**], violation_budget: 0}",
    );
    repo.rulekeep(&["task", "start", "../t.yaml"]).exits(0);
    repo.sh("touch .env db/run.log other.log && ! grep -r hunter2 .git").exits(0);
    assert_eq!(check(&repo, &[], 0)["findings"], json!([]));
    repo.sh("echo x >>.env; mv dist/a.js dist/b.js").exits(0);
    let report = check(&repo, &[], 1);
    assert_eq!(
        (&report["forbidden"], &report["off_scope"]),
        (&json!([".env", "dist/a.js", "dist/b.js"]), &json!([]))
    );
}

#[test]
fn an_older_branch_and_untracked_work_are_not_the_tasks() {
    let repo = shop("violation_budget: 0");
    let before = "git switch -qc mate && echo x >migrations/2.sql && git add -A && git commit -qm Mate && git switch -q main
        git init -q nested && mkdir tests && touch tests/test_login.py";
    repo.sh(&format!("{before} && rulekeep task start ../task.yaml && git merge -q mate")).exits(0);
    let report = check(&repo, &[], 0);
    assert_eq!((&report["findings"], &report["warnings"]), (&json!([]), &json!([])));
    let side = "git switch -qc side && echo y >migrations/3.sql && git add migrations && git commit -qm Own";
    repo.sh(&format!("{side} && git switch -q main && git merge -q side")).exits(0);
    assert_eq!(check(&repo, &[], 1)["forbidden"], json!(["migrations/3.sql"]));
}

#[test]
fn a_slip_that_is_undone_unseen_is_no_new_slip() {
    let repo = started("");
    let claude = Claude::start(&repo, "s");
    claude.bash("echo more >> README.md").tells("off scope");
    claude.program("git checkout -q README.md").is_quiet();
    claude.stop().is_quiet();
}

#[test]
fn a_warning_on_a_call_that_another_rule_refuses_is_not_counted_as_a_refusal() {
    let repo = started("");
    Claude::start(&repo, "s").bash("echo more | tee README.md scripts/release.sh").decides("deny");
    repo.rulekeep(&["report"]).exits(0).says("contract.forbidden");
    let report = repo.rulekeep(&["report", "--format", "json"]).exits(0).json();
    let rules = report["rules"].as_array().unwrap().iter();
    let refusing: Vec<_> = rules.filter(|rule| rule["refused"] != 0).map(|rule| &rule["id"]).collect();
    assert_eq!(refusing, ["contract.forbidden"]);
}

#[test]
fn a_task_whose_worktree_is_gone_can_be_started_again() {
    let repo = Scratch::repo(&[("t.yaml", "goal: Fix it\nforbidden_files: []\n")]);
    repo.sh("git worktree add -q ../side && cd ../side && rulekeep task start t.yaml").exits(0);
    repo.rulekeep(&["task", "start", "t.yaml"]).exits(2).says("another worktree");
    repo.sh("git worktree remove --force ../side").exits(0);
    repo.rulekeep(&["task", "start", "t.yaml"]).exits(0);
}

#[test]
fn every_line_of_a_verification_script_counts() {
    let brief =
        "# Fix it\n\n**Files:** `a.py`\n\n## Verification\n\n```bash\ntest -f absent\nstat a.py\n```\n";
    let repo = Scratch::repo(&[("t.md", brief), ("a.py", "")]);
    repo.rulekeep(&["task", "start", "t.md"]).exits(0);
    repo.rulekeep(&["task", "verify"]).exits(1);
}

#[test]
fn a_follow_up_that_a_change_proposes_does_not_widen_it() {
    let contract = "goal: Fix it\nallowed_files: [a.py]\nforbidden_files: []\nviolation_budget: 0\n";
    let repo = Scratch::repo(&[(".rulekeep/tasks/t.yaml", contract), ("a.py", "")]);
    let script = "git switch -qc work && rulekeep task start .rulekeep/tasks/t.yaml \
        && rulekeep deviate --rule 1 --description Big --follow-up && rulekeep task verify && rulekeep task close \
        && echo x > b.py && git add -A && git commit -qm Work";
    repo.sh(script).exits(0);
    repo.rulekeep(&["check", "--base", "main"]).exits(1).says("b.py");
}

#[test]
fn a_rollback_does_not_carry_one_branchs_files_to_another() {
    let repo = Scratch::repo(&[("t.yaml", "goal: Fix it\nforbidden_files: []\n")]);
    repo.sh("git switch -qc work && touch a.py && git add a.py && git commit -qm A").exits(0);
    repo.sh("rulekeep task start t.yaml && git switch -q main").exits(0);
    repo.rulekeep(&["task", "rollback", "--yes"]).exits(2).says("Switch back");
}
