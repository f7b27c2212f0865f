//! Device allocations, and the order of their uses across queues.

use std::sync::{Arc, Mutex};

use super::api::{CommandQueue, Mem};
use super::context::Context;
use super::lock;
use crate::{Error, Queue, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Home {
    Device,
    /// Host memory that the driver owns.
    Host,
    /// A user's slice.
    Borrowed,
}

pub struct Memory {
    pub mem: Mem,
    pub bytes: usize,
    pub home: Home,
    context: Arc<Context>,
    /// The queue that wrote last, then those that have read since.
    users: Mutex<Vec<Arc<CommandQueue>>>,
}

/// A run of elements in an allocation.
#[derive(Clone)]
pub struct Region {
    pub(super) memory: Arc<Memory>,
    pub(crate) element_bytes: usize,
    pub(crate) offset: usize,
    pub(crate) len: usize,
}

impl Region {
    pub(super) fn at_start(memory: Arc<Memory>, len: usize, element_bytes: usize) -> Self {
        Self { memory, element_bytes, offset: 0, len }
    }

    /// The caller keeps `start + len` within this region.
    pub(crate) fn part(&self, start: usize, len: usize) -> Self {
        Self { offset: self.offset + start, len, ..self.clone() }
    }

    pub(crate) fn is_borrowed(&self) -> bool {
        self.memory.home == Home::Borrowed
    }

    pub(super) fn bytes(&self) -> usize {
        self.len * self.element_bytes
    }

    /// The allocation, and the region's offset in bytes.
    pub(super) fn address(&self) -> (&Mem, usize) {
        (&self.memory.mem, self.offset * self.element_bytes)
    }

    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let (start, other_start) = (self.address().1, other.address().1);
        let end = (start + self.bytes()).min(other_start + other.bytes());
        Arc::ptr_eq(&self.memory, &other.memory) && start.max(other_start) < end
    }
}

impl Queue {
    /// The size of a buffer of `len` elements, if the device allows it.
    pub(super) fn buffer_bytes(&self, len: usize, element_bytes: usize) -> Result<usize> {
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
    pub(super) fn allocate(&self, len: usize, element_bytes: usize) -> Result<Region> {
        let bytes = self.buffer_bytes(len, element_bytes)?;
        let memory = self.try_allocate(bytes).or_else(|_| {
            self.release_scratch();
            self.0.commands.finish()?;
            self.try_allocate(bytes)
        });
        match memory {
            Ok(memory) => {
                let memory = Arc::new(memory);
                if self.device().is_oclgrind() {
                    // A later buffer would inherit this one's record of initialised bytes.
                    std::mem::forget(memory.clone());
                }
                Ok(Region::at_start(memory, len, element_bytes))
            }
            Err(Error::OutOfMemory { .. }) => {
                let total = self.device().info().global_memory;
                Err(self.too_much(bytes as u128, format!("has less than that free of its {total}")))
            }
            Err(error) => Err(error),
        }
    }

    fn try_allocate(&self, bytes: usize) -> Result<Memory> {
        // OpenCL has no empty buffers.
        let mem = Mem::new(&self.0.context.handle, bytes.max(1))?;
        // Drivers allocate lazily. A first use makes a shortage show now, before any data changes.
        // Oclgrind would track which bytes are initialised no further than that use reaches.
        if !self.device().is_oclgrind() {
            self.0.commands.fill((&mem, 0), 1, &[0], None)?;
        }
        Ok(self.adopt(mem, bytes, Home::Device))
    }

    pub(super) fn adopt(&self, mem: Mem, bytes: usize, home: Home) -> Memory {
        let users = Mutex::new(vec![self.0.commands.clone()]);
        Memory { mem, bytes, home, context: self.0.context.clone(), users }
    }

    /// Orders this queue after the last write to `region`.
    pub(crate) fn prepare_to_read(&self, region: &Region) -> Result<()> {
        self.check_device(&region.memory)?;
        let ours = &self.0.commands;
        let mut users = lock(&region.memory.users);
        if !users.iter().any(|user| Arc::ptr_eq(user, ours)) {
            ours.wait_for(&users[0])?;
            users.push(ours.clone());
        }
        Ok(())
    }

    /// Orders this queue after every earlier use of `region`. Those are all enqueued by now,
    /// since a writer borrows the buffer exclusively.
    pub(super) fn prepare_to_write(&self, region: &Region) -> Result<()> {
        self.check_device(&region.memory)?;
        let ours = &self.0.commands;
        let mut users = lock(&region.memory.users);
        for user in users.iter().filter(|user| !Arc::ptr_eq(user, ours)) {
            ours.wait_for(user)?;
        }
        users.clear();
        users.push(ours.clone());
        Ok(())
    }

    fn check_device(&self, memory: &Memory) -> Result<()> {
        if Arc::ptr_eq(&memory.context, &self.0.context) {
            return Ok(());
        }
        if memory.context.device == *self.device() {
            return Err(Error::InvalidArgument(
                "the buffer belongs to another OpenCL context than the queue; read it with \
                 `to_vec` and upload it to this queue"
                    .into(),
            ));
        }
        let (buffer, queue) = (memory.context.device.to_string(), self.device().to_string());
        Err(Error::WrongDevice { buffer, queue })
    }
}
