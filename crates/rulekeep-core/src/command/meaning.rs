//! A command line with its spelling taken away.

use super::options::Options;
use super::programs::{Program, lookup};

/// A positional word.
#[derive(Clone, Copy)]
pub(super) struct Operand<'a> {
    pub text: &'a str,
    /// It follows an option that we do not know, and may be its value.
    pub may_be_value: bool,
}

/// A command in the usual names of its subcommand and flags.
#[derive(Default)]
pub(super) struct Meaning<'a> {
    /// Whether the program is in the table.
    pub known: bool,
    /// Whether the order of its first operands matters.
    pub has_subcommands: bool,
    pub operands: Vec<Operand<'a>>,
    pub flags: Vec<(&'a str, Option<&'a str>)>,
    /// Flags after `--`, which go to another program.
    passed_on: Vec<&'a str>,
    /// Whether it only prints help or says what it would do. An unknown program may ignore such flags.
    pub is_rehearsal: bool,
}

impl<'a> Meaning<'a> {
    /// `name` is the program's usual name.
    pub fn of(name: &str, args: &'a [String]) -> Self {
        let Some(program) = lookup(name) else {
            let mut meaning = Self { has_subcommands: true, ..Self::default() };
            meaning.add(&Options::parse("", args), args);
            return meaning.with_passed_on();
        };
        let mut meaning = Self { known: true, has_subcommands: program.has_subcommands, ..Self::default() };
        // rustup takes `+nightly` before cargo sees it.
        let toolchain = name == "cargo" && args.first().is_some_and(|arg| arg.starts_with('+'));
        meaning.read(&program, &args[usize::from(toolchain)..]);
        match name {
            "git" => meaning.add_what_git_implies(),
            "npm" | "pnpm" | "yarn" => meaning.name_scripts_one_way(name),
            _ => {}
        }
        meaning.is_rehearsal = meaning.rehearses(name);
        meaning.with_passed_on()
    }

    /// A pattern may name those flags too.
    fn with_passed_on(mut self) -> Self {
        self.flags.extend(self.passed_on.iter().map(|name| (*name, None)));
        self
    }

    pub fn subcommand(&self) -> Option<&'a str> {
        self.operands.first().filter(|_| self.has_subcommands).map(|operand| operand.text)
    }

    pub fn has(&self, name: &str) -> bool {
        self.flags.iter().any(|(given, _)| *given == name)
    }

    fn rehearses(&self, program: &str) -> bool {
        // npm runs a script whatever these flags say.
        let runs_script = program == "npm" && self.subcommand() == Some("run");
        let rehearses = |&(name, value): &(&str, Option<&str>)| match name {
            "help" | "collect-only" => true,
            "no-run" => !runs_script,
            "dry-run" => !runs_script && !matches!(value, Some("none" | "false")),
            "version" => self.operands.is_empty(),
            _ => false,
        };
        self.flags.iter().any(rehearses) || (program == "git" && self.only_looks_or_backs_out())
    }

    /// `git stash list` stashes nothing, and `git rebase --abort` must stay open to an agent that is stuck.
    fn only_looks_or_backs_out(&self) -> bool {
        let words: Vec<_> = self.operands.iter().take(2).map(|word| word.text).collect();
        match words[..] {
            ["stash", "list" | "show"] | ["tag"] => true,
            ["tag", _] => self.has("list"),
            _ => self.has("abort"),
        }
    }

    fn read(&mut self, program: &Program, args: &'a [String]) {
        let mut options = Options::parse(program.options, args);
        let entry = options.operands.first().and_then(|&at| {
            let spelled = args[at].as_str();
            let (names, spec) =
                program.subcommands.iter().find(|(names, _)| names.split('|').any(|n| n == spelled))?;
            Some((at, names.rsplit('|').next()?, *spec))
        });
        match entry {
            Some((_, usual, "")) => {
                self.add(&options, args);
                self.operands[0] = Operand { text: usual, may_be_value: false };
            }
            Some((at, usual, spec)) => {
                options.flags.retain(|flag| flag.at < at);
                options.operands.clear();
                self.add(&options, args);
                self.operands.push(Operand { text: usual, may_be_value: false });
                self.add(&Options::parse(spec, &args[at + 1..]), &args[at + 1..]);
            }
            None if program.options.starts_with('+') => {
                let at = options.operands.drain(..).next().unwrap_or(args.len());
                self.add(&options, args);
                self.add(&Options::parse("", &args[at..]), &args[at..]);
            }
            None => self.add(&options, args),
        }
    }

    fn add(&mut self, options: &Options<'a>, args: &'a [String]) {
        for flag in &options.flags {
            if let Some(undone) = flag.name.strip_prefix("no-") {
                self.flags.retain(|(name, _)| *name != undone);
            } else if flag.name == "verify" {
                self.flags.retain(|(name, _)| *name != "no-verify");
            }
            self.flags.push((flag.name, flag.value));
        }
        for &at in &options.operands {
            let before = options.flags.partition_point(|flag| flag.at < at).checked_sub(1);
            let may_be_value = before
                .map(|index| options.flags[index])
                .is_some_and(|flag| flag.at + 1 == at && !flag.listed && flag.value.is_none());
            self.operands.push(Operand { text: &args[at], may_be_value });
        }

        let passed_on = options.separator.map_or(&[][..], |at| &args[at + 1..]);
        if self.operands.first().is_some_and(|first| matches!(first.text, "run" | "test" | "exec")) {
            self.passed_on.extend(passed_on.iter().filter_map(|arg| arg.strip_prefix("--")));
        }
    }

    fn add_what_git_implies(&mut self) {
        let mut implied = Vec::new();
        let moves_hooks = |(name, value): &(&str, Option<&str>)| {
            *name == "c"
                && value.is_some_and(|value| value.to_ascii_lowercase().starts_with("core.hookspath="))
        };
        if self.flags.iter().any(moves_hooks) {
            implied.push("no-verify");
        }
        match self.subcommand() {
            Some("push") => {
                if self.has("force-with-lease") || self.has("mirror") {
                    implied.push("force");
                }
                for refspec in self.operands.iter_mut().skip(1) {
                    let plain = refspec.text.trim_start_matches('+');
                    implied.extend((plain != refspec.text).then_some("force"));
                    implied.extend((plain.len() > 1 && plain.starts_with(':')).then_some("delete"));
                    let target = plain.rsplit(':').next().unwrap_or(plain);
                    refspec.text = target.strip_prefix("refs/heads/").unwrap_or(target);
                }
            }
            Some("branch") => {
                for (short, long) in [("D", "delete"), ("M", "move"), ("C", "copy")] {
                    if self.flags.contains(&(short, None)) {
                        self.flags.retain(|flag| *flag != (short, None));
                        implied.extend([long, "force"]);
                    }
                }
            }
            _ => {}
        }
        self.flags.extend(implied.into_iter().map(|name| (name, None)));
    }

    /// `npm run test` is `npm test`, and `pnpm run lint` is `pnpm lint`.
    fn name_scripts_one_way(&mut self, program: &str) {
        if let [run, script, ..] = self.operands[..]
            && run.text == "run"
            && program != "npm"
            && !matches!(script.text, "install" | "add" | "remove" | "update" | "publish")
        {
            self.operands.remove(0);
        } else if program == "npm" && matches!(self.subcommand(), Some("test" | "start" | "stop" | "restart"))
        {
            self.operands.insert(0, Operand { text: "run", may_be_value: false });
        }
    }
}
