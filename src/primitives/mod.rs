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
