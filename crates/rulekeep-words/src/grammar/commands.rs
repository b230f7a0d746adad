//! Commands, in code spans or spelled out in running text.

use rulekeep_core::command::Pattern;

use super::programs::{is_program, verifies};
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// Whether the verb before a code span says that it is a command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verb {
    /// "run": any name will do.
    Run,
    /// "use", or no verb: `fetch` may be a function, so the program must be a known one.
    Use,
}

/// Reads a list of commands.
pub fn commands(at: &mut Cursor, verb: Verb) -> Option<Vec<String>> {
    at.eat(p!("[<the> [these|following] {command*|check*|script*|step*} : {:}] [both]"));
    let read = |at: &mut Cursor| {
        let found = command(at, verb)?;
        // "`make lint` (it is quick) and `make test`"
        at.attempt(|at| at.aside().filter(|inside| at.sees(p!("<and>")) && !inside.sees(p!("<condition>"))));
        Some(found)
    };
    // In "don't use `npm`, `pnpm` is faster" the second one starts a new clause.
    let mut is_first = true;
    let listed = at.list(|at| {
        let after_comma = !std::mem::take(&mut is_first) && at.follows(",");
        read(at).filter(|_| !(after_comma && at.sees(p!("is|are|has|does|will|works|instead|only"))))
    });
    listed.map(|lists| lists.concat())
}

/// Reads one command. A code span such as `a && b` holds several.
pub fn command(at: &mut Cursor, verb: Verb) -> Option<Vec<String>> {
    at.eat(p!("<the> {bare|raw|plain|direct|naked|full|root}"));
    let mut found = at.take(|token| in_span(token, verb)).or_else(|| at.attempt(|at| in_words(at, verb)))?;
    at.eat(p!("command*|script*|flag*|option*|argument*|cli|target|task|anything|shortcut*|setting*"));
    let flags = at.attempt(|at| {
        at.need(p!("with <the>"))?;
        let flags = at.list(|at| at.take(|token| is_flag(token.text).then_some(token.text)))?;
        at.eat(p!("flag*|option*"));
        Some(flags)
    });
    if let (Some(flags), [base]) = (flags, found.as_slice()) {
        found = flags.iter().map(|flag| format!("{base} {flag}")).collect();
    }
    found.iter().all(|text| Pattern::parse(text).is_ok()).then_some(found)
}

/// The commands in a code span.
pub fn in_span(token: &Token, verb: Verb) -> Option<Vec<String>> {
    if !matches!(token.kind, Kind::Code | Kind::Quote) {
        return None;
    }
    let verb = if token.kind == Kind::Quote { Verb::Use } else { verb };
    token.text.split("&&").map(|part| one_command(part, verb)).collect()
}

fn one_command(text: &str, verb: Verb) -> Option<String> {
    let is_placeholder = |word: &&str| {
        word.starts_with(['<', '[', '{', '$', '…'])
            || *word == "..."
            || word.contains("path/to/")
            || ["_NAME", "_PATH", "FILE"].iter().any(|end| word.ends_with(end))
    };
    let all: Vec<_> = text.trim().trim_start_matches("$ ").split_whitespace().collect();
    let mut words: Vec<_> = all.iter().copied().take_while(|word| !is_placeholder(word)).collect();
    let is_cut = words.len() < all.len();
    // Without the dashes, `git checkout --` would also be a change of branch.
    if words == ["git", "checkout", "--"] {
        words[2] = ".";
    }
    // Without its value an option would not run.
    words.pop_if(|last| *last == "--" || (is_cut && verb == Verb::Run && last.len() == 2 && is_flag(last)));
    match words.as_slice() {
        [flag] if is_flag(flag) => owner_of(flag),
        // Without its placeholder, `bun <file>` would ban every use of bun.
        [program] if all.len() > 1 && !is_script(program) && !(is_program(program) && verifies(program)) => {
            None
        }
        [program, rest @ ..] => {
            let is_name = program.starts_with(|c: char| c.is_ascii_lowercase())
                && program.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let has_subcommand = rest.first().is_some_and(|word| {
                p!("install|build|deploy|publish|push|kill|delete|destroy|migrate|reset|submit|decrypt
                     |flash|restart|upgrade")
                .has(word)
            });
            let sure = verb == Verb::Run || has_subcommand || rest.iter().any(|word| is_flag(word));
            let runnable =
                verb == Verb::Run && [".py", ".js", ".ts", ".rb"].iter().any(|end| program.ends_with(end));
            (is_program(program) || is_script(program) || runnable || (is_name && sure))
                .then(|| words.join(" "))
        }
        [] => None,
    }
}

/// "npm run build" with no backticks: a known program, and words up to the next piece of grammar.
fn in_words(at: &mut Cursor, verb: Verb) -> Option<Vec<String>> {
    let is_english =
        p!("make|go|just|find|cat|black|kill|node|python|docker|git|bash|next|rails|java|ruby|swift");
    let program = at.take(|token| {
        let runnable = verb == Verb::Run && token.text.ends_with(".py");
        let known = is_program(token.text) || is_script(token.text) || is_flag(token.text) || runnable;
        (token.kind == Kind::Word && known).then_some(token.text)
    })?;
    if is_flag(program) {
        return owner_of(program).map(|command| vec![command]);
    }
    let mut text = if is_script(program) { program.to_owned() } else { program.to_ascii_lowercase() };
    let is_grammar =
        p!("<and>|<in>|<condition>|<reason>|<everywhere>|<for-now>|<by-hand>|<consent>|on|for|to|with|at
         |as|by|but|not|never
         |instead|rather|over|is|are|was|has|must|should|need*|require*|pass*|exclusively|command*
         |first|then|now|the|a|an
         |it|this|that|anything|everything|locally|always|dont|do|script*|cli|via|through|against");
    let is_subcommand =
        p!("install|i|add|remove|run|test|build|publish|push|pull|commit|rebase|reset|merge|stash|checkout
         |clean|apply|destroy
         |delete|update|upgrade|compose|prune|system|exec|restore|switch|tag|dev|start|fmt|lint|check
         |migrate|deploy|rm|mv|revert|cherry-pick|fetch|clone");
    let mut words = 0;
    while words < 4 && !at.sees(is_grammar) {
        let is_argument =
            |word: &str| verb == Verb::Run || words > 0 || is_flag(word) || is_subcommand.has(word);
        let Some(word) =
            at.take(|token| (token.kind == Kind::Word && is_argument(token.text)).then_some(token.text))
        else {
            break;
        };
        text = format!("{text} {word}");
        words += 1;
    }
    let plain_english =
        is_english.has(program) && words == 0 && verb == Verb::Use && !at.sees(p!("command*"));
    // Agents run every command through a shell.
    let is_shell = words == 0 && p!("bash|sh").has(program);
    (!plain_english && !is_shell).then(|| vec![text])
}

/// The command that people mean when they name only its flag.
fn owner_of(flag: &str) -> Option<String> {
    let owner = match flag {
        "--no-verify" | "--no-gpg-sign" => "git",
        "--amend" => "git commit",
        "--hard" => "git reset",
        "--force" | "--force-with-lease" => "git push",
        _ if flag.starts_with("--") => "*",
        _ => return None,
    };
    Some(format!("{owner} {flag}"))
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-')
        && word.trim_start_matches('-').starts_with(char::is_alphabetic)
        && !word.contains(' ')
}

fn is_script(word: &str) -> bool {
    let name = word.rsplit('/').next().unwrap_or(word);
    let in_tool_folder = ["./", "bin/", "script/", "scripts/"].iter().any(|start| word.starts_with(start))
        || word.contains("/bin/");
    !name.is_empty()
        && !word.contains('*')
        && (word.ends_with(".sh") || word.ends_with(".ps1") || (in_tool_folder && !name.contains('.')))
}
