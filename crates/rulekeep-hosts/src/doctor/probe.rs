//! Runs the registered commands as the host would, on a scratch repository with one rule, so that
//! the user's own journals stay as they are.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::HostKind;
use crate::install::entries::{self, Hook};
use crate::install::on_path;

const RULE: &str = "Leave the probe file alone";
const PATIENCE: Duration = Duration::from_secs(20);

pub(super) enum Failure {
    /// The program that the hook names is not there.
    Missing(String),
    /// What went wrong instead.
    Wrong(String),
}

impl From<std::io::Error> for Failure {
    fn from(error: std::io::Error) -> Self {
        Self::Wrong(format!("the probe could not be sent: {error}"))
    }
}

/// Sends one host's events through its hooks, which are run in `folder`.
pub(super) fn run(host: HostKind, hooks: &[Hook], folder: Option<&Path>) -> Result<(), Failure> {
    let scratch = tempfile::tempdir()?;
    let repo = scratch.path().canonicalize()?.join("repo");
    fs::create_dir(&repo)?;
    let policy = format!(
        "version: 1\nrules:\n- id: probe\n  text: {RULE}\n  check: {{path_forbidden: {{glob: probe.txt}}}}\n"
    );
    fs::write(repo.join(rulekeep_store::POLICY_FILE), policy)?;
    // Without a `.git` of its own it could be taken for part of a repository around the temporary folder.
    let mut init = Command::new("git");
    init.args(["init", "-q"]).current_dir(&repo).env_remove("GIT_DIR").env_remove("GIT_WORK_TREE");
    let _ = init.output();

    let folder = folder.unwrap_or(&repo);
    if let Some(program) = hooks.iter().find_map(|hook| missing_program(host, &hook.command, folder)) {
        return Err(Failure::Missing(program));
    }
    let events = entries::events(host);
    let (before_call, start) = (events[0], events[1]);
    let mut ordered: Vec<_> = hooks.iter().enumerate().collect();
    ordered.sort_by_key(|(_, hook)| hook.event != start);
    for (number, hook) in ordered {
        let event = hook.event.as_str();
        let send = |file| {
            let payload = payload(host, event, &repo, &format!("{number}-{file}"), file);
            reply(&hook.command, &payload, folder, scratch.path())
                .map_err(|cause| Failure::Wrong(format!("the {event} hook {cause}")))
        };
        let wrong = |what| Err(Failure::Wrong(format!("the {event} hook {what}")));
        let harmless = send("harmless.txt")?;
        if event == start && !harmless.to_string().contains(RULE) {
            return wrong(format!("did not pin the probe's rule; it answered {harmless}"));
        }
        if event == before_call {
            if let Some(reason) = refusal(host, &harmless) {
                return wrong(format!("refused a harmless write: {reason}"));
            }
            if !refusal(host, &send("probe.txt")?).is_some_and(|reason| reason.contains(RULE)) {
                return wrong("let a forbidden write through".into());
            }
        }
    }
    Ok(())
}

/// The program before `hook HOST`, if it is spelled out and not there.
fn missing_program(host: HostKind, command: &str, folder: &Path) -> Option<String> {
    let (head, _) = command.split_once(&format!(" hook {}", host.name()))?;
    let word = head.rsplit_once("&& exec ").map_or(head, |(_, word)| word);
    let program = match word.strip_prefix('\'').and_then(|word| word.strip_suffix('\'')) {
        Some(quoted) => quoted.replace(r"'\''", "'"),
        None if crate::tools::shell_word(word) == word => word.to_owned(),
        None => return None,
    };
    let there =
        if program.contains('/') { folder.join(&program).is_file() } else { on_path(&program).is_some() };
    (!there).then_some(program)
}

fn payload(host: HostKind, event: &str, repo: &Path, call: &str, file: &str) -> Value {
    let session = "rulekeep-doctor";
    let path = repo.join(file);
    let (tool, input) = match host {
        HostKind::Claude => ("Write", json!({ "file_path": path, "content": "x" })),
        HostKind::Codex => (
            "apply_patch",
            json!({ "command": format!("*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch\n") }),
        ),
        HostKind::Gemini => ("write_file", json!({ "file_path": path, "content": "x" })),
        HostKind::OpenCode => {
            let input = json!({ "sessionID": session, "tool": "write", "callID": call });
            let output = json!({ "args": { "filePath": path, "content": "x" } });
            return json!({ "hook_event_name": event, "cwd": repo, "input": input, "output": output });
        }
    };
    json!({
        "hook_event_name": event, "session_id": session, "cwd": repo, "source": "startup", "prompt": "A probe.",
        "tool_name": tool, "tool_input": input, "tool_use_id": call,
    })
}

fn refusal(host: HostKind, reply: &Value) -> Option<&str> {
    let specific = &reply["hookSpecificOutput"];
    match host {
        HostKind::Claude | HostKind::Codex if specific["permissionDecision"] == "deny" => {
            specific["permissionDecisionReason"].as_str()
        }
        HostKind::Gemini if reply["decision"] == "deny" => reply["reason"].as_str(),
        HostKind::OpenCode => reply["deny"].as_str(),
        _ => None,
    }
}

/// Runs a hook's command. Its streams are files, so that one which never reads or never ends cannot hang this.
fn reply(command: &str, payload: &Value, folder: &Path, scratch: &Path) -> Result<Value, String> {
    let [input, output, errors] = ["in", "out", "err"].map(|name| scratch.join(name));
    let finish = || {
        fs::write(&input, payload.to_string())?;
        let mut shell = Command::new("sh");
        shell
            .args(["-c", command])
            .current_dir(folder)
            .env("CLAUDE_PROJECT_DIR", folder)
            .env("GEMINI_PROJECT_DIR", folder);
        shell.stdin(File::open(&input)?).stdout(File::create(&output)?).stderr(File::create(&errors)?);
        let (mut child, started) = (shell.spawn()?, Instant::now());
        while child.try_wait()?.is_none() && started.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        let status = child.try_wait()?;
        child.kill().and_then(|()| child.wait())?;
        std::io::Result::Ok(status)
    };
    let read = |path| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).trim().to_owned();
    match finish().map_err(|error| format!("could not be run: {error}"))? {
        None => Err(format!("did not answer in {} seconds", PATIENCE.as_secs())),
        Some(status) if !status.success() => Err(format!("ended with {status}: {}", read(&errors))),
        Some(_) => match read(&output) {
            text if text.is_empty() => Ok(json!({})),
            text => {
                serde_json::from_str(&text).map_err(|_| format!("printed something that is not JSON: {text}"))
            }
        },
    }
}
