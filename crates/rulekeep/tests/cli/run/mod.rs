//! `rulekeep run`, always as a user who is not root, on scratch folders and loopback servers.
#![cfg(target_os = "linux")]

/// Ends the test, and says so, where the kernel does not give this protection.
macro_rules! needs {
    ($user:expr, $protection:literal) => {
        let probe = $user.sh(concat!(
            "rulekeep run --no-rules --offline --time-limit 9 --require ",
            $protection,
            " -- true"
        ));
        if probe.stderr.contains("not started") {
            // Written past the harness, which would hide it.
            let _ = std::io::Write::write_all(
                &mut std::io::stderr(),
                format!("skipped: {}", probe.stderr).as_bytes(),
            );
            return;
        }
        probe.exits(0);
    };
}

mod contract;
mod files;
mod git;
mod hooks;
mod network;
mod processes;

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use crate::support::{Ran, Scratch};

const NOBODY: u32 = 65534;
const BOTH_WAYS: [&str; 2] = ["", "--no-namespaces"];

/// A scratch repository whose commands run without privileges.
struct User {
    repo: Scratch,
    is_root: bool,
}

impl User {
    fn taskboard(policy: &str) -> Self {
        let repo = Scratch::taskboard(policy);
        let is_root = repo.root.metadata().unwrap().uid() == 0;
        // The build folder may be closed to that user.
        let program = env!("CARGO_BIN_EXE_rulekeep");
        repo.sh("mkdir ../bin ../tmp && chmod 755 ..").exits(0);
        if is_root {
            repo.sh(&format!("chown -R {NOBODY}:{NOBODY} ..")).exits(0);
        }
        repo.sh(&format!("ln '{program}' ../bin/ || cp '{program}' ../bin/")).exits(0);
        Self { repo, is_root }
    }

    fn command(&self, script: &str) -> Command {
        let top = self.repo.root.parent().unwrap();
        let mut command = self.repo.command("/bin/bash");
        command.args(["-c", script]).env("TMPDIR", top.join("tmp"));
        command.env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", top.display()));
        if self.is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Runs shell text unconfined.
    fn sh(&self, script: &str) -> Ran {
        Ran::of(&mut self.command(script), b"")
    }

    fn confined(&self, flags: &str, script: &str) -> Command {
        let mut command = self.command(&format!("exec rulekeep run {flags} -- /bin/bash -c \"$0\""));
        command.arg(script);
        command
    }

    fn run(&self, script: &str) -> Ran {
        self.run_with("", script)
    }

    fn run_with(&self, flags: &str, script: &str) -> Ran {
        Ran::of(&mut self.confined(flags, script), b"")
    }

    /// A confined shell that stays open, in a process group of its own.
    fn session(&self) -> Session {
        let mut command =
            self.confined("", "while read -r line; do eval \"$line\" 2>&1; echo \"status $?\"; done");
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .unwrap();
        Session { output: BufReader::new(child.stdout.take().unwrap()), child }
    }

    /// Waits, for a generous time, until the shell text succeeds.
    #[track_caller]
    fn eventually(&self, script: &str) {
        let holds = (0..600)
            .any(|_| self.sh(script).code == 0 || (std::thread::sleep(Duration::from_millis(50)), false).1);
        assert!(holds, "never true: {script}");
    }
}

struct Session {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Session {
    fn sh(&mut self, line: &str) -> Ran {
        writeln!(self.child.stdin.as_mut().unwrap(), "{line}").unwrap();
        let mut stdout = String::new();
        for line in (&mut self.output).lines().map(Result::unwrap) {
            match line.strip_prefix("status ") {
                Some(code) => return Ran { code: code.parse().unwrap(), stdout, stderr: String::new() },
                None => stdout += &format!("{line}\n"),
            }
        }
        panic!("the session ended: {stdout}");
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
