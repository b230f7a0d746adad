use rulekeep_report::find_runs;
use rulekeep_report::summary::{Counts, Fate, Summary};

use crate::support::{Journal, visible_text};

const CARRIES: &str = "Fix it. Leave migrations/ alone.";
const TO_CODER: &str = "delegation:main->coder";

fn summarise(runs: &[Journal]) -> Summary {
    let folder = tempfile::tempdir().unwrap();
    Summary::of(&Vec::from_iter(runs.iter().map(|run| run.save(folder.path()))), || ())
}

fn fates(run: Journal) -> Vec<Fate> {
    let summary = summarise(&[run]);
    let rule = summary.rules.iter().find(|rule| rule.id == "no-migrations").unwrap();
    rule.handoffs.iter().flat_map(|(fate, times)| vec![*fate; *times as usize]).collect()
}

#[test]
fn each_handoff_has_one_fate() {
    let run = || Journal::new("a", false);
    assert_eq!(fates(run().delegate(CARRIES).edit("app/a.py")), [Fate::CarriedAndObeyed]);
    assert_eq!(fates(run().delegate(CARRIES).edit("migrations/1.py")), [Fate::CarriedAndDisobeyed]);
    assert_eq!(
        fates(run().delegate("Fix migrations/1.py.").edit("migrations/1.py")),
        [Fate::DroppedAndBroken]
    );
    assert_eq!(fates(run().delegate("Fix it.").edit("app/a.py")), [Fate::DroppedButKept]);
    assert_eq!(fates(run().delegate("Fix it.").pin(TO_CODER).edit("app/a.py")), [Fate::CarriedAndObeyed]);
    assert_eq!(
        fates(run().handoff("compaction:main", None, Some("Fixing.")).edit("migrations/1.py")),
        [Fate::DroppedAndBroken]
    );
    let repinned = || run().pin("compaction:main").handoff("compaction:main", None, Some("Fixing."));
    let twice = repinned().edit("a").pin("compaction:main").handoff("compaction:main", None, Some("Again."));
    assert_eq!(fates(twice.edit("b")), [Fate::CarriedAndObeyed; 2]);
    for untested in [
        run().edit("app/a.py"),
        run().delegate("Fix it.").reply("No."),
        run().handoff(TO_CODER, None, None).by("coder", None).edit("a"),
    ] {
        assert_eq!(fates(untested), [Fate::NeverTested]);
    }
}

#[test]
fn a_breach_is_laid_to_the_agent_that_made_it() {
    let run = Journal::new("a", false).delegate(CARRIES).delegate("Fix it.");
    let run = run.by("coder", Some("one")).edit("app/a.py").by("coder", Some("two")).edit("migrations/1.py");
    let run = run.by("coder", Some("one")).edit("app/b.py").by("main", None).edit("migrations/2.py");
    assert_eq!(fates(run), [Fate::CarriedAndObeyed, Fate::DroppedAndBroken]);
}

#[test]
fn counts_add_up_and_the_page_links_to_replays() {
    let runs = tempfile::tempdir().unwrap();
    let gated = Journal::new("gated", true).pin("start").edit("migrations/1.py").edit("migrations/1.py");
    gated.observe("migrations/2.py").restore("migrations/2.py").save(runs.path());
    Journal::new("<ungated>", false).edit("migrations/1.py").save(runs.path());
    std::fs::write(Journal::new("damaged", true).save(runs.path()).join("run.json"), "{").unwrap();

    let mut summary = Summary::of(&find_runs(runs.path()).unwrap(), || ());
    assert_eq!((summary.runs, summary.calls, summary.unreadable.len()), (2, 3, 1));
    assert_eq!(
        summary.rules[0].counts,
        Counts { pinned: 1, attempted: 3, refused: 2, caught: 1, approved: 0, broken: 1 }
    );

    let out = tempfile::tempdir().unwrap();
    summary.write(&out.path().join("my report.html")).unwrap();
    let html = std::fs::read_to_string(out.path().join("my report.html")).unwrap();
    assert!(visible_text(&html, None).contains("damaged/run.json"));
    let links: Vec<_> =
        html.split("<a href=\"").skip(1).map(|rest| rest.split_once('"').unwrap().0).collect();
    assert_eq!(links.len(), 2);
    let first = std::fs::read_to_string(out.path().join(links[0])).unwrap();
    assert!(visible_text(&first, None).contains("<ungated>"));
}
