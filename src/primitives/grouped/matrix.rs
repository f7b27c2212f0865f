//! Sharing out rows and columns: the host's side of `cl/lib/matrix.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::primitives::grouped::cohort::{device_groups, power_of_two_within, turns};
use crate::primitives::grouped::groups::Even;
use crate::primitives::reading::Reading;
use crate::primitives::transpose::Transpose;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::view::ViewMut;
use crate::types::cl;
use crate::types::dtype::DType;
use crate::types::element::Element;
use crate::types::error::{Error, Result};

/// So many lanes read a whole line of a GPU's cache from a row.
const LANES_PER_LINE: usize = 8;
/// And so many neighbouring columns make one.
const COLUMNS_PER_LINE: usize = 32;
/// The batches that repay a lane's part in its team's fold.
const BATCHES_PER_LANE: usize = 4;

/// Past this length, a GPU's lanes would read too far apart as they walk short groups.
const LONGEST_SHORT: usize = 4;
/// The items of a batch in short groups, and in work that needs more registers than a fold.
const SHORT_BATCH: usize = 16;

/// A copy of `programs` with short batches.
pub fn with_short_batches(programs: &Programs) -> Result<Programs> {
    let pack = programs.clone().with_max_rows(1).planned_shape()?.map_or(1, |shape| shape.pack);
    Ok(programs.clone().with_max_rows((SHORT_BATCH / pack).max(1)))
}

/// Whether groups of `len` would leave the tuned batches of `programs` partly empty too often.
pub fn wants_short_batches(programs: &Programs, len: usize) -> Result<bool> {
    let batch = programs.planned_shape()?.map_or(1, |shape| shape.rows * shape.pack);
    Ok(len < 8 * batch && !len.is_multiple_of(batch))
}

/// The kernels' `matrix_t`.
#[derive(Clone, Copy)]
pub struct Shares {
    pub start: usize,
    pub groups: Even,
    pub parts: usize,
    part_len: usize,
    team: usize,
    turns: usize,
    bands: usize,
}

impl Shares {
    pub fn for_fold(kernels: &Kernels, groups: Even) -> Self {
        let batches = batches(kernels, groups);
        let team = (batches / BATCHES_PER_LANE).max(batches.min(LANES_PER_LINE));
        Self::filling(kernels, groups, power_of_two_within(team), device_groups(kernels))
    }

    /// Parts cost a scan a second read, so it takes them only if most of the device would be idle.
    pub fn for_scan(kernels: &Kernels, groups: Even) -> Self {
        let team = batches(kernels, groups).next_power_of_two();
        let filling = Self::filling(kernels, groups, team, device_groups(kernels));
        let units = kernels.queue.device().info().compute_units;
        let is_enough = filling.bands >= if kernels.shape.group > 1 { 2 * units } else { units };
        match is_enough {
            true => Self::new(kernels, groups, filling.team, 1),
            false => filling,
        }
    }

    /// For the kernels that end in `_short`, if they are the quicker.
    pub fn for_short(kernels: &Kernels, groups: Even) -> Option<Self> {
        let group = kernels.shape.group;
        let (each, longest) = match group {
            1 => (cl::SHORT_GROUPS_ALONE, SHORT_BATCH - 1),
            _ => (cl::SHORT_GROUPS_EACH, LONGEST_SHORT),
        };
        let turns = turns(kernels, each.saturating_mul(groups.len));
        let bands = groups.count.div_ceil(group * each * turns);
        let shares =
            Self { start: 0, groups, parts: 1, part_len: groups.len, team: 1, turns, bands };
        (groups.len <= longest).then_some(shares)
    }

    /// For groups of totals, which are not cut into parts.
    pub fn for_totals(kernels: &Kernels, groups: Even) -> Self {
        let team = power_of_two_within(groups.len.min(kernels.shape.group));
        Self { parts: 1, part_len: groups.len, ..Self::new(kernels, groups, team, 1) }
    }

    /// With enough lanes for `work_groups`, and teams of at least `row_team` for rows.
    fn filling(kernels: &Kernels, groups: Even, row_team: usize, work_groups: usize) -> Self {
        let group = kernels.shape.group;
        let seats = groups.count.div_ceil(across(kernels));
        let lanes = (work_groups * group / seats).min(batches(kernels, groups) / 2).max(1);
        let team = match kernels.has_switch(cl::BY_COLUMNS) {
            true if groups.count < 2 * COLUMNS_PER_LINE => lanes.min(group / groups.count),
            true => power_of_two_within(lanes.min(group / COLUMNS_PER_LINE)),
            false => power_of_two_within(lanes.max(row_team).min(group)),
        };
        Self::new(kernels, groups, team.max(1), lanes / team.max(1))
    }

    fn new(kernels: &Kernels, groups: Even, team: usize, parts: usize) -> Self {
        let (shape, across) = (kernels.shape, across(kernels));
        let rounds = batches(kernels, groups).div_ceil(team);
        let parts = parts.max(kernels.fewest_groups(rounds * across.min(groups.count)));
        let part_len = rounds.div_ceil(parts) * team * shape.rows * shape.pack;
        let turns = turns(kernels, part_len.saturating_mul(across));
        let bands = groups.count.div_ceil(shape.group / team * across * turns);
        let parts = groups.len.div_ceil(part_len).max(1);
        Self { start: 0, groups, parts, part_len, team, turns, bands }
    }

    pub fn work_groups(&self) -> usize {
        self.bands * self.parts
    }

    pub fn bind<'k>(&self, launch: Launch<'k>) -> Launch<'k> {
        let long = [self.start, self.groups.count, self.groups.len, self.part_len];
        let short = [self.team, self.parts, self.turns, self.bands].map(|count| count as u32);
        let [a, b, c, d] = long.map(|count| count as u64);
        let [e, f]: [u64; 2] = bytemuck::cast(short);
        launch.value([a, b, c, d, e, f])
    }
}

fn batches(kernels: &Kernels, groups: Even) -> usize {
    groups.len.div_ceil(kernels.shape.rows * kernels.shape.pack).max(1)
}

/// The kernels' `ACROSS`.
fn across(kernels: &Kernels) -> usize {
    let takes_several = kernels.has_switch(cl::BY_COLUMNS) && kernels.shape.group == 1;
    if takes_several { kernels.shape.block_tiles } else { 1 }
}

/// Has `work` enqueue its kernels, given the first column of all of `input` on the device.
pub fn on_whole(
    mut input: Reading,
    output: &Region,
    mut work: impl FnMut(&Kernels, &Region) -> Result<()>,
) -> Result<()> {
    let (columns, programs) = (input.take_columns(), &input.programs);
    if columns.is_empty() {
        let call = programs.recipe().primitive;
        return Err(Error::InvalidArgument(format!("{call}: give at least one input")));
    }
    for column in columns.iter().filter(|column| column.is_on_host()) {
        programs.queue().check_whole("a slice", column.len * column.element_bytes)?;
    }
    programs.stream_in_chunks(columns, usize::MAX, &mut |kernels, chunk| {
        kernels.check_not_a_table(output)?;
        work(kernels, &chunk[0])
    })
}

/// Writes the transpose of `from`, which has rows of `width`.
pub fn transpose<T: Element>(
    plan: &Programs,
    from: &Region,
    width: usize,
    to: &Region,
) -> Result<()> {
    let queue = plan.queue();
    let plan =
        plan.kept(["groups", "transpose"], DType::of::<T>(), || Transpose::<T>::new(queue))?;
    plan.run(queue.view::<T>(from), width, ViewMut(queue.view(to)))
}
