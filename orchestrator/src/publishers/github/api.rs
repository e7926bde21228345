//! Requests to GitHub's REST API, and the retry policy.

use crate::events::Progress;
use crate::publishers::validation::reject_destination;
use serde::de::DeserializeOwned;
use serde_json::Value;
use shipmatrix_cache::Cache;
use shipmatrix_containers::http::{Body, Request, Response, is_loopback};
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::cell::Cell;
use std::path::Path;
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};
use url::Url;

/// A successful upload resets the count.
const MAX_CONSECUTIVE_FAILURES: u32 = 5;
/// A rate limit's window is one hour.
const MAX_DELAY_SECONDS: u64 = 3700;
/// After this many mutating requests, wait 1 s before each, as GitHub requires.
const UNTHROTTLED_MUTATIONS: u32 = 50;
const JSON_TYPE: &str = "application/vnd.github+json";
const BINARY_TYPE: &str = "application/octet-stream";

pub enum AttemptError {
    Fatal(Error),
    Retry { cause: String, delay: RetryDelay },
}

/// In seconds.
pub enum RetryDelay {
    Fixed(u64),
    /// The initial delay, doubled after each consecutive failure.
    Exponential(u64),
}

impl From<Error> for AttemptError {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

pub type AttemptResult<T> = Result<T, AttemptError>;

pub struct Api<'a> {
    token: &'a str,
    cache: &'a Cache,
    is_loopback: bool,
    mutation_count: Cell<u32>,
    upload_count: Cell<u32>,
}

/// The token may be sent only over TLS or, with `allow_loopback`, to the local host.
pub fn validate_url(url: &str, allow_loopback: bool) -> Result<()> {
    let is_local = |url: &Url| allow_loopback && url.scheme() == "http" && is_loopback(url);
    if Url::parse(url).is_ok_and(|url| url.scheme() == "https" || is_local(&url)) {
        return Ok(());
    }
    reject_destination(format!("cannot send the token to {}, which is not an https URL", redact_url(url)))
}

impl<'a> Api<'a> {
    pub fn new(api_url: &str, token: &'a str, cache: &'a Cache) -> Self {
        let is_loopback = Url::parse(api_url).is_ok_and(|url| is_loopback(&url));
        Self { token, cache, is_loopback, mutation_count: Cell::new(0), upload_count: Cell::new(0) }
    }

    /// A failed request may have taken effect, so none is repeated: `attempt` restarts and reads the state again.
    pub fn retry_with_backoff<T>(&self, progress: &Progress, attempt: impl Fn() -> AttemptResult<T>) -> Result<T> {
        let (mut failure_count, mut last_upload_count) = (0, 0);
        loop {
            let (cause, delay) = match attempt() {
                Ok(value) => return Ok(value),
                Err(AttemptError::Fatal(mut error)) => {
                    error.message = self.redact_token(&error.message);
                    return Err(error);
                }
                Err(AttemptError::Retry { cause, delay }) => (self.redact_token(&cause), delay),
            };
            failure_count = if self.upload_count.get() > last_upload_count { 1 } else { failure_count + 1 };
            last_upload_count = self.upload_count.get();
            let seconds = match delay {
                RetryDelay::Fixed(seconds) => seconds,
                RetryDelay::Exponential(seconds) => seconds << (failure_count - 1),
            };
            if failure_count == MAX_CONSECUTIVE_FAILURES || seconds > MAX_DELAY_SECONDS {
                return Err(Error::failed(ErrorCode::PublishFailed, cause)
                    .with_hint("rerun `shipmatrix publish` later: it resumes the upload"));
            }
            progress.report_warning(&format!("{cause}; retrying in {seconds} s"));
            thread::sleep(Duration::from_secs(seconds));
        }
    }

    /// A server may echo the request in its response.
    fn redact_token(&self, text: &str) -> String {
        text.replace(self.token, "<token>")
    }

    /// Returns `None` for status 404, which GitHub also returns if the token cannot read the repository.
    pub fn get_optional<T: DeserializeOwned>(&self, url: &str) -> AttemptResult<Option<T>> {
        let response = self.send_request("GET", url, JSON_TYPE, Body::Empty)?;
        (response.status != 404).then(|| parse_body(&check_status(response)?)).transpose()
    }

    pub fn get_all_pages<T: DeserializeOwned>(&self, url: &str) -> AttemptResult<Vec<T>> {
        let (mut items, mut next_url) = (Vec::new(), Some(format!("{url}?per_page=100")));
        while let Some(url) = next_url {
            let response = check_status(self.send_request("GET", &url, JSON_TYPE, Body::Empty)?)?;
            items.extend(parse_body::<Vec<T>>(&response)?);
            let header = response.get_header("link").unwrap_or_default();
            let mut links = header.split('<').filter_map(|link| link.split_once('>'));
            next_url = links.find(|(_, parameters)| parameters.contains("rel=\"next\"")).map(|(url, _)| url.into());
        }
        Ok(items)
    }

    pub fn send_json<T: DeserializeOwned>(&self, method: &str, url: &str, body: &Value) -> AttemptResult<T> {
        parse_body(&check_status(self.send_request(method, url, JSON_TYPE, Body::Text(&body.to_string()))?)?)
    }

    pub fn upload_asset<T: DeserializeOwned>(&self, url: &str, path: &Path) -> AttemptResult<T> {
        let asset = parse_body(&check_status(self.send_request("POST", url, JSON_TYPE, Body::File(path))?)?)?;
        self.upload_count.set(self.upload_count.get() + 1);
        Ok(asset)
    }

    pub fn delete_asset(&self, url: &str) -> AttemptResult<()> {
        let response = self.send_request("DELETE", url, JSON_TYPE, Body::Empty)?;
        if response.status == 404 { Ok(()) } else { check_status(response).map(drop) }
    }

    /// Downloads the asset to compute its SHA-256.
    pub fn hash_asset(&self, url: &str) -> AttemptResult<Digest> {
        Ok(check_status(self.send_request("GET", url, BINARY_TYPE, Body::Empty)?)?.hash_body()?)
    }

    fn send_request(&self, method: &str, url: &str, accept: &str, body: Body) -> AttemptResult<Response> {
        validate_url(url, self.is_loopback)?;
        if method != "GET" && self.mutation_count.replace(self.mutation_count.get() + 1) >= UNTHROTTLED_MUTATIONS {
            thread::sleep(Duration::from_secs(1));
        }
        let mut headers = vec![("accept", accept), ("x-github-api-version", "2022-11-28")];
        match body {
            Body::Empty => {}
            Body::Text(_) => headers.push(("content-type", "application/json")),
            Body::File(_) => headers.push(("content-type", BINARY_TYPE)),
        }
        let authorization = format!("Bearer {}", self.token);
        let request = Request { method, url, authorization: Some(&authorization), headers: &headers, body };
        request.send_once(self.cache).map_err(|error| match error.code {
            ErrorCode::FetchFailed => AttemptError::Retry { cause: error.message, delay: RetryDelay::Exponential(1) },
            _ => AttemptError::Fatal(error),
        })
    }
}

fn parse_body<T: DeserializeOwned>(response: &Response) -> AttemptResult<T> {
    let to_error =
        |cause: Error| Error::failed(ErrorCode::PublishFailed, cause.message).with_hint("check --github-api");
    Ok(response.parse_json().map_err(to_error)?)
}

fn check_status(response: Response) -> AttemptResult<Response> {
    if (200..300).contains(&response.status) {
        return Ok(response);
    }
    let body: Value = response.parse_json().unwrap_or_default();
    let errors = body["errors"].as_array().into_iter().flatten();
    let details = errors.flat_map(|error| [error, &error["field"], &error["code"], &error["message"]]);
    let messages: Vec<_> = [&body["message"]].into_iter().chain(details).filter_map(Value::as_str).collect();
    let cause = format!("GitHub returned {} {}", response.status, messages.join(": ")).trim_end().to_owned();
    let parse_header = |name| response.get_header(name)?.parse::<u64>().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let reset = parse_header("x-ratelimit-reset").filter(|_| parse_header("x-ratelimit-remaining") == Some(0));
    let delay = match (response.status, parse_header("retry-after"), reset) {
        (403 | 429 | 503, Some(seconds), _) => RetryDelay::Fixed(seconds),
        (403 | 429, _, Some(reset)) => RetryDelay::Fixed(reset.saturating_sub(now) + 1),
        (429, ..) => RetryDelay::Exponential(60),
        (403, ..) if cause.contains("rate limit") => RetryDelay::Exponential(60),
        (408 | 500.., ..) => RetryDelay::Exponential(1),
        // An earlier request took effect although it appeared to fail.
        (422, ..) if messages.contains(&"already_exists") => RetryDelay::Exponential(1),
        (401 | 403 | 404, ..) => {
            let hint = "check that the token is valid, and has `contents: write` on this repository";
            return Err(Error::failed(ErrorCode::PublishFailed, cause).with_hint(hint).into());
        }
        _ => return Err(Error::failed(ErrorCode::PublishFailed, cause).into()),
    };
    Err(AttemptError::Retry { cause, delay })
}
