//! The regular expressions of grep, sed, find and Perl, in terms of `regex-lite`.

use crate::holes::is_known;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Fixed,
    Basic,
    Extended,
    Perl,
}

/// `None` for what we cannot match faithfully, such as back-references and look-around.
pub fn compile(source: &str, ignore_case: bool) -> Option<regex_lite::Regex> {
    let faithful = is_known(source) && source.len() < 4096 && (!ignore_case || source.is_ascii());
    let mut builder = regex_lite::RegexBuilder::new(source);
    faithful.then(|| builder.case_insensitive(ignore_case).size_limit(1 << 16).build().ok())?
}

/// The pattern in `regex-lite`'s syntax.
pub fn translate(pattern: &str, dialect: Dialect) -> String {
    match dialect {
        Dialect::Fixed => return regex_lite::escape(pattern),
        Dialect::Perl => return pattern.to_owned(),
        _ => {}
    }
    let basic = dialect == Dialect::Basic;
    let mut out = String::new();
    let mut rest = pattern;
    let mut at_start = true;
    while let Some(c) = take(&mut rest) {
        let was_at_start = std::mem::take(&mut at_start);
        let escaped = if c == '\\' { take(&mut rest) } else { None };
        match escaped.unwrap_or(c) {
            operator @ ('(' | ')' | '|' | '{' | '}' | '+' | '?') if basic == escaped.is_some() => {
                at_start = matches!(operator, '(' | '|');
                // POSIX has no lazy repetition: `a*?` must not compile to one.
                if operator == '?' && out.ends_with(['*', '+']) {
                    out.push_str("{0,1}");
                } else {
                    out.push(operator);
                }
            }
            c @ ('<' | '>' | 'b' | 'B' | 'w' | 'W' | 's' | 'S' | 'n' | 't' | 'r' | 'x' | '1'..='9')
                if escaped.is_some() =>
            {
                out.extend(['\\', c]);
            }
            '^' if escaped.is_none() && (was_at_start || !basic) => {
                at_start = true;
                out.push('^');
            }
            '$' if escaped.is_none()
                && (!basic || rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|")) =>
            {
                out.push('$');
            }
            '*' if escaped.is_none() && !was_at_start => out.push('*'),
            '.' if escaped.is_none() => out.push('.'),
            '[' if escaped.is_none() => bracket(&mut rest, &mut out),
            plain => out.push_str(&regex_lite::escape(plain.encode_utf8(&mut [0; 4]))),
        }
    }
    out
}

fn take(rest: &mut &str) -> Option<char> {
    let c = rest.chars().next()?;
    *rest = &rest[c.len_utf8()..];
    Some(c)
}

fn bracket(rest: &mut &str, out: &mut String) {
    out.push('[');
    if rest.starts_with('^') {
        out.extend(take(rest));
    }
    let start = out.len();
    while let Some(c) = take(rest) {
        match c {
            ']' if out.len() > start => return out.push(']'),
            '[' if rest.starts_with(':') => {
                let (name, after) = rest.split_at(rest.find(":]").map_or(rest.len(), |end| end + 2));
                out.push('[');
                out.push_str(name);
                *rest = after;
            }
            '\\' if rest.starts_with(['t', 'n']) => out.push('\\'),
            '[' | ']' | '\\' | '&' | '~' => out.extend(['\\', c]),
            _ => out.push(c),
        }
    }
}

/// The character that a backslash before `c` stands for.
pub fn unescaped(c: char) -> char {
    match c {
        'n' => '\n',
        't' => '\t',
        'r' => '\r',
        other => other,
    }
}

/// A replacement in the syntax of `Captures::expand`. What we do not follow, such as `\U` or a Perl variable, becomes a hole.
pub fn replacement(text: &str, is_perl: bool) -> String {
    let (mut with, mut chars) = (String::new(), text.chars().peekable());
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        let group = match (c, escaped) {
            (_, Some(digit @ '0'..='9')) => Some(digit),
            ('&', _) if !is_perl => Some('0'),
            ('$', _) if is_perl => {
                chars.next_if(|c| c.is_ascii_digit() || *c == '&').map(|c| if c == '&' { '0' } else { c })
            }
            _ => None,
        };
        match (group, escaped.map_or(c, unescaped)) {
            (Some(digit), _) => with.extend(['$', '{', digit, '}']),
            (_, 'U' | 'L' | 'u' | 'l' | 'E' | 'x') if escaped.is_some() => with.push_str(crate::holes::HOLE),
            (_, '$' | '@') if is_perl && escaped.is_none() => with.push_str(crate::holes::HOLE),
            (_, '$') => with.push_str("$$"),
            (_, plain) => with.push(plain),
        }
    }
    with
}
