use rulekeep_core::effect::{FileEffect, Op, Origin};
use rulekeep_core::policy::Policy;
use rulekeep_core::verdict::Level::{Allow, Deny};

use crate::support::*;

#[test]
fn rulekeeps_own_files_are_closed_to_agents() {
    let policy = Policy { task_file: Some(".rulekeep/tasks/a.yaml".into()), ..with_task("goal: x") };
    for path in [
        "rulekeep.yaml",
        ".git/rulekeep/runs/x",
        ".rulekeep/tasks/a.yaml",
        ".claude/settings.json",
        "~/.codex/hooks.json",
    ] {
        let undo = FileEffect { undo: true, ignored: true, ..FileEffect::new(Op::Delete, path) };
        assert_eq!(verdict(&policy, [of(undo, Origin::Shell)]).findings[0].rule, "rulekeep.guard", "{path}");
        assert_eq!(level(&policy, [file(Op::Read, path), in_diff(Op::Modify, path)]), Allow);
    }
    assert_eq!(
        level(
            &policy,
            [edit(".rulekeep/tasks/draft.yaml"), edit("docs/rulekeep.yaml"), edit(".claude/agents/a.md")]
        ),
        Allow
    );
}

#[test]
fn commands_that_loosen_are_a_humans() {
    let policy = with_task("goal: x");
    for args in [
        "approve q1",
        "pause 5m",
        "accept",
        "rule lift r",
        "task abandon",
        "task start t.yaml",
        "hook claude",
        "run -- x -h",
        "$VERB",
    ] {
        assert_eq!(level(&policy, [run(&format!("./bin/rulekeep {args}"))]), Deny, "{args}");
    }
    for args in [
        "check --base main",
        "ask why",
        "task verify",
        "rule list --format json",
        "approve --help",
        "--version",
        "task",
    ] {
        assert_eq!(level(&policy, [run(&format!("rulekeep {args}"))]), Allow, "{args}");
    }
    assert_eq!(level(&Policy::default(), [run("rulekeep task start t.yaml")]), Allow);
}
