//! What `rulekeep run` adds to the rules, and its section of the policy.

use serde::{Deserialize, Serialize};

use crate::document::Problem;
use crate::glob::is_outside;
use crate::is_default;
use crate::judge::{Objection, Site};
use crate::verdict::Finding;

/// The id of the findings about places that are [closed](crate::effect::FileEffect::closed).
pub const RULE: &str = "rulekeep.confine";

pub(crate) fn judge(site: &Site) -> Option<Finding> {
    let file = site.any_file().filter(|file| file.closed)?;
    let (text, advice) = if is_outside(&file.path) {
        (
            "Outside the repository, only $TMPDIR, tool caches and the agent's own state are writable.",
            "Use $TMPDIR for scratch files. The user can name more under `confine.writable` in rulekeep.yaml.",
        )
    } else {
        (
            "What git or an agent's host would run outside the confinement may not be changed from inside.",
            "Ask the user to make this change.",
        )
    };
    Some(Objection::to_file(file).advise(advice).finding(&Site { rule: RULE, ..*site }, text))
}

/// What a command under `rulekeep run` may use outside the repository.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct ConfineSettings {
    /// Files, folders and unix sockets that may be written: absolute, from `~/`, or from the root.
    #[serde(skip_serializing_if = "is_default")]
    pub writable: Vec<String>,
    /// Hosts that the agent itself needs whatever `network_egress` says, such as its model's.
    /// `host:port` allows that port only.
    #[serde(skip_serializing_if = "is_default")]
    pub hosts: Vec<String>,
}

impl ConfineSettings {
    pub(crate) fn validate(&self) -> Result<(), Problem> {
        let is_no_path = |path: &&String| path.trim().is_empty() || path.contains(['*', '?', '$', '\\']);
        self.writable.iter().find(is_no_path).map_or(Ok(()), |path| {
            let help =
                "Name a file or a folder, such as \"~/.local/share/app\". All under a folder is writable.";
            Err(Problem::new(format!("`{path}` is not a plain path"), help).near(path))
        })
    }
}
