//! A generated game in a git repository, with a recipe for each tool.

use crate::assets::{ASSET_KINDS, generate_revision};
use crate::{error::Result, measure::run_command};
use fs_err as fs;
use shipmatrix_cache::files;
use std::path::{Path, PathBuf};
use std::{io::Write, process::Command, thread, time::Duration};

const PROJECT_FILES: [(&str, &str); 4] = [
    ("Cargo.toml", include_str!("../game/manifest.toml")),
    ("shipmatrix.toml", include_str!("../game/shipmatrix.toml")),
    (".goreleaser.yaml", include_str!("../game/goreleaser.yaml")),
    (".gitignore", "/dist\n/peer\n/target\n"),
];

pub struct Game {
    pub directory: PathBuf,
    pub assets: Vec<PathBuf>,
    pub size: u64,
}

impl Game {
    /// Generates the project and its assets, without an engine, lock or commit.
    pub fn new(directory: PathBuf, megabytes: usize, count: usize) -> Result<Self> {
        let mut game = Self { directory, assets: Vec::new(), size: 0 };
        PROJECT_FILES.iter().try_for_each(|(name, text)| game.write_file(name, text))?;
        let mut random = fastrand::Rng::with_seed(1);
        for (kind, extension, percent_of_bytes, percent_of_files, generate_asset) in ASSET_KINDS {
            let count = (count * percent_of_files).div_ceil(100);
            let mean = megabytes * 10_000 * percent_of_bytes / count;
            for number in 0..count {
                let size = random.usize(mean / 10..=mean * 19 / 10);
                let bytes = [generate_revision().into_bytes(), generate_asset(&mut random, size)].concat();
                let directory = game.directory.join(format!("assets/{kind}/part-{:03}", number / 100));
                let path = directory.join(format!("item-{number:05}.{extension}"));
                fs::create_dir_all(directory).and_then(|()| fs::write(&path, &bytes))?;
                game.assets.push(path);
                game.size += bytes.len() as u64;
            }
        }
        game.run_git(&["init"])?;
        Ok(game)
    }

    fn write_file(&self, path: &str, text: &str) -> Result<()> {
        Ok(files::write_atomically(&self.directory.join(path), text)?)
    }

    pub fn change_engine(&self) -> Result<()> {
        let source = include_str!("../game/main.rs").replace("REVISION", &format!("{:016x}", fastrand::u64(..)));
        self.write_file("src/main.rs", &source)
    }

    /// For cases that do not measure compilation.
    pub fn write_empty_engine(&self) -> Result<()> {
        let manifest = PROJECT_FILES[0].1.lines().filter(|line| !line.starts_with("serde"));
        self.write_file("Cargo.toml", &manifest.collect::<Vec<_>>().join("\n"))?;
        self.write_file("src/main.rs", "fn main() {}\n")
    }

    pub fn set_layout(&self, layout: &str) -> Result<()> {
        self.write_file(PROJECT_FILES[1].0, &PROJECT_FILES[1].1.replace("folder", layout))
    }

    pub fn change_asset(path: &Path) -> Result<()> {
        Ok(fs::OpenOptions::new().write(true).open(path)?.write_all(generate_revision().as_bytes())?)
    }

    pub fn commit_all(&self) -> Result<()> {
        // Git reads a file again at every status if it was written in the second in which it was added.
        thread::sleep(Duration::from_millis(1100));
        self.run_git(&["add", "--all"])?;
        self.run_git(&["commit", "--allow-empty", "--message=Change"])
    }

    fn run_git(&self, args: &[&str]) -> Result<()> {
        let settings = ["user.name=Bench", "user.email=bench@example.com", "core.compression=0", "gc.auto=0"];
        let mut git = Command::new("git");
        git.current_dir(&self.directory).env("GIT_CONFIG_GLOBAL", "/dev/null");
        run_command(git.args(settings.iter().flat_map(|setting| ["-c", setting])).args(args))
    }

    pub fn get_release_directory(&self) -> PathBuf {
        self.directory.join("dist/release/1.0.0")
    }
}
