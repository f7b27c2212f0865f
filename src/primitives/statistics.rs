//! What `Reduce`'s sum, `MinMax` and `Stats` find, in one read and without a wait.

use crate::plan::programs::Programs;
use crate::plan::recipe::{Fuses, Recipe};
use crate::primitives::reading::Reading;
use crate::primitives::reduction::{self, ReduceStrategy};
use crate::primitives::stats::Spread;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl::{self, Switch};
use crate::types::dtype::DType;
use crate::types::element::{Addable, Holds, Number};
use crate::types::error::Result;
use crate::types::op::Op;
use crate::types::op::sealed::IntoDefinition;
use crate::types::tuning::Workload;

/// The parts of `cl/statistics.cl` that some of its figures need.
#[derive(Clone, Copy)]
pub struct Parts([(Switch, bool); 5]);

impl Parts {
    pub fn finding(figures: impl Iterator<Item = usize> + Clone) -> Self {
        let any = |among: &[usize]| figures.clone().any(|figure| among.contains(&figure));
        let spread = figures.clone().any(|figure| figure >= cl::FIGURE_MEAN);
        Self([
            (cl::FINDS_COUNT, any(&[cl::FIGURE_COUNT]) && !spread),
            (cl::FINDS_SUM, any(&[cl::FIGURE_SUM])),
            (cl::FINDS_RANGE, any(&[cl::FIGURE_MIN, cl::FIGURE_MAX]) && !spread),
            (cl::FINDS_PLACES, any(&[cl::FIGURE_ARGMIN, cl::FIGURE_ARGMAX])),
            (cl::FINDS_SPREAD, spread),
        ])
    }

    /// Equal for equal parts.
    pub fn bits(self) -> u8 {
        self.0.iter().fold(0, |bits, &(_, is_on)| 2 * bits + u8::from(is_on))
    }
}

/// A sum has the bits that `Reduce` gives it, whatever is found beside it.
pub struct Statistics(Programs);

impl Statistics {
    /// Of elements `T`, with a sum of type `S` and a mean of type `mean`.
    pub fn new<T: Number, S: Addable + Holds<T>>(
        queue: &Queue,
        mean: DType,
        parts: Parts,
        skips_nan: bool,
    ) -> Result<Self> {
        let sum = IntoDefinition::<T, S>::into_definition(Op::<S>::sum());
        let has = |part| parts.0.contains(&(part, true));
        // The shape decides how a float sum is rounded.
        let needs_shape_of_sum = has(cl::FINDS_SUM) && T::IS_FLOAT || !has(cl::FINDS_SPREAD);
        let workload = if needs_shape_of_sum { Workload::Reduce } else { Workload::Stats };
        let recipe = Recipe::new::<T>("Statistics", "statistics.cl", workload);
        let mut recipe = recipe.operator(queue, sum).fusing(Fuses::EVERYTHING);
        recipe.switches.extend(parts.0.iter().filter(|part| part.1).map(|part| part.0));
        let spread = Spread::new(queue, size_of::<T>());
        // Two words hold a sum or a range, and four the places.
        let others = parts.0.iter().zip([1, 2, 2, 4, 0]).map(|(part, n)| n * usize::from(part.1));
        recipe.carry_bytes = others.sum::<usize>() * size_of::<u64>();
        if has(cl::FINDS_SPREAD) {
            recipe.carry_bytes += spread.bytes().next_multiple_of(size_of::<u64>());
        }
        recipe.local_bytes = |recipe, shape, _| (shape.group + 2) * recipe.carry_bytes;
        // Without fp64 there is no mean of integers here, but the code for it must still compile.
        let mean = if queue.settings().fp64 || mean.bytes < 8 { mean } else { DType::of::<f32>() };
        let recipe = (spread.define(recipe).define("MEAN", mean.name))
            .define("TO_MEAN(value)", mean.written("(value)"));
        Ok(Self(reduction::programs(queue, recipe.switch(cl::SKIP_NAN, skips_nan))?))
    }

    /// Writes `cl::FIGURES` words to `figures`, which starts its allocation.
    pub fn enqueue<T>(&self, input: &impl Inputs<T>, figures: &Region) -> Result<()> {
        ReduceStrategy::default_for(self.0.queue()).reduce(Reading::new(&self.0, input)?, figures)
    }
}
