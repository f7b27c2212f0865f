mod buckets;
pub(super) mod job;
pub(super) mod key_sort;
mod passes;
mod prefixes;
mod streamed;

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::plan::{Plan, has_programs};
use crate::primitives::reading::Reading;
use crate::runtime::memory::host::host_vec;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Output, Readable, Writable};
use crate::runtime::transfer::columns::Inputs;
use crate::types::element::{Element, IndexType, Number};
use crate::types::error::Result;
use key_sort::KeySort;

/// A stable sort of numbers, alone or with values, ascending as in NumPy: -0 ties with +0, and
/// all NaNs tie above every number. Every key keeps its bits. Among keys alone, tied zeros and NaNs
/// come in a repeatable order that need not be the input's.
///
/// It reads and writes the data at most once for each byte of the key. It needs one
/// more copy of the keys and values (`argsort`, two of the keys); without that memory, the call
/// fails before it changes anything.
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
/// assert_eq!(order, [3, 0, 1, 2]);
/// # Ok::<(), Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct RadixSort<K> {
    sort: KeySort,
    key: PhantomData<K>,
}

has_programs!(RadixSort<K>, sort.programs);

impl<K: Number> Plan for RadixSort<K> {
    fn prepare(&self) -> Result<()> {
        self.sort.prepare_moving(0)
    }
}

impl<K: Number> RadixSort<K> {
    /// Makes the plan.
    pub fn new(queue: &Queue) -> Result<Self> {
        Ok(Self { sort: KeySort::new::<K>(queue), key: PhantomData })
    }

    /// Puts the largest key first. Equal keys still keep their order.
    #[must_use]
    pub fn descending(mut self) -> Self {
        self.sort.descending = true;
        self
    }

    /// Compares only these bits, which saves a pass for each 8 left out.
    ///
    /// Bits count from the lowest of the key's order-preserving unsigned form: for a signed key,
    /// its bits with the sign flipped; for a negative float, with all of them flipped. -0 counts as
    /// +0, and a NaN as all ones. A range that passes the key is an error at the call.
    #[must_use]
    pub fn bits(mut self, bits: impl RangeBounds<u32>) -> Self {
        let start = match bits.start_bound() {
            Bound::Included(&start) => start.into(),
            Bound::Excluded(&before) => u64::from(before) + 1,
            Bound::Unbounded => 0,
        };
        let end = match bits.end_bound() {
            Bound::Included(&last) => u64::from(last) + 1,
            Bound::Excluded(&end) => end.into(),
            Bound::Unbounded => 8 * size_of::<K>() as u64,
        };
        self.sort.bits = start..end;
        self
    }

    /// Builds now what the first `sort_pairs` or `argsort` with values of `V` would build.
    pub fn prepare_pairs<V: Element>(&self) -> Result<()> {
        self.sort.prepare_moving(size_of::<V>())
    }

    /// Sorts `keys`.
    pub fn sort(&self, mut keys: impl Output<K>) -> Result<()> {
        let mut keys = Reading::in_place(&self.sort.programs, &mut keys)?.part::<K>();
        let queue = self.sort.programs.queue();
        if let Some(keys) = keys.operand_mut().into_slice_mut::<K>()
            && !queue.has_room_for(keys.len(), &[size_of::<K>(); 2])
        {
            return self.sort_in_chunks::<u8>(keys, &mut []);
        }
        queue.update(&mut keys, |keys| self.sort.sort_regions(keys, None))
    }

    /// Sorts `keys`, and moves each of `values` with its key.
    pub fn sort_pairs<V: Element>(
        &self,
        mut keys: impl Output<K>,
        mut values: impl Output<V>,
    ) -> Result<()> {
        let reading = Reading::in_place(&self.sort.programs, &mut keys)?;
        let mut values = reading.output("values", &mut values)?;
        let mut keys = reading.part::<K>();
        let queue = self.sort.programs.queue();
        if let Some(keys) = keys.operand_mut().into_slice_mut::<K>()
            && let Some(values) = values.operand_mut().into_slice_mut::<V>()
            && !queue.has_room_for(keys.len(), &[size_of::<K>(), size_of::<V>()].repeat(2))
        {
            return self.sort_in_chunks(keys, values);
        }
        queue.update(&mut keys, |keys| {
            queue.update(&mut values, |values| self.sort.sort_regions(keys, Some(values)))
        })
    }

    /// Writes the index of each key in sorted order, and leaves `keys` as they are.
    pub fn argsort<I: IndexType>(
        &self,
        keys: impl Inputs<K>,
        mut indices: impl Output<I>,
    ) -> Result<()> {
        let keys = Reading::new(&self.sort.programs, &keys)?;
        let (mut indices, keys) = (keys.output("indices", &mut indices)?, keys.part::<K>());
        let len = keys.element_count();
        super::indices::check_fits::<I>("RadixSort", len.saturating_sub(1), len)?;
        let queue = self.sort.programs.queue();
        let (key, index) = (size_of::<K>(), size_of::<I>());
        if let Some(keys) = keys.operand().into_slice::<K>()
            && let Some(indices) = indices.operand_mut().into_slice_mut::<I>()
            && !queue.has_room_for(len, &[key, key, key, index, index])
        {
            let mut copy = host_vec(len)?;
            copy.copy_from_slice(keys);
            self.sort.check_bits()?;
            indices
                .iter_mut()
                .zip(0..len)
                .for_each(|(index, i)| *index = I::from(i).unwrap_or(*index));
            return self.sort_in_chunks(&mut copy, indices);
        }
        let keys = queue.stage(&keys)?;
        queue.overwrite(&mut indices, |indices| self.sort.argsort_regions(&keys, indices))
    }
}
