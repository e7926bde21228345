//! `verify`, `audit` and `diff`, compared with the standard tool for each task.

use crate::measure::{measure_usage, run_command, run_with_statuses};
use crate::table::{PairedRuns, Row};
use crate::{context::Bench, error::Result, game::Game, tools};
use std::{fs::File, io::Read, path::PathBuf, process::Command};

impl Bench {
    fn compare_commands(&self, subject: &mut Command, baseline: &mut Command, statuses: &[i32]) -> Result<PairedRuns> {
        let measure_run = |command: &mut Command| measure_usage(|| run_with_statuses(command, statuses));
        // Warms the page cache for both commands.
        measure_run(subject)?;
        self.measure_pairs(|| Ok(()), |()| measure_run(subject), |()| measure_run(baseline))
    }

    pub fn measure_verify(&self) -> Result<Row> {
        let release = self.get_shared_game()?.get_release_directory();
        let pairs = self.compare_commands(
            self.create_command(&["verify"]).arg(&release),
            Command::new("sha256sum").args(["-c", "SHA256SUMS"]).current_dir(&release),
            &[0],
        )?;
        Ok(pairs.to_row("`verify`", "sha256sum", "2×"))
    }

    /// Audits the host's executables and libraries, most of which fail a gate.
    pub fn measure_audit(&self) -> Result<Row> {
        let is_program = |path: &PathBuf| {
            let mut start = [0; 17];
            File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
                && matches!(start, [0x7f, b'E', b'L', b'F', .., 2 | 3])
        };
        let entries =
            ["/usr/bin", "/usr/lib"].into_iter().flat_map(|root| walkdir::WalkDir::new(root).sort_by_file_name());
        let paths = entries.flatten().filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        let programs: Vec<_> = paths.filter(is_program).take(1000).collect();
        let readelf_loop = r#"for file; do readelf --wide --dynamic --version-info --dyn-syms "$file" || exit 2; done"#;
        let pairs = self.compare_commands(
            self.create_command(&["audit"]).args(&programs),
            Command::new("sh").args(["-c", readelf_loop, "sh"]).args(&programs),
            &[0, 1],
        )?;
        Ok(pairs.to_row(&format!("`audit` of {} binaries", programs.len()), "readelf", "10×"))
    }

    /// Uses 1/16 of the asset size, because diffoscope is slow. One asset differs.
    pub fn measure_diff(&self) -> Result<Row> {
        let size = self.options.size.div_ceil(16);
        let game = self.create_game(size, size * self.options.files_per_megabyte, Game::write_empty_engine)?;
        let releases = ["before", "after"].map(|name| self.games_directory.join(name));
        for release in &releases {
            game.assets.last().into_iter().try_for_each(|path| Game::change_asset(path))?;
            run_command(self.create_build_command(&game).arg("--out").arg(release))?;
            fs_err::remove_dir_all(release.join("run"))?;
        }
        let mut diffoscope = tools::create_diffoscope_command(&self.work_directory)?;
        let pairs =
            self.compare_commands(self.create_command(&["diff"]).args(&releases), diffoscope.args(&releases), &[1])?;
        Ok(pairs.to_row(&format!("`diff` of two releases of {size} MB"), "diffoscope", "20×"))
    }
}
