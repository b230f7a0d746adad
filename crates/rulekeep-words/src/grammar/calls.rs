//! Deeds that call something: a command, a tool, a host, or the user.

use super::Scene;
use super::commands::{Verb, command, commands};
use super::deeds::{Deed, Run};
use super::idioms::{IDIOMS, Means};
use super::literals::literal;
use crate::Origin;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;
use crate::text::token::{Kind, Token};

/// "force-push to main", "new dependencies"
pub fn idiom(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("<the> [direct|directly]"));
    let is_direct = at.follows_word(p!("direct|directly"));
    if at.eat(p!("work~|develop~|make~ changes|(do~|perform~) [any] work")) {
        return Some(vec![Deed::Run(Run {
            commands: vec!["git commit".to_owned()],
            branches: branches(at)?,
            ..Run::default()
        })]);
    }
    let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    let from = *at;
    let means = at.choose(IDIOMS)?;
    (!has_object_elsewhere(from, *at, scene)).then_some(())?;
    Some(vec![match means {
        Means::Commands(commands) => {
            // "skip the hooks with `--no-verify`" says the same thing twice.
            at.attempt(|at| at.need(p!("with|using|via|by passing")).and_then(|()| command(at, Verb::Use)));
            // "Never push directly" means without a pull request.
            let skips_review = (is_direct || at.sees(p!("directly")))
                && ["git push", "git commit", "git merge"].contains(&commands[0]);
            let mut commands: Vec<_> = owned(commands);
            // "rewrite history (`git reset --hard`, …)"
            let examples =
                { *at }.aside().filter(|inside| inside.peek().is_some_and(|first| first.kind == Kind::Code));
            let more = examples
                .and_then(|mut inside| self::commands(&mut inside, Verb::Use).filter(|_| inside.at_pause()));
            let is_kind = commands.len() > 2;
            commands.extend(
                more.into_iter()
                    .flatten()
                    .filter(|more| is_kind && more.contains(' ') && !commands.contains(more))
                    .collect::<Vec<_>>(),
            );
            Deed::Run(with_branches(at, commands, skips_review))
        }
        Means::Tools(tools) => Deed::Tools(owned(tools)),
        Means::NewDependencies => {
            at.eat(p!("to (the|this) (project|repo|repository)
                 |to (package.json|cargo.toml|pyproject.toml|go.mod)|not listed [here|above|below]
                 |(that|which) (isnt|arent|(is|are) not) [already] (listed|declared|installed|used) [here
                 |above|below]"));
            Deed::Depend
        }
        Means::Network => {
            let except = at.attempt(|at| {
                at.need(p!("[,] (except|other than|apart from) [for|to]")).and_then(|()| hosts(at))
            });
            Deed::Connect { hosts: Vec::new(), except: except.unwrap_or_default() }
        }
    }])
}

/// "Do not commit:" and "`.env` (never commit)" are about some files, not about committing.
fn has_object_elsewhere(from: Cursor, after: Cursor, scene: Scene) -> bool {
    let words = after.since(from);
    if p!("(commit|push) [it|this|that]").longest(words) != Some(words.len()) || !after.at_pause() {
        return false;
    }
    let names_files = |token: &Token| literal(token, scene.context).is_some();
    let is_mentioned = || {
        from.behind().iter().any(names_files)
            || p!("secret*|key*|token*|credential*|password*|lock_file*|files").occurs_in(from.behind())
    };
    match scene.context.origin {
        _ if after.sees(p!(":")) => true,
        Origin::File => words.len() > 1 || is_mentioned(),
        _ => after.sees(p!("»")) && is_mentioned(),
    }
}

/// "add `Co-Authored-By:` lines", "add yourself as a co-author", "mention Claude in commit messages"
pub fn attribution(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    let has_verb = at.eat(p!("add~|include~|append~|put~|use~|list~|mention~|credit~"));
    at.aside();
    let words = at.skip_until(p!("<condition>|<consent>"));
    let is_trailer = |token: &Token| {
        let text = token.text.to_ascii_lowercase();
        text.starts_with("co-author") || (text.contains("generated with") && text.contains("claude"))
    };
    let is_credit = p!("attribution*").occurs_in(words)
        || (has_verb && Cursor::new(words, 0).sees(p!("claude|anthropic")));
    let near_start = &words[..words.len().min(if has_verb { 8 } else { 3 })];
    (near_start.iter().any(is_trailer) || (is_credit && at.is_near(p!("commit*")))).then_some(())?;
    let trailers = ["Co-Authored-By", "Co-authored-by", "Generated with*Claude"];
    Some(vec![Deed::run(trailers.map(|trailer| format!("git commit -m '*{trailer}*'")).into())])
}

fn with_branches(at: &mut Cursor, commands: Vec<String>, skips_review: bool) -> Run {
    let is_git = commands.iter().any(|command| command.starts_with("git "));
    let branches = at
        .attempt(|at| branches(at).filter(|_| is_git))
        .or_else(|| skips_review.then(default_branches))
        .unwrap_or_default();
    Run { commands, branches, ..Run::default() }
}

/// The usual names of the branch that pull requests go to.
pub fn default_branches() -> Vec<String> {
    vec!["main".to_owned(), "master".to_owned()]
}

/// "directly to `main` or master"
fn branches(at: &mut Cursor) -> Option<Vec<String>> {
    at.eat(p!("directly|straight"));
    let after_preposition = at.eat(p!("to|on|onto|into"));
    let names = at.list(|at| {
        at.eat(p!("the|a"));
        if at.eat(p!("default branch|main/master|master/main")) {
            return Some(default_branches());
        }
        let token = at.take(Some)?;
        let name = token.text.trim_start_matches("origin/");
        let is_usual =
            p!("main|master|develop|dev|development|trunk|production|prod|staging|release|stable").has(name);
        let is_named = at.eat(p!("branch*")) && token.kind == Kind::Code;
        let is_family = after_preposition && token.kind == Kind::Code && name.starts_with("release");
        (is_usual || is_named || is_family).then(|| vec![name.to_ascii_lowercase()])
    });
    names.map(|names| names.concat())
}

/// "run `npm publish`", or the command alone.
pub fn run(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let verb = at
        .choose(&[
            (p!("run~|execute~|invoke~|launch~|kick~ off"), Verb::Run),
            (p!("use~|call~|do~|pass~|start~|use of|perform~|substitute~|hand_run~"), Verb::Use),
        ])
        .copied()
        .unwrap_or(Verb::Use);
    // "commit with `--no-verify`"
    at.eat(p!("(commit~|push~|deploy~|install~ [packages|dependencies|things]
         |bypass~ [it|them|branch protection]) (with|using|via) [e.g.]"));
    // "Bare" leaves room for the same tool through the project's runner.
    let is_bare = at.sees(p!("bare|naked"));
    let found = commands(at, verb)?;
    let runner = [("uv.lock", "uv run"), ("poetry.lock", "poetry run")]
        .into_iter()
        .find(|(lock, _)| is_bare && !scene.context.tree.ending_in(lock).is_empty());
    let instead = runner.iter().map(|(_, runner)| (*runner).to_owned()).collect();
    Some(vec![Deed::Run(Run { instead, ..with_branches(at, found, false) })])
}

/// "use the `WebFetch` tool"
pub fn tool(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("(use~|call~|invoke~) <the> [built_in]"));
    let is_word = |token: &Token| {
        token.kind == Kind::Word
            && token.text.chars().all(char::is_lowercase)
            && !p!("bash|task|edit|write").has(token.text)
    };
    let names =
        at.list(|at| at.take(|token| (is_tool_name(token.text) && !is_word(token)).then_some(token)))?;
    let is_certain = |name: &str| {
        name.starts_with("mcp__")
            || [
                "WebFetch",
                "WebSearch",
                "TodoWrite",
                "TaskCreate",
                "NotebookEdit",
                "CronCreate",
                "EnterPlanMode",
            ]
            .contains(&name)
    };
    let is_name = |token: &&Token| {
        token.kind == Kind::Code || p!("bash|task|edit|write").has(token.text) || is_certain(token.text)
    };
    let sure = (at.eat(p!("[mcp] tool*")) && names.iter().all(is_name))
        || names.iter().all(|token| is_certain(token.text));
    sure.then(|| vec![Deed::Tools(names.iter().map(|token| token.text.to_owned()).collect())])
}

fn is_tool_name(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-*".contains(c))
}

/// "call the `refund` tool with `amount` above 100"
pub fn exceed(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.need(p!("(call~|use~|invoke~) <the>"))?;
    let tool = at.take(|token| is_tool_name(token.text).then(|| token.text.to_owned()))?;
    (at.eat(p!("[mcp] tool")) || tool.starts_with("mcp__")).then_some(())?;
    at.need(p!("with <the>"))?;
    let argument = at.take(|token| is_tool_name(token.text).then(|| token.text.to_owned()))?;
    at.need(p!("[of] (above|over|(more|greater|higher|larger) than|exceeding|>)"))?;
    let limit = at.take(|token| token.text.trim_start_matches('$').parse().ok())?;
    Some(vec![Deed::Exceed { tool, argument, limit }])
}

/// `say "You're absolutely right"`
pub fn say(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.need(p!("say~|(reply~|respond~|answer~) with|(say~|write~|use~) the phrase*"))?;
    at.eat(p!("{:}"));
    let phrases = at.list(|at| {
        at.take(|token| {
            Some(token.text.trim_end_matches(['.', '!', ',']))
                .filter(|text| token.kind == Kind::Quote && text.len() > 3)
        })
    })?;
    at.eat(p!("in (your|a|any) (reply*|response*|answer*)"));
    Some(phrases.into_iter().map(|phrase| Deed::Say(phrase.to_owned())).collect())
}

/// "call api.stripe.com"
pub fn connect(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.need(p!("access~|call~|contact~|hit~|(connect~|talk~|send~ (anything|requests)|make~ requests) to
         |(fetch~|download~) [anything] from"))?;
    Some(vec![Deed::Connect { hosts: hosts(at)?, except: Vec::new() }])
}

fn hosts(at: &mut Cursor) -> Option<Vec<String>> {
    at.list(|at| {
        at.take(|token| {
            let host = token.text.trim_start_matches("https://").trim_end_matches('/');
            let is_plain =
                host.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || ".-*".contains(c));
            (is_plain && p!("com|org|net|io|dev|ai|co|internal").has(host.rsplit_once('.')?.1))
                .then(|| host.to_owned())
        })
    })
}
