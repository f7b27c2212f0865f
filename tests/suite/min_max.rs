use clprims::*;

use crate::support::*;

#[test]
fn every_type_matches_the_reference_with_ties_at_the_lowest_index() {
    fn check<T: Number>(queue: &Queue) {
        let plan = MinMax::<T>::new(queue).unwrap();
        for (len, mut rng) in cases(18, 17) {
            let distinct = if rng.bool() { 5 } else { 50_000 };
            let values = numbers::<T>(&mut rng, distinct);
            let data: Vec<T> = (0..len).map(|_| values[rng.usize(..distinct)]).collect();
            let found = plan.run(Guarded::new(queue, &mut rng, &data).view()).unwrap();
            assert_eq!(found, reference::min_max(&data), "{} {len} {queue:?}", T::CL_NAME);
        }
    }
    fn on_families<T: Number>() {
        queues_for::<T>().for_each(|queue| check::<T>(&queue));
    }
    for_each_number!(on_families());
}

#[test]
fn values_that_equal_an_identity_are_found() -> Result<()> {
    for queue in queues() {
        let plan = MinMax::new(&queue)?;
        for data in [vec![i32::MAX], vec![i32::MIN; 70_000], vec![i32::MAX; 70_000]] {
            let found = plan.run(&data)?.unwrap();
            assert_eq!(
                (found.min, found.argmin, found.max, found.argmax),
                (data[0], 0, data[0], 0)
            );
        }
        assert_eq!(plan.run(&[0; 0])?, None);
        let zeros = MinMax::new(&queue)?.run(&[0.0f32, -0.0, 0.0])?.unwrap();
        assert_eq!((zeros.argmin, zeros.argmax), (0, 0));
    }
    Ok(())
}

#[test]
fn the_first_nan_wins_wherever_it_is_unless_skipped() -> Result<()> {
    for queue in queues() {
        let plan = MinMax::new(&queue)?;
        let skipping = plan.clone().skip_nan();
        for before in edge_lengths(16) {
            let sign = if before % 2 == 0 { 1.0 } else { -1.0 };
            let mut data = vec![4.0f32; before + 1];
            data.extend([f32::NAN.copysign(sign), 9.0, f32::NAN.copysign(-sign)]);
            let found = plan.run(&data)?.unwrap();
            assert!(found.min.is_nan() && found.max.is_nan());
            assert_eq!((found.argmin, found.argmax), (before + 1, before + 1), "{queue:?}");
            let found = skipping.run(&data)?.unwrap();
            assert_eq!(
                (found.min, found.argmin, found.max, found.argmax),
                (4.0, 0, 9.0, before + 2)
            );
        }
        assert_eq!(skipping.run(&[f32::NAN; 9000])?, None);
    }
    Ok(())
}

#[test]
fn the_first_extreme_or_nan_is_found_anywhere_in_a_long_tile() -> Result<()> {
    let plan = MinMax::new(&queue(Family::Cpu))?;
    let skipping = plan.clone().skip_nan();
    for at in (0..12_000).step_by(379) {
        let mut data: Vec<f32> = (0..20_000).map(|i| (i % 100) as f32).collect();
        (data[at], data[at + 130], data[at + 1], data[at + 4100]) = (-1.0, -1.0, 100.0, 100.0);
        let found = plan.run(&data)?.unwrap();
        assert_eq!((found.argmin, found.argmax), (at, at + 1));
        (data[at + 2], data[at + 300]) = (-f32::NAN, f32::NAN);
        assert_eq!(skipping.run(&data)?, Some(found));
        let spoiled = plan.run(&data)?.unwrap();
        assert_eq!((spoiled.argmin, spoiled.argmax), (at + 2, at + 2));
    }
    Ok(())
}
