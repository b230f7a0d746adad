use serde::{Deserialize, Serialize};

use super::{Checker, branch, includes, includes_or_all, require};
use crate::command::{Pattern, git_args};
use crate::document::Problem;
use crate::effect::Command;
use crate::glob::wildcard_matches;
use crate::is_default;
use crate::judge::{Objection, Site};

/// Some commands may not be run.
///
/// A command is matched by meaning: its program, its subcommand and its flags in any spelling, also
/// inside wrappers and local shell scripts. Text that only mentions it is no match. What the
/// `instead` command runs in turn is allowed, so `./run-tests` may call a forbidden `pytest`.
/// `git add .env` also covers a `git add -A` or `git commit -a` that would take that file in.
///
/// ```yaml
/// command_forbidden: {command: [npm, yarn], instead: pnpm}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct CommandForbidden {
    /// The commands, such as `git push --force`.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub commands: Vec<Pattern>,
    /// Forms of them that are allowed.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub except: Vec<Pattern>,
    /// What to run instead. The refusal names it.
    #[serde(skip_serializing_if = "is_default")]
    pub instead: Option<String>,
    /// Only on these branches, such as `main` or `release/*`. For `git push`, the branch pushed to.
    #[serde(skip_serializing_if = "is_default")]
    pub on_branch: Vec<String>,
}

impl CommandForbidden {
    /// Whether the command is, or is run by, the one that the rule recommends.
    fn is_recommended(&self, site: &Site, command: &Command, forbidden: &Pattern) -> bool {
        let Some(instead) = self.instead.as_deref().and_then(|text| Pattern::parse(text).ok()) else {
            return false;
        };
        let mut words = forbidden.as_str().split_whitespace().map(str::to_owned);
        let plain = Command {
            program: words.next().unwrap_or_default(),
            args: words.collect(),
            ..Command::default()
        };
        // `git push` in place of `git push --force` also matches the forbidden form, and excuses nothing.
        !instead.matches(&plain) && site.ancestors().chain([command]).any(|command| instead.matches(command))
    }

    fn protected_branch<'a>(&'a self, site: &Site<'a>, command: &'a Command) -> Option<&'a str> {
        if branch::pushes_all(command) {
            return self.on_branch.first().map(String::as_str);
        }
        let is_protected =
            |branch: &&str| self.on_branch.iter().any(|name| wildcard_matches(name, branch, false));
        branch::affected(site, command).into_iter().find(is_protected)
    }
}

impl Checker for CommandForbidden {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let Some(command) = site.command() else { return Vec::new() };
        let Some(forbidden) = self.commands.iter().find(|pattern| pattern.matches(command)) else {
            return Vec::new();
        };
        let is_excepted = |command| self.except.iter().any(|pattern| pattern.matches(command));
        if site.ancestors().chain([command]).any(is_excepted) || self.is_recommended(site, command, forbidden)
        {
            return Vec::new();
        }
        let mut objection =
            Objection::to_command(command).advise("Do without it, or ask the user to run it.");
        let stages = |command| git_args(command, &["add", "stage", "commit"]).is_some();
        if stages(command) && site.ancestors().next().is_some_and(stages) {
            objection = objection.adding(" among other files").advise("Stage the others by name.");
        }
        if !self.on_branch.is_empty() {
            let Some(branch) = self.protected_branch(site, command) else { return Vec::new() };
            objection =
                objection.adding(format!(" on the branch {branch}")).advise("Work on another branch.");
        }
        if let Some(instead) = &self.instead {
            objection = objection.advise(format!("Use `{instead}` instead."));
        }
        vec![objection]
    }

    fn validate(&self) -> Result<(), Problem> {
        require(!self.commands.is_empty(), "command: git push --force")
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&self.commands, &older.commands)
            && includes(&older.except, &self.except)
            && includes_or_all(&self.on_branch, &older.on_branch)
            && (self.instead.is_none() || self.instead == older.instead)
    }
}
