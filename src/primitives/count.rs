//! Calls that learn only on the device how many results they have.

use std::iter::zip;

use crate::runtime::launch::Launch;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::runtime::transfer::argument::Output;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::staging::Staged;
use crate::types::error::{Result, check_len, check_room};

const SHORT_OUTPUT: &str = "an output was too short for the number of results found";

/// Where a call leaves its count.
#[derive(Clone, Copy)]
pub enum Count<'a> {
    /// The call waits for it.
    Returned,
    /// The call need not learn it, and what it returns in its place means nothing.
    Stored(&'a Region),
}

impl Count<'_> {
    /// Lets `call` store its count in the user's `count`.
    pub fn store_in(
        queue: &Queue,
        primitive: &'static str,
        mut count: impl Output<u64>,
        call: impl FnOnce(Count) -> Result<usize>,
    ) -> Result<()> {
        check_len(primitive, "count", 1, count.element_count())?;
        queue.overwrite(&mut count, |cell| call(Count::Stored(cell)).map(drop))
    }
}

/// Where kernels write their count.
#[derive(Clone, Copy)]
pub struct Tally<'a> {
    pub cell: &'a Region,
    /// Whether it is for them to report an output that is too short.
    flags_shortage: bool,
}

impl Tally<'_> {
    /// Adds the fault flag for an output that is too short, or a null one: a flag that may be
    /// raised costs the next wait a read.
    pub fn flag<'k>(self, launch: Launch<'k>, call: &'static str, may_lack: bool) -> Launch<'k> {
        match self.flags_shortage && may_lack {
            true => launch.fault_flag(call, SHORT_OUTPUT),
            false => launch.pointer(None).value(0u32),
        }
    }
}

/// The outputs of such a call, which one chunk of its input after another fills from the front.
pub struct Results<'a> {
    queue: &'a Queue,
    call: &'static str,
    count: Count<'a>,
    input_len: usize,
    rooms: Vec<Room>,
    /// What is left of each output.
    unwritten: Vec<Operand<'a>>,
    /// As far as the host has waited to learn it.
    so_far: Found,
}

/// `count` results among `len` elements.
#[derive(Clone, Copy, Default)]
struct Found {
    count: usize,
    len: usize,
}

struct Room {
    argument: &'static str,
    len: usize,
    needed: fn(Found) -> usize,
}

impl<'a> Results<'a> {
    pub fn new(queue: &'a Queue, call: &'static str, count: Count<'a>, input_len: usize) -> Self {
        let (rooms, unwritten, so_far) = Default::default();
        Self { queue, call, count, input_len, rooms, unwritten, so_far }
    }

    /// Adds an output with an element for each result.
    pub fn output<T>(self, argument: &'static str, to: &'a mut impl Output<T>) -> Self {
        self.add_output(argument, to.operand_mut())
    }

    pub fn add_output(self, argument: &'static str, to: Operand<'a>) -> Self {
        self.add(argument, to, |found| found.count)
    }

    /// Adds an output for the elements that give no result.
    pub fn rest<T>(self, argument: &'static str, to: &'a mut impl Output<T>) -> Self {
        self.add(argument, to.operand_mut(), |found| found.len - found.count)
    }

    fn add(
        mut self,
        argument: &'static str,
        output: Operand<'a>,
        needed: fn(Found) -> usize,
    ) -> Self {
        self.rooms.push(Room { argument, len: output.len, needed });
        self.unwritten.push(match self.count {
            Count::Returned => output.overwritten(),
            // The host may not learn where the tail that must be kept begins.
            Count::Stored(_) => output,
        });
        self
    }

    /// The device memory that outputs on the host need for each element of a chunk.
    pub fn staging_bytes(&self) -> usize {
        self.unwritten.iter().filter_map(Operand::host_element_bytes).sum()
    }

    /// Has `kernels` write what fits of the next `len` elements' results, and count them all.
    pub fn append(
        &mut self,
        len: usize,
        kernels: impl FnOnce(&[Staged], Tally) -> Result<()>,
    ) -> Result<()> {
        let Self { queue, rooms, unwritten, so_far, .. } = self;
        let fronts = unwritten.iter_mut().map(|output| queue.stage_whole(output.front(len)));
        let mut fronts = fronts.collect::<Result<Vec<_>>>()?;
        if let Count::Stored(cell) = self.count
            && len == self.input_len
        {
            kernels(&fronts, Tally { cell, flags_shortage: true })?;
            return fronts.iter_mut().try_for_each(|front| front.deliver(len));
        }
        // The next chunk's results follow these, so the host must learn their number.
        let counting = |cell: &Region| kernels(&fronts, Tally { cell, flags_shortage: false });
        let found = Found { count: queue.compute_value::<u64>(counting)? as usize, len };
        *so_far = Found { count: so_far.count + found.count, len: so_far.len + len };
        let fits = rooms.iter().all(|room| (room.needed)(*so_far) <= room.len);
        for (mut front, room) in zip(fronts, &*rooms).filter(|_| fits) {
            front.deliver((room.needed)(found))?;
        }
        for (output, room) in zip(unwritten, &*rooms) {
            output.split_off_front((room.needed)(found));
        }
        Ok(())
    }

    /// The number of results, if the outputs had room for them.
    pub fn finish(self) -> Result<usize> {
        let Self { queue, call, so_far, .. } = self;
        if let Count::Stored(cell) = self.count
            && so_far.len > 0
        {
            queue.fill_region(cell, &(so_far.count as u64).to_ne_bytes())?;
        }
        for Room { argument, len: actual, needed } in self.rooms {
            check_room(call, argument, needed(so_far), actual)?;
        }
        Ok(so_far.count)
    }
}
