//! The primitives, and the types that each is tried with.

use clprims::*;

use super::{Check, Setup, folds, groups, keyed, moving, ordering, statistics};

type Make = fn(&mut Setup) -> Result<Check>;

pub struct Subject {
    pub name: &'static str,
    pub types: &'static [(&'static str, Make)],
    /// Whether it takes host data in chunks.
    pub streams: bool,
}

impl Subject {
    const fn new(name: &'static str, types: &'static [(&'static str, Make)]) -> Self {
        Self { name, types, streams: false }
    }

    const fn streaming(self) -> Self {
        Self { streams: true, ..self }
    }
}

/// An element whose size is no power of two.
#[repr(C)]
#[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
struct Triple([u32; 3]);

impl Element for Triple {
    const CL_NAME: &str = "Triple";
    const CL_DEFINITION: &str = "typedef struct { uint x, y, z; } Triple;";
}

#[cfg(feature = "half")]
use half::{bf16, f16};
// Stand-ins, so that the other plans keep their numbers.
#[cfg(not(feature = "half"))]
use {i16 as bf16, u16 as f16};

/// Makes `check` for each row: a type `T`, an element `E` to go with it, and an index type `I`.
/// The last two matter only by their sizes, so they need not be crossed with the first.
macro_rules! with {
    ($check:expr; $(($main:ty, $element:ty, $index:ty))+) => {
        &[$({
            type T = $main;
            #[allow(dead_code)]
            type E = $element;
            #[allow(dead_code)]
            type I = $index;
            (stringify!($main), $check)
        }),+]
    };
}

macro_rules! numbers {
    ($check:expr $(; $($more:tt)+)?) => {
        with!($check;
            (f32, u32, u32) (u8, u64, u64) (i64, u8, u32) (f16, u16, u32) (u32, Triple, u64)
            (i16, [u32; 4], u32) (f64, u64, u64) (i8, u8, u32) (u64, u32, u32) (bf16, u32, u64)
            (i32, u64, u32) (u16, u16, u64) $($($more)+)?)
    };
}

macro_rules! folded {
    ($check:expr) => {
        numbers!($check; ([u32; 2], u16, u32) ([i16; 8], u32, u32) ([u32; 2], u64, u64))
    };
}

macro_rules! moved {
    ($check:expr) => {
        with!($check;
            (f32, (), u32) (u8, (), u64) (Triple, (), u32) (u64, (), u32) (i16, (), u32)
            ([u32; 4], (), u64) (f64, (), u64) ([u64; 8], (), u32))
    };
}

pub const SUBJECTS: &[Subject] = &[
    Subject::new("Reduce", folded!(folds::reduce::<T>)).streaming(),
    Subject::new("Scan", folded!(folds::scan::<T>)).streaming(),
    Subject::new("SegmentedReduce", folded!(folds::segmented_reduce::<T, I>)),
    Subject::new("SegmentedScan", folded!(folds::segmented_scan::<T, I>)),
    Subject::new("ReduceByKey", folded!(folds::reduce_by_key::<T, E>)),
    Subject::new("ScanByKey", folded!(folds::scan_by_key::<T, E>)),
    Subject::new("Reduce::sum and Scan::sum", numbers!(folds::widening_sums::<T, I>)).streaming(),
    Subject::new("VecAdd", numbers!(folds::vec_add::<T>)).streaming(),
    Subject::new("MinMax", numbers!(statistics::min_max::<T>)).streaming(),
    Subject::new("Stats", numbers!(statistics::stats::<T>)).streaming(),
    Subject::new("Grouped statistics", numbers!(statistics::grouped::<T>)),
    Subject::new("ExactSum", with!(statistics::exact_sum::<T>; (f32, (), ()) (f64, (), ())))
        .streaming(),
    Subject::new("Histogram", numbers!(statistics::histogram::<T>)).streaming(),
    Subject::new("Quantiles", numbers!(statistics::quantiles::<T>)).streaming(),
    Subject::new("TopK", numbers!(ordering::top_k::<T, I>)).streaming(),
    Subject::new("RadixSort", numbers!(ordering::radix_sort::<T, E, I>)).streaming(),
    Subject::new("MergeSort", numbers!(ordering::merge_sort::<T, E>)),
    Subject::new("SegmentedSort", numbers!(ordering::segmented_sort::<T, E, I>)),
    Subject::new("OddEvenSort", numbers!(ordering::odd_even_sort::<T>)),
    Subject::new("Merge", numbers!(ordering::merge::<T, E>)),
    Subject::new("Search", numbers!(ordering::search::<T, I>)),
    Subject::new("Statistics of groups", numbers!(groups::statistics::<T, I>)),
    Subject::new("Scans and orders of groups", numbers!(groups::lists::<T, I>)),
    Subject::new("Map", numbers!(moving::map::<T>)).streaming(),
    Subject::new("Gather", moved!(moving::gather::<T, I>)),
    Subject::new("Scatter", moved!(moving::scatter::<T, I>)),
    Subject::new("Transpose", moved!(moving::transpose::<T>)),
    Subject::new("Expand", moved!(moving::expand::<T, I>)),
    Subject::new("Select", numbers!(moving::select::<T, E, I>)).streaming(),
    Subject::new("Partition", moved!(moving::partition::<T>)).streaming(),
    Subject::new("Unique", moved!(moving::unique::<T>)),
    Subject::new("RunLength", moved!(moving::run_length::<T, I>)),
    Subject::new("GroupBy", numbers!(keyed::group_by::<T>)),
    Subject::new("Join", numbers!(keyed::join::<T>)),
];
