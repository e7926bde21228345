//! The index's records as JSON. serde would triple the launcher's compile time and break its size limit.

use crate::error::check_format;
use crate::{App, Digest, Entry, Error, Head, Launch, Layout, Result, Role};
use nojson::{DisplayJson, JsonFormatter, JsonObjectFormatter, JsonParseError, RawJson, RawJsonValue};
use std::fmt;

type Value<'a> = RawJsonValue<'a, 'a>;
type ParseResult<T> = Result<T, JsonParseError>;
type Members<'a> = [(&'a str, &'a dyn DisplayJson)];

const LAYOUTS: [(Layout, &str); 4] =
    [(Layout::Single, "single"), (Layout::Folder, "folder"), (Layout::App, "app"), (Layout::Depot, "depot")];
const ROLES: [(Role, &str); 3] = [(Role::Engine, "engine"), (Role::Native, "native"), (Role::Content, "content")];

pub(crate) fn read_head(bytes: &[u8]) -> Result<Head> {
    let json = parse_json(bytes)?;
    // A newer head may have other fields, so its version is checked first.
    let format = decode_member(json.value(), "format").map_err(convert_parse_error)?;
    check_format(format)?;
    decode_head(json.value(), format).map_err(convert_parse_error)
}

pub(crate) fn read_entry(bytes: &[u8]) -> Result<Entry> {
    decode_entry(parse_json(bytes)?.value()).map_err(convert_parse_error)
}

fn decode_head(json: Value, format: u32) -> ParseResult<Head> {
    let (app, launch) = (get_member(json, "app")?, get_member(json, "launch")?);
    let mut env = std::collections::BTreeMap::new();
    for (name, value) in get_member(launch, "env")?.to_object()? {
        env.insert(name.try_into()?, value.try_into()?);
    }
    Ok(Head {
        format,
        layout: decode_variant(get_member(json, "layout")?, &LAYOUTS)?,
        app: App {
            name: decode_member(app, "name")?,
            title: decode_member(app, "title")?,
            id: decode_member(app, "id")?,
            version: decode_member(app, "version")?,
        },
        launch: Launch { engine: decode_member(launch, "engine")?, args: decode_member(launch, "args")?, env },
        project_files: decode_member(json, "projectFiles")?,
        native_files: decode_member(json, "nativeFiles")?,
        in_place: decode_member(json, "inPlace")?,
        payload_id: decode_digest(json, "payloadId")?,
        content_id: decode_digest(json, "contentId")?,
        files_id: decode_digest(json, "filesId")?,
        programs_id: decode_digest(json, "programsId")?,
        engine_size: decode_member(json, "engineSize")?,
    })
}

fn decode_entry(json: Value) -> ParseResult<Entry> {
    Ok(Entry {
        path: decode_member(json, "path")?,
        sha256: decode_digest(json, "sha256")?,
        size: decode_member(json, "size")?,
        offset: decode_member(json, "offset")?,
        executable: decode_member(json, "executable")?,
        role: decode_variant(get_member(json, "role")?, &ROLES)?,
    })
}

impl Head {
    /// The head as a JSON object, followed by the list of `files` if one is given.
    pub fn to_json(&self, files: Option<&[Entry]>) -> String {
        let (App { name, title, id, version }, Launch { engine, args, env }) = (&self.app, &self.launch);
        let app: &Members = &[("name", name), ("title", title), ("id", id), ("version", version)];
        let launch: &Members = &[("engine", engine), ("args", args), ("env", env)];
        let members: &Members = &[
            ("format", &self.format),
            ("layout", &get_variant_name(self.layout, &LAYOUTS)),
            ("app", &Object(app)),
            ("launch", &Object(launch)),
            ("projectFiles", &self.project_files),
            ("nativeFiles", &self.native_files),
            ("inPlace", &self.in_place),
            ("payloadId", &self.payload_id),
            ("contentId", &self.content_id),
            ("filesId", &self.files_id),
            ("programsId", &self.programs_id),
            ("engineSize", &self.engine_size),
            ("files", &files),
        ];
        nojson::Json(Object(&members[..members.len() - usize::from(files.is_none())])).to_string()
    }
}

impl DisplayJson for Entry {
    fn fmt(&self, f: &mut JsonFormatter) -> fmt::Result {
        f.value(Object(&[
            ("path", &self.path),
            ("sha256", &self.sha256),
            ("size", &self.size),
            ("offset", &self.offset),
            ("executable", &self.executable),
            ("role", &get_variant_name(self.role, &ROLES)),
        ]))
    }
}

impl DisplayJson for Digest {
    fn fmt(&self, f: &mut JsonFormatter) -> fmt::Result {
        f.string(self)
    }
}

struct Object<'a>(&'a Members<'a>);

impl DisplayJson for Object<'_> {
    fn fmt(&self, f: &mut JsonFormatter) -> fmt::Result {
        f.object(|object: &mut JsonObjectFormatter| object.members(self.0.iter().copied()))
    }
}

fn parse_json(bytes: &[u8]) -> Result<RawJson<'_>> {
    let text = str::from_utf8(bytes).map_err(|_| Error::Damaged("its index is not UTF-8".into()))?;
    RawJson::parse(text).map_err(convert_parse_error)
}

fn convert_parse_error(error: JsonParseError) -> Error {
    Error::Damaged(format!("its index is unreadable ({error})"))
}

fn get_member<'a>(object: Value<'a>, name: &str) -> ParseResult<Value<'a>> {
    object.to_member(name)?.required()
}

fn decode_member<'a, T: TryFrom<Value<'a>, Error = JsonParseError>>(object: Value<'a>, name: &str) -> ParseResult<T> {
    get_member(object, name)?.try_into()
}

fn decode_digest(object: Value, name: &str) -> ParseResult<Digest> {
    let value = get_member(object, name)?;
    value.as_string_str()?.parse::<Digest>().map_err(|error| value.invalid(error))
}

fn decode_variant<T: Copy>(value: Value, names: &[(T, &str)]) -> ParseResult<T> {
    let text = value.as_string_str()?;
    names.iter().find(|(_, name)| *name == text).map(|(actual, _)| *actual).ok_or_else(|| value.invalid("unknown name"))
}

fn get_variant_name<T: PartialEq>(value: T, names: &[(T, &'static str)]) -> &'static str {
    names.iter().find(|(named, _)| *named == value).map_or("", |(_, name)| name)
}
