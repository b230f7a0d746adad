//! What an agent might do: "edit `dist/`", "force-push to main", "new dependencies".

use rulekeep_core::check::OpName;
use serde::{Deserialize, Serialize};

use super::Scene;
use super::calls::{attribution, connect, exceed, idiom, run, say, tool};
use super::content::content;
use super::edits::{at_the_top, changes_to_files, on_files};
use super::examples::by_example;
use super::libraries::libraries;
use super::paths::Paths;
use super::secrets::secrets;
use super::subject::of_pronoun;
use crate::text::cursor::Cursor;
use crate::text::phrase::p;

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
    Write(Lines),
    /// Put this text in a reply.
    Say(String),
    Depend,
    /// Add one of these packages.
    Adopt(Vec<String>),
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
    /// The text only recommends another tool, and does not name these.
    #[serde(skip)]
    pub is_inferred: bool,
}

/// Add a line that matches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub pattern: String,
    pub globs: Vec<String>,
    pub except: Vec<String>,
    /// The line at which a source file's own tests start, if those are spared.
    #[serde(default)]
    pub until: Option<String>,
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

/// Reads one deed, provided that nothing unknown hangs on to it.
pub fn deed(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    type Reader = fn(&mut Cursor, Scene) -> Option<Vec<Deed>>;
    const READERS: &[Reader] = &[
        secrets,
        at_the_top,
        on_files_by_hand,
        attribution,
        idiom,
        changes_to_files,
        exceed,
        tool,
        run,
        say,
        connect,
        libraries,
        write,
        by_example,
        of_pronoun,
    ];
    let mut from = *at;
    from.eat(p!("<really> [(try~|attempt~) to|go [and]|suggest|propose] [automatically|otherwise|manually
         |directly|explicitly|blindly|silently|accidentally]"));
    let (found, after) = READERS.iter().find_map(|read| {
        let mut at = from;
        let found = read(&mut at, scene)?;
        let follower =
            p!("<and>|<condition>|<consent>|<reason>|<everywhere>|<for-now>|<by-hand>|<as-short-cut>|but
             |even|instead|not|now|first|then
             |is|are|need*|require*|must|should|has|have|allowed|permitted
             |<usual-use>|<activity>|<elsewhere>|use|etc");
        (at.at_pause() || at.sees(follower)).then_some((found, at))
    })?;
    *at = after;
    Some(found)
}

/// "Manually" is a part of what is done to files, so it is read again.
fn on_files_by_hand(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    if at.follows_word(p!("manually|directly")) {
        *at = at.back();
    }
    on_files(at, scene)
}

fn write(at: &mut Cursor, scene: Scene) -> Option<Vec<Deed>> {
    content(at, scene).map(|deed| vec![deed])
}
