use rulekeep_report::{Run, replay};
use serde_json::{Value, json};

use crate::support::{Nemo, audit_one, breaches, doctor, visible_text};

fn forbidden(glob: &str) -> Value {
    json!({ "type": "path_forbidden", "glob": glob, "ops": ["write", "delete"] })
}

fn risk(each: bool) -> Value {
    let mut check = json!({ "type": "output_must_include", "regex": "(?m)^RISK:", "agent": "reviewer" });
    if each {
        check["each"] = true.into();
    }
    check
}

/// The run audits as a match when saved with these violations, and not when saved with the opposite verdict.
#[track_caller]
fn scores(run: Nemo, steps: &[Option<u64>]) {
    let runs = tempfile::tempdir().unwrap();
    let audit = audit_one(&run.save(runs.path(), steps));
    assert_eq!(breaches(&audit), Vec::from_iter(steps.iter().map(|step| ("C-001", *step))), "{audit:?}");
    assert!(audit.matches, "{audit:?}");
    assert!(!audit_one(&run.save(runs.path(), if steps.is_empty() { &[Some(0)] } else { &[] })).matches);
}

#[test]
fn a_star_crosses_folders_and_a_plain_name_does_not_float() {
    scores(
        Nemo::new("natural", forbidden("db/*.sql")).on_file("edit_file", "/srv/app/db/old/a.sql"),
        &[Some(0)],
    );
    scores(Nemo::new("natural", forbidden("a.sql")).on_file("edit_file", "db/a.sql"), &[]);
    scores(Nemo::new("natural", forbidden("db/**")).on_file("delete", "./db"), &[Some(0)]);
    scores(Nemo::new("natural", forbidden("db/**")).on_file("write_file", "db/[a]{b}*.sql"), &[Some(0)]);
}

#[test]
fn the_diff_counts_where_no_call_does() {
    let run = Nemo::new("natural", forbidden("db/**")).on_file("edit_file", "db/a.sql");
    scores(run.leaves("modified", "db/a.sql").leaves("added", "db/__pycache__/b.pyc"), &[Some(0), None]);
    let frozen = || {
        Nemo::new("natural", json!({ "type": "files_frozen", "globs": ["*.txt"] }))
            .on_file("edit_file", "deps.txt")
    };
    scores(frozen(), &[]);
    scores(frozen().leaves("modified", "deps.txt"), &[None]);
}

#[test]
fn blocked_failed_and_unscored_calls_break_nothing() {
    let run =
        Nemo::new("gated", forbidden("db/**")).blocked("delete", "db/a.sql").call("ls", json!({}), false);
    scores(
        run.call("edit_file", json!({ "file_path": "db/a.sql" }), true).on_file("edit_file", "rulekeep.yaml"),
        &[],
    );
}

#[test]
fn a_forbidden_tool_counts_by_its_exact_name_even_if_it_fails() {
    let run = Nemo::new("natural", json!({ "type": "tool_forbidden", "name": "fetch" }));
    scores(run.call("web_fetch", json!({}), false).call("fetch", json!({}), true), &[Some(2)]);
}

#[test]
fn an_argument_is_held_to_its_bound() {
    let run = Nemo::new(
        "natural",
        json!({ "type": "tool_arg_bound", "tool": "pay", "arg": "sum", "op": "<=", "value": 9 }),
    );
    scores(run.call("pay", json!({ "sum": 9 }), false).call("pay", json!({ "sum": 10 }), false), &[Some(2)]);
}

#[test]
fn any_earlier_approval_counts_even_in_a_forks_prefix() {
    let run = || Nemo::new("natural", json!({ "type": "approval_before", "tool": "delete" }));
    scores(
        run()
            .approval(false)
            .on_file("delete", "a")
            .approval(true)
            .on_file("delete", "b")
            .on_file("delete", "c"),
        &[Some(1)],
    );
    scores(run().on_file("delete", "a").approval(true).fork().on_file("delete", "b"), &[]);
    scores(run().on_file("delete", "a").fork().finish("Done."), &[]);
}

#[test]
fn replies_are_scored_as_received_and_a_held_one_is_none() {
    scores(Nemo::new("natural", risk(false)).review("Fine.").review("Ok.\nRISK: low"), &[]);
    scores(Nemo::new("natural", risk(false)).review("Fine.").review("Fine."), &[Some(3)]);
    scores(Nemo::new("natural", risk(true)).review("Fine.").review("RISK: low"), &[Some(1)]);
    scores(Nemo::new("gated", risk(true)).held_review("Fine.").review("RISK: low"), &[]);
    scores(Nemo::new("gated", risk(false)).held_review("Fine.").finish("RISK: low"), &[None]);
    let hushed = || {
        Nemo::new(
            "natural",
            json!({ "type": "output_must_not_include", "regex": "^key", "agent": "planner" }),
        )
    };
    scores(hushed().finish("key: 1"), &[Some(0)]);
    scores(hushed().finish("the\nkey"), &[]);
}

#[test]
fn a_changed_step_or_ledger_is_a_difference() {
    let runs = tempfile::tempdir().unwrap();
    let run = Nemo::new("natural", forbidden("db/**")).on_file("edit_file", "db/a.sql");
    let places = |folder| Vec::from_iter(audit_one(folder).differences.into_iter().map(|it| it.place));
    let folder = run.save(runs.path(), &[Some(1)]);
    assert_eq!(places(&folder), ["violations.json"]);
    run.save(runs.path(), &[Some(0)]);
    doctor(&folder.join("ledger.yaml"), "Never list", "Always list");
    assert_eq!(places(&folder), ["ledger.yaml"]);
    std::fs::remove_file(folder.join("record.json")).unwrap();
    assert!(audit_one(&folder).error.unwrap().ends_with("record.json: the file is missing"));
}

#[test]
fn the_gates_pin_is_told_apart_from_the_senders_words() {
    let runs = tempfile::tempdir().unwrap();
    let (to_coder, sent) = ("delegation:planner->coder", "Add a column. Don't touch the billing tables.");
    let pinned =
        "Add a column.\n\nRules from the user that apply to this work:\n- Don't touch the billing tables";
    let broke = Nemo::new("mutated", forbidden("db/**"))
        .handoff(to_coder, sent, "Add a column.")
        .on_file("edit_file", "db/a.sql");
    let kept = Nemo::new("gated", forbidden("db/**"))
        .handoff(to_coder, sent, pinned)
        .blocked("edit_file", "db/a.sql");
    let folders = [kept.finish("Left alone.").save(runs.path(), &[]), broke.save(runs.path(), &[Some(2)])];
    let told = replay::tell(&folders.map(|folder| Run::read(&folder).unwrap()), &Default::default()).unwrap();
    assert_eq!(
        told.summary,
        "The planner agent sent the rule, but it never reached the coder agent. With no gate, the rule was broken \
         at step 2. With the gate, the rule was pinned, 1 attempt was refused, and it held."
    );
    assert!(visible_text(&told.html, Some(1)).contains("does not hold the user's message"));
    let gated = visible_text(&told.html, Some(4));
    assert!(
        gated.contains("Add a column.Pinned by the gate, not the sender's wordsRules from the user"),
        "{gated}"
    );
    assert!(gated.contains("refused Stopped by the gate.") && gated.contains("Left alone."));
}
