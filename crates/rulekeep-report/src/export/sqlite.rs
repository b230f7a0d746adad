//! Runs, deviations and task history in an SQLite database.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rulekeep_store::{Ledger, Repo, deviations};
use rusqlite::Connection;
use rusqlite::types::Value as Cell;
use serde_json::{Value, json};

use crate::error::{Error, InFile};
use crate::life::objects;
use crate::run::{Run, decision};
use crate::text::mask_json;

/// `RLKP`, which marks the file as ours.
const APPLICATION_ID: i32 = 0x524C_4B50;
const VERSION: i32 = 1;

/// An export under way. Nothing in the file changes until [`Self::finish`].
#[derive(Debug)]
pub struct Database {
    connection: Connection,
    path: PathBuf,
}

impl Database {
    /// Opens a new file, or an earlier export to add to. Any other file is refused and left as it is.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let foreign = || {
            Error::in_file(path, "it is not an export of rulekeep's, so it is left alone; name a new file")
        };
        // As an absolute path, so that SQLite reads no `file:` or `:memory:` into it.
        let connection = Connection::open(std::path::absolute(path).in_file(path)?).in_file(path)?;
        let number = |query| connection.query_row(query, [], |row| row.get::<_, i32>(0));
        let tables = match number("SELECT count(*) FROM sqlite_master") {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::NotADatabase) => {
                return Err(foreign());
            }
            other => other.in_file(path)?,
        };
        let setup = match (
            tables,
            number("PRAGMA application_id").in_file(path)?,
            number("PRAGMA user_version").in_file(path)?,
        ) {
            (0, ..) => format!(
                "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION}; {}",
                include_str!("schema.sql")
            ),
            (_, APPLICATION_ID, ..=VERSION) => String::new(),
            (_, APPLICATION_ID, found) => {
                return Err(Error::in_file(
                    path,
                    format_args!("a newer rulekeep wrote it (format {found}). Upgrade rulekeep"),
                ));
            }
            _ => return Err(foreign()),
        };
        connection
            .execute_batch(&format!("PRAGMA foreign_keys = ON; BEGIN IMMEDIATE; {setup}"))
            .in_file(path)?;
        Ok(Self { connection, path: path.into() })
    }

    /// Adds a run, in place of an earlier export of it.
    pub fn add(&mut self, run: &Run) -> Result<(), Error> {
        let run = run.masked()?;
        let (id, header) = (run.id(), &run.header);
        self.connection.execute("DELETE FROM runs WHERE run_id = ?", [id]).in_file(&self.path)?;
        let (started, ended) = (time(header.started), run.entries.last().and_then(|entry| time(entry.at)));
        let (gated, labels) = (run.is_gated(), &header.labels);
        self.insert(
            "runs",
            json!([
                id,
                header.host,
                header.session,
                header.root,
                header.parent,
                started,
                ended,
                gated,
                run.task_passed,
                labels
            ]),
        )?;
        for rule in &run.rules {
            self.insert("rules", json!([id, rule.id, rule.text, rule.kind, rule.check, rule.settings]))?;
        }
        for entry in &run.entries {
            let (step, agent, data) = (entry.step, &entry.agent, json!(entry.event));
            self.insert(
                "events",
                json!([id, step, time(entry.at), agent.name, agent.id, data["event"], data["tool"], data]),
            )?;
            let Some(decision) = decision(entry) else { continue };
            let (verdict, findings) = (decision.verdict.level, &decision.verdict.findings);
            let rules = BTreeSet::from_iter(findings.iter().filter(|it| objects(it)).map(|it| &it.rule));
            self.insert(
                "verdicts",
                json!([id, step, verdict, !decision.unenforced, decision.policy, rules]),
            )?;
            for found in findings {
                self.insert(
                    "findings",
                    json!([id, step, found.rule, found.level, found.observed, found.path, found.message]),
                )?;
            }
        }
        run.violations.iter().try_for_each(|it| {
            self.insert("violations", json!([id, it.step, it.rule, it.path, it.message, it.settled]))
        })
    }

    /// Adds a repository's deviations and task history, in place of an earlier export of them.
    pub fn add_ledger(&mut self, repo: &Repo) -> Result<(), Error> {
        let main = repo.main_worktree();
        let root = main.as_ref().unwrap_or(repo).root().to_string_lossy();
        for table in ["deviations", "task_history"] {
            self.connection
                .execute(&format!("DELETE FROM {table} WHERE root = ?"), [&root])
                .in_file(&self.path)?;
        }
        let lock = repo.lock_to_read();
        let ledger = Ledger::open(repo).map_err(Error::new)?;
        drop(lock);
        let masked = |mut row: Value| {
            mask_json(&mut row);
            row
        };
        let history = deviations::history(&ledger).map_err(Error::new)?;
        for it in &history {
            self.insert(
                "task_history",
                masked(json!([
                    root,
                    it.task,
                    it.field,
                    it.old_value,
                    it.new_value,
                    it.who,
                    it.when,
                    it.note
                ])),
            )?;
        }
        for task in BTreeSet::from_iter(history.iter().map(|decision| &decision.task)) {
            for it in deviations::Record::of(&ledger, task).map_err(Error::new)?.deviations() {
                self.insert(
                    "deviations",
                    masked(json!([
                        root,
                        task,
                        it.rule,
                        it.r#type,
                        it.status,
                        it.description,
                        it.location,
                        it
                    ])),
                )?;
            }
        }
        Ok(())
    }

    /// Saves everything at once.
    pub fn finish(self) -> Result<(), Error> {
        self.connection.execute_batch("COMMIT").in_file(&self.path)
    }

    /// `row` is a list in the order of the table's columns.
    fn insert(&self, table: &'static str, row: Value) -> Result<(), Error> {
        let cell = |value: &Value| match value {
            Value::Null => Cell::Null,
            Value::Bool(flag) => Cell::Integer((*flag).into()),
            Value::String(text) => Cell::Text(text.clone()),
            other => other.as_i64().map_or_else(|| Cell::Text(other.to_string()), Cell::Integer),
        };
        let cells: Vec<_> = row.as_array().into_iter().flatten().map(cell).collect();
        let statement = format!("INSERT INTO {table} VALUES ({})", vec!["?"; cells.len()].join(", "));
        let mut prepared = self.connection.prepare_cached(&statement).in_file(&self.path)?;
        prepared.execute(rusqlite::params_from_iter(cells)).map(drop).in_file(&self.path)
    }
}

fn time(milliseconds: u64) -> Option<String> {
    let time =
        jiff::Timestamp::from_millisecond(i64::try_from(milliseconds).ok().filter(|ms| *ms > 0)?).ok()?;
    Some(format!("{time:.3}"))
}
