//! The MCP server's handling of messages. e2e/mcp runs it against the official clients.

use serde_json::{Value, json};

use crate::support::{NO_MIGRATIONS, Scratch};

fn replies(repo: &Scratch, lines: &str) -> Vec<Value> {
    let ran = repo.rulekeep_with_input(&["mcp"], lines).exits(0);
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn call(repo: &Scratch, name: &str, arguments: Value) -> (String, bool) {
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}});
    let result = replies(repo, &request.to_string()).remove(0)["result"].take();
    (result["content"][0]["text"].as_str().unwrap().to_owned(), result["isError"] == true)
}

#[test]
fn bad_messages_get_errors_and_the_server_goes_on() {
    let lines = [
        r#"{"jsonrpc": "2.0", "id": 1, "meth"#,
        r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#,
        "",
        r#"{"jsonrpc": "2.0", "id": 2}"#,
        r#"{"jsonrpc": "2.0", "id": 3, "method": "resources/list"}"#,
        r#"{"jsonrpc": "2.0", "id": 4, "method": "tools/call", "params": {"name": "approve"}}"#,
        r#"{"id": 5, "method": "ping", "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "2099-01-01"}}}"#,
        r#"{"jsonrpc": "2.0", "id": "six", "method": "ping"}"#,
    ];
    let replies = replies(&Scratch::empty(), &lines.join("\r\n"));
    let codes: Vec<_> = replies.iter().map(|reply| reply["error"]["code"].as_i64().unwrap_or(0)).collect();
    assert_eq!(codes, [-32700, -32600, -32601, -32602, -32022, 0]);
    assert_eq!(replies[5], json!({"jsonrpc": "2.0", "id": "six", "result": {}}));
}

#[test]
fn a_value_is_never_read_as_an_option() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    assert!(!call(&repo, "ask", json!({"reason": "--help", "glob": ["--format"]})).1);
    repo.rulekeep(&["questions"]).says("wants to change --format. Its reason: --help");
    let (text, failed) = call(&repo, "memory_replace", json!({"part": "--user", "text": "x"}));
    assert!(failed && text.contains("starts with a dash"), "{text}");
    let (text, failed) = call(&repo, "ask", json!({"reason": "x", "approve": true}));
    assert!(failed && text.contains("no argument \"approve\""), "{text}");
}

#[test]
fn a_no_is_an_answer_and_a_failure_is_an_error() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let (text, failed) = call(&repo, "explain", json!({"write": "migrations/0003.py"}));
    assert!(!failed && text.contains("Don't modify anything under migrations/"), "{text}");
    let (text, failed) = call(&repo, "verify", Value::Null);
    assert!(failed && text.contains("no task is active"), "{text}");
}
