//! Every command whose work grows with the game, in both layouts, at two sizes.

use crate::measure::{format_seconds, measure_usage, run_with_statuses};
use crate::{context::Bench, error::Result, game::Game, table::Row, table::format_row};
use shipmatrix_cache::files;

const RELEASE: &str = "dist/release/1.0.0";
const MERGED: &str = "dist/merged";
const ASSET_CHANGE_STEP: &str = "`build`, one asset changed";

/// The label, arguments and expected exit status of each step, in execution order.
const STEPS: [(&str, &[&str], i32); 13] = [
    ("first `build`", &["build"], 0),
    ("`merge`", &["merge", RELEASE, "--out", MERGED], 0),
    (ASSET_CHANGE_STEP, &["build"], 0),
    ("`build`, nothing changed", &["build"], 0),
    ("`plan`", &["plan"], 0),
    ("`assets`", &["assets"], 0),
    ("`verify`", &["verify", RELEASE], 0),
    ("`audit`", &["audit", RELEASE], 0),
    ("`inspect`", &["inspect", "dist/release/1.0.0/bench-1.0.0-linux-x86_64.tar.gz"], 0),
    ("`diff`", &["diff", MERGED, RELEASE], 1),
    ("`smoke`", &["smoke", RELEASE], 0),
    ("`vendor`", &["vendor"], 0),
    ("`reproduce`", &["reproduce", RELEASE], 0),
];

impl Bench {
    pub fn measure_all_commands(&self) -> Result<Vec<Row>> {
        // The first build on a machine also unpacks the toolchains and the smoke images.
        self.measure_step(&self.create_game(1, 3, Game::write_empty_engine)?, &["build"], 0)?;
        let mut rows = Vec::new();
        for layout in ["folder", "single"] {
            let small_times = self.measure_steps(self.options.size / 10, layout)?;
            let large_times = self.measure_steps(self.options.size, layout)?;
            for (((name, ..), small), large) in STEPS.iter().zip(small_times).zip(large_times) {
                let (case, growth) = (format!("{name}, `{layout}`"), format!("{:.1}× as long", large / small));
                let baseline = format!("a tenth of the size {}", format_seconds(small));
                rows.push(format_row([&case, &format_seconds(large), &baseline, &growth, "", "10× at most"]));
            }
        }
        Ok(rows)
    }

    /// Returns the wall time of each of `STEPS` on a new game, in seconds.
    fn measure_steps(&self, megabytes: usize, layout: &str) -> Result<Vec<f64>> {
        let game =
            self.create_game(megabytes, megabytes * self.options.files_per_megabyte, Game::write_empty_engine)?;
        game.set_layout(layout).and_then(|()| game.commit_all())?;
        let measure_run = |(name, args, status): &(&str, &[&str], i32)| {
            if *name == ASSET_CHANGE_STEP {
                Game::change_asset(&game.assets[0]).and_then(|()| game.commit_all())?;
            }
            self.measure_step(&game, args, *status)
        };
        let times = STEPS.iter().map(measure_run).collect::<Result<_>>()?;
        Ok(files::remove_directory(&game.directory).map(|()| times)?)
    }

    fn measure_step(&self, game: &Game, args: &[&str], status: i32) -> Result<f64> {
        measure_usage(|| run_with_statuses(self.create_command(args).current_dir(&game.directory), &[status]))
            .map(|usage| usage.wall)
    }
}
