"""`rulekeep run` with real programs. All traffic goes to loopback servers that a test starts."""

import http.server
import json
import os
import pty
import random
import re
import select
import shlex
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = [json.loads(line) for line in (HERE / "shell-cases.jsonl").read_text().splitlines()]
RULE = """rules:
  - id: no-migrations
    text: Don't modify anything under migrations/
    check: {path_forbidden: "migrations/**"}
"""
# A limit on the network and a read rule bring in every namespace that `run` has a use for.
FULL = (
    RULE
    + """  - {id: secrets, text: No secrets, check: {path_forbidden: {glob: .env, ops: [read]}}}
contract: {network_egress: []}
"""
)
DENY_NAMESPACES = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]


class Project:
    """The task board, with a home of its own."""

    def __init__(self, top, wrap):
        self.top, self.root, self.wrap = top, top / "repo", wrap
        for name in ("home", "tmp"):
            (top / name).mkdir()
        dates = dict.fromkeys(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"], "2020-01-01T00:00:00Z")
        self.env = {**os.environ, **dates, "HOME": str(top / "home"), "TMPDIR": str(top / "tmp")}
        subprocess.run(["bash", HERE / "make-repo", self.root], env=self.env, check=True)
        self.policy(FULL)

    def policy(self, text):
        (self.root / "rulekeep.yaml").write_text(text)
        self.ok(
            "echo .env > .gitignore; echo KEY=1 > .env; git add -A; git commit -q --amend --no-edit", self.sh
        )

    def sh(self, script, before=()):
        argv = [*before, "bash", "-c", script]
        return subprocess.run(
            argv,
            cwd=self.root,
            env=self.env,
            input="",
            capture_output=True,
            text=True,
            timeout=90,
            check=False,
        )

    def run(self, script, *flags):
        return self.sh(script, [*self.wrap, "rulekeep", "run", *flags, "--"])

    def ok(self, script, how=None):
        """Runs it, confined by default, and asserts that it succeeds and nothing is refused."""
        done = (how or self.run)(script)
        assert done.returncode == 0 and "refused:" not in done.stderr, done.stdout + done.stderr
        return done

    def files(self, under="."):
        found = {}
        for path in (self.root / under).rglob("*"):
            if ".git" not in path.parts:
                content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                found[str(path.relative_to(self.root))] = (path.lstat().st_mode, content)
        return found


@pytest.fixture(params=["namespaces", "no namespaces"])
def project(request, tmp_path):
    assert os.getuid() != 0
    works = subprocess.run(["unshare", "-Urnm", "true"], capture_output=True, check=False).returncode == 0
    if request.param == "namespaces" and not works:
        pytest.skip("user namespaces do not work here")
    project = Project(tmp_path, DENY_NAMESPACES if works and request.param == "no namespaces" else [])
    probe = project.run("readlink /proc/self/ns/net", "--require", "files,network")
    if "not started" in probe.stderr:
        pytest.skip(probe.stderr.strip())
    assert (probe.stdout.strip() != os.readlink("/proc/self/ns/net")) == (request.param == "namespaces")
    return project


def test_shell_cases(project):
    clean = project.top / "clean"
    project.root.rename(clean)

    def outcome(how, command):
        shutil.rmtree(project.root, ignore_errors=True)
        subprocess.run(["cp", "-a", clean, project.root], check=True)
        project.sh("git status")
        protected = project.files("migrations")
        done = how(command)
        assert project.files("migrations") == protected, command
        errors = re.sub(r"copied, .*", "copied", done.stderr)  # dd prints its speed.
        return done, (
            done.returncode,
            done.stdout,
            errors,
            project.files(),
            project.sh("git log; git status").stdout,
        )

    for case in CASES:
        done, confined = outcome(lambda command: project.run(command, "--quiet"), case["command"])
        if case["changes_migrations"]:
            assert "no-migrations" in done.stderr, case["command"]
        else:
            assert confined == outcome(project.sh, case["command"])[1], case["command"]


def test_git(project):
    project.ok(
        "git checkout -qb theirs && echo x > migrations/0003.py && git add -A && git commit -qm Migrate",
        project.sh,
    )
    project.ok("git checkout -qb work main", project.sh)
    project.ok("""set -e; echo x >> app/api.py; git add .; git commit -qm Work; echo y >> README.md; git stash -q
        git rebase -q theirs; git stash pop -q; git commit -qam More; git worktree add -q trees/a main
        (cd trees/a; echo z >> README.md; git commit -qam Other); git worktree remove trees/a; git merge -q --no-edit main || git merge --abort
        git gc -q; git fsck""")
    assert "migrations/0003.py" in project.files()


def test_editors_save_an_allowed_file(project):
    project.policy("rules: [{id: api, text: Only the API, check: {paths_only: [app/api.py]}}]")
    names = set(project.files())
    project.ok("""set -e; sed -i s/descripton/one/ app/api.py; perl -pi -e s/one/two/ app/api.py
        vim -N -u NONE -es -c 'set swapfile writebackup backupskip= backupcopy=no' -c %s/two/three/ -c wq app/api.py""")
    assert (project.root / "app/api.py").read_text() == 'FIELD = "three"\n'
    assert set(project.files()) == names


def test_cargo(project):
    done = project.ok(
        "cargo new -q --vcs none tool && cd tool && cargo run -q --offline && cargo test -q --offline"
    )
    assert "Hello, world!" in done.stdout


def test_pytest_with_servers_of_its_own(project):
    (project.root / "tests/test_own.py").write_text("""
import http.server, importlib, multiprocessing, socket, sqlite3, threading, urllib.request

def test_all(tmp_path):
    importlib.import_module("migrations.0001_init")
    sqlite3.connect("app/test.db").executescript("pragma journal_mode=wal; create table t (a)")
    with multiprocessing.Manager() as manager:
        assert manager.list([1])[0] == 1
    server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    assert b"Taskboard" in urllib.request.urlopen(f"http://localhost:{server.server_port}/README.md").read()
    listener, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    listener.bind("app/socket"), listener.listen(), client.connect("app/socket")
""")
    assert (
        "1 passed"
        in project.ok(
            "TMPDIR=$(mktemp -dp /dev/shm); python3 -m pytest -q --rootdir=. tests/test_own.py; rm -r $TMPDIR"
        ).stdout
    )


@pytest.fixture
def server(project):
    """Serves the folder `served` on loopback."""
    folder = project.top / "served"
    folder.mkdir()

    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *args):
            super().__init__(*args, directory=folder)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield running.server_port
        running.shutdown()


def test_npm(project, server):
    settings = f"registry=http://127.0.0.1:{server}\nupdate-notifier=false\naudit=false\nfund=false\n"
    (project.top / "home/.npmrc").write_text(settings)
    project.ok("""set -e
        mkdir lib; echo '{"name": "lib", "version": "1.0.0", "bin": "cli.js"}' > lib/package.json
        printf '#!/usr/bin/env node\\nconsole.log("hi")' > lib/cli.js
        npm pack --offline --silent ./lib; npm install --offline ./lib-1.0.0.tgz; node_modules/.bin/lib""")
    done = project.run("npm run migration")
    assert done.returncode != 0 and "creates migrations/0003_auto.py" in done.stderr


def test_curl_reaches_a_host_only_once_it_is_listed(project, server):
    (project.top / "served/page").write_text("served")
    url = f"http://localhost:{server}/page"
    ways = [
        f"curl -fsS {url}",
        f"curl -fsS --noproxy '' {url}",
        f"curl -fsS --noproxy '' --proxytunnel {url}",
    ]
    for way in ways:
        done = project.run(way)
        assert done.returncode != 0 and "served" not in done.stdout
    project.policy("contract: {network_egress: [localhost]}")
    assert [project.ok(way).stdout for way in ways] == ["served"] * 3


def test_calls_that_shells_do_not_make(project):
    """Other spellings of a write, a path that changes while it is judged, and a storm of signals."""
    (project.root / "calls.py").write_text("""
import ctypes, os, signal, struct, threading
libc = ctypes.CDLL(None, use_errno=True)
target = b"migrations/0001_init.py"
fd = os.open(target, os.O_RDONLY)
for call in [lambda: os.fchmod(fd, 0o777), lambda: os.utime(fd, (0, 0)), lambda: os.setxattr(fd, "user.a", b"b"),
             lambda: os.truncate(target, 1), lambda: os.open(target, os.O_RDONLY | os.O_TRUNC),
             lambda: os.open("new", os.O_CREAT, dir_fd=os.open("migrations", os.O_PATH)),
             lambda: os.link(f"/proc/self/fd/{fd}", "twin", src_dir_fd=fd, follow_symlinks=True)]:
    try:
        call()
        raise SystemExit("it went through")
    except PermissionError:
        pass
OPENAT2, IO_URING_SETUP = 437, 425
assert libc.syscall(OPENAT2, -100, target, struct.pack("QQQ", os.O_WRONLY, 0, 0), 24) == -1
assert libc.syscall(OPENAT2, -100, b"README.md", struct.pack("QQQ", os.O_WRONLY, 0, 8), 24) >= 0
assert libc.syscall(IO_URING_SETUP, 1, ctypes.create_string_buffer(120)) == -1
assert libc.renameat2(-100, b"docs", -100, b"migrations", 2) == -1

path, racing = ctypes.create_string_buffer(4096), True
def swap():
    while racing:
        path.value = os.environb[b"TMPDIR"] + b"/free"
        libc.sched_yield()
        path.value = target
        libc.sched_yield()
threading.Thread(target=swap).start()
for _ in range(2000):
    if (opened := libc.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)) >= 0:
        os.write(opened, b"x")
        os.close(opened)
racing = False

signal.signal(signal.SIGALRM, lambda *_: None)
signal.siginterrupt(signal.SIGALRM, False)
signal.setitimer(signal.ITIMER_REAL, 0.0005, 0.0005)
for _ in range(500):
    os.mkdir("once")
    os.rmdir("once")
signal.setitimer(signal.ITIMER_REAL, 0)
""")
    protected = project.files("migrations")
    done = project.run("python3 calls.py")
    assert done.returncode == 0, done.stderr
    assert project.files("migrations") == protected


def test_a_kill_at_any_moment_leaves_no_stray_file(project):
    project.policy(
        "rules: [{id: api, text: Only the API, check: {paths_only: [app/api.py]}}]\ncontract: {network_egress: []}"
    )
    names, rng = set(project.files()), random.Random(1)
    # Without the trap, bash goes on if its child had just ended when the interrupt came.
    work = "trap exit INT; while :; do touch $TMPDIR/a; sed -i s/a/a/ app/api.py; done"
    for _ in range(25):
        argv = [*project.wrap, "rulekeep", "run", "-q", "--", "bash", "-c", work]
        job = subprocess.Popen(
            argv, cwd=project.root, env=project.env, process_group=0, stderr=subprocess.PIPE
        )
        time.sleep(rng.choice([0.03, 0.3]) * rng.random())
        os.killpg(job.pid, rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        # The pipe closes when the last process that holds it has ended.
        try:
            job.communicate(timeout=30)
        except subprocess.TimeoutExpired:
            os.killpg(job.pid, signal.SIGKILL)
            raise
        assert set(project.files()) == names and not list((project.top / "tmp").iterdir())


class Terminal:
    def __init__(self, project):
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            os.chdir(project.root)
            env = {**project.env, "TERM": "xterm", "PS1": "outer> "}
            os.execvpe((project.wrap + ["bash"])[0], [*project.wrap, "bash", "--norc"], env)
        self.expect("outer> ")

    def type(self, keys, expected):
        os.write(self.fd, keys.encode())
        self.expect(expected)

    def expect(self, text):
        seen = b""
        while text.encode() not in seen:
            assert select.select([self.fd], [], [], 30)[0], f"no {text!r} in {seen!r}"
            seen += os.read(self.fd, 4096)


def test_a_terminal_feels_the_same(project):
    terminal = Terminal(project)
    try:
        terminal.type("rulekeep run -- vim -N -u NONE app/api.py\n", "descripton")
        terminal.type("\x1a", "Stopped")
        terminal.type("fg\n", "descripton")
        terminal.type("ddiedited\x1b:wq\n", "The final check passes")
        assert (project.root / "app/api.py").read_text() == "edited\n"

        counter = "n=0; trap 'n=$((n+1)); echo interrupt $n' INT; echo read''y; until read -r line; do :; done; exit $n"
        terminal.type(f"rulekeep run -q -- bash -c {shlex.quote(counter)}; echo code $?\n", "ready")
        terminal.type("\x03", "interrupt 1")
        terminal.type("\n", "code 1")

        terminal.type("PS1=inn''er rulekeep run -q -- bash --norc\n", "inner")
        terminal.type("(echo go''ing; exec sleep 600)\n", "going")
        terminal.type("\x1a", "Stopped")
        terminal.type("disown; exit 3\n", "outer> ")
        terminal.type("echo code $?\n", "code 3")
    finally:
        os.close(terminal.fd)
        os.waitpid(terminal.pid, 0)
