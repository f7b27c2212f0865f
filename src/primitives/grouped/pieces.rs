//! Cutting rows or segments into pieces, to bound the scratch of a sort.

use std::ops::Range;

use crate::plan::programs::Programs;
use crate::primitives::grouped::cohort::Cohort;
use crate::primitives::grouped::survey;
use crate::runtime::memory::region::Region;
use crate::types::error::Result;

/// Neighbouring groups by their numbers, and their elements, of which there are some.
pub struct Piece {
    pub groups: Range<usize>,
    pub elements: Range<usize>,
}

/// Each piece has at most `most` elements, or is one row.
pub fn of_rows(count: usize, len: usize, most: usize) -> Vec<Piece> {
    let each = (most / len).max(1);
    let piece = |first: usize| {
        let end = count.min(first + each);
        Piece { groups: first..end, elements: first * len..end * len }
    };
    (0..count).step_by(each).map(piece).collect()
}

/// The same for the segments that cover `elements`. Waits, unless there is only one piece.
pub fn of_segments(
    plan: &Programs,
    offsets: &Region,
    elements: Range<usize>,
    most: usize,
) -> Result<Vec<Piece>> {
    let mut cuts = vec![[0, elements.start as u64]];
    if elements.len() <= most {
        cuts.push([offsets.len as u64 - 1, elements.end as u64]);
    } else {
        // Any two neighbours together have more than `most`.
        let room = 2 * elements.len().div_ceil(most) + 1;
        let (queue, programs) = (plan.queue(), survey::programs(plan));
        let ends = queue.scratch(room, size_of::<[u64; 2]>())?;
        programs.kernels()?.launch("segments_cut", 1, |launch| {
            Cohort::of_segments(offsets, most).bind(launch).count(room).pointer(&*ends)
        })?;
        cuts.extend(queue.view::<[u64; 2]>(&ends).to_vec()?);
    }
    let piece = |ends: &[[u64; 2]]| {
        let [groups, elements] = [0, 1].map(|at| ends[0][at] as usize..ends[1][at] as usize);
        Piece { groups, elements }
    };
    Ok(cuts.windows(2).map(piece).filter(|piece| !piece.elements.is_empty()).collect())
}
