//! Scans and reductions over segments, which are given by offsets or are runs of equal keys.

mod by_key;
mod by_offsets;
pub(super) mod launches;
pub(super) mod recipes;

pub use by_key::{ReduceByKey, ScanByKey};
pub use by_offsets::{SegmentedReduce, SegmentedScan};
