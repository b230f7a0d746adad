//! `--model`, against a scripted server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const RULE: &str = "Bitte den Ordner mit den Migrationen nicht ändern.";

/// Answers one request, and hands back all of it.
fn serve(status: &'static str, body: Value) -> (String, JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while stream.read_line(&mut request).unwrap() > 2 {}
        let length =
            request.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap().parse().unwrap();
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        let body = body.to_string();
        write!(stream.get_mut(), "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
            .unwrap();
        request
    });
    (url, server)
}

fn completion(content: impl ToString) -> Value {
    json!({"choices": [{"message": {"role": "assistant", "content": content.to_string()}}]})
}

fn add(repo: &Scratch, url: &str, answer: &str) -> Ran {
    let mut command = repo.command("rulekeep");
    command
        .args(["rule", "add", RULE, "--model", "tiny", "--base-url", url])
        .env("OPENAI_API_KEY", "dummy-key");
    Ran::of(&mut command, answer.as_bytes())
}

#[test]
fn a_models_proposal_is_validated_and_confirmed() {
    let repo = Scratch::taskboard("version: 1\n");
    let proposal = |glob| json!({"sentence": 1, "check": {"path_forbidden": {"globs": [glob]}}});
    let reply = completion(json!({"rules": [proposal("migrations/**"), proposal("made/up/**")]}));
    for (answer, code) in [("n\n", 0), ("y\n", 1)] {
        let (url, server) = serve("200 OK", reply.clone());
        add(&repo, &url, answer)
            .exits(0)
            .says("no changes to migrations/**")
            .says("`made/up/**` matches no file");
        let request = server.join().unwrap();
        assert!(
            request.starts_with("POST /v1/chat/completions ")
                && request.contains("Bearer dummy-key")
                && request.contains(RULE)
        );
        repo.rulekeep(&["explain", "--write", "migrations/0003.py"]).exits(code);
    }
    assert!(repo.read("rulekeep.yaml").contains(RULE));
}

#[test]
fn a_failing_endpoint_adds_nothing_and_shows_no_key() {
    let repo = Scratch::taskboard("version: 1\n");
    for (status, body, cause) in [
        ("401 Unauthorized", json!({"error": {"message": "dummy-key is wrong"}}), "401"),
        ("200 OK", json!({"hello": 1}), "not a chat completion"),
        ("200 OK", completion("No."), "no JSON"),
    ] {
        add(&repo, &serve(status, body).0, "y\n").exits(2).says(cause).never_says("dummy-key");
    }
    repo.rulekeep(&["rule", "add", RULE, "--model", "tiny", "--yes"]).exits(2).says("--base-url");
    assert_eq!(repo.read("rulekeep.yaml"), "version: 1\n");
}
