//! An OTLP/HTTP receiver, set up as OpenTelemetry's environment variables say.

use std::time::Duration;

use anyhow::{Context, anyhow, bail};
use rulekeep_proxy::http::{Request, StatusCode, Uri, header};
use rulekeep_proxy::{BaseUrl, Client};
use rulekeep_report::export::otlp::{Batch, rejection};
use rulekeep_report::text::one_line;

const TRACES_PATH: &str = "/v1/traces";
const ATTEMPTS: u32 = 4;
const LONGEST_WAIT: Duration = Duration::from_secs(30);

pub struct Collector {
    /// Its address, without the query, which may hold a key.
    pub name: String,
    client: Client,
    target: String,
    headers: Vec<(String, String)>,
    json: bool,
}

impl Collector {
    pub fn open(given: Option<String>) -> anyhow::Result<Self> {
        // The variable for traces alone is the whole address; the others are a base.
        let whole = variable("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT").filter(|_| given.is_none());
        let is_whole = whole.is_some();
        let address = whole.or(given).or_else(|| variable("OTEL_EXPORTER_OTLP_ENDPOINT"));
        let address = address.context("give --otlp a URL, or set OTEL_EXPORTER_OTLP_ENDPOINT")?;
        let shape = || {
            anyhow!(
                "the collector's address must look like http://localhost:4318; a key goes in OTEL_EXPORTER_OTLP_HEADERS"
            )
        };
        let url: Uri = address.parse().map_err(|_| shape())?;
        let origin =
            format!("{}://{}", url.scheme_str().ok_or_else(shape)?, url.authority().ok_or_else(shape)?);
        let base = url.path().trim_end_matches('/');
        let path = if is_whole || base.ends_with(TRACES_PATH) {
            url.path().into()
        } else {
            format!("{base}{TRACES_PATH}")
        };
        let json = match setting("PROTOCOL").as_deref() {
            None | Some("http/protobuf") => false,
            Some("http/json") => true,
            Some(other) => bail!(
                "the OTLP protocol {other:?} is not supported; use http/protobuf or http/json, usually on port 4318"
            ),
        };
        let patience =
            Duration::from_millis(setting("TIMEOUT").and_then(|text| text.parse().ok()).unwrap_or(10_000));
        Ok(Self {
            client: Client::new(origin.parse::<BaseUrl>().map_err(|_| shape())?, patience)?,
            name: format!("{origin}{path}"),
            target: url.query().map_or(path.clone(), |query| format!("{path}?{query}")),
            headers: pairs(setting("HEADERS")),
            json,
        })
    }

    /// Tries again when the collector says that it is busy.
    pub fn send(&self, batch: &Batch) -> anyhow::Result<()> {
        let (kind, body) = if self.json {
            ("application/json", batch.json().into_bytes())
        } else {
            ("application/x-protobuf", batch.protobuf())
        };
        for attempt in 1.. {
            let request = Request::post(&self.target).header(header::CONTENT_TYPE, kind);
            let request =
                self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
            let request = request
                .body(body.clone().into())
                .context("OTEL_EXPORTER_OTLP_HEADERS must read NAME=VALUE,NAME=VALUE")?;
            let answer = self
                .client
                .send(request)
                .with_context(|| format!("the collector at {} was not reached", self.name))?;
            let busy = [
                StatusCode::TOO_MANY_REQUESTS,
                StatusCode::BAD_GATEWAY,
                StatusCode::SERVICE_UNAVAILABLE,
                StatusCode::GATEWAY_TIMEOUT,
            ];
            let problem = match answer.status() {
                status if busy.contains(&status) && attempt < ATTEMPTS => {
                    let asked = answer
                        .headers()
                        .get(header::RETRY_AFTER)
                        .and_then(|value| value.to_str().ok()?.parse().ok());
                    std::thread::sleep(
                        Duration::from_secs(asked.unwrap_or(1 << (attempt - 1))).min(LONGEST_WAIT),
                    );
                    continue;
                }
                status if status.is_success() => rejection(answer.body()),
                status => Some(format!(
                    "it answered {status} {}",
                    one_line(&String::from_utf8_lossy(answer.body()), 200)
                )),
            };
            return problem.map_or(Ok(()), |problem| {
                Err(anyhow!("the collector at {} did not take the traces: {problem}", self.name))
            });
        }
        Ok(())
    }
}

/// What the environment says of the sender.
pub fn resource() -> Vec<(String, String)> {
    let mut attributes = pairs(variable("OTEL_RESOURCE_ATTRIBUTES"));
    attributes.extend(variable("OTEL_SERVICE_NAME").map(|name| ("service.name".into(), name)));
    attributes
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn setting(name: &str) -> Option<String> {
    variable(&format!("OTEL_EXPORTER_OTLP_TRACES_{name}"))
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{name}")))
}

/// `a=1,b=two%20words`.
fn pairs(list: Option<String>) -> Vec<(String, String)> {
    let decoded =
        |text: &str| percent_encoding::percent_decode_str(text.trim()).decode_utf8_lossy().into_owned();
    let items = list.iter().flat_map(|list| list.split(','));
    items
        .filter_map(|item| item.split_once('='))
        .map(|(name, value)| (decoded(name), decoded(value)))
        .collect()
}
