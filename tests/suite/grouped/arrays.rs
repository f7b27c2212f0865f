//! The groupings of an `Array`. The plans' tests cover the shapes; these cover the wiring.

use clprims::array::{Array, Grouped};

use super::*;

const NAN: f32 = f32::NAN;

fn check_statistics<K>(grouped: &Grouped<i16, K>, shape: &Shape, data: &[i16]) -> Result<()> {
    let extremes = shape.each(data, |group| reference::min_max(group).unwrap());
    let pick = |field: fn(&Extremes<i16>) -> i64| Vec::from_iter(extremes.iter().map(field));
    assert_eq!(grouped.min().cast::<i64>().to_vec()?, pick(|found| found.min.into()));
    assert_eq!(grouped.max().cast::<i64>().to_vec()?, pick(|found| found.max.into()));
    assert_eq!(grouped.argmin().cast::<i64>().to_vec()?, pick(|found| found.argmin as i64));
    assert_eq!(grouped.argmax().cast::<i64>().to_vec()?, pick(|found| found.argmax as i64));
    assert_eq!(grouped.count().to_vec()?, shape.each(data, |group| group.len() as u64));
    assert_eq!(grouped.sum().to_vec()?, shape.each(data, reference::sum));
    let xor = |group: &[i16]| reference::reduce(group, 0, |a, b| a ^ b);
    assert_eq!(grouped.reduce(Op::<i16>::bit_xor()).to_vec()?, shape.each(data, xor));
    for (found, q) in [(grouped.median(), 0.5), (grouped.quantile(0.3), 0.3)] {
        let quantile = |group: &[i16]| reference::quantiles(group, &[q], QuantileMethod::Linear);
        assert_eq!(found.to_vec()?, shape.each(data, |group| quantile(group).unwrap()[0]));
    }
    let summaries = shape.each(data, |group| reference::stats(group).unwrap());
    let moments = [grouped.mean(), grouped.variance(2)].map(|found| found.to_vec().unwrap());
    for (at, summary) in summaries.iter().enumerate() {
        assert_eq!(moments[0][at], summary.mean);
        assert!((moments[1][at] / summary.variance(2) - 1.0).abs() < 1e-12, "{shape:?}");
    }
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn every_cell_of_the_table_matches() -> Result<()> {
    require(has_fp64(), "fp64");
    let (queue, data) = (queue(Family::Cpu), any_bits::<i16>(&mut Rng::with_seed(1), 60));
    let (x, offsets) = (queue.array(&data)?, [2i64, 5, 40, 44, 57]);
    let segments = Layout::Segments(offsets.map(|offset| offset as usize).into());
    check_statistics(&x.windows(7), &Shape::new(60, Layout::Windows(7)), &data)?;
    for (grouped, layout) in [
        (x.rows(5), Layout::Rows(5)),
        (x.columns(5), Layout::Columns(5)),
        (x.segments(queue.array(&offsets)?), segments),
    ] {
        let shape = Shape::new(60, layout);
        check_statistics(&grouped, &shape, &data)?;
        let order = |group: &[i16]| reference::radix_argsort(group, 0..16, false);
        let widened = |indices: Array<u32>| -> Result<Vec<usize>> {
            Ok(indices.to_vec()?.into_iter().map(|index| index as usize).collect())
        };
        assert_eq!(widened(grouped.argsort())?, shape.lists(&data, order));
        let sorted = shape.lists(&data, |x| order(x).into_iter().map(|at| x[at]).collect());
        assert_eq!(grouped.sort().to_vec()?, sorted);
        for (largest, (values, indices)) in [(true, grouped.top_k(4)), (false, grouped.bottom_k(4))]
        {
            let twin = if largest { reference::largest } else { reference::smallest };
            let best = |group: &[i16]| twin(group, group.len().min(4)).unwrap();
            assert_eq!(values.to_vec()?, shape.lists(&data, |group| best(group).0));
            assert_eq!(widened(indices)?, shape.lists(&data, |group| best(group).1));
        }
        assert_eq!(
            grouped.cumsum().to_vec()?,
            shape.lists(&data, reference::inclusive_sum::<_, i64>)
        );
        let peaks = shape.lists(&data, |x| reference::inclusive_scan(x, i16::MIN, i16::max));
        assert_eq!(grouped.scan(Op::<i16>::max()).to_vec()?, peaks);
        let sums = shape.lists(&data, |group| vec![reference::sum(group); group.len()]);
        assert_eq!(grouped.spread(grouped.sum()).to_vec()?, sums);
    }
    Ok(())
}

#[test]
fn pending_steps_are_fused_and_a_filter_comes_first() -> Result<()> {
    for queue in queues() {
        let x = queue.range(64_000).cast::<f32>() % 8.0;
        let rows = x.rows(8000);
        let centred = &x - rows.spread(rows.mean());
        assert_eq!((&centred * &centred).rows(8000).sum().to_vec()?, [42_000.0; 8]);
        assert!(queue.scratch_bytes() < 25_600, "{}", queue.scratch_bytes());
    }
    let x = queue(Family::Cpu).array(&[1.0f32, -1.0, 2.0, 3.0, -5.0, 4.0])?;
    assert_eq!(x.filter(x.gt(0.0)).rows(2).sum().to_vec()?, [3.0, 7.0]);
    assert_eq!(x.gt(0.0).rows(3).sum().to_vec()?, [2, 2]);
    Ok(())
}

fn check_fused_segments(queue: &Queue, len: usize) -> Result<()> {
    let rng = &mut Rng::with_seed(6);
    let shape = Shape::segments([3, 0, len / 2, 1, 0, len / 3, 7], 5, 9);
    let (bytes, words) = (any_bits::<u8>(rng, shape.len + 3), any_bits::<u32>(rng, shape.len));
    let data = Vec::from_iter(bytes[3..].iter().zip(&words).map(|(&a, b)| u32::from(a) ^ b));
    // Columns of two sizes, of which one starts within a pack.
    let x = queue.array(&bytes)?.slice(3..).cast::<u32>() ^ queue.array(&words)?;
    let segments = x.segments(queue.array(&shape.offsets)?);
    assert_eq!(segments.sum().to_vec()?, shape.each(&data, reference::sum::<u32>));
    let running = shape.lists(&data, reference::inclusive_sum::<u32, u64>);
    assert_eq!(segments.cumsum().to_vec()?, running);
    let maxima = x.cast::<f32>().segments(queue.array(&shape.offsets)?).max().to_vec()?;
    let maximum = |group: &[u32]| group.iter().max().map_or(f32::NAN, |&max| max as f32);
    assert_alike(&maxima, &shape.each(&data, maximum), queue);
    Ok(())
}

#[test]
fn pending_steps_are_fused_into_segments() -> Result<()> {
    for queue in queues() {
        check_fused_segments(&queue, 1 << 19)?;
        assert!(queue.scratch_bytes() < (1 << 21) / 10, "{} on {queue:?}", queue.scratch_bytes());
    }
    Ok(())
}

#[test]
fn pending_steps_are_fused_into_the_moments_of_segments() -> Result<()> {
    let shape = Shape::segments([3, 1 << 17, 1, 90_001, 7], 5, 9);
    let bytes = any_bits::<u8>(&mut Rng::with_seed(7), shape.len);
    let data = Vec::from_iter(bytes.iter().map(|&byte| f32::from(byte) + 1000.0));
    let expected = shape.each(&data, |group| reference::stats(group).unwrap());
    for queue in [Family::Gpu, Family::Cpu].map(queue) {
        let x = queue.array(&bytes)?.cast::<f32>() + 1000.0;
        let segments = x.segments(queue.array(&shape.offsets)?);
        let (means, variances) = (segments.mean().to_vec()?, segments.variance(0).to_vec()?);
        assert_eq!((means.len(), variances.len()), (expected.len(), expected.len()));
        for ((mean, variance), summary) in means.into_iter().zip(variances).zip(&expected) {
            let is_near = |found: f32, due: f64| (f64::from(found) - due).abs() <= 1e-5 * due;
            let is_right = is_near(mean, summary.mean) && is_near(variance, summary.variance(0));
            assert!(is_right, "{mean} and {variance} for {summary:?} on {queue:?}");
        }
        assert!(queue.scratch_bytes() < 4 * shape.len / 10, "{}", queue.scratch_bytes());
    }
    Ok(())
}

#[test]
fn tiny_tiles_derive_the_items_of_segments() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check_fused_segments(&tiny(family).build()?, 700))
}

#[test]
fn a_mean_and_a_variance_share_a_pass() -> Result<()> {
    let queue = builder(Family::Cpu).timing().build()?;
    let rows = queue.array(&[1.0f32, 3.0, 10.0, 30.0])?.rows(2);
    let (deviations, means) = (rows.std_dev(0), rows.mean());
    assert_eq!([means.to_vec()?, deviations.to_vec()?], [[2.0, 20.0], [1.0, 10.0]]);
    let timings = queue.take_timings()?;
    assert_eq!(timings.iter().filter(|timing| timing.kind == CommandKind::Kernel).count(), 1);
    Ok(())
}

#[test]
fn a_group_with_nothing_to_report_gives_nan_or_an_error() -> Result<()> {
    let queue = queue(Family::Cpu);
    let (x, offsets) = (queue.array(&[NAN, NAN, 4.0, NAN, 2.0])?, queue.array(&[0u32, 0, 2, 5])?);
    let skipping = x.segments(&offsets).skip_nan();
    assert_eq!(skipping.count().to_vec()?, [0, 0, 2]);
    assert_eq!(skipping.sum().to_vec()?, [0.0, 0.0, 6.0]);
    let others = [skipping.min(), skipping.mean(), skipping.median(), skipping.variance(0)];
    for (found, last) in others.into_iter().zip([2.0, 3.0, 3.0, 1.0]) {
        assert_alike(&found.to_vec()?, &[NAN, NAN, last], &found);
    }
    let words = ["no elements", "argmax"];
    assert_error(x.segments(&offsets).argmax().to_vec(), InvalidArgument, &words);
    assert_error(x.windows(2).skip_nan().argmax().to_vec(), InvalidArgument, &words);
    assert_eq!(x.windows(3).skip_nan().argmax().to_vec()?, [2, 1, 0]);
    assert_error(
        queue.range(5).segments(&offsets).min().to_vec(),
        InvalidArgument,
        &["no elements"],
    );

    let nothing = x.slice(..0);
    assert_eq!(nothing.columns(2).sum().to_vec()?, [0.0; 2]);
    for empty in [nothing.rows(3).sum(), nothing.columns(3).sort(), x.windows(6).median()] {
        assert_eq!(empty.to_vec()?, []);
    }
    assert_eq!(x.segments(offsets.slice(..1)).top_k(2).1.to_vec()?, []);
    Ok(())
}

#[test]
fn errors_name_the_call_that_caused_them() -> Result<()> {
    let queue = queue(Family::Cpu);
    let (x, falling) = (queue.array(&[1.0f32; 6])?, queue.array(&[0i32, 4, 3, -1])?);
    let here = |line: u32| format!("{}:{line}:", file!());
    for x in [x.clone(), x.filter(x.gt(0.0))] {
        let (rows, line) = (x.rows(4), line!());
        for result in [rows.sum(), rows.sort(), rows.top_k(1).0, rows.spread(&x)] {
            assert_error(result.to_vec(), InvalidArgument, &[&here(line), "4 does not divide"]);
        }
    }
    assert_error(x.columns(0).count().to_vec(), InvalidArgument, &[&here(line!()), "width is 0"]);
    assert_error(x.windows(0).max().to_vec(), InvalidArgument, &[&here(line!()), "length is 0"]);
    assert_error(x.rows(2).spread(&x).to_vec(), LengthMismatch, &[&here(line!()), "must be 3"]);
    assert_error(x.rows(2).quantile(2.0).to_vec(), InvalidArgument, &[&here(line!()), "2"]);
    let (segments, line) = (x.segments(&falling), line!());
    for result in [segments.count(), segments.cumsum().cast()] {
        assert_error(result.to_vec(), InvalidArgument, &[&here(line), "`offsets[2]` is 3"]);
    }
    Ok(())
}
