use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::{Error, Number, Result};

/// What a quantile is when its rank, `fraction × (n - 1)`, falls between two elements. The names
/// and meanings are NumPy's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum QuantileMethod {
    /// The point on the line between them. Between a finite value and infinity lies infinity.
    #[default]
    Linear,
    /// The lower one.
    Lower,
    /// The higher one.
    Higher,
    /// The nearer one; half-way, the one whose rank is even.
    Nearest,
    /// Their mean.
    Midpoint,
}

impl QuantileMethod {
    /// The quantile at `rank`, given the elements on either side of it.
    pub(crate) fn between(self, low: f64, high: f64, rank: f64) -> f64 {
        let weight = match self {
            _ if low.to_bits() == high.to_bits() => return low,
            Self::Lower => return low,
            Self::Higher => return high,
            Self::Nearest => return if rank.round_ties_even() < rank { low } else { high },
            Self::Linear => rank.fract(),
            Self::Midpoint => 0.5,
        };
        let gap = high - low;
        if low.is_infinite() || high.is_infinite() {
            low + high
        } else if gap.is_infinite() {
            low * (1.0 - weight) + high * weight
        } else if weight < 0.5 {
            low + gap * weight
        } else {
            high - gap * (1.0 - weight)
        }
    }
}

/// The twin of [`Quantiles::run`](crate::Quantiles::run).
pub fn quantiles<T: Number>(
    data: &[T],
    fractions: &[f64],
    method: QuantileMethod,
) -> Result<Vec<f64>> {
    check_fractions("reference::quantiles", fractions)?;
    check_not_empty("reference::quantiles", data.len())?;
    let mut element_at = selector(data);
    let quantile = |fraction: &f64| {
        let rank = fraction * (data.len() - 1) as f64;
        let [low, high] = [rank.floor(), rank.ceil()].map(|index| element_at(index as usize).as_());
        method.between(low, high, rank)
    };
    Ok(fractions.iter().map(quantile).collect())
}

/// The twin of [`Quantiles::nth`](crate::Quantiles::nth).
pub fn nth<T: Number>(data: &[T], ranks: &[usize]) -> Result<Vec<T>> {
    check_ranks("reference::nth", ranks, data.len())?;
    check_not_empty("reference::nth", data.len())?;
    Ok(ranks.iter().copied().map(selector(data)).collect())
}

/// The twin of [`TopK::largest`](crate::TopK::largest): the values, and their indices.
pub fn largest<T: Number>(data: &[T], k: usize) -> Result<(Vec<T>, Vec<usize>)> {
    first_by("reference::largest", data, k, |value| Reverse(value.to_order_key()))
}

/// The twin of [`TopK::smallest`](crate::TopK::smallest): the values, and their indices.
pub fn smallest<T: Number>(data: &[T], k: usize) -> Result<(Vec<T>, Vec<usize>)> {
    first_by("reference::smallest", data, k, T::to_order_key)
}

fn first_by<T: Number, K: Ord>(
    call: &str,
    data: &[T],
    k: usize,
    key: impl Fn(T) -> K,
) -> Result<(Vec<T>, Vec<usize>)> {
    check_k(call, k, data.len())?;
    let mut best = BinaryHeap::new();
    for (index, &value) in data.iter().enumerate() {
        let entry = (key(value), index);
        if best.len() < k {
            best.push(entry);
        } else if let Some(mut worst) = best.peek_mut().filter(|worst| entry < **worst) {
            *worst = entry;
        }
    }
    Ok(best.into_sorted_vec().into_iter().map(|(_, index)| (data[index], index)).unzip())
}

/// Gives the element of any rank, or a NaN if the data has one.
fn selector<T: Number>(data: &[T]) -> impl FnMut(usize) -> T {
    let (nan, mut data) = (data.iter().copied().find(T::is_not_a_number), data.to_vec());
    move |rank| nan.unwrap_or(*data.select_nth_unstable_by_key(rank, |x| x.to_order_key()).1)
}

fn refuse(call: &str, problem: Option<String>) -> Result<()> {
    problem.map_or(Ok(()), |problem| Err(Error::InvalidArgument(format!("{call}: {problem}"))))
}

pub(crate) fn check_fractions(call: &str, fractions: &[f64]) -> Result<()> {
    let outside = fractions.iter().find(|fraction| !(0.0..=1.0).contains(*fraction));
    refuse(call, outside.map(|bad| format!("a quantile must be from 0 to 1, but one is {bad}")))
}

pub(crate) fn check_not_empty(call: &str, count: usize) -> Result<()> {
    let problem = "the input is empty or all of it is skipped; at least one element is needed";
    refuse(call, (count == 0).then(|| problem.into()))
}

pub(crate) fn check_ranks(call: &str, ranks: &[usize], count: usize) -> Result<()> {
    let outside = ranks.iter().find(|&&rank| rank >= count);
    refuse(call, outside.map(|bad| format!("rank {bad} is out of range for {count} elements")))
}

pub(crate) fn check_k(call: &str, k: usize, len: usize) -> Result<()> {
    let problem = || format!("{k} elements were asked for, but the input has only {len}");
    refuse(call, (k > len).then(problem))
}
