//! Statistics, rankings and running results of each group of an array.

pub(super) mod grouping;
mod layout;
mod lists;
mod statistics;

pub use grouping::{Disjoint, Grouped, OnlyStatistics};
