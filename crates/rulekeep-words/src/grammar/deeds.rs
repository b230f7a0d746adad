//! What an agent might do: "edit `dist/`", "force-push to main", "new dependencies".

use rulekeep_core::check::OpName;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::calls::{attribution, connect, exceed, idiom, run, say, tool};
use super::commands::{Verb, command};
use super::content::content;
use super::edits::{changes_to_files, on_files};
use super::examples::by_example;
use super::paths::Paths;
use crate::text::cursor::{Cursor, REACH};
use crate::text::phrase::p;
use crate::text::token::Kind;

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

/// Changing or reading it.
pub const ACCESS: &[OpName] = &[OpName::Read, OpName::Write, OpName::Delete];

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
            let stands_alone =
                p!("(deploy|release|publish|ship) (anything|to (production|prod|staging))|wait");
            if skipped.len() > 1 && from.follows_word(p!("or|nor")) && stands_alone.longest(skipped).is_none()
            {
                // In "commit or log secrets" the object may be that of both verbs.
                list.known.truncate(list.known.len().saturating_sub(bare));
            }
            bare *= usize::from(skipped.len() == 1);
            // In "ask me to commit or push", what follows belongs to the item.
            if skipped.len() > 4
                || p!("to|that|which|who|how|about|from|by|for|with|as|in|on|you|i|we|it|the")
                    .occurs_in(skipped)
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
fn deed(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    type Reader = fn(&mut Cursor, Scene) -> Option<Vec<Deed>>;
    const READERS: &[Reader] =
        &[on_files, attribution, idiom, changes_to_files, exceed, tool, run, say, connect, write, by_example];
    let mut from = *at;
    from.eat(p!("<really> [(try~|attempt~) to|go [and]] [automatically|otherwise]"));
    let (found, after) = READERS.iter().find_map(|read| {
        let mut at = from;
        let found = read(&mut at, scene)?;
        let follower =
            p!("<and>|<condition>|<consent>|<reason>|<everywhere>|<for-now>|<by-hand>|<as-short-cut>|but
             |even|instead|not|now|first|then
             |is|are|need*|require*|must|should|has|have|allowed|permitted
             |<usual-use>|use|etc");
        (at.at_pause() || at.sees(follower)).then_some((found, at))
    })?;
    *at = after;
    Some(found)
}

fn write(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    content(at, scene).map(|deed| vec![deed])
}
