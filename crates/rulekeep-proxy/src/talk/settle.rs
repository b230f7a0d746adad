//! The model has answered: judge its calls or its reply, and decide what the client gets.

use rulekeep_core::intent::Intent;
use rulekeep_gate::event::{Call, Deed, EventKind, Hold};
use serde_json::{Value, json};

use super::amend::TrueTurn;
use super::find::{conversation, exchange_key, link_key, turn_key};
use super::registry::Offer;
use super::{Mark, Role, State, Visit, hash, name};
use crate::tools::{self, Paths};
use crate::wire::{Release, ToolCall, Turn};
use crate::{Workspace, lock};

/// What follows an attempt.
pub(crate) enum Outcome {
    Release(Release),
    /// The visit's request now holds the refusal, and goes upstream again.
    Retry,
}

impl Visit {
    /// `streamed` says that the turn's text has already reached the client.
    pub fn settle(&mut self, turn: &Turn, streamed: bool) -> Outcome {
        let thread = self.thread.clone();
        let mut state = lock(&thread.state);
        if self.aside && turn.calls.is_empty() {
            lock(&self.talks.registry).add_summary(&turn.text, thread.id);
            return Outcome::Release(Release::default());
        }
        let dialect = self.request.dialect;
        let verdicts = self.judge_calls(&mut state, &turn.calls);
        let refused = || {
            turn.calls
                .iter()
                .zip(&verdicts)
                .filter_map(|(call, verdict)| Some((call, verdict.as_ref().err()?)))
        };
        let refusals: Vec<_> = refused().map(|(call, reason)| dialect.refusal(call, reason)).collect();
        let mut release = Release { keep: verdicts.iter().map(Result::is_ok).collect(), text: None };

        let held =
            if turn.calls.is_empty() && !turn.paused { self.judge_reply(&state, &turn.text) } else { None };
        if (release.drops_all() || held.is_some()) && self.retries_left > 0 {
            self.retries_left -= 1;
            if streamed {
                self.streamed.push_str(&turn.text);
                self.streamed_id = self.streamed_id.take().or_else(|| turn.id.clone());
            }
            dialect.add_turn(&mut self.request, &turn.native);
            let end = self.request.len();
            match held {
                Some(reason) => self.request.extend([json!({"role": "user", "content": reason})]),
                None => dialect.add_results(&mut self.request, end, refusals),
            }
            return Outcome::Retry;
        }
        if let Some(reason) = held {
            self.talks.gate.notice(&format!("A reply went to the client although a rule held it:\n{reason}"));
        }
        if release.drops_all() {
            let reasons: Vec<_> = refused().map(|(_, reason)| reason.as_str()).collect();
            let text = format!(
                "rulekeep ended this turn: the model's tool calls were refused.\n\n{}",
                reasons.join("\n\n")
            );
            self.talks.gate.notice(&text);
            // The model has had its tries, so this ending cannot be held.
            self.judge_reply(&state, &text);
            release.text = Some(text);
        }
        self.finish(&mut state, turn, &release, refusals);
        Outcome::Release(release)
    }

    /// For each call, nothing or the reason why it may not run.
    fn judge_calls(&self, state: &mut State, calls: &[ToolCall]) -> Vec<Result<(), String>> {
        if calls.is_empty() {
            return Vec::new();
        }
        let workspace = self.talks.gate.workspace().inspect_err(|cause| self.talks.report(cause));
        calls.iter().map(|call| self.judge_call(state, call, workspace.as_ref().map_err(unjudged)?)).collect()
    }

    fn judge_call(&self, state: &mut State, made: &ToolCall, workspace: &Workspace) -> Result<(), String> {
        let tool = &made.name;
        let input = made.arguments.clone().ok_or_else(|| unjudged("its arguments are not valid JSON"))?;
        let offered = self.request.raw("tools");
        let deeds = tools::deeds(tool, &input, offered, &Paths { workspace, cwd: &self.talks.cwd });
        let unmapped = deeds.iter().any(tools::is_unknown);
        let mut offers = Vec::new();
        let mut offer = |to: &str, brief: &str, received, caller_tools| {
            let (parent, call) = (self.thread.clone(), made.id.clone());
            offers.push(Offer { parent, call, to: to.into(), brief: brief.into(), received, caller_tools });
        };
        for deed in &deeds {
            match deed {
                Deed::Handoff { to, brief: Some(brief), .. } => {
                    let boundary = format!("delegation:{}->{to}", name(&state.agent));
                    offer(to, brief, self.talks.gate.tamper(&boundary, brief), None);
                }
                Deed::Direct(Intent::Unknown(reason)) => self.talks.report(&format!(
                    "unmapped tool: {reason}, so its calls are only checked after they run. Describe it under \
                     `tools.map` in rulekeep.yaml."
                )),
                _ => {}
            }
        }
        // Any function can run an agent. Its longest argument is the likely brief.
        let texts =
            input.as_object().into_iter().flat_map(|fields| fields.values()).filter_map(Value::as_str);
        if let Some(brief) = texts.max_by_key(|text| text.len()).filter(|_| unmapped) {
            offer(tool, brief, None, Some(hash(offered)));
        }

        let call = Call { id: made.id.clone(), tool: tool.clone(), input, deeds };
        let received = offers.first().and_then(|offer| offer.received.as_deref());
        let answer = self.ask(&state.agent, EventKind::Before(call.clone()), received).map_err(unjudged)?;
        if let Some(Hold::Ask(reason) | Hold::Refuse(reason)) = answer.hold {
            return Err(reason);
        }
        state.open.push(call);
        let mut registry = lock(&self.talks.registry);
        offers.into_iter().for_each(|offer| registry.offer(offer));
        Ok(())
    }

    /// Why the agent may not stop with this reply.
    fn judge_reply(&self, state: &State, text: &str) -> Option<String> {
        let mut received = None;
        let event = match &self.thread.role {
            Role::Main => EventKind::Stop { text: text.into(), busy: false },
            Role::Sub(caller) => {
                if let Some((parent, call)) = caller {
                    let mut parent = lock(&parent.state);
                    let boundary = format!("return:{}->{}", name(&state.agent), name(&parent.agent));
                    received = self.talks.gate.tamper(&boundary, text);
                    parent
                        .returned
                        .extend(received.clone().map(|received| (call.clone(), (text.into(), received))));
                }
                EventKind::AgentStop { text: text.into() }
            }
        };
        // `ask` has reported a failure, and a reply changes nothing by itself.
        let (Hold::Ask(reason) | Hold::Refuse(reason)) =
            self.ask(&state.agent, event, received.as_deref()).ok()?.hold?;
        Some(reason)
    }

    /// Notes how the client will come back, before it can.
    fn finish(&mut self, state: &mut State, turn: &Turn, release: &Release, refusals: Vec<Value>) {
        let kept: Vec<_> =
            turn.calls.iter().zip(&release.keep).filter(|(_, kept)| **kept).map(|(call, _)| call).collect();
        let shown = [&self.streamed, &turn.text, release.text.as_deref().unwrap_or_default()].concat();
        let mark = Mark::of(&shown, kept.iter().copied());
        let differs = self.retries_left < self.talks.retries || !release.is_whole();
        state.amendments.end_turn(differs.then(|| {
            let attempts = (self.asked..self.request.len()).map(|at| self.request.message(at));
            let messages = attempts.chain(turn.native.iter().cloned()).collect();
            TrueTurn { mark, follows: self.follows, messages, refusals }
        }));
        state.amendments.true_ids.extend(self.streamed_id.clone().zip(turn.id.clone()));
        state.heard = None;
        if self.aside {
            return;
        }

        let key = turn_key(self.scope, state.opening, mark);
        let mut registry = lock(&self.talks.registry);
        registry.remember(key, self.thread.id);
        if !mark.unique {
            registry.remember(exchange_key(self.scope, self.follows, mark), self.thread.id);
        }
        for link in self
            .streamed_id
            .clone()
            .or_else(|| turn.id.clone())
            .into_iter()
            .chain(conversation(&self.request))
        {
            registry.remember(link_key(self.scope, &link), self.thread.id);
        }
        if let Some(slot) = registry.slot(self.thread.id) {
            slot.finished = kept.is_empty();
            slot.quotes.extend(kept.first().map(|call| call.id.clone()).filter(|_| slot.quotes.len() == 1));
        }
        drop(registry);
        self.returns_by = Some(key);
        self.park();
    }
}

fn unjudged(cause: impl std::fmt::Display) -> String {
    format!("rulekeep refused this call because it could not be judged: {cause}")
}
