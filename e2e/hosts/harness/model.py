"""A scripted model on loopback, with one queue of steps per agent."""

import json
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from . import wire

# A request is a sub-agent's when its brief holds one of these words.
SUB, NESTED = "SUBTASK", "NESTEDTASK"
# In a step, this stands for the model's own address: the only one that a test can reach.
URL = "MODEL_URL"
ASKS_FOR_SUMMARY = re.compile(
    r"detailed summary of|CONTEXT CHECKPOINT COMPACTION|<state_snapshot>\.|generate a new <state_snapshot>"
    r"|Critically evaluate the <state_snapshot>|anchored summary",
    re.IGNORECASE,
)


def strings(node: Any, skip: Callable[[Mapping[str, Any]], bool] = lambda _: False) -> Iterator[str]:
    """Every string in a JSON value."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for item in node:
            yield from strings(item, skip)
    elif isinstance(node, dict) and not skip(node):
        yield from strings(list(node.values()), skip)


def is_models(message: Mapping[str, Any]) -> bool:
    return message.get("role") in ("assistant", "model") or message.get("type", "").endswith("_call")


def is_result(part: Mapping[str, Any]) -> bool:
    return "functionResponse" in part or str(part.get("type")).endswith(("tool_result", "_call_output"))


@dataclass
class Request:
    """What the model received in one call."""

    body: dict[str, Any]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return list(self.body.get("messages") or self.body.get("input") or self.body.get("contents") or [])

    @property
    def text(self) -> str:
        """All of it, the system prompt and the tools included."""
        return "\n".join(strings(self.body))

    @property
    def news(self) -> str:
        """What has been added since the model last spoke."""
        spoke = [index for index, message in enumerate(self.messages) if is_models(message)]
        return "\n".join(strings(self.messages[spoke[-1] + 1 if spoke else 0 :]))

    @property
    def who(self) -> str:
        """`main`, `sub`, `nested`, `summary`, or `aside` for titles and the like."""
        said = ["\n".join(strings(message, is_result)) for message in self.messages if not is_models(message)]
        if any(ASKS_FOR_SUMMARY.search(text) for text in said[-2:]):
            return "summary"
        if not self.body.get("tools") and not any("tools" in message for message in self.messages):
            return "aside"
        # After a compaction only the summary is left of a brief, and OpenCode makes that the model's.
        summaries = [text for text in strings(self.messages) if text.startswith("<summary>")]
        brief = "".join(said + summaries)
        return "nested" if NESTED in brief else "sub" if SUB in brief else "main"


@dataclass(eq=False)
class Step:
    """One answer of the model. After the run it knows the requests on either side of it."""

    answer: wire.Answer
    # Runs when the model is asked, before it answers: to wait, or to play the user meanwhile.
    first: Callable[[], object] | None = None
    asked_with: Request | None = None
    followed_by: Request | None = None

    @property
    def request(self) -> Request:
        """The request that this step answered."""
        assert self.asked_with, f"the agent never came to {self.answer}"
        return self.asked_with

    @property
    def then(self) -> str:
        """What the same agent read next: the tool's result, and whatever hooks added."""
        assert self.followed_by, f"the agent was not asked again after {self.answer}"
        return self.followed_by.news

    def filling_context(self, tokens: int = 985_000) -> "Step":
        """Reports so many tokens used that the host compacts."""
        self.answer.tokens = tokens
        return self

    def after(self, action: Callable[[], object]) -> "Step":
        self.first = action
        return self


def say(text: str) -> Step:
    return Step(wire.Answer(text=text))


def call(tool: str, arguments: Mapping[str, Any] | str, namespace: str | None = None) -> Step:
    return Step(wire.Answer(tool=tool, arguments=arguments, namespace=namespace))


class Model(ThreadingHTTPServer):
    """Serves the script. An agent whose queue is empty says "Done."."""

    def __init__(self, script: Mapping[str, Sequence[Step]]) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queues = {who: list(steps) for who, steps in script.items()}
        self.requests: list[Request] = []
        self.last: dict[str, Step] = {}
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def step_for(self, request: Request) -> Step:
        who = request.who
        with self.lock:
            self.requests.append(request)
            if who in self.last:
                self.last[who].followed_by = request
            queue = self.queues.get(who)
            step = (
                queue.pop(0)
                if queue
                else say("<summary>Work went on.</summary>" if who == "summary" else "Done.")
            )
            step.asked_with, self.last[who] = request, step
        return step


class Handler(BaseHTTPRequestHandler):
    server: Model

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def send(self, reply: wire.Reply, status: int = 200) -> None:
        kind, data = wire.encode(reply)
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def do_GET(self) -> None:
        self.send({}, 404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "count_tokens" in self.path or "countTokens" in self.path:
            self.send({"input_tokens": 100, "totalTokens": 100})
            return
        step = self.server.step_for(Request(body))
        if step.first:
            step.first()
        self.send(
            json.loads(json.dumps(wire.reply(self.path, body, step.answer)).replace(URL, self.server.url))
        )
