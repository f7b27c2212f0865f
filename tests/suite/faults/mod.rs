//! Faults end in a clear error or a recovery, with the input intact and the queue usable.

mod cache;
mod driver;
#[cfg(unix)]
mod fork;
#[cfg(target_os = "linux")]
pub mod memory;
mod ownership;
#[cfg(target_os = "linux")]
mod running_ahead;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

use clprims::interop::{ocl, share_queue};
use clprims::*;
use fastrand::Rng;
use memmap2::MmapMut;

use crate::support::*;

/// Keeps what is next enqueued from starting for a while, so that it is surely in flight.
pub fn hold_back(queue: &Queue) {
    let shared = share_queue(queue).unwrap();
    let gate = ocl::Event::user(&shared.context()).unwrap();
    drop(shared.enqueue_marker(Some(&gate)).unwrap());
    thread::spawn(move || {
        thread::sleep(Duration::from_millis(100));
        gate.set_complete().unwrap();
    });
}

#[test]
fn a_program_that_does_not_compile_changes_nothing() -> Result<()> {
    let queue = Queue::best()?;
    let (mut host, mut buffer) = (vec![7u32; 5000], queue.upload([7u32; 5000])?);
    let broken = Map::new(&queue, "x + stride")?;
    assert_error(broken.run_in_place(&mut host), Build, &["Map", "stride"]);
    assert_error(broken.run_in_place(&mut buffer), Build, &["Map", "stride"]);
    assert_error(Kernel::new(&queue, "kernel void k() { oops; }", "k"), Build, &["oops"]);
    assert_eq!((&host, buffer.to_vec()?), (&vec![7; 5000], vec![7; 5000]));
    broken.with("stride", 1u32).run_in_place(&mut buffer)?;
    assert_eq!(buffer.to_vec()?, [8; 5000]);
    Ok(())
}

#[test]
fn buffers_plans_and_queues_may_be_dropped_with_work_in_flight() -> Result<()> {
    const LEN: usize = 100_000;
    let keeper = Queue::best()?;
    for worker in queues() {
        let mut sums = keeper.zeros::<u32>(LEN)?;
        let (places, table) = (keeper.upload(vec![2u32; LEN])?, keeper.upload([10u32, 20, 30])?);
        let (mut picked, scan) = (keeper.zeros::<u32>(LEN)?, Scan::sum(&worker)?);
        let pick = Map::new(&worker, "table(x - 1)")?.with("table", &table);
        pick.prepare()?;

        hold_back(&worker);
        pick.run(&places, &mut picked)?;
        scan.inclusive(&picked, &mut sums)?;
        drop((places, table, picked, pick, scan));
        worker.release_scratch();
        // These would get the memory, had it been freed too early.
        let _successors = [LEN, LEN, 3].map(|len| keeper.upload(vec![u32::MAX; len]).unwrap());
        let sums = thread::scope(|scope| {
            scope.spawn(move || drop(worker));
            // By now the queue is gone, but its work has not begun.
            thread::sleep(Duration::from_millis(10));
            sums.to_vec()
        })?;
        assert!(sums.into_iter().eq((1..=LEN as u32).map(|i| 20 * i)));
    }
    Ok(())
}

#[test]
fn a_host_slice_may_be_released_after_any_call() -> Result<()> {
    const LEN: usize = 1 << 16;
    type Call<'a> = &'a mut dyn FnMut(&mut [u32]);
    for family in FAMILIES {
        let queue = builder(family).streaming_memory(4 * LEN).build()?;
        let (sum, gather) = (Reduce::<u32, u64>::sum(&queue)?, Gather::new(&queue)?);
        let impatient = sum.clone().on_progress(|_| std::panic::resume_unwind(Box::new("stop")));
        let (wild, mut total) = (queue.upload(vec![u32::MAX; LEN / 2])?, queue.zeros(1)?);
        let mut calls: [Call; 3] = [
            &mut |data| {
                let (values, output) = data.split_at_mut(LEN / 2);
                assert_error(gather.run(&*values, &wild, output), BadIndex, &["Gather"]);
            },
            &mut |data| {
                let run = std::panic::AssertUnwindSafe(|| impatient.run(&*data));
                assert!(std::panic::catch_unwind(run).is_err());
            },
            // Nothing is read back, so only the borrow makes this one wait.
            &mut |data| sum.run_into(&data[..LEN / 8], &mut total).unwrap(),
        ];
        gather.prepare()?;
        for call in &mut calls {
            // Once it is unmapped, any access ends the process.
            let mut pages = MmapMut::map_anon(4 * LEN).unwrap();
            bytemuck::cast_slice_mut(&mut pages).fill(1u32);
            hold_back(&queue);
            call(bytemuck::cast_slice_mut(&mut pages));
            drop(pages);
            queue.finish()?;
        }
        assert_eq!(total.get(0)?, LEN as u64 / 8);
    }
    Ok(())
}

/// Enqueues a call that meets a bad index, and writes `output`.
fn provoker(queue: &Queue) -> Result<impl Fn(&mut Buffer<u32>) + Sync + use<>> {
    let (gather, one) = (Gather::new(queue)?, queue.upload([1u32])?);
    gather.prepare()?;
    Ok(move |output: &mut Buffer<u32>| gather.run(&one, &one, output).unwrap())
}

#[test]
fn reading_a_buffer_back_reports_a_fault_of_the_queue_that_wrote_it() -> Result<()> {
    let (owner, writer) = (Queue::best()?, Queue::best()?);
    let (provoke, mut output) = (provoker(&writer)?, owner.zeros(1)?);
    provoke(&mut output);
    owner.finish()?;
    assert_error(output.to_vec(), BadIndex, &["Gather"]);
    provoke(&mut output);
    assert_error(output.get(0), BadIndex, &["Gather"]);
    writer.finish()
}

#[test]
fn a_fault_loses_no_timings() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    provoker(&queue)?(&mut queue.zeros(1)?);
    assert_error(queue.take_timings(), BadIndex, &["Gather"]);
    assert!(queue.take_timings()?.iter().any(|timing| timing.name == "gather"));
    Ok(())
}

#[test]
fn an_earlier_fault_leaves_a_slice_unsorted() -> Result<()> {
    let queue = queue(Family::Cpu);
    let mut keys = [3u32, 1, 2];
    provoker(&queue)?(&mut queue.zeros(1)?);
    assert_error(RadixSort::new(&queue)?.sort(&mut keys), BadIndex, &["Gather"]);
    assert_eq!(keys, [3, 1, 2]);
    Ok(())
}

#[test]
fn another_threads_fault_does_not_disturb_a_sort() -> Result<()> {
    // The keys are few enough bytes to be copied, while the values are used in place or streamed.
    for memory in [usize::MAX, 1 << 15] {
        let queue = builder(Family::Cpu).streaming_memory(memory).build()?;
        let (provoke, sort) = (provoker(&queue)?, RadixSort::new(&queue)?);
        let (mut output, done) = (queue.zeros(1)?, AtomicBool::new(false));
        sort.prepare_pairs::<u64>()?;
        let (mut rng, mut wrong) = (Rng::with_seed(0), 0);
        thread::scope(|scope| {
            scope.spawn(|| {
                provoke(&mut output);
                while !done.load(Relaxed) {
                    provoke(&mut output);
                    thread::sleep(Duration::from_micros(500));
                }
            });
            for _ in 0..repeats(300) {
                let mut keys: Vec<u8> = any_bits(&mut rng, 2000);
                let mut values: Vec<u64> = keys.iter().map(|&key| key.into()).collect();
                let is_sorted = sort.sort_pairs(&mut keys, &mut values).is_ok() && keys.is_sorted();
                wrong += usize::from(!is_sorted || !keys.into_iter().map(u64::from).eq(values));
            }
            done.store(true, Relaxed);
        });
        assert_eq!(wrong, 0, "with {memory} bytes");
        assert_error(queue.finish(), BadIndex, &["Gather"]);
    }
    Ok(())
}

#[test]
fn a_sort_that_reports_a_fault_keeps_keys_with_their_values() -> Result<()> {
    type Sort<'a> = &'a dyn Fn(&mut [u8], &mut [u64]) -> Result<()>;
    for queue in queues() {
        // The keys are few enough bytes to be copied, while the values may be used in place.
        let before: Vec<u8> = any_bits(&mut Rng::with_seed(0), 2000);
        let check = |sort: Sort, primitive| {
            let mut keys = before.clone();
            let mut values: Vec<u64> = keys.iter().map(|&key| key.into()).collect();
            assert_error(sort(&mut keys, &mut values), BadIndex, &[primitive]);
            assert!(keys.is_sorted() && keys.into_iter().map(u64::from).eq(values), "{queue:?}");
            queue.finish()
        };
        let zero = queue.zeros::<u8>(1)?;
        let by_table = MergeSort::by(&queue, "a + t(a) < b + t(b)")?.with("t", &zero);
        check(&|keys, values| by_table.sort_pairs(keys, values), "MergeSort")?;

        // Another thread's bad index reads zero, and so makes offsets that are usable but spoiled.
        let (ends, indices) = (queue.upload([2000u32])?, queue.upload([1u32, 0])?);
        let (gather, mut offsets) = (Gather::new(&queue)?, queue.zeros(2)?);
        thread::scope(|s| s.spawn(|| gather.run(&ends, &indices, &mut offsets)).join().unwrap())?;
        let segmented = SegmentedSort::new(&queue)?;
        check(&|keys, values| segmented.sort_pairs(keys, values, &offsets), "Gather")?;
    }
    Ok(())
}
