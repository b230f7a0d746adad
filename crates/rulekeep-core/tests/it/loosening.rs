use rulekeep_core::policy::Policy;

use crate::support::*;

#[test]
fn a_looser_rule_is_named_and_a_stricter_one_is_not() {
    for (strict, loose) in [
        ("path_forbidden: db/**", "path_forbidden: db/old/**"),
        ("path_forbidden: db/**", "path_forbidden: {glob: db/**, except: db/a}"),
        ("path_forbidden: db/**", "path_forbidden: {glob: db/**, ops: modify}"),
        ("path_forbidden: db/**", "path_forbidden: {glob: db/**, by_hand: true}"),
        ("path_forbidden: db/**", "path_forbidden: [db/**, '!db/a']"),
        ("path_forbidden: db/**", "path_forbidden: db/**\n  mode: observe"),
        ("path_forbidden: db/**", "path_forbidden: db/**\n  agents: nobody"),
        ("paths_only: app/a/**", "paths_only: app/**"),
        ("command_forbidden: npm", "command_forbidden: {command: npm, on_branch: main}"),
        ("network_forbidden", "network_forbidden: {except: example.com}"),
        (
            "tool_arg_bound: {tool: t, arg: a, op: lt, value: 5}",
            "tool_arg_bound: {tool: t, arg: a, op: lt, value: 6}",
        ),
        ("run_before: x", "run_before: {command: x, when_changed: a}"),
    ] {
        let (looser, stricter) = (with_check(loose), with_check(strict));
        assert!(looser.loosenings(&stricter).concat().starts_with("the rule `r`"), "{loose}");
        assert_eq!(stricter.loosenings(&looser), [""; 0], "{strict}");
    }
}

#[test]
fn renaming_is_free_and_removing_is_not() {
    let old = with_check("files_frozen: a");
    assert_eq!(
        policy("rules: [{id: s, text: New words, check: {files_frozen: a}}]").loosenings(&old),
        [""; 0]
    );
    assert_eq!(Policy::default().loosenings(&old), ["the rule `r` is removed"]);
    assert_eq!(
        policy("tools: {root: /}").loosenings(&Policy::default()),
        ["the section `tools` has changed"]
    );
}

#[test]
fn a_wider_contract_is_named() {
    for (narrow, wide, says) in [
        ("allowed_files: app/a/**", "allowed_files: [app/**]", "now allows `app/**`"),
        ("allowed_files: a", "goal: x", "has lost `allowed_files`"),
        ("forbidden_files: [a, b]", "forbidden_files: a", "no longer forbids `b`"),
        ("goal: x", "violation_budget: 4", "has a larger `violation_budget`"),
        ("max_files: 2", "goal: x", "has a larger `max_files`"),
        ("severity: {a: block}", "severity: {a: warn}", "has a milder severity"),
        ("goal: x", "docs_paths_soft: a", "has a milder severity"),
        ("network_egress: a.example.com", "network_egress: '*.example.com'", "lets more hosts be reached"),
        ("acceptance_criteria: [x, y]", "acceptance_criteria: x", "has lost an acceptance criterion"),
    ] {
        assert_eq!(contract(wide).widenings(&contract(narrow)), [says]);
        assert_eq!(contract(narrow).widenings(&contract(wide)), [""; 0], "{narrow}");
    }
}
