//! The warp layer on sub-groups. `scripts/test-runtimes.sh` fetches runtimes that have some.

use clprims::interop::ocl::core::get_device_info_raw;
use clprims::*;
use fastrand::Rng;

use crate::operators::check_affine;
use crate::scan::check_sums;
use crate::support::*;

/// Several sub-groups of each size. Longer tiles take Intel's CPU compiler up to a minute each.
const SHAPE: TileShape =
    TileShape { group: 128, rows: 3, pack: 1, block_tiles: 1, groups_per_unit: 3 };

/// Enough for each work-group to take several tiles.
const BITS: u32 = 16;

/// What the driver itself says: the sizes that a kernel may require, or `None` without sub-groups.
fn requirable_sizes() -> Option<Vec<usize>> {
    const EXTENSIONS: u32 = 0x1030;
    const C_FEATURES: u32 = 0x106f;
    const SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
    let queue = queue(Family::Gpu);
    let device = interop::share_queue(&queue).unwrap().device();
    let ask = |name| get_device_info_raw(device, name).unwrap_or_default();
    let extensions = String::from_utf8(ask(EXTENSIONS)).unwrap();
    let has = |wanted| extensions.split([' ', '\0']).any(|name| name == wanted);
    // Each feature has a version of 4 bytes, then a name of 64.
    let has_feature =
        ask(C_FEATURES).chunks(68).any(|entry| entry[4..].starts_with(b"__opencl_c_subgroups\0"));
    let sizes = has("cl_intel_required_subgroup_size").then(|| ask(SUB_GROUP_SIZES_INTEL));
    ((has_feature || has("cl_khr_subgroups") || has("cl_intel_subgroups"))
        && !queue.device().info().version.starts_with("OpenCL 1."))
    .then(|| bytemuck::pod_collect_to_vec(&sizes.unwrap_or_default()))
}

fn queue_with(options: &str) -> Queue {
    builder(Family::Gpu).tile_shape(SHAPE).compiler_options(options).build().unwrap()
}

/// The lanes in a warp and in a sub-group, as a running kernel sees them; zeros in the plain form.
fn form(queue: &Queue, group: usize) -> Result<[u32; 2]> {
    let lanes = "
        #if SUB_GROUP_WARP
        return (uint2)(SUB_GROUP_WARP, get_max_sub_group_size());
        #else
        return (uint2)(0);
        #endif
    ";
    let op = Op::new([0u32; 2], "max(a, b)").map(lanes);
    Reduce::new(queue, op)?.work_group_size(group).run(&[0u32; 3])
}

fn reductions(queue: &Queue) -> Result<()> {
    for (len, mut rng) in cases(4, BITS) {
        let data = numbers::<f32>(&mut rng, len + 1);
        let input = Guarded::new(queue, &mut rng, &data);
        assert_eq!(MinMax::new(queue)?.run(input.view())?, reference::min_max(&data));
        assert_eq!(ExactSum::new(queue)?.run(input.view())?, reference::exact_sum(&data));
        let found = Stats::new(queue)?.run(input.view())?.unwrap();
        let expected = reference::stats(&data).unwrap();
        let allowed = 1e-5 * expected.std_dev(0);
        assert!((found.mean - expected.mean).abs() <= allowed, "{found:?} {expected:?}");
        assert!((found.std_dev(0) - expected.std_dev(0)).abs() <= allowed, "{found:?}");
    }
    Ok(())
}

fn scans(queue: &Queue) -> Result<()> {
    check_affine(queue, 4, BITS);
    let sums = Scan::<f32>::sum(queue)?;
    check_sums(queue, &sums, BITS);
    let data = numbers::<f32>(&mut Rng::with_seed(1), 1 << BITS);
    let (mut first, mut again) = (data.clone(), data.clone());
    sums.inclusive_in_place(&mut first)?;
    sums.inclusive_in_place(&mut again)?;
    assert_same(&again, &first, "repeated bits");

    // Three bytes, so that a shuffle moves part of a word.
    #[repr(transparent)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Step([u8; 3]);
    impl Element for Step {
        const CL_NAME: &str = "Step";
        const CL_DEFINITION: &str = "typedef struct { uchar factor, term, count; } Step;";
    }
    let text = "(Step){a.factor * b.factor, a.term * b.factor + b.term, a.count + b.count}";
    let then = |Step([a, b, n]), Step([c, d, m])| {
        Step([a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d), n.wrapping_add(m)])
    };
    let mut steps = any_bits::<Step>(&mut Rng::with_seed(2), 50_001);
    steps.iter_mut().for_each(|step| step.0[0] |= 1);
    let expected = reference::inclusive_scan(&steps, Step([1, 0, 0]), then);
    Scan::new(queue, Op::new(Step([1, 0, 0]), text))?.inclusive_in_place(&mut steps)?;
    assert_same(&steps, &expected, "bytes");
    Ok(())
}

fn radix_sort(queue: &Queue) -> Result<()> {
    for (len, mut rng) in cases(4, BITS) {
        // Few values in the high byte, so that many lanes vote alike and stability shows.
        let keys = Vec::from_iter((0..=len).map(|_| rng.u32(..) & 0x8100_00ff));
        let order = reference::radix_argsort(&keys, 0..32, false);
        let (mut sorted, mut indices) = (keys.clone(), Vec::from_iter(0..=len as u32));
        RadixSort::new(queue)?.sort_pairs(&mut sorted, &mut indices)?;
        assert!(indices.iter().map(|&index| index as usize).eq(order), "{len}");
        assert_same(&sorted, &reference::gather(&keys, &indices)?, len);
    }
    Ok(())
}

fn selection(queue: &Queue) -> Result<()> {
    for (len, mut rng) in cases(4, BITS) {
        let keys = Vec::from_iter((0..=len).map(|_| rng.u32(..) & 0x8100_00ff));
        let median = reference::quantiles(&keys, &[0.5], QuantileMethod::Linear)?;
        assert_eq!(Quantiles::new(queue)?.run(&keys, &[0.5])?, median);
        let (mut largest, mut indices) = (vec![0; len / 7 + 1], vec![0u32; len / 7 + 1]);
        TopK::new(queue)?.largest(&keys, &mut largest, &mut indices)?;
        let expected = reference::largest(&keys, largest.len())?;
        let indices = Vec::from_iter(indices.into_iter().map(|index| index as usize));
        assert!((largest, indices) == expected, "{len}");
    }
    Ok(())
}

/// Keys in runs of every magnitude of length, and the runs' offsets.
fn runs(rng: &mut Rng, len: usize) -> (Vec<u32>, Vec<u32>) {
    let (mut keys, mut offsets) = (Vec::new(), vec![0]);
    while keys.len() < len {
        let longest = 1 << rng.u32(..14);
        keys.resize(len.min(keys.len() + rng.usize(1..=longest)), offsets.len() as u32);
        offsets.push(keys.len() as u32);
    }
    (keys, offsets)
}

fn compaction(queue: &Queue) -> Result<()> {
    for (len, mut rng) in cases(4, BITS) {
        let data = any_bits::<u32>(&mut rng, len);
        let (mut front, mut back) = (vec![0u32; len], vec![0u32; len]);
        let (kept, rest) = reference::partition(&data, |x, _| x % 3 == 0);
        let count = Select::new(queue, "x % 3 == 0")?.run(&data, &mut front)?;
        assert_same(&front[..count], &kept, len);
        let count = Partition::new(queue, "x % 3 != 0")?.run(&data, &mut front, &mut back)?;
        assert_same(&[&front[..count], &back[..len - count]].concat(), &[rest, kept].concat(), len);

        let (keys, offsets) = runs(&mut rng, len);
        let count = Unique::new(queue)?.run(&keys, &mut front)?;
        assert_same(&front[..count], &reference::unique(&keys, reference::equal_bits), len);
        let count = RunLength::new(queue)?.encode(&keys, &mut front, &mut back)?;
        let lengths = Vec::from_iter(offsets.windows(2).map(|pair| pair[1] - pair[0]));
        assert_same(&back[..count], &lengths, len);
    }
    Ok(())
}

fn segments(queue: &Queue) -> Result<()> {
    let reduce = |steps: &[[u32; 2]]| reference::reduce(steps, [1, 0], compose);
    let scan = |steps: &[[u32; 2]]| reference::inclusive_scan(steps, [1, 0], compose);
    for (len, mut rng) in cases(4, BITS) {
        let ((keys, offsets), steps) = (runs(&mut rng, len), affine_steps(&mut rng, len));
        let totals = reference::segmented_reduce(&steps, &offsets, reduce)?;
        let (mut found, mut found_keys) = (vec![[0u32; 2]; totals.len()], keys.clone());
        SegmentedReduce::new(queue, affine())?.run(&steps, &offsets, &mut found)?;
        assert_same(&found, &totals, len);
        found.fill([0; 2]);
        ReduceByKey::new(queue, affine())?.run(&keys, &steps, &mut found_keys, &mut found)?;
        assert_same(&found, &totals, len);

        let (prefixes, mut found) = (reference::scan_by_key(&keys, &steps, scan)?, steps.clone());
        SegmentedScan::new(queue, affine())?.inclusive(&steps, &offsets, &mut found)?;
        assert_same(&found, &prefixes, len);
        found.fill([0; 2]);
        ScanByKey::new(queue, affine())?.inclusive(&keys, &steps, &mut found)?;
        assert_same(&found, &prefixes, len);

        let mut data = any_bits::<u32>(&mut rng, len);
        let order = reference::segmented_argsort(&data, &offsets, false)?;
        let sorted = Vec::from_iter(order.into_iter().map(|index| data[index]));
        SegmentedSort::new(queue)?.sort(&mut data, &offsets)?;
        assert_same(&data, &sorted, len);
    }
    Ok(())
}

/// A queue on which a program that falls back from sub-groups of `size` does not compile.
fn queue_at(size: u32, extras: u8, optimised: bool) -> Queue {
    let device = Device::best().unwrap();
    // At the larger sizes, its optimiser takes most of a minute for each program.
    let slow =
        size > 16 && device.kind() == DeviceKind::Cpu && device.info().platform.contains("Intel");
    let more = if slow && !optimised { "-cl-opt-disable" } else { "" };
    let settings = builder(Family::Gpu).tile_shape(SHAPE).compiler_options(more);
    let settings = settings.test_switch("TEST_SUB_GROUP_SIZE", size as usize);
    settings.test_switch("TEST_SUB_GROUP_EXTRAS", extras.into()).build().unwrap()
}

fn queue_that_requires(size: u32, extras: u8, check: &str) -> Queue {
    let is_offered = requirable_sizes().is_some_and(|sizes| sizes.contains(&(size as usize)));
    require(is_offered, &format!("sub-groups of {size} that a kernel can require"));
    // Without the optimiser, MinMax outgrows the stack of Intel's runtime.
    queue_at(size, extras, check == "reductions")
}

fn require_sub_groups() {
    require(requirable_sizes().is_some(), "sub-groups");
}

/// A queue on which the crate and the compiler choose the size, as they do for users.
fn queue_at_own_size() -> Queue {
    require_sub_groups();
    let queue = queue_with("");
    assert_ne!(form(&queue, SHAPE.group).unwrap(), [0, 0], "the plain form was taken");
    queue
}

/// Tests every primitive that uses the warp layer, on the queue made for the check's name.
macro_rules! on_queue {
    ($name:ident, $queue:expr) => {
        on_queue!($name, $queue, reductions scans radix_sort selection compaction segments);
    };
    ($name:ident, $queue:expr, $($check:ident)+) => {
        mod $name {$(
            #[test]
            #[ignore = "needs sub-groups"]
            fn $check() -> clprims::Result<()> {
                super::$check(&$queue(stringify!($check)))
            }
        )+}
    };
}

/// The same at one size, with or without shuffles and ballots.
macro_rules! at_size {
    ($name:ident, $size:literal, $extras:literal $(, $($check:ident)+)?) => {
        on_queue!($name, |name| super::queue_that_requires($size, $extras, name) $(, $($check)+)?);
    };
}

on_queue!(own_size, |_| super::queue_at_own_size());
at_size!(size_4, 4, 1);
at_size!(size_8, 8, 1);
at_size!(size_16, 16, 1);
at_size!(size_32, 32, 1);
at_size!(size_64, 64, 1);
at_size!(barriers_alone_8, 8, 0);
at_size!(barriers_alone_64, 64, 0, scans radix_sort);

#[test]
fn kernels_run_at_the_size_that_they_require() -> Result<()> {
    let offered = requirable_sizes().unwrap_or_default();
    for size in [4, 8, 16, 32, 64] {
        let found = form(&queue_at(size, 1, false), 64);
        let expected = offered.contains(&(size as usize)).then_some([size.min(32), size]);
        assert_eq!(found.ok(), expected);
    }
    Ok(())
}

#[test]
fn only_the_gpu_family_takes_them_and_only_where_they_fit() -> Result<()> {
    let gpu = queue_with("");
    let [warp, sub_group] = form(&gpu, 64)?;
    match requirable_sizes() {
        Some(_) => assert!(warp >= 4 && sub_group % warp == 0, "{warp} in {sub_group}"),
        None => assert_eq!(warp, 0),
    }
    check_sums(&gpu, &Scan::<u32>::sum(&gpu)?, BITS);
    assert_eq!(form(&gpu, 6)?, [0, 0]);
    assert_eq!(form(&queue_with("-cl-std=CL1.2"), 64)?, [0, 0]);
    assert_eq!(form(&queue(Family::Nvidia), 64)?, [0, 0]);
    Ok(())
}

#[test]
#[ignore = "needs sub-groups"]
fn a_program_that_fails_on_sub_groups_is_built_plain() -> Result<()> {
    require_sub_groups();
    let op = Op::new(0u32, "\n#if SUB_GROUP_WARP\n#error\n#endif\nreturn a + b;");
    assert_eq!(Reduce::new(&queue_with(""), op)?.run(&[1u32, 2, 3])?, 6);
    Ok(())
}

#[test]
#[ignore = "needs sub-groups"]
fn the_size_that_the_compiler_chose_is_checked() -> Result<()> {
    require_sub_groups();
    // Renamed, the attribute is ignored, and the compiler may pick less than was asked for.
    let queue = queue_with("-D intel_reqd_sub_group_size=ignored");
    let [warp, sub_group] = form(&queue, 64)?;
    assert!(warp == 0 || sub_group % warp == 0, "{warp} in {sub_group}");
    let mut steps = affine_steps(&mut Rng::with_seed(3), 10_000);
    let expected = reference::inclusive_scan(&steps, [1, 0], compose);
    Scan::new(&queue, affine())?.work_group_size(64).inclusive_in_place(&mut steps)?;
    assert_same(&steps, &expected, [warp, sub_group]);
    Ok(())
}
