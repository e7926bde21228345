//! iOS: the inputs for an Xcode project. Linking and signing require macOS.

use super::exporter::{LauncherPolicy, PlatformExporter};
use super::macos;
use super::macos::plist::{self, encode_array, encode_boolean, encode_dict, encode_string};
use super::programs::Programs;
use crate::binary::Format;
use crate::content::{DESCRIPTION_FILE, Member};
use crate::package::{Output, PackageFormats, readme};
use crate::request::{Description, Export};
use serde_json::json;
use shipmatrix_model::{ArtifactKind, Result};
use std::collections::BTreeSet;

const CONTENT_DIRECTORY: &str = "Content/";

/// The frameworks that windowing, graphics and audio crates use. The linker drops unused ones.
const FRAMEWORKS: &str = "AVFoundation AudioToolbox CoreAudio CoreGraphics Foundation GameController Metal MetalKit \
    QuartzCore Security UIKit";

pub const EXPORTER: PlatformExporter = PlatformExporter {
    program_name: ["lib", ".a"],
    binary_format: Format::MachO,
    is_static_library: true,
    program_description: "a static library",
    join_programs: None,
    launcher_policy: LauncherPolicy::Never,
    formats: PackageFormats { archive_kind: ArtifactKind::IosInputs, ..PackageFormats::ZIP },
    signature_qualifiers: None,
    compose: compose_artifacts,
};

fn compose_artifacts(output: &mut Output, programs: &mut Programs) -> Result<()> {
    let export = output.context.export;
    let library = &programs.engine;
    let description = Description {
        app: export.app.to_payload_app().into(),
        engine: library.path.clone(),
        content: Some(CONTENT_DIRECTORY.into()),
    };
    let mut members = vec![
        Member { executable: false, ..Member::from_file(&library.path, library) },
        Member::from_bytes("project.json", render_project(export, &library.path)),
        Member::from_bytes("Info.plist", render_info_plist(export)?),
        Member::from_bytes("PrivacyInfo.xcprivacy", render_privacy_manifest()),
        Member::from_bytes("main.c", include_str!("main.c")),
        Member::from_bytes(readme::FILE_NAME, include_str!("README.txt")),
        Member::from_bytes(DESCRIPTION_FILE, description.to_bytes()),
    ];
    members.extend(
        export
            .content
            .get_files()
            .iter()
            .map(|file| Member::from_file(format!("{CONTENT_DIRECTORY}{}", file.path), file)),
    );
    output.add_package(ArtifactKind::IosInputs, members.into())
}

/// An XcodeGen specification. As JSON, the user's text cannot be mistaken for YAML syntax.
fn render_project(export: &Export, library: &str) -> String {
    let paths = export.content.get_files().iter().map(|file| file.path.as_str());
    let names: BTreeSet<_> =
        paths.map(|path| path.split_once('/').map_or((path, "file"), |(directory, _)| (directory, "folder"))).collect();
    let content = names.into_iter().map(
        |(name, kind)| json!({"buildPhase": "resources", "path": format!("{CONTENT_DIRECTORY}{name}"), "type": kind}),
    );
    let template_files =
        [json!({"path": "main.c"}), json!({"buildPhase": "resources", "path": "PrivacyInfo.xcprivacy"})];
    let frameworks = FRAMEWORKS.split(' ').map(|name| json!({"sdk": format!("{name}.framework")}));
    let library = json!({"embed": false, "framework": library});
    // Keys are in order, so that the bytes do not depend on serde_json's features.
    let target = json!({
        "dependencies": Vec::from_iter([library].into_iter().chain(frameworks)),
        "deploymentTarget": "14.0",
        "platform": "iOS",
        "settings": {
            "INFOPLIST_FILE": "Info.plist",
            "LIBRARY_SEARCH_PATHS": "$(PROJECT_DIR)",
            "OTHER_LDFLAGS": "-lc++ -liconv -Wl,-dead_strip_dylibs",
            "PRODUCT_BUNDLE_IDENTIFIER": macos::format_bundle_identifier(export.app),
        },
        "sources": Vec::from_iter(template_files.into_iter().chain(content)),
        "type": "application",
    });
    format!("{:#}\n", json!({"name": export.app.name, "targets": {&export.app.name: target}}))
}

fn render_info_plist(export: &Export) -> Result<Vec<u8>> {
    let orientations = ["Portrait", "PortraitUpsideDown", "LandscapeLeft", "LandscapeRight"];
    let orientations = orientations.map(|name| encode_string(&format!("UIInterfaceOrientation{name}")));
    let mut keys = macos::list_identity_keys(export.app)?;
    keys.extend([
        ("LSRequiresIPhoneOS", encode_boolean(true)),
        ("UILaunchScreen", encode_dict([])),
        ("UIRequiredDeviceCapabilities", encode_array([encode_string("arm64")])),
        ("UISupportedInterfaceOrientations", encode_array(orientations)),
    ]);
    Ok(plist::encode_document(encode_dict(keys)))
}

/// Declares what Rust's standard library calls: `stat`, on the app's own files, and the clock, to measure time.
fn render_privacy_manifest() -> Vec<u8> {
    let api = |(category, reason): (&str, &str)| {
        encode_dict([
            ("NSPrivacyAccessedAPIType", encode_string(&format!("NSPrivacyAccessedAPICategory{category}"))),
            ("NSPrivacyAccessedAPITypeReasons", encode_array([encode_string(reason)])),
        ])
    };
    plist::encode_document(encode_dict([
        (
            "NSPrivacyAccessedAPITypes",
            encode_array([("FileTimestamp", "C617.1"), ("SystemBootTime", "35F9.1")].map(api)),
        ),
        ("NSPrivacyCollectedDataTypes", encode_array([])),
        ("NSPrivacyTracking", encode_boolean(false)),
        ("NSPrivacyTrackingDomains", encode_array([])),
    ]))
}
