//! The publishing rules, on edited copies of a stored release record. No test sends a request.

use super::*;
use serde_json::json;
use shipmatrix_model::record::{ArtifactRecord, Reason, ReasonCode, ReleaseRecord, RowRecord, Status};
use shipmatrix_model::{ArtifactKind, Digest, Layout, RowId};
use tempfile::TempDir;

const LINUX_ARCHIVE: &str = "tiny-1.0.0-linux-x86_64.tar.gz";

/// A clean release with one SHIPPED row, `linux-x86_64`.
fn load_record() -> ReleaseRecord {
    serde_json::from_str(include_str!("../../tests/version-1/release/MATRIX.json")).unwrap()
}

fn create_artifact(kind: ArtifactKind, path: &str) -> ArtifactRecord {
    ArtifactRecord { kind, path: path.into(), size: 1, sha256: Digest::from_bytes(path) }
}

/// Adds a row whose only artifact is `<id>.zip`.
fn add_row(record: &mut ReleaseRecord, id: &str, status: Status, code: ReasonCode) {
    record.recipe.matrix.rows.push(id.into());
    record.rows.push(RowRecord {
        status,
        reason: Some(Reason { code, message: String::new() }),
        artifacts: vec![create_artifact(ArtifactKind::Archive, &format!("{id}.zip"))],
        ..RowRecord::new_unselected(RowId(id.into()), Vec::new())
    });
}

/// The directory has an empty file for each file of the release.
fn create_release(record: &ReleaseRecord, allow_partial: bool) -> Result<(TempDir, PublishableRelease)> {
    let directory = tempfile::tempdir()?;
    for name in record.list_files().map(|file| file.path.as_str()).chain(["MATRIX.json", "SHA256SUMS"]) {
        fs_err::write(directory.path().join(name), "")?;
    }
    let (json, rows) = (serde_json::to_vec(record).unwrap(), shipmatrix_recipes::expand_rows(&record.recipe)?);
    let release = PublishableRelease::new(directory.path().into(), record.clone(), &json, rows, allow_partial)?;
    Ok((directory, release))
}

fn plan_uploads(record: &ReleaseRecord, destinations: &Destinations) -> Result<Vec<(String, String)>> {
    let (_directory, release) = create_release(record, false)?;
    let publishers = create_publishers(destinations, &release)?;
    let uploads = publishers.iter().flat_map(|publisher| publisher.list_uploads());
    Ok(uploads.map(|upload| (upload.file, upload.destination)).collect())
}

#[track_caller]
fn assert_rejected(record: &ReleaseRecord, destinations: &Destinations, code: ErrorCode, expected: &str) {
    let error = plan_uploads(record, destinations).unwrap_err();
    assert!(error.code == code && error.message.contains(expected), "{error:?}");
}

fn select_github(edit: impl FnOnce(&mut github::Options)) -> Destinations {
    let (repository, api_url) = ("studio/game".into(), "https://api.invalid".into());
    let mut options = github::Options { repository, api_url, tag: None, notes: String::new(), include_symbols: false };
    edit(&mut options);
    Destinations { github: Some(options), ..Destinations::default() }
}

fn select_itch(row_ids: &[&str]) -> Destinations {
    let row_ids = row_ids.iter().map(|&id| id.into()).collect();
    Destinations { itch: Some(itch::Options { game: "Studio/game".into(), row_ids }), ..Destinations::default() }
}

fn select_steam(depots: &[&str], branch: Option<&str>) -> Destinations {
    let depots = depots.iter().map(|&depot| depot.into()).collect();
    let options = steam::Options { app_id: 1000, depots, user: "builder".into(), branch: branch.map(Into::into) };
    Destinations { steam: Some(options), ..Destinations::default() }
}

/// Asserts that GitHub accepts the stored record, but not after `edit`.
#[track_caller]
fn assert_unpublishable(expected: &str, edit: impl FnOnce(&mut ReleaseRecord)) {
    let (mut record, destinations) = (load_record(), select_github(|_| {}));
    plan_uploads(&record, &destinations).unwrap();
    edit(&mut record);
    assert_rejected(&record, &destinations, ErrorCode::Unpublishable, expected);
}

#[test]
fn uncommitted_source_is_rejected() {
    assert_unpublishable("uncommitted", |record| record.source.dirty = true);
    assert_unpublishable("uncommitted", |record| record.source.commit = None);
}

#[test]
fn credential_in_the_record_is_rejected() {
    assert_unpublishable("credential", |record| record.rows[0].notes.push("https://me:secret@example.org".into()));
}

#[test]
fn name_that_needs_escaping_is_rejected() {
    assert_unpublishable("invalid name", |record| record.name = "../tiny".into());
    assert_unpublishable("invalid name", |record| record.name = "tiny\"".into());
}

#[test]
fn failed_row_is_rejected() {
    assert_unpublishable("failed on macos", |record| {
        add_row(record, "macos", Status::NotShipped, ReasonCode::GateFailed)
    });
}

#[test]
fn required_row_must_be_shipped() {
    assert_unpublishable("lists macos", |record| {
        add_row(record, "macos", Status::BuiltNotRun, ReasonCode::NeedsMac);
        record.recipe.matrix.require.push("macos".into());
    });
}

#[test]
fn row_with_a_signing_hook_must_be_signed() {
    let mut record = load_record();
    add_row(&mut record, "macos", Status::BuiltNotRun, ReasonCode::NeedsMac);
    record.recipe.sign = serde_json::from_value(json!({"macos": ["sign"]})).unwrap();
    assert_rejected(&record, &select_itch(&[]), ErrorCode::Unpublishable, "did not sign macos");
    record.rows[1].signed = true;
    plan_uploads(&record, &select_itch(&[])).unwrap();
}

#[test]
fn unselected_row_requires_allow_partial() {
    let mut record = load_record();
    add_row(&mut record, "macos", Status::NotShipped, ReasonCode::NotSelected);
    assert_rejected(&record, &select_itch(&[]), ErrorCode::Unpublishable, "lacks the rows macos");
    assert!(create_release(&record, true).is_ok());
}

#[test]
fn recorded_recipe_is_not_validated_again() {
    let mut record = load_record();
    record.recipe.payload.include.push("../outside".into());
    assert!(shipmatrix_recipes::validate_recipe(&record.recipe).is_err());
    plan_uploads(&record, &select_itch(&[])).unwrap();
}

#[test]
fn github_omits_symbols_by_default_and_not_shipped_rows_always() {
    let mut record = load_record();
    record.rows[0].artifacts.push(create_artifact(ArtifactKind::Symbols, "symbols.tar.gz"));
    add_row(&mut record, "ios", Status::NotShipped, ReasonCode::NeedsMac);
    let list_names = |include_symbols| {
        let uploads = plan_uploads(&record, &select_github(|options| options.include_symbols = include_symbols));
        uploads.unwrap().into_iter().map(|(file, _)| file).collect::<Vec<_>>()
    };
    let mut expected = vec!["tiny-1.0.0-linux-x86_64", LINUX_ARCHIVE];
    expected.extend(["tiny-1.0.0.cdx.json", "tiny-1.0.0.intoto.json", "MATRIX.json", "SHA256SUMS"]);
    assert_eq!(list_names(false), expected);
    expected.insert(2, "symbols.tar.gz");
    assert_eq!(list_names(true), expected);
}

#[test]
fn github_uploads_the_signature_files_of_a_signed_release() {
    let (directory, release) = create_release(&load_record(), false).unwrap();
    let names = ["MATRIX.json.minisig", "SHA256SUMS.minisig", "minisign.pub"];
    names.iter().for_each(|name| fs_err::write(directory.path().join(name), "").unwrap());
    let uploads = create_publishers(&select_github(|_| {}), &release).unwrap()[0].list_uploads();
    assert!(uploads.iter().map(|upload| upload.file.as_str()).collect::<Vec<_>>().ends_with(&names));
}

#[test]
fn github_limits_are_enforced() {
    assert_unpublishable("under 2 GiB", |record| record.rows[0].artifacts[0].size = 2 << 30);
    assert_unpublishable("would rename a b", |record| record.rows[0].artifacts[0].path = "a b".into());
    assert_unpublishable("at most 1000", |record| record.documents = vec![record.documents[0].clone(); 997]);
    let long_notes = select_github(|options| options.notes = "x".repeat(125_000));
    assert_rejected(&load_record(), &long_notes, ErrorCode::Unpublishable, "125000 characters");
}

#[test]
fn invalid_destination_options_are_rejected() {
    for (destinations, expected) in [
        (Destinations::default(), "no publish destination"),
        (select_github(|options| options.api_url = "http://api.invalid".into()), "not an https URL"),
        (select_github(|options| options.repository = "studio/..".into()), "OWNER/NAME"),
        (select_github(|options| options.tag = Some("../v1".into())), "not a valid tag"),
        (select_steam(&["linux-x86_64"], None), "ROW=DEPOT_ID"),
        (select_steam(&[], Some("Default")), "default branch"),
        (select_steam(&[], Some("a\" \"b")), "not a name"),
    ] {
        assert_rejected(&load_record(), &destinations, ErrorCode::BadDestination, expected);
    }
}

#[test]
fn itch_maps_each_publishable_row_to_a_channel() {
    let mut record = load_record();
    add_row(&mut record, "macos", Status::BuiltNotRun, ReasonCode::NeedsMac);
    add_row(&mut record, "ios", Status::NotShipped, ReasonCode::NeedsMac);
    let expected = [(LINUX_ARCHIVE, "linux-x86-64"), ("macos.zip", "osx")]
        .map(|(file, channel)| (file.to_owned(), format!("itch.io studio/game:{channel}")));
    assert_eq!(plan_uploads(&record, &select_itch(&[])).unwrap(), expected);
    assert_rejected(&record, &select_itch(&["ios"]), ErrorCode::Unpublishable, "NOT-SHIPPED");
    assert_rejected(&record, &select_itch(&["linux"]), ErrorCode::UnknownRow, "--itch-row");
    record.prerelease = true;
    let expected = [("macos.zip".to_owned(), "itch.io studio/game:osx-prerelease".to_owned())];
    assert_eq!(plan_uploads(&record, &select_itch(&["macos"])).unwrap(), expected);
}

#[test]
fn steam_requires_plain_files_and_unique_depots() {
    let mut record = load_record();
    add_row(&mut record, "macos", Status::BuiltNotRun, ReasonCode::NeedsMac);
    let linux = select_steam(&["linux-x86_64=1001"], Some("beta"));
    assert_rejected(&record, &linux, ErrorCode::Unpublishable, "`single` layout");
    plan_uploads(&record, &select_steam(&["macos=1002"], None)).unwrap();
    record.recipe.matrix.layout = Layout::Folder;
    let duplicate = select_steam(&["linux-x86_64=1001", "macos=1001"], None);
    assert_rejected(&record, &duplicate, ErrorCode::BadDestination, "twice");
    assert_eq!(plan_uploads(&record, &linux).unwrap(), [(LINUX_ARCHIVE.into(), "Steam app 1000, depot 1001".into())]);
    let (_directory, release) = create_release(&record, false).unwrap();
    let scripts = create_publishers(&linux, &release).unwrap()[0].render_preview().unwrap();
    let expected = "\n\t\"SetLive\" \"beta\"\n\t\"Depots\"\n\t{\n\t\t\"1001\" \"depot_build_1001.vdf\"\n\t}\n";
    assert!(scripts.contains(expected), "{scripts}");
}
