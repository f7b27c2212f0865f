//! What OpenCL leaves to each driver, and Rusticl does otherwise than PoCL and NVIDIA.

use std::time::{Duration, Instant};

use clprims::interop::share_queue;
use clprims::*;

use crate::support::*;

#[test]
fn work_starts_without_a_wait() -> anyhow::Result<()> {
    let queue = Queue::best()?;
    let (mut data, theirs) = (queue.upload(&[0u32; 64])?, share_queue(&queue)?);
    let add = Map::<u32, u32>::new(&queue, "x + 1")?;
    add.prepare()?;
    for launches in [false, true] {
        // Asking for an event's status flushes nothing, so only our call can start the marker.
        let marker = theirs.enqueue_marker(None::<&interop::ocl::Event>)?;
        if launches {
            add.run_in_place(&mut data)?
        } else {
            queue.fill(&mut data, 7)?
        }
        let given_up = Instant::now() + Duration::from_secs(60);
        while !marker.is_complete().map_err(interop::ocl::Error::from)? {
            assert!(Instant::now() < given_up, "the queue never started");
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    assert_eq!(data.to_vec()?, [8; 64]);
    Ok(())
}

#[test]
fn extremes_and_ranks_keep_their_subnormals() -> Result<()> {
    let data = Vec::from_iter((0..1001u32).map(|i| f32::from_bits(1 + i * 5 % 1001)));
    for queue in [Family::Cpu, Family::Gpu].map(queue) {
        let data = queue.upload(&data)?;
        let found = [
            Reduce::min(&queue)?.run(&data)?,
            Quantiles::new(&queue)?.nth(&data, &[100])?[0],
            Quantiles::new(&queue)?.run(&data, &[0.5])?[0] as f32,
            Reduce::max(&queue)?.run(&data)?,
        ];
        assert_eq!(found.map(f32::to_bits), [1, 101, 501, 1001], "{queue:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs llvmpipe"]
fn arguments_past_the_devices_limit_are_refused() -> Result<()> {
    let queue = Queue::best()?;
    require(is_llvmpipe(queue.device()), "llvmpipe");
    let limit = queue.device().info().max_argument_bytes;
    let names = Vec::from_iter((0..limit / 8).map(|index| format!("term{index}")));
    let plan = Map::<u32, u32>::new(&queue, format!("x + {}", names.join(" + ")))?;
    let plan = names.iter().fold(plan, |plan, name| plan.with(name, 1u64));
    let outcome = plan.run_in_place(&mut [1u32][..]);
    assert_error(outcome, Unsupported, &["arguments", &limit.to_string()]);
    Ok(())
}

#[test]
fn narrow_elements_are_right_and_odd_sizes_right_or_refused() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    struct Rgb([u8; 3]);
    impl Element for Rgb {
        const CL_NAME: &str = "Rgb";
    }
    let queue = queue(Family::Gpu);
    let mut bytes = any_bits::<u8>(&mut fastrand::Rng::with_seed(0), 20_000);
    let expected = reference::inclusive_sum::<u8, u8>(&bytes);
    Scan::<u8>::sum(&queue)?.inclusive_in_place(&mut bytes)?;
    assert_same(&bytes, &expected, "bytes");

    let mut values = [3, 2, 1].map(|red| Rgb([red, 10 * red, 0]));
    let outcome = RadixSort::new(&queue)?.sort_pairs(&mut [3u64, 2, 1], &mut values);
    if takes_odd_sizes() {
        assert_eq!(outcome.map(|()| values)?, [1, 2, 3].map(|red| Rgb([red, 10 * red, 0])));
    } else {
        assert_error(outcome, Unsupported, &["RadixSort", "3 bytes", "llvmpipe"]);
    }
    Ok(())
}

#[test]
fn a_struct_that_a_loop_copies_keeps_each_turns_value() -> Result<()> {
    let text = "struct { uint a; ulong b; } one, all[4];
        for (uint k = 0; k < 4; k++) { one.a = x + k; one.b = k; all[k] = one; }
        return all[x % 4].a;";
    let mut data = [4u32, 5, 6, 7];
    Map::new(&Queue::best()?, text)?.run_in_place(&mut data)?;
    assert_eq!(data, [4, 6, 8, 10]);
    Ok(())
}
