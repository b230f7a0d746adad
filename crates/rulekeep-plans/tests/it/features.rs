use rulekeep_plans::features::{self, FeatureList, State};
use serde_json::json;

const STATUS: &str = include_str!("samples/feature_list.status.json");
const PASSES: &str = include_str!("samples/feature_list.passes.json");

fn read(text: &str) -> FeatureList {
    FeatureList::read("feature_list.json", text.as_bytes()).unwrap()
}

fn set(text: &str, name: &str, state: State) -> String {
    let list = read(text);
    String::from_utf8(list.with_state(list.find(name).unwrap(), state)).unwrap()
}

#[test]
fn finishing_and_starting_change_only_the_status_and_the_pointer() {
    let done = set(STATUS, "login-401", State::Done);
    assert_eq!(
        done,
        STATUS.replace("\"active\": \"login-401\"", "\"active\": null").replace("in_progress", "done")
    );
    let next = set(&done, "settings-page", State::InProgress);
    assert_eq!(next, done.replace("null", "\"settings-page\"").replace("todo", "in_progress"));
    assert_eq!(read(&next).in_progress().unwrap().unwrap().id, "settings-page");
}

#[test]
fn a_list_of_flags_is_picked_by_position_or_description() {
    assert_eq!(set(PASSES, "2", State::InProgress), PASSES);
    assert_eq!(set(PASSES, "A task can be closed", State::Done), PASSES.replace("false", "true"));
}

#[test]
fn a_list_keeps_its_own_words() {
    for (text, state, old, new) in [
        (r#"[{"id":7,"status":"not-started"}]"#, State::InProgress, "not-started", "in-progress"),
        (r#"[{"id":7,"status":"TODO"}]"#, State::Done, "TODO", "DONE"),
        (r#"[{"id":1,"status":"passing"},{"id":7,"status":"wip"}]"#, State::Done, "wip", "passing"),
        (
            r#"{"rules":{"valid_status":["new","doing"]},"features":[{"id":7,"status":"open"}]}"#,
            State::InProgress,
            "open",
            "doing",
        ),
        (r#"{"features":{"7":{"id":7,"note":"\"status\": }","status":"wip"}}}"#, State::Done, "wip", "done"),
        (
            r#"{"phases":[{"status":"x","features":[{"id":7,"n":1.50,"passes" : false}]}]}"#,
            State::Done,
            "false",
            "true",
        ),
    ] {
        assert_eq!(set(text, "7", state), text.replace(old, new));
    }
}

#[test]
fn mistakes_are_named() {
    let two = read(&STATUS.replace("todo", "In Progress"));
    assert!(
        two.in_progress().unwrap_err().problem.starts_with("login-401, settings-page are all in progress")
    );
    assert_eq!(read(PASSES).find("x").unwrap_err().problem, "it has no feature \"x\"; open ones are 2");
    let error = |text: &str| FeatureList::read("f.json", text.as_bytes()).unwrap_err().to_string();
    assert!(error("[\n{\"passes\": true},\n]").starts_with("f.json:3: it is no valid JSON (trailing comma)"));
    assert!(error("{\"project\": {\"status\": \"active\"}}").starts_with("f.json: it holds no features"));
}

#[test]
fn a_feature_makes_a_contract() {
    let expected = json!({
        "task_id": "login-401", "goal": "Valid passwords are accepted", "feature": "login-401",
        "allowed_files": ["app/auth/**", "tests/**"], "forbidden_files": [],
        "acceptance_criteria": [{"run": "pytest tests/test_login.py"}],
    });
    assert_eq!(features::brief_of(&read(STATUS).features()[0]).contract(None), expected);
}

#[test]
fn an_edit_keeps_the_way_the_file_was_saved() {
    for (bytes, expected) in
        crate::as_people_save(PASSES).iter().zip(crate::as_people_save(&PASSES.replace("false", "true")))
    {
        let list = FeatureList::read("feature_list.json", bytes).unwrap();
        assert_eq!(list.with_state(&list.features()[1], State::Done), expected);
    }
}
