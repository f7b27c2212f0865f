//! Kernel families and the tile shapes that suit them.

pub mod hint;
pub mod limits;
pub mod table;

pub use hint::Tuning;
pub(crate) use limits::MAX_GROUP;
pub(crate) use table::shape;

use std::fmt;
use std::str::FromStr;

use crate::types::error::{Error, Result};

/// A choice of default strategies, warp layer and tile shapes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Family {
    /// For NVIDIA GPUs of compute capability 7.0 and up: warp shuffles, and single passes with
    /// look-back. It also runs on CPU runtimes, for testing.
    Nvidia,
    /// For every other GPU: the same passes in standard OpenCL C, in which no work-group waits for
    /// another without bound.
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
            // An odd count stays odd: it was chosen to spread items over memory banks.
            let half = self.rows / 2;
            Some(Self { rows: if self.rows % 2 == 1 { (half - 1) | 1 } else { half }, ..self })
        } else if self.group > 1 && !keep_group {
            Some(Self { group: self.group / 2, ..self })
        } else if self.block_tiles > 1 {
            Some(Self { block_tiles: self.block_tiles / 2, ..self })
        } else {
            (self.pack > 1).then_some(Self { pack: self.pack / 2, ..self })
        }
    }
}

/// A kind of work, whose kernels share a [`Tuning`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Workload {
    /// `Reduce` and `MinMax`.
    Reduce,
    /// `Stats`.
    Stats,
    /// `Scan`.
    Scan,
    /// `VecAdd`, and `Map` between types of one size.
    Elementwise,
    /// `Map` between types of different sizes.
    Resizing,
    /// `Gather`.
    Gather,
    /// `Scatter`.
    Scatter,
    /// `OddEvenSort`.
    OddEvenSort,
    /// `RadixSort` with keys of up to 32 bits.
    RadixSort,
    /// `RadixSort` with 64-bit keys.
    RadixSort64,
    /// `Merge` and `MergeSort`.
    Merge,
    /// `Search`.
    Search,
    /// `Quantiles` and `TopK`.
    Quantiles,
    /// `Select`, `Partition`, `Unique` and `RunLength`.
    Select,
    /// Reductions and scans by key or by segment.
    SegmentedReduce,
    /// Statistics by key or by segment.
    SegmentedStats,
    /// `SegmentedSort`.
    SegmentedSort,
    /// `Histogram`.
    Histogram,
    /// `ExactSum`.
    ExactSum,
    /// `Transpose`.
    Transpose,
    /// `Expand`.
    Expand,
    /// Statistics and scans of [rows](crate::Groups::rows).
    Rows,
    /// Statistics and scans of [columns](crate::Groups::columns).
    Columns,
    /// Statistics of [windows](crate::Groups::windows).
    Windows,
    /// Quantiles of [groups](crate::Groups) that one work-group holds.
    GroupQuantiles,
    /// Other quantiles of groups, and their top-k.
    GroupRanks,
    /// Sorts of rows and columns.
    RowSort,
}
