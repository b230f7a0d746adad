use rulekeep_text::memory::{Entries, Limits, Pick, Refusal};
use rulekeep_text::{Class, Mode};

const LIMITS: Limits = Limits { size: 20, mode: Mode::Normal };

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let entries = Entries::parse("one\nmore\n§\nsee § 2\n");
    assert_eq!(entries.as_slice(), ["one\nmore", "see § 2"]);
    assert_eq!(Entries::parse("\u{FEFF}§\r\none\r\nmore\r\n\r\n § \r\n§\r\nsee § 2"), entries);
    assert_eq!(entries.size(), 18);
}

#[test]
fn an_overflow_is_refused_and_nothing_is_cut() {
    let mut entries = Entries::parse("éééééééééé");
    assert_eq!(entries.add("12345678", LIMITS), Err(Refusal::Full { used: 10, needed: 21, limit: 20 }));
    assert_eq!(entries.add("1234567", LIMITS), Ok(true));
    assert_eq!(entries.add(" 1234567\n", LIMITS), Ok(false));
    assert_eq!(entries.render(), "éééééééééé\n§\n1234567\n");
}

#[test]
fn a_file_over_its_limit_can_shrink() {
    let mut entries = Entries::parse(&"x".repeat(40));
    assert_eq!(entries.replace(Pick::Holding("x"), &"y".repeat(30), LIMITS), Ok(()));
}

#[test]
fn an_entry_cannot_hold_a_separator() {
    for (text, line) in [("a\n§\nb", 2), ("§", 1), ("a\r\n\t§ \r\n", 2), ("a\n\u{A0}§", 2)] {
        assert_eq!(Entries::default().add(text, LIMITS), Err(Refusal::Separator { line }));
    }
    assert_eq!(Entries::default().add(" \n", LIMITS), Err(Refusal::Empty));
}

#[test]
fn an_entry_is_picked_by_a_unique_part() {
    let mut entries = Entries::parse("use tabs\n§\nuse tabs in Go\n§\nuse pnpm");
    assert_eq!(entries.remove(Pick::Holding("tabs")), Err(Refusal::Ambiguous(vec![1, 2])));
    for nothing in [Pick::Holding("yarn"), Pick::Holding(""), Pick::Number(0), Pick::Number(4)] {
        assert_eq!(entries.remove(nothing), Err(Refusal::NoMatch));
    }
    entries.remove(Pick::Holding("use tabs")).unwrap();
    entries.replace(Pick::Holding("pnpm"), "npm", LIMITS).unwrap();
    assert_eq!(entries.as_slice(), ["use tabs in Go", "npm"]);
}

#[test]
fn a_failing_entry_is_withheld_and_kept() {
    let mut entries = Entries::parse("a\u{200B}b");
    entries.add("fine", LIMITS).unwrap();
    let checked: Vec<_> = entries.checked(Mode::Normal).map(|entry| entry.map_err(|p| p.class)).collect();
    assert_eq!(checked, [Err(Class::Invisible), Ok("fine")]);
    assert_eq!(entries.render(), "a\u{200B}b\n§\nfine\n");
}
