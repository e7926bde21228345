//! conda-forge's packages, through micromamba.

use super::client::{Client, require_success};
use serde::Deserialize;
use shipmatrix_model::{Digest, Error, ErrorCode, LayerRequest, Pin, Result};

const SCRIPT: &str = include_str!("../../scripts/conda.sh");
const MIRROR_HINT: &str = "check the network and micromamba's mirror settings";

#[derive(Deserialize)]
struct Plan {
    actions: Actions,
}

#[derive(Deserialize)]
struct Actions {
    #[serde(rename = "LINK")]
    link: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    version: String,
    build: String,
    sha256: Digest,
}

pub fn resolve_pins(client: &Client, request: &LayerRequest, include_dependencies: bool) -> Result<Vec<Pin>> {
    let mut options = vec![request.platform.as_str(), "--dry-run", "--json"];
    options.extend((!include_dependencies).then_some("--no-deps"));
    let output = client.run_script(SCRIPT, &options, &request.wants)?;
    if !output.is_success() && output.stdout.contains("\"solver_problems\"") {
        return Err(Error::failed(ErrorCode::NotPublished, format!("conda-forge has no {}", request.wants.join(", ")))
            .with_hint("choose another `[toolchain] rust`, or set `[toolchain] rust-source = \"rustup\"`"));
    }
    let message = format!("conda-forge cannot provide {}", request.wants.join(", "));
    let json = require_success(output, ErrorCode::ResolveFailed, &message, MIRROR_HINT)?;
    let plan: Plan = serde_json::from_str(&json).map_err(|cause| {
        Error::failed(ErrorCode::ResolveFailed, format!("cannot parse micromamba's output: {cause}"))
    })?;
    let to_pin = |Package { name, version, build, sha256 }| Pin { name, version: format!("{version}={build}"), sha256 };
    Ok(plan.actions.link.into_iter().map(to_pin).collect())
}

pub fn download_packages(client: &Client, request: &LayerRequest, specs: &[String]) -> Result<String> {
    let output = client.run_script(SCRIPT, &[&request.platform, "--download-only", "--no-deps"], specs)?;
    let message = format!("micromamba cannot fetch the packages of {}", request.name);
    let hint = format!("{MIRROR_HINT}, or use a bundle from `shipmatrix vendor`");
    require_success(output, ErrorCode::FetchFailed, &message, &hint)
}
