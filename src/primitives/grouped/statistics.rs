//! `Reduce`, `MinMax` and `Stats` of each group: operators for [`fold`].

use crate::expr::function::Function;
use crate::expr::tree::Expr;
use crate::plan::Plan;
use crate::plan::programs::Programs;
use crate::plan::recipe::{Recipe, Wide};
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::fold;
use crate::primitives::grouped::groups::{Axis, Groups};
use crate::primitives::min_max::MinMax;
use crate::primitives::reading::Reading;
use crate::primitives::reduce::Reduce;
use crate::primitives::stats::Stats;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::{Elements, Inputs};
use crate::runtime::view::ViewMut;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::float::Float;
use crate::types::element::{Element, Number};
use crate::types::error::{Result, check_len};

/// Runs `programs`, which write `planes` results for each group.
fn fold_each<T, O: Element>(
    programs: &Programs,
    input: impl Inputs<T>,
    groups: &Groups,
    mut output: impl Output<O>,
    planes: usize,
) -> Result<()> {
    let (call, input) = (programs.recipe().primitive, Reading::new(programs, &input)?);
    let layout = groups.lay_out(programs, input.len())?;
    check_len(call, "output", layout.count().saturating_mul(planes), output.element_count())?;
    if programs.has_switch(cl::FINDS_PLACE) {
        layout.check_places_fit(call)?;
    }
    programs.queue().overwrite(&mut output, |output| fold::run(input, &layout, output))
}

/// The start of the recipe of an operator that is the crate's own.
fn operator(plan: &Programs, file: &'static str, output: DType, total_bytes: usize) -> Recipe {
    let Recipe { input, primitive, workload, .. } = *plan.recipe();
    Recipe {
        accumulator: output,
        carry_bytes: total_bytes,
        ..Recipe::of(input, primitive, file, workload)
    }
}

impl<T: Elements, A: Element> Reduce<T, A> {
    /// Reduces each of `groups` into one element of `output`. An empty one gives the identity.
    ///
    /// In a [`map`](crate::Op::map), `i` counts from the start of the input.
    pub fn run_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<A>,
    ) -> Result<()> {
        let plan = self.programs();
        let recipe = || Recipe { file: "grouped_reduce.cl", ..plan.recipe().clone() };
        let programs = fold::programs(plan, groups.axis(), ("op", DType::of::<A>()), recipe)?;
        fold_each(&programs, input, groups, output, 1)
    }
}

impl<T: Number> MinMax<T> {
    /// Writes the smallest element of each of `groups`, as [`Op::min`](crate::Op::min) finds it.
    /// One with nothing to count gives NaN, or an integer type's maximum.
    pub fn min_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<T>,
    ) -> Result<()> {
        fold_each(&self.extreme::<T>(groups, true, false)?, input, groups, output, 1)
    }

    /// As [`min_each`](Self::min_each), for the largest.
    pub fn max_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<T>,
    ) -> Result<()> {
        fold_each(&self.extreme::<T>(groups, false, false)?, input, groups, output, 1)
    }

    /// Writes the index of the smallest element within each of `groups`. One with nothing to count
    /// gives `u32::MAX`.
    pub fn argmin_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<u32>,
    ) -> Result<()> {
        fold_each(&self.extreme::<u32>(groups, true, true)?, input, groups, output, 1)
    }

    /// As [`argmin_each`](Self::argmin_each), for the largest.
    pub fn argmax_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<u32>,
    ) -> Result<()> {
        fold_each(&self.extreme::<u32>(groups, false, true)?, input, groups, output, 1)
    }

    fn extreme<O: Element>(&self, groups: &Groups, least: bool, place: bool) -> Result<Programs> {
        let (plan, output) = (self.programs(), DType::of::<O>());
        let (name, total_bytes) = match place {
            true => ("place", 8 + size_of::<T>().max(4)),
            false => ("extreme", size_of::<T>()),
        };
        let recipe = || {
            operator(plan, "grouped_extremes.cl", output, total_bytes)
                .switch(cl::FINDS_PLACE, place)
        };
        let programs = fold::programs(plan, groups.axis(), (name, output), recipe)?;
        Ok(programs.switch(cl::FINDS_MINIMUM, least))
    }
}

/// What [`Stats`] writes of each group. A spread is for this many degrees of freedom fewer.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Moments {
    Mean,
    Spread {
        ddof: u64,
        is_root: bool,
    },
    /// All the spreads, and then all the means.
    SpreadAndMean {
        ddof: u64,
        is_root: bool,
    },
}

impl<T: Number> Stats<T> {
    /// Writes the mean of each of `groups`. One with nothing to count gives NaN.
    pub fn mean_each<F: Float>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<F>,
    ) -> Result<()> {
        self.moments_each(input, groups, Moments::Mean, output)
    }

    /// Writes the [variance](crate::Summary::variance) of each of `groups`. One with at most `ddof`
    /// elements gives NaN.
    pub fn variance_each<F: Float>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        ddof: u64,
        output: impl Output<F>,
    ) -> Result<()> {
        self.moments_each(input, groups, Moments::Spread { ddof, is_root: false }, output)
    }

    /// As [`variance_each`](Self::variance_each), for its square root.
    pub fn std_dev_each<F: Float>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        ddof: u64,
        output: impl Output<F>,
    ) -> Result<()> {
        self.moments_each(input, groups, Moments::Spread { ddof, is_root: true }, output)
    }

    /// Fills the first half of `output` with the variances of `groups`, and the second with their
    /// means. Rows and columns are read once.
    pub fn variance_and_mean_each<F: Float>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        ddof: u64,
        output: impl Output<F>,
    ) -> Result<()> {
        self.moments_each(input, groups, Moments::SpreadAndMean { ddof, is_root: false }, output)
    }

    pub(crate) fn moments_each<F: Number>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        moments: Moments,
        mut output: impl Output<F>,
    ) -> Result<()> {
        let (queue, element) = (self.programs().queue(), DType::of::<F>());
        let has_planes = matches!(groups.axis(), Axis::Rows | Axis::Columns);
        let Moments::SpreadAndMean { ddof, is_root } = moments else {
            return fold_each(&self.moments(groups, moments, element)?, input, groups, output, 1);
        };
        if has_planes {
            return fold_each(&self.moments(groups, moments, element)?, input, groups, output, 2);
        }
        queue.overwrite(&mut output, |output| {
            let half = output.len / 2;
            let halves = [output.part(0, half), output.part(half, output.len - half)];
            let each = [Moments::Spread { ddof, is_root }, Moments::Mean];
            each.into_iter().zip(halves).try_for_each(|(moments, half)| {
                let programs = self.moments(groups, moments, element)?;
                fold_each(&programs, &input, groups, ViewMut(queue.view::<F>(&half)), 1)
            })
        })
    }

    fn moments(&self, groups: &Groups, moments: Moments, output: DType) -> Result<Programs> {
        let (plan, axis) = (self.programs(), groups.axis());
        let wide = Wide::new(plan.queue(), size_of::<T>() == size_of::<f64>());
        let (ddof, is_root) = match moments {
            Moments::Mean if !wide.pair => {
                let counts = plan.has_switch(cl::SKIP_NAN) || matches!(axis, Axis::Segments { .. });
                let (name, bytes) = if counts { ("counted mean", 16) } else { ("mean", 8) };
                let recipe = || operator(plan, "grouped_mean.cl", output, bytes);
                return fold::programs(plan, axis, (name, output), recipe);
            }
            Moments::Mean => (0, false),
            Moments::Spread { ddof, is_root } | Moments::SpreadAndMean { ddof, is_root } => {
                (ddof, is_root)
            }
        };
        let recipe = || {
            let body = Expr::text(DType::of::<u64>(), "ddof");
            let ddof =
                Function { label: "ddof", name: "wanted_ddof".into(), arguments: vec![], body };
            let bytes = size_of::<u64>() + 2 * wide.bytes() + (2 * size_of::<T>()).max(8);
            operator(plan, "grouped_moments.cl", output, bytes).wide(wide, "").calling(ddof)
        };
        let plan = self.with("ddof", ddof);
        Ok(fold::programs(plan.programs(), axis, ("moments", output), recipe)?
            .switch(cl::GIVES_MEAN, !matches!(moments, Moments::Spread { .. }))
            .switch(cl::GIVES_VARIANCE, moments != Moments::Mean)
            .switch(cl::TAKES_ROOT, is_root))
    }
}
