use std::marker::PhantomData;

use crate::driver::info::DeviceKind;
use crate::plan::impl_plan;
use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::comparison;
use crate::primitives::indices::{BAD_OFFSETS, stage_offsets};
use crate::primitives::merge_tiles::{self, Run, Tiles};
use crate::primitives::reading::Reading;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Input, Output, Readable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::cl::{self, LONG_TILE_BYTES, MAX_SEGMENT_WORK, SURVEY_BYTES};
use crate::types::dtype::DType;
use crate::types::element::{Element, IndexType, Number};
use crate::types::error::Result;
use crate::types::tuning::Workload;

/// A stable sort of each segment of numbers, alone or with values, in [`RadixSort`](crate::RadixSort)'s order.
///
/// Segment `s` is `offsets[s]..offsets[s + 1]`, and may be empty. Elements before the first offset
/// and after the last stay as they are. Offsets that decrease or pass the end are an error, and
/// nothing moves: at once for offsets on the host, and otherwise from the thread's next wait.
///
/// Any mix of lengths keeps the device busy. Segments of up to a few thousand keys are read and
/// written once; longer ones cost what [`MergeSort`](crate::MergeSort) does. A call borrows scratch
/// for one more copy of the keys and values, or far less if offsets on the host show no long
/// segment. Without that memory, it fails before it changes anything.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (sort, offsets) = (SegmentedSort::new(&queue)?, [0u32, 3, 3, 5]);
/// let mut times = [9, 2, 5, 7, 1];
/// sort.sort(&mut times, &offsets)?;
/// assert_eq!(times, [2, 5, 9, 1, 7]);
///
/// let (mut scores, mut names) = ([4, 8, 4, 0, 6], *b"abcde");
/// sort.descending().sort_pairs(&mut scores, &mut names, &offsets)?;
/// assert_eq!((scores, &names), ([8, 4, 4, 6, 0], b"baced"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SegmentedSort<K> {
    programs: Programs,
    key: PhantomData<K>,
}

impl_plan!(SegmentedSort<K>);

pub(super) const NAME: &str = "SegmentedSort";
/// A work-item's part in `batch_t`'s tables.
const BATCH_BYTES: usize = 16;
/// The tuned number of work-groups fills a device about so many times.
const FILLINGS: usize = 4;

impl<K: Number> SegmentedSort<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        Ok(Self { programs: programs(queue, DType::of::<K>()), key: PhantomData })
    }

    /// Puts each segment's largest key first. Equal keys still keep their order.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { programs: comparison::descending(self.programs), ..self }
    }

    /// Builds now what the first [`sort_pairs`](Self::sort_pairs) with values of `V` would build.
    pub fn prepare_pairs<V: Element>(&self) -> Result<()> {
        self.programs.moving_values(size_of::<V>()).prepare()
    }

    /// Sorts each segment of `keys`.
    pub fn sort<I: IndexType>(
        &self,
        mut keys: impl Output<K>,
        offsets: impl Inputs<I>,
    ) -> Result<()> {
        let mut keys = Reading::in_place(&self.programs, &mut keys)?.part::<K>();
        let (queue, len) = (self.programs.queue(), keys.element_count());
        let offsets = Reading::uncounted(&self.programs, &offsets)?.part::<I>();
        let staged = stage_offsets(queue, NAME, &offsets, len)?;
        let bounds =
            Bounds::Offsets { offsets: &staged, base: 0, longest: longest_segment(&offsets, len) };
        queue.update(&mut keys, |keys| {
            enqueue(&self.programs, Run { keys, values: None }, bounds, Spare::default())
        })
    }

    /// Sorts each segment of `keys`, and moves each of `values` with its key.
    pub fn sort_pairs<V: Element, I: IndexType>(
        &self,
        mut keys: impl Output<K>,
        mut values: impl Output<V>,
        offsets: impl Inputs<I>,
    ) -> Result<()> {
        let reading = Reading::in_place(&self.programs, &mut keys)?;
        let mut values = reading.output("values", &mut values)?;
        let mut keys = reading.part::<K>();
        let (queue, len) = (self.programs.queue(), keys.element_count());
        let offsets = Reading::uncounted(&self.programs, &offsets)?.part::<I>();
        let staged = stage_offsets(queue, NAME, &offsets, len)?;
        let bounds =
            Bounds::Offsets { offsets: &staged, base: 0, longest: longest_segment(&offsets, len) };
        queue.update(&mut keys, |keys| {
            queue.update(&mut values, |values| {
                enqueue(
                    &self.programs,
                    Run { keys, values: Some(values) },
                    bounds,
                    Spare::default(),
                )
            })
        })
    }
}

fn programs(queue: &Queue, key: DType) -> Programs {
    let recipe = Recipe {
        local_bytes: |recipe, shape, value_bytes| {
            merge_tiles::local_bytes(recipe, shape, value_bytes) + shape.group * BATCH_BYTES
        },
        ..Recipe::of(key, NAME, "segmented_sort.cl", Workload::SegmentedSort)
    };
    comparison::programs(queue, recipe, None)
}

/// The programs that sort unsigned keys of `bytes` as a step of `plan`.
pub(super) fn of_keys(plan: &Programs, bytes: usize) -> Result<Programs> {
    let keys = [DType::of::<u8>(), DType::of::<u16>(), DType::of::<u32>(), DType::of::<u64>()];
    let key = keys[bytes.ilog2() as usize];
    plan.kept(["segments", "sort"], key, || Ok(programs(plan.queue(), key)))
}

/// Where the segments lie.
#[derive(Clone, Copy)]
pub(super) enum Bounds<'a> {
    /// The data starts at the offset `base`, and no segment is longer than `longest`.
    Offsets {
        offsets: &'a Region,
        base: usize,
        longest: usize,
    },
    Width(usize),
}

/// Memory that the sort may overwrite, in place of scratch of its own.
#[derive(Clone, Copy, Default)]
pub(super) struct Spare<'a> {
    pub keys: Option<&'a Region>,
    pub values: Option<&'a Region>,
}

/// As far as the host can tell, of offsets that it has checked.
fn longest_segment<I: IndexType>(offsets: &impl Input<I>, len: usize) -> usize {
    let Some(offsets) = offsets.operand().into_slice::<I>() else { return len };
    let longest = offsets.windows(2).map(|ends| ends[1] - ends[0]).max();
    longest.and_then(|longest| longest.to_usize()).unwrap_or(0)
}

pub(super) fn enqueue(plan: &Programs, data: Run, bounds: Bounds, lent: Spare) -> Result<()> {
    launch_all(&variant(plan, data, bounds).kernels()?, data, bounds, lent)
}

/// How many spare keys and values [`enqueue`] would need.
pub(super) fn spare_len(plan: &Programs, data: Run, bounds: Bounds) -> Result<usize> {
    Ok(Division::new(&variant(plan, data, bounds).kernels()?, data.keys.len, bounds).spare_len)
}

fn variant(plan: &Programs, data: Run, bounds: Bounds) -> Programs {
    let programs = plan.moving_values(data.values.map_or(0, |values| values.element_bytes));
    programs.switch(cl::BY_WIDTH, matches!(bounds, Bounds::Width(_)))
}

/// How work-groups share a sort.
struct Division {
    segments: usize,
    longest: usize,
    has_long: bool,
    /// The most tiles that the long segments can have.
    room: Tiles,
    most_groups: usize,
    /// Of the work on short segments, for each of `sharers` work-groups.
    share: usize,
    sharers: usize,
    spare_len: usize,
}

impl Division {
    fn new(kernels: &Kernels, len: usize, bounds: Bounds) -> Self {
        let shape = kernels.shape;
        let (segments, longest) = match bounds {
            Bounds::Offsets { offsets, longest, .. } => (offsets.len - 1, longest),
            Bounds::Width(width) => (len / width, width),
        };
        let (items, ways) = (merge_tiles::keys_per_work_item(shape), merge_tiles::sort_ways(shape));
        let has_long = longest > shape.group * items;
        // A long segment has more than one tile, so rounding up at most doubles their number.
        let room = Tiles::new(kernels, ways, if has_long { 2 * len } else { 1 });
        // The kernels' `work_before`, past the last segment.
        let work = len + segments * items.min(MAX_SEGMENT_WORK);
        let most_groups = kernels.groups_to_share(work.div_ceil(shape.tile()).max(room.count));
        let share = work.div_ceil(most_groups).max(shape.group * items);
        let sharers = work.div_ceil(share);
        let spare_len = match shape.group {
            _ if has_long => len,
            1 => len.min(sharers * longest),
            _ => 0,
        };
        Self { segments, longest, has_long, room, most_groups, share, sharers, spare_len }
    }
}

fn launch_all<'k>(kernels: &'k Kernels, data: Run, bounds: Bounds, lent: Spare) -> Result<()> {
    let (queue, shape, len) = (kernels.queue, kernels.shape, data.keys.len);
    let Division { segments, longest, has_long, room, most_groups, share, sharers, spare_len } =
        Division::new(kernels, len, bounds);
    let value_bytes = data.values.map_or(0, |values| values.element_bytes);
    let list_bytes = room.count * LONG_TILE_BYTES;
    let needed =
        spare_len * (data.keys.element_bytes + value_bytes) + list_bytes + room.piece_bytes();
    let scratch = |len, bytes| queue.scratch(len, bytes).map_err(|e| e.needing(NAME, needed));
    let unless_lent =
        |lent: Option<_>, bytes| scratch(if lent.is_some() { 0 } else { spare_len }, bytes);
    let spare_keys = unless_lent(lent.keys, data.keys.element_bytes)?;
    let spare_values = data.values.map(|_| unless_lent(lent.values, value_bytes)).transpose()?;
    let values = lent.values.or(spare_values.as_deref());
    let spare = Run { keys: lent.keys.unwrap_or(&spare_keys), values };
    let (list, pieces) = (scratch(list_bytes, 1)?, scratch(room.piece_bytes(), 1)?);
    let survey = scratch(SURVEY_BYTES, 1)?;

    let with_offsets = |launch: Launch<'k>| match bounds {
        Bounds::Offsets { offsets, base, .. } => {
            let launch = launch.region(offsets).value(u32::from(offsets.element_bytes == 8));
            launch.count(base).count(segments)
        }
        Bounds::Width(width) => launch.count(width).count(segments),
    };
    let with_data =
        |launch: Launch<'k>| spare.arguments(data.arguments(launch)).count(len).pointer(&*survey);

    queue.fill_region(&survey, &[0])?;
    let groups = (segments + 1).div_ceil(shape.group).min(most_groups);
    kernels.launch("segmented_sort_survey", groups, |launch| {
        let launch = with_offsets(launch).count(len).pointer(&*survey);
        launch.pointer(&*list).count(room.count).fault_flag(NAME, BAD_OFFSETS)
    })?;
    kernels.launch("segmented_sort_short", sharers, |launch| {
        with_offsets(with_data(launch)).count(share).count(if spare_len < len {
            longest
        } else {
            0
        })
    })?;
    if !has_long {
        return Ok(());
    }

    let groups = room.count.min(most_groups);
    kernels.launch("segmented_sort_tiles", groups, |launch| with_data(launch).pointer(&*list))?;
    let levels = Tiles::new(kernels, room.ways, longest).count.next_power_of_two().ilog2();
    // While all tiles run at once, a launch of its own for the cuts would only add its cost.
    let can_cut = shape.group == 1 || queue.device().kind() != DeviceKind::Cpu;
    let cuts_itself = can_cut && room.count * FILLINGS <= kernels.groups_to_share(1);
    let pieces = (!cuts_itself).then_some(&*pieces);
    for pass in 0..levels.div_ceil(room.ways.ilog2()) {
        let with_pass = |launch| with_data(launch).pointer(&*list).value(pass).pointer(pieces);
        if pieces.is_some() {
            room.cut(kernels, "segmented_sort_cut", with_pass)?;
        }
        kernels.launch("segmented_sort_pass", groups, with_pass)?;
    }
    Ok(())
}
