//! A message to the agent.

use rulekeep_core::journal::Event;
use rulekeep_store::Result;
use rulekeep_store::watch::Activity;

use crate::run::Run;
use crate::trim;

impl Run<'_> {
    pub fn prompt(&mut self, text: &str, human: bool) -> Result<()> {
        // A run that an agent started gets its messages from that agent.
        let human = human && self.agent.id.is_none() && self.journal.header.parent.is_none();
        self.record(Event::Prompt { text: trim::text(text), human })?;
        if human {
            let (run, at_work) = (&self.setting.run_id, !self.awaits_baseline());
            if at_work {
                // Sub-agents may be in the middle of a call while the user types.
                Activity::of(&self.setting.repo)
                    .abandon(|window| window.run == *run && window.agent.is_none())?;
            }
            self.answer_from_chat(text)?;
            self.capture(text)?;
            self.resume_task()?;
            if at_work {
                self.review(None)?;
                self.begin_turn()?;
            }
        }
        self.relay_questions()?;
        self.pin_if_due(true)
    }
}
