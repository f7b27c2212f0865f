//! Device timestamps for each command, when the queue asks for them.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::driver::commands::Event;
use crate::types::error::Result;
use crate::types::lock::lock;

/// What a command did.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum CommandKind {
    /// Moved data from the host to the device.
    Upload,
    /// Ran a kernel.
    Kernel,
    /// Moved data from the device to the host.
    Download,
    /// Copied within the device.
    Copy,
    /// Filled device memory with a value.
    Fill,
}

/// One finished command. Times are read from the device's clock, whose zero is arbitrary.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// What the command did.
    pub kind: CommandKind,
    /// The kernel's name; empty for other commands.
    pub name: String,
    /// When the host enqueued it.
    pub queued: Duration,
    /// When the driver handed it to the device.
    pub submitted: Duration,
    /// When it started.
    pub start: Duration,
    /// When it ended.
    pub end: Duration,
    /// Bytes moved; for a kernel, the size of its inputs plus that of its outputs.
    pub bytes: u64,
    /// Work-items in each of a kernel's work-groups; 0 if the driver chose, and for other commands.
    pub work_group_size: usize,
    /// Bytes of local memory in each of a kernel's work-groups, as the driver reports them, which
    /// PoCL 5 does not; 0 for other commands.
    pub local_memory: u64,
}

impl Timing {
    pub(super) fn pending(kind: CommandKind, bytes: usize) -> Self {
        Self {
            kind,
            name: String::new(),
            queued: Duration::ZERO,
            submitted: Duration::ZERO,
            start: Duration::ZERO,
            end: Duration::ZERO,
            bytes: bytes as u64,
            work_group_size: 0,
            local_memory: 0,
        }
    }

    /// From start to end.
    pub fn duration(&self) -> Duration {
        self.end.saturating_sub(self.start)
    }
}

/// A long transfer has an event for each of its pieces.
#[derive(Default)]
pub struct Recorder(Mutex<Vec<(Timing, Vec<Arc<Event>>)>>);

impl Recorder {
    pub fn record(&self, timing: Timing, events: &[Arc<Event>]) {
        lock(&self.0).push((timing, events.to_vec()));
    }

    /// Waits for the commands since the last call, and returns them, oldest first.
    pub fn take(&self) -> Result<Vec<Timing>> {
        let mut recorded = std::mem::take(&mut *lock(&self.0));
        // A command that failed has no times.
        recorded.retain(|(_, events)| events.iter().all(|event| event.wait().is_ok()));
        let complete = |(timing, events): (Timing, Vec<Arc<Event>>)| {
            let times = events.iter().map(|event| event.times()).collect::<Result<Vec<_>>>()?;
            let all = |moment: usize| times.iter().map(move |times| times[moment]);
            let [queued, submitted, start, end] =
                [all(0).min(), all(1).min(), all(2).min(), all(3).max()]
                    .map(|time| Duration::from_nanos(time.unwrap_or(0)));
            Ok(Timing { queued, submitted, start, end, ..timing })
        };
        recorded.into_iter().map(complete).collect()
    }
}
