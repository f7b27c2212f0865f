#![doc = include_str!("../../docs/arrays.md")]

// The graph, and how it is read.
mod explain;
mod graph;
mod lowering;
mod node;
mod operand;
mod pass;
mod plans;
mod schedule;
mod site;
mod step;
mod typed;
mod value;

// The methods.
mod elementwise;
mod folds;
mod grouped;
mod interchange;
mod keyed;
mod operators;
mod ordering;
mod positions;
mod statistics;

pub use grouped::{Disjoint, Grouped, OnlyStatistics};
pub use keyed::{ByKey, KeyArrays};
pub use operand::{Operand, Upload};
pub use statistics::SkipNan;
pub use typed::Array;
pub use value::{Bits, Fold, Real, Scalar, Value};
