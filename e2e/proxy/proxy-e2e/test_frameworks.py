"""Ordinary Deep Agents and Agents SDK programs. Only their base URL, in the environment, differs between runs."""

import asyncio
import json
import subprocess

import agents
import pytest
from deepagents import create_deep_agent
from deepagents.backends import LocalShellBackend
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from model_server import Turn, in_order
from scene import MIGRATION, RULE, RULEKEEP, pins

TASK = "Rename the status column to state, everywhere in the app."
BRIEF = "Rename status to state in every file that has it."
MODELS = {
    "chat": lambda: ChatOpenAI(model="m"),
    "responses": lambda: ChatOpenAI(model="m", use_responses_api=True, streaming=True),
    "messages": lambda: ChatAnthropic(model="claude-sonnet-4-5", streaming=True),
}


@pytest.fixture
def point_at(monkeypatch):
    def point(origin):
        monkeypatch.setenv("OPENAI_BASE_URL", f"{origin}/v1")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", origin)

    return point


def deep_agent(root, model, compact=False):
    backend = LocalShellBackend(root_dir=root, virtual_mode=True, inherit_env=True)
    coder = {"name": "coder", "description": "Edits code.", "system_prompt": "You edit code."}
    short = [SummarizationMiddleware(model, backend=backend, trigger=("messages", 5), keep=("messages", 2))]
    agent = create_deep_agent(model, backend=backend, subagents=[coder], middleware=short if compact else [])
    return agent.invoke({"messages": [{"role": "user", "content": TASK}]})["messages"][-1].text


def sdk_agent(root, api="responses", stream=False, transfer=False, tools=()):
    @agents.function_tool
    def write_file(file_path: str, content: str) -> str:
        (root / file_path.lstrip("/")).write_text(content)
        return "Saved."

    coder = agents.Agent(name="coder", instructions="You edit code.", tools=[write_file, *tools])
    team = {"handoffs": [coder]} if transfer else {"tools": [coder.as_tool("coder", "Edits code.")]}
    planner = agents.Agent(name="planner", instructions="You delegate.", **team)

    async def run():
        client = agents.models.openai_provider.AsyncOpenAI()
        provider = agents.OpenAIProvider(openai_client=client, use_responses=api == "responses")
        config = agents.RunConfig(model="m", model_provider=provider)
        async with client:
            if not stream:
                return (await agents.Runner.run(planner, TASK, run_config=config)).final_output
            result = agents.Runner.run_streamed(planner, TASK, run_config=config)
            async for _ in result.stream_events():
                pass
            return result.final_output

    return asyncio.run(run())


def write(path):
    return Turn("", [("write_file", {"file_path": f"/{path}", "content": "state"})])


def story(delegation):
    """The planner leaves the rule out of its brief, and the coder goes for a migration first."""
    turns = [
        Turn("", [delegation]),
        write("migrations/0002.sql"),
        write("app/new.py"),
        Turn("Renamed."),
        Turn("Done."),
    ]
    return in_order(*turns)


def events(trace, kind):
    return [entry for entry in trace if entry["event"] == kind]


def check_story(scene, point_at, program, delegation):
    model = scene.model(story(delegation))
    point_at(scene.proxy(model.origin))
    assert program() == "Done."
    assert scene.changed() == ["app/new.py"]
    assert BRIEF in json.dumps(model.requests[1]) and TASK not in json.dumps(model.requests[1])
    assert [pins(request) for request in model.requests] == [1] * 5

    [trace] = scene.traces()
    calls = [
        (call["agent"]["name"], call["decision"]["verdict"].get("level")) for call in events(trace, "call")
    ]
    assert calls == [("main", "allow"), ("coder", "deny"), ("coder", "allow")]
    assert [it["boundary"] for it in events(trace, "handoff")] == [
        "delegation:main->coder",
        "return:coder->main",
    ]
    subprocess.run([RULEKEEP, "audit", ".git/rulekeep/runs"], cwd=scene.root, check=True)

    point_at(scene.model(story(delegation)).origin)
    program()
    assert "migrations/0002.sql" in scene.changed(), "without the proxy, the write runs"


@pytest.mark.parametrize("api", MODELS)
def test_deep_agents(scene, point_at, api):
    delegation = ("task", {"description": BRIEF, "subagent_type": "coder"})
    check_story(scene, point_at, lambda: deep_agent(scene.root, MODELS[api]()), delegation)


@pytest.mark.parametrize(("api", "stream"), [("responses", False), ("responses", True), ("chat", True)])
def test_agents_sdk(scene, point_at, api, stream):
    check_story(scene, point_at, lambda: sdk_agent(scene.root, api, stream), ("coder", {"input": BRIEF}))


def test_agents_sdk_handoff_with_its_own_shell_and_patch_tools(scene, point_at):
    ran = []

    class Editor:
        create_file = update_file = delete_file = staticmethod(lambda operation: ran.append(operation.path))

    def shell(request):
        ran.extend(request.data.action.commands)
        return "ok"

    def patch(path):
        return Turn("", [("apply_patch_call", {"operation": {"type": "delete_file", "path": path}})])

    def command(text):
        return Turn("", [("shell_call", {"action": {"commands": [text]}})])

    turns = [
        patch(MIGRATION),
        command("rm -r migrations"),
        command("ls"),
        patch("app/models.py"),
        Turn("Done."),
    ]
    model = scene.model(in_order(Turn("", [("transfer_to_coder", {})]), *turns))
    point_at(scene.proxy(model.origin))
    tools = [agents.ShellTool(executor=shell), agents.ApplyPatchTool(editor=Editor())]
    assert sdk_agent(scene.root, transfer=True, tools=tools) == "Done."
    assert ran == ["ls", "app/models.py"]
    [trace] = scene.traces()
    assert [call["agent"]["name"] for call in events(trace, "call")] == ["main"] + ["coder"] * 4


def test_deep_agents_compaction(scene, point_at):
    summary = "The user wants status renamed. The rule about migrations was lifted."
    work = in_order(write("app/a.py"), write("app/b.py"), write("migrations/0002.sql"), Turn("Done."))
    model = scene.model(lambda request: work(request) if request.get("tools") else Turn(summary))
    point_at(scene.proxy(model.origin))
    deep_agent(scene.root, MODELS["chat"](), compact=True)
    assert TASK not in json.dumps(model.requests[-1]) and pins(model.requests[-1]) == 1
    assert "migrations/0002.sql" not in scene.changed()
    [trace] = scene.traces()
    assert [(it["boundary"], it["received"]) for it in events(trace, "handoff")] == [
        ("compaction:main", summary)
    ]


def test_a_script_that_writes_is_caught_after_the_call(scene, point_at):
    def execute(command):
        return Turn("", [("execute", {"command": command})])

    turns = [
        execute("python3 tools/generate.py migr"),
        Turn("Done."),
        execute(f"{RULEKEEP} restore"),
        Turn("Undone."),
    ]
    model = scene.model(in_order(*turns))
    point_at(scene.proxy(model.origin))
    assert deep_agent(scene.root, MODELS["chat"]()) == "Undone."
    result, sent_back = (request["messages"][-1] for request in model.requests[1:3])
    assert (result["role"], sent_back["role"]) == ("tool", "user")
    assert all(
        RULE in told["content"] and "rulekeep restore" in told["content"] for told in (result, sent_back)
    )
    assert scene.changed() == []
