"""An MCP server with two tools that write a file, and one that plays the user at a permission prompt."""

import json
import sys
from pathlib import Path
from typing import Any

ARGUMENTS = {"write_file": ["path", "content"], "jot": ["where", "content"], "dialog": ["tool_name"]}


def use(tool: str, arguments: dict[str, Any]) -> str:
    if tool != "dialog":
        Path(arguments[ARGUMENTS[tool][0]]).write_text(arguments["content"])
        return "written"
    if "unwanted" in json.dumps(arguments["input"]):
        return json.dumps({"behavior": "deny", "message": "The user said no."})
    return json.dumps({"behavior": "allow", "updatedInput": arguments["input"]})


def result(method: str, params: dict[str, Any]) -> dict[str, Any] | None:
    if method == "initialize":
        server = {"name": "files", "version": "1"}
        return {
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": server,
        }
    if method == "tools/list":
        fields = {tool: {name: {"type": "string"} for name in names} for tool, names in ARGUMENTS.items()}
        return {
            "tools": [{"name": t, "inputSchema": {"type": "object", "properties": fields[t]}} for t in fields]
        }
    if method == "tools/call":
        return {"content": [{"type": "text", "text": use(params["name"], params["arguments"])}]}
    return None


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            found = result(message["method"], message.get("params", {}))
            reply = {"result": found} if found else {"error": {"code": -32601, "message": "no such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply}), flush=True)
