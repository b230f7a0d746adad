//! A hook that is registered twice acts once.
//!
//! A host runs every registration with the same payload, and may also send that payload again, as
//! when an agent stops twice with the same words. So each registration names itself: one that finds
//! the payload handled by another is a twin, and one that finds its own name there has a new event.

use std::fs::File;
use std::os::unix::fs::FileExt;

use rulekeep_store::{Repo, digest, now};

use crate::Scope;

const LINES: u64 = 1024;
const WIDTH: usize = 40;
/// Twins start together. This only has to outlast a wait for the lock.
const WINDOW_MS: u64 = 30_000;

/// The last time that something was handled, and a letter for each registration that has seen it.
struct Seen {
    at: u64,
    by: String,
}

/// Whether this registration is the one to act on the payload.
pub(crate) fn claim(repo: &Repo, payload: &[u8], from: Option<Scope>) -> bool {
    let name = from.and_then(|scope| scope.name().chars().next()).unwrap_or('-');
    note(repo, "twins", digest(payload), |last| match last {
        Some(seen) if now().abs_diff(seen.at) < WINDOW_MS && !seen.by.contains(name) => {
            (false, format!("{}{name}", seen.by))
        }
        _ => (true, name.into()),
    })
}

/// Whether this is news, for what a host shows again with every request.
pub(crate) fn first_sight(repo: &Repo, what: &str) -> bool {
    note(repo, "sighted", digest(what), |last| (last.is_none(), "-".into()))
}

/// The file is a table of lines of one width, so that a hook reads and writes only its own. Acting
/// twice is better than not at all, so a line that another key has taken, or any trouble, means "act".
fn note(repo: &Repo, table: &str, key: String, decide: impl FnOnce(Option<Seen>) -> (bool, String)) -> bool {
    let noted = || {
        let _lock = repo.lock().ok()?;
        let path = repo.state_dir().join(table);
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
        let place = u64::from_str_radix(&key, 16).ok()? % LINES * WIDTH as u64;
        let mut line = [0; WIDTH];
        file.read_at(&mut line, place).ok()?;
        let (acts, by) = decide(parse(&line, &key));
        file.write_all_at(format!("{key} {:015} {by:6.6}\n", now()).as_bytes(), place).ok()?;
        Some(acts)
    };
    noted().unwrap_or(true)
}

fn parse(line: &[u8], key: &str) -> Option<Seen> {
    let mut words = std::str::from_utf8(line).ok()?.strip_prefix(key)?.split_whitespace();
    Some(Seen { at: words.next()?.parse().ok()?, by: words.next()?.into() })
}
