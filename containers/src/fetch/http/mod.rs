//! The HTTP client. Request and response bodies are streamed from and to files.

mod agent;
#[cfg(test)]
mod tests;

pub use agent::is_loopback;

use crate::json::read_json;
use base64::prelude::{BASE64_STANDARD, Engine as _};
use percent_encoding::percent_decode_str;
use shipmatrix_cache::{Cache, files};
use shipmatrix_model::credentials::{redact_text, redact_url};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;
use tempfile::TempDir;
use url::Url;

const MAX_REDIRECTS: usize = 50;
const MAX_RETRY_SECONDS: u64 = 3600;

#[derive(Clone, Copy)]
pub enum Body<'a> {
    Empty,
    Text(&'a str),
    File(&'a Path),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub method: &'a str,
    /// Its userinfo, if any, is sent as basic authentication.
    pub url: &'a str,
    /// The `Authorization` header. A redirect to another origin drops it.
    pub authorization: Option<&'a str>,
    pub headers: &'a [(&'a str, &'a str)],
    pub body: Body<'a>,
}

pub struct Response {
    pub status: u16,
    headers: ureq::http::HeaderMap,
    redacted_url: String,
    directory: TempDir,
}

/// Sends a GET request, and fails with `hint` unless the status is 200.
pub fn download_file(cache: &Cache, url: &str, hint: &str) -> Result<Response> {
    Request::new(url).send_with_retries(cache)?.require_ok(hint)
}

pub(crate) fn format_basic_authorization(user: &[u8], password: &[u8]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode([user, b":", password].concat()))
}

impl<'a> Request<'a> {
    pub fn new(url: &'a str) -> Self {
        Self { method: "GET", url, authorization: None, headers: &[], body: Body::Empty }
    }

    /// An `Err` means that no complete response was received. Any HTTP status is `Ok`.
    pub fn send_once(self, cache: &Cache) -> Result<Response> {
        self.send_with_backoff(cache, &[])
    }

    /// Retries twice after a timeout, a DNS failure or a transient HTTP status.
    pub fn send_with_retries(self, cache: &Cache) -> Result<Response> {
        self.send_with_backoff(cache, &[1, 2])
    }

    fn send_with_backoff(self, cache: &Cache, delay_seconds: &[u64]) -> Result<Response> {
        let result = self.follow_redirects(cache.create_temp_directory()?);
        if let Some((&delay, remaining_delays)) = delay_seconds.split_first().filter(|_| is_transient(&result)) {
            let retry_after = result.ok().and_then(|response| response.get_header("retry-after")?.parse().ok());
            std::thread::sleep(Duration::from_secs(retry_after.unwrap_or(delay).min(MAX_RETRY_SECONDS)));
            return self.send_with_backoff(cache, remaining_delays);
        }
        result.map_err(|cause| {
            let message = format!("request to {} failed: {}", redact_url(self.url), redact_text(&cause.to_string()));
            Error::failed(ErrorCode::FetchFailed, message)
                .with_hint("check the network, or use a bundle from `shipmatrix vendor`")
        })
    }

    /// ureq's own redirects neither compare ports before resending credentials, nor resend a body.
    fn follow_redirects(mut self, directory: TempDir) -> Result<Response, ureq::Error> {
        let parse_error = |cause: url::ParseError| ureq::Error::BadUri(cause.to_string());
        let default_scheme = if self.url.contains("://") { "" } else { "http://" };
        let mut url = Url::parse(&format!("{default_scheme}{}", self.url)).map_err(parse_error)?;
        let mut authorization = self.authorization.map(String::from);
        for _ in 0..=MAX_REDIRECTS {
            authorization = authorization.or(take_userinfo(&mut url));
            let (head, body) = self.send_to(&url, authorization.as_deref())?.into_parts();
            let status = head.status.as_u16();
            let Some(location) = head.headers.get("location").filter(|_| head.status.is_redirection()) else {
                let response =
                    Response { status, headers: head.headers, redacted_url: redact_url(self.url), directory };
                let mut file = BufWriter::with_capacity(256 << 10, fs_err::File::create(response.get_body_path())?);
                io::copy(&mut body.into_reader(), &mut file).and_then(|_| file.flush())?;
                return Ok(response);
            };
            let target = url.join(&String::from_utf8_lossy(location.as_bytes())).map_err(parse_error)?;
            if url.scheme() == "https" && target.scheme() != "https" {
                return Err(ureq::Error::RequireHttpsOnly(redact_url(target.as_str())));
            }
            let is_same_origin = target.origin() == url.origin();
            if status == 303 || (status < 307 && !is_same_origin) {
                (self.method, self.body) = ("GET", Body::Empty);
            }
            (url, authorization) = (target, authorization.filter(|_| is_same_origin));
        }
        Err(ureq::Error::TooManyRedirects)
    }

    fn send_to(&self, url: &Url, authorization: Option<&str>) -> Result<ureq::http::Response<ureq::Body>, ureq::Error> {
        let agent = agent::create_agent(url)?;
        let headers = self.headers.iter().copied().chain(authorization.map(|value| ("authorization", value)));
        let request = ureq::http::Request::builder().method(self.method).uri(url.as_str());
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        match self.body {
            Body::Empty => agent.run(request.body(())?),
            Body::Text(text) => agent.run(request.body(text)?),
            Body::File(path) => agent.run(request.body(fs_err::File::open(path)?.into_file())?),
        }
    }
}

fn is_transient(result: &Result<Response, ureq::Error>) -> bool {
    match result {
        Ok(response) => matches!(response.status, 408 | 429 | 500 | 502..=504),
        // A DNS failure has no `ErrorKind` of its own, so exclude the permanent failures.
        Err(ureq::Error::Io(cause)) => {
            !matches!(cause.kind(), ErrorKind::ConnectionRefused | ErrorKind::InvalidData | ErrorKind::UnexpectedEof)
        }
        Err(cause) => matches!(cause, ureq::Error::Timeout(_) | ureq::Error::HostNotFound),
    }
}

/// Removes the userinfo from `url`, and returns it as an `Authorization` header.
fn take_userinfo(url: &mut Url) -> Option<String> {
    let [user, password] =
        [url.username(), url.password().unwrap_or_default()].map(|part| percent_decode_str(part).collect::<Vec<_>>());
    url.set_username("").and(url.set_password(None)).ok()?;
    (!user.is_empty() || !password.is_empty()).then(|| format_basic_authorization(&user, &password))
}

impl Response {
    /// Fails with `hint` unless the status is 200.
    pub(crate) fn require_ok(self, hint: &str) -> Result<Self> {
        if self.status == 200 {
            return Ok(self);
        }
        let message = format!("{} returned HTTP status {}", self.redacted_url, self.status);
        Err(Error::failed(ErrorCode::FetchFailed, message).with_hint(hint))
    }

    /// The last value of the header `name`.
    pub fn get_header(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.headers.get_all(name).iter().next_back()?.as_bytes()).ok()
    }

    /// A temporary file on the cache's file system.
    pub fn get_body_path(&self) -> PathBuf {
        self.directory.path().join("body")
    }

    pub fn parse_json<T: serde::de::DeserializeOwned>(&self) -> Result<T> {
        read_json(&self.get_body_path()).map_err(|cause| self.create_parse_error(cause))
    }

    pub(crate) fn create_parse_error(&self, cause: impl std::fmt::Display) -> Error {
        Error::failed(ErrorCode::ResolveFailed, format!("invalid response from {}: {cause}", self.redacted_url))
    }

    pub fn hash_body(&self) -> Result<Digest> {
        Ok(files::hash_file(&self.get_body_path())?.0)
    }
}
