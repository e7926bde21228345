//! `CodeResources`: the list of a bundle's files and their hashes, which the main executable's signature covers.

use super::plist::{self, Value, encode_boolean, encode_data, encode_dict, encode_real, encode_string};
use super::signature;
use crate::content::{Body, Member, Part};
use shipmatrix_model::paths::get_file_name;
use shipmatrix_model::{Digest, Result};

pub const FILE_PATH: &str = "Contents/_CodeSignature/CodeResources";

/// Apple's default rules: a pattern, what applies to its files, and its weight.
const RULES: [(&str, Option<&str>, Option<u32>); 13] = [
    (r".*\.dSYM($|/)", None, Some(11)),
    (r"^(.*/)?\.DS_Store$", Some("omit"), Some(2000)),
    (
        r"^(Frameworks|SharedFrameworks|PlugIns|Plug-ins|XPCServices|Helpers|MacOS|Library/(Automator|Spotlight|LoginItems))/",
        Some("nested"),
        Some(10),
    ),
    (r"^.*", None, None),
    (r"^Info\.plist$", Some("omit"), Some(20)),
    (r"^PkgInfo$", Some("omit"), Some(20)),
    (r"^Resources/", None, Some(20)),
    (r"^Resources/.*\.lproj/", Some("optional"), Some(1000)),
    (r"^Resources/.*\.lproj/locversion.plist$", Some("omit"), Some(1100)),
    (r"^Resources/Base\.lproj/", None, Some(1010)),
    (r"^[^/]+$", Some("nested"), Some(10)),
    (r"^embedded\.provisionprofile$", None, Some(20)),
    (r"^version\.plist$", None, Some(20)),
];

/// `members` are all of the bundle but its main executable.
pub fn render_code_resources(members: &[Member]) -> Result<Vec<u8>> {
    let bundle_members = members.iter().filter_map(|member| Some((member.path.strip_prefix("Contents/")?, member)));
    let mut sealed: Vec<_> = bundle_members.filter(|(path, _)| !is_omitted(path)).collect();
    sealed.sort_unstable_by_key(|(path, _)| *path);
    let mut failure = Ok(());
    let entries = sealed.into_iter().filter_map(|(path, member)| {
        Some((path, encode_entry(path, member).map_err(|error| failure = Err(error)).ok()?))
    });
    let files = encode_dict(entries);
    failure?;
    let rules = RULES.map(|(pattern, flag, weight)| {
        let keys =
            flag.map(|flag| (flag, encode_boolean(true))).into_iter().chain(weight.map(|w| ("weight", encode_real(w))));
        (pattern, if weight.is_some() { encode_dict(keys) } else { encode_boolean(true) })
    });
    // `files` and `rules` served macOS before 10.9. Filling them would mean a SHA-1 of all content.
    Ok(plist::encode_document(encode_dict([
        ("files", encode_dict([])),
        ("files2", files),
        ("rules", encode_dict([])),
        ("rules2", encode_dict(rules)),
    ])))
}

fn is_omitted(path: &str) -> bool {
    matches!(path, "Info.plist" | "PkgInfo")
        || get_file_name(path) == ".DS_Store"
        || path.ends_with(".lproj/locversion.plist")
}

fn encode_entry(path: &str, member: &Member) -> Result<Value> {
    let sha256 = match (&member.body, member.get_parts()) {
        (Body::Link(target), _) => return Ok(encode_dict([("symlink", encode_string(target))])),
        (_, [Part::File(file)]) if path.starts_with("MacOS/") => {
            let hashes = signature::compute_directory_hashes(file)?;
            let each: Vec<_> = hashes.iter().map(|hash| format!("cdhash H\"{}\"", hex::encode(hash))).collect();
            return Ok(encode_dict([
                ("cdhash", encode_data(&hashes[0])),
                ("requirement", encode_string(&each.join(" or "))),
            ]));
        }
        (_, [Part::File(file)]) => file.sha256,
        (_, [Part::Bytes(bytes)]) => Digest::from_bytes(bytes),
        _ => unreachable!("only a single-file executable has several parts"),
    };
    let is_optional = path.contains(".lproj/") && !path.starts_with("Resources/Base.lproj/");
    Ok(encode_dict(
        [("hash2", encode_data(&sha256.0))].into_iter().chain(is_optional.then(|| ("optional", encode_boolean(true)))),
    ))
}
