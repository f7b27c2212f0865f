//! The host's side of `cl/select.cl`.

use crate::plan::{Kernels, LOOK_BACK_WINDOW, Recipe};
use crate::primitives::count::{Count, check_room, shortage_flag};
use crate::primitives::indices::check_fits;
use crate::runtime::{Launch, Region};
use crate::tuning::Workload;
use crate::{Element, Queue, Result};

/// The caller adds what marks an element: see `cl/lib/marks.cl`.
pub fn recipe<T: Element>(queue: &Queue, primitive: &'static str) -> Recipe {
    let mut recipe = Recipe::new::<T>(primitive, "select.cl", Workload::Compaction);
    recipe.carry_bytes = size_of::<u64>();
    recipe.local_bytes = |recipe, shape, _| {
        // Positions have 16 bits, so a longer tile fits no device.
        if shape.tile() > usize::from(u16::MAX) {
            return usize::MAX;
        }
        (shape.group + LOOK_BACK_WINDOW + 2) * recipe.carry_bytes
            + shape.group * (shape.rows + 1) * (shape.pack.div_ceil(8) + size_of::<u16>())
            + shape.tile() * recipe.input.bytes.max(size_of::<u16>())
    };
    recipe.define("LOOK_BACK", u8::from(queue.can_look_back()))
}

/// An output, under its name in errors.
pub type Named<'a> = Option<(&'static str, &'a Region)>;

/// What to write of the marked elements.
#[derive(Default, Clone, Copy)]
pub struct Outputs<'a> {
    pub values: Named<'a>,
    /// The elements that are not marked.
    pub rest: Named<'a>,
    pub indices: Named<'a>,
    /// Of the same type as `indices`.
    pub run_lengths: Named<'a>,
}

impl Outputs<'_> {
    pub fn of_values(values: Named<'_>) -> Outputs<'_> {
        Outputs { values, ..Outputs::default() }
    }

    pub fn of_indices(indices: Named<'_>) -> Outputs<'_> {
        Outputs { indices, ..Outputs::default() }
    }
}

impl<'a> Outputs<'a> {
    /// In the kernels' order.
    fn all(&self) -> [Named<'a>; 4] {
        [self.values, self.rest, self.indices, self.run_lengths]
    }

    /// Those with an element for each mark.
    fn of_marked(&self) -> impl Iterator<Item = (&'static str, &'a Region)> {
        [self.values, self.indices, self.run_lengths].into_iter().flatten()
    }

    fn index_bytes(&self) -> usize {
        self.indices.or(self.run_lengths).map_or(0, |(_, region)| region.element_bytes)
    }

    fn check_room(&self, call: &'static str, len: usize, count: usize) -> Result<()> {
        (self.of_marked().map(|output| (output, count)))
            .chain(self.rest.map(|output| (output, len - count)))
            .try_for_each(|((name, region), needed)| check_room(call, name, needed, region.len))
    }
}

/// Compacts all of `input`.
pub fn compact(kernels: &Kernels, input: &Region, outputs: Outputs, count: Count) -> Result<usize> {
    let call = Compaction { kernels, input, outputs };
    match count.find(kernels.queue, |cell, flag_shortage| call.enqueue(cell, flag_shortage))? {
        Some(found) => {
            outputs.check_room(kernels.recipe.primitive, input.len, found).map(|()| found)
        }
        None => Ok(0),
    }
}

/// One pass over an input, or over a piece of one.
pub struct Compaction<'a> {
    /// These bring the flags and other inputs beside the first, and the piece's first index.
    pub kernels: &'a Kernels<'a>,
    pub input: &'a Region,
    pub outputs: Outputs<'a>,
}

impl<'a> Compaction<'a> {
    /// Writes the results that fit, and the number of all of them to `count`. If some do not fit
    /// and `flag_shortage` is set, it raises the queue's fault flag.
    pub fn enqueue(&self, count: &Region, flag_shortage: bool) -> Result<()> {
        let Self { kernels, input, outputs, .. } = self;
        let Kernels { queue, recipe, .. } = kernels;
        self.check(count)?;
        if input.len == 0 {
            return queue.fill_region(count, &[0; size_of::<u64>()]);
        }
        let tiling = match queue.can_look_back() {
            true => kernels.tile_by_blocks(input),
            false => kernels.tile_by_device(input),
        };
        let source = |launch: Launch<'a>| tiling.extent(launch.region(input));
        let room = outputs.of_marked().fold(input.len, |room, (_, region)| room.min(region.len));
        let rest_room = outputs.rest.map_or(input.len, |(_, region)| region.len);
        let source_and_sink = |launch| {
            let launch = outputs.all().iter().fold(source(launch), |launch, output| match output {
                Some((_, region)) => launch.region(region),
                None => launch.pointer(None).count(0),
            });
            let index_words = (outputs.index_bytes() / size_of::<u32>()) as u32;
            let launch = launch.region(count).value(index_words).count(room).count(rest_room);
            shortage_flag(
                launch,
                recipe.primitive,
                flag_shortage && room.min(rest_room) < input.len,
            )
        };
        if queue.can_look_back() {
            return queue.with_mailbox(tiling.groups, recipe.carry_bytes, |mailbox, epoch| {
                kernels.launch("select_look_back", tiling.groups, |launch| {
                    source_and_sink(launch).pointer(mailbox).value(epoch)
                })
            });
        }
        let totals = queue.scratch(tiling.groups, recipe.carry_bytes)?;
        // Nothing follows the last block, so its total is not needed.
        kernels.launch("select_count", tiling.groups - 1, |launch| {
            source(launch).count(tiling.share).pointer(&*totals)
        })?;
        kernels.launch("select_write", tiling.groups, |launch| {
            source_and_sink(launch).count(tiling.share).pointer(&*totals)
        })
    }

    /// Whether the outputs can hold every index and count among `len` elements.
    pub fn check_index_type(&self, len: usize) -> Result<()> {
        let Self { kernels, outputs, .. } = self;
        let largest = if outputs.run_lengths.is_some() { len } else { len.saturating_sub(1) };
        match outputs.index_bytes() == size_of::<u32>() {
            true => check_fits::<u32>(kernels.recipe.primitive, largest, len),
            false => Ok(()),
        }
    }

    fn check(&self, count: &Region) -> Result<()> {
        let Self { kernels, input, outputs } = self;
        self.check_index_type(input.len)?;
        let written = outputs.all().into_iter().flatten().map(|(_, region)| region);
        written.chain([count]).try_for_each(|region| kernels.check_not_a_table(region))
    }
}
