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
