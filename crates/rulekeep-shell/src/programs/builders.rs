//! Programs that we do not know in full, except for the file that they are told to write.

use super::{Call, Exit, unknown_program};
use crate::eval::Reader;

/// The program's options, of which `output` names that file.
pub fn layout(name: &str) -> Option<&'static str> {
    Some(match name {
        "cc" | "gcc" | "g++" | "c++" | "clang" | "clang++" | "rustc" | "swiftc" => "- o|output=",
        "pandoc" | "gpg" | "age" | "dot" | "mmdc" => "o|output=",
        "openssl" => "- keyout|out|output=",
        "pg_dump" | "pg_dumpall" => "f|file|output=",
        "mysqldump" => "r|result-file|output=",
        "psql" => "o|output= c= f= d= h= U= p=",
        "esbuild" => "outfile|output=",
        "json.tool" => "indent=",
        _ => return None,
    })
}

pub fn build(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(layout(call.name).unwrap_or(""));
    let is_json_tool = call.name == "json.tool";
    for file in options
        .values("output")
        .chain(operands.get(1).copied().filter(|_| is_json_tool))
        .filter(|file| *file != "-")
    {
        reader.write_unknown(file);
    }
    if !is_json_tool {
        return unknown_program(reader, call.name);
    }
    operands.iter().take(1).for_each(|file| reader.read_file(file));
    Exit::unsure()
}
