use clprims::*;

use crate::support::*;

#[test]
fn every_type_matches_the_reference_at_any_offsets() {
    fn check<T: Number>(queue: &Queue) {
        let plan = VecAdd::<T>::new(queue).unwrap();
        for (len, mut rng) in cases(12, 17) {
            let (a, b) = (numbers::<T>(&mut rng, len), numbers::<T>(&mut rng, len));
            let expected = reference::vec_add(&a, &b).unwrap();
            let (mut a, b) = (Guarded::new(queue, &mut rng, &a), Guarded::new(queue, &mut rng, &b));
            let mut out = Guarded::junk(queue, &mut rng, len);
            plan.run(a.view(), b.view(), out.view_mut()).unwrap();
            assert_same(&out.read(), &expected, &plan);
            plan.run_in_place(a.view_mut(), b.view()).unwrap();
            assert_same(&a.read(), &expected, &plan);
        }
    }
    fn on_families<T: Number>() {
        queues_for::<T>().for_each(|queue| check::<T>(&queue));
    }
    for_each_number!(on_families());
}

#[test]
fn vectors_add_lane_by_lane() -> Result<()> {
    for queue in queues() {
        let mut data = vec![[i16::MAX, -1, 0, 7]; 5001];
        VecAdd::new(&queue)?.run_in_place(&mut data, vec![[1, 1, 2, 3]; 5001])?;
        assert_same(&data, &[[i16::MIN, 0, 2, 10]; 5001], &queue);
    }
    Ok(())
}

#[test]
fn different_lengths_are_both_named() -> Result<()> {
    let plan = VecAdd::new(&Queue::best()?)?;
    let mut out = [9u32; 3];
    assert_error(plan.run(&[1; 3], &[1; 4], &mut out), LengthMismatch, &["`b` is 4", "be 3"]);
    assert_error(plan.run(&[1; 4], &[1; 4], &mut out), LengthMismatch, &["`output` is 3", "be 4"]);
    assert_error(plan.run_in_place(&mut out, &[1; 2]), LengthMismatch, &["`b` is 2", "be 3"]);
    assert_eq!(out, [9; 3]);
    Ok(())
}

#[test]
fn outputs_too_long_for_a_cache_are_whole_at_any_alignment() -> Result<()> {
    let plan = VecAdd::new(&queue(Family::Cpu))?;
    let a: Vec<u32> = (0..3_000_000u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    for skipped in 0..4 {
        let (left, right) = (&a[skipped..], &a[..a.len() - skipped]);
        let mut expected = [&vec![7; skipped][..], &reference::vec_add(left, right)?].concat();
        let mut sums = vec![7; a.len()];
        plan.run(left, right, &mut sums[skipped..])?;
        assert!(sums == expected);
        plan.run_in_place(&mut sums[skipped..], right)?;
        let twice = reference::vec_add(&expected[skipped..], right)?;
        expected[skipped..].copy_from_slice(&twice);
        assert!(sums == expected);
    }
    Ok(())
}
