//! Finds the changes that a goal or a proposal names in words.

use super::change::{Change, Kind};

const NOT_NAMES: &str = "a an the new one another this that its their our each every any separate single same \
    existing dedicated extra second small external third-party database db sql lookup join as to for of in on \
    with and or but which so it is are be by from if when called named add adds adding create creates creating \
    drop rename use introduce install needs need dev npm python rust go pip cargo runtime";
const NEGATIONS: &str = "no not never without don't dont avoid nor cannot can't mustn't shouldn't instead";
const MAKING: &str = "add adds adding create creates creating new introduce introduces introducing install \
    installs installing use using adopt extract";
const RESHAPING: &str =
    "drop drops dropping remove removes removing rename renames renaming alter split retype";

fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|known| known.eq_ignore_ascii_case(word))
}

/// The changes that a text asks for: "Add a saved_filters table" gives `table:saved_filters`.
/// A mere mention, as in "Speed up the users table", gives none.
pub fn asked_for(text: &str) -> Vec<Change> {
    changes(text, false)
}

/// The changes in a proposal, where "A saved_filters table" needs no verb.
pub fn proposed(text: &str) -> Vec<Change> {
    changes(text, true)
}

fn changes(text: &str, is_proposal: bool) -> Vec<Change> {
    let mut found = Vec::new();
    for clause in text.split(['\n', ';']).flat_map(|line| line.split(". ")) {
        let words: Vec<&str> = clause
            .split(|c: char| c.is_whitespace() || c == '(')
            .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric() && !matches!(c, '@' | '_')))
            .filter(|word| !word.is_empty() && !is_in("if exists", word))
            .collect();
        let is_sql = clause.to_lowercase().contains("if not exists");
        let words: Vec<&str> = words.into_iter().filter(|word| !(is_sql && is_in("not", word))).collect();
        let affirmed = words.split(|word| is_in(NEGATIONS, word)).next().unwrap_or_default();
        for at in 0..affirmed.len() {
            found.extend(change_at(affirmed, at, is_proposal));
        }
    }
    found.sort();
    found.dedup();
    found
}

fn change_at(words: &[&str], at: usize, is_proposal: bool) -> Option<Change> {
    let (before, rest) = words.split_at_checked(at)?;
    let (noun, after) = rest.split_first()?;
    let kind = match noun.to_lowercase().as_str() {
        "table" => Kind::Table,
        "service" | "microservice" => Kind::Service,
        "dependency" | "library" | "crate" | "package" | "gem" => Kind::Dependency,
        _ => return None,
    };
    let is_name = |word: &&&str| !is_in(NOT_NAMES, word);
    let name = match after {
        [link, name, ..] if is_in("called named", link) => name,
        [link, name, ..] if kind == Kind::Dependency && is_in("on", link) => name,
        [name, ..] if name.contains('_') => name,
        _ => before
            .iter()
            .rev()
            .find(|word| !is_in("as a an new dev database db", word))
            .filter(is_name)
            .or(after.first().filter(is_name))?,
    };
    // In "add an index to the users table" the table is only where something else goes.
    let phrase = before.rsplit(|word| is_in("to on in from of for with into", word)).next()?;
    let verb = phrase.iter().rev().find(|word| is_in(MAKING, word) || is_in(RESHAPING, word));
    let opens_proposal = is_proposal && phrase.len() == before.len() && phrase.len() <= 3;
    let reshapes = before.iter().any(|word| is_in(RESHAPING, word));
    match verb {
        Some(verb) if is_in("use using", verb) && kind != Kind::Dependency && !is_proposal => None,
        Some(verb) if is_in(MAKING, verb) => Some(Change::new(kind, *name)),
        _ if reshapes => (kind == Kind::Table).then(|| Change::new(Kind::Schema, *name)),
        _ if opens_proposal || phrase.first().is_some_and(|word| is_in("a an", word)) && is_proposal => {
            Some(Change::new(kind, *name))
        }
        _ => None,
    }
}
