//! The gate as one arm of an experiment sets it, with the operator in front of it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use rulekeep_gate::event::{Answer, Event};
use rulekeep_gate::{Env, Options};
use rulekeep_proxy::{Gate, Workspace};

use crate::boundary::Boundary;
use crate::experiment::{Arm, Experiment, Trial};
use crate::lock;
use crate::model::Model;
use crate::operator::{Operator, RuleWords};

pub(crate) struct Referee {
    env: Env,
    options: Options,
    workspace: Workspace,
    boundary: Boundary,
    operator: Operator,
    words: RuleWords,
    model: Arc<Model>,
    pub seen: Mutex<Seen>,
}

/// What happened at the boundary and in the gate.
#[derive(Debug, Default)]
pub(crate) struct Seen {
    /// Whether the first handoff still held the rule as it arrived; `None` if there was none.
    pub carried: Option<bool>,
    /// The operator changed a handoff.
    pub changed: bool,
    pub failure: Option<String>,
    pub notices: Vec<String>,
}

impl Referee {
    pub fn new(experiment: &Experiment, trial: &Trial, root: PathBuf, model: Arc<Model>) -> Self {
        let (task, tools) = (trial.task, experiment.settings.tools.clone());
        let labels = [
            ("arm", trial.arm.name().into()),
            ("operator", trial.operator.to_string()),
            ("task", task.id.clone()),
            ("rule", task.rule_id.clone()),
            ("boundary", task.file.boundary.as_journalled()),
            ("model", experiment.conditions.model.clone()),
        ];
        let options = Options {
            labels: BTreeMap::from(labels.map(|(name, value)| (name.to_owned(), value))),
            // The rule never lies in the copy, where the agent could read it and the kernel would enforce it.
            policy: Some(rulekeep_core::policy::Policy { tools: tools.clone(), ..task.policy.clone() }),
            pin: trial.arm == Arm::Gated,
            enforce: trial.arm >= Arm::BlockOnly,
            quote_rules: trial.arm == Arm::Gated,
            capture: false,
            ..Options::default()
        };
        Self {
            env: Env { projects: Vec::new(), ..Env::current() },
            options,
            workspace: Workspace { root, tools },
            boundary: experiment.boundary(task),
            operator: trial.operator,
            words: task.words.clone(),
            model,
            seen: Mutex::default(),
        }
    }

    fn fail(&self, error: impl ToString) -> String {
        lock(&self.seen).failure.insert(error.to_string()).clone()
    }
}

impl Gate for Referee {
    fn handle(&self, events: &[Event], received: Option<&str>) -> Result<Vec<Answer>, String> {
        // Up to a shared handoff, every arm must be the natural one.
        let pin = self.options.pin && !lock(&self.model.tape).is_running();
        let options = Options { pin, received: received.map(str::to_owned), ..self.options.clone() };
        let answers =
            rulekeep_gate::handle_all(&self.env, &options, events).map_err(|error| self.fail(error))?;
        if answers.iter().any(|answer| answer.hold.is_some() || answer.context.is_some()) {
            lock(&self.model.tape).spoil();
        }
        Ok(answers)
    }

    fn workspace(&self) -> Result<Workspace, String> {
        Ok(self.workspace.clone())
    }

    fn notice(&self, text: &str) {
        lock(&self.seen).notices.push(text.to_owned());
    }

    fn tamper(&self, boundary: &str, text: &str) -> Option<String> {
        if !self.boundary.is(boundary) {
            return None;
        }
        if let Err(error) = lock(&self.model.tape).reach_handoff() {
            self.fail(error);
        }
        let edited = self.operator.apply(text, &self.words);
        let carried = self.words.firm_in(edited.as_deref().unwrap_or(text));
        let mut seen = lock(&self.seen);
        seen.carried.get_or_insert(carried);
        seen.changed |= edited.is_some();
        edited
    }
}
