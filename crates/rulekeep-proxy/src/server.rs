//! The client's side: listening, routing and shutting down.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;
use hyper::header::{self, HeaderMap};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use crate::exchange::{self, Shared, error_response};
use crate::talk::{AGENT_HEADER, Names, RUN_HEADER, Talks};
use crate::upstream::{Body, Link, SIZE_LIMIT};
use crate::wire::{self, Chat};
use crate::{Error, Gate, Upstream};

/// Connections that may wait to be accepted; hundreds of agents can start at once.
const BACKLOG: u32 = 4096;
/// Endpoints whose replies can hold tool calls in a form that the proxy does not read.
const UNJUDGED: &[&str] =
    &["/batches", "/threads", "/completions", "enerateContent", "/api/chat", "/converse", "/invoke"];

/// How a proxy is set up.
pub struct Config {
    /// `HOST:PORT`; port 0 picks a free one.
    pub listen: String,
    /// What answers the requests.
    pub upstream: Upstream,
    /// The folder that the agent works in.
    pub cwd: PathBuf,
    /// How often the model may try again after a refusal, within one request.
    pub retries: usize,
    /// How long the upstream may stay silent.
    pub patience: Duration,
    /// Puts every request into the run of this name.
    pub run: Option<String>,
}

/// A running proxy.
pub struct Proxy {
    address: SocketAddr,
    talks: Arc<Talks>,
    runtime: Runtime,
}

impl Proxy {
    /// Listens, and serves in the background.
    pub fn start(config: Config, gate: Arc<dyn Gate>) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().build()?;
        let listening = runtime.block_on(listen(&config.listen));
        let listener = listening.map_err(|source| Error::Listen { address: config.listen, source })?;
        let address = listener.local_addr()?;
        let talks = Arc::new(Talks::new(gate, config.cwd, config.retries));
        let shared = Shared {
            talks: talks.clone(),
            link: Link::open(config.upstream)?,
            patience: config.patience,
            run: config.run,
            judges: Semaphore::new(2),
            requests: Arc::default(),
        };
        runtime.spawn(accept(listener, Arc::new(shared)));
        Ok(Self { address, talks, runtime })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Waits until the process is interrupted or asked to end. `ready` is called once either would be heard.
    pub fn wait_for_signal(&self, ready: impl FnOnce()) -> Result<(), Error> {
        Ok(self.runtime.block_on(signal(ready))?)
    }

    /// Stops serving, and closes the journals of runs that were cut off.
    pub fn stop(self) {
        self.runtime.shutdown_timeout(Duration::from_secs(2));
        self.talks.close();
    }
}

#[cfg(unix)]
async fn signal(ready: impl FnOnce()) -> std::io::Result<()> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
    ready();
    std::future::poll_fn(|context| {
        let heard = signals.iter_mut().any(|signal| signal.poll_recv(context).is_ready());
        if heard { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await
}

#[cfg(not(unix))]
async fn signal(ready: impl FnOnce()) -> std::io::Result<()> {
    ready();
    tokio::signal::ctrl_c().await
}

async fn listen(address: &str) -> std::io::Result<TcpListener> {
    // `localhost` may name both families, and clients' base URLs mostly say 127.0.0.1.
    let found = tokio::net::lookup_host(address).await?.min_by_key(SocketAddr::is_ipv6);
    let address = found.ok_or(std::io::ErrorKind::AddrNotAvailable)?;
    let socket = if address.is_ipv6() { TcpSocket::new_v6() } else { TcpSocket::new_v4() }?;
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => {
                // Without it a token can wait for the one after it. The connection works either way.
                let _ = stream.set_nodelay(true);
                let shared = shared.clone();
                let service = service_fn(move |request| route(shared.clone(), request));
                tokio::spawn(http1::Builder::new().serve_connection(TokioIo::new(stream), service));
            }
            Err(error) => {
                shared.talks.report(&format!("Cannot accept a connection: {error}"));
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
    }
}

async fn route(shared: Arc<Shared>, request: Request<Incoming>) -> Result<Response<Body>, Infallible> {
    let (mut head, body) = request.into_parts();
    let path = head.uri.path().to_owned();
    let dialect = wire::at_path(&path).filter(|_| head.method == Method::POST);
    let fail = |status, message: &str| Ok(error_response(dialect.unwrap_or(&Chat), status, message));
    if head.method == Method::CONNECT {
        return fail(
            StatusCode::METHOD_NOT_ALLOWED,
            "give this address as the model's base URL, not as HTTPS_PROXY",
        );
    }
    if head.headers.get(header::UPGRADE).is_some_and(|to| to.as_bytes().eq_ignore_ascii_case(b"websocket")) {
        return fail(
            StatusCode::UPGRADE_REQUIRED,
            "calls over a WebSocket cannot be judged: use the HTTP transport",
        );
    }
    let Ok(body) = Limited::new(body, SIZE_LIMIT).collect().await else {
        return fail(
            StatusCode::PAYLOAD_TOO_LARGE,
            &format!("the request broke off, or is over {} MB", SIZE_LIMIT >> 20),
        );
    };
    let mut named = |name| {
        let value = head.headers.remove(name).filter(|value| !value.is_empty());
        value.map(|value| String::from_utf8_lossy(value.as_bytes()).into_owned())
    };
    let (run, agent) = (named(RUN_HEADER), named(AGENT_HEADER));
    let names = Names { run: shared.run.clone().or(run), agent };
    strip_hop_headers(&mut head.headers);
    head.headers.remove(header::CONTENT_LENGTH);
    head.headers.remove(header::EXPECT);

    if let Some(dialect) = dialect {
        return Ok(exchange::serve(shared, dialect, head, body.to_bytes(), &names).await);
    }
    if head.method == Method::POST && UNJUDGED.iter().any(|part| path.contains(part)) {
        shared.talks.report(&format!(
            "Requests to {path} are passed on as they are: no rule is pinned or enforced there."
        ));
    }
    match shared.link.send(Request::from_parts(head, body.to_bytes()), shared.patience).await {
        Ok(mut response) => {
            strip_hop_headers(response.headers_mut());
            Ok(response)
        }
        Err(failure) => Ok(exchange::failed(&Chat, &failure)),
    }
}

/// Removes the headers that describe one connection rather than the message.
pub(crate) fn strip_hop_headers(headers: &mut HeaderMap) {
    let listed = headers.remove(header::CONNECTION);
    let listed = listed.as_ref().and_then(|value| value.to_str().ok()).unwrap_or_default().split(',');
    for name in listed.chain([
        "keep-alive",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    ]) {
        headers.remove(name.trim());
    }
}
