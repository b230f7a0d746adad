//! Systems without a kernel backend: the command runs freely until its time is up.

use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};

use crate::{Ending, Error, GRACE, Hold, Judge, Network, Plan, Protections};

const POLL: Duration = Duration::from_millis(20);

/// A command that is ready to run.
pub struct Confined {
    command: Command,
    temp: PathBuf,
    protections: Protections,
}

impl Confined {
    /// Gets the command ready. `environment` gives its extra variables, from its private temporary folder.
    pub fn prepare(plan: &Plan, environment: impl FnOnce(&Path, &mut Command)) -> Result<Self, Error> {
        let temp = crate::private_folder_name()?;
        crate::make_private(&temp)?;
        let mut command = Command::new(&plan.program);
        command.args(&plan.args).env("TMPDIR", &temp);
        environment(&temp, &mut command);
        let off =
            |asked| if asked { Hold::Off("needs Linux on x86-64 or arm64".into()) } else { Hold::NotAsked };
        let protections = Protections {
            writes: off(true),
            outside: off(true),
            reads: off(plan.judge_reads),
            network: off(plan.network != Network::Open),
            services: off(true),
            time: Hold::Partial("a process that detaches itself is not found".into()),
            namespaces: false,
        };
        Ok(Self { command, temp, protections })
    }

    /// What holds.
    pub fn protections(&self) -> &Protections {
        &self.protections
    }

    /// The command's private temporary folder.
    pub fn temp_dir(&self) -> &Path {
        &self.temp
    }

    /// Runs the command to its end.
    pub fn run(mut self, mut judge: impl Judge + 'static) -> Result<Ending, Error> {
        let mut child = self.command.spawn().map_err(Error::Start)?;
        system::outlast_signals();
        loop {
            let left = judge.time_left();
            if left == Some(Duration::ZERO) {
                let tree = system::tree(child.id());
                system::end(&tree, false);
                wait(&mut child, GRACE)?;
                system::end(&tree, true);
                child.wait()?;
                return Ok(Ending::TimedOut);
            }
            if let Some(status) = wait(&mut child, left.unwrap_or(Duration::MAX).min(Duration::from_secs(1)))?
            {
                return Ok(system::ending(status));
            }
        }
    }
}

impl Drop for Confined {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.temp);
    }
}

fn wait(child: &mut Child, at_most: Duration) -> std::io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    loop {
        system::forward_signal(child.id());
        let status = child.try_wait()?;
        if status.is_some() || start.elapsed() >= at_most {
            return Ok(status);
        }
        std::thread::sleep(POLL);
    }
}

/// Ends this process as a shell reports a command that the signal ended.
pub fn exit_by_signal(signal: i32) -> ! {
    std::process::exit(128 + signal)
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod system {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Command, ExitStatus};
    use std::sync::atomic::{AtomicI32, Ordering};

    use rustix::process::{Pid, Signal, kill_process};

    use crate::Ending;

    static PENDING: AtomicI32 = AtomicI32::new(0);

    extern "C" fn note(signal: i32) {
        PENDING.store(signal, Ordering::Relaxed);
    }

    /// The terminal's signals reach the command by themselves. The others are passed on.
    pub fn outlast_signals() {
        let handler = note as extern "C" fn(i32) as libc::sighandler_t;
        let (interrupt, quit) = ((libc::SIGINT, libc::SIG_IGN), (libc::SIGQUIT, libc::SIG_IGN));
        for (signal, action) in [interrupt, quit, (libc::SIGTERM, handler), (libc::SIGHUP, handler)] {
            // SAFETY: the handler only stores to an atomic.
            unsafe { libc::signal(signal, action) };
        }
    }

    pub fn forward_signal(pid: u32) {
        if let Some(signal) = Signal::from_named_raw(PENDING.swap(0, Ordering::Relaxed)) {
            send(pid, signal);
        }
    }

    pub fn tree(root: u32) -> Vec<u32> {
        let listing = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
        let listing = listing.map(|output| output.stdout).unwrap_or_default();
        let numbers: Vec<u32> =
            String::from_utf8_lossy(&listing).split_whitespace().flat_map(str::parse).collect();
        let mut tree = vec![root];
        let mut next = 0;
        while let Some(&parent) = tree.get(next) {
            tree.extend(numbers.as_chunks().0.iter().filter(|[_, ppid]| *ppid == parent).map(|[pid, _]| pid));
            next += 1;
        }
        tree
    }

    pub fn end(tree: &[u32], by_force: bool) {
        tree.iter().for_each(|&pid| send(pid, if by_force { Signal::KILL } else { Signal::TERM }));
    }

    fn send(pid: u32, signal: Signal) {
        // It may have ended already.
        let _ = Pid::from_raw(pid.cast_signed()).map(|pid| kill_process(pid, signal));
    }

    pub fn ending(status: ExitStatus) -> Ending {
        status.signal().map_or(Ending::Exited(status.code().unwrap_or(1) as u8), Ending::Signalled)
    }
}

#[cfg(not(unix))]
mod system {
    use std::process::{Command, ExitStatus};

    use crate::Ending;

    pub fn outlast_signals() {}

    pub fn forward_signal(_pid: u32) {}

    pub fn tree(root: u32) -> Vec<u32> {
        vec![root]
    }

    pub fn end(tree: &[u32], by_force: bool) {
        for pid in tree {
            let _ = Command::new("taskkill")
                .args(["/T", "/PID", &pid.to_string()])
                .args(by_force.then_some("/F"))
                .output();
        }
    }

    pub fn ending(status: ExitStatus) -> Ending {
        Ending::Exited(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(1))
    }
}
