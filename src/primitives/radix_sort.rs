mod passes;
mod streamed;

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use crate::error::check_len;
use crate::plan::{Programs, Recipe, has_programs};
use crate::runtime::{Region, Source, Target, host_vec};
use crate::tuning::Workload;
use crate::{
    DeviceKind, Element, Error, Family, IndexType, Input, Number, Output, Plan, Queue, Result,
};
use passes::{Job, Payload};

/// A stable sort of numbers, alone or with values, in the order of `total_cmp`.
///
/// It reads and writes the data once for each byte of the key, whatever the data. It needs one
/// more copy of the keys and values (`argsort`, two of the keys); without that memory, the call
/// fails before it changes anything. A NaN lies beyond the infinity of its sign, and -0 below +0.
///
/// If every argument is on the host and they do not fit the device, they are
/// [streamed](crate::QueueBuilder::streaming_memory) through it, twice for up to 64 chunks. The
/// copies are then in the host's memory.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let sort = RadixSort::new(&queue)?;
/// let (mut scores, mut names) = ([0.5f32, -2.0, 0.5, 0.0], *b"abcd");
/// sort.clone().descending().sort_pairs(&mut scores, &mut names)?;
/// assert_eq!((scores, &names), ([0.5, 0.5, 0.0, -2.0], b"acdb"));
///
/// let mut order = [0u32; 4];
/// sort.argsort(&[0.0, -0.0, 0.0, -1.0], &mut order)?;
/// assert_eq!(order, [3, 1, 0, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RadixSort<K> {
    programs: Programs,
    descending: bool,
    bits: Range<u64>,
    key: PhantomData<K>,
}

has_programs!(RadixSort<K>);

impl<K: Number> Plan for RadixSort<K> {
    fn prepare(&self) -> Result<()> {
        self.prepare_moving(0)
    }
}

/// Until a GPU is full, a pass takes as long as one tile, so short inputs get short tiles.
const SHORT_ROWS: usize = 15;
const SHORT_KEYS_PER_UNIT: usize = 4096;

impl<K: Number> RadixSort<K> {
    const KEY_BITS: u64 = 8 * size_of::<K>() as u64;

    /// A plan that builds its program on first use, for keys alone or with values.
    pub fn new(queue: &Queue) -> Result<Self> {
        let look_back = passes::looks_back(queue);
        let workload =
            if size_of::<K>() == 8 { Workload::RadixSort64 } else { Workload::RadixSort };
        let recipe = Recipe {
            local_bytes: if look_back {
                passes::local_bytes::<true>
            } else {
                passes::local_bytes::<false>
            },
            ..Recipe::new::<K>("RadixSort", "radix_sort.cl", workload)
        };
        let programs = Programs::new(queue, recipe.define("LOOK_BACK", u8::from(look_back)));
        Ok(Self { programs, descending: false, bits: 0..Self::KEY_BITS, key: PhantomData })
    }

    /// Puts the largest key first. Equal keys still keep their order.
    #[must_use]
    pub fn descending(self) -> Self {
        Self { descending: true, ..self }
    }

    /// Compares only these bits, which saves a pass for each 8 left out.
    ///
    /// Bits count from the lowest of the key's order-preserving unsigned form: for a signed key,
    /// its bits with the sign flipped; for a negative float, with all of them flipped. A range
    /// that passes the key is an error at the call.
    #[must_use]
    pub fn bits(self, bits: impl RangeBounds<u32>) -> Self {
        let start = match bits.start_bound() {
            Bound::Included(&start) => start.into(),
            Bound::Excluded(&before) => u64::from(before) + 1,
            Bound::Unbounded => 0,
        };
        let end = match bits.end_bound() {
            Bound::Included(&last) => u64::from(last) + 1,
            Bound::Excluded(&end) => end.into(),
            Bound::Unbounded => Self::KEY_BITS,
        };
        Self { bits: start..end, ..self }
    }

    /// Builds now what the first `sort_pairs` or `argsort` with values of `V` would build.
    pub fn prepare_pairs<V: Element>(&self) -> Result<()> {
        self.prepare_moving(size_of::<V>())
    }

    fn prepare_moving(&self, value_bytes: usize) -> Result<()> {
        [0, usize::MAX].iter().try_for_each(|&len| self.programs_for(len, value_bytes).prepare())
    }

    fn programs_for(&self, len: usize, value_bytes: usize) -> Programs {
        let (queue, programs) = (self.programs.queue(), self.programs.moving_values(value_bytes));
        let is_short = len <= queue.device().info().compute_units * SHORT_KEYS_PER_UNIT;
        if is_short && queue.device().kind() == DeviceKind::Gpu && queue.family() != Family::Cpu {
            programs.with_max_rows(SHORT_ROWS)
        } else {
            programs
        }
    }

    /// Sorts `keys`.
    pub fn sort(&self, mut keys: impl Output<K>) -> Result<()> {
        let queue = self.programs.queue();
        if let Target::Host(keys) = keys.target()
            && !queue.has_room_for(keys.len(), &[size_of::<K>(); 2])
        {
            return self.sort_in_chunks::<u8>(keys, &mut []);
        }
        queue.update(&mut keys, |keys| self.sort_regions(keys, None))
    }

    /// Sorts `keys`, and moves each of `values` with its key.
    pub fn sort_pairs<V: Element>(
        &self,
        mut keys: impl Output<K>,
        mut values: impl Output<V>,
    ) -> Result<()> {
        check_len("RadixSort", "values", keys.element_count(), values.element_count())?;
        let queue = self.programs.queue();
        if let (Target::Host(keys), Target::Host(values)) = (keys.target(), values.target())
            && !queue.has_room_for(keys.len(), &[size_of::<K>(), size_of::<V>()].repeat(2))
        {
            return self.sort_in_chunks(keys, values);
        }
        queue.update(&mut keys, |keys| {
            queue.update(&mut values, |values| self.sort_regions(keys, Some(values)))
        })
    }

    /// Writes the index of each key in sorted order, and leaves `keys` as they are.
    pub fn argsort<I: IndexType>(
        &self,
        keys: impl Input<K>,
        mut indices: impl Output<I>,
    ) -> Result<()> {
        let len = keys.element_count();
        check_len("RadixSort", "indices", len, indices.element_count())?;
        super::indices::check_fits::<I>("RadixSort", len.saturating_sub(1), len)?;
        let queue = self.programs.queue();
        let (key, index) = (size_of::<K>(), size_of::<I>());
        if let (Source::Host(keys), Target::Host(indices)) = (keys.source(), indices.target())
            && !queue.has_room_for(len, &[key, key, key, index, index])
        {
            let mut copy = host_vec(len)?;
            copy.copy_from_slice(keys);
            self.check_bits()?;
            indices
                .iter_mut()
                .zip(0..len)
                .for_each(|(index, i)| *index = I::from(i).unwrap_or(*index));
            return self.sort_in_chunks(&mut copy, indices);
        }
        let keys = queue.stage(&keys)?;
        queue.overwrite(&mut indices, |indices| self.enqueue(&keys, Payload::Indices(indices)))
    }

    pub(crate) fn sort_regions(&self, keys: &Region, values: Option<&Region>) -> Result<()> {
        let values = values.filter(|values| values.element_bytes > 0);
        self.enqueue(keys, values.map_or(Payload::None, Payload::Values))
    }

    fn check_bits(&self) -> Result<Range<u32>> {
        let Range { start, end } = self.bits;
        if start > end || end > Self::KEY_BITS {
            return Err(Error::InvalidArgument(format!(
                "RadixSort: bits {start}..{end} were asked for, but the keys have bits 0..{}",
                Self::KEY_BITS
            )));
        }
        // The kernels cannot shift by a whole key.
        Ok(if start == end { 0..0 } else { start as u32..end as u32 })
    }

    fn enqueue(&self, keys: &Region, payload: Payload) -> Result<()> {
        let bits = self.check_bits()?;
        let programs = self.programs_for(keys.len, payload.element_bytes());
        let kernels = &programs.kernels()?;
        Job { kernels, keys, payload, bits, descending: self.descending }.run()
    }
}
