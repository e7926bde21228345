//! The marker by which an export detects that an engine reads its content in place.

/// The bytes that the guest library leaves in an engine that links its content reader.
///
/// To search for them use [`build_guest_marker`]: a program that names this constant contains the marker itself.
pub const GUEST_MARKER: [u8; 40] = *b"shipmatrix-guest: reads content in place";

/// [`GUEST_MARKER`], made at run time so that the searching program does not pass for a guest.
pub fn build_guest_marker() -> [u8; 40] {
    const REVERSED: [u8; 40] = {
        let mut bytes = GUEST_MARKER;
        bytes.reverse();
        bytes
    };
    let mut bytes = std::hint::black_box(REVERSED);
    bytes.reverse();
    bytes
}
