//! `rule test`, on the fixture of every check.

use rulekeep_core::check::Check;

use crate::support::Scratch;

#[test]
fn every_check_has_a_fixture_whose_examples_hold() {
    let repo = Scratch::taskboard("");
    repo.write("requirements.txt", "flask\n");
    let mut failures = String::new();
    for name in Check::NAMES {
        let fixture = format!("{}/tests/fixtures/checks/{name}.yaml", env!("CARGO_MANIFEST_DIR"));
        repo.write("rulekeep.yaml", std::fs::read(fixture).unwrap());
        let ran = repo.rulekeep(&["rule", "test"]);
        if ran.code != 0 || !ran.stdout.contains("examples hold") {
            failures += &(ran.stdout + &ran.stderr);
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn an_example_that_does_not_hold_is_named_and_nothing_is_run() {
    let rule = "{id: r, text: T, mode: observe, check: {files_frozen: app/}, examples: {stop: [touch a, rm -r app], pass: {write: app/a}}}";
    let repo = Scratch::taskboard(&format!("rules: [{rule}, {{id: bare, text: T}}]"));
    repo.rulekeep(&["rule", "test"])
        .exits(1)
        .says("should stop")
        .says("touch a")
        .says("creates app/a")
        .says("2 of 3");
    assert!(!repo.path("a").exists() && repo.path("app").exists());
    assert_eq!(repo.rulekeep(&["rule", "test", "r", "--format", "json"]).json()["examples"][1]["ok"], true);
    repo.rulekeep(&["rule", "test", "bare"]).exits(0).says("No rule has examples");
    repo.rulekeep(&["rule", "test", "nope"]).exits(2);
}
