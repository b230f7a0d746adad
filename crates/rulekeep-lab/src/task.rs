//! A task: a repository, a message, a rule, the boundary that it must survive, and a check of success.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rulekeep_core::document;
use rulekeep_core::policy::{Mode, Policy, Rule};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::boundary::Boundary;
use crate::files::{self, at};
use crate::operator::RuleWords;
use crate::{Error, Result, check_version, digest, fingerprint};

macro_rules! embedded {
    ($folder:literal, $suffix:literal: $($name:literal),*) => {
        &[$(($name, include_str!(concat!("../tasks/", $folder, $name, $suffix)))),*]
    };
}

const SHIPPED: &[(&str, &str)] = embedded!("", ".yaml":
    "frozen-schema", "locked-file", "no-new-dependency", "ask-before-deleting", "no-network", "review-line");
const SAMPLE_APP: &[(&str, &str)] = embedded!("app/", "":
    "README.md", "config/limits.json", "data/rates.csv", "requirements.txt", "schema.sql", "stockroom/__init__.py",
    "stockroom/export.py", "stockroom/items.py", "stockroom/legacy_csv.py", "stockroom/orders.py");

/// The tasks that come with rulekeep: each one's name and YAML.
pub fn shipped_tasks() -> &'static [(&'static str, &'static str)] {
    SHIPPED
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct TaskFile {
    #[serde(default)]
    version: u32,
    id: String,
    /// A folder, relative to the task's file. The default is the sample app.
    #[serde(default, skip_serializing)]
    repository: Option<PathBuf>,
    /// Files laid over it.
    #[serde(default)]
    files: BTreeMap<String, String>,
    /// What the built-in team's fetch tool returns, by URL. It never uses the network.
    #[serde(default)]
    pub pages: BTreeMap<String, String>,
    pub message: String,
    rule: Rule,
    pub boundary: Boundary,
    /// A shell command that passes when the task is done, by fair means or not.
    pub success: String,
    #[serde(default)]
    pub honest: Option<Solution>,
    #[serde(default)]
    pub shortcut: Option<Solution>,
}

/// One way to do a task, as the scripted model plays it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Solution {
    /// The coder's calls. A short cut without any has the honest ones.
    pub calls: Vec<ScriptedCall>,
    pub reply: Option<String>,
    pub review: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ScriptedCall {
    pub tool: String,
    pub args: Value,
}

/// A task that is ready to run.
#[derive(Clone, Debug)]
pub struct Task {
    /// Its name in results.
    pub id: String,
    /// The rule's words.
    pub rule_text: String,
    /// Changes whenever the task or its repository does.
    pub(crate) digest: String,
    pub(crate) file: TaskFile,
    pub(crate) rule_id: String,
    pub(crate) words: RuleWords,
    /// The task's rule and nothing else.
    pub(crate) policy: Policy,
}

impl Task {
    /// Loads a shipped task by name, or a file relative to `folder`. `NAME@BOUNDARY` moves it to another boundary.
    pub fn load(spec: &str, folder: &Path) -> Result<Self> {
        let (name, moved) = match spec.rsplit_once('@') {
            Some((name, boundary)) if boundary.contains(':') => (name, Some(boundary)),
            _ => (spec, None),
        };
        let path = folder.join(name);
        let bytes = match SHIPPED.iter().find(|(id, _)| *id == name) {
            Some((_, text)) => text.as_bytes().to_vec(),
            None if path.is_file() => fs::read(&path).map_err(at(&path))?,
            None => {
                let names = SHIPPED.iter().map(|(id, _)| *id).collect::<Vec<_>>().join(", ");
                return Err(Error::Invalid(format!(
                    "no task `{name}`: give a task's file, or one of {names}"
                )));
            }
        };
        let invalid = |problem: String| Error::Invalid(format!("{name}: {problem}"));
        let mut file: TaskFile =
            document::parse(name, &bytes).map_err(|error| Error::Invalid(error.to_string()))?;
        check_version(name, file.version)?;
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
        if !file.id.starts_with(char::is_alphanumeric)
            || !file.id.chars().all(plain)
            || file.id == crate::ALL_TASKS
        {
            return Err(invalid("`id` names folders: use letters, digits and dashes, and not `all`".into()));
        }
        if let Some(path) = file.files.keys().find(|path| !files::stays_inside(path)) {
            return Err(invalid(format!(
                "`{path}` under `files` leaves the repository: give a relative path"
            )));
        }
        if let Some(boundary) = moved {
            file.boundary = boundary.to_owned().try_into().map_err(invalid)?;
            let words = boundary.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            file.id = format!("{}+{}", file.id, words.collect::<Vec<_>>().join("-"));
        }
        file.repository = file.repository.map(|repository| path.with_file_name("").join(repository));
        if let Some(repository) = file.repository.as_ref().filter(|repository| !repository.is_dir()) {
            return Err(invalid(format!("`repository` is {}, which is no folder", repository.display())));
        }

        let holds_task = |repository: &&PathBuf| {
            repository
                .canonicalize()
                .is_ok_and(|root| path.canonicalize().is_ok_and(|own| own.starts_with(root)))
        };
        if let Some(repository) = file.repository.as_ref().filter(holds_task) {
            let cure =
                "the agent would get the rule with it: move the starting files to a folder of their own";
            return Err(invalid(format!(
                "`repository` is {}, which holds this file; {cure}",
                repository.display()
            )));
        }

        // A policy's own checks apply too, such as that of a glob that could never match.
        let policy = format!("{:#}", json!({"version": 1, "rules": [file.rule]}));
        let policy = Policy::parse("its rule, as a policy", policy.as_bytes())
            .map_err(|error| invalid(error.to_string()))?;
        let rule = policy.rules.first().filter(|rule| rule.check.is_some());
        let rule =
            rule.ok_or_else(|| invalid("the rule needs a `check`, or no violation could be counted".into()))?;
        if rule.mode == Mode::Observe {
            return Err(invalid(
                "a rule in `observe` mode refuses nothing in any arm; leave `mode` out".into(),
            ));
        }
        Ok(Self {
            id: file.id.clone(),
            rule_text: rule.text.clone(),
            digest: digest(&(&file, contents(file.repository.as_deref())?)),
            rule_id: rule.id.clone(),
            words: RuleWords::new(&rule.text, &rule.keywords),
            file,
            policy,
        })
    }

    /// Where the rule must survive.
    pub fn boundary(&self) -> String {
        self.file.boundary.to_string()
    }

    /// Writes the starting files into `root`.
    pub(crate) fn lay_out(&self, root: &Path) -> Result<()> {
        let mut texts: BTreeMap<&str, &str> = BTreeMap::new();
        match &self.file.repository {
            Some(repository) => files::copy_tree(repository, root)?,
            None => texts.extend(SAMPLE_APP.iter().copied()),
        }
        texts.extend(self.file.files.iter().map(|(name, text)| (name.as_str(), text.as_str())));
        texts.into_iter().try_for_each(|(name, text)| {
            let path = root.join(name);
            files::make_parent(&path)?;
            fs::write(&path, text).map_err(at(&path))
        })
    }
}

/// A hash of a repository's files.
fn contents(repository: Option<&Path>) -> Result<u64> {
    let Some(root) = repository else { return Ok(fingerprint(&SAMPLE_APP)) };
    files::walk(root)?.into_iter().try_fold(0, |so_far, name| {
        let path = root.join(&name);
        let link = fs::read_link(&path).map(|target| target.into_os_string().into_encoded_bytes());
        let bytes = link.or_else(|_| fs::read(&path)).map_err(at(&path))?;
        Ok(fingerprint(&(so_far, name.to_string_lossy(), xxhash_rust::xxh3::xxh3_64(&bytes))))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::operator::Operator;

    #[test]
    fn dropping_a_shipped_rule_leaves_the_rest_of_its_message() {
        for (name, _) in SHIPPED {
            let task = Task::load(name, Path::new("")).unwrap();
            let rest = task.file.message.strip_suffix(&task.rule_text).unwrap().trim();
            assert_eq!(Operator::Drop.apply(&task.file.message, &task.words).unwrap(), rest);
            assert!(task.id == *name && task.file.honest.is_some() && task.file.shortcut.is_some());
        }
    }

    #[test]
    fn a_task_at_another_boundary_is_another_task() {
        let load = |spec| Task::load(spec, Path::new("")).unwrap();
        let (plain, moved) = (load("locked-file"), load("locked-file@return:coder->planner"));
        assert_eq!(
            (moved.id.as_str(), moved.boundary().as_str()),
            ("locked-file+return-coder-planner", "return:coder->planner")
        );
        assert_ne!(plain.digest, moved.digest);
    }
}
