"""`rulekeep export --otlp`, decoded by OpenTelemetry's own protobuf definitions."""

import base64
import json
import os
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

KEY = "sk-" + "a1" * 20


def rulekeep(folder, *args, code=0, **variables):
    env = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    argv = [os.environ["RULEKEEP"], *map(str, args)]
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The demo's two runs, with a key in the user's message."""
    folder = tmp_path_factory.mktemp("otlp")
    for act in json.loads(rulekeep(folder, "demo", "--out", "demo", "--format", "json"))["acts"]:
        trace = shutil.copytree(act["run"], folder / "runs" / os.path.basename(act["run"])) / "trace.jsonl"
        trace.write_text(trace.read_text().replace("everywhere.", f"everywhere {KEY}."))
    return folder / "runs"


@pytest.fixture
def receiver():
    """A server on loopback that gives its `answers` in turn, and then accepts everything."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.got.append((self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            status, body = server.answers.pop(0) if server.answers else (200, b"")
            self.send_response(status)
            self.send_header("Retry-After", "0")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.got, server.answers, server.url = [], [], f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()


def from_protobuf(body):
    request = ExportTraceServiceRequest.FromString(body)
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size, "a field that OTLP does not have"
    return request


def from_json(text):
    """OTLP's JSON is protobuf's, but for ids in hex. Unknown fields are an error here."""

    def ids(fields):
        hexed = {"traceId", "spanId", "parentSpanId"}
        return {
            k: base64.b64encode(bytes.fromhex(v)).decode() if k in hexed else v for k, v in fields.items()
        }

    return json_format.ParseDict(json.loads(text, object_hook=ids), ExportTraceServiceRequest())


def spans_of(request):
    return [span for sender in request.resource_spans for scope in sender.scope_spans for span in scope.spans]


def attributes(holder):
    def plain(value):
        held = getattr(value, value.WhichOneof("value"))
        return [plain(item) for item in held.values] if value.HasField("array_value") else held

    return {attribute.key: plain(attribute.value) for attribute in holder.attributes}


def test_each_run_is_one_well_formed_trace(runs, receiver):
    settings = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"{receiver.url}/otlp/",
        "OTEL_EXPORTER_OTLP_HEADERS": "authorization=Basic%20abc=,x-team=core",
        "OTEL_RESOURCE_ATTRIBUTES": "team=core",
    }
    assert "Sent 2 runs" in rulekeep(runs, "export", runs, "--otlp", **settings)
    [(path, headers, body)] = receiver.got
    assert (path, headers["Content-Type"]) == ("/otlp/v1/traces", "application/x-protobuf")
    assert (headers["Authorization"], headers["X-Team"]) == ("Basic abc=", "core")
    request = from_protobuf(body)
    assert (
        attributes(request.resource_spans[0].resource).items()
        >= {"service.name": "rulekeep", "team": "core"}.items()
    )

    spans = spans_of(request)
    roots = {span.trace_id: span for span in spans if not span.parent_span_id}
    assert len({span.span_id for span in spans}) == len(spans)
    for span in spans:
        root = roots[span.trace_id]
        assert (len(span.trace_id), len(span.span_id), span.kind) == (16, 8, Span.SPAN_KIND_INTERNAL)
        assert span.parent_span_id in (b"", root.span_id)
        assert 1e18 < root.start_time_unix_nano <= span.start_time_unix_nano <= span.end_time_unix_nano
        assert span.end_time_unix_nano <= root.end_time_unix_nano
    status = {attributes(root)["rulekeep.run.id"]: root.status.code for root in roots.values()}
    assert status == {"claude-with": Status.STATUS_CODE_UNSET, "claude-without": Status.STATUS_CODE_ERROR}

    calls = [attributes(span) for span in spans if span.name.startswith("execute_tool")]
    assert len(calls) == sum(
        trace.read_text().count('"event":"call"') for trace in runs.glob("*/trace.jsonl")
    )
    refused = next(call for call in calls if call["rulekeep.verdict"] == "deny")
    assert (refused["gen_ai.tool.name"], refused["rulekeep.rules"]) == ("Edit", ["no-migrations"])
    assert b"descripton" not in body, "people's words go only when asked for"


def test_json_says_the_same_as_protobuf_and_masks_keys(runs, receiver, tmp_path):
    rulekeep(
        runs, "export", runs, "--content", "--otlp", receiver.url, "--otlp-file", tmp_path / "traces.jsonl"
    )
    rulekeep(
        runs, "export", runs, "--content", "--otlp", receiver.url, OTEL_EXPORTER_OTLP_PROTOCOL="http/json"
    )
    (_, _, binary), (_, headers, text) = receiver.got
    assert headers["Content-Type"] == "application/json"
    assert from_protobuf(binary) == from_json(text) == from_json((tmp_path / "traces.jsonl").read_text())
    assert b"everywhere [masked]" in binary
    assert KEY.encode() not in binary


def test_many_runs_go_in_requests_that_a_collector_takes(runs, receiver, tmp_path):
    for number in range(120):
        header = shutil.copytree(runs / "claude-with", tmp_path / f"run-{number}") / "run.json"
        header.write_text(header.read_text().replace("claude-with", f"run-{number}"))
    said = rulekeep(tmp_path, "export", tmp_path, "--content", "--otlp", receiver.url, "--format", "json")
    spans = [span for _, _, body in receiver.got for span in spans_of(from_protobuf(body))]
    assert len(receiver.got) > 1
    assert max(len(body) for _, _, body in receiver.got) < 2 << 20
    assert (len(spans), len({span.trace_id for span in spans})) == (json.loads(said)["spans"], 120)


def test_a_busy_collector_is_tried_again_and_a_refusal_is_an_error(runs, receiver):
    receiver.answers = [(503, b""), (429, b"")]
    rulekeep(runs, "export", runs, "--otlp", receiver.url)
    assert len(receiver.got) == 3

    partial = ExportTraceServiceResponse(partial_success={"rejected_spans": 2, "error_message": "too old"})
    for answer, cause in [
        ((401, b"who \x1b[2J?"), "401 Unauthorized who [U+001B][2J?"),
        ((200, partial.SerializeToString()), "it rejected 2 spans: too old"),
        ((200, json_format.MessageToJson(partial).encode()), "it rejected 2 spans: too old"),
    ]:
        receiver.answers = [answer]
        said = rulekeep(runs, "export", runs, "--otlp", f"{receiver.url}?key=hush", code=2)
        assert cause in said
        assert "hush" not in said
