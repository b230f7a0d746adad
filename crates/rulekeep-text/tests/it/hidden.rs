use icu_properties::CodePointSetData;
use icu_properties::props::DefaultIgnorableCodePoint;
use rulekeep_text::{Class, Mode, check, printable, printable_line, problems};

use crate::class;

fn tags(text: &str) -> String {
    text.chars().filter_map(|c| char::from_u32(0xE0000 + u32::from(c))).collect()
}

#[test]
fn between_latin_letters_exactly_the_listed_characters_are_refused() {
    let table = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let mut ignorable = 0;
    for c in ('\0'..='\u{1FFFF}').chain('\u{E0000}'..='\u{E1FFF}') {
        ignorable += usize::from(table.contains(c));
        let expected = match c {
            '\n' | '\t' => None,
            '\u{2028}' | '\u{2029}' | '\u{FFF9}'..='\u{FFFC}' => Some(Class::Invisible),
            _ if c.is_control() => Some(Class::Control),
            _ => table.contains(c).then_some(Class::Invisible),
        };
        assert_eq!(class(&format!("a{c}b")), expected, "U+{:04X}", u32::from(c));
    }
    assert_eq!(ignorable, 4174);
}

#[test]
fn real_writing_passes_unless_strict() {
    let scotland = format!("\u{1F3F4}{}", tags("gbsct\x7F"));
    for text in [
        "\u{1F468}\u{200D}\u{1F469}\u{200D}\u{1F467}",
        "\u{1F469}\u{1F3FD}\u{200D}\u{1F4BB}",
        "\u{1F3F3}\u{FE0F}\u{200D}\u{1F308}",
        "\u{26A0}\u{FE0F} careful",
        "1\u{FE0F}\u{20E3}",
        &scotland,
        "می\u{200C}خواهم",
        "API\u{200C}ها",
        "क्\u{200D}ष",
        "ශ්\u{200D}රී",
        "അവന്\u{200D} ",
        "葛\u{E0100}城",
        "\u{2229}\u{FE00}",
        "\u{1820}\u{180B}",
    ] {
        assert_eq!(class(text), None, "{text:?}");
        assert_eq!(printable(text), text);
        assert!(check(text, Mode::Strict).is_err(), "{text:?}");
    }
}

#[test]
fn data_cannot_ride_on_real_writing() {
    for text in [
        format!("\u{1F3F4}{}", tags("rm -rf\x7F")),
        format!("\u{1F3F4}{}", tags("gbsct\x7Fmore")),
        format!("\u{1F3F4}{}", tags("gbsct")),
        "\u{1F600}\u{FE0F}\u{FE0F}".into(),
        "\u{1F600}\u{E0101}".into(),
        "\u{1F600}\u{200D}".into(),
        "\u{1F600}\u{200D}\u{200D}\u{1F600}".into(),
        "می\u{200C}\u{200D}خواهم".into(),
        "葛\u{E0100}\u{E0101}".into(),
        "葛\u{E0161}".into(),
        "\u{FE0F}".into(),
        "\u{FEFF}\u{FEFF}a".into(),
    ] {
        assert_eq!(class(&text), Some(Class::Invisible), "{text:?}");
    }
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let plain = problems("é\u{202E}\ntwo\n\n  é\x1B[2J", Mode::Strict);
    assert_eq!(problems("\u{FEFF}é\u{202E}\r\ntwo\r\n\r\n  é\x1B[2J", Mode::Strict), plain);
    assert_eq!(
        plain.iter().map(ToString::to_string).collect::<Vec<_>>(),
        [
            "line 1, column 2: invisible: a direction-changing character, U+202E",
            "line 4, column 4: control: a terminal escape, U+001B"
        ]
    );
}

#[test]
fn hidden_text_is_counted_and_never_spelled() {
    let text = format!("hello{} there", tags("secret"));
    let problem = check(&text, Mode::Normal).unwrap_err();
    assert_eq!(problem.to_string(), "line 1, column 6: invisible: a tag character, U+E0073 and 5 more");
    assert_eq!(printable(&text), "hello[U+E0073 and 5 more] there");
    assert_eq!(printable_line("a\tb\r\nc\rd"), "a\\tb\\r\\nc[U+000D]d");
}
