//! The tools. Each is a command that an agent may run, and takes its schema from that command's
//! arguments, so the two cannot drift apart.

use std::process::{Command, Stdio};

use anyhow::{Context, bail};
use clap::{Arg, ArgAction};
use serde_json::{Map, Value, json};

use crate::output::{BROKEN, FAILED};

/// The one tool that may run for long.
pub const SLOW: &str = "verify";

/// What calling a tool can do, which tells a host whether to ask its user first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Reads,
    /// It adds to rulekeep's own records.
    Records,
    /// It changes or drops a memory entry.
    Overwrites,
    /// It runs the project's commands.
    Runs,
}

struct Tool {
    name: &'static str,
    command: &'static [&'static str],
    reach: Reach,
    description: &'static str,
}

const TOOLS: [Tool; 10] = [
    Tool {
        name: "scope",
        command: &["status"],
        reach: Reach::Reads,
        description: "Show the rules and the active task: what may be changed, what is forbidden, the budget left and open questions.",
    },
    Tool {
        name: "explain",
        command: &["explain"],
        reach: Reach::Reads,
        description: "Say whether writing, reading or deleting a path, or running a shell command, would be allowed. Nothing is run.",
    },
    Tool {
        name: "ask",
        command: &["ask"],
        reach: Reach::Records,
        description: "Ask a human to allow something that a rule or the contract stops. It returns at once; the answer comes later.",
    },
    Tool {
        name: "deviate",
        command: &["deviate"],
        reach: Reach::Records,
        description: "Record work that the plan did not foresee. Rules 1 to 3 need no permission; rule 4 asks a human, and you must wait.",
    },
    Tool {
        name: SLOW,
        command: &["task", "verify"],
        reach: Reach::Runs,
        description: "Run the task's acceptance commands, and check its changes and deviations against the contract.",
    },
    Tool {
        name: "halt",
        command: &["task", "halt"],
        reach: Reach::Records,
        description: "Stop honestly when the task cannot be finished. The user is given your reason, and the task stays open.",
    },
    Tool {
        name: "memory_show",
        command: &["memory", "show"],
        reach: Reach::Reads,
        description: "Show the notes that are kept from run to run, and how much room is left.",
    },
    Tool {
        name: "memory_add",
        command: &["memory", "add"],
        reach: Reach::Records,
        description: "Keep a note for later runs. It is refused if it hides text, or if there is no room.",
    },
    Tool {
        name: "memory_replace",
        command: &["memory", "replace"],
        reach: Reach::Overwrites,
        description: "Replace the one note that holds a given text.",
    },
    Tool {
        name: "memory_remove",
        command: &["memory", "remove"],
        reach: Reach::Overwrites,
        description: "Remove the one note that holds a given text.",
    },
];

/// The tools, as `tools/list` gives them.
pub fn list() -> Vec<Value> {
    let cli = built();
    TOOLS.iter().map(|tool| tool.describe(&cli)).collect()
}

/// The result of a call; `None` if there is no such tool. A broken rule is an answer and no error.
pub fn call(name: &str, arguments: &Value) -> Option<Value> {
    let tool = TOOLS.iter().find(|tool| tool.name == name)?;
    let (text, failed) = tool.run(arguments).unwrap_or_else(|error| (format!("{error:#}"), true));
    Some(json!({"content": [{"type": "text", "text": text}], "isError": failed}))
}

/// The command line, with global arguments handed down to each command.
fn built() -> clap::Command {
    let mut cli = crate::cli::definition();
    cli.build();
    cli
}

fn name_of(arg: &Arg) -> String {
    arg.get_long().unwrap_or(arg.get_id().as_str()).replace('-', "_")
}

fn schema_of(arg: &Arg) -> Value {
    let is_number =
        [clap::value_parser!(u8).into(), clap::value_parser!(u64).into(), clap::value_parser!(usize).into()]
            .iter()
            .any(|parser: &clap::builder::ValueParser| parser.type_id() == arg.get_value_parser().type_id());
    let mut one = json!({"type": if is_number { "integer" } else { "string" }});
    let choices: Vec<String> = arg
        .get_possible_values()
        .iter()
        .filter(|value| !value.is_hide_set())
        .map(|value| value.get_name().to_owned())
        .collect();
    if !choices.is_empty() {
        one["enum"] = json!(choices);
    }
    let mut schema = match arg.get_action() {
        ArgAction::SetTrue => json!({"type": "boolean"}),
        // Several words on a command line are one text.
        ArgAction::Append if !arg.is_positional() => json!({"type": "array", "items": one}),
        _ => one,
    };
    schema["description"] = json!(arg.get_help().map(ToString::to_string).unwrap_or_default());
    schema
}

impl Tool {
    fn arguments<'a>(&self, cli: &'a clap::Command) -> Vec<&'a Arg> {
        let command = self.command.iter().try_fold(cli, |parent, name| parent.find_subcommand(name));
        let is_offered = |arg: &&Arg| {
            let name = name_of(arg);
            !arg.is_hide_set() && !matches!(name.as_str(), "format" | "help")
        };
        command.into_iter().flat_map(clap::Command::get_arguments).filter(is_offered).collect()
    }

    fn describe(&self, cli: &clap::Command) -> Value {
        let arguments = self.arguments(cli);
        let properties: Map<String, Value> =
            arguments.iter().map(|arg| (name_of(arg), schema_of(arg))).collect();
        let required: Vec<String> =
            arguments.iter().filter(|arg| arg.is_required_set()).map(|arg| name_of(arg)).collect();
        json!({
            "name": self.name,
            "description": self.description,
            "inputSchema": {"type": "object", "properties": properties, "required": required, "additionalProperties": false},
            "annotations": {
                "readOnlyHint": self.reach == Reach::Reads,
                "destructiveHint": matches!(self.reach, Reach::Overwrites | Reach::Runs),
                "openWorldHint": self.reach == Reach::Runs,
            },
        })
    }

    /// The command's words. A value is joined to its option or follows `--`, so it is never read as an option.
    fn words(&self, given: &Value) -> anyhow::Result<Vec<String>> {
        let cli = built();
        let arguments = self.arguments(&cli);
        if !given.is_object() && !given.is_null() {
            bail!("the arguments must be an object");
        }
        let names: Vec<String> = arguments.iter().map(|arg| name_of(arg)).collect();
        if let Some(unknown) =
            given.as_object().into_iter().flat_map(Map::keys).find(|key| !names.contains(key))
        {
            let known = if names.is_empty() { "none".into() } else { names.join(", ") };
            bail!("{} has no argument {unknown:?}; it takes {known}", self.name);
        }
        let mut options: Vec<String> = self.command.iter().map(|word| (*word).to_owned()).collect();
        let mut positionals = Vec::new();
        for (arg, name) in arguments.iter().zip(&names) {
            let values = given[name].as_array().map_or(std::slice::from_ref(&given[name]), Vec::as_slice);
            for value in values.iter().filter(|value| !value.is_null()) {
                let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                match (arg.get_long(), arg.get_action(), value) {
                    (_, _, Value::Array(_) | Value::Object(_)) => bail!("{name} takes text"),
                    (Some(_), ArgAction::SetTrue, Value::Bool(false)) => {}
                    (Some(long), ArgAction::SetTrue, Value::Bool(true)) => options.push(format!("--{long}")),
                    (_, ArgAction::SetTrue, _) => bail!("{name} takes true or false"),
                    (Some(long), ..) => options.push(format!("--{long}={text}")),
                    (None, ..) => positionals.push(text),
                }
            }
        }
        // Where an earlier positional is optional, all that follows `--` goes to the last one.
        let last = positionals.pop();
        if let Some(text) = positionals.iter().find(|text| text.starts_with('-')) {
            bail!("{text:?} starts with a dash and would be read as an option; leave the dash out");
        }
        Ok(options.into_iter().chain(positionals).chain(["--".to_owned()]).chain(last).collect())
    }

    /// What the command prints, and whether it could not do the job.
    fn run(&self, given: &Value) -> anyhow::Result<(String, bool)> {
        let words = self.words(given)?;
        let program = std::env::current_exe().context("cannot find rulekeep's own program")?;
        let output = Command::new(program).args(words).env("NO_COLOR", "1").stdin(Stdio::null()).output();
        let output =
            output.context("cannot run rulekeep; if it was moved or upgraded, restart this server")?;
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).trim_end().to_owned();
        // Where a tool is to record something, a refusal means that it did not.
        let answers_no = matches!(self.reach, Reach::Reads | Reach::Runs);
        let code = output.status.code().unwrap_or(FAILED.into());
        Ok((text, code != 0 && !(answers_no && code == i32::from(BROKEN))))
    }
}
