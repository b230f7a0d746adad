//! Reads and validates policy and contract files.

use super::{Contract, Policy, Rule, VERSION};
use crate::check::Check;
use crate::document::{Document, LoadError, Node, Problem, Value};
use crate::glob::{self, Glob};

impl Policy {
    /// Reads a policy file in YAML or JSON. Errors name it as `file_name`.
    pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        Self::parse_in("", file_name, bytes)
    }

    /// As [`parse`](Self::parse), and refuses a glob that spells out the worktree's absolute `root`.
    pub fn parse_in(root: &str, file_name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        let mut document = Document::parse(file_name, bytes)?;
        document.check_version(VERSION)?;
        entries_mut(&mut document.root, &["contract"]).for_each(anchor_folder_prefixes);
        for key in ["task", "task_file", "more_contracts"] {
            if document.root.get(key).is_some() {
                let help = "A task's contract is a file of its own: run `rulekeep task new`. The project's is `contract`.";
                return Err(document
                    .error(&document.root, Problem::new(format!("unknown key `{key}`"), help).near(key)));
            }
        }
        let policy: Self = document.read()?;
        let source = Source { document: &document, root };
        source.check_rules(&policy.rules, &document.root)?;
        if let Some(contract) = &policy.contract {
            source.check_contract(contract, document.root.get("contract").unwrap_or(&document.root))?;
        }
        policy.validate_sections().map_err(|problem| document.error(&document.root, problem))?;
        Ok(policy)
    }

    /// Validates what stands beside the rules and the contract.
    fn validate_sections(&self) -> Result<(), Problem> {
        if self.task.is_some() || self.task_file.is_some() || !self.more_contracts.is_empty() {
            return Err(Problem::new("a task cannot be set in the policy", "Run `rulekeep task new`."));
        }
        self.confine.validate()?;
        self.tools
            .problems()
            .into_iter()
            .next()
            .map_or(Ok(()), |problem| Err(Problem::new(problem, "").near("tools")))
    }
}

impl Contract {
    /// Reads a contract file in YAML or JSON. Errors name it as `file_name`.
    pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        Self::parse_in("", file_name, bytes)
    }

    /// As [`parse`](Self::parse), and refuses a glob that spells out the worktree's absolute `root`.
    pub fn parse_in(root: &str, file_name: &str, bytes: &[u8]) -> Result<Self, LoadError> {
        let mut document = Document::parse(file_name, bytes)?;
        document.check_version(VERSION)?;
        if matches!(document.root.value, Value::Null) {
            let problem = Problem::new("the contract is empty", "Start one with `rulekeep task new`.");
            return Err(document.error(&document.root, problem));
        }
        anchor_folder_prefixes(&mut document.root);
        let contract = document.read()?;
        Source { document: &document, root }.check_contract(&contract, &document.root)?;
        Ok(contract)
    }
}

fn entries_mut<'a>(node: &'a mut Node, keys: &'a [&str]) -> impl Iterator<Item = &'a mut Node> {
    let entries = if let Value::Map(entries) = &mut node.value { entries.as_mut_slice() } else { &mut [] };
    entries
        .iter_mut()
        .filter(|(key, _)| key.text().is_some_and(|key| keys.contains(&key)))
        .map(|(_, value)| value)
}

/// In `protectedPaths`, `scripts/` is a prefix. As a glob it would mean that name at any depth.
fn anchor_folder_prefixes(contract: &mut Node) {
    for list in entries_mut(contract, &["protectedPaths", "protected_paths"]) {
        let Value::List(items) = &mut list.value else { continue };
        for item in items {
            if let Value::Scalar { text, .. } = &mut item.value
                && text.ends_with('/')
                && !text.contains('*')
            {
                text.push_str("**");
            }
        }
    }
}

struct Source<'a> {
    document: &'a Document<'a>,
    root: &'a str,
}

impl Source<'_> {
    fn check_rules(&self, rules: &[Rule], parent: &Node) -> Result<(), LoadError> {
        let nodes = parent.get("rules").map(Node::items).unwrap_or_default();
        let mut ids = std::collections::HashSet::new();
        for (index, rule) in rules.iter().enumerate() {
            let error = |problem| self.document.error(nodes.get(index).unwrap_or(parent), problem);
            rule.validate().map_err(error)?;
            self.check_relative(rule.check.iter().flat_map(Check::globs).flatten()).map_err(error)?;
            if !ids.insert(&rule.id) {
                let message = format!("two rules have the id `{}`", rule.id);
                return Err(error(Problem::new(message, "Give each rule its own.").near(&rule.id)));
            }
        }
        Ok(())
    }

    fn check_contract(&self, contract: &Contract, node: &Node) -> Result<(), LoadError> {
        let checked = contract
            .validate()
            .and_then(|()| self.check_relative(contract.glob_lists().into_iter().flatten()));
        checked.map_err(|problem| self.document.error(node, problem))?;
        self.check_rules(&contract.rules, node)
    }

    fn check_relative<'g>(&self, mut globs: impl Iterator<Item = &'g Glob>) -> Result<(), Problem> {
        let root = self.root.trim_end_matches('/');
        // In a checkout at `/app`, the glob `/app/**` may well mean the folder `app`.
        let is_absolute =
            |glob: &&Glob| root.matches('/').count() > 1 && glob::is_within(glob.as_str(), root);
        let Some(glob) = globs.find(is_absolute) else { return Ok(()) };
        let relative = glob.as_str()[root.len()..].trim_start_matches('/');
        let help = format!(
            "Write it relative to the repository's root: \"{}\".",
            if relative.is_empty() { "**" } else { relative }
        );
        Err(Problem::new(format!("the glob `{glob}` is an absolute path"), help).near(glob.as_str()))
    }
}
