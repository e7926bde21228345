//! shipmatrix.toml and shipmatrix.lock.

#![no_main]

use shipmatrix_model::LOCK_FILE;
use shipmatrix_model::recipe::RECIPE_FILE;
use shipmatrix_recipes::{read_lock, read_recipe, resolve_recipe_without_cargo, write_lock};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (directory, recipe) = shipmatrix_fuzz::write_temporary_file(RECIPE_FILE, bytes);
    let directory = directory.path();
    if let Ok(parsed) = read_recipe(directory) {
        drop(shipmatrix_recipes::validate_recipe(&resolve_recipe_without_cargo(&parsed, directory, "game", "1.94.0")));
    }
    std::fs::rename(recipe, directory.join(LOCK_FILE)).unwrap();
    if let Ok(Some(lock)) = read_lock(directory) {
        write_lock(&lock, directory).unwrap();
        assert_eq!(read_lock(directory).unwrap(), Some(lock));
    }
});
