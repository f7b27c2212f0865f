//! Long transfers of ordinary memory, through a ring of pinned blocks that threads fill at once.
//!
//! A driver copies such memory to a pinned block of its own on one thread, at a seventh of the
//! link's speed. Pinning the user's memory instead would take longer still.

use std::sync::{Arc, Mutex, OnceLock};
use std::thread;

use crate::driver::commands::{CommandQueue, Event};
use crate::driver::host_memory::Shuttle;
use crate::driver::mem::Mem;
use crate::runtime::context::Context;
use crate::types::error::Result;
use crate::types::lock::lock;

const PIECE_BYTES: usize = 2 << 20;
/// Shorter transfers do not repay the threads.
pub const MIN_BYTES: usize = 12 << 20;
const MAX_LANES: usize = 12;

/// One thread's blocks: it copies with one while the other travels.
type Lane = [Shuttle; 2];

#[derive(Default)]
pub struct Ring {
    idle: Mutex<Vec<Lane>>,
}

fn max_lanes() -> usize {
    static CORES: OnceLock<usize> = OnceLock::new();
    *CORES.get_or_init(|| thread::available_parallelism().map_or(1, usize::from).min(MAX_LANES))
}

/// One transfer's share of the ring.
pub struct Lanes<'a> {
    ring: &'a Ring,
    lanes: Vec<Lane>,
}

impl Ring {
    /// Lanes for a transfer of `bytes`, or `None` if nothing can be pinned.
    pub fn lanes(&self, context: &Context, bytes: usize) -> Option<Lanes<'_>> {
        let shuttle = || context.pin(PIECE_BYTES).map(Shuttle::new).ok();
        let next = || {
            let idle = lock(&self.idle).pop();
            idle.or_else(|| Some([shuttle()?, shuttle()?]))
        };
        // Starting the threads takes longer the more there are, and their work less long.
        let wanted = ((bytes / PIECE_BYTES).isqrt() + 2).min(max_lanes());
        let lanes: Vec<Lane> = std::iter::from_fn(next).take(wanted).collect();
        (!lanes.is_empty()).then_some(Lanes { ring: self, lanes })
    }
}

impl Drop for Lanes<'_> {
    fn drop(&mut self) {
        let mut idle = lock(&self.ring.idle);
        idle.append(&mut self.lanes);
        // A streamed call uploads and downloads at once.
        idle.truncate(2 * max_lanes());
    }
}

type Events = Vec<Arc<Event>>;

impl Lanes<'_> {
    /// Returns the events of the pieces, which have all arrived.
    pub fn upload(
        self,
        commands: &CommandQueue,
        from: &[u8],
        (mem, start): (&Mem, usize),
    ) -> Result<Events> {
        let pieces = from.chunks(PIECE_BYTES).zip((start..).step_by(PIECE_BYTES));
        self.share_out(pieces, |lane, pieces, events| {
            for (piece, offset) in pieces {
                lane[0].arrived()?[..piece.len()].copy_from_slice(piece);
                events.extend(lane[0].depart(commands, (mem, offset), piece.len(), true)?);
                lane.swap(0, 1);
            }
            lane.iter_mut().try_for_each(|shuttle| shuttle.arrived().map(drop))
        })
    }

    /// As [`upload`](Self::upload), the other way.
    pub fn download(
        self,
        commands: &CommandQueue,
        (mem, start): (&Mem, usize),
        to: &mut [u8],
    ) -> Result<Events> {
        let pieces = to.chunks_mut(PIECE_BYTES).zip((start..).step_by(PIECE_BYTES));
        self.share_out(pieces, |lane, pieces, events| {
            let mut awaited: &mut [u8] = &mut [];
            for (piece, offset) in pieces {
                events.extend(lane[0].depart(commands, (mem, offset), piece.len(), false)?);
                awaited.copy_from_slice(&lane[1].arrived()?[..awaited.len()]);
                awaited = piece;
                lane.swap(0, 1);
            }
            awaited.copy_from_slice(&lane[1].arrived()?[..awaited.len()]);
            Ok(())
        })
    }

    /// Runs `carry` on a thread for each lane, each taking the next piece that is left.
    fn share_out<P>(
        mut self,
        pieces: impl Iterator<Item = P> + Send,
        carry: impl Fn(&mut Lane, &mut dyn Iterator<Item = P>, &mut Events) -> Result<()> + Sync,
    ) -> Result<Events> {
        let (pieces, outcome) = (Mutex::new(pieces), Mutex::new(Ok(Events::new())));
        let run = |lane: &mut Lane| {
            let mut events = Events::new();
            let result = carry(lane, &mut std::iter::from_fn(|| lock(&pieces).next()), &mut events);
            match (result, &mut *lock(&outcome)) {
                (Ok(()), Ok(all)) => all.append(&mut events),
                (Err(error), outcome) => *outcome = Err(error),
                (Ok(()), Err(_)) => {}
            }
        };
        thread::scope(|scope| {
            let mut lanes = self.lanes.iter_mut();
            let own = lanes.next();
            for lane in lanes {
                // If the thread cannot start, the others take its pieces.
                let _ = thread::Builder::new().spawn_scoped(scope, || run(lane));
            }
            own.map(run);
        });
        std::mem::replace(&mut *lock(&outcome), Ok(Events::new()))
    }
}
