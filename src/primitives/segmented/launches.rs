//! The host's side of `cl/lib/segment_kernels.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::tiling::Tiling;
use crate::primitives::chain;
use crate::primitives::count::Tally;
use crate::primitives::indices::BAD_OFFSETS;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl;
use crate::types::error::Result;

/// One call: its values, and the output for their prefixes or totals.
pub struct Call<'a> {
    pub kernels: &'a Kernels<'a>,
    pub input: &'a Region,
    pub output: &'a Region,
}

impl<'a> Call<'a> {
    pub fn scan_by_key(&self, keys: &Region, inclusive: bool) -> Result<()> {
        self.kernels.check_not_a_table(self.output)?;
        self.carry_through(chain::tiling(self.kernels, self.aligned()), |launch| {
            launch.region(keys).region(self.output).value(u32::from(inclusive))
        })
    }

    pub fn reduce_by_key(&self, keys: &Region, output_keys: &Region, tally: Tally) -> Result<()> {
        let Kernels { queue, recipe, .. } = self.kernels;
        for output in [self.output, output_keys, tally.cell] {
            self.kernels.check_not_a_table(output)?;
        }
        if self.input.len == 0 {
            return queue.fill_region(tally.cell, &0u64.to_ne_bytes());
        }
        let room = self.output.len.min(output_keys.len);
        self.carry_through(chain::tiling(self.kernels, self.input), |launch| {
            let launch = launch.region(keys).region(self.output).region(output_keys);
            let launch = launch.count(room).region(tally.cell);
            tally.flag(launch, recipe.primitive, room < self.input.len)
        })
    }

    pub fn scan_segments(&self, offsets: &Region, inclusive: bool) -> Result<()> {
        self.kernels.check_not_a_table(self.output)?;
        let tiling = chain::tiling(self.kernels, self.aligned());
        let cuts = self.kernels.queue.scratch(self.cut_count(self.aligned()), size_of::<u64>())?;
        let segments = Offsets { offsets, cuts: &cuts };
        self.prepare(tiling, &segments)?;
        self.carry_through(tiling, |launch| {
            segments.arguments(launch).region(self.output).value(u32::from(inclusive))
        })
    }

    pub fn reduce_segments(&self, offsets: &Region) -> Result<()> {
        let Self { kernels, input, output } = *self;
        kernels.check_not_a_table(output)?;
        let (queue, tiling) = (kernels.queue, kernels.tile_by_device(input));
        let offset_tiles = offsets.len.div_ceil(kernels.shape.tile());
        let blocks = tiling.groups.max(kernels.groups_to_share(offset_tiles).min(offset_tiles));
        let cuts = queue.scratch(self.cut_count(input) + 2 * blocks, size_of::<u64>())?;
        let segments = Offsets { offsets, cuts: &cuts };
        queue.with_mailbox(2 * blocks, kernels.recipe.carry_bytes, |mailbox, epoch| {
            let mend =
                |launch: Launch<'a>| launch.pointer(mailbox).value(epoch).value(blocks as u32);
            kernels.launch("segments_walk", blocks, |launch| {
                let launch = segments.arguments(tiling.extent(launch.region(input)));
                mend(launch.region(output).count(tiling.share))
                    .fault_flag(kernels.recipe.primitive, BAD_OFFSETS)
            })?;
            if queue.groups_may_wait() {
                return Ok(());
            }
            kernels
                .launch("segments_mend", 1, |launch| mend(launch.region(output).count(output.len)))
        })
    }

    fn aligned(&self) -> &Region {
        chain::aligned(self.kernels, self.input, self.output)
    }

    /// One cut before each of the shape's blocks, and one after the last.
    fn cut_count(&self, aligned: &Region) -> usize {
        self.kernels.tile_by_blocks(aligned).groups + 1
    }

    fn prepare(&self, tiling: Tiling, segments: &Offsets) -> Result<()> {
        let Kernels { recipe, shape, .. } = self.kernels;
        let Offsets { offsets, cuts } = segments;
        let groups = cuts.len.div_ceil(shape.group) + offsets.len.div_ceil(shape.tile());
        self.kernels.launch("segments_prepare", groups, |launch| {
            let launch = segments.arguments(tiling.extent(launch)).count(cuts.len);
            launch.fault_flag(recipe.primitive, BAD_OFFSETS)
        })
    }

    /// Gives each tile what precedes it. `arguments` adds `SEGMENTS_ARGS` and `OUTPUT_ARGS`.
    fn carry_through(
        &self,
        tiling: Tiling,
        arguments: impl Fn(Launch<'a>) -> Launch<'a>,
    ) -> Result<()> {
        if self.input.len == 0 {
            return Ok(());
        }
        let arguments = |launch: Launch<'a>| arguments(tiling.extent(launch.region(self.input)));
        if self.kernels.has_switch(cl::LOOK_BACK) {
            return chain::look_back(self.kernels, "segments_look_back", tiling, arguments);
        }
        let names = ["segments_find_totals", "segments_after_totals"];
        chain::totals_then_scan(self.kernels, names, tiling, arguments)
    }
}

struct Offsets<'a> {
    offsets: &'a Region,
    cuts: &'a Region,
}

impl Offsets<'_> {
    /// The kernels' `SEGMENTS_ARGS`.
    fn arguments<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        launch.region(self.offsets).count(self.offsets.len - 1).pointer(self.cuts)
    }
}
