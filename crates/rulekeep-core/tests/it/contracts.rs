use rulekeep_core::effect::{Moment, Op};
use rulekeep_core::facts::{Coverage, Facts};
use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::Level::{Allow, Ask, Deny, Warn};

use crate::support::*;

#[test]
fn warnings_spend_the_budget_and_only_an_overrun_stops() {
    let policy = with_task(
        "{allowed_files: app/, violation_budget: 2, docs_paths_soft: '*.md', severity: {prod/: block}}",
    );
    let verdict = verdict(&policy, ["app/a", "a.md", "x", "x", "y", "z", "prod/a.md"].map(edit));
    assert_eq!(
        verdict.findings.iter().map(|finding| finding.level).collect::<Vec<_>>(),
        [Allow, Warn, Warn, Ask, Deny]
    );
    assert_eq!(verdict.spends, ["x", "y"]);

    let facts = Facts { spent: ["x", "y"].map(String::from).into(), ..Facts::default() };
    assert_eq!(knowing(&facts, &policy, [edit("x")]).findings, []);
    assert_eq!(knowing(&facts, &policy, [edit("z")]).level, Ask);
    assert_eq!(level(&with_task("allowed_files: []"), ["a", "b", "c"].map(edit)), Warn);
    assert_eq!(level(&with_task("allowed_files: []"), ["a", "b", "c", "d"].map(edit)), Ask);
}

#[test]
fn a_new_file_counts_once_it_is_kept() {
    let policy = with_task("{allowed_files: app/, forbidden_files: db/, violation_budget: 0}");
    let noted = verdict(&policy, [file(Op::Create, "try.py")]);
    assert_eq!((noted.level, noted.findings.len()), (Allow, 1));
    assert_eq!(level(&policy, [milestone(Moment::Commit, Op::Create, &["try.py"])]), Ask);
    assert_eq!(level(&policy, [in_diff(Op::Create, "try.py")]), Ask);
    assert_eq!(level(&policy, [milestone(Moment::Finish, Op::Create, &["try.py"])]), Allow);
    assert_eq!(level(&policy, [file(Op::Create, "db/a")]), Deny);
    assert_eq!(verdict(&policy, ["/tmp/a", "x/__pycache__/a", ".rulekeep/memory.md"].map(edit)).findings, []);
}

#[test]
fn an_approved_path_is_in_scope_and_spends_nothing() {
    let policy = with_task("{allowed_files: app/, severity: {docs/prod/: block}}");
    let facts = |approved| Facts {
        answers: vec![answer(Coverage::Glob("docs/**".into()), approved)],
        ..Facts::default()
    };
    assert_eq!(knowing(&facts(true), &policy, [edit("docs/a"), edit("docs/prod/a")]), Default::default());
    assert_eq!(knowing(&facts(false), &policy, [edit("docs/a")]).level, Deny);
}

#[test]
fn a_lockfile_follows_its_manifest() {
    let both = || [edit("web/package-lock.json"), edit("web/package.json")];
    assert_eq!(verdict(&with_task("allowed_files: web/package.json"), both()).findings, []);
    assert_eq!(verdict(&with_task("allowed_files: app/"), both()).spends, ["web/package.json"]);
    assert_eq!(level(&with_task("forbidden_files: package.json"), [edit("web/package-lock.json")]), Deny);
}

#[test]
fn past_the_file_or_time_budget_changes_need_a_human() {
    let policy = with_task("{max_files: 2, time_budget_minutes: 1}");
    let facts =
        Facts { changed: ["a", "b"].map(String::from).into(), task_seconds: Some(59), ..Facts::default() };
    assert_eq!(knowing(&facts, &policy, [edit("a")]).level, Allow);
    assert_eq!(knowing(&facts, &policy, [edit("c")]).findings[0].rule, "contract.files");
    let late = Facts { task_seconds: Some(60), ..facts };
    assert_eq!(knowing(&late, &policy, [edit("a")]).findings[0].rule, "contract.time");
    assert_eq!(knowing(&late, &policy, [file(Op::Read, "a"), run("git status")]).level, Allow);
}

#[test]
fn egress_lists_intersect() {
    let policy = Policy {
        contract: Some(contract("network_egress: ['*.example.com', example.org]")),
        ..with_task("network_egress: ['https://API.example.com/v1', example.net]")
    };
    let hosts =
        [Some("api.example.com"), Some("localhost"), None, Some("www.example.com"), Some("example.net")];
    assert_eq!(hosts.map(|host| level(&policy, [reach(host)])), [Allow, Allow, Allow, Deny, Deny]);
    assert_eq!(level(&with_task("network_egress: []"), [reach(None)]), Deny);
    assert_eq!(level(&with_task("goal: x"), [reach(Some("example.net"))]), Allow);
}

#[test]
fn approvals_required_takes_globs_commands_and_words() {
    let policy =
        with_task("approvals_required: [config/**, terraform apply, deleting files, anything about billing]");
    for effect in [edit("config/a"), run("terraform apply -auto-approve"), file(Op::Delete, "a")] {
        assert_eq!(level(&policy, [effect]), Ask);
    }
    assert_eq!(level(&policy, [edit("billing"), run("terraform plan")]), Allow);
    assert!(policy.task.unwrap().summary().concat().contains("anything about billing"));
}

#[test]
fn paths_are_intersected_and_the_project_sets_the_defaults() {
    let merged = |project: &str, task: &str| Policy { contract: Some(contract(project)), ..with_task(task) };
    let policy = merged(
        "{allowed_files: 'src/**', violation_budget: 0}",
        "{allowed_files: '**/*.py', violation_budget: 9}",
    );
    assert_eq!(
        ["src/a.py", "src/a.js", "lib/a.py"].map(|path| level(&policy, [edit(path)])),
        [Allow, Ask, Ask]
    );
    let policy = merged("docs_paths_soft: docs/", "{allowed_files: src/, violation_budget: 0}");
    assert_eq!(level(&policy, [edit("docs/a")]), Allow);
    let policy = merged("allowed_files: src/", "{docs_paths_soft: '**', violation_budget: 9}");
    assert_eq!((level(&policy, [edit("docs/a")]), policy.scope().violation_budget()), (Warn, 3));
}
