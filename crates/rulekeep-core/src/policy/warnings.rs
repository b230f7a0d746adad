//! What is valid in a policy, and probably not what its author meant.

use super::{Contract, Policy};
use crate::check::Check;
use crate::glob::{self, Glob};

impl Policy {
    /// Warnings about the rules and contracts, given the paths of the repository's files.
    pub fn warnings<S: AsRef<str>>(&self, tracked_paths: &[S]) -> Vec<String> {
        let paths = sorted(tracked_paths);
        let mut warnings = self.withheld();
        for rule in self.all_rules() {
            let forbids = matches!(rule.check, Some(Check::PathForbidden(_) | Check::FilesFrozen(_)));
            for list in rule.check.iter().flat_map(Check::globs) {
                let found = list.iter().filter_map(|glob| {
                    unmatched(glob, &paths).or_else(|| forbids.then(|| namesake(glob, list, &paths))?)
                });
                warnings.extend(found.map(|warning| format!("rule `{}`: {warning}", rule.id)));
            }
        }
        if let Some(contract) = &self.contract {
            warnings.extend(
                glob_warnings(contract, &paths).map(|warning| format!("project contract: {warning}")),
            );
        }
        // An active task had its advice when it started.
        warnings.extend(self.task.iter().flat_map(|task| task.findings(&paths, self.task_file.is_none())));
        warnings.extend(self.more_contracts.iter().flat_map(|task| task.findings(&paths, true)));
        warnings
    }
}

impl Contract {
    /// Warnings about a task's contract, given the paths of the repository's files.
    pub fn warnings<S: AsRef<str>>(&self, tracked_paths: &[S]) -> Vec<String> {
        self.findings(&sorted(tracked_paths), true)
    }

    fn findings(&self, paths: &[&str], advises: bool) -> Vec<String> {
        let mut warnings: Vec<String> =
            self.omissions().into_iter().chain(glob_warnings(self, paths)).collect();
        // A brief lists its files one by one, and that is as it should be.
        let allowed = self.allowed_files.iter().flatten().filter(|_| advises && self.brief.is_none());
        for glob in allowed.filter(|glob| glob.is_plain() && paths.contains(&glob.literal_prefix())) {
            let Some((folder, name)) = glob.literal_prefix().rsplit_once('/') else { continue };
            let top = folder.split('/').next().unwrap_or(folder);
            warnings.push(format!("`{glob}` is a raw path; the glob `{top}/**/{name}` would survive a move"));
        }
        warnings.into_iter().map(|warning| format!("{}: {warning}", self.title())).collect()
    }

    /// What a task's contract should say and does not.
    pub fn omissions(&self) -> Vec<String> {
        let lacks_forbidden =
            "it is incomplete without `forbidden_files`; list what the task must not touch, or write `[]`";
        let lacks_allowed = "it has no `allowed_files`, so it leaves every path in scope";
        let omissions = [
            (self.forbidden_files.is_none(), lacks_forbidden),
            (self.allowed_files.is_none(), lacks_allowed),
        ];
        omissions.into_iter().filter(|(lacks, _)| *lacks).map(|(_, omission)| omission.to_owned()).collect()
    }
}

fn sorted<S: AsRef<str>>(paths: &[S]) -> Vec<&str> {
    let mut paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
    // This sort is linear on git's listing, which is in order already.
    paths.sort();
    paths
}

/// The sorted paths that start as every match of the glob must.
fn candidates<'a>(glob: &Glob, paths: &'a [&str]) -> impl Iterator<Item = &'a str> {
    let prefix = glob.literal_prefix();
    paths[paths.partition_point(|path| *path < prefix)..]
        .iter()
        .copied()
        .take_while(move |path| path.starts_with(prefix))
}

fn glob_warnings<'a>(contract: &'a Contract, paths: &'a [&str]) -> impl Iterator<Item = String> + 'a {
    let (allowed, forbidden) = (contract.allowed_files.iter().flatten(), contract.forbidden());
    let forbidden = forbidden
        .iter()
        .filter_map(|glob| unmatched(glob, paths).or_else(|| namesake(glob, forbidden, paths)));
    allowed.filter_map(|glob| unmatched(glob, paths)).chain(forbidden)
}

fn unmatched(glob: &Glob, paths: &[&str]) -> Option<String> {
    // Git lists a symlink, a submodule or an ignored folder, and not what is behind it.
    let is_entrance = |path: &str| path.trim_end_matches('/') == glob.literal_prefix();
    if glob.is_negated()
        || glob.as_str().starts_with("~/")
        || candidates(glob, paths).any(|path| glob.matches(path, false) || is_entrance(path))
    {
        return None;
    }
    let deeper =
        Glob::new(&format!("**/{}", glob.as_str().trim_start_matches("./").trim_start_matches('/'))).ok();
    // A glob that floats matches at any depth already, and is usually meant for files to come.
    let hint = if glob.literal_prefix().is_empty() && !glob.is_plain() {
        String::new()
    } else if let Some(path) = paths.iter().find(|path| glob.matches(path, true)) {
        format!("; {path} differs in letter case")
    } else if let Some(deeper) = deeper.filter(|deeper| paths.iter().any(|path| deeper.matches(path, false)))
    {
        format!("; did you mean `{deeper}`?")
    } else {
        String::new()
    };
    Some(format!("`{glob}` matches no file{hint}"))
}

/// Warns of a folder elsewhere that has the name of the one that the glob protects.
fn namesake(glob: &Glob, list: &[Glob], paths: &[&str]) -> Option<String> {
    let folder = glob.literal_prefix();
    // A leading slash says that the root is meant.
    if folder.is_empty() || folder.contains('/') || glob.is_negated() || glob.as_str().starts_with('/') {
        return None;
    }
    let (needle, deeper) = (format!("/{folder}/"), Glob::new(&format!("**/{glob}")).ok()?);
    let missed = paths.iter().find(|path| {
        path.contains(&needle) && deeper.matches(path, false) && !glob::any(list, path, false)
    })?;
    let other = &missed[..missed.find(&needle)? + needle.len()];
    Some(format!(
        "`{glob}` does not cover {other}; write `{deeper}` to cover it, or `/{glob}` if only the root is meant"
    ))
}
