//! The twins of the calls that end in `_each`. Each takes the twin of the work on one group.

use crate::types::error::{Error, Result};

/// The twin of [`Groups`](crate::Groups).
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Layout {
    /// Of this width.
    Rows(usize),
    /// Of a matrix of this width.
    Columns(usize),
    /// Between these offsets.
    Segments(Vec<usize>),
    /// Of this length.
    Windows(usize),
}

impl Layout {
    fn fits(&self, len: usize) -> bool {
        match self {
            Self::Rows(width) | Self::Columns(width) => len.checked_rem(*width) == Some(0),
            Self::Segments(ends) => ends.is_sorted() && ends.last().is_some_and(|&end| end <= len),
            Self::Windows(window) => *window > 0,
        }
    }
}

/// For the calls with one result for each group, which `reduce` gives.
///
/// ```
/// # use clprims::reference::*;
/// assert_eq!(reduce_each(&[1u8, 2, 3, 4], &Layout::Columns(2), sum)?, [4, 6]);
/// assert_eq!(reduce_each(&[1u8, 2, 3, 4], &Layout::Windows(3), max)?, [3, 4]);
/// # Ok::<(), clprims::Error>(())
/// ```
pub fn reduce_each<T: Copy, A>(
    input: &[T],
    layout: &Layout,
    reduce: impl Fn(&[T]) -> A,
) -> Result<Vec<A>> {
    if !layout.fits(input.len()) {
        let problem = format!("reference: {layout:?} does not fit {} elements", input.len());
        return Err(Error::InvalidArgument(problem));
    }
    let column = |first, width| Vec::from_iter(input.iter().skip(first).step_by(width).copied());
    Ok(match *layout {
        Layout::Rows(width) => input.chunks(width).map(reduce).collect(),
        Layout::Columns(width) => (0..width).map(|first| reduce(&column(first, width))).collect(),
        Layout::Segments(ref ends) => {
            ends.windows(2).map(|at| reduce(&input[at[0]..at[1]])).collect()
        }
        Layout::Windows(len) => input.windows(len).map(reduce).collect(),
    })
}

/// For scans, sorts and top-k, where `list` gives one group's results. Those of columns form a
/// row-major matrix, and other groups' follow one another.
pub fn list_each<T: Copy, A: Copy>(
    input: &[T],
    layout: &Layout,
    list: impl Fn(&[T]) -> Vec<A>,
) -> Result<Vec<A>> {
    let lists = reduce_each(input, layout, list)?;
    let row = |rank: usize| lists.iter().filter_map(move |column| column.get(rank).copied());
    Ok(match layout {
        Layout::Columns(_) => (0..lists[0].len()).flat_map(row).collect(),
        _ => lists.concat(),
    })
}
