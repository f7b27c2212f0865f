//! Which bytes a fault has made invalid, and how commands carry that on.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use crate::runtime::ledger::call::Origin;
use crate::runtime::ledger::fault::Fault;
use crate::types::lock::lock;

/// Past this many in one buffer, marks of faults that are alike merge into one that spans them.
const MAX_MARKS: usize = 64;

/// What a command may do with a region.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    /// Read and write.
    Update,
    /// Write, so that nothing from before its call shows through.
    Overwrite,
}

/// The invalid parts of an allocation.
#[derive(Default)]
pub struct Spoilage {
    /// Spares sound data the lock.
    has_marks: AtomicBool,
    marks: Mutex<Vec<Mark>>,
    lives: AtomicU64,
}

#[derive(Clone)]
struct Mark {
    life: u64,
    bytes: Range<usize>,
    fault: Arc<Fault>,
    /// The call that wrote the bytes, which may be later than the fault's.
    writer: Origin,
}

impl Mark {
    fn touches(&self, bytes: &Range<usize>) -> bool {
        self.bytes.start.max(bytes.start) < self.bytes.end.min(bytes.end)
    }

    /// Whether it still counts for a command of `call`. Writing over a reported fault is a retry.
    fn holds_for(&self, access: Access, call: &Origin) -> bool {
        self.writer == *call
            || match access {
                Access::Read => !self.fault.is_reported() || self.fault.fails_every_read(),
                Access::Update => !self.fault.is_reported(),
                Access::Overwrite => false,
            }
    }
}

impl Spoilage {
    /// For the allocation's only holder.
    pub fn next_life(&self) -> u64 {
        let life = self.lives.load(Relaxed) + 1;
        self.lives.store(life, Relaxed);
        life
    }

    /// Those that have spoiled `bytes`, by the commands that are retired so far.
    pub fn faults(&self, life: u64, bytes: &Range<usize>) -> Vec<Arc<Fault>> {
        self.faults_in(life, bytes, |_| true)
    }

    fn faults_in(
        &self,
        life: u64,
        bytes: &Range<usize>,
        holds: impl Fn(&Mark) -> bool,
    ) -> Vec<Arc<Fault>> {
        if !self.has_marks.load(Relaxed) {
            return Vec::new();
        }
        let marks = lock(&self.marks);
        let found =
            marks.iter().filter(|mark| mark.life == life && mark.touches(bytes) && holds(mark));
        found.map(|mark| mark.fault.clone()).collect()
    }

    /// Makes `faults` the only ones in `bytes`.
    fn replace(&self, life: u64, bytes: &Range<usize>, faults: &[Arc<Fault>], writer: &Origin) {
        if bytes.is_empty() || faults.is_empty() && !self.has_marks.load(Relaxed) {
            return;
        }
        let mut marks = lock(&self.marks);
        let outside = marks.iter().filter(|mark| mark.life == life).flat_map(|mark| {
            let Range { start, end } = mark.bytes;
            let sides = [start..end.min(bytes.start), start.max(bytes.end)..end];
            let sides = sides.into_iter().filter(|side| !side.is_empty());
            sides.map(|bytes| Mark { bytes, ..mark.clone() })
        });
        let inside = faults.iter().map(|fault| Mark {
            life,
            bytes: bytes.clone(),
            fault: fault.clone(),
            writer: writer.clone(),
        });
        *marks = outside.chain(inside).collect();
        if marks.len() > MAX_MARKS {
            *marks = merge_alike(&marks);
        }
        self.has_marks.store(!marks.is_empty(), Relaxed);
    }
}

/// The latest of each sort stands for the rest.
fn merge_alike(marks: &[Mark]) -> Vec<Mark> {
    let mut merged: Vec<Mark> = Vec::new();
    for mark in marks.iter().rev() {
        let likeness = mark.fault.likeness();
        match merged.iter_mut().find(|kept| kept.fault.likeness() == likeness) {
            Some(Mark { bytes, .. }) => {
                *bytes = bytes.start.min(mark.bytes.start)..bytes.end.max(mark.bytes.end);
            }
            None if mark.fault.is_reported() && !mark.fault.fails_every_read() => {}
            None => merged.push(mark.clone()),
        }
    }
    merged.reverse();
    merged
}

/// One argument of a command. This does not keep its memory alive.
#[derive(Clone)]
pub struct Use {
    pub spoilage: Arc<Spoilage>,
    pub life: u64,
    pub bytes: Range<usize>,
    pub access: Access,
}

/// Marks what a command wrote with its own `faults`, and with those of all that it read.
pub fn carry_over(mut faults: Vec<Arc<Fault>>, uses: &[Use], call: &Origin) {
    for Use { spoilage, life, bytes, access } in uses {
        for fault in spoilage.faults_in(*life, bytes, |mark| mark.holds_for(*access, call)) {
            if !faults.iter().any(|known| Arc::ptr_eq(known, &fault)) {
                faults.push(fault);
            }
        }
    }
    for Use { spoilage, life, bytes, .. } in uses.iter().filter(|used| used.access != Access::Read)
    {
        spoilage.replace(*life, bytes, &faults, call);
    }
}
