//! A short sequential twin of each primitive, to check results against. None needs a device.
//!
//! A twin takes slices in the order of its primitive's arguments, then what the plan was made from,
//! with a closure for an expression. It returns the outputs, and indices as `usize`. For
//! `skip_nan`, filter the input first.
//!
//! ```
//! # use clprims::*;
//! let data = [3u8, 250, 9];
//! assert_eq!(Reduce::sum(&Queue::best()?)?.run(&data)?, reference::sum(&data));
//! # Ok::<(), Error>(())
//! ```

mod elementwise;
mod even_bins;
mod exact_sum;
mod grouped;
mod histogram;
mod keyed;
mod merge;
mod offsets;
mod order;
mod order_statistics;
mod reduce;
mod running_sum;
mod scan;
mod segmented;
mod segmented_sort;
mod select;
mod sort;

pub use elementwise::{dot, expand, gather, map, scatter, transpose, vec_add};
pub use exact_sum::exact_sum;
pub use grouped::{Layout, list_each, reduce_each};
pub use histogram::{Bins, histogram, weighted_histogram};
pub use keyed::{group_by, join};
pub use merge::{lower_bounds, merge, merge_sort, upper_bounds};
pub use order::{equal_bits, is_less};
pub use order_statistics::{largest, nth, quantiles, smallest};
pub use reduce::{max, min, min_max, reduce, stats, sum};
pub use scan::{exclusive_scan, exclusive_sum, inclusive_scan, inclusive_sum};
pub use segmented::{reduce_by_key, scan_by_key, segmented_reduce, segmented_scan};
pub use segmented_sort::segmented_argsort;
pub use select::{partition, run_lengths, select, select_indices, unique};
pub use sort::{is_sorted, odd_even_merge_sort, odd_even_transposition_sort, radix_argsort};
