//! A contract in the few lines that an agent is given.

use super::{Approval, Contract, Criterion};
use crate::glob::quote_list;
use crate::wording::{count, quoted};

impl Contract {
    /// The lines of the pin. The contract's own `rules` are pinned with the others.
    pub fn summary(&self) -> Vec<String> {
        let mut lines = Vec::new();
        let mut add = |label: &str, value: String| {
            if !value.is_empty() {
                lines.push(format!("{label}: {value}"));
            }
        };
        let list = |items: Vec<&str>| items.join("; ");
        add("Task", self.task_id.clone());
        add("Goal", self.goal.trim().to_owned());
        match self.allowed_files.as_deref() {
            Some([]) => add("Change only", "nothing".to_owned()),
            allowed => add("Change only", quote_list(allowed.unwrap_or_default())),
        }
        add("Never change", quote_list(self.forbidden()));
        add("Given complete (put in place, then leave alone)", quote_list(&self.frozen_files));
        add("Planned changes", quoted(self.planned_changes.iter().map(ToString::to_string)));
        add("Ask a human before", list(self.approvals_required.iter().map(Approval::as_str).collect()));
        let budgets = [(self.violation_budget, "off-scope file"), (self.max_files, "changed file")];
        let budgets = budgets.into_iter().filter_map(|(limit, noun)| Some(count(limit? as usize, noun)));
        add(
            "At most",
            budgets
                .chain(self.time_budget_minutes.map(|time| time.to_string()))
                .collect::<Vec<_>>()
                .join(", "),
        );
        match self.network_egress.as_deref() {
            Some([]) => add("Network", "none".to_owned()),
            hosts => add("Reach only these hosts", quoted(hosts.unwrap_or_default())),
        }
        let criteria = self.acceptance_criteria.iter().map(|criterion| match criterion {
            Criterion::Command { run, prints } if !prints.is_empty() => {
                format!("`{run}` prints {}", quoted(prints))
            }
            Criterion::Command { run, .. } => format!("`{run}` passes"),
            statement => statement.as_str().to_owned(),
        });
        add("Done when", criteria.collect::<Vec<_>>().join("; "));
        add("Branch", quoted(&self.branch));
        add("Commit subject", quoted(&self.commit_subject));
        add("Stop and report if", list(self.stop_if.iter().map(String::as_str).collect()));
        lines
    }
}
