//! What the arrays of one queue keep from read to read.
//!
//! Plans hold their queue, so the queue cannot hold them. They last as long as any of its arrays.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use crate::plan::programs::Programs;
use crate::primitives::evaluation;
use crate::runtime::memory::region::Region;
use crate::runtime::queue::Queue;
use crate::types::error::Result;
use crate::types::lock::lock;

/// Past this many, the oldest plan goes. Its programs stay in the context's cache for longer.
const MAX_PLANS: usize = 128;

pub struct Plans {
    pub queue: Queue,
    /// What writes elements to memory.
    pub evaluation: Programs,
    /// Each is an `Entry`.
    made: Mutex<Vec<Box<dyn Any + Send + Sync>>>,
    /// Cells of one `u32` that are known to hold 0.
    clear_cells: Mutex<Vec<Region>>,
}

type Entry<K, P> = (K, Arc<P>);

impl Plans {
    pub fn of(queue: &Queue) -> Arc<Self> {
        static ALL: Mutex<Vec<Weak<Plans>>> = Mutex::new(Vec::new());
        let mut all = lock(&ALL);
        all.retain(|plans| plans.strong_count() > 0);
        // These outlast the lock, since dropping a queue's last handle waits.
        let open = Vec::from_iter(all.iter().filter_map(Weak::upgrade));
        let plans = open.iter().find(|plans| plans.queue.is(queue)).cloned().unwrap_or_else(|| {
            let (made, clear_cells) = Default::default();
            let evaluation = evaluation::plan(queue);
            let plans = Arc::new(Self { queue: queue.clone(), evaluation, made, clear_cells });
            all.push(Arc::downgrade(&plans));
            plans
        });
        drop(all);
        plans
    }

    /// The plan of this type that was made for an equal `key`, or else a new one.
    pub fn get<K, P>(&self, key: K, make: impl FnOnce(&Queue) -> Result<P>) -> Result<Arc<P>>
    where
        K: PartialEq + Send + Sync + 'static,
        P: Send + Sync + 'static,
    {
        let known = (lock(&self.made).iter().filter_map(|entry| entry.downcast_ref()))
            .find_map(|(its, plan): &Entry<K, P>| (*its == key).then(|| plan.clone()));
        if let Some(plan) = known {
            return Ok(plan);
        }
        let (plan, mut made) = (Arc::new(make(&self.queue)?), lock(&self.made));
        if made.len() == MAX_PLANS {
            made.remove(0);
        }
        made.push(Box::new((key, plan.clone())));
        Ok(plan)
    }

    /// One `u32` that holds 0. [Give it back](Self::give_back) if it still does.
    pub fn clear_cell(&self) -> Result<Region> {
        let kept = lock(&self.clear_cells).pop();
        kept.map_or_else(|| Ok(self.queue.zeros::<u32>(1)?.region), Ok)
    }

    pub fn give_back(&self, cell: Region) {
        lock(&self.clear_cells).push(cell);
    }

    /// `len` elements of no size, which give a length to a source without columns.
    pub fn placeholder(&self, len: usize) -> Result<Region> {
        let cell = self.get((), |queue| Ok(queue.zeros::<u64>(1)?.region))?;
        Ok(Region { len, element_bytes: 0, ..Region::clone(&cell) })
    }
}
