//! Calls that must compile without type hints beyond these.

use clprims::*;

#[test]
fn the_everyday_calls_infer_their_types() -> Result<()> {
    let readings: Vec<f32> = (0..40).map(|i| i as f32).collect();
    let queue = Queue::best()?;
    let x: Buffer<f32> = queue.upload(&readings)?;
    let mut y: Buffer<f32> = queue.zeros(x.len())?;
    let back: Vec<f32> = y.to_vec()?;
    assert_eq!(back, [0.0; 40]);

    let total: f32 = Reduce::sum(&queue)?.run(&x)?;
    let part: f32 = Reduce::sum(&queue)?.run(x.slice(3..10)?)?;
    let wide: i64 = Reduce::sum(&queue)?.run(&vec![i32::MAX; 3])?;
    let literal: f32 = Reduce::sum(&queue)?.run(&[1.0, 2.0])?;
    assert_eq!((total, part, wide, literal), (780.0, 42.0, 3 * i64::from(i32::MAX), 3.0));
    Reduce::sum(&queue)?.run_into(&x, y.slice_mut(0..1)?)?;
    assert_eq!(y.get(0)?, 780.0);

    let e: Option<Extremes<f32>> = MinMax::new(&queue)?.run(&x)?;
    let s: Option<Summary<f32>> = Stats::new(&queue)?.skip_nan().run(&x)?;
    assert_eq!((e.unwrap().argmax, s.unwrap().mean), (39, 19.5));

    let scan = Scan::sum(&queue)?;
    scan.inclusive(&x, &mut y)?;
    scan.exclusive(&x, &mut y)?;
    scan.exclusive_in_place(&mut y)?;
    assert_eq!(y.slice(..5)?.to_vec()?, [0.0, 0.0, 0.0, 1.0, 4.0]);

    VecAdd::new(&queue)?.run(&x, &x, &mut y)?;
    OddEvenSort::new(&queue)?.sort(&mut y)?;
    assert_eq!(y.get(39)?, 78.0);

    let hot: u64 = Reduce::new(&queue, Op::new(0u64, "a + b").map("x > 30.0f"))?.run(&x)?;
    assert_eq!(hot, 9);
    let mut steps: Buffer<[u32; 2]> = queue.upload(&[[2, 1], [3, 0], [1, 5]])?;
    let affine = Op::new([1u32, 0], "(uint2)(a.x * b.x, a.y * b.x + b.y)");
    Scan::new(&queue, affine)?.inclusive_in_place(&mut steps)?;
    assert_eq!(steps.to_vec()?, [[2, 1], [6, 3], [6, 8]]);
    Ok(())
}

#[test]
fn sorts_selections_and_groups_infer_their_types() -> Result<()> {
    let queue = Queue::best()?;
    let x: Buffer<f32> = queue.upload(Vec::from_iter((-2..18).map(|i| i as f32)))?;
    let (mut y, mut ids): (Buffer<f32>, Buffer<u32>) = (queue.upload(&x)?, queue.zeros(20)?);

    let sort = RadixSort::new(&queue)?;
    sort.sort(&mut y)?;
    sort.sort_pairs(&mut y, &mut ids)?;
    sort.argsort(&x, &mut ids)?;
    let q: Vec<f64> = Quantiles::new(&queue)?.run(&x, &[0.25, 0.5, 0.75])?;
    TopK::new(&queue)?.largest(&x, y.slice_mut(..10)?, ids.slice_mut(..10)?)?;
    assert_eq!((q[1], y.get(0)?, ids.get(0)?), (7.5, 17.0, 19));

    let above = Select::new(&queue, "x > limit")?;
    let kept: usize = above.with("limit", 0.0f32).run(&x, &mut y)?;
    let mut counts = [0; 22];
    Histogram::even(&queue, 22, 0.0f32..=22.0)?.run(&x, &mut counts)?;
    let exact: f32 = ExactSum::new(&queue)?.run(&x)?;
    assert_eq!((kept, counts[17], counts[18], exact), (17, 1, 0, 150.0));

    // Indices 10 to 19, downwards and then upwards, so that only the middle two are one run.
    let mut group_ids = queue.zeros(20)?;
    let groups: usize =
        ReduceByKey::new(&queue, Op::sum())?.run(&ids, &x, &mut group_ids, &mut y)?;
    assert_eq!((groups, y.get(9)?), (19, 15.0));
    Ok(())
}

#[test]
fn one_plan_takes_both_types_of_index() -> Result<()> {
    let (queue, x, mut y) = (Queue::best()?, [1.0f32, 2.0, 4.0], [0.0f32; 2]);
    let (sums, gather) = (SegmentedReduce::new(&queue, Op::sum())?, Gather::new(&queue)?);
    sums.run(&x, &[0u32, 1, 3], &mut y)?;
    assert_eq!(y, [1.0, 6.0]);
    sums.run(&x, &[0u64, 2, 3], &mut y)?;
    assert_eq!(y, [3.0, 4.0]);
    gather.run(&x, &[2u32, 0], &mut y)?;
    assert_eq!(y, [4.0, 1.0]);
    gather.run(&x, &[1u64, 2], &mut y)?;
    assert_eq!(y, [2.0, 4.0]);
    Ok(())
}

#[test]
fn a_plan_builds_nothing_before_it_knows_the_types_of_its_call() -> Result<()> {
    let queue = &Queue::best()?;
    MergeSort::<f32>::new(queue)?;
    Merge::<f32>::new(queue)?;
    SegmentedSort::<f32>::new(queue)?;
    Histogram::by_value(queue, 0..=9u8)?;
    Scatter::<f32>::new(queue)?;
    SegmentedScan::<f32>::new(queue, Op::sum())?;
    let gather = Gather::<f32>::new(queue)?;
    assert_eq!(queue.tunings().len(), 0);
    gather.prepare_indices::<u64>()?;
    assert_eq!(queue.tunings().len(), 1);
    Ok(())
}

#[test]
fn every_kind_of_operand_is_accepted() -> Result<()> {
    let queue = Queue::best()?;
    let add = VecAdd::new(&queue)?;
    let (array, vec, buffer) = ([1u32, 2], vec![10u32, 20], queue.upload([100u32, 200])?);
    let (mut out_array, mut out_vec, mut out_buffer) = ([0; 2], vec![0; 2], queue.zeros(2)?);
    add.run(array, &vec[..], &mut out_array)?;
    add.run(&buffer, vec, &mut out_vec[..])?;
    let mut view = out_buffer.slice_mut(..)?;
    add.run(buffer.slice(..)?, &out_vec, &mut view)?;
    add.run_in_place(view, buffer)?;
    assert_eq!((out_array, out_vec), ([11, 22], vec![110, 220]));
    assert_eq!(out_buffer.to_vec()?, [310, 620]);
    Ok(())
}
