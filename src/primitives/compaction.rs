//! The host's side of `cl/select.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::chain;
use crate::primitives::count::{Results, Tally};
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::staging::Staged;
use crate::types::dtype::DType;
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// The caller adds what marks an element: see `cl/lib/marks.cl`.
pub fn recipe(primitive: &'static str, element: DType) -> Recipe {
    let mut recipe = Recipe::of(element, primitive, "select.cl", Workload::Select);
    recipe.carry_bytes = size_of::<u64>();
    recipe.local_bytes = |recipe, shape, _| {
        // Positions have 16 bits, so a longer tile fits no device.
        if shape.tile() > usize::from(u16::MAX) {
            return usize::MAX;
        }
        shape.group * recipe.carry_bytes
            + recipe.desk_bytes()
            + shape.group * (shape.rows + 1) * (shape.pack.div_ceil(8) + size_of::<u16>())
            + shape.tile() * recipe.input.bytes.max(size_of::<u16>())
    };
    recipe
}

/// What to write of the marked elements.
#[derive(Default, Clone, Copy)]
pub struct Outputs<'a> {
    pub values: Option<&'a Region>,
    /// The elements that are not marked.
    pub rest: Option<&'a Region>,
    pub indices: Option<&'a Region>,
    /// Of the same type as `indices`.
    pub run_lengths: Option<&'a Region>,
}

/// Says what each of a call's outputs is for.
pub type Roles = for<'a> fn(&'a [Staged]) -> Outputs<'a>;

pub const VALUES: Roles = |to| Outputs { values: Some(&to[0]), ..Outputs::default() };

/// Compacts `inputs`, in chunks if they are too long, and returns the count.
pub fn run(
    programs: &Programs,
    inputs: Vec<Operand>,
    mut results: Results,
    roles: Roles,
) -> Result<usize> {
    programs.stream(inputs, results.staging_bytes(), |kernels, chunk| {
        results.append(chunk[0].len, |outputs, tally| {
            enqueue(kernels, &chunk[0], roles(outputs), tally)
        })
    })?;
    results.finish()
}

/// Writes the results that fit, and the number of all of them to the tally. `kernels` bring the
/// inputs beside the first, and the index at which `input` starts.
pub fn enqueue<'k>(
    kernels: &'k Kernels,
    input: &Region,
    Outputs { values, rest, indices, run_lengths }: Outputs,
    tally: Tally,
) -> Result<()> {
    let Kernels { queue, recipe, .. } = kernels;
    let outputs = [values, rest, indices, run_lengths];
    let mut written = outputs.into_iter().flatten().chain([tally.cell]);
    written.try_for_each(|region| kernels.check_not_a_table(region))?;
    if input.len == 0 {
        return queue.fill_region(tally.cell, &[0; size_of::<u64>()]);
    }
    let tiling = kernels.tile_by_blocks(input);
    let room_in = |output: Option<&Region>| output.map_or(input.len, |output| output.len);
    let room = room_in(values).min(room_in(indices)).min(room_in(run_lengths));
    let index_bytes = indices.or(run_lengths).map_or(0, |output| output.element_bytes);
    chain::look_back(kernels, "select_look_back", tiling, |launch: Launch<'k>| {
        let launch =
            outputs.iter().fold(
                tiling.extent(launch.region(input)),
                |launch, output| match output {
                    Some(region) => launch.region(region),
                    None => launch.pointer(None).count(0),
                },
            );
        let launch = launch.region(tally.cell).value((index_bytes / size_of::<u32>()) as u32);
        let launch = launch.count(room).count(room_in(rest));
        tally.flag(launch, recipe.primitive, room.min(room_in(rest)) < input.len)
    })
}
