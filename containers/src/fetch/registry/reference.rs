//! An image reference: `[registry/]repository[:tag][@sha256:digest]`.

use shipmatrix_model::credentials::redact_text;
use shipmatrix_model::{Digest, Error, ErrorCode, Result};

/// The default registry.
pub const DOCKER_HUB: &str = "docker.io";

#[derive(Debug, PartialEq)]
pub struct Reference {
    pub registry: String,
    pub repository: String,
    pub tag: String,
    pub digest: Option<Digest>,
}

impl Reference {
    pub fn parse(text: &str) -> Result<Self> {
        Self::try_parse(text).ok_or_else(|| {
            Error::input(ErrorCode::BadBaseImage, format!("{:?} is not a valid image reference", redact_text(text)))
                .with_hint("write `debian-11`, `sniper`, or a name such as `registry.example.org/team/sdk:1`")
        })
    }

    fn try_parse(text: &str) -> Option<Self> {
        let (name, digest) = match text.split_once("@sha256:") {
            Some((name, digest)) => (name, Some(digest.parse().ok()?)),
            None => (text, None),
        };
        let is_registry = |(first, _): &(&str, &str)| first.contains(['.', ':']) || *first == "localhost";
        let (registry, rest) = name.split_once('/').filter(is_registry).unwrap_or((DOCKER_HUB, name));
        let (repository, tag) = rest.split_once(':').unwrap_or((rest, "latest"));
        let is_valid_component = |component: &str, punctuation: &str| {
            !component.is_empty()
                && !component.starts_with(['.', '-'])
                && component.chars().all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
        };
        let is_valid = is_valid_component(registry, ".-:[]")
            && is_valid_component(tag, "._-")
            && repository.split('/').all(|part| is_valid_component(part, "._-"))
            && repository == repository.to_lowercase();
        let namespace = if registry == DOCKER_HUB && !repository.contains('/') { "library/" } else { "" };
        let repository = format!("{namespace}{repository}");
        is_valid.then(|| Self { registry: registry.into(), repository, tag: tag.into(), digest })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn references_follow_docker_syntax() {
        let parse_parts = |text| Reference::try_parse(text).map(|image| [image.registry, image.repository, image.tag]);
        assert_eq!(parse_parts("gcc:10").unwrap(), [DOCKER_HUB, "library/gcc", "10"]);
        assert_eq!(parse_parts("team/sdk").unwrap(), [DOCKER_HUB, "team/sdk", "latest"]);
        assert_eq!(parse_parts("localhost:5000/a/b:V1.2").unwrap(), ["localhost:5000", "a/b", "V1.2"]);
        let digest = Digest::from_bytes("image");
        assert_eq!(Reference::try_parse(&format!("example.org/sdk:1@sha256:{digest}")).unwrap().digest, Some(digest));
        for invalid in ["", "Sdk", "a b", "https://example.org/sdk", "example.org/../sdk", "sdk:", "sdk@sha256:12"] {
            assert_eq!(parse_parts(invalid), None, "{invalid}");
        }
    }
}
