//! Moving and filling data without kernels. OpenCL refuses empty commands, so none is sent.

use crate::driver::commands::{CommandQueue, EventSlot};
use crate::driver::quirks::FILL_REACH;
use crate::runtime::command::dispatcher::Dispatcher;
use crate::runtime::command::timing::{CommandKind, Timing};
use crate::runtime::ledger::Effects;
use crate::runtime::ledger::spoilage::{Access, Use};
use crate::runtime::memory::region::Region;
use crate::runtime::memory::ring::{self, Lanes};
use crate::runtime::memory::scratch::Scratch;
use crate::types::element::Element;
use crate::types::error::Result;

/// The largest pattern that OpenCL fills with; its size must also be a power of two.
const MAX_PATTERN_BYTES: usize = 128;

impl Dispatcher {
    /// Enqueues a copy or a fill.
    fn transfer(
        &self,
        kind: CommandKind,
        bytes: usize,
        uses: impl Into<Vec<Use>>,
        enqueue: impl FnOnce(EventSlot) -> Result<()>,
    ) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        self.ledger.keep_pace()?;
        let event = self.observe(|| Timing::pending(kind, bytes), enqueue)?;
        self.ledger.enter(Effects { uses: uses.into(), flags: Vec::new() }, event);
        self.start_work()
    }

    pub fn write<T: Element>(&self, to: &Region, from: &[T]) -> Result<()> {
        self.write_on(&self.ledger.commands, to, bytemuck::cast_slice(from))
    }

    pub fn write_on(&self, commands: &CommandQueue, to: &Region, from: &[u8]) -> Result<()> {
        self.order(to, Access::Overwrite)?;
        if from.is_empty() {
            return Ok(());
        }
        self.ledger.keep_pace()?;
        let describe = || Timing::pending(CommandKind::Upload, from.len());
        let event = match self.lanes_for(from) {
            Some(lanes) => {
                self.record(describe, &lanes.upload(commands, from, to.address())?);
                None
            }
            None => {
                let (mem, offset) = to.address();
                self.observe(describe, |slot| commands.write(mem, offset, from, slot))?
            }
        };
        // A blocking write may return before it has run, and then the ledger must follow it up.
        let has_run = event.as_ref().map_or(Ok(true), |event| event.is_complete())?;
        let effects = Effects { uses: vec![to.used_to(Access::Overwrite)], flags: Vec::new() };
        self.ledger.enter(effects, event.filter(|_| !has_run));
        self.restate(commands, to)
    }

    /// After a transfer into the middle of a buffer, writes it whole, if the driver would otherwise
    /// forget that any of it is initialised.
    fn restate(&self, commands: &CommandQueue, written: &Region) -> Result<()> {
        if !self.context().quirks.misjudges_reused_memory || written.offset == 0 {
            return Ok(());
        }
        let (mem, mut whole) = (&written.allocation.mem, vec![0; written.allocation.bytes]);
        commands.read(mem, 0, &mut whole, None)?;
        commands.write(mem, 0, &whole, None)
    }

    /// Waits, and reports faults.
    pub fn read<T: Element>(&self, from: &Region, to: &mut [T]) -> Result<()> {
        self.download(from, bytemuck::cast_slice_mut(to))?;
        self.report_faults([from])
    }

    /// Waits, and leaves the faults of earlier commands for the caller to report.
    pub fn download(&self, from: &Region, to: &mut [u8]) -> Result<()> {
        self.order(from, Access::Read)?;
        let (commands, (mem, offset), len) = (&self.ledger.commands, from.address(), to.len());
        let describe = || Timing::pending(CommandKind::Download, len);
        self.receive(from, || {
            if let Some(lanes) = self.lanes_for(to) {
                self.record(describe, &lanes.download(commands, from.address(), to)?);
                return Ok(());
            }
            let event = self.observe(describe, |slot| match &from.allocation.window {
                // SAFETY: only a result cell has a window, and its queue lends it to one call.
                Some(window) => unsafe { window.read(commands, offset, to) },
                None => commands.read(mem, offset, to, slot),
            })?;
            event.map_or(Ok(()), |event| event.wait())
        })
    }

    /// A share of the ring, if that is the quickest way for `host` to travel.
    fn lanes_for(&self, host: &[u8]) -> Option<Lanes<'_>> {
        let heap = &self.allocator.heap;
        if host.len() < ring::MIN_BYTES || self.uses_host_memory() || heap.is_pinned(host) {
            return None;
        }
        heap.ring.lanes(&heap.context, host.len())
    }

    /// Copies as many bytes as `to` has.
    pub fn copy(&self, from: &Region, to: &Region) -> Result<()> {
        self.order(from, Access::Read)?;
        self.order(to, Access::Overwrite)?;
        let read = Region { len: to.bytes() / from.element_bytes.max(1), ..from.clone() };
        let uses = [read.used_to(Access::Read), to.used_to(Access::Overwrite)];
        self.transfer(CommandKind::Copy, to.bytes(), uses, |slot| {
            self.ledger.commands.copy(from.address(), to.address(), to.bytes(), slot)
        })?;
        self.restate(&self.ledger.commands, to)
    }

    /// Sets every element to `value`, given as one element's bytes.
    pub fn fill(&self, region: &Region, value: &[u8]) -> Result<()> {
        self.order(region, Access::Overwrite)?;
        if self.context().quirks.overlooks_fills {
            return self.write(region, &value.repeat(region.bytes() / value.len().max(1)));
        }
        let repeats_every = |period: usize| {
            value.len().is_multiple_of(period)
                && value.chunks(period).all(|c| c == &value[..period])
        };
        let mut periods = (0..=MAX_PATTERN_BYTES.ilog2()).map(|bits| 1 << bits);
        let period = periods.find(|&period| repeats_every(period));
        if let Some(period) = period
            && region.address().1 + region.bytes() <= FILL_REACH
        {
            let ((mem, offset), most) = (region.address(), self.context().quirks.max_fill_bytes);
            return (0..region.bytes()).step_by(most).try_for_each(|start| {
                let len = most.min(region.bytes() - start);
                self.transfer(CommandKind::Fill, len, [region.used_to(Access::Overwrite)], |slot| {
                    let (to, quirks) = ((mem, offset + start), self.context().quirks);
                    self.ledger.commands.fill(to, len, &value[..period], quirks, slot)
                })
            });
        }
        // Otherwise the first element is set, then doubled until it covers the region.
        let mut filled = region.len.min(1);
        let seed = Scratch::new(&self.allocator, filled, region.element_bytes)?;
        match period {
            Some(_) => self.fill(&seed, value)?,
            None => self.fill_in_pieces(&seed, value)?,
        }
        self.copy(&seed, &region.part(0, filled))?;
        while filled < region.len {
            let more = filled.min(region.len - filled);
            self.copy(region, &region.part(filled, more))?;
            filled += more;
        }
        Ok(())
    }

    /// Sets scratch of one element. An upload would have to wait for the queue; a fill takes its
    /// pattern along. The pieces never grow, so each starts at a multiple of its size.
    fn fill_in_pieces(&self, seed: &Region, value: &[u8]) -> Result<()> {
        let bytes = Region { len: seed.bytes(), element_bytes: 1, ..seed.clone() };
        let mut start = 0;
        while start < bytes.len {
            let len = MAX_PATTERN_BYTES.min(1 << (bytes.len - start).ilog2());
            self.fill(&bytes.part(start, len), &value[start..start + len])?;
            start += len;
        }
        Ok(())
    }
}
