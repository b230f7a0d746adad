//! `check --base`, as CI runs it.

use serde_json::{Value, json};

use crate::check::check;
use crate::support::{NO_MIGRATIONS, Scratch};

const BASE: &[&str] = &["--base", "main"];
const API: &str = "{task_id: api, allowed_files: app/, forbidden_files: tests/, violation_budget: 0}";

/// A branch off `main`, on which the script's changes are committed.
fn branch(repo: &Scratch, script: &str) {
    repo.sh(&format!("set -e; git switch -qC work main; {script}; git add -A; git commit -qm Work")).exits(0);
}

fn rules(report: &Value) -> Vec<&str> {
    report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap()).collect()
}

#[test]
fn a_change_is_judged_by_the_rules_of_its_base() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    for loosen in ["echo 'rules: []' >rulekeep.yaml", "rm rulekeep.yaml"] {
        branch(&repo, &format!("{loosen}; echo x >migrations/3.py"));
        assert_eq!(rules(&check(&repo, BASE, 1)), ["rulekeep.loosened", "no-migrations"]);
    }
    branch(&repo, "echo 'rules: [' >rulekeep.yaml");
    assert_eq!(rules(&check(&repo, BASE, 1)), ["rulekeep.invalid"]);
    branch(
        &repo,
        "echo '  - {id: more, text: More, check: {files_frozen: app/}}' >>rulekeep.yaml; echo x >app/api.py",
    );
    assert_eq!(rules(&check(&repo, BASE, 0)), [""; 0]);
}

#[test]
fn what_the_base_has_gained_since_is_not_the_changes_doing() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    branch(&repo, "echo x >app/api.py");
    let script =
        "git switch -q main && echo x >migrations/3.py && echo '  - {id: new, text: New}' >>rulekeep.yaml
        git add -A && git commit -qm Mate && git switch -q work";
    repo.sh(script).exits(0);
    assert_eq!(check(&repo, BASE, 0)["in_scope"], json!(["app/api.py"]));
}

#[test]
fn a_waiver_comes_from_outside_and_names_its_giver() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    branch(&repo, "echo x >migrations/3.py");
    let report = check(&repo, &["--base", "main", "--waive", "no-migrations", "--by", "a maintainer"], 0);
    assert_eq!(report["findings"][0]["waived_by"], "a maintainer");
    assert!(
        check(&repo, &["--base", "main", "--waive", "other", "--by", "x"], 1)["warnings"][0]
            .to_string()
            .contains("unused")
    );
    repo.rulekeep(&["check", "--waive", "no-migrations"]).exits(2).says("--by");
}

#[test]
fn a_missing_base_or_a_shallow_clone_is_never_a_pass() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    branch(&repo, "echo x >migrations/3.py");
    repo.rulekeep(&["check", "--base", "nope"]).exits(2).says("git fetch");
    for flags in ["", "--no-single-branch"] {
        let script = format!(
            "rm -rf ../ci; git clone -q --depth 1 {flags} \"file://$PWD\" ../ci && cd ../ci && rulekeep check --base origin/main"
        );
        repo.sh(&script).exits(2).says("fetch-depth: 0");
    }
}

#[test]
fn the_task_is_found_from_its_contract_and_a_path_must_fit_one() {
    let repo = Scratch::taskboard("");
    let add = format!(
        "mkdir -p .rulekeep/tasks; echo '{API}' >.rulekeep/tasks/api.yaml; echo x >app/api.py; echo x >README.md"
    );
    branch(&repo, &add);
    let report = check(&repo, BASE, 1);
    assert_eq!((&report["tasks"], &report["off_scope"]), (&json!(["api"]), &json!(["README.md"])));
    assert_eq!(report["in_scope"], json!([".rulekeep/tasks/api.yaml", "app/api.py"]));

    let docs = "echo '{allowed_files: README.md, forbidden_files: app/}' >.rulekeep/tasks/docs.yaml";
    branch(&repo, &format!("{add}; {docs}"));
    assert_eq!(check(&repo, BASE, 0)["tasks"], json!(["api", "docs"]));
    branch(&repo, &format!("{add}; {docs}; echo x >tests/test_api.py"));
    assert_eq!(check(&repo, BASE, 1)["forbidden"], json!(["tests/test_api.py"]));
}

#[test]
fn a_contract_of_the_base_cannot_be_widened_and_approvals_are_only_claims() {
    let repo = Scratch::repo(&[
        (".rulekeep/tasks/api.yaml", API),
        ("README.md", "a"),
        ("app/a", "a"),
        ("tests/a", "a"),
    ]);
    let archive =
        "mkdir -p .rulekeep/closed/api; cd .rulekeep/closed/api; git mv ../../tasks/api.yaml contract.yaml";
    branch(&repo, &format!("({archive}); echo x >app/a"));
    assert_eq!(check(&repo, BASE, 0)["tasks"], json!(["api"]));

    let claim = r#"echo '{"approvals": [{"what": "changes to README.md", "by": "dev"}]}' >report.json"#;
    branch(
        &repo,
        &format!(
            "({archive}; echo '{}' >contract.yaml; {claim}); echo x >README.md",
            API.replace("app/", "[app/, README.md]")
        ),
    );
    let report = check(&repo, BASE, 1);
    assert_eq!(
        (rules(&report), &report["claims"][0]["by"]),
        (vec!["rulekeep.loosened", "contract.scope"], &json!("dev"))
    );
    repo.rulekeep(&["check", "--base", "main", "--format", "markdown"])
        .says("Claimed approvals")
        .says("now allows");

    branch(&repo, "git rm -q .rulekeep/tasks/api.yaml");
    assert_eq!(rules(&check(&repo, BASE, 1)), ["rulekeep.loosened"]);
}

#[test]
fn a_policy_behind_a_symlink_cannot_be_emptied_unseen() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    repo.sh(
        "mv rulekeep.yaml rules.yaml && ln -s rules.yaml rulekeep.yaml && git add -A && git commit -qm Link",
    )
    .exits(0);
    repo.sh("git switch -qc work && echo 'rules: []' > rules.yaml && git commit -qam Empty").exits(0);
    repo.rulekeep(&["check", "--base", "main"]).exits(1).says("no-migrations");
}
