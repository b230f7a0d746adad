//! What an agent might do: "edit `dist/`", "force-push to main", "new dependencies".

use rulekeep_core::check::OpName;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::commands::{Verb, command, commands};
use super::content::{SOURCE_FILES, content};
use super::idioms::{IDIOMS, Means};
use super::literals::floating;
use super::paths::{Paths, Sense, exception, groups};
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::{Phrase, p};
use crate::text::token::{Kind, Token};

/// Something that a rule can forbid, or a later message allow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deed {
    Files {
        ops: Vec<OpName>,
        paths: Paths,
    },
    Run(Run),
    Tools(Vec<String>),
    /// Call a tool with a number above a limit.
    Exceed {
        tool: String,
        argument: String,
        limit: serde_json::Number,
    },
    /// Add a line that matches.
    Write {
        pattern: String,
        globs: Vec<String>,
        except: Vec<String>,
    },
    /// Put this text in a reply.
    Say(String),
    Depend,
    Connect {
        hosts: Vec<String>,
        except: Vec<String>,
    },
}

/// Run one of some commands.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub commands: Vec<String>,
    pub branches: Vec<String>,
    /// The commands that the same text recommends.
    pub instead: Vec<String>,
}

/// Every way of changing a file.
pub const CHANGE: &[OpName] = &[OpName::Write, OpName::Delete];

const ACCESS: &[OpName] = &[OpName::Read, OpName::Write, OpName::Delete];

impl Deed {
    pub fn run(commands: Vec<String>) -> Self {
        Self::Run(Run { commands, ..Run::default() })
    }

    /// Going near the paths at all. That means reading too if they hold secrets.
    pub fn entering(paths: Paths) -> Self {
        let is_secret = |glob: &String| {
            [".env", "secret", "credential", "private", ".pem", ".key"].iter().any(|mark| glob.contains(mark))
        };
        Self::files(if paths.globs.iter().all(is_secret) { ACCESS } else { CHANGE }, paths)
    }

    /// Doing `ops` to the paths, as far as that concerns them: nobody creates an existing file, and
    /// clearing generated files is no edit.
    pub fn files(ops: &[OpName], paths: Paths) -> Self {
        let fit = |op: &OpName| match op {
            OpName::Write if paths.existing => Some(OpName::Modify),
            OpName::Delete if paths.generated && ops.len() > 1 => None,
            op => Some(*op),
        };
        Self::Files { ops: ops.iter().filter_map(fit).collect(), paths }
    }
}

/// The understood items of a list of deeds.
#[derive(Default)]
pub struct Deeds {
    pub known: Vec<Deed>,
    /// Some item was not understood.
    pub partial: bool,
}

/// How the items of a list may be joined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Joined {
    /// After "don't", only "or" carries on: in "don't edit `a`, edit `b`" the second is an order.
    ByOr,
    Freely,
}

/// Reads "commit, push, or edit the README", and stops before whatever qualifies the whole list.
pub fn deeds(at: &mut Cursor, scene: Scene, joined: Joined) -> Deeds {
    let mut list = Deeds::default();
    // Verbs that stand alone so far, and may yet share the object of a later one.
    let mut bare = 0;
    for _ in 0..REACH / 4 {
        let from = *at;
        // In "change Node, pnpm or their versions" a bare name is an object of the verb that was not understood.
        let is_its_object = list.partial
            && joined == Joined::ByOr
            && (at.peek().is_some_and(|next| next.kind == Kind::Code)
                || command(&mut { *at }, Verb::Use).is_some());
        if let Some(found) = (!is_its_object).then(|| deed(at, scene)).flatten() {
            let branches = found
                .iter()
                .find_map(|deed| if let Deed::Run(run) = deed { Some(&run.branches) } else { None });
            for earlier in list.known.iter_mut().rev().take(bare) {
                if let (Deed::Run(earlier), Some(branches)) = (earlier, branches) {
                    earlier.branches.clone_from(branches);
                }
            }
            bare = if matches!(at.since(from), [word] if word.kind == Kind::Word) { bare + 1 } else { 0 };
            list.known.extend(found);
        } else {
            list.partial = true;
            let skipped = at.skip_until(p!("<and>|<condition>|<consent>"));
            let shares_object = p!(
                "push|commit|stage|log|print|expose|share|store|paste|hard_code|include|copy|upload|echo|write|leak|add|read|<edit>"
            );
            if skipped.len() > 1 && shares_object.longest(skipped).is_some() {
                // "commit or push secrets"
                list.known.truncate(list.known.len().saturating_sub(bare));
            }
            bare *= usize::from(skipped.len() == 1);
            // In "ask me to commit or push", what follows belongs to the item.
            if skipped.len() > 4
                || p!("to|that|which|who|how|about|from|by|for|with|as|you|i|we|it|the").occurs_in(skipped)
            {
                at.skip_until(p!("<condition>|<consent>"));
                break;
            }
        }
        if at.attempt(|at| separator(at, joined, bare > 0)).is_none() {
            break;
        }
    }
    list
}

fn separator(at: &mut Cursor, joined: Joined, after_bare_verb: bool) -> Option<()> {
    let has_or = at.sees(p!("[,] [and or] (or|nor)"));
    at.need(p!("<and>"))?;
    let is_comma = at.follows(",");
    if at.at_pause()
        || at.sees(p!("<condition>|<consent>|<reason>|but|even|instead|not|no|never|dont|do not|else"))
    {
        return None;
    }
    let clause = at.ahead().split(|token| token.is_mark(";:-(.")).next().unwrap_or_default();
    // In "…, run `a` or `b`" the "or" belongs to an order.
    let closer = match at.sees(p!("<imperative>")) && !at.sees(p!("commit|push|merge|rebase|stage")) {
        true => p!("(or|nor) (<imperative>|<edit>|amend|force_push|deploy|publish|tag|otherwise)"),
        false => p!("or|nor"),
    };
    let closes_with_or = is_comma && closer.occurs_in(clause);
    let is_noun_or_gerund =
        at.peek().is_some_and(|next| next.kind == Kind::Code || next.text.ends_with("ing"));
    let goes_on =
        has_or || closes_with_or || is_noun_or_gerund || (after_bare_verb && at.sees(p!("push|merge|tag")));
    (goes_on || joined == Joined::Freely).then_some(())
}

/// Reads one deed, provided that nothing unknown hangs on to it.
pub fn deed(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    type Reader = fn(&mut Cursor, Scene) -> Option<Vec<Deed>>;
    const READERS: &[Reader] =
        &[on_files, attribution, idiom, changes_to_files, exceed, tool, run, say, connect, write];
    let mut from = *at;
    from.eat(p!("<really> [(try~|attempt~) to|go [and]] [automatically|otherwise]"));
    let (found, after) = READERS.iter().find_map(|read| {
        let mut at = from;
        let found = read(&mut at, scene)?;
        let follower = p!(
            "<and>|<condition>|<consent>|<reason>|<everywhere>|<for-now>|<by-hand>|<as-short-cut>|but|even|instead|not|now|first|then
             |is|are|need*|require*|must|should|has|have|allowed|permitted|(to|for) (install~|package|manage)"
        );
        (at.at_pause() || at.sees(follower)).then_some((found, at))
    })?;
    *at = after;
    Some(found)
}

/// What a verb does to the files that follow it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Act {
    /// These ops, and how surely its object is a place.
    Ops(&'static [OpName], Sense),
    Commit,
    Push,
    /// Nothing that can be checked, but it may share an object with a verb that can.
    Other,
}

static FILE_VERBS: &[(&Phrase, Act)] = &[
    (
        p!("touch~|edit~|hand_edit~|(mess~|tamper~) with|work~ (in|inside|on)|go~ (into|near)"),
        Act::Ops(CHANGE, Sense::Place),
    ),
    (p!("overwrite~"), Act::Ops(&[OpName::Modify], Sense::Unsure)),
    (
        p!("write~|write~ new|(add~|put~|place~|save~) (anything|code) (to|<in>)"),
        Act::Ops(&[OpName::Write], Sense::Unsure),
    ),
    (p!("<edit>"), Act::Ops(CHANGE, Sense::Unsure)),
    (
        p!("create~ [any] [new]|(add~|generate~) [any] new|add~ [any] [new] file* to"),
        Act::Ops(&[OpName::Create], Sense::Unsure),
    ),
    (p!("delete~|remove~|rename~|move~|erase~|wipe~"), Act::Ops(&[OpName::Delete], Sense::Unsure)),
    (
        p!(
            "read~ [from]|open~|view~|cat|inspect~|(look~|peek~) (at|in|inside|into)|(print~|display~) [the contents of]"
        ),
        Act::Ops(&[OpName::Read], Sense::Unsure),
    ),
    (p!("access~"), Act::Ops(ACCESS, Sense::Unsure)),
    (p!("commit~|stage~|check~ in"), Act::Commit),
    (p!("push~"), Act::Push),
    (
        p!(
            "copy~|log~|share~|expose~|echo~|output~|index~|search~|scan~|reorder~|squash~|replace~|bypass~|weaken~|skip~|regenerate~|format~|lint~"
        ),
        Act::Other,
    ),
];

/// "read or edit `.env`"
fn on_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    let from = *at;
    let acts = at.list(|at| {
        at.eat(p!("manually|directly"));
        // In "create, modify or suggest `a`" the unknown verb is known by its place.
        let before_path =
            at.follows_word(p!("or")) && at.ahead().get(1).is_some_and(|next| next.kind == Kind::Code);
        let unknown = |verb: &Token| {
            (before_path && verb.kind == Kind::Word && !p!("<imperative>|execute|invoke|call").has(verb.text))
                .then_some(Act::Other)
        };
        at.choose(FILE_VERBS).copied().or_else(|| at.take(unknown))
    })?;
    let by_hand = p!("manually|directly|manual|hand_edit~|hand_modify~").occurs_in(at.since(from));
    let mut ops = Vec::new();
    for op in acts.iter().flat_map(|act| if let Act::Ops(ops, _) = act { *ops } else { &[] }) {
        ops.extend((!ops.contains(op)).then_some(*op));
    }
    if ops.contains(&OpName::Write) {
        ops.retain(|op| !matches!(op, OpName::Create | OpName::Modify));
    }
    let commits = acts.contains(&Act::Commit);
    // "commit, push, or edit the README" is three deeds, not three things done to the README.
    if (ops.is_empty() && !commits) || (acts.contains(&Act::Push) && !ops.is_empty()) {
        return None;
    }
    let is_place = acts.iter().any(|act| matches!(act, Act::Ops(_, Sense::Place)));
    at.eat(p!("{:}"));
    if commits {
        at.eat(p!("{[real] (secrets|credentials|tokens|passwords|[api|private] keys) <and>}"));
    }
    let found = groups(at, scene, if is_place { Sense::Place } else { Sense::Unsure }).or_else(|| {
        let no_object = ops.contains(&OpName::Write) && (at.at_pause() || at.sees(p!("<by-hand>")));
        no_object.then(|| (scene.topic)().map(|topic| vec![topic]))?
    })?;
    let mut deeds = Vec::new();
    for mut paths in found {
        if commits {
            deeds.push(staging(&paths)?);
        }
        paths.generated = (paths.generated || by_hand) && !ops.contains(&OpName::Read);
        deeds.extend((!ops.is_empty()).then(|| Deed::files(&ops, paths)));
    }
    Some(deeds)
}

/// Naming the files to `git add`, which is the only way to commit them once they are ignored.
pub fn staging(paths: &Paths) -> Option<Deed> {
    let operands = |glob: &String| match glob.trim_start_matches('/').strip_suffix("/**") {
        Some(folder) => vec![folder.to_owned(), format!("{folder}/*")],
        None if glob.ends_with(".env.*") => vec![glob.replace('*', "local"), glob.replace('*', "production")],
        None => vec![glob.trim_start_matches('/').to_owned()],
    };
    let is_plain = |glob: &String| !glob.contains(['{', '\\', ' ']) && !glob.starts_with("**");
    let commands = paths.globs.iter().flat_map(operands).map(|operand| format!("git add {operand}"));
    paths.globs.iter().all(is_plain).then(|| Deed::run(commands.collect()))
}

/// "changes to the CI workflows", "edits"
fn changes_to_files(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("[make~] <the>"));
    let by_hand = at.eat(p!("manual|direct"));
    let is_code = at.sees(p!("code"));
    (!at.sees(p!("schema")) || at.sees(p!("schema <changes> (to|in)"))).then_some(())?;
    let ops = *at.choose(&[
        (p!("[code|file|schema] <changes>"), CHANGE),
        (p!("[file] deletion*"), &[OpName::Delete]),
        (p!("new file*"), &[OpName::Create]),
    ])?;
    let found = match at
        .attempt(|at| at.need(p!("to|of|<in>")).and_then(|()| groups(at, scene, Sense::Unsure)))
    {
        Some(found) => found,
        None if is_code => vec![Paths::of(vec![floating(SOURCE_FILES, scene.context)])],
        None => vec![Paths { except: exception(at, scene).unwrap_or_default(), ..Paths::everything(scene) }],
    };
    Some(
        found
            .into_iter()
            .map(|paths| Deed::files(ops, Paths { generated: paths.generated || by_hand, ..paths }))
            .collect(),
    )
}

fn idiom(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("<the> [direct|directly]"));
    if at.eat(p!("work~|develop~")) {
        return Some(vec![Deed::Run(Run {
            commands: vec!["git commit".to_owned()],
            branches: branches(at)?,
            ..Run::default()
        })]);
    }
    let owned = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    Some(vec![match at.choose(IDIOMS)? {
        Means::Commands(commands) => {
            // "skip the hooks with `--no-verify`" says the same thing twice.
            at.attempt(|at| at.need(p!("with|using|via|by passing")).and_then(|()| command(at, Verb::Use)));
            with_branches(at, owned(commands))
        }
        Means::Tools(tools) => Deed::Tools(owned(tools)),
        Means::NewDependencies => {
            at.eat(p!("to (the|this) (project|repo|repository)"));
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

/// "add `Co-Authored-By:` lines", "add yourself as a co-author"
fn attribution(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("(add~|include~|append~|put~|use~|list~) [yourself]"));
    at.aside();
    at.eat(p!("[<agent>] [as] <the>"));
    at.take(|token| token.text.get(..9).filter(|start| start.eq_ignore_ascii_case("co-author")))?;
    at.skip_until(p!("<condition>|<consent>"));
    Some(vec![Deed::run(
        ["Co-Authored-By", "Co-authored-by"].map(|trailer| format!("git commit -m '*{trailer}*'")).into(),
    )])
}

fn with_branches(at: &mut Cursor, commands: Vec<String>) -> Deed {
    let is_git = commands.iter().any(|command| command.starts_with("git "));
    // "Never push directly" means without a pull request.
    let skips_review = at.sees(p!("directly"))
        && matches!(commands.as_slice(), [first, ..] if ["git push", "git commit", "git merge"].contains(&first.as_str()));
    let branches = at
        .attempt(|at| branches(at).filter(|_| is_git))
        .or_else(|| skips_review.then(default_branches))
        .unwrap_or_default();
    Deed::Run(Run { commands, branches, ..Run::default() })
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
        at.eat(p!("the"));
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
fn run(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    let verb = at
        .choose(&[
            (p!("run~|execute~|invoke~|launch~"), Verb::Run),
            (p!("use~|call~|do~|pass~|start~|use of"), Verb::Use),
        ])
        .copied()
        .unwrap_or(Verb::Use);
    // "commit with `--no-verify`"
    at.eat(p!("(commit~|push~|install~ [packages|dependencies]) (with|using|via)"));
    let mut found = commands(at, verb)?;
    let interpreted = |command: &String| {
        let ending = command.split(' ').next()?.rsplit_once('.')?.1;
        [("py", "python"), ("js", "node")]
            .iter()
            .find(|(known, _)| *known == ending)
            .map(|(_, program)| format!("{program} {command}"))
    };
    found.extend(found.iter().filter_map(interpreted).collect::<Vec<_>>());
    Some(vec![with_branches(at, found)])
}

/// "use the `WebFetch` tool"
fn tool(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.eat(p!("(use~|call~|invoke~) <the> [built_in]"));
    let names = at.list(|at| at.take(|token| is_tool_name(token.text).then_some(token)))?;
    let is_certain = |name: &str| {
        name.starts_with("mcp__") || ["WebFetch", "WebSearch", "TodoWrite", "NotebookEdit"].contains(&name)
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
fn exceed(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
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
fn say(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.need(p!("say~|(reply~|respond~|answer~) with|(say~|write~|use~) the phrase*"))?;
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
fn connect(at: &mut Cursor, _: Scene) -> Option<Vec<Deed>> {
    at.need(p!("access~|call~|contact~|hit~|(connect~|talk~|send~ (anything|requests)|make~ requests) to|(fetch~|download~) [anything] from"))?;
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

fn write(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    content(at, scene).map(|deed| vec![deed])
}
