//! An access token by OAuth2 client credentials (RFC 6749, section 4.4).

use dpf_model::OAuth;
use reqwest::{Certificate, Client, redirect::Policy};
use serde::Deserialize;

use super::render::one_line;
use crate::text;

const ANSWER_BYTES: usize = 1 << 20;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    access_token: Option<String>,
    error: String,
    error_description: String,
}

/// reqwest keeps the real cause, such as a bad certificate, at the end of a chain.
fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let chain = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}

pub(super) async fn token(oauth: &OAuth, secret: &str, authority: Option<&[u8]>) -> Result<String, String> {
    // A redirect could take the secret to another host.
    let mut client = Client::builder().redirect(Policy::none());
    if let Some(pem) = authority {
        client = client.tls_certs_merge(Certificate::from_pem_bundle(pem).map_err(cause)?);
    }
    if oauth.is_local() {
        client = client.no_proxy();
    }
    let mut form =
        vec![("grant_type", "client_credentials"), ("client_id", &oauth.client_id), ("client_secret", secret)];
    form.extend(oauth.scope.as_deref().map(|scope| ("scope", scope)));
    let mut response = client.build().map_err(cause)?.post(&oauth.token_url).form(&form).send().await.map_err(cause)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)?.filter(|_| body.len() < ANSWER_BYTES) {
        body.extend(chunk);
    }
    let answer: Answer = serde_json::from_slice(&body).unwrap_or_default();
    answer.access_token.filter(|_| response.status().is_success()).ok_or_else(|| {
        let said = format!("it answered {} {} {}", response.status(), answer.error, answer.error_description);
        text::shorten(&one_line(&said.replace(secret, "…")), 500)
    })
}
