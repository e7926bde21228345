//! The freedesktop.org tree that installs under `/usr/local` or `~/.local`, and the AppDir around it.

use super::archive::ArchivePackager;
use super::packager::{ArtifactOptions, PackageContext};
use super::readme;
use crate::content::Member;
use crate::request::{App, Export};
use shipmatrix_model::paths::get_parent_path;
use shipmatrix_model::text::collapse_whitespace;
use shipmatrix_model::{Layout, Os, Package};
use shipmatrix_payload::NOTICES;

const ICON_SIZES: [u32; 8] = [16, 24, 32, 48, 64, 128, 256, 512];

pub const PREFIX: ArchivePackager = ArchivePackager {
    name_suffix: "-prefix",
    is_selected: |options| options.os == Os::Linux && options.packages.contains(&Package::Prefix),
    build_tree: build_prefix_tree,
};

/// Replaces the AppImage when the recipe pins no runtime.
pub const APP_DIR: ArchivePackager = ArchivePackager {
    name_suffix: ".AppDir",
    is_selected: |options| is_appimage_requested(options) && !options.has_appimage_runtime,
    build_tree: build_app_dir_tree,
};

pub fn is_appimage_requested(options: &ArtifactOptions) -> bool {
    options.os == Os::Linux && options.packages.contains(&Package::Appimage)
}

/// The path of the entry point in the prefix, with links resolved.
fn get_program_path(export: &Export) -> String {
    let name = &export.app.name;
    if export.layout == Layout::Single { format!("bin/{name}") } else { format!("lib/{name}/{name}") }
}

fn build_prefix_tree<'a>(context: &PackageContext<'a>, members: Vec<Member<'a>>) -> Vec<Member<'a>> {
    let export = context.export;
    let (app, program) = (export.app, get_program_path(export));
    let App { name, id, .. } = app;
    let mut tree: Vec<_> = members.into_iter().map(|member| member.with_parent(get_parent_path(&program))).collect();
    if export.layout != Layout::Single {
        tree.push(Member::from_link(format!("bin/{name}"), format!("../{program}")));
    }
    tree.push(Member::from_bytes(format!("share/applications/{id}.desktop"), render_desktop_entry(app)));
    tree.push(Member::from_bytes(
        format!("share/doc/{name}/{}", readme::FILE_NAME),
        readme::render_readme(context, name),
    ));
    let notices =
        export.content.find_file(NOTICES).map(|file| Member::from_file(format!("share/doc/{name}/{NOTICES}"), file));
    tree.extend(notices.map(|member| Member { executable: false, ..member }));
    for size in ICON_SIZES.into_iter().filter(|&size| app.get_icon().should_include_size(size)) {
        tree.push(Member::from_bytes(
            format!("share/icons/hicolor/{size}x{size}/apps/{id}.png"),
            app.get_icon().get_png(size),
        ));
    }
    tree
}

pub fn build_app_dir_tree<'a>(context: &PackageContext<'a>, members: Vec<Member<'a>>) -> Vec<Member<'a>> {
    let export = context.export;
    let (app, id) = (export.app, &export.app.id);
    let mut tree: Vec<_> =
        build_prefix_tree(context, members).into_iter().map(|member| member.with_parent("usr")).collect();
    tree.extend([
        Member::from_link("AppRun", format!("usr/{}", get_program_path(export))),
        Member::from_bytes(format!("{id}.desktop"), render_desktop_entry(app)),
        Member::from_bytes(format!("{id}.png"), app.get_icon().get_png(256)),
        Member::from_link(".DirIcon", format!("{id}.png")),
    ]);
    tree
}

fn render_desktop_entry(app: &App) -> String {
    let value = |text: &str| collapse_whitespace(text).replace('\\', r"\\");
    let comment = app.description.as_deref().map(|text| format!("Comment={}\n", value(text))).unwrap_or_default();
    format!(
        "[Desktop Entry]\nType=Application\nName={}\n{comment}Exec={}\nIcon={}\nTerminal=false\nCategories=Game;\n",
        value(&app.title),
        value(&quote_command(&app.name)),
        value(&app.id),
    )
}

/// A file name as one word of an `Exec` line. It cannot contain `"` or `\`.
fn quote_command(name: &str) -> String {
    if name.chars().all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c)) {
        return name.into();
    }
    format!("\"{}\"", name.replace('`', r"\`").replace('$', r"\$").replace('%', "%%"))
}
