//! Which branches a command works on.

use crate::command::{self, git_args};
use crate::effect::{Command, Effect, EffectKind};
use crate::judge::Site;

/// The branch that `git switch` or `git checkout` moves to, and whether it is surely no path.
fn switch_target(command: &Command) -> Option<(&str, bool)> {
    let args = git_args(command, &["switch", "checkout"])?;
    let creates = |arg: &String| {
        matches!(arg.as_str(), "-b" | "-B" | "-c" | "-C" | "-qb" | "-qc" | "--create" | "--orphan")
    };
    if let Some(at) = args.iter().position(creates) {
        return args.get(at + 1).map(|name| (name.as_str(), true));
    }
    let mut names = args.iter().filter(|arg| !arg.starts_with('-'));
    let name = names.next().filter(|_| names.next().is_none() && !args.iter().any(|arg| arg == "--"))?;
    Some((name, command::subcommand(command) == Some("switch")))
}

/// The branches that may be checked out when the site's command runs.
fn checked_out<'a>(site: &Site<'a>) -> Vec<&'a str> {
    let mut branches: Vec<&str> = site.facts.branch.as_deref().into_iter().collect();
    for (index, effect) in site.earlier().iter().enumerate() {
        let EffectKind::Run(command) = &effect.kind else { continue };
        if let Some((branch, is_branch)) = switch_target(command) {
            // The shell reader knows what checking out a path does, and not what checking out a branch does.
            let is_unseen = |later: &Effect| {
                later.parent == Some(index) && matches!(later.kind, EffectKind::Unknown { .. })
            };
            let is_name = !matches!(branch, "HEAD" | "@") && !branch.contains(['*', '?', '[', ':', '$']);
            let is_branch = is_branch || (is_name && site.action.effects.iter().any(is_unseen));
            // After `git switch x; git commit` the switch may have failed.
            if is_branch && site.follows_success_of(index) {
                branches.clear();
            }
            branches.push(branch);
        }
    }
    branches
}

/// The branches that the command acts on: those a push names, or else the one checked out.
pub(super) fn affected<'a>(site: &Site<'a>, command: &'a Command) -> Vec<&'a str> {
    let Some(args) = git_args(command, &["push"]) else { return checked_out(site) };
    let mut branches = Vec::new();
    // The subcommand and the remote come first.
    for target in command::operands(command).into_iter().skip(2) {
        match target {
            "HEAD" | "@" => branches.extend(checked_out(site)),
            name if name.contains(['$', '`']) => branches.extend(checked_out(site)),
            name => branches.push(name),
        }
    }
    if branches.is_empty() && !args.iter().any(|arg| arg == "--tags") { checked_out(site) } else { branches }
}

/// Whether the command pushes every branch.
pub(super) fn pushes_all(command: &Command) -> bool {
    let args = git_args(command, &["push"]).unwrap_or_default();
    args.iter().any(|arg| matches!(arg.as_str(), "--all" | "--branches" | "--mirror"))
}
