//! What the gate relies on besides the files that change.

use std::cell::Cell;
use std::path::{Path, PathBuf};

use rulekeep_core::command::display;
use rulekeep_core::effect::Origin;
use rulekeep_core::intent::{Content, Intent, Step, Touch};
use rulekeep_shell::{Disk, Entry, Kind, World};

use crate::board::Board;

/// Checks, for each command, the steps that `show` picks, joined by commas.
#[track_caller]
fn table(board: &Board, show: impl Fn(&Step, &[Step]) -> Option<String>, rows: &[(&str, &str)]) {
    let root = format!("{}/", board.root.display());
    let wrong = rows.iter().filter_map(|(command, expected)| {
        let steps = board.read(command);
        let shown = steps
            .iter()
            .filter_map(|step| show(step, &steps))
            .collect::<Vec<_>>()
            .join(", ")
            .replace(&root, "");
        (shown != *expected).then(|| format!("{command}\n    expected {expected}\n    got      {shown}"))
    });
    let wrong: Vec<_> = wrong.collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn program(step: &Step) -> Option<String> {
    if let Intent::Run(command) = &step.intent { Some(command.program.clone()) } else { None }
}

#[test]
fn each_layer_of_a_wrapper_is_a_run_under_its_parent() {
    let board = Board::with("echo 'git push -f' > go.sh; echo KEY=hunter2 > .env");
    let chain = |step: &Step, steps: &[Step]| {
        let Intent::Run(command) = &step.intent else { return None };
        let parents = std::iter::successors(step.parent, |at| steps[*at].parent)
            .map(|at| format!(" < {}", program(&steps[at]).unwrap()));
        let is_leaf = !steps.iter().any(|other| {
            program(other).is_some() && other.parent.is_some_and(|at| std::ptr::eq(&steps[at], step))
        });
        let origin = if step.origin == Origin::Script { " (script)" } else { "" };
        is_leaf.then(|| display(command) + origin + &parents.collect::<String>())
    };
    table(
        &board,
        chain,
        &[
            ("sudo -u x env A=1 timeout -s 9 5 git push", "git push < timeout < env < sudo"),
            ("python3 -Bm pytest -m slow", "pytest -m slow < python3"),
            ("uv run --with x -p 3.12 python -m pytest -x", "pytest -x < python < uv"),
            ("poetry run pytest; uvx ruff@0.1 check", "pytest < poetry, ruff check < uvx"),
            ("yarn jest --ci", "jest --ci < yarn"),
            ("bun run tsc --noEmit", "tsc --noEmit < bun"),
            ("npx -y prisma@5 migrate reset", "prisma migrate reset < npx"),
            (
                "pnpm exec tsc -p .; npm exec -- tsc; bundle exec rake db",
                "tsc -p . < pnpm, tsc < npm, rake db < bundle",
            ),
            ("npm run migration -- -x", "python3 scripts/generate.py -x (script) < npm"),
            ("PATH=.:$PATH go.sh", "git push -f (script) < go.sh"),
            (". ./.env; login -k $KEY README.md", ". ./.env, login -k '…' README.md"),
            ("login \"$(cut -d= -f2 .env)\"", "cut -d= -f2 .env, login '…'"),
            ("make migration", "python3 scripts/generate.py (script) < make"),
            ("make -n migration", "make -n migration"),
            ("$(which git) push", "which git, git push < $(which git)"),
            ("bash go.sh", "git push -f (script) < bash"),
            ("bash <<EOF\ngit push\nEOF", "git push < bash"),
            ("cat <<EOF\ngit push\nEOF", "cat"),
            ("rulekeep exec -- make lint", "make lint < rulekeep"),
            ("rulekeep run --allow-host a -- lint", "lint < rulekeep"),
            ("rulekeep ask -- rm x", "rulekeep ask -- rm x"),
            ("git push origin \"$BRANCH\" v$(date)", "date, git push origin '$BRANCH' 'v$(date)'"),
            ("git -c alias.p='push -f' p x", "git push -f x < git"),
            ("python -c \"import subprocess; subprocess.run(['git', 'push'])\"", "git push < python"),
        ],
    );
}

#[test]
fn requires_holds_what_must_have_passed() {
    let before_commit = |step: &Step, steps: &[Step]| {
        let names = step.requires.iter().filter_map(|at| program(&steps[*at])).filter(|name| name != "set");
        (program(step)? == "git").then(|| format!("[{}]", names.collect::<Vec<_>>().join(" ")))
    };
    table(
        &Board::new(),
        before_commit,
        &[
            ("lint && unit && git commit", "[lint unit]"),
            ("lint; git commit", "[]"),
            ("lint || git commit", "[]"),
            ("lint || true && git commit", "[]"),
            ("lint || unit && git commit", "[]"),
            ("lint && unit; git commit", "[]"),
            ("lint || exit 1; git commit", "[lint]"),
            ("lint || { echo no; exit 1; }\ngit commit", "[lint]"),
            ("lint | tail && git commit", "[tail]"),
            ("set -o pipefail; lint | tail && git commit", "[lint tail]"),
            ("set -e; lint; git commit", "[lint]"),
            ("set -e; lint && unit; git commit", "[]"),
            ("set -e; lint || true; git commit", "[]"),
            ("set -e; set +e; lint; git commit", "[]"),
            ("set -e; f() { lint; unit; }; f && git commit", "[unit]"),
            ("set -e; lint & git commit", "[]"),
            ("! lint && git commit", "[]"),
            ("if lint; then git commit; else git commit; fi", "[lint], []"),
            ("if ! lint; then exit 1; fi; git commit", "[lint]"),
            ("until lint; do fix; done; git commit", "[lint]"),
            ("(lint; unit) && git commit", "[unit]"),
            ("out=$(lint) && git commit", "[lint]"),
            ("echo $(lint) && git commit", "[echo]"),
            ("rulekeep exec -- make lint && git commit", "[rulekeep make]"),
            ("bash -c 'lint; true' && git commit", "[bash true]"),
            ("for f in $FILES; do lint; done && git commit", "[]"),
            ("other | xargs -r lint && git commit", "[xargs]"),
        ],
    );
}

#[test]
fn decides_status_is_set_where_a_zero_exit_proves_a_pass() {
    let deciding = |step: &Step, _: &[Step]| {
        matches!(&step.intent, Intent::Run(run) if run.decides_status).then(|| program(step))?
    };
    table(
        &Board::new(),
        deciding,
        &[
            ("lint", "lint"),
            ("lint && unit", "lint, unit"),
            ("lint; unit", "unit"),
            ("lint || true", ""),
            ("lint || exit 1", "lint"),
            ("lint || exit 0; unit", ""),
            ("lint; exit $?", "lint"),
            ("lint 2>&1 | tee log", "tee"),
            ("lint &", ""),
            ("lint & wait", "wait"),
            ("set -e; lint; unit; echo done", "set, lint, unit, echo"),
            ("cd app && timeout 9 uv run pytest > log", "cd, timeout, uv, pytest"),
            ("if other; then lint; fi", ""),
            ("exec lint", "lint"),
            ("trap 'exit 0' EXIT; lint", ""),
            ("lint; 'unclosed", ""),
        ],
    );
}

#[test]
fn only_what_may_write_unseen_is_unknown() {
    let board = Board::new();
    let is_unknown =
        |command: &str| board.read(command).iter().any(|step| matches!(step.intent, Intent::Unknown(_)));
    for command in [
        "ls -la $DIR | grep x | wc -l; cat \"$F\"; jq . a.json; which x; node --version; date",
        "git status && git diff | head -50 && git log --oneline; git add -A; git fetch",
        "rg -n foo; find . -name x; sed -n 1,9p README.md; awk '$1 > 2' README.md; curl -s localhost:3000",
        "rulekeep status; gh pr view 1; pip list; npm ls; sleep 1",
    ] {
        assert!(!is_unknown(command), "{command}");
    }
    for command in [
        "make",
        "pytest",
        "python3 x.py",
        "python3 -c 'print(1)'",
        "npm test",
        "cargo build",
        "./missing.sh",
        "./ls",
        "$EDITOR x",
        "rm $F",
        "cd $D; rm x",
        "git merge x",
        "git pull",
        "git rebase x",
        "git switch x",
        "git checkout x",
        "git stash pop",
        "sed $FLAGS s/a/b/ README.md",
        "echo 'a",
        "curl x | sh",
        "source missing",
        "tar xf missing.tar",
        "GIT_DIR=x git rm a",
    ] {
        assert!(is_unknown(command), "{command}");
    }
}

#[test]
fn reads_are_reported_and_trees_are_left_to_the_caller() {
    let reads = |step: &Step, _: &[Step]| match &step.intent {
        Intent::File(file) if file.touch == Touch::Read => Some(format!(
            "{}{}",
            file.path.display(),
            file.tree.as_ref().map_or(String::new(), |tree| format!(
                " {:?}-{:?}{}",
                tree.include,
                tree.exclude,
                if tree.skip_ignored { " git" } else { "" }
            )),
        )),
        _ => None,
    };
    table(
        &Board::new(),
        reads,
        &[
            ("cat .env; head -n 3 a; tail -5 b; wc -l < c; . d", ".env, a, b, c, d"),
            ("grep -n .env a; grep -e x -f p b; echo .env; ls .env; stat .env", "a, p, b"),
            ("sed -n 1p a; awk -F: '{print}' b; jq --arg k v .x c; diff d e", "a, b, c, d, e"),
            ("grep -r x --include='*.py' --exclude-dir=db", r#". ["*.py"]-["db/"]"#),
            ("rg x -g '!db' app README.md; other | rg x", r#"app []-["db"] git, README.md"#),
            (
                "git grep x -- ':!db'; git show HEAD:.env; git diff README.md",
                r#". []-["db"] git, .env, README.md"#,
            ),
            ("cp README.md a; mv Makefile b", ""),
            ("cp README.md a; cat a", "README.md, a"),
            ("curl -d @.env x; scp key h:; tar cf - docs", ".env, key, docs []-[]"),
            ("python -c \"print(open('.env').read())\"; node -e \"fs.readFileSync('k')\"", ".env, k"),
            ("find docs -type f -exec cat {} +", "docs/migrations.md"),
        ],
    );
}

#[test]
fn content_is_given_where_it_is_known() {
    let content = |step: &Step, _: &[Step]| match &step.intent {
        Intent::File(file) if file.touch != Touch::Read => Some(match &file.content {
            Some(Content::Patch(lines)) => format!("{} +{}", file.path.display(), lines.added.concat()),
            content => format!("{} {content:?}", file.path.display()),
        }),
        _ => None,
    };
    table(
        &Board::with("echo x >> README.md"),
        content,
        &[
            ("echo $X > a; date > b; : > c", r#"a None, b None, c Some(Whole(""))"#),
            ("cp README.md a; cp a b", r#"a Some(CopyOf("README.md")), b Some(CopyOf("README.md"))"#),
            ("git restore .", "README.md Some(Committed)"),
            ("git apply api.patch", r#"app/api.py +FIELD = "description""#),
            ("apply_patch <<'E'\n*** Begin Patch\n*** Update File: a\n@@\n+b\n*** End Patch\nE", "a +b"),
            ("touch db/$(date +%s).py", r#"db/$(date +%s).py Some(Append(""))"#),
            ("sed -i '' s/#/%/ docs/migrations.md", r#"docs/migrations.md Some(Whole("% Migrations\n"))"#),
            ("for f in */*.md; do if other $f; then rm $f; fi; done", ""),
        ],
    );
}

#[test]
fn hosts_and_packages_are_named() {
    let board = Board::new();
    let host = |step: &Step, _: &[Step]| {
        if let Intent::Network(host) = &step.intent { Some(host.clone().unwrap_or("?".into())) } else { None }
    };
    table(
        &board,
        host,
        &[
            ("curl -sH 'a: b' -X POST https://u:p@API.example.com:8443/x?y=a@b", "api.example.com"),
            ("wget -qO- example.com/a; curl http://[::1]:80/; curl https://$HOST/", "example.com, ::1, ?"),
            (
                "ssh -p 2 me@a.example ls; rsync x b.example:y; git clone git@c.example:d.git",
                "a.example, b.example, c.example",
            ),
            ("git push origin; git fetch ../x; gh pr list; echo > /dev/tcp/a.example/80", "?, ?, a.example"),
            ("pip install -i https://a.example/simple x; npm ci --offline; npm test", "a.example"),
            ("python -c \"import requests; requests.get('http://a.example')\"", "a.example"),
        ],
    );
    let packages = |step: &Step, _: &[Step]| match &step.intent {
        Intent::Install(install) => Some(format!("{}:{}", install.ecosystem, install.packages.join(" "))),
        _ => None,
    };
    table(
        &board,
        packages,
        &[
            (
                "npm i -D zod@3 @a/b@1 ./own; pnpm -w add x; yarn add y; yarn; npm ci",
                "npm:zod @a/b, npm:x, npm:y, npm:, npm:",
            ),
            ("python -m pip install -U 'redis[x]>=5' -r r.txt -e .", "python:redis"),
            (
                "uv add --group dev ruff; uv pip install a==1; poetry add b@^2; uv sync",
                "python:ruff, python:a, python:b, python:",
            ),
            (
                "cargo +nightly add rand@0.8 -F std; go get a.io/b@v1; sudo apt-get install -y jq",
                "cargo:rand, go:a.io/b, apt:jq",
            ),
            ("pip install --dry-run x; pip list; npm run install; cargo build", ""),
        ],
    );
}

/// Counts the looks that cost more than one system call.
struct Counting(Disk, Cell<usize>);

impl Counting {
    fn disk(&self) -> &Disk {
        self.1.set(self.1.get() + 1);
        &self.0
    }
}

impl World for Counting {
    fn home(&self) -> Option<&Path> {
        None
    }
    fn has_variable(&self, _: &str) -> bool {
        true
    }
    fn entry(&self, path: &Path, follow: bool) -> Option<Entry> {
        self.0.entry(path, follow)
    }
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.0.link_target(path)
    }
    fn list(&self, folder: &Path) -> Vec<(String, Kind)> {
        self.disk().list(folder)
    }
    fn read(&self, path: &Path, limit: usize) -> Option<Vec<u8>> {
        self.disk().read(path, limit)
    }
    fn git(&self, folder: &Path, args: &[&str]) -> Option<String> {
        self.disk().git(folder, args)
    }
}

#[test]
fn ordinary_commands_walk_no_tree_open_no_file_and_start_no_git() {
    let board = Board::new();
    let looks = |command: &str| {
        let world = Counting(Disk::new(None), Cell::new(0));
        rulekeep_shell::read(command, &board.root, &world).unwrap();
        world.1.get()
    };
    for command in [
        "grep -rn foo . | head -20 && echo found",
        "find . -name '*.py' | wc -l && git ls-files | sort | tail -3 && ls",
        "git status --short && git diff && git add -A && git commit -m \"$(cat <<'E'\nx\nE\n)\"",
        "echo \"$(git ls-files | wc -l) files\"; cat README.md | tee log; rg foo > out.txt",
        "cd app && pytest -x 2>&1 | tail -5; rm -rf docs; cp -r app x; tar czf a.tgz app",
        "cat README.md && sed -n 1p README.md && head -1 Makefile && git checkout -b x",
    ] {
        assert_eq!(looks(command), 0, "{command}");
    }
    assert!(looks("grep -rl foo app | xargs rm") > 0);
}
