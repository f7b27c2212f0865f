use clprims::*;
use num_traits::{WrappingMul, Zero};

use crate::support::*;

#[test]
fn sums_of_every_type_match_the_reference() {
    fn check<T: Number + Summable<Sum: Number>>(queue: &Queue) {
        let plan = Reduce::<T, _>::sum(queue).unwrap();
        for (len, mut rng) in cases(12, 17) {
            let data = numbers::<T>(&mut rng, len);
            let sum = plan.run(Guarded::new(queue, &mut rng, &data).view()).unwrap();
            let magnitude = data.iter().map(|value| value.as_().abs()).sum();
            assert_sum(sum, reference::sum(&data), magnitude, (T::CL_NAME, len, queue));
        }
    }
    fn on_families<T: Number + Summable<Sum: Number>>() {
        queues_for::<T>().for_each(|queue| check::<T>(&queue));
    }
    for_each_number!(on_families());
}

fn check_min_and_max<T: Number>(queue: &Queue, strategy: Option<ReduceStrategy>) {
    let with_strategy = |plan: Reduce<T>| strategy.into_iter().fold(plan, Reduce::strategy);
    let min = with_strategy(Reduce::min(queue).unwrap());
    let max = with_strategy(Reduce::max(queue).unwrap());
    for (len, mut rng) in cases(9, 16) {
        let data = numbers::<T>(&mut rng, len);
        let input = Guarded::new(queue, &mut rng, &data);
        let found = [min.run(input.view()).unwrap(), max.run(input.view()).unwrap()];
        assert_same(&found, &[reference::min(&data), reference::max(&data)], (len, &min));
    }
}

#[test]
fn min_and_max_match_the_reference() {
    for_each_number!(check_min_and_max(&queue(Family::Cpu), None));
    for queue in queues() {
        check_min_and_max::<f32>(&queue, None);
        check_min_and_max::<i16>(&queue, None);
    }
}

#[test]
fn every_strategy_sums_every_edge_length() {
    for queue in queues() {
        let data: Vec<i32> = (0..(1 << 20) + 1).map(|i| i32::MAX - i % 77).collect();
        let buffer = queue.upload(&data).unwrap();
        for strategy in reduce_strategies().into_iter().chain([ReduceStrategy::Atomic]) {
            let plan = Reduce::sum(&queue).unwrap().strategy(strategy);
            for len in edge_lengths(20) {
                let sum = plan.run(buffer.slice(..len).unwrap()).unwrap();
                assert_eq!(sum, reference::sum(&data[..len]), "{len} {plan:?}");
            }
        }
    }
}

#[test]
fn atomic_min_and_max_work_at_every_width() {
    let atomic = Some(ReduceStrategy::Atomic);
    for queue in queues() {
        check_min_and_max::<i32>(&queue, atomic);
    }
    let queue = Queue::best().unwrap();
    check_min_and_max::<i8>(&queue, atomic);
    check_min_and_max::<u16>(&queue, atomic);
    check_min_and_max::<u32>(&queue, atomic);
    if queue.device().info().int64_atomics {
        check_min_and_max::<i64>(&queue, atomic);
        check_min_and_max::<u64>(&queue, atomic);
    }
}

#[test]
fn atomic_sums_wrap_in_a_narrow_output_and_need_no_64_bit_atomics() -> Result<()> {
    for queue in plain_queues() {
        let data = vec![-3i8; 100_001];
        let wide = Reduce::sum(&queue)?.strategy(ReduceStrategy::Atomic);
        assert_eq!(wide.run(&data)?, -300_003);
        let mut out = queue.upload(&[7i8; 3])?;
        let narrow = Reduce::new(&queue, Op::sum())?.strategy(ReduceStrategy::Atomic);
        narrow.run_into(&data, out.slice_mut(1..2)?)?;
        assert_eq!(out.to_vec()?, [7, -300_003i32 as i8, 7]);
    }
    Ok(())
}

#[test]
fn the_atomic_strategy_says_what_it_cannot_do() -> Result<()> {
    let queue = builder(Family::Cpu).without_extensions().build()?;
    let floats = Reduce::sum(&queue)?.strategy(ReduceStrategy::Atomic);
    assert_error(floats.run(&[1.0f32]), Unsupported, &["atomic", "integers"]);
    assert_eq!(floats.strategy(ReduceStrategy::MultiPass).run(&[1.0f32])?, 1.0);
    let wide = Reduce::min(&queue)?.strategy(ReduceStrategy::Atomic);
    assert_error(wide.run(&[1u64]), Unsupported, &["64-bit atomics"]);
    Ok(())
}

#[test]
fn products_wrap_and_bitwise_operators_match() {
    fn check<T: Integer + WrappingMul>(queue: &Queue) {
        let mut rng = fastrand::Rng::with_seed(1);
        let odd: Vec<T> = any_bits::<T>(&mut rng, 40_001).iter().map(|&v| v | T::one()).collect();
        let mut sparse = vec![T::zero(); odd.len()];
        (sparse[3], sparse[40_000]) = (odd[0], odd[1]);
        let dense: Vec<T> = sparse.iter().map(|&value| !value).collect();
        let same = |op: Op<T>, data: &[T], identity, combine: fn(T, T) -> T| {
            let plan = Reduce::new(queue, op).unwrap();
            assert_eq!(plan.run(data).unwrap(), reference::reduce(data, identity, combine));
            assert_eq!(plan.run(&data[..0]).unwrap(), identity);
        };
        same(Op::product(), &odd, T::one(), |a, b| a.wrapping_mul(&b));
        same(Op::bit_xor(), &odd, T::zero(), |a, b| a ^ b);
        same(Op::bit_or(), &sparse, T::zero(), |a, b| a | b);
        same(Op::bit_and(), &dense, !T::zero(), |a, b| a & b);
    }
    check::<u16>(&queue(Family::Nvidia));
    check::<i32>(&queue(Family::Gpu));
    check::<i8>(&queue(Family::Cpu));
    check::<i64>(&Queue::best().unwrap());
    let product = Reduce::product(&Queue::best().unwrap()).unwrap();
    assert_eq!(product.run(&[1.5f32, -2.0, 4.0]).unwrap(), -12.0);
}

#[test]
fn identities_and_padding_never_show() -> Result<()> {
    const INF: f32 = f32::INFINITY;
    for queue in queues() {
        let (min, max) = (Reduce::min(&queue)?, Reduce::max(&queue)?);
        assert_eq!((min.run(&[INF])?, max.run(&[-INF, -INF])?), (INF, -INF));
        assert_eq!((min.run(&[0f32; 0])?, max.run(&[0f32; 0])?), (INF, -INF));
        assert!(Reduce::sum(&queue)?.run(&[0f32; 0])?.is_zero());
        assert_eq!((min.run(&[3.0; 1000])?, max.run(&[-3.0; 1000])?), (3.0, -3.0));
        assert_same(&[min.run(&[0.0, -0.0])?, max.run(&[-0.0, 0.0])?], &[-0.0, 0.0], &queue);
    }
    Ok(())
}

#[test]
fn nan_of_either_sign_wins_unless_skipped() -> Result<()> {
    for queue in queues() {
        let plans = [Reduce::sum(&queue)?, Reduce::min(&queue)?, Reduce::max(&queue)?];
        for (plan, skipping) in plans.into_iter().zip([19_998.0, 2.0, 2.0]) {
            for (place, nan) in [(0, f32::NAN), (4096, -f32::NAN), (9999, f32::NAN)] {
                let mut data = vec![2.0f32; 10_000];
                data[place] = nan;
                assert!(plan.run(&data)?.is_nan(), "{plan:?}");
                assert_eq!(plan.clone().skip_nan().run(&data)?, skipping, "{plan:?}");
            }
        }
    }
    Ok(())
}

#[test]
fn long_float_sums_keep_their_digits_and_their_bits() {
    fn check<T: Number + Summable<Sum = T>>(queue: &Queue) {
        let (tenth, len) = (T::from(0.1).unwrap(), 1 << 24);
        let mut data = queue.zeros(len).unwrap();
        queue.fill(&mut data, tenth).unwrap();
        let exact = tenth.as_() * len as f64;
        let infinity = T::from(f64::INFINITY).unwrap();
        for strategy in reduce_strategies() {
            let plan = Reduce::sum(queue).unwrap().strategy(strategy);
            assert_sum(plan.run(&data).unwrap(), T::from(exact).unwrap(), exact, &plan);
            assert_eq!(plan.run(&[infinity, T::one()]).unwrap(), infinity, "{plan:?}");
            let mixed =
                queue.upload(numbers::<T>(&mut fastrand::Rng::with_seed(2), 1 << 20)).unwrap();
            let sums: Vec<T> = (0..20).map(|_| plan.run(&mixed).unwrap()).collect();
            assert_same(&sums, &[sums[0]; 20], &plan);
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
fn vectors_sum_lane_by_lane() -> Result<()> {
    for queue in queues() {
        assert_eq!(Reduce::sum(&queue)?.run(vec![[200u8, 1]; 9001])?, [1_800_200, 9001]);
        let floats = vec![[0.5f32, -1.0, f32::INFINITY, 0.0]; 9001];
        assert_eq!(Reduce::sum(&queue)?.run(&floats)?, reference::sum(&floats));
    }
    Ok(())
}

#[test]
fn an_output_of_the_wrong_length_is_left_alone() -> Result<()> {
    let mut out = [5.0f32; 2];
    assert_error(
        Reduce::sum(&Queue::best()?)?.run_into(&[1.0f32], &mut out),
        LengthMismatch,
        &["is 2", "be 1"],
    );
    assert_eq!(out, [5.0; 2]);
    Ok(())
}
