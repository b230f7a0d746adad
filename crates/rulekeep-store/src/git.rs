//! Running the `git` program so that it changes nothing it is not asked to.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::{Error, Result};

/// Git, in one worktree.
#[derive(Clone, Copy, Debug)]
pub struct Git<'a> {
    root: &'a Path,
}

impl<'a> Git<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root }
    }

    /// A git command that takes paths literally, never refreshes the user's index and never fetches.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new("git");
        command.current_dir(self.root).args(["--no-optional-locks", "--literal-pathspecs"]).args(args);
        command
            .env_remove("GIT_DIR")
            .env_remove("GIT_WORK_TREE")
            .env("GIT_NO_LAZY_FETCH", "1")
            .env("LC_ALL", "C");
        command
    }

    /// What the command prints.
    pub fn run(&self, args: &[&str]) -> Result<Vec<u8>> {
        self.feed(args, b"")
    }

    /// What the command prints, as one trimmed piece of text.
    pub fn line(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args)?).trim().into())
    }

    /// The records that a command with `-z` prints.
    pub fn records(&self, args: &[&str]) -> Result<Vec<String>> {
        let output = self.run(args)?;
        let records = output.split(|byte| *byte == 0).filter(|record| !record.is_empty());
        Ok(records.map(|record| String::from_utf8_lossy(record).into_owned()).collect())
    }

    /// The commit that a name stands for, if there is one.
    pub fn commit(&self, name: &str) -> Option<String> {
        self.line(&["rev-parse", "-q", "--verify", "--end-of-options", &format!("{name}^{{commit}}")]).ok()
    }

    /// What the command prints, given this standard input.
    pub fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let failed =
            |message| Error::Git { command: args.first().copied().unwrap_or_default().into(), message };
        let mut command = self.command(args);
        command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() });
        let spawned = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut child = spawned.map_err(|error| failed(format!("{error}. Put git on the PATH.")))?;
        let stdin = child.stdin.take();
        let output = std::thread::scope(|scope| {
            // Git answers while it reads, so writing from this thread could fill both pipes.
            if let Some(mut stdin) = stdin {
                scope.spawn(move || stdin.write_all(input));
            }
            child.wait_with_output()
        });
        match output {
            Ok(output) if output.status.success() => Ok(output.stdout),
            Ok(output) => Err(failed(String::from_utf8_lossy(&output.stderr).trim().into())),
            Err(error) => Err(failed(error.to_string())),
        }
    }
}

/// Runs two jobs side by side. Most of a git command's time is its start, so two take little longer than one.
pub fn at_once<A, B: Send>(first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    std::thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}
