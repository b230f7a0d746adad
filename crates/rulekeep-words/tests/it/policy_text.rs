use rulekeep_core::policy::{Policy, Rule};
use rulekeep_words::policy_text::{EditError, append, remove};
use rulekeep_words::{Context, Origin, compile, pinned};

use crate::tree;

const ADDED: &str = "- id: no-git-push\n  text: Never push.\n  check:\n    command_forbidden: {commands: [git push]}\n  keywords: [push]\n";

fn rules() -> Vec<Rule> {
    vec![compile("Never push.", &Context::new(&tree(), Origin::Typed)).remove(0).rule]
}

fn appended(text: &str) -> String {
    String::from_utf8(append(text.as_bytes(), &rules()).unwrap()).unwrap()
}

#[test]
fn a_rule_goes_after_the_last_one_in_the_files_own_indentation() {
    // `@` marks where the rule must go, and the spaces before it how far it is indented.
    for layout in [
        "# top\nversion: 1\nrules:  # mine\n  # first\n  - id: a   # keep\n\n    text: |\n      # b\n  @\n# the contract\ncontract:\n  forbidden_files: [x]\n",
        "version: 1\nrules:\n- {id: a, text: b}\n@",
        "rules:\n    -\n      id: a\n      text: b\n    @version: 1\n",
        "version: 1\nrules:\n  @",
    ] {
        let (head, rest) = layout.split_once('@').unwrap();
        let start = head.trim_end_matches(' ');
        let rule: String = ADDED.lines().map(|line| format!("{}{line}\n", &head[start.len()..])).collect();
        assert_eq!(appended(&format!("{start}{rest}")), format!("{start}{rule}{rest}"));
    }
}

#[test]
fn other_layouts_take_a_rule_too_and_keep_their_comments() {
    for text in [
        "",
        "version: 1 # kept",
        "version: 1\nrules: [] # kept\n",
        "---\nversion: 1 # kept\n...\n",
        "version: 1\nrules: [{id: a, text: \"it's ]\"}] # kept\n",
        "{\"version\": 1, \"rules\": [{\"id\": \"a\", \"text\": \"b\"}]}",
        "{\"version\": 1}",
    ] {
        let edited = appended(text);
        assert_eq!(Policy::parse("x", edited.as_bytes()).unwrap().rules.last(), rules().last(), "{edited}");
        assert_eq!(edited.contains("# kept"), text.contains("# kept"));
    }
}

#[test]
fn line_ends_and_encoding_are_kept() {
    let (before, after) = ("version: 1\nrules:\n", appended("version: 1\nrules:\n"));
    let forms: [fn(&str) -> Vec<u8>; 2] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        |text| {
            format!("\u{feff}{}", text.replace('\n', "\r\n"))
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
    ];
    for form in forms {
        assert_eq!(append(&form(before), &rules()).unwrap(), form(&after));
    }
}

#[test]
fn any_text_is_read_back_as_it_was() {
    for text in [
        "no",
        "a: b # c",
        "*.env",
        "it's \"so\" \\",
        "two\nlines",
        "1e3",
        "ünï\u{2028}\u{85}",
        "- [x] {y}",
        "a - b",
    ] {
        let bytes = append(b"", &[pinned(text)]).unwrap();
        assert_eq!(Policy::parse("x", &bytes).unwrap().rules[0].text, text);
    }
}

#[test]
fn lifting_takes_out_one_rule_and_nothing_else() {
    let text =
        "version: 1\nrules:\n  # about a\n  - id: a\n    text: b\n\n  # about c\n  - id: c\n    text: d\n";
    let (rest, rule) = remove(text.as_bytes(), "a").unwrap();
    assert_eq!(
        (str::from_utf8(&rest).unwrap(), &*rule.text),
        (&*text.replace("  - id: a\n    text: b\n", ""), "b")
    );
    let empty = remove(&rest, "c").unwrap().0;
    assert_eq!(Policy::parse("x", &append(&empty, &rules()).unwrap()).unwrap().rules, rules());
    assert!(matches!(remove(text.as_bytes(), "z"), Err(EditError::NoSuchRule(_))));
    assert!(matches!(remove(b"version: 1\nrules: [{id: a, text: b}]", "a"), Err(EditError::Layout(_))));
    assert!(matches!(append(b"rules: [", &rules()), Err(EditError::Broken(_))));
}
