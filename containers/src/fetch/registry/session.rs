//! Requests to one repository of a registry, with authentication on demand.

use super::credentials::find_credential;
use super::reference::{DOCKER_HUB, Reference};
use crate::fetch::http::{self, Body, Request, Response};
use crate::fetch::store::Store;
use docker_credential::DockerCredential::{IdentityToken, UsernamePassword};
use serde_json::Value;
use shipmatrix_model::credentials::redact_url;
use shipmatrix_model::{Error, ErrorCode, Result};
use url::{Url, form_urlencoded};

const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

pub struct Session<'a> {
    store: &'a Store,
    registry: &'a str,
    repository: &'a str,
    is_loopback: bool,
    authorization: Option<String>,
}

impl<'a> Session<'a> {
    pub fn new(store: &'a Store, image: &'a Reference) -> Self {
        let registry = store.settings.registry_mirror.as_ref().unwrap_or(&image.registry);
        let is_loopback = Url::parse(&format!("http://{registry}")).is_ok_and(|url| http::is_loopback(&url));
        Self { store, registry, repository: &image.repository, is_loopback, authorization: None }
    }

    /// `path` is `manifests/…` or `blobs/…`.
    pub fn fetch_path(&mut self, path: &str) -> Result<Response> {
        let mut response = self.send_request(path)?;
        // A token can also expire between two large layers.
        if let (401, Some(challenge)) = (response.status, response.get_header("www-authenticate")) {
            self.authorization = self.obtain_authorization(challenge)?;
            response = self.send_request(path)?;
        }
        self.check_status(response, "check the image's name and tag; if it was deleted, run `shipmatrix lock --update`")
    }

    fn send_request(&self, path: &str) -> Result<Response> {
        let Self { registry, repository, .. } = self;
        let scheme = if self.is_loopback { "http" } else { "https" };
        let subdomain = if *registry == DOCKER_HUB { "registry-1." } else { "" };
        let url = format!("{scheme}://{subdomain}{registry}/v2/{repository}/{path}");
        let (authorization, headers) = (self.authorization.as_deref(), &[("accept", MANIFEST_TYPES)]);
        Request { authorization, headers, ..Request::new(&url) }.send_with_retries(&self.store.cache)
    }

    fn check_status(&self, response: Response, hint: &str) -> Result<Response> {
        if !matches!(response.status, 401 | 403) {
            return response.require_ok(hint);
        }
        let registry = redact_url(self.registry);
        Err(Error::failed(ErrorCode::RegistryDenied, format!("{registry} denied access to {}", self.repository))
            .with_hint(format!("check the image's name, and run `docker login {registry}`")))
    }

    /// Returns the `Authorization` header for a `WWW-Authenticate` challenge.
    fn obtain_authorization(&self, challenge: &str) -> Result<Option<String>> {
        let (basic, refresh_token) =
            match find_credential(&self.store.settings.auth_files, self.registry, self.repository)? {
                Some(UsernamePassword(user, password)) => {
                    (Some(http::format_basic_authorization(user.as_bytes(), password.as_bytes())), None)
                }
                Some(IdentityToken(token)) => (None, Some(token)),
                None => (None, None),
            };
        let is_bearer = challenge.to_lowercase().starts_with("bearer");
        let Some(realm) = get_parameter(challenge, "realm").filter(|_| is_bearer) else { return Ok(basic) };
        let is_secure = |url: &Url| url.scheme() == "https" || (self.is_loopback && http::is_loopback(url));
        let Some(mut url) = Url::parse(realm).ok().filter(is_secure) else {
            let message = format!("{} requires authentication at {realm}, which is not an https URL", self.registry);
            return Err(Error::failed(ErrorCode::RegistryDenied, message));
        };
        let scope = format!("repository:{}:pull", self.repository);
        let mut fields = vec![("scope", scope.as_str())];
        fields.extend(get_parameter(challenge, "service").map(|service| ("service", service)));
        let form;
        let request = if let Some(token) = &refresh_token {
            fields.extend([("grant_type", "refresh_token"), ("refresh_token", token), ("client_id", "shipmatrix")]);
            form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            let headers = &[("content-type", "application/x-www-form-urlencoded")];
            Request { method: "POST", headers, body: Body::Text(&form), ..Request::new(url.as_str()) }
        } else {
            url.query_pairs_mut().extend_pairs(fields);
            Request { authorization: basic.as_deref(), ..Request::new(url.as_str()) }
        };
        let body: Value =
            self.check_status(request.send_with_retries(&self.store.cache)?, "retry later")?.parse_json()?;
        Ok(body["token"].as_str().or(body["access_token"].as_str()).map(|token| format!("Bearer {token}")))
    }
}

/// The value of `name="…"` in `challenge`.
fn get_parameter<'a>(challenge: &'a str, name: &str) -> Option<&'a str> {
    Some(challenge.split_once(&format!("{name}=\""))?.1.split_once('"')?.0)
}
