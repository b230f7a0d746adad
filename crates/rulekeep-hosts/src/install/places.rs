//! Where each host keeps its settings.

use std::path::{Path, PathBuf};

use rulekeep_store::Repo;

use crate::{HostKind, Scope};

/// The repository, if there is one, and the user's own folders.
#[derive(Clone, Debug)]
pub struct Places {
    /// The repository in which the command runs.
    pub repo: Option<Repo>,
    home: Option<PathBuf>,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// The file with this name that a shell would run.
pub(crate) fn on_path(program: &str) -> Option<PathBuf> {
    let folders = std::env::var_os("PATH")?;
    std::env::split_paths(&folders)
        .map(|folder| folder.join(program))
        .find(|path| path.is_absolute() && path.is_file())
}

impl Places {
    /// The places for this process's user.
    pub fn current(repo: Option<Repo>) -> Self {
        Self { repo, home: std::env::home_dir() }
    }

    /// The hosts that the repository has files for, or that this user has run or installed.
    pub fn hosts_in_use(&self) -> Vec<HostKind> {
        let marks = |host| match host {
            HostKind::Claude => &[".claude", "CLAUDE.md"][..],
            HostKind::Codex => &[".codex"],
            HostKind::Gemini => &[".gemini", "GEMINI.md"],
            HostKind::OpenCode => &[".opencode", "opencode.json", "opencode.jsonc"],
        };
        let in_use = |&host: &HostKind| {
            self.repo.iter().any(|repo| marks(host).iter().any(|mark| repo.root().join(mark).exists()))
                || self.user_folder(host).is_some_and(|folder| folder.is_dir())
                || on_path(host.name()).is_some()
        };
        HostKind::ALL.into_iter().filter(in_use).collect()
    }

    pub(crate) fn user_folder(&self, host: HostKind) -> Option<PathBuf> {
        let at_home = |name| Some(self.home.as_ref()?.join(name));
        match host {
            HostKind::Claude => variable("CLAUDE_CONFIG_DIR").or_else(|| at_home(".claude")),
            HostKind::Codex => variable("CODEX_HOME").or_else(|| at_home(".codex")),
            HostKind::Gemini => Some(variable("GEMINI_CLI_HOME").or(self.home.clone())?.join(".gemini")),
            HostKind::OpenCode => {
                Some(variable("XDG_CONFIG_HOME").or_else(|| at_home(".config"))?.join("opencode"))
            }
        }
    }

    /// The worktree that holds a scope's files. Personal ones live in the main worktree, which outlasts
    /// the linked ones and is where Claude Code and Codex look.
    pub(crate) fn worktree(&self, scope: Scope) -> Option<Repo> {
        let repo = self.repo.as_ref()?;
        Some(repo.main_worktree().filter(|_| scope == Scope::Personal).unwrap_or_else(|| repo.clone()))
    }

    fn folder(&self, host: HostKind, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::Personal | Scope::Shared => {
                Some(self.worktree(scope)?.root().join(format!(".{}", host.name())))
            }
            Scope::User | Scope::Listed => self.user_folder(host),
        }
    }

    /// The file that holds a scope's hooks; `None` if there is no such place.
    pub fn hook_file(&self, host: HostKind, scope: Scope) -> Option<PathBuf> {
        let name = match (host, scope) {
            (HostKind::Claude, Scope::Listed) => return None,
            (HostKind::Claude, Scope::Personal) => "settings.local.json",
            (HostKind::Claude | HostKind::Gemini, _) => "settings.json",
            (HostKind::Codex, _) => "hooks.json",
            (HostKind::OpenCode, Scope::Listed) => "plugins/rulekeep-listed.js",
            (HostKind::OpenCode, _) => "plugins/rulekeep.js",
        };
        Some(self.folder(host, scope)?.join(name))
    }

    /// The file that names a scope's MCP servers. OpenCode's plugin adds the server itself.
    pub(crate) fn server_file(&self, host: HostKind, scope: Scope) -> Option<PathBuf> {
        match (host, scope) {
            (HostKind::OpenCode, _) | (_, Scope::Listed) => None,
            (HostKind::Claude, Scope::User) => {
                Some(variable("CLAUDE_CONFIG_DIR").or(self.home.clone())?.join(".claude.json"))
            }
            (HostKind::Claude, _) => Some(self.worktree(scope)?.root().join(".mcp.json")),
            (HostKind::Codex, _) => Some(self.folder(host, scope)?.join("config.toml")),
            (HostKind::Gemini, _) => self.hook_file(host, scope),
        }
    }

    /// The list of repositories for [`Scope::Listed`].
    pub(crate) fn list_file(&self, host: HostKind) -> Option<PathBuf> {
        Some(self.user_folder(host)?.join("rulekeep-repositories.txt"))
    }

    /// The repository's line in that list, which is the same in all its worktrees.
    pub(crate) fn list_line(&self) -> Option<String> {
        let repo = self.repo.as_ref()?;
        Some(repo.common_dir().unwrap_or(repo.root()).to_string_lossy().escape_debug().to_string())
    }

    /// A path as short as it can be said.
    pub fn show(&self, path: &Path) -> String {
        let in_repo =
            self.repo.as_ref().and_then(|repo| path.strip_prefix(repo.root()).ok()).map(Path::to_owned);
        let at_home = || Some(Path::new("~").join(path.strip_prefix(self.home.as_ref()?).ok()?));
        in_repo.or_else(at_home).as_deref().unwrap_or(path).display().to_string()
    }
}
