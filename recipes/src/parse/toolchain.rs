//! The rules of `[toolchain]`.

use super::platform::PlatformSpec;
use super::rust_version::{is_version_number, parse_channel};
use shipmatrix_model::recipe::Toolchain;
use shipmatrix_model::recipe::written::{RustSource, WindowsSdk};
use shipmatrix_model::{Error, ErrorCode, Result, Row};

const MICROSOFT_LICENSE: &str = "https://go.microsoft.com/fwlink/?LinkId=2086102";

pub(crate) fn validate_toolchain(toolchain: &Toolchain) -> Result<()> {
    let rust = &toolchain.rust;
    if parse_channel(rust) != Some(rust) {
        return Err(Error::input(
            ErrorCode::BadRecipe,
            format!("[toolchain] rust is `{rust}`, which is no release of Rust"),
        )
        .with_hint("write a version such as \"1.94.0\", or a channel such as \"nightly-2026-05-20\""));
    }
    if toolchain.rust_source == Some(RustSource::CondaForge) && !is_version_number(rust) {
        return Err(Error::input(
            ErrorCode::BadRecipe,
            format!("conda-forge has numbered releases only, and not `{rust}`"),
        )
        .with_hint("leave out `[toolchain] rust-source`"));
    }
    if toolchain.windows_sdk == Some(WindowsSdk::Xwin) && toolchain.accept_microsoft_license != Some(true) {
        let message = "`windows-sdk = \"xwin\"` downloads Microsoft's SDK, whose licence you have not accepted";
        return Err(Error::input(ErrorCode::LicenseNotAccepted, message).with_hint(format!(
            "read {MICROSOFT_LICENSE}; if you accept it, set `[toolchain] accept-microsoft-license = true`"
        )));
    }
    Ok(())
}

/// Whether a row takes this version of Rust from rustup's server.
pub fn uses_rustup(toolchain: &Toolchain, rust: &str, row: &Row) -> bool {
    let is_on_conda_forge = is_version_number(rust) && row.targets.iter().all(PlatformSpec::is_built_in_target);
    toolchain.rust_source.map_or(!is_on_conda_forge, |source| source == RustSource::Rustup)
}
