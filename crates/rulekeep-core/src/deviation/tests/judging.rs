use super::{edit, listed};
use crate::contract::Contract;
use crate::deviation::{Deviation, Type};
use crate::effect::{Action, Command, Effect, EffectKind, FileEffect, Install, Moment, Op, Origin};
use crate::facts::{Answer, Coverage, Facts};
use crate::judge;
use crate::policy::Policy;

fn policy(rules: &str, task: &str) -> Policy {
    let task = (!task.is_empty()).then(|| Contract::parse("task.yaml", task.as_bytes()).unwrap());
    Policy { task, ..Policy::parse("rulekeep.yaml", rules.as_bytes()).unwrap() }
}

fn task() -> Policy {
    policy("{}", "goal: Fix paging")
}

fn findings(policy: &Policy, facts: &Facts, origin: Origin, effect: EffectKind) -> String {
    let action = Action { actor: None, effects: vec![Effect::new(effect, origin)] };
    listed(judge(policy, &action, facts).findings.iter().map(|f| format!("{} {}", f.level.name(), f.rule)))
}

fn before(policy: &Policy, facts: &Facts, effect: EffectKind) -> String {
    findings(policy, facts, Origin::Tool, effect)
}

fn table(name: &str) -> EffectKind {
    EffectKind::File(edit("db/2_filters.sql", "", &format!("CREATE TABLE {name} (id int);")))
}

fn install(package: &str) -> EffectKind {
    EffectKind::Install(Install { ecosystem: "npm".into(), packages: vec![package.into()] })
}

fn answered(covers: Coverage, approved: bool) -> Facts {
    Facts {
        answers: vec![Answer { id: "q1".into(), rule: None, covers, approved, used: true }],
        ..Facts::default()
    }
}

const ASKS: &str = "ask contract.deviation";

#[test]
fn a_new_table_asks_during_a_task_only() {
    assert_eq!(before(&task(), &Facts::default(), table("filters")), ASKS);
    assert_eq!(before(&Policy::default(), &Facts::default(), table("filters")), "");
}

#[test]
fn an_answer_covers_its_change_for_the_task_and_no_other() {
    let once = || Coverage::Once(vec!["change table:filters".into()]);
    for origin in [Origin::Tool, Origin::Observed, Origin::Diff] {
        assert_eq!(findings(&task(), &answered(once(), true), origin, table("filters")), "");
        assert_eq!(findings(&task(), &answered(once(), true), origin, table("audit")), ASKS);
        assert_eq!(
            findings(&task(), &answered(once(), false), origin, table("filters")),
            "deny contract.deviation"
        );
        for wide in [Coverage::Next, Coverage::Glob("db/**".into())] {
            assert_eq!(findings(&task(), &answered(wide, true), origin, table("filters")), ASKS);
        }
    }
}

#[test]
fn a_change_that_the_contract_names_passes() {
    for contract in
        ["goal: Add a filters table", "planned_changes: [table filters]", "allowed_files: [db/2_filters.sql]"]
    {
        assert_eq!(before(&policy("{}", contract), &Facts::default(), table("filters")), "", "{contract}");
        assert_eq!(before(&policy("{}", contract), &Facts::default(), table("audit")), ASKS, "{contract}");
    }
    assert_eq!(before(&policy("{}", "allowed_files: [db/**]"), &Facts::default(), table("filters")), ASKS);
}

#[test]
fn a_table_made_through_a_database_client_asks_unless_the_database_is_scratch() {
    for (program, database, expected) in
        [("sqlite3", "app.db", ASKS), ("sqlite3", ":memory:", ""), ("grep", "-r", "")]
    {
        let args = vec![database.into(), "create table filters (id int)".into()];
        let run = EffectKind::Run(Command { program: program.into(), args, decides_status: true });
        assert_eq!(before(&task(), &Facts::default(), run), expected, "{program} {database}");
    }
}

#[test]
fn detectors_can_be_tuned() {
    for (settings, expected) in [
        ("detectors: {table: off}", ""),
        ("detectors: {table: false}", ""),
        ("detectors: {table: warn}", "warn contract.deviation"),
        ("ignore_paths: [db/**]", ""),
        ("allow: [\"table:fil*\"]", ""),
        ("detectors: {table: off}, auth_paths: [db/**]", ASKS),
    ] {
        let policy = policy(&format!("deviations: {{{settings}}}"), "goal: Fix paging");
        assert_eq!(before(&policy, &Facts::default(), table("filters")), expected, "{settings}");
        assert_eq!(serde_json::from_value::<Policy>(serde_json::json!(policy)).unwrap(), policy);
    }
}

#[test]
fn a_dependency_is_rule_3_only_if_it_is_imported() {
    let manifest = || {
        EffectKind::File(edit(
            "package.json",
            "{\"name\": \"a\"}",
            r#"{"name": "a", "dependencies": {"zod": "3", "b": "workspace:*"}}"#,
        ))
    };
    let imported = Facts { imported: ["zod".to_owned()].into(), ..Facts::default() };
    for effect in [install("zod"), manifest()] {
        assert_eq!(before(&task(), &Facts::default(), effect.clone()), ASKS);
        assert_eq!(before(&task(), &imported, effect), "allow contract.deviation");
    }
    let declared = Facts { declared: ["npm:zod".to_owned()].into(), ..Facts::default() };
    assert_eq!(before(&task(), &declared, install("zod")), "");
}

#[test]
fn a_named_kind_asks_even_when_planned_imported_or_outside_a_task() {
    let rules = "contract: {approvals_required: [new dependency]}";
    let imported = Facts { imported: ["zod".to_owned()].into(), ..Facts::default() };
    assert_eq!(before(&policy(rules, ""), &imported, install("zod")), "ask contract.approval");
    assert_eq!(before(&policy(rules, ""), &imported, table("filters")), "");
    assert_eq!(before(&policy(rules, "planned_changes: [dependency zod]"), &imported, install("zod")), ASKS);
}

#[test]
fn an_off_scope_change_needs_a_record_at_the_finish() {
    let finish = || EffectKind::Milestone { moment: Moment::Finish, changes: Vec::new() };
    let facts = |kind, location: &str| Facts {
        spent: ["lib/mail.py".to_owned()].into(),
        recorded: Some(vec![Deviation { location: location.into(), ..Deviation::new(kind, "x") }]),
        ..Facts::default()
    };
    assert_eq!(before(&task(), &facts(Type::BugFix, "a.py, lib/mail.py:3"), finish()), "");
    assert_eq!(before(&task(), &facts(Type::BugFix, "lib/other.py"), finish()), "deny contract.unrecorded");
    assert_eq!(before(&task(), &facts(Type::Noted, "lib/mail.py"), finish()), "deny contract.unrecorded");
}

#[test]
fn a_file_that_is_given_complete_is_frozen_once_in_place() {
    let policy = policy("{}", "frozen_files: [money.rs]");
    let write = |op| EffectKind::File(FileEffect::new(op, "money.rs"));
    let in_place = Facts { frozen: ["money.rs".to_owned()].into(), ..Facts::default() };
    assert_eq!(before(&policy, &Facts::default(), write(Op::Create)), "");
    assert_eq!(before(&policy, &in_place, write(Op::Create)), "deny contract.frozen");
    assert_eq!(before(&policy, &Facts::default(), write(Op::Delete)), "deny contract.frozen");
}

#[test]
fn a_second_feature_needs_a_human() {
    let list =
        |a: &str, b: &str| format!(r#"[{{"id": "a", "status": "{a}"}}, {{"id": "b", "status": "{b}"}}]"#);
    let change =
        |a, b| EffectKind::File(edit("feature_list.json", &list("in_progress", "todo"), &list(a, b)));
    let on_a = policy("{}", "feature: a");
    assert_eq!(before(&on_a, &Facts::default(), change("done", "todo")), "");
    assert_eq!(
        before(&on_a, &Facts::default(), change("in_progress", "in_progress")),
        "deny contract.feature"
    );
    assert_eq!(before(&on_a, &Facts::default(), change("done", "in_progress")), "ask contract.feature");
    let args = ["task", "start", "b.yaml"].map(String::from).into();
    let start = EffectKind::Run(Command { program: "rulekeep".into(), args, decides_status: true });
    let after_a = Facts { feature: Some("a".into()), ..Facts::default() };
    assert_eq!(before(&Policy::default(), &after_a, start.clone()), "ask contract.feature");
    assert_eq!(before(&Policy::default(), &Facts::default(), start), "");
}
