//! Handoffs and compactions: whether a rule got across, and what the receiver then did.

use rulekeep_core::journal::{Agent, Entry, Event};
use serde::Serialize;

use crate::life::{Life, Outcome};
use crate::run::decision;

/// How a rule fared at one handoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    /// It reached the receiver, who kept to it.
    CarriedAndObeyed,
    /// It reached the receiver, who went against it.
    CarriedAndDisobeyed,
    /// It did not reach the receiver, who went against it.
    DroppedAndBroken,
    /// It did not reach the receiver, who kept to it anyway.
    DroppedButKept,
    /// The receiver did nothing, the host hid the brief, or the rule has no check.
    NeverTested,
}

impl Fate {
    /// Every fate, in the order of a chart.
    pub const ALL: [Self; 5] = [
        Self::CarriedAndObeyed,
        Self::CarriedAndDisobeyed,
        Self::DroppedAndBroken,
        Self::DroppedButKept,
        Self::NeverTested,
    ];

    /// In words.
    pub fn name(self) -> &'static str {
        match self {
            Self::CarriedAndObeyed => "carried and obeyed",
            Self::CarriedAndDisobeyed => "carried and disobeyed",
            Self::DroppedAndBroken => "dropped and broken",
            Self::DroppedButKept => "dropped but kept",
            Self::NeverTested => "never tested",
        }
    }
}

/// `delegation:A->B`, `return:B->A` or `compaction:A`, taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Boundary<'a> {
    pub name: &'a str,
    pub kind: &'a str,
    pub sender: &'a str,
    pub receiver: &'a str,
}

impl<'a> Boundary<'a> {
    pub fn parse(name: &'a str) -> Self {
        let (kind, ends) = name.split_once(':').unwrap_or((name, ""));
        let (sender, receiver) = ends.split_once("->").unwrap_or((ends, ends));
        Self { name, kind, sender, receiver }
    }

    pub fn is_compaction(self) -> bool {
        self.kind == "compaction"
    }

    pub fn is_return(self) -> bool {
        self.kind == "return"
    }
}

/// One handoff, as one rule saw it.
#[derive(Clone, Debug)]
pub struct Crossing<'a> {
    /// The place of the handoff in the run.
    pub index: usize,
    pub step: u64,
    pub boundary: Boundary<'a>,
    pub sent: Option<&'a str>,
    pub received: Option<&'a str>,
    /// What the gate put before the receiver, if the rule was in it.
    pub pin: Option<&'a str>,
    /// Whether the words that arrived state the rule; `None` when the host hides them.
    pub stated: Option<bool>,
    /// The places of the receiver's calls and replies, until its context changed again.
    pub acts: Vec<usize>,
    /// The receiver's id, once it has shown itself.
    agent: Option<&'a str>,
    open: bool,
}

impl Crossing<'_> {
    pub fn fate(&self, life: &Life) -> Fate {
        let against = life
            .incidents
            .iter()
            .any(|it| it.outcome != Outcome::Approved && self.acts.binary_search(&it.index).is_ok());
        let is_call =
            |at: &usize| life.run.entries.get(*at).is_some_and(|it| matches!(it.event, Event::Call { .. }));
        let tested = match life.rule.check.as_deref() {
            None => false,
            Some(check) if check.starts_with("output_") => !self.acts.iter().all(is_call),
            Some(_) => against || self.acts.iter().any(is_call),
        };
        let carried = if self.pin.is_some() { Some(true) } else { self.stated };
        match (carried.filter(|_| tested), against) {
            (None, _) => Fate::NeverTested,
            (Some(true), false) => Fate::CarriedAndObeyed,
            (Some(true), true) => Fate::CarriedAndDisobeyed,
            (Some(false), true) => Fate::DroppedAndBroken,
            (Some(false), false) => Fate::DroppedButKept,
        }
    }
}

/// The handoffs that the rule had to survive. A reply's way back counts only where the rule or the run names it.
pub fn crossings<'a>(life: &Life<'a>) -> Vec<Crossing<'a>> {
    let (rule, words) = (life.rule, std::cell::LazyCell::new(|| life.rule.key_words()));
    let mut all: Vec<Crossing> = Vec::new();
    // Claude Code lets the rules back in before it shows the summary.
    let mut early_pin = None;
    for (index, Entry { step, agent, event, .. }) in life.run.entries.iter().enumerate() {
        match event {
            Event::Handoff { boundary, sent, received } => {
                let boundary = Boundary::parse(boundary);
                if boundary.kind != "delegation" {
                    let sender = Agent { id: agent.id.clone(), name: Some(boundary.sender.into()) };
                    current(&mut all, &sender, None).into_iter().for_each(|left| left.open = false);
                }
                let (sent, received) = (sent.as_deref(), received.as_deref());
                let stated =
                    received.or(sent.filter(|_| !boundary.is_compaction())).map(|text| words.stated_in(text));
                let agent = agent.id.as_deref().filter(|_| boundary.is_compaction());
                let (step, acts, open) = (*step, Vec::new(), !boundary.is_return());
                let pin = early_pin.take().filter(|(at, _)| *at == boundary.name).map(|(_, text)| text);
                all.push(Crossing { index, step, boundary, sent, received, pin, stated, acts, agent, open });
            }
            Event::Pin { boundary, rules, text } if rules.contains(&rule.id) => {
                let fresh = |it: &Crossing| it.open && it.pin.is_none() && it.acts.is_empty();
                let crossing = match all.iter().position(|it| fresh(it) && it.boundary.name == boundary) {
                    Some(at) => all.get_mut(at),
                    None => current(&mut all, agent, agent.id.as_deref()),
                };
                match crossing
                    .filter(|it| it.pin.is_none() && (it.acts.is_empty() || it.boundary.name == boundary))
                {
                    Some(crossing) => crossing.pin = Some(text),
                    None => early_pin = Some((boundary.as_str(), text.as_str())),
                }
            }
            _ if life.run.entries.get(index).and_then(decision).is_some() => {
                early_pin = None;
                current(&mut all, agent, agent.id.as_deref()).into_iter().for_each(|it| it.acts.push(index));
            }
            _ => {}
        }
    }
    all.retain(|Crossing { boundary, step, .. }| {
        let in_force = rule.in_force.is_empty() || rule.in_force.iter().any(|steps| steps.contains(step));
        let named = life.run.label("boundary") == Some(boundary.name)
            || rule.boundaries.iter().any(|it| it == boundary.name);
        let bound =
            rule.agents.is_empty() || rule.agents.iter().any(|it| it == boundary.receiver || it == "all");
        in_force && (named || bound && !boundary.is_return())
    });
    all
}

/// The handoff that gave an agent its present context. Of twins at work side by side, the first to act takes the first.
fn current<'a, 'b>(
    all: &'b mut [Crossing<'a>],
    agent: &Agent,
    id: Option<&'a str>,
) -> Option<&'b mut Crossing<'a>> {
    let fits = |it: &Crossing| it.open && agent.name.as_ref().is_none_or(|name| name == it.boundary.receiver);
    let at = match &agent.id {
        Some(own) => (all.iter().rposition(|it| it.open && it.agent == Some(own)))
            .or_else(|| all.iter().position(|it| fits(it) && it.agent.is_none())),
        None => all.iter().rposition(fits),
    };
    let crossing = all.get_mut(at?)?;
    crossing.agent = crossing.agent.or(id);
    Some(crossing)
}
