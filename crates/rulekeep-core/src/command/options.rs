//! Splits a program's arguments into flags and operands, as `getopt_long` would.
//!
//! A *spec* lists options, separated by spaces. Each is its names joined by `|`, the last being the
//! one it is reported under, then `=` if it takes a value or `?` if it may have one attached:
//! `"r|R|recursive t|target-directory= i|in-place?"`. The entry `+` ends options at the first
//! operand, and `-` says that long names take one dash, as in Go programs.

/// One option as it was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag<'a> {
    /// Its last name in the spec, or as spelled if the spec lacks it. Without dashes.
    pub name: &'a str,
    /// Its value.
    pub value: Option<&'a str>,
    /// The index of the argument that holds the value, or else the option.
    pub at: usize,
    /// Whether the spec lists it.
    pub listed: bool,
}

/// Arguments, sorted into flags and operands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options<'a> {
    /// In the order given.
    pub flags: Vec<Flag<'a>>,
    /// The indexes of the operands.
    pub operands: Vec<usize>,
    /// The index of `--`.
    pub separator: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Takes {
    Nothing,
    Value,
    AttachedValue,
}

impl<'a> Options<'a> {
    /// Sorts `args` by `spec`. An option that the spec lacks takes only a value attached with `=`.
    pub fn parse<S: AsRef<str>>(spec: &'a str, args: &'a [S]) -> Self {
        let mode = |mark| spec.split(' ').take(2).any(|entry| entry == mark);
        let (stop_at_operand, one_dash) = (mode("+"), mode("-"));
        let mut options = Self::default();
        let mut rest = args.iter().map(AsRef::as_ref).enumerate();
        while let Some((at, arg)) = rest.next() {
            if arg == "--" {
                options.separator = Some(at);
                break;
            }
            let Some(body) = arg.strip_prefix('-').filter(|body| !body.is_empty()) else {
                options.operands.push(at);
                if stop_at_operand {
                    break;
                }
                continue;
            };
            let waiting = match body.strip_prefix('-').or(one_dash.then_some(body)) {
                Some(long) => options.long(spec, long, at),
                None => options.cluster(spec, body, at),
            };
            if waiting && let (Some(flag), Some((at, value))) = (options.flags.last_mut(), rest.next()) {
                (flag.value, flag.at) = (Some(value), at);
            }
        }
        options.operands.extend(rest.map(|(at, _)| at));
        options
    }

    /// Whether any of these space-separated names was given.
    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|flag| names.split(' ').any(|name| name == flag.name))
    }

    /// The last value given for this name.
    pub fn value(&self, name: &str) -> Option<&'a str> {
        self.flags.iter().rev().find(|flag| flag.name == name).and_then(|flag| flag.value)
    }

    /// Every value given for this name.
    pub fn values<'s>(&'s self, name: &'s str) -> impl Iterator<Item = &'a str> + 's {
        self.flags.iter().filter(move |flag| flag.name == name).filter_map(|flag| flag.value)
    }

    /// Adds a long option, and says whether the next argument is its value.
    fn long(&mut self, spec: &'a str, text: &'a str, at: usize) -> bool {
        let (spelled, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let found = entries(spec, |name| name == spelled).next().or_else(|| abbreviated(spec, spelled));
        let (name, takes) = found.unwrap_or((spelled, Takes::Nothing));
        self.flags.push(Flag { name, value, at, listed: found.is_some() });
        takes == Takes::Value && value.is_none()
    }

    /// Adds short options such as `-nm`, and says whether the next argument is the last one's value.
    fn cluster(&mut self, spec: &'a str, text: &'a str, at: usize) -> bool {
        for (start, letter) in text.char_indices() {
            let (head, tail) = text.split_at(start + letter.len_utf8());
            let spelled = &head[start..];
            let found = entries(spec, |name| name == spelled).next();
            let (name, takes) = found.unwrap_or((spelled, Takes::Nothing));
            let value = (takes != Takes::Nothing && !tail.is_empty()).then_some(tail);
            self.flags.push(Flag { name, value, at, listed: found.is_some() });
            if takes != Takes::Nothing {
                return takes == Takes::Value && value.is_none();
            }
        }
        false
    }
}

fn entries(spec: &str, wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = (&str, Takes)> {
    spec.as_bytes()
        .split(|&byte| byte == b' ')
        .scan(0, |start, entry| {
            let range = *start..*start + entry.len();
            *start = range.end + 1;
            spec.get(range)
        })
        .filter_map(move |entry| {
            let (names, takes) = match entry.as_bytes().last()? {
                b'=' => (entry.strip_suffix('=')?, Takes::Value),
                b'?' => (entry.strip_suffix('?')?, Takes::AttachedValue),
                _ => (entry, Takes::Nothing),
            };
            names.split('|').any(&wanted).then(|| (names.rsplit('|').next().unwrap_or(names), takes))
        })
}

/// The one option that starts so. Specs are not complete, so a very short start is not trusted.
fn abbreviated<'a>(spec: &'a str, start: &str) -> Option<(&'a str, Takes)> {
    let cuts_a_word = |name: &str| name.strip_prefix(start).is_some_and(|rest| !rest.starts_with('-'));
    let mut found = entries(spec, cuts_a_word);
    found.next().filter(|_| start.len() >= 3 && found.next().is_none())
}
