//! Holding on to the events of failed commands, which PoCL uses for a moment after it releases them.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use ocl::ffi;

use crate::driver::handle::Handle;
use crate::types::lock::lock;

/// Nothing tells when the driver has done, but it has only a few pointers left to follow.
const GRACE: Duration = Duration::from_secs(10);

/// Set for the process by the first context whose driver needs it: an event does not know its own.
static IS_NEEDED: AtomicBool = AtomicBool::new(false);
static HELD: Mutex<VecDeque<(Instant, Handle)>> = Mutex::new(VecDeque::new());

pub fn hold_from_now_on() {
    IS_NEEDED.store(true, Relaxed);
}

/// Holds `event`, and lets go of those that failed long ago.
pub(super) fn hold(event: &Handle) {
    if !IS_NEEDED.load(Relaxed) {
        return;
    }
    // SAFETY: the handle is that of a live event.
    let copy = unsafe {
        Handle::retain("clRetainEvent", event.raw, ffi::clRetainEvent, ffi::clReleaseEvent)
    };
    let mut held = lock(&HELD);
    while held.front().is_some_and(|(failed, _)| failed.elapsed() > GRACE) {
        held.pop_front();
    }
    held.extend(copy.map(|copy| (Instant::now(), copy)));
}
