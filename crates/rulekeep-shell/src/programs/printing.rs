//! Programs whose output follows from their arguments.

use std::iter::Peekable;
use std::str::Chars;

use super::{Call, Exit, terminated};
use crate::escapes;
use crate::eval::Reader;
use crate::holes::{HOLE, is_known, known};
use crate::limits::MAX_BYTES;
use crate::view::{base_name, folder_name};

pub fn echo(_: &mut Reader, call: &Call) -> Exit {
    let is_option = |arg: &&String| {
        arg.len() > 1 && arg.starts_with('-') && arg.chars().skip(1).all(|c| "neE".contains(c))
    };
    let (options, words) = call.args.split_at(call.args.iter().take_while(is_option).count());
    let has = |letter| options.iter().any(|option| option.contains(letter));
    let text = words.join(" ");
    let output = if has('e') { escapes::decode(&text) } else { text } + if has('n') { "" } else { "\n" };
    Exit::Own { status: Some(true), output }
}

pub fn printf(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("+ v=");
    let Some((format, mut values)) = operands.split_first() else { return Exit::unsure() };
    let mut output = String::new();
    loop {
        let unused = values.len();
        let mut chars = format.chars().peekable();
        while let Some(c) = chars.next().filter(|_| output.len() < MAX_BYTES) {
            match c {
                '\\' => escapes::decode_one(&mut chars, &mut output),
                '%' if chars.next_if_eq(&'%').is_none() => {
                    let value = values.split_off_first().unwrap_or(&"");
                    output.push_str(convert(&mut chars, value).as_deref().unwrap_or(HOLE));
                }
                _ => output.push(c),
            }
        }
        if output.len() >= MAX_BYTES || !reader.view.bytes.spend(format.len()) {
            output = HOLE.into();
            break;
        }
        if values.is_empty() || values.len() == unused {
            break;
        }
    }
    if let Some(name) = options.value("v") {
        reader.set(name, std::mem::take(&mut output));
    }
    Exit::Own { status: Some(true), output }
}

/// Reads what follows `%`, and formats `value` by it.
fn convert(chars: &mut Peekable<Chars>, value: &str) -> Option<String> {
    let layout: String =
        std::iter::from_fn(|| chars.next_if(|c| "-+# .*".contains(*c) || c.is_ascii_digit())).collect();
    let text = match chars.next()? {
        's' => value.to_owned(),
        'b' => escapes::decode(value),
        'q' => rulekeep_core::command::quote(known(value)?).into_owned(),
        'd' | 'i' if value == "0" || !value.starts_with('0') => value.parse::<u64>().ok()?.to_string(),
        _ => return None,
    };
    if layout.is_empty() {
        return Some(text);
    }
    let width = usize::from(layout.trim_start_matches('-').parse::<u8>().ok().filter(|_| is_known(&text))?);
    Some(match layout.as_bytes()[0] {
        b'-' => format!("{text:<width$}"),
        b'0' => format!("{text:0>width$}"),
        _ => format!("{text:>width$}"),
    })
}

pub fn seq(reader: &mut Reader, call: &Call) -> Exit {
    let numbers: Option<Vec<u32>> = call.args.iter().map(|arg| arg.parse().ok()).collect();
    let (first, step, last) = match numbers.as_deref() {
        Some(&[last]) => (1, 1, last),
        Some(&[first, last]) => (first, 1, last),
        Some(&[first, step, last]) if step > 0 => (first, step, last),
        _ => return Exit::unsure(),
    };
    let count = (last.saturating_sub(first) / step) as usize;
    if count > 10_000 || !reader.view.bytes.spend(count * 64) {
        return Exit::unsure();
    }
    Exit::printed(terminated((first..=last).step_by(step as usize).map(|number| number.to_string()), '\n'))
}

pub fn path_names(reader: &mut Reader, call: &Call) -> Exit {
    let (options, mut operands) = call.parse("a|multiple s|suffix= e|m|canonicalize|f L P");
    let suffix = match (call.name, &operands[..]) {
        ("basename", [_, _]) if !options.has("multiple suffix") => operands.pop(),
        _ => options.value("suffix"),
    };
    if call.name == "pwd" {
        operands = vec!["."];
    }
    let each = operands.iter().map(|operand| {
        let name = match call.name {
            _ if options.flags.iter().any(|flag| !flag.listed) => return None,
            "pwd" if !options.has("P") => &reader.shell.cwd,
            "basename" => {
                let name = known(base_name(operand))?;
                name.strip_suffix(suffix.unwrap_or("")).filter(|stem| !stem.is_empty()).unwrap_or(name)
            }
            "dirname" => folder_name(known(operand)?),
            "readlink" if !options.has("f") => return None,
            _ => {
                return reader.view.resolve(&reader.path(operand)?, true).into_os_string().into_string().ok();
            }
        };
        Some(name.to_owned())
    });
    Exit::printed(terminated(each.map(|name| name.unwrap_or_else(|| HOLE.into())), '\n'))
}
