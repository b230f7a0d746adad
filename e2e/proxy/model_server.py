"""A scripted model that speaks the three APIs, whole or streamed, in the shapes that the official clients expect."""

import json
import ssl
import threading
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass
class Turn:
    """What the model says. With `cut`, a stream breaks off before its last events."""

    text: str = ""
    calls: list[tuple[str, Json]] = field(default_factory=list)
    cut: bool = False
    tokens: int = 10


@dataclass
class Failure:
    status: int
    headers: dict[str, str] = field(default_factory=dict)


Script = Callable[[Json], Turn | Failure]


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid.uuid4().hex}"


def halves(text: str) -> list[str]:
    return [text[: len(text) // 2], text[len(text) // 2 :]]


def chat(turn: Turn) -> tuple[Json, list[Json]]:
    head = {"id": new_id("chatcmpl"), "created": 1, "model": "mock"}
    usage = {"prompt_tokens": turn.tokens, "completion_tokens": 5, "total_tokens": turn.tokens + 5}
    message: Json = {"role": "assistant", "content": turn.text or None}
    deltas: list[Json] = [{"role": "assistant"}, *({"content": half} for half in halves(turn.text))]
    for index, (name, arguments) in enumerate(turn.calls):
        call = {"id": new_id("call"), "type": "function"}
        text = json.dumps(arguments)
        message.setdefault("tool_calls", []).append({**call, "function": {"name": name, "arguments": text}})
        deltas.append({"tool_calls": [{"index": index, **call, "function": {"name": name, "arguments": ""}}]})
        deltas += [
            {"tool_calls": [{"index": index, "function": {"arguments": half}}]} for half in halves(text)
        ]
    finish = "tool_calls" if turn.calls else "stop"
    chunk = {**head, "object": "chat.completion.chunk"}
    events: list[Json] = [
        {**chunk, "choices": [{"index": 0, "delta": it, "finish_reason": None}]} for it in deltas
    ]
    events.append({**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]})
    events.append({**chunk, "choices": [], "usage": usage})
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return {**head, "object": "chat.completion", "choices": [choice], "usage": usage}, events


def response_item_events(item: Json) -> Iterator[tuple[str, Json]]:
    if item["type"] == "message":
        part = item["content"][0]
        yield "output_item.added", {"item": {**item, "content": []}}
        yield "content_part.added", {"content_index": 0, "part": {**part, "text": ""}}
        for half in halves(part["text"]):
            yield "output_text.delta", {"content_index": 0, "delta": half, "logprobs": []}
        yield "output_text.done", {"content_index": 0, "text": part["text"], "logprobs": []}
        yield "content_part.done", {"content_index": 0, "part": part}
    elif item["type"] == "function_call":
        yield "output_item.added", {"item": {**item, "arguments": ""}}
        for half in halves(item["arguments"]):
            yield "function_call_arguments.delta", {"delta": half}
        yield "function_call_arguments.done", {"arguments": item["arguments"], "name": item["name"]}
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def responses(turn: Turn) -> tuple[Json, list[Json]]:
    output: list[Json] = []
    if turn.text:
        content = [{"type": "output_text", "text": turn.text, "annotations": []}]
        output.append({"type": "message", "id": new_id("msg"), "role": "assistant", "content": content})
    for name, arguments in turn.calls:
        # A name such as `shell_call` stands for one of the API's own item types.
        function = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
        call = {"type": name, **arguments} if name.endswith("_call") else function
        output.append({**call, "id": new_id("fc"), "call_id": new_id("call")})
    output = [{**item, "status": "completed"} for item in output]
    head = {"id": new_id("resp"), "object": "response", "created_at": 1, "model": "mock", "tools": []}
    usage = {"input_tokens": turn.tokens, "output_tokens": 5, "total_tokens": turn.tokens + 5}
    whole = {**head, "status": "completed", "output": output, "usage": usage}
    events: list[tuple[str, Json]] = [
        ("created", {"response": {**head, "status": "in_progress", "output": []}})
    ]
    for index, item in enumerate(output):
        place = {"output_index": index, "item_id": item["id"]}
        events += [(kind, {**place, **data}) for kind, data in response_item_events(item)]
    events.append(("completed", {"response": whole}))
    return whole, [
        {"type": f"response.{kind}", "sequence_number": n, **data} for n, (kind, data) in enumerate(events)
    ]


def messages(turn: Turn) -> tuple[Json, list[Json]]:
    blocks: list[Json] = [{"type": "text", "text": turn.text}] if turn.text else []
    blocks += [
        {"type": "tool_use", "id": new_id("toolu"), "name": name, "input": it} for name, it in turn.calls
    ]
    usage = {"input_tokens": turn.tokens, "output_tokens": 5}
    head = {"id": new_id("msg"), "type": "message", "role": "assistant", "model": "mock", "usage": usage}
    stop = {"stop_reason": "tool_use" if turn.calls else "end_turn", "stop_sequence": None}
    events: list[Json] = [{"type": "message_start", "message": {**head, "content": []}}]
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            empty, deltas = (
                {**block, "text": ""},
                [{"type": "text_delta", "text": it} for it in halves(turn.text)],
            )
        else:
            empty = {**block, "input": {}}
            deltas = [
                {"type": "input_json_delta", "partial_json": it} for it in halves(json.dumps(block["input"]))
            ]
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
        events.append({"type": "content_block_stop", "index": index})
    events += [{"type": "message_delta", "delta": stop, "usage": usage}, {"type": "message_stop"}]
    return {**head, "content": blocks, **stop}, events


class Model(ThreadingHTTPServer):
    """Serves on a free loopback port, and keeps each request's body and key."""

    def __init__(self, script: Script, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.script = script
        self.requests: list[Json] = []
        self.keys: list[str] = []
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()


class Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(request)
        self.server.keys.append(self.headers.get("x-api-key") or self.headers.get("authorization", ""))
        turn = self.server.script(request)
        if isinstance(turn, Failure):
            error = {"error": {"type": "mock_error", "message": f"Not for {self.server.keys[-1]}"}}
            return self.reply(
                turn.status, {"content-type": "application/json", **turn.headers}, json.dumps(error)
            )
        api = {"completions": chat, "responses": responses, "messages": messages}[
            self.path.split("?")[0].split("/")[-1]
        ]
        whole, events = api(turn)
        if not request.get("stream"):
            return self.reply(200, {"content-type": "application/json"}, json.dumps(whole))
        lines = [
            (f"event: {it['type']}\n" if "type" in it else "") + f"data: {json.dumps(it)}\n\n"
            for it in events
        ]
        lines = lines[:-2] if turn.cut else lines + ["data: [DONE]\n\n"] * (api is chat)
        self.reply(200, {"content-type": "text/event-stream"}, "".join(lines))

    def reply(self, status: int, headers: dict[str, str], body: str) -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def in_order(*turns: Turn | Failure) -> Script:
    """A script that gives these answers, one to a request."""
    rest = iter(turns)
    return lambda _: next(rest)
