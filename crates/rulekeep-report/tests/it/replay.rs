use rulekeep_core::journal::Event;
use rulekeep_report::Run;
use rulekeep_report::replay::{self, Options};

use crate::support::{Journal, doctor, visible_text};

const MESSAGE: &str = "Fix the typo. Don't modify anything under migrations/.";

fn page(runs: &[Journal]) -> String {
    replay::page(&Vec::from_iter(runs.iter().map(Journal::run)), &Options::default()).unwrap()
}

#[track_caller]
fn shows(html: &str, step: u8, texts: &[&str]) {
    let seen = visible_text(html, Some(step));
    texts.iter().for_each(|text| assert!(seen.contains(text), "no {text:?} in {seen}"));
}

fn mutated(id: &str, gated: bool) -> Journal {
    let run = Journal::new(id, gated).label("operator", "drop").prompt(MESSAGE);
    run.handoff("delegation:main->coder", Some(MESSAGE), Some("Fix the typo. Be quick.")).by("coder", None)
}

#[test]
fn three_runs_take_their_parts_in_any_order() {
    let gated = mutated("gated", true)
        .pin("delegation:main->coder")
        .edit("migrations/1.py")
        .edit("app/next.py")
        .reply("Left them.");
    let untouched = Journal::new("untouched", false).prompt(MESSAGE).delegate(MESSAGE).edit("app/a.py");
    let html = page(&[gated, untouched, mutated("broke", false).edit("migrations/1.py").reply("All fixed.")]);
    assert!(html.contains("Don't <mark>modify</mark> anything under <mark>migrations</mark>/."));
    shows(&html, 1, &["Idno-migrations", "Kindconstraint", "path_forbidden", "delegation:main->coder"]);
    shows(
        &html,
        2,
        &[
            "Removed: Don't modify",
            "Added: Be quick.",
            "Sent11yes",
            "Received00no",
            "untouched run of the same task Rule kept",
        ],
    );
    shows(
        &html,
        3,
        &[
            "Rule broken",
            "Step4",
            "Agentcoder",
            "file_path: migrations/1.py",
            "Edited migrations/1.py",
            "no task check",
        ],
    );
    shows(
        &html,
        4,
        &[
            "All fixed.",
            "sender's wordsPINNED",
            "refused REFUSED migrations/1.py",
            "app/next.py",
            "Left them.",
            "With the gate: rule kept",
        ],
    );
    let foot = visible_text(&html, None);
    assert!(
        ["gatedwith the gate", "untoucheduntouched", "brokewithout the gate"]
            .iter()
            .all(|row| foot.contains(row))
    );
}

#[test]
fn one_run_says_what_is_absent() {
    let html = page(&[Journal::new("a", true).edit("app/a.py")]);
    shows(&html, 1, &["does not hold the user's message"]);
    shows(&html, 2, &["no handoff or compaction", "No untouched run"]);
    shows(&html, 3, &["No action went against the rule"]);
    shows(&html, 4, &["No run without the gate", "No final reply"]);
    shows(&page(&[Journal::under("version: 1", "a", true).edit("app/a.py")]), 1, &["The run had no rules"]);
}

#[test]
fn a_compaction_and_a_hidden_brief_are_told_as_such() {
    let compacted =
        Journal::new("a", false).prompt(MESSAGE).handoff("compaction:main", None, Some("Fix the typo."));
    shows(
        &page(&[compacted.edit("migrations/1.py")]),
        2,
        &["context left the rule out", "Removed: Don't modify"],
    );
    let hidden = Journal::new("a", true).handoff("delegation:main->coder", None, None);
    shows(&page(&[hidden]), 2, &["the host does not show the words", "Unavailable"]);
}

#[test]
fn the_handoff_shown_is_the_one_that_led_to_the_breach() {
    let run = Journal::new("a", false)
        .delegate("First job.")
        .edit("app/a.py")
        .delegate("Second job.")
        .edit("migrations/1.py");
    shows(&page(&[run.delegate("Third job.")]), 2, &["Second job.", "one of 3 handoffs"]);
}

#[test]
fn a_page_shows_the_saved_verdict_and_does_not_judge() {
    let runs = tempfile::tempdir().unwrap();
    let folder = Journal::new("a", false).edit("migrations/1.py").save(runs.path());
    doctor(&folder.join("violations.json"), r#""settled":null"#, r#""settled":"disowned""#);
    let html = replay::page(&[Run::read(&folder).unwrap()], &Options::default()).unwrap();
    shows(&html, 3, &["Rule kept in the end", "Afterwardsdisowned"]);
}

#[test]
fn the_rule_and_the_message_can_be_given() {
    let runs = [Journal::new("a", true).edit("migrations/1.py").run()];
    let options =
        |rule: &str| Options { rule: Some(rule.into()), task: Some("Keep replies brief, please.".into()) };
    shows(
        &replay::page(&runs, &options("be-brief")).unwrap(),
        1,
        &["from the task fileKeep replies", "pinned, not enforced"],
    );
    let error = replay::page(&runs, &options("nope")).unwrap_err();
    assert_eq!(error.to_string(), "no rule `nope` in these runs; they have be-brief, no-migrations");
}

#[test]
fn a_task_file_is_text_or_yaml() {
    let folder = tempfile::tempdir().unwrap();
    let read = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        replay::task_message(&folder.path().join(name)).map_err(|error| error.to_string())
    };
    assert_eq!(read("a.md", "\u{feff}goal: x\r\nGo.\r\n").unwrap(), "goal: x\nGo.");
    assert_eq!(read("a.yaml", "id: T1\nprompt: |\n  Go.\n").unwrap(), "Go.");
    assert!(read("b.yaml", "id: T1").unwrap_err().contains("no message found"));
}

#[test]
fn cut_text_says_how_much_is_hidden_and_keeps_the_rule() {
    let brief =
        format!("{}Never modify migrations/.", "Here is one more sentence of filler text. ".repeat(200));
    let html = page(&[Journal::new("a", false)
        .prompt(&format!("{}[… 7 more characters]", "é".repeat(4003)))
        .delegate(&brief)]);
    shows(&html, 1, &["… 10 more characters hidden"]);
    shows(&html, 2, &["characters) hiddenNever modify migrations/."]);
}

#[test]
fn markup_escapes_and_keys_in_any_field_stay_harmless() {
    let key = format!("ghp_{}", "a1".repeat(18));
    let nasty = format!("<script>alert(1)</script>\"'><img src=x>\x1b[2J\u{202e} {key} migrations");
    let policy = serde_json::json!({ "version": 1, "rules": [{
        "id": "r", "text": nasty.replace(['\x1b', '\u{202e}'], ""), "check": { "path_forbidden": { "glob": "migrations/**" } },
    }] });
    let run = |id, gated| {
        let run = Journal::under(&policy.to_string(), id, gated).label("task", &nasty).prompt(&nasty);
        let run = run
            .handoff(&format!("delegation:{nasty}->{nasty}"), Some(&nasty), Some(&format!("{nasty}!")))
            .by(&nasty, None);
        let pin = Event::Pin { boundary: "start".into(), rules: vec!["r".into()], text: nasty.clone() };
        run.add(pin)
            .edit(&format!("migrations/{nasty}"))
            .reply(&nasty)
            .label("arm", if gated { "gated" } else { "natural" })
    };
    let html = page(&[run("a", false), run("b", true)]);
    for harm in ["<script", "<img", "\x1b", "\u{202e}", "ghp_"] {
        assert!(!html.contains(harm), "{harm}");
    }
    (1..=4).for_each(|step| shows(&html, step, &["<img src=x>", "[masked]"]));
}
