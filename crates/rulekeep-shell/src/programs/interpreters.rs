//! Python, Node, Perl and their like. What their code does is never fully known.

use super::in_place::InPlace;
use super::sed::Script;
use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::inline::{self, Language};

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
    match first.and_then(|flag| Some((flag.value?, flag.at))) {
        Some((code, at)) => {
            let argv: Vec<_> =
                ["-c"].into_iter().chain(call.args[at + 1..].iter().map(String::as_str)).collect();
            inline::follow(reader, Language::Python, code, &argv);
        }
        None => follow_program(reader, Language::Python, &call.parse("+ W= X=").1, &[]),
    }
    unknown_program(reader, call.name)
}

/// Follows code that comes on standard input, or in a file that the same command wrote. A script on
/// disk is a program of its own, and is judged by what it does.
fn follow_program(reader: &mut Reader, language: Language, operands: &[&str], before: &[&str]) {
    let file = operands.first().copied().unwrap_or("-");
    let is_fresh = file == "-" || reader.path(file).is_some_and(|path| reader.view.origin(&path).is_none());
    if is_fresh
        && (file != "-" || reader.has_text_input())
        && let Some(code) = reader.text_of(file)
    {
        inline::follow(reader, language, &code, &[before, operands].concat());
    }
}

pub fn node(reader: &mut Reader, call: &Call) -> Exit {
    let (language, spec) = match call.name {
        "php" => (Language::Perl, "+ r|eval= d="),
        _ => (Language::JavaScript, "+ e|eval= p|print r|require= import= input-type= loader="),
    };
    let (options, mut operands) = call.parse(spec);
    if call.name == "deno" && operands.first() == Some(&"eval") {
        operands.remove(0);
    }
    let is_code =
        options.has("print") || (call.name == "deno" && call.args.first().is_some_and(|arg| arg == "eval"));
    match (options.value("eval"), &operands[..]) {
        (Some(code), rest) => inline::follow(reader, language, code, &[&[call.name], rest].concat()),
        (None, [code, rest @ ..]) if is_code => {
            inline::follow(reader, language, code, &[&[call.name], rest].concat())
        }
        _ => follow_program(reader, language, &operands, &[call.name]),
    }
    unknown_program(reader, call.name)
}

pub fn perl(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("+ E|e= i? I= M? m? F? r= p n");
    let code = options.values("e").collect::<Vec<_>>().join("\n");
    let files = operands.get(usize::from(!options.has("e"))..).unwrap_or(&[]);
    let is_by_line = call.name == "perl" && options.has("p") && !options.has("n");
    // Perl's `$` also matches before a final line end, and `-00` reads paragraphs: neither is followed.
    let slurps = options.has("0 g");
    let is_followed = !slurps || (options.has("7 g") && !code.contains('$'));
    let mut script = Script::from_perl(&code).filter(|_| is_by_line && is_followed);
    script.iter_mut().for_each(|script| script.takes_whole_text = slurps);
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
    let language = if call.name == "perl" { Language::Perl } else { Language::Ruby };
    if options.has("e") {
        inline::follow(reader, language, &code, files);
    } else {
        follow_program(reader, language, &operands, &[]);
    }
    unknown_program(reader, call.name)
}
