//! Small work-groups, tiny tiles and missing extensions. Short enough for Oclgrind.

use clprims::*;

use crate::odd_even_sort::check_sorts;
use crate::operators::check_affine;
use crate::scan::check_sums;
use crate::support::*;

#[test]
fn work_groups_of_1_12_and_64_without_fp64() -> Result<()> {
    let data: Vec<f32> = (1..=1000).map(|i| i as f32).collect();
    for queue in plain_queues() {
        for size in [1, 12, 64] {
            assert_eq!(Reduce::sum(&queue)?.work_group_size(size).run(&data)?, 500_500.0);
            let mut out = vec![0f32; 1000];
            Scan::sum(&queue)?.work_group_size(size).inclusive(&data, &mut out)?;
            assert_same(&out, &reference::inclusive_sum(&data), (size, &queue));
            out.reverse();
            OddEvenSort::new(&queue)?.work_group_size(size).sort(&mut out)?;
            assert_same(&out, &reference::inclusive_sum(&data), (size, &queue));
        }
    }
    Ok(())
}

#[test]
fn what_the_device_lacks_is_named() -> Result<()> {
    let queue = builder(Family::Gpu).without_extensions().build()?;
    assert_error(Reduce::<f64>::sum(&queue), Unsupported, &["f64", "fp64"]);
    assert_error(Stats::<f64>::new(&queue), Unsupported, &["f64", "fp64"]);
    assert_error(VecAdd::<[f64; 2]>::new(&queue), Unsupported, &["f64", "fp64"]);
    let limit = queue.device().info().max_work_group_size;
    for size in [0, limit + 1] {
        let plan = Reduce::<f32>::sum(&queue)?.work_group_size(size);
        assert_error(
            plan.prepare(),
            InvalidArgument,
            &[&format!("of {size} "), &format!("1 to {limit}")],
        );
    }
    Ok(())
}

fn check_summaries(queue: &Queue) -> Result<()> {
    let mut rng = fastrand::Rng::with_seed(8);
    // Narrower keys leave padding in the carries, which Oclgrind calls uninitialised.
    let data = numbers::<i32>(&mut rng, 1500);
    let mut input = Guarded::new(queue, &mut rng, &data);
    let atomic = Reduce::sum(queue)?.strategy(ReduceStrategy::Atomic);
    assert_eq!(atomic.run(input.view())?, reference::sum(&data));
    assert_eq!(MinMax::new(queue)?.run(input.view())?, reference::min_max(&data));
    let summary = Stats::new(queue)?.run(input.view())?.unwrap();
    assert_eq!(summary.sum, reference::sum(&data) as f64);
    VecAdd::new(queue)?.run_in_place(input.view_mut(), &data)?;
    assert_same(&input.read(), &reference::vec_add(&data, &data)?, queue);
    Ok(())
}

#[test]
fn tiny_tiles_take_every_level_and_strategy() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        check_affine(&queue, 4, 11);
        check_sums(&queue, &Scan::<f32>::sum(&queue)?, 10);
        check_sorts::<f32>(&queue, OddEvenStrategy::MergeNetwork, 3, 10);
        check_sorts::<f32>(&queue, OddEvenStrategy::Transposition, 3, 5);
        check_summaries(&queue)?;
    }
    Ok(())
}

#[test]
fn tiny_tiles_add_to_totals_and_write_ranks() -> Result<()> {
    let data = any_bits::<u8>(&mut fastrand::Rng::with_seed(10), 2100);
    for (family, group, len) in
        [(Family::Nvidia, 32, 2100), (Family::Gpu, 3, 50), (Family::Cpu, 1, 50)]
    {
        let shape = TileShape { group, rows: 1, pack: 1, block_tiles: 1, groups_per_unit: 3 };
        let queue = builder(family).tile_shape(shape).build()?;
        let mut sums = vec![0u32; len];
        Scan::sum(&queue)?
            .strategy(ScanStrategy::BlockAddition)
            .inclusive(&data[..len], &mut sums)?;
        assert_same(&sums, &reference::inclusive_sum(&data[..len]), family);

        let (queue, data) = (tiny(family).streaming_memory(1024).build()?, &data[..1100]);
        let mut found = [0; 2];
        Quantiles::new(&queue)?.nth_into(data, &[3, 900], &mut found)?;
        assert_same(&found, &reference::nth(data, &[3, 900])?, family);
    }
    Ok(())
}

#[test]
fn short_tiles_in_vectors() -> Result<()> {
    // The `cpu` family's vector paths take packs of 16.
    let shape = TileShape { group: 1, rows: 2, pack: 16, block_tiles: 2, groups_per_unit: 3 };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    check_sums(&queue, &Scan::<f32>::sum(&queue)?, 9);
    check_sums(&queue, &Scan::<u32>::sum(&queue)?, 9);
    check_summaries(&queue)
}

#[test]
fn short_tiles_in_vectors_take_rows() -> Result<()> {
    let shape = TileShape { group: 1, rows: 1, pack: 16, block_tiles: 2, groups_per_unit: 3 };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    // These sums are exact.
    let data = Vec::from_iter((0..720).map(|i| (i * 37 % 101 - 50) as f32));
    let x = queue.array(&data)?;
    // One batch, whole ones, and one that is partly empty.
    for width in [16, 48, 40] {
        let (rows, layout) = (x.rows(width), reference::Layout::Rows(width));
        let sums = reference::list_each(&data, &layout, reference::inclusive_sum::<f32, f32>)?;
        assert_same(&rows.cumsum().to_vec()?, &sums, width);
        let totals = Vec::from_iter(sums.chunks(width).map(|row| row[width - 1]));
        assert_same(&rows.sum().to_vec()?, &totals, width);
        let highest = |row: &[f32]| reference::min_max(row).unwrap().argmax as u32;
        let places = reference::reduce_each(&data, &layout, highest)?;
        assert_same(&rows.argmax().to_vec()?, &places, width);
    }
    Ok(())
}

#[test]
fn looking_back_a_long_way_gives_the_same_bits() -> Result<()> {
    let data = numbers::<f32>(&mut fastrand::Rng::with_seed(9), 20_000);
    for family in [Family::Nvidia, Family::Cpu] {
        let scan = |every| -> Result<Vec<f32>> {
            // Unlike the built-in sum, this has no wide carry to hide a change of grouping.
            let queue = tiny(family).test_switch("POST_PREFIX_EVERY", every).build()?;
            let mut out = data.clone();
            Scan::new(&queue, Op::new(0f32, "a + b"))?.inclusive_in_place(&mut out)?;
            Ok(out)
        };
        assert_same(&scan(70)?, &scan(1)?, family);
    }
    Ok(())
}

#[test]
fn large_work_groups_and_elements_are_cut_down_to_fit() -> Result<()> {
    let queue = queue(Family::Cpu);
    let size = queue.device().info().max_work_group_size.min(1024);
    let (x, mut out) = (vec![2u64; 1 << 20], vec![0u64; 1 << 20]);
    Map::new(&queue, "x * y + z")?.work_group_size(size).run((&x, &x, &x), &mut out)?;
    assert!(out.iter().all(|&value| value == 6));
    assert_eq!(Quantiles::new(&queue)?.work_group_size(64).run(&[3f32, 1.0, 2.0], &[0.5])?, [2.0]);

    #[repr(transparent)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Page([[u32; 64]; 64]);
    impl Element for Page {
        const CL_NAME: &str = "Page";
        const CL_DEFINITION: &str = "typedef struct { uint words[4096]; } Page;";
    }
    let queue = Queue::new(&Device::by_kind(DeviceKind::Cpu).or_else(|_| Device::best())?)?;
    let pages = Vec::from_iter((0..40).map(|page| Page([[page; 64]; 64])));
    let mut reversed = pages.clone();
    Gather::new(&queue)?.run(&pages, Vec::from_iter((0..40u32).rev()), &mut reversed)?;
    assert_eq!((reversed[0].0[63][63], reversed[39].0[0][0]), (39, 0));
    Ok(())
}

/// The routes that one plan of each primitive does not take.
fn take_rare_routes<T: Float>(queue: &Queue) -> Result<()> {
    let data = numbers::<T>(&mut fastrand::Rng::with_seed(11), 20_000);
    let (x, offsets) = (queue.array(&data[..1200])?, queue.array(&[0u32, 3, 100, 1200])?);
    let (variance, _place) = (x.variance(0), x.argmin());
    assert_eq!(variance.to_vec()?.len(), 1);
    for (groups, count) in [(x.rows(600), 2), (x.columns(4), 4), (x.segments(&offsets), 3)] {
        assert_eq!(groups.sum().to_vec()?.len(), count);
        assert_eq!(groups.mean().to_vec()?.len(), count);
        assert_eq!(groups.variance(0).to_vec()?.len(), count);
        assert_eq!(groups.argmin().to_vec()?.len(), count);
        assert_eq!(groups.median().to_vec()?.len(), count);
        assert_eq!(groups.top_k(3).0.to_vec()?.len(), 3 * count);
        assert_eq!(groups.cumsum().to_vec()?.len(), 1200);
        assert_eq!(groups.sort().to_vec()?.len(), 1200);
    }
    assert_eq!(x.windows(9).max().to_vec()?.len(), 1192);
    assert_eq!(x.windows(1190).median().to_vec()?.len(), 11);
    assert_eq!(queue.array(&data)?.rows(data.len()).median().to_vec()?.len(), 1);
    assert_eq!(x.by(&(queue.range(1200) % 7)).sum().to_vec()?.len(), 7);
    let repeats = queue.array([data[0]; 9])?;
    assert_eq!(repeats.join(&repeats).0.to_vec()?.len(), 81);
    Ok(())
}

#[test]
#[ignore = "scripts/compile-for-other-gpus.sh runs it for its programs"]
fn rare_routes_build_in_tuned_shapes() -> Result<()> {
    let streaming = builder(Family::Gpu).streaming_memory(1024).build()?;
    assert_eq!(Quantiles::new(&streaming)?.nth(&[1u8; 1100], &[3])?, [1]);
    let queue = queue(Family::Gpu);
    take_rare_routes::<f32>(&queue).and_then(|()| take_rare_routes::<f64>(&queue))
}

// scripts/oclgrind.sh checks that Oclgrind reports each of these faults.

#[test]
#[ignore = "a fault for Oclgrind to find"]
fn planted_race() -> Result<()> {
    let queue = tiny(Family::Gpu).compiler_options("-D barrier=mem_fence").build()?;
    Reduce::sum(&queue)?.run(&[1u32; 50]).map(drop)
}

#[test]
#[ignore = "a fault for Oclgrind to find"]
fn planted_wild_read() -> Result<()> {
    Map::new(&queue(Family::Gpu), "(&x)[x]")?.run_in_place(&mut [1000u32])
}

#[test]
#[ignore = "a fault for Oclgrind to find"]
fn planted_uninitialised_value() -> Result<()> {
    Map::new(&queue(Family::Gpu), "({ uint unset; x + unset; })")?.run_in_place(&mut [1u32])
}
