//! Prints the tables of `docs/errors.md`.

fn main() {
    print!("{}", shipmatrix_model::ErrorCode::render_reference());
}
