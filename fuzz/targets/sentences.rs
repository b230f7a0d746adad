//! Any text compiles without a panic, into rules that a policy file can hold.
#![no_main]

use rulekeep_words::chat::Chat;
use rulekeep_words::instructions::Instructions;
use rulekeep_words::{Context, Origin, Tree, compile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let tree = Tree::new("/r", || {
        ["README.md", "app/api.py", "migrations/0001.py", "tests/test_api.py"].map(String::from).into()
    });
    let file = Instructions::new("app/AGENTS.md", text);
    for context in [Context::new(&tree, Origin::Typed), file.context(&tree)] {
        if let Some(proposal) = compile(text, &context).into_iter().next() {
            let written = rulekeep_words::policy_text::append(b"version: 1\nrules:\n", &[proposal.rule]);
            assert!(written.is_ok(), "{written:?}");
        }
    }
    let mut chat = Chat::default();
    for message in text.splitn(3, "\n\n") {
        chat.hear(message, &tree, &[]);
    }
});
