use serde_json::Value;
use shipmatrix_cache::Cache;
use shipmatrix_containers::{Outcome, Tools};
use shipmatrix_export_core::{App, Artifact, Content, ContentFile, Export, NOTICES, Os, export_row};
use shipmatrix_export_core::{ArtifactOptions, Signing, plan_artifacts};
use shipmatrix_model::{Digest, Error, ErrorCode, Result};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tempfile::TempDir;

/// Text that would break out of XML, a desktop entry or a command line.
pub const SPECIAL_CHARACTER_TITLE: &str = "Sky & Höp's 100% $HOME";

pub static TOOLS: LazyLock<Tools> = LazyLock::new(|| {
    let packages = "desktop-file-utils diffutils gzip icnsutils icoutils lld llvm openssl osslsigncode python3 \
                    python3-pefile squashfs-tools tar unzip";
    Tools::install_packages(&packages.split(' ').collect::<Vec<_>>()).unwrap()
});

/// What a shell script that must succeed prints.
pub fn run_shell(directory: &Path, script: &str) -> String {
    let output = TOOLS
        .run_command(
            directory,
            &["sh", "-ec", &format!("export LC_ALL=C.UTF-8 TZ=UTC PATH=$PATH:/usr/lib/llvm-19/bin\n{script}")],
        )
        .unwrap();
    assert_eq!(output.outcome, Outcome::Exited(0), "{script}\n{}\n{}", output.stdout, output.stderr);
    output.stdout
}

/// A file that scripts/programs.sh makes.
pub fn get_program(name: &str) -> PathBuf {
    const SCRIPT: &str = include_str!("scripts/programs.sh");
    let link = |directory: &Path| {
        run_shell(directory, SCRIPT);
        Ok(())
    };
    let cache = Cache::open(Path::new(env!("CARGO_TARGET_TMPDIR"))).unwrap();
    cache.get_or_create_directory("programs", Digest::from_bytes(SCRIPT), link).unwrap().join(name)
}

/// An ELF header and one empty section: the same bytes regardless of linker Debian has.
pub fn create_minimal_elf() -> Vec<u8> {
    let mut header = vec![0; 128];
    header[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    for (index, value) in [(16, 2), (18, 62), (20, 1), (40, 64), (52, 64), (58, 64), (60, 1)] {
        header[index] = value;
    }
    header
}

/// Bytes that do not compress, and never change.
pub fn generate_noise(seed: u64, length: usize) -> Vec<u8> {
    let mut blocks = Vec::with_capacity(length + 32);
    for block in 0..length.div_ceil(32) {
        blocks.extend_from_slice(&Digest::from_bytes(format!("{seed} {block}")).0);
    }
    blocks.truncate(length);
    blocks
}

pub fn generate_text(length: usize) -> Vec<u8> {
    let mut lines = String::new();
    while lines.len() < length {
        lines += &format!("tile {} at {}\n", lines.len() % 17, lines.len());
    }
    lines[..length].into()
}

pub fn encode_png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let pixels: Vec<_> = (0..width * height).flat_map(|index| pixel(index % width, index / width)).collect();
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header().unwrap().write_image_data(&pixels).unwrap();
    bytes
}

/// A directory with content under `source/`, a cache, and artifacts under `out/`.
pub struct Game {
    directory: TempDir,
    pub app: App,
    pub content: Content,
    pub cache: Cache,
    pub os: Os,
    pub engine: Vec<PathBuf>,
    pub launcher: Vec<PathBuf>,
}

impl Game {
    /// With a file of each kind that the archivers distinguish.
    pub fn new(os: Os) -> Self {
        let long_path = format!("assets/{}/{}.txt", "deep".repeat(30), "long".repeat(30));
        let files = [
            (NOTICES, generate_text(300)),
            ("assets/empty", Vec::new()),
            ("assets/levels/one.txt", generate_text(2_200_000)),
            ("assets/levels/twin.txt", generate_text(2_200_000)),
            ("assets/mixed.pak", [generate_noise(1, 200_000), generate_text(200_000)].concat()),
            ("assets/müsik 音.ogg", generate_noise(2, 1_100_000)),
            ("assets/tool.sh", b"#!/bin/sh\n".into()),
            (&long_path, generate_text(700)),
        ];
        Self::with_files(os, files)
    }

    pub fn with_files(os: Os, files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let extensions: &[&str] = match os {
            Os::Linux => &["elf"],
            Os::Windows => &["exe"],
            Os::Macos => &["x86_64", "arm64"],
            Os::Ios => &["a"],
            Os::Web => &["wasm"],
        };
        let slices = |role| extensions.iter().map(|extension| get_program(&format!("{role}.{extension}"))).collect();
        let app = App {
            name: "skyhop".into(),
            title: SPECIAL_CHARACTER_TITLE.into(),
            id: "com.example.skyhop".into(),
            version: "1.2.3-beta.1".into(),
            build: 45,
            publisher: Some("Example \"Games\"".into()),
            description: Some("Hop <high>,\nExec=never \\ fall".into()),
            copyright: Some("© </string> Example".into()),
            icon: None,
        };
        Self {
            content: create_content(&directory.path().join("source"), files).unwrap(),
            cache: Cache::open(&directory.path().join("cache")).unwrap(),
            engine: slices("engine"),
            launcher: slices("launcher"),
            directory,
            app,
            os,
        }
    }

    pub fn get_path(&self, path: &str) -> PathBuf {
        self.directory.path().join(path)
    }

    pub fn write_file(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.get_path(path), bytes).unwrap();
        self.get_path(path)
    }

    pub fn read_file(&self, path: &str) -> Vec<u8> {
        fs::read(self.get_path(path)).unwrap()
    }

    /// Its artifacts are named `game`.
    pub fn create_request(&self) -> Export<'_> {
        Export { launcher: &self.launcher, ..Export::new(&self.app, "game", self.os, &self.engine, &self.content) }
    }

    pub fn try_export(&self, request: &Export) -> Result<Vec<Artifact>> {
        export_row(request, &self.cache, &self.get_path("out"))
    }

    pub fn run_export(&self, request: &Export) -> Vec<Artifact> {
        let artifacts = self.try_export(request).unwrap();
        assert_matches_plan(request, &artifacts);
        artifacts
    }

    /// The error of an export that must fail, and leave nothing.
    pub fn expect_export_error(&self, request: &Export) -> Error {
        let error = self.try_export(request).unwrap_err();
        assert_eq!(fs::read_dir(self.get_path("out")).map_or(0, Iterator::count), 0, "after: {error}");
        error
    }

    pub fn run_shell(&self, script: &str) -> String {
        run_shell(self.directory.path(), script)
    }

    pub fn parse_pe(&self, path: &str) -> Value {
        self.run_python(include_str!("scripts/pe.py"), path)
    }

    pub fn parse_plist(&self, path: &str) -> Value {
        self.run_python(include_str!("scripts/plist.py"), path)
    }

    fn run_python(&self, script: &str, path: &str) -> Value {
        let output = TOOLS.run_command(self.directory.path(), &["python3", "-c", script, path]).unwrap();
        serde_json::from_str(&output.stdout).expect(&output.stderr)
    }
}

/// Every test export also checks that `plan_artifacts` predicts its kinds, file names and order.
fn assert_matches_plan(request: &Export, artifacts: &[Artifact]) {
    let Export { os, layout, packages, appimage_runtime, signing, stem, .. } = *request;
    let (has_appimage_runtime, is_signed) = (appimage_runtime.is_some(), !matches!(signing, Signing::None));
    let plan = plan_artifacts(&ArtifactOptions { os, layout, packages, has_appimage_runtime, is_signed });
    let actual: Vec<_> = artifacts.iter().map(|artifact| (artifact.kind, artifact.file_name.clone())).collect();
    let expected = plan.iter().filter_map(|planned| {
        let entry = (planned.kind, format!("{stem}{}", planned.suffix));
        (!planned.is_optional || actual.contains(&entry)).then_some(entry)
    });
    assert_eq!(actual, expected.collect::<Vec<_>>());
}

/// Writes the files under `directory`. Shell scripts are executable.
pub fn create_content(
    directory: &Path,
    files: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
) -> Result<Content> {
    let files = files.into_iter().map(|(path, bytes)| {
        let (path, source) = (path.as_ref(), directory.join(path.as_ref()));
        fs::create_dir_all(source.parent().unwrap()).unwrap();
        fs::write(&source, bytes).unwrap();
        ContentFile { executable: path.ends_with(".sh"), ..ContentFile::from_source(path, source).unwrap() }
    });
    Content::new(files.collect())
}

pub fn list_file_names(artifacts: &[Artifact]) -> Vec<&str> {
    artifacts.iter().map(|artifact| artifact.file_name.as_str()).collect()
}

#[track_caller]
pub fn assert_error_contains(error: &Error, code: ErrorCode, substrings: &[&str]) {
    assert_eq!(error.code, code, "{error}");
    for substring in substrings {
        assert!(error.message.contains(substring), "{substring:?} is not in: {error}");
    }
}
