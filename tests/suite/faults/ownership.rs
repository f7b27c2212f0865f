//! A bad index is told to its own call, its own thread, or whoever reads what it spoiled.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use clprims::*;

use super::provoker;
use crate::support::*;

const GATHER: &[&str] = &["Gather"];

fn on_another_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// Runs `work` while another thread repeats `rival`, and counts that one's errors.
fn errors_of_rival(rival: impl Fn() -> Result<()> + Sync, work: impl FnOnce() + Send) -> usize {
    let done = AtomicBool::new(false);
    thread::scope(|scope| {
        let rounds = || std::iter::repeat_with(&rival).take_while(|_| !done.load(Relaxed));
        let errors = scope.spawn(move || rounds().filter(Result::is_err).count());
        let outcome = scope.spawn(work).join();
        done.store(true, Relaxed);
        outcome.unwrap();
        errors.join().unwrap()
    })
}

#[test]
fn a_blocking_call_keeps_its_fault_from_other_threads() -> Result<()> {
    for queue in queues() {
        let (gather, sum) = (Gather::new(&queue)?, Reduce::<u32, u64>::sum(&queue)?);
        let (values, good, bad) =
            (queue.upload([1u32, 2, 3, 4])?, queue.upload([3u32])?, queue.upload([10u32])?);
        let rival = || {
            let mut picked = [0];
            gather.run(&values, &good, &mut picked)?;
            assert_eq!((sum.run(&values)?, picked), (10, [4]));
            queue.finish()
        };
        let work = || {
            (0..2000)
                .for_each(|_| assert_error(gather.run(&values, &bad, &mut [0]), BadIndex, GATHER))
        };
        assert_eq!(errors_of_rival(rival, work), 0, "{queue:?}");
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn a_call_that_does_not_wait_reports_at_its_threads_next_wait() -> Result<()> {
    for queue in queues() {
        let (provoke, sum) = (provoker(&queue)?, Reduce::<u32, u64>::sum(&queue)?);
        let (ones, mut output) = (queue.upload([1u32; 4])?, queue.zeros(1)?);
        let work = || {
            for _ in 0..500 {
                provoke(&mut output);
                assert_error(sum.run(&ones), BadIndex, GATHER);
                assert_eq!(sum.run(&ones).unwrap(), 4);
            }
        };
        assert_eq!(errors_of_rival(|| sum.run(&ones).map(drop), work), 0, "{queue:?}");
        queue.finish()?;
    }
    Ok(())
}

#[test]
fn a_streamed_call_takes_no_other_threads_fault() -> Result<()> {
    for family in FAMILIES {
        let queue = builder(family).streaming_memory(1 << 15).build()?;
        let (provoke, sum) = (provoker(&queue)?, Reduce::<u32, u64>::sum(&queue)?);
        provoke(&mut queue.zeros(1)?);
        assert_eq!(on_another_thread(|| sum.run(vec![1; 50_000]))?, 50_000);
        assert_error(queue.finish(), BadIndex, GATHER);
    }
    Ok(())
}

#[test]
fn a_blocking_call_reports_its_own_fault_first_and_loses_no_other() -> Result<()> {
    let queue = Queue::best()?;
    let (one, scatter) = (queue.upload([1u32])?, Scatter::new(&queue)?);
    scatter.run(&one, &one, &mut queue.zeros(1)?)?;
    assert_error(Gather::new(&queue)?.run(&one, &one, &mut [0]), BadIndex, GATHER);
    assert_error(queue.finish(), BadIndex, &["Scatter"]);
    queue.finish()
}

#[test]
fn only_a_read_of_the_spoiled_part_fails_and_only_the_first() -> Result<()> {
    let queue = Queue::best()?;
    let (gather, mut output) = (Gather::new(&queue)?, queue.zeros::<u32>(3)?);
    let (values, indices) = (queue.upload([7u32])?, queue.upload([5u32, 0, 5])?);
    for i in 0..3 {
        gather.run(&values, indices.slice(i..=i)?, output.slice_mut(i..=i)?)?;
    }
    on_another_thread(|| {
        assert_eq!(output.get(1)?, 7);
        assert_error(output.get(0), BadIndex, GATHER);
        assert_error(output.get(2), BadIndex, GATHER);
        output.to_vec()
    })?;
    queue.finish()
}

#[test]
fn a_fault_follows_its_output_through_copies_kernels_and_queues() -> Result<()> {
    type Carry<'a> = &'a (dyn Fn(&Buffer<u32>, &mut Buffer<u32>) -> Result<()> + Sync);
    for queue in queues() {
        let other = Queue::builder(queue.device()).family(queue.family()).build()?;
        let (provoke, scan, sum) = (provoker(&queue)?, Scan::sum(&other)?, Reduce::sum(&other)?);
        let source = "kernel void pass(global const uint *x, global uint *y) { *y = *x; }";
        let (pass, look_up) = (Kernel::new(&other, source, "pass")?, Map::new(&other, "t(0)")?);
        let carriers: [Carry; 5] = [
            &|from, to| queue.copy(from, to),
            &|from, to| other.copy(from, to),
            &|from, to| scan.inclusive(from, to),
            &|from, to| look_up.with("t", from).run(&[0u32], to),
            // SAFETY: one work-item moves one element.
            &|from, to| unsafe { pass.launch(1, (from, to)) },
        ];
        for carry in carriers {
            let (mut first, mut second) = (queue.zeros(1)?, other.zeros(1)?);
            provoke(&mut first);
            on_another_thread(|| {
                carry(&first, &mut second)?;
                // The copy keeps the fault, and the original loses it.
                queue.fill(&mut first, 5)?;
                assert_eq!(first.get(0)?, 5);
                assert_error::<u64>(sum.run(&second), BadIndex, GATHER);
                other.finish()
            })?;
            queue.finish()?;
        }
    }
    Ok(())
}

#[test]
fn a_fault_outlives_its_queue_but_not_its_buffer() -> Result<()> {
    let queue = Queue::best()?;
    let mut output = queue.zeros(1)?;
    provoker(&Queue::best()?)?(&mut output);
    assert_error(output.get(0), BadIndex, GATHER);

    provoker(&queue)?(&mut output);
    drop(output);
    assert_eq!(on_another_thread(|| queue.zeros::<u32>(1)?.get(0))?, 0);
    assert_error(queue.finish(), BadIndex, GATHER);
    queue.finish()
}

#[test]
fn finish_reports_what_ended_threads_left() -> Result<()> {
    let queue = Queue::best()?;
    let (provoke, one) = (provoker(&queue)?, queue.upload([1u32])?);
    let spoil = || queue.zeros(1).map(|mut output| (provoke(&mut output), output).1);
    let kept = (0..300).map(|_| on_another_thread(spoil)).collect::<Result<Vec<_>>>()?;
    (0..300).try_for_each(|_| on_another_thread(spoil).map(drop))?;
    on_another_thread(|| Scatter::new(&queue)?.run(&one, &one, &mut queue.zeros(1)?))?;
    assert_eq!(one.get(0)?, 1);
    kept.iter().for_each(|output| assert_error(output.get(0), BadIndex, GATHER));
    assert_error(queue.finish(), BadIndex, GATHER);
    assert_error(queue.finish(), BadIndex, &["Scatter"]);
    queue.finish()
}

#[test]
fn a_thread_never_reads_its_own_bad_output_unwarned() -> Result<()> {
    let queue = Queue::best()?;
    let (provoke, mut output) = (provoker(&queue)?, queue.zeros(1)?);
    provoke(&mut output);
    assert_error(on_another_thread(|| queue.finish()), BadIndex, GATHER);
    queue.finish()?;
    assert_error(output.get(0), BadIndex, GATHER);
    output.get(0).map(drop)
}

#[test]
fn of_two_threads_that_read_at_once_only_one_is_told() -> Result<()> {
    let queue = Queue::best()?;
    let (provoke, mut output) = (provoker(&queue)?, queue.zeros(1)?);
    for _ in 0..500 {
        provoke(&mut output);
        let read = || output.get(0).is_err();
        let told = thread::scope(|s| [s.spawn(read), s.spawn(read)].map(|t| t.join().unwrap()));
        assert_ne!(told[0], told[1]);
    }
    queue.finish()
}

#[test]
#[ignore = "needs quick launches"]
fn a_fault_is_found_however_many_calls_follow_it() -> Result<()> {
    require_quick_launches();
    let queue = Queue::best()?;
    let (provoke, gather, zero) = (provoker(&queue)?, Gather::new(&queue)?, queue.zeros::<u32>(1)?);
    let (mut spoiled, mut sound) = (queue.zeros(1)?, queue.zeros(1)?);
    provoke(&mut spoiled);
    for _ in 0..20_000 {
        let mut next = queue.zeros(1)?;
        gather.run(&spoiled, &zero, &mut next)?;
        gather.run(&zero, &zero, &mut sound)?;
        spoiled = next;
    }
    on_another_thread(|| {
        assert_eq!(sound.get(0)?, 0);
        assert_error(spoiled.get(0), BadIndex, GATHER);
        queue.finish()
    })
}

#[test]
fn queues_that_feed_each_other_retire_without_a_deadlock() -> Result<()> {
    let queues = [Queue::best()?, Queue::best()?];
    let (to_second, from_first) = mpsc::channel();
    let (to_first, from_second) = mpsc::channel();
    let relay = |queue: &Queue, to: mpsc::Sender<Buffer<u32>>, from: mpsc::Receiver<_>| {
        let (step, mut state) = (Map::new(queue, "x + 1")?, queue.zeros::<u32>(1)?);
        for round in 0..3000 {
            to.send(state).unwrap();
            state = from.recv().unwrap();
            step.run_in_place(&mut state)?;
            if round % 100 == 0 {
                queue.finish()?;
            }
        }
        state.get(0)
    };
    thread::scope(|scope| {
        let first = scope.spawn(|| relay(&queues[0], to_second, from_second));
        assert_eq!(
            (relay(&queues[1], to_first, from_first)?, first.join().unwrap()?),
            (3000, 3000)
        );
        Ok(())
    })
}
