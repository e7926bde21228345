//! Launch time of a single-file export.

use crate::measure::{compute_median, format_seconds, measure_usage, run_command};
use crate::table::{Row, format_row};
use crate::{context::Bench, error::Result};
use shipmatrix_cache::files;
use std::{path::Path, path::PathBuf, process::Command};

const ARTIFACT_STEM: &str = "bench-1.0.0-linux-x86_64";
/// A single launch is too short to measure.
const LAUNCH_COUNT: u32 = 500;

impl Bench {
    /// Exports the shared game as a single file, and returns its path and the engine's.
    fn export_single_file(&self) -> Result<(PathBuf, PathBuf)> {
        let (game, directory) = (self.get_shared_game()?, &self.games_directory);
        let (launcher, engine) = (format!("{ARTIFACT_STEM}/bench"), format!("{ARTIFACT_STEM}/bench-engine"));
        let archive = game.get_release_directory().join(format!("{ARTIFACT_STEM}.tar.gz"));
        run_command(Command::new("tar").arg("-xzf").arg(archive).args([&launcher, &engine]).current_dir(directory))?;
        let mut export = self.create_command(&["export", "--name=bench", "--layout=single", "--out=single"]);
        export.args(["--launcher", &launcher, "--engine", &engine]).arg(&game.directory);
        run_command(export.current_dir(directory))?;
        Ok((directory.join("single").join(ARTIFACT_STEM), directory.join(engine)))
    }

    fn launch_program(&self, program: &Path) -> Result<()> {
        let home = self.games_directory.join("home");
        run_command(Command::new(program).env("SHIPMATRIX_HOME", home).env_remove("LD_LIBRARY_PATH"))
    }

    pub fn measure_warm_launch(&self) -> Result<Row> {
        let (single, engine) = self.export_single_file()?;
        let measure_loop = |program| measure_usage(|| (0..LAUNCH_COUNT).try_for_each(|_| self.launch_program(program)));
        let warm_up = || self.launch_program(&single);
        let pairs = self.measure_pairs(warm_up, |()| measure_loop(&single), |()| measure_loop(&engine))?;
        let time = format_seconds(pairs.compute_median(|subject, _| subject.wall) / f64::from(LAUNCH_COUNT));
        let engine_time = format_seconds(pairs.compute_median(|_, engine| engine.wall) / f64::from(LAUNCH_COUNT));
        let wall_ratio = format!("{:.1}× as long", pairs.compute_median(|subject, engine| subject.wall / engine.wall));
        let cpu_ratio = format!("{:.1}× as long", pairs.compute_median(|subject, engine| subject.cpu / engine.cpu));
        let baseline = format!("an empty program {engine_time}");
        Ok(format_row(["warm launch", &time, &baseline, &wall_ratio, &cpu_ratio, "2.5× at most"]))
    }

    pub fn measure_first_launch(&self) -> Result<Row> {
        let (single, _) = self.export_single_file()?;
        let measure_run = |_| {
            files::remove_directory(&self.games_directory.join("home"))?;
            measure_usage(|| self.launch_program(&single)).map(|usage| usage.wall)
        };
        let time = compute_median((0..self.options.repetitions).map(measure_run).collect::<Result<_>>()?);
        let speed = format!("{:.2} GB/s", self.get_shared_game()?.size as f64 / 1e9 / time);
        Ok(format_row(["first launch", &format_seconds(time), "", &speed, "", "1 GB/s"]))
    }
}
