//! A task's entry in `feature_list.json`.

use rulekeep_core::contract::Contract;
use rulekeep_core::glob::{self, Glob};
use rulekeep_plans::features::{self, FILE_NAME, Feature, FeatureList, State};
use rulekeep_store::{Repo, atomic};

use crate::{Result, refused};

fn list(repo: &Repo) -> Result<FeatureList> {
    let missing =
        || refused(format!("there is no {FILE_NAME} in the repository's root. Add one, or name no feature."));
    let bytes = atomic::read(&repo.root().join(FILE_NAME))?.ok_or_else(missing)?;
    FeatureList::read(FILE_NAME, &bytes).map_err(refused)
}

/// The feature with this name, or else the one in progress.
pub(super) fn picked(repo: &Repo, name: Option<&str>) -> Result<Feature> {
    let list = list(repo)?;
    let feature = match name {
        Some(name) => Some(list.find(name).map_err(refused)?),
        None => list.in_progress().map_err(refused)?,
    };
    feature.cloned().ok_or_else(|| {
        refused(format!("no feature in {FILE_NAME} is in progress. Pick one with --feature ID."))
    })
}

/// The id of the feature that a task points at: by `--feature`, by its contract, or by having that id itself.
pub(super) fn of_task(repo: &Repo, contract: &Contract, chosen: Option<&str>) -> Result<Option<String>> {
    if let Some(name) = chosen.or(contract.feature.as_deref()) {
        return Ok(Some(picked(repo, Some(name))?.id));
    }
    let has_own_id =
        |feature: &&Feature| feature.id == contract.task_id && feature.id.parse::<usize>().is_err();
    Ok(list(repo)
        .ok()
        .and_then(|list| list.features().iter().find(has_own_id).map(|feature| feature.id.clone())))
}

/// Refuses a task whose feature is not the one in progress, or that reaches outside its feature's files.
pub(super) fn check_start(repo: &Repo, contract: &Contract, warnings: &mut Vec<String>) -> Result<()> {
    let Some(id) = &contract.feature else {
        if repo.root().join(FILE_NAME).exists() {
            let cause = list(repo).err().map(|error| format!(" ({error})")).unwrap_or_default();
            warnings.push(format!(
                "{} points at no feature, so {FILE_NAME} is left alone{cause}; see --feature",
                contract.title()
            ));
        }
        return Ok(());
    };
    let list = list(repo)?;
    let feature = list.find(id).map_err(refused)?;
    if let Some(other) = list.in_progress().map_err(refused)?.filter(|other| other.id != *id) {
        return Err(refused(format!(
            "the feature {} is in progress, and only one may be. Finish it, or set it back in {FILE_NAME}.",
            other.id
        )));
    }
    if feature.state == State::Done {
        warnings.push(format!("the feature {id} was marked as done, and is taken up again"));
    }
    let files = features::files_of(feature)
        .iter()
        .map(|text| Glob::permitting(text).map_err(refused))
        .collect::<Result<Vec<_>>>()?;
    let is_outside =
        |allowed: &&Glob| !allowed.is_negated() && !glob::list_covers(&files, std::slice::from_ref(allowed));
    let outside = match &contract.allowed_files {
        _ if files.is_empty() => return Ok(()),
        None => "every file".to_owned(),
        Some(allowed) => glob::quote_list(&allowed.iter().filter(is_outside).cloned().collect::<Vec<_>>()),
    };
    if outside.is_empty() {
        return Ok(());
    }
    let limit = glob::quote_list(&files);
    Err(refused(format!(
        "{} allows {outside}, and the feature {id} covers only {limit}. Narrow `allowed_files`, or widen the feature's `files`.",
        contract.title()
    )))
}

/// What is wrong with the list for a task that is to close, if anything.
pub(super) fn trouble(repo: &Repo, contract: &Contract) -> Option<String> {
    let id = contract.feature.as_ref()?;
    let checked =
        list(repo).and_then(|list| list.find(id).and(list.in_progress()).map(drop).map_err(refused));
    checked.err().map(|error| error.to_string())
}

/// Puts the task's feature, if it has one, in this state.
pub(super) fn mark(repo: &Repo, contract: &Contract, state: State) -> Result<()> {
    let Some(id) = &contract.feature else { return Ok(()) };
    let list = list(repo)?;
    let feature = list.find(id).map_err(refused)?;
    if feature.state == state {
        return Ok(());
    }
    atomic::write(&repo.root().join(FILE_NAME), list.with_state(feature, state))
}

/// Sets the feature of a task that is given up back to open. A list that cannot be read must not keep the task alive.
pub(super) fn reopen(repo: &Repo, contract: Option<&Contract>) {
    let _ = contract.map(|contract| mark(repo, contract, State::Open));
}
