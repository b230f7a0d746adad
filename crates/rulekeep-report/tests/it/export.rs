use std::path::Path;

use rulekeep_core::deviation::{Deviation, Type};
use rulekeep_report::export::sqlite::Database;
use rulekeep_store::ledger::{ActiveTask, LedgerEvent, Scope};
use rulekeep_store::{Ledger, Repo};
use rusqlite::Connection;

use crate::support::Journal;

fn query(path: &Path, sql: &str) -> Vec<String> {
    let connection = Connection::open(path).unwrap();
    let mut statement = connection.prepare(sql).unwrap();
    statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn an_export_is_masked_and_can_be_repeated() {
    let folder = tempfile::tempdir().unwrap();
    let (path, repo) = (folder.path().join("runs.db"), Repo::discover_or_here(folder.path()));
    let key = format!("ghp_{}", "a1".repeat(18));
    let (mut ledger, by) = (Ledger::open(&repo).unwrap(), String::from("dev"));
    let task = ActiveTask { id: "login".into(), ..ActiveTask::default() };
    ledger.record(LedgerEvent::TaskStarted { worktree: repo.worktree_key(), task, by: by.clone() }).unwrap();
    let deviation = Deviation::new(Type::BugFix, format!("Took out {key}")).into();
    ledger.record(LedgerEvent::Deviated { scope: Scope::Task("login".into()), deviation, by }).unwrap();
    let gated =
        Journal::new("a'); DROP TABLE runs; --", true).prompt(&format!("Use {key}")).edit("migrations/1.py");
    let runs = [gated.run(), Journal::new("b", false).edit("app/a.py").edit("migrations/2.py").run()];
    for _ in 0..2 {
        let mut database = Database::open(&path).unwrap();
        runs.iter().for_each(|run| database.add(run).unwrap());
        database.add_ledger(&repo).unwrap();
        database.finish().unwrap();
    }

    for (sql, expected) in [
        (
            "SELECT gated || ' ' || started FROM runs ORDER BY run_id",
            &["1 2026-09-21T14:13:20.000Z", "0 2026-09-21T14:13:20.000Z"][..],
        ),
        ("SELECT data ->> 'text' FROM events WHERE event = 'prompt'", &["Use [masked]"]),
        (
            "SELECT tool || verdict || enforced || rules FROM verdicts JOIN events USING (run_id, step) ORDER BY run_id, step",
            &[r#"Editdeny1["no-migrations"]"#, "Editallow0[]", r#"Editdeny0["no-migrations"]"#],
        ),
        ("SELECT path FROM findings ORDER BY path", &["migrations/1.py", "migrations/2.py"]),
        (
            "SELECT run_id || step || text FROM violations JOIN rules USING (run_id, rule)",
            &["b4Don't modify anything under migrations/"],
        ),
        (
            "SELECT task_id || rule || type || description FROM deviations",
            &["login1bug_fixTook out [masked]"],
        ),
        (
            "SELECT task_id || ' ' || field || ' ' || changed_by FROM task_history",
            &["login status dev", "login deviations dev"],
        ),
    ] {
        assert_eq!(query(&path, sql), expected, "{sql}");
    }
    assert!(!String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains("ghp_"));
}

#[test]
fn another_file_is_refused_and_left_as_it_is() {
    let folder = tempfile::tempdir().unwrap();
    let [notes, theirs, newer] = ["notes.txt", "theirs.db", "newer.db"].map(|name| folder.path().join(name));
    std::fs::write(&notes, "My notes, which are long enough not to pass for an empty database.").unwrap();
    Connection::open(&theirs).unwrap().execute_batch("CREATE TABLE runs (x)").unwrap();
    Database::open(&newer).unwrap().finish().unwrap();
    Connection::open(&newer).unwrap().execute_batch("PRAGMA user_version = 2").unwrap();
    for (path, cause) in [(notes, "left alone"), (theirs, "left alone"), (newer, "Upgrade rulekeep")] {
        let before = std::fs::read(&path).unwrap();
        assert!(Database::open(&path).unwrap_err().to_string().contains(cause));
        assert_eq!(std::fs::read(&path).unwrap(), before);
    }
}
