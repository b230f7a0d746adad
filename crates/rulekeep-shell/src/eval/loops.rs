//! `for`, `while` and `until`.

use super::{Jump, Outcome, Reader};
use crate::holes::is_known;
use crate::syntax::{List, Word};

/// Rounds of a loop that reads nothing, after which its variables are taken as unknown.
const MAX_ROUNDS: usize = 500;

impl Reader<'_> {
    pub(super) fn for_loop(&mut self, name: &str, words: Option<&[Word]>, body: &List) -> Outcome {
        let items = match words {
            Some(words) => self.expand_words(words, true),
            None => self.shell.args.to_vec(),
        };
        let mut items = items.into_iter();
        let mut unknown_rounds = 0;
        let mut current = String::new();
        self.repeat(body, true, |reader| {
            // A hole may stand for any number of items. Two rounds show what a third would change.
            if unknown_rounds == 0 {
                let Some(item) = items.next() else { return reader.outcome(Some(false)) };
                unknown_rounds = if is_known(&item) { 1 } else { 2 };
                current = item;
            }
            unknown_rounds -= 1;
            reader.set(name, current.clone());
            reader.outcome(is_known(&current).then_some(true))
        })
    }

    pub(super) fn while_loop(&mut self, until: bool, condition: &List, body: &List) -> Outcome {
        self.repeat(body, false, |reader| {
            let outcome = reader.test(|reader| reader.list(condition));
            if until { outcome.negated() } else { outcome }
        })
    }

    pub(super) fn counting_loop(&mut self, header: &Word, body: &List) -> Outcome {
        let header = self.expand_text(header);
        let mut parts = header.splitn(3, ';');
        let [start, condition, step] = [(); 3].map(|()| parts.next().unwrap_or(""));
        let mut update = start;
        self.repeat(body, false, |reader| {
            reader.arithmetic(std::mem::replace(&mut update, step));
            let value = if condition.trim().is_empty() { Some(1) } else { reader.arithmetic(condition) };
            reader.outcome(value.map(|value| value != 0))
        })
    }

    /// Goes round while `again` may succeed. A loop that is not `finite` is left once more rounds
    /// would show nothing new.
    fn repeat(&mut self, body: &List, finite: bool, mut again: impl FnMut(&mut Self) -> Outcome) -> Outcome {
        let (mark, doubt) = (self.leaps.len(), self.doubt);
        let mut ended = Outcome::default();
        let mut last = self.outcome(Some(true));
        let (mut open_rounds, mut idle_rounds) = (0, 0);
        for round in 0.. {
            let (before, unread) = (self.shell.clone(), self.streams.unread());
            let leaps = self.leaps.len();
            self.doubt = Some(doubt == Some(true));
            let condition = again(self);
            if let Some(passed) = &condition.failure {
                let keep = |side: &Option<_>| side.as_ref().map(|_| passed.clone());
                let success = if finite { last.success.clone() } else { keep(&last.success) };
                ended = ended.or(Outcome { success, failure: keep(&last.failure) });
            }
            let is_open = condition.is_open();
            let Some(passed) = condition.success else { break };
            self.passed = passed;
            if round > 0 && !self.may_enter("a loop") {
                self.merge(&before);
                ended = ended.or(self.outcome(None));
                break;
            }
            let run = |reader: &mut Self| {
                let outcome = reader.list(body);
                reader.land(leaps, Jump::Continue(1), outcome)
            };
            last = if is_open { self.perhaps(run, true) } else { run(self) };
            let Some(passed) = last.clone().regardless() else { break };
            self.passed = passed;
            if finite || self.streams.unread() != unread {
                continue;
            }
            idle_rounds += 1;
            open_rounds += usize::from(is_open || self.leaps.len() > leaps);
            let is_settled = self.shell.is_like(&before);
            if is_settled || open_rounds > 2 || idle_rounds > MAX_ROUNDS {
                if !is_open && self.leaps.len() == leaps {
                    self.unknown("a loop may go on for longer than was followed");
                    ended = ended.or(self.outcome(None));
                }
                break;
            }
            if open_rounds == 2 || idle_rounds == MAX_ROUNDS {
                self.merge(&before);
            }
        }
        self.doubt = doubt;
        let outcome = self.land(mark, Jump::Break(1), ended);
        for leap in &mut self.leaps[mark..] {
            if let Jump::Break(levels) | Jump::Continue(levels) = &mut leap.jump {
                *levels = levels.saturating_sub(1).max(1);
            }
        }
        outcome
    }
}
