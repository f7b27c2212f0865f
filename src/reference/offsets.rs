//! What makes a list of offsets valid.

use std::ops::Range;

use crate::{Error, IndexType, Result};

/// How many segments lie between `offsets` offsets.
pub(crate) fn segment_count(call: &str, offsets: usize) -> Result<usize> {
    offsets.checked_sub(1).ok_or_else(|| {
        Error::InvalidArgument(format!(
            "{call}: `offsets` is empty, but n segments need n + 1 offsets; for none, pass [0]"
        ))
    })
}

/// The range of each segment in an input of `len` elements, once all offsets are checked.
pub(crate) fn segments<'a, I: IndexType>(
    call: &str,
    offsets: &'a [I],
    len: usize,
) -> Result<impl Iterator<Item = Range<usize>> + use<'a, I>> {
    segment_count(call, offsets.len())?;
    let index = |offset: I| offset.to_usize().unwrap_or(usize::MAX);
    let mut previous = I::zero();
    for (position, &offset) in offsets.iter().enumerate() {
        let problem = if index(offset) > len {
            format!("past the end of the input, whose length is {len}")
        } else if offset < previous {
            format!("less than the {previous:?} before it; offsets must not decrease")
        } else {
            previous = offset;
            continue;
        };
        return Err(Error::InvalidArgument(format!(
            "{call}: `offsets[{position}]` is {offset:?}, which is {problem}"
        )));
    }
    Ok(offsets.windows(2).map(move |ends| index(ends[0])..index(ends[1])))
}
