//! Temporary device memory, pooled by queue so that a warm call allocates nothing.
//!
//! A block may return to the pool while commands still use it: the queue is in-order, so they
//! run before those of its next user.

use std::ops::Deref;
use std::sync::Arc;

use super::memory::{Home, Memory};
use super::{Region, lock};
use crate::{Queue, Result};

const MAX_IDLE_BLOCKS: usize = 64;
/// Small requests share blocks of this size.
const MIN_BLOCK_BYTES: usize = 4096;

#[derive(Default)]
pub struct ScratchPool {
    /// The least recently used comes first.
    idle: Vec<Arc<Memory>>,
}

impl ScratchPool {
    fn idle_bytes(&self) -> usize {
        self.idle.iter().map(|block| block.bytes).sum()
    }

    fn take(&mut self, bytes: usize, home: Home) -> Option<Arc<Memory>> {
        let blocks = || self.idle.iter().zip(0..).filter(|(block, _)| block.home == home);
        let sizes = || blocks().map(|(block, index)| (block.bytes, index));
        let fitting = sizes().filter(|&(size, _)| size >= bytes && size / 4 <= bytes).min();
        if let Some((_, index)) = fitting {
            return Some(self.idle.remove(index));
        }
        // The new block can do this one's work too, so a growing input leaves no trail.
        let outgrown = sizes().filter(|&(size, _)| size < bytes && size >= bytes / 2).max();
        if let Some((_, index)) = outgrown {
            self.idle.remove(index);
        }
        None
    }

    fn give_back(&mut self, block: Arc<Memory>, max_bytes: u64) {
        self.idle.push(block);
        while self.idle.len() > MAX_IDLE_BLOCKS || self.idle_bytes() as u64 > max_bytes {
            self.idle.remove(0);
        }
    }
}

/// A region on loan from the pool, with unspecified contents.
pub struct Scratch<'q> {
    queue: &'q Queue,
    region: Region,
}

impl Deref for Scratch<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // Oclgrind tracks initialised bytes only as far as a buffer's last upload reached.
        if self.queue.device().is_oclgrind() {
            return;
        }
        let max_bytes = self.queue.device().info().global_memory / 4;
        lock(&self.queue.0.scratch).give_back(self.region.memory.clone(), max_bytes);
    }
}

impl Queue {
    pub(crate) fn scratch(&self, len: usize, element_bytes: usize) -> Result<Scratch<'_>> {
        let bytes = len.saturating_mul(element_bytes).max(MIN_BLOCK_BYTES);
        let pooled = lock(&self.0.scratch).take(bytes, Home::Device);
        let memory = match pooled {
            Some(memory) => memory,
            None => self.allocate(bytes, 1)?.memory,
        };
        Ok(Scratch { queue: self, region: Region::at_start(memory, len, element_bytes) })
    }

    /// Scratch for one value that a kernel stores, without atomics, and the host then reads.
    pub(super) fn result_cell(&self, element_bytes: usize) -> Result<Scratch<'_>> {
        // Reading host memory is no command, so a timed queue would have no download to show.
        let Some(extension) = self.0.context.host_memory.filter(|_| self.0.recorder.is_none())
        else {
            return self.scratch(1, element_bytes);
        };
        let bytes = element_bytes.max(MIN_BLOCK_BYTES);
        let pooled = lock(&self.0.scratch).take(bytes, Home::Host);
        let memory = match pooled {
            Some(memory) => memory,
            None => {
                let mem = extension.allocate(&self.0.context.handle, bytes)?;
                Arc::new(self.adopt(mem, bytes, Home::Host))
            }
        };
        Ok(Scratch { queue: self, region: Region::at_start(memory, 1, element_bytes) })
    }

    /// Bytes of device memory that the queue keeps between calls, to reuse as scratch.
    ///
    /// The pool keeps at most a quarter of the device's memory, and empties itself when an
    /// allocation on this queue fails.
    pub fn scratch_bytes(&self) -> usize {
        let pooled = lock(&self.0.scratch).idle_bytes();
        pooled + lock(&self.0.mailbox).bytes()
    }

    /// Frees the pooled scratch that no call is using.
    pub fn release_scratch(&self) {
        lock(&self.0.scratch).idle.clear();
        if let Ok(mut mailbox) = self.0.mailbox.try_lock() {
            *mailbox = Default::default();
        }
    }
}
