//! Arrays as keys: groups by them, their distinct values, and joins.

mod by_key;
mod columns;
mod keys;
mod requests;
mod statistics;

pub use by_key::ByKey;
pub use keys::KeyArrays;
