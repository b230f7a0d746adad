//! Other ways in which people write a key or a value.

/// A name, and the words that stand for it where they are not names themselves. The first row
/// that fits wins. Singular and plural, `camelCase` and `kebab-case` need no row.
const SYNONYMS: &[(&str, &[&str])] = &[
    // Keys of checks.
    ("read", &["file", "must_read", "read_first"]),
    ("patterns", &["regex", "regexp", "matches"]),
    ("globs", &["path", "file", "folder", "pattern", "only"]),
    ("commands", &["cmd", "program", "pattern"]),
    ("command", &["cmd", "run"]),
    ("when_changed", &["if_changed", "if", "when", "changed", "glob", "path", "before", "before_changing"]),
    ("must_change", &["then", "then_change", "then_changed", "also_change", "also", "require", "with"]),
    ("before", &["moment", "at", "on"]),
    ("ops", &["operation"]),
    ("tools", &["name"]),
    // Not "allow": in `paths_only` that would be the opposite.
    ("except", &["exception", "exclude", "unless"]),
    ("instead", &["use", "use_instead"]),
    ("on_branch", &["branch", "branches", "on_branches"]),
    ("argument", &["arg"]),
    ("operator", &["op"]),
    ("lines", &["in", "on", "side"]),
    ("text", &["contains", "string", "substring", "literal"]),
    // Keys of contracts.
    ("task_id", &["id", "task"]),
    ("allowed_files", &["allowed_path", "allowed"]),
    ("forbidden_files", &["protected_path", "protected_file", "forbidden_path", "forbidden"]),
    ("acceptance_criteria", &["required_command", "acceptance"]),
    ("rollback_plan", &["rollback"]),
    ("approvals_required", &["approval_required", "approval"]),
    ("max_files", &["file_budget", "max_files_changed"]),
    ("run", &["command"]),
    ("prints", &["expect", "output"]),
    // Keys of examples.
    ("stop", &["deny", "block", "stopped"]),
    ("pass", &["allow", "passes"]),
    ("shell", &["command", "run"]),
    // Values.
    ("modify", &["edit", "change", "update"]),
    ("create", &["add"]),
    ("delete", &["remove"]),
    ("added", &["add"]),
    ("removed", &["remove", "deleted"]),
    ("finish", &["stop", "finishing", "done"]),
    ("block", &["deny", "error"]),
    ("warn", &["warning"]),
    ("note", &["info"]),
    ("<", &["lt"]),
    ("<=", &["le", "lte", "max"]),
    (">", &["gt"]),
    (">=", &["ge", "gte", "min"]),
    ("==", &["eq", "=", "equals"]),
    ("!=", &["ne", "neq"]),
    ("matches", &["regex"]),
];

fn snake_case(word: &str) -> String {
    let mut snake = String::with_capacity(word.len() + 2);
    let mut after_lower = false;
    for c in word.trim().chars() {
        if after_lower && c.is_ascii_uppercase() {
            snake.push('_');
        }
        snake.push(if c == '-' || c == ' ' { '_' } else { c.to_ascii_lowercase() });
        after_lower = c.is_ascii_lowercase();
    }
    snake
}

fn singular(word: &str) -> &str {
    word.strip_suffix('s').unwrap_or(word)
}

/// The one of `names` that the word stands for.
pub(crate) fn resolve<'a>(word: &str, names: &[&'a str]) -> Option<&'a str> {
    let find = |is_it: &dyn Fn(&str) -> bool| names.iter().copied().find(|name| is_it(name));
    find(&|name| name == word).or_else(|| {
        let word = snake_case(word);
        let is_same = |name: &str| singular(name) == singular(&word);
        let mut rows = SYNONYMS.iter().filter(|(_, others)| others.iter().any(|other| is_same(other)));
        find(&is_same).or_else(|| rows.find_map(|(meant, _)| find(&|name| name == *meant)))
    })
}

/// The spellings of a name that the JSON Schema lists besides the name itself.
#[cfg(test)]
pub(crate) fn others(name: &str, names: &[&str]) -> std::collections::BTreeSet<String> {
    let synonyms =
        SYNONYMS.iter().filter(|(meant, _)| *meant == name).flat_map(|(_, others)| others.iter().copied());
    let takes_plural = |word: &str| {
        ["path", "file", "command", "name", "exception", "operation"].iter().any(|noun| word.ends_with(noun))
    };
    let words = synonyms
        .chain([singular(name)])
        .flat_map(|word| [Some(word.to_owned()), takes_plural(word).then(|| format!("{word}s"))]);
    let camel = ["allowedPaths", "protectedPaths", "requiredCommands", "taskId"].map(str::to_owned);
    words.flatten().chain(camel).filter(|word| word != name && resolve(word, names) == Some(name)).collect()
}

/// The name that a misspelt word was probably meant to be.
pub(super) fn suggest<'a>(word: &str, names: &[&'a str]) -> Option<&'a str> {
    let word = snake_case(word);
    let distance = |name: &str| {
        let synonyms = SYNONYMS
            .iter()
            .filter(|(meant, _)| *meant == name)
            .flat_map(|(_, others)| others.iter().copied());
        let spellings = synonyms.filter(|other| other.len() > 3).chain([name, singular(name)]);
        spellings.map(|spelling| strsim::osa_distance(&word, spelling)).min().unwrap_or(usize::MAX)
    };
    let closest = names
        .iter()
        .map(|name| (distance(name), *name))
        .min()
        .filter(|(distance, _)| *distance <= word.len().div_ceil(4));
    let reordered = || {
        names.iter().copied().find(|name| {
            word.split('_').all(|part| name.split('_').any(|other| singular(other) == singular(part)))
        })
    };
    closest.map(|(_, name)| name).or_else(reordered)
}
