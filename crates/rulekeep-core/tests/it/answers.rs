use rulekeep_core::effect::{Effect, EffectKind, Op, Origin};
use rulekeep_core::facts::{Answer, Coverage, Facts};
use rulekeep_core::verdict::Level::{Allow, Ask, Deny};

use crate::support::*;

fn given(answers: impl Into<Vec<Answer>>) -> Facts {
    Facts { answers: answers.into(), ..Facts::default() }
}

#[test]
fn an_approval_covers_its_action_once() {
    let policy = with_check("approval_before: {command: git push, glob: ci/}");
    let asked = verdict(&policy, [run("git push"), edit("ci/a")]);
    let approval =
        answer(Coverage::Once(asked.findings.iter().map(|finding| finding.subject.clone()).collect()), true);
    let fresh = given([approval.clone()]);
    let passed = knowing(&fresh, &policy, [run("git push"), edit("ci/a")]);
    assert_eq!((asked.level, passed.level, passed.uses), (Ask, Allow, vec!["q1".to_owned()]));
    assert_eq!(knowing(&fresh, &policy, [run("git push --force")]).level, Ask);

    let used = given([Answer { used: true, ..approval }]);
    assert_eq!(knowing(&used, &policy, [run("git push")]).level, Ask);
    assert_eq!(knowing(&used, &policy, [edit("ci/a")]).level, Ask);
    assert_eq!(knowing(&used, &policy, [in_diff(Op::Modify, "ci/a")]).level, Allow);
}

#[test]
fn an_approval_of_a_tool_call_is_for_those_arguments() {
    let policy = with_check("approval_before: {tool: send}");
    let call = |end: &str| {
        [Effect::new(
            EffectKind::Tool { name: "send".into(), args: ("x".repeat(500) + end).into() },
            Origin::Tool,
        )]
    };
    let facts =
        given([answer(Coverage::Once(vec![verdict(&policy, call("a")).findings[0].subject.clone()]), true)]);
    assert!(policy.looks_at_args("send"));
    assert_eq!(
        (knowing(&facts, &policy, call("a")).level, knowing(&facts, &policy, call("b")).level),
        (Allow, Ask)
    );
}

#[test]
fn a_rejection_says_to_back_off_until_a_later_approval() {
    let policy = with_check("approval_before: {glob: ci/}");
    let (no, yes) = (
        answer(Coverage::Once(vec!["write ci/a".into()]), false),
        answer(Coverage::Glob("ci/**".into()), true),
    );
    let rejected = knowing(&given([yes.clone(), no.clone()]), &policy, [edit("ci/a")]);
    assert!(rejected.level == Deny && rejected.findings[0].advice.starts_with("Back off"));
    let approved = knowing(&given([no, yes]), &policy, [edit("ci/a")]);
    assert!(approved.level == Allow && approved.uses.is_empty());
}

#[test]
fn no_answer_opens_what_is_forbidden_or_another_rules() {
    let everything = given([answer(Coverage::Rule, true)]);
    assert_eq!(knowing(&everything, &with_check("path_forbidden: db/"), [edit("db/a")]).level, Deny);
    assert_eq!(knowing(&everything, &with_task("forbidden_files: db/"), [edit("db/a")]).level, Deny);
    assert_eq!(knowing(&everything, &with_task("goal: x"), [edit("rulekeep.yaml")]).level, Deny);
    let anothers = given([Answer { rule: Some("other".into()), ..answer(Coverage::Next, true) }]);
    assert_eq!(knowing(&anothers, &with_check("approval_before: git push"), [run("git push")]).level, Ask);
}
