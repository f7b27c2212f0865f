use std::ops::RangeInclusive;

use num_traits::float::FloatCore;

use crate::{Error, Integer, Number, Result};

const MAX_BINS: usize = 1 << 24;

/// The twin of [`Histogram::even`](crate::Histogram::even): the bin of each value, if it has one.
pub fn even_bins<T: Number>(
    data: &[T],
    bins: usize,
    range: RangeInclusive<T>,
) -> Result<Vec<Option<usize>>> {
    check_even_bins(bins, &range)?;
    let bin_of = |value: T| {
        let (mut bin, mut end) = (0, bins);
        while bin + 1 < end {
            let middle = bin.midpoint(end);
            *if reaches_edge(value, middle, bins, &range) { &mut bin } else { &mut end } = middle;
        }
        bin
    };
    Ok(data.iter().map(|value| range.contains(value).then(|| bin_of(*value))).collect())
}

/// The twin of [`Histogram::edges`](crate::Histogram::edges): the bin of each value, if it has one.
pub fn bins_between<T: Number>(data: &[T], edges: &[T]) -> Result<Vec<Option<usize>>> {
    check_edges(edges)?;
    let bins = edges.len() - 1;
    let bin_of = |value: &T| edges[1..bins].partition_point(|edge| edge <= value);
    let range = edges[0]..=edges[bins];
    Ok(data.iter().map(|value| range.contains(value).then(|| bin_of(value))).collect())
}

/// The twin of [`Histogram::by_value`](crate::Histogram::by_value): the bin of each value, if it
/// has one.
pub fn bins_by_value<T: Integer>(
    data: &[T],
    range: RangeInclusive<T>,
) -> Result<Vec<Option<usize>>> {
    count_values(&range)?;
    let bin_of = |value: &T| (value.to_order_key() - range.start().to_order_key()) as usize;
    Ok(data.iter().map(|value| range.contains(value).then(|| bin_of(value))).collect())
}

/// The twin of [`Histogram::run`](crate::Histogram::run), given the bin of each value and a weight
/// of 1 for each, and of `run_weighted`. Bins from `bins` on are ignored.
pub fn histogram<S: Integer>(
    bin_of_each: &[Option<usize>],
    weights: impl IntoIterator<Item = S>,
    bins: usize,
) -> Vec<S> {
    let mut sums = vec![S::zero(); bins];
    for (bin, weight) in bin_of_each.iter().zip(weights) {
        if let Some(sum) = bin.and_then(|bin| sums.get_mut(bin)) {
            *sum = sum.add_lanes(weight);
        }
    }
    sums
}

/// Whether `value × bins >= low × (bins - edge) + high × edge`, exactly, for finite numbers.
pub(crate) fn reaches_edge<T: Number>(
    value: T,
    edge: usize,
    bins: usize,
    range: &RangeInclusive<T>,
) -> bool {
    let (edge, bins) = (edge as i128, bins as i128);
    let mut terms = [(value, bins), (*range.start(), edge - bins), (*range.end(), -edge)]
        .map(|(number, factor)| (exponent_and_digits(number), factor));
    terms.sort_unstable_by_key(|((exponent, _), _)| *exponent);
    // Each shift rounds down, which never changes whether the whole sum is negative.
    let (mut sum, mut unit) = (0, terms[0].0.0);
    for ((exponent, digits), factor) in terms {
        sum = (sum >> (exponent - unit).min(127)) + digits * factor;
        unit = exponent;
    }
    sum >= 0
}

/// The number is `digits × 2^exponent`.
fn exponent_and_digits<T: Number>(number: T) -> (i16, i128) {
    if !T::IS_FLOAT {
        return (0, i128::from(number.to_order_key()) - i128::from(T::zero().to_order_key()));
    }
    let (digits, exponent, sign) = FloatCore::integer_decode(number.as_());
    (exponent, i128::from(sign) * i128::from(digits))
}

fn invalid<R>(problem: String) -> Result<R> {
    Err(Error::InvalidArgument(format!("Histogram: {problem}")))
}

fn check_bins(bins: u128) -> Result<usize> {
    match usize::try_from(bins) {
        Ok(bins @ 1..=MAX_BINS) => Ok(bins),
        _ => invalid(format!("{bins} bins were asked for, but there must be 1 to {MAX_BINS}")),
    }
}

fn check_range<T: Number>(range: &RangeInclusive<T>) -> Result<()> {
    if !(range.start().as_().is_finite() && range.end().as_().is_finite()) {
        return invalid(format!("both ends of the range {range:?} must be finite"));
    }
    if range.is_empty() {
        return invalid(format!("the range {range:?} is empty; give its lower end first"));
    }
    Ok(())
}

pub(crate) fn check_even_bins<T: Number>(bins: usize, range: &RangeInclusive<T>) -> Result<()> {
    check_bins(bins as u128).and_then(|_| check_range(range))
}

/// The number of integers in `range`, if each can have a bin.
pub(crate) fn count_values<T: Integer>(range: &RangeInclusive<T>) -> Result<usize> {
    check_range(range)?;
    check_bins(u128::from(range.end().to_order_key() - range.start().to_order_key()) + 1)
}

pub(crate) fn check_edges<T: Number>(edges: &[T]) -> Result<()> {
    if !(2..=MAX_BINS + 1).contains(&edges.len()) {
        let (len, most) = (edges.len(), MAX_BINS + 1);
        return invalid(format!("there must be 2 to {most} edges, not {len}"));
    }
    if let Some(index) = edges.iter().position(T::is_not_a_number) {
        return invalid(format!("`edges[{index}]` is NaN"));
    }
    match (1..edges.len()).find(|&index| edges[index] < edges[index - 1]) {
        None => Ok(()),
        Some(index) => invalid(format!(
            "edges must not decrease, but `edges[{index}]` is {:?} after {:?}",
            edges[index],
            edges[index - 1]
        )),
    }
}
