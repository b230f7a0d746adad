//! Package managers: what they install, and the commands they launch.

use rulekeep_core::command::options::Options;
use rulekeep_core::command::{self, CARGO_OPTIONS, NPM_OPTIONS, PIP_OPTIONS, PNPM_OPTIONS};
use rulekeep_core::effect::Command;
use rulekeep_core::manifest::python_package_name;

use super::wrappers::with_environment;
use super::{Call, Exit, unknown_program};
use crate::eval::Reader;
use crate::holes::HOLE;

/// Programs that packages install, and that rules name.
const TOOLS: &[&str] = &[
    "biome",
    "drizzle-kit",
    "eslint",
    "jest",
    "mocha",
    "next",
    "playwright",
    "prettier",
    "prisma",
    "tsc",
    "vite",
    "vitest",
];

fn installs(
    reader: &mut Reader,
    call: &Call,
    ecosystem: &str,
    packages: Vec<String>,
    options: &Options,
) -> Exit {
    if !options.has("dry-run help") {
        reader.install(ecosystem, packages);
    }
    reaches_registry(reader, call, options)
}

fn reaches_registry(reader: &mut Reader, call: &Call, options: &Options) -> Exit {
    if options.has("help list") {
        return Exit::unsure();
    }
    let urls = call.args.iter().filter(|arg| arg.contains("://") && !arg.contains("file://"));
    urls.for_each(|url| reader.network(Some(url)));
    let names_registry =
        options.value("index-url").or(options.value("registry")).is_some_and(|url| url.contains("://"));
    if !names_registry && !options.has("offline no-index") {
        reader.network(None);
    }
    unknown_program(reader, call.name)
}

/// Whether the command takes no package, so that a word after it is the value of an option that we do not know.
fn only_restores(program: &str, subcommand: Option<&&str>) -> bool {
    matches!(
        (program, subcommand),
        ("npm", Some(&"ci")) | ("yarn" | "bundle" | "composer" | "poetry" | "pdm", Some(&"install"))
    )
}

/// A folder or file of the project's own is not a new dependency.
fn is_local(spec: &str) -> bool {
    spec.starts_with(['.', '/', '~']) || spec.starts_with("file:") || spec.starts_with("link:")
}

/// `@scope/name@1.2` without its version.
fn without_version(spec: &str) -> &str {
    let at = spec.char_indices().skip(1).find(|(_, c)| *c == '@').filter(|_| !spec.contains("://"));
    at.map_or(spec, |(at, _)| &spec[..at])
}

fn names(specs: &[&str], name_of: fn(&str) -> &str) -> Vec<String> {
    specs.iter().filter(|spec| !is_local(spec)).map(|spec| name_of(spec).to_owned()).collect()
}

/// The arguments after the first `count` operands.
fn after<'c>(call: &Call<'c>, options: &Options, count: usize) -> Call<'c> {
    let start = match count.checked_sub(1) {
        Some(last) => options.operands.get(last).map(|at| at + 1),
        None => options.operands.first().copied(),
    };
    let start = start.unwrap_or(call.args.len());
    Call { name: call.name, args: &call.args[start..] }
}

pub fn npm(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(if call.name == "npm" { NPM_OPTIONS } else { PNPM_OPTIONS });
    if call.name == "bun" && call.args.first().is_some_and(|arg| arg == "-e" || arg == "--eval") {
        return super::interpreters::node(reader, call);
    }
    let command = Command { program: call.name.to_owned(), args: call.args.to_vec(), decides_status: false };
    let skipped = match operands[..] {
        ["global", ..] => 1,
        ["workspace", _, ..] if call.name == "yarn" => 2,
        _ => 0,
    };
    let subcommand = match operands.get(skipped).copied() {
        // A script may have the name of a built-in command.
        Some("run" | "run-script") => Some("run"),
        None if options.has("version") => Some("help"),
        _ if skipped == 0 => command::subcommand(&command),
        other => other,
    };
    let specs = operands.get(skipped + 1..).unwrap_or(&[]);
    let folder = if skipped == 2 { Some(HOLE) } else { options.value("prefix") };
    match subcommand.unwrap_or(if call.name == "yarn" { "install" } else { "help" }) {
        "install" | "add" | "ci" => {
            let specs = if only_restores(call.name, operands.first()) { &[] } else { specs };
            installs(reader, call, "npm", names(specs, without_version), &options)
        }
        "exec" | "dlx" | "x" => launch(reader, &after(call, &options, skipped + 1), folder),
        "view" | "info" | "outdated" | "search" | "whoami" | "ping" => {
            reader.network(options.value("registry"));
            Exit::unsure()
        }
        "publish" | "update" | "audit" | "login" | "create" => reaches_registry(reader, call, &options),
        "list" | "ls" | "why" | "explain" | "root" | "prefix" | "bin" | "help" => Exit::unsure(),
        _ => {
            reader.print(HOLE);
            let words = operands
                .get(skipped + usize::from(matches!(operands.get(skipped), Some(&("run" | "run-script"))))..)
                .unwrap_or(&[]);
            let is_here = skipped == 0
                && !options.has("workspace workspaces filter recursive help")
                && (call.name != "bun" || words.len() < operands.len());
            let outcome = words.split_first().filter(|_| is_here).and_then(|(name, args)| {
                let with_hooks = call.name == "npm" && !options.has("ignore-scripts");
                super::npm_scripts::run(reader, options.value("prefix").unwrap_or(""), name, args, with_hooks)
            });
            // With no script of that name, all but npm run an installed tool.
            let is_tool = call.name != "npm" && words.first().is_some_and(|name| TOOLS.contains(name));
            if outcome.is_none() && is_tool {
                return launch(reader, &after(call, &options, operands.len() - words.len()), folder);
            }
            let exit = unknown_program(reader, call.name);
            outcome.map_or(exit, Exit::Like)
        }
    }
}

pub fn launcher(reader: &mut Reader, call: &Call) -> Exit {
    launch(reader, call, None)
}

fn launch(reader: &mut Reader, call: &Call, folder: Option<&str>) -> Exit {
    let (options, _) =
        call.parse("+ p|package|python= c|call= from= with= spec= w|workspace= F|filter= registry=");
    if let Some(text) = options.value("call") {
        return Exit::Like(reader.system(text));
    }
    let mut argv = call.tail(&options).to_vec();
    if argv.get(1).is_some_and(|arg| arg == "--") {
        argv.remove(1);
    }
    if let Some(program) = argv.first_mut() {
        let name = without_version(program);
        *program = if name.starts_with('@') { crate::view::base_name(name) } else { name }.to_owned();
    }
    with_environment(reader, &argv, folder)
}

pub fn python(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse(PIP_OPTIONS);
    let (count, subcommand) = match operands[..] {
        ["pip" | "tool", second, ..] if call.name == "uv" => (2, second),
        [first, ..] => (1, first),
        [] => return Exit::unsure(),
    };
    match subcommand {
        "install" | "add" | "sync" | "inject" => {
            let mut specs = if subcommand == "sync" || only_restores(call.name, operands.first()) {
                Vec::new()
            } else {
                operands[count..].to_vec()
            };
            specs.extend(options.values("editable").filter(|spec| spec.contains("://")));
            let is_archive = |spec: &str| [".whl", ".tar.gz", ".zip"].iter().any(|end| spec.ends_with(end));
            // Bringing the installer up to date is the first step in a new environment.
            let is_installer = |spec| {
                subcommand == "install" && matches!(python_package_name(spec), "pip" | "setuptools" | "wheel")
            };
            specs.retain(|spec| spec.contains("://") || !(is_archive(spec) || is_installer(spec)));
            installs(reader, call, "python", names(&specs, python_package_name), &options)
        }
        "run" if count == 2 || call.name == "pipx" => launcher(reader, &after(call, &options, count)),
        "run" => {
            let (rest, spec) = (after(call, &options, 1), format!("+ m|module {PIP_OPTIONS}"));
            let (own, _) = rest.parse(&spec);
            let mut argv = rest.tail(&own).to_vec();
            if own.has("module")
                || argv.first().is_some_and(|program| program.ends_with(".py") || program == "-")
            {
                argv.splice(
                    ..0,
                    ["python", "-m"].into_iter().take(1 + usize::from(own.has("module"))).map(str::to_owned),
                );
            }
            if call.name == "uv" && !own.has("no-sync frozen no-project") {
                reader.recheck("`uv run` may update the lock file");
            }
            let before =
                options.flags.iter().find(|flag| flag.name == "directory" && flag.at < options.operands[0]);
            with_environment(reader, &argv, own.value("directory").or(before.and_then(|flag| flag.value)))
        }
        "download" | "publish" | "lock" | "update" | "compile" | "wheel" | "index" => {
            reaches_registry(reader, call, &options)
        }
        "list" | "show" | "freeze" | "check" | "help" if call.name == "pip" || count == 2 => Exit::unsure(),
        _ => unknown_program(reader, call.name),
    }
}

pub fn toolchain(reader: &mut Reader, call: &Call) -> Exit {
    let (options, mut operands) = call.parse(if call.name == "go" { "- C= tags=" } else { CARGO_OPTIONS });
    operands.retain(|operand| !operand.starts_with('+'));
    match (call.name, &operands[..]) {
        ("cargo", ["add" | "install", specs @ ..]) | ("go", ["get" | "install", specs @ ..]) => {
            let specs: Vec<_> = specs.iter().copied().filter(|spec| !spec.ends_with("@none")).collect();
            installs(reader, call, call.name, names(&specs, without_version), &options)
        }
        ("cargo", ["publish" | "fetch" | "update" | "search" | "info", ..])
        | ("go", ["mod", "download" | "tidy", ..]) => reaches_registry(reader, call, &options),
        ("go", ["version" | "doc" | "help", ..])
        | ("cargo", [] | ["version" | "help" | "locate-project", ..]) => Exit::unsure(),
        _ => unknown_program(reader, call.name),
    }
}

pub fn other(reader: &mut Reader, call: &Call) -> Exit {
    let (options, operands) = call.parse("n|name= p|prefix= c|channel= v|version= o= t= g|group= file=");
    let ecosystem = match call.name {
        "bundle" => "gem",
        "mamba" | "micromamba" => "conda",
        name => name,
    };
    fn name_of(spec: &str) -> &str {
        spec.split(['=', ':', '<', '>']).next().unwrap_or(spec)
    }
    match operands[..] {
        ["install" | "add" | "require", ref specs @ ..] => {
            let specs = if only_restores(call.name, operands.first()) { &[] } else { specs };
            installs(reader, call, ecosystem, names(specs, name_of), &options)
        }
        ["update" | "upgrade" | "push", ..] => reaches_registry(reader, call, &options),
        ["exec" | "run", ..] if matches!(ecosystem, "gem" | "conda") => {
            let rest = after(call, &options, 1);
            let (own, _) = rest.parse("+ n|name= p|prefix= cwd=");
            with_environment(reader, rest.tail(&own), own.value("cwd"))
        }
        _ => unknown_program(reader, call.name),
    }
}
