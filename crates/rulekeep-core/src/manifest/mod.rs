//! Package manifests and their lockfiles.
//!
//! Only packages from outside count: a path or workspace dependency is the project's own code.

mod cargo;
mod go;
mod npm;
mod python;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

pub use python::package_name as python_package_name;

/// Why a manifest could not be read, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ManifestError(String);

impl fmt::Display for ManifestError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for ManifestError {}

/// Names as they are spelled, each with a requirement.
type Declared = Vec<(String, String)>;
type Parse = fn(&str) -> Result<Declared, ManifestError>;

fn format_of(path: &str) -> Option<(&'static str, Parse)> {
    let mut parts = path.rsplit('/');
    let (name, folder) = (parts.next()?, parts.next());
    let lists_requirements = |stem: &str| {
        let has_word = |word| stem.split(['-', '_', '.']).any(|part| part == word);
        (has_word("requirements") || folder == Some("requirements")) && !has_word("constraints")
    };
    Some(match name {
        "Cargo.toml" => ("cargo", cargo::parse),
        "package.json" => ("npm", npm::parse),
        "go.mod" => ("go", go::parse),
        "pyproject.toml" | "Pipfile" => ("python", python::project),
        "setup.cfg" => ("python", python::setup_cfg),
        "setup.py" => ("python", python::setup_py),
        _ if name
            .strip_suffix(".txt")
            .or_else(|| name.strip_suffix(".in"))
            .is_some_and(lists_requirements) =>
        {
            ("python", python::requirements)
        }
        _ => return None,
    })
}

/// The package manager whose manifest this is: `cargo`, `npm`, `python` or `go`.
pub fn ecosystem(path: &str) -> Option<&'static str> {
    let (ecosystem, _) = format_of(path)?;
    (!path.split('/').any(|part| matches!(part, "node_modules" | "site-packages"))).then_some(ecosystem)
}

/// The declared packages by their [normalized](normalize) names, each with its requirement. Moving a
/// package between groups, or laying the file out anew, changes neither.
pub fn dependencies(path: &str, text: &str) -> Result<BTreeMap<String, String>, ManifestError> {
    // PowerShell's `pip freeze >` writes UTF-16, which arrives here with its zero bytes.
    let text = text.replace('\0', "");
    let text = text.trim_start_matches(['\u{feff}', char::REPLACEMENT_CHARACTER]);
    let Some((ecosystem, parse)) = format_of(path).filter(|_| !text.trim().is_empty()) else {
        return Ok(BTreeMap::new());
    };
    let mut found = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, requirement) in parse(text)? {
        found.entry(normalize(ecosystem, &name)).or_default().insert(requirement);
    }
    Ok(found.into_iter().map(|(name, all)| (name, Vec::from_iter(all).join(" | "))).collect())
}

/// A package's name as its registry compares it.
pub fn normalize(ecosystem: &str, name: &str) -> String {
    match ecosystem {
        "python" if !name.contains("://") => name
            .split(['-', '_', '.'])
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("-")
            .to_lowercase(),
        "cargo" => name.replace('_', "-").to_lowercase(),
        "go" => name.trim_end_matches("/...").to_owned(),
        _ => name.to_lowercase(),
    }
}

/// The manifests that a lockfile belongs to; none for any other file.
pub fn manifests_of(path: &str) -> Vec<String> {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let manifest = match name {
        "Cargo.lock" => "Cargo.toml",
        "package-lock.json"
        | "npm-shrinkwrap.json"
        | "yarn.lock"
        | "pnpm-lock.yaml"
        | "bun.lock"
        | "bun.lockb" => "package.json",
        "uv.lock" | "poetry.lock" | "pdm.lock" | "pylock.toml" => "pyproject.toml",
        "Pipfile.lock" => "Pipfile",
        "go.sum" => "go.mod",
        "Gemfile.lock" => "Gemfile",
        "composer.lock" => "composer.json",
        _ => return Vec::new(),
    };
    vec![format!("{folder}{manifest}")]
}

fn parse_toml(text: &str) -> Result<toml::Value, ManifestError> {
    text.parse().map(toml::Value::Table).map_err(|error: toml::de::Error| {
        let before = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or("");
        ManifestError(format!("line {}: {}", before.matches('\n').count() + 1, error.message()))
    })
}

/// The values at a dotted path, in which `*` is any key.
fn select<'v>(root: &'v toml::Value, path: &str) -> Vec<&'v toml::Value> {
    path.split('.').fold(vec![root], |values, key| {
        let entries = values.into_iter().filter_map(toml::Value::as_table).flatten();
        entries.filter(|(name, _)| key == "*" || *name == key).map(|(_, value)| value).collect()
    })
}

/// The packages of a `name = "1.0"` or `name = { version = "1.0", … }` table, as Cargo, Poetry and
/// Pipenv write them.
fn table_entries(table: &toml::Value) -> Declared {
    const SOURCE: [&str; 10] =
        ["version", "git", "url", "branch", "tag", "rev", "ref", "registry", "index", "source"];
    let mut declared = Declared::new();
    for (name, value) in table.as_table().into_iter().flatten() {
        for detail in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            let field = |key: &str| detail.get(key).and_then(toml::Value::as_str);
            if detail.get("path").is_none() && detail.get("workspace").is_none() {
                let parts: Vec<_> =
                    detail.as_str().into_iter().chain(SOURCE.into_iter().filter_map(field)).collect();
                declared.push((field("package").unwrap_or(name).to_owned(), parts.join(" ")));
            }
        }
    }
    declared
}
