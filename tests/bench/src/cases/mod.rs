//! Each case takes one measurement and returns its table rows.

mod checks;
mod commands;
mod launch;
mod release;

use crate::{context::Bench, error::Result, game::Game, options::Case, table::Row};

pub fn run_case(bench: &Bench, case: Case) -> Result<Vec<Row>> {
    let row = match case {
        Case::Commands => return bench.measure_all_commands(),
        Case::AllAssets => bench.measure_change("every asset changed", "4×", |game| {
            game.assets.iter().try_for_each(|path| Game::change_asset(path))
        }),
        Case::OneAsset => bench.measure_change("one asset changed", "8×", |game| Game::change_asset(&game.assets[0])),
        Case::Nothing => bench.measure_no_op(),
        Case::Engine => bench.measure_change("one line of the engine changed", "2×", Game::change_engine),
        Case::Clean => bench.measure_clean_build(),
        Case::ArchiveSize => bench.measure_archive_size(),
        Case::MemoryFiles => bench.measure_memory(bench.options.size, 100_000),
        Case::MemoryLarge => bench.measure_memory(bench.options.large_size, 2300),
        Case::WarmLaunch => bench.measure_warm_launch(),
        Case::FirstLaunch => bench.measure_first_launch(),
        Case::Verify => bench.measure_verify(),
        Case::Audit => bench.measure_audit(),
        Case::Diff => bench.measure_diff(),
    };
    row.map(|row| vec![row])
}
