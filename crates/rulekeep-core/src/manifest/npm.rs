//! `package.json`.

use serde_json::Value;

use super::{Declared, ManifestError};

const TABLES: [&str; 7] = [
    "/dependencies",
    "/devDependencies",
    "/peerDependencies",
    "/optionalDependencies",
    "/overrides",
    "/resolutions",
    "/pnpm/overrides",
];

pub(super) fn parse(text: &str) -> Result<Declared, ManifestError> {
    let root: Value = serde_json::from_str(text).map_err(|error| ManifestError(error.to_string()))?;
    let entries = TABLES.into_iter().filter_map(|table| root.pointer(table)?.as_object()).flatten();
    Ok(entries.filter_map(|(name, requirement)| package(name, requirement.as_str()?)).collect())
}

fn package(name: &str, requirement: &str) -> Option<(String, String)> {
    if ["workspace:", "file:", "link:", "portal:", "./", "../"]
        .iter()
        .any(|start| requirement.starts_with(start))
    {
        return None;
    }
    // `"a": "npm:b@1"` installs b.
    let (name, requirement) = match requirement.strip_prefix("npm:") {
        Some(real) => real.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((real, "*")),
        None => (name, requirement),
    };
    Some((name.to_owned(), requirement.to_owned()))
}
