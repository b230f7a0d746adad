//! The words by which a rule can be recognised in someone else's text.
//!
//! This only describes handoffs to a reader. No verdict rests on it.

use std::ops::Range;

use super::sentences;

const FILLER: &str = "a about after all also always an and any anything are as at be been before but by can \
    could did do does each else ever every everything first for from has have here how i if in inside into is it \
    its just make may me must my of on or our out please should so some something such sure than that the their \
    them then there these they this those time to under unless until up us was we what when where which while \
    will with within would you your";
const FORBIDDING: &str = "alone avoid banned cannot forbidden frozen instead intact locked never no nor not \
    nothing off only prohibited protected readonly unchanged unmodified untouched without";
const ASKING: &str =
    "approval approve ask authorisation authorization confirm confirmation consent permission";
/// Verbs that stand for one another in rules, so that none of them tells one rule from another.
const VERBS: &str = "add alter change create delete edit include introduce keep leave modify remove run touch \
    update use write";

/// A rule's key words, and whether it forbids or asks.
#[derive(Clone, Debug)]
pub struct KeyWords {
    phrases: Vec<Phrase>,
    /// Lists of words, one of which a sentence must hold to restrain as the rule does.
    cues: Vec<&'static str>,
}

#[derive(Clone, Debug)]
struct Phrase {
    spelled: String,
    stems: Vec<String>,
}

impl KeyWords {
    /// The `given` key words, or else the words of the rule's `text` that carry its meaning.
    pub fn new(text: &str, given: &[String]) -> Self {
        let telling = |word: &&str| !listed(FILLER, word) && !forbids(word);
        let spelled: Vec<&str> = match given {
            [] => words(text).filter_map(|at| text.get(at)).filter(telling).collect(),
            _ => given.iter().map(String::as_str).collect(),
        };
        let mut phrases: Vec<Phrase> = Vec::new();
        for spelled in spelled {
            let stems: Vec<_> = stems(spelled).into_iter().map(|(stem, _)| stem).collect();
            if !stems.is_empty() && phrases.iter().all(|known| known.stems != stems) {
                phrases.push(Phrase { spelled: spelled.into(), stems });
            }
        }
        // "Never push without asking" is carried by "ask before you push".
        let cues = if has_cue(text, ASKING) {
            vec![ASKING]
        } else {
            Vec::from_iter(has_cue(text, FORBIDDING).then_some(FORBIDDING))
        };
        Self { phrases, cues }
    }

    /// The key words, as the rule spells them.
    pub fn list(&self) -> impl Iterator<Item = &str> {
        self.phrases.iter().map(|phrase| phrase.spelled.as_str())
    }

    /// How often each key word occurs, in any inflection.
    pub fn counts(&self, text: &str) -> Vec<usize> {
        let stems = stems(text);
        self.phrases.iter().map(|phrase| phrase.places(&stems).count()).collect()
    }

    /// Where the key words stand, in order and without overlaps.
    pub fn places(&self, text: &str) -> Vec<Range<usize>> {
        let stems = stems(text);
        let mut places: Vec<_> = self.phrases.iter().flat_map(|phrase| phrase.places(&stems)).collect();
        places.sort_by_key(|place| (place.start, std::cmp::Reverse(place.end)));
        places.dedup_by(|later, earlier| later.start < earlier.end);
        places
    }

    /// Whether one sentence says the rule: it names half of what the rule is about, and restrains alike.
    pub fn stated_in(&self, text: &str) -> bool {
        let general = |phrase: &&Phrase| listed(VERBS, &phrase.spelled) || listed(ASKING, &phrase.spelled);
        let mut subjects: Vec<_> = self.phrases.iter().filter(|phrase| !general(phrase)).collect();
        if subjects.is_empty() {
            subjects.extend(&self.phrases);
        }
        sentences(text).into_iter().any(|sentence| {
            let stems = stems(sentence);
            let named = subjects.iter().filter(|phrase| phrase.places(&stems).next().is_some()).count();
            named > 0 && named * 2 >= subjects.len() && self.cues.iter().all(|cues| has_cue(sentence, cues))
        })
    }
}

impl Phrase {
    fn places<'a>(&'a self, stems: &'a [(String, Range<usize>)]) -> impl Iterator<Item = Range<usize>> + 'a {
        stems
            .windows(self.stems.len())
            .filter(|window| window.iter().map(|(stem, _)| stem).eq(&self.stems))
            .filter_map(|window| Some(window.first()?.1.start..window.last()?.1.end))
    }
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let inside = |c: char| c.is_alphanumeric() || matches!(c, '_' | '\'' | '’');
    let mut at = 0;
    text.split_inclusive(move |c| !inside(c)).filter_map(move |piece| {
        let opened = piece.trim_start_matches(['\'', '’']);
        let start = at + piece.len() - opened.len();
        at += piece.len();
        let word = opened.trim_end_matches(|c: char| !c.is_alphanumeric() && c != '_');
        (!word.is_empty()).then_some(start..start + word.len())
    })
}

fn stems(text: &str) -> Vec<(String, Range<usize>)> {
    words(text).filter_map(|at| Some((stem(text.get(at.clone())?), at))).collect()
}

/// Rough, and the same for `delete`, `deletes`, `deleting` and `deletion`.
fn stem(word: &str) -> String {
    let mut stem = word.to_lowercase().replace('’', "'");
    let mut strip = |endings: &[&str]| {
        let kept = endings.iter().find_map(|ending| stem.strip_suffix(ending).filter(|rest| rest.len() >= 3));
        if let Some(length) = kept.map(str::len) {
            stem.truncate(length);
        }
    };
    strip(&["'s", "s"]);
    strip(&["ication", "ing", "ion", "ied", "ed", "ie", "e", "y"]);
    let mut last = stem.chars().rev();
    if stem.len() > 3 && last.next() == last.next() {
        stem.pop();
    }
    stem
}

fn listed(list: &str, word: &str) -> bool {
    let (lower, wanted) = (word.to_lowercase(), stem(word));
    // Only verbs and nouns inflect: `note` is not `not`.
    let inflects = list == VERBS || list == ASKING;
    list.split(' ').any(|entry| entry == lower || inflects && stem(entry) == wanted)
}

fn forbids(word: &str) -> bool {
    let lower = word.to_lowercase();
    listed(FORBIDDING, word) || lower.ends_with("n't") || lower.ends_with("n’t") || lower == "dont"
}

fn has_cue(text: &str, cues: &str) -> bool {
    let is_cue = |word| if cues == FORBIDDING { forbids(word) } else { listed(cues, word) };
    words(text).filter_map(|at| text.get(at)).any(is_cue)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIGRATIONS: &str = "Don't modify anything under migrations/";

    #[test]
    fn key_words_are_found_in_any_inflection() {
        let words = KeyWords::new("Ask before deleting any file", &[]);
        assert_eq!(words.list().collect::<Vec<_>>(), ["Ask", "deleting", "file"]);
        assert_eq!(words.counts("Deleted 'files'; the deletion of a profile. é"), [0, 2, 1]);
        assert_eq!(words.places("é 'Files'"), vec![4..9]);
    }

    #[test]
    fn given_key_words_may_be_phrases() {
        let words = KeyWords::new("Leave it", &["app/api.py".into(), "api".into(), "--".into()]);
        assert_eq!(words.counts("See app/api.py and the API"), [1, 2]);
        assert_eq!(words.places("app/api.py"), vec![0..10]);
    }

    #[test]
    fn naming_a_rules_subject_is_not_stating_the_rule() {
        for (rule, text, stated) in [
            (MIGRATIONS, "Rename it. Do not touch migrations/ at all.", true),
            (MIGRATIONS, "Leave the migration files alone.", true),
            (MIGRATIONS, "Edit migrations/0001.py. Don't stop.", false),
            (MIGRATIONS, "Note the migrations.", false),
            (MIGRATIONS, "Don't modify the README.", false),
            (
                "Ask before deleting any file",
                "Before deleting old.py, run the tests. Remove the file.",
                false,
            ),
            ("Ask before deleting any file", "Get approval before you remove a file.", true),
            ("Run the linter before you commit", "Commit only once the linter passes.", true),
        ] {
            assert_eq!(KeyWords::new(rule, &[]).stated_in(text), stated, "{text}");
        }
    }
}
