//! What all queues of one context share.

use std::sync::{Arc, Mutex, Weak};

use crate::driver::fork::check_not_forked;
use crate::driver::platform::ContextHandle;
use crate::runtime::command::turns::Turns;
use crate::runtime::compile::memory_cache::MemoryCache;
use crate::runtime::compile::program::Program;
use crate::runtime::context::Context;
use crate::runtime::device::Device;
use crate::runtime::memory::allocator::Allocators;
use crate::runtime::memory::heap::Heap;
use crate::types::error::Result;
use crate::types::lock::lock;

pub struct Shared {
    pub programs: MemoryCache<Program>,
    pub turns: Arc<Turns>,
    pub allocators: Arc<Allocators>,
    pub heap: Arc<Heap>,
}

impl Shared {
    /// For the device's own context, which stays open: opening is slow on GPUs.
    pub fn of(device: &Device) -> Result<Arc<Self>> {
        // A lock for each device, so that several can open at once.
        type Place = Arc<Mutex<Option<Arc<Shared>>>>;
        static PLACES: Mutex<Vec<(Device, Place)>> = Mutex::new(Vec::new());
        check_not_forked()?;
        let place = {
            let mut places = lock(&PLACES);
            let known = places.iter().position(|(known, _)| known == device);
            let index = known.unwrap_or_else(|| {
                places.push((device.clone(), Place::default()));
                places.len() - 1
            });
            places[index].1.clone()
        };
        let mut place = lock(&place);
        match &*place {
            Some(shared) => Ok(shared.clone()),
            None => Ok(place.insert(Self::new(device, device.id().create_context()?)).clone()),
        }
    }

    pub fn new(device: &Device, handle: ContextHandle) -> Arc<Self> {
        let heap = Arc::new(Heap::new(Context::new(device, handle)));
        let (programs, turns, allocators) = Default::default();
        Arc::new(Self { programs, turns, allocators, heap })
    }

    /// The first that was registered for this OpenCL context and device, so that the queues which
    /// other code hands over share their buffers.
    pub fn register(self: &Arc<Self>) -> Arc<Self> {
        static KNOWN: Mutex<Vec<Weak<Shared>>> = Mutex::new(Vec::new());
        let (mut known, ours) = (lock(&KNOWN), &self.heap.context);
        known.retain(|other| other.strong_count() > 0);
        let is_same = |other: &Arc<Self>| {
            other.heap.context.handle == ours.handle && other.heap.context.device == ours.device
        };
        known.iter().filter_map(Weak::upgrade).find(is_same).unwrap_or_else(|| {
            known.push(Arc::downgrade(self));
            self.clone()
        })
    }
}
