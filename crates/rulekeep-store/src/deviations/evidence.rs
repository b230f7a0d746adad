//! What the files say about a deviation: whether a dependency is imported, and which frozen files are in place.

use std::collections::{BTreeMap, BTreeSet};

use rulekeep_core::deviation::{self, Deviation, Kind};
use rulekeep_core::effect::Action;
use rulekeep_core::facts::Facts;
use rulekeep_core::glob;
use rulekeep_core::policy::Policy;

use crate::{Repo, atomic, digest};

/// Of the dependencies that the action adds, those that code at `baseline`, or a rule 1 or 2 fix, imports.
/// `recorded` is called only if the baseline leaves one in doubt.
pub fn imported(
    repo: &Repo,
    (policy, action, facts): (&Policy, &Action, &Facts),
    baseline: &str,
    recorded: impl FnOnce() -> Vec<Deviation>,
) -> BTreeSet<String> {
    let added = deviation::detect(policy, action, facts).into_iter().map(|(_, change)| change);
    let added = added.filter(|change| change.kind == Kind::Dependency).map(|change| change.name);
    let (mut found, in_doubt): (BTreeSet<_>, BTreeSet<_>) =
        added.partition(|name| is_imported_at(repo, baseline, name));
    if !in_doubt.is_empty() {
        let fixes = recorded().into_iter().filter(|fix| fix.is_fix() && fix.rule != Some(3));
        for place in fixes.flat_map(|fix| fix.places()) {
            let bytes = atomic::read(&repo.root().join(&place.path)).ok().flatten().unwrap_or_default();
            let text = String::from_utf8_lossy(&bytes);
            found
                .extend(in_doubt.iter().filter(|name| deviation::imports(name, &place.path, &text)).cloned());
        }
    }
    found
}

fn is_imported_at(repo: &Repo, baseline: &str, package: &str) -> bool {
    let Some(git) = repo.git() else { return false };
    let (module, bare) = (deviation::module_of(package), package.trim_start_matches("@types/"));
    // Git fails when nothing matches.
    let mentions = git.records(&["grep", "-lzIiF", "--no-color", "-e", &module, "-e", bare, baseline, "--"]);
    mentions.unwrap_or_default().iter().any(|object| {
        let path = object.strip_prefix(baseline).unwrap_or(object).trim_start_matches(':');
        let text = || git.run(&["cat-file", "blob", object]).unwrap_or_default();
        deviation::can_import(path) && deviation::imports(package, path, &String::from_utf8_lossy(&text()))
    })
}

/// The frozen files that are on disk with something in them, each with its digest.
pub fn frozen_on_disk(repo: &Repo, policy: &Policy) -> BTreeMap<String, String> {
    let mut found = BTreeMap::new();
    for globs in policy.contracts().map(|contract| contract.frozen_files.as_slice()) {
        let (plain, wild): (Vec<_>, Vec<_>) = globs.iter().partition(|glob| {
            glob.is_plain()
                && glob.as_str().contains('/')
                && !repo.root().join(glob.as_str().trim_start_matches('/')).is_dir()
        });
        let mut paths: Vec<String> =
            plain.iter().map(|glob| glob.as_str().trim_start_matches('/').to_owned()).collect();
        if !wild.is_empty() {
            let listed =
                repo.git().and_then(|git| git.records(&["ls-files", "-zco", "--exclude-standard"]).ok());
            paths.extend(listed.unwrap_or_default());
        }
        for path in paths.into_iter().filter(|path| glob::any(globs, path, repo.folds_case())) {
            let file = repo.root().join(&path);
            let bytes = file.is_file().then(|| std::fs::read(file).ok()).flatten();
            found.extend(bytes.filter(|bytes| !bytes.is_empty()).map(|bytes| (path, digest(bytes))));
        }
    }
    found
}
