//! Plays Claude Code's side of the hook, and really runs what the hook lets through.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{Ran, Scratch};

static CALLS: AtomicU64 = AtomicU64::new(1);

#[derive(Clone)]
pub struct Claude<'a> {
    repo: &'a Scratch,
    session: String,
    agent: Option<String>,
    pub cwd: PathBuf,
}

/// What the hook printed, by what it means.
#[derive(Debug, Default)]
pub struct HookReply {
    /// `deny`, `ask`, `block`, or empty.
    pub decision: String,
    /// The reason and the context: all that the model reads.
    pub told: String,
    /// What the user reads.
    pub notice: String,
}

impl<'a> Claude<'a> {
    /// A conversation that has sent no event yet.
    pub fn new(repo: &'a Scratch, session: &str) -> Self {
        Self { repo, session: session.into(), agent: None, cwd: repo.root.clone() }
    }

    /// A conversation that has started and has had its first message.
    pub fn start(repo: &'a Scratch, session: &str) -> Self {
        let claude = Self::new(repo, session);
        claude.event("SessionStart", json!({"source": "startup"}));
        claude.prompt("Do the work.");
        claude
    }

    /// The same conversation as seen from a sub-agent.
    pub fn sub_agent(&self, id: &str) -> Self {
        Self { agent: Some(id.into()), ..self.clone() }
    }

    pub fn payload(&self, name: &str, mut fields: Value) -> String {
        fields["hook_event_name"] = name.into();
        fields["session_id"] = self.session.clone().into();
        fields["cwd"] = json!(self.cwd);
        if let Some(id) = &self.agent {
            fields["agent_id"] = id.clone().into();
            fields["agent_type"] = "general-purpose".into();
        }
        fields.to_string()
    }

    #[track_caller]
    pub fn event(&self, name: &str, fields: Value) -> HookReply {
        HookReply::of(
            &self.repo.rulekeep_with_input(&["hook", "claude"], self.payload(name, fields)).exits(0),
        )
    }

    pub fn prompt(&self, text: &str) -> HookReply {
        self.event("UserPromptSubmit", json!({"prompt": text}))
    }

    pub fn stop(&self) -> HookReply {
        let name = if self.agent.is_some() { "SubagentStop" } else { "Stop" };
        self.event(name, json!({"last_assistant_message": "Done.", "background_tasks": []}))
    }

    /// The fields of a new call, for `PreToolUse` and `PostToolUse`.
    pub fn call(tool: &str, input: Value) -> Value {
        let id = format!("toolu_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        json!({"tool_name": tool, "tool_input": input, "tool_use_id": id})
    }

    /// A whole call: `work` runs unless the hook stops it, and says whether it succeeded.
    pub fn tool(&self, tool: &str, input: Value, work: impl FnOnce(&mut Value) -> bool) -> HookReply {
        let mut call = Self::call(tool, input);
        let before = self.event("PreToolUse", call.clone());
        if before.stopped() {
            return before;
        }
        let name = if work(&mut call) { "PostToolUse" } else { "PostToolUseFailure" };
        let after = self.event(name, call);
        HookReply { told: before.told + &after.told, notice: before.notice + &after.notice, ..after }
    }

    pub fn bash(&self, command: &str) -> HookReply {
        self.bash_during(command, || ())
    }

    /// A shell call while something else happens.
    pub fn bash_during(&self, command: &str, meanwhile: impl FnOnce()) -> HookReply {
        self.tool("Bash", json!({"command": command}), |call| {
            let ran = Ran::of(self.repo.command("bash").current_dir(&self.cwd).args(["-c", command]), b"");
            meanwhile();
            if ran.code == 0 {
                call["tool_response"] = json!({"stdout": ran.stdout, "stderr": ran.stderr});
            } else {
                call["error"] = format!("Exit code {}\n{}{}", ran.code, ran.stdout, ran.stderr).into();
            }
            ran.code == 0
        })
    }

    /// Runs shell text in a way that the gate cannot see into, as a generator would.
    pub fn program(&self, script: &str) -> HookReply {
        self.bash_during("generate-things", || drop(self.repo.sh(script).exits(0)))
    }

    pub fn write(&self, path: &str, content: &str) -> HookReply {
        let path = self.cwd.join(path);
        self.tool("Write", json!({"file_path": path, "content": content}), |_| {
            self.repo.write(path.to_str().unwrap(), content);
            true
        })
    }
}

impl HookReply {
    pub fn of(ran: &Ran) -> Self {
        if ran.stdout.trim().is_empty() {
            return Self::default();
        }
        let reply = ran.json();
        let text = |pointers: &[&str]| pointers.iter().filter_map(|p| reply.pointer(p)?.as_str()).collect();
        Self {
            decision: text(&["/hookSpecificOutput/permissionDecision", "/decision"]),
            told: text(&[
                "/hookSpecificOutput/permissionDecisionReason",
                "/reason",
                "/hookSpecificOutput/additionalContext",
            ]),
            notice: text(&["/systemMessage"]),
        }
    }

    pub fn stopped(&self) -> bool {
        !self.decision.is_empty()
    }

    #[track_caller]
    pub fn decides(&self, decision: &str) -> &Self {
        assert_eq!(self.decision, decision, "{self:#?}");
        self
    }

    /// Asserts that the model is neither stopped nor told anything.
    #[track_caller]
    pub fn is_quiet(&self) -> &Self {
        assert!(!self.stopped() && self.told.is_empty(), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn tells(&self, text: &str) -> &Self {
        assert!(self.told.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn notifies(&self, text: &str) -> &Self {
        assert!(self.notice.contains(text), "no {text:?} in {self:#?}");
        self
    }
}
