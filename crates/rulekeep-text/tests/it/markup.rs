//! Markup is built from pieces here, and a failure names a case by its number, never by its text.

use rulekeep_text::{Class, printable};

use crate::class;

/// The name between the delimiters and their mirror images.
fn wrap(delimiters: &[char], name: &str) -> String {
    let mirror = |&c: &char| match c {
        '<' => '>',
        '[' => ']',
        '\u{FF1C}' => '\u{FF1E}',
        _ => c,
    };
    delimiters.iter().copied().chain(name.chars()).chain(delimiters.iter().rev().map(mirror)).collect()
}

pub fn samples() -> Vec<String> {
    let barred =
        ["im_start", "endoftext", "eot_id", "system", "START_OF_TURN_TOKEN", "unheard_of", " im_end "];
    let mut all: Vec<String> = barred.iter().map(|name| wrap(&['<', '|'], name)).collect();
    all.push(wrap(&['<', '\u{FF5C}'], "begin\u{2581}of\u{2581}sentence"));
    all.push(wrap(&['\u{FF1C}', '\u{FF5C}'], "im_start"));
    all.extend(
        ["start_of_turn", "/think", "tool_call", "/system", "seed:bos"].map(|name| wrap(&['<'], name)),
    );
    all.extend(
        [['|'.into(), "turn".to_owned()], ["turn".into(), '|'.into()]].map(|p| wrap(&['<'], &p.concat())),
    );
    all.extend(["SYS", "/SYS"].map(|name| wrap(&['<', '<'], name)));
    all.extend(["INST", "/INST", "/inst", "TOOL_CALLS", "gMASK"].map(|name| wrap(&['['], name)));
    all.push(["\n", "\n", "Human", ":"].concat());
    all
}

#[test]
fn the_common_families_are_refused_and_never_echoed() {
    for (number, sample) in samples().iter().enumerate() {
        let text = format!("note{sample}more");
        assert!(class(&text) == Some(Class::Markup), "sample {number}");
        assert!(printable(&text).replace('\n', "") == "note[template markup]more", "sample {number}");
    }
}

#[test]
fn an_invisible_character_does_not_disguise_markup() {
    let text = wrap(&['<', '|'], "im_\u{200B}start");
    assert!(class(&text) == Some(Class::Markup));
    assert!(printable(&text) == "[template markup]");
}

#[test]
fn code_passes() {
    let generic = format!("Box{}", wrap(&['<'], "Think"));
    for text in [
        "Vec<Option<String>> and Res<System>",
        &generic,
        "parser <|> other",
        "f <| x |> g",
        "build --target <system> as <user>",
        "<s>struck</s> <div class=\"a\"><br/>",
        "cat <<EOF >>log",
        "table[inst] = [INFO] [x](y)",
        "a < b || c > d",
        "Human: a note on who reviews",
    ] {
        assert!(class(text).is_none(), "{}", printable(text));
    }
}
