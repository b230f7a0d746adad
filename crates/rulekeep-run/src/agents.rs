//! What the agent CLIs need in order to work: their own state, and their model's endpoint.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// One agent CLI.
#[derive(Debug)]
pub struct Agent {
    /// Its name in messages and for `--agent`.
    pub name: &'static str,
    /// Other names under which it is started, such as its npm package's.
    aliases: &'static [&'static str],
    /// Its main folder under the home folder, and the variable that moves it.
    folder: (&'static str, &'static str),
    /// What in that folder sets up its hooks.
    hook_settings: &'static [&'static str],
    /// More state under the home folder. A final `*` takes in the names that a file is saved through.
    more_state: &'static [&'static str],
    /// Its maker's hosts for the model and for renewing a login.
    hosts: &'static [&'static str],
    /// Variables that name another endpoint.
    endpoint_variables: &'static [&'static str],
}

/// The agents that `run` knows.
pub const AGENTS: &[Agent] = &[
    Agent {
        name: "claude",
        aliases: &["claude-code"],
        folder: (".claude", "CLAUDE_CONFIG_DIR"),
        hook_settings: &["settings.json"],
        more_state: &[".claude.json*", ".claude.lock", ".local/state/claude"],
        hosts: &["api.anthropic.com", "console.anthropic.com", "platform.claude.com"],
        endpoint_variables: &["ANTHROPIC_BASE_URL"],
    },
    Agent {
        name: "codex",
        aliases: &[],
        folder: (".codex", "CODEX_HOME"),
        hook_settings: &["config.toml", "hooks.json"],
        more_state: &[],
        hosts: &["api.openai.com", "auth.openai.com", "chatgpt.com"],
        endpoint_variables: &["OPENAI_BASE_URL"],
    },
    Agent {
        name: "gemini",
        aliases: &["gemini-cli"],
        folder: (".gemini", ""),
        hook_settings: &["settings.json"],
        more_state: &[],
        hosts: &["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
        endpoint_variables: &["GOOGLE_GEMINI_BASE_URL"],
    },
    Agent {
        name: "opencode",
        aliases: &["opencode-ai"],
        folder: (".config/opencode", "OPENCODE_CONFIG_DIR"),
        hook_settings: &["plugin", "plugins"],
        more_state: &[".local/share/opencode", ".local/state/opencode"],
        hosts: &[],
        endpoint_variables: &[],
    },
];

impl Agent {
    /// The first agent that a command line names, so that `npx @openai/codex` and `sh -c claude` count.
    pub fn named_in(command: &[OsString]) -> Option<&'static Self> {
        let words = command.iter().filter_map(|arg| arg.to_str()).flat_map(str::split_whitespace);
        let mut names = words.filter_map(|word| word.rsplit('/').next()?.split(['@', '.']).next());
        names.find_map(|name| AGENTS.iter().find(|agent| agent.name == name || agent.aliases.contains(&name)))
    }

    fn folder(&self, home: Option<&Path>) -> Option<PathBuf> {
        let (default, variable) = self.folder;
        let moved = std::env::var_os(variable).filter(|path| !path.is_empty());
        moved.and_then(|path| std::path::absolute(path).ok()).or_else(|| Some(home?.join(default)))
    }

    pub(crate) fn state(&self, home: Option<&Path>) -> impl Iterator<Item = PathBuf> {
        self.folder(home)
            .into_iter()
            .chain(self.more_state.iter().filter_map(move |path| Some(home?.join(path))))
    }

    pub(crate) fn hook_settings(&self, home: Option<&Path>) -> impl Iterator<Item = PathBuf> {
        let folder = self.folder(home);
        self.hook_settings.iter().filter_map(move |name| Some(folder.as_ref()?.join(name)))
    }

    /// The endpoints that it is set up to use, or else its maker's.
    pub(crate) fn endpoints(&self, home: Option<&Path>, command: &[OsString]) -> Vec<String> {
        let mut named: Vec<String> = self.endpoint_variables.iter().flat_map(std::env::var).collect();
        named.retain(|url| !url.is_empty());
        if self.name == "codex" {
            let overrides = command.windows(2).filter(|pair| pair[0] == "-c" || pair[0] == "--config");
            named.extend(overrides.filter_map(|pair| base_url_in(pair[1].to_str()?)));
            named.extend(self.folder(home).and_then(|folder| codex_provider(&folder.join("config.toml"))));
        }
        if named.is_empty() { self.hosts.iter().map(|host| format!("{host}:443")).collect() } else { named }
    }
}

/// The URL in a setting such as `model_providers.own.base_url="…"`.
fn base_url_in(setting: &str) -> Option<String> {
    let value = setting.split_once("base_url")?.1.trim_start().strip_prefix('=')?;
    value.split(['"', '\'', ',', '}', ' ']).find(|part| !part.is_empty()).map(String::from)
}

fn codex_provider(config: &Path) -> Option<String> {
    let config: toml::Table = std::fs::read_to_string(config).ok()?.parse().ok()?;
    let provider = config.get("model_providers")?.get(config.get("model_provider")?.as_str()?)?;
    Some(provider.get("base_url")?.as_str()?.to_owned())
}

#[cfg(test)]
mod tests {
    use super::Agent;

    #[test]
    fn an_agent_is_found_behind_its_launcher() {
        let found = |command: &[&str]| {
            Agent::named_in(&command.iter().map(Into::into).collect::<Vec<_>>()).map(|a| a.name)
        };
        assert_eq!(found(&["/opt/bin/claude", "-p", "ask codex"]), Some("claude"));
        assert_eq!(found(&["npx", "@openai/codex@latest"]), Some("codex"));
        assert_eq!(found(&["sh", "-c", "cd web && gemini"]), Some("gemini"));
        assert_eq!(found(&["cat", ".claude/notes"]), None);
    }
}
