//! `ExactSum` and its accumulator, judged by big integers.

use bytemuck::{bytes_of, pod_read_unaligned};
use clprims::*;
use fastrand::Rng;
use num_bigint::BigInt;

use crate::streaming::cramped_queues;
use crate::support::*;

/// What the tests need of `f32` and `f64`.
trait Real: Float + num_traits::Float + std::str::FromStr<Err: std::fmt::Debug> {
    fn with_bits(bits: u64) -> Self {
        pod_read_unaligned(&bits.to_le_bytes()[..size_of::<Self>()])
    }

    fn fraction_bits() -> u32 {
        Self::epsilon().as_().recip().log2() as u32
    }

    fn highest_exponent() -> u64 {
        (1 << (8 * size_of::<Self>() as u32 - 1 - Self::fraction_bits())) - 2
    }
}

impl Real for f32 {}
impl Real for f64 {}

/// The sum of finite values, in units of 2^-1074.
fn big_sum<T: Real>(data: &[T]) -> BigInt {
    let mut by_exponent = [0i128; 2048];
    for value in data {
        let (mantissa, exponent, sign) = num_traits::Float::integer_decode(value.as_());
        by_exponent[(exponent + 1075) as usize] += i128::from(mantissa) * i128::from(sign);
    }
    let terms = by_exponent.into_iter().zip(0..).filter(|&(sum, _)| sum != 0);
    terms.map(|(sum, shift)| BigInt::from(sum) << shift).sum::<BigInt>() / 2
}

/// Rounds by writing out every decimal digit for the standard library to parse.
fn nearest<T: Real>(units: &BigInt) -> T {
    format!("{}e-1074", units * BigInt::from(5).pow(1074)).parse().unwrap()
}

#[track_caller]
fn assert_exact<T: Real>(sum: ExactAccumulator, data: &[T], context: impl std::fmt::Debug) {
    let (expected, context) = (big_sum(data), (T::CL_NAME, data.len(), context));
    assert_eq!(BigInt::from_signed_bytes_le(&bytes_of(&sum)[8..]), expected, "{context:?}");
    assert_eq!(sum, data.iter().copied().collect(), "{context:?}");
    if expected != BigInt::ZERO {
        assert_same(&[sum.round::<f32>()], &[nearest(&expected)], &context);
        assert_same(&[sum.round::<f64>()], &[nearest(&expected)], &context);
    }
}

/// Finite values whose exponents span a narrow or wide band, with some zeros. Every other time
/// nearly all of them cancel.
fn awkward<T: Real>(rng: &mut Rng, len: usize) -> Vec<T> {
    let top = T::highest_exponent();
    let span = [0, 20, 31, 32, 51, 52, top][rng.usize(..7)];
    let lowest = [0, top - span, rng.u64(..=top - span)][rng.usize(..3)];
    let negative_share = [0.0, 0.5, 1.0][rng.usize(..3)];
    let mut data: Vec<T> = (0..len)
        .map(|_| {
            let fraction = rng.u64(..1 << T::fraction_bits());
            let bits = rng.u64(lowest..=lowest + span) << T::fraction_bits() | fraction;
            let value = T::with_bits(if rng.u8(..50) == 0 { 0 } else { bits });
            if rng.f64() < negative_share { -value } else { value }
        })
        .collect();
    if rng.bool() {
        (1..len / 2).for_each(|i| data[len - i] = -data[i]);
    }
    data
}

fn check_random<T: Real>(queue: &Queue, plan: &ExactSum<T>, count: u64, max_bits: u32) {
    for (len, mut rng) in cases(count, max_bits) {
        let data = awkward::<T>(&mut rng, len);
        let sum = plan.accumulate(Guarded::new(queue, &mut rng, &data).view()).unwrap();
        assert_exact(sum, &data, queue);
    }
}

#[test]
fn sums_match_big_integers_without_fp64() -> Result<()> {
    for queue in plain_queues() {
        check_random::<f32>(&queue, &ExactSum::new(&queue)?, 40, 16);
        check_random::<f64>(&queue, &ExactSum::new(&queue)?, 40, 16);
    }
    Ok(())
}

#[test]
fn tiny_tiles_sum_exactly() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        check_random::<f32>(&queue, &ExactSum::new(&queue)?, 3, 10);
        check_random::<f64>(&queue, &ExactSum::new(&queue)?.skip_nan(), 3, 10);
    }
    Ok(())
}

#[test]
fn any_work_group_size_and_compiler_options_give_the_same_bits() -> Result<()> {
    let options = "-cl-fast-relaxed-math -cl-denorms-are-zero";
    let queue = builder(Family::Gpu).compiler_options(options).build()?;
    // Rusticl counts local memory twice, and then has no room for the bins of 64 f64 columns.
    for size in [1, 12, if is_llvmpipe(queue.device()) { 32 } else { 64 }] {
        let singles = ExactSum::<f32>::new(&queue)?.work_group_size(size);
        check_random(&queue, &singles, 12, 13);
        check_random(&queue, &ExactSum::<f64>::new(&queue)?.work_group_size(size), 12, 13);
        assert!(singles.run(&[1.0, f32::NAN])?.is_nan());
    }
    Ok(())
}

#[test]
fn host_data_streams_and_a_count_on_the_device_cuts_it() -> Result<()> {
    for queue in cramped_queues() {
        let mut cell = queue.zeros::<u64>(1)?;
        let plan = ExactSum::<f64>::new(&queue)?.up_to(&cell);
        for (case, (len, mut rng)) in cases(8, 16).enumerate() {
            let mut data = awkward::<f64>(&mut rng, len);
            let count = [len, rng.usize(..=len), rng.usize(..=len), 0][case % 4];
            data[count..].fill(f64::NAN);
            queue.fill(&mut cell, count as u64)?;
            assert_exact(plan.accumulate(&data)?, &data[..count], &queue);
            let on_device = Guarded::new(&queue, &mut rng, &data);
            assert_exact(plan.accumulate(on_device.view())?, &data[..count], &queue);
        }
        queue.fill(&mut cell, 30_001)?;
        assert_error(plan.run(vec![1.0; 30_000]), BadIndex, &["ExactSum", "larger than the input"]);
        assert_eq!(plan.run(vec![1.0; 50_000])?, 30_001.0);
    }
    Ok(())
}

#[test]
fn ties_and_overflow_round_to_even() {
    fn check<T: Real>() {
        let (one, two) = (T::one(), T::one() + T::one());
        let (step, least, max) = (T::epsilon(), T::with_bits(1), T::max_value());
        let last_step = max - T::with_bits(((T::highest_exponent() + 1) << T::fraction_bits()) - 2);
        let rows = [
            (vec![one, step / two], one),
            (vec![one, step / two, least], one + step),
            (vec![one + step, step / two], one + step * two),
            (vec![one + step, step / two, -least], one + step),
            (vec![two, -step / two], two),
            (vec![T::min_positive_value(), -least], T::min_positive_value() - least),
            (vec![max, last_step / two], T::infinity()),
            (vec![max, last_step / two, -least], max),
            (vec![max, max, least, -max, -max], least),
        ];
        let plan = ExactSum::new(&queue(Family::Cpu)).unwrap();
        for (data, expected) in rows {
            let negated: Vec<T> = data.iter().map(|&value| -value).collect();
            assert_same(&[reference::exact_sum(&data)], &[expected], &data);
            assert_same(&[plan.run(&data).unwrap()], &[expected], &data);
            assert_same(&[plan.run(&negated).unwrap()], &[-expected], &negated);
        }
    }
    check::<f32>();
    check::<f64>();
}

#[test]
fn zeros_infinities_and_nan_add_as_in_ieee_754() {
    fn check<T: Real>(queue: &Queue) {
        let plan = ExactSum::<T>::new(queue).unwrap();
        let skipping = plan.clone().skip_nan();
        let nan_next_to_infinity =
            T::with_bits((T::highest_exponent() + 1) << T::fraction_bits() | 1);
        let values = [T::zero(), T::with_bits(1), T::infinity(), T::nan(), nan_next_to_infinity];
        let values = values.into_iter().flat_map(|value| [value, -value]);
        let ieee = |data: &[T]| {
            let sum = data.iter().copied().reduce(|a, b| a + b).unwrap_or(T::zero());
            if sum.is_nan() { T::nan() } else { sum }
        };
        let mut rng = Rng::with_seed(1);
        for (a, b) in values.clone().flat_map(|a| values.clone().map(move |b| (a, b))) {
            let mut data = vec![a; [2, 9001][rng.usize(..2)]];
            let place = rng.usize(..data.len());
            data[place] = b;
            let (context, sum) = ((a, b, queue), plan.accumulate(&data).unwrap());
            assert_same(&[sum.round()], &[ieee(&data)], context);
            assert_eq!(sum, data.iter().copied().collect(), "{context:?}");
            let parts = [&data[..place], &data[place..]].map(|part| plan.accumulate(part).unwrap());
            assert_eq!(parts[0].merge(&parts[1]), sum, "{context:?}");
            let skipped = skipping.accumulate(&data).unwrap();
            data.retain(|value| !value.is_nan());
            assert_same(&[skipped.round()], &[ieee(&data)], context);
            assert_eq!(skipped, data.iter().copied().collect(), "{context:?}");
        }
        assert_eq!(plan.accumulate(Vec::new()).unwrap(), ExactAccumulator::default());
    }
    for queue in plain_queues() {
        check::<f32>(&queue);
        check::<f64>(&queue);
    }
}

/// One work-item gets more of the terms that fill a bin fastest than fit without carries.
#[test]
fn bins_do_not_overflow_on_long_runs() -> Result<()> {
    fn check<T: Real>(queue: &Queue, len: usize, exponents: [u64; 2]) -> Result<()> {
        let plan = ExactSum::<T>::new(queue)?;
        let mut data = queue.zeros(len)?;
        let [middle, top] = exponents.map(|e| T::with_bits(((e + 1) << T::fraction_bits()) - 1));
        for value in [middle, -top] {
            queue.fill(&mut data, value)?;
            let sum = plan.accumulate(&data)?;
            assert_eq!(BigInt::from_signed_bytes_le(&bytes_of(&sum)[8..]), big_sum(&[value]) * len);
        }
        Ok(())
    }
    // The shortest tile that the `cpu` family does not sum in vectors first.
    let shape = TileShape { group: 1, rows: 9, pack: 16, block_tiles: 1 << 20, groups_per_unit: 1 };
    let queue = builder(Family::Cpu).tile_shape(shape).build()?;
    check::<f32>(&queue, (1 << 24) + 999, [128, 254])?;
    check::<f64>(&queue, 1 << 16, [1040, 2046])?;
    for queue in plain_queues() {
        check::<f64>(&queue, 1 << 23, [1040, 2046])?;
    }
    Ok(())
}

fn check_ones_and_a_half(len: usize) -> Result<()> {
    let queue = queue_with_room_for(4 * len);
    let mut data = queue.zeros(len)?;
    queue.fill(&mut data, 1f32)?;
    queue.fill(data.slice_mut(len - 1..)?, 0.5)?;
    assert_eq!(ExactSum::new(&queue)?.accumulate(&data)?.round::<f64>(), len as f64 - 0.5);
    Ok(())
}

#[test]
fn lengths_pass_24_bits() -> Result<()> {
    check_ones_and_a_half((1 << 24) + 5)
}

#[test]
#[ignore = "needs a buffer of more than 16 GiB"]
fn lengths_pass_32_bits() -> Result<()> {
    check_ones_and_a_half((1 << 32) + 5)
}

#[test]
fn accumulators_merge_to_the_same_bytes_however_the_data_is_split() {
    for (len, mut rng) in cases(300, 7) {
        let mut data = awkward::<f64>(&mut rng, len);
        rng.shuffle(&mut data);
        let parts = data.chunks(rng.usize(1..9)).map(|part| part.iter().copied().collect());
        let merged = parts.rev().fold(ExactAccumulator::default(), |sum, part| sum.merge(&part));
        assert_exact(merged, &data, "merged");
    }
}

#[test]
fn the_accumulator_s_layout_is_fixed() {
    let bytes = |data: &[f32]| bytes_of(&ExactAccumulator::from_iter(data.to_vec())).to_vec();
    let kinds: [(&[f32], u8); 6] = [
        (&[], 0),
        (&[-0.0], 1),
        (&[1.0, -1.0], 3),
        (&[1.0, f32::INFINITY], 7),
        (&[f32::NEG_INFINITY], 11),
        (&[f32::NAN], 15),
    ];
    for (data, kind) in kinds {
        assert_eq!(bytes(data), [&[kind][..], &[0; 279]].concat());
    }
    assert_eq!(bytes(&[-1.5]), [&[3][..], &[0; 141], &[0xfa], &[0xff; 137]].concat());
}

#[test]
fn any_bytes_merge_and_round_without_a_panic() {
    for (_, mut rng) in cases(2000, 0) {
        let mut any = || {
            let mut bytes = any_bits::<u8>(&mut rng, 280);
            bytes[rng.usize(..140)..rng.usize(140..=280)].fill([0, 0xff][rng.usize(..2)]);
            bytes[0] &= [3, 0xff][rng.usize(..2)];
            pod_read_unaligned::<ExactAccumulator>(&bytes)
        };
        let (a, b) = (any(), any());
        assert_same(&[a.merge(&b).round::<f64>()], &[b.merge(&a).round()], (a, b));
        assert_eq!(a.round::<f32>().is_sign_negative(), a.round::<f64>().is_sign_negative());
    }
    let most_negative: ExactAccumulator = pod_read_unaligned(&[&[0; 279][..], &[0x80]].concat());
    assert_eq!(most_negative.round::<f64>(), f64::NEG_INFINITY);
}
