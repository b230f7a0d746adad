//! Nothing fails open in silence, and only a human loosens.

use serde_json::json;

use crate::support::{Claude, NO_MIGRATIONS, Scratch};

const NO_RULES: &str = "version: 1\nrules: []\n";

#[test]
fn a_broken_policy_leaves_the_last_good_one_in_force() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.write("rulekeep.yaml", NO_MIGRATIONS.replace("path_forbidden", "path_forbiden"));
    claude
        .write("migrations/3.py", "x")
        .decides("deny")
        .notifies("rulekeep.yaml:6")
        .notifies("path_forbidden");
    assert_eq!(claude.write("app/api.py", "x").is_quiet().notice, "");
    Claude::start(&repo, "next").write("migrations/3.py", "x").decides("deny");
    repo.rulekeep(&["accept"]).exits(2).says("rulekeep.yaml:6");
}

#[test]
fn with_no_good_policy_ever_changes_are_refused_and_reads_pass() {
    let repo = Scratch::taskboard("rules: [oops");
    let claude = Claude::start(&repo, "s");
    claude.write("app/api.py", "x").decides("deny").tells("rulekeep.yaml:");
    claude.bash("make").decides("deny");
    claude.bash("cat app/api.py && git status").is_quiet();
    repo.rulekeep(&["explain", "--write", "a"]).exits(2).says("rulekeep.yaml:");
    repo.write("rulekeep.yaml", NO_RULES);
    claude.write("app/api.py", "x").is_quiet();
}

#[test]
fn no_policy_means_no_rules_unless_it_vanished_during_the_run() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    std::fs::remove_file(repo.path("rulekeep.yaml")).unwrap();
    claude.write("migrations/3.py", "x").decides("deny").notifies("rulekeep.yaml is gone");
    assert_eq!(Claude::start(&repo, "next").write("migrations/3.py", "x").is_quiet().notice, "");
}

#[test]
fn an_agent_cannot_touch_the_guard() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write(".claude/settings.json", "{}");
    repo.write("../home/.claude/settings.json", "{}");
    let claude = Claude::start(&repo, "s");
    let commands = [
        "echo '#' >> rulekeep.yaml",
        "rm -rf .git/rulekeep",
        "rm -rf .git",
        "echo {} > .git/rulekeep.pause",
        ": > .claude/settings.json",
        "mv .claude elsewhere",
        "rm -r ~/.claude",
        "rulekeep pause 1h",
        "env A=1 bash -c 'rulekeep approve all'",
        "rulekeep accept",
    ];
    for command in commands {
        assert_eq!(claude.bash(command).decision, "deny", "{command}");
    }
    claude.bash("rulekeep status && rulekeep log && cat rulekeep.yaml").is_quiet();
}

#[test]
fn a_loosening_during_a_call_waits_for_accept() {
    for script in [
        "echo 'rules: []' > rulekeep.yaml",
        "rm rulekeep.yaml",
        "echo 'rules: []' > rulekeep.yaml; git commit -qam Loose",
    ] {
        let repo = Scratch::taskboard(NO_MIGRATIONS);
        let claude = Claude::start(&repo, "s");
        claude.program(script).notifies("rulekeep accept").tells("rulekeep.yaml");
        claude.write("migrations/3.py", "x").decides("deny");
        Claude::start(&repo, "next").write("migrations/3.py", "x").decides("deny");
        repo.rulekeep(&["accept"]).exits(0).says("no-migrations");
        claude.write("migrations/3.py", "x").is_quiet();
        claude.stop().is_quiet();
    }
}

#[test]
fn a_stricter_policy_and_a_humans_edit_are_taken_up_at_once() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let stricter =
        format!("{NO_MIGRATIONS}  - {{id: app, text: Leave app, check: {{path_forbidden: app/}}}}\n");
    assert_eq!(claude.bash_during("make", || repo.write("rulekeep.yaml", stricter)).notice, "");
    claude.write("app/api.py", "x").decides("deny");
    repo.write("rulekeep.yaml", NO_RULES);
    claude.write("migrations/3.py", "x").is_quiet();
    claude.stop().is_quiet();
}

#[test]
fn a_loosening_from_upstream_is_taken_up_and_an_old_policy_is_not() {
    let repo = Scratch::taskboard(NO_RULES);
    repo.write("rulekeep.yaml", NO_MIGRATIONS);
    repo.sh("git commit -qam Strict; git clone -q . ../up; git remote add origin ../up; git fetch -q")
        .exits(0);
    let claude = Claude::start(&repo, "s");
    claude.program("git checkout -q HEAD~1 -- rulekeep.yaml").notifies("rulekeep accept");
    claude.bash("rulekeep restore");
    repo.sh("cd ../up; echo 'rules: []' > rulekeep.yaml; git commit -qam Lift").exits(0);
    assert_eq!(claude.bash("git pull -q origin main").notice, "");
    claude.write("migrations/3.py", "x").is_quiet();
}

#[test]
fn a_host_may_save_its_settings_and_a_script_may_not_empty_them() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let settings = |more| format!(r#"{{"hooks": "rulekeep hook claude"{more}}}"#);
    repo.write(".claude/settings.local.json", settings(""));
    let claude = Claude::start(&repo, "s");
    claude
        .bash_during("make", || repo.write(".claude/settings.local.json", settings(r#", "allow": ["make"]"#)))
        .is_quiet();
    claude.program("echo {} > .claude/settings.local.json").tells("settings.local.json");
    claude.bash("rulekeep restore");
    assert!(repo.read(".claude/settings.local.json").contains("allow"));
}

#[test]
fn a_pause_lets_all_through_records_it_and_ends() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    repo.rulekeep(&["pause", "10m"]).exits(0);
    claude.write("migrations/3.py", "x").is_quiet();
    claude.program("echo x > migrations/4.py").is_quiet();
    repo.rulekeep(&["status"]).says("Paused");
    repo.rulekeep(&["pause", "--end"]).exits(0);
    claude.write("migrations/5.py", "x").decides("deny");
    claude.stop().is_quiet();
    repo.rulekeep(&["log", "--rule", "no-migrations"]).says("migrations/3.py").says("migrations/4.py");
    repo.rulekeep(&["pause", "forever"]).exits(2).says("10m");
}

#[test]
fn a_clock_that_jumps_either_way_ends_a_pause() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    let (now, day) = (rulekeep_store::now(), 86_400_000);
    for from in [now - day, now + day] {
        repo.write(
            ".git/rulekeep.pause",
            json!({"from": from, "until": from + 600_000, "by": "dev"}).to_string(),
        );
        claude.write("migrations/3.py", "x").decides("deny");
    }
}

#[test]
fn with_damaged_state_changes_are_refused_reads_pass_and_a_pause_works() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.write(".git/rulekeep", "a file where the folder belongs");
    let claude = Claude::new(&repo, "s");
    claude.write("app/api.py", "x").decides("deny").tells(".git/rulekeep");
    claude.bash("cat app/api.py").is_quiet().notifies("rulekeep pause");
    repo.rulekeep(&["pause"]).exits(0).says("could not be recorded");
    claude.write("app/api.py", "x").is_quiet();
}

#[test]
fn every_state_file_can_be_garbage_and_the_rule_still_holds() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let claude = Claude::start(&repo, "s");
    claude.program("echo x > app/a.py");
    for garbage in ["", "{\"version\": [", "\\0\\377"] {
        repo.sh(&format!("find .git/rulekeep -type f | while read f; do printf '{garbage}' > $f; done"))
            .exits(0);
        claude.write("migrations/3.py", "x").decides("deny").tells("Don't modify");
        claude.program("echo x >> migrations/0001_init.py").tells("Don't modify");
        assert!(!claude.write("app/api.py", "x").stopped());
    }
}
