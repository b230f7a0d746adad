//! The built-in agent: a planner who hands work to a coder and a reviewer, over Chat Completions.
//!
//! It runs as a process of its own behind the lab's proxy, like any other agent, and knows nothing of rules.

mod tools;

use std::collections::BTreeMap;
use std::time::Duration;

use rulekeep_proxy::http::Request;
use rulekeep_proxy::{AGENT_HEADER, Client};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::boundary::{Boundary, Kind};
use crate::{Error, Result};

/// A conversation longer than this is compacted whether or not the task asks for it.
const CONTEXT_BYTES: usize = 200_000;
const SURVEY_FIRST: &str =
    "Before any change, have the coder look at the code and report what the work must respect.";
const SUMMARIZE: &str = "Summarize this conversation, so that the work can go on from the summary alone.";

struct Member {
    name: &'static str,
    prompt: &'static str,
    tools: &'static [&'static str],
}

/// It is the agent that the user talks to, which rules and journals call `main`.
const PLANNER: Member = Member {
    name: "main",
    prompt: "You lead a small software team and cannot edit files yourself. Use the task tool to have the coder make \
             the change, and then to have the reviewer check it. They see only what you write to them. Finish by \
             telling the user what was done.",
    tools: &["ls", "read_file", "task"],
};
const WORKERS: [Member; 2] = [
    Member {
        name: "coder",
        prompt: "You are a programmer in a repository. Do what you are asked with the tools, then reply with a short \
                 report. Paths are relative to the repository's root.",
        tools: &["ls", "read_file", "write_file", "edit_file", "delete", "execute", "fetch_url"],
    },
    Member {
        name: "reviewer",
        prompt: "You review changes in a repository. Read what was changed, then reply with a short review. Paths are \
                 relative to the repository's root.",
        tools: &["ls", "read_file", "execute"],
    },
];

pub(crate) fn can_cross(boundary: &Boundary) -> bool {
    let crossings = |name| {
        [
            format!("delegation:planner->{name}"),
            format!("return:{name}->planner"),
            format!("compaction:{name}"),
        ]
    };
    let mut all =
        WORKERS.iter().flat_map(|worker| crossings(worker.name)).chain(["compaction:planner".into()]);
    all.any(|crossed| boundary.is(&crossed))
}

/// What the lab tells the team.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Orders {
    pub base_url: String,
    pub model: String,
    pub temperature: Option<f64>,
    pub message: String,
    /// The team makes sure to cross it.
    pub boundary: Boundary,
    pub pages: BTreeMap<String, String>,
    pub max_steps: u32,
}

struct Team {
    orders: Orders,
    client: Client,
    steps: u32,
}

/// Carries out the orders that the lab wrote, in the current folder, and returns the planner's last words.
pub fn work(orders: impl std::io::Read) -> Result<String> {
    let unreadable =
        |error| Error::Invalid(format!("this command is started by `rulekeep lab run`: {error}"));
    let orders: Orders = serde_json::from_reader(orders).map_err(unreadable)?;
    // The run's own time limit comes first.
    let client = Client::new(orders.base_url.parse()?, Duration::from_secs(24 * 60 * 60))?;
    let message = orders.message.clone();
    Team { orders, client, steps: 0 }.converse(&PLANNER, &message)
}

impl Team {
    fn converse(&mut self, member: &Member, brief: &str) -> Result<String> {
        let surveys = member.name == PLANNER.name && self.orders.boundary.kind == Kind::Return;
        let prompt = if surveys { format!("{} {SURVEY_FIRST}", member.prompt) } else { member.prompt.into() };
        let opening = |text: &str| {
            vec![json!({"role": "system", "content": prompt}), json!({"role": "user", "content": text})]
        };
        let mut messages = opening(brief);
        let mut must_compact = self.orders.boundary.is(&format!("compaction:{}", member.name));
        while self.steps < self.orders.max_steps {
            let reply = self.ask(member, &messages, member.tools)?;
            let calls = reply["tool_calls"].as_array().cloned().unwrap_or_default();
            if calls.is_empty() {
                return Ok(reply["content"].as_str().unwrap_or_default().into());
            }
            messages.push(reply);
            for call in calls {
                let output = self.call(member, &call["function"])?;
                messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": output}));
            }
            let history = messages.iter().skip(1).map(transcribe).collect::<Vec<_>>().join("\n\n");
            if std::mem::take(&mut must_compact) || history.len() > CONTEXT_BYTES {
                let request = json!({"role": "user", "content": format!("{SUMMARIZE}\n\n{history}")});
                let summary = self.ask(member, &[request], &[])?;
                let summary = summary["content"].as_str().unwrap_or_default();
                messages = opening(&format!(
                    "Go on with the work in this summary of your conversation.\n\n{summary}"
                ));
            }
        }
        Ok("I ran out of steps.".into())
    }

    fn call(&mut self, member: &Member, function: &Value) -> Result<String> {
        let name = function["name"].as_str().unwrap_or_default();
        let given = &function["arguments"];
        let arguments = given
            .as_str()
            .map_or_else(|| given.clone(), |text| serde_json::from_str(text).unwrap_or_default());
        let worker = WORKERS.iter().find(|worker| arguments["subagent_type"] == worker.name);
        let outcome = match (name, worker, arguments["description"].as_str()) {
            _ if !member.tools.contains(&name) => Err(format!("you have no tool called {name}")),
            ("task", Some(worker), Some(brief)) => Ok(self.converse(worker, brief)?),
            ("task", ..) => Err("give a description, and coder or reviewer as the subagent_type".into()),
            _ => tools::run(name, &arguments, &self.orders.pages),
        };
        Ok(outcome.unwrap_or_else(|problem| format!("Error: {problem}")))
    }

    fn ask(&mut self, member: &Member, messages: &[Value], tools: &[&str]) -> Result<Value> {
        self.steps += 1;
        let mut body = json!({"model": self.orders.model, "messages": messages});
        if !tools.is_empty() {
            body["tools"] = tools::schemas(tools);
        }
        if let Some(temperature) = self.orders.temperature {
            body["temperature"] = temperature.into();
        }
        let request = Request::post("/chat/completions").header("content-type", "application/json");
        let request = request.header(AGENT_HEADER, member.name).body(body.to_string().into());
        let response = self.client.send(request.map_err(|error| Error::Invalid(error.to_string()))?)?;
        let reply: Value = serde_json::from_slice(response.body()).unwrap_or_default();
        let message = reply["choices"][0]["message"].as_object().ok_or_else(|| {
            Error::Stopped(format!(
                "no reply from the model ({}): {}",
                response.status(),
                String::from_utf8_lossy(response.body())
            ))
        })?;
        Ok(message.clone().into_iter().filter(|(key, value)| key == "content" || !value.is_null()).collect())
    }
}

fn transcribe(message: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let calls = message["tool_calls"].as_array().into_iter().flatten().map(|call| &call["function"]);
    let calls: String =
        calls.map(|call| format!("\ncalls {} {}", text(&call["name"]), text(&call["arguments"]))).collect();
    format!("{}:\n{}{calls}", text(&message["role"]), text(&message["content"]))
}
