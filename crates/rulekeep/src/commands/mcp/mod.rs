//! `rulekeep mcp`: JSON-RPC on standard input and output, one message to a line.
//!
//! It speaks the protocol itself, because an SDK's runtime would be linked into every hook.

mod tools;

use std::io::{BufRead, Write};
use std::process::ExitCode;

use serde_json::{Value, json};

/// The revision without a handshake, in which each request names its version.
const STATELESS: &str = "2026-07-28";
/// The revisions that start with `initialize`, newest first.
const WITH_HANDSHAKE: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const INSTRUCTIONS: &str = "rulekeep holds this repository's rules and the active task's contract. Look at `scope` before \
    you start, record unplanned work with `deviate`, `ask` for what you may not do, and `verify` before you say that \
    you are done. Only a human can approve.";

/// Serve an agent's commands over the Model Context Protocol
///
/// The tools are scope, explain, ask, deviate, verify, halt and those for memory. None of them
/// approves anything. `rulekeep init` registers the server with each host.
#[derive(clap::Args)]
pub struct Args {}

/// A JSON-RPC error.
struct Failure {
    code: i32,
    message: String,
    data: Option<Value>,
}

impl Failure {
    const NOT_JSON: i32 = -32700;
    const NO_REQUEST: i32 = -32600;
    const NO_METHOD: i32 = -32601;
    const BAD_PARAMS: i32 = -32602;
    const UNKNOWN_VERSION: i32 = -32022;

    fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    fn reply(self, id: &Value) -> Value {
        let mut error = json!({"code": self.code, "message": self.message});
        if let Some(data) = self.data {
            error["data"] = data;
        }
        json!({"jsonrpc": "2.0", "id": id, "error": error})
    }
}

pub fn run(_: Args) -> anyhow::Result<ExitCode> {
    std::thread::scope(|threads| {
        for line in std::io::stdin().lock().split(b'\n') {
            let line = line?;
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            match serde_json::from_slice::<Value>(line) {
                _ if line.is_empty() => {}
                // A verification can take minutes, and must not hold up a ping.
                Ok(message) if message["params"]["name"] == tools::SLOW => {
                    drop(threads.spawn(move || send(answer(&message))))
                }
                Ok(message) => send(answer(&message)),
                Err(error) => {
                    send(Some(Failure::new(Failure::NOT_JSON, error.to_string()).reply(&Value::Null)))
                }
            }
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn send(reply: Option<Value>) {
    // A client that has gone away closes our input too, which ends the server.
    let _ = reply.map(|reply| writeln!(std::io::stdout().lock(), "{reply}"));
}

/// The reply to a message; notifications and responses get none.
fn answer(message: &Value) -> Option<Value> {
    if let Some(batch) = message.as_array().filter(|batch| !batch.is_empty()) {
        let replies: Vec<Value> = batch.iter().filter_map(answer).collect();
        return (!replies.is_empty()).then(|| replies.into());
    }
    let Some(method) = message["method"].as_str() else {
        let is_response = message.get("result").or(message.get("error")).is_some();
        return (!is_response)
            .then(|| Failure::new(Failure::NO_REQUEST, "a request needs a method").reply(&message["id"]));
    };
    let id = message.get("id")?;
    Some(match result(method, &message["params"]) {
        Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
        Err(failure) => failure.reply(id),
    })
}

fn result(method: &str, params: &Value) -> Result<Value, Failure> {
    let versions = || [&[STATELESS], WITH_HANDSHAKE.as_slice()].concat();
    let version = params["_meta"]["io.modelcontextprotocol/protocolVersion"].as_str();
    if let Some(unknown) = version.filter(|version| !versions().contains(version)) {
        let data = Some(json!({"requested": unknown, "supported": versions()}));
        return Err(Failure {
            data,
            ..Failure::new(Failure::UNKNOWN_VERSION, "Unsupported protocol version")
        });
    }
    let server = json!({"name": "rulekeep", "version": env!("CARGO_PKG_VERSION")});
    let capabilities = json!({"tools": {}});
    let mut result = match method {
        "initialize" => {
            let agreed = WITH_HANDSHAKE.into_iter().find(|known| params["protocolVersion"] == *known);
            let agreed = agreed.unwrap_or(WITH_HANDSHAKE[0]);
            json!({"protocolVersion": agreed, "capabilities": capabilities, "serverInfo": server, "instructions": INSTRUCTIONS})
        }
        "server/discover" => {
            json!({"supportedVersions": versions(), "capabilities": capabilities, "instructions": INSTRUCTIONS})
        }
        "ping" => json!({}),
        "tools/list" => json!({"tools": tools::list()}),
        "tools/call" => {
            let name = params["name"].as_str().unwrap_or_default();
            let unknown = || Failure::new(Failure::BAD_PARAMS, format!("there is no tool {name:?}"));
            tools::call(name, &params["arguments"]).ok_or_else(unknown)?
        }
        _ => return Err(Failure::new(Failure::NO_METHOD, format!("there is no method {method:?}"))),
    };
    if version == Some(STATELESS) || method == "server/discover" {
        result["resultType"] = json!("complete");
        result["_meta"] = json!({"io.modelcontextprotocol/serverInfo": server});
        if matches!(method, "server/discover" | "tools/list") {
            result["ttlMs"] = json!(0);
            result["cacheScope"] = json!("private");
        }
    }
    Ok(result)
}
