//! Lists, `&&` and `||`, pipelines, `if` and `case`.

use std::rc::Rc;

use super::outcome::{Passed, either};
use super::{Jump, Outcome, Reader};
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_NESTING;
use crate::programs;
use crate::syntax::{
    ArmEnd, CaseArm, Chain, Command, Joint, List, Pipeline, RedirectKind, Script, Stage, Word, bare,
};

impl Reader<'_> {
    pub(super) fn script(&mut self, script: &Script) -> Outcome {
        let outcome = self.list(&script.list);
        let Some(error) = script.error else { return outcome };
        self.unknown(format!("the command does not parse: {error}"));
        self.outcome(None)
    }

    pub(super) fn list(&mut self, list: &List) -> Outcome {
        let mut outcome = self.outcome(Some(true));
        for chain in list {
            let Some(passed) = std::mem::take(&mut outcome).regardless() else { break };
            self.passed = passed;
            outcome = if chain.background {
                self.subshell(|reader| reader.chain(chain));
                self.outcome(Some(true))
            } else {
                self.chain(chain)
            };
        }
        outcome
    }

    /// Runs with a copy of the shell's state.
    pub fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let (outer, hidden) = (self.shell.clone(), std::mem::take(&mut self.hidden));
        self.shell.exit_trap = None;
        let outcome = self.until_exit(run);
        (self.shell, self.hidden) = (outer, hidden);
        outcome
    }

    /// Runs something whose status decides what comes next.
    pub fn test(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let outer = std::mem::replace(&mut self.tested, true);
        let outcome = run(self);
        self.tested = outer;
        if outcome.is_open() {
            self.doubt = self.doubt.map(|_| true);
        }
        outcome
    }

    fn chain(&mut self, chain: &Chain) -> Outcome {
        let mut outcome = self.outcome(Some(true));
        for (index, (joint, pipeline)) in chain.links.iter().enumerate() {
            let is_last = index + 1 == chain.links.len();
            self.has_fallback = chain.links.get(index + 1).is_some_and(|(next, _)| *next == Joint::Or);
            let run = |reader: &mut Self| match is_last {
                true => reader.pipeline(pipeline),
                false => {
                    let doubt = reader.doubt;
                    let outcome = reader.test(|reader| reader.pipeline(pipeline));
                    // In `fix <$f >t && mv t $f` the first command is work that is meant to succeed, not a test.
                    reader.doubt = if saves_output(pipeline) { doubt } else { reader.doubt };
                    outcome
                }
            };
            let taken = if *joint == Joint::And { outcome.success.take() } else { outcome.failure.take() };
            let Some(passed) = taken else { continue };
            self.passed = passed;
            let next = match (outcome.goes_on(), joint) {
                (false, _) => run(self),
                // `make && cd out; ls` means to be in `out`: the state of the good way goes on.
                (true, Joint::And) => {
                    let (cwd, variables) = (self.shell.cwd.clone(), Rc::clone(&self.shell.variables));
                    let next = self.perhaps(run, false);
                    let is_changed = |(name, then): (&String, &Rc<_>)| {
                        self.shell.variables.get(name).is_none_or(|now| !Rc::ptr_eq(now, then))
                    };
                    if is_last && (cwd != self.shell.cwd || variables.iter().any(is_changed)) {
                        self.recheck("a `cd` or an assignment after `&&` may not run");
                    }
                    next
                }
                (true, Joint::Or) => self.perhaps(run, true),
            };
            outcome = outcome.or(next);
        }
        self.last = outcome.clone();
        outcome
    }

    /// Runs something that may as well not run. With `merge`, what it changes becomes unknown.
    pub fn perhaps(&mut self, run: impl FnOnce(&mut Self) -> Outcome, merge: bool) -> Outcome {
        let (before, printed, steps) = (self.shell.clone(), self.streams.output.len(), self.steps.len());
        let outcome = run(self);
        if !outcome.goes_on() {
            self.shell = before;
        } else if merge {
            self.merge(&before);
        }
        self.blur(printed, steps);
        outcome
    }

    /// Output and files from a branch that may not have run are not to be relied on.
    fn blur(&mut self, printed: usize, steps: usize) {
        if self.streams.output.len() > printed {
            self.streams.output.truncate(printed);
            self.streams.output.push_str(HOLE);
        }
        self.view.stale = self.view.stale || self.wrote_since(steps);
    }

    /// Follows whichever of two branches `condition` leaves open.
    fn branch(
        &mut self,
        condition: Outcome,
        yes: impl FnOnce(&mut Self) -> Outcome,
        no: impl FnOnce(&mut Self) -> Outcome,
    ) -> Outcome {
        let enter = |reader: &mut Self, passed: Passed| reader.passed = passed;
        match (condition.success, condition.failure) {
            (None, None) => Outcome::default(),
            (Some(passed), None) => {
                enter(self, passed);
                yes(self)
            }
            (None, Some(passed)) => {
                enter(self, passed);
                no(self)
            }
            (Some(if_yes), Some(if_no)) => {
                let (before, printed, steps) =
                    (self.shell.clone(), self.streams.output.len(), self.steps.len());
                enter(self, if_yes);
                let first = yes(self);
                self.blur(printed, steps);
                let after_yes = std::mem::replace(&mut self.shell, before);
                enter(self, if_no);
                let second = self.deeper(no);
                if !second.goes_on() {
                    self.shell = after_yes;
                } else if first.goes_on() {
                    self.merge(&after_yes);
                }
                self.blur(printed, steps);
                first.or(second)
            }
        }
    }

    fn pipeline(&mut self, pipeline: &Pipeline) -> Outcome {
        let run = |reader: &mut Self| match &pipeline.stages[..] {
            [stage] => reader.stage(stage),
            stages => reader.stages(stages),
        };
        if pipeline.negated {
            return self.test(run).negated();
        }
        let mut outcome = run(self);
        // A block fails only through a command in it, which has had its turn already.
        let is_block = matches!(&pipeline.stages[..], [Stage { command, .. }] if !matches!(
            command,
            Command::Simple { .. } | Command::Subshell(_) | Command::Test(_) | Command::Arithmetic(_)
        ));
        if self.shell.settings.errexit && !self.tested && !is_block && outcome.failure.is_some() {
            self.jump(Jump::Exit, Outcome { success: None, failure: outcome.failure.take() });
        }
        outcome
    }

    fn stages(&mut self, stages: &[Stage]) -> Outcome {
        // Output is worked out only for a stage that something depends on: `grep -r x . | head` walks nothing.
        let asks = |words: &[Word]| {
            words.iter().take(2).filter_map(|word| bare(word)).any(|word| word.starts_with("-q"))
        };
        let is_question = matches!(stages.last(), Some(Stage { command: Command::Simple { words, .. }, .. }) if asks(words));
        let decides = self.tested && (is_question || self.doubt.is_some());
        let mut wanted = vec![self.streams.wanted || decides; stages.len()];
        for index in (1..stages.len()).rev() {
            wanted[index - 1] = wanted[index] || self.acts_on_input(&stages[index]);
        }
        let (mut outcome, mut piped) = (self.outcome(Some(true)), None);
        for (index, stage) in stages.iter().enumerate() {
            let is_last = index + 1 == stages.len();
            let run = |reader: &mut Self| reader.subshell(|reader| reader.stage(stage));
            let capture = (!is_last).then_some(wanted[index]);
            let tested = self.tested;
            self.tested &= is_last;
            let (next, output) = self.with_streams(piped.take(), capture, run);
            self.tested = tested;
            piped = Some(super::redirect::Input::text(output));
            outcome = if self.shell.settings.pipefail { all_of(outcome, next) } else { next };
        }
        outcome
    }

    fn acts_on_input(&self, stage: &Stage) -> bool {
        match &stage.command {
            Command::Simple { words, .. } => words.first().and_then(|word| bare(word)).is_none_or(|name| {
                let second = words.get(1).and_then(|word| bare(word));
                self.shell.functions.contains_key(name) || programs::acts_on_input(name, second)
            }),
            _ => true,
        }
    }

    /// Guards the stack against scripts and functions that nest further than any one text may.
    pub(super) fn deeper(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.depth > 2 * MAX_NESTING {
            self.unknown("the command nests too deeply to follow");
            return self.outcome(None);
        }
        self.depth += 1;
        let outcome = run(self);
        self.depth -= 1;
        outcome
    }

    pub(super) fn stage(&mut self, stage: &Stage) -> Outcome {
        self.commands.spend(1);
        self.deeper(|reader| match &stage.command {
            Command::Simple { assignments, words } => reader.simple(assignments, words, &stage.redirects),
            command => reader.redirected(&stage.redirects, false, |reader| reader.compound(command)),
        })
    }

    fn compound(&mut self, command: &Command) -> Outcome {
        match command {
            Command::Simple { assignments, words } => self.simple(assignments, words, &[]),
            Command::Group(list) => self.list(list),
            Command::Subshell(list) => self.subshell(|reader| reader.list(list)),
            Command::If { arms, otherwise } => self.conditional(arms, otherwise),
            Command::While { until, condition, body } => self.while_loop(*until, condition, body),
            Command::For { name, words, body } => self.for_loop(name, words.as_deref(), body),
            Command::Count { header, body } => self.counting_loop(header, body),
            Command::Case { subject, arms } => {
                let subject = self.expand_text(subject);
                self.case(&subject, arms)
            }
            Command::Function { name, body } => {
                if self.view.bytes.spend(self.shell.functions.len() * 256) {
                    Rc::make_mut(&mut self.shell.functions).insert(name.clone(), Rc::clone(body));
                }
                self.outcome(Some(true))
            }
            Command::Test(words) => {
                let status = programs::conditions::double_bracket(self, words);
                self.outcome(status)
            }
            Command::Arithmetic(word) => {
                let value = self.arithmetic_word(word);
                self.outcome(value.map(|value| value != 0))
            }
        }
    }

    fn conditional(&mut self, mut arms: &[(List, List)], otherwise: &List) -> Outcome {
        while let [(condition, body), rest @ ..] = arms {
            match self.test(|reader| reader.list(condition)) {
                Outcome { success: None, failure: Some(passed) } => (self.passed, arms) = (passed, rest),
                open => {
                    return self.branch(open, |reader| reader.list(body), |r| r.conditional(rest, otherwise));
                }
            }
        }
        self.list(otherwise)
    }

    fn case(&mut self, subject: &str, mut arms: &[CaseArm]) -> Outcome {
        while let [arm, rest @ ..] = arms {
            let matched = self.arm_matches(subject, &arm.patterns);
            if matched != Some(false) {
                let condition = self.test(|reader| reader.outcome(matched));
                return self.branch(
                    condition,
                    |reader| reader.case_body(subject, arms),
                    |r| r.case(subject, rest),
                );
            }
            arms = rest;
        }
        self.outcome(Some(true))
    }

    fn arm_matches(&mut self, subject: &str, patterns: &[Word]) -> Option<bool> {
        let mut matched = Some(false);
        for pattern in patterns {
            let pattern = self.expand_pattern(pattern);
            match self.wildcard_matches(&pattern, subject) {
                Some(true) => return Some(true),
                Some(false) => {}
                None => matched = None,
            }
        }
        matched
    }

    /// `None` when a hole or the limit of work leaves it open.
    pub fn wildcard_matches(&mut self, pattern: &str, text: &str) -> Option<bool> {
        if pattern == "*" {
            return Some(true);
        }
        let wildcard = crate::wildcard::Wildcard::new(pattern);
        (is_known(pattern) && is_known(text) && self.view.bytes.spend(wildcard.cost(text.len())))
            .then(|| wildcard.matches(text))
    }

    fn case_body(&mut self, subject: &str, arms: &[CaseArm]) -> Outcome {
        let [arm, rest @ ..] = arms else { return self.outcome(Some(true)) };
        let outcome = self.list(&arm.body);
        match arm.end {
            ArmEnd::RunNext if outcome.goes_on() => self.deeper(|reader| reader.case_body(subject, rest)),
            ArmEnd::TestNext if outcome.goes_on() && self.may_enter("a `case`") => {
                self.deeper(|reader| reader.case(subject, rest))
            }
            _ => outcome,
        }
    }
}

/// Under `pipefail` a pipeline succeeds only if each stage does.
fn all_of(earlier: Outcome, next: Outcome) -> Outcome {
    let success = earlier.success.zip(next.success).map(|(mut all, more)| {
        more.indexes().iter().for_each(|index| all.add(*index));
        all
    });
    Outcome { success, failure: either(earlier.failure, next.failure) }
}

fn saves_output(pipeline: &Pipeline) -> bool {
    pipeline.stages.iter().flat_map(|stage| &stage.redirects).any(|redirect| {
        let is_discarded = redirect.target.get().and_then(|word| bare(word)) == Some("/dev/null");
        redirect.kind == RedirectKind::Write && redirect.descriptor == 1 && !is_discarded
    })
}
