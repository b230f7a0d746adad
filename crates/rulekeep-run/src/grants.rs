//! What may be written outside the repository.

use std::path::{Component, Path, PathBuf};

use rulekeep_core::intent::{FileIntent, Touch};

use crate::Agent;

/// Caches under the home folder. The folders from which tools are run, such as `.cargo/bin`, are left out.
const CACHES: &[&str] = &[
    ".cache",
    ".npm",
    ".cargo/registry",
    ".cargo/git",
    ".cargo/.package-cache*",
    ".cargo/.global-cache*",
    ".bun/install/cache",
    ".yarn/berry",
    ".local/share/pnpm/store",
    ".local/share/uv/python",
    "go/pkg",
    ".config/go/telemetry",
    ".m2/repository",
    ".gradle/caches",
    ".gradle/daemon",
    ".gradle/native",
    ".gradle/wrapper",
    ".gradle/.tmp",
    ".nuget/packages",
    ".ccache",
    // Interactive programs complain when they cannot keep their history.
    ".viminf*",
    ".local/state/nvim",
    ".bash_history*",
    ".zsh_history*",
    ".python_history*",
    ".node_repl_history",
    ".lesshs*",
];

/// Variables that move a cache, each with what is then under it; or that name a socket which git needs.
const VARIABLES: &[(&str, &[&str])] = &[
    ("XDG_CACHE_HOME", &[""]),
    ("CARGO_HOME", &["registry", "git", ".package-cache*", ".global-cache*"]),
    ("CARGO_TARGET_DIR", &[""]),
    ("npm_config_cache", &[""]),
    ("PIP_CACHE_DIR", &[""]),
    ("UV_CACHE_DIR", &[""]),
    ("GOCACHE", &[""]),
    ("GOMODCACHE", &[""]),
    ("SSH_AUTH_SOCK", &[""]),
];

/// The places outside the repository that are writable. A final `*` stands for any ending of the name.
#[derive(Debug, Default)]
pub struct Grants {
    /// Caches, and what the user has named.
    pub open: Vec<PathBuf>,
    /// The agent's own state, which holds files that rules care about.
    pub state: Vec<PathBuf>,
    /// The agent's hook settings, which stay closed.
    pub closed: Vec<PathBuf>,
}

impl Grants {
    /// `named` paths start from `root` or `~/`.
    pub fn new(
        home: Option<&Path>,
        agent: Option<&Agent>,
        root: &Path,
        named: impl Iterator<Item = PathBuf>,
    ) -> Self {
        let caches = CACHES.iter().filter_map(|cache| Some(home?.join(cache)));
        let moved = VARIABLES.iter().flat_map(|(variable, names)| {
            let top = std::env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
            names.iter().filter_map(move |name| Some(top.as_ref()?.join(name)))
        });
        let named = named.filter_map(|path| match path.strip_prefix("~") {
            Ok(rest) => Some(home?.join(rest)),
            Err(_) => Some(root.join(path)),
        });
        Self {
            open: caches.chain(moved).chain(named).map(real).collect(),
            state: agent.into_iter().flat_map(|agent| agent.state(home)).map(real).collect(),
            closed: agent.into_iter().flat_map(|agent| agent.hook_settings(home)).map(real).collect(),
        }
    }

    /// Whether it reads, writes in a granted place, or makes a folder on the way to one.
    pub fn permit(&self, FileIntent { touch, path, .. }: &FileIntent) -> bool {
        let covers = |grant: &PathBuf| match grant.to_str().and_then(|grant| grant.strip_suffix('*')) {
            Some(start) => path.as_os_str().as_encoded_bytes().starts_with(start.as_bytes()),
            None => path.starts_with(grant) || (*touch == Touch::MakeDir && grant.starts_with(path)),
        };
        *touch == Touch::Read || self.open.iter().chain(&self.state).any(covers)
    }
}

/// The path with its symlinks resolved as far as it exists.
fn real(path: PathBuf) -> PathBuf {
    let resolved =
        path.ancestors().find_map(|above| Some((above.canonicalize().ok()?, path.strip_prefix(above).ok()?)));
    let Some((mut real, rest)) = resolved else { return path };
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    real
}
