//! The compiler through its public interface.
#![cfg(test)]

mod chat;
mod instructions;
mod model;
mod patterns;
mod policy_text;
mod robustness;
mod sentences;

use rulekeep_words::{Proposal, Tree, describe};

const FILES: &str = ".github/workflows/ci.yml CHANGELOG.md Makefile README.md app/api.py app/migrations_helper.py \
    app/serializers.py app/templates/list.html billing/a.py docs/migrations.md frontend/main.ts migrations/0001_init.py \
    migrations/0002_tags.py migrations_old/notes.txt package-lock.json package.json scripts/generate.py scripts/generate.sh \
    src/generated/api.ts src/index.ts tests/test_api.py";

fn tree_of(files: &'static str) -> Tree {
    Tree::new("/repo", move || files.split_whitespace().map(String::from).collect())
}

fn tree() -> Tree {
    tree_of(FILES)
}

/// What the proposals enforce, in one line.
fn summary(proposals: &[Proposal]) -> String {
    let one = |proposal: &Proposal| {
        if proposal.rule.check.is_some() { describe(&proposal.rule) } else { "pinned".into() }
    };
    if proposals.is_empty() {
        "nothing".into()
    } else {
        proposals.iter().map(one).collect::<Vec<_>>().join(" + ")
    }
}
