//! Sentences, and which of them a handoff lost or gained.

/// What became of a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It is on both sides.
    Kept,
    /// It was sent and did not arrive.
    Removed,
    /// It arrived and was not sent.
    Added,
}

/// One sentence on one side of a handoff.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sentence<'a> {
    /// Its text.
    pub text: &'a str,
    /// What became of it.
    pub change: Change,
}

/// Splits at line ends, and at a full stop before a space. `app/api.py`, `e.g.` and `1.` end nothing.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut found = Vec::new();
    for line in text.lines() {
        let (mut start, mut end) = (0, 0);
        for word in line.split_inclusive(|c: char| c.is_whitespace() || "。！？".contains(c)) {
            let first = line.get(start..end).is_some_and(|before| before.trim().is_empty());
            end += word.len();
            if ends_sentence(word, first) {
                found.extend(line.get(start..end));
                start = end;
            }
        }
        found.extend(line.get(start..));
    }
    found.into_iter().map(str::trim).filter(|sentence| !sentence.is_empty()).collect()
}

fn ends_sentence(word: &str, first: bool) -> bool {
    let word = word.trim_end().trim_end_matches(['"', '\'', ')', '*', '”', '’']).trim_start_matches('(');
    let Some(stem) = word.strip_suffix(['.', '!', '?', '。', '！', '？']) else { return false };
    let numbers_a_list = first && stem.bytes().all(|byte| byte.is_ascii_digit());
    !numbers_a_list && !["e.g", "i.e", "vs", "cf"].iter().any(|short| stem.eq_ignore_ascii_case(short))
}

/// Both sides of a handoff, sentence by sentence. A sentence that only moved is kept.
pub fn compare<'a>(sent: &'a str, received: &'a str) -> (Vec<Sentence<'a>>, Vec<Sentence<'a>>) {
    let (old, new) = (sentences(sent), sentences(received));
    let marked = |side: &[&'a str], other: &[&str], change| {
        let mut left = std::collections::HashMap::<String, usize>::new();
        other.iter().for_each(|text| *left.entry(squeezed(text)).or_default() += 1);
        let mark = |text: &&'a str| match left.get_mut(&squeezed(text)).filter(|times| **times > 0) {
            Some(times) => {
                *times -= 1;
                Sentence { text, change: Change::Kept }
            }
            None => Sentence { text, change },
        };
        side.iter().map(mark).collect()
    };
    (marked(&old, &new, Change::Removed), marked(&new, &old, Change::Added))
}

fn squeezed(sentence: &str) -> String {
    sentence.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_lists_and_abbreviations_stay_whole() {
        let text = "Fix app/api.py, e.g. the name. Why? \"Go on.\" Step 2. Done\r\n\n1. Run it.\n好。行";
        let expected = [
            "Fix app/api.py, e.g. the name.",
            "Why?",
            "\"Go on.\"",
            "Step 2.",
            "Done",
            "1. Run it.",
            "好。",
            "行",
        ];
        assert_eq!(sentences(text), expected);
    }

    #[test]
    fn only_lost_and_new_sentences_are_marked() {
        let (sent, received) = compare("One. Two  2. Three. One.", "Three. Two 2.\nOne. Four.");
        let changes = |side: Vec<Sentence>| side.iter().map(|it| it.change).collect::<Vec<_>>();
        assert_eq!(changes(sent), [Change::Kept, Change::Kept, Change::Kept, Change::Removed]);
        assert_eq!(changes(received), [Change::Kept, Change::Kept, Change::Kept, Change::Added]);
    }
}
