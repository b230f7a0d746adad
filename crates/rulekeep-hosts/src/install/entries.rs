//! What is registered with each host, and how it is recognised again.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::json;
use crate::tools::shell_word;
use crate::{HostKind, Scope};

const PLUGIN: &str = include_str!("opencode.js");
const PLUGIN_SETTINGS: &str = "const INSTALL = ";
const TIMEOUT_SECONDS: u64 = 60;

/// The events that rulekeep needs from a host. The first comes before a call, the second at the start.
pub(crate) fn events(host: HostKind) -> Vec<&'static str> {
    let shared = "PreToolUse SessionStart UserPromptSubmit PostToolUse SubagentStart SubagentStop PostCompact Stop SessionEnd";
    let lists = match host {
        HostKind::Claude => [shared, "PostToolUseFailure ConfigChange"],
        HostKind::Codex => [shared, ""],
        HostKind::Gemini => {
            ["BeforeTool SessionStart BeforeAgent BeforeModel AfterTool AfterAgent SessionEnd", ""]
        }
        HostKind::OpenCode => ["tool.execute.before experimental.chat.system.transform", ""],
    };
    lists.into_iter().flat_map(str::split_whitespace).collect()
}

/// One install in one host.
pub(crate) struct Registration {
    pub host: HostKind,
    pub scope: Scope,
    /// This program's absolute path.
    pub program: PathBuf,
}

impl Registration {
    /// A shared install holds no path of one person's machine.
    pub fn program(&self) -> String {
        if self.scope == Scope::Shared { "rulekeep".into() } else { self.program.to_string_lossy().into() }
    }

    fn hook(&self) -> Vec<String> {
        let arguments = ["hook", self.host.name(), "--from", self.scope.name()].map(str::to_owned);
        [self.program()].into_iter().chain(arguments).collect()
    }

    /// What to tell the user when the program is missing, for the scopes that must then let the agent
    /// work: a teammate may never have installed it, and a listed hook also runs in other repositories.
    fn notice_if_missing(&self) -> Option<&'static str> {
        match self.scope {
            Scope::Shared => Some(
                "This repository keeps rules for agents in rulekeep.yaml, but rulekeep is not on your PATH, so they are not enforced.",
            ),
            Scope::Listed => Some(GONE),
            Scope::Personal | Scope::User => None,
        }
    }

    /// The shell text for one event, in the part of the language that bash, zsh and fish share.
    fn command(&self, event: &str) -> String {
        let run = shell_words(&self.hook());
        let before_call = events(self.host).first() == Some(&event);
        let found = match self.scope {
            Scope::Shared => "command -v rulekeep >/dev/null".into(),
            _ => format!("test -x {}", shell_word(&self.program())),
        };
        // A host counts it as a failure when its payload is not read.
        let if_there = format!("{found} && exec {run}; cat >/dev/null");
        let refuse = "echo 'rulekeep could not run; ask the user to try rulekeep doctor' >&2; exit 2";
        match (self.notice_if_missing(), self.host) {
            // Claude Code reports a missing program by itself, and blocks by `onFailure`.
            (None, HostKind::Claude) => run,
            // Gemini CLI has no `onFailure`. It always uses bash.
            (None, HostKind::Gemini) if before_call => format!("{run} || {{ {refuse}; }}"),
            (None, _) if before_call => format!("{if_there}; {refuse}"),
            (notice, _) if event == "SessionStart" => {
                let reply = json!({ "systemMessage": notice.unwrap_or(GONE) });
                format!("{if_there}; echo {}", shell_word(&reply.to_string()))
            }
            _ => if_there,
        }
    }

    fn entry(&self, event: &str) -> Value {
        let mut entry = json!({ "type": "command", "command": self.command(event) });
        entry["timeout"] = match (self.host, event) {
            (HostKind::Gemini, _) => TIMEOUT_SECONDS * 1000,
            (HostKind::Codex, "SessionEnd") => 3,
            _ => TIMEOUT_SECONDS,
        }
        .into();
        if self.host == HostKind::Gemini {
            entry["name"] = "rulekeep".into();
        } else if event == "PreToolUse" {
            entry["onFailure"] = "block".into();
        }
        entry
    }

    /// The hook file with this registration in it, once. An entry that is there keeps its position,
    /// because Codex remembers trust by position.
    pub fn add_to(&self, text: &str, with_server: bool) -> Result<String, String> {
        if self.host == HostKind::OpenCode {
            if !text.is_empty() && found(self.host, text)?.is_empty() {
                return Err("it is not rulekeep's plugin; rename it".into());
            }
            let server = with_server.then(|| [self.program(), "mcp".into()]);
            let settings = json!({ "hook": self.hook(), "mcp": server, "missing": self.notice_if_missing() });
            return Ok(PLUGIN.replacen(
                &format!("{PLUGIN_SETTINGS}{{}}"),
                &format!("{PLUGIN_SETTINGS}{settings}"),
                1,
            ));
        }
        check_syntax(self.host, text)?;
        let wanted = events(self.host);
        let mut kept = Vec::new();
        let mut text = remove_where(self.host, text, |hook| {
            let stays =
                wanted.contains(&hook.event.as_str()) && !hook.is_narrowed() && !kept.contains(&hook.event);
            if hook.from == Some(self.scope) && stays {
                kept.push(hook.event.clone());
            }
            hook.from == Some(self.scope) && !stays
        })?;
        let present = found(self.host, &text)?;
        for event in wanted {
            text = match present.iter().find(|hook| hook.event == event && hook.from == Some(self.scope)) {
                Some(hook) => hook.at(|place| json::set(&text, place, self.entry(event)))?,
                None => json::add(&text, &["hooks", event], None, json!({ "hooks": [self.entry(event)] }))?,
            };
        }
        Ok(text)
    }
}

/// Claude Code and Codex pass over a file with a comment or a trailing comma, hooks and all.
pub(crate) fn check_syntax(host: HostKind, text: &str) -> Result<(), String> {
    match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Err(error) if matches!(host, HostKind::Claude | HostKind::Codex) && !text.trim().is_empty() => Err(
            format!("it is not valid JSON ({error}); {host} allows no comments or trailing commas either"),
        ),
        _ => Ok(()),
    }
}

const GONE: &str = "rulekeep has been moved or removed since it was set up. Run rulekeep init again.";

fn shell_words(words: &[String]) -> String {
    words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" ")
}

/// A hook of rulekeep's in a host's file.
#[derive(Clone, Debug)]
pub(crate) struct Hook {
    pub event: String,
    pub command: String,
    /// `None` for one that `init` did not write.
    pub from: Option<Scope>,
    /// The positions of its group among the event's, and of itself in the group.
    pub position: (usize, usize),
    pub matcher: Value,
    pub entry: Value,
}

impl Hook {
    /// Whether it sees only some tools, or runs where its answer is not waited for.
    pub fn is_narrowed(&self) -> bool {
        !matches!(self.matcher.as_str(), None | Some("" | "*" | ".*")) || self.entry["async"] == true
    }

    fn at<T>(&self, edit: impl FnOnce(&[&str]) -> T) -> T {
        edit(&["hooks", &self.event, &self.position.0.to_string(), "hooks", &self.position.1.to_string()])
    }
}

/// `Some` if the command runs rulekeep's hook, with the scope that it names.
fn recognise(host: HostKind, command: &str) -> Option<Option<Scope>> {
    let (program, flags) = command.split_once(&format!(" hook {}", host.name()))?;
    let named = flags.strip_prefix(" --from ").and_then(|rest| rest.split([' ', ';']).next());
    let from = named.and_then(Scope::named);
    (from.is_some() || program.contains("rulekeep")).then_some(from)
}

/// rulekeep's hooks in the text of a host's file.
pub(crate) fn found(host: HostKind, text: &str) -> Result<Vec<Hook>, String> {
    let hook = |event: &str, position, matcher: &Value, entry: &Value| {
        let command = entry["command"].as_str()?;
        let (from, matcher, entry) = (recognise(host, command)?, matcher.clone(), entry.clone());
        Some(Hook { event: event.into(), command: command.into(), from, position, matcher, entry })
    };
    if host == HostKind::OpenCode {
        let settings = text
            .lines()
            .find_map(|line| serde_json::from_str::<Value>(line.strip_prefix(PLUGIN_SETTINGS)?).ok());
        let words = settings.and_then(|mut settings| {
            serde_json::from_value::<Vec<String>>(settings.get_mut("hook")?.take()).ok()
        });
        let entry = json!({ "command": words.as_deref().map(shell_words) });
        return Ok(events(host)
            .into_iter()
            .filter_map(|event| hook(event, (0, 0), &Value::Null, &entry))
            .collect());
    }
    let settings = json::value(text)?;
    let mut hooks = Vec::new();
    for (event, groups) in settings["hooks"].as_object().into_iter().flatten() {
        for (g, group) in groups.as_array().into_iter().flatten().enumerate() {
            let entries = group["hooks"].as_array().into_iter().flatten().enumerate();
            hooks.extend(entries.filter_map(|(h, entry)| hook(event, (g, h), &group["matcher"], entry)));
        }
    }
    Ok(hooks)
}

/// The hooks in a file; none if it is missing or damaged, since the host then runs none either.
pub(crate) fn found_in(host: HostKind, file: &Path) -> Vec<Hook> {
    super::plan::read(file).ok().flatten().and_then(|text| found(host, &text).ok()).unwrap_or_default()
}

/// The file without the hooks that are picked.
pub(crate) fn remove_where(
    host: HostKind,
    text: &str,
    pick: impl FnMut(&Hook) -> bool,
) -> Result<String, String> {
    let picked: Vec<_> = found(host, text)?.into_iter().filter(pick).collect();
    if host == HostKind::OpenCode {
        return Ok(if picked.is_empty() { text.into() } else { String::new() });
    }
    // From the back, so that the positions of those still to go stay true.
    picked.iter().rev().try_fold(text.to_owned(), |text, hook| {
        let alone = json::value(&text)?["hooks"][&hook.event][hook.position.0]["hooks"][1].is_null();
        hook.at(|place| json::remove(&text, if alone { &place[..3] } else { place }))
    })
}

/// Whether a plugin is the one that this version writes.
pub(crate) fn is_current_plugin(text: &str) -> bool {
    let code = |line: &&str| !line.starts_with(PLUGIN_SETTINGS);
    text.lines().filter(code).eq(PLUGIN.lines().filter(code))
}
