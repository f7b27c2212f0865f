use std::sync::atomic::{AtomicBool, Ordering};

use clprims::*;

use crate::support::*;

fn each_strategy<T: Element, A: Addable + Holds<T>>(queue: &Queue) -> Vec<Scan<T, A>> {
    let plan = Scan::sum(queue).unwrap();
    SCAN_STRATEGIES.into_iter().map(|strategy| plan.clone().strategy(strategy)).collect()
}

/// Random lengths, with the input and the output at unrelated offsets.
pub fn check_sums<T: Number, A: Number + Holds<T>>(queue: &Queue, plan: &Scan<T, A>, bits: u32) {
    for (len, mut rng) in cases(9, bits) {
        let data = numbers::<T>(&mut rng, len);
        let input = Guarded::new(queue, &mut rng, &data);
        let mut output = Guarded::<A>::junk(queue, &mut rng, len);
        let expected = reference::inclusive_sum::<T, A>(&data);
        let found = if rng.bool() {
            plan.inclusive(input.view(), output.view_mut()).unwrap();
            output.read()
        } else {
            let total = plan.exclusive_with_total(input.view(), output.view_mut()).unwrap();
            let mut shifted = [output.read(), vec![total]].concat();
            assert_eq!(shifted.remove(0), A::zero());
            shifted
        };
        let mut magnitude = 0.0;
        for i in 0..len {
            magnitude += data[i].as_().abs();
            assert_sum(found[i], expected[i], magnitude, (i, len, T::CL_NAME, plan));
        }
    }
}

#[test]
fn every_type_matches_the_reference() {
    fn check<T: Number>(queue: &Queue) {
        check_sums(queue, &Scan::<T>::sum(queue).unwrap(), 17);
    }
    fn on_families<T: Number>() {
        queues_for::<T>().for_each(|queue| check::<T>(&queue));
    }
    for_each_number!(on_families());
}

#[test]
fn every_strategy_matches_the_reference_also_when_widening() {
    for queue in queues() {
        each_strategy::<f32, f32>(&queue).iter().for_each(|plan| check_sums(&queue, plan, 19));
        for plan in each_strategy::<u8, u64>(&queue) {
            check_sums(&queue, &plan, 18);
            let mut out = [0; 300];
            plan.inclusive(&[1; 300], &mut out).unwrap();
            assert_eq!(out[299], 300);
        }
        check_sums(&queue, &Scan::<i16, f32>::sum(&queue).unwrap(), 17);
    }
}

#[test]
fn ones_count_up_at_every_edge_length() -> Result<()> {
    let counting: Vec<u32> = (0..(1 << 20) + 1).collect();
    for queue in queues() {
        let ones = queue.upload(vec![1u32; counting.len()])?;
        for plan in each_strategy::<u32, u32>(&queue) {
            for len in edge_lengths(20) {
                let mut out = queue.zeros(len)?;
                plan.exclusive(ones.slice(..len)?, &mut out)?;
                assert_same(&out.to_vec()?, &counting[..len], &plan);
            }
        }
    }
    Ok(())
}

#[test]
fn in_place_from_a_starting_value_with_the_total() -> Result<()> {
    for queue in queues() {
        for plan in each_strategy::<u32, u32>(&queue) {
            let plan = plan.starting_from(10);
            let mut data = [5, 2, 7, 1];
            assert_eq!(plan.exclusive_in_place_with_total(&mut data)?, 25);
            assert_eq!(data, [10, 15, 17, 24]);
            assert_eq!(plan.exclusive_in_place_with_total(&mut [0; 0])?, 10);

            let mut ones = queue.upload(vec![1; 100_003])?;
            plan.inclusive_in_place(&mut ones)?;
            assert_same(&ones.to_vec()?, &Vec::from_iter(11..100_014), &plan);
        }
    }
    Ok(())
}

#[test]
fn float_scans_repeat_their_bits() -> Result<()> {
    let data: Vec<f32> = (0..(1 << 24) + 3).map(|i| 1.0 / (1 + i % 97) as f32).collect();
    for queue in queues() {
        let (input, mut output) = (queue.upload(&data)?, queue.zeros::<f32>(data.len())?);
        let fingerprint = Op::<u64>::sum().map("as_uint(x) * (2 * i + 1)");
        let (plan, fingerprint) = (Scan::sum(&queue)?, Reduce::new(&queue, fingerprint)?);
        let mut run =
            || plan.inclusive(&input, &mut output).and_then(|()| fingerprint.run(&output));
        let first = run()?;
        for _ in 1..repeats(50) {
            assert_eq!(run()?, first, "{queue:?}");
        }
    }
    Ok(())
}

#[test]
fn long_float_scans_keep_their_digits() {
    fn check<T: Number>(queue: &Queue) {
        let tenth = T::from(0.1).unwrap();
        let mut data = queue.zeros(1 << 24).unwrap();
        for plan in each_strategy::<T, T>(queue) {
            queue.fill(&mut data, tenth).unwrap();
            plan.inclusive_in_place(&mut data).unwrap();
            for (found, count) in data.to_vec().unwrap().into_iter().zip(1..).step_by(61) {
                let exact = tenth.as_() * f64::from(count);
                assert_sum(found, T::from(exact).unwrap(), exact, (count, &plan));
            }
            let infinity = T::from(f64::INFINITY).unwrap();
            let mut tail = [vec![infinity], vec![T::one(); 70_000]].concat();
            plan.inclusive_in_place(&mut tail).unwrap();
            assert_same(&tail, &[infinity].repeat(70_001), &plan);
        }
    }
    for queue in queues() {
        check::<f32>(&queue);
        if has_fp64() {
            check::<f64>(&queue);
        }
    }
    plain_queues().for_each(|queue| check::<f32>(&queue));
}

#[test]
fn a_busy_second_queue_does_not_hang_a_scan() -> Result<()> {
    let len = 1 << 24;
    for queue in queues() {
        let ones = queue.upload(vec![1u32; len])?;
        let done = AtomicBool::new(false);
        let repeat = |queue: &Queue, again: &dyn Fn(usize) -> bool| -> Result<bool> {
            let (plan, mut out) = (Scan::sum(queue)?, queue.zeros::<u32>(len)?);
            let mut right = true;
            for _ in (0..).take_while(|&round| again(round)) {
                queue.fill(out.slice_mut(len - 1..)?, 0)?;
                plan.inclusive(&ones, &mut out)?;
                right &= out.get(len - 1)? == 16_777_216;
            }
            Ok(right)
        };
        let second = crate::support::queue(queue.family());
        let (ours, theirs) = std::thread::scope(|scope| {
            let busy = scope.spawn(|| repeat(&second, &|_| !done.load(Ordering::Relaxed)));
            let ours = repeat(&queue, &|round| round < repeats(200));
            done.store(true, Ordering::Relaxed);
            (ours, busy.join().unwrap())
        });
        assert!(ours? && theirs?, "{queue:?}");
    }
    Ok(())
}

#[test]
fn running_extremes_carry_nan_on_unless_it_is_skipped() -> Result<()> {
    for queue in queues() {
        let plan = Scan::new(&queue, Op::max())?;
        let mut out = [0.0f32; 4];
        plan.inclusive(&[1.0f32, -f32::NAN, 3.0, 2.0], &mut out)?;
        assert!(out[0] == 1.0 && out[1..].iter().all(|value| value.is_nan()), "{out:?}");
        plan.skip_nan().inclusive(&[1.0, -f32::NAN, 3.0, 2.0], &mut out)?;
        assert_eq!(out, [1.0, 1.0, 3.0, 3.0]);
    }
    Ok(())
}

#[test]
fn mistakes_are_refused_before_anything_is_written() -> Result<()> {
    let queue = queue(Family::Gpu);
    let (plan, mut out) = (Scan::sum(&queue)?, queue.upload(&[9u32; 2])?);
    assert_error(
        plan.inclusive(&[1u32; 3], &mut out),
        LengthMismatch,
        &["Scan", "`output` is 2", "be 3"],
    );
    assert_eq!(out.to_vec()?, [9, 9]);
    Ok(())
}
