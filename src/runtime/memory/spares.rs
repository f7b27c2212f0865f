//! Dropped buffers, kept for the next of about the same size.
//!
//! A driver frees memory only once the commands on it have run, so a loop that makes a buffer for
//! each step would hold them all. The queue that made a buffer may reuse it at once, being
//! in-order, unless another queue's commands may still be using it.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex};

use crate::driver::mem::Mem;
use crate::runtime::ledger::weak::WeakLedger;
use crate::runtime::ledger::{Ledger, Position};
use crate::types::error::Result;
use crate::types::lock::lock;

const MAX_SPARES: usize = 64;
/// Spares may take this much more than twice the buffers that are alive: a result is often larger than
/// its inputs.
const ALLOWANCE_BYTES: usize = 32 << 20;

pub struct Spare {
    mem: Mem,
    bytes: usize,
    maker: WeakLedger,
    /// The other queues that used it, and how far each had come when it was dropped.
    others: Vec<(WeakLedger, Position)>,
}

impl Spare {
    pub fn new(mem: Mem, bytes: usize, maker: WeakLedger, history: &[WeakLedger]) -> Self {
        let others = history.iter().filter(|other| **other != maker);
        let others = others.filter_map(|other| Some((other.clone(), other.position()?))).collect();
        Self { mem, bytes, maker, others }
    }

    fn is_free(&self) -> bool {
        self.others.iter().all(|(other, then)| other.has_waited_since(*then))
    }
}

/// Those of one context.
#[derive(Default)]
pub struct Spares(Mutex<Shelf>);

#[derive(Default)]
struct Shelf {
    /// The oldest comes first.
    spares: Vec<Spare>,
    spare_bytes: usize,
    live_bytes: usize,
}

impl Shelf {
    fn remove(&mut self, index: usize) -> Spare {
        self.spare_bytes -= self.spares[index].bytes;
        self.spares.remove(index)
    }

    fn free(&mut self, index: usize) {
        let Spare { bytes, maker, .. } = self.remove(index);
        maker.note_release(bytes);
    }

    fn shrink_to(&mut self, max_bytes: usize) {
        while self.spare_bytes > max_bytes || self.spares.len() > MAX_SPARES {
            self.free(0);
        }
    }
}

impl Spares {
    /// A spare of one of these sizes, and its size.
    pub fn take(
        &self,
        maker: &Arc<Ledger>,
        sizes: RangeInclusive<usize>,
    ) -> Result<Option<(Mem, usize)>> {
        let fits = |spare: &Spare| sizes.contains(&spare.bytes) && spare.maker.is(maker);
        let take = || {
            let mut shelf = lock(&self.0);
            let index = shelf.spares.iter().rposition(|spare| fits(spare) && spare.is_free())?;
            let Spare { mem, bytes, .. } = shelf.remove(index);
            Some((mem, bytes))
        };
        if let Some(taken) = take() {
            return Ok(Some(taken));
        }
        // A queue that is due to wait anyway frees its spares by that.
        let oldest =
            lock(&self.0).spares.iter().find(|spare| fits(spare)).map(|s| s.others.clone());
        oldest.iter().flatten().try_for_each(|(other, _)| other.keep_pace())?;
        Ok(take())
    }

    /// Frees a spare that is a little too small for `bytes`, so that a size which grows leaves no
    /// trail. Returns whether there was one.
    pub fn free_outgrown(&self, maker: &Arc<Ledger>, bytes: usize) -> bool {
        let (mut shelf, sizes) = (lock(&self.0), bytes - bytes / 4..bytes);
        let is_outgrown = |spare: &Spare| sizes.contains(&spare.bytes) && spare.maker.is(maker);
        shelf.spares.iter().position(is_outgrown).map(|index| shelf.free(index)).is_some()
    }

    /// Of the buffers that are alive, and the spares.
    pub fn bytes_with_live(&self) -> usize {
        let shelf = lock(&self.0);
        shelf.live_bytes + shelf.spare_bytes
    }

    /// The size of the buffers that have not been dropped.
    pub fn live_bytes(&self) -> usize {
        lock(&self.0).live_bytes
    }

    pub fn note_birth(&self, bytes: usize) {
        lock(&self.0).live_bytes += bytes;
    }

    /// A buffer of `bytes` is gone. Returns whether it was kept, within `room` for all spares.
    pub fn note_death(&self, bytes: usize, spare: Option<Spare>, room: usize) -> bool {
        let mut shelf = lock(&self.0);
        shelf.live_bytes -= bytes;
        let room = room.min(shelf.live_bytes.saturating_mul(2).saturating_add(ALLOWANCE_BYTES));
        let spare = spare.filter(|spare| bytes <= room && !spare.maker.has_closed());
        let is_kept = spare.is_some();
        shelf.spare_bytes += if is_kept { bytes } else { 0 };
        shelf.spares.extend(spare);
        shelf.shrink_to(room);
        is_kept
    }

    pub fn shrink_to(&self, max_bytes: usize) {
        lock(&self.0).shrink_to(max_bytes);
    }

    /// Frees the spares that are of no use without this queue.
    pub fn forget(&self, maker: &WeakLedger) {
        let mut shelf = lock(&self.0);
        let is_orphan = |spare: &Spare| spare.maker == *maker || spare.maker.has_closed();
        while let Some(index) = shelf.spares.iter().position(is_orphan) {
            shelf.free(index);
        }
    }
}
