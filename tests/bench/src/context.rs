//! The state and helpers that all cases share.

use crate::measure::{Usage, run_command};
use crate::{error::Result, game::Game, options::Options, table::PairedRuns};
use std::cell::{Cell, OnceCell};
use std::{env, path::PathBuf, process::Command};

pub struct Bench {
    pub options: Options,
    pub shipmatrix: PathBuf,
    pub work_directory: PathBuf,
    pub games_directory: PathBuf,
    pub game: OnceCell<Game>,
    pub is_baseline_warm: Cell<bool>,
}

impl Bench {
    pub fn create_command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.shipmatrix);
        let cache = env::var_os("SHIPMATRIX_CACHE").map_or(self.work_directory.join("shipmatrix-cache"), PathBuf::from);
        command.args(args).env("SHIPMATRIX_CACHE", cache).env_remove("GITHUB_STEP_SUMMARY");
        command
    }

    pub fn create_build_command(&self, game: &Game) -> Command {
        let mut command = self.create_command(&["build", "--no-smoke"]);
        command.current_dir(&game.directory);
        command
    }

    /// Creates a game with lock files and no commit.
    pub fn create_game(&self, megabytes: usize, files: usize, prepare: fn(&Game) -> Result<()>) -> Result<Game> {
        // A random path misses every cache.
        let game = Game::new(self.games_directory.join(format!("{:08x}", fastrand::u32(..))), megabytes, files)?;
        prepare(&game)?;
        run_command(Command::new(env!("CARGO")).arg("generate-lockfile").current_dir(&game.directory))?;
        run_command(self.create_command(&["lock"]).current_dir(&game.directory)).map(|()| game)
    }

    pub fn create_committed_game(&self, megabytes: usize) -> Result<Game> {
        let game = self.create_game(megabytes, megabytes * self.options.files_per_megabyte, Game::change_engine)?;
        game.commit_all().map(|()| game)
    }

    /// The game that most cases share, with an up-to-date release.
    pub fn get_shared_game(&self) -> Result<&Game> {
        if self.game.get().is_none() {
            eprintln!("generating the game, and building it once");
            let _ = self.game.set(self.create_committed_game(self.options.size)?);
        }
        let game = self.game.get().expect("the cell is initialized above");
        run_command(&mut self.create_build_command(game)).map(|()| game)
    }

    /// Measures `subject` and `baseline` after each `prepare`, alternating their order.
    pub fn measure_pairs<T>(
        &self,
        mut prepare: impl FnMut() -> Result<T>,
        mut subject: impl FnMut(&T) -> Result<Usage>,
        mut baseline: impl FnMut(&T) -> Result<Usage>,
    ) -> Result<PairedRuns> {
        let measure_pair = |repetition| {
            let input = prepare()?;
            if repetition % 2 == 0 {
                Ok((subject(&input)?, baseline(&input)?))
            } else {
                baseline(&input).and_then(|usage| Ok((subject(&input)?, usage)))
            }
        };
        (0..self.options.repetitions).map(measure_pair).collect::<Result<_>>().map(PairedRuns)
    }
}
