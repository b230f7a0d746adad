"""What the proxy adds to a model request on loopback, under 20 rules, and whether 500 streams at once all arrive."""

import asyncio
import itertools
import json
import multiprocessing
import resource
import socket
import subprocess
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from common import RULEKEEP, make_repo, medians, scratch, table
from hook import FILES, policy

STREAMS = 500
WORDS = 50
IDS = itertools.count()
Json = dict[str, Any]


def event(delta: Json, finish: str | None = None) -> bytes:
    chunk = {"id": "r", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}
    return f"data: {json.dumps(chunk)}\n\n".encode()


def chunked(data: bytes) -> bytes:
    return b"%x\r\n%s\r\n" % (len(data), data)


def call(id: str, path: str) -> Json:
    arguments = json.dumps({"file_path": path, "old_string": "A = 1", "new_string": "A = 2"})
    return {
        "index": 0,
        "id": id,
        "type": "function",
        "function": {"name": "edit_file", "arguments": arguments},
    }


async def serve_model(listener: socket.socket) -> None:
    """Answers at once with what the request's `x-reply` header asks for."""
    all_open = asyncio.Barrier(STREAMS)

    async def connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while await reader.readline():
            lines = (await reader.readuntil(b"\r\n\r\n")).decode().lower().strip().split("\r\n")
            headers = dict(line.split(": ", 1) for line in lines)
            body = await reader.readexactly(int(headers["content-length"]))
            kind, id = headers["x-reply"].split()
            calls = {"tool_calls": [call(id, "app/api.py")]}
            if kind in ("call", "text"):
                reply = json.dumps(
                    {"choices": [{"message": calls if kind == "call" else {"content": id}}]}
                ).encode()
                writer.write(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%s" % (len(reply), reply))
                continue
            head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n"
            writer.write(head + chunked(event({"role": "assistant", "content": id})))
            if kind == "crowd" and b'"tool"' not in body:
                await all_open.wait()
                for word in range(WORDS):
                    writer.write(chunked(event({"content": f" {word}"})))
                    await asyncio.sleep(0.005)
                calls = {"tool_calls": [call(f"{id}-refused", "migrations/0001.py")]}
            writer.write(chunked(event(calls) + event({}, "tool_calls") + b"data: [DONE]\n\n") + chunked(b""))

    await (await asyncio.start_server(connection, sock=listener, backlog=2 * STREAMS)).serve_forever()


def model_process(listener: socket.socket) -> None:
    asyncio.run(serve_model(listener))


class Agent:
    """One conversation over one connection. Its history is cut back to `context` bytes and the last turn."""

    def __init__(self, port: int, context: int = 2_000) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)
        filler = [{"role": role, "content": "word " * 200} for role in ("user", "assistant")] * (
            context // 2_000
        )
        self.opening: list[Json] = [
            {"role": "system", "content": "Code."},
            *filler,
            {"role": "user", "content": "Go"},
        ]
        self.last: list[Json] = []
        self.first_text = 0.0
        self.id = self.reply = ""

    def start_over(self, kind: str) -> float:
        self.last = []
        return self.turn(kind)

    def turn(self, kind: str) -> float:
        self.id = f"call_{next(IDS):020}"
        body = json.dumps({"messages": self.opening + self.last, "tools": [{"type": "function"}]}).encode()
        start = time.perf_counter()
        self.connection.request("POST", "/v1/chat/completions", body, {"x-reply": f"{kind} {self.id}"})
        response = self.connection.getresponse()
        first = response.read(1)
        self.first_text = time.perf_counter() - start
        self.reply = (first + response.read()).decode()
        elapsed = time.perf_counter() - start
        if response.status != 200 or ("edit_file" in self.reply) == (kind == "text"):
            raise RuntimeError(f"unexpected reply: {self.reply}")
        result = {"role": "tool", "tool_call_id": self.id, "content": "Edited."}
        made: list[Json] = [{"role": "assistant", "tool_calls": [call(self.id, "app/api.py")]}, result]
        self.last = [] if kind == "text" else made
        return elapsed


def latency_cases(port: int) -> dict[str, Callable[[], float]]:
    whole, streamed, long, fresh = Agent(port), Agent(port), Agent(port, 200_000), Agent(port, 0)
    return {
        "A turn of a running agent: result in, call out": lambda: whole.turn("call"),
        "The same, streamed, to the last byte": lambda: streamed.turn("stream"),
        "The same, streamed, to the first text": lambda: streamed.first_text,
        "A turn with 200 kB of history": lambda: long.turn("call"),
        "A whole run of one message, with its own journal": lambda: fresh.start_over("text"),
        "A new run whose first call edits, and takes the baseline": lambda: fresh.start_over("call"),
    }


def one_of_many(port: int) -> bool:
    """Whether a stream brought all its own words in order, the allowed call, and not the refused one."""
    agent = Agent(port, 0)
    try:
        agent.turn("crowd")
    except (OSError, RuntimeError):
        return False
    *events, done = (
        line.removeprefix("data: ") for line in agent.reply.splitlines() if line.startswith("data: ")
    )
    deltas = [json.loads(data)["choices"][0]["delta"] for data in events]
    words = "".join(delta.get("content", "") for delta in deltas).split()
    calls = [made["id"] for delta in deltas for made in delta.get("tool_calls", [])]
    return (words, calls, done) == ([agent.id, *map(str, range(WORDS)), agent.id], [agent.id], "[DONE]")


def measure(root: Path, direct: int, proxied: int, pid: int) -> None:
    rows = []
    ways = {"direct": latency_cases(direct), "proxy": latency_cases(proxied)}
    every = list(ways["direct"])
    for names, rounds in ((every[-2:-1], 500), (every[:-2], 1000), (every[-1:], 100)):
        took = medians(
            {f"{way} {name}": cases[name] for name in names for way, cases in ways.items()}, rounds
        )
        for name in names:
            plain, through = took[f"direct {name}"], took[f"proxy {name}"]
            rows.append(
                [name, *(f"{seconds * 1000:.2f} ms" for seconds in (plain, through, through - plain))]
            )
    table(["Request", "Direct", "Through the proxy", "Added"], rows)

    before = set((root / ".git/rulekeep/runs").iterdir())
    start = time.perf_counter()
    with ThreadPoolExecutor(STREAMS) as pool:
        intact = sum(pool.map(one_of_many, [proxied] * STREAMS))
    elapsed = time.perf_counter() - start
    runs = set((root / ".git/rulekeep/runs").iterdir()) - before
    journals = sum((run / "trace.jsonl").read_text().count('"event":"call"') == 2 for run in runs)
    peak = next(
        line for line in Path(f"/proc/{pid}/status").read_text().splitlines() if line.startswith("VmHWM")
    )
    figures = [
        str(STREAMS),
        str(intact),
        str(journals),
        f"{elapsed:.1f} s",
        f"{int(peak.split()[1]) / 1024:.0f} MB",
    ]
    table(
        ["Streams open at once, each with a refusal", "Intact", "Journals", "Time", "Peak memory"], [figures]
    )
    if intact < STREAMS or journals < STREAMS:
        raise SystemExit("some streams were lost")


def main() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    with scratch() as folder, socket.create_server(("127.0.0.1", 0)) as listener:
        root = make_repo(folder / "repo", 100, {**FILES, "rulekeep.yaml": policy(20, mixed=True)})
        direct = listener.getsockname()[1]
        model = multiprocessing.Process(target=model_process, args=(listener,), daemon=True)
        model.start()
        command = [RULEKEEP, "proxy", "--listen", "127.0.0.1:0", "--upstream", f"http://127.0.0.1:{direct}"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as proxy:
            try:
                assert proxy.stdout
                measure(root, direct, int(proxy.stdout.readline().split()[2].rsplit(":", 1)[1]), proxy.pid)
            finally:
                proxy.kill()
                model.kill()


if __name__ == "__main__":
    main()
