use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Checker, includes, includes_or_all};
use crate::document::Problem;
use crate::effect::{Effect, EffectKind, FileEffect, Install};
use crate::glob::wildcard_matches;
use crate::judge::{Objection, Site};
use crate::policy::{Needs, Watch};
use crate::wording::excerpt;
use crate::{is_default, manifest};

/// No dependency may be added.
///
/// It reads install commands, and parses Cargo, npm, Python and Go manifests, so other edits to a
/// manifest pass. So does installing what is already declared.
///
/// ```yaml
/// dependencies_frozen: {except: "@types/*"}
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct DependenciesFrozen {
    /// Only these of `cargo`, `npm`, `python` and `go`. The default is every package manager.
    #[serde(skip_serializing_if = "is_default")]
    pub ecosystems: Vec<String>,
    /// Only these packages; `*` is a wildcard. The default is all.
    #[serde(skip_serializing_if = "is_default")]
    pub packages: Vec<String>,
    /// Packages that are left out; `*` is a wildcard.
    #[serde(skip_serializing_if = "is_default")]
    pub except: Vec<String>,
    /// What may not happen: `add` (the default), `update` or `remove`.
    #[serde(skip_serializing_if = "is_default")]
    pub changes: Vec<DependencyChange>,
}

/// What happens to a dependency.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum DependencyChange {
    /// It is new.
    Add,
    /// Its version or source changes.
    Update,
    /// It is dropped.
    Remove,
}

const ECOSYSTEMS: &[&str] = &["cargo", "npm", "python", "go"];
const MANIFESTS: &str = "{Cargo.toml,package.json,pyproject.toml,*requirements*.{txt,in},**/requirements/*.{txt,in},\
                         Pipfile,setup.cfg,setup.py,go.mod}";

impl DependenciesFrozen {
    fn forbidden_changes(&self) -> &[DependencyChange] {
        if self.changes.is_empty() { &[DependencyChange::Add] } else { &self.changes }
    }

    fn forbids(&self, ecosystem: &str, name: &str, change: DependencyChange) -> bool {
        let is_it = |listed: &String| wildcard_matches(&manifest::normalize(ecosystem, listed), name, true);
        self.forbidden_changes().contains(&change)
            && (self.ecosystems.is_empty() || self.ecosystems.iter().any(|listed| listed == ecosystem))
            && (self.packages.is_empty() || self.packages.iter().any(is_it))
            && !self.except.iter().any(is_it)
    }

    fn judge_install(&self, site: &Site, install: &Install) -> Vec<Objection> {
        let ecosystem = &install.ecosystem;
        let names = install.packages.iter().map(|package| manifest::normalize(ecosystem, package));
        names
            .filter(|name| self.forbids(ecosystem, name, DependencyChange::Add))
            .filter(|name| !site.facts.declared.contains(&format!("{ecosystem}:{name}")))
            .map(|name| {
                Objection::new(format!("installs the new dependency {name}"), subject(ecosystem, &name))
            })
            .collect()
    }

    fn judge_manifest(&self, site: &Site, file: &FileEffect) -> Vec<Objection> {
        let (Some(ecosystem), Some(texts)) = (manifest::ecosystem(&file.path), &file.texts) else {
            return Vec::new();
        };
        let path = &file.path;
        let (before, after) =
            match (manifest::dependencies(path, &texts.before), manifest::dependencies(path, &texts.after)) {
                (Ok(before), Ok(after)) => (before, after),
                (Err(error), _) | (_, Err(error)) => {
                    let cause =
                        format!(", whose dependencies cannot be read: {}", excerpt(&error.to_string()));
                    return vec![Objection::to_file(file).adding(cause).warn()];
                }
            };
        let elsewhere = declared_before(site, ecosystem);
        let kept = after.iter().filter_map(|(name, requirement)| match before.get(name) {
            None => (!elsewhere.contains(name)).then_some((name, DependencyChange::Add, "adds")),
            Some(older) => (older != requirement).then_some((name, DependencyChange::Update, "changes")),
        });
        let dropped = before.keys().filter(|name| !after.contains_key(*name));
        kept.chain(dropped.map(|name| (name, DependencyChange::Remove, "removes")))
            .filter(|(name, change, _)| self.forbids(ecosystem, name, *change))
            .map(|(name, _, verb)| Objection {
                path: Some(path.clone()),
                ..Objection::new(format!("{verb} the dependency {name} in {path}"), subject(ecosystem, name))
            })
            .collect()
    }
}

/// What the manifests that an action changes held before it, so that moving a dependency adds none.
fn declared_before(site: &Site, ecosystem: &str) -> BTreeSet<String> {
    let names = |effect: &Effect| match &effect.kind {
        EffectKind::File(file) if manifest::ecosystem(&file.path) == Some(ecosystem) => {
            manifest::dependencies(&file.path, &file.texts.as_ref()?.before).ok()
        }
        _ => None,
    };
    site.action.effects.iter().filter_map(names).flat_map(|found| found.into_keys()).collect()
}

/// Equal for the install command and for the manifest that it changes, so one approval covers both.
fn subject(ecosystem: &str, name: &str) -> String {
    format!("dependency {ecosystem}:{name}")
}

impl Checker for DependenciesFrozen {
    fn judge(&self, site: &Site) -> Vec<Objection> {
        let objections = match (&site.effect.kind, site.change()) {
            (EffectKind::Install(install), _) => self.judge_install(site, install),
            (_, Some(file)) if file.is_work() => self.judge_manifest(site, file),
            _ => return Vec::new(),
        };
        let advice = "Use what the project already has. If that cannot work, tell the user.";
        objections.into_iter().map(|objection| objection.advise(advice)).collect()
    }

    fn validate(&self) -> Result<(), Problem> {
        match self.ecosystems.iter().find(|name| !ECOSYSTEMS.contains(&name.as_str())) {
            None => Ok(()),
            Some(name) => Err(Problem::new(
                format!("unknown ecosystem `{name}`"),
                "Use `cargo`, `npm`, `python` or `go`.",
            )
            .near(name)),
        }
    }

    fn covers(&self, older: &Self) -> bool {
        includes(&older.except, &self.except)
            && includes_or_all(&self.packages, &older.packages)
            && includes_or_all(&self.ecosystems, &older.ecosystems)
            && includes(self.forbidden_changes(), older.forbidden_changes())
    }

    fn watch(&self, watch: &mut Watch) {
        watch.add(crate::glob::Glob::new(MANIFESTS).ok().as_slice(), true, false);
    }

    fn needs(&self, path: &str) -> Needs {
        Needs { lines: false, texts: manifest::ecosystem(path).is_some() }
    }
}
