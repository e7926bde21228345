//! The version resource, which Explorer shows under Details.

use super::resources::{ENGLISH, Name, ResourceTree, create_key};
use crate::content::le;
use crate::request::App;
use shipmatrix_model::Result;
use shipmatrix_model::text::collapse_whitespace;

const VERSION: u32 = 16;
const UTF16: u16 = 1200;

const SIGNATURE: u32 = 0xfeef_04bd;
const STRUCTURE_VERSION: u32 = 0x1_0000;
const ALL_FLAGS: u32 = 0x3f;
const PRERELEASE: u32 = 2;
const WINDOWS_NT: u32 = 0x4_0004;
const APPLICATION: u32 = 1;

pub fn set_version(tree: &mut ResourceTree, app: &App, file_name: &str) -> Result<()> {
    let [major, minor, patch, build] = app.to_windows_version()?;
    let number = le![minor, major, build, patch];
    let flags = if app.is_prerelease() { PRERELEASE } else { 0 };
    let rest = le![ALL_FLAGS, flags, WINDOWS_NT, APPLICATION, 0u32, 0u64];
    let fixed = [le![SIGNATURE, STRUCTURE_VERSION], number.clone(), number, rest].concat();

    let file_version = format!("{major}.{minor}.{patch}.{build}");
    let strings = [
        ("Comments", app.description.as_deref()),
        ("CompanyName", app.publisher.as_deref()),
        // Task Manager shows this one as the program's name.
        ("FileDescription", Some(&app.title)),
        ("FileVersion", Some(&file_version)),
        ("InternalName", Some(&app.name)),
        ("LegalCopyright", app.copyright.as_deref()),
        ("OriginalFilename", Some(file_name)),
        ("ProductName", Some(&app.title)),
        ("ProductVersion", Some(&app.version)),
    ];
    let strings = strings
        .into_iter()
        .filter_map(|(name, text)| Some(encode_node(name, Kind::Text, &encode_utf16(&collapse_whitespace(text?)), [])));
    let table = encode_node(&format!("{ENGLISH:04X}{UTF16:04X}"), Kind::Text, &[], strings);
    let translation = encode_node("Translation", Kind::Binary, &le![ENGLISH, UTF16], []);
    let children = [
        encode_node("StringFileInfo", Kind::Text, &[], [table]),
        encode_node("VarFileInfo", Kind::Text, &[], [translation]),
    ];

    tree.retain(|path, _| path[0] != Name::Number(VERSION));
    tree.insert(create_key(VERSION, 1), encode_node("VS_VERSION_INFO", Kind::Binary, &fixed, children).into());
    Ok(())
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Binary,
    Text,
}

fn encode_utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().chain([0]).flat_map(u16::to_le_bytes).collect()
}

fn encode_node(name: &str, kind: Kind, value: &[u8], children: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let value_length = if kind == Kind::Text { value.len() / 2 } else { value.len() };
    let mut node = [le![0u16, value_length as u16, kind as u16], encode_utf16(name)].concat();
    for field in [value.to_vec()].into_iter().chain(children) {
        node.resize(node.len().next_multiple_of(4), 0);
        node.extend(field);
    }
    let length = node.len() as u16;
    node[..2].copy_from_slice(&length.to_le_bytes());
    node
}
