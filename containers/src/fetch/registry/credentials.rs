//! Reads the registry credentials that `docker login` or `podman login` stored.

use super::reference::DOCKER_HUB;
use crate::json::read_json;
use docker_credential::{CredentialRetrievalError as LookupError, DockerCredential, get_credential_from_reader};
use serde_json::Value;
use shipmatrix_model::{Error, ErrorCode, Result};
use std::path::PathBuf;

/// Returns the credential from the first of `auth_files` that has one.
pub fn find_credential(auth_files: &[PathBuf], registry: &str, repository: &str) -> Result<Option<DockerCredential>> {
    // Docker keys Docker Hub by a legacy URL. Podman also accepts a namespace or a repository as the key.
    let legacy_key = (registry == DOCKER_HUB).then(|| format!("https://index.{DOCKER_HUB}/v1/"));
    let name = format!("{registry}/{repository}/");
    let keys: Vec<_> =
        legacy_key.as_deref().into_iter().chain(name.match_indices('/').map(|(index, _)| &name[..index])).collect();
    for path in auth_files.iter().filter(|path| path.is_file()) {
        let config = remove_empty_strings(read_json(path)?).to_string();
        for key in &keys {
            match get_credential_from_reader(config.as_bytes(), key) {
                Ok(credential) => return Ok(Some(credential)),
                Err(cause @ (LookupError::HelperCommunicationError | LookupError::ConfigReadError)) => {
                    let message = format!("cannot get the credential for {registry} from {}: {cause}", path.display());
                    return Err(Error::failed(ErrorCode::RegistryDenied, message)
                        .with_hint("put the file's `docker-credential-*` helper on PATH, or correct the file"));
                }
                // A helper also fails if it has no credential for `key`.
                Err(_) => {}
            }
        }
    }
    Ok(None)
}

/// Docker treats an empty string, as in `"credsStore": ""`, as unset; `docker_credential` does not.
fn remove_empty_strings(config: Value) -> Value {
    let Value::Object(fields) = config else { return config };
    fields.into_iter().filter(|(_, value)| value != "").map(|(key, value)| (key, remove_empty_strings(value))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn docker_and_podman_keys_are_matched() {
        let directory = tempfile::tempdir().unwrap();
        let files = ["config.json", "auth.json"].map(|name| directory.path().join(name));
        fs_err::write(&files[0], r#"{"credsStore": ""}"#).unwrap();
        for (key, registry, is_match) in [
            (format!("https://index.{DOCKER_HUB}/v1/"), DOCKER_HUB, true),
            (DOCKER_HUB.into(), DOCKER_HUB, true),
            ("https://example.org".into(), "example.org", true),
            ("example.org/team".into(), "example.org", true),
            ("example.org/other".into(), "example.org", false),
            ("example.org:5000".into(), "example.org", false),
        ] {
            let config = json!({"auths": {&key: {"auth": "YTpi", "identitytoken": ""}}});
            fs_err::write(&files[1], config.to_string()).unwrap();
            let expected = is_match.then(|| DockerCredential::UsernamePassword("a".into(), "b".into()));
            assert_eq!(find_credential(&files, registry, "team/sdk").unwrap(), expected, "{key}");
        }
    }
}
