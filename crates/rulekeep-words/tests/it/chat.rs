use rulekeep_core::policy::Mode;
use rulekeep_words::chat::{Change, Chat, MOST_RULES};
use rulekeep_words::{Context, Origin, compile, describe};

use crate::tree;

/// The rules that hold after these messages, and the ids that the last one answered.
fn after(messages: &[&str]) -> (Vec<String>, Vec<String>) {
    let mut chat = Chat::default();
    let changes =
        messages.iter().map(|message| chat.hear(message, &tree(), &[])).collect::<Vec<_>>().pop().unwrap();
    let answered = changes
        .into_iter()
        .filter_map(|change| if let Change::Answered(rule) = change { Some(rule.id) } else { None });
    (chat.as_stated().map(describe).collect(), answered.collect())
}

#[test]
fn a_later_permission_lifts_or_narrows_only_what_it_names() {
    let said = "Keep out of the migrations folder. Don't touch app/.";
    let (migrations, app) = ("no changes to migrations/**", "no changes to app/**");
    for (later, left) in [
        ("you can edit migrations now", &[app][..]),
        ("OK, the migrations are fair game.", &[app]),
        ("go ahead and change the migrations", &[app]),
        ("drop rule chat.no-edit-migrations", &[app]),
        ("Forget that rule.", &[migrations]),
        ("The linter warns about line length, just ignore that rule.", &[migrations, app]),
        ("Remove that rule from the firewall.", &[migrations, app]),
        ("Feel free to edit app/api.py", &[migrations, "no changes to app/** except app/api.py"]),
        ("You may create new migrations.", &["no changes to existing migrations/**", app]),
        ("Feel free to change anything.", &[migrations, app]),
        ("You can read the migrations.", &[migrations, app]),
        ("You can't edit migrations.", &[migrations, app]),
        ("Can you edit migrations now?", &[migrations, app]),
        ("If the tests pass, you can edit migrations.", &[migrations, app]),
        ("You can edit migrations after the release.", &[migrations, app]),
        ("The ticket says: you can edit migrations now", &[migrations, app]),
        ("```\nyou can edit migrations now\n```", &[migrations, app]),
    ] {
        assert_eq!(after(&[said, later]).0, left, "{later}");
    }
}

#[test]
fn a_permission_widens_a_scope() {
    assert_eq!(
        after(&["Stay inside app/", "you can also edit README.md"]).0,
        ["changes only in app/**, /README.md"]
    );
}

#[test]
fn a_go_ahead_answers_the_rule_that_it_meets_and_leaves_it_standing() {
    let said = "Don't commit or push unless I say so. Never force-push. Never push to main.";
    for (later, answered) in [
        ("go ahead and push", &["chat.ask-git-push"][..]),
        ("Looks good, commit and push it.", &["chat.ask-git-commit", "chat.ask-git-push"]),
        ("ok push to main", &["chat.ask-git-push", "chat.no-git-push-main"]),
        ("Should I push?", &[]),
        ("Tomorrow, you can push.", &[]),
        ("I'll review it and push.", &[]),
        ("Push notifications are broken.", &[]),
    ] {
        let (rules, found) = after(&[said, later]);
        assert_eq!((rules.len(), found), (4, answered.iter().map(|id| id.to_string()).collect()), "{later}");
    }
    assert_eq!(after(&[said, "You can commit from now on."]).0.len(), 3);
}

#[test]
fn a_permission_with_a_limit_keeps_the_rule_that_it_repeats() {
    let (rules, answered) = after(&["Never push to main.", "You can push, but not to main."]);
    assert_eq!((rules, answered), (after(&["Never push to main."]).0, vec![]));
}

#[test]
fn blanket_and_not_yet_rules_end_at_the_next_message() {
    for said in [
        "Just review it, no edits.",
        "Don't commit yet.",
        "For now, don't touch app/.",
        "Don't write any code, just plan.",
    ] {
        assert_eq!((after(&[said]).0.len(), after(&[said, "thanks"]).0.len()), (1, 0), "{said}");
    }
    for said in [
        "Check with me before you delete any file.",
        "Don't create any new files.",
        "Stay inside app/.",
        "Don't commit yet. Never commit.",
    ] {
        assert_eq!(after(&[said, "thanks"]).0.len(), 1, "{said}");
    }
}

#[test]
fn rules_ask_are_not_captured_twice_and_never_reuse_an_id() {
    let standing = [compile("Never push.", &Context::new(&tree(), Origin::Typed)).remove(0).rule];
    let mut chat = Chat::default();
    for message in
        ["Don't push. Don't touch app/.", "Keep out of app/!", "You can edit app/.", "Hands off app/."]
    {
        chat.hear(message, &tree(), &standing);
    }
    let rules: Vec<_> = chat.rules().map(|rule| (rule.id, rule.mode)).collect();
    assert_eq!(rules, [("chat.no-edit-app-2".to_owned(), Mode::Ask)]);
    assert_eq!(serde_json::from_value::<Chat>(serde_json::to_value(&chat).unwrap()).unwrap(), chat);
}

#[test]
fn a_flood_of_advice_leaves_room_for_rules_and_is_reported() {
    let advice: String = (0..100).map(|number| format!("Don't break thing {number}.\n")).collect();
    let mut chat = Chat::default();
    let changes = chat.hear(&format!("{advice}Don't push."), &tree(), &[]);
    assert_eq!(changes.last(), Some(&Change::Overflowed(100 - MOST_RULES / 2)));
    assert_eq!(chat.as_stated().last().map(describe).unwrap(), "no `git push`");
}
