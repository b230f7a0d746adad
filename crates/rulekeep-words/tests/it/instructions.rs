use rulekeep_words::compile;
use rulekeep_words::instructions::{Instructions, is_instruction_file};

use crate::{summary, tree_of};

fn import(path: &str, text: &str) -> String {
    let tree = tree_of("gen/a.ts web/gen/a.ts web/tests/a.ts web/src/a.ts tests/a.py shared/types/a.ts");
    let file = Instructions::new(path, text);
    summary(&compile(&file.body, &file.context(&tree)))
}

#[test]
fn a_nested_file_speaks_for_its_folder() {
    for (text, wanted) in [
        ("Never edit `gen/`.", "no changes to web/gen/** by hand"),
        ("Never edit `web/gen/`.", "no changes to web/gen/** by hand"),
        ("Never edit `shared/types/`.", "no changes to shared/types/**"),
        ("Leave the tests alone.", "no changes to web/tests/**"),
        ("Do not edit `*.css` files.", "no changes to web/**/*.css"),
        ("Do not edit anything in this directory.", "no changes to web/**"),
        ("Only edit `src/`.", "no changes to web/** except web/src/**"),
        (
            "Run `pnpm lint` before committing.",
            "`pnpm lint` must pass before a commit after changes to web/**",
        ),
        ("Never force-push.", "no `git push --force`"),
        ("Use `pnpm`, not `npm`.", "pinned"),
    ] {
        assert_eq!(import("web/AGENTS.md", text), wanted, "{text}");
        assert_eq!(import("web/.cursor/rules/a.mdc", text), wanted, "{text}");
    }
    for path in
        [".github/copilot-instructions.md", ".claude/CLAUDE.md", ".junie/rules/AGENTS.md", "docs/rules.md"]
    {
        assert_eq!(import(path, "Never edit `gen/`."), "no changes to gen/** by hand", "{path}");
    }
}

#[test]
fn front_matter_makes_no_rule_and_limits_those_below_it() {
    let wanted = "`make lint` must pass before finishing after changes to *.{ts,tsx}, web/**";
    for head in [
        "globs: *.{ts,tsx},web/**",
        "applyTo: '*.{ts,tsx}, web/**'",
        "paths:\n  - \"*.{ts,tsx}\"\n  - web/**",
    ] {
        let text =
            format!("---\ndescription: Never edit gen/\n{head}\n---\nRun `make lint` before you finish.");
        assert_eq!(import(".cursor/rules/a.mdc", &text), wanted, "{head}");
    }
}

#[test]
fn a_file_has_call_outs_and_wrapped_lines_and_no_blanket_rules() {
    assert_eq!(import("AGENTS.md", "> **Warning:** never\n> force-push."), "no `git push --force`");
    assert_eq!(import("AGENTS.md", "- Never run `make gen`\n  while the server is up."), "pinned");
    assert_eq!(import("AGENTS.md", "Just review it, no edits."), "no changes to any file");
    assert_eq!(import("AGENTS.md", "Fix every file except the ones in tests/."), "no changes to tests/**");
    assert_eq!(import("AGENTS.md", "## Reviewing\nDo not modify any files."), "pinned");
    assert_eq!(
        import("AGENTS.md", "<!--\nNever push.\n-->\n\n    Never commit.\n\n~~~\nNever rebase.\n~~~"),
        "nothing"
    );
    assert_eq!(import("AGENTS.md", "Never edit `tests/`. Exception: flaky ones."), "pinned");
    let checklist =
        "Before committing, run:\n\n```sh\n# fast\nmake lint  # style\nmake test\ngit commit\n```";
    assert_eq!(
        import("AGENTS.md", checklist),
        "`make lint` must pass before a commit + `make test` must pass before a commit"
    );
}

#[test]
fn instruction_files_are_known_by_name_and_place() {
    for path in [
        "AGENTS.md",
        "a/CLAUDE.md",
        "GEMINI.md",
        ".cursorrules",
        ".cursor/rules/a/b.mdc",
        ".github/instructions/a.instructions.md",
    ] {
        assert!(is_instruction_file(path), "{path}");
    }
    for path in ["README.md", "node_modules/a/AGENTS.md", "tests/fixtures/CLAUDE.md", ".cursor/rules/a.json"]
    {
        assert!(!is_instruction_file(path), "{path}");
    }
}
