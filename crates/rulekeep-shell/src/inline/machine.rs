//! Runs the tree, with holes for what is unknown.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::value::{Arguments, Value};
use super::{Expression, Function, Language, Statement};
use crate::eval::Reader;
use crate::holes::{HOLE, is_known};
use crate::limits::MAX_BYTES;
use crate::programs::conditions::{any_of, both};
use crate::programs::in_place::rewrite;

const MAX_DEPTH: usize = 96;
const MAX_VALUE_DEPTH: usize = 6;

#[derive(PartialEq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

/// A file opened for writing. It is reported once its text is complete.
pub struct OpenFile {
    /// `None` once it has been reported.
    pub path: Option<PathBuf>,
    pub text: String,
    pub append: bool,
}

pub struct Machine<'m, 'w> {
    pub reader: &'m mut Reader<'w>,
    pub language: Language,
    pub argv: Value,
    pub files: Vec<OpenFile>,
    pub has_exited: bool,
    /// For each branch that may not run, the names assigned in it.
    pub unsure: Vec<Vec<String>>,
    is_whole: bool,
    /// A list was changed in place, as `dirs[:] = …` does to prune a walk that we have made already.
    has_pruned: bool,
    variables: BTreeMap<String, Value>,
    /// The values returned so far, and whether they are being collected into a list.
    returned: (Vec<Value>, bool),
    depth: usize,
}

impl<'m, 'w> Machine<'m, 'w> {
    pub fn new(reader: &'m mut Reader<'w>, language: Language, argv: &[&str], is_whole: bool) -> Self {
        let is_whole = is_whole && matches!(language, Language::Python | Language::JavaScript);
        let (files, unsure, variables) = (Vec::new(), Vec::new(), BTreeMap::new());
        Self {
            reader,
            language,
            argv: Value::texts(argv),
            files,
            has_exited: false,
            has_pruned: false,
            unsure,
            is_whole,
            variables,
            returned: Default::default(),
            depth: 0,
        }
    }

    pub fn run(mut self, body: &[Statement]) {
        self.block(body);
        let is_complete = self.is_whole && !self.reader.view.bytes.is_spent();
        self.flush(is_complete);
    }

    /// Runs code given to `exec` or `eval`.
    pub fn run_text(&mut self, code: &str) {
        if self.reader.view.bytes.spend(code.len().saturating_mul(64)) {
            let (body, is_whole) = super::statements::parse(code, self.language);
            self.is_whole &= is_whole;
            self.block(&body);
        }
    }

    /// Reports the open files. Unless `is_complete`, more may be written to them.
    pub fn flush(&mut self, is_complete: bool) {
        let doubt = self.reader.doubt.take();
        self.reader.view.bytes.spend(self.files.len());
        for OpenFile { path, text, append } in &mut self.files {
            let Some(path) = path.take() else { continue };
            let text = if is_complete { std::mem::take(text) } else { HOLE.into() };
            if *append || !is_known(&text) {
                self.reader.write_path(path, text, *append);
            } else {
                let before = self.reader.view.text(&path);
                rewrite(self.reader, &path.to_string_lossy(), before.as_deref(), Some(text));
            }
        }
        self.reader.doubt = doubt;
    }

    pub fn write_to(&mut self, file: usize, text: &str) {
        let is_sure = self.unsure.is_empty();
        if let Some(file) = self.files.get_mut(file) {
            file.text.push_str(if is_sure && file.text.len() < MAX_BYTES { text } else { HOLE });
        }
    }

    fn block(&mut self, body: &[Statement]) -> Flow {
        self.depth += 1;
        let mut flows = body
            .iter()
            .map(|statement| if self.has_exited { Flow::Return } else { self.statement(statement) });
        let flow = flows.find(|flow| *flow != Flow::Next).unwrap_or(Flow::Next);
        self.depth -= 1;
        flow
    }

    /// Runs something that may not run. What it assigns is unknown afterwards, and it ends nothing.
    pub fn perhaps(&mut self, run: impl FnOnce(&mut Self)) {
        self.reader.doubt = self.reader.doubt.map(|_| true);
        self.unsure.push(Vec::new());
        run(self);
        self.has_exited = false;
        for name in self.unsure.pop().into_iter().flatten() {
            self.variables.insert(name, Value::unknown());
        }
    }

    fn statement(&mut self, statement: &Statement) -> Flow {
        match statement {
            Statement::Do(expression) => drop(self.value(expression)),
            Statement::If(condition, yes, no) => match self.value(condition).truth() {
                Some(answer) => return self.block(if answer { yes } else { no }),
                None => {
                    [yes, no].into_iter().for_each(|branch| self.perhaps(|machine| _ = machine.block(branch)))
                }
            },
            Statement::For(target, items, body) => {
                let items = match self.value(items) {
                    Value::Reading(file) => {
                        self.method(&Value::Reading(file), "readlines", &Arguments::default())
                    }
                    other => other,
                };
                let mut flow = Flow::Next;
                self.each(&items, |machine, item| {
                    machine.bind(target, item);
                    flow = machine.block(body);
                    matches!(flow, Flow::Next | Flow::Continue)
                });
                return if flow == Flow::Return && !items.is_open() { flow } else { Flow::Next };
            }
            Statement::Return(expression) => {
                let value = self.value(expression);
                self.returned.0.push(if self.unsure.is_empty() { value } else { Value::unknown() });
                return if self.returned.1 { Flow::Next } else { Flow::Return };
            }
            Statement::Break => return Flow::Break,
            Statement::Continue => return Flow::Continue,
        }
        Flow::Next
    }

    /// Goes through a list until `visit` says to stop.
    pub fn each(&mut self, items: &Value, mut visit: impl FnMut(&mut Self, Value) -> bool) {
        let (doubt, doubts_folders) = (self.reader.doubt, self.reader.doubts_folders);
        let items = items.items();
        let top_folder = |item: &Value| {
            let path = if let Value::List(parts) = item { parts.first()?.text() } else { item.text() };
            let is_folder = matches!(item, Value::List(_));
            let path = path.trim_start_matches("./");
            path.split('/').next().filter(|top| is_folder || top.len() < path.len()).map(str::to_owned)
        };
        self.reader.doubts_folders |=
            items.windows(2).any(|pair| top_folder(&pair[0]) != top_folder(&pair[1]));
        for item in items {
            self.reader.doubt = Some(doubt == Some(true) || self.has_pruned);
            let mut goes_on = self.reader.may_enter("a loop");
            if goes_on && item.is_open() {
                self.perhaps(|machine| _ = visit(machine, item));
            } else if goes_on {
                goes_on = visit(self, item);
            } else {
                self.is_whole = false;
            }
            if !goes_on {
                break;
            }
        }
        (self.reader.doubt, self.reader.doubts_folders) = (doubt, doubts_folders);
    }

    fn bind(&mut self, target: &Expression, value: Value) {
        match target {
            Expression::Name(name) => {
                self.unsure.last_mut().into_iter().for_each(|names| names.push(name.clone()));
                self.variables.insert(name.clone(), value);
            }
            Expression::List(targets) => {
                let mut items = value.items().into_iter();
                targets
                    .iter()
                    .for_each(|target| self.bind(target, items.next().unwrap_or_else(Value::unknown)));
            }
            Expression::Map(targets) => {
                for (key, target) in targets {
                    let member = self.member(&value, key);
                    self.bind(target, member);
                }
            }

            Expression::Index(changed, _) | Expression::Member(changed, _) => self.forget(changed),
            Expression::Assign(parameter, _) => self.bind(parameter, value),
            _ => {}
        }
    }

    /// The list or map in this variable was changed in place.
    fn forget(&mut self, changed: &Expression) {
        match changed {
            Expression::Name(name) => {
                if let Some(value @ (Value::List(_) | Value::Map(_))) = self.variables.get_mut(name) {
                    *value = Value::unknown();
                    self.reader.doubt = self.reader.doubt.map(|_| true);
                    self.has_pruned = true;
                }
            }
            Expression::Index(inner, _) | Expression::Member(inner, _) => self.forget(inner),
            _ => {}
        }
    }

    pub fn value(&mut self, expression: &Expression) -> Value {
        if self.depth > MAX_DEPTH || !self.reader.view.bytes.spend(256) {
            self.is_whole = false;
            return Value::unknown();
        }
        self.depth += 1;
        let value = self.evaluate(expression);
        self.depth -= 1;
        let fits = self.reader.view.bytes.spend(value.size()) && value.depth() <= MAX_VALUE_DEPTH;
        if fits { value } else { Value::unknown() }
    }

    fn evaluate(&mut self, expression: &Expression) -> Value {
        match expression {
            Expression::Text(text) => Value::of(text),
            Expression::Template(pieces) => {
                Value::of(pieces.iter().map(|piece| self.value(piece).text()).collect::<Vec<_>>().concat())
            }
            Expression::Number(number) => Value::Number(*number),
            Expression::Regex { source, flags } => {
                Value::Regex { source: source.as_str().into(), flags: flags.as_str().into() }
            }
            Expression::Name(name) => self.variables.get(name).cloned().unwrap_or_else(|| self.symbol(name)),
            Expression::Import(name) => self.symbol(name),
            Expression::Member(owner, name) => {
                let owner = self.value(owner);
                self.member(&owner, name)
            }
            Expression::Index(owner, index) => {
                super::methods::index(&self.value(owner), &self.value(index)).unwrap_or_else(Value::unknown)
            }
            Expression::Call(callee, arguments) => self.call(callee, arguments),
            Expression::Binary(operator, left, right) => self.binary(operator, left, right),
            Expression::Not(inner) => Value::answer(self.value(inner).truth().map(|answer| !answer)),
            Expression::Assign(target, value) => {
                let value = self.value(value);
                self.bind(target, value.clone());
                value
            }
            Expression::List(items) => Value::List(items.iter().flat_map(|item| self.spread(item)).collect()),
            Expression::Spread(items) => {
                let items = self.value(items);
                self.opaque(&Arguments::of(vec![items]))
            }
            Expression::Map(entries) => {
                Value::Map(entries.iter().map(|(key, value)| (key.clone(), self.value(value))).collect())
            }
            Expression::Function(function) => Value::Function(function.clone()),
            Expression::Collect(body) => Value::List(self.results(body, true).into()),
            Expression::Other(parts) => {
                let listed = parts.iter().map(|part| self.value(part)).collect();
                self.opaque(&Arguments::of(listed))
            }
        }
    }

    fn spread(&mut self, item: &Expression) -> Vec<Value> {
        if let Expression::Spread(items) = item { self.value(items).items() } else { vec![self.value(item)] }
    }

    fn results(&mut self, body: &[Statement], collects: bool) -> Vec<Value> {
        let outer = std::mem::replace(&mut self.returned, (Vec::new(), collects));
        self.block(body);
        std::mem::replace(&mut self.returned, outer).0
    }

    fn binary(&mut self, operator: &str, left: &Expression, right: &Expression) -> Value {
        let left = self.value(left);
        if let "and" | "or" = operator {
            let mut answer = None;
            match left.truth() {
                Some(truth) if truth == (operator == "or") => return left,
                Some(_) => return self.value(right),
                None => self.perhaps(|machine| answer = machine.value(right).truth()),
            }
            return Value::answer(if operator == "and" { both(None, answer) } else { any_of(None, answer) });
        }
        let right = self.value(right);
        match (operator, &left, &right) {
            ("==", ..) => Value::answer(left.equals(&right)),
            ("!=", ..) => Value::answer(left.equals(&right).map(|same| !same)),
            ("in", ..) => Value::answer(right.contains(&left)),
            ("not in", ..) => Value::answer(right.contains(&left).map(|found| !found)),
            ("<" | ">", Value::Number(a), Value::Number(b)) => {
                Value::Bool(if operator == "<" { a < b } else { a > b })
            }
            ("+", Value::Number(a), Value::Number(b)) => Value::Number(a.wrapping_add(*b)),
            ("+", Value::List(_), _) | ("+", _, Value::List(_)) => {
                Value::List([left.items(), right.items()].concat().into())
            }
            ("+", Value::Text(_), Value::Number(_)) | ("+", Value::Number(_), _)
                if left.is_open() || right.is_open() =>
            {
                Value::unknown()
            }
            ("+", ..) => Value::of([left.text(), right.text()].concat()),
            ("|", Value::Symbol(a), Value::Symbol(b)) if a.len() < 256 => {
                Value::Symbol(format!("{a}|{b}").into())
            }
            ("/", Value::Path(_), _) | ("/", _, Value::Path(_)) => {
                Value::path(&crate::view::join(&left.text(), &right.text()))
            }
            ("%", Value::Text(format), _) => {
                let values =
                    if let Value::List(items) = &right { items.to_vec() } else { vec![right.clone()] };
                super::methods::fill(format, "%s", '%', &values)
            }
            _ => self.opaque(&Arguments::of(vec![left, right])),
        }
    }

    fn call(&mut self, callee: &Expression, given: &[(String, Expression)]) -> Value {
        let (owner, method) = match callee {
            Expression::Member(owner, name) => (self.value(owner), Some(name)),
            _ => (self.value(callee), None),
        };
        let mut arguments = Arguments::default();
        for (keyword, expression) in given {
            if keyword.is_empty() {
                arguments.listed.extend(self.spread(expression));
            } else {
                arguments.named.push((keyword.clone(), self.value(expression)));
            }
        }
        match (&owner, method, callee) {
            (Value::List(items), Some(name), Expression::Member(list, _))
                if name == "append" || name == "push" =>
            {
                let added = if self.unsure.is_empty() { arguments.listed } else { vec![Value::unknown()] };
                self.bind(list, Value::List(items.iter().cloned().chain(added).collect()));
                Value::unknown()
            }
            (Value::List(_) | Value::Map(_), Some(name), Expression::Member(list, _))
                if matches!(
                    name.as_str(),
                    "remove"
                        | "pop"
                        | "clear"
                        | "extend"
                        | "insert"
                        | "shift"
                        | "splice"
                        | "update"
                        | "add"
                        | "discard"
                ) =>
            {
                self.forget(list);
                Value::unknown()
            }
            (Value::Symbol(_), Some(name), _) => {
                let function = self.member(&owner, name);
                self.apply(&function, &arguments)
            }
            (_, Some(name), _) => self.method(&owner, name, &arguments),
            (_, None, _) => self.apply(&owner, &arguments),
        }
    }

    pub fn apply(&mut self, function: &Value, arguments: &Arguments) -> Value {
        match function {
            Value::Symbol(name) => self.library(name, arguments),
            Value::Function(function) => self.invoke(function, arguments),
            _ => self.opaque(arguments),
        }
    }

    fn invoke(&mut self, function: &Function, arguments: &Arguments) -> Value {
        if self.depth > MAX_DEPTH || !self.reader.view.bytes.spend(self.variables.len() * 128 + 256) {
            self.is_whole = false;
            return Value::unknown();
        }
        let outer = self.variables.clone();
        for (index, parameter) in function.parameters.iter().enumerate() {
            let (name, default) = if let Expression::Assign(name, default) = parameter {
                (&**name, Some(default))
            } else {
                (parameter, None)
            };
            let keyword = if let Expression::Name(name) = name { name.as_str() } else { "" };
            let given = arguments.listed.get(index).cloned().or_else(|| arguments.option(keyword));
            let value = given.or_else(|| default.map(|default| self.value(default)));
            self.bind(name, value.unwrap_or_else(Value::unknown));
        }
        let results = self.results(&function.body, false);
        // A name that the function assigned may be its own, or the one outside.
        let inner = std::mem::replace(&mut self.variables, outer);
        let is_parameter = |name: &str| {
            function.parameters.iter().any(|each| matches!(each, Expression::Name(own) if own == name))
        };
        for (name, value) in self.variables.iter_mut().filter(|(name, _)| !is_parameter(name)) {
            if inner
                .get(name)
                .is_some_and(|after| after.size() != value.size() || after.equals(value) == Some(false))
            {
                *value = Value::unknown();
            }
        }
        if let [only] = &results[..] { only.clone() } else { Value::unknown() }
    }

    /// A call that we do not know. It may write to a file it is given, and call a function it is given.
    pub fn opaque(&mut self, arguments: &Arguments) -> Value {
        for argument in arguments.listed.iter().chain(arguments.named.iter().map(|(_, value)| value)) {
            match argument {
                Value::Writing(file) => self.write_to(*file, HOLE),

                Value::Function(function) => {
                    self.perhaps(|machine| _ = machine.invoke(function, &Arguments::default()))
                }
                _ => {}
            }
        }
        Value::unknown()
    }
}
