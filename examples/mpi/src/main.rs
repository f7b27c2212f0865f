//! Statistics, the exact sum and the running sums of one file, across the ranks of an MPI job.
//!
//! ```sh
//! cargo build --release
//! python3 -c "import array; array.array('f', range(10**6)).tofile(open('in.f32', 'wb'))"
//! mpirun -n 2 target/release/clprims-mpi-example in.f32 out.f32
//! ```
//!
//! Building needs Open MPI and libclang: on Debian, `libopenmpi-dev` and `libclang-dev`.

mod files;

use std::io::{Write, stdout};
use std::ops::Range;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;
use clprims::{Device, ExactAccumulator, ExactSum, Extremes, MinMax, Queue, Scan, Stats, Summary};
use mpi::collective::SystemOperation;
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

/// Each rank takes a share of a file; together they print its statistics and write its running sums
#[derive(Parser)]
struct Flags {
    /// Little-endian f32 with no header, which every rank can read
    input: PathBuf,
    /// Gets the inclusive sums in the same form; every rank must reach the same file
    output: PathBuf,
}

/// What a rank tells the others of its share.
#[derive(Clone, Copy)]
struct Findings {
    summary: Summary<f32>,
    extremes: Extremes<f32>,
    sum: ExactAccumulator,
}

impl Findings {
    const BYTES: usize = 56 + 40 + size_of::<ExactAccumulator>();

    /// `share` starts at index `start` of the file.
    fn of(queue: &Queue, share: &[f32], start: usize) -> Result<Option<Self>> {
        let (summary, extremes) = (Stats::new(queue)?.run(share)?, MinMax::new(queue)?.run(share)?);
        let Some((summary, extremes)) = summary.zip(extremes) else { return Ok(None) };
        let sum = ExactSum::new(queue)?.accumulate(share)?;
        Ok(Some(Self { summary, extremes: extremes.offset_by(start), sum }))
    }

    fn to_bytes(self) -> Vec<u8> {
        let sum = bytemuck::bytes_of(&self.sum);
        [&self.summary.to_bytes()[..], &self.extremes.to_bytes(), sum].concat()
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Ok(Self {
            summary: Summary::from_bytes(&bytes[..56])?,
            extremes: Extremes::from_bytes(&bytes[56..96])?,
            sum: *bytemuck::from_bytes(&bytes[96..]),
        })
    }

    fn merge(self, other: Self) -> Self {
        Self {
            summary: self.summary.merge(&other.summary),
            extremes: self.extremes.merge(&other.extremes),
            sum: self.sum.merge(&other.sum),
        }
    }

    fn print(self) -> Result<()> {
        let (Self { summary, extremes, sum }, mut out) = (self, stdout());
        let sum: f32 = sum.round();
        writeln!(out, "Count      {}", summary.count)?;
        writeln!(out, "Mean       {:?}", summary.mean)?;
        writeln!(out, "Std dev    {:?}", summary.std_dev(0))?;
        writeln!(out, "Min        {:?} at {}", extremes.min, extremes.argmin)?;
        writeln!(out, "Max        {:?} at {}", extremes.max, extremes.argmax)?;
        Ok(writeln!(out, "Exact sum  {sum:?} (bits {:#010x})", sum.to_bits())?)
    }
}

/// Some rank has failed, and said why.
struct Failed;

/// Ends a step on every rank. If it failed on any, all stop, so that none waits for one that left.
fn together<T>(world: &SimpleCommunicator, result: Result<T>) -> Result<T, Failed> {
    let vote = if result.is_err() { world.rank() } else { world.size() };
    let mut first_to_fail = 0;
    world.all_reduce_into(&vote, &mut first_to_fail, SystemOperation::min());
    match result {
        Ok(value) if first_to_fail == world.size() => Ok(value),
        Err(error) if first_to_fail == world.rank() => {
            eprintln!("error on rank {first_to_fail}: {error:#}");
            Err(Failed)
        }
        _ => Err(Failed),
    }
}

/// The ranks on one machine take turns at its devices of the best model.
fn open_queue(rank_on_machine: usize) -> Result<Queue> {
    let best = Device::best()?;
    let alike = Vec::from_iter(Device::all()?.into_iter().filter(|one| one.name() == best.name()));
    Ok(Queue::new(&alike[rank_on_machine % alike.len()])?)
}

/// With fewer values than ranks, the last ranks get none.
fn share_of(len: usize, rank: usize, ranks: usize) -> Range<usize> {
    let each = len.div_ceil(ranks);
    (rank * each).min(len)..((rank + 1) * each).min(len)
}

fn run(world: &SimpleCommunicator, Flags { input, output }: &Flags) -> Result<(), Failed> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let rank_on_machine = world.split_shared(0).rank() as usize;

    // One rank's count holds for all, even if the file is growing.
    let mut len = together(world, files::count_values(input))?;
    world.process_at_rank(0).broadcast_into(&mut len);
    let range = share_of(len, rank, ranks);
    let mut share = together(world, files::read(input, range.clone()))?;
    let queue = together(world, open_queue(rank_on_machine))?;
    let own = together(world, Findings::of(&queue, &share, range.start))?;

    let sent = own.map_or(vec![0; Findings::BYTES], Findings::to_bytes);
    let mut received = vec![0u8; ranks * Findings::BYTES];
    world.all_gather_into(&sent[..], &mut received[..]);
    let filled = (0..ranks).filter(|&rank| !share_of(len, rank, ranks).is_empty());
    let parts = received.chunks(Findings::BYTES).take(filled.count()).map(Findings::from_bytes);
    let parts: Vec<Findings> = together(world, parts.collect())?;

    // Each share's scan starts from the exact sum of those before it, so no error crosses ranks.
    let before = parts.iter().take(rank).copied().reduce(Findings::merge);
    let start: f32 = before.map_or(0.0, |before| before.sum.round());
    let scanned =
        Scan::sum(&queue).and_then(|scan| scan.starting_from(start).inclusive_in_place(&mut share));
    together(world, scanned.map_err(Into::into))?;
    together(world, if rank == 0 { files::create(output, input) } else { Ok(()) })?;
    together(world, files::write(output, range.start, share))?;

    let whole = parts.into_iter().reduce(Findings::merge).context("no rank had values");
    together(world, if rank == 0 { whole.and_then(Findings::print) } else { Ok(()) })
}

fn main() -> ExitCode {
    let flags = Flags::parse();
    // Unwinding would wait in `MPI_Finalize` for the other ranks. After an abort, MPI ends them.
    std::panic::set_hook(Box::new(|panic| {
        eprintln!("{panic}");
        std::process::abort();
    }));
    // clprims and OpenCL start threads, but only this one calls MPI.
    let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else {
        eprintln!("error: MPI did not start");
        return ExitCode::FAILURE;
    };
    run(&universe.world(), &flags).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
