//! The launches of one radix sort: the host's side of `cl/radix_sort.cl`.

use std::ops::Range;

use crate::plan::kernels::Kernels;
use crate::plan::recipe::Recipe;
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::cl;
use crate::types::error::{Error, Result};
use crate::types::tuning::{Family, TileShape};

const DIGIT_BITS: u32 = cl::RADIX_BITS as u32;
const DIGITS: usize = 1 << DIGIT_BITS;
/// Tiles in one launch of a sweep. Their keys must number fewer than 2^30.
const MAX_SWEEP_TILES: usize = 1 << 16;
/// Other GPUs than NVIDIA's may have little memory. There a sweep takes several launches, so that
/// the keys take this many times the bytes of the board.
const KEYS_PER_BOARD: usize = 110;
/// But each launch fills the device this many times, since it ends with the device half idle.
const MIN_WAVES: usize = 8;

/// A CPU has so few work-groups that counting their blocks first costs less.
pub fn looks_back(queue: &Queue) -> bool {
    queue.family() != Family::Cpu
}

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

/// What moves with the keys.
#[derive(Clone, Copy)]
pub enum Payload<'a> {
    None,
    Values(&'a Region),
    /// An output for the keys' indices. The keys themselves stay as they are.
    Indices(&'a Region),
}

impl<'a> Payload<'a> {
    fn region(self) -> Option<&'a Region> {
        match self {
            Self::None => None,
            Self::Values(region) | Self::Indices(region) => Some(region),
        }
    }

    pub fn element_bytes(self) -> usize {
        self.region().map_or(0, |region| region.element_bytes)
    }
}

/// The keys and values that a pass reads or writes.
type Side<'a> = [Option<&'a Region>; 2];

struct Pass<'a> {
    shift: u32,
    from: Side<'a>,
    to: Side<'a>,
}

pub struct Job<'a> {
    pub kernels: &'a Kernels<'a>,
    pub keys: &'a Region,
    pub payload: Payload<'a>,
    pub bits: Range<u32>,
    pub descending: bool,
}

impl<'a> Job<'a> {
    pub fn run(&self) -> Result<()> {
        let (queue, keys, values) = (self.kernels.queue, self.keys, self.payload.region());
        let argsort = matches!(self.payload, Payload::Indices(_));
        if keys.len == 0 || (self.bits.is_empty() && !argsort) {
            return Ok(());
        }
        let one_tile = self.kernels.has_switch(cl::ONE_TILE);
        let count = self.bits.len().div_ceil(DIGIT_BITS as usize).max(1);
        let (key_copies, value_copies) = match (one_tile, argsort) {
            (true, _) => (usize::from(argsort), 0),
            (false, true) => (2.min(count - 1), 1.min(count - 1)),
            (false, false) => (1, usize::from(values.is_some())),
        };
        let sizes = [
            vec![keys.element_bytes; key_copies],
            vec![self.payload.element_bytes(); value_copies],
        ]
        .concat();
        let copies =
            sizes.iter().map(|&bytes| queue.scratch(keys.len, bytes)).collect::<Result<Vec<_>>>();
        let needed = keys.len * sizes.iter().sum::<usize>() + self.count_bytes();
        let in_all = |error: Error| error.needing("RadixSort", needed);
        let copies = copies.map_err(in_all)?;
        let (key_copies, value_copies) = copies.split_at(key_copies);
        let spare_keys = |index: usize| key_copies.get(index).map(|copy| &**copy);
        let spare_values = value_copies.first().map(|copy| &**copy);

        let input = [Some(keys), values.filter(|_| !argsort)];
        if one_tile {
            let pass = Pass {
                shift: self.bits.start,
                from: input,
                to: [spare_keys(0).or(Some(keys)), values],
            };
            return self
                .kernels
                .launch("radix_sort_one_tile", 1, |launch| self.pass_args(launch, &pass));
        }
        // Where the data is after this many passes.
        let after = |passes: usize| match passes {
            0 => input,
            _ if argsort && passes == count => [None, values],
            _ if argsort => {
                [spare_keys((passes - 1) % 2), [values, spare_values][(count - passes) % 2]]
            }
            _ => [input, [spare_keys(0), spare_values]][passes % 2],
        };
        let shift = |index| self.bits.start + DIGIT_BITS * index as u32;
        let passes = Vec::from_iter((0..count).map(|i| Pass {
            shift: shift(i),
            from: after(i),
            to: after(i + 1),
        }));
        let enqueue = if looks_back(queue) { Self::sweep } else { Self::by_blocks };
        enqueue(self, &passes).map_err(in_all)?;
        if !argsort && count % 2 == 1 {
            for (from, to) in after(count).into_iter().flatten().zip(input.into_iter().flatten()) {
                queue.copy_region(from, to)?;
            }
        }
        Ok(())
    }

    fn digit_args<'l>(&self, launch: Launch<'l>, shift: u32) -> Launch<'l> {
        launch
            .count(self.keys.len)
            .value(shift)
            .value(self.bits.end)
            .value(u32::from(self.descending))
    }

    fn pass_args<'l>(&self, mut launch: Launch<'l>, pass: &Pass) -> Launch<'l> {
        for region in [pass.from[0], pass.to[0], pass.from[1], pass.to[1]] {
            launch = match region {
                Some(region) => launch.region(region),
                None => launch.pointer(None).count(0),
            };
        }
        self.digit_args(launch, pass.shift)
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
    fn count_bytes(&self) -> usize {
        let (_, groups) = self.tiles_and_groups();
        match looks_back(self.kernels.queue) {
            true => self.sweep_launches().1 * DIGITS * size_of::<u32>(),
            false => groups * DIGITS * size_of::<u64>(),
        }
    }

    fn sweep(&self, passes: &[Pass]) -> Result<()> {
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
            launch.pointer(&*totals).pointer(&*board).count(board.len)
        })?;
        // Only its tickets are used, so one epoch serves every launch.
        queue.with_mailbox(0, 0, |mailbox, _| {
            for launch_index in 0..passes.len() * launches {
                let (pass, part) = (launch_index / launches, launch_index % launches);
                kernels.launch("radix_sweep", tiles_each, |launch| {
                    (self.pass_args(launch, &passes[pass]))
                        .pointer(&*totals)
                        .count(pass * DIGITS)
                        .count(part * tiles_each)
                        .pointer(&*carried)
                        .pointer(&*board)
                        .value(u32::from(launch_index % 2 == 0))
                        .pointer(mailbox)
                })?;
            }
            Ok(())
        })
    }

    fn by_blocks(&self, passes: &[Pass]) -> Result<()> {
        let (kernels, queue) = (self.kernels, self.kernels.queue);
        let (tiles, groups) = self.tiles_and_groups();
        // A block counts its keys in 32 bits.
        let share = tiles.div_ceil(groups).min(u32::MAX as usize / kernels.shape.tile());
        let blocks = tiles.div_ceil(share);
        let totals = queue.scratch(DIGITS, size_of::<u64>())?;
        let counts = queue.scratch(blocks * DIGITS, size_of::<u64>())?;
        for pass in passes {
            kernels.launch("radix_count_blocks", blocks, |launch| {
                let launch = launch.region(pass.from[0].unwrap_or(self.keys));
                self.digit_args(launch, pass.shift).count(share).pointer(&*counts)
            })?;
            kernels.launch("radix_scan_counts", DIGITS, |launch| {
                launch.pointer(&*counts).value(blocks as u32).pointer(&*totals)
            })?;
            kernels.launch("radix_move_blocks", blocks, |launch| {
                self.pass_args(launch, pass).pointer(&*totals).count(share).pointer(&*counts)
            })?;
        }
        Ok(())
    }
}
