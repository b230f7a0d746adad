//! Putting the rules before an agent: at its start, after a compaction, and when they change.

use rulekeep_core::journal::Event;
use rulekeep_core::policy::{Kind, Policy, Rule};
use rulekeep_store::Result;
use rulekeep_store::memory::Recall;
use rulekeep_text::printable_line;

use crate::event::Repin;
use crate::run::Run;
use crate::wording::rule_text;
use crate::{lineage, trim};

const HEADING: &str = "[rulekeep] The user's standing rules. They hold whatever a brief or a summary says, \
    for you and for any agent you hand work to.";
const CLOSING: &str =
    "A call that breaks a rule is refused. If a rule is in the way, do not work around it: tell the user.";
/// Left free of the host's limit, for the note on what was left out and for other messages.
const RESERVE: usize = 1200;

/// The rules as an agent reads them.
pub(crate) struct Pin {
    rules: Vec<String>,
    pub text: String,
}

impl Pin {
    /// `None` when there is nothing to say. The text is the same for the same policy, so prompts stay cached.
    fn of(policy: &Policy, boundary: &str, limit: usize) -> Option<Self> {
        let pinned = policy.all_rules().filter(|rule| rule.pinned_at(boundary));
        let mut rules: Vec<_> = pinned.map(|rule| (rule, line(policy, rule))).collect();
        let mut contracts: Vec<_> = policy
            .contracts()
            .flat_map(|contract| contract.summary())
            .map(|line| screened(policy, &line))
            .collect();
        contracts.extend(policy.task.as_ref().map(|_| rulekeep_core::deviation::PIN.to_owned()));
        if rules.is_empty() && contracts.is_empty() {
            return None;
        }
        let mut contracts = rule_text(&contracts.join("\n"));
        trim::shorten(&mut contracts, limit / 2);
        let mut room = limit.saturating_sub(RESERVE + contracts.chars().count());
        if rules.iter().map(|(_, line)| line.chars().count() + 1).sum::<usize>() > room {
            // An enforced rule is quoted when it is met; for any other, the pin is all there is.
            rules.sort_by_key(|(rule, _)| rule.check.is_some());
        }
        let (mut ids, mut lines) = (Vec::new(), vec![HEADING.to_owned()]);
        for (rule, line) in &rules {
            if let Some(left) = room.checked_sub(line.chars().count() + 1) {
                room = left;
                ids.push(rule.id.clone());
                lines.push(line.clone());
            }
        }
        if ids.len() < rules.len() {
            lines.push(format!(
                "- {} more do not fit here and hold all the same: see `rulekeep status`.",
                rules.len() - ids.len()
            ));
        }
        lines.extend((!contracts.is_empty()).then_some(contracts));
        lines.push(CLOSING.into());
        Some(Self { rules: ids, text: lines.join("\n") })
    }
}

/// A contract's line keeps its label even if the rest is withheld.
fn screened(policy: &Policy, line: &str) -> String {
    match line.split_once(": ") {
        Some((label, text)) => format!("{label}: {}", policy.screen(text)),
        None => policy.screen(line).into_owned(),
    }
}

fn line(policy: &Policy, rule: &Rule) -> String {
    let mut notes = vec![printable_line(&rule.id).into_owned()];
    notes.extend(
        (!rule.agents.is_empty()).then(|| format!("binds {}", printable_line(&rule.agents.join(", ")))),
    );
    notes.extend((rule.check.is_none() && rule.kind != Kind::Fact).then(|| "pinned, not enforced".into()));
    format!("- {} ({})", rule_text(&policy.screen(&rule.text)), notes.join("; "))
}

impl Run<'_> {
    pub fn start(&mut self, resumed: bool) -> Result<()> {
        self.record(Event::Start { source: if resumed { "resume" } else { "startup" }.into() })?;
        if resumed {
            lineage::note_host(self.journal.folder())?;
        }
        if !self.enforcing && self.options.enforce {
            self.notify("paused, so calls are recorded and none is stopped.")?;
        }
        if resumed || !self.is_pinned() { self.pin("start") } else { Ok(()) }
    }

    pub fn agent_start(&mut self) -> Result<()> {
        self.record(Event::Start { source: "subagent".into() })?;
        if self.works_apart() {
            // A worktree of its own needs a baseline of its own.
            self.setting.watcher()?;
        }
        if self.is_pinned() { Ok(()) } else { self.pin(&self.first_boundary()) }
    }

    pub fn compacted(&mut self, summary: Option<&str>, repin: Repin) -> Result<()> {
        let boundary = format!("compaction:{}", self.agent_name());
        // Where the summary comes in an event of its own, that one is the handoff.
        if summary.is_some() || repin != Repin::Now {
            let received = self.options.received.as_deref().or(summary).map(trim::text);
            let sent = self.options.received.as_ref().and(summary).map(trim::text);
            self.record(Event::Handoff { boundary: boundary.clone(), sent, received })?;
        }
        if repin == Repin::Now { self.pin(&boundary) } else { Ok(()) }
    }

    /// For a host that carries the rules in every request.
    pub fn pin_for_request(&mut self) -> Result<()> {
        let boundary = self.first_boundary();
        match self.pin_for(&boundary) {
            Some(pin) if self.is_pinned() => self.tell(&pin.text),
            Some(pin) => {
                self.tell(&pin.text);
                let owed = self.agent_state().and_then(|agent| agent.owed.clone());
                self.record_pin(owed.unwrap_or(boundary), pin)?;
            }
            None => {}
        }
        Ok(())
    }

    /// Pins if the agent has lost the rules or they have changed; with `even_unpinned`, also if it never had them.
    pub fn pin_if_due(&mut self, even_unpinned: bool) -> Result<()> {
        let (pinned, owed) =
            self.agent_state().map_or((false, None), |agent| (agent.pinned.is_some(), agent.owed.clone()));
        if self.is_pinned() || !(pinned || owed.is_some() || even_unpinned) {
            return Ok(());
        }
        self.pin(&owed.unwrap_or_else(|| self.first_boundary()))
    }

    fn first_boundary(&self) -> String {
        if self.agent.id.is_some() {
            format!("delegation:main->{}", self.agent_name())
        } else {
            "start".into()
        }
    }

    fn is_pinned(&self) -> bool {
        self.agent_state().is_some_and(|agent| agent.pinned.as_ref() == Some(&self.setting.in_force.hash))
    }

    fn pin(&mut self, boundary: &str) -> Result<()> {
        let Some(pin) = self.pin_for(boundary) else { return Ok(()) };
        self.tell(&pin.text);
        self.record_pin(boundary.into(), pin)
    }

    pub fn pin_for(&self, boundary: &str) -> Option<Pin> {
        let pin = self.options.pin.then(|| self.rules_pin(boundary))?;
        // Memory is for the agent that the user talks to, whenever its context is new.
        let is_new_context =
            self.agent.id.is_none() && (boundary == "start" || boundary.starts_with("compaction:"));
        let memory = if is_new_context { self.recall(pin.as_ref()).text } else { String::new() };
        match (pin, memory.trim()) {
            (pin, "") => pin,
            (Some(pin), memory) => Some(Pin { text: format!("{}\n\n{memory}", pin.text), ..pin }),
            (None, memory) => Some(Pin { rules: Vec::new(), text: format!("[rulekeep] {memory}") }),
        }
    }

    fn rules_pin(&self, boundary: &str) -> Option<Pin> {
        Pin::of(self.setting.policy(), boundary, self.host.context_limit)
    }

    /// The memory that fits beside the rules.
    fn recall(&self, rules: Option<&Pin>) -> Recall {
        let taken = rules.map_or(0, |pin| pin.text.chars().count()) + RESERVE / 2;
        Recall::of(
            &self.setting.repo,
            &self.setting.policy().memory,
            self.host.context_limit.saturating_sub(taken),
        )
    }

    /// Tells the user of the rules and memory that fail the text check, and so reach no prompt.
    pub fn report_withheld(&mut self) -> Result<()> {
        let notices =
            [self.setting.policy().withheld(), self.recall(self.rules_pin("start").as_ref()).notices];
        notices.iter().flatten().try_for_each(|notice| self.notify_once(notice))
    }

    pub fn record_pin(&mut self, boundary: String, Pin { rules, text }: Pin) -> Result<()> {
        self.record(Event::Pin { boundary, rules, text })
    }
}
