//! Cutting the tuned shape down until the device and the kernels allow it.

use std::sync::Arc;

use crate::driver::info::DeviceKind;
use crate::plan::recipe::Recipe;
use crate::plan::variant::Variant;
use crate::plan::{assembly, loop_limit};
use crate::runtime::compile::program::{Program, Trials};
use crate::runtime::queue::Queue;
use crate::types::error::{Error, Result};
use crate::types::tuning::{self, Family, TileShape};

/// See `Derivation::needs_short_tiles`.
const SHORT_ROWS: usize = 2;

pub struct Built {
    pub program: Arc<Program>,
    pub shape: TileShape,
    pub trials: Trials,
}

/// Builds the program with the first shape that fits.
pub fn build(queue: &Queue, recipe: &Recipe, variant: &Variant) -> Result<Built> {
    assembly::check(queue, recipe, variant)?;
    let (info, element_bytes) = (queue.device().info(), element_bytes(recipe, variant));
    let mut trials = Trials::new();
    for shape in candidates(queue, recipe, variant)? {
        let program = assembly::build(queue, recipe, variant, shape, &mut trials)?;
        if program.fits(queue.device(), shape.group) {
            if variant.work_group_size.is_none()
                && variant.max_rows.is_none()
                && variant.formula().is_none()
            {
                queue.note_shape(recipe.workload, element_bytes, shape);
            }
            return Ok(Built { program, shape, trials });
        }
    }
    Err(Error::Unsupported(format!(
        "{}: work-groups of {} with elements of {element_bytes} bytes need more registers or \
         local memory ({} bytes) than {} has; use smaller work-groups or elements",
        recipe.primitive,
        variant.work_group_size.unwrap_or(1),
        info.local_memory,
        info.name
    )))
}

/// Ever smaller shapes, without those that are known not to fit.
pub fn candidates(
    queue: &Queue,
    recipe: &Recipe,
    variant: &Variant,
) -> Result<impl Iterator<Item = TileShape>> {
    let (info, element_bytes) = (queue.device().info(), element_bytes(recipe, variant));
    let first = Some(first_shape(queue, recipe, variant, element_bytes)?);
    let shapes =
        std::iter::successors(first, |shape| shape.smaller(variant.work_group_size.is_some()));
    Ok(shapes.filter(move |&shape| {
        (recipe.local_bytes)(recipe, shape, variant.value_bytes) as u64 <= info.local_memory
            && !(info.kind == DeviceKind::Cpu && overflows_stack(shape, element_bytes))
    }))
}

fn element_bytes(recipe: &Recipe, variant: &Variant) -> usize {
    let others = recipe.other_inputs.iter().chain([&recipe.accumulator]);
    others.fold(recipe.input.bytes, |widest, element| widest.max(element.bytes))
        + variant.value_bytes
}

/// The table's shape, or what the queue's tuning and the plan's options make of it.
fn first_shape(
    queue: &Queue,
    recipe: &Recipe,
    variant: &Variant,
    element_bytes: usize,
) -> Result<TileShape> {
    let (info, family, workload) = (queue.device().info(), queue.family(), recipe.workload);
    let default = tuning::shape(family, workload, element_bytes);
    let hint = queue.settings().tunings.iter().rfind(|t| t.covers(workload, element_bytes));
    let mut shape = hint.map_or(default, |hint| hint.shape_or(default));
    let tuned = if family == Family::Cpu { default.group } else { shape.group };
    shape.group = (variant.work_group_size)
        .unwrap_or(tuned.clamp(1, tuning::MAX_GROUP).min(info.max_work_group_size));
    if !(1..=info.max_work_group_size).contains(&shape.group) {
        return Err(Error::InvalidArgument(format!(
            "{}: a work-group size of {} was asked for, but {} allows 1 to {}",
            recipe.primitive, shape.group, info.name, info.max_work_group_size
        )));
    }
    shape.rows = shape.rows.min(variant.max_rows.unwrap_or(usize::MAX));
    let derivation = variant.derivation.as_ref();
    if shape.group > 1 && derivation.is_some_and(|derivation| derivation.needs_short_tiles()) {
        shape.rows = shape.rows.min(SHORT_ROWS);
    }
    let is_changed = hint.is_some() || shape.group != default.group;
    if is_changed {
        shape = shape.adjusted(family, workload, default);
    }
    Ok(if queue.quirks().cuts_loops_short { loop_limit::shortened(shape, workload) } else { shape })
}

/// CPU runtimes keep several copies of a work-group's items on one thread's stack, unchecked.
fn overflows_stack(shape: TileShape, element_bytes: usize) -> bool {
    let limit = if shape.tile() == 1 { 1 << 20 } else { 1 << 18 };
    shape.tile().saturating_mul(element_bytes) > limit
}
