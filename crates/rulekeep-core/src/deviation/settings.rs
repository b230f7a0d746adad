//! The `deviations` section of the policy, and what it makes the detectors look for.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Change, Kind, detect, prose};
use crate::check::{Checker, DependenciesFrozen};
use crate::contract::{Approval, Contract};
use crate::glob::{self, Glob};
use crate::policy::{Needs, Policy, Watch};
use crate::{features, is_default, manifest};

/// How deviations from a task's plan are detected and verified.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What each detector does: `ask`, `warn` or `off`. All ask by default, except `column`.
    #[serde(skip_serializing_if = "is_default")]
    pub detectors: BTreeMap<Kind, Response>,
    /// Any change to these paths is a change of the auth model.
    #[serde(skip_serializing_if = "is_default")]
    pub auth_paths: Vec<Glob>,
    /// API contracts besides the OpenAPI, protobuf and GraphQL files that are found by themselves.
    #[serde(skip_serializing_if = "is_default")]
    pub api_paths: Vec<Glob>,
    /// Paths that the detectors leave out.
    #[serde(skip_serializing_if = "is_default", deserialize_with = "glob::permitting_list")]
    pub ignore_paths: Vec<Glob>,
    /// Changes that never need asking, such as `dependency:@types/*`.
    #[serde(skip_serializing_if = "is_default")]
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub allow: Vec<Change>,
    /// What an off-scope change with no record does at stop and close. `ask`, the default, holds them.
    #[serde(skip_serializing_if = "is_default")]
    pub unrecorded: Response,
}

/// What happens when a detector finds something.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// The work waits.
    #[default]
    Ask,
    /// The agent is told, and goes on.
    Warn,
    /// Nothing.
    Off,
}

impl<'de> Deserialize<'de> for Response {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match String::deserialize(deserializer)?.to_lowercase().as_str() {
            "ask" | "block" | "on" | "true" => Ok(Self::Ask),
            "warn" => Ok(Self::Warn),
            "off" | "false" => Ok(Self::Off),
            other => Err(serde::de::Error::unknown_variant(other, &["ask", "warn", "off"])),
        }
    }
}

impl Contract {
    /// The architectural changes that it names: in `planned_changes`, or as its goal.
    pub fn named_changes(&self) -> Vec<Change> {
        [self.planned_changes.clone(), prose::asked_for(&self.goal)].concat()
    }
}

impl Policy {
    /// The contracts of tasks, which the deviation rules are about.
    pub fn tasks(&self) -> impl Iterator<Item = &Contract> {
        self.task.iter().chain(&self.more_contracts)
    }

    /// The entry of `approvals_required` that names this kind of change.
    pub(crate) fn approval_for(&self, kind: Kind) -> Option<&Approval> {
        self.contracts()
            .flat_map(|contract| &contract.approvals_required)
            .find(|entry| entry.kinds().contains(&kind))
    }

    /// What the detector of this kind does, apart from `approvals_required`.
    pub(crate) fn response(&self, kind: Kind) -> Response {
        let usual = if kind == Kind::Column { Response::Off } else { Response::Ask };
        self.tasks()
            .next()
            .map_or(Response::Off, |_| self.deviations.detectors.get(&kind).copied().unwrap_or(usual))
    }

    /// Whether changes of this kind are looked for.
    pub fn detects(&self, kind: Kind) -> bool {
        self.response(kind) != Response::Off || self.approval_for(kind).is_some()
    }

    pub(crate) fn detects_in_files(&self) -> bool {
        Kind::ALL.into_iter().any(|kind| !matches!(kind, Kind::Dependency | Kind::Auth) && self.detects(kind))
    }

    pub(crate) fn watch_deviations(&self, watch: &mut Watch) {
        watch.everything |= self.detects_in_files();
        watch.add(&self.deviations.auth_paths, self.detects(Kind::Auth), false);
        self.contracts().for_each(|contract| watch.add(&contract.frozen_files, true, false));
        if self.detects(Kind::Dependency) {
            DependenciesFrozen::default().watch(watch);
        }
    }

    pub(crate) fn deviations_need(&self, path: &str) -> Needs {
        let texts = path.rsplit('/').next() == Some(features::FILE_NAME)
            || self.detects(Kind::Dependency) && manifest::ecosystem(path).is_some()
            || self.detects(Kind::Api) && glob::any(&self.deviations.api_paths, path, true);
        let needs = if self.detects_in_files() { detect::needs(path) } else { Needs::default() };
        Needs { texts: texts || needs.texts, ..needs }
    }
}
