//! An array in groups, and the methods that make one.

use std::fmt;
use std::marker::PhantomData;

use crate::array::grouped::layout::{Grouping, Layout, Offsets};
use crate::array::site::Site;
use crate::array::step::Step;
use crate::array::typed::Array;
use crate::array::value::Value;
use crate::primitives::grouped::groups::Offset;
use crate::types::element::Number;

/// An array's [rows](Array::rows), [columns](Array::columns), [segments](Array::segments) or
/// [windows](Array::windows). Each method gives what the array's own would for each group.
///
/// Indices count within the group. Where a group has several results, those of columns form a
/// row-major matrix, and other groups' follow one another.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let x = queue.array(&[1.0f32, 9.0, 2.0, 7.0, 3.0, 5.0])?;
/// assert_eq!(x.rows(3).argmax().to_vec()?, [1, 0]);
/// assert_eq!(x.columns(2).median().to_vec()?, [2.0, 7.0]);
/// assert_eq!(x.windows(5).sum().to_vec()?, [22.0, 26.0]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "it does nothing until a result of it is read"]
pub struct Grouped<T, Kind = Disjoint> {
    /// With no pending filter.
    pub(super) values: Array<T>,
    pub(super) grouping: Grouping,
    /// With the step that checks them, for segments.
    pub(super) offsets: Option<Offsets>,
    pub(super) skips_nan: bool,
    kind: PhantomData<Kind>,
}

/// The kind of [`Grouped`] that has every method.
#[derive(Debug)]
pub enum Disjoint {}

/// The kind of [`Grouped`] that windows and `skip_nan` give.
#[derive(Debug)]
pub enum OnlyStatistics {}

impl<T: Value> Array<T> {
    /// The rows of the row-major matrix of this width, which must divide the length.
    #[track_caller]
    pub fn rows(&self, width: usize) -> Grouped<T> {
        self.grouped(Site::here("rows"), Layout::Rows(width))
    }

    /// Its columns: NumPy's `axis=0`.
    #[track_caller]
    pub fn columns(&self, width: usize) -> Grouped<T> {
        self.grouped(Site::here("columns"), Layout::Columns(width))
    }

    /// Every run of `len` neighbours, as [`slice::windows`] gives them.
    #[track_caller]
    pub fn windows(&self, len: usize) -> Grouped<T, OnlyStatistics> {
        self.grouped(Site::here("windows"), Layout::Windows(len))
    }

    /// The n segments between n + 1 offsets. Elements before the first offset and from the last on
    /// are in no group, and have no result.
    ///
    /// The first read waits for a check of the offsets. Its error names the first that is negative,
    /// falls or passes the end.
    #[track_caller]
    pub fn segments<I: Offset>(&self, offsets: impl AsRef<Array<I>>) -> Grouped<T> {
        let site = Site::here("segments");
        let values = self.compacted();
        let (offsets, layout) = Offsets::checked(site, &values, offsets.as_ref());
        Grouped { offsets: Some(offsets), ..values.grouped(site, layout) }
    }

    fn grouped<Kind>(&self, site: Site, layout: Layout) -> Grouped<T, Kind> {
        let (values, grouping) = (self.compacted(), Grouping { site, layout });
        Grouped { values, grouping, offsets: None, skips_nan: false, kind: PhantomData }
    }
}

impl<T: Number, Kind> Grouped<T, Kind> {
    /// Has the statistic that follows leave out the NaNs. Indices still count them.
    pub fn skip_nan(&self) -> Grouped<T, OnlyStatistics> {
        self.skipping_nan(true)
    }
}

impl<T, Kind> Grouped<T, Kind> {
    pub(in crate::array) fn skipping_nan(&self, skips_nan: bool) -> Grouped<T, OnlyStatistics> {
        let Self { values, grouping, offsets, .. } = self.clone();
        Grouped { values, grouping, offsets, skips_nan, kind: PhantomData }
    }

    /// A step of the values and any offsets, in that order.
    pub(super) fn step(&self, site: Site) -> Step {
        let step = Step::new(site, &self.values);
        self.offsets.iter().fold(step, |step, offsets| step.and(&offsets.array))
    }

    /// The same for one that calls with this `name` and `option` have in common.
    pub(super) fn shared_step(&self, site: Site, name: &'static str, option: u32) -> Step {
        let [kind, size] = self.grouping.layout.key();
        let options = u64::from(option) << 32 | kind << 1 | u64::from(self.skips_nan);
        // Bit 31 tells it from the whole array's step of the same name.
        self.step(site).shared(name, [options | 1 << 31, size])
    }
}

impl<T, Kind> Clone for Grouped<T, Kind> {
    fn clone(&self) -> Self {
        let (values, grouping) = (self.values.clone(), self.grouping.clone());
        Self { values, grouping, offsets: self.offsets.clone(), ..*self }
    }
}

impl<T, Kind> fmt::Debug for Grouped<T, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipping = if self.skips_nan { ".skip_nan()" } else { "" };
        write!(f, "{:?}.{}(..){skipping}", self.values, self.grouping.site.name)
    }
}
