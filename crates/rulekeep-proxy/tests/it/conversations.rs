use rulekeep_proxy::http::Request;
use rulekeep_proxy::{AGENT_HEADER, RUN_HEADER};
use serde_json::json;

use crate::api::{APIS, Api, says};
use crate::rig::{PIN, Rig, Step, answer, raw, user};

const CHAT: (Api, bool) = (Api::Chat, false);

#[test]
fn conversations_that_start_alike_stay_apart() {
    for api in APIS {
        let rig = Rig::new();
        // The server numbers its calls, so not even their ids differ.
        let said = [says("").writing("call_0", "fine")];
        (0..2).for_each(|_| drop(rig.turn((api, true), &[user("Go")], &said)));
        for output in ["one", "two"] {
            let history =
                [vec![user("Go")], api.history(&said[0]), vec![api.result("call_0", output)]].concat();
            rig.turn((api, true), &history, &[says(output)]);
        }
        let ends =
            ["0 main after call_0 one", "0 main stop one", "1 main after call_0 two", "1 main stop two"];
        assert_eq!(rig.story()[6..], ends);
    }
}

#[test]
fn a_later_message_and_a_clients_retry_stay_in_their_run() {
    let rig = Rig::new();
    let mut history = Vec::new();
    for (prompt, reply) in [("Go", "Gone."), ("Again", "Twice.")] {
        history.push(user(prompt));
        rig.expect(raw(answer("429 Too Many Requests", "{}")));
        assert_eq!(rig.post(Api::Chat, &Api::Chat.request(&history, false)).status(), 429);
        let got = rig.turn(CHAT, &history, &[says(reply)]);
        history.extend(Api::Chat.history(&got));
    }
    let story = ["start", "human Go", "stop Gone.", "human Again", "stop Twice."];
    assert_eq!(rig.story(), story.map(|event| format!("0 main {event}")));
}

#[test]
fn a_sub_agent_joins_its_callers_run_and_an_experiment_can_edit_both_handoffs() {
    for api in APIS {
        let (rig, way) = (Rig::new(), (api, false));
        let task =
            says("").calling("t", "task", json!({"subagent_type": "coder", "description": "Rename FRAGILE"}));
        rig.turn(way, &[user("Go")], std::slice::from_ref(&task));
        rig.turn(way, &[user("Rename FRAGILE")], &[says("Renamed FRAGILE")]);
        let sent = rig.last_request().to_string();
        assert!(sent.contains(PIN) && sent.contains("Rename lost at delegation:main->coder"), "{sent}");
        rig.turn(
            way,
            &[vec![user("Go")], api.history(&task), vec![api.result("t", "Renamed FRAGILE")]].concat(),
            &[says("Done")],
        );
        assert!(rig.last_request().to_string().contains("Renamed lost at return:coder->main"));
        let story = [
            "0 coder AgentStart",
            "0 coder told Rename lost at delegation:main->coder",
            "0 coder return Renamed FRAGILE",
            "0 main after t Renamed lost at return:coder->main",
            "0 main stop Done",
        ];
        assert_eq!(rig.story()[3..], story);
    }
}

#[test]
fn a_summary_is_neither_a_new_run_nor_a_humans_message() {
    let opening = user("Rename the status column everywhere.");
    let said = says("").writing("call_0123456789abcdef", "fine");
    let kept = [Api::Chat.history(&said), vec![Api::Chat.result(&said.calls[0].0, "Saved")]].concat();
    for kept in [kept, Vec::new()] {
        let rig = Rig::new();
        rig.turn(CHAT, std::slice::from_ref(&opening), std::slice::from_ref(&said));
        rig.expect(Step::Say(says("The user wants a rename, FRAGILE.")));
        rig.post(Api::Chat, &json!({"messages": [user(&format!("Summarize: {opening}"))]}));
        assert!(rig.last_request().to_string().contains(PIN));
        rig.turn(
            CHAT,
            &[vec![user("So far: The user wants a rename, FRAGILE.")], kept].concat(),
            &[says("Done")],
        );
        assert_eq!(
            rig.last_request()["messages"][1],
            user("So far: The user wants a rename, lost at compaction:main.")
        );
        assert_eq!(
            rig.story()[4..],
            ["0 main compacted The user wants a rename, FRAGILE.", "0 main stop Done"]
        );
    }
}

#[test]
fn after_a_transfer_the_other_agent_is_the_one_acting() {
    let rig = Rig::new();
    let got = rig.turn(CHAT, &[user("Go")], &[says("").calling("t", "transfer_to_coder", "{}")]);
    rig.turn(
        CHAT,
        &[vec![user("Go")], Api::Chat.history(&got), vec![Api::Chat.result("t", "")]].concat(),
        &[says("Done")],
    );
    assert_eq!(rig.story().last().unwrap(), "0 coder stop Done");
}

#[test]
fn headers_name_the_run_and_the_agent_and_go_no_further() {
    let rig = Rig::new();
    for (run, agent) in [("a", "planner"), ("b", "planner"), ("a", "helper")] {
        rig.expect(Step::Say(says("").writing("w", "fine")));
        let request = Request::post(Api::Chat.path()).header(RUN_HEADER, run).header(AGENT_HEADER, agent);
        rig.send(request, &Api::Chat.request(&[user(agent)], false));
    }
    assert_eq!(
        rig.story()[5..],
        ["1 planner before w", "0 helper AgentStart", "0 helper told helper", "0 helper before w"]
    );
    assert!(rig.received.lock().unwrap().iter().all(|(head, _)| !head.contains("rulekeep")));
    let gate = rig.gate.clone();
    rig.proxy.stop();
    let ends = gate
        .events
        .lock()
        .unwrap()
        .iter()
        .rev()
        .take(2)
        .map(|end| format!("{} {:?}", end.session, end.kind))
        .collect::<Vec<_>>();
    assert_eq!(ends, ["b End", "a End"]);
}

#[test]
fn a_client_that_drops_old_messages_stays_in_its_run() {
    let rig = Rig::new();
    let mut history = Vec::new();
    for (prompt, reply) in [("One", "First."), ("Two", "Second.")] {
        history.push(user(prompt));
        history.extend(Api::Chat.history(&rig.turn(CHAT, &history, &[says(reply)])));
    }
    history.push(user("Three"));
    rig.turn(CHAT, &history[2..], &[says("Third.")]);
    assert_eq!(rig.story().last().unwrap(), "0 main stop Third.");
}
