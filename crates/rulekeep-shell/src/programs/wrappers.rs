//! Programs that run the command they are given.

use super::{Call, Exit};
use crate::eval::{Jump, Reader};
use crate::syntax::name_length;

/// A wrapper's options, and how many operands come before the command.
pub fn layout(name: &str) -> Option<(&'static str, usize)> {
    Some(match name {
        "sudo" | "doas" => ("+ u|user= g|group= C= D|chdir= h|host= p|prompt= r= t= T= U= e|edit", 0),
        "timeout" | "gtimeout" => ("+ s|signal= k|kill-after=", 1),
        "nice" => ("+ n|adjustment=", 0),
        "ionice" => ("+ c|class= n|classdata=", 0),
        "stdbuf" => ("+ i= o= e=", 0),
        "time" => ("+ f|format= o|output=", 0),
        "strace" | "ltrace" => ("+ e= p= s= o|output=", 0),
        "taskset" | "chrt" => ("+", 1),
        "caffeinate" => ("+ t= w=", 0),
        "xvfb-run" => ("+ n= s|server-args=", 0),
        "dotenv" => ("+ e= f=", 0),
        "nohup" | "setsid" | "busybox" | "unbuffer" | "chronic" | "cross-env" | "corepack" | "noglob" => {
            ("+", 0)
        }
        _ => return None,
    })
}

pub fn plain(reader: &mut Reader, call: &Call) -> Exit {
    let (spec, skipped) = layout(call.name).unwrap_or(("+", 0));
    let (options, operands) = call.parse(spec);
    options
        .values("output")
        .chain(operands.into_iter().filter(|_| options.has("edit")))
        .for_each(|file| reader.write_unknown(file));
    let command = call.tail(&options).get(skipped..).unwrap_or(&[]);
    let exit = with_environment(reader, command, options.value("chdir"));
    match exit {
        // A timeout may end it, and `setsid` does not wait.
        Exit::Like(outcome) if call.name.ends_with("timeout") => {
            Exit::Like(outcome.or(reader.outcome(Some(false))))
        }
        Exit::Like(_) if call.name == "setsid" => Exit::status(None),
        exit => exit,
    }
}

/// Runs `NAME=value … command`.
pub fn with_environment(reader: &mut Reader, words: &[String], folder: Option<&str>) -> Exit {
    let setting =
        |word: &'_ String| word.split_once('=').is_some_and(|(name, _)| name_length(word) == name.len());
    let (settings, command) = words.split_at(words.iter().take_while(|word| setting(word)).count());
    if command.is_empty() {
        return Exit::unsure();
    }
    Exit::Like(reader.subshell(|reader| {
        for (name, value) in settings.iter().filter_map(|word| word.split_once('=')) {
            reader.export(name, value.to_owned());
        }
        reader.spawn(command, folder)
    }))
}

pub fn env(reader: &mut Reader, call: &Call) -> Exit {
    let (options, _) = call.parse("+ u|unset= C|chdir= S|split-string= a|argv0=");
    let words = call.tail(&options);
    let words = &words[usize::from(words.first().is_some_and(|word| word == "-"))..];
    match options.value("split-string") {
        Some(text) => {
            let rest = words.iter().map(|word| rulekeep_core::command::quote(word)).collect::<Vec<_>>();
            Exit::Like(reader.system(&format!("{text} {}", rest.join(" "))))
        }
        None => with_environment(reader, words, options.value("chdir")),
    }
}

pub fn builtin(reader: &mut Reader, call: &Call) -> Exit {
    let (options, _) = call.parse("+ a= v V");
    let command = call.tail(&options);
    if options.has("v V") {
        return Exit::unsure();
    }
    let outcome = reader.run(command);
    Exit::Like(if call.name == "exec" && !command.is_empty() {
        reader.jump(Jump::Exit, outcome)
    } else {
        outcome
    })
}

/// Wrappers that may hand their command to a shell.
pub fn with_shell_text(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(match call.name {
        "flock" => "+ w|timeout= E=",
        "watch" => "+ n|interval=",
        _ => "c|command= s|shell=",
    });
    if let ("flock", [lock, _, ..]) = (call.name, &operands[..]) {
        reader.write(lock, String::new(), true);
    }
    let text = match (call.name, call.tail(&options)) {
        ("watch", words) => words.join(" "),
        ("flock", [_, option, text]) if option == "-c" || option == "--command" => text.clone(),
        ("flock", [_, command @ ..]) => return with_environment(reader, command, None),
        _ => options.value("command").unwrap_or(crate::holes::HOLE).to_owned(),
    };
    let outcome = reader.system(&text);
    if call.name == "script" {
        reader.write_unknown(operands.first().unwrap_or(&"typescript"));
    }
    if matches!(call.name, "flock" | "su") { Exit::Like(outcome) } else { Exit::unsure() }
}

/// rulekeep's own writes are never violations, so only what it runs is followed.
pub fn rulekeep(reader: &mut Reader, call: &Call) -> Exit {
    let [subcommand, rest @ ..] = call.args else { return Exit::unsure() };
    let start =
        rest.iter().position(|arg| arg == "--" || (!arg.starts_with('-') && rest.first() == Some(arg)));
    match start.map(|at| &rest[at + usize::from(rest[at] == "--")..]) {
        Some(command) if subcommand == "exec" || subcommand == "run" => {
            Exit::Like(reader.spawn(command, None))
        }
        Some([step, ..]) if subcommand == "task" && step == "verify" => {
            super::unknown_program(reader, "rulekeep task verify")
        }
        _ => Exit::unsure(),
    }
}
