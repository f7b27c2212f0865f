//! Commands that the driver takes, and then fails.

use std::cell::RefCell;
use std::thread;
use std::time::Duration;

use clprims::array::Array;
use clprims::interop::{ocl, share_queue};
use clprims::*;

use crate::processes::has_own_process;
use crate::support::*;

const FAILED: &[&str] = &["clEnqueue", "did not complete"];

/// Holds a queue back. When this is dropped, PoCL fails every command that is waiting there.
struct Doom(ocl::Event);

impl Doom {
    fn over(queue: &Queue) -> Self {
        queue.finish().unwrap();
        let shared = share_queue(queue).unwrap();
        let gate = ocl::Event::user(&shared.context()).unwrap();
        // Leaked, because PoCL 3 goes on using a failed command's event after releasing it.
        std::mem::forget(shared.enqueue_marker(Some(&gate)).unwrap());
        Self(gate)
    }
}

impl Drop for Doom {
    fn drop(&mut self) {
        // SAFETY: the event is a live user event, and its status is set once.
        assert_eq!(unsafe { ocl::ffi::clSetUserEventStatus(*self.0.as_ptr_ref(), -1) }, 0);
    }
}

/// A PoCL device in a process of its own, where a failure cannot spread to other tests' queues.
fn device_for(test: &str) -> Option<Device> {
    if !has_own_process(&format!("faults::driver::{test}"), &[]) {
        return None;
    }
    Some(Device::by_name("Portable Computing Language").unwrap())
}

#[test]
fn a_failed_command_is_reported_and_its_output_is_never_read() -> Result<()> {
    let Some(device) = device_for("a_failed_command_is_reported_and_its_output_is_never_read")
    else {
        return Ok(());
    };
    type Write<'a> = &'a dyn Fn(&mut Buffer<u32>) -> Result<()>;
    for family in FAMILIES {
        let queue = Queue::builder(&device).family(family).timing().build()?;
        let (other, scan, gather) =
            (Queue::new(&device)?, Scan::sum(&queue)?, Gather::new(&queue)?);
        let source = "kernel void seven(global uint *x) { *x = 7; }";
        let (kernel, sum) = (Kernel::new(&queue, source, "seven")?, Reduce::sum(&other)?);
        let (seven, zero) = (queue.upload([7u32])?, queue.upload([0u32])?);
        let writes: [Write; 5] = [
            &|to| queue.fill(to, 7),
            &|to| queue.copy(&seven, to),
            &|to| scan.inclusive(&seven, to),
            &|to| gather.run(&seven, &zero, to),
            // SAFETY: one work-item writes one element.
            &|to| unsafe { kernel.launch(1, (to,)) },
        ];
        for write in writes {
            write(&mut queue.zeros(1)?)?;
            let mut output = queue.upload([1u32])?;
            let fail = |output: &mut _| (Doom::over(&queue), write(output)).1;
            fail(&mut output)?;
            thread::scope(|scope| scope.spawn(|| seven.get(0)).join().unwrap())?;
            assert_error(queue.finish(), Driver, FAILED);
            queue.take_timings()?;
            assert_error(output.get(0), Driver, FAILED);
            assert_error::<u64>(sum.run(&output), Driver, FAILED);
            write(&mut output)?;
            assert_eq!(output.get(0)?, 7);

            fail(&mut output)?;
            assert_error(seven.get(0), Driver, FAILED);
            fail(&mut output)?;
            assert_error(output.to_vec(), Driver, FAILED);
            queue.finish()?;
        }
    }
    Ok(())
}

#[test]
fn a_blocking_call_reports_its_own_failure() -> Result<()> {
    let Some(device) = device_for("a_blocking_call_reports_its_own_failure") else { return Ok(()) };
    for family in FAMILIES {
        let queue = Queue::builder(&device).family(family).build()?;
        let (sum, scan) = (Reduce::<u32, u64>::sum(&queue)?, Scan::sum(&queue)?);
        let ones = queue.upload(vec![1u32; 5000])?;
        // Each tells whether its result is right.
        let calls: [&dyn Fn() -> Result<bool>; 4] = [
            &|| Ok(ones.get(0)? == 1),
            &|| Ok(queue.upload([9u32])?.get(0)? == 9),
            &|| Ok(sum.run(&ones)? == 5000),
            &|| {
                let mut sums = vec![0u32; 5000];
                scan.inclusive(&ones, &mut sums)?;
                Ok(sums.into_iter().eq(1..=5000))
            },
        ];
        for call in calls {
            assert!(call()?);
            assert_error(fail(&queue, call), Driver, FAILED);
            queue.finish()?;
            assert!(call()?);
        }
    }
    Ok(())
}

#[test]
fn the_events_of_failed_commands_do_not_pile_up() -> Result<()> {
    use ocl::enums::{CommandQueueInfo, CommandQueueInfoResult};
    let Some(device) = device_for("the_events_of_failed_commands_do_not_pile_up") else {
        return Ok(());
    };
    let queue = Queue::new(&device)?;
    let (shared, mut output) = (share_queue(&queue)?, queue.zeros::<u32>(1)?);
    // Each of PoCL's events holds its queue.
    let mut events_after = |failures| {
        let doom = Doom::over(&queue);
        (0..failures).for_each(|_| queue.fill(&mut output, 7).unwrap());
        drop(doom);
        assert_error(queue.finish(), Driver, FAILED);
        match shared.info(CommandQueueInfo::ReferenceCount).unwrap() {
            CommandQueueInfoResult::ReferenceCount(count) => count,
            other => panic!("{other:?}"),
        }
    };
    assert!(events_after(100) > 100);
    thread::sleep(Duration::from_secs(11));
    assert!(events_after(1) < 20);
    queue.fill(&mut output, 7)?;
    assert_eq!(output.get(0)?, 7);
    Ok(())
}

/// `call` tells whether its result is right. Returns its error, once the driver has failed it.
fn fail(queue: &Queue, call: &dyn Fn() -> Result<bool>) -> Result<()> {
    // A call that starts too late is spared, and must then be right.
    let failure = (0..50).find_map(|_| {
        let doom = Doom::over(queue);
        thread::scope(|scope| {
            scope.spawn(move || (thread::sleep(Duration::from_millis(50)), drop(doom)));
            call().inspect(|is_right| assert!(is_right)).err()
        })
    });
    failure.map_or(Ok(()), Err)
}

/// Fills `to` with what `find` writes as another type.
fn cast<T: Number>(
    queue: &Queue,
    to: &mut Buffer<u32>,
    find: impl Fn(&mut Buffer<T>) -> Result<()>,
) -> Result<()> {
    let mut found = queue.zeros(to.len())?;
    find(&mut found).and_then(|()| Map::<T, u32>::new(queue, "(uint)x")?.run(&found, to))
}

#[test]
fn a_call_on_groups_or_keys_reports_its_failure() -> Result<()> {
    let Some(device) = device_for("a_call_on_groups_or_keys_reports_its_failure") else {
        return Ok(());
    };
    let queue = Queue::builder(&device).family(Family::Cpu).build()?;
    let (x, keys) = (queue.upload([4u32, 1, 3, 2])?, queue.upload([7u32, 5, 7, 5])?);
    let (offsets, counts) = (queue.upload([0u32, 1, 4])?, queue.upload([0u32, 2, 0, 1])?);
    let (rows, columns, windows) = (Groups::rows(2), Groups::columns(2), Groups::windows(3));
    let (fold, extremes) = (Reduce::new(&queue, Op::<u32>::sum())?, MinMax::new(&queue)?);
    let (stats, quantiles, top) =
        (Stats::new(&queue)?, Quantiles::new(&queue)?, TopK::new(&queue)?);
    let (scan, sort) = (Scan::sum(&queue)?, SegmentedSort::new(&queue)?);
    let (group_by, join) = (GroupBy::new(&queue)?, Join::new(&queue)?);
    let (expand, transpose) = (Expand::new(&queue)?, Transpose::new(&queue)?);
    let (tall, segments) = (queue.upload(Vec::from_iter(0..40u32))?, || Groups::segments(&offsets));
    let spare = |len| queue.zeros::<u32>(len);
    type Write<'a> = &'a dyn Fn(&mut Buffer<u32>) -> Result<()>;
    let calls: [(Write, &[u32]); 31] = [
        (&|to| fold.run_each(&x, &rows, to), &[5, 5]),
        (&|to| fold.run_each(&x, &segments(), to), &[4, 6]),
        (&|to| extremes.min_each(&x, &windows, to), &[1, 1]),
        (&|to| extremes.max_each(&x, &windows, to), &[4, 3]),
        (&|to| extremes.argmin_each(&x, &columns, to), &[1, 0]),
        (&|to| extremes.argmax_each(&x, &columns, to), &[0, 1]),
        (&|to| cast::<f32>(&queue, to, |to| stats.mean_each(&keys, &rows, to)), &[6, 6]),
        (&|to| cast::<f32>(&queue, to, |to| stats.variance_each(&keys, &rows, 1, to)), &[2, 2]),
        (&|to| cast::<f32>(&queue, to, |to| stats.std_dev_each(&keys, &rows, 0, to)), &[1, 1]),
        (
            &|to| cast::<f32>(&queue, to, |to| stats.variance_and_mean_each(&keys, &rows, 0, to)),
            &[1, 1, 6, 6],
        ),
        (&|to| cast::<f32>(&queue, to, |to| quantiles.run_each(&x, &windows, 0.5, to)), &[3, 2]),
        (&|to| top.largest_each(&x, &rows, 1, to, &mut spare(2)?).map(drop), &[4, 3]),
        (&|to| top.largest_each(&tall, &columns, 1, to, &mut spare(2)?).map(drop), &[38, 39]),
        (&|to| top.smallest_each(&x, &segments(), 2, to, &mut spare(3)?).map(drop), &[4, 1, 2]),
        (&|to| scan.inclusive_each(&x, &columns, to), &[4, 1, 7, 3]),
        (&|to| scan.exclusive_each(&x, &columns, to), &[0, 0, 4, 1]),
        (&|to| sort.sort_each(&x, &rows, to), &[1, 4, 2, 3]),
        (&|to| sort.argsort_each(&x, &rows, to), &[1, 0, 1, 0]),
        (&|to| group_by.run(&keys, to, &mut spare(3)?).map(drop), &[1, 3, 0, 2]),
        (&|to| group_by.numbers(&keys, to).map(drop), &[1, 0, 1, 0]),
        (&|to| group_by.argsort(&keys, to), &[1, 3, 0, 2]),
        (&|to| group_by.first_rows(&keys, to).map(drop), &[1, 0]),
        (&|to| cast(&queue, to, |to| group_by.counts(&keys, to).map(drop)), &[2, 2]),
        (&|to| cast::<u64>(&queue, to, |to| group_by.sums(&keys, &x, to).map(drop)), &[3, 7]),
        (&|to| group_by.distinct(&keys, to).map(drop), &[5, 7]),
        (&|to| cast::<f32>(&queue, to, |to| group_by.means(&keys, &keys, to).map(drop)), &[5, 7]),
        (&|to| join.inner(&x, &counts, to, &mut spare(2)?).map(drop), &[1, 3]),
        (&|to| join.left(&x, &counts, to, &mut spare(4)?).map(drop), &[0, 1, 2, 3]),
        (&|to| cast(&queue, to, |to| join.is_in(&x, &counts, to)), &[0, 1, 0, 1]),
        (&|to| expand.run(&x, &counts, to).map(drop), &[1, 1, 2]),
        (&|to| transpose.run(&x, 2, to), &[4, 3, 1, 2]),
    ];
    for (place, (write, expected)) in calls.into_iter().enumerate() {
        let output = RefCell::new(spare(expected.len())?);
        let call = || {
            let output = &mut *output.borrow_mut();
            write(output).and_then(|()| Ok(output.to_vec()? == expected))
        };
        assert!(call()?, "call {place}");
        assert_error(fail(&queue, &call), Driver, FAILED);
        assert!(call()?, "call {place}");
    }
    queue.finish()
}

/// `read` tells whether it finds the right result, which it must also after it has failed.
#[track_caller]
fn check_reading(
    queue: &Queue,
    job: &dyn Fn() -> Array<u32>,
    read: &dyn Fn(&Array<u32>) -> Result<bool>,
) -> Result<()> {
    assert!(read(&job())?);
    let last = RefCell::new(None);
    assert_error(fail(queue, &|| read(last.borrow_mut().insert(job()))), Driver, FAILED);
    assert!(read(&last.take().unwrap())?);
    Ok(())
}

#[test]
fn an_array_is_readable_after_a_failed_read() -> Result<()> {
    let Some(device) = device_for("an_array_is_readable_after_a_failed_read") else {
        return Ok(());
    };
    let queue = Queue::builder(&device).family(Family::Cpu).build()?;
    let (x, keys) = (queue.array(&[4u32, 1, 3, 2])?, queue.array(&[7u32, 5, 7, 5])?);
    let offsets = queue.array(&[0u32, 1, 4])?;
    type Job<'a> = &'a dyn Fn() -> Array<u32>;
    let jobs: [(Job, &[u32]); 14] = [
        (&|| x.filter(x.gt(1)) - x.max(), &[0, u32::MAX, u32::MAX - 1]),
        (&|| x.sort(), &[1, 2, 3, 4]),
        (&|| x.sort().transpose(2), &[1, 3, 2, 4]),
        (&|| (0..200).fold(x.clone(), |x, _| x + 1), &[204, 201, 203, 202]),
        (&|| x.take(x.argsort()), &[1, 2, 3, 4]),
        (&|| x.cumsum().cast::<u32>() - x.min(), &[3, 4, 7, 9]),
        (&|| keys.repeat(&x % 2), &[5, 7]),
        (&|| x.rows(2).top_k(1).0, &[4, 3]),
        (&|| x.windows(3).max(), &[4, 3]),
        (&|| x.segments(&offsets + 0).min(), &[4, 1]),
        (&|| x.by(&keys + 1).sum().cast(), &[3, 7]),
        (&|| x.by(&keys).cumsum().cast(), &[4, 1, 7, 3]),
        (&|| keys.distinct(), &[5, 7]),
        (&|| (&x + 3).join(&keys).1, &[0, 2, 1, 3]),
    ];
    let copy = Map::<u32>::new(&queue, "x")?;
    let into_slice = |len, write: &dyn Fn(&mut [u32]) -> Result<()>| {
        let mut output = vec![0; len];
        write(&mut output).map(|()| output)
    };
    for (job, expected) in jobs {
        type Read<'a> = &'a dyn Fn(&Array<u32>) -> Result<Vec<u32>>;
        let reads: [Read; 5] = [
            &Array::to_vec,
            &|array| array.eval()?.to_vec(),
            &|array| array.to_buffer()?.to_vec(),
            &|array| into_slice(expected.len(), &|output| array.copy_to(output)),
            &|array| into_slice(expected.len(), &|output| copy.run(array, output)),
        ];
        for read in reads {
            check_reading(&queue, job, &|array| Ok(read(array)? == expected))?;
        }
    }
    check_reading(&queue, &|| x.max(), &|array| Ok(array.get()? == 4))?;
    check_reading(&queue, &|| x.filter(x.gt(1)), &|array| Ok(array.len()? == 3))?;
    check_reading(&queue, &|| (&keys + 1).distinct(), &|array| Ok(array.len()? == 2))?;
    queue.finish()
}

#[test]
fn what_arrays_share_outlives_a_failure() -> Result<()> {
    let Some(device) = device_for("what_arrays_share_outlives_a_failure") else { return Ok(()) };
    let queue = Queue::builder(&device).family(Family::Cpu).build()?;
    let (x, keys) = (queue.array(&[4u32, 1, 3, 2])?, queue.array(&[7u32, 5, 7, 5])?);
    let spoil = |array: &Array<u32>| (Doom::over(&queue), array.eval()).1;

    // The groups are known, so the numbers of their rows are kept before any wait.
    let groups = x.by(&keys);
    assert_eq!(groups.median().to_vec()?, [1.5, 3.5]);
    assert_eq!(groups.keys().to_vec()?, [5, 7]);
    let spread = groups.spread(groups.keys());
    assert_error(fail(&queue, &|| Ok(spread.to_vec()? == [7, 5, 7, 5])), Driver, FAILED);
    assert_eq!(spread.to_vec()?, [7, 5, 7, 5]);

    // Another queue reads a result, and passes it on as it is.
    let (other, running) = (Queue::new(&device)?, keys.scan(Op::max()));
    let there = other.array(&[1u32, 1, 2, 2])?;
    let (distinct, _) = (&there, &running).distinct();
    drop(spoil(&running)?);
    assert_error(distinct.to_vec(), Driver, FAILED);
    assert_eq!(distinct.to_vec()?, [1, 2]);

    // What `eval` returns has no steps to run again, and nothing that is made from it has a value.
    let next = &x + 1;
    let lost = spoil(&next)?;
    let (sorted, sums) = (lost.sort(), lost.cumsum());
    for _ in 0..3 {
        assert_error(lost.to_vec(), Driver, FAILED);
        assert_error(sorted.to_vec(), Driver, FAILED);
        assert_error(sums.to_vec(), Driver, FAILED);
    }
    assert_eq!(next.eval()?.to_vec()?, [5, 2, 4, 3]);
    queue.finish()
}

#[test]
#[ignore = "makes a GPU's kernel fault"]
fn a_gpu_reports_a_kernel_that_faults() -> Result<()> {
    if !has_own_process("faults::driver::a_gpu_reports_a_kernel_that_faults", &[]) {
        return Ok(());
    }
    let queue = Queue::new(&Device::by_kind(DeviceKind::Gpu)?)?;
    let source = "kernel void stray(global uint *x, ulong at) { *(global uint *)at = *x; }";
    let (kernel, mut output) = (Kernel::new(&queue, source, "stray")?, queue.zeros::<u32>(1)?);
    // SAFETY: no memory lies at this address, so the store changes none.
    unsafe { kernel.launch(1, (&mut output, 8u64))? };
    assert!(matches!(output.get(0), Err(Error::Driver { .. })));
    assert!(matches!(queue.finish(), Err(Error::Driver { .. })));
    Ok(())
}
