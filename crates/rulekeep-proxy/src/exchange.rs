//! One model request, through as many attempts as its refusals take.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Frame;
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Response, StatusCode};
use tokio::sync::{Semaphore, mpsc};

use crate::relay::{Flow, Relay, sse};
use crate::server::strip_hop_headers;
use crate::talk::{Names, Outcome, Talks, Visit};
use crate::upstream::{Body, BoxError, Failure, Link, SIZE_LIMIT, collect, next_chunk, whole};
use crate::wire::{Dialect, Request, Turn, parse_json};

/// While a long call is held, the client hears a comment this often, so that it does not give up.
const KEEP_ALIVE: Duration = Duration::from_secs(5);

/// What all connections have in common.
pub(crate) struct Shared {
    pub talks: Arc<Talks>,
    pub link: Link,
    pub patience: Duration,
    pub run: Option<String>,
    /// The gate takes the repository's lock, so requests queue here and not in a thread each.
    pub judges: Semaphore,
    /// Has one more owner for each request in progress.
    pub requests: Arc<()>,
}

impl Shared {
    async fn with_gate<T>(&self, work: impl FnOnce() -> T) -> T {
        let _permit = self.judges.acquire().await;
        // Handing the thread's other work over costs as much as a verdict, and a lone request holds nobody up.
        if Arc::strong_count(&self.requests) <= 2 { work() } else { tokio::task::block_in_place(work) }
    }
}

struct Exchange {
    shared: Arc<Shared>,
    head: Parts,
    visit: Visit,
    _in_progress: Arc<()>,
}

pub(crate) fn error_response(dialect: &dyn Dialect, status: StatusCode, message: &str) -> Response<Body> {
    let mut response =
        Response::new(whole(dialect.error(&format!("rulekeep proxy: {message}")).to_string().into()));
    *response.status_mut() = status;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

pub(crate) fn failed(dialect: &dyn Dialect, failure: &Failure) -> Response<Body> {
    let stalled = matches!(failure, Failure::Stalled(_));
    let status = if stalled { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::BAD_GATEWAY };
    error_response(dialect, status, &failure.to_string())
}

fn is_compressed(headers: &header::HeaderMap) -> bool {
    headers.get(header::CONTENT_ENCODING).is_some_and(|encoding| encoding != "identity")
}

pub(crate) async fn serve(
    shared: Arc<Shared>,
    dialect: &'static dyn Dialect,
    mut head: Parts,
    body: Bytes,
    names: &Names,
) -> Response<Body> {
    if is_compressed(&head.headers) {
        let message = "a compressed request cannot be read: turn request compression off in the client";
        return error_response(dialect, StatusCode::UNSUPPORTED_MEDIA_TYPE, message);
    }
    let request = match Request::parse(dialect, &body) {
        Ok(request) if request.get("background") == true && request.offers_tools() => {
            let message = "the calls of a background response cannot be judged: leave `background` out";
            return error_response(dialect, StatusCode::BAD_REQUEST, message);
        }
        Ok(request) => request,
        Err(error) => {
            return error_response(
                dialect,
                StatusCode::BAD_REQUEST,
                &format!("cannot read the request: {error}"),
            );
        }
    };
    head.headers.insert(header::ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    let in_progress = shared.requests.clone();
    let visit = shared.with_gate(|| shared.talks.hear(request, names)).await;
    Exchange { shared, head, visit, _in_progress: in_progress }
        .answer()
        .await
        .unwrap_or_else(|failure| failed(dialect, &failure))
}

impl Exchange {
    async fn send(&mut self) -> Result<Response<Body>, Failure> {
        let request = hyper::Request::from_parts(self.head.clone(), self.visit.request.to_bytes());
        let mut response = self.shared.link.send(request, self.shared.patience).await?;
        strip_hop_headers(response.headers_mut());
        // A client that followed a redirect would leave the proxy behind.
        if response.status().is_redirection() {
            let status = response.status();
            return Err(Failure::Broken(format!(
                "the upstream answered {status}: give its final URL as the upstream"
            )));
        }
        if response.status().is_success() && is_compressed(response.headers()) {
            return Err(Failure::Broken(
                "the upstream compressed its answer although it was asked not to".into(),
            ));
        }
        Ok(response)
    }

    async fn settle(&mut self, turn: &Turn, streamed: bool) -> Outcome {
        let outcome = self.shared.with_gate(|| self.visit.settle(turn, streamed)).await;
        // A retry is another request, and must not be answered from the memory of the first.
        self.head.headers.remove("idempotency-key");
        outcome
    }

    async fn answer(mut self) -> Result<Response<Body>, Failure> {
        let dialect = self.visit.request.dialect;
        loop {
            let (mut head, mut body) = self.send().await?.into_parts();
            if !head.status.is_success() {
                return Ok(Response::from_parts(head, body));
            }
            head.headers.remove(header::CONTENT_LENGTH);
            let is = |kind| {
                head.headers
                    .get(header::CONTENT_TYPE)
                    .is_some_and(|given| given.to_str().is_ok_and(|given| given.contains(kind)))
            };
            if is("event-stream") || self.visit.request.get("stream") == true && !is("json") {
                let (sender, receiver) = mpsc::channel(16);
                tokio::spawn(self.stream(body, sender));
                return Ok(Response::from_parts(head, Streamed(receiver).boxed_unsync()));
            }
            let bytes = collect(&mut body, self.shared.patience).await?;
            let mut reply = parse_json(&bytes)
                .map_err(|error| Failure::Broken(format!("the upstream's answer is not JSON: {error}")))?;
            // Without a place for calls it is an error of the upstream's own, sent with a good status.
            let Some(turn) = dialect.turn(&reply) else {
                return Ok(Response::from_parts(head, whole(bytes)));
            };
            match self.settle(&turn, false).await {
                Outcome::Retry => {}
                Outcome::Release(release) if release.is_whole() => {
                    return Ok(Response::from_parts(head, whole(bytes)));
                }
                Outcome::Release(release) => {
                    dialect.amend(&mut reply, &release);
                    return Ok(Response::from_parts(head, whole(reply.to_string().into())));
                }
            }
        }
    }

    async fn stream(mut self, body: Body, client: mpsc::Sender<Bytes>) {
        let relay = self.visit.request.dialect.relay();
        let mut outlet = Outlet { relay, client, out: Vec::new(), last_sent: Instant::now() };
        if let Err(failure) = self.relay_attempts(body, &mut outlet).await {
            outlet.relay.fail(&format!("rulekeep proxy: {failure}"), &mut outlet.out);
        }
        // The client may come back the moment it has the end, and must find its thread waiting.
        drop(self);
        outlet.flush().await;
    }

    async fn relay_attempts(&mut self, mut body: Body, outlet: &mut Outlet) -> Result<(), Failure> {
        let patience = self.shared.patience;
        loop {
            let Some(turn) = outlet.relay_attempt(&mut body, patience).await? else { return Ok(()) };
            // Only a body that is read to its end leaves its connection for the next request.
            tokio::spawn(async move { collect(&mut body, KEEP_ALIVE).await });
            match self.settle(&turn, true).await {
                Outcome::Retry => outlet.relay.restart(&mut outlet.out),
                Outcome::Release(release) => {
                    outlet.relay.release(&release, &mut outlet.out);
                    return Ok(());
                }
            }
            outlet.flush().await;
            let head;
            (head, body) = self.send().await?.into_parts();
            if !head.status.is_success() {
                let error = collect(&mut body, patience).await?;
                let (status, error) = (head.status, String::from_utf8_lossy(&error));
                return Err(Failure::Broken(format!(
                    "asked again after a refusal, the upstream answered {status}: {error}"
                )));
            }
        }
    }
}

/// The client's end of a streamed reply.
struct Outlet {
    relay: Box<dyn Relay>,
    client: mpsc::Sender<Bytes>,
    out: Vec<u8>,
    last_sent: Instant,
}

impl Outlet {
    async fn flush(&mut self) {
        if self.out.is_empty() && self.last_sent.elapsed() >= KEEP_ALIVE {
            self.out.extend_from_slice(b": rulekeep\n\n");
        }
        if !self.out.is_empty() {
            // A client that has left is noticed at the next chunk.
            let _ = self.client.send(std::mem::take(&mut self.out).into()).await;
            self.last_sent = Instant::now();
        }
    }

    /// Relays one attempt. `None` when there is nothing to judge: the client left, or has the upstream's own error.
    async fn relay_attempt(&mut self, body: &mut Body, patience: Duration) -> Result<Option<Turn>, Failure> {
        let mut reader = sse::Reader::default();
        let (mut flow, mut size) = (Flow::More, 0);
        while flow == Flow::More && !self.client.is_closed() {
            let chunk = next_chunk(body, patience).await?;
            match &chunk {
                Some(chunk) => reader.push(chunk),
                None => reader.end(),
            }
            size += chunk.as_ref().map_or(0, Bytes::len);
            if size > SIZE_LIMIT {
                return Err(Failure::Broken(format!(
                    "the upstream's stream is over {} MB",
                    SIZE_LIMIT >> 20
                )));
            }
            while let Some(event) = (flow == Flow::More).then(|| reader.next_event()).flatten() {
                flow = self.feed(&event)?;
            }
            if chunk.is_none() && flow == Flow::More {
                flow = Flow::Done;
            }
            self.flush().await;
        }
        if flow != Flow::Done || self.client.is_closed() {
            return Ok(None);
        }
        self.relay
            .turn()
            .map(Some)
            .ok_or_else(|| Failure::Broken("the upstream's stream ended before the reply did".into()))
    }

    fn feed(&mut self, event: &sse::Event) -> Result<Flow, Failure> {
        Ok(match event.data.trim_ascii() {
            [] if event.raw.starts_with(b":") || event.raw.starts_with(b"event") => {
                self.out.extend_from_slice(&event.raw);
                Flow::More
            }
            [] => Flow::More,
            b"[DONE]" => {
                self.relay.done();
                Flow::Done
            }
            data => {
                let unreadable =
                    |error| Failure::Broken(format!("the upstream sent an event that is not JSON: {error}"));
                self.relay.feed(event, parse_json(data).map_err(unreadable)?, &mut self.out)
            }
        })
    }
}

struct Streamed(mpsc::Receiver<Bytes>);

impl hyper::body::Body for Streamed {
    type Data = Bytes;
    type Error = BoxError;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, BoxError>>> {
        self.0.poll_recv(context).map(|bytes| bytes.map(|bytes| Ok(Frame::data(bytes))))
    }
}
