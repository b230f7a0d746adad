//! The model's side: where requests go, and how.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use bytes::Bytes;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full};
use hyper::{Request, Response, Uri, header};
use hyper_rustls::{ConfigBuilderExt, HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::client::legacy::connect::proxy::Tunnel;
use hyper_util::client::proxy::matcher::Matcher;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use tokio::net::TcpStream;
use tower_service::Service;

use crate::Error;

pub(crate) type BoxError = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Body = UnsyncBoxBody<Bytes, BoxError>;

/// The most bytes of one request or reply that are kept in memory.
pub(crate) const SIZE_LIMIT: usize = 512 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Shorter than the five seconds after which Node and uvicorn close an idle connection under a request.
const POOL_IDLE: Duration = Duration::from_secs(4);

/// Answers a whole request at once, in the same process. It may block.
pub type Responder = Arc<dyn Fn(Request<Bytes>) -> Result<Response<Bytes>, Error> + Send + Sync>;

/// What stands behind the proxy.
#[derive(Clone)]
pub enum Upstream {
    /// A server.
    Remote(BaseUrl),
    /// A function.
    Local(Responder),
}

/// A model API's base URL, as an SDK takes it.
#[derive(Clone, Debug)]
pub struct BaseUrl(Uri);

impl std::str::FromStr for BaseUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let shape = || Error::Url("must look like https://api.openai.com/v1");
        let url: Uri = text.trim().parse().map_err(|_| shape())?;
        match (url.scheme_str(), url.authority()) {
            (_, Some(authority)) if authority.as_str().contains('@') => {
                Err(Error::Url("may not hold a password: let the client send its key"))
            }
            (Some("http" | "https"), Some(_)) => Ok(Self(url)),
            _ => Err(shape()),
        }
    }
}

/// Leaves out the query, which may hold a key.
impl std::fmt::Display for BaseUrl {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}{}", self.origin(), self.0.path().trim_end_matches('/'))
    }
}

impl BaseUrl {
    fn origin(&self) -> String {
        let authority = self.0.authority().map(|authority| authority.as_str());
        format!("{}://{}", self.0.scheme_str().unwrap_or_default(), authority.unwrap_or_default())
    }

    /// Where a request to the proxy goes. Either side may spell the API's version, or both.
    fn join(&self, asked: &Uri) -> String {
        let (base, path) = (self.0.path().trim_end_matches('/'), asked.path());
        let is_version = |name: &str| {
            name.strip_prefix('v').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
        };
        let under = |prefix: &str| path.strip_prefix(prefix).filter(|rest| rest.starts_with('/'));
        // A gateway's own version may come before the provider's name, as in /v1/account/anthropic.
        let versioned = base.rsplit('/').next().is_some_and(is_version)
            || base.split('/').any(is_version) && !path.contains("/messages");
        let rest = under(base).or_else(|| under("/v1").filter(|_| versioned)).unwrap_or(path);
        let query = [self.0.query(), asked.query()].into_iter().flatten().collect::<Vec<_>>().join("&");
        format!("{}{base}{rest}{}{query}", self.origin(), if query.is_empty() { "" } else { "?" })
    }
}

/// An [`Upstream`] that is ready for requests.
pub(crate) enum Link {
    Remote(BaseUrl, Box<hyper_util::client::legacy::Client<HttpsConnector<Dialer>, Full<Bytes>>>),
    Local(Responder),
}

impl Link {
    pub fn open(upstream: Upstream) -> Result<Self, Error> {
        let url = match upstream {
            Upstream::Local(responder) => return Ok(Self::Local(responder)),
            Upstream::Remote(url) => url,
        };
        let secure = url.0.scheme_str() == Some("https");
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        let dialer = match Matcher::from_env().intercept(&url.0).filter(|_| secure) {
            None => Dialer::Direct(tcp),
            Some(proxy) => {
                let tunnel = Tunnel::new(proxy.uri().clone(), tcp);
                Dialer::Tunnel(Box::new(
                    proxy.basic_auth().cloned().into_iter().fold(tunnel, Tunnel::with_auth),
                ))
            }
        };
        #[allow(
            deprecated,
            reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone"
        )]
        let provider = rustls::crypto::ring::default_provider();
        let tls = rustls::ClientConfig::builder_with_provider(Arc::new(provider));
        let tls = tls.with_safe_default_protocol_versions().map_err(std::io::Error::other)?;
        let tls = if secure {
            tls.with_native_roots().map_err(Error::Certificates)?
        } else {
            tls.with_root_certificates(rustls::RootCertStore::empty())
        };
        let tls = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth());
        let client = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_idle_timeout(POOL_IDLE)
            .pool_timer(TokioTimer::new())
            .build(tls.https_or_http().enable_http1().wrap_connector(dialer));
        Ok(Self::Remote(url, Box::new(client)))
    }

    /// Sends a request, and waits at most `patience` for the head of its answer.
    pub async fn send(
        &self,
        mut request: Request<Bytes>,
        patience: Duration,
    ) -> Result<Response<Body>, Failure> {
        match self {
            Self::Local(responder) => {
                let response = tokio::task::block_in_place(|| responder(request));
                Ok(response.map_err(|error| Failure::Broken(error.to_string()))?.map(whole))
            }
            Self::Remote(url, client) => {
                *request.uri_mut() =
                    url.join(request.uri()).parse().map_err(|error| Failure::broken(&error))?;
                request.headers_mut().remove(header::HOST);
                let sent = tokio::time::timeout(patience, client.request(request.map(Full::new))).await;
                let unreachable =
                    |error| Failure::Broken(format!("no answer from {url}: {}", causes(&error)));
                let response = sent.map_err(|_| Failure::Stalled(patience))?.map_err(unreachable)?;
                Ok(response.map(|body| body.map_err(BoxError::from).boxed_unsync()))
            }
        }
    }
}

/// Opens connections, through the web proxy of `HTTPS_PROXY` where there is one.
#[derive(Clone)]
pub(crate) enum Dialer {
    Direct(HttpConnector),
    Tunnel(Box<Tunnel<HttpConnector>>),
}

impl Service<Uri> for Dialer {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = Pin<Box<dyn Future<Output = Result<Self::Response, BoxError>> + Send>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, target: Uri) -> Self::Future {
        async fn dial<S: Service<Uri, Error: Into<BoxError>>>(
            mut by: S,
            target: Uri,
        ) -> Result<S::Response, BoxError> {
            poll_fn(|context| by.poll_ready(context)).await.map_err(Into::into)?;
            by.call(target).await.map_err(Into::into)
        }
        match self.clone() {
            Self::Direct(tcp) => Box::pin(dial(tcp, target)),
            Self::Tunnel(tunnel) => Box::pin(dial(*tunnel, target)),
        }
    }
}

/// Why an upstream gave no whole answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the upstream sent nothing for {0:?}")]
    Stalled(Duration),
    #[error("{0}")]
    Broken(String),
}

impl Failure {
    fn broken(error: &dyn std::error::Error) -> Self {
        Self::Broken(format!("the upstream's answer broke off: {}", causes(error)))
    }
}

fn causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| error.source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub(crate) fn whole(bytes: Bytes) -> Body {
    Full::new(bytes).map_err(BoxError::from).boxed_unsync()
}

/// A body's next bytes; `None` at its end.
pub(crate) async fn next_chunk(body: &mut Body, patience: Duration) -> Result<Option<Bytes>, Failure> {
    match tokio::time::timeout(patience, body.frame()).await.map_err(|_| Failure::Stalled(patience))? {
        Some(frame) => {
            Ok(Some(frame.map_err(|error| Failure::broken(&*error))?.into_data().unwrap_or_default()))
        }
        None => Ok(None),
    }
}

pub(crate) async fn collect(body: &mut Body, patience: Duration) -> Result<Bytes, Failure> {
    let mut bytes = Vec::new();
    while let Some(chunk) = next_chunk(body, patience).await? {
        bytes.extend_from_slice(&chunk);
        if bytes.len() > SIZE_LIMIT {
            return Err(Failure::Broken(format!("the upstream's answer is over {} MB", SIZE_LIMIT >> 20)));
        }
    }
    Ok(bytes.into())
}

/// A blocking client of one model API.
pub struct Client {
    link: Link,
    patience: Duration,
    runtime: Option<tokio::runtime::Runtime>,
}

impl Client {
    /// `patience` is how long the server may stay silent.
    pub fn new(url: BaseUrl, patience: Duration) -> Result<Self, Error> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self { link: Link::open(Upstream::Remote(url))?, patience, runtime: Some(runtime) })
    }

    /// Sends a request whose URI is a path under the base URL, and reads all of the answer.
    pub fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Error> {
        let exchange = async {
            let (head, mut body) = self.link.send(request, self.patience).await?.into_parts();
            Ok(Response::from_parts(head, collect(&mut body, self.patience).await?))
        };
        let closed = || Err(Failure::Broken("the client is closed".into()));
        let answer = self.runtime.as_ref().map_or_else(closed, |runtime| runtime.block_on(exchange));
        answer.map_err(|failure| Error::Upstream(failure.to_string()))
    }
}

/// A [`Responder`] may own a client, and be dropped where blocking is not allowed.
impl Drop for Client {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_is_spelled_once() {
        let cases = [
            ("https://h", "/v1/messages?beta=true", "https://h/v1/messages?beta=true"),
            ("https://h/v1/", "/v1/responses", "https://h/v1/responses"),
            ("https://h/v1", "/responses", "https://h/v1/responses"),
            ("https://h/api/v1", "/v1/responses", "https://h/api/v1/responses"),
            ("https://h/api/v1", "/api/v1/responses", "https://h/api/v1/responses"),
            ("https://h/v1beta/openai", "/v1/responses", "https://h/v1beta/openai/responses"),
            ("https://h/v1/team/anthropic", "/v1/messages", "https://h/v1/team/anthropic/v1/messages"),
            ("http://h:1/vendor?a=1", "/v1/models?b=2", "http://h:1/vendor/v1/models?a=1&b=2"),
        ];
        for (base, asked, expected) in cases {
            assert_eq!(base.parse::<BaseUrl>().unwrap().join(&asked.parse().unwrap()), expected);
        }
    }

    #[test]
    fn a_key_in_the_url_is_never_shown() {
        let refusal = "https://me:secret@h/v1".parse::<BaseUrl>().unwrap_err().to_string();
        assert_eq!(refusal, "the upstream URL may not hold a password: let the client send its key");
        assert_eq!("https://h/v1?key=secret".parse::<BaseUrl>().unwrap().to_string(), "https://h/v1");
        assert!("api.example:443".parse::<BaseUrl>().is_err());
    }
}
