//! Commands that the driver takes, and then fails.

use std::thread;
use std::time::Duration;

use clprims::array::Array;
use clprims::interop::{ocl, share_queue};
use clprims::*;

use crate::processes::{role, run_child};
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
    if role().is_none() {
        run_child(&format!("faults::driver::{test}"), "child", &[]);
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

#[test]
fn a_job_on_arrays_reports_its_failure() -> Result<()> {
    let Some(device) = device_for("a_job_on_arrays_reports_its_failure") else {
        return Ok(());
    };
    let queue = Queue::builder(&device).family(Family::Cpu).build()?;
    let (x, keys) = (queue.array(&[4u32, 1, 3, 2])?, queue.array(&[7u32, 5, 7, 5])?);
    type Job<'a> = &'a dyn Fn() -> Array<u32>;
    let jobs: [(Job, &[u32]); 8] = [
        (&|| x.filter(x.gt(1)) - x.max(), &[0, u32::MAX, u32::MAX - 1]),
        (&|| x.sort().transpose(2), &[1, 3, 2, 4]),
        (&|| keys.repeat(&x % 2), &[5, 7]),
        (&|| x.rows(2).top_k(1).0, &[4, 3]),
        (&|| x.windows(3).max(), &[4, 3]),
        (&|| x.by(&keys).sum().cast(), &[3, 7]),
        (&|| keys.distinct(), &[5, 7]),
        (&|| (&x + 3).join(&keys).1, &[0, 2, 1, 3]),
    ];
    for (job, expected) in jobs {
        assert_eq!(job().to_vec()?, expected);
        assert_error(fail(&queue, &|| Ok(job().to_vec()? == expected)), Driver, FAILED);
        // A job has several kinds of command, and a wait reports one kind.
        assert!((0..5).any(|_| queue.finish().is_ok()));
        assert_eq!(job().to_vec()?, expected);
    }
    Ok(())
}

#[test]
#[ignore = "makes a GPU's kernel fault"]
fn a_gpu_reports_a_kernel_that_faults() -> Result<()> {
    if role().is_none() {
        let mut child =
            crate::processes::child("faults::driver::a_gpu_reports_a_kernel_that_faults", "child");
        crate::processes::assert_passed(child.arg("--ignored").output().unwrap(), "child");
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
