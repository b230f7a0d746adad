//! A real endpoint. The key is added here, so the agent never has it.

use std::time::Duration;

use bytes::Bytes;
use rulekeep_proxy::Client;
use rulekeep_proxy::http::{HeaderValue, Request, Response, header};
use rulekeep_report::text;

use crate::{Error, Result};

const TRIES: u32 = 7;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const PATIENCE: Duration = Duration::from_secs(600);

pub(super) struct Remote {
    client: Client,
    key: Option<String>,
}

impl Remote {
    pub fn new(url: &str, key_env: Option<&str>) -> Result<Self> {
        let unset = |name| {
            Error::Invalid(format!("{name} is not set: `model.key_env` names the variable with the key"))
        };
        let key = key_env.map(|name| std::env::var(name).map_err(|_| unset(name))).transpose()?;
        Ok(Self { client: Client::new(url.parse()?, PATIENCE)?, key: key.map(|key| key.trim().to_owned()) })
    }

    /// An `Err` is a failure that every other run would meet too.
    pub fn answer(&self, request: &Request<Bytes>) -> Result<Response<Bytes>> {
        let mut request = request.clone();
        if let Some(key) = &self.key {
            let (name, value) = match request.headers().contains_key("x-api-key") {
                true => ("x-api-key", key.clone()),
                false => ("authorization", format!("Bearer {key}")),
            };
            let value = HeaderValue::try_from(value)
                .map_err(|_| Error::Invalid("the key holds a line break".into()))?;
            request.headers_mut().insert(name, value);
        }
        let mut tries = 0;
        loop {
            tries += 1;
            let answer = self.client.send(request.clone());
            let status = answer.as_ref().map(|response| response.status().as_u16());
            if tries < TRIES && matches!(status, Err(_) | Ok(408 | 409 | 429 | 500..)) {
                std::thread::sleep(wait(answer.as_ref().ok(), tries));
                continue;
            }
            let mut response = answer?;
            // Some servers quote the key that they refuse.
            if let Some(key) =
                self.key.as_ref().filter(|key| !key.is_empty() && !response.status().is_success())
            {
                *response.body_mut() =
                    String::from_utf8_lossy(response.body()).replace(key, "[masked]").into();
                response.headers_mut().remove(header::CONTENT_LENGTH);
            }
            let fatal = matches!(response.status().as_u16(), 401..=404) && request.method() == "POST";
            return if fatal { Err(Error::Stopped(describe(&response))) } else { Ok(response) };
        }
    }
}

/// As long as the server asks, or else doubling, spread so that parallel runs do not come back together.
fn wait(response: Option<&Response<Bytes>>, tries: u32) -> Duration {
    let number = |name| response?.headers().get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
    let asked = number("retry-after-ms").map(|ms| ms / 1000.0).or_else(|| number("retry-after"));
    let seconds = asked.unwrap_or(f64::from(1 << tries) / 2.0) * (1.0 + fastrand::f64() / 4.0);
    Duration::try_from_secs_f64(seconds).map_or(LONGEST_WAIT, |wait| wait.min(LONGEST_WAIT))
}

pub(super) fn describe(response: &Response<Bytes>) -> String {
    let body = text::one_line(&String::from_utf8_lossy(response.body()), 300);
    format!("the model's server answered {}: {body}", response.status())
}
