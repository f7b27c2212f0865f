//! Many threads, queues, calls and processes at once.

use std::io::{BufRead, BufReader, Read};
use std::process::Stdio;
use std::thread;

use clprims::*;
use fastrand::Rng;

use crate::faults::hold_back;
use crate::processes::{child, has_own_process, role};
use crate::support::*;

const THREADS: u64 = 16;

/// One plan for each way in which work-groups pass values.
struct Plans {
    queue: Queue,
    sum: Reduce<u32, u64>,
    scan: Scan<u32>,
    select: Select<u32>,
    by_key: ReduceByKey<u32, u32>,
    sort: RadixSort<u32>,
}

/// Makes one call on this data, and checks it.
type Check = fn(&Plans, &[u32]) -> Result<()>;

const CHECKS: [Check; 5] = [Plans::sum, Plans::scan, Plans::select, Plans::by_key, Plans::sort];

impl Plans {
    fn new(queue: Queue) -> Result<Self> {
        Ok(Self {
            sum: Reduce::sum(&queue)?,
            scan: Scan::sum(&queue)?,
            select: Select::new(&queue, "x > limit")?,
            by_key: ReduceByKey::new(&queue, Op::sum())?,
            sort: RadixSort::new(&queue)?,
            queue,
        })
    }

    fn sum(&self, data: &[u32]) -> Result<()> {
        assert_eq!(self.sum.run(data)?, data.iter().map(|&x| u64::from(x)).sum());
        Ok(())
    }

    fn scan(&self, data: &[u32]) -> Result<()> {
        let mut sums = self.queue.upload(data)?;
        self.scan.inclusive_in_place(&mut sums)?;
        assert_same(&sums.to_vec()?, &reference::inclusive_sum(data), &self.queue);
        Ok(())
    }

    fn select(&self, data: &[u32]) -> Result<()> {
        let (limit, mut kept) = (data[0], vec![0; data.len()]);
        let count = self.select.with("limit", limit).run(data, &mut kept)?;
        assert_same(&kept[..count], &reference::select(data, |x, _| x > limit), &self.queue);
        Ok(())
    }

    fn by_key(&self, data: &[u32]) -> Result<()> {
        const RUN: usize = 700;
        let keys = Vec::from_iter((0..data.len()).map(|i| (i / RUN) as u32));
        let expected = data.chunks(RUN).map(|run| run.iter().copied().fold(0, u32::wrapping_add));
        let (mut firsts, mut sums) = (vec![0; expected.len()], vec![0; expected.len()]);
        self.by_key.run(&keys, data, &mut firsts, &mut sums)?;
        assert_same(&sums, &Vec::from_iter(expected), &self.queue);
        Ok(())
    }

    fn sort(&self, data: &[u32]) -> Result<()> {
        let (mut sorted, mut expected) = (data.to_vec(), data.to_vec());
        self.sort.sort(&mut sorted)?;
        expected.sort_unstable();
        assert_same(&sorted, &expected, &self.queue);
        Ok(())
    }

    fn check_all(&self, seed: u64, rounds: usize, max_len: usize) -> Result<()> {
        let mut rng = Rng::with_seed(seed);
        (0..rounds).try_for_each(|_| {
            let len = rng.usize(1..max_len);
            let data = any_bits(&mut rng, len);
            CHECKS.iter().try_for_each(|check| check(self, &data))
        })
    }
}

/// GPUs get more work, and are not slower for it.
fn scaled(on_cpu: usize, on_gpu: usize) -> usize {
    if Device::best().unwrap().kind() == DeviceKind::Cpu { on_cpu } else { on_gpu }
}

fn on_each_thread(work: impl Fn(u64) -> Result<()> + Sync) -> Result<()> {
    let work = &work;
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..THREADS).map(|seed| scope.spawn(move || work(seed))));
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}

#[test]
fn sixteen_threads_share_a_queue_and_its_plans() -> Result<()> {
    queues().try_for_each(|queue| {
        let plans = Plans::new(queue)?;
        on_each_thread(|seed| plans.check_all(seed, scaled(4, 30), 60_000))
    })
}

#[test]
fn sixteen_threads_have_a_queue_each() -> Result<()> {
    let ones = Queue::best()?.upload(vec![1u32; 50_000])?;
    on_each_thread(|seed| {
        let plans = Plans::new(queue(FAMILIES[seed as usize % 3]))?;
        plans.check_all(seed, scaled(4, 30), 60_000)?;
        assert_eq!(plans.sum.run(&ones)?, 50_000);
        Ok(())
    })
}

#[test]
fn queues_launch_one_kernel_at_once_in_growing_sizes() -> Result<()> {
    const LEN: usize = 1500;
    let test = "load::queues_launch_one_kernel_at_once_in_growing_sizes";
    if !has_own_process(test, &[("POCL_MAX_PTHREAD_COUNT", &"8")]) {
        return Ok(());
    }
    let source = "kernel void count(global volatile uint *x) {
        for (int i = 0; i < 100; i++) x[get_global_id(0)]++;
    }";
    let lane = |_| {
        let queue = Queue::best()?;
        let kernel = Kernel::builder(&queue).work_group_size(1).build(source, "count")?;
        Ok((kernel, queue.zeros::<u32>(LEN)?))
    };
    let mut lanes = (0..6).map(lane).collect::<Result<Vec<_>>>()?;
    for len in 1..=LEN {
        let (kernel, counts) = &mut lanes[len % 6];
        // SAFETY: there are no more work-items than elements.
        unsafe { kernel.launch(len, (counts,))? };
    }
    lanes.iter().try_for_each(|(_, counts)| {
        assert_eq!(counts.get(0)? as usize, 100 * LEN / 6);
        Ok(())
    })
}

#[test]
fn a_buffer_waits_for_its_uses_on_other_queues() -> Result<()> {
    let (writer, reader, len) = (Queue::best()?, Queue::best()?, 1 << 20);
    let (scan, sum) = (Scan::sum(&writer)?, Reduce::sum(&reader)?);
    let (mut data, mut sums) = (writer.zeros::<u32>(len)?, reader.zeros::<u64>(10)?);
    for round in 0..10 {
        // Each in turn is late: a read must wait for the write, and a write for the read.
        if round % 3 == 1 {
            hold_back([&writer, &reader][round % 2]);
        }
        writer.fill(&mut data, round as u32)?;
        scan.inclusive_in_place(&mut data)?;
        sum.run_into(&data, sums.slice_mut(round..=round)?)?;
    }
    let triangle = (len * (len + 1) / 2) as u64;
    assert_eq!(sums.to_vec()?, Vec::from_iter((0..10).map(|round| round * triangle)));
    Ok(())
}

/// The mailbox's tags wrap here. The sort's own are a parity, which wraps in its third pass.
#[test]
#[ignore = "needs quick launches"]
fn tags_wrap_around() -> Result<()> {
    require_quick_launches();
    const EPOCHS: usize = (1 << 15) - 1;
    let shape = TileShape { group: 32, rows: 3, pack: 1, block_tiles: 1, groups_per_unit: 2 };
    let plans = Plans::new(builder(Family::Nvidia).tile_shape(shape).timing().build()?)?;
    let (queue, mut rng) = (&plans.queue, Rng::with_seed(0));
    let (mut one, mut sum) = (queue.zeros::<u32>(1)?, queue.zeros::<u64>(1)?);
    queue.fill(&mut one, 1)?;
    let fills = || -> Result<usize> {
        Ok(queue.take_timings()?.iter().filter(|t| t.kind == CommandKind::Fill).count())
    };
    for (kind, check) in CHECKS.iter().enumerate() {
        queue.release_scratch();
        // Most of this call's mail lies untouched until its tag comes round again.
        check(&plans, &any_bits(&mut rng, 20_000))?;
        fills()?;
        (2..EPOCHS).try_for_each(|_| plans.sum.run_into(&one, &mut sum))?;
        assert_eq!(fills()?, 0);
        check(&plans, &any_bits(&mut rng, 2000))?;
        let usual = fills()?;
        check(&plans, &any_bits(&mut rng, 20_000))?;
        assert_eq!(fills()?, usual + 1, "call {kind} must clear the mailbox, as its tags wrap");
    }
    Ok(())
}

#[test]
fn look_back_ends_while_another_process_uses_the_device() -> Result<()> {
    let (plans, len) = (Plans::new(queue(Family::Nvidia))?, scaled(1 << 16, 1 << 24));
    let (mut data, mut kept) = (plans.queue.zeros::<u32>(len)?, plans.queue.zeros::<u32>(len)?);
    let mut round = || {
        plans.queue.fill(&mut data, 1)?;
        plans.scan.inclusive_in_place(&mut data)?;
        let half = plans.select.with("limit", len as u32 / 2).run(&data, &mut kept)?;
        plans.sort.clone().descending().sort(&mut data)?;
        let total = plans.sum.run(data.slice(..len / 2)?)?;
        assert_eq!((half, total), (len / 2, (len / 2 * (len / 2 * 3 + 1) / 2) as u64));
        Ok::<_, Error>(())
    };
    round()?;
    if role().is_some() {
        println!("\nbusy");
        let parent = thread::spawn(|| std::io::stdin().read(&mut [0]));
        while !parent.is_finished() {
            round()?;
        }
        return Ok(());
    }
    let mut rival = child("load::look_back_ends_while_another_process_uses_the_device", "rival");
    let mut rival = rival.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut printed = BufReader::new(rival.stdout.take().unwrap()).lines();
    assert!(printed.any(|line| line.unwrap() == "busy"));
    let outcome = (0..scaled(20, 200)).try_for_each(|_| round());
    let outcome = outcome.and_then(|()| plans.check_all(0, 2, len / 16));
    // Waiting closes its input, which is its sign to stop.
    assert!(rival.wait().unwrap().success());
    outcome
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod flat_memory {
    use super::*;
    use crate::faults::memory::{ballast, process_bytes};

    const SLACK: usize = 4 << 20;

    /// What `malloc` has handed out. A small leak hides in resident memory, where it fills the
    /// room that a compiler left.
    fn heap_bytes() -> usize {
        #[repr(C)]
        struct Mallinfo([u32; 10]);
        // SAFETY: this is glibc's signature, and the function has no preconditions.
        unsafe extern "C" {
            safe fn mallinfo() -> Mallinfo;
        }
        let Mallinfo([.., in_own_mappings, _, _, in_arenas, _, _]) = mallinfo();
        in_own_mappings as usize + in_arenas as usize
    }

    #[test]
    #[ignore = "needs quick launches"]
    fn queues_and_calls_leave_nothing_behind() -> Result<()> {
        require_quick_launches();
        if !has_own_process("load::flat_memory::queues_and_calls_leave_nothing_behind", &[]) {
            return Ok(());
        }
        let data = vec![1u32; 1 << 14];
        let shared = Queue::best()?.upload(&data)?;
        for family in FAMILIES {
            let work = |queues: usize, calls: usize| -> Result<()> {
                for _ in 0..queues {
                    let plan = Reduce::sum(&queue(family))?;
                    assert_eq!(plan.run(&shared)?, 1 << 14);
                    for _ in 0..calls {
                        assert_eq!(plan.run(&data)?, 1 << 14);
                    }
                }
                Ok(())
            };
            work(20, 20)?;
            let before = process_bytes("VmRSS");
            work(200, 1)?;
            let heap_before = heap_bytes();
            work(1, 10_000)?;
            assert!(heap_bytes() < heap_before + 10_000 * 16, "each call leaks");
            // Leaking just the upload would take 64 KiB a call.
            let after = process_bytes("VmRSS");
            assert!(after < before + SLACK, "{before} to {after}");
        }
        Ok(())
    }

    #[test]
    #[ignore = "is long, and measures the whole process and device, so it must run alone"]
    fn a_million_calls() -> Result<()> {
        let plans = Plans::new(Queue::best()?)?;
        let Plans { queue, sum, scan, sort, .. } = &plans;
        let mut data = queue.zeros::<u32>(1000)?;
        let mut work = |calls: u64| {
            (0..calls / 4).try_for_each(|round| {
                let step = round % 1000;
                queue.fill(&mut data, step as u32)?;
                scan.inclusive_in_place(&mut data)?;
                sort.sort(data.slice_mut(..100)?)?;
                assert_eq!(sum.run(&data)?, 500_500 * step);
                if step == 0 { plans.check_all(round, 1, 20_000) } else { Ok(()) }
            })
        };
        // A CPU's memory is the process's. A GPU tells what is free only by running out.
        let free = || match queue.device().kind() {
            DeviceKind::Cpu => 0,
            _ => ballast(queue, SLACK / 2).iter().map(Buffer::len).sum(),
        };
        work(20_000)?;
        let (free_before, resident_before) = (free(), process_bytes("VmRSS"));
        let (heap_before, mut resident) = (heap_bytes(), Vec::new());
        for _ in 0..10 {
            work(100_000)?;
            resident.push(process_bytes("VmRSS"));
        }
        let (heap, scratch, free) = (heap_bytes(), queue.scratch_bytes(), free());
        println!("heap: {heap_before}, then {heap}");
        println!("host: {resident_before}, then {resident:?}; free: {free_before}, then {free}");
        assert!(resident.iter().all(|&bytes| bytes < resident_before + SLACK), "host memory grew");
        assert!(heap < heap_before + SLACK / 4, "the heap grew");
        assert!(free + SLACK > free_before, "device memory grew");
        assert!(scratch < SLACK, "{scratch} bytes of scratch");
        Ok(())
    }
}
