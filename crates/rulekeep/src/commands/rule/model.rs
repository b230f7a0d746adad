//! `--model`: a model proposes checks for the sentences that the grammar left.

use std::time::Duration;

use anyhow::{Context as _, bail};
use rulekeep_proxy::http::{Request, header};
use rulekeep_proxy::{BaseUrl, Client};
use rulekeep_words::model::{self, BATCH};
use rulekeep_words::{Context, Proposal};
use serde_json::Value;

use crate::{describe, output};

/// A local model on a laptop can take this long over one batch.
const PATIENCE: Duration = Duration::from_secs(300);

#[derive(clap::Args, Default)]
pub struct ModelFlags {
    /// Let this model propose checks for what is left, in any language. It is sent those sentences
    /// and the names of your top folders, with $OPENAI_API_KEY if that is set
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The model's OpenAI-compatible API, such as http://localhost:11434/v1 [default: $OPENAI_BASE_URL]
    #[arg(long, value_name = "URL", requires = "model", aliases = ["upstream", "endpoint"])]
    base_url: Option<String>,
}

impl ModelFlags {
    /// Adds the model's valid proposals. One with a check replaces the pin of its sentence.
    pub fn complete(
        &self,
        proposals: &mut Vec<Proposal>,
        text: &str,
        context: &Context,
    ) -> anyhow::Result<()> {
        let Some(name) = &self.model else { return Ok(()) };
        let Some(url) = self.base_url.clone().or_else(|| std::env::var("OPENAI_BASE_URL").ok()) else {
            bail!("--model needs the address of its API: add --base-url URL, or set OPENAI_BASE_URL");
        };
        let url: BaseUrl = url.parse()?;
        let client = Client::new(url.clone(), PATIENCE)?;
        for batch in model::leftovers(text, context, proposals).chunks(BATCH) {
            let outcome = complete_chat(&client, &model::request(name, batch, context))
                .and_then(|reply| Ok(model::outcome(&reply, batch, context)?))
                .with_context(|| format!("nothing was added, because asking {url} failed"))?;
            for (line, reason) in &outcome.rejected {
                output::warning(&format!(
                    "line {line}: left out the model's check: {}",
                    rulekeep_text::printable_line(reason)
                ));
            }
            outcome.merge_into(proposals);
        }
        Ok(())
    }
}

fn complete_chat(client: &Client, body: &Value) -> anyhow::Result<String> {
    let mut request = Request::post("/chat/completions").header(header::CONTENT_TYPE, "application/json");
    let key =
        std::env::var("OPENAI_API_KEY").ok().map(|key| key.trim().to_owned()).filter(|key| !key.is_empty());
    if let Some(key) = &key {
        request = request.header(header::AUTHORIZATION, format!("Bearer {key}"));
    }
    let response = client.send(request.body(body.to_string().into())?)?;
    let reply: Value = serde_json::from_slice(response.body()).unwrap_or_default();
    if !response.status().is_success() {
        let message = reply["error"]["message"]
            .as_str()
            .unwrap_or("check the URL, the model's name and OPENAI_API_KEY");
        let message = key.map_or_else(|| message.to_owned(), |key| message.replace(&key, "[the key]"));
        bail!("it answered {}: {}", response.status(), describe::line(&message));
    }
    reply["choices"][0]["message"]["content"]
        .as_str()
        .map(str::to_owned)
        .context("its answer is not a chat completion")
}
