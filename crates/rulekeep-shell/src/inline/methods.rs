//! Members and methods of strings, lists, paths and open files.

use super::Language;
use super::machine::Machine;
use super::value::{Arguments, Value};
use crate::holes::{HOLE, is_known, known};
use crate::limits::MAX_BYTES;
use crate::programs::conditions::{any_of, both};
use crate::view::{base_name, folder_name, join};

/// A name without and with its extension's dot on.
pub fn split_extension(path: &str) -> (&str, &str) {
    let name = base_name(path);
    let length = name.rfind('.').filter(|at| *at > 0 && path.ends_with(name)).map_or(0, |at| name.len() - at);
    path.split_at(path.len() - length)
}

/// A format with each `mark` replaced by the next value. Any other `sign` in it makes it unknown.
pub fn fill(format: &str, mark: &str, sign: char, values: &[Value]) -> Value {
    let mut values = values.iter();
    let mut text = String::new();
    for (index, piece) in format.split(mark).enumerate() {
        if index > 0 {
            text.push_str(&values.next().map_or_else(|| HOLE.into(), Value::text));
        }
        text.push_str(piece.split(sign).next().unwrap_or(""));
        if piece.contains(sign) {
            return Value::of(text + HOLE);
        }
    }
    Value::of(text)
}

pub fn index(owner: &Value, index: &Value) -> Option<Value> {
    let place = |number: i64, length: usize| {
        usize::try_from(if number < 0 { number + i64::try_from(length).ok()? } else { number }).ok()
    };
    let range = |ends: &[Value], length: usize| {
        let end = |value: &Value, open| match value {
            Value::Nothing => Some(open),
            Value::Number(number) => Some(place(*number, length)?.min(length)),
            _ => None,
        };
        if let [from, to] = ends { Some(end(from, 0)?..end(to, length)?) } else { None }
    };
    match (owner, index) {
        (Value::Map(_), _) => owner.entry(&index.text()),
        (Value::List(items), Value::Number(at)) => items.get(place(*at, items.len())?).cloned(),
        (Value::List(items), Value::List(ends)) => {
            Some(Value::List(items.get(range(ends, items.len())?)?.into()))
        }
        (Value::Text(text), Value::List(ends)) if text.is_ascii() => {
            text.get(range(ends, text.len())?).map(Value::of)
        }
        _ => None,
    }
}

impl Machine<'_, '_> {
    pub fn member(&mut self, owner: &Value, name: &str) -> Value {
        match (owner, name) {
            (Value::Symbol(_), "promises" | "default" | "posix") => owner.clone(),
            (Value::Symbol(module), _) if module.len() < 256 => self.symbol(&format!("{module}.{name}")),
            (Value::Map(_), _) => owner.entry(name).unwrap_or_else(Value::unknown),
            (Value::Path(path), "parent") if is_known(base_name(path)) => Value::path(folder_name(path)),
            (Value::Path(path), "name") => Value::of(base_name(path)),
            (Value::Path(path), "path") => Value::of(path),
            (Value::Path(path), "stem") if is_known(path) => Value::of(split_extension(base_name(path)).0),
            (Value::Path(path), "suffix") if is_known(path) => Value::of(split_extension(path).1),
            (Value::Path(path), "parts") => Value::texts(path.split('/')),
            _ => Value::unknown(),
        }
    }

    pub fn method(&mut self, owner: &Value, name: &str, arguments: &Arguments) -> Value {
        let first = arguments.text(0, "");
        let result = match (owner, name) {
            (Value::Path(path), _) => self.path_method(path, name, arguments),
            (Value::List(_), _) => self.list_method(owner, name, arguments),
            (Value::Map(_), "get") => owner.entry(&first),
            (Value::Map(entries), "items") => Some(Value::List(
                entries
                    .iter()
                    .map(|(key, value)| Value::List([Value::of(key), value.clone()].into()))
                    .collect(),
            )),
            (Value::Reading(file), "read") if arguments.listed.is_empty() => Some(self.content(file)),
            (Value::Reading(file), "readlines") => {
                Some(Value::texts(self.content(file).text().split_inclusive('\n')))
            }
            (Value::Writing(file), _) => {
                let text = match name {
                    "write" | "end" if !arguments.listed.is_empty() => first.to_string(),
                    "writelines" => arguments
                        .listed
                        .iter()
                        .flat_map(Value::items)
                        .map(|line| line.text())
                        .collect::<Vec<_>>()
                        .concat(),
                    "close" | "flush" | "end" => String::new(),
                    _ => HOLE.into(),
                };
                self.write_to(*file, &text);
                None
            }
            (Value::Regex { source, flags }, "test" | "search") => {
                Some(Value::answer(self.regex(source, flags, &first).map(|regex| regex.is_match(&first))))
            }
            // Data frames, images and the like, whose type we do not know.
            (_, "to_csv" | "to_json" | "to_parquet" | "to_excel" | "to_pickle" | "savefig")
                if !arguments.listed.is_empty() =>
            {
                self.reader.write_unknown(&first);
                None
            }
            (Value::Text(text), _) => self.text_method(text, name, arguments),
            _ => None,
        };
        result.unwrap_or_else(|| self.opaque(arguments))
    }

    fn path_method(&mut self, path: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.text(0, "data target pattern");
        let function = match name {
            "joinpath" => {
                return Some(Value::path(
                    &arguments.listed.iter().fold(path.to_owned(), |path, part| join(&path, &part.text())),
                ));
            }
            "with_name" if is_known(path) => return Some(Value::path(&join(folder_name(path), &first))),
            "with_suffix" if is_known(path) => {
                return Some(Value::path(&[split_extension(path).0, &first].concat()));
            }
            "as_posix" => return Some(Value::of(path)),
            "resolve" | "absolute" => return Some(Value::path(&join(&self.reader.shell.cwd, path))),
            "expanduser" => {
                return Some(Value::path(
                    &self.library("os.path.expanduser", &Arguments::of(vec![Value::of(path)])).text(),
                ));
            }
            "symlink_to" | "hardlink_to" => {
                return Some(
                    self.library("os.symlink", &Arguments::of(vec![Value::of(first), Value::of(path)])),
                );
            }
            "glob" | "rglob" | "iterdir" => {
                let pattern = match name {
                    "glob" => first.to_string(),
                    "rglob" => format!("**/{first}"),
                    _ => "*".to_owned(),
                };
                let mut folder = String::new();
                crate::wildcard::escape_into(&mut folder, path);
                return Some(Value::List(
                    self.glob(&join(&folder, &pattern), true, true)
                        .iter()
                        .map(|path| Value::path(path))
                        .collect(),
                ));
            }
            "write_text" | "write_bytes" => "fs.writeFile",
            "read_text" | "read_bytes" => "fs.readFile",
            "is_file" | "isFile" => "os.path.isfile",
            "is_dir" | "isDirectory" => "os.path.isdir",
            "exists" => "os.path.exists",
            "open" => "open",
            "touch" => "FileUtils.touch",
            "unlink" | "rmdir" | "rename" | "replace" | "mkdir" | "chmod" => &format!("os.{name}"),
            _ => return None,
        };
        let listed = [Value::of(path)].into_iter().chain(arguments.listed.iter().cloned()).collect();
        Some(self.library(function, &Arguments { listed, named: arguments.named.clone() }))
    }

    fn list_method(&mut self, list: &Value, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.listed.first();
        Some(match name {
            "includes" => Value::answer(list.contains(first?)),
            "sort" | "toSorted" => list.clone(),
            "join" => Value::of(joined(&list.items(), &first.map_or_else(|| ",".into(), Value::text))?),
            "slice" => index(
                list,
                &Value::List([first?.clone(), arguments.get(1, "").unwrap_or(Value::Nothing)].into()),
            )?,
            "forEach" | "map" | "filter" | "some" | "every" => {
                let (function, mut results) = (first?, Vec::new());
                self.each(list, |machine, item| {
                    let result = machine.apply(function, &Arguments::of(vec![item.clone()]));
                    match (name, result.truth()) {
                        ("filter", Some(true)) => results.push(item),
                        ("filter", Some(false)) => {}
                        ("filter", None) => results.push(Value::unknown()),
                        _ => results.push(result),
                    }
                    true
                });
                match name {
                    "some" => Value::answer(results.iter().map(Value::truth).fold(Some(false), any_of)),
                    "every" => Value::answer(results.iter().map(Value::truth).fold(Some(true), both)),
                    _ => Value::List(results.into()),
                }
            }
            _ => return None,
        })
    }

    fn text_method(&mut self, text: &str, name: &str, arguments: &Arguments) -> Option<Value> {
        let (given, first) = (arguments.listed.first(), arguments.text(0, ""));
        let any_end = |test: fn(&str, &str) -> bool| {
            let ends = given.map(|given| {
                if let Value::List(items) = given { items.to_vec() } else { vec![given.clone()] }
            })?;
            ends.iter().map(|end| Some(test(known(text)?, known(&end.text())?))).fold(Some(false), any_of)
        };
        Some(match name {
            "format" if arguments.named.is_empty() => fill(text, "{}", '{', &arguments.listed),
            "join" => Value::of(joined(&given?.items(), text)?),
            "encode" | "decode" | "toString" => Value::of(text),
            "startswith" | "startsWith" => Value::answer(any_end(|text, start| text.starts_with(start))),
            "endswith" | "endsWith" => Value::answer(any_end(|text, end| text.ends_with(end))),
            "includes" => Value::answer(Value::of(text).contains(given?)),
            _ if !is_known(text) => return None,
            "strip" | "trim" if given.is_none() => Value::of(text.trim()),
            "lower" | "toLowerCase" => Value::of(text.to_lowercase()),
            "upper" | "toUpperCase" => Value::of(text.to_uppercase()),
            "splitlines" if given.is_none() => Value::texts(text.lines()),
            "split" if given.is_none() && self.language == Language::Python => {
                Value::texts(text.split_whitespace())
            }
            "split" if arguments.listed.len() == 1 && !first.is_empty() => {
                Value::texts(text.split(known(&first)?))
            }
            "replace" | "replaceAll" => {
                let with = arguments.text(1, "");
                let count = match (given?, arguments.listed.get(2)) {
                    (Value::Regex { source, flags }, _) => {
                        return self.substitute(source, flags, text, &with);
                    }
                    (_, Some(Value::Number(count))) => usize::try_from(*count).ok()?,
                    (_, None) if name == "replace" && self.language == Language::JavaScript => 1,
                    (_, None) => usize::MAX,
                    _ => return None,
                };
                let fits = text.matches(known(&first)?).count().saturating_mul(with.len()) < MAX_BYTES;
                Value::of(fits.then(|| text.replacen(&*first, &with, count))?)
            }
            _ => return None,
        })
    }

    pub fn regex(&mut self, source: &str, flags: &str, text: &str) -> Option<regex_lite::Regex> {
        let modes: String = flags.chars().filter(|flag| "ms".contains(*flag)).collect();
        let cost = 16_384 + text.len().saturating_mul(8 + source.len() / 4);
        (is_known(text) && is_known(flags) && self.reader.view.bytes.spend(cost)).then_some(())?;
        crate::regex::compile(&format!("(?{modes}:{source})"), flags.contains('i'))
    }

    pub fn substitute(&mut self, source: &str, flags: &str, text: &str, with: &str) -> Option<Value> {
        let regex = self.regex(source, flags, text)?;
        let with = crate::regex::replacement(with, true);
        let cost: usize = regex
            .find_iter(text)
            .map(|found| with.len().saturating_mul(1 + found.len() / 4))
            .fold(0, usize::saturating_add);
        (cost < MAX_BYTES)
            .then(|| Value::of(regex.replacen(text, usize::from(!flags.contains('g')), with.as_str())))
    }
}

fn joined(items: &[Value], separator: &str) -> Option<String> {
    (items.len().saturating_mul(separator.len()) < MAX_BYTES)
        .then(|| items.iter().map(Value::text).collect::<Vec<_>>().join(separator))
}
