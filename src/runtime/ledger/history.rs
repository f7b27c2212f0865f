//! The order of work across queues.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, Mutex};

use crate::runtime::ledger::Ledger;
use crate::runtime::ledger::weak::WeakLedger;
use crate::types::error::Result;
use crate::types::lock::lock;

/// The queues whose commands may be using an allocation.
pub struct History {
    /// The one that wrote last, then those that have read since.
    queues: Mutex<Vec<WeakLedger>>,
    /// If there is just one, the address of its ledger, which spares it the lock; otherwise 0.
    only: AtomicUsize,
}

impl History {
    pub fn new(maker: &Arc<Ledger>) -> Self {
        Self { queues: vec![WeakLedger::of(maker)].into(), only: address(maker).into() }
    }

    /// Orders `reader` after the last write.
    pub fn order_read(&self, reader: &Arc<Ledger>) -> Result<()> {
        if self.only.load(Acquire) == address(reader) {
            return Ok(());
        }
        let mut queues = lock(&self.queues);
        if !queues.iter().any(|queue| queue.is(reader)) {
            follow(reader, &queues[0])?;
            self.only.store(0, Release);
            let earlier = queues.split_off(1);
            queues.extend(earlier.into_iter().filter(|queue| !queue.has_closed()));
            queues.push(WeakLedger::of(reader));
        }
        Ok(())
    }

    /// Orders `writer` after every earlier use. Those are all enqueued by now, since a writer
    /// borrows the buffer exclusively.
    pub fn order_write(&self, writer: &Arc<Ledger>) -> Result<()> {
        if self.only.load(Acquire) == address(writer) {
            return Ok(());
        }
        let mut queues = lock(&self.queues);
        queues
            .iter()
            .filter(|queue| !queue.is(writer))
            .try_for_each(|queue| follow(writer, queue))?;
        self.only.store(address(writer), Release);
        *queues = vec![WeakLedger::of(writer)];
        Ok(())
    }

    /// For an allocation that is being dropped.
    pub fn take(&mut self) -> Vec<WeakLedger> {
        std::mem::take(&mut *lock(&self.queues))
    }
}

/// No other ledger can have it while a [`WeakLedger`] of this one is kept.
fn address(ledger: &Arc<Ledger>) -> usize {
    Arc::as_ptr(ledger).addr()
}

fn follow(later: &Ledger, earlier: &WeakLedger) -> Result<()> {
    earlier.if_open().map_or(Ok(()), |open| later.follow(&open))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::queue::Queue;

    #[test]
    fn a_buffer_neither_keeps_its_readers_open_nor_collects_them() -> Result<()> {
        let buffer = Queue::best()?.upload([1u32])?;
        for _ in 0..20 {
            let reader = Queue::best()?;
            reader.copy(&buffer, &mut [0])?;
            let ledger = WeakLedger::of(reader.ledger());
            drop(reader);
            assert!(ledger.has_closed());
        }
        assert_eq!(lock(&buffer.region.allocation.history.queues).len(), 2);
        Ok(())
    }
}
