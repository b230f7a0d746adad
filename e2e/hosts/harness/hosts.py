"""Per host: its settings, its headless command line, and its names for the same few tools."""

import json
import os
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .model import Step, call, say

PACKAGES = Path(os.environ.get("RULEKEEP_HOSTS", "node_modules"))
ARCH = "arm64" if os.uname().machine == "aarch64" else "x64"


def put(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def put_json(path: Path, value: object) -> None:
    put(path, json.dumps(value, indent=2) + "\n")


class Host(ABC):
    """An agent program, and a dummy key for it."""

    name: str

    def __repr__(self) -> str:
        return self.name

    def set_up(self, home: Path) -> None:  # noqa: B027
        """Writes the user's own settings, as they are before `rulekeep init`."""

    def trust(self, home: Path, folder: Path, env: Mapping[str, str]) -> None:  # noqa: B027
        """Does what a user does when the host asks whether a folder and its hooks are trusted."""

    @abstractmethod
    def launch(self, url: str, prompt: str, resume: bool) -> tuple[list[str], dict[str, str]]:
        """The command line and environment for one turn."""

    @abstractmethod
    def shell(self, command: str) -> Step: ...

    @abstractmethod
    def write(self, path: Path, text: str) -> Step: ...

    @abstractmethod
    def read(self, path: Path) -> Step: ...

    @abstractmethod
    def delegate(self, brief: str) -> list[Step]:
        """Hands work to a sub-agent and waits. The last step's `then` holds the reply."""

    def hand_back(self, text: str) -> Step:
        """Ends a sub-agent's work."""
        return say(text)


class Claude(Host):
    name = "claude"

    def set_up(self, home: Path) -> None:
        put_json(home / ".claude/settings.json", {"skipWebFetchPreflight": True})

    def launch(self, url: str, prompt: str, resume: bool) -> tuple[list[str], dict[str, str]]:
        argv = [str(PACKAGES / f"@anthropic-ai/claude-code-linux-{ARCH}/claude"), "-p", prompt]
        argv += [
            "--permission-mode",
            "acceptEdits",
            "--allowedTools",
            "Bash,WebFetch,mcp__rulekeep,mcp__files",
        ]
        argv += ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
        off = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
        env = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", **dict.fromkeys(off, "1")}
        return argv + ["--continue"] * resume, env

    def shell(self, command: str) -> Step:
        return call("Bash", {"command": command})

    def write(self, path: Path, text: str) -> Step:
        return call("Write", {"file_path": str(path), "content": text})

    def read(self, path: Path) -> Step:
        return call("Read", {"file_path": str(path)})

    def delegate(self, brief: str, **options: object) -> list[Step]:
        task = {"description": "helper", "prompt": brief, "subagent_type": "general-purpose"}
        return [call("Agent", {**task, "run_in_background": False, **options})]


class Codex(Host):
    """Its newer models call tools from a script."""

    name = "codex"
    program = str(PACKAGES / ".bin/codex")

    def set_up(self, home: Path) -> None:
        features = "".join(
            f"{name} = false\n" for name in ("plugins", "apps", "daemon_auto_start", "daemon_updates")
        )
        put(
            home / ".codex/config.toml",
            'model = "gpt-6.2-sol"\ncheck_for_update_on_startup = false\n'
            f"[analytics]\nenabled = false\n[feedback]\nenabled = false\n[features]\n{features}",
        )

    def trust(self, home: Path, folder: Path, env: Mapping[str, str]) -> None:
        config = home / ".codex/config.toml"

        def save(table: str, line: str) -> None:
            if table not in config.read_text():
                config.write_text(f"{config.read_text()}{table}\n{line}\n")

        save(f'[projects."{folder}"]', 'trust_level = "trusted"')
        for hook in self.list_hooks(folder, env):
            save(f'[hooks.state."{hook["key"]}"]', f'trusted_hash = "{hook["currentHash"]}"')

    def list_hooks(self, folder: Path, env: Mapping[str, str]) -> list[dict[str, Any]]:
        """The hooks and their hashes, as `/hooks` would show them for review."""
        calls = {
            "initialize": {"clientInfo": {"name": "test", "version": "1"}},
            "hooks/list": {"cwds": [str(folder)]},
        }
        pipe = subprocess.PIPE
        argv = [self.program, "app-server"]
        with subprocess.Popen(argv, stdin=pipe, stdout=pipe, text=True, cwd=folder, env=env) as server:
            assert server.stdout
            for method, params in calls.items():
                print(
                    json.dumps({"id": method, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                reply = next(line for line in map(json.loads, server.stdout) if line.get("id") == method)
        return list(reply["result"]["data"][0]["hooks"])

    def launch(self, url: str, prompt: str, resume: bool) -> tuple[list[str], dict[str, str]]:
        provider = f'{{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}'
        argv = [self.program, "exec", "--json", "-s", "workspace-write"]
        argv += ["-c", 'model_provider="mock"', "-c", f"model_providers.mock={provider}"]
        return [*argv, *["resume", "--last"] * resume, prompt], {"MOCK_KEY": "dummy"}

    def script(self, tool: str, argument: object) -> Step:
        return call("exec", f"text(await tools.{tool}({json.dumps(argument)}))")

    def shell(self, command: str) -> Step:
        return self.script("exec_command", {"cmd": command, "login": False})

    def write(self, path: Path, text: str) -> Step:
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return self.script("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n")

    def read(self, path: Path) -> Step:
        return self.shell(f"cat {path}")

    def delegate(self, brief: str) -> list[Step]:
        return [
            call(
                "spawn_agent",
                {"task_name": "helper", "message": brief, "fork_turns": "none"},
                "collaboration",
            ),
            call("wait_agent", {"timeout_ms": 120_000}, "collaboration"),
        ]


class Gemini(Host):
    name = "gemini"

    def set_up(self, home: Path) -> None:
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        put_json(home / ".gemini/settings.json", settings)

    def trust(self, home: Path, folder: Path, env: Mapping[str, str]) -> None:
        put_json(home / ".gemini/trustedFolders.json", {str(folder): "TRUST_PARENT"})

    def launch(self, url: str, prompt: str, resume: bool) -> tuple[list[str], dict[str, str]]:
        argv = [
            str(PACKAGES / ".bin/gemini"),
            "-m",
            "gemini-2.5-pro",
            "--approval-mode",
            "yolo",
            "-o",
            "stream-json",
        ]
        env = {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_NO_RELAUNCH": "true"}
        return [*argv, *["--resume", "latest"] * resume, "-p", prompt], env

    def shell(self, command: str) -> Step:
        return call("run_shell_command", {"command": command})

    def write(self, path: Path, text: str) -> Step:
        return call("write_file", {"file_path": str(path), "content": text})

    def read(self, path: Path) -> Step:
        return call("read_file", {"file_path": str(path)})

    def delegate(self, brief: str) -> list[Step]:
        return [call("invoke_agent", {"agent_name": "generalist", "prompt": brief})]

    def hand_back(self, text: str) -> Step:
        return call("complete_task", {"result": {"response": text}})


class OpenCode(Host):
    name = "opencode"

    def launch(self, url: str, prompt: str, resume: bool) -> tuple[list[str], dict[str, str]]:
        provider = {
            "npm": "@ai-sdk/anthropic",
            "options": {"baseURL": f"{url}/v1", "apiKey": "dummy"},
            "models": {"model": {"limit": {"context": 200_000, "output": 8000}}},
        }
        config = {"model": "mock/model", "share": "disabled", "enabled_providers": ["mock"]}
        off = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        env = {f"OPENCODE_DISABLE_{name}": "1" for name in off}
        env["OPENCODE_CONFIG_CONTENT"] = json.dumps({**config, "provider": {"mock": provider}})
        # It tries to install its plugin library at the start, and goes on when the model answers 404.
        env["npm_config_registry"] = url
        program = str(PACKAGES / f"opencode-linux-{ARCH}/bin/opencode")
        return [program, "run", "--format", "json", "--auto", *["--continue"] * resume, prompt], env

    def shell(self, command: str) -> Step:
        return call("bash", {"command": command})

    def write(self, path: Path, text: str) -> Step:
        return call("write", {"filePath": str(path), "content": text})

    def read(self, path: Path) -> Step:
        return call("read", {"filePath": str(path)})

    def delegate(self, brief: str) -> list[Step]:
        return [call("task", {"description": "helper", "prompt": brief, "subagent_type": "general"})]


CLAUDE, CODEX, GEMINI, OPENCODE = Claude(), Codex(), Gemini(), OpenCode()
HOSTS: list[Host] = [CLAUDE, CODEX, GEMINI, OPENCODE]
