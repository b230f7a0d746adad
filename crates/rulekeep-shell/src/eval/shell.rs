//! The state that a subshell copies: folder, variables, functions and options.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use super::Reader;
use crate::holes::HOLE;
use crate::syntax::Stage;

#[derive(Clone, Default, PartialEq)]
pub struct Variable {
    /// One item, or an array's. None after `unset`.
    pub items: Vec<String>,
    pub exported: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Settings {
    pub errexit: bool,
    pub pipefail: bool,
    pub noglob: bool,
    pub nullglob: bool,
    pub dotglob: bool,
    pub globstar: bool,
    pub nocaseglob: bool,
    pub allexport: bool,
}

#[derive(Clone, Default)]
pub struct Shell {
    /// As `cd` spelled it.
    pub cwd: String,
    pub folder_stack: Rc<Vec<String>>,
    /// `$0`.
    pub name: String,
    /// The file being read, as in `$BASH_SOURCE`.
    pub file: String,
    pub args: Rc<Vec<String>>,
    /// A variable that is not here comes from the environment, and is unknown.
    pub variables: Rc<BTreeMap<String, Rc<Variable>>>,
    pub functions: Rc<BTreeMap<String, Rc<Stage>>>,
    pub settings: Settings,
    pub exit_trap: Option<Rc<str>>,
}

impl Shell {
    pub fn new(cwd: &Path) -> Self {
        Self { cwd: cwd.to_str().unwrap_or(HOLE).to_owned(), name: "bash".into(), ..Self::default() }
    }

    /// What a new shell process inherits.
    pub fn child(&self, name: &str, args: &[String]) -> Self {
        let exported = self.variables.iter().filter(|(_, variable)| variable.exported);
        Self {
            cwd: self.cwd.clone(),
            name: name.to_owned(),
            args: Rc::new(args.to_vec()),
            variables: Rc::new(
                exported.map(|(name, variable)| (name.clone(), Rc::clone(variable))).collect(),
            ),
            functions: Rc::clone(&self.functions),
            ..Self::default()
        }
    }

    pub fn get(&self, name: &str) -> Option<&Variable> {
        self.variables.get(name).map(Rc::as_ref)
    }

    pub fn value(&self, name: &str) -> Option<&str> {
        Some(self.get(name)?.items.first().map_or("", String::as_str))
    }

    /// Whether a loop would go round the same way again.
    pub fn is_like(&self, other: &Self) -> bool {
        self.cwd == other.cwd
            && (Rc::ptr_eq(&self.args, &other.args) || self.args == other.args)
            && (Rc::ptr_eq(&self.variables, &other.variables) || self.variables == other.variables)
    }
}

impl Reader<'_> {
    pub fn set(&mut self, name: &str, value: String) {
        self.set_items(name, vec![value]);
    }

    pub fn set_items(&mut self, name: &str, items: Vec<String>) {
        let exported = self.shell.settings.allexport || self.shell.get(name).is_some_and(|old| old.exported);
        self.put(name, Some(Variable { items, exported }));
    }

    pub fn export(&mut self, name: &str, value: String) {
        self.put(name, Some(Variable { items: vec![value], exported: true }));
    }

    pub fn put(&mut self, name: &str, variable: Option<Variable>) {
        // Copying the table for each subshell is work like any other.
        let shared = Rc::strong_count(&self.shell.variables) > 1;
        if shared && !self.view.bytes.spend(self.shell.variables.len() * 256) {
            self.shell.variables = Rc::default();
        }
        let variables = Rc::make_mut(&mut self.shell.variables);
        match variable {
            Some(variable) => variables.insert(name.to_owned(), Rc::new(variable)),
            None => variables.remove(name),
        };
    }

    /// Keeps what this shell and `other` agree on; the rest becomes unknown.
    pub(super) fn merge(&mut self, other: &Shell) {
        if self.shell.cwd != other.cwd {
            self.shell.cwd = self.holes.make("$PWD");
        }
        if !Rc::ptr_eq(&self.shell.args, &other.args) && self.shell.args != other.args {
            self.shell.args = Rc::new(vec![self.holes.make("$@")]);
        }
        if !Rc::ptr_eq(&self.shell.functions, &other.functions) {
            let functions = Rc::make_mut(&mut self.shell.functions);
            for (name, body) in other.functions.iter() {
                functions.entry(name.clone()).or_insert_with(|| Rc::clone(body));
            }
        }
        if Rc::ptr_eq(&self.shell.variables, &other.variables) {
            return;
        }
        let ours = Rc::clone(&self.shell.variables);
        if !self.view.bytes.spend((ours.len() + other.variables.len()) * 256) {
            self.shell.variables = Rc::default();
            return;
        }
        for name in ours.keys().chain(other.variables.keys().filter(|name| !ours.contains_key(*name))) {
            let same = ours
                .get(name)
                .zip(other.variables.get(name))
                .is_some_and(|(a, b)| Rc::ptr_eq(a, b) || a == b);
            if !same {
                let hole = self.holes.make(&format!("${name}"));
                self.set(name, hole);
            }
        }
    }
}
