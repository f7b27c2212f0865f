//! Checks of arguments, shared so that a primitive and its reference refuse the same calls.

pub mod bins;
pub mod counts;
pub mod matrix;
pub mod offsets;
pub mod ranks;
