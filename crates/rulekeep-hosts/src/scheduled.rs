//! Claude Code lets an agent schedule a prompt, which later arrives looking like the user's own.
//! Unless it were remembered, an agent could answer its own questions that way.

use std::fs::{self, File};
use std::io::Write;

use rulekeep_gate::event::EventKind;
use rulekeep_store::{At, Repo, Result, digest};

use crate::speech;

const FILE: &str = "scheduled";
const TOOLS: [&str; 2] = ["CronCreate", "ScheduleWakeup"];

/// Notes a prompt that is being scheduled, or takes the mark of a human off one that was.
pub(crate) fn track(repo: &Repo, event: &mut EventKind) -> Result<()> {
    let path = || repo.state_dir().join(FILE);
    match event {
        EventKind::Before(call) if TOOLS.contains(&call.tool.as_str()) => {
            let text = speech::without_additions(call.input["prompt"].as_str().unwrap_or_default());
            let append = |mut file: File| file.write_all(format!("{}\n", digest(text)).as_bytes());
            File::options().append(true).create(true).open(path()).and_then(append).at(&path())?;
        }
        EventKind::Prompt { text, human: human @ true } => {
            *human = !fs::read_to_string(path()).is_ok_and(|known| known.contains(&digest(&*text)));
        }
        _ => {}
    }
    Ok(())
}
