use rulekeep_core::policy::{Contract, Policy};

use crate::support::*;

const RULE: &str = "version: 1\nrules:\n  - id: r\n    text: Café\n    check:\n      ";

fn error(yaml: &str) -> String {
    Policy::parse_in("/srv/shop", "rulekeep.yaml", yaml.as_bytes()).unwrap_err().to_string()
}

#[test]
fn an_error_has_place_snippet_and_cure() {
    assert_eq!(
        error(&format!("{RULE}path_forbidden: {{glob: db/, excpet: x}}")),
        "rulekeep.yaml:6:35: unknown key `excpet`\n \
         6 |       path_forbidden: {glob: db/, excpet: x}\n   \
         |                                   ^^^^^^\n\
         help: Did you mean `except`?"
    );
}

#[test]
fn each_kind_of_mistake_is_named() {
    for (check, place, says) in [
        ("path_forbiden: db/", "6:7", "Did you mean `path_forbidden`?"),
        ("forbidden_paths: db/", "6:7", "Did you mean `path_forbidden`?"),
        ("path_forbidden: *.env", "6:23", "as an alias"),
        ("path_forbidden: [db/, !db/a]", "6:29", "as a tag"),
        ("path_forbidden: '!db/a'", "6:23", "nothing to take paths out of"),
        ("path_forbidden: db\\**", "6:23", "Separate folders with `/`"),
        ("path_forbidden: /srv/shop/db/**", "6:23", "root: \"db/**\""),
        ("path_forbidden: {ops: read}", "6:7", "needs `glob`"),
        ("path_forbidden: {glob: a, globs: b}", "6:33", "given twice"),
        ("path_forbidden: {glob: a, ops: [wirte]}", "6:39", "Did you mean `write`?"),
        ("path_forbidden: {glob: a, by_hand: maybe}", "6:42", "`true` or `false`"),
        ("path_forbidden:\n      glob: a", "7:7", "Indent a check's settings"),
        ("approval_before: db/**", "6:24", "write `glob: \"db/**\"`"),
        ("content_forbidden: 'skip('", "6:26", "not a regular expression"),
        ("content_forbidden: \"\\bskip\"", "6:26", "single quotes"),
        ("content_forbidden: \"a\\.b\"", "6:", "single quotes"),
        ("run_before: make lint && make test", "6:19", "more than one plain command"),
        ("run_before: {before: commit}", "6:19", "`command` is missing"),
        ("tool_arg_bound: {tool: t, arg: a, op: lte, value: ten}", "6:50", "a number"),
        ("dependencies_frozen: false", "6:28", "mode: observe"),
        ("files_frozen: a\n  - id: r\n    text: again", "7:9", "two rules have the id"),
        ("files_frozen: a\n    id: s", "7:5", "put `- ` before it"),
        ("files_frozen: a\n    boundaries: [handoff]", "7:18", "is not a boundary"),
        ("files_frozen: a\n\tmode: ask", "7:", "not tabs"),
        ("files_frozen: a\n<<<<<<< HEAD\n=======\n>>>>>>> b\n", "7:1", "merge conflict"),
        ("files_frozen: a\n```\n", "7:1", "code fence"),
        ("files_frozen: a\n    mode:\u{a0}ask\n    kind: fact", "7:1", "non-breaking space"),
        ("files_frozen: a\n---\nrules: []", "8:1", "second document"),
        ("files_frozen: a\ntask: {}", "7:1", "rulekeep task new"),
        ("files_frozen: a\ncontract: {violation_budget: -1}", "7:30", "whole number"),
    ] {
        let error = error(&format!("{RULE}{check}"));
        assert!(
            error.starts_with(&format!("rulekeep.yaml:{place}")) && error.contains(says),
            "{check}:\n{error}"
        );
    }
}

#[test]
fn a_newer_version_is_refused_before_its_keys() {
    assert!(error("novelty: 1\nversion: 2").contains("Upgrade rulekeep"));
    assert!(Contract::parse("t.yaml", b"version: 7").unwrap_err().help.contains("Upgrade"));
}

#[test]
fn natural_spellings_mean_the_same() {
    for spellings in [
        &[
            "path_forbidden: {globs: [db/]}",
            "path_forbidden: db/",
            "pathForbidden: {path: db/}",
            "{type: path_forbidden, glob: db/}",
        ][..],
        &[
            "dependencies_frozen: {}",
            "dependencies_frozen",
            "dependencies_frozen:",
            "dependencies_frozen: true",
        ],
        &["run_before: {command: x, before: [finish]}", "run-before: {run: x, before: stop}"],
        &["changes_together: {when_changed: a, must_change: b}", "changes_together: {if: a, then: b}"],
        &["read_before: {read: a, when_changed: b}", "read_before: {file: a, globs: [b]}"],
        &["tool_forbidden: {tools: [x]}", "tool_forbidden: {name: x}"],
        &[
            "output_must_include: {patterns: [x], agents: [a], each: true}",
            "output_must_include: {regex: x, agent: a, each: yes}",
        ],
    ] {
        spellings.iter().for_each(|other| assert_eq!(with_check(other), with_check(spellings[0]), "{other}"));
    }
    let prefixes =
        r#"{"allowedPaths": ["src/"], "protectedPaths": ["scripts/"], "requiredCommands": ["make"]}"#;
    assert_eq!(
        contract(prefixes),
        contract("{allowed_files: src/, forbidden_files: scripts/**, acceptance_criteria: make}")
    );
    assert_eq!(policy("x-a: &a {text: T}\nrules: [{id: r, <<: *a}]"), policy("rules: [{id: r, text: T}]"));
    assert_eq!(contract("{\n\t\"goal\": \"\\ud83d\\ude00 \\/\",\n\t\"task_id\": 7\n}").goal, "😀 /");
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let text = format!("{RULE}files_frozen: a\n");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        marked.clone().into_bytes(),
        text.replace('\n', "\r").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&text, u16::to_le_bytes),
    ] {
        assert_eq!(Policy::parse("p", &bytes).unwrap().hash(), policy(&text).hash());
    }
    let error = Policy::parse("p", b"version: 1\n# caf\xe9\n").unwrap_err();
    assert_eq!((error.line, error.help.as_str()), (2, "Save the file as UTF-8."));
}

#[test]
fn the_stored_json_keeps_the_meaning() {
    let mut stored = policy(include_str!("../fixtures/policy-v1.yaml"));
    stored.task = Some(contract(include_str!("../fixtures/contract-v1.yaml")));
    assert_eq!(serde_json::from_str::<Policy>(&serde_json::to_string(&stored).unwrap()).unwrap(), stored);
    assert_eq!(contract(&serde_json::to_string(&stored.task).unwrap()), stored.task.unwrap());
}

#[test]
fn oversized_files_are_refused() {
    assert!(error(&format!("rules: {}{}", "[".repeat(100), "]".repeat(100))).contains("nested too deeply"));
    let doubling: String = (1..30).map(|n| format!("x-{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    assert!(error(&format!("x-0: &a0 [x]\n{doubling}")).contains("too many values"));
    assert!(error(&" ".repeat(5 << 20)).contains("larger than 4 MB"));
}

#[test]
fn damaged_files_never_panic_or_reach_the_terminal_raw() {
    let (sample, mut rng) = (include_bytes!("../fixtures/policy-v1.yaml"), fastrand::Rng::with_seed(3));
    for _ in 0..300 {
        let mut bytes = sample[..rng.usize(1..sample.len())].to_vec();
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.choice(*b"\x1b\t\n*&!{[:'\"\\-\xc3").unwrap();
        assert!(!Policy::parse("p", &bytes).is_err_and(|error| error.to_string().contains('\x1b')));
    }
}

#[test]
fn doubtful_globs_and_contracts_get_warnings() {
    let paths = ["migrations/1.py", "app/migrations/1.py", "app/auth/login.py", "Docs/a.md"];
    let warnings = |check| with_check(check).warnings(&paths).join("\n");
    assert!(warnings("path_forbidden: migrations/**").contains("does not cover app/migrations/"));
    assert!(warnings("path_forbidden: auth/**").contains("did you mean `**/auth/**`?"));
    assert!(warnings("path_forbidden: docs/**").contains("letter case"));
    assert_eq!(with_check("path_forbidden: link/**").warnings(&["link"]), [""; 0]);
    assert_eq!(warnings("path_forbidden: [/migrations/**, migrations/]"), "");
    let warnings = contract("allowed_files: [app/auth/login.py, lib/**]").warnings(&paths).join("\n");
    for says in [
        "incomplete without `forbidden_files`",
        "`app/**/login.py` would survive a move",
        "`lib/**` matches no file",
    ] {
        assert!(warnings.contains(says), "{warnings}");
    }
}
