//! Removes credentials from URLs before they are printed or stored.

use std::borrow::Cow;
use std::net::Ipv4Addr;

/// Replaces a credential.
pub const MASK: &str = "***";
/// Query parameters that select a resource and do not authorize access to it.
const PUBLIC_PARAMETERS: [&str; 15] = [
    "branch", "dl", "download", "export", "format", "id", "inline", "name", "page", "per_page", "raw", "ref", "rev",
    "tag", "version",
];
/// Substrings of the names of query parameters that authorize access.
const SECRET_NAME_PARTS: [&str; 11] =
    ["auth", "code", "credential", "hmac", "jwt", "key", "pass", "pwd", "secret", "sig", "token"];
/// A query value of this length is treated as a token, whatever its parameter's name.
const MIN_TOKEN_LENGTH: usize = 20;

/// For one address that shipmatrix connects to, with or without a scheme. Removes the userinfo, and masks every query
/// value that is not known to be public.
pub fn redact_url(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |index| index + "://".len()));
    let host_index = find_userinfo_end(rest).map_or(0, |index| index + 1);
    format!("{scheme}{}", mask_query(&rest[host_index..], |_, _| true))
}

/// For any text, JSON included. Masks the userinfo and the secret query values of each URL in it.
pub fn redact_text(text: &str) -> Cow<'_, str> {
    if !text.contains('@') && !text.contains('?') {
        return text.into();
    }
    let is_delimiter = |char: char| char.is_whitespace() || char.is_control() || "\"`<>\\".contains(char);
    let mut redacted = String::with_capacity(text.len());
    for segment in text.split_inclusive(is_delimiter) {
        let word = segment.trim_end_matches(is_delimiter);
        // One word can contain several URLs, as a comma-separated list does.
        let mut parts = word.split("://");
        let mut previous = parts.next().unwrap_or_default();
        redacted += &redact_schemeless(previous, redacted.ends_with('\\'));
        for part in parts {
            let is_ssh_login = |userinfo: &str| previous.ends_with("ssh") && !userinfo.contains(':');
            let userinfo_end = find_userinfo_end(part).filter(|index| !is_ssh_login(&part[..*index]));
            redacted.extend(["://", if userinfo_end.is_some() { MASK } else { "" }]);
            redacted += &mask_query(&part[userinfo_end.unwrap_or(0)..], is_secret_parameter);
            previous = part;
        }
        redacted += &segment[word.len()..];
    }
    if redacted == text { text.into() } else { redacted.into() }
}

/// Whether `redact_text` would change `text`.
pub fn has_credential(text: &str) -> bool {
    matches!(redact_text(text), Cow::Owned(_))
}

/// Applies `redact_text` to every string value in `json`.
pub fn redact_json(json: &mut serde_json::Value) {
    match json {
        serde_json::Value::String(text) => *text = redact_text(text).into_owned(),
        serde_json::Value::Array(items) => items.iter_mut().for_each(redact_json),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(redact_json),
        _ => {}
    }
}

/// The index of the `@` that ends the userinfo. `address` starts after the scheme.
fn find_userinfo_end(address: &str) -> Option<usize> {
    let authority = address.split(['/', '?', '#']).next().unwrap_or_default();
    // A password with an unescaped `/`, `?` or `#` leaves an authority whose port is not a number.
    let host = authority.rsplit(['@', ']']).next().unwrap_or_default();
    let is_truncated = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    if is_truncated { address.rfind('@') } else { authority.rfind('@') }
}

/// Masks `user:password@host:port` and `user:password@host/path`, the forms of a proxy and of an image reference.
/// `starts_with_escape` keeps the user name, whose first characters then complete a JSON escape sequence.
fn redact_schemeless(word: &str, starts_with_escape: bool) -> Cow<'_, str> {
    let Some((prefix, rest)) = word.rsplit_once('@') else { return word.into() };
    let is_host = |host: &str| {
        host == "localhost"
            || host.parse::<Ipv4Addr>().is_ok()
            || host.contains('.') && host.starts_with(|char: char| char.is_ascii_alphabetic())
    };
    let has_host = rest.split_once([':', '/']).is_some_and(|(host, _)| is_host(host));
    match prefix.split_once(':').filter(|(user, _)| has_host && !user.contains('/')) {
        Some((user, _)) if starts_with_escape => format!("{user}:{MASK}@{rest}").into(),
        Some((user, _)) => {
            let user_index = user.rfind(['=', '(', '\'']).map_or(0, |index| index + 1);
            format!("{}{MASK}@{rest}", &user[..user_index]).into()
        }
        None => word.into(),
    }
}

fn is_secret_parameter(name: &str, value: &str) -> bool {
    value.len() >= MIN_TOKEN_LENGTH || SECRET_NAME_PARTS.iter().any(|part| name.contains(part))
}

/// `is_secret` gets the lowercase name and the value of each parameter that is not public.
fn mask_query(address: &str, is_secret: fn(&str, &str) -> bool) -> Cow<'_, str> {
    let Some((path, rest)) = address.split_once('?') else { return address.into() };
    // Trailing punctuation belongs to the sentence around the URL.
    let query = rest.split('#').next().unwrap_or_default().trim_end_matches([')', ']', '\'', ',', '.', ':', ';']);
    let mask_parameter = |parameter: &str| {
        let (prefix, value) = parameter.split_at(parameter.find('=').map_or(0, |index| index + 1));
        let name = prefix.trim_end_matches('=').to_lowercase();
        match value.is_empty() || PUBLIC_PARAMETERS.contains(&name.as_str()) || !is_secret(&name, value) {
            true => parameter.to_owned(),
            false => format!("{prefix}{MASK}"),
        }
    };
    let parameters: Vec<_> = query.split('&').map(mask_parameter).collect();
    format!("{path}?{}{}", parameters.join("&"), &rest[query.len()..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_credential_form_is_removed() {
        for url in [
            "https://me:SECRET@example.org/a",
            "https://SECRET@example.org/a",
            "https://me:SECRET@SECRET@example.org",
            "https://me:SECRET/SECRET#SECRET@example.org/a",
            "git+https://x:SECRET@example.org/a?rev=1#2",
            "ssh://me:SECRET@example.org",
            "socks5://me:SECRET@[::1]:1080",
            "https://example.org/a?raw=1&X-Amz-Signature=SECRET&private_token=SECRET",
            "https://example.org/a?SECRETSECRETSECRETSECRET",
            "me:SECRET@proxy.example.org:3128",
            "me:SECRET@127.0.0.1:5000/team/sdk",
        ] {
            let text = redact_text(&format!("cannot fetch `{url}` ({url}): refused")).into_owned();
            assert!(!text.contains("SECRET") && text.ends_with("): refused") && !has_credential(&text), "{text}");
            assert!(!redact_url(url).contains("SECRET"), "{url}");
        }
        assert_eq!(redact_text(r#""a\nme:x@localhost:1""#), r#""a\nme:***@localhost:1""#);
        assert_eq!(redact_text("https://a:b@one,ssh://c:d@two"), "https://***@one,ssh://***@two");
        assert_eq!(redact_url("https://me:x@example.org/a?k=x&dl=1"), "https://example.org/a?k=***&dl=1");
    }

    #[test]
    fn text_without_a_credential_is_unchanged() {
        for text in [
            "ssh://git@example.org/a?rev=0123456789012345678901234567890123456789",
            "https://example.org:8443/lib@1.2/a.js?LinkId=2086102",
            "pkg:cargo/itoa@1.0.0-rc.x path:tiny@1.0.0 mailto:me@example.org git@example.org:team/game",
            "example.org:5000/sdk:1@sha256:12 sdk:1@sha256:12",
            "is it é@ü? yes",
        ] {
            assert_eq!(redact_text(text), text);
        }
    }
}
