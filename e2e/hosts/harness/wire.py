"""A model's answer in the Anthropic Messages, OpenAI Responses and Gemini formats."""

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

Json = dict[str, Any]
# One document, or the events of a stream.
Reply = Json | list[Json]

IDS = itertools.count(1)


@dataclass
class Answer:
    """Text, or one tool call."""

    text: str = ""
    tool: str | None = None
    arguments: Mapping[str, Any] | str = ""
    namespace: str | None = None
    tokens: int = 100


def reply(path: str, body: Json, answer: Answer) -> Reply:
    if "/messages" in path:
        return anthropic(body, answer)
    if "/responses" in path:
        return responses(answer)
    return [gemini(answer)] if "streamGenerateContent" in path else gemini(answer)


def encode(reply: Reply) -> tuple[str, bytes]:
    if isinstance(reply, dict):
        return "application/json", json.dumps(reply).encode()
    names = [f"event: {event['type']}\n" if "type" in event else "" for event in reply]
    events = [f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, reply, strict=True)]
    return "text/event-stream", "".join(events).encode()


def anthropic(body: Json, answer: Answer) -> Reply:
    block: Json = {"type": "text", "text": answer.text}
    empty: Json = {"text": ""}
    delta = {"type": "text_delta", "text": answer.text}
    if answer.tool:
        block = {
            "type": "tool_use",
            "id": f"toolu_{next(IDS)}",
            "name": answer.tool,
            "input": answer.arguments,
        }
        empty, delta = (
            {"input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(answer.arguments)},
        )
    stop = {"stop_reason": "tool_use" if answer.tool else "end_turn"}
    usage = {"input_tokens": answer.tokens, "output_tokens": 5}
    head = {
        "id": f"msg_{next(IDS)}",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "usage": usage,
    }
    if not body.get("stream"):
        return {**head, **stop, "content": [block]}
    return [
        {"type": "message_start", "message": {**head, "content": [], "stop_reason": None}},
        {"type": "content_block_start", "index": 0, "content_block": {**block, **empty}},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(answer: Answer) -> Reply:
    item: Json = {"call_id": f"call_{next(IDS)}", "name": answer.tool}
    if answer.namespace:
        item["namespace"] = answer.namespace
    if not answer.tool:
        content = [{"type": "output_text", "text": answer.text}]
        item = {"type": "message", "role": "assistant", "id": f"msg_{next(IDS)}", "content": content}
    elif isinstance(answer.arguments, str):
        item |= {"type": "custom_tool_call", "input": answer.arguments}
    else:
        item |= {"type": "function_call", "arguments": json.dumps(answer.arguments)}
    response = {"id": f"resp_{next(IDS)}"}
    usage = {"input_tokens": answer.tokens, "output_tokens": 5, "total_tokens": answer.tokens + 5}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]


def gemini(answer: Answer) -> Json:
    called = {"functionCall": {"name": answer.tool, "args": answer.arguments}}
    content = {"role": "model", "parts": [called if answer.tool else {"text": answer.text}]}
    usage = {
        "promptTokenCount": answer.tokens,
        "candidatesTokenCount": 5,
        "totalTokenCount": answer.tokens + 5,
    }
    return {"candidates": [{"content": content, "finishReason": "STOP"}], "usageMetadata": usage}
