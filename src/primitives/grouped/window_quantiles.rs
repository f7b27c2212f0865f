//! A quantile of each long window: the host's side of `cl/window_quantiles.cl`.

use crate::plan::kernels::Kernels;
use crate::plan::programs::Programs;
use crate::primitives::merge_tiles::Run;
use crate::primitives::scan::Scan;
use crate::primitives::segmented_sort::{self, Bounds, Spare};
use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::view::ViewMut;
use crate::types::dtype::DType;
use crate::types::error::{Error, Result};
use crate::types::op::Op;

/// The entries that one word marks.
const WORD: usize = 32;
/// Entries are numbered in 32 bits.
const MOST_ENTRIES: usize = 1 << 30;
/// Shorter batches would cost more in launches than they save in scratch.
const FEWEST_ENTRIES: usize = 1 << 14;

/// Fills `output`, which has an element for each window of `len`.
pub fn run(
    programs: &Programs,
    input: &Region,
    len: usize,
    query: [u64; 2],
    output: &Region,
) -> Result<()> {
    if len > MOST_ENTRIES / 2 {
        let problem = format!("Quantiles: a window may have at most {} elements", MOST_ENTRIES / 2);
        return Err(Error::InvalidArgument(problem));
    }
    let (kernels, key_bytes) = (&programs.kernels()?, input.element_bytes);
    // A quarter or less of each block is the overlap with the next.
    let ideal = (4 * len).next_power_of_two().min(input.len);
    let entry_bytes = 2 * (key_bytes + size_of::<u32>()) + (levels(ideal) + 1).div_ceil(4);
    let affordable = (input.bytes() / entry_bytes * 7 / 2).clamp(FEWEST_ENTRIES, MOST_ENTRIES);
    let block_len = ideal.min(affordable.max(len + len / 8)).next_multiple_of(WORD);
    let windows = block_len - len + 1;
    let blocks = output.len.div_ceil(windows);
    let batch = blocks.div_ceil(blocks.div_ceil((affordable / block_len).max(1)));

    let (entries, levels) = (batch * block_len, levels(block_len));
    let scratch = |len, bytes| kernels.queue.scratch(len, bytes);
    let level_words = (levels + 1) * (entries / WORD + 1);
    let held = [
        scratch(entries, key_bytes)?,
        scratch(entries, key_bytes)?,
        scratch(entries, 4)?,
        scratch(entries, 4)?,
    ];
    let (words, counts) = (&*scratch(level_words, 4)?, &*scratch(level_words, 4)?);
    for first in (0..output.len).step_by(batch * windows) {
        let output = output.part(first, (batch * windows).min(output.len - first));
        let entries = output.len.div_ceil(windows) * block_len;
        let [keys, spare_keys, places, ranks] = &held.each_ref().map(|all| all.part(0, entries));
        let blocks = [entries, block_len, windows, len].map(|count| count as u32);
        let matrix = Matrix { programs, kernels, blocks, entries, words, counts };
        let input = input.part(first, input.len - first);
        matrix.launch("windows_to_keys", entries, |launch| {
            launch.region(&input).count(input.len).pointer(keys).pointer(places)
        })?;
        if kernels.recipe.input.is_float() {
            matrix.mark(levels, None, Some(keys))?;
        }
        let sort = segmented_sort::of_keys(programs, key_bytes)?;
        let spare = Spare { keys: Some(spare_keys), values: Some(ranks) };
        let data = Run { keys, values: Some(places) };
        segmented_sort::enqueue(&sort, data, Bounds::Width(block_len), spare)?;
        matrix
            .launch("windows_to_ranks", entries, |launch| launch.pointer(places).pointer(ranks))?;
        matrix.build(levels, [ranks, places])?;
        matrix.launch("windows_look_up", output.len, |launch| {
            let launch = launch.pointer(words).pointer(counts).value(levels as u32).pointer(keys);
            launch.value(query).count(output.len).region(&output)
        })?;
    }
    Ok(())
}

/// The bits of a rank.
fn levels(block_len: usize) -> usize {
    block_len.next_power_of_two().ilog2() as usize
}

/// The wavelet matrix of one batch of blocks.
struct Matrix<'a> {
    programs: &'a Programs,
    kernels: &'a Kernels<'a>,
    /// The kernels' `blocks_t`.
    blocks: [u32; 4],
    entries: usize,
    words: &'a Region,
    counts: &'a Region,
}

impl Matrix<'_> {
    fn launch(&self, name: &str, len: usize, more: impl FnOnce(Launch) -> Launch) -> Result<()> {
        let groups = self.kernels.stretches(len);
        self.kernels.launch(name, groups, |launch| more(launch.value(self.blocks)))
    }

    /// Overwrites both of `[ranks, spare]`.
    fn build(&self, levels: usize, [mut ranks, mut spare]: [&Region; 2]) -> Result<()> {
        for level in (0..levels).rev() {
            self.mark(level, Some(ranks), None)?;
            self.launch("windows_split", if level > 0 { self.entries } else { 0 }, |launch| {
                let launch = launch.pointer(self.words).pointer(self.counts);
                launch.value(level as u32).pointer(ranks).pointer(spare)
            })?;
            (ranks, spare) = (spare, ranks);
        }
        Ok(())
    }

    /// Fills a level's words, and counts them.
    fn mark(&self, level: usize, ranks: Option<&Region>, keys: Option<&Region>) -> Result<()> {
        let (queue, len) = (self.kernels.queue, self.entries / WORD + 1);
        self.launch("windows_mark", len, |launch| {
            launch.pointer(ranks).pointer(keys).value(level as u32).pointer(self.words)
        })?;
        let count = || Scan::<u32>::new(queue, Op::sum().map("popcount(x)"));
        let [words, counts] = [self.words, self.counts].map(|all| all.part(level * len, len));
        (self.programs.kept(["windows", "count"], DType::of::<u32>(), count)?)
            .exclusive(queue.view::<u32>(&words), ViewMut(queue.view(&counts)))
    }
}
