//! Matches one file name against `*`, `?` and `[classes]`.

/// Whether the whole text matches the pattern. `*` and `?` match any character here, slashes too.
pub fn wildcard_matches(pattern: &str, text: &str, fold_case: bool) -> bool {
    // Equality also lets `app/[id]/page.tsx` mean the folder that is really called `[id]`.
    if pattern == text {
        return true;
    }
    let (mut pattern, mut text) = (pattern, text);
    let mut retry = None;
    loop {
        if let Some(rest) = pattern.strip_prefix('*') {
            if rest.is_empty() {
                return true;
            }
            pattern = rest;
            retry = Some((pattern, text));
            continue;
        }
        let mut chars = text.chars();
        let Some(c) = chars.next() else { return pattern.is_empty() };
        if let Some(rest) = match_one(pattern, c, fold_case) {
            (pattern, text) = (rest, chars.as_str());
            continue;
        }
        // Let the last star take one more character.
        let Some((after_star, taken)) = retry else { return false };
        let mut chars = taken.chars();
        chars.next();
        (pattern, text) = (after_star, chars.as_str());
        retry = Some((pattern, text));
    }
}

/// What is left of the pattern once its first item has matched `c`.
fn match_one(pattern: &str, c: char, fold_case: bool) -> Option<&str> {
    let mut chars = pattern.chars();
    let wanted = match chars.next()? {
        '?' => return Some(chars.as_str()),
        '[' => return class(chars.as_str(), c, fold_case).and_then(|(hit, rest)| hit.then_some(rest)),
        '\\' => chars.next()?,
        other => other,
    };
    (wanted == c || (fold_case && wanted.to_lowercase().eq(c.to_lowercase()))).then_some(chars.as_str())
}

/// Whether the class that starts after a `[` holds `c`, and the text after it. `None` if it is unclosed.
pub(super) fn class(body: &str, c: char, fold_case: bool) -> Option<(bool, &str)> {
    let inverted = body.starts_with(['!', '^']);
    let mut chars = body[usize::from(inverted)..].chars();
    let cases = if fold_case { [c.to_ascii_lowercase(), c.to_ascii_uppercase()] } else { [c, c] };
    let (mut hit, mut first) = (false, true);
    loop {
        if let Some((name, rest)) = chars.as_str().strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            hit |= cases.iter().any(|&c| in_named_class(name, c));
            chars = rest.chars();
        } else {
            let low = match chars.next()? {
                ']' if !first => return Some((hit != inverted, chars.as_str())),
                '\\' => chars.next()?,
                other => other,
            };
            let is_range = chars.as_str().starts_with('-') && !chars.as_str().starts_with("-]");
            let high = if is_range { chars.nth(1)? } else { low };
            hit |= cases.iter().any(|c| (low..=high).contains(c));
        }
        first = false;
    }
}

fn in_named_class(name: &str, c: char) -> bool {
    match name {
        "alnum" => c.is_ascii_alphanumeric(),
        "alpha" => c.is_ascii_alphabetic(),
        "blank" => c == ' ' || c == '\t',
        "cntrl" => c.is_ascii_control(),
        "digit" => c.is_ascii_digit(),
        "graph" => c.is_ascii_graphic(),
        "lower" => c.is_ascii_lowercase(),
        "print" => c.is_ascii_graphic() || c == ' ',
        "punct" => c.is_ascii_punctuation(),
        "space" => c.is_ascii_whitespace(),
        "upper" => c.is_ascii_uppercase(),
        "xdigit" => c.is_ascii_hexdigit(),
        _ => false,
    }
}
