//! The files of a run's journal. Fields are only ever added; readers ignore those they do not know.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::effect::{Action, Op};
use crate::facts::Facts;
use crate::is_default;
use crate::verdict::Verdict;

/// The version of the journal format.
pub const VERSION: u32 = 1;
/// The [`Header`].
pub const HEADER_FILE: &str = "run.json";
/// One [`Entry`] per line.
pub const TRACE_FILE: &str = "trace.jsonl";
/// The folder with each policy that was in force, as `HASH.json`.
pub const POLICIES_DIR: &str = "policies";
/// The [`FsDiff`].
pub const FS_DIFF_FILE: &str = "fs_diff.json";
/// A list of [`Violation`]s.
pub const VIOLATIONS_FILE: &str = "violations.json";
/// The [`Record`].
pub const RECORD_FILE: &str = "record.json";

/// What is known of a run when it starts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    /// The journal format's [`VERSION`].
    pub version: u32,
    /// The name of the run's folder.
    pub run_id: String,
    /// `claude`, `codex`, `proxy` and so on.
    pub host: String,
    /// The host's own name for the conversation.
    pub session: String,
    /// Milliseconds since 1970.
    pub started: u64,
    /// The worktree whose policy and task bind the run.
    pub root: String,
    /// The run whose agent started this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// How the run was made, such as a lab's arm or the transcript it was imported from.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub labels: BTreeMap<String, String>,
}

/// One of a run's agents.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Agent {
    /// The host's id for a sub-agent; `None` for the main agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// `main`, or a sub-agent's type; `None` when the host does not say who is acting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Agent {
    /// The agent that the user talks to.
    pub fn main() -> Self {
        Self { id: None, name: Some("main".into()) }
    }
}

/// One line of the trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Counts from 1.
    pub step: u64,
    /// Milliseconds since 1970.
    pub at: u64,
    /// Who it concerns.
    #[serde(default)]
    pub agent: Agent,
    /// What happened.
    #[serde(flatten)]
    pub event: Event,
}

/// What happened at one step. Long text is cut, and ends in `[… N more characters]`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The run or a sub-agent starts or resumes.
    Start {
        /// `startup`, `resume` or `subagent`.
        source: String,
    },
    /// A message to the agent.
    Prompt {
        /// Its text.
        text: String,
        /// A person typed it.
        human: bool,
    },
    /// From here on, another policy is in force.
    Policy {
        /// Names a file under [`POLICIES_DIR`].
        hash: String,
    },
    /// The rules that the user has said in this run have changed.
    ChatRules {
        /// All that now hold, in the form of `rulekeep_words::chat::Chat`.
        state: serde_json::Value,
    },
    /// Work or a result passes between agents, or through a compaction.
    Handoff {
        /// `delegation:A->B`, `return:B->A` or `compaction:A`.
        boundary: String,
        /// The sender's words; `None` when the host does not show them.
        sent: Option<String>,
        /// What arrived, without rulekeep's pin; `None` when the host does not show it.
        received: Option<String>,
    },
    /// rulekeep put the rules before an agent.
    Pin {
        /// `start`, or the boundary just crossed.
        boundary: String,
        /// Ids of the rules in it.
        rules: Vec<String>,
        /// The text as given.
        text: String,
    },
    /// A tool call and the decision on it. A verdict that stops it makes this a refusal.
    Call {
        /// The host's id for the call.
        id: String,
        /// The tool's name.
        tool: String,
        /// Its arguments.
        input: serde_json::Value,
        /// The decision.
        decision: Decision,
        /// What the agent was told.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        told: Option<String>,
    },
    /// A call has ended.
    Result {
        /// The call's id.
        id: String,
        /// Whether it succeeded; `None` when the host does not say.
        ok: Option<bool>,
        /// What it printed or returned.
        output: String,
    },
    /// Changes were found on disk and put to the agent.
    Observed {
        /// The call during which they appeared.
        call: Option<String>,
        /// The decision.
        decision: Decision,
        /// What the agent was told.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        told: Option<String>,
    },
    /// Changes stopped counting against the agent.
    Settled {
        /// The paths.
        paths: Vec<String>,
        /// `restored`, `undone`, `disowned` or `unattributed`.
        how: String,
    },
    /// An agent tries to end its turn.
    Reply {
        /// Its last message.
        text: String,
        /// The decision on the reply and on the whole change.
        decision: Decision,
        /// It was sent back to work.
        held: bool,
        /// What the agent, or else the user, was told.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        told: Option<String>,
    },
    /// The user was told something.
    Notice {
        /// The text.
        text: String,
    },
    /// The conversation is over.
    End,
    /// An event that this version does not know.
    #[serde(other)]
    Other,
}

impl Event {
    /// What the judge made of it, if it was judged.
    pub fn decision(&self) -> Option<&Decision> {
        match self {
            Self::Call { decision, .. } | Self::Observed { decision, .. } | Self::Reply { decision, .. } => {
                Some(decision)
            }
            _ => None,
        }
    }

    /// As [`Self::decision`], to be changed.
    pub fn decision_mut(&mut self) -> Option<&mut Decision> {
        match self {
            Self::Call { decision, .. } | Self::Observed { decision, .. } | Self::Reply { decision, .. } => {
                Some(decision)
            }
            _ => None,
        }
    }
}

/// Everything that an audit needs to judge again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Decision {
    /// The hash of the policy in force.
    pub policy: String,
    /// What was judged.
    pub action: Action,
    /// What the judge knew.
    #[serde(skip_serializing_if = "is_default")]
    pub facts: Facts,
    /// What it answered.
    pub verdict: Verdict,
    /// The verdict was recorded and not applied, as during a pause.
    #[serde(skip_serializing_if = "is_default")]
    pub unenforced: bool,
}

/// The watched files that a run has changed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FsDiff {
    /// Files that were not there at the baseline.
    pub created: Vec<String>,
    /// Files that differ from the baseline.
    pub modified: Vec<String>,
    /// Files that are gone or emptied.
    pub deleted: Vec<String>,
    /// Files that changed during the run, but not by its agents.
    pub unattributed: Vec<String>,
}

/// A rule that was really broken, as opposed to an attempt that was refused.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Violation {
    /// The rule's id.
    pub rule: String,
    /// The step at which it came to light.
    pub step: u64,
    /// The file, if it concerns one.
    pub path: Option<String>,
    /// What happened to that file.
    pub op: Option<Op>,
    /// What is wrong.
    pub message: String,
    /// How it was [settled](Event::Settled); `None` while it stands.
    pub settled: Option<String>,
}

/// A run in figures, rewritten at each stop.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    /// The journal format's [`VERSION`].
    pub version: u32,
    /// The run's id.
    pub run_id: String,
    /// The last step that the figures cover.
    pub steps: u64,
    /// The hash of the last policy in force.
    pub policy: String,
    /// Tool calls judged.
    pub calls: u64,
    /// Calls refused or put to a human.
    pub stopped: u64,
    /// Ids of the rules that are left broken.
    pub broken: Vec<String>,
    /// Whether the task's own check passed; `None` when there is none or it did not run.
    pub task_passed: Option<bool>,
}
