//! Making, copying and filling buffers.

use crate::runtime::buffer::Buffer;
use crate::runtime::ledger::call::Call;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::{Input, Output};
use crate::runtime::transfer::operand::Place;
use crate::types::element::Element;
use crate::types::error::{Result, check_len};

impl Queue {
    /// A new buffer with a copy of `data`.
    pub fn upload<T: Element>(&self, data: impl Input<T>) -> Result<Buffer<T>> {
        let mut buffer = self.uninitialised(data.element_count())?;
        self.copy(data, &mut buffer)?;
        Ok(buffer)
    }

    /// A new buffer of `len` elements whose bytes are all zero.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        let mut buffer = self.uninitialised(len)?;
        self.fill(&mut buffer, T::zeroed())?;
        Ok(buffer)
    }

    pub(crate) fn uninitialised<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Ok(Buffer::new(self, self.allocate(len, size_of::<T>())?))
    }

    /// The first `len` elements of `room`. A few are copied, so that they do not hold on to it all.
    pub(crate) fn fitted(&self, room: &Region, len: usize) -> Result<Region> {
        if len >= room.len / 16 {
            return Ok(room.part(0, len));
        }
        let fitted = self.allocate(len, room.element_bytes)?;
        self.copy_region(&room.part(0, len), &fitted).map(|()| fitted)
    }

    /// The memory of a buffer, without its type.
    pub(crate) fn allocate(&self, len: usize, element_bytes: usize) -> Result<Region> {
        self.allocator().allocate_buffer(len, element_bytes)
    }

    /// Copies `input` over `output`, which must be as long. Either may be on the host, and the
    /// call then waits.
    pub fn copy<T: Element>(&self, input: impl Input<T>, mut output: impl Output<T>) -> Result<()> {
        check_len("Queue::copy", "output", input.element_count(), output.element_count())?;
        let _call = Call::enter();
        let (from, to, dispatcher) = (input.operand(), output.operand_mut(), self.dispatcher());
        let bytes = from.host_bytes().unwrap_or_default();
        match (&from.place, to.place) {
            (Place::Device { region: from, .. }, Place::Device { region: to, .. }) => {
                self.copy_region(from, &to)
            }
            (Place::Device { region, .. }, Place::HostMut(to)) => dispatcher.read(region, to),
            (_, Place::Device { region, .. }) => dispatcher.write(&region, bytes),
            (_, Place::HostMut(to)) => {
                to.copy_from_slice(bytes);
                Ok(())
            }
            // No output is read-only.
            (_, Place::Host(_)) => Ok(()),
        }
    }

    /// Sets every element of `output` to `value`.
    pub fn fill<T: Element>(&self, mut output: impl Output<T>, value: T) -> Result<()> {
        let output = output.operand_mut();
        if let Some(region) = output.device_output() {
            let _call = Call::enter();
            return self.fill_region(region, bytemuck::bytes_of(&value));
        }
        output.into_slice_mut().unwrap_or_default().fill(value);
        Ok(())
    }
}
