//! Infers which files a program loads at run time.

use std::{collections::BTreeSet, fs, path::Path};
use walkdir::WalkDir;

/// The asset directories of Bevy, macroquad, ggez and Fyrox.
const ASSET_DIRECTORIES: [&str; 3] = ["assets", "resources", "data"];
/// Excludes every format that could contain a secret, because inferred files are shipped.
const MEDIA_EXTENSIONS: [&str; 22] = [
    "bmp", "flac", "frag", "gif", "glb", "glsl", "gltf", "jpeg", "jpg", "ktx2", "ldtk", "mp3", "obj", "ogg", "otf",
    "png", "tga", "tmx", "ttf", "vert", "wav", "wgsl",
];

/// The project's asset directory; otherwise, for a game, the media files that string literals in `source_root` name.
pub fn infer_asset_paths(project: &Path, source_root: &Path, is_game: bool) -> Vec<String> {
    // In a tool, `data` and `resources` often contain test inputs, so they count only for a game.
    let candidates = &ASSET_DIRECTORIES[..if is_game { ASSET_DIRECTORIES.len() } else { 1 }];
    match candidates.iter().find(|name| project.join(name).is_dir()) {
        Some(directory) => vec![directory.to_string()],
        None if is_game => find_referenced_media(project, source_root).into_iter().collect(),
        None => Vec::new(),
    }
}

fn find_referenced_media(project: &Path, source_root: &Path) -> BTreeSet<String> {
    let is_media = |path: &&str| {
        let extension = path.rsplit_once('.').map(|(_, extension)| extension.to_lowercase());
        let has_extension = extension.is_some_and(|extension| MEDIA_EXTENSIONS.contains(&extension.as_str()));
        has_extension && !path.starts_with('/') && !path.contains("..") && project.join(path).is_file()
    };
    let entries = WalkDir::new(source_root).into_iter().filter_entry(|entry| entry.file_name() != "target").flatten();
    let mut paths = BTreeSet::new();
    for file in entries.filter(|entry| entry.path().extension().is_some_and(|extension| extension == "rs")) {
        let text = fs::read_to_string(file.path()).unwrap_or_default();
        let lines = text.lines().filter(|line| !line.contains("include_") && !line.trim_start().starts_with("//"));
        paths.extend(lines.flat_map(|line| line.split('"')).filter(is_media).map(String::from));
    }
    paths
}
