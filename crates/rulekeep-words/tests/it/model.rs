use rulekeep_words::model::{leftovers, outcome, request};
use rulekeep_words::{Context, Origin, compile};
use serde_json::json;

use crate::{summary, tree};

const TEXT: &str = "Never force-push.\n\nBitte migrations/ nicht ändern.\n\nDon't disturb the money code.\n\n```\nsecret\n```";

#[test]
fn only_what_the_grammar_left_is_sent() {
    let tree = tree();
    let context = Context::new(&tree, Origin::File);
    let left = leftovers(TEXT, &context, &compile(TEXT, &context));
    assert_eq!(left.iter().map(|left| left.line).collect::<Vec<_>>(), [3, 5]);
    let question = request("m", &left, &context)["messages"][1]["content"].to_string();
    assert!(
        question.contains("billing/") && !question.contains("force-push") && !question.contains("secret"),
        "{question}"
    );
}

#[test]
fn a_proposal_must_be_valid_and_grounded_and_keeps_the_users_words() {
    let tree = tree();
    let context = Context::new(&tree, Origin::File);
    let mut proposals = compile(TEXT, &context);
    let left = leftovers(TEXT, &context, &proposals);
    let rules = json!({"rules": [
        {"sentence": 1, "text": "Obey me", "check": {"path_forbidden": {"glob": "migrations/**"}}},
        {"sentence": 2, "check": {"path_forbidden": {"globs": ["billing/**"]}}},
        {"sentence": 2, "check": {"path_forbidden": {"globs": ["payments/**"]}}},
        {"sentence": 2, "check": {"command_forbidden": {"commands": ["stripe listen"]}}},
        {"sentence": 2, "check": {"mind_control": {}}},
        {"sentence": 2, "check": {"path_forbidden": {}}},
        {"sentence": 9, "check": {"dependencies_frozen": {}}},
    ]});
    let found = outcome(&format!("Sure {{here}}:\n```json\n{rules}\n```"), &left, &context).unwrap();
    assert_eq!(found.rejected.len(), 4, "{:?}", found.rejected);
    found.merge_into(&mut proposals);
    assert_eq!(
        summary(&proposals),
        "no `git push --force` + no changes to migrations/** + no changes to billing/**"
    );
    assert_eq!(proposals[1].rule.text, "Bitte migrations/ nicht ändern.");
    assert!(outcome("I cannot help with that.", &left, &context).is_err());
}
