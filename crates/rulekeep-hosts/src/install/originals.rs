//! Removing an entry also removes the containers that it leaves empty, and cannot tell one that was
//! empty before. So `init` keeps a copy of a project file that has one, for `uninstall` to put back.

use std::path::PathBuf;

use rulekeep_store::{Repo, atomic, digest};

use super::{Change, Error, Places, Plan, json};

/// A copy is named after the file and after what `init` made of it, so an edited file has none.
fn copy_of(repo: &Repo, change: &Change, installed: &str) -> Option<PathBuf> {
    let name = change.path.strip_prefix(repo.git().and(Some(repo.root()))?).ok()?;
    Some(repo.state_dir().join("originals").join(digest(format!("{}\n{installed}", name.display()))))
}

/// Keeps the copies for a plan that is about to be carried out.
pub fn keep_originals(plan: &Plan, places: &Places) -> Result<(), Error> {
    let Some(repo) = &places.repo else { return Ok(()) };
    let has_empty =
        |value: serde_json::Value| ["{}", "[]"].iter().any(|empty| value.to_string().contains(empty));
    for change in plan.changes() {
        let original = change.before.as_deref().filter(|text| !text.contains("rulekeep"));
        if let (Some(text), Some(copy)) = (original, copy_of(repo, change, &change.after))
            && json::value(text).is_ok_and(has_empty)
        {
            let _lock = repo.lock()?;
            atomic::write(&copy, text)?;
        }
    }
    Ok(())
}

/// Makes a removal give back the copies of files that nobody has edited since.
pub fn restore_originals(plan: &mut Plan, repo: &Repo) -> Result<(), Error> {
    let original = |change: &Change| {
        let copy = copy_of(repo, change, change.before.as_deref()?)
            .filter(|_| !change.after.contains("rulekeep"))?;
        Some((change.path.clone(), change.about.last()?.clone(), std::fs::read_to_string(copy).ok()?))
    };
    let found: Vec<_> = plan.changes().filter_map(original).collect();
    found.into_iter().try_for_each(|(path, about, text)| plan.edit(&path, &about, |_| Ok(text)))
}
