//! The programs of `cl/lib/segment_kernels.cl`.

use crate::plan::programs::Programs;
use crate::plan::recipe::{Recipe, Wide};
use crate::primitives::key_words::KeyWords;
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::element::{Element, Number};
use crate::types::error::{Error, Result};
use crate::types::op::Operator;
use crate::types::tuning::{Family, TileShape, Workload};

/// The bits of the word that marks the ends in a work-item's strip.
const MAX_STRIP: usize = 32;
/// Positions in a tile are listed in 16 bits.
const MAX_TILE: usize = 1 << 16;

/// What says where the segments end.
pub enum Ends {
    Keys(KeyWords),
    Offsets,
}

impl Ends {
    pub fn keys<K: Element>() -> Self {
        Self::Keys(KeyWords::of::<K>())
    }
}

/// One of the four primitives.
pub struct Work {
    pub primitive: &'static str,
    pub ends: Ends,
    pub scans: bool,
}

impl Work {
    pub fn by_operator<T: Element, A: Element>(
        self,
        queue: &Queue,
        op: impl Operator<T, A>,
    ) -> Result<Programs> {
        let op = op.into_definition();
        let recipe = Recipe::new::<T>(self.primitive, "segmented.cl", Workload::SegmentedReduce);
        let recipe =
            if self.scans { recipe.scanning(queue, op) } else { recipe.operator(queue, op) };
        self.programs(queue, recipe)
    }

    pub fn stats<T: Number>(self, queue: &Queue) -> Result<Programs> {
        let wide = Wide::new(queue, size_of::<T>() == size_of::<f64>());
        let range_bytes = (2 * size_of::<T>()).max(size_of::<u64>());
        let recipe = Recipe {
            carry_bytes: size_of::<u64>() + 2 * wide.bytes() + range_bytes,
            ..Recipe::new::<T>(self.primitive, "segmented_stats.cl", Workload::SegmentedStats)
        };
        let recipe = recipe.wide(wide, "");
        self.programs(queue, recipe)
    }

    /// The recipe's `carry_bytes` are so far those of `total_t`.
    pub fn programs(self, queue: &Queue, recipe: Recipe) -> Result<Programs> {
        let alignment = (1 << recipe.carry_bytes.trailing_zeros().min(7)).max(size_of::<u64>());
        let carry_bytes = alignment + recipe.carry_bytes.next_multiple_of(alignment);
        let by_key = matches!(self.ends, Ends::Keys(_));
        let recipe = Recipe { carry_bytes, local_bytes, ..recipe }
            .switch(cl::BY_KEY, by_key)
            .switch(cl::SCANS, self.scans);
        let recipe = match self.ends {
            Ends::Offsets => recipe,
            Ends::Keys(keys) if keys.bytes == 0 => {
                let problem = format!("{}: the keys' element type has no size", self.primitive);
                return Err(Error::InvalidArgument(problem));
            }
            Ends::Keys(keys) => keys.define_in(recipe),
        };
        let strategy = match by_key || self.scans {
            // Its tiles are too short for a look-back.
            true if queue.family() == Family::Cpu => cl::TOTALS_THEN_SCAN,
            true => cl::LOOK_BACK,
            false => cl::WALK_THEN_MEND,
        };
        Programs::checked(queue, recipe.switch(strategy, true))
    }
}

fn local_bytes(recipe: &Recipe, shape: TileShape, _: usize) -> usize {
    let strip = shape.rows * shape.pack;
    if strip > MAX_STRIP || shape.tile() > MAX_TILE {
        return usize::MAX;
    }
    let pack_bytes = (shape.pack * recipe.accumulator.computed().bytes).next_multiple_of(16);
    let listed = if shape.group > 1 { strip / cl::STRIP_PER_LISTED + 1 } else { strip };
    let end_bytes = 2 * size_of::<u32>() + listed * size_of::<u16>();
    shape.group * ((shape.rows | 1) * pack_bytes + end_bytes)
        + shape.group * recipe.carry_bytes
        + recipe.desk_bytes()
}
