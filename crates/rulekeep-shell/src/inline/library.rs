//! The library calls that touch files, run commands or reach the network.

use super::machine::{Machine, OpenFile};
use super::methods::split_extension;
use super::value::{Arguments, Value};
use crate::eval::Walk;
use crate::holes::{HOLE, is_known, known};
use crate::programs;
use crate::programs::conditions::{any_of, both};
use crate::view::{base_name, folder_name, join};
use crate::world::Kind;

const PATH: &str = "file path name filename src";

/// Calls that do what a command does to their first one or two arguments.
fn as_command(function: &str) -> Option<(&'static str, &'static [&'static str], usize)> {
    Some(match function {
        "os.remove" | "os.unlink" | "fs.unlink" | "unlink" | "File.delete" | "File.unlink"
        | "FileUtils.rm" | "FileUtils.rm_f" => ("rm", &["-f"], 1),
        "shutil.rmtree" | "fs.rm" | "fs.remove" | "Deno.remove" | "FileUtils.rm_rf" | "FileUtils.rm_r"
        | "rmtree" => ("rm", &["-rf"], 1),
        "os.rmdir" | "fs.rmdir" | "rmdir" => ("rmdir", &[], 1),
        "os.mkdir" | "os.makedirs" | "fs.mkdir" | "fs.ensureDir" | "mkdir" | "FileUtils.mkdir_p" => {
            ("mkdir", &["-p"], 1)
        }
        "os.chmod" | "os.chown" | "os.utime" | "fs.chmod" | "fs.chown" | "fs.utimes" => ("chmod", &["-x"], 1),
        "os.truncate" | "fs.truncate" | "truncate" => ("truncate", &[], 1),
        "FileUtils.touch" | "touch" => ("touch", &[], 1),
        "os.rename" | "os.renames" | "os.replace" | "fs.rename" | "fs.move" | "rename" | "File.rename"
        | "Deno.rename" => ("mv", &["-T"], 2),
        "shutil.move" | "FileUtils.mv" | "move" => ("mv", &[], 2),
        "shutil.copy" | "shutil.copy2" | "shutil.copyfile" | "fs.copyFile" | "FileUtils.cp" | "copy" => {
            ("cp", &[], 2)
        }
        "shutil.copytree" | "fs.cp" | "fs.copy" => ("cp", &["-rT"], 2),
        "os.symlink" | "fs.symlink" | "symlink" | "File.symlink" => ("ln", &["-sT"], 2),
        "os.link" | "fs.link" => ("ln", &["-T"], 2),
        _ => return None,
    })
}

impl Machine<'_, '_> {
    /// What a name means that the code has not bound.
    pub fn symbol(&mut self, name: &str) -> Value {
        match name {
            "True" | "true" => Value::Bool(true),
            "False" | "false" => Value::Bool(false),
            "None" | "null" | "undefined" => Value::Nothing,
            "__name__" => Value::of("__main__"),
            "os.sep" | "os.path.sep" | "path.sep" => Value::of("/"),
            "os.curdir" | "__dirname" => Value::of("."),
            "sys.argv" | "process.argv" => self.argv.clone(),
            "os.environ" | "process.env" => {
                let exported = self.reader.shell.variables.iter().filter(|(_, variable)| variable.exported);
                Value::Map(
                    exported
                        .map(|(name, variable)| (name.clone(), Value::of(variable.items.concat())))
                        .collect(),
                )
            }
            _ => Value::Symbol(name.into()),
        }
    }

    pub fn library(&mut self, function: &str, arguments: &Arguments) -> Value {
        let function = function.strip_suffix("Sync").unwrap_or(function);
        let (first, second) = (arguments.text(0, PATH), arguments.text(1, "dst data target"));
        if let Some((program, flags, count)) = as_command(function) {
            let files = match (arguments.listed.first(), count) {
                (Some(Value::List(files)), 1) => files.iter().map(Value::text).collect(),
                _ => [first, second][..count].to_vec(),
            };
            let (program, flags) = if program == "rmdir" && arguments.is_on("recursive") {
                ("rm", &["-rf"][..])
            } else {
                (program, flags)
            };
            let words = flags.iter().copied().chain(["--"]).chain(files.iter().map(|file| &**file));
            self.flush(false);
            programs::run(self.reader, program, &words.map(str::to_owned).collect::<Vec<_>>());
            return self.opaque(arguments);
        }
        match function {
            "open" | "io.open" | "codecs.open" | "gzip.open" | "io.FileIO" | "tarfile.open"
            | "zipfile.ZipFile" | "fs.open" | "File.open" | "File.new" | "fopen" | "os.open" => {
                return self.open(arguments);
            }
            "fs.createWriteStream" => {
                return self.open_for_writing(&first, arguments.option("flags").is_some(), HOLE);
            }
            "fs.writeFile" | "fs.outputFile" | "Bun.write" | "Deno.writeTextFile" | "File.write"
            | "IO.write" | "file_put_contents" => {
                let is_plain = arguments.option("flag").is_none();
                self.open_for_writing(&first, !is_plain, if is_plain { &second } else { HOLE });
            }
            "fs.appendFile" => _ = self.open_for_writing(&first, true, &second),
            "fs.writeJson" | "numpy.save" | "numpy.savetxt" | "np.save" | "np.savetxt" => {
                self.reader.write_unknown(&first)
            }
            "fs.readFile" | "Deno.readTextFile" | "File.read" | "File.readlines" | "IO.read"
            | "file_get_contents" | "readfile" => {
                self.reader.read_file(&first);
                self.opaque(arguments);
                return self.content(&first);
            }
            "fs.createReadStream" | "Bun.file" | "pandas.read_csv" | "dotenv.dotenv_values" => {
                self.reader.read_file(&first)
            }
            "fileinput.input" | "fileinput.FileInput" if arguments.is_on("inplace") => {
                match arguments.get(0, "files") {
                    Some(Value::List(files)) => {
                        files.iter().for_each(|file| self.reader.write_unknown(&file.text()))
                    }
                    file => self.reader.write_unknown(&file.unwrap_or_else(Value::unknown).text()),
                }
            }
            "os.chdir" | "process.chdir" | "chdir" | "Dir.chdir" => {
                self.reader.enter(if self.unsure.is_empty() { &first } else { HOLE })
            }
            "map" | "filter" if arguments.listed.len() == 2 => {
                return self.method(
                    &arguments.listed[1],
                    function,
                    &Arguments::of(vec![arguments.listed[0].clone()]),
                );
            }
            "exec" | "eval" if is_known(&first) => self.run_text(&first),
            _ if function.ends_with(".then") && !arguments.listed.is_empty() => {
                let module = Value::Symbol(function.trim_end_matches(".then").into());
                return self.apply(&arguments.listed[0], &Arguments::of(vec![module]));
            }
            "exit" | "quit" | "sys.exit" | "process.exit" => self.has_exited = true,
            "urllib.request.urlopen"
            | "urllib.request.Request"
            | "urllib.request.urlretrieve"
            | "fetch"
            | "http.get"
            | "https.get" => {
                self.reader.network(Some(&first));
                if function.ends_with("urlretrieve") && arguments.listed.len() > 1 {
                    self.reader.write_unknown(&second);
                }
            }
            _ => match function.split_once('.') {
                Some((
                    "requests" | "httpx" | "axios",
                    "get" | "post" | "put" | "patch" | "delete" | "head",
                )) => self.reader.network(Some(&arguments.text(0, "url"))),
                Some((
                    "subprocess",
                    "run" | "call" | "check_call" | "check_output" | "Popen" | "getoutput"
                    | "getstatusoutput",
                ))
                | Some(("child_process", "exec" | "execFile" | "spawn"))
                | Some(("os", "system" | "popen")) => self.start(function, arguments),
                None if matches!(function, "system" | "shell_exec") => self.start(function, arguments),
                _ => {
                    if let Some(value) = self.pure(function, arguments) {
                        return value;
                    }
                }
            },
        }
        self.opaque(arguments)
    }

    fn open(&mut self, arguments: &Arguments) -> Value {
        let mode = match arguments.get(1, "mode flags") {
            Some(Value::Symbol(flags))
                if ["WRONLY", "RDWR", "CREAT"].iter().any(|flag| flags.contains(flag)) =>
            {
                "+".into()
            }
            Some(mode) => mode.text(),
            None => "r".into(),
        };
        // Perl: `open(F, ">", path)` and `open(F, ">path")`.
        if let Some(rest) = mode.strip_prefix(['>', '<']) {
            let path = arguments
                .get(2, "")
                .map_or_else(|| rest.trim_start_matches('>').trim().into(), |path| path.text());
            if mode.starts_with('>') {
                return self.open_for_writing(&path, true, HOLE);
            }
            self.reader.read_file(&path);
            return Value::unknown();
        }
        let path = arguments.text(0, PATH);
        if mode.len() < 6 && mode.contains(['w', 'a', 'x', '+']) {
            let is_plain = !mode.contains('+')
                && self.language == super::Language::Python
                && !path.ends_with("gz")
                && !path.ends_with(".zip")
                && !path.ends_with(".tar");
            return self.open_for_writing(&path, mode.contains('a'), if is_plain { "" } else { HOLE });
        }
        self.reader.read_file(&path);
        Value::Reading(path)
    }

    fn open_for_writing(&mut self, file: &str, append: bool, text: &str) -> Value {
        let path = self.reader.path_to_change(file);
        self.files.push(OpenFile { path, text: text.to_owned(), append });
        Value::Writing(self.files.len() - 1)
    }

    pub fn content(&mut self, file: &str) -> Value {
        let path = self.reader.path(file).filter(|_| self.reader.view.bytes.spend(self.files.len() * 16));
        let path = path.filter(|path| self.files.iter().all(|open| open.path.as_ref() != Some(path)));
        path.and_then(|path| self.reader.view.text(&path)).map_or_else(Value::unknown, Value::of)
    }

    fn start(&mut self, function: &str, arguments: &Arguments) {
        let command = arguments.get(0, "args").unwrap_or_else(Value::unknown);
        let takes_words = (function.starts_with("subprocess.") && !function.contains("get"))
            || function.ends_with("File")
            || function.ends_with("spawn");
        let words = [Some(command), arguments.get(1, "").filter(|more| matches!(more, Value::List(_)))]
            .into_iter()
            .flatten();
        let words =
            words.flat_map(|word| if let Value::List(items) = word { items.to_vec() } else { vec![word] });
        let argv: Vec<_> = words.map(|word| word.text().to_string()).collect();
        self.flush(false);
        self.reader.subshell(|reader| {
            arguments.option("cwd").into_iter().for_each(|folder| reader.enter(&folder.text()));
            if takes_words && !arguments.is_on("shell") {
                reader.run(&argv)
            } else {
                reader.system(&argv.join(" "))
            }
        });
    }

    /// The paths that match; a hole stands for any that cannot be listed.
    pub fn glob(&mut self, pattern: &str, is_deep: bool, with_hidden: bool) -> Vec<String> {
        if !is_known(pattern) {
            return vec![HOLE.into()];
        }
        self.reader.glob_as_program(pattern, is_deep, with_hidden).unwrap_or_else(|| {
            self.reader.kind(pattern, false).map(|_| pattern.to_owned()).into_iter().collect()
        })
    }

    /// The triples of `os.walk`.
    fn walk(&mut self, top: &str) -> Value {
        let mut folders = std::collections::BTreeMap::from([(
            top.trim_end_matches('/').to_owned(),
            [Vec::new(), Vec::new()],
        )]);
        let complete = self.reader.walk(top, &mut |reader, path, kind, _| {
            let is_file = kind == Kind::File || (kind == Kind::Link && !reader.is_folder(path));
            folders.entry(folder_name(path).to_owned()).or_default()[usize::from(is_file)]
                .push(base_name(path).to_owned());
            if kind == Kind::Folder { Walk::Enter } else { Walk::Skip }
        });
        let triples = folders.into_iter().map(|(folder, [inner, files])| {
            Value::List([Value::of(folder), Value::texts(inner), Value::texts(files)].into())
        });
        Value::List(triples.chain((!complete).then(Value::unknown)).collect())
    }

    /// Calls that only compute a value.
    fn pure(&mut self, function: &str, arguments: &Arguments) -> Option<Value> {
        let (given, first) = (arguments.listed.first(), arguments.text(0, PATH));
        let all_joined = |restarts: bool| {
            let parts = arguments.listed.iter().map(Value::text);
            parts.fold(String::new(), |path, part| {
                join(&path, if restarts || path.is_empty() { &part } else { part.trim_start_matches('/') })
            })
        };
        let home = self.reader.view.world.home().and_then(|home| home.to_str());
        Some(match function {
            "require" | "import" | "__import__" | "importlib.import_module" => {
                let name = first.trim_start_matches("node:").trim_end_matches("/promises");
                Value::Symbol(if matches!(name, "fs-extra" | "graceful-fs") { "fs" } else { name }.into())
            }
            "Path" | "pathlib.Path" | "pathlib.PosixPath" | "pathlib.PurePath" | "fs.stat" | "fs.lstat" => {
                Value::path(&all_joined(true))
            }
            "pathlib.Path.cwd" => Value::path(&self.reader.shell.cwd),
            "pathlib.Path.home" => Value::path(home?),
            "os.getcwd" | "process.cwd" => Value::of(&self.reader.shell.cwd),
            "os.getenv" => self.symbol("os.environ").entry(&first)?,
            "shlex.split" if !first.contains(['\'', '"', '\\']) => Value::texts(first.split_whitespace()),
            "fnmatch.fnmatch" => Value::answer(self.reader.wildcard_matches(&arguments.text(1, ""), &first)),
            "os.homedir" => Value::of(home?),
            "os.path.expanduser" => Value::of(
                first
                    .strip_prefix('~')
                    .map_or(Some(first.to_string()), |rest| Some([home?, rest].concat()))?,
            ),
            "os.path.join" => Value::of(all_joined(true)),
            "path.join" | "File.join" => Value::of(all_joined(false)),
            "os.path.abspath" | "os.path.realpath" | "path.resolve" => {
                Value::of(join(&self.reader.shell.cwd, &all_joined(true)))
            }
            "str" | "String" | "os.fspath" | "os.path.normpath" | "Buffer.from"
                if arguments.listed.len() == 1 =>
            {
                Value::of(first)
            }
            "os.path.basename" | "path.basename" if arguments.listed.len() == 1 => {
                Value::of(base_name(&first))
            }
            "os.path.dirname" | "path.dirname" => Value::of(folder_name(known(&first)?)),
            "os.path.splitext" => Value::texts(<[_; 2]>::from(split_extension(known(&first)?))),
            "path.extname" => Value::of(split_extension(known(&first)?).1),
            "os.path.exists" | "os.path.isfile" | "os.path.isdir" | "fs.exists"
                if !self.reader.view.stale && self.files.is_empty() =>
            {
                let kind = self.reader.view.kind(&self.reader.path(&first)?, true);
                Value::Bool(kind.is_some_and(|kind| {
                    function.ends_with("exists") || (kind == Kind::Folder) == function.ends_with("dir")
                }))
            }
            // Inside a sweep, what is there keeps its kind whatever else has been written.
            "os.path.exists" | "os.path.isfile" | "os.path.isdir" | "fs.exists" => Value::Bool(
                function.ends_with("exists")
                    | ((self.reader.kind(&first, true)? == Kind::Folder) == function.ends_with("dir")),
            ),
            "os.listdir" | "os.scandir" | "fs.readdir" if arguments.option("recursive").is_none() => {
                let folder = if given.is_none() { "." } else { &first };
                let names =
                    self.reader.view.list(&self.reader.path(folder)?)?.into_iter().map(|(name, _)| name);
                let has_kinds = function == "os.scandir" || arguments.is_on("withFileTypes");
                Value::List(
                    names
                        .map(
                            |name| {
                                if has_kinds { Value::path(&join(folder, &name)) } else { Value::of(name) }
                            },
                        )
                        .collect(),
                )
            }
            "os.walk" => self.walk(known(&first)?),
            "glob.glob" | "glob.iglob" | "glob" | "Dir.glob" => {
                Value::texts(self.glob(&first, arguments.is_on("recursive"), false))
            }
            "fs.glob" | "glob.sync" => Value::texts(self.glob(&first, true, false)),
            "sorted" | "list" | "set" | "tuple" | "Array.from" => Value::List(given?.items().into()),
            "enumerate" if arguments.listed.len() == 1 => Value::List(
                given?
                    .items()
                    .into_iter()
                    .zip(0..)
                    .map(|(item, at)| Value::List([Value::Number(at), item].into()))
                    .collect(),
            ),
            "range" => match arguments.listed[..] {
                [Value::Number(end @ 0..1000)] => Value::List((0..end).map(Value::Number).collect()),
                [Value::Number(start @ 0..), Value::Number(end @ 0..1000)] => {
                    Value::List((start..end).map(Value::Number).collect())
                }
                _ => return None,
            },
            "any" => Value::answer(given?.items().iter().map(Value::truth).fold(Some(false), any_of)),
            "all" => Value::answer(given?.items().iter().map(Value::truth).fold(Some(true), both)),
            "re.sub" if arguments.listed.len() == 3 && arguments.named.is_empty() => {
                self.substitute(&first, "g", &arguments.text(2, ""), &arguments.text(1, ""))?
            }
            "re.search" if arguments.listed.len() == 2 && arguments.named.is_empty() => {
                let text = arguments.text(1, "");
                if self.regex(&first, "", &text)?.is_match(&text) {
                    Value::Bool(true)
                } else {
                    Value::Nothing
                }
            }
            _ => return None,
        })
    }
}
