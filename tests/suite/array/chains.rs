//! Each elementwise step, and random chains of steps, bit for bit.

use clprims::array::Array;
use clprims::*;
use fastrand::Rng;

use super::host::*;
use crate::support::*;

fn apply<T: Number>(a: &Array<T>, sign: char, b: impl array::Operand<T>) -> Array<T> {
    match sign {
        '+' => a + b,
        '-' => a - b,
        '*' => a * b,
        '/' => a / b,
        _ => a % b,
    }
}

fn cast_and_back<T: Host>(x: &Array<T>, through: usize) -> Array<T> {
    match through {
        0 => x.cast::<u8>().cast(),
        1 => x.cast::<i16>().cast(),
        2 => x.cast::<u32>().cast(),
        3 => x.cast::<i32>().cast(),
        4 => x.cast::<u64>().cast(),
        5 => x.cast::<i64>().cast(),
        6 => x.cast::<f32>().cast(),
        _ => x.cast::<f64>().cast(),
    }
}

/// Steps over every pair of corners. An index picks each element's step, so one program has them all.
struct Table<T> {
    pairs: Vec<(T, T)>,
    a: Array<T>,
    b: Array<T>,
    step: Array<u32>,
    found: Array<T>,
    expected: Vec<Vec<T>>,
}

impl<T: Host> Table<T> {
    const STEPS: usize = 24;

    fn new(queue: &Queue) -> Result<Self> {
        let values = [corners::<T>(), numbers(&mut Rng::with_seed(1), 30)].concat();
        let pairs =
            Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))));
        let (a, b): (Vec<T>, Vec<T>) = pairs.repeat(Self::STEPS).into_iter().unzip();
        let (step, a, b) =
            (queue.range(a.len()) / pairs.len() as u32, queue.array(a)?, queue.array(b)?);
        Ok(Self { pairs, found: a.clone(), a, b, step, expected: Vec::new() })
    }

    fn add(&mut self, step: impl Fn(&Array<T>, &Array<T>) -> Array<T>, host: impl Fn(T, T) -> T) {
        let is_chosen = self.step.eq(self.expected.len() as u32);
        self.found = is_chosen.select(step(&self.a, &self.b), &self.found);
        self.expected.push(self.pairs.iter().map(|&(a, b)| host(a, b)).collect());
    }

    fn results(&self) -> Result<impl Iterator<Item = (usize, Vec<T>, &Vec<T>)>> {
        let found =
            Vec::from_iter(self.found.to_vec()?.chunks(self.pairs.len()).map(<[T]>::to_vec));
        assert!(self.expected.len() <= Self::STEPS);
        Ok(found.into_iter().zip(&self.expected).enumerate().map(|(n, (a, b))| (n, a, b)))
    }

    fn check(&self) -> Result<()> {
        let results = self.results()?;
        results.for_each(|(n, found, expected)| {
            assert_same_numbers(&found, expected, (T::CL_NAME, n))
        });
        Ok(())
    }
}

fn check_arithmetic<T: Host>(queues: &mut impl Iterator<Item = Queue>) {
    let mut table = Table::<T>::new(&queues.next().unwrap()).unwrap();
    let (zero, one) = (T::zero(), T::one());
    for sign in "+-*/%".chars() {
        let is_defined = |b: &Array<T>| b.ne(zero) | (is_float::<T>() || !"/%".contains(sign));
        let step = |a: &_, b: &_| is_defined(b).select(apply(a, sign, b), one);
        table.add(step, |a, b| a.apply(sign, b).unwrap_or(one));
    }
    table.add(|a, _| -a, |a, _| a.negated());
    table.add(|a, _| a.abs(), |a, _| a.magnitude());
    table.add(|a, b| a.minimum(b), |a, b| extreme(a, b, false));
    table.add(|a, b| a.maximum(b), |a, b| extreme(a, b, true));
    table.add(
        |a, _| a.clamp(zero, one),
        |a, _| {
            if a < zero {
                zero
            } else if a > one {
                one
            } else {
                a
            }
        },
    );
    table
        .add(|a, b| (a.lt(b) ^ a.ne(b)).cast(), |a, b| if (a < b) ^ (a != b) { one } else { zero });
    for through in 0..7 + usize::from(has_fp64()) {
        table.add(|a, _| cast_and_back(a, through), |a, _| a.cast_and_back(through));
    }
    table.check().unwrap();
}

#[test]
fn arithmetic_and_casts_are_rusts_for_every_type() {
    for_each_number!(check_arithmetic(&mut FAMILIES.into_iter().cycle().map(queue)));
}

macro_rules! float_functions {
    ($(#[$needs:meta])? $test:ident, $type:ty, $family:expr) => {
        #[test]
        $(#[$needs])?
        fn $test() -> Result<()> {
            require(size_of::<$type>() == 4 || has_fp64(), "fp64");
            macro_rules! add {
                ($table:ident, $name:ident) => {
                    $table.add(|a, _| a.$name(), |a, _| a.$name())
                };
            }
            let mut exact = Table::<$type>::new(&queue($family))?;
            add!(exact, sqrt);
            add!(exact, floor);
            add!(exact, ceil);
            add!(exact, round);
            add!(exact, round_ties_even);
            add!(exact, fract);
            add!(exact, recip);
            add!(exact, signum);
            exact.add(|a, b| a.mul_add(b, a), |a, b| a.mul_add(b, a));
            exact.add(|a, b| a * b + a, |a, b| a * b + a);
            exact.add(|a, b| a.is_finite().select(a, b), |a, b| if a.is_finite() { a } else { b });
            exact.check()?;

            let mut close = Table::<$type>::new(&queue($family))?;
            add!(close, exp);
            add!(close, exp_m1);
            add!(close, ln);
            add!(close, ln_1p);
            add!(close, tanh);
            close.add(|a, b| a.powf(b), |a, b| a.powf(b));
            close.add(|a, _| a.powi(-3), |a, _| a.powf(-3.0));
            for (step, found, expected) in close.results()? {
                for (&a, &b) in found.iter().zip(expected) {
                    let bound = 17.0 * <$type>::EPSILON * b.abs() + <$type>::MIN_POSITIVE;
                    let agree = a == b
                        || a.is_nan() && b.is_nan()
                        || b.is_finite() && (a - b).abs() <= bound;
                    assert!(agree, "{a} is not {b} in step {step}");
                }
            }
            Ok(())
        }
    };
}

float_functions!(functions_of_f32_are_rusts, f32, Family::Cpu);
float_functions!(functions_of_f32_are_rusts_on_gpus, f32, Family::Nvidia);
float_functions!(
    #[ignore = "needs fp64"]
    functions_of_f64_are_rusts,
    f64,
    Family::Nvidia
);

#[test]
fn exp_is_within_opencls_three_units_over_its_whole_range() -> Result<()> {
    let data = Vec::from_iter((0..=u32::MAX).step_by(4099).map(f32::from_bits));
    let queue = Queue::best()?;
    let floor = if queue.device().info().f32_subnormals { 0.0 } else { f32::MIN_POSITIVE };
    for (x, found) in data.iter().zip(queue.array(&data)?.exp().to_vec()?) {
        let expected = f64::from(*x).exp() as f32;
        let is_close =
            found.to_bits().abs_diff(expected.to_bits()) <= 3 || found.max(expected) < floor;
        assert!(if x.is_nan() { found.is_nan() } else { is_close }, "exp({x}) is not {found}");
    }
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn a_half_is_rounded_at_every_step() -> Result<()> {
    use half::f16;
    let data = Vec::from_iter((0..3000).map(|i| f16::from_f32(i as f32 / 7.0 - 99.0)));
    let (x, c) = (Queue::best()?.array(&data)?, f16::from_f32(0.3));
    let expected = Vec::from_iter(data.iter().map(|&x| ((c * x + x) / c).max(-x)));
    assert_same(&((c * &x + &x) / c).maximum(-&x).to_vec()?, &expected, ());
    let middle = x.slice(..3);
    assert_eq!([middle.mean().get()?, middle.median().get()?], [data[1]; 2]);
    Ok(())
}

/// An array beside its elements on the host, of which those that failed are `None`.
struct Chain<T> {
    array: Array<T>,
    host: Vec<Option<T>>,
    /// Whether a step that is not fused has met such an element.
    has_failed: bool,
}

impl<T: Host> Chain<T> {
    fn map(&mut self, array: Array<T>, host: impl Fn(usize, T) -> Option<T>) {
        self.array = array;
        self.host = self.host.iter().enumerate().map(|(i, value)| host(i, (*value)?)).collect();
    }

    fn checked(&mut self) -> Vec<T> {
        self.has_failed |= self.host.contains(&None);
        self.host.iter().map(|value| value.unwrap_or(T::zero())).collect()
    }

    fn extend(&mut self, rng: &mut Rng) -> Result<()> {
        let (x, len) = (self.array.clone(), self.host.len());
        let (queue, sign) = (x.queue(), rng.choice(['+', '-', '*', '/', '%']).unwrap());
        let (scalar, data) = (mixed::<T>(rng, 1)[0], mixed::<T>(rng, len));
        let other = queue.array(&data)?;
        match rng.u8(..15) {
            0 | 1 => self.map(apply(&x, sign, scalar), |_, a| a.apply(sign, scalar)),
            2 | 3 => self.map(apply(&other, sign, &x), |i, a| data[i].apply(sign, a)),
            4 => self.map(apply(&x, sign, x.abs()), |_, a| a.apply(sign, a.magnitude())),
            5 => {
                let through = rng.usize(..7 + usize::from(has_fp64()));
                self.map(cast_and_back(&x, through), |_, a| Some(a.cast_and_back(through)));
            }
            6 => {
                self.array = other.gt(scalar).select(&x, &other);
                let chosen = |(i, &a): (usize, _)| if data[i] > scalar { a } else { Some(data[i]) };
                self.host = self.host.iter().enumerate().map(chosen).collect();
            }
            7 => {
                self.checked();
                self.array = x.filter(x.ne(T::zero()) & !x.gt(scalar));
                self.host.retain(|a| {
                    *a != Some(T::zero())
                        && a.is_none_or(|a| {
                            a.partial_cmp(&scalar).is_none_or(|order| order.is_le())
                        })
                });
            }
            8 => {
                let mask =
                    Vec::from_iter((0..len).map(|i| self.host[i].is_some() && rng.u8(..4) > 0));
                self.array = x.filter(queue.array(&mask)?);
                self.host = (0..len).filter(|&i| mask[i]).map(|i| self.host[i]).collect();
            }
            9 => {
                let range = rng.usize(..=len / 4)..rng.usize(len / 2..=len);
                (self.array, self.host) = (x.slice(range.clone()), self.host[range].into());
            }
            10 => {
                let mut indices = Vec::from_iter((0..len).map(|_| rng.i32(0..len as i32)));
                indices
                    .extend((rng.u8(..4) == 0).then(|| if rng.bool() { -1 } else { len as i32 }));
                self.array = x.take(queue.array(&indices)?);
                self.host = indices.iter().map(|&i| *self.host.get(i as usize)?).collect();
            }
            11 => {
                self.array = other.concat(&x).reverse();
                self.host = data.iter().map(|&a| Some(a)).chain(self.host.clone()).rev().collect();
            }
            12 => {
                self.array = x.diff();
                self.host =
                    self.host.windows(2).map(|pair| pair[1]?.apply('-', pair[0]?)).collect();
            }
            13 if len > 0 => {
                let least = self.checked().into_iter().reduce(|a, b| extreme(a, b, false)).unwrap();
                self.map(x.maximum(x.min()), |_, a| Some(extreme(a, least, true)));
            }
            _ => self.map(x.minimum(-&other), |i, a| Some(extreme(a, data[i].negated(), false))),
        }
        Ok(())
    }
}

fn check_chain<T: Host>(queues: &[Queue], seeds: &mut impl Iterator<Item = (usize, Rng)>) {
    let (len, mut rng) = seeds.next().unwrap();
    let (seed, queue, data) =
        (rng.get_seed(), &queues[rng.usize(..queues.len())], mixed::<T>(&mut rng, len));
    let (array, host) = (queue.array(&data).unwrap(), data.into_iter().map(Some).collect());
    let mut chain = Chain { array, host, has_failed: false };
    (0..rng.usize(3..10)).try_for_each(|_| chain.extend(&mut rng)).unwrap();
    let context = (seed, queue, chain.array.explain());
    match (chain.checked(), chain.array.to_vec()) {
        (expected, Ok(found)) if !chain.has_failed => {
            assert_same_numbers(&found, &expected, context)
        }
        (_, Err(error)) if chain.has_failed => {
            assert!(error.to_string().contains(file!()), "{error}")
        }
        (_, found) => panic!("{:?}: {context:?}", found.map(|found| found.len())),
    }
}

/// `CLPRIMS_CHAINS` gives the number for each type.
#[test]
fn random_chains_match_plain_rust() {
    let rounds = std::env::var("CLPRIMS_CHAINS").map_or(2, |rounds| rounds.parse().unwrap());
    let queues =
        Vec::from_iter(queues().chain(FAMILIES.map(|family| tiny(family).build().unwrap())));
    let mut seeds = cases(10 * rounds, 15);
    for _ in 0..rounds {
        for_each_number!(check_chain(&queues, &mut seeds));
    }
}
