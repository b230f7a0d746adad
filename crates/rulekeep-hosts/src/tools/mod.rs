//! What each host's tools do, in one table, because the hosts borrow each other's names.

mod guess;

use std::path::{Path, PathBuf};

use rulekeep_core::intent::{Content, FileIntent, Intent, Touch, Tree};
use rulekeep_gate::event::Deed;
use serde_json::Value;

const PATH: &[&str] = &["file_path", "filePath", "notebook_path", "absolute_path", "path"];
const FOLDER: &[&str] = &["dir_path", "workdir", "working_directory", "directory", "cwd"];
pub(crate) const BRIEF: &[&str] = &["prompt", "message"];
const RECEIVER: &[&str] = &["subagent_type", "agent_type", "agent_name", "to", "target", "id"];

/// rulekeep's own MCP server, as each host spells it.
const OWN_TOOLS: &[&str] = &["mcp__rulekeep__", "mcp_rulekeep_", "rulekeep_"];

/// What a call does. Relative paths start from `cwd`. A tool that is not known, or that lacks the
/// argument it needs, has an unknown intent, so the files are looked at after it has run.
pub fn deeds(tool: &str, input: &Value, cwd: &Path) -> Vec<Deed> {
    let args = Args { input, cwd };
    let known = match tool {
        "Bash" | "Monitor" | "Shell" | "bash" | "shell" | "exec_command" | "run_shell_command" => {
            args.shell()
        }
        "Read" | "read" | "read_file" | "view" | "view_image" | "NotebookRead" => args.touch(Touch::Read),
        "Write" | "write" | "write_file" | "create" => args.write(),
        "Edit" | "edit" | "replace" | "MultiEdit" | "multiedit" => args.edit(),
        "NotebookEdit" => args.touch(Touch::Write),
        "Delete" => args.touch(Touch::Remove),
        "apply_patch" | "patch" => args.patch(),
        "Grep" | "grep" | "grep_search" | "search_file_content" => Some(vec![args.search()]),
        "read_many_files" => Some(args.read_many()),
        "WebFetch" | "webfetch" | "web_fetch" => Some(args.fetch()),
        "WebSearch" | "websearch" | "codesearch" | "web_search" | "google_web_search" => {
            Some(vec![Deed::Direct(Intent::Network(None))])
        }
        "Agent" | "Task" => Some(args.handoff("general-purpose", args.text(BRIEF), false)),
        "task" | "SendMessage" | "spawn_agent" | "send_input" => {
            Some(args.handoff("default", args.text(BRIEF), false))
        }
        "invoke_agent" => Some(args.handoff("generalist", args.text(BRIEF), true)),
        // The real service encrypts these briefs.
        "collaborationspawn_agent" | "collaborationfollowup_task" | "collaborationsend_message" => {
            Some(args.handoff("default", None, false))
        }
        _ if touches_nothing(tool) => Some(Vec::new()),
        _ => None,
    };
    known.unwrap_or_else(|| {
        let mut deeds = guess::deeds(tool, &args);
        deeds.push(Deed::Direct(Intent::Unknown(format!("what the tool {tool} does is not known"))));
        deeds
    })
}

/// Tools that plan, ask, wait or list names. Listing a folder is not a read.
fn touches_nothing(tool: &str) -> bool {
    const TOOLS: &str = "AskUserQuestion BashOutput CronCreate CronDelete CronList EnterPlanMode ExitPlanMode Glob \
        KillShell LS ListAgents ReportFindings ScheduleWakeup SubagentHandback TaskCreate TaskGet TaskList \
        TaskOutput TaskStop TaskUpdate TodoWrite ToolSearch Workflow \
        close_agent collaborationlist_agents collaborationwait_agent list_agent_models request_user_input \
        tool_search update_plan wait_agent \
        activate_skill ask_user complete_task enter_plan_mode exit_plan_mode glob list_background_processes \
        list_directory read_background_output update_topic write_todos \
        list question skill todoread todowrite";
    TOOLS.split(' ').any(|name| name == tool) || OWN_TOOLS.iter().any(|prefix| tool.starts_with(prefix))
}

/// The text of a tool's result, whatever its shape.
pub fn output(result: &Value) -> String {
    let joined =
        |parts: Vec<String>| parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n");
    match result {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(parts) => joined(parts.iter().map(output).collect()),
        // Editors also return the whole file, which the journal has no use for.
        Value::Object(fields) => {
            let keys = ["stdout", "stderr", "llmContent", "output", "content", "text", "result", "file"];
            joined(keys.iter().filter_map(|key| fields.get(*key)).map(output).collect())
        }
        other => other.to_string(),
    }
}

/// A call's arguments, under whichever name the host gives each.
struct Args<'a> {
    input: &'a Value,
    cwd: &'a Path,
}

impl Args<'_> {
    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.input[key].as_str())
    }

    /// Arguments that hold one string or a list of them.
    fn list(&self, keys: &[&str]) -> Vec<String> {
        let values = keys.iter().map(|key| &self.input[key]);
        let items =
            values.flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        items.filter_map(Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned).collect()
    }

    fn absolute(&self, path: &str) -> PathBuf {
        let home = path.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        home.unwrap_or_else(|| self.cwd.join(path.strip_prefix("file://").unwrap_or(path)))
    }

    fn path(&self, keys: &[&str]) -> Option<PathBuf> {
        self.text(keys).filter(|path| !path.is_empty()).map(|path| self.absolute(path))
    }

    fn shell(&self) -> Option<Vec<Deed>> {
        let command = match self.text(&["command", "cmd"]) {
            Some(text) => text.to_owned(),
            None => {
                let words = self.input["command"].as_array()?.iter().filter_map(Value::as_str);
                words.map(shell_word).collect::<Vec<_>>().join(" ")
            }
        };
        Some(vec![Deed::Shell { command, cwd: self.path(FOLDER).unwrap_or_else(|| self.cwd.into()) }])
    }

    fn touch(&self, touch: Touch) -> Option<Vec<Deed>> {
        Some(vec![file(touch, self.path(PATH)?, None)])
    }

    fn write(&self) -> Option<Vec<Deed>> {
        let text = self.text(&["content", "contents", "file_text"]);
        Some(vec![file(Touch::Write, self.path(PATH)?, text.map(|text| Content::Whole(text.into())))])
    }

    fn edit(&self) -> Option<Vec<Deed>> {
        let path = self.path(PATH)?;
        let edits = self.input["edits"].as_array().map_or(std::slice::from_ref(self.input), Vec::as_slice);
        let write = |input| file(Touch::Write, path.clone(), Args { input, cwd: self.cwd }.replacement());
        Some(edits.iter().map(write).collect())
    }

    fn replacement(&self) -> Option<Content> {
        let old = self.text(&["old_string", "oldString", "old_str", "oldText"])?.to_owned();
        let new = self.text(&["new_string", "newString", "new_str", "newText"])?.to_owned();
        let all = ["replace_all", "replaceAll", "allow_multiple"].iter().any(|key| self.input[key] == true);
        // Replacing nothing is how these editors create a file.
        Some(if old.is_empty() { Content::Whole(new) } else { Content::Replace { old, new, all } })
    }

    fn patch(&self) -> Option<Vec<Deed>> {
        let text = self.input.as_str().or(self.text(&["command", "patchText", "patch", "input"]))?;
        let intents = rulekeep_shell::patch::apply_patch(text, self.cwd);
        (!intents.is_empty()).then(|| intents.into_iter().map(Deed::Direct).collect())
    }

    fn search(&self) -> Deed {
        let path = self.path(&["path", "dir_path"]).unwrap_or_else(|| self.cwd.into());
        let filters = self.list(&["glob", "include", "include_pattern"]);
        let mut tree = Tree { skip_ignored: self.input["no_ignore"] != true, ..Tree::default() };
        tree.include
            .extend(self.text(&["type"]).filter(|_| filters.is_empty()).map(rulekeep_shell::type_glob));
        // Claude Code takes several globs in one string, parted by spaces, or by commas outside braces.
        let words = filters.iter().flat_map(|filter| filter.split_whitespace());
        for glob in words.flat_map(|word| word.split(move |c| c == ',' && !word.contains('{'))) {
            match glob.strip_prefix('!') {
                Some(excluded) => tree.exclude.push(excluded.into()),
                None => tree.include.push(glob.into()),
            }
        }
        read_under(path, tree)
    }

    fn read_many(&self) -> Vec<Deed> {
        let tree = |include| Tree {
            include,
            exclude: self.list(&["exclude"]),
            skip_ignored: true,
            skip_hidden: false,
        };
        let read = |pattern: String| match pattern.contains(['*', '?', '[', '{']) {
            true => read_under(self.cwd.into(), tree(vec![format!("/{}", pattern.trim_start_matches("./"))])),
            false => read_under(self.absolute(&pattern), tree(Vec::new())),
        };
        self.list(&["include", "paths"]).into_iter().map(read).collect()
    }

    /// Gemini CLI takes its addresses from the words of a prompt.
    fn fetch(&self) -> Vec<Deed> {
        let text = self.text(&["url", "prompt"]).unwrap_or_default();
        let mut hosts: Vec<_> = text.split_whitespace().filter_map(url_host).map(Some).collect();
        if hosts.is_empty() {
            hosts.push(self.text(&["url"]).and_then(|url| url_host(&format!("https://{url}"))));
        }
        hosts.into_iter().map(|host| Deed::Direct(Intent::Network(host))).collect()
    }

    fn handoff(&self, default: &str, brief: Option<&str>, pin_in_brief: bool) -> Vec<Deed> {
        let to = self.text(RECEIVER).unwrap_or(default).to_owned();
        vec![Deed::Handoff { to, brief: brief.map(str::to_owned), pin_in_brief }]
    }
}

/// Text as one word of a POSIX shell.
pub(crate) fn shell_word(text: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || "_-./+:@,".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        text.into()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

pub(crate) fn file(touch: Touch, path: PathBuf, content: Option<Content>) -> Deed {
    // A folder that goes takes everything in it along.
    let tree = (touch == Touch::Remove && path.symlink_metadata().is_ok_and(|entry| entry.is_dir()))
        .then(Tree::default);
    Deed::Direct(Intent::File(FileIntent { touch, path, tree, content }))
}

fn read_under(path: PathBuf, tree: Tree) -> Deed {
    let tree = path.is_dir().then_some(tree);
    Deed::Direct(Intent::File(FileIntent { touch: Touch::Read, path, tree, content: None }))
}

/// The host of a web address, in lower case and without user or port.
pub(crate) fn url_host(word: &str) -> Option<String> {
    let authority = word.split_once("://")?.1.split(['/', '?', '#', '\\']).next()?;
    let host = authority.rsplit('@').next()?;
    let host = match host.strip_prefix('[') {
        Some(address) => address.split(']').next()?,
        None => {
            host.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c)).next()?.trim_end_matches('.')
        }
    };
    (!host.is_empty()).then(|| host.to_lowercase())
}
