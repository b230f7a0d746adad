//! Settings with which a host skips a hook that is registered, mostly without a word.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use toml_edit::{DocumentMut, Item};

use super::{Finding, Installed, Status};
use crate::install::entries::Hook;
use crate::install::{Places, json, plan, server};
use crate::{HostKind, Scope};

const CLAUDE_MANAGED: [&str; 2] = [
    "/etc/claude-code/managed-settings.json",
    "/Library/Application Support/ClaudeCode/managed-settings.json",
];

pub(super) fn examine(places: &Places, host: HostKind, installs: &[Installed]) -> Vec<Finding> {
    match host {
        HostKind::Claude => claude(places),
        HostKind::Codex => codex(places, installs),
        HostKind::Gemini => gemini(places, installs),
        HostKind::OpenCode => Vec::new(),
    }
}

fn problem(message: String, cure: &str) -> Finding {
    Finding::new(Status::Problem, message).cure(cure)
}

fn json_in(file: &Path) -> Value {
    plan::read(file).ok().flatten().and_then(|text| json::value(&text).ok()).unwrap_or_default()
}

/// A host's settings files with what they say, the one that wins first.
fn layers(places: &Places, host: HostKind) -> Vec<(PathBuf, Value)> {
    let files = [Scope::Personal, Scope::Shared, Scope::User].map(|scope| places.hook_file(host, scope));
    files.into_iter().flatten().map(|file| (file.clone(), json_in(&file))).collect()
}

fn in_project(install: &Installed) -> bool {
    matches!(install.scope, Scope::Personal | Scope::Shared)
}

fn claude(places: &Places) -> Vec<Finding> {
    let managed = CLAUDE_MANAGED.map(|file| (PathBuf::from(file), json_in(Path::new(file))));
    let all = [&managed[..], &layers(places, HostKind::Claude)].concat();
    let switch = |key: &str, layers: &[(PathBuf, Value)]| {
        let (file, settings) = layers.iter().find(|(_, settings)| settings[key].is_boolean())?;
        let message = format!("hooks are disabled by `{key}` in {}", places.show(file));
        (settings[key] == true).then(|| problem(message, "remove that setting"))
    };
    [switch("disableAllHooks", &all), switch("allowManagedHooksOnly", &managed)]
        .into_iter()
        .flatten()
        .collect()
}

fn gemini(places: &Places, installs: &[Installed]) -> Vec<Finding> {
    let layers = layers(places, HostKind::Gemini);
    let setting =
        |pointer| layers.iter().find_map(|(file, settings)| Some((file, settings.pointer(pointer)?)));
    let mut findings = Vec::new();
    if let Some((file, Value::Bool(false))) = setting("/hooksConfig/enabled") {
        let message = format!("hooks are disabled by `hooksConfig.enabled` in {}", places.show(file));
        findings.push(problem(message, "remove that setting"));
    }
    let is_ours = |name: &Value| {
        installs
            .iter()
            .flat_map(|install| &install.hooks)
            .any(|hook| hook.entry["name"] == *name || *name == hook.command)
    };
    let disables = |settings: &Value| {
        settings["hooksConfig"]["disabled"].as_array().is_some_and(|names| names.iter().any(is_ours))
    };
    if let Some((file, _)) = layers.iter().find(|(_, settings)| disables(settings)) {
        let message = format!("the hook is disabled by `hooksConfig.disabled` in {}", places.show(file));
        findings.push(problem(message, "run `/hooks enable rulekeep` in Gemini CLI"));
    }
    let asks_trust = setting("/security/folderTrust/enabled").is_none_or(|(_, enabled)| enabled != false)
        && std::env::var_os("GEMINI_CLI_TRUST_WORKSPACE").is_none_or(|value| value != "true");
    if let Some(repo) = places.repo.as_ref().filter(|repo| asks_trust && !gemini_trusts(places, repo.root()))
    {
        let message = format!(
            "{} is an untrusted folder, where Gemini CLI skips the project's hooks",
            repo.root().display()
        );
        findings.push(problem(message, "start Gemini CLI there and trust the folder"));
    }
    findings
}

/// The longest path on the list that covers the folder decides.
fn gemini_trusts(places: &Places, folder: &Path) -> bool {
    let file = std::env::var_os("GEMINI_CLI_TRUSTED_FOLDERS_PATH").map(PathBuf::from);
    let file = file.or_else(|| Some(places.user_folder(HostKind::Gemini)?.join("trustedFolders.json")));
    let list = file.map(|file| json_in(&file)).unwrap_or_default();
    let covers = |(path, level): &(&String, &Value)| {
        let path = Path::new(path).canonicalize().unwrap_or_else(|_| path.into());
        folder.starts_with(if *level == "TRUST_PARENT" { path.parent().unwrap_or(&path) } else { &path })
    };
    let deciding = list.as_object().into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.len());
    deciding.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}

fn codex(places: &Places, installs: &[Installed]) -> Vec<Finding> {
    let config_of = |scope| {
        let text = plan::read(&places.server_file(HostKind::Codex, scope)?).ok().flatten()?;
        server::toml(&text).ok()
    };
    let (user, project) =
        (config_of(Scope::User).unwrap_or_default(), config_of(Scope::Shared).unwrap_or_default());
    let mut findings = Vec::new();
    let feature =
        [&project, &user].into_iter().find_map(|config| at(config, &["features", "hooks"])?.as_bool());
    if feature == Some(false) {
        findings.push(problem(
            "hooks are disabled by `features.hooks` in config.toml".into(),
            "remove that setting",
        ));
    }
    let trusts = |scope| {
        let root = places.worktree(scope)?.root().to_string_lossy().into_owned();
        at(&user, &["projects", &root, "trust_level"])?.as_str().map(|level| level == "trusted")
    };
    let project_trusted = trusts(Scope::Shared).or(trusts(Scope::Personal)) == Some(true);
    let skipped = |install: &Installed| {
        let shown = places.show(&install.file);
        if in_project(install) && !project_trusted {
            return Some((
                format!("the project is untrusted, so Codex skips {shown}"),
                "start Codex here, trust the folder, and run /hooks",
            ));
        }
        // In a linked worktree Codex goes by the main worktree's file.
        let file = places.hook_file(HostKind::Codex, Scope::Personal).filter(|_| in_project(install));
        let why = install
            .hooks
            .iter()
            .find_map(|hook| codex_skips(&user, file.as_ref().unwrap_or(&install.file), hook))?;
        Some((
            format!("a hook in {shown} is {why}, so Codex skips it without a word"),
            "run /hooks in Codex and trust rulekeep's hooks",
        ))
    };
    let skips: Vec<_> = installs.iter().filter_map(skipped).collect();
    // One install that runs is enough for the rules to hold here.
    let status = if skips.len() == installs.len() { Status::Problem } else { Status::Warning };
    findings.extend(skips.into_iter().map(|(message, cure)| Finding::new(status, message).cure(cure)));
    findings
}

fn at<'a>(config: &'a DocumentMut, keys: &[&str]) -> Option<&'a Item> {
    keys.iter().try_fold(config.as_item(), |item, key| item.get(key))
}

fn codex_skips(config: &DocumentMut, file: &Path, hook: &Hook) -> Option<&'static str> {
    let mut event = String::new();
    for letter in hook.event.chars() {
        if letter.is_uppercase() && !event.is_empty() {
            event.push('_');
        }
        event.push(letter.to_ascii_lowercase());
    }
    let key = format!("{}:{event}:{}:{}", file.display(), hook.position.0, hook.position.1);
    let state = |field| at(config, &["hooks", "state", &key, field]);
    match state("trusted_hash").and_then(Item::as_str) {
        _ if state("enabled").and_then(Item::as_bool) == Some(false) => Some("disabled"),
        None => Some("untrusted"),
        // The hash is known only for the fields that `init` writes.
        Some(hash) if hook.from.is_some() && hash != codex_hash(&event, &hook.entry) => {
            Some("untrusted since it changed")
        }
        Some(_) => None,
    }
}

/// What Codex saves when the user trusts a hook: a hash of its definition, with sorted keys.
fn codex_hash(event: &str, entry: &Value) -> String {
    let mut hook = entry.clone();
    hook["async"] = (entry["async"] == true).into();
    let mut identity = json!({ "event_name": event, "hooks": [hook] });
    identity.sort_all_objects();
    let bytes = Sha256::digest(identity.to_string());
    format!("sha256:{}", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
}
