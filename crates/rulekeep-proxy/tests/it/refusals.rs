use serde_json::{Value, json};

use crate::api::{APIS, Api, every_way, says};
use crate::rig::{PIN, REFUSAL, Rig, Step, user};

fn messages(api: Api, request: &Value) -> Vec<Value> {
    request[api.list_key()].as_array().unwrap().clone()
}

#[test]
fn the_rules_are_at_the_end_of_the_system_prompt_once() {
    let cached = json!({"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}});
    let joined = json!(format!("Be brief.\n\n{PIN}"));
    let cases = [
        (Api::Chat, json!({"messages": [user("Hi")]}), "/messages/0/content", json!(PIN)),
        (
            Api::Chat,
            json!({"messages": [{"role": "developer", "content": "Be brief."}]}),
            "/messages/0/content",
            joined.clone(),
        ),
        (Api::Responses, json!({"input": "Hi", "instructions": "Be brief."}), "/instructions", joined),
        (Api::Messages, json!({"messages": [user("Hi")]}), "/system", json!(PIN)),
        (
            Api::Messages,
            json!({"system": [cached], "messages": []}),
            "/system",
            json!([cached, {"type": "text", "text": PIN}]),
        ),
    ];
    let rig = Rig::new();
    for (api, request, place, expected) in cases {
        rig.expect(Step::Say(says("Hello")));
        rig.post(api, &request);
        let pinned = rig.last_request();
        assert_eq!(pinned.pointer(place), Some(&expected));
        rig.expect(Step::Say(says("Hello")));
        rig.post(api, &pinned);
        assert_eq!(rig.last_request(), pinned);
    }
}

#[test]
fn a_refused_call_is_tried_again_and_the_model_remembers_it() {
    for way @ (api, stream) in every_way() {
        let rig = Rig::new();
        let attempts = [says("First.").writing("a", "forbidden"), says("Second.").writing("b", "fine")];
        let got = rig.turn(way, &[user("Go")], &attempts);
        assert_eq!(got.calls, attempts[1].calls);
        assert_eq!(got.text.replace('\n', ""), if stream { "First.Second." } else { "Second." });
        let retry = messages(api, &rig.last_request());
        assert!(retry.last().unwrap().to_string().contains(REFUSAL), "{retry:?}");

        let history = [vec![user("Go")], api.history(&got), vec![api.result("b", "Saved")]].concat();
        rig.turn(way, &history, &[says("Done")]);
        // The provider's cache holds the retry, so the next request must start with it.
        let expected = [retry, api.history(&attempts[1]), vec![api.result("b", "Saved")]].concat();
        assert_eq!(messages(api, &rig.last_request()), expected, "{way:?}");
        let story = ["start", "human Go", "before a", "before b", "after b Saved", "stop Done"];
        assert_eq!(rig.story(), story.map(|event| format!("0 main {event}")));
    }
}

#[test]
fn of_parallel_calls_the_allowed_ones_go_and_the_model_hears_of_the_rest() {
    for way @ (api, _) in every_way() {
        let rig = Rig::new();
        let got =
            rig.turn(way, &[user("Go")], &[says("Both").writing("a", "forbidden").writing("b", "fine")]);
        assert_eq!(got, says("Both").writing("b", "fine"));
        rig.turn(
            way,
            &[vec![user("Go")], api.history(&got), vec![api.result("b", "Saved")]].concat(),
            &[says("Done")],
        );
        let sent = rig.last_request().to_string();
        let places = ["forbidden", "fine", REFUSAL, "Saved"].map(|text| sent.find(text).unwrap());
        assert!(places.is_sorted(), "{sent}");
        assert!(api != Api::Messages || messages(api, &rig.last_request()).len() == 3, "{sent}");
    }
}

#[test]
fn a_model_that_insists_gets_a_bounded_number_of_tries() {
    for way in every_way() {
        let attempts = ["a", "b", "c"].map(|id| says("").writing(id, "forbidden"));
        let got = Rig::new().turn(way, &[user("Go")], &attempts);
        assert!(got.calls.is_empty() && got.text.contains(REFUSAL), "{way:?} {got:?}");
    }
}

#[test]
fn a_call_that_cannot_be_judged_is_refused_with_the_cause() {
    let cut_off = says("").calling("a", "write_file", r#"{"file_path": "db/a"#);
    for way in every_way() {
        for (first, cause) in
            [(cut_off.clone(), "not valid JSON"), (says("").writing("a", "explode"), "no disk")]
        {
            let rig = Rig::new();
            assert_eq!(rig.turn(way, &[user("Go")], &[first, says("Sorry")]), says("Sorry"));
            assert!(rig.last_request().to_string().contains(cause), "{way:?}");
        }
    }
}

#[test]
fn a_held_reply_is_sent_back_to_the_model() {
    for api in APIS {
        let rig = Rig::new();
        assert_eq!(
            rig.turn((api, false), &[user("Go")], &[says("forbidden"), says("Better")]),
            says("Better")
        );
        assert_eq!(messages(api, &rig.last_request()).pop(), Some(user(REFUSAL)));
    }
}

#[test]
fn what_the_gate_says_after_a_call_stays_with_its_result() {
    for api in APIS {
        let rig = Rig::new();
        let mut history = vec![user("Go")];
        for (id, output) in [("a", "generated"), ("b", "Saved"), ("c", "")] {
            let got = rig.turn((api, false), &history, &[says("").writing(id, "fine")]);
            history.extend(api.history(&got).into_iter().chain([api.result(id, output)]));
        }
        let sent = rig.last_request().to_string();
        assert_eq!(sent.matches(PIN).count(), 1, "{sent}");
        assert!(sent.contains(r"generated\n\nUNDO THAT") && sent.matches("UNDO").count() == 1, "{sent}");
    }
}

#[test]
fn a_server_that_keeps_the_history_gets_a_result_for_every_call() {
    let (rig, api) = (Rig::new(), Api::Responses);
    rig.turn((api, true), &[user("Go")], &[says("").writing("a", "forbidden").writing("b", "fine")]);
    rig.expect(Step::Say(says("Done")));
    rig.post(api, &json!({"previous_response_id": "reply-1", "input": [api.result("b", "Saved")]}));
    assert_eq!(rig.last_request()["input"], json!([api.result("a", REFUSAL), api.result("b", "Saved")]));
    assert_eq!(rig.story().last().unwrap(), "0 main stop Done");

    rig.expect(Step::Say(says("").writing("c", "forbidden")));
    rig.expect(Step::Say(says("Sorry")));
    rig.post(api, &json!({"conversation": "conv_1", "input": "Go"}));
    assert_eq!(rig.last_request()["input"], json!([api.result("c", REFUSAL)]));
}

#[test]
fn an_unmapped_tool_is_judged_and_reported_once() {
    let rig = Rig::new();
    let said = says("").calling("a", "deploy", "{}").calling("b", "deploy", r#"{"to":"forbidden"}"#);
    assert_eq!(rig.turn((Api::Chat, false), &[user("Go")], &[said]).calls.len(), 1);
    let notices = rig.gate.notices.lock().unwrap();
    assert!(
        notices.len() == 1 && notices[0].contains("unmapped tool: what the tool deploy does"),
        "{notices:?}"
    );
}

#[test]
fn a_streamed_response_is_continued_from_its_last_attempt() {
    let (rig, api) = (Rig::new(), Api::Responses);
    rig.turn(
        (api, true),
        &[user("Go")],
        &[says("").writing("a", "forbidden"), says("").writing("b", "fine")],
    );
    rig.expect(Step::Say(says("Done")));
    rig.post(api, &json!({"previous_response_id": "reply-1", "input": [api.result("b", "Saved")]}));
    assert_eq!(rig.last_request()["previous_response_id"], "reply-2");
    assert_eq!(rig.story()[4], "0 main after b Saved");
}

#[test]
fn a_tool_that_the_provider_runs_is_reported() {
    let rig = Rig::new();
    rig.expect(Step::Say(says("Found it")));
    rig.post(
        Api::Responses,
        &json!({"input": "Go", "tools": [{"type": "function"}, {"type": "web_search"}]}),
    );
    let notices = rig.gate.notices.lock().unwrap();
    assert!(notices.len() == 1 && notices[0].contains("runs the `web_search` tool itself"), "{notices:?}");
}
