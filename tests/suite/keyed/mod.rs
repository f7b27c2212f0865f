//! Groups and joins by keys in any order.

mod arrays;
mod groups;
mod joins;
mod scratch;
mod totals;

use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// Keys that take each way through the code, cut to `K`'s size.
fn key_sets<K: Number>(len: usize) -> Vec<(&'static str, Vec<K>)> {
    let mut rng = Rng::with_seed(len as u64);
    let sparse = Vec::from_iter((0..100).map(|_| rng.u64(..)));
    let ends =
        [0, 1, u64::MAX, 1 << (8 * size_of::<K>() - 1), u64::MAX >> (65 - 8 * size_of::<K>())];
    let mut word = |set: &str, row: u64| match set {
        "one" => 7,
        "dense" => 1000 + rng.u64(..100),
        "dense, with one stray" => {
            if row == len as u64 / 3 + 1 {
                3
            } else {
                200 + rng.u64(..40)
            }
        }
        "sparse" => sparse[rng.usize(..100)],
        "ends" => ends[rng.usize(..5)],
        "multiples" => rng.u64(..90) << (4 * size_of::<K>()),
        "sorted" => row / 9,
        "skewed" => (len as f64).powf(rng.f64()) as u64,
        _ => rng.u64(..),
    };
    let sets = [
        "one",
        "dense",
        "dense, with one stray",
        "sparse",
        "ends",
        "multiples",
        "sorted",
        "skewed",
        "different",
    ];
    let key = |word: u64| bytemuck::pod_read_unaligned(&word.to_le_bytes()[..size_of::<K>()]);
    sets.map(|set| (set, Vec::from_iter((0..len as u64).map(|row| key(word(set, row)))))).into()
}

/// What `call` writes to the front of an output with `room`.
fn front<T: Element>(room: usize, call: impl FnOnce(&mut [T]) -> Result<usize>) -> Result<Vec<T>> {
    let mut output = vec![T::zeroed(); room];
    call(&mut output).map(|len| output[..len].to_vec())
}

fn as_u32(indices: impl IntoIterator<Item = usize>) -> Vec<u32> {
    indices.into_iter().map(|index| index as u32).collect()
}

fn at<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}
