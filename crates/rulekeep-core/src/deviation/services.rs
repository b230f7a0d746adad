//! Services in Compose and Kubernetes files, and packages of the repository itself.

use super::change::{Change, Kind};
use super::source;
use crate::document;

const WORKLOADS: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "CronJob", "Rollout"];

/// Whether a file of this name can define services or a package.
pub(super) fn may_hold(path: &str) -> bool {
    is_yaml(path) || package_marks(path).is_some()
}

fn is_yaml(path: &str) -> bool {
    matches!(source::extension(path).as_str(), "yml" | "yaml")
}

/// The services and the package that the text defines.
pub(super) fn changes(path: &str, text: &str) -> Vec<Change> {
    let mut found = Vec::new();
    if !text.trim().is_empty()
        && package_marks(path).is_some_and(|marks| marks.iter().any(|m| text.contains(m)))
    {
        found.push(Change::new(Kind::Package, path.rsplit_once('/').map_or(".", |(folder, _)| folder)));
    }
    if is_yaml(path) {
        let text = source::without_comments(path, text);
        let names = if source::file_name(path).contains("compose") {
            compose(&text)
        } else {
            text.split("\n---").filter_map(kubernetes).collect()
        };
        found.extend(names.into_iter().map(|name| Change::new(Kind::Service, name)));
    }
    found
}

/// What a manifest must hold to be a package rather than a tool's settings.
fn package_marks(path: &str) -> Option<&'static [&'static str]> {
    Some(match source::file_name(path).as_str() {
        "cargo.toml" => &["[package]"],
        "pyproject.toml" => &["[project]", "[tool.poetry]"],
        "package.json" | "composer.json" => &["\"name\""],
        "setup.py" => &["setup("],
        "go.mod" | "pom.xml" | "build.gradle" | "build.gradle.kts" | "mix.exs" | "pubspec.yaml" => &[""],
        name if name.ends_with(".csproj") || name.ends_with(".gemspec") => &[""],
        _ => return None,
    })
}

fn compose(text: &str) -> Vec<String> {
    // A file in the middle of an edit may not parse, and its keys can still be read by indentation.
    match document::parse::<serde_json::Value>("compose.yaml", text.as_bytes()) {
        Ok(file) => file
            .get("services")
            .and_then(|s| s.as_object())
            .into_iter()
            .flat_map(|s| s.keys().cloned())
            .collect(),
        Err(_) => children(text, "services").map(|(key, _)| key.to_owned()).collect(),
    }
}

/// Read by indentation, because a Helm template is no YAML.
fn kubernetes(document: &str) -> Option<String> {
    let top =
        |wanted: &str| document.lines().filter_map(entry).find(|e| e.0 == 0 && e.1 == wanted).map(|e| e.2);
    top("apiVersion")?;
    let kind = top("kind")?;
    // A workload with no image is a patch to one that exists.
    if !(kind == "Service" || WORKLOADS.contains(&kind) && document.contains("image:")) {
        return None;
    }
    let inline =
        || top("metadata")?.trim_matches(['{', '}']).split(',').filter_map(entry).find(|e| e.1 == "name");
    let nested = children(document, "metadata").find(|(key, _)| *key == "name").map(|(_, name)| name);
    nested.or_else(|| inline().map(|e| e.2)).map(str::to_owned)
}

fn entry(line: &str) -> Option<(usize, &str, &str)> {
    let (key, value) = line.split_once(':')?;
    let quotes = ['"', '\''];
    Some((
        key.len() - key.trim_start().len(),
        key.trim().trim_matches(quotes),
        value.trim().trim_matches(quotes),
    ))
}

/// The keys and values directly under a top-level key.
fn children<'a>(text: &'a str, parent: &str) -> impl Iterator<Item = (&'a str, &'a str)> {
    let entries = text.lines().filter_map(entry).skip_while(move |e| (e.0, e.1) != (0, parent)).skip(1);
    let mut inside = entries.take_while(|e| e.0 > 0).peekable();
    let depth = inside.peek().map(|e| e.0);
    inside.filter(move |e| Some(e.0) == depth).map(|e| (e.1, e.2))
}
