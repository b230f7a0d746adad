//! What a host tells the gate, and what the gate answers.

use std::path::PathBuf;

use rulekeep_core::intent::Intent;
pub use rulekeep_core::journal::Agent;

/// What a host can do, which decides how the gate answers it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Host {
    /// The name in journals.
    pub name: &'static str,
    /// It can put a question to its user, and runs the call only on a yes.
    pub asks: bool,
    /// Context given before a call reaches the model. Otherwise it is kept for after the call.
    pub context_before_call: bool,
    /// An agent can be sent back to work when it tries to stop.
    pub holds_stop: bool,
    /// The most characters of context that reach the model whole.
    pub context_limit: usize,
}

impl Host {
    /// A command run in a terminal or in an agent's shell.
    pub const COMMAND_LINE: Self = Self {
        name: "cli",
        asks: false,
        context_before_call: true,
        holds_stop: false,
        context_limit: usize::MAX,
    };
}

/// One thing that happened in a host.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// Where it happened.
    pub host: Host,
    /// The conversation; a sub-agent carries its parent's.
    pub session: String,
    /// The folder that relative paths start from.
    pub cwd: PathBuf,
    /// Who is acting.
    pub agent: Agent,
    /// What happened.
    pub kind: EventKind,
}

/// The moments in a run.
#[derive(Clone, Debug, PartialEq)]
pub enum EventKind {
    /// The conversation starts or resumes. The answer's context is the pin.
    Start {
        /// It continues an earlier conversation.
        resumed: bool,
    },
    /// A sub-agent starts. The answer's context is the pin.
    AgentStart,
    /// An agent's context was compacted.
    Compacted {
        /// The summary, where the host shows it.
        summary: Option<String>,
        /// When the rules can be put back.
        repin: Repin,
    },
    /// The host builds a model request and can carry the rules in each one. The context is the pin.
    Request,
    /// A message to the agent.
    Prompt {
        /// Its text, without what hooks have added.
        text: String,
        /// A person typed it: it is no notification, brief or message of rulekeep's own.
        human: bool,
    },
    /// A tool is about to run.
    Before(Call),
    /// A tool has run.
    After {
        /// The same call as before it ran.
        call: Call,
        /// Whether it succeeded; `None` when the host does not say, or it still runs in the background.
        ok: Option<bool>,
        /// What it printed or returned.
        output: String,
    },
    /// A sub-agent hands its reply back.
    AgentStop {
        /// The reply.
        text: String,
    },
    /// The main agent ends its turn.
    Stop {
        /// Its last message.
        text: String,
        /// Sub-agents still work in the background.
        busy: bool,
    },
    /// The conversation is over.
    End,
}

/// When the rules go back in after a compaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Repin {
    /// In the answer to this event.
    Now,
    /// With the agent's next event that can carry context.
    Next,
    /// Another event does it.
    Elsewhere,
}

/// A tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Equal before and after the call. Where the host has no id, a hash of tool and input serves.
    pub id: String,
    /// As the host names it.
    pub tool: String,
    /// The arguments as given.
    pub input: serde_json::Value,
    /// What the tool does with them; empty for a tool that touches nothing.
    pub deeds: Vec<Deed>,
}

/// One thing a tool does.
#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    /// Runs shell text in this folder.
    Shell {
        /// The text.
        command: String,
        /// Where it starts.
        cwd: PathBuf,
    },
    /// Touches a file or a host directly. A tool that nobody knows has an unknown intent.
    Direct(Intent),
    /// Hands work to another agent.
    Handoff {
        /// The receiver's type or name.
        to: String,
        /// The brief; `None` when the host does not show it.
        brief: Option<String>,
        /// No `AgentStart` will follow, so the pin must travel in the brief.
        pin_in_brief: bool,
    },
}

/// The gate's answer. The default changes nothing and leaves the host's own permissions in charge.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Answer {
    /// Why the call, reply or stop may not go ahead.
    pub hold: Option<Hold>,
    /// Text for the model.
    pub context: Option<String>,
    /// Text to append to a handoff's brief.
    pub brief_suffix: Option<String>,
    /// Text for the user.
    pub notice: Option<String>,
}

/// A reason not to go ahead.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Let the user decide. Given only to a host that [asks](Host::asks).
    Ask(String),
    /// Refuse the call, or send the agent back to work.
    Refuse(String),
}
