//! One file or folder for each primitive: check the arguments, pick a shape, launch.

// What several primitives share.
mod chain;
mod compaction;
mod comparison;
mod count;
pub(crate) mod evaluation;
mod indices;
mod key_words;
mod merge_tiles;
mod ranking;
mod reading;
mod reduction;
pub(crate) mod statistics;

mod exact_sum;
mod gather;
mod histogram;
mod map;
mod merge;
mod merge_sort;
mod min_max;
mod odd_even_sort;
mod quantiles;
mod radix_sort;
mod reduce;
mod scan;
mod search;
mod segmented;
mod segmented_sort;
mod select;
mod stats;
mod top_k;
mod vec_add;

pub use exact_sum::ExactSum;
pub use gather::{Gather, Scatter};
pub use histogram::Histogram;
pub use map::Map;
pub use merge::Merge;
pub use merge_sort::MergeSort;
pub use min_max::MinMax;
pub use odd_even_sort::{OddEvenSort, OddEvenStrategy};
pub use quantiles::{QuantileMethod, Quantiles};
pub use radix_sort::RadixSort;
pub use reduce::Reduce;
pub use reduction::ReduceStrategy;
pub use scan::{Scan, ScanStrategy};
pub use search::Search;
pub use segmented::{ReduceByKey, ScanByKey, SegmentedReduce, SegmentedScan};
pub use segmented_sort::SegmentedSort;
pub use select::{Partition, RunLength, Select, Unique};
pub use stats::Stats;
pub use top_k::TopK;
pub use vec_add::VecAdd;
