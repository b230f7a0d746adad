//! Package manifests and their lockfiles.

use std::collections::BTreeMap;

/// The package manager whose manifest this is.
pub fn ecosystem(path: &str) -> Option<&'static str> {
    (path.rsplit('/').next() == Some("package.json")).then_some("npm")
}

/// The declared packages, each with its requirement.
pub fn dependencies(_path: &str, text: &str) -> Result<BTreeMap<String, String>, serde_json::Error> {
    let manifest: serde_json::Value = serde_json::from_str(if text.is_empty() { "{}" } else { text })?;
    let tables =
        ["dependencies", "devDependencies"].into_iter().filter_map(|key| manifest.get(key)?.as_object());
    Ok(tables.flatten().map(|(name, version)| (name.clone(), version.to_string())).collect())
}

/// A package's name as its registry compares it.
pub fn normalize(_ecosystem: &str, name: &str) -> String {
    name.to_ascii_lowercase()
}

/// The manifests that a lockfile belongs to; none for any other file.
pub fn manifests_of(path: &str) -> Vec<String> {
    path.strip_suffix("package-lock.json").map(|folder| format!("{folder}package.json")).into_iter().collect()
}
