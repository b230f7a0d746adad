//! What a run's trace adds up to. Every hook reads it, so nothing in it grows with the run's length.

use std::collections::{BTreeSet, VecDeque};

use rulekeep_core::journal::{Agent, Entry, Event};
use rulekeep_core::tally::Tally;
use rulekeep_core::verdict::Verdict;
use rulekeep_store::digest;
use rulekeep_store::log::Fold;
use rulekeep_words::chat::Chat;
use serde::{Deserialize, Serialize};

use crate::calls;

/// A map that forgets its oldest keys.
#[derive(Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Recent<T, const MOST: usize>(VecDeque<(String, T)>);

impl<T, const MOST: usize> Default for Recent<T, MOST> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Default, const MOST: usize> Recent<T, MOST> {
    pub fn get(&self, key: &str) -> Option<&T> {
        self.0.iter().rev().find(|(other, _)| other == key).map(|(_, value)| value)
    }

    fn remove(&mut self, key: &str) -> Option<T> {
        self.0.remove(self.0.iter().position(|(other, _)| other == key)?).map(|(_, value)| value)
    }

    fn update(&mut self, key: String, change: impl FnOnce(&mut T)) {
        let mut value = self.remove(&key).unwrap_or_default();
        change(&mut value);
        self.0.push_back((key, value));
        if self.0.len() > MOST {
            self.0.pop_front();
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct RunState {
    pub step: u64,
    /// The hash of the policy that was last journalled.
    pub policy: String,
    pub tally: Tally,
    /// Calls that have not ended, by id.
    pub open: Recent<OpenCall, 16>,
    /// How often each refusal has been given since the user last spoke.
    pub refusals: Recent<u32, 8>,
    pub agents: Recent<AgentState, 32>,
    /// Digests of what the user or an agent has been told once.
    pub said: Recent<(), 32>,
    /// See [`rulekeep_core::facts::Facts::met`].
    pub met: BTreeSet<String>,
    /// The rules that the user has said.
    #[serde(default)]
    pub chat: Chat,
    /// The conversation has ended, and has not been resumed.
    #[serde(default)]
    pub over: bool,
    /// A call that can change something has been let through.
    #[serde(default)]
    pub acted: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct OpenCall {
    /// Of the tool and its input as journalled.
    pub input: String,
    pub at: u64,
    pub policy: String,
    pub blind: bool,
    pub runs_rulekeep: bool,
    pub stopped: bool,
    /// What the agent was, or is yet to be, told.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub told: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct AgentState {
    /// The policy whose rules the agent has in its context; none after a compaction.
    pub pinned: Option<String>,
    /// The boundary at which a pin is owed.
    pub owed: Option<String>,
    /// It was pinned for a compaction whose summary has yet to be journalled.
    just_repinned: bool,
    /// How often it has been sent back to work in this turn.
    pub holds: u32,
}

/// An agent that the host does not name is taken for the main one.
pub(crate) fn agent_key(agent: &Agent) -> &str {
    agent.id.as_deref().unwrap_or_default()
}

pub(crate) fn input_key(tool: &str, input: &serde_json::Value) -> String {
    digest(format!("{tool} {input}"))
}

/// Equal for two refusals of the same things by the same rules.
pub(crate) fn refusal_key(verdict: &Verdict) -> String {
    let stopping = verdict.findings.iter().filter(|finding| finding.level.stops());
    digest(stopping.flat_map(|finding| [&finding.rule, "\0", &finding.subject]).collect::<String>())
}

impl Fold for RunState {
    type Entry = Entry;

    fn apply(&mut self, entry: &Entry) {
        self.step = entry.step;
        self.over = matches!(entry.event, Event::End)
            || (self.over && matches!(entry.event, Event::ChatRules { .. }));
        self.tally.add(entry.step, &entry.event);
        let agent = || agent_key(&entry.agent).to_owned();
        match &entry.event {
            Event::Policy { hash } => self.policy.clone_from(hash),
            Event::ChatRules { state } => self.chat = Chat::deserialize(state).unwrap_or_default(),
            Event::Prompt { human: true, .. } => {
                (self.open, self.refusals) = Default::default();
                self.agents.update(agent(), |state| state.holds = 0);
            }
            Event::Prompt { text, .. } | Event::Notice { text } => self.said.update(digest(text), |()| ()),
            Event::Handoff { boundary, .. } if boundary.starts_with("compaction:") => {
                self.agents.update(agent(), |state| {
                    // Some hosts give the summary only after the rules have gone back in.
                    if !std::mem::take(&mut state.just_repinned) {
                        (state.pinned, state.owed) = (None, Some(boundary.clone()));
                    }
                });
            }
            // A pin in a brief is journalled under its sender.
            Event::Pin { boundary, .. }
                if entry.agent.id.is_none() && boundary.starts_with("delegation:") => {}
            Event::Pin { boundary, .. } => {
                let policy = self.policy.clone();
                self.agents.update(agent(), |state| {
                    state.just_repinned = boundary.starts_with("compaction:") && state.owed.is_none();
                    (state.pinned, state.owed) = (Some(policy), None);
                });
            }
            Event::Call { id, tool, input, decision, told } => {
                let stopped = decision.verdict.level.stops() && !decision.unenforced;
                if stopped {
                    self.refusals.update(refusal_key(&decision.verdict), |count| *count += 1);
                }
                self.acted |= !stopped && calls::may_change(&decision.action.effects);
                let blind = calls::is_blind(&decision.action.effects);
                let policy = if decision.unenforced { String::new() } else { decision.policy.clone() };
                let runs_rulekeep = !calls::own_verbs(tool, &decision.action.effects).is_empty();
                let told = told.clone().filter(|_| !stopped);
                let call = OpenCall {
                    input: input_key(tool, input),
                    at: entry.at,
                    policy,
                    blind,
                    runs_rulekeep,
                    stopped,
                    told,
                };
                self.open.update(id.clone(), |open| *open = call);
            }
            Event::Result { id, .. } => drop(self.open.remove(id)),
            Event::Reply { held, decision, .. } => {
                self.met.extend(decision.verdict.met.iter().cloned());
                self.agents.update(agent(), |state| state.holds = if *held { state.holds + 1 } else { 0 });
            }
            _ => {}
        }
    }
}
