//! Binary records, written as lists of typed integers.

/// The fields one after the other, little-endian.
macro_rules! le {
    ($($field:expr),* $(,)?) => { [$(&$field.to_le_bytes()[..]),*].concat() };
}

/// The fields one after the other, big-endian.
macro_rules! be {
    ($($field:expr),* $(,)?) => { [$(&$field.to_be_bytes()[..]),*].concat() };
}

pub(crate) use {be, le};
