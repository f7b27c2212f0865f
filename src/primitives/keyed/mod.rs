//! Grouping and joining by keys in any order.

pub(crate) mod census;
pub(crate) mod codes;
mod group_by;
mod join;
mod key;
pub(crate) mod matching;
mod planes;
mod table;
pub(crate) mod totals;

pub use group_by::GroupBy;
pub use join::Join;
pub use key::Key;
pub use table::NO_MATCH;
