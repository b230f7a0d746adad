//! Simple commands: assignments, functions, programs, and shell text that they run.

use std::rc::Rc;

use rulekeep_core::effect::Origin;

use super::{Jump, Outcome, Reader, Shell};
use crate::holes::{HOLE, is_known};
use crate::programs::{self, Exit};
use crate::syntax::{self, Assigned, Assignment, Redirect, Word, bare};

/// How often a function or script may be in its own call chain.
const MAX_RECURSION: usize = 3;

impl Reader<'_> {
    pub(super) fn simple(
        &mut self,
        assignments: &[Assignment],
        words: &[Word],
        redirects: &[Redirect],
    ) -> Outcome {
        let name = words.first().and_then(|word| bare(word));
        let only_prints =
            matches!(name, Some("echo" | "printf")) && !self.streams.wanted && redirects.is_empty();
        let argv =
            self.expand_words(words, !only_prints || words.get(1).and_then(|word| bare(word)) == Some("-v"));
        let declares = matches!(name, Some("export" | "local" | "declare" | "typeset" | "readonly"));
        if argv.is_empty() || declares {
            return self.redirected(redirects, false, |reader| reader.assign_all(&argv, assignments));
        }
        let outer: Vec<_> =
            assignments.iter().map(|each| (&each.name, self.shell.get(&each.name).cloned())).collect();
        for assignment in assignments {
            self.assign(assignment, true);
        }
        let outcome = self.redirected(redirects, argv == ["exec"], |reader| {
            match reader.shell.functions.get(&argv[0]).cloned() {
                Some(body) => reader.call_function(&argv, &body),
                None => reader.run(&argv),
            }
        });
        for (name, variable) in outer.into_iter().rev() {
            self.put(name, variable);
        }
        outcome
    }

    /// Plain assignments, or those after `export` and its like.
    fn assign_all(&mut self, argv: &[String], assignments: &[Assignment]) -> Outcome {
        let Some((keyword, args)) = argv.split_first() else {
            let previous = self.last.status();
            let mut outcome = self.outcome(Some(true));
            for assignment in assignments {
                self.last = self.outcome(previous);
                // `out=$(lint)` has the status of `lint`.
                let runs =
                    matches!(&assignment.value, Assigned::One(word) if super::expand::runs_a_command(word));
                self.assign(assignment, false);
                outcome = if runs { self.last.clone() } else { outcome };
            }
            return outcome;
        };
        let has = |letter| args.iter().any(|arg| arg.starts_with('-') && arg.contains(letter));
        let exports = keyword == "export" || has('x');
        let is_local =
            !matches!(keyword.as_str(), "export" | "readonly") && !has('g') && !self.hidden.is_empty();
        for arg in args.iter().filter(|arg| !arg.starts_with(['-', '+']) && !has('f')) {
            let (name, value) =
                arg.split_once('=').map_or((arg.as_str(), None), |(name, value)| (name, Some(value)));
            self.hide_if(is_local, name);
            match (value.map(str::to_owned).or_else(|| self.shell.value(name).map(str::to_owned)), value) {
                (_, None) if is_local => self.set_items(name, Vec::new()),
                (Some(value), _) if exports => self.export(name, value),
                (Some(value), Some(_)) => self.set(name, value),
                _ => {}
            }
        }
        for assignment in assignments {
            self.hide_if(is_local, &assignment.name);
            self.assign(assignment, exports);
            if keyword != "export" && ['n', 'i', 'l', 'u', 'A'].into_iter().any(has) {
                self.set(&assignment.name, HOLE.into());
            }
        }
        let index = self.record_run(argv);
        self.credit(index, self.outcome(Some(true)))
    }

    fn hide_if(&mut self, is_local: bool, name: &str) {
        if let (true, Some(frame)) = (is_local, self.hidden.last_mut()) {
            frame.push((name.to_owned(), self.shell.get(name).cloned()));
        }
    }

    fn assign(&mut self, assignment: &Assignment, export: bool) {
        let Assignment { name, index, append, value } = assignment;
        let items = match value {
            Assigned::Array(words) => {
                let has_keys = |word: &Word| matches!(word.first(), Some(syntax::Part::Bare(text)) if text.starts_with('['));
                let new = self.expand_words(words, true);
                let old = if *append { self.items_of(name) } else { Vec::new() };
                if words.iter().any(has_keys) {
                    vec![HOLE.into()]
                } else {
                    old.into_iter().chain(new).collect()
                }
            }
            Assigned::One(word) => {
                let text = self.expand_text(word);
                let at = index.as_ref().map_or(Some(0), |index| self.arithmetic_word(index));
                let keeps = *append || (index.is_some() && self.shell.get(name).is_some());
                let mut items = if keeps { self.items_of(name) } else { Vec::new() };
                match at.and_then(|at| usize::try_from(at).ok()).filter(|at| *at <= items.len()) {
                    Some(at) if at == items.len() => items.push(text),
                    Some(at) if *append => items[at].push_str(&text),
                    Some(at) => items[at] = text,
                    None => items = vec![HOLE.into()],
                }
                items
            }
        };
        match &items[..] {
            [value] if export => self.export(name, value.clone()),
            _ => self.set_items(name, items),
        }
    }

    /// What `name+=…` adds to. A name that is nowhere set starts empty.
    fn items_of(&mut self, name: &str) -> Vec<String> {
        match self.shell.get(name).map(|variable| variable.items.clone()) {
            Some(items) if self.view.bytes.spend(items.iter().map(|item| item.len() + 24).sum()) => items,
            None if !self.view.world.has_variable(name) => Vec::new(),
            _ => vec![self.holes.make(&format!("${name}"))],
        }
    }

    fn call_function(&mut self, argv: &[String], body: &syntax::Stage) -> Outcome {
        self.called(&argv[0], |reader| {
            let args = std::mem::replace(&mut reader.shell.args, Rc::new(argv[1..].to_vec()));
            reader.hidden.push(Vec::new());
            let outcome = reader.until_return(|reader| reader.stage(body));
            for (name, variable) in reader.hidden.pop().into_iter().flatten().rev() {
                reader.put(&name, variable);
            }
            reader.shell.args = args;
            outcome
        })
    }

    /// Whether a function or a script is running.
    pub fn can_return(&self) -> bool {
        !self.calls.is_empty()
    }

    fn until_return(&mut self, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let mark = self.leaps.len();
        let outcome = run(self);
        self.land(mark, Jump::Return, outcome)
    }

    fn called(&mut self, name: &str, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        if self.calls.iter().filter(|call| *call == name).count() >= MAX_RECURSION {
            self.unknown(format!("`{name}` calls itself"));
        } else if self.may_enter("a function or script") {
            self.calls.push(name.to_owned());
            let outcome = run(self);
            self.calls.pop();
            return outcome;
        }
        self.print(HOLE);
        self.outcome(None)
    }

    /// Whether there is work left for it. If not, it is an unknown effect.
    pub fn may_enter(&mut self, what: &str) -> bool {
        let may = self.commands.spend(1) && !self.view.bytes.is_spent();
        if !may {
            self.unknown(format!("the command is too much work to follow into {what}"));
        }
        may
    }

    /// Runs a program or builtin, as a step of its own.
    pub fn run(&mut self, argv: &[String]) -> Outcome {
        let Some((program, args)) = argv.split_first() else { return self.outcome(Some(true)) };
        let index = self.record_run(argv);
        let parent = std::mem::replace(&mut self.parent, index);
        let outcome = self.deeper(|reader| match programs::run(reader, program, args) {
            Exit::Like(outcome) => outcome,
            Exit::Own { status, output } => {
                reader.print(&output);
                reader.outcome(status)
            }
        });
        self.parent = parent;
        self.credit(index, outcome)
    }

    /// Runs a program in a process of its own, in `folder` if one is given.
    pub fn spawn(&mut self, argv: &[String], folder: Option<&str>) -> Outcome {
        self.subshell(|reader| {
            if let Some(folder) = folder {
                reader.enter(folder);
            }
            reader.run(argv)
        })
    }

    fn credit(&self, index: Option<usize>, mut outcome: Outcome) -> Outcome {
        if let (Some(index), Some(passed)) = (index, &mut outcome.success) {
            passed.add(index);
        }
        outcome
    }

    /// Runs shell text in this shell.
    pub fn eval(&mut self, text: &str) -> Outcome {
        if !is_known(text) {
            self.unknown("part of a command is only known when it runs");
        }
        if self.may_enter("more shell text") && self.view.bytes.spend(text.len().saturating_mul(16)) {
            match syntax::parse(text) {
                Ok(script) => return self.script(&script),
                Err(limit) => self.unknown(limit.to_string()),
            }
        }
        self.may_enter("more shell text");
        self.print(HOLE);
        self.outcome(None)
    }

    /// Runs the text of a local script in this shell.
    pub fn eval_file(&mut self, file: &str, text: &str) -> Outcome {
        self.called(file, |reader| {
            let origin = std::mem::replace(&mut reader.origin, Origin::Script);
            let outer = std::mem::replace(&mut reader.shell.file, file.to_owned());
            let outer_text = std::mem::replace(&mut reader.script_text, text.into());
            let functions = std::rc::Rc::clone(&reader.shell.functions);
            let outcome = reader.until_return(|reader| reader.eval(text));
            if !std::rc::Rc::ptr_eq(&functions, &reader.shell.functions) {
                reader.libraries.push_str(text);
            }
            (reader.origin, reader.shell.file, reader.script_text) = (origin, outer, outer_text);
            outcome
        })
    }

    /// Runs in a new shell process, where `set -e` starts afresh.
    pub fn in_new_shell(&mut self, shell: Shell, run: impl FnOnce(&mut Self) -> Outcome) -> Outcome {
        let tested = std::mem::replace(&mut self.tested, false);
        let outcome = self.subshell(|reader| {
            reader.shell = shell;
            run(reader)
        });
        self.tested = tested;
        outcome
    }

    /// Runs text as `sh -c` does.
    pub fn system(&mut self, text: &str) -> Outcome {
        self.in_new_shell(self.shell.child("sh", &[]), |reader| reader.eval(text))
    }
}
