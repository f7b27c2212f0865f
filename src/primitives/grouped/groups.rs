//! How an input falls into groups.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::plan::programs::Programs;
use crate::primitives::grouped::survey::{self, Survey};
use crate::runtime::transfer::argument::Input;
use crate::runtime::transfer::operand::Operand;
use crate::runtime::transfer::staging::Staged;
use crate::types::checks::offsets::segment_count;
use crate::types::dtype::DType;
use crate::types::element::Integer;
use crate::types::error::{Error, Result};

/// The rows, columns, segments or windows of an input, for the plans' calls that end in `_each`.
///
/// Those calls choose their algorithm by the groups' shape, and give the same bits every time. A
/// value affects only the groups that hold it. Host data is not streamed.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let (sum, data) = (Reduce::sum(&queue)?, [1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0]);
/// let mut sums = [0.0; 3];
/// sum.run_each(&data, &Groups::rows(2), &mut sums)?;
/// assert_eq!(sums, [3.0, 7.0, 11.0]);
/// sum.run_each(&data, &Groups::columns(3), &mut sums)?;
/// assert_eq!(sums, [5.0, 7.0, 9.0]);
/// sum.run_each(&data, &Groups::segments(&[0, 1, 1, 6]), &mut sums)?;
/// assert_eq!(sums, [1.0, 0.0, 20.0]);
/// sum.run_each(&data, &Groups::windows(4), &mut sums)?;
/// assert_eq!(sums, [10.0, 14.0, 18.0]);
/// # Ok::<(), Error>(())
/// ```
pub struct Groups<'a>(Kind<'a>);

enum Kind<'a> {
    Rows(usize),
    Columns(usize),
    Windows(usize),
    Segments { offsets: Operand<'a>, element: DType, survey: SharedSurvey },
}

/// What the first call has learnt of some offsets, so that later ones need not wait.
pub(crate) type SharedSurvey = Arc<OnceLock<Survey>>;

/// `u32`, `u64`, `i32` or `i64`: the types of the offsets of [`Groups::segments`].
pub trait Offset: Integer {}

impl Offset for u32 {}
impl Offset for u64 {}
impl Offset for i32 {}
impl Offset for i64 {}

impl<'a> Groups<'a> {
    /// The rows of a row-major matrix. `width` must divide the input's length.
    pub fn rows(width: usize) -> Self {
        Self(Kind::Rows(width))
    }

    /// Its columns. Where each has several results, those form a row-major matrix too.
    pub fn columns(width: usize) -> Self {
        Self(Kind::Columns(width))
    }

    /// Every run of `len` neighbours, as [`slice::windows`] gives them.
    pub fn windows(len: usize) -> Self {
        Self(Kind::Windows(len))
    }

    /// The n segments between n + 1 offsets. Elements before the first offset and from the last on
    /// are in no group.
    ///
    /// The first call with this value waits for a check of the offsets. Its error names the first
    /// that is negative, falls or passes the end.
    pub fn segments<I: Offset>(offsets: &'a (impl Input<I> + ?Sized)) -> Self {
        Self::of_offsets(offsets.operand(), DType::of::<I>(), SharedSurvey::default())
    }

    pub(crate) fn of_offsets(offsets: Operand<'a>, element: DType, survey: SharedSurvey) -> Self {
        Self(Kind::Segments { offsets, element, survey })
    }

    /// How many groups an input of `len` elements has.
    pub fn count(&self, len: usize) -> Result<usize> {
        self.count_for("Groups", len)
    }

    pub(crate) fn count_for(&self, call: &str, len: usize) -> Result<usize> {
        let refuse = |problem| Err(Error::InvalidArgument(format!("{call}: {problem}")));
        match self.0 {
            Kind::Rows(0) | Kind::Columns(0) => refuse("the width is 0; give at least 1".into()),
            Kind::Windows(0) => refuse("the window's length is 0; give at least 1".into()),
            Kind::Rows(width) | Kind::Columns(width) if !len.is_multiple_of(width) => {
                refuse(format!("a width of {width} does not divide the length, which is {len}"))
            }
            Kind::Rows(width) => Ok(len / width),
            Kind::Columns(width) => Ok(width),
            Kind::Windows(window) => Ok(len.saturating_sub(window - 1)),
            Kind::Segments { ref offsets, .. } => segment_count(call, offsets.len),
        }
    }

    pub(super) fn axis(&self) -> Axis {
        match &self.0 {
            Kind::Rows(_) => Axis::Rows,
            Kind::Columns(_) => Axis::Columns,
            Kind::Windows(_) => Axis::Windows,
            Kind::Segments { element, .. } => Axis::Segments { is_wide: element.bytes == 8 },
        }
    }

    /// Checks the groups against an input of `len` elements, for a call of `plan`.
    pub(crate) fn lay_out<'l>(&'l self, plan: &'l Programs, len: usize) -> Result<Layout<'l>> {
        let count = self.count_for(plan.recipe().primitive, len)?;
        Ok(match &self.0 {
            &Kind::Rows(width) => Layout::Rows(Even { count, len: width }),
            &Kind::Columns(width) => Layout::Columns(Even { count, len: len / width }),
            &Kind::Windows(len) => Layout::Windows(Even { count, len }),
            Kind::Segments { offsets, element, survey } => {
                let offsets = plan.queue().stage_whole(offsets.shared())?;
                let survey = match survey.get().filter(|known| known.end <= len) {
                    Some(known) => known,
                    None => {
                        let found = survey::take(plan, &offsets, *element, len)?;
                        survey.get_or_init(|| found)
                    }
                };
                Layout::Segments(offsets, survey)
            }
        })
    }
}

impl fmt::Debug for Groups<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Rows(width) => write!(f, "rows({width})"),
            Kind::Columns(width) => write!(f, "columns({width})"),
            Kind::Windows(len) => write!(f, "windows({len})"),
            Kind::Segments { offsets, .. } => write!(f, "segments({} offsets)", offsets.len),
        }
    }
}

/// The part of some groups that a program depends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Axis {
    Rows,
    Columns,
    Windows,
    Segments { is_wide: bool },
}

/// Groups that have been checked against an input.
pub enum Layout<'a> {
    Rows(Even),
    Columns(Even),
    Windows(Even),
    Segments(Staged<'a>, &'a Survey),
}

/// Groups of one length.
#[derive(Clone, Copy)]
pub struct Even {
    pub count: usize,
    pub len: usize,
}

impl Layout<'_> {
    pub fn count(&self) -> usize {
        match self {
            Self::Rows(even) | Self::Columns(even) | Self::Windows(even) => even.count,
            Self::Segments(offsets, _) => offsets.len - 1,
        }
    }

    pub fn longest(&self) -> usize {
        match self {
            Self::Rows(even) | Self::Columns(even) | Self::Windows(even) => even.len,
            Self::Segments(_, survey) => survey.longest,
        }
    }

    /// Refuses groups in which places and counts would not fit 32 bits.
    pub fn check_places_fit(&self, call: &str) -> Result<()> {
        match self.count() == 0 || self.longest() < u32::MAX as usize {
            true => Ok(()),
            false => Err(Error::InvalidArgument(format!(
                "{call}: a group may have at most 4294967294 elements here; give each longer one \
                 to the plan's call for a whole input"
            ))),
        }
    }
}

/// The error of a call that has several results for each group.
pub fn no_windows(call: &str) -> Error {
    Error::Unsupported(format!(
        "{call}: windows have only statistics; use rows, columns or segments"
    ))
}
