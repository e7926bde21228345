//! The files that make a directory an app: Info.plist, PkgInfo and the icon.

use super::plist::{self, Value, encode_boolean, encode_string};
use crate::content::{ICON_FILE, Member, be};
use crate::request::{App, Icon};
use shipmatrix_model::Result;
use shipmatrix_model::text::collapse_whitespace;

const INFO_PLIST_PATH: &str = "Contents/Info.plist";
const PACKAGE_INFO_PATH: &str = "Contents/PkgInfo";

/// Whether `path`, inside a bundle, is one of these files, or part of a signature or a stapled ticket.
pub fn is_bundle_file(path: &str) -> bool {
    matches!(path, INFO_PLIST_PATH | PACKAGE_INFO_PATH | "Contents/CodeResources")
        || path.strip_prefix("Contents/Resources/") == Some(ICON_FILE)
        || path.starts_with("Contents/_CodeSignature/")
}

pub fn list_bundle_files<'a>(app: &App, info: &[u8]) -> [Member<'a>; 3] {
    [
        Member::from_bytes(INFO_PLIST_PATH, info),
        Member::from_bytes(PACKAGE_INFO_PATH, "APPL????"),
        Member::from_bytes(format!("Contents/Resources/{ICON_FILE}"), encode_icns(app.get_icon())),
    ]
}

/// Apple allows only letters, digits, hyphens and dots.
pub fn format_bundle_identifier(app: &App) -> String {
    app.id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
}

/// The keys that macOS and iOS share.
pub fn list_identity_keys(app: &App) -> Result<Vec<(&'static str, Value)>> {
    let [major, minor, patch] = app.parse_version()?;
    let version = format!("{major}.{minor}.{patch}");
    let mut keys = vec![
        ("CFBundleDevelopmentRegion", encode_string("en")),
        ("CFBundleDisplayName", encode_string(&collapse_whitespace(&app.title))),
        ("CFBundleExecutable", encode_string(&app.name)),
        ("CFBundleIdentifier", encode_string(&format_bundle_identifier(app))),
        ("CFBundleInfoDictionaryVersion", encode_string("6.0")),
        ("CFBundleName", encode_string(&collapse_whitespace(&app.title))),
        ("CFBundlePackageType", encode_string("APPL")),
        ("CFBundleShortVersionString", encode_string(&version)),
        ("CFBundleVersion", encode_string(&if app.build == 0 { version } else { app.build.to_string() })),
    ];
    keys.extend(
        app.copyright.as_deref().map(|text| ("NSHumanReadableCopyright", encode_string(&collapse_whitespace(text)))),
    );
    Ok(keys)
}

pub fn render_info_plist(app: &App, minimum_os: Option<String>) -> Result<Vec<u8>> {
    let mut keys = list_identity_keys(app)?;
    keys.extend([("CFBundleIconFile", encode_string(ICON_FILE)), ("NSHighResolutionCapable", encode_boolean(true))]);
    keys.extend(minimum_os.map(|version| ("LSMinimumSystemVersion", encode_string(&version))));
    keys.sort_by_key(|(key, _)| *key);
    Ok(plist::encode_document(plist::encode_dict(keys)))
}

fn encode_icns(icon: &Icon) -> Vec<u8> {
    // The kinds that contain a PNG. The system scales the smallest down for 16 pixels.
    const KINDS: [(&[u8; 4], u32); 7] =
        [(b"ic11", 32), (b"ic12", 64), (b"ic07", 128), (b"ic13", 256), (b"ic08", 256), (b"ic14", 512), (b"ic09", 512)];
    let element = |kind: &[u8; 4], data: &[u8]| [kind, &be![data.len() as u32 + 8][..], data].concat();
    let kinds = KINDS.iter().filter(|(_, size)| icon.should_include_size(*size));
    element(b"icns", &kinds.flat_map(|(kind, size)| element(kind, icon.get_png(*size))).collect::<Vec<_>>())
}
