//! Builtins that change the shell's own state.

use std::path::Path;
use std::rc::Rc;

use super::{Call, Exit};
use crate::eval::{Jump, Reader};
use crate::holes::{HOLE, is_known};
use crate::view::{MAX_PATH, join, tidy};

pub fn change_folder(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("L P");
    let named = |reader: &mut Reader, name| reader.variable(name).and_then(|mut items| items.pop());
    let target = match (call.name, operands.first()) {
        ("popd", _) | ("pushd", None) => Rc::make_mut(&mut reader.shell.folder_stack).pop(),
        (_, None) => named(reader, "HOME"),
        (_, Some(&"-")) => named(reader, "OLDPWD"),
        (_, Some(folder)) => Some((*folder).to_owned()),
    };
    let target = join(&reader.shell.cwd, target.as_deref().unwrap_or(HOLE));
    let mut status = None;
    let folder = if is_known(&target) && target.len() < MAX_PATH {
        let path = if options.has("P") {
            reader.view.resolve(Path::new(&target), true)
        } else {
            tidy(Path::new(&target))
        };
        let folder = path.to_string_lossy().into_owned();
        if reader.is_folder(&folder) {
            status = Some(true);
        } else if !reader.view.stale
            && (reader.has_fallback || !(reader.tested || reader.shell.settings.errexit))
        {
            return Exit::status(Some(false));
        } else {
            // What follows `cd x &&` is judged as it was meant, even though `x` is not there now.
            reader.recheck(format!("the folder `{folder}` does not exist yet"));
        }
        folder
    } else {
        reader.holes.make(operands.first().unwrap_or(&"$PWD"))
    };
    let old = std::mem::replace(&mut reader.shell.cwd, folder);
    if call.name == "pushd" && reader.shell.folder_stack.len() < 256 {
        Rc::make_mut(&mut reader.shell.folder_stack).push(old.clone());
    }
    reader.set("OLDPWD", old);
    Exit::Own { status, output: if call.name == "cd" && operands != ["-"] { "" } else { HOLE }.into() }
}

pub fn jump(reader: &mut Reader, call: &Call) -> Exit {
    let number = call.args.first().map(|arg| arg.parse::<usize>().ok());
    let levels = number.flatten().unwrap_or(1).max(1);
    let is_last_status = call.args.first().is_none_or(|arg| reader.holes.show(arg) == "$?" || arg == "0");
    let outcome = match (call.name, number) {
        ("break" | "continue", _) => reader.outcome(Some(true)),
        (_, Some(Some(code))) => reader.outcome(Some(code % 256 == 0)),
        _ if is_last_status && reader.last.goes_on() => reader.last.clone(),
        _ => reader.outcome(None),
    };
    let jump = match call.name {
        "exit" => Jump::Exit,
        "return" if reader.can_return() => Jump::Return,
        "break" if reader.doubt.is_some() => Jump::Break(levels),
        "continue" if reader.doubt.is_some() => Jump::Continue(levels),
        _ => return Exit::status(None),
    };
    Exit::Like(reader.jump(jump, outcome))
}

/// Applies `-e`, `+o pipefail` and so on. Returns the letters that it does not know and the index of
/// the first operand.
pub fn apply_settings(reader: &mut Reader, args: &[String]) -> (String, usize) {
    let (mut others, mut at) = (String::new(), 0);
    while let Some(arg) = args.get(at).filter(|arg| arg.starts_with(['-', '+'])) {
        at += 1;
        if matches!(arg.as_str(), "-" | "--") {
            break;
        }
        for letter in arg.chars().skip(1).filter(|_| !arg.starts_with("--")) {
            let name = match letter {
                'e' => "errexit",
                'f' => "noglob",
                'a' => "allexport",
                'o' | 'O' => {
                    at += 1;
                    args.get(at - 1).map_or("", String::as_str)
                }
                other => {
                    others.push(other);
                    continue;
                }
            };
            switch(reader, name, arg.starts_with('-'));
        }
    }
    (others, at.min(args.len()))
}

fn switch(reader: &mut Reader, name: &str, on: bool) {
    let settings = &mut reader.shell.settings;
    *match name {
        "errexit" => &mut settings.errexit,
        "pipefail" => &mut settings.pipefail,
        "noglob" => &mut settings.noglob,
        "allexport" => &mut settings.allexport,
        "nullglob" => &mut settings.nullglob,
        "dotglob" => &mut settings.dotglob,
        "globstar" => &mut settings.globstar,
        "nocaseglob" => &mut settings.nocaseglob,
        _ => return,
    } = on;
}

pub fn set(reader: &mut Reader, call: &Call) -> Exit {
    let (_, at) = apply_settings(reader, call.args);
    if at < call.args.len() || call.args.last().is_some_and(|arg| arg == "--") {
        reader.shell.args = Rc::new(call.args[at..].to_vec());
    }
    if call.args.is_empty() { Exit::unsure() } else { Exit::ok() }
}

pub fn shopt(reader: &mut Reader, call: &Call) -> Exit {
    let (options, names) = call.parse("s u");
    if !options.has("s u") {
        return Exit::unsure();
    }
    names.iter().for_each(|name| switch(reader, name, options.has("s")));
    Exit::ok()
}

pub fn shift(reader: &mut Reader, call: &Call) -> Exit {
    let count = call.args.first().map_or(Some(1), |arg| arg.parse::<usize>().ok());
    let args = reader.variable("@");
    let Some((count, args)) = count.zip(args) else {
        reader.shell.args = Rc::new(vec![HOLE.into()]);
        return Exit::status(None);
    };
    let Some(rest) = args.get(count..) else {
        return Exit::status(args.iter().all(|arg| is_known(arg)).then_some(false));
    };
    reader.shell.args = Rc::new(rest.to_vec());
    Exit::ok()
}

pub fn unset(reader: &mut Reader, call: &Call) -> Exit {
    let (options, names) = call.parse("f v");
    for name in names {
        match name.split_once('[') {
            _ if options.has("f") => drop(Rc::make_mut(&mut reader.shell.functions).remove(name)),
            Some((array, _)) => reader.set(array, HOLE.into()),
            None if name == "IFS" => reader.put(name, None),
            None => reader.set_items(name, Vec::new()),
        }
    }
    Exit::ok()
}

fn line_end(delimiter: Option<&str>) -> char {
    delimiter.map_or('\n', |text| text.chars().next().unwrap_or('\0'))
}

pub fn read(reader: &mut Reader, call: &Call) -> Exit {
    let (options, mut names) = call.parse("r s e a= d= n= N= p= t= u= i=");
    let end = line_end(options.value("d"));
    let taken = if options.has("n N u") { HOLE.into() } else { reader.take_input(Some(end)) };
    let line = taken.strip_suffix(end).unwrap_or(&taken);
    let separators = reader.shell.value("IFS").unwrap_or(" \t\n").to_owned();
    let is_separator = |c: char| separators.contains(c);
    let is_blank = |c: char| is_separator(c) && c.is_whitespace();
    if names.is_empty() {
        names.push(options.value("a").unwrap_or("REPLY"));
    }
    let is_open = !is_known(line) || !is_known(&separators) || (line.contains('\\') && !options.has("r"));
    let mut rest = line.trim_matches(is_blank);
    for (index, name) in names.iter().enumerate() {
        let items = if is_open {
            vec![reader.holes.make(&format!("${name}"))]
        } else if options.has("a") {
            rest.split(is_separator).filter(|item| !item.is_empty()).map(str::to_owned).collect()
        } else if index + 1 == names.len() {
            vec![rest.to_owned()]
        } else {
            let (item, after) = rest.split_once(is_separator).unwrap_or((rest, ""));
            rest = after.trim_start_matches(is_blank);
            vec![item.to_owned()]
        };
        reader.set_items(name, items);
    }
    Exit::status(is_known(line).then(|| taken.ends_with(end)))
}

pub fn mapfile(reader: &mut Reader, call: &Call) -> Exit {
    let (options, names) = call.parse("t d= n= O= s= u= C= c=");
    let end = line_end(options.value("d"));
    let text = reader.take_input(None);
    let text = if options.has("n O s u C") || !reader.view.bytes.spend(text.matches(end).count() * 64) {
        HOLE
    } else {
        &text
    };
    let lines = text
        .split_inclusive(end)
        .map(|line| if options.has("t") || end == '\0' { line.trim_end_matches(end) } else { line });
    reader.set_items(names.first().unwrap_or(&"MAPFILE"), lines.map(str::to_owned).collect());
    Exit::ok()
}

pub fn getopts(reader: &mut Reader, call: &Call) -> Exit {
    let [spec, name, given @ ..] = call.args else { return Exit::status(None) };
    let args = if given.is_empty() { Rc::clone(&reader.shell.args) } else { Rc::new(given.to_vec()) };
    let at = reader.shell.value("OPTIND").map_or(Some(1), |at| at.parse::<usize>().ok()).filter(|at| *at > 0);
    let arg = at.map(|at| args.get(at - 1).map_or("", String::as_str)).filter(|arg| is_known(arg));
    let (letter, value, next, status) = match (at, arg.map(|arg| arg.strip_prefix('-'))) {
        (Some(at), Some(None)) => ("?", "", Some(at), Some(false)),
        (Some(at), Some(Some("-"))) => ("?", "", Some(at + 1), Some(false)),
        (Some(at), Some(Some(letter))) if letter.len() == 1 => match args.get(at) {
            Some(value) if spec.contains(&format!("{letter}:")) => {
                (letter, value.as_str(), Some(at + 2), Some(true))
            }
            _ => (if spec.contains(letter) { letter } else { "?" }, "", Some(at + 1), Some(true)),
        },
        _ => (HOLE, HOLE, None, None),
    };
    reader.set(name, letter.into());
    reader.set("OPTARG", value.into());
    reader.set("OPTIND", next.map_or_else(|| HOLE.into(), |next| next.to_string()));
    Exit::status(status)
}

pub fn arithmetic(reader: &mut Reader, call: &Call) -> Exit {
    Exit::status(reader.arithmetic(&call.args.join(",")).map(|value| value != 0))
}

pub fn trap(reader: &mut Reader, call: &Call) -> Exit {
    if let [action, signals @ ..] = &call.parse("").1[..] {
        if signals.iter().any(|signal| matches!(*signal, "EXIT" | "0")) {
            reader.shell.exit_trap = (*action != "-").then(|| Rc::from(*action));
        } else if signals.iter().any(|signal| matches!(*signal, "ERR" | "DEBUG" | "RETURN")) {
            reader.recheck("a trap may run more commands");
        }
    }
    Exit::ok()
}
