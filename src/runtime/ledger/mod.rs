//! A queue's commands from their enqueue until the host has learned how they went.
//!
//! A command is *retired* after a wait, in the queue's order: its event and flags become faults,
//! and faults pass from what it read to what it wrote. Sound commands thus cost the device nothing.

pub mod call;
pub mod fault;
pub mod flags;
pub mod history;
pub mod spoilage;
pub mod weak;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use crate::driver::commands::{CommandQueue, Event};
use crate::driver::fork::check_not_forked;
use crate::runtime::context::Context;
use crate::runtime::ledger::call::Origin;
use crate::runtime::ledger::fault::Faults;
use crate::runtime::ledger::flags::{FaultFlags, Flag, Reading};
use crate::runtime::ledger::spoilage::Use;
use crate::types::error::Result;
use crate::types::lock::lock;

/// The host waits when it has enqueued this many since it last did. The driver keeps a record of
/// each, and so does the ledger. A wait idles the device for a few launches' time.
const MAX_COMMANDS_AHEAD: u64 = 1024;
// A launch takes up to three flags, and one full ledger may be retired while the next fills.
const _: () = assert!(flags::PLACES as u64 >= 2 * 3 * MAX_COMMANDS_AHEAD);
/// It also waits when those commands may be keeping more than this from being freed or reused.
const MAX_RELEASED_BYTES: u64 = 32 << 20;

/// What a launch or transfer touches, and the flags that it may raise.
pub struct Effects {
    pub uses: Vec<Use>,
    pub flags: Vec<Flag>,
}

/// A result that keeps the means to be made again, until it is known to be sound.
pub trait Provisional: Send + Sync {
    /// Called once its commands are retired.
    fn settle(&self);
}

pub struct Ledger {
    pub commands: Arc<CommandQueue>,
    pub faults: Faults,
    flags: OnceLock<Arc<FaultFlags>>,
    asks_for_events: AtomicBool,
    failed_commands: AtomicUsize,
    /// Never held while waiting, so that a thread which waits holds up no enqueue.
    pending: Mutex<Pending>,
    /// The commands that are being retired, by one thread at a time.
    retiring: Mutex<Vec<Enqueued>>,
}

/// A moment in the life of a queue.
#[derive(Clone, Copy, Default)]
pub struct Position {
    entries: u64,
    released_bytes: u64,
}

#[derive(Default)]
struct Pending {
    entries: VecDeque<Entry>,
    now: Position,
    last_wait: Position,
    awaited: VecDeque<Awaited>,
}

struct Awaited {
    result: Weak<dyn Provisional>,
    /// The queue's entries, and the bytes of the device's buffers, once it was enqueued.
    entries: u64,
    live_bytes: usize,
}

enum Entry {
    Command(Enqueued),
    /// What follows uses data of another queue, which must first be retired this far.
    After(Weak<Ledger>, Position),
}

struct Enqueued {
    effects: Effects,
    origin: Origin,
    event: Option<Arc<Event>>,
}

impl Pending {
    fn push(&mut self, entry: Entry) {
        self.entries.push_back(entry);
        self.now.entries += 1;
    }

    fn retired(&self) -> u64 {
        self.now.entries - self.entries.len() as u64
    }
}

impl Ledger {
    pub fn new(commands: Arc<CommandQueue>, asks_for_events: bool) -> Self {
        Self {
            commands,
            faults: Faults::default(),
            flags: OnceLock::new(),
            asks_for_events: asks_for_events.into(),
            failed_commands: AtomicUsize::new(0),
            pending: Mutex::default(),
            retiring: Mutex::default(),
        }
    }

    /// Whether each command needs an event, for its failure to be known.
    pub fn asks_for_events(&self) -> bool {
        self.asks_for_events.load(Relaxed)
    }

    /// Other code can cancel the commands of a queue that it shares, which only events show.
    pub fn note_sharing(&self) {
        self.asks_for_events.store(true, Relaxed);
    }

    pub fn failed_commands(&self) -> usize {
        self.failed_commands.load(Relaxed)
    }

    pub fn lend_flag(
        &self,
        context: &Context,
        primitive: &'static str,
        problem: &'static str,
    ) -> Result<Flag> {
        if let Some(flags) = self.flags.get() {
            return flags.lend(primitive, problem);
        }
        let new = Arc::new(FaultFlags::new(context)?);
        self.flags.get_or_init(|| new).lend(primitive, problem)
    }

    /// Call once the driver has the command, so that a wait covers all that came before it here.
    pub fn enter(&self, effects: Effects, event: Option<Arc<Event>>) {
        let enqueued = Enqueued { effects, origin: Origin::current(), event };
        lock(&self.pending).push(Entry::Command(enqueued));
    }

    /// Holds later commands back until those now on `other` have run, and lets their faults in.
    pub fn follow(&self, other: &Arc<Self>) -> Result<()> {
        let position = other.position()?;
        self.commands.wait_for(&other.commands)?;
        lock(&self.pending).push(Entry::After(Arc::downgrade(other), position));
        Ok(())
    }

    pub fn position(&self) -> Result<Position> {
        check_not_forked()?;
        Ok(lock(&self.pending).now)
    }

    pub fn has_waited_since(&self, position: Position) -> bool {
        lock(&self.pending).last_wait.entries >= position.entries
    }

    pub fn note_release(&self, bytes: usize) {
        let mut pending = lock(&self.pending);
        if pending.now.entries > pending.last_wait.entries {
            pending.now.released_bytes += bytes as u64;
        }
    }

    /// Waits if the host is too far ahead of the device. Hold no lock that other queues need.
    pub fn keep_pace(&self) -> Result<()> {
        check_not_forked()?;
        let Pending { now, last_wait, .. } = *lock(&self.pending);
        let is_far_ahead = now.entries - last_wait.entries >= MAX_COMMANDS_AHEAD
            || now.released_bytes - last_wait.released_bytes > MAX_RELEASED_BYTES;
        if is_far_ahead { self.drain() } else { Ok(()) }
    }

    /// Settles `result` once every command so far is retired.
    pub fn settle_later(&self, result: Weak<dyn Provisional>, live_bytes: usize) {
        let mut pending = lock(&self.pending);
        let entries = pending.now.entries;
        pending.awaited.push_back(Awaited { result, entries, live_bytes });
    }

    /// Waits if the device's buffers have grown too much while results were left unsettled.
    pub fn settle_if_grown(&self, live_bytes: usize) -> Result<()> {
        check_not_forked()?;
        let mut pending = lock(&self.pending);
        while pending.awaited.front().is_some_and(|oldest| oldest.result.strong_count() == 0) {
            pending.awaited.pop_front();
        }
        let before = pending.awaited.front().map_or(live_bytes, |oldest| oldest.live_bytes);
        drop(pending);
        let has_grown = live_bytes.saturating_sub(before) as u64 > MAX_RELEASED_BYTES;
        if has_grown { self.drain() } else { Ok(()) }
    }

    /// Waits for every command so far, and retires them.
    pub fn drain(&self) -> Result<()> {
        self.wait_by(|| self.commands.finish())
    }

    /// Retires every command so far, which `wait` must outlast.
    pub fn wait_by(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let position = self.position()?;
        // Retiring, and above all a read of flags, costs less behind a running kernel than on a
        // queue that has gone idle. Events alone would only make it wait twice.
        let retires_first =
            !self.asks_for_events() || self.flags.get().is_some_and(|flags| flags.are_in_use());
        if retires_first {
            self.retire(position);
        }
        let outcome = wait();
        if !retires_first {
            self.retire(position);
        }
        outcome?;
        let last_wait = &mut lock(&self.pending).last_wait;
        last_wait.entries = last_wait.entries.max(position.entries);
        last_wait.released_bytes = last_wait.released_bytes.max(position.released_bytes);
        Ok(())
    }

    /// Retires every command so far, and waits only for those that can have a fault.
    pub fn find_faults(&self) -> Result<()> {
        self.position().map(|position| self.retire(position))
    }

    fn retire(&self, end: Position) {
        // No lock is held meanwhile, since that queue may be following this one too.
        while let Some((index, other, its_end)) = self.retire_own(end) {
            // A queue retires all its commands before its ledger goes.
            other.upgrade().inspect(|other| other.retire(its_end));
            let mut pending = lock(&self.pending);
            if pending.retired() == index {
                pending.entries.pop_front();
            }
        }
    }

    /// Stops at an [`Entry::After`], and returns it with its index.
    fn retire_own(&self, end: Position) -> Option<(u64, Weak<Self>, Position)> {
        let (mut batch, mut pending) = (lock(&self.retiring), lock(&self.pending));
        let mut stop = None;
        while stop.is_none() && pending.retired() < end.entries {
            if let Some(Entry::After(other, its_end)) = pending.entries.front() {
                stop = Some((pending.retired(), other.clone(), *its_end));
            } else if let Some(Entry::Command(enqueued)) = pending.entries.pop_front() {
                batch.push(enqueued);
            }
        }
        let over = pending.awaited.partition_point(|one| one.entries <= pending.retired());
        let results = Vec::from_iter(pending.awaited.drain(..over).map(|one| one.result));
        drop(pending);
        let flags = batch.iter().flat_map(|enqueued| &enqueued.effects.flags);
        let reading = Reading::take(flags, &self.commands, self.asks_for_events());
        for Enqueued { effects: Effects { uses, flags }, origin, event } in batch.drain(..) {
            let failure = event.and_then(|event| event.wait().err());
            if failure.is_some() {
                self.failed_commands.fetch_add(1, Relaxed);
            }
            let flagged = flags.into_iter().filter_map(|flag| flag.outcome(&reading).err());
            let errors = failure.into_iter().chain(flagged);
            let faults = errors.map(|error| self.faults.raise(&origin, error));
            spoilage::carry_over(faults.collect(), &uses, &origin);
        }
        // What a result lets go of may be a queue's last handle, which retires its commands.
        drop(batch);
        results.iter().filter_map(Weak::upgrade).for_each(|result| result.settle());
        stop
    }
}
