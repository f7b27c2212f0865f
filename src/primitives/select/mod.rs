//! Primitives that keep some elements, in order. `compaction.rs` launches them all.

mod compaction;
mod predicate;
mod runs;

pub use predicate::{Partition, Select, Selectable};
pub use runs::{RunLength, Unique};
