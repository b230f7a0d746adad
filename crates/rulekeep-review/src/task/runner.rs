//! Runs one acceptance command, within a time limit.

use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rulekeep_store::At;
use serde::{Deserialize, Serialize};

use crate::Result;

/// Runs `$1` beside a watchdog that ends the whole process group once our end of its input closes.
/// So nothing outlives the time limit, and nothing outlives us if we are killed.
const WITH_WATCHDOG: &str = r#"exec 3<&0 </dev/null
(read -r _ <&3; trap '' TERM; kill -TERM 0; sleep 2; kill -KILL 0) >/dev/null 2>&1 &
exec bash -c "$1" 3<&-"#;
/// How much of the output's end is searched for what it must print.
const SEARCHED_BYTES: u64 = 16 << 20;
const SHOWN_LINES: usize = 30;
const SHOWN_WIDTH: usize = 300;

/// How an acceptance command ended.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ran {
    /// The shell text.
    pub command: String,
    /// What its output had to contain.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub prints: Vec<String>,
    /// Whether it exited with 0, in time, and printed that.
    pub passed: bool,
    /// Why not.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub failure: String,
    /// How long it took.
    pub milliseconds: u64,
    /// The end of its output, if it failed.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub output: String,
}

pub(super) fn run(root: &Path, command: &str, prints: &[String], limit: Duration) -> Result<Ran> {
    let started = Instant::now();
    let (code, output) = spawn_and_wait(root, command, limit).at(Path::new("sh"))?;
    let failure = match code {
        None => format!("was stopped after {} s; a longer limit is given with --timeout", limit.as_secs()),
        Some(0) => prints
            .iter()
            .find(|text| !output.contains(text.trim()))
            .map(|text| format!("did not print `{text}`"))
            .unwrap_or_default(),
        Some(127) => "was not found; if it is a statement for a human, write it as `{manual: …}`".to_owned(),
        Some(code) => format!("exited with {code}"),
    };
    let lines: Vec<&str> =
        if failure.is_empty() { Vec::new() } else { output.lines().rev().take(SHOWN_LINES).collect() };
    let output = lines
        .iter()
        .rev()
        .map(|line| line.chars().take(SHOWN_WIDTH).collect::<String>())
        .collect::<Vec<_>>()
        .join("\n");
    let milliseconds = started.elapsed().as_millis() as u64;
    Ok(Ran {
        command: command.into(),
        prints: prints.to_vec(),
        passed: failure.is_empty(),
        failure,
        milliseconds,
        output,
    })
}

/// The exit code, or `None` when the time ran out, and the output of both streams.
fn spawn_and_wait(root: &Path, command: &str, limit: Duration) -> std::io::Result<(Option<i32>, String)> {
    // A file, unlike a pipe, never blocks the command and is not held open by what it leaves behind.
    let mut log = tempfile::tempfile()?;
    let mut shell = Command::new("sh");
    shell.args(["-c", WITH_WATCHDOG, "sh", command]).current_dir(root).process_group(0);
    let mut child = shell.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log.try_clone()?).spawn()?;
    let (lifeline, started) = (child.stdin.take(), Instant::now());
    let mut status = child.try_wait()?;
    while status.is_none() && started.elapsed() < limit {
        std::thread::sleep(
            (started.elapsed() / 20).clamp(Duration::from_millis(1), Duration::from_millis(100)),
        );
        status = child.try_wait()?;
    }
    drop(lifeline);
    child.wait()?;

    let mut bytes = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(SEARCHED_BYTES)))?;
    log.take(SEARCHED_BYTES).read_to_end(&mut bytes)?;
    let code = status.map(|status| {
        status
            .code()
            .unwrap_or_else(|| 128 + std::os::unix::process::ExitStatusExt::signal(&status).unwrap_or(0))
    });
    Ok((code, String::from_utf8_lossy(&bytes).replace("\r\n", "\n")))
}
