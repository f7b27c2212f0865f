//! Memory-mapped files four times as large as a small PoCL device allows.

use clprims::*;
use memmap2::{Mmap, MmapMut};

use crate::processes::has_own_process;
use crate::support::*;

/// In a child whose device has 1 GiB, that device.
fn small_device(test: &str) -> Result<Option<Device>> {
    if !has_own_process(&format!("past_the_device::{test}"), &[("POCL_MEMORY_LIMIT", &"1")]) {
        return Ok(None);
    }
    let device = Device::by_name("Portable Computing Language")?;
    // PoCL 7 lets one buffer take all of the memory.
    let max_buffer = if device.info().driver.starts_with("7.") { 1 << 30 } else { 1 << 28 };
    assert_eq!((device.info().global_memory, device.info().max_buffer), (1 << 30, max_buffer));
    Ok(Some(device))
}

fn file_of_zeros(bytes: u64) -> MmapMut {
    let file = tempfile::tempfile().unwrap();
    file.set_len(bytes).unwrap();
    // SAFETY: the file has no name, so nothing else can change it.
    unsafe { MmapMut::map_mut(&file) }.unwrap()
}

#[test]
fn a_read_only_file_of_four_times_the_memory_is_reduced() -> Result<()> {
    let Some(device) = small_device("a_read_only_file_of_four_times_the_memory_is_reduced")? else {
        return Ok(());
    };
    let (queue, len) = (Queue::new(&device)?, (1 << 32) + 5);
    let mut file = file_of_zeros(len as u64);
    (file[1 << 31], file[len - 1]) = (2, 7);
    let file: Mmap = file.make_read_only().unwrap();
    let found = MinMax::new(&queue)?.run(&file[..])?.unwrap();
    assert_eq!((found.max, found.argmax, found.argmin), (7, len - 1, 0));
    assert_eq!(Reduce::sum(&queue)?.run(&file[..])?, 9);
    let mut indices = [9u32; 2];
    let refused = Select::new(&queue, "x != 0")?.indices(&file[..], &mut indices);
    assert_error(refused, InvalidArgument, &[&format!("{len} elements")]);
    assert_eq!(indices, [9; 2]);
    let copying = Queue::builder(&device).family(Family::Nvidia).build()?;
    let words: &[u64] = bytemuck::cast_slice(&file[..1 << 32]);
    assert_eq!(Reduce::sum(&copying)?.run(words)?, u64::from_ne_bytes([2, 0, 0, 0, 0, 0, 0, 0]));
    Ok(())
}

#[test]
#[ignore = "needs a PoCL with buffers of 256 MiB"]
fn a_file_of_four_buffers_goes_through_every_streaming_primitive() -> Result<()> {
    let test = "a_file_of_four_buffers_goes_through_every_streaming_primitive";
    let Some(device) = small_device(test)? else { return Ok(()) };
    require(device.info().max_buffer == 1 << 28, "a PoCL with buffers of 256 MiB");
    let (queue, len) = (Queue::new(&device)?, 1usize << 27);
    let mut file = file_of_zeros(8 * len as u64);
    let x: &mut [u64] = bytemuck::cast_slice_mut(&mut file);

    Map::new(&queue, "x + 1")?.run_in_place(&mut *x)?;
    Scan::sum(&queue)?.exclusive_in_place(&mut *x)?;
    assert!(x.iter().copied().eq(0..len as u64));
    let summary = Stats::new(&queue)?.run(&*x)?.unwrap();
    assert_eq!((summary.count, summary.mean), (len as u64, (len - 1) as f64 / 2.0));
    let (mut top, mut indices) = ([0; 2], [0u32; 2]);
    TopK::new(&queue)?.largest(&*x, &mut top, &mut indices)?;
    assert_eq!(
        (top, indices),
        ([1, 2].map(|k| (len - k) as u64), [1, 2].map(|k| (len - k) as u32))
    );

    let (mut marks, mut counts) = ([0; 4], [0; 2]);
    assert_eq!(Select::new(&queue, "x % 40000000 == 0")?.run(&*x, &mut marks)?, 4);
    assert_eq!(marks, [0, 40_000_000, 80_000_000, 120_000_000]);
    Histogram::edges(&queue, &[0, 5, u64::MAX])?.run(&*x, &mut counts)?;
    assert_eq!(counts, [5, len as u64 - 5]);
    // Small integers are the bits of subnormal floats, whose sum is that of the integers.
    let exact = ExactSum::new(&queue)?.run(bytemuck::cast_slice::<u64, f64>(&x[..]))?;
    assert_eq!(exact, (len * (len - 1) / 2) as f64 * f64::from_bits(1));

    // The low byte first, and ties in their order.
    RadixSort::new(&queue)?.bits(0..8).sort(&mut *x)?;
    assert!(x.iter().copied().eq((0..256).flat_map(|low| (low..len as u64).step_by(256))));

    let (front, back) = x.split_at_mut(len / 2);
    let expected = front[len / 2 - 1] + back[len / 2 - 1];
    VecAdd::new(&queue)?.run_in_place(&mut *front, &*back)?;
    assert_eq!((front[0], front[len / 2 - 1]), (128, expected));

    let refused = OddEvenSort::new(&queue)?.sort(&mut *x);
    assert_error(refused, OutOfMemory, &["cannot stream", "1073741824", "268435456"]);

    // As pairs of words, half of which are zero.
    let words: &[u32] = bytemuck::cast_slice(x);
    assert_eq!(Quantiles::new(&queue)?.nth(words, &[len - 1, 2 * len - 1])?, [0, expected as u32]);
    Ok(())
}
