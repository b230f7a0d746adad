//! The threads of a conversation as one trace, judged.

use std::collections::HashMap;
use std::path::Path;

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Origin};
use rulekeep_core::intent::{Intent, Step};
use rulekeep_core::journal::{Agent, Decision, Entry, Event};
use rulekeep_core::policy::{Policy, Watch};
use rulekeep_gate::event::Deed;
use rulekeep_gate::trim;
use rulekeep_hosts::{speech, tools};
use serde_json::Value;

use super::past::Past;
use super::transcript::{Act, Transcript};
use crate::retrial::Retrial;

pub fn weave(transcript: Transcript, past: Past, policy: &Policy, cwd: &Path) -> Vec<Entry> {
    let (mut cast, mut acts) = (Vec::new(), Vec::new());
    for (speaker, thread) in transcript.threads.into_iter().enumerate() {
        let name = if speaker == 0 { Some("main".into()) } else { thread.name };
        let parent =
            cast.iter().position(|it: &Speaker| it.agent.id == thread.parent).filter(|_| speaker > 0);
        cast.push(Speaker {
            agent: Agent { id: thread.id, name },
            parent: parent.or((speaker > 0).then_some(0)),
            ..Speaker::default()
        });
        acts.extend(only_replies(thread.acts).map(|(at, act)| (at, speaker, act)));
    }
    acts.sort_by_key(|(at, ..)| *at);
    let (retrial, watch) = (Retrial::new(policy), policy.watch());
    let mut loom =
        Loom { policy, watch, past, retrial, cast, entries: Vec::new(), running: HashMap::new(), at: 0 };
    loom.at = acts.first().map_or(0, |(at, ..)| *at);
    loom.emit(0, Event::Start { source: "startup".into() });
    loom.emit(0, Event::Policy { hash: policy.hash() });
    for (at, speaker, act) in acts {
        loom.at = at;
        loom.add(speaker, act, cwd);
    }
    loom.entries
}

/// Drops what an agent says between calls, and joins the parts of what it says last.
fn only_replies(acts: Vec<(u64, Act)>) -> impl Iterator<Item = (u64, Act)> {
    let mut kept: Vec<(u64, Act)> = Vec::new();
    for (at, act) in acts {
        match (kept.last_mut(), &act) {
            (Some((_, Act::Said(earlier))), Act::Said(more)) => {
                earlier.extend(["\n\n", more]);
                continue;
            }
            (Some((_, Act::Said(_))), Act::Call { .. }) => _ = kept.pop(),
            _ => {}
        }
        kept.push((at, act));
    }
    kept.into_iter()
}

#[derive(Default)]
struct Speaker {
    agent: Agent,
    parent: Option<usize>,
    started: bool,
    /// Handoffs that it has made and nobody has received yet: receiver and brief.
    briefs: Vec<(String, Option<String>)>,
}

struct Loom<'a> {
    policy: &'a Policy,
    watch: Watch,
    past: Past,
    retrial: Retrial<'a>,
    cast: Vec<Speaker>,
    entries: Vec<Entry>,
    /// What each call that has no result yet does to files.
    running: HashMap<String, Vec<(Origin, FileEffect)>>,
    at: u64,
}

impl Loom<'_> {
    fn add(&mut self, speaker: usize, act: Act, start_folder: &Path) {
        let name = self.name(speaker);
        match act {
            Act::Told(text) => self.told(speaker, text),
            Act::Call { id, tool, input, cwd } => {
                self.call(speaker, id, tool, input, cwd.as_deref().unwrap_or(start_folder))
            }
            Act::Result { id, ok, output } => {
                let Some(files) = self.running.remove(&id) else { return };
                let happened =
                    files.iter().filter(|(origin, _)| ok != Some(false) || *origin != Origin::Tool);
                happened.for_each(|(_, file)| self.past.apply(file));
                let output =
                    if self.watch.reads.is_empty() { trim::output(&output) } else { trim::WITHHELD.into() };
                self.emit(speaker, Event::Result { id, ok, output });
            }
            Act::Said(text) => {
                let text = trim::text(&text);
                let decision = self.undecided(speaker, Vec::new());
                self.emit(speaker, Event::Reply { text: text.clone(), decision, held: false, told: None });
                if let Some(parent) = self.cast[speaker].parent {
                    let boundary = format!("return:{name}->{}", self.name(parent));
                    self.emit(speaker, Event::Handoff { boundary, sent: Some(text), received: None });
                }
            }
            Act::Compacted(summary) => {
                let received = summary.map(|text| trim::text(&text));
                self.emit(
                    speaker,
                    Event::Handoff { boundary: format!("compaction:{name}"), sent: None, received },
                );
            }
        }
    }

    fn told(&mut self, speaker: usize, text: Option<String>) {
        let first = !std::mem::replace(&mut self.cast[speaker].started, true);
        let words = text.as_deref().map(speech::without_additions);
        if let Some(parent) = self.cast[speaker].parent {
            let briefs = &mut self.cast[parent].briefs;
            let same = |brief: &Option<String>| {
                brief
                    .as_deref()
                    .zip(words)
                    .map_or(words.is_none(), |(brief, words)| words.contains(brief.trim()))
            };
            let at = briefs.iter().position(|(_, brief)| same(brief));
            let handoff = at.or(briefs.len().checked_sub(1).filter(|_| first)).map(|at| briefs.remove(at));
            if first || handoff.is_some() {
                let (to, sent) = handoff.unzip();
                self.cast[speaker].agent.name.get_or_insert(to.unwrap_or("default".into()));
                let boundary = format!("delegation:{}->{}", self.name(parent), self.name(speaker));
                let [sent, received] = [sent.flatten().as_deref(), words].map(|text| text.map(trim::text));
                self.emit(parent, Event::Handoff { boundary, sent, received });
                return self.emit(speaker, Event::Start { source: "subagent".into() });
            }
        }
        if let Some(words) = words.filter(|words| !words.is_empty()) {
            let human = speaker == 0 && speech::human_words(words).is_some();
            self.emit(speaker, Event::Prompt { text: trim::text(words), human });
        }
    }

    fn call(&mut self, speaker: usize, id: String, tool: String, input: Value, cwd: &Path) {
        let mut effects =
            vec![Effect::new(EffectKind::Tool { name: tool.clone(), args: Value::Null }, Origin::Tool)];
        for deed in tools::deeds(&tool, &input, cwd) {
            match deed {
                Deed::Direct(intent) => self.resolve(vec![Step::new(intent, Origin::Tool)], &mut effects),
                Deed::Shell { command, cwd } => {
                    let unknown = |limit| vec![Step::new(Intent::Unknown(format!("{limit}")), Origin::Shell)];
                    self.resolve(
                        rulekeep_shell::read(&command, &cwd, &self.past).unwrap_or_else(unknown),
                        &mut effects,
                    );
                }
                Deed::Handoff { to, brief, .. } => {
                    effects.push(Effect::new(EffectKind::Handoff { to: to.clone() }, Origin::Tool));
                    self.cast[speaker].briefs.push((to, brief));
                }
            }
        }
        let file = |effect: &Effect| match &effect.kind {
            EffectKind::File(file) => Some((effect.origin, FileEffect::new(file.op, &file.path))),
            _ => None,
        };
        self.running.insert(id.clone(), effects.iter().filter_map(file).collect());
        let decision = self.undecided(speaker, effects);
        self.emit(speaker, Event::Call { id, tool, input, decision, told: None });
    }

    fn resolve(&self, steps: Vec<Step>, effects: &mut Vec<Effect>) {
        let mut first_effect = Vec::new();
        for Step { intent, origin, requires, parent } in steps {
            first_effect.push(effects.len());
            let kinds = match intent {
                Intent::File(file) => self
                    .past
                    .resolve(&file, self.policy, &self.watch)
                    .into_iter()
                    .map(EffectKind::File)
                    .collect(),
                Intent::Run(mut command) => {
                    command.args.iter_mut().for_each(|arg| *arg = trim::output(arg));
                    vec![EffectKind::Run(command)]
                }
                Intent::Network(host) => vec![EffectKind::Network { host }],
                Intent::Install(install) => vec![EffectKind::Install(install)],
                Intent::Unknown(reason) => vec![EffectKind::Unknown { reason }],
            };
            let moved = |step: &usize| first_effect.get(*step).copied();
            let (requires, parent) =
                (Vec::from_iter(requires.iter().filter_map(moved)), parent.as_ref().and_then(moved));
            effects.extend(kinds.into_iter().map(|kind| Effect {
                kind,
                origin,
                requires: requires.clone(),
                parent,
            }));
        }
    }

    fn undecided(&self, speaker: usize, effects: Vec<Effect>) -> Decision {
        Decision {
            action: Action { actor: self.cast[speaker].agent.name.clone(), effects },
            ..Decision::default()
        }
    }

    fn name(&self, speaker: usize) -> String {
        self.cast[speaker].agent.name.clone().unwrap_or("default".into())
    }

    fn emit(&mut self, speaker: usize, mut event: Event) {
        self.retrial.add(&mut event);
        if let Event::Call { input, decision, .. } = &mut event {
            let holds_secret = trim::decision(decision, &self.watch.reads);
            *input = if holds_secret { trim::WITHHELD.into() } else { trim::input(input) };
        }
        let agent = self.cast.get(speaker).map_or_else(Agent::main, |it| it.agent.clone());
        self.entries.push(Entry { step: self.entries.len() as u64 + 1, at: self.at, agent, event });
    }
}
