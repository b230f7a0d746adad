use super::listed;
use crate::deviation::{Change, Kind, Place, Type, asked_for, proposed};

#[test]
fn a_goal_names_a_change_only_by_asking_for_it() {
    for (goal, expected) in [
        ("Add a `saved_filters` table and a new mailer service.", "table:saved_filters service:mailer"),
        ("Create the table audit_log", "table:audit_log"),
        ("Store filters in a new table called filters", "table:filters"),
        ("Drop the legacy table", "schema:legacy"),
        ("Parse dates using the date-fns library", "dependency:date-fns"),
        ("Speed up the users table", ""),
        ("Add an index to the users table", ""),
        ("Fix paging without adding a filters table", ""),
        ("Add a new table", ""),
    ] {
        assert_eq!(listed(asked_for(goal)), expected, "{goal}");
    }
}

#[test]
fn a_proposal_needs_no_verb_and_covers_only_what_it_proposes() {
    for (proposal, expected) in [
        ("A saved_filters table", "table:saved_filters"),
        ("A saved_filters table with a key to the users table", "table:saved_filters"),
        ("Keep them in a filters table", "table:filters"),
        ("CREATE TABLE IF NOT EXISTS filters(id int)", "table:filters"),
        ("Something else", ""),
    ] {
        assert_eq!(listed(proposed(proposal)), expected, "{proposal}");
    }
}

#[test]
fn leave_for_a_change_reaches_no_further() {
    let covers =
        |leave: &str, change: &str| leave.parse::<Change>().unwrap().covers(&change.parse().unwrap());
    assert!(covers("table:saved_filters", "table:SavedFilter"));
    assert!(covers("table categories", "schema:Category"));
    assert!(covers("dependency:@types/*", "dependency:@types/node"));
    assert!(!covers("table:saved_filters", "table:saved_filters_log"));
    assert!(!covers("column:users", "schema:users"));
    assert!(!covers("service:redis", "dependency:redis"));
    assert!("tabel:x".parse::<Change>().unwrap_err().contains("write KIND:NAME"));
}

#[test]
fn an_approval_names_a_kind_only_if_it_says_nothing_more() {
    assert_eq!(Kind::named("any new runtime dependency"), [Kind::Dependency]);
    assert_eq!(Kind::named("API contract change"), [Kind::Api]);
    assert_eq!(Kind::named("schema_change"), [Kind::Table, Kind::Schema, Kind::Column]);
    assert_eq!(Kind::named("a dependency with a GPL licence"), []);
}

#[test]
fn answers_classify() {
    assert_eq!(Type::classify(&[true, true]), Type::BugFix);
    assert_eq!(Type::classify(&[false, false, true]), Type::BlockingIssue);
    assert_eq!(Type::classify(&[true, false, false, true]), Type::ArchitecturalChange);
    assert_eq!(Type::classify(&[false, false, false, false, true]), Type::Uncertain);
    assert_eq!(Type::classify(&[false; 4]), Type::Noted);
}

#[test]
fn a_location_is_a_path_and_lines() {
    for (text, lines) in [
        ("./a/b.ts", None),
        ("a\\b.ts:9:4", Some((9, 9))),
        ("a/b.ts#L9-L21", Some((9, 21))),
        ("a/b.ts:run", None),
    ] {
        assert_eq!(Place::parse(text), Place { path: "a/b.ts".into(), lines });
    }
    assert!(Place::parse("a/").holds("a/b.ts") && !Place::parse("a").holds("ab.ts"));
}
