//! Building the command for one of this crate's kernels.

use std::sync::Arc;

use bytemuck::Pod;

use crate::driver::commands::Grid;
use crate::runtime::command::dispatcher::Dispatcher;
use crate::runtime::command::{Argument, Command};
use crate::runtime::compile::program::{EntryPoint, Program};
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::error::{Error, Result};

/// Kernels number their work-groups in 32 bits, some of them signed.
const MAX_GROUPS: usize = i32::MAX as usize;

/// Enough for most kernels, so that a launch allocates its list once.
const USUAL_ARGUMENTS: usize = 16;

/// A work-item's id is as wide as an address.
fn most_groups(address_bits: u32, work_group_size: usize) -> usize {
    match address_bits {
        32 => MAX_GROUPS.min(u32::MAX as usize / work_group_size),
        _ => MAX_GROUPS,
    }
}

/// A launch in the making. Arguments are given in the kernel's order.
#[must_use]
pub struct Launch<'a> {
    dispatcher: &'a Dispatcher,
    entry_point: &'a EntryPoint,
    work_group_size: usize,
    arguments: Vec<Argument>,
    data_bytes: usize,
    watched: bool,
}

impl<'a> Launch<'a> {
    pub fn new(
        queue: &'a Queue,
        program: &'a Program,
        name: &str,
        work_group_size: usize,
    ) -> Result<Self> {
        let entry_point = (program.entry_point(name))
            .ok_or_else(|| Error::InvalidArgument(format!("the program has no kernel `{name}`")))?;
        let (dispatcher, arguments) = (queue.dispatcher(), Vec::with_capacity(USUAL_ARGUMENTS));
        Ok(Self {
            dispatcher,
            entry_point,
            work_group_size,
            arguments,
            data_bytes: 0,
            watched: false,
        })
    }

    #[inline]
    fn with(mut self, argument: Argument) -> Self {
        self.arguments.push(argument);
        self
    }

    #[inline]
    pub fn bytes(self, value: &[u8]) -> Self {
        self.with(Argument::value(value))
    }

    pub fn value(self, value: impl Pod) -> Self {
        self.bytes(bytemuck::bytes_of(&value))
    }

    /// A `ulong`.
    #[inline]
    pub fn count(self, count: usize) -> Self {
        self.value(count as u64)
    }

    /// A pointer to scratch, which starts at its allocation; null for `None`.
    #[inline]
    pub fn pointer<'r>(self, region: impl Into<Option<&'r Region>>) -> Self {
        self.with(region.into().cloned().map_or(Argument::Null, Argument::Allocation))
    }

    /// A pointer to the allocation, then the region's offset in elements: sub-buffers would have
    /// to be aligned.
    #[inline]
    pub fn region(mut self, region: &Region) -> Self {
        self.data_bytes += region.bytes();
        self.pointer(region).count(region.offset)
    }

    /// Whether an argument so far points into the allocation of `region`.
    pub fn has(&self, region: &Region) -> bool {
        self.arguments.iter().any(|argument| {
            matches!(argument, Argument::Allocation(own) if Arc::ptr_eq(&own.allocation, &region.allocation))
        })
    }

    /// The two arguments of `clprims_raise_fault`, for a flag that names `primitive` and `problem`.
    pub fn fault_flag(self, primitive: &'static str, problem: &'static str) -> Self {
        self.with(Argument::Flag { primitive, problem })
    }

    /// `LOOP_WATCH_ARGS`, which must come first.
    pub fn loop_watch(self, primitive: &'static str) -> Self {
        Self { watched: true, ..self }.fault_flag(primitive, "a loop was cut short")
    }

    /// Enqueues `groups` work-groups, which may be none.
    pub fn run(self, groups: usize) -> Result<()> {
        let Self { dispatcher, entry_point, work_group_size, arguments, data_bytes, watched } =
            self;
        if groups == 0 {
            return Ok(());
        }
        let address_bits = dispatcher.context().device.info().address_bits;
        let most = most_groups(address_bits, work_group_size);
        if groups > most {
            return Err(Error::InvalidArgument(format!(
                "`{}` would need {groups} work-groups, but a launch may have {most}; use \
                 larger work-groups or tiles",
                entry_point.name
            )));
        }
        let grid = Grid {
            dimensions: 1,
            offset: [0; 3],
            size: [groups.saturating_mul(work_group_size), 1, 1],
            group: Some([work_group_size, 1, 1]),
        };
        // SAFETY: the kernels are this crate's own, and touch only the regions whose offsets and
        // lengths they are passed.
        unsafe { dispatcher.submit(&Command { entry_point, grid, arguments, data_bytes, watched }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::ledger::spoilage::Access;

    #[test]
    fn the_ids_of_work_items_fit_an_address() {
        assert_eq!(most_groups(32, 256), (1 << 24) - 1);
        assert_eq!([most_groups(32, 1), most_groups(64, 256)], [MAX_GROUPS; 2]);
    }

    #[test]
    fn an_output_may_not_overlap_what_is_only_read() -> Result<()> {
        let queue = Queue::best()?;
        let source =
            "kernel void add(global int *a, ulong i, global int *b, ulong j) { b[j] += a[i]; }";
        let (program, buffer) =
            (queue.program_in("CL1.2", "Test", source)?, queue.upload([1, 10, 100])?);
        let add = |from, from_access, to| {
            let from = buffer.region.part(from, 1).allowing(from_access);
            let to = buffer.region.part(to, 1).allowing(Access::Update);
            Launch::new(&queue, &program, "add", 1)?.region(&from).region(&to).run(1)
        };
        add(0, Access::Read, 1)?;
        add(0, Access::Read, 2)?;
        add(2, Access::Update, 2)?;
        assert!(matches!(add(1, Access::Read, 1), Err(Error::InvalidArgument(_))));
        assert_eq!(buffer.to_vec()?, [1, 11, 202]);
        Ok(())
    }
}
