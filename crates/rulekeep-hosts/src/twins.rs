//! A hook that is registered twice acts once.
//!
//! A host runs every registration with the same payload, and may also send that payload again, as
//! when an agent stops twice with the same words. So each registration names itself: one that finds
//! the payload handled by another is a twin, and one that finds its own name there has a new event.
//!
//! The notes are a hash table in a file, so a hook reads and writes one line. A note that is lost to
//! a collision or to damage means acting twice, which is better than not at all.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;

use rulekeep_store::{Repo, now};
use xxhash_rust::xxh3::xxh3_64;

use crate::Scope;

const FILE: &str = "twins";
const LINE_BYTES: usize = 40;
/// Lines for events, and apart from them those that must last as long as a conversation.
const PASSING: Range<u64> = 0..512;
const LASTING: Range<u64> = 512..576;
/// Twins start together, but one may have to wait for the other's work on a large repository.
const TWIN_MS: u64 = 30_000;
const ECHO_MS: u64 = 2_000;

/// The last time that something was handled, and a letter for each registration that has seen it.
struct Seen {
    age_ms: u64,
    by: String,
}

/// Whether this registration is the one to act on the payload.
pub(crate) fn claim(repo: &Repo, payload: &[u8], from: Option<Scope>) -> bool {
    let name = from.and_then(|scope| scope.name().chars().next()).unwrap_or('-');
    note(repo, PASSING, payload, |last| match last {
        Some(seen) if seen.age_ms < TWIN_MS && !seen.by.contains(name) => {
            (false, format!("{}{name}", seen.by))
        }
        _ => (true, name.into()),
    })
}

/// Whether the same was said a moment ago, by a copy of this registration that has the same name.
pub(crate) fn is_echo(repo: &Repo, what: &[u8]) -> bool {
    !note(repo, PASSING, what, |last| (last.is_none_or(|seen| seen.age_ms >= ECHO_MS), "-".into()))
}

/// Whether this is news, for what a host shows again with every request.
pub(crate) fn first_sight(repo: &Repo, what: &[u8]) -> bool {
    note(repo, LASTING, what, |last| (last.is_none(), "-".into()))
}

/// Shows `decide` the note on `what` and stores the letters that it returns. Says whether to act.
fn note(
    repo: &Repo,
    lines: Range<u64>,
    what: &[u8],
    decide: impl FnOnce(Option<Seen>) -> (bool, String),
) -> bool {
    let hash = xxh3_64(what);
    let (key, offset) =
        (format!("{hash:016x} "), (lines.start + hash % (lines.end - lines.start)) * LINE_BYTES as u64);
    let path = repo.state_dir().join(FILE);
    let open = || File::options().read(true).write(true).create(true).truncate(false).open(&path).ok();
    let noted = || {
        // Taking the repository's lock makes the state folder.
        let file = open().or_else(|| repo.lock().ok().and_then(|_| open()))?;
        file.lock().ok()?;
        let mut line = [0; LINE_BYTES];
        file.read_at(&mut line, offset).ok()?;
        let (acts, by) = decide(parse(&line, &key));
        file.write_all_at(format!("{key}{:015} {by:6.6}\n", now()).as_bytes(), offset).ok()?;
        Some(acts)
    };
    noted().unwrap_or(true)
}

fn parse(line: &[u8], key: &str) -> Option<Seen> {
    let (at, by) = str::from_utf8(line).ok()?.strip_prefix(key)?.split_once(' ')?;
    Some(Seen { age_ms: now().abs_diff(at.parse().ok()?), by: by.trim().into() })
}
