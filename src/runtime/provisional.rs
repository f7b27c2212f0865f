//! Results that are kept before it is known whether the driver will fail their commands.

use std::sync::Weak;

use crate::runtime::ledger::Provisional;
use crate::runtime::ledger::spoilage::Access;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::error::Result;

impl Queue {
    /// Whether a command can turn out to have failed, with the queue still usable.
    pub(crate) fn can_fail_late(&self) -> bool {
        self.ledger().asks_for_events()
    }

    /// How many are known to have. What was computed before a change in this may be spoiled.
    pub(crate) fn failed_commands(&self) -> usize {
        self.ledger().failed_commands()
    }

    /// Lets this queue's waits find the faults of `region`, which another queue may have written.
    pub(crate) fn follow(&self, region: &Region) -> Result<()> {
        self.dispatcher().order(region, Access::Read)
    }

    /// Settles `result` at the next wait.
    pub(crate) fn settle_later(&self, result: Weak<dyn Provisional>) {
        self.ledger().settle_later(result, self.allocator().heap.spares.live_bytes());
    }

    /// Call before making another, to bound the memory that unsettled results hold.
    pub(crate) fn settle_if_grown(&self) -> Result<()> {
        self.ledger().settle_if_grown(self.allocator().heap.spares.live_bytes())
    }

    /// Waits, and reports faults as a read of `regions` would.
    pub(crate) fn confirm<'r>(&self, regions: impl Iterator<Item = &'r Region>) -> Result<()> {
        self.ledger().drain()?;
        self.dispatcher().report_faults(regions)
    }
}
