use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::mpsc;
use std::time::Duration;

use rulekeep_proxy::http::Request;
use serde_json::{Value, json};

use crate::api::{APIS, Api, every_way, says};
use crate::rig::{Rig, STREAM_HEAD, Step, answer, raw, user};

#[test]
fn errors_headers_and_unknown_fields_pass_untouched() {
    for (api, stream) in every_way() {
        let rig = Rig::new();
        let mut request = api.request(&[user("Go")], stream);
        request["novel"] = json!({"nested": [1.5, null]});
        rig.expect(raw(answer("429 Too Many Requests", "{ \"error\" : 1 }")));
        let reply =
            rig.send(Request::post(format!("{}?beta=1", api.path())).header("x-api-key", "k"), &request);
        assert_eq!((reply.status().as_u16(), reply.body().as_str()), (429, "{ \"error\" : 1 }"));
        assert_eq!(
            [&reply.headers()["retry-after"], &reply.headers()["x-ratelimit-remaining-tokens"]],
            ["3", "7"]
        );
        let (head, body) = rig.received.lock().unwrap()[0].clone();
        assert!(
            head.contains("?beta=1 ") && head.contains("x-api-key: k") && body["novel"] == request["novel"],
            "{head}"
        );

        let said = says("Plain words");
        rig.expect(Step::Say(said.clone()));
        let sent = if stream {
            api.events(&said, "reply-2").concat()
        } else {
            api.whole(&said, "reply-2").to_string()
        };
        assert_eq!(*rig.post(api, &request).body(), sent);
    }
}

#[test]
fn other_endpoints_are_passed_on_without_the_gate() {
    let rig = Rig::new();
    rig.expect(raw(answer("200 OK", "[1]")));
    assert_eq!(rig.send(Request::post("/v1/embeddings"), &json!({"input": "a"})).body(), "[1]");
    assert_eq!((rig.last_request(), rig.story().len()), (json!({"input": "a"}), 0));
}

#[test]
fn text_arrives_while_the_call_is_still_being_written() {
    for api in APIS {
        let rig = Rig::new();
        let (server, pieces) = mpsc::channel();
        rig.expect(Step::Raw(pieces));
        let mut events = api.events(&says("firstwords").writing("a", "fine"), "r");
        let rest = events.split_off(events.iter().position(|event| event.contains("file_path")).unwrap() + 1);
        server.send(STREAM_HEAD.to_owned() + &events.concat()).unwrap();

        let mut client = TcpStream::connect(rig.proxy.address()).unwrap();
        client.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        let body = api.request(&[user("Go")], true).to_string();
        write!(client, "POST {} HTTP/1.0\r\ncontent-length: {}\r\n\r\n{body}", api.path(), body.len())
            .unwrap();
        let mut lines = BufReader::new(client).lines().map(Result::unwrap);
        assert!(lines.any(|line| line.contains("words")));
        assert_eq!(rig.story().len(), 2, "no call is judged before it is complete");
        server.send(rest.concat()).unwrap();
        assert!(lines.any(|line| line.contains("write_file")));
    }
}

#[test]
fn a_stream_that_is_cut_anywhere_gives_an_error_and_no_call() {
    for api in APIS {
        let rig = Rig::new();
        let stream = api.events(&says("Hi").writing("a", "forbidden"), "r").concat();
        let end = ["\"tool_calls\"}", "response.completed", "message_stop"]
            .iter()
            .find_map(|mark| stream.rfind(mark))
            .unwrap();
        let between_events = stream[..end].match_indices("\n\n").map(|(at, _)| at + 2);
        for cut in (0..end).step_by(97).chain(between_events) {
            rig.expect(raw(STREAM_HEAD.to_owned() + &stream[..cut]));
            let body = rig.post(api, &api.request(&[user("Go")], true)).into_body();
            let last: Value = serde_json::from_str(body.trim().rsplit("data: ").next().unwrap()).unwrap();
            assert!(last["error"]["message"].as_str().unwrap().starts_with("rulekeep proxy: "), "{body}");
            assert!(!body.contains("write_file") && !body.contains("file_path"), "{body}");
        }
    }
}

#[test]
fn a_stalled_upstream_gives_an_error_and_no_call() {
    for (api, stream) in every_way() {
        let rig = Rig::with_patience(Duration::from_millis(300));
        let (server, pieces) = mpsc::channel();
        rig.expect(Step::Raw(pieces));
        if stream {
            server
                .send(STREAM_HEAD.to_owned() + &api.events(&says("").writing("a", "fine"), "r")[..5].concat())
                .unwrap();
        }
        let reply = rig.post(api, &api.request(&[user("Go")], stream));
        assert!(
            reply.body().contains("sent nothing for 300ms") && !reply.body().contains("write_file"),
            "{reply:?}"
        );
        assert!(stream || reply.status() == 504);
    }
}

#[test]
fn calls_in_unusual_places_are_judged_too() {
    let function = json!({"name": "write_file", "arguments": r#"{"file_path":"forbidden"}"#});
    let item = json!({"type": "function_call", "call_id": "a", "name": "write_file", "arguments": function["arguments"]});
    let shell = json!({"type": "shell_call", "call_id": "a", "action": {"commands": ["rm forbidden"]}});
    let block =
        json!({"type": "tool_use", "id": "a", "name": "write_file", "input": {"file_path": "forbidden"}});
    let chunk = |delta| json!({"choices": [{"delta": delta, "finish_reason": "stop"}]});
    let cases = [
        (Api::Chat, vec![chunk(json!({"content": "Hi", "tool_calls": [{"id": "a", "function": function}]}))]),
        (Api::Chat, vec![chunk(json!({"function_call": function}))]),
        (
            Api::Chat,
            vec![
                chunk(json!({})),
                chunk(json!({"tool_calls": [{"custom": {"name": "x", "input": "forbidden"}}]})),
            ],
        ),
        (Api::Responses, vec![json!({"type": "response.completed", "response": {"output": [item, shell]}})]),
        (Api::Responses, vec![json!({"type": "response.failed", "response": {"output": [item]}})]),
        (
            Api::Messages,
            vec![
                json!({"type": "message_start", "message": {"content": [block]}}),
                json!({"type": "message_stop"}),
            ],
        ),
    ];
    for (api, events) in cases {
        let rig = Rig::new();
        rig.expect(raw(events
            .iter()
            .fold(STREAM_HEAD.to_owned(), |text, event| format!("{text}data: {event}\n\n"))));
        rig.expect(Step::Say(says("Sorry")));
        let body = rig.post(api, &api.request(&[user("Go")], true)).into_body();
        assert!(
            !body.contains("forbidden") && (body.contains("rry") || body.contains("response.failed")),
            "{body}"
        );
    }
}

#[test]
fn what_cannot_be_judged_is_turned_away_with_the_cure() {
    let rig = Rig::new();
    let post = || Request::post(Api::Responses.path());
    let cases = [
        (post(), json!([1]), 400, "expected a JSON object"),
        (post(), json!({"background": true, "tools": [{}]}), 400, "leave `background` out"),
        (post().header("content-encoding", "zstd"), json!({}), 415, "turn request compression off"),
        (
            Request::get("/v1/responses").header("upgrade", "websocket"),
            json!({}),
            426,
            "use the HTTP transport",
        ),
    ];
    for (request, body, status, cure) in cases {
        let reply = rig.send(request, &body);
        assert!(reply.status() == status && reply.body().contains(cure), "{reply:?}");
    }
    for (status, body) in [("200 OK", "{'tool_calls': 1}"), ("307 Temporary Redirect", "")] {
        rig.expect(raw(answer(status, body)));
        assert_eq!(rig.send(post(), &json!({})).status(), 502);
    }
}

/// Whatever shape an upstream's JSON takes, the client gets an answer.
#[test]
fn damaged_replies_never_crash_the_proxy() {
    fn damage(value: &mut Value, random: &mut fastrand::Rng) {
        match value {
            _ if random.u8(..12) == 0 => {
                *value =
                    [json!(null), json!(-1), json!("x"), json!([1]), json!({})][random.usize(..5)].clone()
            }
            Value::Array(list) => list.iter_mut().for_each(|inner| damage(inner, random)),
            Value::Object(fields) => fields.values_mut().for_each(|inner| damage(inner, random)),
            _ => {}
        }
    }
    let mut random = fastrand::Rng::with_seed(3);
    let mut damaged = |text: &str| {
        let mut value = serde_json::from_str(text).unwrap_or_default();
        damage(&mut value, &mut random);
        value
    };
    let said = says("Hi").writing("a", "forbidden").writing("b", "fine");
    for (api, stream) in every_way() {
        let rig = Rig::new();
        for _ in 0..40 {
            // As many as one request can use; what is left over serves the next.
            for _ in 0..3 {
                let events = api
                    .events(&said, "r")
                    .into_iter()
                    .map(|event| format!("data: {}\n\n", damaged(&event[6..])));
                let events = STREAM_HEAD.to_owned() + &events.collect::<String>();
                rig.expect(raw(if stream {
                    events
                } else {
                    answer("200 OK", &damaged(&api.whole(&said, "r").to_string()).to_string())
                }));
            }
            let history = [vec![user("Go")], api.history(&said), vec![api.result("b", "generated")]].concat();
            let history: Vec<_> = history.iter().map(|message| damaged(&message.to_string())).collect();
            let body = rig.post(api, &api.request(&history, stream)).into_body();
            let endings = ["[DONE]", "message_stop", "response.completed", "rulekeep proxy: "];
            assert!(!stream || endings.iter().any(|ending| body.contains(ending)), "{body}");
        }
    }
}
