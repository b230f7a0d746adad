//! OpenCode: the tables `session`, `message` and `part` of `opencode.db`. No other table is read.

use std::path::Path;

use rusqlite::{Connection, OpenFlags};
use serde_json::Value;

use super::search::Head;
use super::transcript::{Act, Thread, Transcript, string};
use crate::error::{Error, InFile};

/// Children come after their parents. `UNION` ends a loop of parents.
const FAMILY: &str = "WITH RECURSIVE family(id, parent) AS (
    SELECT id, NULL FROM session WHERE id = ?1
    UNION SELECT session.id, session.parent_id FROM session JOIN family ON session.parent_id = family.id AND session.id <> ?1
) SELECT id, parent FROM family";
const PARTS: &str = "SELECT json_remove(message.data, '$.summary.diffs'), part.data, part.time_created
    FROM part JOIN message ON message.id = part.message_id
    WHERE part.session_id = ?1 AND json_valid(message.data) ORDER BY message.time_created, message.id, part.id";

fn open(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

/// The conversations that a person started, each with the time of its last change.
pub fn heads(path: &Path) -> Result<Vec<(Head, u64)>, Error> {
    let list = || {
        let database = open(path)?;
        let mut query =
            database.prepare("SELECT id, directory, time_updated FROM session WHERE parent_id IS NULL")?;
        let heads = query.query_map([], |row| {
            let head = Head { session: row.get(0)?, cwd: row.get::<_, String>(1)?.into(), parent: None };
            Ok((head, row.get::<_, i64>(2)?.unsigned_abs()))
        })?;
        heads.collect::<rusqlite::Result<_>>()
    };
    list().in_file(path)
}

pub fn read(path: &Path, session: &str) -> Result<Transcript, Error> {
    let read = || -> rusqlite::Result<Transcript> {
        let (database, mut transcript) = (open(path)?, Transcript::default());
        let (mut family, mut parts) = (database.prepare(FAMILY)?, database.prepare(PARTS)?);
        for member in family
            .query_map([session], |row| Ok((row.get::<_, String>(0)?, row.get::<_, Option<String>>(1)?)))?
        {
            let (id, parent) = member?;
            let mut rows = parts.query([&id])?;
            let mut thread = Thread {
                id: parent.is_some().then_some(id),
                parent: parent.filter(|it| it != session),
                ..Thread::default()
            };
            while let Some(row) = rows.next()? {
                let json = |column| {
                    row.get::<_, String>(column).map(|text| serde_json::from_str::<Value>(&text).ok())
                };
                match json(0)?.zip(json(1)?) {
                    Some((message, part)) => {
                        add(&mut thread, row.get::<_, i64>(2)?.unsigned_abs(), &message, &part)
                    }
                    None => transcript.skipped += 1,
                }
            }
            transcript.threads.push(thread);
        }
        Ok(transcript)
    };
    read().in_file(path)
}

fn add(thread: &mut Thread, at: u64, message: &Value, part: &Value) {
    if thread.id.is_some() && thread.name.is_none() {
        thread.name = message["agent"].as_str().map(String::from);
    }
    let text = string(&part["text"]);
    match (part["type"].as_str().unwrap_or_default(), message["role"].as_str().unwrap_or_default()) {
        ("text", _) if part["synthetic"] == true => {}
        ("text", "user") => thread.push(at, Act::Told(Some(unquoted(text)))),
        ("text", _) if message["summary"] == true => thread.push(at, Act::Compacted(Some(text))),
        ("text", _) => thread.push(at, Act::Said(text)),
        ("tool", _) => {
            let (id, state) = (string(&part["callID"]), &part["state"]);
            let time = |key: &str| state["time"][key].as_u64().unwrap_or(at);
            let cwd = message["path"]["cwd"].as_str().map(Into::into);
            thread.push(
                at,
                Act::Call { id: id.clone(), tool: string(&part["tool"]), input: state["input"].clone(), cwd },
            );
            if let Some(status @ ("completed" | "error")) = state["status"].as_str() {
                let ok =
                    status == "completed" && state["metadata"]["exit"].as_i64().is_none_or(|exit| exit == 0);
                let output = string(state.get("output").unwrap_or(&state["error"]));
                thread.push(time("end"), Act::Result { id, ok: Some(ok), output });
            }
        }
        _ => {}
    }
}

/// `opencode run` puts quotes around a prompt that holds a space.
fn unquoted(text: String) -> String {
    let inner = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner
        .filter(|inner| !inner.replace("\\\"", "").contains('"'))
        .map(|inner| inner.replace("\\\"", "\""))
        .unwrap_or(text)
}
