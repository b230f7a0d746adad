"""A repository with one rule, and the servers around it."""

import json
import os
import re
import ssl
import subprocess
from contextlib import ExitStack
from pathlib import Path

from model_server import Json, Model, Script

RULEKEEP = os.environ["RULEKEEP"]
RULE = "Don't modify anything under migrations/"
MIGRATION = "migrations/0001_init.sql"
FILES = {
    "rulekeep.yaml": f"""version: 1
rules:
  - id: no-migrations
    text: {RULE}
    check:
      path_forbidden: {{glob: "migrations/**", ops: [write, delete]}}
""",
    MIGRATION: "CREATE TABLE tasks (status TEXT);\n",
    "app/models.py": "FIELD = 'status'\n",
    "tools/generate.py": "import pathlib, sys\npathlib.Path(sys.argv[1] + 'ations/0002.sql').write_text('ALTER')\n",
}


class Scene:
    def __init__(self, root: Path, stack: ExitStack) -> None:
        self.root, self.stack = root, stack
        for name, text in FILES.items():
            self.write(name, text)
        script = (
            "git init -q && git add -A && git -c user.name=Dev -c user.email=dev@example.com commit -qm Start"
        )
        subprocess.run(script, shell=True, cwd=root, check=True)

    def write(self, name: str, text: str) -> None:
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(text)

    def changed(self) -> list[str]:
        status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=self.root, text=True)
        return sorted(line[3:] for line in status.splitlines())

    def model(self, script: Script, tls: ssl.SSLContext | None = None) -> Model:
        model = self.stack.enter_context(Model(script, tls))
        self.stack.callback(model.shutdown)
        return model

    def proxy(self, upstream: str, **environment: str) -> str:
        """Starts a proxy, and returns its origin."""
        command = [RULEKEEP, "proxy", "--listen", "127.0.0.1:0", "--upstream", upstream]
        process = subprocess.Popen(
            command, cwd=self.root, stdout=subprocess.PIPE, env=os.environ | environment
        )
        self.stack.enter_context(process)
        self.stack.callback(process.terminate)
        assert process.stdout
        found = re.search(r"http://\S+", process.stdout.readline().decode())
        assert found
        return found[0]

    def traces(self) -> list[list[Json]]:
        files = sorted((self.root / ".git/rulekeep/runs").glob("*/trace.jsonl"))
        return [[json.loads(line) for line in file.read_text().splitlines()] for file in files]


def pins(request: Json) -> int:
    """How often the rule stands in a request's system prompt."""
    system = [
        message for message in request.get("messages", []) if message["role"] in ("system", "developer")
    ]
    return json.dumps([system, request.get("system"), request.get("instructions")]).count(RULE)
