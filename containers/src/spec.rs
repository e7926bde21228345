//! The layers that satisfy the requirements of a build image.

use crate::definitions::create_request;
use shipmatrix_model::{BuildSpec, LayerRequest, Sdk};
use std::collections::BTreeSet;

/// Build scripts and proc macros run on this target, whatever is being built.
pub const HOST_TARGET: &str = "x86_64-unknown-linux-gnu";
const SYSROOT_TARGET: &str = "aarch64-unknown-linux-gnu";
const SNIPER_IMAGE: &str = "registry.gitlab.steamos.cloud/steamrt/sniper/sdk:latest";

/// The layers of a build image, bottom first. The most widely shared come first, because an engine
/// reuses a layer only if all lower layers are identical.
pub fn list_layer_requests(spec: &BuildSpec) -> Vec<LayerRequest> {
    let base = match spec.base.as_str() {
        BuildSpec::DEFAULT_BASE => create_request(BuildSpec::DEFAULT_BASE, &[]),
        "sniper" => create_request("base", &[SNIPER_IMAGE.into()]),
        image => create_request("base", &[image.into()]),
    };
    let mut layers = vec![base, create_compiler_request(spec), create_std_request(spec, HOST_TARGET)];
    if spec.zig {
        layers.push(create_request("zig", &[]));
    }
    let targets: BTreeSet<&str> = spec.targets.iter().map(String::as_str).collect();
    let cross_targets = targets.iter().filter(|target| **target != HOST_TARGET);
    layers.extend(cross_targets.map(|target| create_std_request(spec, target)));
    let sdk_layers: &[&str] = match spec.sdk {
        Some(Sdk::Msvc) => &["msitools", "msvc"],
        Some(Sdk::MsvcDirectory) => &["msvc-folder"],
        Some(Sdk::MacosDirectory) => &["macos-sdk"],
        None => &[],
    };
    layers.extend(sdk_layers.iter().map(|kind| create_request(kind, &[])));
    layers.extend(spec.binaryen.then(|| create_request("binaryen", &[])));
    if !spec.system_packages.is_empty() {
        // These layers include all dependencies, which would overwrite the glibc of another base image.
        if spec.base == BuildSpec::DEFAULT_BASE {
            layers.push(create_request("system-amd64", &spec.system_packages));
        }
        if targets.contains(SYSROOT_TARGET) {
            layers.push(create_request("system-arm64", &spec.system_packages));
        }
    }
    layers
}

fn create_compiler_request(BuildSpec { rust, rustup, .. }: &BuildSpec) -> LayerRequest {
    match rustup {
        true => create_rustup_request(rust, rust, &["cargo", "rustc"], HOST_TARGET),
        false => create_conda_request("rust", rust, format!("rust={rust}")),
    }
}

fn create_std_request(BuildSpec { rust, rustup, .. }: &BuildSpec, target: &str) -> LayerRequest {
    match rustup {
        true => create_rustup_request(rust, &format!("std-{rust}-{target}"), &["rust-std"], target),
        false => create_conda_request("std", &format!("{rust}-{target}"), format!("rust-std-{target}={rust}")),
    }
}

fn create_conda_request(kind: &str, suffix: &str, package: String) -> LayerRequest {
    LayerRequest { name: format!("{kind}-{suffix}"), ..create_request(kind, &[package]) }
}

fn create_rustup_request(channel: &str, suffix: &str, components: &[&str], target: &str) -> LayerRequest {
    let packages: Vec<_> = components.iter().map(|component| format!("{component}:{target}")).collect();
    LayerRequest { name: format!("rustup-{suffix}"), platform: channel.into(), ..create_request("rustup", &packages) }
}
