//! Sorting rows of numbers with no scratch: the host's side of `cl/row_sort.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::grouped::cohort::{power_of_two_within, turns};
use crate::primitives::grouped::groups::Even;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::types::cl::{self, NETWORK_BITS, NETWORKS_ALONE};
use crate::types::error::Result;
use crate::types::tuning::{TileShape, Workload};

const KEYS: usize = 1 << NETWORK_BITS;
const MOST_LANES: usize = 256;

/// The kernels' `LANES` and `WAYS`.
fn lanes_and_ways(shape: TileShape) -> [usize; 2] {
    let (lanes, ways) =
        if shape.group == 1 { (shape.block_tiles, NETWORKS_ALONE) } else { (shape.group, 1) };
    [power_of_two_within(lanes.min(MOST_LANES)), ways]
}

fn programs(plan: &Programs) -> Result<Programs> {
    let Recipe { input, primitive, .. } = *plan.recipe();
    let programs = plan.relative(["rows", "sort"], input, || {
        let recipe = Recipe {
            local_bytes: |recipe, shape, _| {
                lanes_and_ways(shape).iter().product::<usize>() * (KEYS + 1) * recipe.input.bytes
            },
            ..Recipe::of(input, primitive, "row_sort.cl", Workload::RowSort)
        };
        Programs::checked(plan.queue(), recipe)
    })?;
    Ok(programs.switch(cl::DESCENDING, plan.has_switch(cl::DESCENDING)))
}

/// Writes the sorted `rows` of `input` to `output`. If the device cannot run the network,
/// it does nothing and says so.
pub fn try_sort(plan: &Programs, input: &Region, rows: Even, output: &Region) -> Result<bool> {
    if plan.queue().quirks().cuts_loops_short {
        return Ok(false);
    }
    let programs = programs(plan)?;
    let kernels = &programs.kernels()?;
    let [lanes, ways] = lanes_and_ways(kernels.shape);
    let (tile, levels) = (lanes * KEYS, rows.len.next_power_of_two().ilog2() as usize);
    // The keys that a vector takes must be neighbours.
    if rows.len > tile && 2 * lanes < ways {
        return Ok(false);
    }
    let network = Network { kernels, rows, levels, output };
    let pieces = rows.len.div_ceil(tile);
    let groups = (rows.count.div_ceil((tile >> levels).max(1)) * pieces).div_ceil(ways);
    network.launch("rows_sort_tiles", groups, pieces, |launch| launch.region(input))?;
    let tile_bits = tile.ilog2() as usize;
    for level in tile_bits + 1..=levels {
        for bits in (tile_bits + 1..=level).rev().step_by(NETWORK_BITS) {
            network.take_steps(bits - NETWORK_BITS, bits == level, ways)?;
        }
        network.launch("rows_finish_level", groups, pieces, |launch| launch)?;
    }
    Ok(true)
}

struct Network<'a> {
    kernels: &'a Kernels<'a>,
    rows: Even,
    levels: usize,
    output: &'a Region,
}

impl Network<'_> {
    /// Launches a kernel that takes `ROWS_ARGS`, then `more`.
    fn launch(
        &self,
        name: &str,
        groups: usize,
        pieces: usize,
        more: impl FnOnce(Launch) -> Launch,
    ) -> Result<()> {
        let last = bytemuck::cast([self.levels as u32, pieces as u32]);
        let rows = [self.rows.count as u64, self.rows.len as u64, last];
        self.kernels.launch(name, groups, |launch| more(launch.value(rows).region(self.output)))
    }

    fn take_steps(&self, shift: usize, mirrors: bool, ways: usize) -> Result<()> {
        let lanes = self.rows.len.div_ceil(KEYS << shift) << shift;
        let turns = turns(self.kernels, KEYS * ways);
        let pieces = lanes.div_ceil(self.kernels.shape.group * ways * turns);
        self.launch("rows_take_steps", self.rows.count * pieces, pieces, |launch| {
            launch.value(shift as u32).value(u32::from(mirrors)).value(turns as u32)
        })
    }
}
