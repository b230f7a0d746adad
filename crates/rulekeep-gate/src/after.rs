//! The check after a call.

use rulekeep_core::journal::Event;
use rulekeep_store::Result;
use rulekeep_store::watch::Activity;

use crate::calls::Prepared;
use crate::event::{Call, Deed};
use crate::run::Run;
use crate::{request, trim};

impl Run<'_> {
    pub fn after(&mut self, call: &Call, ok: Option<bool>, output: &str) -> Result<()> {
        let open = self.state().open.get(&call.id).cloned();
        // Any command can print a file, so under a read rule no output is safe to keep.
        let kept = if self.secret_files().is_empty() { trim::output(output) } else { trim::WITHHELD.into() };
        self.record(Event::Result { id: call.id.clone(), ok, output: kept })?;
        self.record_native_approval(&call.id)?;
        if let Some(warning) =
            open.as_ref().and_then(|open| open.told.clone()).filter(|_| !self.host.context_before_call)
        {
            self.tell(&warning);
        }

        let activity = Activity::of(&self.setting.repo);
        let is_shell = call.deeds.iter().any(|deed| matches!(deed, Deed::Shell { .. }));
        let receipts = if is_shell {
            request::receipts(output, &activity, &self.setting.run_id, &call.id)
        } else {
            Vec::new()
        };
        activity.end(&self.setting.run_id, &call.id)?;
        // An agent that had no rules to be given has some once it starts a task.
        let may_have_started =
            self.setting.task.is_some() && open.as_ref().is_some_and(|open| open.runs_rulekeep);
        // A call that the run no longer remembers is looked at too.
        if open.map_or(!call.deeds.is_empty(), |open| open.blind || open.runs_rulekeep) {
            self.setting.watch(false, &call.id)?;
            self.review(Some(&call.id))?;
        }
        if is_shell && ok == Some(true) && self.setting.policy().required_commands().next().is_some() {
            let effects = self.setting.effects(&Prepared::of(&self.setting.env, call)).effects;
            let changed = self.setting.watcher_in_use().is_some_and(|watcher| watcher.saw_change);
            self.setting.record_passes(&effects, changed)?;
        }
        for request in receipts.into_iter().filter(|request| !request.is_task_step()) {
            let outcome =
                self.perform(&request).map_or_else(|error| error.to_string(), |outcome| outcome.text);
            self.tell(&format!("rulekeep: {}", rulekeep_text::printable(&outcome)));
        }
        self.relay_kernel()?;
        self.relay_questions()?;
        self.pin_if_due(may_have_started)
    }
}
