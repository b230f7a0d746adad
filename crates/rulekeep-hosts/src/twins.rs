//! A hook that is registered twice acts once.
//!
//! A host runs every registration with the same payload, and may also send that payload again, as
//! when an agent stops twice with the same words. So each registration names itself: one that finds
//! the payload handled by another is a twin, and one that finds its own name there has a new event.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::FileExt;

use rulekeep_store::{Repo, digest, now};

use crate::Scope;

const FILE: &str = "twins";
const KEPT: usize = 64;
/// Twins start together. This only has to outlast a wait for the lock.
const WINDOW_MS: u64 = 30_000;

/// The last time that something was handled, and a letter for each registration that has seen it.
struct Seen {
    key: String,
    at: u64,
    by: String,
}

/// Whether this registration is the one to act on the payload.
pub(crate) fn claim(repo: &Repo, payload: &[u8], from: Option<Scope>) -> bool {
    let name = from.and_then(|scope| scope.name().chars().next()).unwrap_or('-');
    note(repo, digest(payload), |last| match last {
        Some(seen) if now().abs_diff(seen.at) < WINDOW_MS && !seen.by.contains(name) => {
            (false, format!("{}{name}", seen.by))
        }
        _ => (true, name.into()),
    })
}

/// Whether this is news, for what a host shows again with every request.
pub(crate) fn first_sight(repo: &Repo, what: &str) -> bool {
    note(repo, digest(what), |last| (last.is_none(), "-".into()))
}

/// Acting twice is better than not at all, so any trouble with the file means "act".
fn note(repo: &Repo, key: String, decide: impl FnOnce(Option<&Seen>) -> (bool, String)) -> bool {
    let noted = || {
        let _lock = repo.lock().ok()?;
        let path = repo.state_dir().join(FILE);
        let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let mut all: Vec<_> = String::from_utf8_lossy(&bytes).lines().filter_map(parse).collect();
        let (acts, by) = decide(all.iter().find(|seen| seen.key == key));
        all.retain(|seen| seen.key != key);
        all.insert(0, Seen { key, at: now(), by });
        // Lines of one width are rewritten in place, which is much cheaper than replacing the file.
        let lines = all.iter().take(KEPT).map(|Seen { key, at, by }| format!("{key} {at:015} {by:5}\n"));
        file.write_all_at(lines.collect::<String>().as_bytes(), 0).ok()?;
        Some(acts)
    };
    noted().unwrap_or(true)
}

fn parse(line: &str) -> Option<Seen> {
    let mut words = line.split(' ');
    Some(Seen { key: words.next()?.into(), at: words.next()?.parse().ok()?, by: words.next()?.into() })
}
