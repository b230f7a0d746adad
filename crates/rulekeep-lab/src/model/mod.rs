//! What stands behind a run's proxy: the model, with a meter, a tape for forks, and patience for rate limits.

mod meter;
mod remote;
mod scripted;
mod tape;

use std::sync::Mutex;

use bytes::Bytes;
use rulekeep_proxy::http::{HeaderValue, Request, Response, header};

pub(crate) use self::meter::{Purse, Usage};
use self::remote::Remote;
use self::scripted::Scripted;
pub(crate) use self::tape::Tape;
use crate::experiment::{Experiment, Trial};
use crate::{Error, Result, fingerprint, lock};

enum Source {
    Scripted(Box<Scripted>),
    Remote(Box<Remote>),
}

/// The model as one run sees it.
pub(crate) struct Model {
    source: Source,
    purse: Purse,
    pub tape: Mutex<Tape>,
    pub log: Mutex<Log>,
}

/// What a run's requests came to.
#[derive(Debug, Default)]
pub(crate) struct Log {
    /// Replayed requests count too, so that a run's figures do not depend on which arm came first.
    pub usage: Usage,
    pub requests: u32,
    /// The names that the server gave for its model.
    pub served: std::collections::BTreeSet<String>,
    /// Why the last request failed.
    pub failure: Option<String>,
    /// Why the sweep must stop.
    pub stop: Option<Error>,
}

impl Model {
    pub fn new(experiment: &Experiment, trial: &Trial, purse: Purse, tape: Tape) -> Result<Self> {
        let source = match &experiment.settings.model.url {
            Some(url) => {
                Source::Remote(Box::new(Remote::new(url, experiment.settings.model.key_env.as_deref())?))
            }
            // Every arm of a repeat draws the same numbers, so only the treatment differs.
            None => {
                let seed = fingerprint(&(experiment.conditions.seed, &trial.task.id, trial.repeat));
                Source::Scripted(Box::new(Scripted { task: trial.task.clone(), seed }))
            }
        };
        Ok(Self { source, purse, tape: Mutex::new(tape), log: Mutex::default() })
    }

    pub fn answer(&self, request: &Request<Bytes>) -> Result<Response<Bytes>, rulekeep_proxy::Error> {
        if let Some(stop) = &lock(&self.log).stop {
            return Err(rulekeep_proxy::Error::Upstream(stop.to_string()));
        }
        let replayed = lock(&self.tape).replay();
        let outcome = replayed.map_or_else(|| self.ask(request), |body| Ok(reply("application/json", body)));
        let mut log = lock(&self.log);
        let response =
            outcome.map_err(|error| rulekeep_proxy::Error::Upstream(log.stop.insert(error).to_string()))?;
        log.failure = (!response.status().is_success()).then(|| remote::describe(&response));
        if log.failure.is_none() {
            let (usage, served) = meter::read(request.body(), response.body());
            log.usage += usage;
            log.requests += 1;
            log.served.extend(served);
        }
        Ok(response)
    }

    fn ask(&self, request: &Request<Bytes>) -> Result<Response<Bytes>> {
        self.purse.afford(request.body())?;
        let response = match &self.source {
            Source::Scripted(model) => model.answer(request)?,
            Source::Remote(model) => model.answer(request)?,
        };
        if response.status().is_success() {
            self.purse.pay(meter::read(request.body(), response.body()).0)?;
            lock(&self.tape).record(response.body());
        }
        Ok(response)
    }
}

fn reply(content_type: &'static str, body: String) -> Response<Bytes> {
    let mut response = Response::new(body.into());
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(content_type));
    response
}
