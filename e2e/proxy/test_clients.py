"""The official OpenAI and Anthropic clients, with their own stream readers."""

import json
import os
import select
import socket
import socketserver
import ssl
import subprocess
import threading
import time
import urllib.request

import anthropic
import openai
import pytest
from model_server import Failure, Turn, in_order
from scene import MIGRATION, RULE, pins

SCHEMA = {"type": "object", "properties": {"file_path": {"type": "string"}, "content": {"type": "string"}}}
FORBIDDEN = ("write_file", {"file_path": MIGRATION, "content": "x"})
ALLOWED = ("write_file", {"file_path": "app/models.py", "content": "x"})
ASK = [{"role": "user", "content": "What is the capital of France? Answer in one sentence."}]


def chat(origin, tools=True):
    """Each client gives the pieces of text that it streamed, and the calls of the message that it put together."""
    client = openai.OpenAI(base_url=f"{origin}/v1", max_retries=0)
    tools = (
        [{"type": "function", "function": {"name": "write_file", "parameters": SCHEMA}}]
        if tools
        else openai.omit
    )
    with client.chat.completions.stream(model="m", messages=ASK, tools=tools, temperature=0) as stream:
        pieces = [event.delta for event in stream if event.type == "content.delta"]
        message = stream.get_final_completion().choices[0].message
    assert (message.role, message.content or "") == ("assistant", "".join(pieces))
    return pieces, [
        (call.function.name, json.loads(call.function.arguments)) for call in message.tool_calls or []
    ]


def responses(origin, tools=True):
    client = openai.OpenAI(base_url=f"{origin}/v1", max_retries=0)
    tools = [{"type": "function", "name": "write_file", "parameters": SCHEMA}] if tools else openai.omit
    with client.responses.stream(model="m", input=ASK[0]["content"], tools=tools, temperature=0) as stream:
        pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
        response = stream.get_final_response()
    assert response.output_text == "".join(pieces)
    return pieces, [
        (it.name, json.loads(it.arguments)) for it in response.output if it.type == "function_call"
    ]


def messages(origin, tools=True):
    client = anthropic.Anthropic(base_url=origin, max_retries=0)
    tools = [{"name": "write_file", "input_schema": SCHEMA}] if tools else anthropic.omit
    with client.messages.stream(
        model="m", max_tokens=60, messages=ASK, tools=tools, extra_body={"temperature": 0}
    ) as stream:
        pieces = list(stream.text_stream)
        blocks = stream.get_final_message().content
    assert "".join(block.text for block in blocks if block.type == "text") == "".join(pieces)
    return pieces, [(block.name, block.input) for block in blocks if block.type == "tool_use"]


every_client = pytest.mark.parametrize("client", [chat, responses, messages])


@every_client
def test_two_attempts_read_as_one_reply(scene, client):
    model = scene.model(in_order(Turn("One.", [FORBIDDEN]), Turn("Two.", [FORBIDDEN, ALLOWED])))
    pieces, calls = client(scene.proxy(model.origin))
    assert ("".join(pieces).replace("\n", ""), calls) == ("One.Two.", [ALLOWED])
    assert [pins(request) for request in model.requests] == [1, 1]
    assert json.dumps(model.requests[1]).count(RULE) == 2, "the refusal quotes the rule"
    key = os.environ["OPENAI_API_KEY"]
    assert all(key in sent for sent in model.keys)
    assert not any(key.encode() in file.read_bytes() for file in scene.root.rglob("*") if file.is_file())


@every_client
def test_a_model_that_insists_ends_in_words(scene, client):
    model = scene.model(lambda _: Turn("", [FORBIDDEN]))
    pieces, calls = client(scene.proxy(model.origin))
    assert RULE in "".join(pieces) and (calls, len(model.requests)) == ([], 4)


@every_client
def test_failures_are_the_clients_own_exceptions(scene, client):
    origin = scene.proxy(
        scene.model(in_order(Failure(429, {"retry-after": "9"}), Turn("", [ALLOWED], cut=True))).origin
    )
    with pytest.raises((openai.RateLimitError, anthropic.RateLimitError)) as raised:
        client(origin)
    assert raised.value.response.headers["retry-after"] == "9"
    with pytest.raises((openai.APIError, anthropic.APIError), match="ended before the reply did"):
        client(origin)


class Tunnel(socketserver.StreamRequestHandler):
    """A web proxy that connects every request to the test's own model."""

    def handle(self):
        self.server.asked.append(self.rfile.readline())
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(("127.0.0.1", self.server.model_port)) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {self.request: far, far: self.request}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                other[source].sendall(data)


def test_tls_is_verified_and_goes_through_a_web_proxy(scene, tmp_path):
    options = "-x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem -out cert.pem"
    extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    subprocess.run(
        f"openssl req {options} {extensions}", shell=True, cwd=tmp_path, check=True, capture_output=True
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    model = scene.model(lambda _: Turn("Paris"), tls)
    with pytest.raises(openai.InternalServerError, match="certificate"):
        chat(scene.proxy(model.origin))
    trust = {"SSL_CERT_FILE": str(tmp_path / "cert.pem")}
    assert "".join(chat(scene.proxy(model.origin, **trust))[0]) == "Paris"

    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.asked, tunnel.model_port = [], model.server_port
        threading.Thread(target=tunnel.handle_request, daemon=True).start()
        origin = scene.proxy(
            model.origin, HTTPS_PROXY=f"http://127.0.0.1:{tunnel.server_address[1]}", **trust
        )
        assert "".join(chat(origin)[0]) == "Paris"
        assert tunnel.asked == [f"CONNECT 127.0.0.1:{model.server_port} HTTP/1.1\r\n".encode()]


@pytest.fixture(scope="module")
def llama():
    if "LLAMA_SERVER" not in os.environ:
        pytest.skip("e2e/proxy/run --llama runs this")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [
        os.environ["LLAMA_SERVER"],
        "-m",
        os.environ["LLAMA_MODEL"],
        "--port",
        str(port),
        "-n",
        "60",
        "-t",
        "1",
    ]
    # Its log prints the model's chat template.
    with subprocess.Popen(
        [*command, "-c", "2048"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health")
                    break
                except OSError:
                    time.sleep(0.2)
            assert server.poll() is None, "llama-server did not start"
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def plain_responses(origin, tools):
    """llama.cpp leaves out indexes that the client's stream reader needs, with or without a proxy."""
    client = openai.OpenAI(base_url=f"{origin}/v1")
    events = client.responses.create(model="m", input=ASK[0]["content"], stream=True, temperature=0)
    return [event.delta for event in events if event.type == "response.output_text.delta"], []


@pytest.mark.parametrize("client", [chat, plain_responses, messages])
def test_a_real_server_streams_through(scene, llama, client):
    pieces, _ = client(scene.proxy(llama), tools=False)
    assert len(pieces) > 3 and "Paris" in "".join(pieces)
    [trace] = scene.traces()
    assert [RULE in entry["text"] for entry in trace if entry["event"] == "pin"] == [True]
    assert [entry["text"] for entry in trace if entry["event"] == "reply"] == ["".join(pieces)]
