//! Release builds, compared with GoReleaser.

use crate::measure::{Usage, format_seconds, measure_peak_memory, measure_usage, run_command};
use crate::table::{Row, format_row};
use crate::{context::Bench, error::Result, game::Game, tools};
use shipmatrix_cache::files;
use std::{borrow::Borrow, path::Path, path::PathBuf};

impl Bench {
    fn measure_baseline(&self, game: &Game) -> Result<Usage> {
        if self.options.alone {
            return Ok(Usage { wall: f64::NAN, cpu: f64::NAN });
        }
        let mut goreleaser = tools::create_goreleaser_command(&self.work_directory)?;
        measure_usage(|| run_command(goreleaser.current_dir(&game.directory)))
    }

    /// The shared game, once both tools have compiled it.
    fn get_warm_game(&self) -> Result<&Game> {
        let game = self.get_shared_game()?;
        if !self.is_baseline_warm.replace(true) {
            self.measure_baseline(game)?;
        }
        Ok(game)
    }

    fn compare_builds<G: Borrow<Game>>(&self, case: &str, goal: &str, setup: impl FnMut() -> Result<G>) -> Result<Row> {
        let subject = |game: &G| measure_usage(|| run_command(&mut self.create_build_command(game.borrow())));
        let pairs = self.measure_pairs(setup, subject, |game| self.measure_baseline(game.borrow()))?;
        if self.options.alone {
            let cpu = format!("{} of CPU", format_seconds(pairs.compute_median(|subject, _| subject.cpu)));
            let time = format_seconds(pairs.compute_median(|subject, _| subject.wall));
            return Ok(format_row([case, &time, "", &cpu, "", goal]));
        }
        Ok(pairs.to_row(case, "GoReleaser", goal))
    }

    pub fn measure_change(&self, case: &str, goal: &str, change: impl Fn(&Game) -> Result<()>) -> Result<Row> {
        let game = self.get_warm_game()?;
        self.compare_builds(case, goal, || change(game).and_then(|()| game.commit_all()).map(|()| game))
    }

    pub fn measure_no_op(&self) -> Result<Row> {
        let game = self.get_warm_game()?;
        self.compare_builds("nothing changed", "50×", || Ok(game))
    }

    pub fn measure_clean_build(&self) -> Result<Row> {
        // The first build on a machine also prepares each tool's toolchains.
        let small = self.create_committed_game(1)?;
        run_command(&mut self.create_build_command(&small)).and_then(|()| self.measure_baseline(&small))?;
        let goal = if self.options.size < 2500 { "1.2×" } else { "2×" };
        // Only one game is on disk at a time.
        let mut previous = None::<PathBuf>;
        self.compare_builds("clean build, toolchains present", goal, || {
            previous.take().iter().try_for_each(|directory| files::remove_directory(directory))?;
            self.create_committed_game(self.options.size).inspect(|game| previous = Some(game.directory.clone()))
        })
    }

    pub fn measure_archive_size(&self) -> Result<Row> {
        let (case, goal) = ("archive size", "+2% at most");
        let game = self.get_warm_game()?;
        let subject = sum_archive_sizes(&game.get_release_directory())?;
        if self.options.alone {
            return Ok(format_row([case, &format_megabytes(subject), "", "", "", goal]));
        }
        let baseline = sum_archive_sizes(&game.directory.join("peer"))?;
        let excess = format!("{:+.1}%", (subject as f64 / baseline as f64 - 1.0) * 100.0);
        let baseline_cell = format!("GoReleaser {}", format_megabytes(baseline));
        Ok(format_row([case, &format_megabytes(subject), &baseline_cell, &excess, "", goal]))
    }

    pub fn measure_memory(&self, size: usize, count: usize) -> Result<Row> {
        // The first build on a machine also unpacks the toolchains.
        run_command(&mut self.create_build_command(&self.create_game(1, 3, Game::write_empty_engine)?))?;
        let game = self.create_game(size, count, Game::write_empty_engine)?;
        let peak = measure_peak_memory(&mut self.create_build_command(&game))?;
        if !self.options.keep {
            files::remove_directory(&game.directory)?;
        }
        let case = format!("peak memory, {size} MB in {count} files");
        Ok(format_row([&case, &format_megabytes(peak), "", "", "", "under 150 MB"]))
    }
}

fn format_megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

/// Returns the total size of the two tarballs and the zip.
fn sum_archive_sizes(directory: &Path) -> Result<u64> {
    let entries = fs_err::read_dir(directory)?.flatten();
    let archives =
        entries.filter(|entry| entry.path().extension().is_some_and(|suffix| suffix == "gz" || suffix == "zip"));
    match archives.filter_map(|entry| Some(entry.metadata().ok()?.len())).collect::<Vec<_>>()[..] {
        [first, second, third] => Ok(first + second + third),
        _ => Err(format!("{} does not contain exactly three archives", directory.display()).into()),
    }
}
