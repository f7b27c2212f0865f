//! Statistics of whole arrays.

use clprims::array::Array;
use clprims::*;
use fastrand::Rng;

use super::host::*;
use crate::support::*;

/// All that share a pass, of the elements that a filter keeps.
fn check_together<T: Host + Summable<Sum: Number>>(queue: &Queue, len: usize) -> Result<()> {
    let mut rng = Rng::with_seed(len as u64);
    let (all, mask) = (numbers::<T>(&mut rng, len), Vec::from_iter((0..len).map(|_| rng.bool())));
    let data = Vec::from_iter(all.iter().zip(&mask).filter(|pair| *pair.1).map(|pair| *pair.0));
    let x = queue.array(&all)?.filter(queue.array(&mask)?);
    let (count, sum, mean, variance) = (x.count(), x.sum(), x.mean(), x.variance(1));
    let (min, max, argmin, argmax, deviation) =
        (x.min(), x.max(), x.argmin(), x.argmax(), x.std_dev(0));

    let (summary, extremes) =
        (reference::stats(&data).unwrap(), reference::min_max(&data).unwrap());
    let context = (queue, T::CL_NAME);
    assert_eq!(
        (count.get()?, min.get()?, max.get()?),
        (summary.count, summary.min, summary.max),
        "{context:?}"
    );
    assert_eq!(
        [argmin.get()?, argmax.get()?].map(|at| at as usize),
        [extremes.argmin, extremes.argmax]
    );
    let expected = num_traits::NumCast::from(reference::sum(&data)).unwrap();
    assert_sum(sum.get()?, expected, data.iter().map(|x| x.as_().abs()).sum(), context);
    let spread = summary.std_dev(0);
    let reals = [
        (mean, summary.mean, spread),
        (deviation, spread, spread),
        (variance, summary.variance(1), spread * spread),
    ];
    for (found, expected, scale) in reals {
        let found: f64 = num_traits::AsPrimitive::as_(found.get()?);
        assert!((found - expected).abs() <= 1e-5 * scale, "{found} is not {expected}: {context:?}");
    }
    Ok(())
}

#[test]
fn every_type_matches_the_reference() {
    fn check<T: Host + Summable<Sum: Number>>(families: &mut impl Iterator<Item = Family>) {
        check_together::<T>(&queue(families.next().unwrap()), 70_001).unwrap();
    }
    for_each_number!(check(&mut FAMILIES.into_iter().cycle()));
}

#[test]
fn tiny_tiles_find_every_figure() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check_together::<f32>(&tiny(family).build()?, 1500))
}

#[test]
fn a_device_without_fp64_has_them_too() -> Result<()> {
    let queue = builder(Family::Gpu).without_extensions().build()?;
    check_together::<f32>(&queue, 9000)?;
    check_together::<i16>(&queue, 9000)?;
    assert_eq!(queue.array(&[1i16, 4, 2, 9])?.median().get()?, 3.0);
    Ok(())
}

#[test]
fn a_sum_has_the_plans_bits_whatever_is_found_beside_it() -> Result<()> {
    let data = numbers::<f32>(&mut Rng::with_seed(3), 300_000);
    for queue in queues() {
        let x = queue.array(&data)?;
        let (sum, _beside) = (x.sum(), x.mean());
        assert_eq!(sum.get()?, Reduce::sum(&queue)?.run(&x)?);
    }
    Ok(())
}

#[test]
fn nan_spreads_unless_it_is_skipped_and_nothing_is_nan() -> Result<()> {
    let all_of = |values: &[f32], skips: bool| -> Result<String> {
        let x: Array<f32> = Queue::best()?.array(values)?;
        macro_rules! figures {
            ($x:expr) => {
                (
                    [$x.sum(), $x.mean(), $x.min(), $x.max(), $x.variance(1), $x.median()],
                    $x.argmax(),
                )
            };
        }
        let (figures, argmax) = if skips { figures!(x.skip_nan()) } else { figures!(x) };
        let figures: Result<Vec<f32>> = figures.iter().map(Array::get).collect();
        Ok(format!("{:?} {:?}", figures?, argmax.get().ok()))
    };
    let nan = f32::NAN;
    assert_eq!(all_of(&[4.0, nan, 8.0, nan], false)?, "[NaN, NaN, NaN, NaN, NaN, NaN] Some(1)");
    assert_eq!(all_of(&[4.0, nan, 8.0, nan], true)?, "[12.0, 6.0, 4.0, 8.0, 8.0, 6.0] Some(2)");
    assert_eq!(all_of(&[7.25], false)?, "[7.25, 7.25, 7.25, 7.25, NaN, 7.25] Some(0)");
    assert_eq!(all_of(&[f32::INFINITY, 1.0], false)?, "[inf, inf, 1.0, inf, NaN, inf] Some(0)");
    for (values, skips) in [(&[][..], false), (&[], true), (&[nan], true)] {
        assert_eq!(all_of(values, skips)?, "[0.0, NaN, NaN, NaN, NaN, NaN] None");
    }
    Ok(())
}

#[test]
fn digits_survive_large_means_and_overflow() -> Result<()> {
    let queue = Queue::best()?;
    assert_eq!(
        queue.array(&[10_000_001f32, 10_000_002.0, 10_000_003.0])?.variance(0).get()?,
        2.0 / 3.0
    );
    assert_eq!(queue.array(&[1e30f32, -1e30])?.std_dev(0).get()?, 1e30);
    Ok(())
}

#[test]
#[ignore = "needs fp64"]
fn so_do_those_of_f64() -> Result<()> {
    require(has_fp64(), "fp64");
    let queue = Queue::best()?;
    assert_eq!(queue.array(&[1.5e308, 1.5e308, 0.0f64])?.mean().get()?, 1e308);
    let x = queue.array(&[1f64, 3.0, 5.0, 7.0])?;
    assert_eq!(x.variance(2).concat(x.std_dev(3)).to_vec()?, [10.0, 20f64.sqrt()]);
    assert!(x.variance(4).get()?.is_nan());
    assert_eq!(x.quantile(0.25).concat(x.quantile(1.0)).to_vec()?, [2.5, 7.0]);
    Ok(())
}

/// Of `len` elements, of which a filter keeps one in `period`.
fn check_fused_quantiles(queue: &Queue, len: u32, period: u32) -> Result<()> {
    let (i, scrambled) = (queue.range(len as usize), |i: u32| i.wrapping_mul(2_654_435_761) >> 8);
    let x = (&i * 2_654_435_761 / 256).cast::<f32>().filter((&i % period).eq(0));
    let data = Vec::from_iter((0..len).step_by(period as usize).map(|i| scrambled(i) as f32));
    for fractions in [&[0.5, 0.99][..], &Vec::from_iter((0..40).map(|n| f64::from(n) / 39.0))] {
        let found = Vec::from_iter(fractions.iter().map(|&q| x.quantile(q)));
        let expected = reference::quantiles(&data, fractions, QuantileMethod::Linear)?;
        for (found, expected) in found.iter().zip(expected) {
            assert!(
                (f64::from(found.get()?) - expected).abs() <= 2.0,
                "{queue:?}, {len}, {period}"
            );
        }
    }
    Ok(())
}

#[test]
fn quantiles_run_the_pending_steps_on_each_route() -> Result<()> {
    for family in [Family::Gpu, Family::Cpu] {
        let queue = tiny(family).build()?;
        let cases = [(20, 3), (1000, 1), (60_000, 2), (60_000, 997)];
        cases
            .into_iter()
            .try_for_each(|(len, period)| check_fused_quantiles(&queue, len, period))?;
    }
    Ok(())
}
