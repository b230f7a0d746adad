use rulekeep_core::deviation::{Deviation, Status, Type};
use rulekeep_plans::summary::{self, Header};

const LISTED: &str = include_str!("samples/2-4-SUMMARY.md");
const HEADED: &str = include_str!("samples/02-03-SUMMARY.md");
const HEADER: Header<'_> = Header { task_id: "02-03", phase: Some("02-accounts"), plan: Some("03") };

fn read(text: &str) -> Vec<Deviation> {
    summary::read("SUMMARY.md", text.as_bytes()).unwrap()
}

fn write(text: &str, recorded: &[Deviation]) -> String {
    String::from_utf8(summary::write("SUMMARY.md", Some(text.as_bytes()), HEADER, recorded).unwrap()).unwrap()
}

fn fix(description: &str) -> Deviation {
    Deviation { location: "a.py:3".into(), ..Deviation::new(Type::BugFix, description) }
}

#[test]
fn the_yaml_form_is_read_whole() {
    let found = read(LISTED);
    assert_eq!(
        found.iter().map(|d| (d.rule, d.r#type)).collect::<Vec<_>>(),
        [
            (Some(1), Type::BugFix),
            (Some(2), Type::MissingCritical),
            (Some(3), Type::BlockingIssue),
            (Some(4), Type::ArchitecturalChange),
        ]
    );
    assert_eq!(found[0].fixed_code, "Math.ceil(total / size)");
    assert_eq!(found[1].places()[0].lines, Some((9, 21)));
    assert_eq!(
        (found[3].status, found[3].approved_at.as_str()),
        (Some(Status::Approved), "2026-11-03T09:12:00Z")
    );
}

#[test]
fn the_markdown_form_is_read_with_its_details() {
    let expected = Deviation {
        location: "src/routes/signup.ts".into(),
        reason: "The handler lower-cased an absent field.".into(),
        ..Deviation::new(Type::BugFix, "Sign-up crashed on a missing e-mail")
    };
    assert_eq!(read(HEADED), [expected]);
}

#[test]
fn titles_vary() {
    for (entry, rule) in [
        ("### 1. [Rule 4 - Architectural] The title", Some(4)),
        ("- **[Rule 2 – Missing Critical]** The title", Some(2)),
        ("1. **The title (Rule 3)**", Some(3)),
        ("**Rule 1 - Bug:** The title", Some(1)),
        ("**[Rule 3 - Blocking] The title** — Found during: Task 1 | Issue: none", Some(3)),
        ("| Rule | Description |\n|---|---|\n| 2 | The title |", Some(2)),
        ("**1. The title**", None),
    ] {
        let found =
            read(&format!("## Deviations from Plan\n\n{entry}\n\n**Total deviations:** 1 (Rule 1)\n"));
        assert_eq!(
            found.iter().map(|d| (d.rule, d.description.as_str())).collect::<Vec<_>>(),
            [(rule, "The title")],
            "{entry}"
        );
    }
    assert_eq!(read("## Deviations from Plan\n\nNone - plan executed as written (no Rule 4).\n"), []);
    let approved = read("## Deviations\n### User-Approved\n**1. [Rule 4 - Architectural] A table**\n");
    assert_eq!(approved[0].status, Some(Status::Approved));
}

#[test]
fn a_bad_entry_is_named_by_its_line() {
    for (entry, expected) in [
        ("rule: 7\n    description: x", "SUMMARY.md:3: there is no rule 7"),
        ("rule: 1\n    type: architectural_change\n    description: x", "SUMMARY.md:3: rule 1 is bug_fix"),
        ("rule: 4\n    status: maybe\n    description: x", "SUMMARY.md:3: MAYBE is no status"),
        ("rule: 1", "SUMMARY.md:3: this entry has no description"),
        ("rule: 1\n    description: a: b", "SUMMARY.md:4: this is not valid YAML"),
    ] {
        let error =
            summary::read("SUMMARY.md", format!("# S\ndeviations:\n  - {entry}\n").as_bytes()).unwrap_err();
        assert!(error.to_string().starts_with(expected), "{error}");
    }
}

#[test]
fn a_new_summary_is_yaml_with_phase_and_plan() {
    let expected = "# Summary of task 02-03\nphase: \"02-accounts\"\nplan: \"03\"\ndeviations:\n  - rule: 1\n    type: bug_fix\n    \
                    description: \"One\"\n    location: \"a.py:3\"\n";
    assert_eq!(write("", &[fix("One")]), expected);
}

#[test]
fn writing_leaves_other_text_alone_and_can_be_repeated() {
    let front = "---\ndeviations: []\ntags: [a]\n---\n# Title\n";
    for text in [LISTED, HEADED, front, &format!("{LISTED}\n## Next\n- ship it")] {
        let written = write(text, &[fix("One")]);
        let mut lines = written.lines();
        assert!(
            text.lines().filter(|line| *line != "deviations: []").all(|line| lines.any(|kept| kept == line)),
            "{written}"
        );
        assert_eq!(read(&written).len(), read(text).len() + 1);
        assert_eq!(write(&written, &[fix("One")]), written);
    }
}

#[test]
fn the_record_replaces_a_claim() {
    let rejected = Deviation {
        status: Some(Status::Rejected),
        ..Deviation::new(Type::ArchitecturalChange, "A table for saved filters")
    };
    let [claim, found] = [read(LISTED), read(&write(LISTED, &[rejected]))].map(|mut all| all.remove(3));
    let unapproved = Deviation { approved_by: String::new(), approved_at: String::new(), ..claim };
    assert_eq!(found, Deviation { status: Some(Status::Rejected), ..unapproved });
}

#[test]
fn any_text_survives_a_round_trip_in_any_encoding() {
    let hostile = fix("a: \"b\"\n```\ndeviations:\n  - rule: 4 # é 漢 \u{85}\u{2028}\u{1b}[2J");
    let mut files = [crate::as_people_save(LISTED), crate::as_people_save(HEADED)].concat();
    files.push(b"caf\xe9 \x93x\x94\n".to_vec());
    for bytes in files {
        let before = summary::read("S.md", &bytes).unwrap();
        let written = summary::write("S.md", Some(&bytes), HEADER, std::slice::from_ref(&hostile)).unwrap();
        let after = summary::read("S.md", &written).unwrap();
        assert!(written.starts_with(&bytes));
        assert!(after.contains(&hostile) && after.len() == before.len() + 1, "{after:?}");
    }
}

#[test]
fn a_damaged_summary_keeps_what_is_written_to_it() {
    let mut random = fastrand::Rng::with_seed(6);
    for text in [LISTED, HEADED].repeat(150) {
        let text = crate::damaged(text, &mut random);
        if summary::read("S.md", text.as_bytes()).is_ok() {
            assert!(read(&write(&text, &[fix("One")])).contains(&fix("One")), "{text}");
        }
    }
}

#[test]
fn a_summary_goes_beside_its_brief() {
    assert_eq!(summary::beside("plans/02-03-PLAN.md", "02-03-task-1", |_| None), "plans/02-03-SUMMARY.md");
    for (existing, expected) in [
        (None, "docs/SUMMARY.md"),
        (Some("# Notes\nAll went well.\n"), "docs/SUMMARY.md"),
        (Some("# Summary of task other\n"), "docs/csv-SUMMARY.md"),
        (Some("# Summary\n\n- [Intro](intro.md)\n- [Use](use.md)\n"), "docs/csv-SUMMARY.md"),
    ] {
        let read = |path: &str| existing.filter(|_| path == "docs/SUMMARY.md").map(Vec::from);
        assert_eq!(summary::beside("docs/csv.md", "csv", read), expected);
    }
}

#[test]
fn an_entry_keeps_the_fields_that_its_record_lacks() {
    let text =
        "deviations:\n  - rule: 1\n    description: Off by one\n    impact: Small\n    approved_by: Nobody\n";
    let written = write(text, &[fix("Off by one")]);
    assert!(written.contains("a.py:3") && written.contains("impact: \"Small\""), "{written}");
    assert!(!written.contains("Nobody"));
    assert_eq!(write(&written, &[fix("Off by one")]), written);
}
