use rulekeep_words::chat::Chat;
use rulekeep_words::{Context, Origin, compile};

use crate::{summary, tree};

const TABLE: &str = include_str!("sentences.txt");

#[test]
fn shuffled_and_cut_text_never_panics_and_yields_only_valid_rules() {
    let (mut random, tree) = (fastrand::Rng::with_seed(5), tree());
    let noise = [
        "\n", "\n- ", "\n| ", "\n## ", "`", "**", "(", ")", ":", "é", "’", "—", "\"", "\n```\n", "<a>", "\\",
        "[", "{",
    ];
    let passages = include_str!("passages.txt").replace("\\n", "\n");
    let words: Vec<_> = TABLE.split_whitespace().chain(passages.split(' ')).collect();
    for round in 0..1500 {
        let mut text = String::new();
        for _ in 0..random.usize(1..6) {
            text += &words[random.usize(..words.len() - 9)..][..random.usize(1..9)].join(" ");
            text.truncate(text.floor_char_boundary(text.len().saturating_sub(random.usize(..2))));
            text += if random.bool() { " " } else { noise[random.usize(..noise.len())] };
        }
        let context = Context {
            folder: ["", "app/"][round % 2],
            ..Context::new(&tree, [Origin::Chat, Origin::Typed, Origin::File][round % 3])
        };
        for proposal in compile(&text, &context) {
            assert!(proposal.rule.validate().is_ok(), "{text:?}");
        }
        Chat::default().hear(&text, &tree, &[]);
    }
}

#[test]
fn endless_lists_and_nesting_do_not_exhaust_the_stack() {
    for piece in ["files in ", "(", "0,", "`a/`, ", "except ", "<a>/", "the ", "\n  - a:"] {
        compile(&format!("Never edit {}", piece.repeat(3000)), &Context::new(&tree(), Origin::Chat));
    }
    let long = format!("{} but don't push", "word ".repeat(5000));
    assert!(compile(&format!("Fix {long}"), &Context::new(&tree(), Origin::Chat))[0].rule.text.len() < 100);
}

#[test]
fn no_sentence_makes_a_rule_inside_a_code_block_or_a_quotation() {
    let tree = tree();
    for line in
        TABLE.lines().filter(|line| !line.starts_with("  ") && !line.contains("\\n") && !line.contains('"'))
    {
        for text in [
            format!("```\n{line}\n```"),
            format!("> {line}"),
            format!("She wrote \"{line}\" there."),
            format!("The ticket says:\n{line}"),
        ] {
            assert_eq!(summary(&compile(&text, &Context::new(&tree, Origin::Chat))), "nothing", "{text}");
        }
    }
}
