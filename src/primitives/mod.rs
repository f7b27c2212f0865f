//! One file or folder for each primitive: check the arguments, pick a shape, launch.

mod exact_sum;
mod gather;
mod histogram;
mod map;
mod merge;
mod merge_sort;
mod min_max;
mod odd_even_sort;
mod offsets;
mod quantiles;
mod radix_sort;
mod reduce;
mod reduction;
mod scan;
mod search;
mod segmented;
mod segmented_sort;
mod select;
mod stats;
mod top_k;
mod vec_add;

#[allow(unused_imports)]
pub use exact_sum::*;
pub use gather::{Gather, Scatter};
#[allow(unused_imports)]
pub use histogram::*;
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
#[allow(unused_imports)]
pub use segmented::*;
#[allow(unused_imports)]
pub use segmented_sort::*;
#[allow(unused_imports)]
pub use select::*;
pub use stats::Stats;
pub use top_k::TopK;
pub use vec_add::VecAdd;
