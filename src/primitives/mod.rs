//! One file for each primitive: check the arguments, pick a shape, launch.

mod min_max;
mod odd_even_sort;
mod reduce;
mod reduction;
mod scan;
mod stats;
mod vec_add;

pub use min_max::MinMax;
pub use odd_even_sort::{OddEvenSort, OddEvenStrategy};
pub use reduce::Reduce;
pub use reduction::ReduceStrategy;
pub use scan::{Scan, ScanStrategy};
pub use stats::Stats;
pub use vec_add::VecAdd;
mod gather;
#[allow(unused_imports)]
pub use gather::*;
mod map;
#[allow(unused_imports)]
pub use map::*;
mod merge;
#[allow(unused_imports)]
pub use merge::*;
mod merge_sort;
#[allow(unused_imports)]
pub use merge_sort::*;
mod quantiles;
#[allow(unused_imports)]
pub use quantiles::*;
mod radix_sort;
#[allow(unused_imports)]
pub use radix_sort::*;
mod search;
#[allow(unused_imports)]
pub use search::*;
mod top_k;
#[allow(unused_imports)]
pub use top_k::*;
