use clprims::*;

use crate::support::*;

const POCL: &str = "Portable Computing Language";

#[test]
fn devices_are_found_by_index_kind_and_name() -> Result<()> {
    for device in Device::all()? {
        let info = device.info();
        assert!(info.max_buffer > 0 && info.local_memory > 0 && !info.driver.is_empty());
        assert_eq!(Device::by_index(info.platform_index, info.device_index)?, device);
        assert_eq!(Device::by_kind(device.kind())?.kind(), device.kind());
        assert_eq!(Device::by_name(&device.name().to_uppercase())?.name(), device.name());
    }
    let best = Device::best()?;
    assert_error(Device::by_index(0, 99), NoDevice, &["device 99", best.name()]);
    assert_error(Device::by_name("no such card"), NoDevice, &["no such card", best.name()]);
    Ok(())
}

#[test]
fn views_nest_and_refuse_what_is_out_of_range() -> Result<()> {
    let queue = Queue::best()?;
    let mut buffer = queue.upload(Vec::from_iter(0..10i16))?;
    assert_eq!(buffer.slice(2..8)?.slice(1..=2)?.to_vec()?, [3, 4]);
    assert_eq!(buffer.slice(5..)?.get(4)?, 9);
    assert!(buffer.slice(10..)?.to_vec()?.is_empty());
    assert_error(buffer.get(10), OutOfRange, &["index 10", "length 10"]);
    assert_error(buffer.slice(3..5)?.get(2), OutOfRange, &["index 2", "length 2"]);
    assert_error(buffer.slice(4..11), OutOfRange, &["4..11"]);
    assert_error(buffer.slice(..=usize::MAX), OutOfRange, &[]);
    let (start, end) = (5, 4);
    assert_error(buffer.slice_mut(start..end), OutOfRange, &["5..4"]);
    Ok(())
}

#[test]
fn copies_go_every_way() -> Result<()> {
    let queue = Queue::best()?;
    let (mut a, mut b, mut host) = (queue.zeros::<u8>(5)?, queue.zeros(5)?, [9; 4]);
    queue.copy(&[1, 2, 3], a.slice_mut(1..4)?)?;
    queue.copy(a.slice(..3)?, b.slice_mut(2..)?)?;
    queue.copy(b.slice(1..)?, &mut host)?;
    assert_eq!(host, [0, 0, 1, 2]);
    assert_eq!(queue.upload(&a)?.to_vec()?, [0, 1, 2, 3, 0]);
    assert_error(queue.copy(&a, &mut host), LengthMismatch, &["is 4", "be 5"]);
    queue.copy(queue.zeros(0)?, b.slice_mut(5..)?)
}

#[test]
fn fills_take_elements_of_any_size() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Rgb([u8; 3]);
    impl Element for Rgb {
        const CL_NAME: &str = "Rgb";
    }
    fn check<T: Element + std::fmt::Debug>(queue: &Queue) {
        for (len, mut rng) in cases(10, 10) {
            let mut data = Guarded::junk(queue, &mut rng, len);
            let value = if rng.bool() { any_bits::<T>(&mut rng, 1)[0] } else { T::zeroed() };
            queue.fill(data.view_mut(), value).unwrap();
            assert_same(&data.read(), &vec![value; len], T::CL_NAME);
        }
    }
    #[repr(C)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Long([Rgb; 128], [u8; 15]);
    impl Element for Long {
        const CL_NAME: &str = "Long";
    }
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    for_each_number!(check(&queue));
    check::<Rgb>(&queue);
    check::<Long>(&queue);
    check::<[f64; 16]>(&queue);

    let mut long = Guarded::junk(&queue, &mut fastrand::Rng::with_seed(0), 700_001);
    queue.fill(long.view_mut(), 0x0102_0304u32)?;
    assert_same(&long.read(), &vec![0x0102_0304; 700_001], "several pieces on some drivers");

    // An upload would make the call wait.
    queue.take_timings()?;
    queue.fill(&mut queue.zeros(9)?, Rgb([1, 2, 3]))?;
    assert!(queue.take_timings()?.iter().all(|timing| timing.kind != CommandKind::Upload));
    Ok(())
}

#[test]
fn too_large_a_buffer_names_both_sizes_and_the_queue_goes_on() -> Result<()> {
    let queue = Queue::best()?;
    let limit = queue.device().info().max_buffer;
    assert_error(
        queue.zeros::<u8>(limit as usize + 1),
        OutOfMemory,
        &[&(limit + 1).to_string(), &limit.to_string()],
    );
    assert!(matches!(queue.zeros::<u64>(usize::MAX), Err(Error::OutOfMemory { .. })));
    assert_eq!(queue.upload(&[1u8])?.get(0)?, 1);
    Ok(())
}

#[test]
fn a_single_result_may_replace_the_table_that_it_came_from() -> Result<()> {
    let queue = Queue::best()?;
    let mut scale = queue.upload([2u32])?;
    let sum = Reduce::new(&queue, Op::<u32>::sum().map("x * scale(0)"))?.with("scale", &scale);
    for expected in [10, 50] {
        sum.run_into(&[1u32, 4], &mut scale)?;
        assert_eq!(scale.get(0)?, expected);
    }
    Ok(())
}

#[test]
#[ignore = "needs unbounded loops"]
fn scratch_is_reused_and_small() -> Result<()> {
    require_unbounded_loops();
    for queue in queues() {
        let mut data = queue.zeros::<f32>(1 << 24)?;
        let mut everything = || -> Result<usize> {
            for strategy in SCAN_STRATEGIES {
                Scan::sum(&queue)?.strategy(strategy).inclusive_in_place(&mut data)?;
            }
            Reduce::sum(&queue)?.run(&data)?;
            MinMax::new(&queue)?.run(&data)?;
            Stats::new(&queue)?.run(&data)?;
            Ok(queue.scratch_bytes())
        };
        let held = everything()?;
        assert!(held > 0 && held < (4 << 24) / 100, "{held} bytes on {queue:?}");
        assert_eq!(everything()?, held);
    }
    Ok(())
}

#[test]
fn timings_describe_each_command() -> Result<()> {
    let queue = builder(Family::Gpu).timing().build()?;
    Reduce::sum(&queue)?.work_group_size(64).run(&[1.0f32; 1000])?;
    let timings = queue.take_timings()?;
    let described: Vec<_> = timings.iter().map(|t| (t.kind, t.bytes, t.work_group_size)).collect();
    use CommandKind::*;
    assert_eq!(
        described,
        [(Upload, 4000, 0), (Kernel, 4000, 64), (Kernel, 4, 64), (Download, 4, 0)]
    );
    assert_eq!(timings[1].name, "reduce_to_partials");
    match queue.device().info().driver.starts_with("5.") && queue.device().info().platform == POCL {
        // It reports this of every kernel.
        true => assert_eq!(timings[1].local_memory, 0),
        false => assert!(timings[1].local_memory >= 64 * 4),
    }
    for t in &timings {
        assert!([t.queued, t.submitted, t.start, t.end].is_sorted() && !t.end.is_zero(), "{t:?}");
    }
    assert!(queue.take_timings()?.is_empty());
    assert_error(Queue::best()?.take_timings(), InvalidArgument, &["timing()"]);
    Ok(())
}

#[test]
fn compiler_options_reach_the_compiler_and_tell_programs_apart() -> Result<()> {
    let device = Device::best()?;
    let run = |options| {
        let queue = Queue::builder(&device).compiler_options(options).build()?;
        Reduce::new(&queue, Op::<u32>::sum().map("x * SCALE"))?.run(&[1u32, 2])
    };
    assert_eq!((run("-D SCALE=2")?, run("-cl-mad-enable\r\n-D SCALE=5\n")?), (6, 15));
    assert!(matches!(run("-D SCALE=1 -cl-no-such-option"), Err(Error::Build { .. })));
    Ok(())
}

#[test]
fn order_holds_under_relaxed_maths() -> Result<()> {
    let queue =
        Queue::builder(&Device::best()?).compiler_options("-cl-fast-relaxed-math").build()?;
    let mut data = [0.0, f32::NAN, -0.0, f32::INFINITY, 1e-45];
    assert_eq!(MinMax::new(&queue)?.run(&data)?.unwrap().argmin, 1);
    OddEvenSort::new(&queue)?.sort(&mut data)?;
    assert_same(&data, &[-0.0, 0.0, 1e-45, f32::INFINITY, f32::NAN], "relaxed");
    Ok(())
}
