//! The same through `Array`.

use clprims::array::Array;

use super::*;

fn quantile(values: &[f32], q: f64) -> f32 {
    reference::quantiles(values, &[q], QuantileMethod::Linear).unwrap()[0] as f32
}

#[test]
fn every_statistic_is_that_of_its_group() -> Result<()> {
    let (queue, len) = (Queue::best()?, 3000);
    let values =
        Vec::from_iter(any_bits::<i8>(&mut Rng::with_seed(4), len).into_iter().map(f32::from));
    let x = queue.array(&values)?;
    for (set, keys) in
        key_sets::<i32>(len).into_iter().filter(|set| ["sparse", "skewed"].contains(&set.0))
    {
        let (by, groups) =
            (x.by(queue.array(&keys)?), reference::group_by(&keys, reference::is_less));
        let each = |twin: fn(&[f32]) -> f32| {
            Vec::from_iter(groups.iter().map(|rows| twin(&at(&values, rows))))
        };
        let (names, counts, sums) = (by.keys(), by.count(), by.sum());
        assert!(names.to_vec()?.into_iter().eq(groups.iter().map(|rows| keys[rows[0]])), "{set}");
        assert!(counts.to_vec()?.into_iter().eq(groups.iter().map(|rows| rows.len() as u64)));
        assert_eq!(sums.to_vec()?, each(reference::sum));
        assert_eq!(by.max().to_vec()?, each(reference::max));
        assert_eq!(by.min().to_vec()?, each(reference::min));
        assert_eq!(by.median().to_vec()?, each(|own| quantile(own, 0.5)));
        assert_eq!(by.quantile(0.25).to_vec()?, each(|own| quantile(own, 0.25)));
        let deviations = each(|own| reference::stats(own).unwrap().std_dev(0) as f32);
        let variances = each(|own| reference::stats(own).unwrap().variance(0) as f32);
        for (found, expected) in [(by.std_dev(0), deviations), (by.variance(0), variances)] {
            let found = found.to_vec()?;
            assert_eq!(found.len(), expected.len());
            assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= 1e-5 * b), "{set}");
        }

        let places = |k: usize| {
            let best = |rows: &Vec<usize>| {
                at(rows, &reference::smallest(&at(&values, rows), k.min(rows.len())).unwrap().1)
            };
            Vec::from_iter(groups.iter().flat_map(best))
        };
        let (least, places_of_least) = by.bottom_k(3);
        assert_eq!(
            (least.to_vec()?, places_of_least.to_vec()?),
            (at(&values, &places(3)), as_u32(places(3)))
        );
        assert_eq!(by.argmin().to_vec()?, as_u32(places(1)));
        let highest =
            |rows: &Vec<usize>| rows[reference::min_max(&at(&values, rows)).unwrap().argmax];
        assert_eq!(by.argmax().to_vec()?, as_u32(groups.iter().map(highest)));

        let (running, totals) = (by.cumsum().to_vec()?, by.spread(&sums).to_vec()?);
        let peaks = by.scan(Op::<f32>::max()).to_vec()?;
        for rows in &groups {
            let own = at(&values, rows);
            assert_eq!(at(&peaks, rows), reference::inclusive_scan(&own, f32::MIN, f32::max));
            assert_eq!(at(&running, rows), reference::inclusive_sum::<f32, f32>(&own));
            assert_eq!(at(&totals, rows), vec![reference::sum(&own); rows.len()]);
        }
    }
    Ok(())
}

#[test]
fn keys_may_be_tuples_masks_or_pending() -> Result<()> {
    let queue = Queue::best()?;
    let (i, x) = (queue.range(6), queue.array(&[1.0f32, f32::NAN, 3.0, 4.0, 5.0, 6.0])?);
    let kept = i.ne(3);
    let by = (&x * 2.0).filter(&kept).by((i.gt(1).filter(&kept), &(&i % 2).filter(&kept)));
    let ((is_late, parity), valid) = (by.keys(), by.skip_nan());
    assert_eq!(
        (is_late.to_vec()?, parity.to_vec()?),
        (vec![false, false, true, true], vec![0, 1, 0, 1])
    );
    assert_eq!(
        (by.count().to_vec()?, valid.count().to_vec()?),
        (vec![1, 1, 2, 1], vec![1, 0, 2, 1])
    );
    assert_eq!(format!("{:?}", valid.mean().to_vec()?), "[2.0, NaN, 8.0, 12.0]");
    assert_eq!(i.by(&i % 2).reduce(Op::new(0u32, "b ? b : a")).to_vec()?, [4, 5]);
    assert_eq!(kept.by(&i / 3).sum().to_vec()?, [3, 2]);

    let (left, right) = (&i % 3, &i / 2).left_join(&(&i, &i));
    assert_eq!(
        (left.to_vec()?, right.to_vec()?),
        (as_u32(0..6), vec![0, NO_MATCH, NO_MATCH, NO_MATCH, NO_MATCH, 2])
    );
    assert_eq!(right.ne(NO_MATCH).select(x.take(&right), 0.0).sum().get()?, 4.0);
    assert_eq!(i.filter(i.is_in(&i * 4)).concat((&i / 4).distinct()).to_vec()?, [0, 4, 0, 1]);

    let none = x.slice(..0).by(i.slice(..0));
    assert!(
        none.mean().concat(none.max()).concat(none.cumsum()).is_empty()?
            && none.keys().is_empty()?
    );
    Ok(())
}

#[test]
fn mistakes_name_their_line() -> Result<()> {
    let queue = Queue::best()?;
    let (x, here) = (queue.range(4), |line: u32| format!("{}:{line}", file!()));
    let (line, short) = (line!(), x.by(x.slice(1..)));
    assert_error(short.sum().to_vec(), LengthMismatch, &["keys", &here(line)]);
    let (line, ragged) = (line!(), (&x, x.slice(1..)).distinct());
    assert_error(ragged.0.to_vec(), LengthMismatch, &["keys", &here(line)]);
    let (line, spread) = (line!(), x.by(&x / 2).spread(&x));
    assert_error(spread.to_vec(), LengthMismatch, &["values", &here(line)]);
    let (line, bad) = (line!(), x.by(12 / &x));
    for _ in 0..2 {
        assert_error(bad.count().to_vec(), InvalidArgument, &["by zero", &here(line)]);
    }
    Ok(())
}

#[test]
fn pending_results_share_a_pass_and_later_ones_the_groups() -> Result<()> {
    let (queue, len) = (builder(Family::Cpu).timing().build()?, 1 << 20);
    let ids = queue.array(&key_sets::<u32>(len)[1].1)?;
    let launches = || -> Result<Vec<String>> {
        let names = queue.take_timings()?.into_iter().map(|timing| timing.name.to_string());
        Ok(names
            .filter(|name| ["keys_survey", "keyed_add", "keys_insert"].contains(&&name[..]))
            .collect())
    };
    let by = (ids.cast::<f32>() * 0.5).by(&ids);
    let (names, counts, means) = (by.keys(), by.count(), by.mean());
    assert_eq!(
        (names.min().get()?, counts.sum().get()?, means.max().get()?),
        (1000, len as u64, 549.5)
    );
    assert_eq!(launches()?, ["keys_survey", "keyed_add"]);
    assert_eq!(ids.cast::<f32>().by(&ids).sum().len()?, 100);
    assert_eq!(launches()?, ["keyed_add"]);
    Ok(())
}

#[test]
fn a_result_that_the_device_cannot_give_fails_alone() -> Result<()> {
    let i = builder(Family::Cpu).without_extensions().build()?.range(600);
    let (sums, means) = (i.by(&i).sum(), i.by(&i).mean());
    assert_error(means.to_vec(), Unsupported, &["`mean`", "fp64"]);
    assert!(sums.to_vec()?.into_iter().eq(0..600));
    Ok(())
}

#[test]
fn a_later_step_may_leave_out_the_fault_of_a_spread_value() -> Result<()> {
    let queue = Queue::best()?;
    let (i, shares) = (queue.range(4), 12 / queue.array(&[0u32, 2])?);
    let segments = i.segments(queue.array(&[0, 2, 4])?);
    for spread in
        [i.by(&i / 2).spread(&shares), i.rows(2).spread(&shares), segments.spread(&shares)]
    {
        assert_eq!(i.ge(2).select(&spread, 0).to_vec()?, [0, 0, 6, 6]);
        assert_error(spread.to_vec(), InvalidArgument, &["by zero"]);
    }
    assert_error(segments.spread(&i).to_vec(), LengthMismatch, &["values", file!()]);
    assert_eq!(i.repeat(i.slice(2..3).distinct()).to_vec()?, [0, 0, 1, 1, 2, 2, 3, 3]);
    Ok(())
}

#[test]
fn equal_calls_share_their_passes_after_a_filter_too() -> Result<()> {
    let i = Queue::best()?.range(8);
    let (x, keys) = (i.cast::<f32>().filter(i.gt(1)), i.slice(2..) % 2);
    let passes = |array: Array<f32>| array.explain().lines().count();
    assert_eq!(passes(x.sort() + x.sort()), passes(x.sort()) + 1);
    assert_eq!(passes(x.rows(2).mean() / x.rows(2).std_dev(0)), passes(x.rows(2).mean()) + 1);
    let median = || x.by(&keys).median();
    assert_eq!(passes(median() + median()), passes(median()) + 1);
    assert_eq!((median() + median()).to_vec()?, [8.0, 10.0]);
    Ok(())
}

#[test]
fn a_loop_of_many_groupings_of_one_array_can_be_described() -> Result<()> {
    let x = Queue::best()?.range(8);
    let step = |labels: Array<u32>, _| x.by(&labels).spread(x.by(&labels).sum()).cast::<u32>();
    assert!(format!("{:?}", (0..30_000).fold(&x % 2, step)).contains("spread"));
    Ok(())
}

#[test]
fn tiny_tiles_give_the_rows_of_the_best_of_each_key() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        let (x, keys) = (queue.array(&[4, 9, 7, 1, 8])?, queue.array(&[5, 2, 5, 3, 5])?);
        let (best, rows) = x.by(&keys).top_k(2);
        assert_eq!((best.to_vec()?, rows.to_vec()?), (vec![9, 1, 8, 7], vec![1, 3, 4, 2]));
    }
    Ok(())
}
