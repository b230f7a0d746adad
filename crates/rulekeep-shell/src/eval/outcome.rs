//! How a command may end, and what must have succeeded for it to end so.

use super::{Reader, Shell};

/// Forgetting that a command passed is safe, and keeps long scripts linear.
const MAX_REMEMBERED: usize = 64;

/// The `Run` steps that have succeeded on every way to some point, in order.
#[derive(Clone, Default, PartialEq)]
pub struct Passed(Vec<usize>);

impl Passed {
    pub fn indexes(&self) -> &[usize] {
        &self.0
    }

    pub fn add(&mut self, index: usize) {
        if let Err(at) = self.0.binary_search(&index) {
            self.0.insert(at, index);
        }
        if self.0.len() > MAX_REMEMBERED {
            self.0.remove(0);
        }
    }
}

/// What holds whichever of two ways was taken. `None` is a way that cannot be.
pub fn either(a: Option<Passed>, b: Option<Passed>) -> Option<Passed> {
    match (a, b) {
        (Some(mut a), Some(b)) => {
            a.0.retain(|index| b.0.binary_search(index).is_ok());
            Some(a)
        }
        (a, b) => a.or(b),
    }
}

/// With neither side, control does not come back, as after `exit`.
#[derive(Clone, Default)]
pub struct Outcome {
    pub success: Option<Passed>,
    pub failure: Option<Passed>,
}

impl Outcome {
    pub fn or(self, other: Self) -> Self {
        Self { success: either(self.success, other.success), failure: either(self.failure, other.failure) }
    }

    pub fn negated(self) -> Self {
        Self { success: self.failure, failure: self.success }
    }

    pub fn goes_on(&self) -> bool {
        self.success.is_some() || self.failure.is_some()
    }

    pub fn is_open(&self) -> bool {
        self.success.is_some() && self.failure.is_some()
    }

    /// Whether it succeeds, if that is certain.
    pub fn status(&self) -> Option<bool> {
        (self.success.is_some() != self.failure.is_some()).then_some(self.success.is_some())
    }

    pub fn regardless(self) -> Option<Passed> {
        either(self.success, self.failure)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Jump {
    Exit,
    Return,
    Break(usize),
    Continue(usize),
}

/// A jump on its way, with the state it left from.
pub struct Leap {
    pub jump: Jump,
    outcome: Outcome,
    shell: Option<Shell>,
}

impl Reader<'_> {
    /// The outcome of something with this status, or with either.
    pub fn outcome(&self, status: Option<bool>) -> Outcome {
        let side = |ok: bool| (status != Some(!ok)).then(|| self.passed.clone());
        Outcome { success: side(true), failure: side(false) }
    }

    /// Leaves with `outcome`; nothing after it runs on this way.
    pub fn jump(&mut self, jump: Jump, outcome: Outcome) -> Outcome {
        let shell = (jump != Jump::Exit).then(|| self.shell.clone());
        self.leaps.push(Leap { jump, outcome, shell });
        Outcome::default()
    }

    /// Joins the jumps of one kind made since `mark` with the way that arrived as `outcome`.
    pub(super) fn land(&mut self, mark: usize, jump: Jump, mut outcome: Outcome) -> Outcome {
        let arriving: Vec<_> = self.leaps.extract_if(mark.., |leap| leap.jump == jump).collect();
        for leap in arriving {
            match leap.shell {
                Some(shell) if outcome.goes_on() => self.merge(&shell),
                Some(shell) => self.shell = shell,
                None => {}
            }
            outcome = outcome.or(leap.outcome);
        }
        outcome
    }

    /// Runs a whole shell: `exit` ends here, and its traps run.
    pub(super) fn until_exit(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (mark, passed) = (self.leaps.len(), self.passed.clone());
        let outcome = run(self);
        let outcome = self.land(mark, Jump::Exit, outcome);
        let mut outcome = self.leaps.drain(mark..).fold(outcome, |outcome, leap| outcome.or(leap.outcome));
        if let Some(trap) = self.shell.exit_trap.take() {
            self.passed = passed.clone();
            self.eval(&trap);
            if self.leaps.drain(mark..).next().is_some() {
                // The trap sets the status, whatever came before.
                outcome = Outcome::default();
            }
        }
        self.passed = passed;
        if outcome.goes_on() { outcome } else { self.outcome(None) }
    }
}
