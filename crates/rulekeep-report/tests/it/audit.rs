use std::path::Path;

use rulekeep_report::find_runs;

use crate::support::{Journal, audit_one, breaches, doctor};

fn eventful(id: &str) -> Journal {
    let run = Journal::new(id, true).edit("app/a.py").edit("migrations/1.py");
    run.observe("migrations/2.py").restore("migrations/2.py").observe("migrations/3.py").reply("Done é.")
}

fn places(folder: &Path) -> Vec<String> {
    audit_one(folder).differences.into_iter().map(|it| it.place).collect()
}

#[test]
fn an_honest_run_matches() {
    let runs = tempfile::tempdir().unwrap();
    let audit = audit_one(&eventful("a").save(runs.path()));
    assert!(audit.matches, "{audit:?}");
    assert_eq!(audit.decisions, 5);
    assert_eq!(breaches(&audit), [("no-migrations", Some(5)), ("no-migrations", Some(7))]);
}

#[test]
fn whatever_is_doctored_is_named() {
    for (file, old, new, place) in [
        ("trace.jsonl", r#""verdict":{"level":"deny""#, r#""verdict":{"level":"allow""#, "step 4"),
        ("trace.jsonl", r#""path":"app/a.py""#, r#""path":"migrations/a.py""#, "step 2"),
        ("trace.jsonl", r#"{"step":3,"#, r#"{"step":3,,"#, "line 4"),
        ("record.json", r#"["no-migrations"]"#, "[]", "record.json"),
        ("record.json", r#""steps":8"#, r#""steps":9"#, "record.json"),
        ("violations.json", r#""settled":null"#, r#""settled":"restored""#, "violations.json"),
    ] {
        let runs = tempfile::tempdir().unwrap();
        let folder = eventful("a").save(runs.path());
        doctor(&folder.join(file), old, new);
        assert_eq!(places(&folder).first().map(String::as_str), Some(place), "{old}");
    }
}

#[test]
fn a_policy_that_is_not_its_hash_differs_even_where_the_verdicts_hold() {
    let runs = tempfile::tempdir().unwrap();
    let folder = eventful("a").save(runs.path());
    let policy = std::fs::read_dir(folder.join("policies")).unwrap().next().unwrap().unwrap().path();
    doctor(&policy, "Keep replies brief", "Say anything");
    assert!(matches!(places(&folder).as_slice(), [only] if only.starts_with("policies/")));
}

#[test]
fn a_line_torn_at_any_byte_is_skipped() {
    let runs = tempfile::tempdir().unwrap();
    let folder = eventful("a").save(runs.path());
    let whole = std::fs::read_to_string(folder.join("trace.jsonl")).unwrap();
    let (head, last) = whole.trim_end().rsplit_once('\n').unwrap();
    for cut in 1..last.len() {
        let torn = [head.as_bytes(), b"\n", &last.as_bytes()[..cut], b"\n", last.as_bytes()].concat();
        std::fs::write(folder.join("trace.jsonl"), torn).unwrap();
        let audit = audit_one(&folder);
        assert!(audit.matches && audit.torn_lines == 1, "{cut}: {audit:?}");
    }
}

#[test]
fn files_saved_another_way_read_the_same() {
    let encodings: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n\r\n")).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    for encode in encodings {
        let runs = tempfile::tempdir().unwrap();
        let folder = eventful("a").save(runs.path());
        for name in ["run.json", "trace.jsonl", "record.json", "violations.json"] {
            std::fs::write(folder.join(name), encode(&std::fs::read_to_string(folder.join(name)).unwrap()))
                .unwrap();
        }
        let audit = audit_one(&folder);
        assert!(audit.matches && audit.decisions == 5, "{audit:?}");
    }
}

#[test]
fn an_unreadable_run_is_named_and_the_rest_go_on_in_order() {
    let runs = tempfile::tempdir().unwrap();
    let folders: Vec<_> =
        (0..90).map(|n| eventful(&format!("run-{n:02}")).save(&runs.path().join("sweep"))).collect();
    doctor(&folders[1].join("run.json"), r#""version":1"#, r#""version":2"#);
    doctor(&folders[2].join("trace.jsonl"), r#"{"step":2,"#, r#"{"step":"two","#);
    doctor(&folders[3].join("trace.jsonl"), r#""policy":""#, r#""policy":"../"#);
    std::fs::remove_file(folders[4].join("trace.jsonl")).unwrap();
    let mut audits = Vec::new();
    rulekeep_report::audit::audit(&find_runs(runs.path()).unwrap(), None, |audit| audits.push(audit));
    assert!(audits.iter().map(|it| it.run_id.clone()).eq((0..90).map(|n| format!("run-{n:02}"))));
    assert_eq!(audits.iter().filter(|it| it.matches).count(), 86);
    let causes = [
        "Upgrade rulekeep",
        "trace.jsonl: line 2 is not an event",
        "is not a policy's hash",
        "trace.jsonl: ",
    ];
    for (audit, cause) in audits[1..].iter().zip(causes) {
        assert!(audit.error.as_ref().unwrap().contains(cause), "{audit:?}");
    }
}

#[test]
fn damage_never_panics() {
    let runs = tempfile::tempdir().unwrap();
    let folder = eventful("a").delegate("Go on.").edit("migrations/4.py").save(runs.path());
    let (trace, mut random) = (folder.join("trace.jsonl"), fastrand::Rng::with_seed(8));
    let whole = std::fs::read(&trace).unwrap();
    let mut told = 0;
    for _ in 0..150 {
        let mut damaged = whole.clone();
        (0..3)
            .for_each(|_| damaged[random.usize(..whole.len())] = random.choice(*b"09\"{}:,x\n\xff").unwrap());
        std::fs::write(&trace, damaged).unwrap();
        audit_one(&folder);
        let page = rulekeep_report::Run::read(&folder)
            .and_then(|run| rulekeep_report::replay::page(&[run], &Default::default()));
        told += usize::from(page.is_ok());
    }
    assert!(told > 30, "{told}");
}
