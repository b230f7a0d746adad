//! Patches as git, diff and Codex write them.

use rulekeep_core::intent::Intent;
use rulekeep_shell::patch;

use crate::board::Board;

fn summary(text: &str) -> Vec<String> {
    let name = |name: Option<String>| name.unwrap_or("-".into());
    let each = patch::parse(text).into_iter().map(|file| {
        let arrow = if file.is_rename { "=>" } else { "->" };
        format!(
            "{} {arrow} {} +{:?} -{:?}",
            name(file.old),
            name(file.new),
            file.lines.added,
            file.lines.removed
        )
    });
    each.collect()
}

#[test]
fn a_patch_from_real_git_has_every_kind_of_change() {
    let board = Board::with(
        "printf -- '-- a\n++ b\n' > q.sql; git add -A; git commit -qm a
         printf -- '++ c\n' > q.sql; git mv README.md 'read me'; git rm -q docs/migrations.md; chmod +x Makefile; : > 'é x'
         git add -A; git commit -qm b; git format-patch -1 --stdout > ../p",
    );
    let text = std::fs::read_to_string(board.home().join("p")).unwrap();
    let expected = [
        "a/Makefile -> b/Makefile +[] -[]",
        r##"a/docs/migrations.md -> - +[] -["# Migrations"]"##,
        r#"a/q.sql -> b/q.sql +["++ c"] -["-- a", "++ b"]"#,
        "a/README.md => b/read me +[] -[]",
        "- -> b/é x +[] -[]",
    ];
    assert_eq!(summary(&text), expected);
    assert_eq!(summary(&format!("\u{feff}{}", text.replace('\n', "\r\n"))), expected);
}

#[test]
fn a_miscounted_hunk_hides_no_file_and_no_line() {
    let text = "--- a\t2020-01-01\n+++ a\n@@ -1,9 +1,9 @@\n-x\n--- b\n+++ b\n@@ -1 +1 @@\n-y\n+z\n+w\n";
    assert_eq!(summary(text), [r#"a -> a +[] -["x"]"#, r#"b -> b +["z", "w"] -["y"]"#]);
}

#[test]
fn a_codex_patch_touches_both_ends_of_a_move() {
    let text = "*** Begin Patch\n*** Add File: a\n+x\n  *** Delete File: /b\n*** Update File: c\n*** Move to: d\n@@\n \
                *** Delete File: context\n-y\n+z\n*** End Patch";
    let shown = patch::apply_patch(text, "/r".as_ref()).into_iter().map(|intent| match intent {
        Intent::File(file) => format!("{:?} {} {:?}", file.touch, file.path.display(), file.content),
        other => panic!("{other:?}"),
    });
    let moved = r#"Write /r/d Some(Patch(Lines { added: ["z"], removed: ["y"] }))"#;
    assert_eq!(
        shown.collect::<Vec<_>>(),
        [r#"Write /r/a Some(Whole("x\n"))"#, "Remove /b None", moved, "Remove /r/c None"]
    );
    assert!(matches!(patch::apply_patch("nothing", "/r".as_ref())[..], [Intent::Unknown(_)]));
}
