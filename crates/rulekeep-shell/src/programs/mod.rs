//! What each known program and builtin does with its arguments. Any other is an unknown effect.
//!
//! To add one, write a function from a [`Call`] to an [`Exit`] and give it a line in [`handler`].

mod archives;
mod awk;
mod builders;
mod builtins;
pub mod conditions;
mod copying;
mod editors;
mod file_tools;
mod filters;
mod find;
mod git;
mod grep;
pub mod in_place;
mod interpreters;
mod listing;
mod make;
mod members;
mod network;
mod npm_scripts;
mod packages;
mod patching;
mod printing;
mod readers;
mod search;
mod sed;
mod shells;
mod wrappers;
mod xargs;

use rulekeep_core::command::options::Options;
use rulekeep_core::command::program_name;

use crate::eval::{Outcome, Reader};
use crate::holes::{HOLE, is_hole, is_known};

pub use grep::type_glob;

type Handler = fn(&mut Reader, &Call) -> Exit;

fn handler(name: &str) -> Option<Handler> {
    Some(match name {
        ":" | "true" | "sleep" | "sync" | "disown" | "unalias" | "clear" => |_, _| Exit::ok(),
        "wait" | "hash" => |_, call| Exit::ok_if(call.args.is_empty()),
        "false" => |_, _| Exit::status(Some(false)),
        "cd" | "pushd" | "popd" => builtins::change_folder,
        "exit" | "return" | "break" | "continue" => builtins::jump,
        "set" => builtins::set,
        "shopt" => builtins::shopt,
        "shift" => builtins::shift,
        "unset" => builtins::unset,
        "read" => builtins::read,
        "mapfile" | "readarray" => builtins::mapfile,
        "getopts" => builtins::getopts,
        "let" => builtins::arithmetic,
        "trap" => builtins::trap,
        "test" | "[" => conditions::test,
        "echo" => printing::echo,
        "printf" => printing::printf,
        "seq" => printing::seq,
        "pwd" | "basename" | "dirname" | "realpath" | "readlink" => printing::path_names,
        "ls" => listing::ls,
        "fd" | "fdfind" => listing::fd,
        "eval" => |reader, call| Exit::Like(reader.eval(&call.args.join(" "))),
        "source" | "." => shells::source,
        "bash" | "sh" | "dash" | "zsh" | "ksh" | "ash" => shells::shell,
        "env" => wrappers::env,
        "command" | "builtin" | "exec" => wrappers::builtin,
        "flock" | "watch" | "su" | "script" => wrappers::with_shell_text,
        "rulekeep" => wrappers::rulekeep,
        "xargs" => xargs::xargs,
        "parallel" => xargs::parallel,
        "find" | "gfind" => find::find,
        "cat" | "head" | "tail" | "sort" | "uniq" | "tac" | "cut" | "tr" | "wc" | "rev" | "base64" => {
            filters::filter
        }
        "tee" | "sponge" => filters::tee,
        "grep" | "egrep" | "fgrep" => grep::grep,
        "rg" | "ag" => grep::ripgrep,
        "sed" => sed::sed,
        "awk" | "gawk" | "mawk" | "nawk" => awk::awk,
        "perl" | "ruby" => interpreters::perl,
        "python" | "pypy" => interpreters::python,
        "node" | "tsx" | "ts-node" | "deno" | "php" => interpreters::node,
        "ed" | "ex" | "vi" | "vim" | "nvim" => editors::editor,
        "rm" | "unlink" | "trash" | "trash-put" | "rimraf" => file_tools::rm,
        "rmdir" => file_tools::rmdir,
        "mkdir" => file_tools::mkdir,
        "mktemp" => file_tools::mktemp,
        "touch" | "mkfifo" => file_tools::touch,
        "chmod" | "chown" | "chgrp" | "chattr" | "setfacl" => file_tools::chmod,
        "truncate" | "shred" | "fallocate" => file_tools::truncate,
        "dd" => file_tools::dd,
        "split" | "csplit" => file_tools::split,
        "cp" | "install" => copying::cp,
        "mv" => copying::mv,
        "ln" | "link" => copying::ln,
        "rename" | "prename" => copying::rename,
        "rsync" | "scp" => copying::rsync,
        "tar" | "gtar" | "bsdtar" => archives::tar,
        "zip" => archives::zip,
        "unzip" => archives::unzip,
        "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" | "zstd" | "unzstd" | "pigz" => {
            archives::compress
        }
        "patch" => patching::patch,
        "apply_patch" | "applypatch" => patching::apply_patch,
        "git" => git::git,
        "make" => make::make,
        "curl" => network::curl,
        "wget" => network::wget,
        "ssh" | "sftp" | "ftp" | "nc" | "ncat" | "netcat" | "telnet" | "ping" | "dig" | "nslookup"
        | "host" => network::connect,
        "gh" | "http" | "https" | "aws" | "gcloud" | "az" | "kubectl" | "docker" => network::client,
        "npm" | "pnpm" | "yarn" | "bun" => packages::npm,
        "npx" | "bunx" | "pnpx" | "uvx" => packages::launcher,
        "pip" | "uv" | "poetry" | "pdm" | "pipenv" | "pipx" | "hatch" | "rye" => packages::python,
        "cargo" | "go" => packages::toolchain,
        "gem" | "bundle" | "composer" | "apt" | "brew" | "apk" | "dnf" | "yum" | "conda" | "mamba"
        | "micromamba" => packages::other,
        _ if readers::is_inert(name) => |_, _| Exit::unsure(),
        _ if readers::layout(name).is_some() => readers::read,
        _ if wrappers::layout(name).is_some() => wrappers::plain,
        _ if builders::layout(name).is_some() => builders::build,
        _ if editors::rewrites(name).is_some() => editors::rewriter,
        _ => return None,
    })
}

/// Whether what is piped into the program can change what it does to files. `second` is its first argument.
pub fn acts_on_input(program: &str, second: Option<&str>) -> bool {
    match program_name(program) {
        "python" | "node" => second.is_none_or(|arg| arg == "-"),
        "git" => second == Some("apply"),
        "xargs" | "parallel" | "bash" | "sh" | "zsh" | "source" | "." | "patch" | "tar" | "read"
        | "mapfile" => true,
        name => wrappers::layout(name).is_some() && second != Some("tee"),
    }
}

pub fn run(reader: &mut Reader, program: &str, args: &[String]) -> Exit {
    if let Some(name) = looked_up(reader, program) {
        return Exit::Like(reader.run(&[&[name], args].concat()));
    }
    if let Some(script) = on_own_path(reader, program) {
        return shells::local_program(reader, &script, args);
    }
    let call = Call { name: program_name(program), args };
    // `./test` and `scripts/install` are the project's own; `/bin/rm` and `.venv/bin/pip` are the usual ones.
    let is_local = program.rsplit_once('/').is_some_and(|(folder, _)| {
        let is_own_bin =
            matches!(folder, "bin" | "./bin") || folder.strip_suffix("/bin") == Some(&reader.shell.cwd);
        is_own_bin || !matches!(crate::view::base_name(folder), "bin" | ".bin" | "sbin" | "Scripts")
    });
    let handler = handler(call.name).filter(|_| !is_local || call.name == "rulekeep");
    let asks_for_help = matches!(args, [only] if only == "--version" || only == "--help");
    match handler {
        _ if asks_for_help && !program.contains('/') && is_known(program) => Exit::unsure(),
        Some(handler) => handler(reader, &call),
        None if program.contains('/') => shells::local_program(reader, program, args),
        None => unknown_program(reader, program),
    }
}

/// The program that `$(which NAME)` or `$SHELL` stands for, wherever it is installed.
fn looked_up(reader: &Reader, program: &str) -> Option<String> {
    let source = (!is_known(program)).then(|| reader.holes.show(program))?;
    let words: Vec<_> = source.trim_matches(['$', '(', ')', '{', '}', '`']).split(' ').collect();
    match words[..] {
        ["SHELL" | "BASH"] => Some("bash".to_owned()),
        ["which", name] | ["command", "-v", name] | ["type", "-P" | "-p", name] => {
            name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-').then(|| name.to_owned())
        }
        _ => None,
    }
}

/// A program found in a relative folder that the command itself has put on `PATH`.
fn on_own_path(reader: &mut Reader, program: &str) -> Option<String> {
    let folders = reader.shell.value("PATH").filter(|_| !program.contains('/'))?.split(':').take(16);
    let own = folders
        .filter(|folder| !folder.starts_with('/') && !folder.ends_with("/bin") && !folder.ends_with(".bin"));
    let candidates: Vec<_> = own.map(|folder| crate::view::join(folder, &format!("./{program}"))).collect();
    candidates.into_iter().find(|file| reader.kind(file, true) == Some(crate::world::Kind::File))
}

fn unknown_program(reader: &mut Reader, program: &str) -> Exit {
    reader.unknown(format!("`{program}` may write files by itself"));
    Exit::unsure()
}

/// A program's usual name and its arguments.
pub struct Call<'c> {
    name: &'c str,
    args: &'c [String],
}

impl<'c> Call<'c> {
    /// The flags by `spec`, and the operands.
    fn parse(&self, spec: &'c str) -> (Options<'c>, Vec<&'c str>) {
        let options = Options::parse(spec, self.args);
        let operands = options.operands.iter().map(|&at| self.args[at].as_str()).collect();
        (options, operands)
    }

    /// The arguments from the first operand on.
    fn tail(&self, options: &Options) -> &'c [String] {
        options.operands.first().map_or(&[], |&at| &self.args[at..])
    }

    /// Whether an unknown argument might be any flag at all.
    fn has_open_argument(&self) -> bool {
        self.args.iter().any(|arg| arg.starts_with(is_hole))
    }
}

/// How a program ends.
pub enum Exit {
    /// `status` is whether it succeeds, if that is certain.
    Own { status: Option<bool>, output: String },
    /// As the command that it ran, which has printed its own output.
    Like(Outcome),
}

impl Exit {
    fn ok() -> Self {
        Self::status(Some(true))
    }

    /// It prints nothing.
    fn status(status: Option<bool>) -> Self {
        Self::Own { status, output: String::new() }
    }

    /// It prints nothing, and may fail unless all went as it should.
    fn ok_if(all_well: bool) -> Self {
        Self::status(all_well.then_some(true))
    }

    /// It succeeds, unless there is a hole in what it prints.
    fn printed(output: String) -> Self {
        Self::Own { status: is_known(&output).then_some(true), output }
    }

    /// Neither its status nor its output is known.
    fn unsure() -> Self {
        Self::Own { status: None, output: HOLE.into() }
    }
}

/// Each item followed by `end`.
fn terminated<S: AsRef<str>>(items: impl IntoIterator<Item = S>, end: char) -> String {
    let mut text = String::new();
    for item in items {
        text.push_str(item.as_ref());
        text.push(end);
    }
    text
}

/// Whether it is worth reading files to learn a program's output or status.
fn is_needed(reader: &Reader) -> bool {
    reader.streams.wanted || reader.tested
}
