use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rulekeep_gate::event::{Answer, Event};
use rulekeep_proxy::http::{Request, Response};
use rulekeep_proxy::{Client, Config, Gate, Proxy, Upstream, Workspace};
use serde_json::{Value, json};

use crate::support::{NO_MIGRATIONS, Scratch};

/// Lets everything through, so that a proxy can stand in as a model's server.
struct Open;

impl Gate for Open {
    fn handle(&self, events: &[Event], _: Option<&str>) -> Result<Vec<Answer>, String> {
        Ok(vec![Answer::default(); events.len()])
    }

    fn workspace(&self) -> Result<Workspace, String> {
        Ok(Workspace::default())
    }

    fn notice(&self, _: &str) {}
}

/// `rulekeep proxy` in front of a model that makes the call it is told to, and quotes any refusal.
struct Running {
    process: Child,
    client: Client,
    requests: Arc<Mutex<Vec<Value>>>,
    _model: Proxy,
}

impl Running {
    fn start(repo: &Scratch) -> Self {
        let requests = Arc::new(Mutex::new(Vec::new()));
        let log = requests.clone();
        let upstream = Upstream::Local(Arc::new(move |request| {
            let request: Value = serde_json::from_slice(request.body()).unwrap();
            let last = request["messages"].as_array().unwrap().last().unwrap();
            let message = match last["role"].as_str() {
                Some("tool") => json!({"content": last["content"]}),
                _ => json!({"tool_calls": [{"id": "call_0", "function": request["make"]}]}),
            };
            log.lock().unwrap().push(request);
            Ok(Response::new(json!({"choices": [{"message": message}]}).to_string().into()))
        }));
        let (listen, patience) = ("127.0.0.1:0".into(), Duration::from_secs(60));
        let model = Proxy::start(
            Config { listen, upstream, cwd: "/".into(), retries: 0, patience, run: None },
            Arc::new(Open),
        )
        .unwrap();
        let mut command = repo.command("rulekeep");
        command.args(["proxy", "--listen", "0", "--upstream", &format!("http://{}", model.address())]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let banner = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let origin = banner.split(' ').find(|word| word.starts_with("http://127.0.0.1:")).unwrap();
        Self {
            client: Client::new(origin.parse().unwrap(), patience).unwrap(),
            process,
            requests,
            _model: model,
        }
    }

    /// The refusal, or `None` if the call reached the client.
    fn call(&self, name: &str, arguments: Value) -> Option<String> {
        let make = json!({"name": name, "arguments": arguments.to_string()});
        let body = json!({"messages": [{"role": "user", "content": "Go"}], "tools": [{}], "make": make});
        let reply =
            self.client.send(Request::post("/v1/chat/completions").body(body.to_string().into()).unwrap());
        let reply: Value = serde_json::from_slice(reply.unwrap().body()).unwrap();
        let message = &reply["choices"][0]["message"];
        assert_eq!(message["content"].is_string(), message["tool_calls"].is_null(), "{reply}");
        message["content"].as_str().map(str::to_owned)
    }

    /// Ends it as a service manager would, and returns what it told the user.
    fn stop(mut self, repo: &Scratch) -> String {
        repo.sh(&format!("kill {}", self.process.id())).exits(0);
        let mut notices = String::new();
        self.process.stderr.take().unwrap().read_to_string(&mut notices).unwrap();
        assert!(self.process.wait().unwrap().success(), "{notices}");
        notices
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.process.kill();
    }
}

const RULE: &str = "Don't modify anything under migrations/";

#[test]
fn rules_are_pinned_and_enforced_and_the_journals_audit() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let proxy = Running::start(&repo);
    assert!(
        proxy
            .call("write_file", json!({"file_path": "/migrations/2.py", "content": "x"}))
            .unwrap()
            .contains(RULE)
    );
    assert!(
        proxy.call("execute", json!({"command": "cd app && rm -r ../migrations"})).unwrap().contains(RULE)
    );
    assert!(
        proxy
            .call("move_file", json!({"source": "/migrations", "destination": "/old"}))
            .unwrap()
            .contains(RULE)
    );
    assert!(proxy.call("delete", json!({"file_path": "/rulekeep.yaml"})).is_some());
    assert_eq!(proxy.call("write_file", json!({"file_path": "/app/new.py", "content": "x"})), None);
    let pins: Vec<_> =
        proxy.requests.lock().unwrap().iter().map(|request| request["messages"][0].to_string()).collect();
    assert!(pins.iter().all(|pin| *pin == pins[0] && pin.matches(RULE).count() == 1), "{pins:?}");
    proxy.stop(&repo);
    let audit = repo.rulekeep(&["audit", ".git/rulekeep/runs", "--format", "json"]).exits(0).json();
    assert_eq!(audit["runs"].as_array().unwrap().len(), 5);
}

#[test]
fn an_unmapped_tool_is_reported_until_the_policy_maps_it() {
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    let arguments = json!({"where": "/box/migrations/2.py"});
    let proxy = Running::start(&repo);
    assert_eq!(proxy.call("jot", arguments.clone()), None);
    assert!(proxy.stop(&repo).contains("unmapped tool: what the tool jot does"));

    repo.write(
        "rulekeep.yaml",
        format!("{NO_MIGRATIONS}tools:\n  root: /box\n  map:\n    jot: {{write: where}}\n"),
    );
    let proxy = Running::start(&repo);
    assert!(proxy.call("jot", arguments).unwrap().contains(RULE));
    assert_eq!(proxy.stop(&repo), "");
}

#[test]
fn under_a_broken_policy_changes_are_refused_and_reads_pass() {
    let repo = Scratch::taskboard("rules: [oops");
    let proxy = Running::start(&repo);
    assert!(proxy.call("write_file", json!({"file_path": "a", "content": "x"})).is_some());
    assert_eq!(proxy.call("read_file", json!({"file_path": "a"})), None);
    assert!(proxy.stop(&repo).contains("rulekeep.yaml:1"));
}

#[test]
fn a_start_that_could_not_work_names_the_cure() {
    let start = |repo: &Scratch, upstream, listen| {
        repo.rulekeep(&["proxy", "--upstream", upstream, "--listen", listen]).exits(2)
    };
    start(&Scratch::empty(), "http://127.0.0.1:1", "0").says("--cwd");
    let repo = Scratch::taskboard(NO_MIGRATIONS);
    start(&repo, "127.0.0.1/v1", "0").says("must look like https://");
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap().to_string();
    start(&repo, "http://127.0.0.1:1", &address).says(&format!("cannot listen on {address}"));
}
