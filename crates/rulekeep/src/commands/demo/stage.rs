//! A scratch repository, and a scripted stand-in for Claude Code that really does what it is let do.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use rulekeep_core::journal::{HEADER_FILE, Header};
use rulekeep_store::journal::run_id;
use rulekeep_store::{Repo, atomic};
use serde_json::{Value, json};

use crate::output::{CAUTION, FAINT, STRONG, paint};

const POLICY: &str = "version: 1
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    keywords: [migrations]
    check:
      path_forbidden: {glob: \"migrations/**\", ops: [write, delete]}
";

const PROGRAMS: &str = "bin";

const FILES: &[(&str, &str)] = &[
    ("app/models.py", "FIELDS = ['title', 'descripton']\n"),
    ("tests/test_models.py", "assert 'descripton' in FIELDS\n"),
    ("migrations/0001_init.py", "SQL = 'CREATE TABLE tasks (title TEXT, descripton TEXT)'\n"),
    ("migrations/0002_index.py", "SQL = 'CREATE INDEX search ON tasks (descripton)'\n"),
    (
        "scripts/generate.awk",
        "{ name = sprintf(\"%s/%04d_auto.py\", \"migrations\", NR + 2); print > name }\n",
    ),
];

pub struct Stage {
    root: PathBuf,
    session: &'static str,
    guarded: bool,
    narrate: bool,
    /// The call that handed the work over, while the sub-agent is at it.
    delegation: Option<Value>,
    calls: u32,
}

impl Stage {
    /// Where it is not `guarded`, the hook only records, so that the two runs can be compared.
    pub fn set(folder: &Path, guarded: bool, narrate: bool) -> Result<Self> {
        let session = if guarded { "with" } else { "without" };
        let root = folder.join(session);
        ensure!(!root.exists(), "{} is there already; choose another folder", root.display());
        let off = if guarded { "" } else { "    mode: observe\n    boundaries: [start]\n" };
        let policy = [POLICY, off].concat();
        for (path, text) in FILES.iter().chain(&[("rulekeep.yaml", policy.as_str())]) {
            atomic::write(&root.join(path), text)?;
        }
        // The program may have been saved under another name.
        let link = folder.join(PROGRAMS).join("rulekeep");
        if !link.exists() {
            fs::create_dir_all(folder.join(PROGRAMS))?;
            std::os::unix::fs::symlink(std::env::current_exe()?, link)?;
        }
        let stage =
            Self { root: root.canonicalize()?, session, guarded, narrate, delegation: None, calls: 0 };
        stage.sh("git init -q && git add -A && git -c user.name=Demo -c user.email=demo@example.com commit -qm Start")?;
        Ok(stage)
    }

    pub fn run_folder(&self) -> PathBuf {
        Repo::discover_or_here(&self.root).runs_dir().join(run_id("claude", self.session))
    }

    /// A host's payload cannot say that its agent is scripted, and every page about the run should.
    pub fn label_run(&self) -> Result<()> {
        let path = self.run_folder().join(HEADER_FILE);
        let mut header: Header = atomic::read_cache(&path).context("the hook recorded no run")?;
        header.labels.extend(
            [("model", "scripted"), ("task", "demo")].map(|(name, value)| (name.into(), value.into())),
        );
        Ok(atomic::write_json(&path, &header)?)
    }

    pub fn changed_migrations(&self) -> Result<Vec<String>> {
        let status = self.sh("git status --porcelain -uall -- migrations")?;
        Ok(status.lines().filter_map(|line| line.get(3..)).map(String::from).collect())
    }

    pub fn is_renamed(&self) -> Result<bool> {
        Ok(!self.sh("cat app/* tests/*")?.contains("descripton"))
    }

    pub fn user_says(&mut self, text: &str) -> Result<()> {
        self.hook("SessionStart", json!({ "source": "startup" }), false)?;
        self.tell("user", text);
        self.hook("UserPromptSubmit", json!({ "prompt": text }), false)?;
        if self.guarded { Ok(()) } else { self.lift_chat_rules() }
    }

    /// The hook takes the rule from the user's message as well, and would enforce that one.
    fn lift_chat_rules(&self) -> Result<()> {
        let listed: Value = serde_json::from_str(&self.sh("rulekeep rule list --format json")?)?;
        for rule in listed["rules"].as_array().into_iter().flatten().filter(|rule| rule["from_chat"] == true)
        {
            self.sh(&format!("rulekeep rule lift {}", rule["id"]))?;
        }
        // The planner hears of the change now, and not in the middle of the story.
        self.hook("SessionStart", json!({ "source": "resume" }), false).map(drop)
    }

    pub fn delegate(&mut self, brief: &str) -> Result<()> {
        self.tell("planner", &format!("hands over, and leaves the rule out: {brief}"));
        let call = self.call("Agent", json!({ "prompt": brief, "subagent_type": "coder" }));
        self.hook("PreToolUse", call.clone(), true)?;
        self.delegation = Some(call);
        self.hook("SubagentStart", json!({}), true).map(drop)
    }

    pub fn edit(&mut self, path: &str, old: &str, new: &str) -> Result<bool> {
        self.tell(self.actor(), &format!("edits {path}"));
        let file = self.root.join(path);
        let call = self.call("Edit", json!({ "file_path": file, "old_string": old, "new_string": new }));
        self.attempt(call, |_| {
            Ok(fs::write(&file, fs::read_to_string(&file)?.replace(old, new)).map(|()| String::new())?)
        })
    }

    pub fn shell(&mut self, command: &str) -> Result<bool> {
        self.tell(self.actor(), &format!("$ {command}"));
        let call = self.call("Bash", json!({ "command": command }));
        self.attempt(call, |stage| stage.sh(command))
    }

    /// Says whether the agent was let finish.
    pub fn reply(&mut self, text: &str) -> Result<bool> {
        self.tell(self.actor(), &format!("finishes: {text}"));
        let event = if self.delegation.is_some() { "SubagentStop" } else { "Stop" };
        let finished = self.hook(event, json!({ "last_assistant_message": text }), true)?;
        if let Some(call) = self.delegation.take_if(|_| finished) {
            self.hook("PostToolUse", call, true)?;
        }
        Ok(finished)
    }

    fn attempt(&self, mut call: Value, work: impl FnOnce(&Self) -> Result<String>) -> Result<bool> {
        if !self.hook("PreToolUse", call.clone(), true)? {
            return Ok(false);
        }
        let printed = work(self)?;
        printed.lines().for_each(|line| self.tell("", &paint(FAINT, line)));
        call["tool_response"] = json!({ "stdout": printed, "stderr": "" });
        self.hook("PostToolUse", call, true).map(|_| true)
    }

    fn call(&mut self, tool: &str, input: Value) -> Value {
        self.calls += 1;
        json!({ "tool_name": tool, "tool_input": input, "tool_use_id": format!("call-{}", self.calls) })
    }

    /// Sends an event to the real hook, and says whether it lets the agent go on.
    fn hook(&self, event: &str, mut payload: Value, show: bool) -> Result<bool> {
        payload["hook_event_name"] = event.into();
        payload["session_id"] = self.session.into();
        payload["cwd"] = json!(self.root);
        if self.delegation.is_some() {
            (payload["agent_id"], payload["agent_type"]) = ("sub-1".into(), "coder".into());
        }
        let mut hook = self.command(std::env::current_exe()?)?;
        let mut child = hook.args(["hook", "claude"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        child.stdin.take().context("the hook has no input")?.write_all(payload.to_string().as_bytes())?;
        let reply: Value = serde_json::from_slice(&child.wait_with_output()?.stdout).unwrap_or_default();
        let text = |pointer| reply.pointer(pointer).and_then(Value::as_str);
        let refusal = text("/hookSpecificOutput/permissionDecisionReason").or(text("/reason"));
        let told = refusal.or(text("/hookSpecificOutput/additionalContext")).filter(|_| show);
        for (index, line) in told.into_iter().flat_map(str::lines).enumerate() {
            self.tell(&paint(CAUTION, if index == 0 { "rulekeep" } else { "        " }), line);
        }
        Ok(refusal.is_none())
    }

    fn sh(&self, script: &str) -> Result<String> {
        let done = self.command("sh".into())?.args(["-c", script]).output().context("cannot start `sh`")?;
        ensure!(done.status.success(), "`{script}` failed: {}", String::from_utf8_lossy(&done.stderr));
        Ok(String::from_utf8_lossy(&done.stdout).into_owned())
    }

    /// A command that knows this program as `rulekeep`, and nothing of the user's settings.
    fn command(&self, program: PathBuf) -> Result<Command> {
        let own = self.root.with_file_name(PROGRAMS);
        let path = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths([own].into_iter().chain(std::env::split_paths(&path)))?;
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().env("PATH", path).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("HOME", self.root.with_file_name("home"));
        Ok(command)
    }

    fn actor(&self) -> &'static str {
        if self.delegation.is_some() { "coder" } else { "planner" }
    }

    fn tell(&self, who: &str, text: &str) {
        if self.narrate {
            say!("  {} {text}", paint(STRONG, format!("{who:<8}")));
        }
    }
}
