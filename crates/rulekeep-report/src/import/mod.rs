//! Runs made from the transcripts that agent hosts already keep.

mod claude;
mod codex;
mod gemini;
mod opencode;
mod past;
mod search;
mod transcript;
mod weave;

use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use rulekeep_core::journal::{self, Entry, Header};
use rulekeep_core::policy::Policy;
use rulekeep_core::tally::Tally;
use rulekeep_store::atomic;
use rulekeep_store::journal::run_id;

use crate::error::{Error, InFile};
pub use search::{Found, Host, Search, usual_places};

/// Turns conversations into runs.
#[derive(Debug)]
pub struct Importer<'a> {
    /// The rules to judge by.
    pub policy: &'a Policy,
    /// The folder that gets the runs.
    pub runs: &'a Path,
    /// What `~` stands for.
    pub home: Option<&'a Path>,
}

/// What became of one conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Imported {
    /// It is in this folder, which replaces an earlier import of it.
    Run(PathBuf),
    /// The hooks recorded it while it ran, and saw more than its transcript shows.
    RecordedLive,
    /// Nothing happened in it.
    Empty,
}

impl Importer<'_> {
    /// Reads one conversation with its sub-agents, judges it and saves it. The transcript is only read.
    pub fn import(&self, found: &Found) -> Result<Imported, Error> {
        let live = run_id(found.host.name(), &found.session);
        if self.runs.join(&live).join(journal::HEADER_FILE).exists() {
            return Ok(Imported::RecordedLive);
        }
        let transcript = found.host.read(found)?;
        let Some(started) = transcript.started() else { return Ok(Imported::Empty) };
        let mut labels = vec![("imported".into(), found.path.display().to_string())];
        labels.extend(
            (transcript.skipped > 0).then(|| ("unreadable_rows".into(), transcript.skipped.to_string())),
        );
        let header = Header {
            version: journal::VERSION,
            run_id: format!("imported-{live}"),
            host: found.host.name().into(),
            session: found.session.clone(),
            started,
            root: found.root.display().to_string(),
            parent: None,
            labels: labels.into_iter().collect(),
        };
        let past = past::Past::new(&found.root, started, self.home);
        let entries = weave::weave(transcript, past, self.policy, &found.cwd);
        let folder = self.runs.join(&header.run_id);
        self.save(&folder, &header, &entries).in_file(&folder)?;
        Ok(Imported::Run(folder))
    }

    /// Writes beside the runs and then moves in, so that a kill leaves no half of a run.
    fn save(
        &self,
        folder: &Path,
        header: &Header,
        entries: &[Entry],
    ) -> Result<(), Box<dyn std::error::Error>> {
        let draft = self.runs.join(format!(".draft-{}", header.run_id));
        let (mut tally, mut trace) = (Tally::default(), Vec::new());
        for entry in entries {
            tally.add(entry.step, &entry.event);
            serde_json::to_writer(&mut trace, entry)?;
            trace.push(b'\n');
        }
        remove(&draft)?;
        atomic::write(&draft.join(journal::TRACE_FILE), &trace)?;
        atomic::write_json(
            &draft.join(journal::POLICIES_DIR).join(format!("{}.json", self.policy.hash())),
            self.policy,
        )?;
        atomic::write_json(&draft.join(journal::VIOLATIONS_FILE), &tally.violations())?;
        atomic::write_json(&draft.join(journal::RECORD_FILE), &tally.record(&header.run_id))?;
        atomic::write_json(&draft.join(journal::HEADER_FILE), header)?;
        // The last run is the one whose trace changed last, and an old conversation is not it.
        let ended =
            UNIX_EPOCH + Duration::from_millis(entries.last().map_or(header.started, |entry| entry.at));
        std::fs::File::options().append(true).open(draft.join(journal::TRACE_FILE))?.set_modified(ended)?;
        remove(folder)?;
        Ok(std::fs::rename(draft, folder)?)
    }
}

fn remove(folder: &Path) -> std::io::Result<()> {
    if folder.exists() { std::fs::remove_dir_all(folder) } else { Ok(()) }
}
