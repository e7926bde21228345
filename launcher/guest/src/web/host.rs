//! Calls into the exported page, whose `loader.js` implements these imports.

use std::io;

const STATUS_NOT_FOUND: i32 = 1;
const STATUS_FAILED: i32 = 2;

#[link(wasm_import_module = "shipmatrix")]
unsafe extern "C" {
    /// `request` is a verb, a space and a name. Returns 0 or a `STATUS_` code, and buffers the response or the error.
    fn shipmatrix_ask(request: *const u8, request_size: usize, data: *const u8, data_size: usize) -> i32;
    safe fn shipmatrix_answer_size() -> usize;
    fn shipmatrix_take_answer(buffer: *mut u8);
}

pub fn call_host(verb: &str, name: &str, data: &[u8]) -> io::Result<Vec<u8>> {
    let request = format!("{verb} {name}");
    // SAFETY: the page reads both ranges during the call, and keeps no pointer.
    let status = unsafe { shipmatrix_ask(request.as_ptr(), request.len(), data.as_ptr(), data.len()) };
    let mut response = vec![0; shipmatrix_answer_size()];
    // SAFETY: the page writes exactly the size that it reported.
    unsafe { shipmatrix_take_answer(response.as_mut_ptr()) };
    match status {
        STATUS_NOT_FOUND => Err(io::ErrorKind::NotFound.into()),
        STATUS_FAILED => Err(io::Error::other(format!("{name}: {}", String::from_utf8_lossy(&response)))),
        _ => Ok(response),
    }
}

/// Splits the response to `verb` into lines.
pub fn request_lines(verb: &str) -> io::Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&call_host(verb, "", &[])?).lines().map(str::to_owned).collect())
}
