//! Elements, operators, results, errors and tile shapes. Nothing here needs a device.

pub mod accumulator;
pub mod checks;
pub mod cl;
pub mod dtype;
pub mod element;
pub mod error;
pub mod group_summary;
pub mod lock;
pub mod op;
pub mod quantile_method;
#[cfg(feature = "serde")]
mod serialization;
pub mod summary;
pub mod tokens;
pub mod tuning;
