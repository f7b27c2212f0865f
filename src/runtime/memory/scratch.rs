//! Temporary device memory, pooled by queue so that a warm call allocates nothing.
//!
//! A block may return to the pool while commands still use it: the queue is in-order, so they
//! run before those of its next borrower.

use std::ops::Deref;
use std::sync::Arc;

use crate::driver::fork::{self, check_not_forked};
use crate::driver::host_cell::Window;
use crate::runtime::ledger::call::Call;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::allocation::{Allocation, Home};
use crate::runtime::memory::allocator::Allocator;
use crate::runtime::memory::region::Region;
use crate::types::error::Result;
use crate::types::lock::lock;

/// Small requests share blocks of this size.
const MIN_BLOCK_BYTES: usize = 4096;

/// A region on loan from the pool, with unspecified contents.
pub struct Scratch<'q> {
    lender: &'q Allocator,
    region: Region,
    _call: Call,
}

impl<'q> Scratch<'q> {
    pub fn new(lender: &'q Allocator, len: usize, element_bytes: usize) -> Result<Self> {
        let allocate = |bytes| Ok(lender.allocate(bytes, 1)?.allocation);
        Self::borrow(lender, Home::Device, len, element_bytes, allocate)
    }

    /// For values that a kernel stores, without atomics, and the host then reads: in host memory,
    /// if the device can write there.
    pub fn result_cell(lender: &'q Allocator, len: usize, element_bytes: usize) -> Result<Self> {
        let context = &lender.heap.context;
        let Some(extension) = context.host_memory else {
            return Self::new(lender, len, element_bytes);
        };
        Self::borrow(lender, Home::Host, len, element_bytes, |bytes| {
            let mem = extension.allocate(&context.handle, bytes)?;
            let window = Window::open(&mem, &context.mapping_queue()?, bytes, context.quirks);
            let mut cell = lender.adopt(mem, bytes, Home::Host);
            cell.window = window;
            Ok(Arc::new(cell))
        })
    }

    fn borrow(
        lender: &'q Allocator,
        home: Home,
        len: usize,
        element_bytes: usize,
        allocate: impl FnOnce(usize) -> Result<Arc<Allocation>>,
    ) -> Result<Self> {
        check_not_forked()?;
        let bytes = len.saturating_mul(element_bytes).max(MIN_BLOCK_BYTES);
        let pooled = lock(&lender.pool).take(bytes, home);
        let block = pooled.map_or_else(|| allocate(bytes), Ok)?;
        let region = Region::at_start(block, len, element_bytes).allowing(Access::Update);
        Ok(Self { lender, region, _call: Call::enter() })
    }
}

impl Deref for Scratch<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let (lender, block) = (self.lender, &self.region.allocation);
        let heap = &block.heap;
        if block.bytes > heap.max_kept_bytes()
            || heap.context.quirks.misjudges_reused_memory
            || fork::is_child()
        {
            return;
        }
        lock(&lender.pool).give_back(block.clone());
        if block.bytes > MIN_BLOCK_BYTES {
            heap.spares.shrink_to(heap.room_for_spares());
        }
        if heap.keeps_too_much_scratch() {
            // The others' first: a queue that is no longer used must not starve this one.
            for owner in lender.siblings().iter().map(Arc::as_ref).chain([lender]) {
                lock(&owner.pool).free_while(|| heap.keeps_too_much_scratch());
            }
        }
    }
}
