//! Shell patterns (`*`, `?`, `[…]`, `@(a|b)`), as `case`, `${x%…}`, `find -name` and file names use them.

/// Deeper groups are taken as plain text, which keeps matching polynomial.
const MAX_GROUP_DEPTH: usize = 2;

pub struct Wildcard(Shape);

enum Shape {
    Exact(String),
    /// `head*tail`: nearly every pattern that people write.
    OneStar(String, String),
    General(Vec<Token>),
}

enum Token {
    Char(char),
    Any,
    Star,
    Class { negated: bool, ranges: Vec<(char, char)> },
    Group(char, Vec<Vec<Token>>),
}

impl Wildcard {
    /// A backslash makes the next character plain.
    pub fn new(pattern: &str) -> Self {
        let tokens = tokens(&pattern.chars().collect::<Vec<_>>(), 0);
        let plain = |tokens: &[Token]| -> Option<String> {
            tokens.iter().map(|token| if let Token::Char(c) = token { Some(*c) } else { None }).collect()
        };
        let shape = match tokens.iter().position(|token| matches!(token, Token::Star)) {
            None => plain(&tokens).map(Shape::Exact),
            Some(at) => plain(&tokens[..at]).zip(plain(&tokens[at + 1..])).map(|(a, b)| Shape::OneStar(a, b)),
        };
        Self(shape.unwrap_or(Shape::General(tokens)))
    }

    /// The one text it matches, if it has no wildcard.
    pub fn exact(&self) -> Option<&str> {
        if let Shape::Exact(text) = &self.0 { Some(text) } else { None }
    }

    /// Roughly the work of matching a text of this length.
    pub fn cost(&self, length: usize) -> usize {
        fn of(tokens: &[Token], length: usize) -> usize {
            let each = tokens.iter().map(|token| match token {
                Token::Group(_, choices) => choices
                    .iter()
                    .map(|c| of(c, length))
                    .fold(length, usize::saturating_add)
                    .saturating_mul(length),
                Token::Class { ranges, .. } => length.saturating_mul(ranges.len() + 1),
                _ => length,
            });
            each.fold(length, usize::saturating_add)
        }
        if let Shape::General(tokens) = &self.0 { of(tokens, length + 1) } else { 16 }
    }

    pub fn matches(&self, text: &str) -> bool {
        match &self.0 {
            Shape::Exact(exact) => exact == text,
            Shape::OneStar(head, tail) => {
                text.strip_prefix(head.as_str()).is_some_and(|rest| rest.ends_with(tail))
            }
            Shape::General(tokens) => {
                let text: Vec<char> = text.chars().collect();
                advance(tokens, &text, only(0, text.len()))[text.len()]
            }
        }
    }
}

/// `text` as a pattern that matches only itself.
pub fn escape_into(pattern: &mut String, text: &str) {
    for c in text.chars() {
        if matches!(c, '*' | '?' | '[' | ']' | '\\' | '(' | ')' | '|') {
            pattern.push('\\');
        }
        pattern.push(c);
    }
}

pub fn has_wildcard(text: &str) -> bool {
    text.contains(['*', '?', '[', '('])
}

fn only(position: usize, length: usize) -> Vec<bool> {
    (0..=length).map(|at| at == position).collect()
}

/// From the positions in `text` where a match may stand, to those after `tokens`.
fn advance(tokens: &[Token], text: &[char], mut at: Vec<bool>) -> Vec<bool> {
    for token in tokens {
        let Some(first) = at.iter().position(|&here| here) else { break };
        match token {
            Token::Star => at[first..].fill(true),
            Token::Group(kind, choices) => at = group(*kind, choices, text, &at),
            _ => {
                for (index, &c) in text.iter().enumerate().rev() {
                    at[index + 1] = at[index]
                        && match token {
                            Token::Char(wanted) => *wanted == c,
                            Token::Class { negated, ranges } => {
                                ranges.iter().any(|&(low, high)| (low..=high).contains(&c)) != *negated
                            }
                            _ => true,
                        };
                }
                at[0] = false;
            }
        }
    }
    at
}

fn group(kind: char, choices: &[Vec<Token>], text: &[char], from: &[bool]) -> Vec<bool> {
    let mut to = if matches!(kind, '?' | '*') { from.to_vec() } else { vec![false; from.len()] };
    for start in 0..from.len() {
        if from[start] || (to[start] && matches!(kind, '*' | '+')) {
            let ends: Vec<_> =
                choices.iter().map(|choice| advance(choice, text, only(start, text.len()))).collect();
            for end in start..from.len() {
                to[end] |= ends.iter().any(|ends| ends[end]) != (kind == '!');
            }
        }
    }
    to
}

fn tokens(mut rest: &[char], depth: usize) -> Vec<Token> {
    let mut found = Vec::new();
    // Once a bracket has no end, no later one has: looking again would be quadratic.
    let (mut classes, mut groups) = (true, depth < MAX_GROUP_DEPTH);
    loop {
        let (token, after) = match rest {
            [] => return found,
            ['\\', c, after @ ..] => (Token::Char(*c), after),
            [kind @ ('?' | '*' | '+' | '@' | '!'), '(', inside @ ..] if groups => {
                let Some((choices, after)) = choices(inside, depth) else {
                    groups = false;
                    continue;
                };
                (Token::Group(*kind, choices), after)
            }
            ['[', inside @ ..] if classes => {
                let Some(class) = class(inside) else {
                    classes = false;
                    continue;
                };
                class
            }
            ['*', after @ ..] => (Token::Star, after),
            ['?', after @ ..] => (Token::Any, after),
            [c, after @ ..] => (Token::Char(*c), after),
        };
        found.push(token);
        rest = after;
    }
}

fn choices(inside: &[char], depth: usize) -> Option<(Vec<Vec<Token>>, &[char])> {
    let (mut choices, mut start, mut open) = (Vec::new(), 0, 0);
    let mut chars = inside.iter().enumerate();
    loop {
        match chars.next()? {
            (_, '\\') => drop(chars.next()),
            (_, '(') => open += 1,
            (_, ')') if open > 0 => open -= 1,
            (at, end @ ('|' | ')')) if open == 0 => {
                choices.push(tokens(&inside[start..at], depth + 1));
                start = at + 1;
                if *end == ')' {
                    return Some((choices, &inside[start..]));
                }
            }
            _ => {}
        }
    }
}

fn class(inside: &[char]) -> Option<(Token, &[char])> {
    let negated = matches!(inside.first()?, '!' | '^');
    let (mut rest, mut ranges) = (&inside[usize::from(negated)..], Vec::new());
    loop {
        rest = match rest {
            [] => return None,
            [']', after @ ..] if !ranges.is_empty() => {
                return Some((Token::Class { negated, ranges }, after));
            }
            ['[', ':', after @ ..] => {
                let end = after.iter().position(|&c| c == ':')?;
                ranges.extend(named_class(&after[..end].iter().collect::<String>()));
                after.get(end + 2..)?
            }
            [low, '-', high, after @ ..] if *high != ']' && *low != '\\' => {
                ranges.push((*low, *high));
                after
            }
            ['\\', c, after @ ..] | [c, after @ ..] => {
                ranges.push((*c, *c));
                after
            }
        };
    }
}

/// The characters of `[:name:]`.
pub fn named_class(name: &str) -> &'static [(char, char)] {
    match name {
        "digit" => &[('0', '9')],
        "lower" => &[('a', 'z')],
        "upper" => &[('A', 'Z')],
        "alpha" => &[('A', 'Z'), ('a', 'z')],
        "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
        "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
        "space" => &[('\t', '\r'), (' ', ' ')],
        "blank" => &[('\t', '\t'), (' ', ' ')],
        "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
        _ => &[(' ', '~')],
    }
}
