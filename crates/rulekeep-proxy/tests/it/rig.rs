//! A proxy with a scripted server behind it and a recording gate beside it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use rulekeep_gate::event::{Answer, Event, EventKind, Hold};
use rulekeep_proxy::http::{Request, Response};
use rulekeep_proxy::{Client, Config, Gate, Proxy, Upstream, Workspace};
use serde_json::{Value, json};

use crate::api::{APIS, Api, Said};

pub const PIN: &str = "PINNED RULES";
pub const REFUSAL: &str = "REFUSED BY RULE";
pub const STREAM_HEAD: &str =
    "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n";

/// Refuses any call or reply that holds the word `forbidden`, and fails on a call with the word `explode`.
#[derive(Default)]
pub struct WordGate {
    pub events: Mutex<Vec<Event>>,
    pub notices: Mutex<Vec<String>>,
}

impl WordGate {
    fn answer(&self, event: &Event) -> Result<Answer, String> {
        self.events.lock().unwrap().push(event.clone());
        let refuse = |text: &str| text.contains("forbidden").then(|| Hold::Refuse(REFUSAL.into()));
        let (hold, context) = match &event.kind {
            EventKind::Request => (None, Some(PIN.into())),
            EventKind::Before(call) if call.input.to_string().contains("explode") => {
                return Err("no disk".into());
            }
            EventKind::Before(call) => (refuse(&call.input.to_string()), None),
            EventKind::After { output, .. } => {
                (None, output.contains("generated").then(|| format!("UNDO THAT\n\n{PIN}")))
            }
            EventKind::Stop { text, .. } | EventKind::AgentStop { text } => (refuse(text), None),
            _ => (None, None),
        };
        Ok(Answer { hold, context, ..Answer::default() })
    }
}

impl Gate for WordGate {
    fn handle(&self, events: &[Event], _: Option<&str>) -> Result<Vec<Answer>, String> {
        events.iter().map(|event| self.answer(event)).collect()
    }

    fn workspace(&self) -> Result<Workspace, String> {
        Ok(Workspace { root: "/repo".into(), ..Workspace::default() })
    }

    fn notice(&self, text: &str) {
        self.notices.lock().unwrap().push(text.into());
    }

    fn tamper(&self, boundary: &str, text: &str) -> Option<String> {
        text.contains("FRAGILE").then(|| text.replace("FRAGILE", &format!("lost at {boundary}")))
    }
}

pub enum Step {
    Say(Said),
    /// Writes these pieces of HTTP as they come, then closes the connection.
    Raw(mpsc::Receiver<String>),
}

pub fn raw(text: impl Into<String>) -> Step {
    let (sender, receiver) = mpsc::channel();
    sender.send(text.into()).unwrap();
    Step::Raw(receiver)
}

pub struct Rig {
    pub gate: Arc<WordGate>,
    pub proxy: Proxy,
    client: Client,
    steps: mpsc::Sender<Step>,
    /// The head and body of each request that reached the server.
    pub received: Arc<Mutex<Vec<(String, Value)>>>,
}

impl Rig {
    pub fn new() -> Self {
        Self::with_patience(Duration::from_secs(30))
    }

    pub fn with_patience(patience: Duration) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let upstream =
            Upstream::Remote(format!("http://{}/v1", listener.local_addr().unwrap()).parse().unwrap());
        let (steps, script) = mpsc::channel();
        let received = Arc::new(Mutex::new(Vec::new()));
        let log = received.clone();
        std::thread::spawn(move || {
            script.iter().for_each(|step| serve(listener.accept().unwrap().0, step, &log))
        });
        let gate = Arc::new(WordGate::default());
        let config = Config {
            listen: "127.0.0.1:0".into(),
            upstream,
            cwd: "/repo".into(),
            retries: 2,
            patience,
            run: None,
        };
        let proxy = Proxy::start(config, gate.clone()).unwrap();
        let client =
            Client::new(format!("http://{}", proxy.address()).parse().unwrap(), Duration::from_secs(30))
                .unwrap();
        Self { gate, proxy, client, steps, received }
    }

    pub fn expect(&self, step: Step) {
        self.steps.send(step).unwrap();
    }

    pub fn send(&self, request: rulekeep_proxy::http::request::Builder, body: &Value) -> Response<String> {
        let response = self.client.send(request.body(body.to_string().into()).unwrap()).unwrap();
        response.map(|body| String::from_utf8(body.to_vec()).unwrap())
    }

    pub fn post(&self, api: Api, body: &Value) -> Response<String> {
        self.send(Request::post(api.path()), body)
    }

    /// One request, during which the model says each of `attempts`.
    pub fn turn(&self, (api, stream): (Api, bool), history: &[Value], attempts: &[Said]) -> Said {
        let before = self.received.lock().unwrap().len();
        attempts.iter().for_each(|said| self.expect(Step::Say(said.clone())));
        let reply = self.post(api, &api.request(history, stream));
        assert_eq!(self.received.lock().unwrap().len() - before, attempts.len(), "{api:?} {reply:?}");
        api.read(reply.body(), stream)
    }

    pub fn last_request(&self) -> Value {
        self.received.lock().unwrap().last().unwrap().1.clone()
    }

    /// What the gate heard, but for requests: the run's number, the agent and the event.
    pub fn story(&self) -> Vec<String> {
        let mut sessions = Vec::new();
        let mut story = Vec::new();
        for event in self.gate.events.lock().unwrap().iter() {
            if !sessions.contains(&event.session) {
                sessions.push(event.session.clone());
            }
            let what = match &event.kind {
                EventKind::Request => continue,
                EventKind::Start { .. } => "start".into(),
                EventKind::Prompt { text, human } => {
                    format!("{} {text}", if *human { "human" } else { "told" })
                }
                EventKind::Before(call) => format!("before {}", call.id),
                EventKind::After { call, output, .. } => format!("after {} {output}", call.id),
                EventKind::Compacted { summary, .. } => format!("compacted {}", summary.clone().unwrap()),
                EventKind::Stop { text, .. } => format!("stop {text}"),
                EventKind::AgentStop { text } => format!("return {text}"),
                other => format!("{other:?}"),
            };
            let run = sessions.iter().position(|session| *session == event.session).unwrap();
            story.push(format!("{run} {} {what}", event.agent.name.as_deref().unwrap_or("?")));
        }
        story
    }
}

fn serve(mut stream: TcpStream, step: Step, log: &Mutex<Vec<(String, Value)>>) {
    let mut reader = BufReader::new(&stream);
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        assert_ne!(reader.read_line(&mut head).unwrap(), 0);
    }
    let length =
        head.lines().find_map(|line| line.strip_prefix("content-length: ")).map_or(0, |n| n.parse().unwrap());
    let mut body = vec![0; length];
    reader.read_exact(&mut body).unwrap();
    let body: Value = serde_json::from_slice(&body).unwrap();
    let api = APIS.into_iter().find(|api| head.contains(api.path()));
    log.lock().unwrap().push((head, body.clone()));
    let id = format!("reply-{}", log.lock().unwrap().len());
    let pieces: Box<dyn Iterator<Item = String>> = match (step, api) {
        (Step::Raw(pieces), _) => Box::new(pieces.into_iter()),
        (Step::Say(said), api) if body["stream"] == true => {
            Box::new([STREAM_HEAD.into()].into_iter().chain(api.unwrap().events(&said, &id)))
        }
        (Step::Say(said), api) => {
            Box::new([answer("200 OK", &api.unwrap().whole(&said, &id).to_string())].into_iter())
        }
    };
    // The proxy hangs up on a stream that it has given up on.
    pieces.take_while(|piece| stream.write_all(piece.as_bytes()).is_ok()).count();
}

pub fn answer(status: &str, body: &str) -> String {
    let headers = "content-type: application/json\r\nconnection: close\r\nx-ratelimit-remaining-tokens: 7\r\nretry-after: 3";
    format!("HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
}

pub fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}
