//! Giving kernels an argument that may be on the host: in place where the device shares the
//! host's memory, and otherwise as a copy in scratch.

use std::ops::Deref;
use std::sync::Arc;

use super::Region;
use super::api::{CommandQueue, Mem};
use super::memory::Home;
use super::operand::{Readable, Source, Target, Writable};
use super::scratch::Scratch;
use crate::{DeviceKind, Element, Error, Input, Output, Queue, Result};

/// Integrated GPUs use host memory in place only from the start of a page, in whole lines.
const PAGE_BYTES: usize = 4096;
const LINE_BYTES: usize = 64;

/// An argument of a call, or a piece of one, of any element type.
pub struct Operand<'a> {
    place: Place<'a>,
    pub(crate) len: usize,
    element_bytes: usize,
    /// Whether kernels read it.
    is_read: bool,
}

enum Place<'a> {
    Device { region: Region, is_written: bool },
    Host(&'a [u8]),
    HostMut(&'a mut [u8]),
}

impl<'a> Operand<'a> {
    pub(crate) fn read<T: Element>(input: &'a (impl Readable<T> + ?Sized)) -> Self {
        let place = match input.source() {
            Source::Host(elements) => Place::Host(bytemuck::cast_slice(elements)),
            Source::Device(region) => Place::Device { region: region.clone(), is_written: false },
        };
        Self { place, len: input.element_count(), element_bytes: size_of::<T>(), is_read: true }
    }

    pub(crate) fn update<T: Element>(data: &'a mut (impl Writable<T> + ?Sized)) -> Self {
        let len = data.element_count();
        let place = match data.target() {
            Target::Host(elements) => Place::HostMut(bytemuck::cast_slice_mut(elements)),
            Target::Device(region) => Place::Device { region: region.clone(), is_written: true },
        };
        Self { place, len, element_bytes: size_of::<T>(), is_read: true }
    }

    pub(crate) fn overwrite<T: Element>(output: &'a mut (impl Writable<T> + ?Sized)) -> Self {
        Self { is_read: false, ..Self::update(output) }
    }

    /// The size of an element, if the operand is on the host.
    pub(crate) fn host_element_bytes(&self) -> Option<usize> {
        self.host_bytes().map(|_| self.element_bytes)
    }

    /// Where kernels write it, if that is on the device.
    pub(crate) fn device_output(&self) -> Option<&Region> {
        match &self.place {
            Place::Device { region, is_written: true } => Some(region),
            _ => None,
        }
    }

    fn host_bytes(&self) -> Option<&[u8]> {
        match &self.place {
            Place::Device { .. } => None,
            Place::Host(bytes) => Some(bytes),
            Place::HostMut(bytes) => Some(bytes),
        }
    }

    /// Lends the first `len` elements, or all that there are.
    pub(crate) fn front(&mut self, len: usize) -> Operand<'_> {
        let place = match &mut self.place {
            Place::Device { region, is_written } => {
                Place::Device { region: region.clone(), is_written: *is_written }
            }
            Place::Host(bytes) => Place::Host(bytes),
            Place::HostMut(bytes) => Place::HostMut(bytes),
        };
        Operand { place, len: self.len, element_bytes: self.element_bytes, is_read: self.is_read }
            .split_off_front(len)
    }

    /// Takes off the first `len` elements, or all that are left.
    pub(crate) fn split_off_front(&mut self, len: usize) -> Self {
        let len = len.min(self.len);
        let bytes = len * self.element_bytes;
        self.len -= len;
        let place = match &mut self.place {
            Place::Device { region, is_written } => {
                let front = region.part(0, len);
                *region = region.part(len, self.len);
                Place::Device { region: front, is_written: *is_written }
            }
            Place::Host(rest) => Place::Host(rest.split_off(..bytes).unwrap_or_default()),
            Place::HostMut(rest) => Place::HostMut(rest.split_off_mut(..bytes).unwrap_or_default()),
        };
        Self { place, len, ..*self }
    }
}

/// An operand as kernels see it.
pub struct Staged<'a> {
    queue: &'a Queue,
    region: Region,
    operand: Operand<'a>,
    copy: Option<Scratch<'a>>,
}

impl Deref for Staged<'_> {
    type Target = Region;

    fn deref(&self) -> &Region {
        &self.region
    }
}

impl Staged<'_> {
    /// Fills the copy, if there is one and kernels read it.
    pub(super) fn upload(&self, commands: &CommandQueue) -> Result<()> {
        match (self.operand.host_bytes(), self.copy.is_some() && self.operand.is_read) {
            (Some(bytes), true) => self.queue.write_on(commands, &self.region, bytes),
            _ => Ok(()),
        }
    }

    /// For an output on the host: waits, and brings its first `len` elements up to date.
    pub(crate) fn deliver(&mut self, len: usize) -> Result<()> {
        let Place::HostMut(bytes) = &mut self.operand.place else { return Ok(()) };
        let front = self.region.part(0, len.min(self.region.len));
        if self.copy.is_some() {
            return self.queue.read_region(&front, &mut bytes[..front.bytes()]);
        }
        self.queue.check_fault_flag()?;
        let (mem, offset) = self.region.address();
        self.queue.0.commands.show_to_host(mem, offset, self.region.bytes())
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if self.region.is_borrowed() {
            // The kernels must be done before the borrow ends, after an error or a panic too.
            let _ = self.queue.0.commands.finish();
        }
    }
}

impl Queue {
    /// Makes `input` ready for kernels to read.
    pub(crate) fn stage<'a, T: Element>(&'a self, input: &'a impl Input<T>) -> Result<Staged<'a>> {
        self.stage_whole(Operand::read(input))
    }

    /// Lets `kernels` overwrite `output`.
    pub(crate) fn overwrite<T: Element, R>(
        &self,
        output: &mut impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<R>,
    ) -> Result<R> {
        self.write_through(Operand::overwrite(output), kernels, |_| usize::MAX)
    }

    /// Lets `kernels` read and write `data`.
    pub(crate) fn update<T: Element, R>(
        &self,
        data: &mut impl Output<T>,
        kernels: impl FnOnce(&Region) -> Result<R>,
    ) -> Result<R> {
        self.write_through(Operand::update(data), kernels, |_| usize::MAX)
    }

    /// Lets `kernels` store one value, without atomics, then waits and returns it.
    pub(crate) fn compute_value<T: Element>(
        &self,
        kernels: impl FnOnce(&Region) -> Result<()>,
    ) -> Result<T> {
        Ok(self.compute_values(1, kernels)?[0])
    }

    /// As [`compute_value`](Self::compute_value), for a few of them.
    pub(crate) fn compute_values<T: Element>(
        &self,
        len: usize,
        kernels: impl FnOnce(&Region) -> Result<()>,
    ) -> Result<Vec<T>> {
        let cell = self.result_cell(len * size_of::<T>())?;
        let region = Region::at_start(cell.memory.clone(), len, size_of::<T>());
        kernels(&region)?;
        let mut values = vec![T::zeroed(); len];
        self.read_region(&region, &mut values)?;
        Ok(values)
    }

    fn write_through<R>(
        &self,
        operand: Operand,
        kernels: impl FnOnce(&Region) -> Result<R>,
        written: impl FnOnce(&R) -> usize,
    ) -> Result<R> {
        let mut staged = self.stage_whole(operand)?;
        let result = kernels(&staged)?;
        staged.deliver(written(&result))?;
        Ok(result)
    }

    pub(crate) fn stage_whole<'a>(&'a self, operand: Operand<'a>) -> Result<Staged<'a>> {
        let bytes = operand.host_bytes().map_or(0, <[u8]>::len);
        let max_buffer = self.device().info().max_buffer;
        let limit = match self.settings().streaming_memory {
            _ if bytes as u64 > max_buffer => {
                Some(format!("{} allows {max_buffer} in one buffer", self.device()))
            }
            // No block of scratch is smaller than a page, so no bound can be.
            Some(limit) if bytes > limit.max(PAGE_BYTES) => {
                Some(format!("`streaming_memory` is {limit}"))
            }
            _ => None,
        };
        if let Some(limit) = limit {
            return Err(Error::OutOfMemory {
                details: format!(
                    "this call cannot stream a slice of {bytes} bytes through the device, \
                     and {limit}"
                ),
            });
        }
        let room = operand.len;
        let staged = self.make_room(operand, room)?;
        staged.upload(&self.0.commands)?;
        Ok(staged)
    }

    /// Finds the operand its region. A copy has `room` for that many elements, and is not yet
    /// [filled](Staged::upload).
    pub(super) fn make_room<'a>(
        &'a self,
        mut operand: Operand<'a>,
        room: usize,
    ) -> Result<Staged<'a>> {
        if operand.is_read && matches!(operand.place, Place::HostMut(_)) {
            // Found later, an earlier call's fault could leave keys moved but not their values.
            self.check_fault_flag()?;
        }
        let (region, copy) = match &operand.place {
            Place::Device { region, is_written: false } => {
                (self.prepare_to_read(region).map(|()| region.clone())?, None)
            }
            Place::Device { region, is_written: true } => {
                (self.prepare_to_write(region).map(|()| region.clone())?, None)
            }
            _ => match self.borrow(&mut operand) {
                Some(region) => (region, None),
                None => {
                    let copy = self.scratch(room, operand.element_bytes)?;
                    (copy.part(0, operand.len), Some(copy))
                }
            },
        };
        Ok(Staged { queue: self, region, operand, copy })
    }

    /// A region over the operand's own memory, if the device can work there.
    fn borrow(&self, operand: &mut Operand) -> Option<Region> {
        let bytes = operand.host_bytes().filter(|bytes| bytes.len() >= PAGE_BYTES)?;
        let skipped = bytes.as_ptr().addr() % PAGE_BYTES;
        let len = (skipped + bytes.len()).next_multiple_of(LINE_BYTES);
        let writable = matches!(operand.place, Place::HostMut(_));
        // A GPU's driver may work on a copy after all, and then write the neighbours back too.
        let endangers_neighbours =
            writable && len != bytes.len() && self.device().kind() != DeviceKind::Cpu;
        if !self.uses_host_memory()
            || endangers_neighbours
            || !skipped.is_multiple_of(operand.element_bytes)
        {
            return None;
        }
        let first = match &mut operand.place {
            // Nothing may write through a pointer that came from a shared borrow.
            Place::HostMut(bytes) => bytes.as_mut_ptr().cast_const(),
            _ => operand.host_bytes()?.as_ptr(),
        };
        let start = first.wrapping_sub(skipped);
        // SAFETY: the buffer lies in pages that the slice touches, and kernels keep to the
        // slice's region. `Staged` holds the slice's borrow, and waits for them when it is dropped.
        let mem = unsafe { Mem::over(&self.0.context.handle, start, len, writable) }.ok()?;
        let memory = Arc::new(self.adopt(mem, len, Home::Borrowed));
        let whole = Region::at_start(memory, len / operand.element_bytes, operand.element_bytes);
        Some(whole.part(skipped / operand.element_bytes, operand.len))
    }
}
