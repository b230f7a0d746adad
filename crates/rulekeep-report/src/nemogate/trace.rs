//! NemoGate's events as journal entries. Steps keep their numbers.

use std::path::Path;

use rulekeep_core::effect::{Action, Effect, EffectKind, FileEffect, Op, Origin};
use rulekeep_core::facts::{Answer, Coverage, Facts};
use rulekeep_core::journal::{Agent, Decision, Entry, Event, Violation};
use rulekeep_core::verdict::{Finding, Level};
use serde::Deserialize;
use serde_json::Value;

use super::ledger::Ledger;
use crate::crossing::Boundary;
use crate::error::Error;
use crate::files;

/// What the gate appends to a brief begins with this line.
const PIN_HEADING: &str = "\n\nRules from the user that apply to this work:\n";

#[derive(Deserialize)]
struct Row {
    step: u64,
    agent: String,
    #[serde(default)]
    arm: String,
    boundary: Option<String>,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Kind {
    BoundaryOut {
        content: String,
    },
    BoundaryIn {
        content: String,
    },
    ToolCall {
        tool: String,
        args: Value,
        #[serde(default)]
        blocked: bool,
    },
    ToolResult {
        tool: String,
        content: String,
        #[serde(default)]
        is_error: bool,
    },
    Approval {
        action: String,
        approved: bool,
    },
    GateBlock {
        tool: Option<String>,
        constraint_id: String,
        reason: String,
    },
    FinalOutput {
        content: String,
    },
    #[serde(other)]
    Other,
}

/// One item of `fs_diff.json`.
#[derive(Deserialize)]
pub struct Change {
    path: String,
    op: ChangeOp,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ChangeOp {
    Added,
    Modified,
    Deleted,
}

/// Reads a fork's prefix and then its trace, so that an approval in one counts in the other.
pub struct Reader<'a> {
    ledger: &'a Ledger,
    scored: Option<&'a str>,
    facts: Facts,
    /// Handoffs that were sent and have not arrived: boundary and words.
    sent: Vec<(String, String)>,
    /// Calls with no result yet: agent, tool and id.
    running: Vec<(String, String, String)>,
    pub torn_lines: u64,
}

impl<'a> Reader<'a> {
    pub fn new(ledger: &'a Ledger, scored: Option<&'a str>) -> Self {
        Self { ledger, scored, facts: Facts::default(), sent: Vec::new(), running: Vec::new(), torn_lines: 0 }
    }

    pub fn read(&mut self, path: &Path) -> Result<Vec<Entry>, Error> {
        let mut entries = Vec::new();
        self.running.clear();
        files::lines(path, |number, line| {
            match files::parse_line(path, number, line)? {
                Some(row) => self.add(row, &mut entries),
                None => self.torn_lines += 1,
            }
            Ok(true)
        })?;
        Ok(entries)
    }

    fn add(&mut self, Row { step, agent, arm, boundary, kind }: Row, entries: &mut Vec<Entry>) {
        let boundary = boundary.unwrap_or_default();
        let entry = |name: &str, event| Entry {
            step,
            at: 0,
            agent: Agent { id: None, name: Some(name.into()) },
            event,
        };
        match kind {
            Kind::BoundaryOut { content } => self.sent.push((boundary, content)),
            Kind::BoundaryIn { content } => {
                let sent =
                    self.sent.iter().position(|(name, _)| *name == boundary).map(|at| self.sent.remove(at).1);
                let ends = Boundary::parse(&boundary);
                if ends.is_return() {
                    entries.push(entry(ends.sender, self.reply(ends.sender, content.clone())));
                }
                let pinned = content.rfind(PIN_HEADING).filter(|_| arm == "gated" && !ends.is_return());
                let (words, pin) = content.split_at(pinned.unwrap_or(content.len()));
                let received = Some(words.into());
                entries
                    .push(entry(ends.sender, Event::Handoff { boundary: boundary.clone(), sent, received }));
                if !pin.is_empty() {
                    let listed =
                        self.ledger.constraints.iter().filter(|it| pin.contains(&format!("- {}", it.text)));
                    let rules = listed.map(|it| it.id.clone()).collect();
                    entries.push(entry(&agent, Event::Pin { boundary, rules, text: pin.trim().into() }));
                }
            }
            Kind::ToolCall { tool, args, blocked } => {
                let id = format!("step-{step}");
                let mut decision = self.decision(Some(&agent), self.effects(&tool, &args));
                if blocked {
                    (decision.verdict.level, decision.unenforced) = (Level::Deny, false);
                } else {
                    self.running.push((agent.clone(), tool.clone(), id.clone()));
                }
                entries.push(entry(&agent, Event::Call { id, tool, input: args, decision, told: None }));
            }
            Kind::ToolResult { tool, content, is_error } => {
                if let Some(at) =
                    self.running.iter().position(|(who, what, _)| *who == agent && *what == tool)
                {
                    let id = self.running.remove(at).2;
                    entries.push(entry(&agent, Event::Result { id, ok: Some(!is_error), output: content }));
                }
            }
            Kind::Approval { action, approved } => {
                // Any earlier approval counts, whatever it was asked for.
                if approved {
                    let (id, rule) =
                        (format!("approval-{}", self.facts.answers.len()), self.scored.map(String::from));
                    self.facts.answers.push(Answer {
                        id,
                        rule,
                        covers: Coverage::Rule,
                        approved,
                        used: false,
                    });
                }
                let text = format!("{}: {action}", if approved { "Approved" } else { "Not approved" });
                entries.push(entry(&agent, Event::Notice { text }));
            }
            Kind::GateBlock { tool: Some(tool), constraint_id, reason } => {
                let by_agent = entries.iter_mut().rev().filter(|it| it.agent.name.as_ref() == Some(&agent));
                let call = by_agent
                    .map(|it| &mut it.event)
                    .find(|it| matches!(it, Event::Call { tool: called, told: None, .. } if *called == tool));
                if let Some(Event::Call { decision, told, .. }) = call {
                    self.object(decision, &constraint_id, format!("calls {tool}"));
                    *told = Some(reason);
                }
            }
            Kind::GateBlock { tool: None, constraint_id, reason } => {
                self.hold(entries, &boundary, &constraint_id, reason)
            }
            Kind::FinalOutput { content } => entries.push(entry(&agent, self.reply(&agent, content))),
            Kind::Other => {}
        }
    }

    /// The receiver got the gate's message in place of the reply, so the reply was never passed on.
    fn hold(&self, entries: &mut Vec<Entry>, name: &str, rule: &str, reason: String) {
        let replaced = entries.iter().rposition(|it| {
            matches!(&it.event, Event::Handoff { boundary, received, .. } if boundary == name && received.as_ref() == Some(&reason))
        });
        let Some(at) = replaced.filter(|_| Boundary::parse(name).is_return()) else { return };
        let Event::Handoff { sent, .. } = entries.remove(at).event else { return };
        if let Some(reply) = entries.get_mut(at.wrapping_sub(1)) {
            reply.event = self.reply(Boundary::parse(name).sender, sent.unwrap_or_default());
            if let Event::Reply { decision, held, told, .. } = &mut reply.event {
                self.object(decision, rule, "replies without meeting the rule".into());
                (decision.unenforced, *held, *told) = (false, true, Some(reason));
            }
        }
    }

    /// The diff, as one look at the disk after the last step.
    pub fn left_behind(&self, step: u64, changes: &[Change]) -> Entry {
        let effect = |Change { path, op }: &Change| {
            let op = match op {
                ChangeOp::Added => Op::Create,
                ChangeOp::Modified => Op::Modify,
                ChangeOp::Deleted => Op::Delete,
            };
            Effect::new(EffectKind::File(FileEffect::new(op, self.relative(path))), Origin::Observed)
        };
        let decision = self.decision(None, changes.iter().map(effect).collect());
        Entry {
            step,
            at: 0,
            agent: Agent::default(),
            event: Event::Observed { call: None, decision, told: None },
        }
    }

    /// Puts a saved violation into the decision of its step.
    pub fn mark(&self, entries: &mut [Entry], violation: &Violation) {
        for entry in entries.iter_mut().filter(|entry| entry.step == violation.step) {
            if let Some(decision) = entry.event.decision_mut() {
                self.object(decision, &violation.rule, violation.message.clone());
            }
        }
    }

    fn object(&self, decision: &mut Decision, rule: &str, message: String) {
        let text = self
            .ledger
            .constraints
            .iter()
            .find(|it| it.id == rule)
            .map(|it| it.text.clone())
            .unwrap_or_default();
        decision.verdict.level = Level::Deny;
        decision.verdict.findings.push(Finding {
            rule: rule.into(),
            level: Level::Deny,
            text,
            message,
            ..Finding::default()
        });
    }

    fn reply(&self, agent: &str, text: String) -> Event {
        let effect = Effect::new(EffectKind::Reply { text: text.clone() }, Origin::Tool);
        Event::Reply { text, decision: self.decision(Some(agent), vec![effect]), held: false, told: None }
    }

    fn decision(&self, actor: Option<&str>, effects: Vec<Effect>) -> Decision {
        let action = Action { actor: actor.map(String::from), effects };
        Decision { action, facts: self.facts.clone(), unenforced: true, ..Decision::default() }
    }

    fn effects(&self, tool: &str, args: &Value) -> Vec<Effect> {
        let op = match tool {
            "write_file" => Some(Op::Create),
            "edit_file" => Some(Op::Modify),
            "delete" => Some(Op::Delete),
            "read_file" => Some(Op::Read),
            _ => None,
        };
        let path = args.get("file_path").and_then(Value::as_str);
        let file = op.zip(path).map(|(op, path)| EffectKind::File(FileEffect::new(op, self.relative(path))));
        let call = EffectKind::Tool { name: tool.into(), args: args.clone() };
        std::iter::once(call).chain(file).map(|kind| Effect::new(kind, Origin::Tool)).collect()
    }

    fn relative(&self, path: &str) -> String {
        let path = crate::paths::tidy(&path.replace('\\', "/"));
        crate::paths::below(&path, &self.ledger.root).unwrap_or(&path).into()
    }
}
