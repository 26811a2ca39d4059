//! Asks a server, and says clearly when that fails.

use std::time::Duration;

use serde_json::Value;
use ureq::http::Request;
use walla_base::{Diagnostic, Error, Result, limits};

use crate::routes::Question;
use crate::server::check_token;

const CONNECTING: Duration = Duration::from_secs(10);
/// A server that has not begun to answer by then is taken for dead, and so is one that has not finished after the next.
const ANSWERING: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(300)];

pub(crate) struct Client {
    agent: ureq::Agent,
    url: String,
    token: Option<String>,
    /// The cache that every answer has to come from, once that is known.
    pub identity: Option<String>,
}

impl Client {
    pub fn new(url: &str, token: Option<&str>) -> Result<Self> {
        check_token(token)?;
        if url.contains("://") && !url.starts_with("http://") {
            let error = Diagnostic::error(format!("Walla speaks plain HTTP, and cannot reach {url}"));
            return Err(error.hint("write http://HOST:PORT; an SSH tunnel encrypts it").into());
        }
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            // A proxy that is set for the web would be handed the token and every agent.
            .proxy(None)
            .max_redirects(0)
            .max_idle_connections(1024)
            .max_idle_connections_per_host(1024)
            .timeout_connect(Some(CONNECTING))
            .timeout_recv_response(Some(ANSWERING[0]))
            .timeout_recv_body(Some(ANSWERING[1]));
        let url = format!("http://{}", url.trim_start_matches("http://").trim_end_matches('/'));
        Ok(Self { agent: config.build().into(), url, token: token.map(str::to_owned), identity: None })
    }

    /// The answer of a route under `/v1`. Every request may be repeated, so one that is cut off is tried once more.
    pub fn ask(&self, route: &str, question: Option<&Question>) -> Result<Vec<u8>> {
        let body = question.and_then(|question| serde_json::to_vec(question).ok());
        let once = || {
            let headers = [
                ("authorization", self.token.as_ref().map(|token| format!("Bearer {token}"))),
                ("if-match", self.identity.as_ref().map(|identity| format!("\"{identity}\""))),
            ];
            let request = Request::builder().uri(format!("{}/v1/{route}", self.url));
            let request = headers
                .into_iter()
                .filter_map(|(name, value)| Some((name, value?)))
                .fold(request, |all, own| all.header(own.0, own.1));
            let mut response = match &body {
                Some(body) => self.agent.run(request.method("POST").body(&body[..])?)?,
                None => self.agent.run(request.body(())?)?,
            };
            Ok((response.status(), response.body_mut().with_config().limit(limits::FILE_BYTES.most).read_to_vec()?))
        };
        let answer =
            once().or_else(|error: ureq::Error| if matches!(error, ureq::Error::Io(_)) { once() } else { Err(error) });
        let (status, bytes) = answer.map_err(|error| {
            let when = if self.identity.is_some() { "has stopped answering" } else { "does not answer" };
            let why = if let ureq::Error::Io(error) = &error { error.to_string() } else { error.to_string() };
            let error = Diagnostic::error(format!("the server at {} {when}: {why}", self.url));
            error.hint("see that `walla serve` is running there, and render again: finished frames are kept")
        })?;
        if status.is_success() {
            return Ok(bytes);
        }
        let said = serde_json::from_slice::<Value>(&bytes).unwrap_or_default();
        let cause = said["error"].as_str().map_or(status.to_string(), str::to_owned);
        let error = Diagnostic::error(format!("the server at {} refused: {cause}", self.url));
        Err(if status == 401 { error.hint("set WALLA_TOKEN, or pass --token") } else { error }.into())
    }

    /// The error for an answer that makes no sense.
    pub fn garbled(&self, what: &str) -> Error {
        Diagnostic::error(format!("the server at {} sent {what} that Walla cannot read", self.url))
            .hint("see that it is `walla serve`, of this version or a later one")
            .into()
    }
}
