//! A context's built programs, within a bound.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::types::lock::lock;

/// So many programs are kept besides those that are in use or were loaded by hand.
const MAX_IDLE: usize = 128;

/// Each has its own lock, so that threads wait only for the build that they need.
pub type Slot<P> = Arc<Mutex<Option<Arc<P>>>>;

pub struct MemoryCache<P>(Mutex<Entries<P>>);

struct Entries<P> {
    by_key: HashMap<u128, Entry<P>>,
    /// Counts the requests.
    now: u64,
}

struct Entry<P> {
    slot: Slot<P>,
    last_use: u64,
    is_permanent: bool,
}

impl<P> Entry<P> {
    fn is_idle(&self) -> bool {
        // Nobody else has the slot, so its lock is free.
        !self.is_permanent
            && Arc::strong_count(&self.slot) == 1
            && lock(&self.slot).as_ref().is_none_or(|program| Arc::strong_count(program) == 1)
    }
}

impl<P> Default for MemoryCache<P> {
    fn default() -> Self {
        Self(Mutex::new(Entries { by_key: HashMap::new(), now: 0 }))
    }
}

impl<P> MemoryCache<P> {
    /// The place of a program, which is empty until someone builds it.
    pub fn slot(&self, key: u128) -> Slot<P> {
        let mut entries = lock(&self.0);
        entries.now += 1;
        let now = entries.now;
        let new = || Entry { slot: Slot::default(), last_use: now, is_permanent: false };
        let is_new = !entries.by_key.contains_key(&key);
        let entry = entries.by_key.entry(key).or_insert_with(new);
        entry.last_use = now;
        let slot = entry.slot.clone();
        let evicted = if is_new { entries.evict() } else { Vec::new() };
        // Releasing a program may wait for the driver's compiler, so the lock goes first.
        drop((entries, evicted));
        slot
    }

    /// Never evicts this program. Hold its slot meanwhile.
    pub fn make_permanent(&self, key: u128) {
        lock(&self.0).by_key.entry(key).and_modify(|entry| entry.is_permanent = true);
    }
}

impl<P> Entries<P> {
    fn evict(&mut self) -> Vec<Entry<P>> {
        let idle = self.by_key.iter().filter(|(_, entry)| entry.is_idle());
        let mut idle = Vec::from_iter(idle.map(|(key, entry)| (entry.last_use, *key)));
        idle.sort_unstable();
        idle.iter().rev().skip(MAX_IDLE).filter_map(|(_, key)| self.by_key.remove(key)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_least_recently_used_of_the_idle_go() {
        let cache = MemoryCache::default();
        let build = |key| lock(&cache.slot(key)).get_or_insert_with(|| Arc::new(key)).clone();
        let (_in_use, _being_built) = (build(0), cache.slot(1));
        build(2);
        cache.make_permanent(2);
        for key in 4..1000 {
            build(3);
            build(key);
        }
        let mut kept = Vec::from_iter(lock(&cache.0).by_key.keys().copied());
        kept.sort();
        assert_eq!(kept, Vec::from_iter((0..4).chain(1000 - MAX_IDLE as u128..1000)));
    }
}
