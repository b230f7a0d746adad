//! What the fixtures that `rulekeep rule test` runs cannot set up: facts, origins and ignore rules.

use rulekeep_core::check::TextPattern;
use rulekeep_core::effect::{
    Action, Effect, EffectKind, FileEffect, Install, Lines, Moment, Op, Origin, Texts,
};
use rulekeep_core::facts::Facts;
use rulekeep_core::glob::IgnoreRules;
use rulekeep_core::verdict::Level::{Allow, Ask, Deny, Warn};
use rulekeep_core::{judge, tool_name};

use crate::support::*;

#[test]
fn a_finding_quotes_the_rule_and_says_what_to_do() {
    let verdict =
        verdict(&with_check("path_forbidden: {glob: db/, ops: modify}"), [edit("a"), edit("db/1.sql")]);
    let [finding] = verdict.findings.as_slice() else { panic!("{verdict:?}") };
    assert_eq!((&*finding.text, &*finding.message, finding.effect), ("The rule", "modifies db/1.sql", 1));
    assert!(finding.advice.contains("may add a new one"));
}

#[test]
fn by_products_are_exempt_unless_aimed_at() {
    let mut rules = IgnoreRules::default();
    rules.add("", "*.log\n.env\ndist/\nout/*\n");
    for (glob, op, path, wanted) in [
        ("db/**", Op::Create, "db/__pycache__/a.pyc", Allow),
        ("db/**", Op::Create, "db/run.log", Allow),
        ("db/**", Op::Create, "db/a.sql", Deny),
        ("package.json", Op::Create, "node_modules/x/package.json", Allow),
        ("'*.js'", Op::Create, "dist/a.js", Allow),
        ("'**'", Op::Modify, ".git/index", Allow),
        ("dist/**", Op::Create, "dist/a.js", Deny),
        ("out/**", Op::Create, "out/a.js", Deny),
        (".env*", Op::Modify, "deploy/.env", Deny),
        ("node_modules/", Op::Modify, "node_modules/x/a.js", Deny),
        (".git/hooks/", Op::Create, ".git/hooks/pre-commit", Deny),
        ("db/**", Op::Read, "db/run.log", Deny),
    ] {
        let mut file = FileEffect::new(op, path);
        file.mark_ignored(&rules);
        let policy = with_check(&format!("path_forbidden: {{glob: {glob}, ops: [read, write]}}"));
        assert_eq!(level(&policy, [of(file, Origin::Observed)]), wanted, "{glob} on {path}");
    }
}

#[test]
fn aliases_and_folded_case_count_and_an_undo_does_not() {
    let policy = with_check("path_forbidden: db/**");
    let aliased = FileEffect { aliases: vec!["db/a".into()], ..FileEffect::new(Op::Modify, "migrations/a") };
    assert_eq!(level(&policy, [of(aliased.clone(), Origin::Tool)]), Deny);
    assert_eq!(level(&policy, [of(FileEffect { undo: true, ..aliased }, Origin::Tool)]), Allow);
    assert_eq!(knowing(&Facts { fold_case: true, ..Facts::default() }, &policy, [edit("DB/a")]).level, Deny);
}

#[test]
fn a_generator_may_write_what_hands_may_not() {
    let policy = with_check("path_forbidden: {glob: gen/, by_hand: true}");
    assert_eq!(level(&policy, [of(FileEffect::new(Op::Modify, "gen/a"), Origin::Observed)]), Allow);
    let in_diff = verdict(&policy, [in_diff(Op::Modify, "gen/a")]);
    assert_eq!((in_diff.level, in_diff.findings.len()), (Allow, 1));
    for (line, wanted) in
        [("sed -i s/a/b/", Deny), ("python3 -c x", Deny), ("python3 gen.py", Allow), ("protoc", Allow)]
    {
        assert_eq!(level(&policy, [run(line), by(0, edit("gen/a"))]), wanted, "{line}");
    }
    assert_eq!(level(&policy, [run("rm -r gen"), by(0, file(Op::Delete, "gen/a"))]), Allow);
}

#[test]
fn modes_and_agents_change_who_is_stopped() {
    let rule = |more: &str| with_check(&format!("files_frozen: a\n  {more}"));
    assert_eq!(level(&rule("mode: ask"), [edit("a")]), Ask);
    let observed = verdict(&rule("mode: observe"), [edit("a")]);
    assert_eq!((observed.level, observed.findings[0].observed), (Allow, true));
    for (actor, wanted) in [(Some("Coder"), Deny), (None, Deny), (Some("main"), Allow)] {
        let action = Action { actor: actor.map(Into::into), effects: vec![edit("a")] };
        assert_eq!(judge(&rule("agents: coder"), &action, &Facts::default()).level, wanted);
    }
    let rule = &rule("boundaries: ['delegation:*->coder', compaction]").rules[0];
    let boundaries = ["delegation:main->coder", "compaction:main", "delegation:main->reviewer", "start"];
    assert_eq!(boundaries.map(|boundary| rule.pinned_at(boundary)), [true, true, false, false]);
}

#[test]
fn a_pass_holds_until_the_content_changes() {
    let policy = with_check("run_before: {command: make lint, before: [commit, finish], when_changed: src/}");
    let passed = Facts { passed: ["r".to_owned()].into(), ..Facts::default() };
    let commit = || milestone(Moment::Commit, Op::Modify, &["src/a"]);
    assert!(verdict(&policy, [commit()]).findings[0].advice.contains("rulekeep exec -- make lint"));
    assert_eq!(knowing(&passed, &policy, [commit()]).level, Allow);
    assert_eq!(knowing(&passed, &policy, [edit("src/a"), commit()]).level, Deny);
    assert_eq!(level(&policy, [run("make lint"), by(0, edit("src/lint.out")), after(&[0], commit())]), Allow);
    assert_eq!(level(&policy, [run("make lint"), edit("src/a"), after(&[0], commit())]), Deny);
    assert_eq!(level(&policy, [run("make lint"), commit()]), Deny);
    assert_eq!(level(&policy, [milestone(Moment::Finish, Op::Modify, &["docs/a"])]), Allow);
    assert_eq!(level(&policy, [milestone(Moment::Push, Op::Modify, &["src/a"])]), Allow);
    assert_eq!(
        level(&with_check("run_before: make lint"), [milestone(Moment::Finish, Op::Modify, &[])]),
        Allow
    );
}

#[test]
fn an_earlier_read_satisfies_read_before() {
    let policy = with_check("read_before: {read: NOTES.md, when_changed: db/}");
    assert!(policy.wants_read("NOTES.md") && !policy.wants_read("db/a"));
    let facts = Facts { read: ["NOTES.md".to_owned()].into(), ..Facts::default() };
    assert_eq!(
        (level(&policy, [edit("db/a")]), knowing(&facts, &policy, [edit("db/a")]).level),
        (Deny, Allow)
    );
    assert_eq!(level(&policy, [in_diff(Op::Modify, "db/a")]), Allow);
}

#[test]
fn a_moved_line_is_neither_added_nor_removed() {
    let policy = with_check("content_forbidden: {pattern: assert, lines: removed}");
    let change = |removed: &[&str], added: &[&str]| {
        let owned = |lines: &[&str]| lines.iter().map(|line| (*line).to_owned()).collect();
        let lines = Some(Lines { added: owned(added), removed: owned(removed) });
        level(&policy, [of(FileEffect { lines, ..FileEffect::new(Op::Modify, "t.py") }, Origin::Diff)])
    };
    assert_eq!(change(&["assert a"], &["    assert a"]), Allow);
    assert_eq!(change(&["assert a", "assert a"], &["assert a"]), Deny);
    assert_eq!(change(&["assert a"], &["assert True"]), Deny);
}

#[test]
fn the_shortcut_before_compiling_loses_no_match() {
    let mut rng = fastrand::Rng::with_seed(4);
    let parts = [
        "a", "b", "ab", "?", "*", "+", "{0,1}", r"\.", ".", "^", r"\b", r"\s*", "(a)", "|", "[ab]", "(?i)",
        r"\d",
    ];
    for _ in 0..5000 {
        let source: String = (0..rng.usize(1..5)).map(|_| rng.choice(parts).unwrap()).collect();
        let text: String =
            (0..rng.usize(0..5)).map(|_| rng.choice(['a', 'b', 'A', '.', ' ', '1']).unwrap()).collect();
        let Ok(regex) = regex_lite::Regex::new(&source) else { continue };
        assert_eq!(TextPattern::new(&source).is_match(&text), regex.is_match(&text), "{source} on {text:?}");
    }
}

#[test]
fn only_new_dependencies_count() {
    let policy = with_check("dependencies_frozen");
    let install = Effect::new(
        EffectKind::Install(Install { ecosystem: "npm".into(), packages: vec!["zod".into()] }),
        Origin::Shell,
    );
    let declared = Facts { declared: ["npm:zod".to_owned()].into(), ..Facts::default() };
    assert_eq!(knowing(&declared, &policy, [install.clone()]).level, Allow);
    let manifest = |after: &str| {
        let texts = Some(Texts { before: r#"{"dependencies": {"a": "1"}}"#.into(), after: after.into() });
        [of(FileEffect { texts, ..FileEffect::new(Op::Modify, "package.json") }, Origin::Diff)]
    };
    let added = verdict(&policy, manifest(r#"{"dependencies": {"a": "1", "zod": "3"}}"#));
    assert_eq!(added.findings[0].subject, verdict(&policy, [install]).findings[0].subject);
    let updated = r#"{"name": "x", "dependencies": {"a": "2"}}"#;
    assert_eq!(level(&policy, manifest(updated)), Allow);
    assert_eq!(level(&with_check("dependencies_frozen: {changes: update}"), manifest(updated)), Deny);
    assert_eq!(level(&policy, manifest("{")), Warn);
}

#[test]
fn one_reply_is_enough_unless_each_must_have_it() {
    let reply = |text: &str| [Effect::new(EffectKind::Reply { text: text.into() }, Origin::Tool)];
    let once = with_check("output_must_include: '^RISK:'");
    let facts = Facts {
        met: verdict(&once, reply("Fine.\r\nRISK: low")).met.into_iter().collect(),
        ..Facts::default()
    };
    assert_eq!((level(&once, reply("Done")), knowing(&facts, &once, reply("Done")).level), (Deny, Allow));
    assert_eq!(
        knowing(&facts, &with_check("output_must_include: {pattern: '^RISK:', each: true}"), reply("Done"))
            .level,
        Deny
    );
}

#[test]
fn a_tool_is_known_by_every_hosts_name() {
    for (wanted, same, other) in [
        ("WebFetch", "web_fetch webfetch", "WebSearch prefetch"),
        ("Bash", "run_shell_command bash", "BashOutput"),
        ("Edit", "replace apply_patch MultiEdit", "Read"),
        ("mcp__demo__note", "mcp__demo__note mcp_demo_note demo_note", "mcp__demo__notes note"),
        ("mcp__demo", "mcp__demo__note mcp_demo_note", "mcp__demos__note"),
        ("mcp__*", "mcp__demo__note mcp_demo_note", "read_file"),
        ("note", "mcp__demo__note mcp_demo_note", "mcp__demo__add_note"),
    ] {
        same.split(' ').for_each(|name| assert!(tool_name::matches(wanted, name), "{wanted} misses {name}"));
        other
            .split(' ')
            .for_each(|name| assert!(!tool_name::matches(wanted, name), "{wanted} matches {name}"));
    }
}
