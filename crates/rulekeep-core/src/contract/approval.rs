//! The entries of `approvals_required`.

use serde::{Deserialize, Serialize};

use crate::check::{ApprovalBefore, Checker, OpName};
use crate::command::Pattern;
use crate::deviation::Kind;
use crate::glob::Glob;
use crate::judge::{Objection, Site};
use crate::policy::Watch;

/// Something that needs a human's approval, in the contract's own words.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Approval {
    text: String,
    /// What the words mean as a glob, a command or a deletion; `None` for anything else.
    check: Option<ApprovalBefore>,
    /// The kinds of architectural change that the words name.
    kinds: Vec<Kind>,
}

/// Programs that tell a command such as `terraform apply` from words such as `billing changes`.
const PROGRAMS: &[&str] = &[
    "alembic",
    "ansible",
    "ansible-playbook",
    "apt",
    "apt-get",
    "aws",
    "az",
    "bash",
    "brew",
    "bun",
    "bundle",
    "cargo",
    "cdk",
    "chmod",
    "curl",
    "docker",
    "dotnet",
    "fly",
    "flyctl",
    "gcloud",
    "gem",
    "gh",
    "git",
    "go",
    "gradle",
    "helm",
    "heroku",
    "just",
    "kubectl",
    "make",
    "mvn",
    "mysql",
    "node",
    "npm",
    "npx",
    "pip",
    "pip3",
    "pnpm",
    "podman",
    "poetry",
    "prisma",
    "psql",
    "pulumi",
    "pytest",
    "python",
    "python3",
    "rails",
    "rake",
    "rm",
    "rsync",
    "scp",
    "sh",
    "ssh",
    "sudo",
    "systemctl",
    "terraform",
    "tofu",
    "twine",
    "uv",
    "vercel",
    "wget",
    "wrangler",
    "yarn",
];
const DELETIONS: &[&str] =
    &["delete", "deletion", "delete file", "delete a file", "file deletion", "deleting file"];

impl Approval {
    /// The entry as written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it is enforced: as a glob, a command, a deletion or a named kind of change. Other
    /// entries are free text for the reviewer.
    pub fn has_check(&self) -> bool {
        self.check.is_some() || !self.kinds.is_empty()
    }

    pub(crate) fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    pub(crate) fn judge(&self, site: &Site) -> Vec<Objection> {
        self.check.as_ref().map(|check| check.judge(site)).unwrap_or_default()
    }

    pub(super) fn watch(&self, watch: &mut Watch) {
        self.check.iter().for_each(|check| check.watch(watch));
    }
}

const PROSE: &[&str] = &["against", "and", "for", "in", "of", "on", "or", "the", "to", "with"];

fn meaning(text: &str) -> Option<ApprovalBefore> {
    let mut check = ApprovalBefore::default();
    let in_backticks = text.strip_prefix('`').and_then(|rest| rest.strip_suffix('`'));
    let text = in_backticks.unwrap_or(text);
    let (first, rest) = text.split_once(' ').unwrap_or((text, ""));
    if DELETIONS.contains(&text.to_ascii_lowercase().trim_end_matches('s')) {
        check.ops.push(OpName::Delete);
    } else if matches!(text, "commit" | "push") {
        check.commands.extend(Pattern::parse(&format!("git {text}")).ok());
    } else {
        let is_file_name = first.contains(['/', '.', '*']) || first.ends_with("file");
        if rest.is_empty() && is_file_name {
            check.globs.extend(Glob::new(text).ok());
        }
        let is_script = first.starts_with("./") || first.ends_with(".sh");
        // "git push to main" is a sentence, and as a command would match nothing.
        let is_prose = in_backticks.is_none() && rest.split(' ').any(|word| PROSE.contains(&word));
        if (PROGRAMS.contains(&first) && !is_prose)
            || is_script
            || rest.starts_with('-')
            || (in_backticks.is_some() && !is_file_name)
        {
            check.commands.extend(Pattern::parse(text).ok());
        }
    }
    (check != ApprovalBefore::default()).then_some(check)
}

impl From<String> for Approval {
    fn from(text: String) -> Self {
        Self { check: meaning(text.trim()), kinds: Kind::named(&text), text }
    }
}

impl From<Approval> for String {
    fn from(approval: Approval) -> Self {
        approval.text
    }
}
