//! Connection settings: timeouts, root certificates and proxy selection.

use ipnet::IpNet;
use std::sync::Arc;
use std::time::Duration;
use std::{env, net::IpAddr};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Error, Proxy};
use url::Url;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);
/// Applies to each read and write, so that a large transfer has no total time limit.
const IDLE_TIMEOUT: Duration = Duration::from_secs(120);

/// An agent for one request to `url`. It follows no redirect.
pub fn create_agent(url: &Url) -> Result<Agent, Error> {
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::BadUri(format!("the scheme `{}` is not http or https", url.scheme())));
    }
    #[allow(deprecated, reason = "the alternative, aws-lc, is a second C library to cross-compile")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(load_root_certificates()?).unversioned_rustls_crypto_provider(provider);
    let config = Agent::config_builder()
        .user_agent(concat!("shipmatrix/", env!("CARGO_PKG_VERSION")))
        .tls_config(tls.build())
        .proxy(select_proxy(url, |name| env::var(name).ok()).as_deref().map(Proxy::new).transpose()?)
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_connect(Some(CONNECT_TIMEOUT))
        .timeout_per_read(Some(IDLE_TIMEOUT))
        .timeout_per_write(Some(IDLE_TIMEOUT));
    Ok(config.build().new_agent())
}

/// The platform verifier reads `SSL_CERT_FILE` itself only on Linux.
fn load_root_certificates() -> Result<RootCerts, Error> {
    let path = env::var_os("SSL_CERT_FILE").filter(|path| !path.is_empty() && !cfg!(target_os = "linux"));
    let Some(pem) = path.map(fs_err::read).transpose()? else { return Ok(RootCerts::PlatformVerifier) };
    let to_certificate = |item| if let Ok(PemItem::Certificate(certificate)) = item { Some(certificate) } else { None };
    Ok(parse_pem(&pem).filter_map(to_certificate).into())
}

/// ureq's own lookup ignores the URL's scheme, and matches neither subdomains nor CIDR blocks in `no_proxy`.
pub fn select_proxy(url: &Url, get_variable: impl Fn(&str) -> Option<String>) -> Option<String> {
    let get_setting =
        |name: &str| [name, &name.to_uppercase()].into_iter().filter_map(&get_variable).find(|value| !value.is_empty());
    let host = get_host(url);
    let matches_host = |pattern: &str| match (pattern.parse::<IpNet>(), host.parse::<IpAddr>()) {
        (Ok(network), Ok(address)) => network.contains(&address),
        _ => pattern == "*" || format!(".{host}").ends_with(&format!(".{}", pattern.trim_matches('.'))),
    };
    let no_proxy = get_setting("no_proxy").unwrap_or_default().to_lowercase();
    let is_direct = is_loopback(url) || no_proxy.split([',', ' ']).any(matches_host);
    get_setting(&format!("{}_proxy", url.scheme())).or_else(|| get_setting("all_proxy")).filter(|_| !is_direct)
}

pub fn is_loopback(url: &Url) -> bool {
    get_host(url) == "localhost" || get_host(url).parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Without the brackets of an IPv6 address, or a trailing dot.
fn get_host(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']', '.'])
}
