//! How the steps of a grouping find their groups.

use std::ops::Range;

use crate::array::node::Kind;
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::expr::operation::Operation;
use crate::primitives::grouped::groups::{Groups, Offset, SharedSurvey};
use crate::runtime::memory::region::Region;
use crate::runtime::transfer::operand::Operand;
use crate::types::checks::offsets::segment_count;
use crate::types::dtype::DType;
use crate::types::error::Result;

/// What a step's closure may capture: it holds no array.
#[derive(Clone)]
pub struct Grouping {
    pub site: Site,
    pub layout: Layout,
}

#[derive(Clone)]
pub enum Layout {
    Rows(usize),
    Columns(usize),
    Windows(usize),
    /// With the type of the offsets, which are a step's second input.
    Segments(DType, SharedSurvey),
}

impl Layout {
    /// Its kind and size.
    pub fn key(&self) -> [u64; 2] {
        match *self {
            Self::Rows(width) => [0, width as u64],
            Self::Columns(width) => [1, width as u64],
            Self::Windows(len) => [2, len as u64],
            Self::Segments(..) => [3, 0],
        }
    }

    /// `offsets` is asked only for segments.
    fn groups(&self, offsets: impl FnOnce() -> Result<Region>) -> Result<Groups<'static>> {
        Ok(match *self {
            Self::Rows(width) => Groups::rows(width),
            Self::Columns(width) => Groups::columns(width),
            Self::Windows(len) => Groups::windows(len),
            Self::Segments(element, ref survey) => {
                Groups::of_offsets(Operand::device(&offsets()?), element, survey.clone())
            }
        })
    }
}

impl Grouping {
    /// The number of groups, given the lengths of a step's inputs.
    pub fn count(&self, lens: &[usize]) -> Result<usize> {
        let count = match self.layout {
            Layout::Rows(width) => Groups::rows(width).count(lens[0]),
            Layout::Columns(width) => Groups::columns(width).count(lens[0]),
            Layout::Windows(len) => Groups::windows(len).count(lens[0]),
            Layout::Segments(..) => segment_count("Groups", lens[1]),
        };
        count.map_err(|error| self.site.blame(error))
    }

    /// The length of each group, unless they are segments.
    pub fn even_len(&self, len: usize) -> Option<usize> {
        match self.layout {
            Layout::Rows(each) | Layout::Windows(each) => Some(each),
            Layout::Columns(width) => len.checked_div(width),
            Layout::Segments(..) => None,
        }
    }

    /// For a step that is running.
    pub fn groups(&self, pass: &Pass) -> Result<Groups<'static>> {
        self.layout.groups(|| pass.stored(1))
    }

    /// The elements that are in a group.
    pub fn covered(&self, pass: &Pass) -> Range<usize> {
        match &self.layout {
            Layout::Segments(_, survey) => survey.get().map_or(0..0, |at| at.first..at.end),
            _ => 0..pass.len(0),
        }
    }

    pub fn has_empty_group(&self, pass: &Pass) -> bool {
        match &self.layout {
            Layout::Segments(_, survey) => survey.get().is_some_and(|known| known.shortest == 0),
            _ => self.even_len(pass.len(0)) == Some(0),
        }
    }
}

/// Offsets that are valid if they can be read. Their check fills the layout's survey.
#[derive(Clone)]
pub struct Offsets {
    /// Without its type.
    pub array: Array<()>,
    pub lengths: Array<u64>,
}

impl Offsets {
    /// With their layout. Calls with the same arrays share one check.
    pub fn checked<T, I: Offset>(
        site: Site,
        values: &Array<T>,
        given: &Array<I>,
    ) -> (Self, Layout) {
        let (survey, element) = (SharedSurvey::default(), DType::of::<I>());
        let layout = Layout::Segments(element, survey.clone());
        let step = Step::new(site, values).and(given).shared("segments", [0; 2]);
        let step = step.len(|lens| segment_count("Groups", lens[1]).map(|_| lens[1]));
        let results = step.run_all(move |pass| {
            let offsets = pass.stored(1)?;
            layout.groups(|| Ok(offsets.clone()))?.lay_out(&pass.plans.evaluation, pass.len(0))?;
            Ok(vec![Data::Device(offsets)])
        });
        let array = results.untyped(0, element);
        (
            Self { lengths: lengths_between(site, &array), array },
            Layout::Segments(element, results.notes(survey)),
        )
    }
}

/// Of valid offsets.
pub fn lengths_between(site: Site, offsets: &Array<()>) -> Array<u64> {
    offsets.fuse::<u64>(site, Kind::Apply(Operation::Cast), []).diff()
}
