//! One queue's allocations, and what it does when memory runs out.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, Weak};

use crate::driver::fork::{self, check_not_forked};
use crate::driver::mem::Mem;
use crate::driver::status;
use crate::runtime::device::Device;
use crate::runtime::ledger::Ledger;
use crate::runtime::ledger::history::History;
use crate::runtime::ledger::weak::WeakLedger;
use crate::runtime::memory::allocation::{Allocation, Home};
use crate::runtime::memory::heap::Heap;
use crate::runtime::memory::mailbox::Mailbox;
use crate::runtime::memory::pool::Pool;
use crate::runtime::memory::region::Region;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// Those of one context's open queues, which give up memory for each other.
#[derive(Default)]
pub struct Allocators(Mutex<Vec<Weak<Allocator>>>);

pub struct Allocator {
    ledger: Arc<Ledger>,
    pub(super) pool: Mutex<Pool>,
    pub mailbox: Mutex<Mailbox>,
    all: Arc<Allocators>,
    pub heap: Arc<Heap>,
}

impl Drop for Allocator {
    fn drop(&mut self) {
        // Buffers outlive the queue that wrote them, and must carry its faults.
        let _ = self.ledger.drain();
        if !fork::is_child() {
            self.heap.spares.forget(&WeakLedger::of(&self.ledger));
        }
    }
}

impl Allocator {
    pub fn new(heap: Arc<Heap>, all: &Arc<Allocators>, ledger: Arc<Ledger>) -> Arc<Self> {
        let (pool, mailbox) = Default::default();
        let new = Arc::new(Self { ledger, pool, mailbox, all: all.clone(), heap });
        let mut open = lock(&all.0);
        open.retain(|allocator| allocator.strong_count() > 0);
        open.push(Arc::downgrade(&new));
        new
    }

    fn device(&self) -> &Device {
        &self.heap.context.device
    }

    /// The size of a buffer of `len` elements, if the device allows it.
    pub fn buffer_bytes(&self, len: usize, element_bytes: usize) -> Result<usize> {
        let (needed, limit) =
            (len as u128 * element_bytes as u128, self.device().info().max_buffer);
        (usize::try_from(needed).ok().filter(|&bytes| bytes as u64 <= limit))
            .ok_or_else(|| self.too_much(needed, format!("allows {limit} in one buffer")))
    }

    fn too_much(&self, needed: u128, limit: String) -> Error {
        let details = format!("{needed} bytes are needed, but {} {limit}", self.device());
        Error::OutOfMemory { details }
    }

    /// Allocates `len` elements with unspecified contents.
    pub fn allocate(&self, len: usize, element_bytes: usize) -> Result<Region> {
        let memory = self.new_memory(self.buffer_bytes(len, element_bytes)?)?;
        Ok(self.region_in(memory, len, element_bytes))
    }

    /// As [`allocate`](Self::allocate), but from and to the spares, so up to a quarter larger.
    pub fn allocate_buffer(&self, len: usize, element_bytes: usize) -> Result<Region> {
        let bytes = self.buffer_bytes(len, element_bytes)?;
        Ok(self.region_in(self.reusable_memory(bytes, bytes / 4)?, len, element_bytes))
    }

    /// As [`allocate_buffer`](Self::allocate_buffer), and no larger.
    pub fn allocate_exactly(&self, bytes: usize) -> Result<Region> {
        Ok(self.region_in(self.reusable_memory(self.buffer_bytes(bytes, 1)?, 0)?, bytes, 1))
    }

    fn reusable_memory(&self, bytes: usize, slack: usize) -> Result<Allocation> {
        check_not_forked()?;
        let spares = &self.heap.spares;
        let mut memory = match spares.take(&self.ledger, bytes..=bytes.saturating_add(slack))? {
            Some((mem, bytes)) => self.adopt(mem, bytes, Home::Device),
            // A size that has grown may well grow again.
            None if slack > 0 && spares.free_outgrown(&self.ledger, bytes) => {
                let roomy = self.buffer_bytes(bytes.saturating_add(slack / 2), 1);
                roomy
                    .and_then(|roomy| self.new_memory(roomy))
                    .or_else(|_| self.new_memory(bytes))?
            }
            None => self.new_memory(bytes)?,
        };
        memory.maker = Some(WeakLedger::of(&self.ledger));
        spares.note_birth(memory.bytes);
        Ok(memory)
    }

    fn region_in(&self, memory: Allocation, len: usize, element_bytes: usize) -> Region {
        let memory = Arc::new(memory);
        if self.heap.context.quirks.misjudges_reused_memory {
            std::mem::forget(memory.clone());
        }
        Region::at_start(memory, len, element_bytes)
    }

    fn new_memory(&self, bytes: usize) -> Result<Allocation> {
        self.ledger.keep_pace()?;
        match self.reclaiming_if_need_be(|| self.try_allocate(bytes)) {
            Ok(mem) => Ok(self.adopt(mem, bytes, Home::Device)),
            // The second code also stands for a kernel's fault, which the wait above rules out.
            Err(
                Error::OutOfMemory { .. } | Error::Driver { code: status::CL_OUT_OF_RESOURCES, .. },
            ) => {
                let total = self.device().info().global_memory;
                let limit = format!("has less than that free of its {total}");
                Err(self.too_much(bytes as u128, limit))
            }
            Err(error) => Err(error),
        }
    }

    /// If `allocate` fails, frees all that is kept for reuse and tries once more.
    pub fn reclaiming_if_need_be<T>(&self, allocate: impl Fn() -> Result<T>) -> Result<T> {
        allocate().or_else(|_| self.reclaim().and_then(|()| allocate()))
    }

    /// A shortage shows here, before the call changes any data.
    fn try_allocate(&self, bytes: usize) -> Result<Mem> {
        // OpenCL has no empty buffers.
        let (context, bytes) = (&self.heap.context.handle, bytes.max(1));
        let mem = match self.heap.context.quirks.aborts_without_memory {
            true => Mem::on_host(context, bytes)?,
            false => Mem::new(context, bytes)?,
        };
        if self.heap.context.quirks.allocates_at_first_use {
            self.ledger.commands.fill((&mem, 0), 1, &[0], self.heap.context.quirks, None)?;
        }
        Ok(mem)
    }

    pub fn adopt(&self, mem: Mem, bytes: usize, home: Home) -> Allocation {
        Allocation {
            mem,
            bytes,
            home,
            window: None,
            heap: self.heap.clone(),
            history: History::new(&self.ledger),
            spoilage: Arc::default(),
            maker: None,
            is_shared: AtomicBool::new(false),
        }
    }

    /// Refuses a region of another device or context.
    pub fn check_reach(&self, region: &Region) -> Result<()> {
        check_not_forked()?;
        let heap = &region.allocation.heap;
        if Arc::ptr_eq(heap, &self.heap) {
            return Ok(());
        }
        if heap.context.device == *self.device() {
            return Err(Error::InvalidArgument(
                "the buffer belongs to another OpenCL context than the queue; read it with \
                 `to_vec` and upload it to this queue"
                    .into(),
            ));
        }
        let (buffer, queue) = (heap.context.device.to_string(), self.device().to_string());
        Err(Error::WrongDevice { buffer, queue })
    }

    /// Those of the context's other open queues.
    pub(super) fn siblings(&self) -> Vec<Arc<Self>> {
        let all = lock(&self.all.0);
        let others = all.iter().filter(|other| !std::ptr::eq(other.as_ptr(), self));
        others.filter_map(Weak::upgrade).collect()
    }

    /// Empties every pool of the context, and waits for the commands that hold on to freed memory.
    fn reclaim(&self) -> Result<()> {
        self.siblings().iter().map(Arc::as_ref).chain([self]).try_for_each(|allocator| {
            // This lets go of what arrays hold in case they must run again.
            allocator.ledger.drain()?;
            allocator.release_kept();
            allocator.ledger.drain()
        })
    }

    /// The size of the pool and the mailbox.
    pub fn kept_bytes(&self) -> usize {
        let pooled = lock(&self.pool).bytes();
        pooled + lock(&self.mailbox).bytes()
    }

    /// Frees those, and the context's spares.
    pub fn release_kept(&self) {
        self.heap.spares.shrink_to(0);
        *lock(&self.pool) = Pool::default();
        if let Ok(mut mailbox) = self.mailbox.try_lock() {
            *mailbox = Mailbox::default();
        }
    }
}
