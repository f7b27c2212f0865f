//! The launches of one radix sort: the host's side of `cl/radix_sort.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::recipe::Recipe;
use crate::primitives::radix_sort::buckets::Buckets;
use crate::primitives::radix_sort::job::{
    DIGIT_BITS, DIGITS, Job, Pass, Route, looks_back, pass_count,
};
use crate::primitives::radix_sort::prefixes::Prefixes;
use crate::runtime::launch::Launch;
use crate::types::cl;
use crate::types::error::Result;
use crate::types::tuning::{Family, TileShape};

/// Tiles in one launch of a sweep. Their keys must number fewer than 2^30.
const MAX_SWEEP_TILES: usize = 1 << 16;
/// Other GPUs than NVIDIA's may have little memory. There a sweep takes several launches, so that
/// the keys take this many times the bytes of the board.
const KEYS_PER_BOARD: usize = 110;
/// But each launch fills the device this many times, since it ends with the device half idle.
const MIN_WAVES: usize = 8;

fn warp(shape: TileShape, widest: usize) -> usize {
    widest.min(1 << shape.group.trailing_zeros())
}

/// `COPIES` in the kernels, with look-back.
fn histogram_copies(shape: TileShape, key_bytes: usize) -> usize {
    warp(shape, cl::SWEEP_COPIES >> u8::from(key_bytes == 8))
}

pub fn local_bytes<const LOOK_BACK: bool, const WIDEST_WARP: usize>(
    recipe: &Recipe,
    shape: TileShape,
    value_bytes: usize,
) -> usize {
    let key_bytes = recipe.input.bytes;
    // Places in a tile have 16 bits.
    if shape.tile() > u16::MAX.into() {
        return usize::MAX;
    }
    let rounds = if key_bytes.max(value_bytes) >= cl::WIDE_ITEM_BYTES { 2 } else { 1 };
    let staged = (shape.rows.div_ceil(rounds) * shape.group * key_bytes.max(value_bytes))
        .max(8 * shape.group);
    let ranking = shape.group / warp(shape, WIDEST_WARP) * DIGITS * 4;
    let copies = if LOOK_BACK {
        histogram_copies(shape, key_bytes) * key_bytes.div_ceil(2)
    } else {
        cl::BLOCK_COPIES
    };
    (staged + ranking + 8 * DIGITS + 64).max(copies * DIGITS * 4)
}

impl Job<'_> {
    pub fn run(&self, route: Route) -> Result<()> {
        let Route { source, turns, keeps_keys } = route;
        if self.kernels.has_switch(cl::ONE_TILE) {
            let pass = Pass { shift: self.bits.start, from: source, to: turns[0] };
            return (self.kernels)
                .launch("radix_sort_one_tile", 1, |launch| self.pass_args(launch, &pass));
        }
        let count = pass_count(&self.bits);
        let after = |passes: usize| match passes {
            0 => source,
            _ if passes == count && !keeps_keys => [None, turns[0][1]],
            _ => turns[(count - passes) % 2],
        };
        let shift = |index| self.bits.start + DIGIT_BITS * index as u32;
        let pass = |index| Pass { shift: shift(index), from: after(index), to: after(index + 1) };
        let mut passes = Vec::from_iter((0..count).map(pass));
        if !looks_back(self.kernels.queue) {
            return self.by_blocks(&passes, Buckets::choose(self, route)?);
        }
        let prefixes = Prefixes::sample(self, route)?;
        if prefixes.is_some() {
            // Any pass may turn out to be the first, and it starts from there.
            self.copy(source, turns[0])?;
            passes[0].from = turns[0];
        }
        self.sweep(&passes, prefixes.as_ref())?;
        prefixes.map_or(Ok(()), |prefixes| prefixes.finish(self, route))
    }

    fn tiles_and_groups(&self) -> (usize, usize) {
        let tiles = self.keys.len.div_ceil(self.kernels.shape.tile());
        (tiles, tiles.min(self.kernels.groups_to_share(tiles)))
    }

    /// The launches of each sweep, and the tiles of each.
    fn sweep_launches(&self) -> (usize, usize) {
        let (tiles, groups) = self.tiles_and_groups();
        let mut most = MAX_SWEEP_TILES.min(((1 << 30) - 1) / self.kernels.shape.tile());
        if self.kernels.queue.family() == Family::Gpu {
            let within_share = self.keys.bytes() / KEYS_PER_BOARD / (DIGITS * size_of::<u32>());
            most = most.min(within_share.max(MIN_WAVES * groups));
        }
        let launches = tiles.div_ceil(most);
        (launches, tiles.div_ceil(launches))
    }

    /// The memory for the digit counts of tiles or blocks.
    pub fn count_bytes(&self) -> usize {
        let (_, groups) = self.tiles_and_groups();
        match looks_back(self.kernels.queue) {
            true => self.sweep_launches().1 * DIGITS * size_of::<u32>(),
            false => groups * DIGITS * size_of::<u64>(),
        }
    }

    fn sweep(&self, passes: &[Pass], prefixes: Option<&Prefixes>) -> Result<()> {
        let (kernels, key_bytes) = (self.kernels, self.keys.element_bytes);
        let Kernels { queue, shape, .. } = kernels;
        let (tiles, groups) = self.tiles_and_groups();
        let (launches, tiles_each) = self.sweep_launches();
        let totals = queue.scratch(key_bytes * DIGITS, size_of::<u64>())?;
        let carried = queue.scratch(2 * DIGITS, size_of::<u64>())?;
        let board = queue.scratch(tiles_each * DIGITS, size_of::<u32>())?;

        let countable = usize::from(u16::MAX) * histogram_copies(*shape, key_bytes) / shape.tile();
        queue.fill_region(&totals, &[0; 8])?;
        kernels.launch("radix_count_all", groups.max(tiles.div_ceil(countable)), |launch| {
            let launch = self.digit_args(launch.region(self.keys), self.bits.start);
            Prefixes::bind(prefixes, launch).pointer(&*totals).pointer(&*board).count(board.len)
        })?;
        // Only its tickets are used, so one epoch serves every launch.
        queue.with_mailbox(0, 0, |mailbox, _| {
            for launch_index in 0..passes.len() * launches {
                let (pass, part) = (launch_index / launches, launch_index % launches);
                kernels.launch("radix_sweep", tiles_each, |launch| {
                    Prefixes::bind(prefixes, self.pass_args(launch, &passes[pass]))
                        .pointer(&*totals)
                        .count(pass * DIGITS)
                        .count(part * tiles_each)
                        .pointer(&*carried)
                        .pointer(&*board)
                        .value(u32::from(launch_index % 2 == 0))
                        .value(launches as u32)
                        .pointer(mailbox)
                })?;
            }
            Ok(())
        })
    }

    fn by_blocks(&self, passes: &[Pass], buckets: Option<Buckets>) -> Result<()> {
        let (kernels, queue) = (self.kernels, self.kernels.queue);
        let (tiles, groups) = self.tiles_and_groups();
        // A block counts its keys in 32 bits.
        let share = tiles.div_ceil(groups).min(u32::MAX as usize / kernels.shape.tile());
        let blocks = tiles.div_ceil(share);
        let totals = queue.scratch(DIGITS, size_of::<u64>())?;
        let counts = queue.scratch(blocks * DIGITS, size_of::<u64>())?;
        let plan = buckets.as_ref().map(Buckets::plan);
        for (index, pass) in passes.iter().enumerate() {
            let launch = |name, groups, arguments: &dyn Fn(Launch) -> Launch| {
                kernels.launch(name, groups, |launch| {
                    arguments(launch).pointer(plan).value(u32::from(index == 0))
                })
            };
            launch("radix_count_blocks", blocks, &|launch| {
                let launch = launch.region(pass.from[0].unwrap_or(self.keys));
                self.digit_args(launch, pass.shift).count(share).pointer(&*counts)
            })?;
            launch("radix_scan_counts", DIGITS, &|launch| {
                launch.pointer(&*counts).value(blocks as u32).pointer(&*totals)
            })?;
            launch("radix_move_blocks", blocks, &|launch| {
                self.pass_args(launch, pass).pointer(&*totals).count(share).pointer(&*counts)
            })?;
        }
        buckets.map_or(Ok(()), |buckets| buckets.sort_each(self, &totals))
    }
}
