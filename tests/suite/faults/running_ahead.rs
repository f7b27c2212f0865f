//! Memory follows what is alive, however far the host runs ahead of the device.

use clprims::array::Array;
use clprims::interop::share_buffer;
use clprims::*;

use super::memory::{has_own_memory, process_bytes};
use super::{hold_back, provoker};
use crate::processes::has_own_process;
use crate::support::*;

const MIB: usize = 1 << 20;

/// Whether this is a process of its own, whose memory is one test's. If not, runs one.
fn is_alone(test: &str) -> bool {
    has_own_process(&format!("faults::running_ahead::{test}"), &[])
}

/// How far the process's memory rose during `work`, which first runs briefly to build programs.
fn growth(steps: usize, mut work: impl FnMut(usize) -> Result<()>) -> Result<usize> {
    work(2)?;
    // This resets the peak.
    std::fs::write("/proc/self/clear_refs", "5").unwrap();
    let before = process_bytes("VmRSS");
    work(steps)?;
    let grown = process_bytes("VmHWM").saturating_sub(before);
    println!("{} KiB in {steps} steps", grown >> 10);
    Ok(grown)
}

#[test]
fn a_new_buffer_for_each_step_takes_no_more_than_sixteen() -> Result<()> {
    if !is_alone("a_new_buffer_for_each_step_takes_no_more_than_sixteen") {
        return Ok(());
    }
    const LEN: usize = 4 * MIB;
    let (queue, other) = (Queue::best()?, Queue::best()?);
    type Len = fn(usize) -> usize;
    let cases: [(&Queue, usize, Len); 5] = [
        (&queue, 2000, |_| LEN),
        (&other, 400, |_| LEN),
        (&queue, 400, |step| LEN - 4096 * step),
        (&queue, 400, |step| LEN / 2 + 8192 * step),
        (&other, 400, |step| fastrand::Rng::with_seed(step as u64).usize(1..LEN)),
    ];
    for (case, (worker, steps, len_at)) in cases.into_iter().enumerate() {
        let step = Map::<u32>::new(worker, "x + 1")?;
        // llvmpipe takes a second for ten steps. Forty are still far more than may be alive.
        let steps = if is_llvmpipe(queue.device()) { 40 } else { steps };
        let grown = growth(steps, |steps| {
            let mut state = queue.zeros(LEN)?;
            for index in 0..steps {
                let mut next = queue.zeros(len_at(index))?;
                let common = ..state.len().min(next.len());
                step.run(state.slice(common)?, next.slice_mut(common)?)?;
                state = next;
            }
            assert_eq!(state.get(0)?, steps as u32);
            drop(state);
            queue.release_scratch();
            Ok(())
        })?;
        assert!(grown < 256 * MIB, "{grown} bytes in case {case}");
    }
    Ok(())
}

#[test]
fn results_that_could_be_made_again_do_not_pile_up() -> Result<()> {
    if !is_alone("results_that_could_be_made_again_do_not_pile_up") {
        return Ok(());
    }
    const LEN: usize = 4 * MIB;
    let queue = Queue::best()?;
    let by_one_read = growth(60, |steps| {
        let x = Array::from(queue.zeros::<u32>(LEN)?) + 1;
        assert_eq!((0..steps).fold(x, |x, _| x.scan(Op::max())).max().get()?, 1);
        Ok(())
    })?;
    let by_many = growth(60, |steps| {
        let (mut most, mut copy) = (queue.array(&[1u32])?, queue.zeros(1)?);
        for _ in 0..steps {
            most = (Array::from(queue.zeros::<u32>(LEN)?) + &most).max();
            most.copy_to(&mut copy)?;
        }
        assert_eq!(copy.get(0)?, 1);
        Ok(())
    })?;
    assert!(by_one_read.max(by_many) < 256 * MIB, "{by_one_read} and {by_many} bytes");
    Ok(())
}

#[test]
fn uploads_scratch_and_user_kernels_do_not_pile_up() -> Result<()> {
    if !is_alone("uploads_scratch_and_user_kernels_do_not_pile_up") {
        return Ok(());
    }
    let (queue, ones) = (Queue::best()?, vec![1u32; 4 * MIB]);
    let source = "kernel void add(global uint *y, global const uint *x) { *y += *x; }";
    let (add, data) = (Kernel::new(&queue, source, "add")?, queue.upload(&ones)?);
    type Step<'a> = &'a dyn Fn(&mut Buffer<u32>, usize) -> Result<()>;
    let steps: [Step; 3] = [
        // SAFETY: one work-item reads one element.
        &|total, step| unsafe { add.launch(1, (total, &queue.upload(&ones[step..])?)) },
        // SAFETY: as above.
        &|total, step| unsafe { add.launch(1, (total, &queue.upload(data.slice(step..)?)?)) },
        &|total, step| {
            queue.release_scratch();
            // SAFETY: as above. An odd view is copied to scratch.
            unsafe { add.launch(1, (total, data.slice(2 * step + 1..)?)) }
        },
    ];
    for step in steps {
        let grown = growth(100, |steps| {
            let mut total = queue.zeros(1)?;
            hold_back(&queue);
            (0..steps).try_for_each(|index| step(&mut total, index))?;
            assert_eq!(total.get(0)?, steps as u32);
            Ok(())
        })?;
        assert!(grown < 256 * MIB, "{grown} bytes");
    }
    Ok(())
}

#[test]
#[ignore = "needs quick launches"]
fn commands_and_unreported_faults_do_not_pile_up() -> Result<()> {
    require_quick_launches();
    if !is_alone("commands_and_unreported_faults_do_not_pile_up") {
        return Ok(());
    }
    let queue = Queue::best()?;
    let (provoke, scatter) = (provoker(&queue)?, Scatter::new(&queue)?);
    let (one, mut output) = (queue.upload([1u32])?, queue.zeros(1)?);
    let by_calls = growth(200_000, |calls| {
        // Each of these leaves its own mark on the output.
        (0..calls).try_for_each(|_| scatter.run(&one, &one, &mut output))?;
        assert_error(queue.finish(), BadIndex, &["Scatter"]);
        queue.finish()
    })?;
    let by_threads = growth(20_000, |threads| {
        for _ in 0..threads {
            std::thread::scope(|scope| scope.spawn(|| provoke(&mut output)).join().unwrap());
        }
        assert_error(queue.finish(), BadIndex, &["Gather"]);
        queue.finish()
    })?;
    assert!(by_calls < 8 * MIB && by_threads < 2 * MIB, "{by_calls} and {by_threads} bytes");
    Ok(())
}

#[test]
fn what_is_kept_goes_with_its_queue_or_on_request() -> Result<()> {
    let test = "faults::running_ahead::what_is_kept_goes_with_its_queue_or_on_request";
    if !has_own_memory(test) {
        return Ok(());
    }
    let queue = Queue::new(&Device::by_kind(DeviceKind::Cpu)?)?;
    let before = queue.zeros::<u8>(1)?.get(0).map(|_| process_bytes("VmRSS"))?;
    // The driver's threads may let go of a command's memory some time after the wait.
    let settles_at = |mib: usize| {
        let kept = || (process_bytes("VmRSS").saturating_sub(before) + 4 * MIB) / (8 * MIB) * 8;
        let pause = || std::thread::sleep(std::time::Duration::from_millis(20));
        assert!((0..3000).any(|_| (pause(), kept() == mib).1), "{} MiB, not {mib}", kept());
    };
    let use_once = |mib: usize| queue.zeros::<u8>(mib * MIB)?.get(0);
    use_once(128)?;
    settles_at(0);
    use_once(24).and_then(|_| use_once(24))?;
    settles_at(24);
    queue.release_scratch();
    settles_at(0);
    use_once(24)?;
    drop(queue);
    settles_at(0);
    Ok(())
}

#[test]
fn a_reused_buffer_is_nobody_elses() -> anyhow::Result<()> {
    let (queue, other) = (Queue::best()?, Queue::best()?);
    let sevens = || queue.upload([7u32; 100]);
    let successors = || [0; 3].map(|_| queue.zeros::<u32>(100).unwrap());

    drop(sevens()?);
    assert_eq!(queue.zeros::<u32>(100)?.to_vec()?, [0; 100]);
    drop(sevens()?);
    assert_eq!(queue.zeros::<u8>(399)?.to_vec()?, [0; 399]);

    let look_up = Map::<u32>::new(&queue, "table(x)")?.with("table", &sevens()?);
    let (_held, mut found) = (successors(), [99]);
    look_up.run_in_place(&mut found)?;
    assert_eq!(found, [7]);

    // SAFETY: ours is dropped before theirs is used.
    let theirs = unsafe { share_buffer(&sevens()?)? };
    let (_held, mut read) = (successors(), vec![0; 100]);
    theirs.read(&mut read).enq()?;
    assert_eq!(read, [7; 100]);

    let (source, mut target, mut copy) = (sevens()?, sevens()?, other.zeros(100)?);
    hold_back(&other);
    other.copy(&source, &mut copy)?;
    other.fill(&mut target, 9)?;
    drop((source, target));
    let zeros = successors();
    assert_eq!(copy.to_vec()?, [7; 100]);
    other.finish()?;
    assert!(zeros.iter().all(|zeros| zeros.to_vec().unwrap() == [0; 100]));
    Ok(())
}
