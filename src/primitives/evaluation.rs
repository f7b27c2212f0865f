//! Writing a source's elements to memory, for the kernels that cannot compute them.

use crate::expr::function::Function;
use crate::expr::tree::Expr;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::compaction::{self, VALUES};
use crate::primitives::count::{Count, Results};
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::source::Derived;
use crate::types::cl;
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// A plan for [`evaluate`], where there is no other.
pub fn plan(queue: &Queue) -> Programs {
    Programs::new(queue, Recipe::new::<u8>("Map", "map.cl", Workload::Resizing))
}

/// Writes to `to`, which is as long as the columns, and returns how many elements there are.
pub fn evaluate(
    plan: &Programs,
    derived: &Derived,
    columns: Vec<Operand>,
    to: &Region,
) -> Result<usize> {
    let (queue, call, element) =
        (plan.queue(), plan.recipe().primitive, derived.derivation.element);
    let output = Operand::device_mut(to).overwritten();
    if derived.derivation.filters() == 0 {
        let resizes = derived.derivation.columns.iter().any(|column| column.bytes != element.bytes);
        let (step, workload) =
            if resizes { ("resize", Workload::Resizing) } else { ("map", Workload::Elementwise) };
        let copy = || {
            let copy =
                Function::of_columns("map", "op_map", &[element], Expr::argument("x", element));
            Recipe::of(element, call, "map.cl", workload).calling(copy)
        };
        let (place, mut operands) = (columns.len(), Vec::from_iter(columns));
        operands.push(output);
        map(&plan.helper(step, element, copy).deriving(derived), operands, place)?;
        return Ok(to.len);
    }
    let keep_all = || {
        let keep = Function::of_columns("predicate", "op_keep", &[element], Expr::TRUE);
        compaction::recipe(call, element).calling(keep)
    };
    let results = Results::new(queue, call, Count::Returned, to.len).add_output("input", output);
    compaction::run(
        &plan.helper("filter", element, keep_all).deriving(derived),
        columns,
        results,
        VALUES,
    )
}

/// Runs `cl/map.cl` over `operands`, and writes the one at `output`.
pub fn map(programs: &Programs, operands: Vec<Operand>, output: usize) -> Result<()> {
    programs.stream(operands, 0, |kernels, chunk| {
        let tiling = kernels.tile_by_blocks(&chunk[output]);
        kernels.launch("map", tiling.groups, |launch| {
            let launch = match kernels.has_switch(cl::NO_INPUT) {
                true => launch.pointer(None).count(0),
                false => launch.region(&chunk[0]),
            };
            tiling.extent(launch.region(&chunk[output]))
        })
    })
}
