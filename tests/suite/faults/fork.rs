//! A child of `fork` gets an error, not a hang.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use clprims::interop::{adopt_queue, share_buffer, share_queue};
use clprims::*;

use crate::processes::has_own_process;
use crate::support::*;

unsafe extern "C" {
    fn fork() -> i32;
    fn waitpid(pid: i32, status: *mut i32, options: i32) -> i32;
    safe fn alarm(seconds: u32) -> u32;
    safe fn _exit(status: i32) -> !;
}

/// Runs `work` in a child, on its copy of `inherited`, and returns how the child ended.
fn forked<T>(inherited: T, work: impl FnOnce(T)) -> (T, i32) {
    // SAFETY: the child runs only `work`, and never returns to the test harness.
    let pid = unsafe { fork() };
    if pid == 0 {
        // Ends a child that hangs.
        alarm(120);
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(inherited)));
        _exit(outcome.is_err().into());
    }
    let mut status = -1;
    // SAFETY: `status` is a valid place.
    assert_eq!(unsafe { waitpid(pid, &mut status, 0) }, pid);
    (inherited, status)
}

#[track_caller]
fn refused<T>(result: Result<T>) {
    assert_error(result.map(drop), Forked, &["`fork`", "`exec`"]);
}

#[test]
fn every_way_in_is_refused_and_every_handle_can_be_dropped() -> Result<()> {
    let test = "faults::fork::every_way_in_is_refused_and_every_handle_can_be_dropped";
    if !has_own_process(test, &[]) {
        return Ok(());
    }
    const SOURCE: &str = "kernel void one(global uint *x) { *x = 1; }";
    let sum_of_two = |()| {
        assert_eq!(Reduce::sum(&Queue::best().unwrap()).unwrap().run(&[1u32, 2]).unwrap(), 3);
    };
    assert_eq!(forked((), sum_of_two).1, 0, "a child from before the first use works");

    let queue = Queue::builder(&Device::best()?).timing().build()?;
    let (sum, gather) = (Reduce::<u32, u64>::sum(&queue)?, Gather::new(&queue)?);
    let (kernel, binary) = (Kernel::new(&queue, SOURCE, "one")?, sum.binary()?);
    let (theirs, done) = (share_queue(&queue)?, AtomicBool::new(false));
    thread::scope(|scope| {
        // So that some children inherit a lock that is held.
        scope.spawn(|| {
            while !done.load(Relaxed) {
                let zeros = queue.zeros::<u32>(9).unwrap();
                gather.run(&zeros, &zeros, &mut queue.pinned(9).unwrap()).unwrap();
                assert_eq!(sum.run(&zeros).unwrap(), 0);
                queue.take_timings().unwrap();
            }
        });
        let round = |_| {
            let idle = Queue::best()?;
            let (mut buffer, zero) = (idle.zeros::<u32>(1)?, queue.zeros::<u32>(1)?);
            gather.run(&zero, &zero, &mut buffer)?;
            let handles = (idle.pinned::<u32>(1)?, Scan::<u32>::sum(&idle)?, idle, buffer, zero);
            let (handles, status) = forked(handles, |(_pinned, scan, idle, mut buffer, zero)| {
                refused(Device::all());
                refused(Queue::best());
                refused(Queue::new(queue.device()));
                refused(idle.finish());
                refused(queue.take_timings());
                refused(queue.zeros::<u32>(9));
                refused(queue.upload([1u32]));
                refused(queue.pinned::<u32>(1));
                refused(queue.fill(&mut buffer, 1));
                refused(queue.copy(&zero, &mut buffer));
                refused(queue.load_binary(&binary));
                refused(buffer.to_vec());
                refused(sum.run(&zero));
                refused(sum.run(vec![1; 5000]));
                refused(sum.binary());
                refused(scan.inclusive_in_place(&mut buffer));
                refused(gather.run(&zero, &zero, &mut [0]));
                refused(Reduce::<f32>::max(&queue).and_then(|max| max.run(&[1.0])));
                refused(RadixSort::new(&queue).and_then(|sort| sort.sort(&mut [2u8, 1])));
                refused(Kernel::new(&queue, SOURCE, "one"));
                // SAFETY: one work-item writes one element.
                refused(unsafe { kernel.launch(1, (&mut buffer,)) });
                refused(share_queue(&queue));
                refused(adopt_queue(&theirs));
                // SAFETY: nothing is shared.
                refused(unsafe { share_buffer(&buffer) });
                queue.release_scratch();
                assert_eq!((queue.scratch_bytes(), queue.tunings().len()), (0, 0));
            });
            Ok((status, handles.3.get(0)?))
        };
        let outcomes = (0..40).map(round).collect::<Result<Vec<_>>>();
        done.store(true, Relaxed);
        assert_eq!(outcomes?, [(0, 0); 40]);
        Ok(())
    })
}
