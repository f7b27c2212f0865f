//! The plans' calls that work on each of some [`Groups`].

// What several of them share.
pub(crate) mod best;
mod cohort;
mod fold;
pub(crate) mod groups;
pub(super) mod matrix;
mod pieces;
mod survey;

mod argsort;
mod quantiles;
mod result_starts;
mod row_sort;
mod scan;
mod sort;
pub(crate) mod statistics;
mod top_k;
mod window_quantiles;

pub use groups::{Groups, Offset};
