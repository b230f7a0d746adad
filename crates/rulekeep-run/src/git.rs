//! Git under confinement: when it may write protected files, and what of its own folder stays closed.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// How far up a line of git processes is followed.
const MOST_ANCESTORS: usize = 8;

/// Git's own options that take the next argument as their value.
const OPTIONS_WITH_VALUES: &[&str] = &["-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env"];

/// Settings that run no program and move no folder. rulekeep and the user run git outside the
/// confinement, so any other would be a way out. `*` is a branch's, remote's or submodule's name.
const HARMLESS_SETTINGS: &[&str] = &[
    "branch.*.remote",
    "branch.*.merge",
    "branch.*.rebase",
    "branch.*.pushremote",
    "branch.*.description",
    "branch.*.gh-merge-base",
    "remote.*.url",
    "remote.*.fetch",
    "remote.*.gh-resolved",
    "submodule.*.url",
    "submodule.*.active",
    "user.name",
    "user.email",
    "pull.rebase",
    "pull.ff",
    "push.default",
    "push.autosetupremote",
    "lfs.repositoryformatversion",
    "core.repositoryformatversion",
    "core.filemode",
    "core.bare",
    "core.logallrefupdates",
    "core.ignorecase",
    "core.symlinks",
    "core.autocrlf",
];

/// Tells the system's git from programs that only go by its name.
#[derive(Debug)]
pub struct SystemGit(Vec<PathBuf>);

impl SystemGit {
    /// The git on this process's PATH, and the copy through which it runs itself.
    pub fn find() -> Self {
        let folders = std::env::var_os("PATH").unwrap_or_default();
        let on_path =
            std::env::split_paths(&folders).find_map(|folder| folder.join("git").canonicalize().ok());
        let exec_path = Command::new("git").arg("--exec-path").output().ok();
        let helper = exec_path.and_then(|output| String::from_utf8(output.stdout).ok());
        let helper = helper.and_then(|folder| Path::new(folder.trim()).join("git").canonicalize().ok());
        Self(on_path.into_iter().chain(helper).collect())
    }

    /// Whether the process is git.
    pub fn is(&self, pid: u32) -> bool {
        fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|program| self.0.contains(&program))
    }

    /// Whether the process is git at a pull, merge, rebase or switch, or was started by git for one.
    pub fn brings_in_commits(&self, pid: u32) -> bool {
        let lineage = std::iter::successors(Some(pid), |&pid| parent(pid)).take(MOST_ANCESTORS);
        lineage.take_while(|&pid| self.is(pid)).any(|pid| {
            let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
            let line = String::from_utf8_lossy(&line);
            let args: Vec<&str> = line.split_terminator('\0').skip(1).collect();
            moves_between_commits(&args, |name| is_revision(pid, name))
        })
    }
}

fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()
}

/// Whether `git checkout NAME` takes the name for a commit or a remote's branch, and not for files.
fn is_revision(pid: u32, name: &str) -> bool {
    let prints = |args: &[&str]| {
        let output = Command::new("git").args(args).current_dir(format!("/proc/{pid}/cwd")).output();
        output.is_ok_and(|output| output.status.success() && !output.stdout.is_empty())
    };
    prints(&["rev-parse", "--verify", "--quiet", &format!("{name}^{{commit}}")])
        || prints(&["for-each-ref", "--count=1", &format!("refs/remotes/*/{name}")])
}

fn moves_between_commits(args: &[&str], is_revision: impl Fn(&str) -> bool) -> bool {
    let mut args = args.iter().copied();
    let subcommand = loop {
        match args.next() {
            Some(option) if OPTIONS_WITH_VALUES.contains(&option) => drop(args.next()),
            Some(option) if option.starts_with('-') => {}
            other => break other,
        }
    };
    let rest: Vec<&str> = args.collect();
    let names: Vec<&str> = rest.iter().copied().filter(|arg| !arg.starts_with('-') || *arg == "-").collect();
    let has = |flags: &[&str]| rest.iter().any(|arg| flags.contains(arg));
    match subcommand {
        Some("pull" | "merge" | "rebase" | "switch" | "worktree") => true,
        // With paths, it takes single files out of history, which is an edit.
        Some("checkout") if has(&["-p", "--patch"]) || rest.iter().rev().skip(1).any(|arg| *arg == "--") => {
            false
        }
        Some("checkout") => {
            has(&["-b", "-B", "-qb"]) || matches!(names[..], [name] if name == "-" || is_revision(name))
        }
        _ => false,
    }
}

/// How a path in git's folder may be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// By any program.
    Open,
    /// By git alone.
    GitOnly,
    /// By git renaming a new version into place, if [`changes_are_harmless`].
    Settings,
    /// Not at all.
    Closed,
}

/// `inside` is relative to git's common folder.
pub fn access(inside: &Path) -> Access {
    let names: Vec<&str> = inside.iter().map(|name| OsStr::to_str(name).unwrap_or_default()).collect();
    match names[..] {
        [] | ["hooks", ..] => Access::Closed,
        [first, ..] if first.starts_with("rulekeep") => Access::Closed,
        ["commondir"] => Access::Closed,
        ["refs" | "logs" | "objects", ..] => Access::Open,
        // A submodule's branch may be called `config`.
        ["modules", ..] if names.contains(&"refs") => Access::GitOnly,
        [.., "config" | "config.worktree"] => Access::Settings,
        ["modules" | "worktrees"] | ["modules" | "worktrees", _] | ["modules", ..] => Access::GitOnly,
        [.., "config.lock" | "config.worktree.lock" | "commondir" | "gitdir"] => Access::GitOnly,
        _ => Access::Open,
    }
}

/// Whether two versions of a settings file differ only in harmless settings.
pub fn changes_are_harmless(old: &Path, new: &Path) -> bool {
    let settings = |file: &Path| -> Option<BTreeSet<String>> {
        if !file.exists() {
            return Some(BTreeSet::new());
        }
        let listed =
            Command::new("git").args(["config", "--list", "-z", "--file"]).arg(file).output().ok()?;
        let text = String::from_utf8_lossy(&listed.stdout);
        listed.status.success().then(|| text.split_terminator('\0').map(str::to_owned).collect())
    };
    let of_submodule = old.iter().any(|name| name == "modules");
    let is_harmless = |setting: &String| {
        let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
        let matches = |pattern: &&str| match pattern.split_once('*') {
            Some((section, name)) => key.starts_with(section) && key.ends_with(name),
            None => key == *pattern,
        };
        // `ext::` in a URL names a program.
        (HARMLESS_SETTINGS.iter().any(matches) && !value.starts_with("ext::"))
            || (of_submodule && key == "core.worktree")
    };
    settings(old).zip(settings(new)).is_some_and(|(old, new)| old.symmetric_difference(&new).all(is_harmless))
}

#[cfg(test)]
mod tests {
    use super::moves_between_commits;

    #[test]
    fn only_a_move_between_commits_is_exempt() {
        let moves =
            |line: &str| moves_between_commits(&line.split(' ').collect::<Vec<_>>(), |name| name == "main");
        for line in
            ["pull", "-C x -c a=b rebase main", "checkout -q main", "checkout main --", "checkout -b x main"]
        {
            assert!(moves(line), "{line}");
        }
        for line in [
            "-C merge rm x",
            "checkout main db",
            "checkout -- main",
            "checkout .",
            "revert HEAD",
            "restore .",
        ] {
            assert!(!moves(line), "{line}");
        }
    }
}
