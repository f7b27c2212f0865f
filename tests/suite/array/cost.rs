//! What a read launches, stores and compiles.

use clprims::array::Array;
use clprims::*;

use crate::support::*;

/// The bytes that each kernel since the last call moved, if they are many, and how often the host
/// read a result.
fn passes_and_reads(queue: &Queue) -> Result<(Vec<u64>, usize)> {
    let commands = queue.take_timings()?;
    let moves = [CommandKind::Kernel, CommandKind::Copy];
    let moved = commands.iter().filter(|command| moves.contains(&command.kind));
    let reads = commands.iter().filter(|command| command.kind == CommandKind::Download);
    Ok((
        moved.map(|command| command.bytes).filter(|&bytes| bytes > 10_000).collect(),
        reads.count(),
    ))
}

#[test]
fn a_chain_that_ends_in_statistics_is_one_pass_and_stores_nothing() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).timing().build()?;
        let x = queue.array(vec![2f32; 1 << 20])?;
        let kept = (&x * &x).filter(x.gt(1.0));
        let (mean, max, sum) = (kept.mean(), kept.max(), kept.sum());
        assert_eq!(passes_and_reads(&queue)?, (vec![], 0));
        assert_eq!((&sum / &mean + &max + &mean).get()?, (1 << 20) as f32 + 8.0);
        let (passes, reads) = passes_and_reads(&queue)?;
        assert_eq!((passes.len(), reads), (1, 1), "{family}");
        assert!(queue.scratch_bytes() < 1 << 20);
        assert_eq!(mean.get()?, 4.0);
        assert!(passes_and_reads(&queue)?.0.is_empty());
    }
    Ok(())
}

#[test]
fn nor_does_one_that_ends_in_a_median() -> Result<()> {
    let queue = builder(Family::Cpu).timing().build()?;
    let i = queue.range(1 << 22);
    assert_eq!(i.cast::<f32>().filter(i.lt(3_000_001)).median().get()?, 1_500_000.0);
    assert!(passes_and_reads(&queue)?.0.iter().all(|&bytes| bytes < 1 << 20));
    assert!(queue.scratch_bytes() < 1 << 20);
    Ok(())
}

#[test]
fn a_range_takes_no_memory() -> Result<()> {
    let queue = builder(Family::Cpu).timing().build()?;
    assert_eq!(queue.range(1 << 24).sum().get()?, (1 << 47) - (1 << 23));
    assert!(passes_and_reads(&queue)?.0.is_empty());
    Ok(())
}

fn long_loop(x: &Array<u32>, steps: u32) -> Array<u32> {
    (0..steps).fold(x.clone(), |x, step| x * 3 + step)
}

#[test]
fn a_loop_of_100_000_steps_needs_little_stack() -> Result<()> {
    let x = Queue::best()?.array(&[1, 2, 3])?;
    let on_host = |x| (0..100_000).fold(x, |x: u32, step| x.wrapping_mul(3).wrapping_add(step));
    let work = move || {
        drop(long_loop(&x, 100_000));
        drop((0..100_000).fold(x.clone(), |x, _| &x - x.min()));
        let long = long_loop(&x, 100_000);
        assert!(format!("{long:?}").len() < 400);
        assert_eq!(long.to_vec()?, [1, 2, 3].map(on_host));
        Ok(())
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap()
}

#[test]
fn a_value_that_is_used_twice_is_computed_once() -> Result<()> {
    let x = Queue::best()?.array(&[3u64, 5])?;
    let squared = (0..40).fold(x, |x, _| &x * &x + 1);
    assert_eq!(squared.explain().lines().count(), 1);
    let on_host = |x| (0..40).fold(x, |x: u64, _| x.wrapping_mul(x).wrapping_add(1));
    assert_eq!(squared.to_vec()?, [3, 5].map(on_host));
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn many_columns_and_costly_steps_are_one_pass() -> Result<()> {
    require(has_fp64(), "fp64");
    for queue in queues() {
        let columns = (0..14).map(|column| queue.array(vec![f64::from(column); 50_000]));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let sum = columns[1..].iter().fold(columns[0].clone(), |sum, column| sum + column);
        let total = (0..3).fold(sum, |x, _| x.ln().exp()).sum();
        assert_eq!(total.explain().lines().count(), 1);
        assert!((total.get()? / (91.0 * 50_000.0) - 1.0).abs() < 1e-13);
    }
    Ok(())
}

#[cfg(feature = "tracing")]
mod compiles {
    use std::sync::Arc;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    use tracing::span::{Attributes, Id, Record};
    use tracing::{Event, Metadata, Subscriber};

    use super::*;

    struct Counter(Arc<AtomicUsize>);

    impl Subscriber for Counter {
        fn enabled(&self, metadata: &Metadata) -> bool {
            ["build", "cache_hit"].contains(&metadata.name())
        }

        fn new_span(&self, _: &Attributes) -> Id {
            self.0.fetch_add(1, Relaxed);
            Id::from_u64(1)
        }

        fn record(&self, _: &Id, _: &Record) {}
        fn record_follows_from(&self, _: &Id, _: &Id) {}
        fn event(&self, _: &Event) {}
        fn enter(&self, _: &Id) {}
        fn exit(&self, _: &Id) {}
    }

    /// How many programs `work` builds, or takes from a cache.
    fn programs_for<R>(work: impl FnOnce() -> Result<R>) -> Result<usize> {
        let count = Arc::new(AtomicUsize::new(0));
        tracing::subscriber::with_default(Counter(count.clone()), work)?;
        Ok(count.load(Relaxed))
    }

    #[test]
    fn other_scalars_and_lengths_compile_nothing() -> Result<()> {
        let all = crate::support::queue_without_sub_groups()?.array(vec![1f32; 100_000])?;
        let chain = |len: usize, scale: f32| {
            let x = all.slice(len % 7..).slice(..len) * scale;
            programs_for(|| (&x - x.mean()).filter(x.ge(scale)).sum().get())
        };
        assert_eq!(chain(1000, 2.0)?, 2);
        for (len, scale) in [(0, 1.0), (1, 0.0), (7, f32::NAN), (99_000, -3.5)] {
            assert_eq!(chain(len, scale)?, 0);
        }
        Ok(())
    }

    #[test]
    fn a_long_loop_compiles_a_few_programs() -> Result<()> {
        let x = Queue::best()?.array(&[1, 2, 3])?;
        assert!((1..=4).contains(&programs_for(|| long_loop(&x, 100_000).eval())?));
        Ok(())
    }
}
