//! Completions and man pages, which are made from the command line's own definition.

use crate::support::Scratch;

#[test]
fn bash_completes_commands_flags_and_values() {
    let folder = Scratch::empty();
    let complete = |words: &str| {
        let call = r#"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _rulekeep rulekeep "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}""#;
        let script = format!(
            r#"eval "$(rulekeep completions bash)"; COMP_WORDS=({words}); {call}; echo "${{COMPREPLY[*]}}""#
        );
        folder.sh(&script).exits(0).stdout
    };
    assert_eq!(complete("rulekeep aud"), "audit\n");
    assert_eq!(complete("rulekeep audit --pol"), "--policy\n");
    assert_eq!(complete("rulekeep import --host co"), "codex\n");
    for shell in ["zsh", "fish", "elvish", "powershell"] {
        folder.rulekeep(&["completions", shell]).exits(0).says("older-than");
    }
}

#[test]
fn every_command_that_the_man_page_lists_has_a_page() {
    let folder = Scratch::empty();
    let main = folder.rulekeep(&["man"]).exits(0);
    main.says(".TH rulekeep 1").says("Exit codes");
    folder.rulekeep(&["man", "--out", "man1"]).exits(0);
    let listed: Vec<_> = main.stdout.lines().filter_map(|line| line.strip_suffix("(1)")).collect();
    assert!(listed.len() > 20, "{listed:?}");
    for name in listed {
        assert!(folder.read(&format!("man1/{}.1", name.replace('\\', ""))).contains(".SH SYNOPSIS"));
    }
}
