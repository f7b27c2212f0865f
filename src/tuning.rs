//! Kernel families and the tile shapes that suit them.

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result};

/// A choice of default strategies, warp layer and tile shapes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// For NVIDIA GPUs of compute capability 7.0 and up: warp shuffles, and single passes with
    /// look-back. It also runs on CPU runtimes, for testing.
    Nvidia,
    /// For every other GPU: plain OpenCL C 1.2 in which no work-group waits for another.
    Gpu,
    /// For CPU runtimes: each work-item walks a long contiguous chunk, with no barriers.
    Cpu,
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nvidia => "nvidia",
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
        })
    }
}

impl FromStr for Family {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        [Self::Nvidia, Self::Gpu, Self::Cpu]
            .into_iter()
            .find(|family| family.to_string().eq_ignore_ascii_case(name.trim()))
            .ok_or_else(|| {
                Error::InvalidArgument(format!(
                    "`{name}` is not a kernel family; use `nvidia`, `gpu` or `cpu`"
                ))
            })
    }
}

/// How a kernel cuts its input: a tile is `group × rows × pack` elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TileShape {
    /// Work-items in a work-group.
    pub group: usize,
    /// Packs that each work-item holds.
    pub rows: usize,
    /// Neighbouring elements that move in one load or store; a power of two.
    pub pack: usize,
    /// Tiles that a work-group takes, where the launch grows with the input.
    pub block_tiles: usize,
    /// Work-groups for each compute unit, where it does not.
    pub groups_per_unit: usize,
}

impl TileShape {
    pub(crate) fn tile(&self) -> usize {
        self.group * self.rows * self.pack
    }

    /// The next shape to try when this one needs too much of the device.
    pub(crate) fn smaller(self, keep_group: bool) -> Option<Self> {
        if self.rows > 1 && (keep_group || self.group == 1 || self.rows * 16 > self.group) {
            Some(Self { rows: self.rows / 2, ..self })
        } else if self.group > 1 && !keep_group {
            Some(Self { group: self.group / 2, ..self })
        } else if self.block_tiles > 1 {
            Some(Self { block_tiles: self.block_tiles / 2, ..self })
        } else {
            (self.pack > 1).then_some(Self { pack: self.pack / 2, ..self })
        }
    }
}

/// Kernels that want the same shapes. For sorts an element is a key with its value, and for
/// `Gather` and `Scatter` a value with its index.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Workload {
    Reduce,
    /// `Stats`, which needs more registers for each item.
    Moments,
    Scan,
    Elementwise,
    /// Elementwise work between types of different sizes.
    Resizing,
    Gather,
    Scatter,
    Network,
    /// Odd row counts keep evenly spread digits out of one memory bank.
    Radix,
    /// The same with 64-bit keys.
    Radix64,
    Merge,
    Search,
    /// A work-item may hold at most 32 items.
    Selection,
    /// `Select`, and the others that keep some elements.
    Compaction,
    Segments,
    SegmentMoments,
    /// A segment leaves its last work-item part empty, so these have fewer rows than a merge's.
    SegmentedSort,
    Histogram,
    ExactSum,
}

/// The shape for elements of `bytes`, before it is cut down to the device.
#[rustfmt::skip]
pub(crate) fn shape(family: Family, workload: Workload, bytes: usize) -> TileShape {
    use {Family::*, Workload::*};
    let (group, rows, pack, block_tiles, groups_per_unit) = match (family, workload, bytes) {
        (Cpu,    Network,                   _)     => (   1,  2048,  2,    1,  8),
        (Cpu,    Radix | Radix64,           _)     => (   1,  4093,  1,    1,  4),
        (Cpu,    Merge | SegmentedSort,     _)     => (   1, 16383,  1,    1,  8),
        (Cpu,    Search,                    _)     => (   1,    32,  1,    1,  1),
        (Cpu,    Selection,                 _)     => (   1,     2, 16,  128,  4),
        (Cpu,    Compaction,                ..=8)  => (   1,   256, 16,    1,  8),
        (Cpu,    Compaction,                _)     => (   1,   256,  2,    1,  8),
        (Cpu,    Segments | SegmentMoments, _)     => (   1,     4,  8,   32,  8),
        (Cpu,    Histogram,                 _)     => (   1,     4, 16, 1024,  2),
        (Cpu,    _,                         ..=8)  => (   1,     8, 16,  256,  8),
        (Cpu,    _,                         _)     => (   1,     8,  2,  512,  8),

        (Nvidia, Scan,                      ..=4)  => ( 128,    16,  4,    1,  4),
        (Nvidia, Scan,                      ..=8)  => ( 128,    16,  2,    1,  4),
        (Nvidia, Radix,                     ..=4)  => ( 256,    37,  1,    1,  3),
        (Nvidia, Radix,                     ..=8)  => ( 256,    37,  1,    1,  2),
        (Nvidia, Radix64,                   ..=8)  => ( 256,    33,  1,    1,  2),
        (Nvidia, Radix | Radix64,           ..=16) => ( 256,    29,  1,    1,  2),
        (Nvidia, Merge,                     ..=4)  => ( 128,    41,  1,    1,  8),
        (Nvidia, Merge,                     ..=8)  => ( 128,    33,  1,    1,  8),
        (Nvidia, Merge,                     ..=16) => ( 128,    17,  1,    1,  8),
        (Nvidia, Compaction,                1)     => ( 256,     4, 16,    1,  4),
        (Nvidia, Compaction,                2)     => ( 128,    16,  8,    1,  4),
        (Nvidia, Compaction,                ..=4)  => ( 128,    16,  4,    1,  4),
        (Nvidia, Compaction,                ..=8)  => ( 128,    16,  2,    1,  4),
        (Nvidia, Compaction,                ..=16) => ( 128,    16,  1,    1,  4),
        (Nvidia, Segments,                  3..=4) => ( 256,     8,  4,    1,  3),
        (Nvidia, SegmentedSort,             ..=8)  => ( 128,    33,  1,    1, 32),
        (Nvidia, Histogram,                 2)     => (1024,     2,  8,    1,  1),
        (Nvidia, Histogram,                 3..=4) => (1024,     4,  4,    1,  1),
        (Nvidia, Histogram,                 5..=8) => ( 512,     4,  4,    1,  2),
        (Nvidia, ExactSum,                  4)     => ( 256,     4,  4,    1,  4),
        (Nvidia, ExactSum,                  _)     => ( 128,    16,  2,    1,  3),

        (_,      Reduce,                    ..=2)  => ( 256,     4,  8,    1,  4),
        (_,      Reduce,                    ..=4)  => ( 256,     8,  4,    1,  2),
        (_,      Reduce,                    ..=8)  => ( 256,     8,  2,    1,  2),
        (_,      Moments,                   ..=4)  => ( 256,     4,  4,    1,  2),
        (_,      Moments,                   _)     => ( 256,     4,  2,    1,  2),
        (_,      Scan,                      ..=4)  => ( 256,     8,  4,    1,  4),
        (_,      Scan,                      ..=8)  => ( 256,     4,  2,    1,  4),
        (_,      Reduce | Scan,             ..=32) => ( 256,     4,  1,    1,  4),
        (_,      Elementwise,               1)     => ( 256,     2, 16,    1,  4),
        (_,      Elementwise,               2)     => ( 256,     1,  8,    1,  4),
        (_,      Elementwise,               ..=4)  => ( 256,     1,  4,    1,  4),
        (_,      Elementwise,               ..=8)  => ( 256,     1,  2,    1,  4),
        (_,      Resizing,                  ..=2)  => ( 256,     2,  8,    1,  4),
        (_,      Resizing,                  ..=4)  => ( 256,     2,  4,    1,  4),
        (_,      Resizing,                  ..=8)  => ( 256,     2,  2,    1,  4),
        (_,      Gather,                    ..=24) => ( 256,     4,  1,    1,  4),
        (_,      Scatter,                   ..=24) => ( 256,     8,  1,    1,  4),
        (_,      Network,                   _)     => ( 256,     4,  2,    1,  4),
        (_,      Radix | Radix64,           ..=8)  => ( 256,    27,  1,    1,  2),
        (_,      Radix | Radix64,           ..=32) => ( 256,    13,  1,    1,  2),
        (_,      Radix | Radix64,           _)     => ( 256,     3,  1,    1,  2),
        (_,      Merge,                     ..=4)  => ( 256,    17,  1,    1,  8),
        (_,      Merge,                     ..=8)  => ( 128,    17,  1,    1,  8),
        (_,      Merge,                     ..=16) => ( 128,     9,  1,    1,  8),
        (_,      Merge,                     ..=32) => ( 128,     5,  1,    1,  8),
        (_,      Merge,                     _)     => ( 128,     3,  1,    1,  8),
        (_,      Search,                    _)     => ( 256,     4,  1,    1,  1),
        (_,      Selection,                 1)     => ( 256,     1, 16,    1,  2),
        (_,      Selection,                 2)     => ( 256,     2,  8,    1,  2),
        (_,      Selection,                 4)     => ( 256,     4,  4,    1,  2),
        (_,      Selection,                 _)     => ( 256,     4,  2,    1,  2),
        (_,      Compaction,                1)     => ( 128,     4, 16,    1,  8),
        (_,      Compaction,                2)     => ( 128,     8,  8,    1,  8),
        (_,      Compaction,                ..=4)  => ( 128,     8,  4,    1,  8),
        (_,      Compaction,                ..=8)  => ( 128,     8,  2,    1,  8),
        (_,      Compaction,                ..=32) => ( 128,     8,  1,    1,  8),
        (_,      Segments,                  1)     => ( 256,     2, 16,    1,  4),
        (_,      Segments,                  2)     => ( 256,     4,  8,    1,  4),
        (_,      Segments,                  ..=4)  => ( 128,     8,  4,    1,  8),
        (_,      Segments,                  ..=8)  => ( 256,     7,  2,    1,  4),
        (_,      Segments,                  ..=32) => ( 128,     8,  1,    1,  4),
        (_,      Segments,                  _)     => (  64,     4,  1,    1,  4),
        (_,      SegmentMoments,            1)     => ( 128,     2, 16,    1,  5),
        (_,      SegmentMoments,            2)     => ( 128,     4,  8,    1,  5),
        (_,      SegmentMoments,            ..=4)  => ( 128,     8,  4,    1,  5),
        (_,      SegmentMoments,            ..=8)  => ( 128,     7,  2,    1,  5),
        (_,      SegmentMoments,            ..=32) => ( 128,     8,  1,    1,  5),
        (_,      SegmentMoments,            _)     => ( 128,     4,  1,    1,  5),
        (_,      SegmentedSort,             ..=8)  => ( 256,    17,  1,    1, 32),
        (_,      SegmentedSort,             ..=16) => ( 128,    17,  1,    1, 32),
        (_,      SegmentedSort,             ..=32) => ( 128,     5,  1,    1, 32),
        (_,      SegmentedSort,             _)     => ( 128,     3,  1,    1, 32),
        (_,      Histogram,                 1)     => ( 256,     4, 16,    1,  6),
        (_,      Histogram,                 2)     => ( 256,     2,  8,    1,  6),
        (_,      Histogram,                 ..=8)  => ( 256,     4,  4,    1,  6),
        (_,      Histogram,                 _)     => ( 256,     2,  4,    1,  4),
        (_,      ExactSum,                  4)     => ( 128,     8,  4,    1,  4),
        (_,      ExactSum,                  _)     => (  64,     8,  2,    1,  8),
        _                                          => ( 128,     1,  1,    1,  4),
    };
    TileShape { group, rows, pack, block_tiles, groups_per_unit }
}
