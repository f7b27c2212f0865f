//! The flags that kernels raise when they meet a bad index: see `cl/lib/fault.cl`.
//!
//! Each launch has flags of its own, all in one buffer, so that one read serves many launches. A
//! flag is raised when it holds its code. It then gets a new code, and so is never cleared.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex};

use crate::driver::commands::CommandQueue;
use crate::driver::fork;
use crate::driver::host_cell::Window;
use crate::driver::mem::Mem;
use crate::runtime::context::Context;
use crate::types::error::{Error, Result};
use crate::types::lock::lock;

pub const BAD_INDEX: &str = "an index was out of range";

/// How many flags a queue has.
pub const PLACES: u16 = 1 << 14;
const FLAG_BYTES: usize = size_of::<u32>();

pub struct FaultFlags {
    mem: Mem,
    /// Where the host reads them without a command, if it can.
    window: Option<Window>,
    places: Mutex<Places>,
}

#[derive(Default)]
struct Places {
    ever_lent: u16,
    /// Places and their generations. The lowest goes first, which keeps reads short.
    returned: BinaryHeap<Reverse<(u16, u16)>>,
}

/// A flag on loan to one launch.
pub struct Flag {
    flags: Arc<FaultFlags>,
    place: u16,
    generation: u16,
    primitive: &'static str,
    problem: &'static str,
}

/// What some neighbouring flags held when they were read.
#[derive(Default)]
pub struct Reading {
    first_place: usize,
    codes: Vec<u32>,
}

impl FaultFlags {
    pub fn new(context: &Context) -> Result<Self> {
        let (bytes, places) = (usize::from(PLACES) * FLAG_BYTES, Mutex::default());
        if let Some(extension) = context.host_memory {
            let mem = extension.allocate(&context.handle, bytes)?;
            // It leaves zeros, and a 1 that is no code of its place.
            let window = Window::open(&mem, &context.mapping_queue()?, bytes, context.quirks);
            if window.is_some() {
                return Ok(Self { mem, window, places });
            }
        }
        Ok(Self { mem: Mem::holding(&context.handle, &vec![0; bytes])?, window: None, places })
    }

    pub fn lend(self: &Arc<Self>, primitive: &'static str, problem: &'static str) -> Result<Flag> {
        let mut places = lock(&self.places);
        let (place, generation) = match places.returned.pop() {
            Some(Reverse(returned)) => returned,
            None if places.ever_lent < PLACES => {
                places.ever_lent += 1;
                (places.ever_lent - 1, 1)
            }
            None => {
                let problem = "too many threads are launching on one queue; open more queues";
                return Err(Error::Unsupported(problem.into()));
            }
        };
        Ok(Flag { flags: self.clone(), place, generation, primitive, problem })
    }

    pub fn are_in_use(&self) -> bool {
        let places = lock(&self.places);
        places.returned.len() < usize::from(places.ever_lent)
    }
}

impl Flag {
    pub fn mem(&self) -> &Mem {
        &self.flags.mem
    }

    pub fn code(&self) -> u32 {
        u32::from(self.generation) << 16 | u32::from(self.place)
    }

    /// Returns the flag, and says what its launch met.
    pub fn outcome(mut self, reading: &Result<Reading>) -> Result<()> {
        let error = match reading {
            Ok(Reading { first_place, codes }) => {
                if codes[usize::from(self.place) - first_place] != self.code() {
                    return Ok(());
                }
                Error::BadIndex { primitive: self.primitive, problem: self.problem }
            }
            Err(error) => error.clone(),
        };
        self.generation = self.generation.wrapping_add(1);
        Err(error)
    }
}

impl Drop for Flag {
    fn drop(&mut self) {
        if !fork::is_child() {
            lock(&self.flags.places).returned.push(Reverse((self.place, self.generation)));
        }
    }
}

impl Reading {
    /// Waits for `commands`, the queue of these flags, unless there are none.
    pub fn take<'f>(
        flags: impl Iterator<Item = &'f Flag> + Clone,
        commands: &CommandQueue,
        with_event: bool,
    ) -> Result<Self> {
        let Some(first) = flags.clone().min_by_key(|flag| flag.place) else {
            return Ok(Self::default());
        };
        let first_place = usize::from(first.place);
        let last_place = flags.fold(first_place, |last, flag| last.max(flag.place.into()));
        if let Some(window) = &first.flags.window {
            commands.finish()?;
            return Ok(Self { first_place, codes: window.words(first_place..last_place + 1) });
        }
        let (mut codes, mut event) = (vec![0; last_place - first_place + 1], None);
        let (bytes, slot) =
            (bytemuck::cast_slice_mut(&mut codes), with_event.then_some(&mut event));
        commands.read(first.mem(), first_place * FLAG_BYTES, bytes, slot)?;
        event.map_or(Ok(()), |event| event.wait())?;
        Ok(Self { first_place, codes })
    }
}
