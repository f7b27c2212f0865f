//! `Scan` within each group: the host's side of `cl/grouped_scan.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::cohort::optional;
use crate::primitives::grouped::fold::of_segments;
use crate::primitives::grouped::groups::{Axis, Even, Groups, Layout, no_windows};
use crate::primitives::grouped::matrix::{Shares, on_whole, with_short_batches};
use crate::primitives::reading::Reading;
use crate::primitives::scan::Scan;
use crate::primitives::segmented::launches::Call;
use crate::primitives::segmented::recipes::{Ends, Work};
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl;
use crate::types::element::Element;
use crate::types::error::{Error, Result};
use crate::types::tuning::{TileShape, Workload};

impl<T: Element, A: Element> Scan<T, A> {
    /// As [`inclusive`](Self::inclusive), from the identity in each of `groups`, which are not
    /// windows. Each result takes its element's place, and places in no group keep their contents.
    pub fn inclusive_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<A>,
    ) -> Result<()> {
        self.each(input, groups, output, true)
    }

    /// The same for [`exclusive`](Self::exclusive).
    pub fn exclusive_each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        output: impl Output<A>,
    ) -> Result<()> {
        self.each(input, groups, output, false)
    }

    fn each(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        mut output: impl Output<A>,
        inclusive: bool,
    ) -> Result<()> {
        if self.programs().recipe().identity.as_deref() != Some(bytemuck::bytes_of(&self.start)) {
            let problem = "Scan: groups start from the identity; leave out `starting_from`";
            return Err(Error::Unsupported(problem.into()));
        }
        let programs = programs(self.programs(), groups.axis())?;
        let input = Reading::new(&programs, &input)?;
        let mut output = input.output("output", &mut output)?;
        let layout = groups.lay_out(&programs, input.len())?;
        programs.queue().update(&mut output, |output| run(input, &layout, output, inclusive))
    }
}

fn programs(plan: &Programs, axis: Axis) -> Result<Programs> {
    let (recipe, output) = (|| plan.recipe().clone(), plan.recipe().accumulator);
    match axis {
        Axis::Windows => Err(no_windows("Scan")),
        Axis::Segments { is_wide } => {
            let work = Work { primitive: "Scan", ends: Ends::Offsets, scans: true };
            let make = || work.programs(plan.queue(), of_segments(recipe()));
            Ok(plan.relative(["segments", "op"], output, make)?.switch(cl::WIDE_INDICES, is_wide))
        }
        Axis::Rows | Axis::Columns => {
            let (name, workload) = match axis {
                Axis::Rows => ("rows", Workload::Rows),
                _ => ("columns", Workload::Columns),
            };
            with_short_batches(&plan.relative([name, "op"], output, || {
                let recipe = Recipe { file: "grouped_scan.cl", workload, local_bytes, ..recipe() };
                Programs::checked(
                    plan.queue(),
                    recipe.switch(cl::BY_COLUMNS, axis == Axis::Columns),
                )
            })?)
        }
    }
}

fn local_bytes(recipe: &Recipe, shape: TileShape, _: usize) -> usize {
    let swaps = shape.group > 1 && !recipe.switches.contains(&cl::BY_COLUMNS);
    let packs = if swaps { shape.group * (shape.rows | 1) } else { 1 };
    shape.group * recipe.carry_bytes
        + packs * (shape.pack * recipe.accumulator.bytes).next_multiple_of(16)
}

fn run(input: Reading, layout: &Layout, output: &Region, inclusive: bool) -> Result<()> {
    if input.len() == 0 {
        return Ok(());
    }
    on_whole(input, output, |kernels, input| match *layout {
        Layout::Segments(ref offsets, _) => {
            Call { kernels, input, output }.scan_segments(offsets, inclusive)
        }
        Layout::Rows(groups) | Layout::Columns(groups) | Layout::Windows(groups) => {
            scan_matrix(kernels, input, groups, output, inclusive)
        }
    })
}

fn scan_matrix(
    kernels: &Kernels,
    input: &Region,
    groups: Even,
    output: &Region,
    inclusive: bool,
) -> Result<()> {
    if let Some(shares) = Shares::for_short(kernels, groups) {
        return kernels.launch("matrix_scan_short", shares.work_groups(), |launch| {
            shares.bind(launch.region(input)).region(output).value(u32::from(inclusive))
        });
    }
    let shares = Shares::for_scan(kernels, groups);
    let scan = |carries: Option<&Region>, output| {
        kernels.launch("matrix_scan", shares.work_groups(), |launch| {
            let launch = shares.bind(launch.region(input)).pointer(carries);
            optional(launch, output).value(u32::from(inclusive))
        })
    };
    if shares.parts == 1 {
        return scan(None, Some(output));
    }
    let carries = || kernels.queue.scratch(groups.count * shares.parts, kernels.recipe.carry_bytes);
    let (totals, starts) = (carries()?, carries()?);
    scan(Some(&totals), None)?;
    kernels.launch("matrix_scan_parts", groups.count.div_ceil(kernels.shape.group), |launch| {
        shares.bind(launch).pointer(&*totals).pointer(&*starts)
    })?;
    scan(Some(&starts), Some(output))
}
