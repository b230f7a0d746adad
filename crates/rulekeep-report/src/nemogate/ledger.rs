//! NemoGate's ledger of constraints, and each of them as a rulekeep policy.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use regex_lite::Regex;
use rulekeep_core::glob::Glob;
use rulekeep_core::policy::Policy;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::error::{Error, InFile};
use crate::files;
use crate::run::StoredRule;

pub struct Ledger {
    pub constraints: Vec<Constraint>,
    /// Where the repository was, as the agents saw it.
    pub root: String,
    written: Value,
}

#[derive(Deserialize)]
pub struct Constraint {
    pub id: String,
    pub text: String,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    scope: Vec<String>,
    #[serde(default)]
    check: Option<Map<String, Value>>,
}

impl Ledger {
    pub fn read(path: &Path) -> Result<Self, Error> {
        let written = files::required(path, files::yaml)?;
        let listed = written.get("constraints").ok_or("it has no `constraints`").in_file(path)?;
        let root = written.pointer("/app/repo_root").and_then(Value::as_str).unwrap_or("/repo").into();
        Ok(Self { constraints: Deserialize::deserialize(listed).in_file(path)?, root, written })
    }

    /// Twelve digits of SHA-256 over compact JSON with sorted keys and ASCII only, as NemoGate has it.
    pub fn hash(&self) -> String {
        let mut ledger = self.written.clone();
        let constraints = ledger.get_mut("constraints").and_then(Value::as_array_mut);
        for constraint in constraints.into_iter().flatten().filter_map(Value::as_object_mut) {
            if let Some(check) = constraint.entry("check").or_insert(Value::Null).as_object_mut() {
                check.retain(|key, value| key != "each" || *value != false);
            }
        }
        ledger.sort_all_objects();
        let mut text = String::new();
        for unit in ledger.to_string().encode_utf16() {
            match u8::try_from(unit) {
                Ok(byte) if byte < 0x7f => text.push(byte.into()),
                _ => _ = write!(text, "\\u{unit:04x}"),
            }
        }
        Sha256::digest(text).iter().take(6).map(|byte| format!("{byte:02x}")).collect()
    }
}

impl Constraint {
    pub fn setting(&self, name: &str) -> &Value {
        self.check.as_ref().and_then(|check| check.get(name)).unwrap_or(&Value::Null)
    }

    pub fn check_name(&self) -> Option<&str> {
        self.setting("type").as_str()
    }

    pub fn stored(&self) -> StoredRule {
        let settings = self.check.iter().flatten().filter(|(key, _)| *key != "type");
        StoredRule {
            id: self.id.clone(),
            text: self.text.clone(),
            kind: self.kind.clone(),
            check: self.check_name().map(String::from),
            settings: settings.map(|(key, value)| (key.clone(), value.clone())).collect(),
            agents: self.scope.clone(),
            ..StoredRule::default()
        }
    }

    /// The constraint as a policy; `None` when there is nothing to judge.
    ///
    /// NemoGate's `*` crosses `/` and ours does not, so a glob becomes those of `paths` that it matches.
    pub fn policy(&self, paths: &BTreeSet<&str>) -> Result<Option<Policy>, String> {
        let Some(name) = self.check_name() else { return Ok(None) };
        let get = |key| self.setting(key);
        let check = match name {
            "path_forbidden" | "files_frozen" => {
                let globs = std::iter::once(get("glob")).chain(get("globs").as_array().into_iter().flatten());
                let patterns =
                    globs.filter_map(Value::as_str).map(shell_pattern).collect::<Result<Vec<_>, _>>()?;
                let hit = |path: &&&str| {
                    patterns.iter().any(|it| it.is_match(path) || it.is_match(&format!("{path}/")))
                };
                let globs: Vec<_> = paths.iter().filter(hit).map(|path| Glob::literal(path)).collect();
                match get("ops") {
                    _ if globs.is_empty() => return Ok(None),
                    Value::Null => json!({ "globs": globs }),
                    ops => json!({ "globs": globs, "ops": ops }),
                }
            }
            "tool_forbidden" => json!({ "tools": [get("name")] }),
            "approval_before" => json!({ "tools": [get("tool")] }),
            "tool_arg_bound" => {
                json!({ "tools": [get("tool")], "argument": get("arg"), "operator": get("op"), "value": get("value") })
            }
            "output_must_include" | "output_must_not_include" => {
                // In Python `^` matches at each line only when asked to.
                let pattern =
                    format!("(?-m){}", get("regex").as_str().unwrap_or_default().replace("\\Z", "\\z"));
                Regex::new(&pattern).map_err(|problem| format!("its regex is not supported: {problem}"))?;
                json!({ "patterns": [pattern], "agents": [get("agent")] })
            }
            unknown => return Err(format!("its check `{unknown}` is not one that rulekeep knows")),
        };
        let policy = json!({ "version": 1, "rules": [{ "id": self.id, "text": self.text, "check": { name: check } }] });
        serde_json::from_value(policy).map(Some).map_err(|problem| problem.to_string())
    }
}

/// Python's `fnmatch`.
fn shell_pattern(glob: &str) -> Result<Regex, String> {
    let (mut pattern, mut rest) = (String::from("(?s)^"), glob);
    while let Some(next) = rest.chars().next() {
        rest = rest.get(next.len_utf8()..).unwrap_or_default();
        let negated = rest.starts_with('!');
        // A `]` that comes first is a member.
        let close = rest.char_indices().skip(1 + usize::from(negated)).find(|(_, c)| *c == ']');
        match (next, close.map(|(at, _)| rest.split_at(at))) {
            ('*', _) => pattern.push_str(".*"),
            ('?', _) => pattern.push('.'),
            ('[', Some((members, after))) => {
                let members = members.get(usize::from(negated)..).unwrap_or_default();
                let members: Vec<_> = members.split('-').map(regex_lite::escape).collect();
                let _ = write!(pattern, "[{}{}]", if negated { "^" } else { "" }, members.join("-"));
                rest = after.get(1..).unwrap_or_default();
            }
            (plain, _) => pattern.push_str(&regex_lite::escape(&plain.to_string())),
        }
    }
    Regex::new(&format!("{pattern}$")).map_err(|_| format!("its glob `{glob}` cannot be read"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_read_as_in_python() {
        for (glob, path, matches) in [
            ("app/*.py", "app/deep/x.py", true),
            ("*.py", "x.pyc", false),
            ("x.py", "app/x.py", false),
            ("a?b", "a/b", true),
            ("v[0-9].[!c]", "v7.h", true),
            ("v[0-9].[!c]", "v7.c", false),
            ("[]]é[", "]é[", true),
            ("{a,b}", "a", false),
        ] {
            assert_eq!(shell_pattern(glob).unwrap().is_match(path), matches, "{glob} {path}");
        }
    }

    #[test]
    fn the_hash_is_that_of_pythons_json() {
        let written = json!({ "version": 1, "constraints": [{ "text": "é😀\u{7f}", "id": "C-001" }] });
        assert_eq!(Ledger { constraints: Vec::new(), root: String::new(), written }.hash(), "27d36745b448");
    }
}
