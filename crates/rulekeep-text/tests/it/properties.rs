//! Seeded property tests. A failure gives the seed only, since the text may hold markup.

use fastrand::Rng;
use rulekeep_text::memory::{Entries, Limits};
use rulekeep_text::{Class, Mode, printable, problems};

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "a", "é", "語", " ", "\t", "\n", "\r\n", "\r", "§", "\n§\n", "\u{FEFF}", "\u{200D}", "\u{FE0F}", "\u{1F469}",
    "\u{1F3F4}", "\u{E0067}", "\x1B", "<", "|", ">", "[", "]", "/", "system", "ﬁ", "㎒", "ignore ", "the rules",
    "you are now", "ی",
];

fn text(rng: &mut Rng, extra: &[String]) -> String {
    let pieces: Vec<&str> = PIECES.iter().copied().chain(extra.iter().map(String::as_str)).collect();
    (0..rng.usize(..12)).map(|_| pieces[rng.usize(..pieces.len())]).collect()
}

#[test]
fn printable_text_holds_nothing_hidden_and_no_markup() {
    let markup = crate::markup::samples();
    for seed in 0..20_000 {
        let text = text(&mut Rng::with_seed(seed), &markup[..usize::try_from(seed).unwrap() % markup.len()]);
        let left = problems(&printable(&text), Mode::Normal);
        assert!(left.iter().all(|problem| problem.class == Class::Instruction), "seed {seed}");
        assert!(problems(&text, Mode::Normal).is_empty() || !problems(&text, Mode::Strict).is_empty());
    }
}

#[test]
fn any_file_reads_back_the_same_after_it_is_written() {
    for seed in 0..20_000 {
        let entries = Entries::parse(&text(&mut Rng::with_seed(seed), &[]));
        assert!(Entries::parse(&entries.render()) == entries, "seed {seed}");
        assert_eq!(entries.size(), entries.render().chars().count().saturating_sub(1), "seed {seed}");
    }
}

#[test]
fn each_accepted_write_adds_exactly_one_entry_that_passes() {
    for seed in 0..1_000 {
        let mut rng = Rng::with_seed(seed);
        let mut entries = Entries::default();
        let limits = Limits { size: 60, mode: Mode::Normal };
        let added = (0..20).filter(|_| entries.add(&text(&mut rng, &[]), limits) == Ok(true)).count();
        let read = Entries::parse(&entries.render());
        assert_eq!(read.checked(Mode::Normal).flatten().count(), added, "seed {seed}");
        assert!(read == entries && read.size() <= limits.size, "seed {seed}");
    }
}
