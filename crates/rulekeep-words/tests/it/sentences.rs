use rulekeep_words::{Context, Origin, Tree, Why, compile};

use crate::{summary, tree, tree_of};

#[test]
fn every_message_of_the_table_compiles_to_what_it_says() {
    check_table(include_str!("sentences.txt"), Origin::Chat);
}

#[test]
fn every_passage_of_a_file_compiles_to_what_it_says() {
    check_table(include_str!("passages.txt"), Origin::File);
}

/// Each pair of lines is a text, with `\n` for its line breaks, and what it must compile to.
fn check_table(table: &str, origin: Origin) {
    let tree = tree();
    let lines: Vec<_> = table.lines().filter(|line| !line.is_empty() && !line.starts_with("// ")).collect();
    let wrong = |[text, wanted]: &[&str; 2]| {
        let found = summary(&compile(&text.replace("\\n", "\n"), &Context::new(&tree, origin)));
        (found != wanted.trim_start())
            .then(|| format!("{text}\n  wanted: {}\n   found: {found}", wanted.trim_start()))
    };
    let wrong: Vec<_> = lines.as_chunks().0.iter().filter_map(wrong).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn names_are_resolved_to_the_paths_that_the_repository_has() {
    let tree = tree_of(
        "a/migrations/1.py b/migrations/1.py web/[id]/page.tsx web/x.test.ts spec/a_spec.rb docs/README.md README.md",
    );
    let compiled = |text| summary(&compile(text, &Context::new(&tree, Origin::Typed)));
    assert_eq!(
        compiled("Keep out of the migrations folder"),
        "no changes to a/migrations/**, b/migrations/**"
    );
    assert_eq!(compiled("Leave the tests alone"), "no changes to spec/**, *.test.*");
    assert_eq!(compiled("Don't edit `[id]/page.tsx`"), r"no changes to web/\[id\]/page.tsx");
    assert_eq!(compiled("Don't edit readme.md"), "no changes to /README.md");
    assert_eq!(compiled("Don't edit generated files"), "pinned");
    assert_eq!(compiled("Don't touch the frontend"), "pinned");
}

#[test]
fn the_files_are_not_listed_for_a_message_that_names_none() {
    let tree = Tree::new("/repo", || panic!("the files were listed"));
    let message = "I don't know why the login fails. Can you look, and fix it if it is easy? Don't push. \
        It only fails when `normalize()` in app/auth.py trims the input before it is hashed.";
    assert_eq!(summary(&compile(message, &Context::new(&tree, Origin::Chat))), "no `git push`");
}

#[test]
fn a_rule_keeps_its_sentence_its_line_and_its_key_words() {
    let text = "Intro.\n\n## Never\n\n- Edit **anything**\n  in `dist/`\n- Break the build\n\n`src/index.ts` is generated. Do not edit it.";
    let found = compile(text, &Context::new(&tree(), Origin::File));
    let seen: Vec<_> = found
        .iter()
        .map(|found| (found.line, &*found.rule.id, &*found.rule.text, found.rule.keywords.join(" ")))
        .collect();
    assert_eq!(
        seen,
        [
            (5, "no-edit-dist", "Never: Edit anything in `dist/`", "dist".to_owned()),
            (7, "break-build", "Never: Break the build", "break".to_owned()),
            (
                9,
                "no-edit-src-index-ts",
                "`src/index.ts` is generated. Do not edit it.",
                "src/index.ts".to_owned()
            ),
        ]
    );
}

#[test]
fn a_proposal_says_why_it_is_not_wholly_enforced() {
    let why = |text| {
        let found = compile(text, &Context::new(&tree(), Origin::Typed));
        (found[0].rule.check.is_some(), found[0].unchecked)
    };
    assert_eq!(why("Don't push on Fridays."), (false, Some(Why::NotUnderstood)));
    assert_eq!(why("Don't push while CI is red."), (false, Some(Why::Conditional)));
    assert_eq!(why("Never force-push, rebase or gloat."), (true, Some(Why::NotUnderstood)));
    assert_eq!(why("Never force-push."), (true, None));
}
