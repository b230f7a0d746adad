use crate::support::Scratch;

#[test]
fn help_is_grouped_and_has_examples() {
    let help = Scratch::empty().rulekeep(&["--help"]).exits(0);
    help.says("Rules and tasks:").says("Examples:").never_says("\u{1b}[");
}

#[test]
fn an_unknown_command_exits_with_2() {
    Scratch::empty().rulekeep(&["stauts"]).exits(2).says("status");
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let repo = Scratch::taskboard(crate::support::NO_MIGRATIONS);
    for args in [
        &["--help"][..],
        &["status"],
        &["status", "--format", "json"],
        &["check"],
        &["schema"],
        &["man"],
        &["completions", "bash"],
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let done = repo.command("rulekeep").args(args).stdout(writer).output().unwrap();
        assert!(done.status.success() && done.stderr.is_empty(), "{args:?}: {done:?}");
    }
}

#[test]
fn colour_is_for_terminals_and_heeds_no_color() {
    let repo = Scratch::taskboard(crate::support::NO_MIGRATIONS);
    repo.sh("CLICOLOR_FORCE=1 rulekeep").says("\u{1b}[1mRules");
    repo.sh("CLICOLOR_FORCE=1 NO_COLOR=1 rulekeep; rulekeep").says("Next:").never_says("\u{1b}");
}
