//! Arranges programs and content as a single file, a directory, a depot or the inside of an `.app`.

use super::programs::Programs;
use crate::content::{ContentFile, DESCRIPTION_FILE, Member, Part, map_file};
use crate::request::{Description, Export};
use shipmatrix_model::{Error, ErrorCode, Layout, Result};
use shipmatrix_payload::{self as payload, Entry, Index, Launch, Role};
use std::collections::HashSet;

/// The export's files on Linux or Windows. The first is the entry point.
pub fn list_members<'a>(export: &Export<'a>, programs: &'a Programs) -> Result<Vec<Member<'a>>> {
    match export.layout {
        Layout::Single => {
            Ok(vec![Member::from_program_parts(&programs.engine.path, list_single_file_parts(export, programs)?)])
        }
        Layout::Folder => list_tree_members(export, programs, payload::Layout::Folder),
        Layout::Depot => list_tree_members(export, programs, payload::Layout::Depot),
    }
}

/// The parts of a single-file executable. The first is the launcher.
fn list_single_file_parts<'a>(export: &Export<'a>, programs: &'a Programs) -> Result<Vec<Part<'a>>> {
    let launcher = programs.launcher.as_ref().expect("the single layout always has a launcher");
    let mut index = build_index(export, programs, payload::Layout::Single)?;
    let file = index.assign_offsets(launcher.size).map_err(convert_payload_error)?;
    let mut parts = vec![fs_err::read(&launcher.source)?.into()];
    parts.extend(file.order.iter().map(|&position| Part::File(find_source(export, programs, &index.files[position]))));
    parts.push(file.tail.into());
    Ok(parts)
}

/// The members of a directory, a depot or an `.app`, relative to its root. The first is the entry point.
pub fn list_tree_members<'a>(
    export: &Export<'a>,
    programs: &'a Programs,
    layout: payload::Layout,
) -> Result<Vec<Member<'a>>> {
    let index = build_index(export, programs, layout)?;
    let head = &index.head;
    let Some(launcher) = &programs.launcher else {
        let description = Description { app: head.app.clone().into(), engine: head.get_entry_point(), content: None };
        let resource = |name: &str| format!("{}{name}", layout.get_resource_directory());
        let mut members = vec![Member::from_file(head.get_entry_point(), &programs.engine)];
        members.extend(export.content.get_files().iter().map(|file| Member::from_file(resource(&file.path), file)));
        members.push(Member::from_bytes(resource(DESCRIPTION_FILE), description.to_bytes()));
        return Ok(members);
    };
    let mut members = Vec::with_capacity(index.files.len() + 8);
    members.push(Member::from_file(head.get_entry_point(), launcher));
    let mut objects = HashSet::new();
    for entry in &index.files {
        let is_object = layout == payload::Layout::Depot && entry.is_project_file();
        if !is_object || objects.insert(entry.sha256) {
            members.push(Member::from_file(head.get_location(entry), find_source(export, programs, entry)));
        }
    }
    members.push(Member::from_bytes(head.get_launch_file(), index.to_bytes().map_err(convert_payload_error)?));
    if layout == payload::Layout::App {
        members.extend(index.list_app_links().into_iter().map(|(path, target)| Member::from_link(path, target)));
    }
    Ok(members)
}

fn build_index(export: &Export, programs: &Programs, layout: payload::Layout) -> Result<Index> {
    let entry = |file: &ContentFile, role| Entry {
        path: if role == Role::Content { file.path.clone() } else { format!("bin/{}", file.path) },
        sha256: file.sha256,
        size: file.size,
        offset: 0,
        executable: file.executable,
        role,
    };
    let engine = entry(&programs.engine, Role::Engine);
    let launch = Launch { engine: engine.path.clone(), args: export.args.to_vec(), env: export.env.clone() };
    let content = export.content.get_files().iter().map(|file| entry(file, Role::Content));
    let files = content.chain(programs.native.iter().map(|file| entry(file, Role::Native))).chain([engine]).collect();
    let in_place = memchr::memmem::find(&map_file(&programs.engine.source)?, &payload::build_guest_marker()).is_some();
    Index::new(layout, export.app.to_payload_app(), launch, in_place, files).map_err(convert_payload_error)
}

fn find_source<'a>(export: &Export<'a>, programs: &'a Programs, entry: &Entry) -> &'a ContentFile {
    match entry.role {
        Role::Engine => Some(&programs.engine),
        Role::Native => programs.native.iter().find(|file| file.path == entry.get_unpacked_path()),
        Role::Content => export.content.find_file(&entry.path),
    }
    .expect("the index was made from these files")
}

fn convert_payload_error(error: payload::Error) -> Error {
    match error {
        payload::Error::Path { .. } => Error::input(ErrorCode::PayloadPath, error.to_string())
            .with_hint("rename the file, or change `name` under [app]"),
        _ => Error::input(ErrorCode::PayloadInvalid, error.to_string()),
    }
}
