//! A proxy between any agent and its model. It puts the rules into every request, and judges every tool call
//! before the agent sees it.
//!
//! The proxy only translates: it turns traffic into the gate's [events](rulekeep_gate::event), and the gate's
//! answers back into traffic.

mod exchange;
mod gate;
mod relay;
mod server;
mod talk;
mod tools;
mod upstream;
mod wire;

pub use hyper::http;

pub use self::gate::{Gate, HOST, RepoGate, Workspace};
pub use self::server::{Config, Proxy};
pub use self::talk::{AGENT_HEADER, RUN_HEADER};
pub use self::upstream::{BaseUrl, Client, Responder, Upstream};

/// Why the proxy could not start, or a request could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The upstream's URL is unusable.
    #[error("the upstream URL {0}")]
    Url(&'static str),
    /// No certificate authority was found.
    #[error("cannot load this machine's TLS certificates ({0}): install them, or set SSL_CERT_FILE")]
    Certificates(std::io::Error),
    /// The address is taken, or is none.
    #[error("cannot listen on {address}: {source}")]
    Listen {
        /// As it was given.
        address: String,
        /// The system's reason.
        source: std::io::Error,
    },
    /// Threads or signals could not be set up.
    #[error("cannot start the proxy: {0}")]
    Runtime(#[from] std::io::Error),
    /// The upstream gave no whole answer.
    #[error("{0}")]
    Upstream(String),
}

/// Locks a mutex. What it guards stays usable after a panic elsewhere, so one conversation cannot end the others.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
