//! Briefs, summaries and feature lists, in the shapes that people keep.

#![cfg(test)]

mod briefs;
mod features;
mod summaries;

/// The text as editors on other systems save it.
fn as_people_save(text: &str) -> Vec<Vec<u8>> {
    let windows = text.replace('\n', "\r\n");
    let marked = format!("\u{feff}{windows}");
    vec![
        windows.clone().into_bytes(),
        marked.clone().into_bytes(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.replace('\n', "\r").into_bytes(),
        text.replace('\n', "  \n").into_bytes(),
        text.trim_end().into(),
    ]
}

/// The text with a few pieces cut out or put in, for tests that nothing panics.
fn damaged(text: &str, random: &mut fastrand::Rng) -> String {
    const PIECES: [&str; 16] =
        ["`", "**", "\n", "é", "—", ":", "(", ")", "<task ", ">", "```", "- ", "|", "do not ", "[Rule ", "{"];
    let mut chars: Vec<char> = text.chars().collect();
    for _ in 0..random.usize(1..8) {
        let at = random.usize(..=chars.len());
        let end = (at + random.usize(..6)).min(chars.len());
        chars.splice(at..end, PIECES[random.usize(..PIECES.len())].chars());
    }
    chars.into_iter().collect()
}
