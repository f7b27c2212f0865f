//! The one way by which work reaches a queue, to be ordered, timed and answered for.

use std::sync::Arc;

use crate::driver::commands::{Event, EventSlot};
use crate::driver::fork::check_not_forked;
use crate::driver::program::KernelHandle;
use crate::runtime::command::timing::{CommandKind, Recorder, Timing};
use crate::runtime::command::turns::Turns;
use crate::runtime::command::{Argument, Command};
use crate::runtime::context::Context;
use crate::runtime::ledger::flags::{Flag, Reading};
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::ledger::{Effects, Ledger};
use crate::runtime::memory::allocator::Allocator;
use crate::runtime::memory::region::Region;
use crate::runtime::trace::span;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;
use crate::types::tuning::Family;

/// Enough for most launches, so that their list is allocated once.
const USUAL_REGIONS: usize = 6;

pub struct Dispatcher {
    pub ledger: Arc<Ledger>,
    pub recorder: Option<Recorder>,
    pub turns: Arc<Turns>,
    pub family: Family,
    pub allocator: Arc<Allocator>,
}

impl Dispatcher {
    pub fn context(&self) -> &Context {
        &self.allocator.heap.context
    }

    /// Whether kernels work on host slices in place. The `nvidia` family copies on a CPU too, so
    /// that tests there take the path of a discrete GPU.
    pub fn uses_host_memory(&self) -> bool {
        let Context { device, quirks, .. } = self.context();
        device.info().shares_host_memory
            && !quirks.misjudges_reused_memory
            && self.family != Family::Nvidia
    }

    /// Checks `command`, and enqueues it after other queues' work on its regions. A fault that it
    /// meets belongs to the thread's open call. On an empty grid nothing runs.
    ///
    /// # Safety
    /// On this grid, the kernel must keep to its regions and to what each allows.
    pub unsafe fn submit(&self, command: &Command) -> Result<()> {
        let Command { entry_point, grid, .. } = command;
        command.check_overlap()?;
        if !self.context().quirks.judges_argument_size {
            command.check_argument_size(self.context().device.info())?;
        }
        self.ledger.keep_pace()?;
        let mut uses = Vec::with_capacity(USUAL_REGIONS);
        for region in command.regions() {
            self.order(region, region.access)?;
            uses.push(region.used_to(region.access));
        }
        let mut handle = lock(&entry_point.handle);
        let mut flags = self.set_arguments(&mut handle, &command.arguments)?;
        let watch = (command.watched && !flags.is_empty()).then(|| flags.remove(0));
        if grid.is_empty() {
            return Ok(());
        }
        span!(
            TRACE,
            "launch",
            kernel = entry_point.name,
            family = %self.family,
            work_items = grid.size.iter().product::<usize>(),
            work_group_size = grid.work_group_size()
        );
        let describe = || Timing {
            name: entry_point.name.clone(),
            work_group_size: grid.work_group_size(),
            local_memory: command.local_memory(),
            ..Timing::pending(CommandKind::Kernel, command.data_bytes)
        };
        let launch = || {
            // SAFETY: the arguments are the command's, and the caller vouches for the kernel.
            let event = self.observe(describe, |slot| unsafe {
                self.ledger.commands.launch(&mut handle, grid, slot)
            })?;
            self.ledger.enter(Effects { uses, flags }, event);
            self.start_work()
        };
        match self.context().quirks.miscounts_overlapping_launches {
            true => self.turns.take(&entry_point.name, &self.ledger, launch)?,
            false => launch()?,
        }
        drop(handle);
        watch.map_or(Ok(()), |watch| self.check_loops(watch))
    }

    /// Has the device start on what is enqueued, which nobody may wait for until much later.
    #[inline]
    pub(super) fn start_work(&self) -> Result<()> {
        if self.context().quirks.waits_for_flush { self.ledger.commands.flush() } else { Ok(()) }
    }

    /// Waits at once, since the call's next kernel would index by what this one left unfinished.
    fn check_loops(&self, watch: Flag) -> Result<()> {
        let reading = Reading::take([&watch].into_iter(), &self.ledger.commands, true);
        watch.outcome(&reading).map_err(|error| match error {
            Error::BadIndex { primitive, .. } => Error::Unsupported(format!(
                "{primitive}: this call needs more loop turns in one work-item than the 65,535 \
                 that {} allows, and its output is invalid; use less data or another device",
                self.context().device.info().name
            )),
            error => error,
        })
    }

    /// Returns the flags that it has lent to the launch.
    fn set_arguments(
        &self,
        handle: &mut KernelHandle,
        arguments: &[Argument],
    ) -> Result<Vec<Flag>> {
        let mut flags = Vec::new();
        for (place, argument) in arguments.iter().enumerate() {
            let index = (place + flags.len()) as u32;
            match argument {
                Argument::Word(word) => handle.set_word(index, *word)?,
                Argument::Bytes(bytes) => handle.set_bytes(index, bytes)?,
                Argument::Local(bytes) => handle.set_local(index, *bytes)?,
                Argument::Null => handle.set_memory(index, None)?,
                Argument::Allocation(region) => {
                    handle.set_memory(index, Some(region.address().0))?
                }
                Argument::SubBuffer(part) => handle.set_memory(index, Some(&part.1))?,
                Argument::Flag { primitive, problem } => {
                    let flag = self.ledger.lend_flag(self.context(), primitive, problem)?;
                    handle.set_memory(index, Some(flag.mem()))?;
                    handle.set_bytes(index + 1, &flag.code().to_ne_bytes())?;
                    flags.push(flag);
                }
            }
        }
        Ok(flags)
    }

    /// Holds this queue back until it may use `region` in that way.
    #[inline]
    pub fn order(&self, region: &Region, access: Access) -> Result<()> {
        self.allocator.check_reach(region)?;
        match access {
            Access::Read => region.allocation.history.order_read(&self.ledger),
            _ => region.allocation.history.order_write(&self.ledger),
        }
    }

    /// Enqueues a command with an event, if the ledger or the timings need one.
    pub(super) fn observe(
        &self,
        describe: impl FnOnce() -> Timing,
        enqueue: impl FnOnce(EventSlot) -> Result<()>,
    ) -> Result<Option<Arc<Event>>> {
        let (mut event, is_timed) = (None, self.recorder.is_some());
        enqueue((is_timed || self.ledger.asks_for_events()).then_some(&mut event))?;
        let event = event.map(Arc::new);
        self.record(describe, event.as_slice());
        Ok(event)
    }

    pub(super) fn record(&self, describe: impl FnOnce() -> Timing, events: &[Arc<Event>]) {
        if let Some(recorder) = self.recorder.as_ref().filter(|_| !events.is_empty()) {
            recorder.record(describe(), events);
        }
    }

    /// Runs `fetch`, which waits for the queue and brings `region` to the host. Faults of earlier
    /// commands are then known, and left for the caller to [report](Self::report_faults).
    pub fn receive(&self, region: &Region, fetch: impl FnOnce() -> Result<()>) -> Result<()> {
        check_not_forked()?;
        let note_failure = |_: &_| self.ledger.faults.note_failure_reported(region.faults());
        match region.bytes() {
            0 => self.ledger.find_faults(),
            _ => self.ledger.wait_by(fetch).inspect_err(note_failure),
        }
    }

    /// What a call returns once it has waited, and brought `read` to the host.
    pub fn report_faults<'r>(&self, read: impl IntoIterator<Item = &'r Region>) -> Result<()> {
        self.ledger.faults.report(read.into_iter().flat_map(Region::faults).collect())
    }

    /// Waits for every command so far, and reports a fault of this thread's.
    pub fn wait(&self) -> Result<()> {
        self.ledger.drain()?;
        self.report_faults([])
    }
}
