//! Memory that really runs out, and the bound on pooled scratch.

use std::fmt::Debug;
use std::process::Command;

use clprims::*;

use crate::processes::has_own_process;
use crate::support::*;

/// A figure of `/proc/self/status`, in bytes.
pub fn process_bytes(name: &str) -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with(name)).unwrap();
    1024 * line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap()
}

/// Buffers that leave less than `block` bytes free.
pub fn ballast(queue: &Queue, block: usize) -> Vec<Buffer<u8>> {
    let mut held = Vec::new();
    for bytes in [128 * block, 8 * block, block] {
        let refusal = loop {
            match queue.zeros(bytes) {
                Ok(buffer) => held.push(buffer),
                Err(error) => break error,
            }
        };
        assert_error(Err::<(), _>(refusal), OutOfMemory, &[&bytes.to_string()]);
    }
    held
}

const BLOCK: usize = 4 << 20;
const LEN: usize = BLOCK / 4 * 2;

/// Calls `limit` when every program is built, then runs each call with no memory left for it.
fn run_out_of_memory(device: &Device, limit: impl FnOnce()) -> Result<()> {
    #[track_caller]
    fn refused(result: Result<impl Debug>, name: &str) {
        assert_error(result, OutOfMemory, &[name, "less than that free"]);
    }
    let (queue, other) = (Queue::new(device)?, Queue::new(device)?);
    let (radix, merge) = (RadixSort::new(&queue)?, MergeSort::new(&queue)?);
    let (segmented, sum) = (SegmentedSort::new(&queue)?, Reduce::sum(&queue)?);
    let mut host: Vec<u32> = (0..LEN as u32).rev().collect();
    let (mut keys, mut values) = (queue.upload(&host)?, queue.upload(&host)?);
    let offsets = [0, LEN as u32];
    radix.sort(&mut keys)?;
    radix.sort_pairs(&mut keys, &mut values)?;
    merge.sort(&mut keys)?;
    segmented.sort(&mut keys, offsets)?;
    let total = sum.run(&keys)?;
    queue.copy(&host, &mut keys)?;
    queue.release_scratch();
    queue.finish()?;
    // Keeps the first allocations from failing for lack of a little.
    let mut spare = vec![queue.zeros::<u8>(BLOCK)?, queue.zeros(3 * BLOCK)?];

    limit();
    let held = ballast(&queue, BLOCK);
    drop(spare.remove(0));
    refused(queue.upload(&host), &(4 * LEN).to_string());
    refused(radix.sort(&mut keys), "RadixSort needs");
    refused(merge.sort(&mut keys), "MergeSort needs");
    refused(segmented.sort(&mut keys, offsets), "SegmentedSort needs");
    refused(radix.sort(&mut host), "bytes are needed");
    assert_eq!(sum.run(&keys)?, total);

    // There is room for a copy of the keys now, but not of the values too.
    let held = (held, queue.zeros::<u8>(BLOCK)?);
    drop(spare);
    refused(radix.sort_pairs(&mut keys, &mut values), "RadixSort needs");
    assert!(queue.scratch_bytes() >= 4 * LEN);
    // Another queue gets what the pool of this one holds.
    drop(other.zeros::<u32>(LEN)?);
    assert_eq!(queue.scratch_bytes(), 0);

    drop(held);
    assert!(host.iter().copied().eq((0..LEN as u32).rev()));
    assert!(keys.to_vec()? == host && values.to_vec()? == host);
    radix.sort_pairs(&mut keys, &mut values)?;
    assert!(values.to_vec()?.into_iter().eq(0..LEN as u32));
    Ok(())
}

/// As [`has_own_process`], in one whose C library returns each freed block to the system.
pub fn has_own_memory(test: &str) -> bool {
    has_own_process(test, &[("MALLOC_MMAP_THRESHOLD_", &"65536")])
}

fn is_alone(test: &str) -> bool {
    has_own_memory(&format!("faults::memory::{test}"))
}

fn leave_room_for(bytes: usize) {
    let limit = format!("--data={}", process_bytes("VmData") + bytes);
    let pid = format!("--pid={}", std::process::id());
    assert!(Command::new("prlimit").args([pid, limit]).status().unwrap().success());
}

#[test]
fn a_cpu_runs_out_of_memory() -> Result<()> {
    if !is_alone("a_cpu_runs_out_of_memory") {
        return Ok(());
    }
    run_out_of_memory(&Device::by_kind(DeviceKind::Cpu)?, || leave_room_for(20 * BLOCK + BLOCK / 2))
}

#[test]
fn a_chain_gives_up_the_inputs_that_it_holds_for_a_retry() -> Result<()> {
    if !is_alone("a_chain_gives_up_the_inputs_that_it_holds_for_a_retry") {
        return Ok(());
    }
    let queue = Queue::new(&Device::by_kind(DeviceKind::Cpu)?)?;
    let chain = || -> Result<_> {
        Ok(array::Array::from(queue.zeros::<f32>(4 * BLOCK)?).cumsum().cumsum().cumsum().slice(..1))
    };
    chain()?.get()?;
    queue.release_scratch();
    // Each step needs two arrays at once.
    leave_room_for(16 * BLOCK * 5 / 2);
    let first = chain()?;
    assert_eq!(first.get()?, 0.0);
    Ok(())
}

#[test]
#[ignore = "fills a GPU's memory, so nothing else may use it"]
fn a_gpu_runs_out_of_memory() -> Result<()> {
    run_out_of_memory(&Device::by_kind(DeviceKind::Gpu)?, || {})
}

#[test]
fn the_pools_of_all_queues_keep_a_quarter_of_the_device() -> Result<()> {
    let test = "faults::memory::the_pools_of_all_queues_keep_a_quarter_of_the_device";
    if !has_own_process(test, &[("POCL_MEMORY_LIMIT", &"1")]) {
        return Ok(());
    }
    let device = Device::by_name("Portable Computing Language")?;
    let (quarter, data) = (device.info().global_memory as usize / 4, vec![1u32; 20 << 20]);
    let mut queues = Vec::new();
    for _ in 0..5 {
        // This family copies a slice to scratch.
        let queue = Queue::builder(&device).family(Family::Nvidia).build()?;
        assert_eq!(Reduce::sum(&queue)?.run(&data)?, 20 << 20);
        assert!(queue.scratch_bytes() >= size_of_val(&data[..]), "the queue in use keeps its own");
        queues.push(queue);
        assert!(queues.iter().map(Queue::scratch_bytes).sum::<usize>() <= quarter);
    }
    Ok(())
}
