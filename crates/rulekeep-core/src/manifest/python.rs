//! `pyproject.toml`, `Pipfile`, requirements files, `setup.cfg` and the literal lists of `setup.py`.

use super::{Declared, ManifestError, parse_toml, select, table_entries};

const LISTS: [&str; 8] = [
    "project.dependencies",
    "project.optional-dependencies.*",
    "dependency-groups.*",
    "build-system.requires",
    "tool.uv.dev-dependencies",
    "tool.pdm.dev-dependencies.*",
    "tool.hatch.envs.*.dependencies",
    "tool.hatch.envs.*.extra-dependencies",
];

const TABLES: [&str; 6] = [
    "tool.poetry.dependencies",
    "tool.poetry.dev-dependencies",
    "tool.poetry.group.*.dependencies",
    "tool.uv.sources",
    "packages",
    "dev-packages",
];

/// `name[extra]>=1.0` as `name`. A URL stays whole unless it names its package.
pub fn package_name(requirement: &str) -> &str {
    let (name, rest) = requirement.split_at(
        requirement
            .find(|c: char| c.is_ascii_whitespace() || "[(<>=!~;@+:/".contains(c))
            .unwrap_or(requirement.len()),
    );
    match requirement.split_once("#egg=") {
        _ if !rest.starts_with(['+', ':', '/']) => name,
        Some((_, egg)) => egg.split(['&', '[']).next().unwrap_or(egg),
        None => requirement,
    }
}

fn requirement(text: &str) -> Option<(String, String)> {
    let text = text.trim();
    let text = text
        .strip_prefix("-e")
        .or_else(|| text.strip_prefix("--editable"))
        .map_or(text, |rest| rest.trim_start_matches([' ', '=']));
    let text = text.split(" --").next().unwrap_or(text);
    let is_local = text.contains("file:") || (text.contains('/') && !text.contains("://"));
    let name =
        Some(package_name(text)).filter(|name| name.starts_with(char::is_alphanumeric) && !is_local)?;
    let rest = text.strip_prefix(name).unwrap_or(text);
    Some((name.to_owned(), rest.split_whitespace().collect::<String>().replace('\'', "\"")))
}

pub(super) fn project(text: &str) -> Result<Declared, ManifestError> {
    let root = parse_toml(text)?;
    let listed =
        LISTS.into_iter().flat_map(|place| select(&root, place)).filter_map(toml::Value::as_array).flatten();
    let mut declared: Declared = listed.filter_map(|item| requirement(item.as_str()?)).collect();
    declared.extend(TABLES.into_iter().flat_map(|place| select(&root, place)).flat_map(table_entries));
    // An extra may name the project itself, and uv's sources say which packages are in the workspace.
    let sources = select(&root, "tool.uv.sources").into_iter().filter_map(toml::Value::as_table).flatten();
    let members = sources
        .filter(|(_, source)| source.get("path").or(source.get("workspace")).is_some())
        .map(|(name, _)| name.as_str());
    let own = select(&root, "project.name")
        .into_iter()
        .filter_map(toml::Value::as_str)
        .chain(members)
        .chain(["python"]);
    let own: std::collections::BTreeSet<_> = own.map(|name| super::normalize("python", name)).collect();
    declared.retain(|(name, _)| !own.contains(&super::normalize("python", name)));
    Ok(declared)
}

fn without_comment(line: &str) -> &str {
    let starts_comment = |(at, _): &(usize, &str)| *at == 0 || line[..*at].ends_with(char::is_whitespace);
    line.match_indices('#').find(starts_comment).map_or(line, |(at, _)| &line[..at])
}

pub(super) fn requirements(text: &str) -> Result<Declared, ManifestError> {
    let text = text.replace("\r\n", "\n").replace("\\\n", " ");
    Ok(text.lines().map(without_comment).filter_map(requirement).collect())
}

pub(super) fn setup_cfg(text: &str) -> Result<Declared, ManifestError> {
    let (mut section, mut in_list, mut declared) = ("", false, Declared::new());
    for line in text.lines().map(without_comment).filter(|line| !line.trim().is_empty()) {
        let value = if line.starts_with(char::is_whitespace) {
            line
        } else if let Some(name) = line.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            (section, in_list) = (name, false);
            continue;
        } else {
            let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
            in_list =
                section == "options.extras_require" || (section == "options" && is_list_key(key.trim()));
            value
        };
        declared.extend(requirement(value).filter(|_| in_list));
    }
    Ok(declared)
}

fn is_list_key(key: &str) -> bool {
    matches!(
        key.to_lowercase().as_str(),
        "install_requires" | "setup_requires" | "tests_require" | "extras_require" | "requirements"
    )
}

/// It is a program, so only lists that are written out after such a key are seen.
pub(super) fn setup_py(text: &str) -> Result<Declared, ManifestError> {
    let (mut rest, mut declared) = (text, Declared::new());
    // The brackets that are open since the key, and whether a key's value comes next.
    let (mut open, mut after_key) = (Vec::new(), false);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '#' => rest.find('\n'),
            '"' | '\'' if rest.starts_with("\"\"\"") || rest.starts_with("'''") => {
                rest[3..].find(&rest[..3]).map(|end| end + 6)
            }
            '"' | '\'' => rest[1..].find([first, '\n']).map(|end| end + 2),
            _ if first.is_alphabetic() => rest.find(|c: char| !c.is_alphanumeric() && c != '_'),
            _ => Some(first.len_utf8()),
        };
        let (token, after) = rest.split_at(length.unwrap_or(rest.len()));
        rest = after;
        match first {
            '[' | '{' | '(' if after_key || !open.is_empty() => open.push(first),
            ']' | '}' | ')' => drop(open.pop()),
            '"' | '\'' if matches!(open[..], ['[' | '('] | ['{', '[' | '(']) => {
                declared.extend(requirement(token.trim_matches(first)))
            }
            _ => {}
        }
        if !matches!(first, ' ' | '=' | ':') {
            after_key = open.is_empty()
                && is_list_key(token.trim_matches(['"', '\'']))
                && after.trim_start().starts_with(['=', ':']);
        }
    }
    Ok(declared)
}
