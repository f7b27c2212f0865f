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

/// Kernels that want the same shapes.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Workload {
    /// Rows that are not in the table yet.
    #[allow(dead_code)]
    Own(fn(Family, usize) -> TileShape),
    Reduce,
    Moments,
    Scan,
    Elementwise,
    Network,
    /// Here and for `Merge`, an element is a key and its value.
    Radix,
    RadixWideKeys,
}

/// The shape for elements of `element_bytes`, before it is cut down to the device.
pub(crate) fn shape(family: Family, workload: Workload, element_bytes: usize) -> TileShape {
    use {Family::*, Workload::*};
    #[rustfmt::skip]
    let (group, rows, pack, block_tiles, groups_per_unit) = match (family, workload, element_bytes) {
        (_, Own(table), _) => return table(family, element_bytes),
        (Nvidia | Gpu, Reduce,      ..=2)  => (256,  4,  8,   1, 4),
        (Nvidia | Gpu, Reduce,      ..=4)  => (256,  8,  4,   1, 2),
        (Nvidia | Gpu, Reduce,      ..=8)  => (256,  8,  2,   1, 2),
        (Nvidia | Gpu, Moments,     ..=4)  => (256,  4,  4,   1, 2),
        (Nvidia | Gpu, Moments,     _)     => (256,  4,  2,   1, 2),
        (Nvidia | Gpu, Reduce,      ..=32) => (256,  4,  1,   1, 4),
        (Nvidia,       Scan,        ..=4)  => (128, 16,  4,   1, 2),
        (Nvidia,       Scan,        ..=8)  => (128, 16,  2,   1, 2),
        (Gpu,          Scan,        ..=4)  => (256,  8,  4,   1, 4),
        (Gpu,          Scan,        ..=8)  => (256,  4,  2,   1, 4),
        (Nvidia | Gpu, Scan,        ..=32) => (256,  4,  1,   1, 4),
        (Nvidia | Gpu, Elementwise, ..=2)  => (256,  1,  8,   1, 4),
        (Nvidia | Gpu, Elementwise, ..=4)  => (256,  1,  4,   1, 4),
        (Nvidia | Gpu, Elementwise, ..=8)  => (256,  1,  2,   1, 4),
        (Nvidia | Gpu, Network,     _)     => (256,  4,  2,   1, 4),
        (Nvidia,       Radix,       ..=4)  => (256, 37,  1,   1, 3),
        (Nvidia,       Radix,       ..=8)  => (256, 37,  1,   1, 2),
        (Nvidia,       RadixWideKeys, ..=8) => (256, 33,  1,   1, 2),
        (Nvidia,       Radix | RadixWideKeys, ..=16) => (256, 29,  1,   1, 2),
        (Gpu,          Radix | RadixWideKeys, ..=8) => (256, 27,  1,   1, 2),
        (Nvidia | Gpu, Radix | RadixWideKeys, ..=32) => (256, 13,  1,   1, 2),
        (Nvidia | Gpu, Radix | RadixWideKeys, _) => (256, 3,  1,   1, 2),
        (Cpu,          Radix | RadixWideKeys, _) => (1, 4093,  1,   1, 4),
        (Nvidia | Gpu, _,           _)     => (128,  1,  1,   1, 4),
        (Cpu,          Network,     _)     => (  1, 2048, 2,  1, 8),
        (Cpu,          _,           ..=8)  => (  1,  8, 16, 256, 8),
        (Cpu,          _,           _)     => (  1,  8,  2, 512, 8),
    };
    TileShape { group, rows, pack, block_tiles, groups_per_unit }
}
