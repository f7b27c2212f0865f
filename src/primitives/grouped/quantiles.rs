//! `Quantiles` of each group: the host's side of `cl/grouped_quantiles.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::plan::sealed::HasPrograms;
use crate::primitives::grouped::cohort::{self, Cohort, power_of_two_within};
use crate::primitives::grouped::groups::{Groups, Layout};
use crate::primitives::grouped::matrix::transpose;
use crate::primitives::grouped::window_quantiles;
use crate::primitives::quantiles::Quantiles;
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::argument::{Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::checks::ranks::check_fractions;
use crate::types::cl::{self, LONGEST_TINY_GROUP, SEARCH_BYTES};
use crate::types::dtype::DType;
use crate::types::element::Number;
use crate::types::element::float::Float;
use crate::types::error::{Error, Result, check_len};
use crate::types::quantile_method::QuantileMethod;
use crate::types::tuning::{TileShape, Workload};

const NAME: &str = "Quantiles";
/// Up to this length, it is quicker to take each window by itself.
const LONGEST_PLAIN_WINDOW: usize = 32;
/// With larger teams, a work-group would have too few columns to use whole lines of the cache.
const LARGEST_COLUMN_TEAM: usize = 8;
/// The tiles that repay a work-group's counts.
const TILES_PER_PART: usize = 4;

impl<T: Number> Quantiles<T> {
    /// Writes the quantile at `fraction` of each of `groups`. One with nothing to count gives NaN.
    ///
    /// The time does not depend on ties, and for windows it grows with the logarithm of their
    /// length. Scratch is one copy of the input for long columns, and under four for windows.
    pub fn run_each<F: Float>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        fraction: f64,
        output: impl Output<F>,
    ) -> Result<()> {
        self.each(input, groups, fraction, output)
    }

    /// The same for any float.
    pub(crate) fn each<F: Number>(
        &self,
        input: impl Inputs<T>,
        groups: &Groups,
        fraction: f64,
        mut output: impl Output<F>,
    ) -> Result<()> {
        let (plan, queue) = (self.programs(), self.programs().queue());
        check_fractions(NAME, &[fraction])?;
        if plan.has_switch(cl::SKIP_VALUE) {
            let problem = "Quantiles: groups take no `skip_value`; make those NaN, and `skip_nan`";
            return Err(Error::Unsupported(problem.into()));
        }
        let input = Reading::new(plan, &input)?.part::<T>();
        let layout = groups.lay_out(plan, input.element_count())?;
        check_len(NAME, "output", layout.count(), output.element_count())?;
        layout.check_places_fit(NAME)?;
        let wanted = [self.wanted() as u32, u32::from(self.method == QuantileMethod::Midpoint)];
        // The kernels expect no sign on a zero.
        let query = [fraction.abs().to_bits(), bytemuck::cast(wanted)];
        let input = &*queue.stage(&input)?;
        queue.overwrite(&mut output, |output| {
            Job { plan, query, result: DType::of::<F>(), input, output }.run::<T>(&layout)
        })
    }
}

#[derive(Clone, Copy)]
struct Job<'a> {
    plan: &'a Programs,
    /// The kernels' `query_t`.
    query: [u64; 2],
    result: DType,
    input: &'a Region,
    output: &'a Region,
}

impl Job<'_> {
    fn run<T: Number>(self, layout: &Layout) -> Result<()> {
        match *layout {
            _ if layout.count() == 0 => Ok(()),
            Layout::Rows(rows) => self.take(&Cohort::of_rows(rows.count, rows.len)),
            Layout::Columns(columns)
                if self.takes_in_place(columns.len, LARGEST_COLUMN_TEAM)? =>
            {
                self.take(&Cohort::even(columns.count, columns.len, 1, columns.count))
            }
            Layout::Columns(columns) => {
                let rows = self.plan.queue().scratch(self.input.len, self.input.element_bytes)?;
                transpose::<T>(self.plan, self.input, columns.count, &rows)?;
                Job { input: &rows, ..self }.take(&Cohort::of_rows(columns.count, columns.len))
            }
            Layout::Windows(windows)
                if windows.len <= LONGEST_PLAIN_WINDOW && self.holds(windows.len)? =>
            {
                self.take(&Cohort::even(windows.count, windows.len, 1, 1))
            }
            Layout::Windows(windows) => {
                let programs =
                    self.programs("window_quantiles.cl", "windows", Workload::GroupRanks)?;
                window_quantiles::run(&programs, self.input, windows.len, self.query, self.output)
            }
            Layout::Segments(ref offsets, survey) => {
                let (cohorts, _lists) = survey.cohorts(self.plan, offsets)?;
                cohorts.iter().try_for_each(|cohort| self.take(cohort))
            }
        }
    }

    fn programs(self, file: &'static str, route: &'static str, work: Workload) -> Result<Programs> {
        self.plan.relative(["groups", route], self.result, || {
            let recipe = Recipe {
                accumulator: self.result,
                local_bytes,
                ..Recipe::of(self.plan.recipe().input, NAME, file, work)
            };
            Programs::checked(self.plan.queue(), recipe)
        })
    }

    fn held(self) -> Result<Programs> {
        let programs = self.programs("grouped_quantiles.cl", "held", Workload::GroupQuantiles)?;
        Ok(programs.switch(cl::HELD_GROUPS, true))
    }

    /// Whether one work-group can hold a group of `len`. It builds nothing that will not be used.
    fn holds(self, len: usize) -> Result<bool> {
        let fits = |shape: TileShape| len <= power_of_two_within(shape.group) * held_keys(shape);
        if len <= LONGEST_TINY_GROUP {
            return Ok(true);
        }
        let held = self.held()?;
        let may_fit = held.planned_shape()?.is_some_and(fits);
        Ok(may_fit && fits(held.kernels()?.shape))
    }

    /// Whether a team of up to `team` can take a group of `len` whose elements lie apart.
    fn takes_in_place(self, len: usize, team: usize) -> Result<bool> {
        let is_short = |shape: TileShape| shape.group > 1 && len <= team * held_keys(shape);
        Ok(len <= LONGEST_TINY_GROUP
            || (self.held()?.planned_shape()?.is_some_and(is_short) && self.holds(len)?))
    }

    /// The kernels' `QUANTILE_ARGS`.
    fn bind<'k>(self, launch: Launch<'k>, cohort: &Cohort) -> Launch<'k> {
        cohort.bind(launch.region(self.input)).value(self.query).region(self.output)
    }

    fn take(self, cohort: &Cohort) -> Result<()> {
        let others = || self.programs("grouped_quantiles.cl", "others", Workload::GroupRanks);
        if cohort.longest <= LONGEST_TINY_GROUP {
            let programs = others()?.switch(cl::TINY_GROUPS, true);
            let kernels = programs.kernels()?;
            let groups = kernels.stretches(cohort.count);
            kernels.launch("quantile_of_tiny", groups, |launch| self.bind(launch, cohort))
        } else if self.holds(cohort.longest)? {
            self.in_teams(&self.held()?.kernels()?, cohort)
        } else {
            self.by_digits(&others()?.kernels()?, cohort)
        }
    }

    fn in_teams(self, kernels: &Kernels, cohort: &Cohort) -> Result<()> {
        let team = cohort.longest.div_ceil(held_keys(kernels.shape)).next_power_of_two();
        let turns = cohort::turns(kernels, cohort.longest);
        let groups = cohort.count.div_ceil(kernels.shape.group / team * turns);
        kernels.launch("quantile_of_held", groups, |launch| {
            self.bind(launch, cohort).value(team as u32).value(turns as u32)
        })
    }

    fn by_digits(self, kernels: &Kernels, cohort: &Cohort) -> Result<()> {
        let searches = kernels.queue.scratch(cohort.count, SEARCH_BYTES)?;
        kernels.queue.fill_region(&searches, &[0])?;
        let part_len = cohort::part_len(kernels, cohort, TILES_PER_PART);
        let parts = cohort.longest.div_ceil(part_len);
        for shift in (0..8 * self.input.element_bytes as u32).step_by(8).rev() {
            kernels.launch("quantile_count_digits", cohort.count * parts, |launch| {
                let launch = cohort.bind(launch.region(self.input)).pointer(&*searches);
                launch.value(shift).value(parts as u32).count(part_len)
            })?;
            kernels.launch("quantile_choose_digits", cohort.count, |launch| {
                self.bind(launch, cohort).pointer(&*searches).value(shift)
            })?;
        }
        Ok(())
    }
}

fn local_bytes(recipe: &Recipe, shape: TileShape, _: usize) -> usize {
    let plane_bytes = held_keys(shape) / 8 + 2 * cl::PLANE_GAP_BYTES;
    match (recipe.workload, shape.group) {
        (Workload::GroupQuantiles, 1) => (8 * recipe.input.bytes + 3) * plane_bytes,
        (_, 1) => cl::BIN_COPIES_ALONE * SEARCH_BYTES,
        (_, group) => SEARCH_BYTES + 8 * group,
    }
}

/// By each work-item.
fn held_keys(shape: TileShape) -> usize {
    let tiles = if shape.group == 1 { shape.block_tiles } else { 1 };
    (shape.rows * shape.pack).next_multiple_of(32) * tiles
}
