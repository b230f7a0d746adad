//! Runs the detectors over the effects of one action.

use std::borrow::Cow;

use super::change::{Change, Kind};
use super::{api, services, source, tables};
use crate::effect::{Action, Command, EffectKind, FileEffect, Op};
use crate::facts::Facts;
use crate::policy::{Needs, Policy};
use crate::{command, glob, manifest};

/// Managers whose packages belong to the machine rather than the project.
const SYSTEM_MANAGERS: [&str; 12] =
    ["apt", "apk", "brew", "choco", "dnf", "nix", "pacman", "snap", "system", "winget", "yum", "zypper"];

/// The architectural changes of the kinds that the policy looks for, each with the index of its effect.
pub fn detect(policy: &Policy, action: &Action, facts: &Facts) -> Vec<(usize, Change)> {
    if !Kind::ALL.into_iter().any(|kind| policy.detects(kind)) {
        return Vec::new();
    }
    let settings = &policy.deviations;
    let is_in = |globs, path: &str| glob::any(globs, path, facts.fold_case);
    let (mut indices, mut files, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (index, effect) in action.effects.iter().enumerate() {
        match &effect.kind {
            EffectKind::Install(install) if !SYSTEM_MANAGERS.contains(&install.ecosystem.as_str()) => {
                let names = install.packages.iter().map(|name| manifest::normalize(&install.ecosystem, name));
                let new =
                    names.filter(|name| !facts.declared.contains(&format!("{}:{name}", install.ecosystem)));
                found.extend(new.map(|name| (index, Change::new(Kind::Dependency, name))));
            }
            EffectKind::Run(run) => found.extend(on_database(run).into_iter().map(|change| (index, change))),
            EffectKind::File(file)
                if file.is_change()
                    && !file.undo
                    && policy.scope().counts(file)
                    && !is_in(&settings.ignore_paths, &file.path) =>
            {
                let auth = file.names().any(|name| is_in(&settings.auth_paths, name));
                found.extend(auth.then(|| (index, Change::new(Kind::Auth, &file.path))));
                indices.push(index);
                files.push(file);
            }
            _ => {}
        }
    }
    let changes =
        in_files(&files, |path| is_in(&settings.api_paths, path)).into_iter().chain(dependencies(&files));
    found.extend(changes.filter_map(|(at, change)| Some((*indices.get(at)?, change))));
    found.retain(|(_, change)| policy.detects(change.kind));
    found
}

/// What a database client's arguments do to tables. No diff would ever show it.
fn on_database(run: &Command) -> Vec<Change> {
    const CLIENTS: [&str; 6] = ["psql", "mysql", "mariadb", "sqlite3", "duckdb", "sqlcmd"];
    let is_scratch = |arg: &String| arg == ":memory:" || arg.starts_with("/tmp/");
    if !CLIENTS.contains(&command::program_name(&run.program)) || run.args.iter().any(is_scratch) {
        return Vec::new();
    }
    run.args.iter().flat_map(|arg| tables::changes("statement.sql", arg.trim_start_matches('-'))).collect()
}

/// The external dependencies that are in a manifest now and were in none of these before.
fn dependencies(files: &[&FileEffect]) -> Vec<(usize, Change)> {
    const LOCAL: [&str; 6] = ["workspace", "path", "file:", "link:", "./", "../"];
    let (mut old, mut new) = (Vec::new(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        let path = file.path.as_str();
        let is_manifest = manifest::ecosystem(path).is_some() && !source::is_example(path);
        let Some(texts) = file.texts.as_ref().filter(|_| is_manifest) else { continue };
        let before = manifest::dependencies(path, &texts.before);
        // Repairing a manifest that does not parse adds nothing that its text already held.
        let was_there = |name: &str| before.is_err() && texts.before.to_lowercase().contains(name);
        for (name, requirement) in manifest::dependencies(path, &texts.after).unwrap_or_default() {
            let is_local =
                LOCAL.iter().any(|start| requirement.trim_start_matches(['"', '{', ' ']).starts_with(start));
            new.extend((!is_local && !was_there(&name)).then_some((at, name)));
        }
        old.extend(before.unwrap_or_default().into_keys());
    }
    new.into_iter()
        .filter(|(_, name)| !old.contains(name))
        .map(|(at, name)| (at, Change::new(Kind::Dependency, name)))
        .collect()
}

fn may_hold_change(path: &str) -> bool {
    (tables::may_hold(path) || services::may_hold(path) || api::may_hold(path))
        && !source::is_example(path)
        && !source::file_name(path).split(['-', '.']).any(|part| part == "lock")
}

/// What the detectors must know of a change to this path. In ordinary code the changed lines are enough.
pub(super) fn needs(path: &str) -> Needs {
    let is_structured = tables::is_schema_file(path) || services::may_hold(path) || api::may_hold(path);
    let matters = may_hold_change(path);
    Needs { lines: matters && !is_structured, texts: matters && is_structured }
}

/// A file's text before and after. A patch gives only the lines that differ, which must then serve.
fn sides(file: &FileEffect) -> Option<[Cow<'_, str>; 2]> {
    let whole = file.texts.as_ref().map(|texts| {
        [&texts.before, &texts.after].map(|text| Cow::from(text.trim_start_matches('\u{feff}')))
    });
    whole.or_else(|| {
        file.lines
            .as_ref()
            .map(|lines| [&lines.removed, &lines.added].map(|lines| Cow::from(lines.join("\n"))))
    })
}

/// The tables, services, packages and API contracts that the files change together, each with the
/// position of its file. `is_api` says which files the project lists as API contracts.
pub(super) fn in_files(files: &[&FileEffect], is_api: impl Fn(&str) -> bool) -> Vec<(usize, Change)> {
    let (mut old, mut new, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for (at, file) in files.iter().enumerate() {
        let path = file.path.as_str();
        let Some([before, after]) = sides(file).filter(|_| may_hold_change(path) || is_api(path)) else {
            continue;
        };
        if api::differs(path, &before, &after, is_api(path)) {
            found.push((at, Change::new(Kind::Api, path)));
        }
        for (text, defined) in [(&before, &mut old), (&after, &mut new)] {
            let changes = tables::changes(path, text).into_iter().chain(services::changes(path, text));
            let is_whole = file.texts.is_some() || file.op != Op::Modify;
            defined.extend(
                changes.filter(|change| is_whole || change.kind != Kind::Package).map(|change| (at, change)),
            );
        }
    }
    // A table that is gone from a schema or a model is dropped. What only moved is neither new nor gone.
    let is_in = |list: &[(usize, Change)], change: &Change| {
        list.iter().any(|(_, c)| c.kind == change.kind && c.covers(change))
    };
    let gone = old.iter().filter(|(at, change)| {
        change.kind == Kind::Table
            && !is_in(&new, change)
            && files.get(*at).is_some_and(|file| file.op == Op::Modify)
    });
    let gone: Vec<_> = gone.map(|(at, change)| (*at, Change::new(Kind::Schema, &change.name))).collect();
    for (at, change) in new {
        match old.iter().position(|(_, known)| known.kind == change.kind && known.covers(&change)) {
            // A second ALTER of one table is a further change; a second mention of one service is not.
            Some(known) if matches!(change.kind, Kind::Schema | Kind::Column) => drop(old.swap_remove(known)),
            Some(_) => {}
            None => found.push((at, change)),
        }
    }
    found.extend(gone);
    found.sort_by(|(_, one), (_, other)| one.cmp(other));
    let mut distinct: Vec<(usize, Change)> = Vec::new();
    for (at, change) in found {
        if !distinct.iter().any(|(_, known)| known.covers(&change)) {
            distinct.push((at, change));
        }
    }
    distinct
}

/// The tables and dependencies that a piece of a plan spells out in SQL, migration calls or install commands.
pub fn spelled_out(code: &str) -> Vec<Change> {
    const INSTALLS: [&str; 12] = [
        "npm install ",
        "npm i ",
        "pnpm add ",
        "pnpm install ",
        "yarn add ",
        "bun add ",
        "pip install ",
        "uv add ",
        "poetry add ",
        "cargo add ",
        "go get ",
        "bundle add ",
    ];
    let as_files = ["migration.py", "migration.prisma", "migration.php"];
    let mut found: Vec<Change> = as_files.iter().flat_map(|path| tables::changes(path, code)).collect();
    for command in code.split(['\n', '&', ';', '`', '|']) {
        let Some((_, arguments)) = INSTALLS.iter().find_map(|install| command.split_once(install)) else {
            continue;
        };
        let words = arguments
            .split_whitespace()
            .take_while(|word| !matches!(*word, "-r" | "-e" | "-p" | "--features" | "#"));
        for word in
            words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.starts_with(['-', '.']))
        {
            let end = word
                .char_indices()
                .skip(1)
                .find(|(_, c)| "@=<>~![".contains(*c))
                .map_or(word.len(), |(at, _)| at);
            found.push(Change::new(Kind::Dependency, word.split_at(end).0));
        }
    }
    found.sort();
    found.dedup();
    found
}
