//! What went wrong on the device, and who is told of it.

use std::collections::HashSet;
use std::sync::{Arc, Mutex};

use crate::runtime::ledger::call::{Call, Origin};
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

/// So many faults are kept before any is dropped as a repeat.
const KEPT_APART: usize = 64;

/// Held from choosing a fault until it is marked, so that two threads never both report it.
static REPORTING: Mutex<()> = Mutex::new(());

/// One call's bad index, or its command that the driver failed.
pub struct Fault {
    error: Error,
    origin: Origin,
    state: Mutex<State>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum State {
    Unreported,
    /// Another thread's `finish` took it. Its own must still not read the output unwarned.
    ReportedElsewhere,
    Reported,
}

/// A bad index's primitive and problem; `None` for the driver's failures, which come in runs.
type Kind = Option<(&'static str, &'static str)>;

fn kind(error: &Error) -> Kind {
    match *error {
        Error::BadIndex { primitive, problem } => Some((primitive, problem)),
        _ => None,
    }
}

impl Fault {
    fn state(&self) -> State {
        *lock(&self.state)
    }

    pub fn is_reported(&self) -> bool {
        self.state() == State::Reported
    }

    /// A failed command leaves old bytes that look like results, so no read of them succeeds.
    pub fn fails_every_read(&self) -> bool {
        kind(&self.error).is_none()
    }

    /// Faults that agree in this are told to the same threads in the same words.
    pub fn likeness(&self) -> impl Eq + std::hash::Hash + use<> {
        (kind(&self.error), self.origin.running_thread(), self.state())
    }

    fn is_due_to(&self, waiter: &Origin) -> bool {
        self.origin.shares_thread_with(waiter) && self.state() == State::Unreported
    }

    fn fails_read_by(&self, reader: &Origin) -> bool {
        self.fails_every_read()
            || match self.state() {
                State::Unreported => true,
                State::ReportedElsewhere => self.origin.shares_thread_with(reader),
                State::Reported => false,
            }
    }

    /// The error for this fault, which also reports those of `others` that it speaks for.
    fn report(&self, others: &[Arc<Self>], state: impl Fn(&Self) -> State) -> Error {
        let is_covered = |other: &&Arc<Self>| {
            other.origin == self.origin || kind(&other.error) == kind(&self.error)
        };
        others.iter().filter(is_covered).for_each(|other| *lock(&other.state) = state(other));
        Call::note_fault_heard();
        self.error.clone()
    }
}

/// The faults of one queue's commands, oldest first.
#[derive(Default)]
pub struct Faults(Mutex<Raised>);

#[derive(Default)]
struct Raised {
    list: Vec<Arc<Fault>>,
    len_after_pruning: usize,
}

impl Raised {
    fn raise(&mut self, origin: &Origin, error: Error) -> Arc<Fault> {
        let is_same = |known: &&Arc<Fault>| {
            known.origin == *origin && kind(&known.error) == kind(&error) && !known.is_reported()
        };
        if let Some(known) = self.list.iter().rev().take(KEPT_APART).find(is_same) {
            return known.clone();
        }
        if self.list.len() >= KEPT_APART.max(2 * self.len_after_pruning) {
            self.prune();
        }
        let state = Mutex::new(State::Unreported);
        let fault = Arc::new(Fault { error, origin: origin.clone(), state });
        self.list.push(fault.clone());
        fault
    }

    /// Once its output is gone only a wait can report a fault, and that covers all that are alike.
    fn prune(&mut self) {
        let mut seen = HashSet::new();
        self.list.retain(|fault| {
            let has_output = Arc::strong_count(fault) > 1;
            fault.state() == State::Unreported
                && (has_output || fault.origin.is_open() || seen.insert(fault.likeness()))
        });
        self.len_after_pruning = self.list.len();
    }

    fn unreported(&mut self) -> Vec<Arc<Fault>> {
        self.list.retain(|fault| fault.state() == State::Unreported);
        self.list.clone()
    }
}

fn report_first(faults: &[Arc<Fault>]) -> Result<()> {
    faults.first().map_or(Ok(()), |first| Err(first.report(faults, |_| State::Reported)))
}

/// The driver's failures come in runs, so one error tells of all, and a retry starts clean.
fn cover_failures(ours: Vec<Arc<Fault>>, spoiling: Vec<Arc<Fault>>) {
    for fault in ours.into_iter().chain(spoiling).filter(|fault| fault.fails_every_read()) {
        *lock(&fault.state) = State::Reported;
    }
}

impl Faults {
    /// A call has one fault of a kind, however many of its commands meet it.
    pub fn raise(&self, origin: &Origin, error: Error) -> Arc<Fault> {
        lock(&self.0).raise(origin, error)
    }

    /// What a call returns once it has waited: its own fault, or else one of those `spoiling` what
    /// it has read, or else one of its thread's earlier calls.
    pub fn report(&self, mut spoiling: Vec<Arc<Fault>>) -> Result<()> {
        let mut ours = lock(&self.0).unreported();
        if ours.is_empty() && spoiling.is_empty() {
            return Ok(());
        }
        let (caller, _turn) = (Origin::current(), lock(&REPORTING));
        ours.retain(|fault| fault.is_due_to(&caller));
        spoiling.retain(|fault| fault.fails_read_by(&caller));
        let own = Vec::from_iter(ours.iter().filter(|f| f.origin == caller).cloned());
        let outcome = [&own, &spoiling, &ours].into_iter().try_for_each(|some| report_first(some));
        if outcome.as_ref().is_err_and(|error| kind(error).is_none()) {
            cover_failures(ours, spoiling);
        }
        outcome
    }

    /// Reports a fault of any thread, but none that a call which is still waiting will return.
    pub fn report_leftover(&self) -> Result<()> {
        let mut left = lock(&self.0).unreported();
        if left.is_empty() {
            return Ok(());
        }
        let (caller, _turn) = (Origin::current(), lock(&REPORTING));
        let is_ours = |fault: &Fault| fault.origin.shares_thread_with(&caller);
        left.retain(|fault| is_ours(fault) || !fault.origin.is_open());
        left.retain(|fault| fault.state() == State::Unreported);
        let first = left.iter().find(|fault| is_ours(fault)).or(left.first());
        let state =
            |fault: &Fault| if is_ours(fault) { State::Reported } else { State::ReportedElsewhere };
        first.map_or(Ok(()), |first| Err(first.report(&left, state)))
    }

    /// A transfer that failed returns its own error. That also tells of the failures which came
    /// with it, on its thread and among those `spoiling` its source.
    pub fn note_failure_reported(&self, spoiling: Vec<Arc<Fault>>) {
        let (caller, mut faults) = (Origin::current(), lock(&self.0).unreported());
        faults.retain(|fault| fault.origin.shares_thread_with(&caller));
        cover_failures(faults, spoiling);
    }
}
