//! Checking offsets and measuring their segments: the host's side of `cl/grouped_survey.cl`.

use std::array::from_fn;

use crate::plan::programs::Programs;
use crate::plan::recipe::Recipe;
use crate::primitives::grouped::cohort::Cohort;
use crate::runtime::memory::region::Region;
use crate::runtime::memory::scratch::Scratch;
use crate::runtime::queue::Queue;
use crate::runtime::view::ViewMut;
use crate::types::cl::{LENGTH_CLASSES, SHORTEST_CLASS};
use crate::types::dtype::{DType, Kind};
use crate::types::error::{Error, Result};
use crate::types::tuning::Workload;

/// Of valid offsets. Lengths stop at `u32::MAX`.
#[derive(Debug, Clone)]
pub struct Survey {
    pub first: usize,
    pub end: usize,
    pub shortest: usize,
    pub longest: usize,
    /// How many segments each class of lengths has, but the first.
    classes: [u32; LENGTH_CLASSES],
}

pub fn programs(plan: &Programs) -> Programs {
    let call = plan.recipe().primitive;
    let recipe = || Recipe::new::<u32>(call, "grouped_survey.cl", Workload::Rows);
    plan.helper("survey", DType::of::<u32>(), recipe)
}

/// Waits for the survey of `offsets` into `len` elements.
pub fn take(plan: &Programs, offsets: &Region, element: DType, len: usize) -> Result<Survey> {
    let (call, queue, programs) = (plan.recipe().primitive, plan.queue(), programs(plan));
    if offsets.len > u32::MAX as usize {
        let problem = format!("{call}: there may be at most {} offsets", u32::MAX);
        return Err(Error::InvalidArgument(problem));
    }
    // Kernels read a negative offset as a large one.
    let is_short_and_signed = element.kind == Kind::Signed && element.bytes == 4;
    let limit = if is_short_and_signed { len.min(i32::MAX as usize) } else { len };
    let (kernels, cell) = (programs.kernels()?, queue.scratch(8 + LENGTH_CLASSES, 4)?);
    queue.fill_region(&cell, &[0])?;
    kernels.launch("segments_survey", kernels.stretches(offsets.len), |launch| {
        Cohort::of_segments(offsets, 0).bind(launch).count(limit).pointer(&*cell)
    })?;
    let words = queue.view::<u32>(&cell).to_vec()?;
    let [first, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytemuck::cast_slice(&words[..4]));
    let [not_first_bad, not_shortest, longest] = from_fn(|at| words[4 + at]);
    if not_first_bad != 0 {
        let at = !not_first_bad as usize;
        let [before, offset] =
            [at.saturating_sub(1), at].map(|at| read_offset(queue, offsets, element, at));
        return Err(bad_offset(call, at, [before?, offset?], len));
    }
    Ok(Survey {
        first: first as usize,
        end: end as usize,
        shortest: !not_shortest as usize,
        longest: longest as usize,
        classes: from_fn(|class| words[7 + class]),
    })
}

fn read_offset(queue: &Queue, offsets: &Region, element: DType, at: usize) -> Result<i128> {
    match (element.kind, element.bytes) {
        (Kind::Signed, 4) => queue.view::<i32>(offsets).get(at).map(i128::from),
        (Kind::Signed, _) => queue.view::<i64>(offsets).get(at).map(i128::from),
        (_, 4) => queue.view::<u32>(offsets).get(at).map(i128::from),
        _ => queue.view::<u64>(offsets).get(at).map(i128::from),
    }
}

fn bad_offset(call: &str, at: usize, [before, offset]: [i128; 2], len: usize) -> Error {
    let problem = match offset {
        ..0 => "negative".into(),
        _ if offset < before => {
            format!("less than the {before} before it; offsets must not decrease")
        }
        _ => format!("past the end of the input, whose length is {len}"),
    };
    Error::InvalidArgument(format!("{call}: `offsets[{at}]` is {offset}, which is {problem}"))
}

impl Survey {
    /// That of a run of the same offsets. It waits.
    pub fn of_band(&self, plan: &Programs, offsets: &Region) -> Result<Self> {
        let is_wide = offsets.element_bytes == 8;
        take(plan, offsets, if is_wide { DType::of::<u64>() } else { DType::of::<u32>() }, self.end)
    }

    fn longest_of(&self, class: usize) -> usize {
        ((SHORTEST_CLASS as u64) << (2 * class)).min(self.longest as u64) as usize
    }

    /// A cohort for each class of lengths, and the scratch that their lists lie in.
    pub fn cohorts<'p>(
        &self,
        plan: &'p Programs,
        offsets: &Region,
    ) -> Result<(Vec<Cohort>, Option<Scratch<'p>>)> {
        let lowest = (0..LENGTH_CLASSES).find(|&class| self.longest_of(class) >= self.shortest);
        let lowest = lowest.unwrap_or(0);
        // The shortest segments may be nearly all, and are not listed.
        let unlisted = Cohort::of_segments(offsets, self.longest_of(lowest));
        let counts: [u32; LENGTH_CLASSES] =
            from_fn(|class| if class > lowest { self.classes[class] } else { 0 });
        let starts: [u32; LENGTH_CLASSES] = from_fn(|class| counts[..class].iter().sum());
        let listed = counts.iter().sum::<u32>() as usize;
        if listed == 0 {
            return Ok((vec![unlisted], None));
        }
        let (queue, programs) = (plan.queue(), programs(plan));
        let (list, next) = (queue.scratch(listed, 4)?, queue.scratch(LENGTH_CLASSES, 4)?);
        queue.copy(&starts, ViewMut(queue.view(&next)))?;
        let kernels = programs.kernels()?;
        kernels.launch("segments_list", kernels.stretches(unlisted.count), |launch| {
            unlisted.bind(launch).pointer(&*next).pointer(&*list)
        })?;
        let cohort = |class: usize| {
            let members = list.part(starts[class] as usize, counts[class] as usize);
            Cohort::of_segments(offsets, self.longest_of(class)).only(members)
        };
        let others = (0..LENGTH_CLASSES).filter(|&class| counts[class] > 0).map(cohort);
        Ok((others.chain([unlisted]).collect(), Some(list)))
    }
}
