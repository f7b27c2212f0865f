//! The twins of `GroupBy` and `Join`. `is_less` orders the keys, which may be tuples.

use std::cmp::Ordering;

/// The twin of [`GroupBy`](crate::GroupBy): the rows of each group, in ascending order of key.
///
/// ```
/// # use clprims::reference::*;
/// assert_eq!(group_by(&[7u8, 2, 7], is_less), [vec![1], vec![0, 2]]);
/// ```
pub fn group_by<K>(keys: &[K], is_less: impl Fn(&K, &K) -> bool) -> Vec<Vec<usize>> {
    let compare = |&a: &usize, &b: &usize| order(&keys[a], &keys[b], &is_less);
    let mut rows = Vec::from_iter(0..keys.len());
    rows.sort_by(compare);
    rows.chunk_by(|a, b| compare(a, b).is_eq()).map(Vec::from).collect()
}

/// The twin of [`Join`](crate::Join): for each left row, the right rows that have its key.
pub fn join<K>(left: &[K], right: &[K], is_less: impl Fn(&K, &K) -> bool) -> Vec<Vec<usize>> {
    let groups = group_by(right, &is_less);
    let rows_of = |key| {
        let found = groups.binary_search_by(|rows| order(&right[rows[0]], key, &is_less));
        found.map_or(Vec::new(), |group| groups[group].clone())
    };
    left.iter().map(rows_of).collect()
}

fn order<K>(a: &K, b: &K, is_less: impl Fn(&K, &K) -> bool) -> Ordering {
    is_less(b, a).cmp(&is_less(a, b))
}
