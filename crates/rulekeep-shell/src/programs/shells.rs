//! Other shells, `source`, and local scripts.

use std::rc::Rc;

use rulekeep_core::command::program_name;

use super::builtins::apply_settings;
use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::limits::MAX_SCRIPT_BYTES;

pub fn shell(reader: &mut Reader, call: &Call) -> Exit {
    Exit::Like(reader.in_new_shell(reader.shell.child(call.name, &[]), |reader| {
        let (letters, at) = apply_settings(reader, call.args);
        reader.shell.settings.globstar |= call.name == "zsh";
        let mut operands = &call.args[at..];
        if letters.contains('n') {
            return reader.outcome(None);
        }
        let first = if letters.contains('s') { None } else { operands.split_off_first() };
        let name = if letters.contains('c') { operands.split_off_first() } else { first };
        reader.shell.name = name.map_or(call.name, String::as_str).to_owned();
        reader.shell.args = Rc::new(operands.to_vec());
        match first {
            Some(text) if letters.contains('c') => reader.eval(text),
            Some(file) => run_file(reader, file),
            None => {
                let text = reader.take_input(None);
                reader.eval(&text)
            }
        }
    }))
}

pub fn source(reader: &mut Reader, call: &Call) -> Exit {
    let Some((file, args)) = call.args.split_first() else { return Exit::unsure() };
    // It only sets variables, but asks about so much of the environment that it would come out unknown.
    if file.ends_with("bin/activate")
        && script_text(reader, file)
            .is_some_and(|text| text.contains("VIRTUAL_ENV") && text.contains("deactivate"))
    {
        return Exit::ok();
    }
    let outer = (!args.is_empty()).then(|| std::mem::replace(&mut reader.shell.args, Rc::new(args.to_vec())));
    reader.read_file(file);
    // A file that defines no function is settings, which may be secret.
    let functions = reader.shell.functions.len();
    let outcome = run_file(reader, file);
    reader.view.has_read |= reader.shell.functions.len() == functions;
    if let Some(outer) = outer {
        reader.shell.args = outer;
    }
    Exit::Like(outcome)
}

/// A program named by its path: followed if it is a shell script.
pub fn local_program(reader: &mut Reader, program: &str, args: &[String]) -> Exit {
    let head = code_in(reader, program, 256).filter(|head| !head.contains(&0));
    let Some(head) = head else { return unknown_program(reader, program) };
    let head = String::from_utf8_lossy(&head);
    let interpreter =
        head.trim_start_matches('\u{feff}').strip_prefix("#!").and_then(|rest| rest.lines().next());
    let words = interpreter.unwrap_or("sh").split_whitespace();
    let mut words = words.skip_while(|word| program_name(word) == "env" || *word == "-S");
    let Some(name @ ("sh" | "bash" | "dash" | "zsh" | "ksh" | "ash")) = words.next().map(program_name) else {
        return unknown_program(reader, program);
    };
    let options = words.take_while(|word| word.starts_with('-') && !word.contains(['c', 's']));
    let args: Vec<_> = options.chain([program]).map(str::to_owned).chain(args.iter().cloned()).collect();
    shell(reader, &Call { name, args: &args })
}

fn run_file(reader: &mut Reader, file: &str) -> crate::eval::Outcome {
    let Some(text) = script_text(reader, file) else {
        reader.unknown(format!("the script `{file}` cannot be read beforehand"));
        reader.print(crate::holes::HOLE);
        return reader.outcome(None);
    };
    if text.contains("\r\n") {
        reader.recheck(format!("`{file}` has Windows line ends, which bash reads as part of each line"));
    }
    let outcome = reader.eval_file(file, &text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
    // A script that is sure to fail as it stands may be meant to pass: what follows it is still judged.
    if outcome.status() == Some(false) { reader.outcome(None) } else { outcome }
}

/// The text of a local script, unless it is too long.
pub fn script_text(reader: &mut Reader, file: &str) -> Option<String> {
    if file == "/dev/stdin" {
        return Some(reader.take_input(None));
    }
    let bytes =
        code_in(reader, file, MAX_SCRIPT_BYTES + 1).filter(|bytes| bytes.len() <= MAX_SCRIPT_BYTES)?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Code is meant to become commands, so reading it does not make their arguments secret.
fn code_in(reader: &mut Reader, file: &str, limit: usize) -> Option<Vec<u8>> {
    let had_read = reader.view.has_read;
    let bytes = reader.view.bytes_of(&reader.path(file)?, limit);
    reader.view.has_read = had_read;
    bytes
}
