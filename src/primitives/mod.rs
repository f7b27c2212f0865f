//! One file or folder for each primitive: check the arguments, pick a shape, launch.

mod gather;
mod map;
mod merge;
mod merge_sort;
mod min_max;
mod odd_even_sort;
mod quantiles;
mod radix_sort;
mod reduce;
mod reduction;
mod scan;
mod search;
mod stats;
mod top_k;
mod vec_add;

pub use gather::{Gather, Scatter};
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
pub use stats::Stats;
pub use top_k::TopK;
pub use vec_add::VecAdd;
