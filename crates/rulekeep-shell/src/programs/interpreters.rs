//! Python, Node, Perl and their like. What their code does is never fully known.

use super::in_place::InPlace;
use super::sed::Script;
use super::{Call, Exit, unknown_program};
use crate::eval::Reader;

pub fn python(reader: &mut Reader, call: &Call) -> Exit {
    // Python's own options end after `-m MODULE` or `-c CODE`.
    let (options, _) = call.parse("+ m= c= W= X=");
    let first = options.flags.iter().find(|flag| matches!(flag.name, "m" | "c"));
    if let Some((flag, module)) =
        first.filter(|flag| flag.name == "m").and_then(|flag| Some((flag, flag.value?)))
    {
        let argv = [&[module.to_owned()], &call.args[flag.at + 1..]].concat();
        return Exit::Like(reader.spawn(&argv, None));
    }
    unknown_program(reader, call.name)
}

pub fn node(reader: &mut Reader, call: &Call) -> Exit {
    unknown_program(reader, call.name)
}

pub fn perl(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("+ E|e= i? I= M? m? F? r= p n");
    let code = options.values("e").collect::<Vec<_>>().join("\n");
    let files = operands.get(usize::from(!options.has("e"))..).unwrap_or(&[]);
    let is_by_line = call.name == "perl" && options.has("p") && !options.has("0 g n");
    let script = Script::from_perl(&code).filter(|_| is_by_line);
    if options.has("i") {
        let edit = InPlace {
            script: script.as_ref(),
            quiet: false,
            backup_suffix: options.value("i").unwrap_or(""),
            follows_links: false,
        };
        files.iter().for_each(|file| edit.edit(reader, file));
    } else if options.has("p n") {
        files.iter().for_each(|file| reader.read_file(file));
    }
    if script.is_some() && !options.has("M m") && !code.contains("{[") && !code.contains("${\\") {
        return Exit::unsure();
    }
    unknown_program(reader, call.name)
}
