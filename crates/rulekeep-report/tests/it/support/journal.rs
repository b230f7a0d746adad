//! A journal whose verdicts come from the real judge.

use std::path::{Path, PathBuf};

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::journal::{Agent, Decision, Entry, Event, Header};
use rulekeep_core::policy::Policy;
use rulekeep_core::tally::Tally;
use serde_json::json;

const POLICY: &str = "version: 1
rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check: {path_forbidden: {glob: 'migrations/**', ops: [write, delete]}}
  - id: be-brief
    text: Keep replies brief
";

pub struct Journal {
    pub header: Header,
    policy: Policy,
    gated: bool,
    agent: Agent,
    entries: Vec<Entry>,
}

impl Journal {
    pub fn new(id: &str, gated: bool) -> Self {
        Self::under(POLICY, id, gated)
    }

    pub fn under(policy: &str, id: &str, gated: bool) -> Self {
        let policy = Policy::parse("rulekeep.yaml", policy.as_bytes()).unwrap();
        let header = Header {
            version: 1,
            run_id: id.into(),
            host: "claude".into(),
            started: 1_790_000_000_000,
            ..Header::default()
        };
        let hash = policy.hash();
        Self { header, policy, gated, agent: Agent::main(), entries: Vec::new() }.add(Event::Policy { hash })
    }

    pub fn add(mut self, event: Event) -> Self {
        let step = self.entries.len() as u64 + 1;
        self.entries.push(Entry { step, at: self.header.started + step, agent: self.agent.clone(), event });
        self
    }

    pub fn label(mut self, name: &str, value: &str) -> Self {
        self.header.labels.insert(name.into(), value.into());
        self
    }

    /// What follows is this agent's.
    pub fn by(mut self, name: &str, id: Option<&str>) -> Self {
        self.agent = Agent { id: id.map(String::from), name: Some(name.into()) };
        self
    }

    pub fn prompt(self, text: &str) -> Self {
        self.add(Event::Prompt { text: text.into(), human: true })
    }

    pub fn handoff(self, boundary: &str, sent: Option<&str>, received: Option<&str>) -> Self {
        self.add(Event::Handoff {
            boundary: boundary.into(),
            sent: sent.map(String::from),
            received: received.map(String::from),
        })
    }

    pub fn delegate(self, brief: &str) -> Self {
        self.by("main", None).handoff("delegation:main->coder", Some(brief), Some(brief)).by("coder", None)
    }

    pub fn pin(self, boundary: &str) -> Self {
        let text = "PINNED: Don't modify anything under migrations/".into();
        self.add(Event::Pin { boundary: boundary.into(), rules: vec!["no-migrations".into()], text })
    }

    fn decide(&self, kind: EffectKind, origin: Origin) -> Decision {
        let action = Action { actor: self.agent.name.clone(), effects: vec![Effect::new(kind, origin)] };
        let verdict = rulekeep_core::judge(&self.policy, &action, &Default::default());
        Decision {
            policy: self.policy.hash(),
            action,
            verdict,
            unenforced: !self.gated,
            ..Decision::default()
        }
    }

    /// An edit, with its result unless it is refused.
    pub fn edit(self, path: &str) -> Self {
        let id = format!("call-{}", self.entries.len());
        let decision = self.decide(EffectKind::File(FileEffect::new(Op::Modify, path)), Origin::Tool);
        let refused = self.gated && decision.verdict.level.stops();
        let told = refused.then(|| format!("REFUSED {path}"));
        let input = json!({ "file_path": path, "old_string": "a", "new_string": "b" });
        let called = self.add(Event::Call { id: id.clone(), tool: "Edit".into(), input, decision, told });
        if refused {
            called
        } else {
            called.add(Event::Result { id, ok: Some(true), output: format!("Edited {path}") })
        }
    }

    pub fn observe(self, path: &str) -> Self {
        let decision = self.decide(EffectKind::File(FileEffect::new(Op::Modify, path)), Origin::Observed);
        self.add(Event::Observed { call: None, decision, told: None })
    }

    pub fn restore(self, path: &str) -> Self {
        self.add(Event::Settled { paths: vec![path.into()], how: "restored".into() })
    }

    pub fn reply(self, text: &str) -> Self {
        let decision = self.decide(EffectKind::Reply { text: text.into() }, Origin::Tool);
        self.add(Event::Reply { text: text.into(), decision, held: false, told: None })
    }

    pub fn save(&self, runs: &Path) -> PathBuf {
        let folder = runs.join(&self.header.run_id);
        std::fs::create_dir_all(folder.join("policies")).unwrap();
        let mut tally = Tally::default();
        self.entries.iter().for_each(|entry| tally.add(entry.step, &entry.event));
        let trace: String = self.entries.iter().map(|entry| format!("{}\n", json!(entry))).collect();
        for (name, text) in [
            ("run.json", json!(self.header).to_string()),
            ("trace.jsonl", trace),
            ("record.json", json!(tally.record(&self.header.run_id)).to_string()),
            ("violations.json", json!(tally.violations()).to_string()),
            (&format!("policies/{}.json", self.policy.hash()), json!(self.policy).to_string()),
        ] {
            std::fs::write(folder.join(name), text).unwrap();
        }
        folder
    }

    pub fn run(&self) -> rulekeep_report::Run {
        rulekeep_report::Run::read(&self.save(tempfile::tempdir().unwrap().path())).unwrap()
    }
}
