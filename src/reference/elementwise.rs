use crate::reference::running_sum::RunningSum;
use crate::types::checks::counts::checked_total;
use crate::types::checks::matrix::height_of;
use crate::types::element::sealed::{Ordered, Widen};
use crate::types::element::{Addable, IndexType, Integer, Number, Summable};
use crate::types::error::{Error, Result, check_len};

/// The twin of [`Map`](crate::Map). `function` takes an element and its index; for several inputs,
/// zip them.
pub fn map<T, U>(input: impl IntoIterator<Item = T>, function: impl Fn(T, usize) -> U) -> Vec<U> {
    input.into_iter().zip(0..).map(|(x, i)| function(x, i)).collect()
}

/// The twin of [`VecAdd`](crate::VecAdd).
pub fn vec_add<T: Addable>(a: &[T], b: &[T]) -> Result<Vec<T>> {
    check_len("reference::vec_add", "b", a.len(), b.len())?;
    Ok(a.iter().zip(b).map(|(a, b)| a.add_lanes(*b)).collect())
}

/// The twin of [`Reduce::dot`](crate::Reduce::dot).
pub fn dot<T: Summable<Sum: Number>>(x: &[T], y: &[T]) -> Result<T::Sum> {
    check_len("reference::dot", "y", x.len(), y.len())?;
    let mut sum = RunningSum::new();
    for (&x, &y) in x.iter().zip(y) {
        sum.add(T::Sum::widen(x).times(T::Sum::widen(y)));
    }
    Ok(sum.value())
}

/// The twin of [`Gather`](crate::Gather).
pub fn gather<T: Copy, I: IndexType>(values: &[T], indices: &[I]) -> Result<Vec<T>> {
    indices.iter().map(|&index| Ok(values[checked(index, values.len())?])).collect()
}

/// The twin of [`Scatter`](crate::Scatter). Here, the last of several values for one index wins.
pub fn scatter<T: Copy, I: IndexType>(values: &[T], indices: &[I], output: &mut [T]) -> Result<()> {
    check_len("reference::scatter", "indices", values.len(), indices.len())?;
    for (&value, &index) in values.iter().zip(indices) {
        output[checked(index, output.len())?] = value;
    }
    Ok(())
}

/// The twin of [`Transpose`](crate::Transpose).
pub fn transpose<T: Copy>(input: &[T], width: usize) -> Result<Vec<T>> {
    let height = height_of("reference::transpose", input.len(), width)?;
    Ok((0..input.len()).map(|at| input[at % height * width + at / height]).collect())
}

/// The twin of [`Expand`](crate::Expand).
pub fn expand<T: Copy, C: Integer>(values: &[T], counts: &[C]) -> Result<Vec<T>> {
    check_len("reference::expand", "counts", values.len(), counts.len())?;
    let counts = counts.iter().map(|count| count.to_u64().unwrap_or(u64::MAX));
    checked_total("reference::expand", counts.clone().fold(0, u64::saturating_add))?;
    Ok(values
        .iter()
        .zip(counts)
        .flat_map(|(&value, count)| (0..count).map(move |_| value))
        .collect())
}

fn checked<I: IndexType>(index: I, len: usize) -> Result<usize> {
    (index.to_usize().filter(|&index| index < len))
        .ok_or_else(|| Error::OutOfRange { wanted: format!("index {index:?}"), len })
}
