//! Names through which programs save a file: they write a new one beside it, and rename that.

/// Whether the name looks like one that will not stay.
pub fn looks_temporary(name: &str) -> bool {
    let is_random = |text: &str, lengths: std::ops::RangeInclusive<usize>| {
        lengths.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
    };
    let after = |prefix, lengths| name.strip_prefix(prefix).is_some_and(|rest| is_random(rest, lengths));
    let (stem, ending) = name.rsplit_once('.').unwrap_or(("", name));
    // Vim tries a folder out with a number, and write-file-atomic and git end a name in one.
    let is_number = ending.len() >= 4 && ending.bytes().all(|b| b.is_ascii_digit());
    let is_swap = name.starts_with('.') && ending.len() == 3 && ending.starts_with("sw");
    // rsync and patch add six or seven random characters.
    let is_mixed = ending.bytes().any(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
    let has_random_ending = stem.contains('.') && is_random(ending, 6..=8) && is_mixed;
    after("sed", 6..=6)
        || after("XX", 6..=6)
        || after("tmp", 6..=10)
        || name.starts_with(".tmp")
        || name.starts_with(".#")
        || name.ends_with('~')
        || name.contains(".tmp.")
        || matches!(ending, "tmp" | "temp")
        || is_number
        || is_swap
        || has_random_ending
}

#[cfg(test)]
mod tests {
    use super::looks_temporary;

    #[test]
    fn the_names_that_editors_save_through() {
        let saved_through =
            "sedAb12Cd XXq1w2e3 tmpk_3j2h1x .a.py.swp a.py~ 4913 a.py.tmp.81.17 a.json.2716 .a.py.Xk29aB";
        assert!(saved_through.split(' ').all(looks_temporary));
        assert!(
            !"sediment.py tmp.py a.py.bak template.html a.test.python .env 42"
                .split(' ')
                .any(looks_temporary)
        );
    }
}
