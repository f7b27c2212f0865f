//! The memory that a context's queues account for together.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::runtime::context::Context;
use crate::runtime::memory::ring::Ring;
use crate::runtime::memory::spares::Spares;
use crate::types::lock::lock;

pub struct Heap {
    pub spares: Spares,
    /// What the queues' pools hold.
    pub idle_scratch_bytes: AtomicUsize,
    pub ring: Ring,
    /// The addresses of users' pinned memory.
    pub pinned: Mutex<Vec<Range<usize>>>,
    pub context: Context,
}

impl Heap {
    pub fn new(context: Context) -> Self {
        let (spares, idle_scratch_bytes, ring, pinned) = Default::default();
        Self { spares, idle_scratch_bytes, ring, pinned, context }
    }

    /// The bound on idle scratch and spares together.
    pub fn max_kept_bytes(&self) -> usize {
        usize::try_from(self.context.device.info().global_memory / 4).unwrap_or(usize::MAX)
    }

    pub fn room_for_spares(&self) -> usize {
        self.max_kept_bytes().saturating_sub(self.idle_scratch_bytes.load(Relaxed))
    }

    pub fn keeps_too_much_scratch(&self) -> bool {
        self.idle_scratch_bytes.load(Relaxed) > self.max_kept_bytes()
    }

    pub fn is_pinned(&self, bytes: &[u8]) -> bool {
        lock(&self.pinned).iter().any(|block| block.contains(&bytes.as_ptr().addr()))
    }
}
