//! Runs as OpenTelemetry traces: one trace a run, one span a call, reply, handoff or pin.

use prost::Message;
use rulekeep_core::journal::{Decision, Entry, Event};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::otlp_messages::{
    AnyValue, Attribute, Held, List, Request, Resource, ResourceSpans, Response, SPAN_KIND_INTERNAL,
    STATUS_ERROR, Scope, ScopeSpans, Span, Status,
};
use crate::error::Error;
use crate::life::{objects, result_entry};
use crate::run::{Run, decision};
use crate::text;

/// Well under the 4 MB that collectors take by default.
const BATCH_BYTES: usize = 1 << 20;
const LONGEST_TEXT: usize = 4000;

/// Gathers spans into requests of a size that collectors take.
#[derive(Debug)]
pub struct Traces {
    resource: Resource,
    content: bool,
    spans: Vec<Span>,
    bytes: usize,
}

/// One export request.
#[derive(Debug)]
pub struct Batch(Request);

impl Traces {
    /// `resource` describes the sender, as `service.name` does. With `content`, prompts, arguments and results go too.
    pub fn new(resource: &[(String, String)], content: bool) -> Self {
        let mut attributes =
            json!({ "service.name": "rulekeep", "service.version": env!("CARGO_PKG_VERSION") });
        resource.iter().for_each(|(key, value)| attributes[key] = value.as_str().into());
        Self {
            resource: Resource { attributes: self::attributes(attributes) },
            content,
            spans: Vec::new(),
            bytes: 0,
        }
    }

    /// Adds a run, and returns the requests that are full. A run gives the same ids each time it is exported.
    pub fn add(&mut self, run: &Run) -> Result<Vec<Batch>, Error> {
        let mut full = Vec::new();
        for span in spans(&run.masked()?, self.content) {
            self.bytes += span.encoded_len();
            self.spans.push(span);
            if self.bytes >= BATCH_BYTES {
                full.extend(self.rest());
            }
        }
        Ok(full)
    }

    /// The spans that are in no request yet.
    pub fn rest(&mut self) -> Option<Batch> {
        self.bytes = 0;
        let spans = Some(std::mem::take(&mut self.spans)).filter(|spans| !spans.is_empty())?;
        let scope = Scope { name: "rulekeep".into(), version: env!("CARGO_PKG_VERSION").into() };
        let resource_spans =
            ResourceSpans { resource: self.resource.clone(), scope_spans: vec![ScopeSpans { scope, spans }] };
        Some(Batch(Request { resource_spans: vec![resource_spans] }))
    }
}

impl Batch {
    /// How many spans it holds.
    pub fn spans(&self) -> usize {
        self.0.resource_spans.iter().flat_map(|it| &it.scope_spans).map(|it| it.spans.len()).sum()
    }

    /// The body for `application/x-protobuf`.
    pub fn protobuf(&self) -> Vec<u8> {
        self.0.encode_to_vec()
    }

    /// The body for `application/json`, on one line.
    pub fn json(&self) -> String {
        serde_json::to_string(&self.0).unwrap_or_default()
    }
}

/// What a collector's answer of "OK" says it dropped all the same.
pub fn rejection(answer: &[u8]) -> Option<String> {
    let (spans, why) = match serde_json::from_slice::<Value>(answer) {
        Ok(json) => {
            let part = &json["partialSuccess"];
            let spans =
                part["rejectedSpans"].as_i64().or_else(|| part["rejectedSpans"].as_str()?.parse().ok())?;
            (spans, part["errorMessage"].as_str().unwrap_or_default().to_owned())
        }
        Err(_) => {
            Response::decode(answer).ok()?.partial_success.map(|it| (it.rejected_spans, it.error_message))?
        }
    };
    (spans > 0).then(|| {
        format!("it rejected {}: {}", text::count(spans.unsigned_abs(), "span"), text::one_line(&why, 300))
    })
}

fn spans(run: &Run, content: bool) -> Vec<Span> {
    let header = &run.header;
    let id = |part: &str, length| {
        Sha256::digest(format!("{} {} {part}", header.run_id, header.started))
            .into_iter()
            .take(length)
            .collect::<Vec<_>>()
    };
    // NemoGate records no times, so its steps are set a millisecond apart.
    let time = |entry: &Entry| {
        if entry.at > 0 { entry.at } else { header.started.saturating_add(entry.step).max(1) }
    };
    let span =
        |part: &str, name: String, (start, end): (u64, u64), values: Value, fault: Option<String>| Span {
            trace_id: id("trace", 16),
            span_id: id(part, 8),
            parent_span_id: if part == "run" { Vec::new() } else { id("run", 8) },
            name,
            kind: SPAN_KIND_INTERNAL,
            start_time_unix_nano: start.saturating_mul(1_000_000),
            end_time_unix_nano: end.max(start).saturating_mul(1_000_000),
            attributes: attributes(values),
            status: fault.map(|message| Status { message, code: STATUS_ERROR }),
        };
    let broken_at = |step: Option<u64>| {
        let standing = run
            .violations
            .iter()
            .filter(|it| it.settled.is_none() && step.is_none_or(|step| it.step == step));
        Vec::from_iter(std::collections::BTreeSet::from_iter(standing.map(|it| it.rule.as_str())))
    };
    let fault = |rules: Vec<&str>| (!rules.is_empty()).then(|| format!("broken: {}", rules.join(", ")));

    let mut values = json!({
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": header.host,
        "gen_ai.conversation.id": header.session,
        "rulekeep.run.id": header.run_id,
        "rulekeep.run.parent": header.parent,
        "rulekeep.run.gated": run.is_gated(),
        "rulekeep.rules.broken": broken_at(None),
        "rulekeep.task.passed": run.task_passed,
    });
    header
        .labels
        .iter()
        .for_each(|(name, value)| values[format!("rulekeep.label.{name}")] = value.as_str().into());
    let times = || run.entries.iter().map(time).chain([header.started].into_iter().filter(|at| *at > 0));
    let whole = (times().min().unwrap_or(1), times().max().unwrap_or(1));
    let mut spans =
        vec![span("run", format!("invoke_agent {}", header.host), whole, values, fault(broken_at(None)))];

    for (index, entry) in run.entries.iter().enumerate() {
        let result = result_entry(run, index);
        let Some((name, mut values, words)) = describe(entry, result) else { continue };
        let common = json!({
            "rulekeep.run.id": header.run_id,
            "rulekeep.step": entry.step,
            "gen_ai.agent.name": entry.agent.name,
            "gen_ai.agent.id": entry.agent.id,
        });
        for more in
            [Some(common), decision(entry).map(verdict), content.then_some(words)].into_iter().flatten()
        {
            more.as_object().into_iter().flatten().for_each(|(key, value)| values[key] = value.clone());
        }
        let fault = decision(entry).and_then(|_| fault(broken_at(Some(entry.step))));
        spans.push(span(
            &index.to_string(),
            name,
            (time(entry), time(result.unwrap_or(entry))),
            values,
            fault,
        ));
    }
    spans
}

/// A span's name, its attributes, and those that hold people's words.
fn describe(entry: &Entry, result: Option<&Entry>) -> Option<(String, Value, Value)> {
    Some(match &entry.event {
        Event::Call { id, tool, input, told, .. } => {
            let (ok, output) = match result.map(|it| &it.event) {
                Some(Event::Result { ok, output, .. }) => (*ok, Some(output)),
                _ => (None, None),
            };
            (
                format!("execute_tool {tool}"),
                json!({ "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": id, "rulekeep.call.ok": ok }),
                json!({ "gen_ai.tool.call.arguments": input.to_string(), "gen_ai.tool.call.result": output, "rulekeep.told": told }),
            )
        }
        Event::Reply { text, held, told, .. } => (
            "reply".into(),
            json!({ "rulekeep.held": held }),
            json!({ "rulekeep.text": text, "rulekeep.told": told }),
        ),
        Event::Observed { call, told, .. } => {
            ("observed".into(), json!({ "gen_ai.tool.call.id": call }), json!({ "rulekeep.told": told }))
        }
        Event::Handoff { boundary, sent, received } => (
            "handoff".into(),
            json!({ "rulekeep.boundary": boundary }),
            json!({ "rulekeep.sent": sent, "rulekeep.received": received }),
        ),
        Event::Pin { boundary, rules, text } => (
            "pin".into(),
            json!({ "rulekeep.boundary": boundary, "rulekeep.rules": rules }),
            json!({ "rulekeep.text": text }),
        ),
        Event::Prompt { text, human } => {
            ("prompt".into(), json!({ "rulekeep.human": human }), json!({ "rulekeep.text": text }))
        }
        Event::Settled { paths, how } => {
            ("settled".into(), json!({ "rulekeep.paths": paths, "rulekeep.how": how }), Value::Null)
        }
        _ => return None,
    })
}

fn verdict(decision: &Decision) -> Value {
    let objections = || decision.verdict.findings.iter().filter(|finding| objects(finding));
    json!({
        "rulekeep.verdict": decision.verdict.level.name(),
        "rulekeep.enforced": !decision.unenforced,
        "rulekeep.policy": decision.policy,
        "rulekeep.rules": std::collections::BTreeSet::from_iter(objections().map(|it| &it.rule)),
        "rulekeep.paths": Vec::from_iter(objections().filter_map(|it| it.path.as_ref()).take(100)),
    })
}

/// The fields of a JSON object, without those that are null or empty lists.
fn attributes(values: Value) -> Vec<Attribute> {
    let fields = values.as_object().into_iter().flatten();
    fields.filter_map(|(key, value)| Some(Attribute { key: key.clone(), value: any_value(value)? })).collect()
}

fn any_value(value: &Value) -> Option<AnyValue> {
    let held = match value {
        Value::Bool(flag) => Held::Flag(*flag),
        Value::Number(number) => Held::Number(number.as_i64()?),
        Value::String(text) => Held::Text(text::shorten(text, LONGEST_TEXT)),
        Value::Array(items) if !items.is_empty() => {
            Held::List(List { values: items.iter().filter_map(any_value).collect() })
        }
        _ => return None,
    };
    Some(AnyValue { value: Some(held) })
}
