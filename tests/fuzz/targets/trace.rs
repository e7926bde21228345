//! A record of the tracer, which a build script can overwrite.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| drop(shipmatrix_containers::tracer::UnitRecord::parse(bytes)));
