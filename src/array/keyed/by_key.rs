//! An array in groups by key, and its results for each element.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use crate::array::grouped::grouping::{Disjoint, Grouped, OnlyStatistics};
use crate::array::keyed::columns::{Handle, Stored};
use crate::array::keyed::keys::{KeyArrays, assemble};
use crate::array::keyed::requests::{self, COUNTS, NUMBERS, OFFSETS, ROWS, SORTED};
use crate::array::node::{Kind as NodeKind, Outputs};
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::{Results, Step};
use crate::array::typed::Array;
use crate::array::value::{Fold, Scalar, Value};
use crate::primitives::Scatter;
use crate::types::element::{Element, Number};
use crate::types::error::{Result, check_len};

/// An array's elements [by](Array::by) their keys, of which `K` is the type: an array, or a tuple.
///
/// Each method gives what the array's own would for each group, in ascending order of key. Indices
/// count within the whole array. docs/keys.md has the rules.
///
/// ```
/// # use clprims::*;
/// # let queue = Queue::best()?;
/// let readings = queue.array(&[1.0f32, 4.0, 2.0, f32::NAN, 6.0])?;
/// let stations = readings.by(queue.array(&[70, 5, 70, 5, 5])?);
/// let (names, means) = (stations.keys(), stations.skip_nan().mean());
/// assert_eq!((names.to_vec()?, means.to_vec()?), (vec![5, 70], vec![5.0, 1.5]));
/// let anomalies = &readings - stations.spread(&means);
/// assert_eq!(anomalies.slice(..3).to_vec()?, [-0.5, -1.0, 0.5]);
/// # Ok::<(), Error>(())
/// ```
#[must_use = "it does nothing until a result of it is read"]
pub struct ByKey<T, K, Kind = Disjoint> {
    /// With no pending filter.
    values: Array<T>,
    keys: Stored,
    /// The values in the order of the groups.
    segments: Arc<OnceLock<Grouped<T>>>,
    pub(super) skips_nan: bool,
    types: PhantomData<fn() -> (K, Kind)>,
}

impl<T: Value> Array<T> {
    /// The groups of elements whose `keys` are equal. Those may be in any order, and are an array or
    /// a tuple of up to four.
    #[track_caller]
    pub fn by<K: KeyArrays>(&self, keys: K) -> ByKey<T, K::Owned> {
        let keys = Stored::new(Site::here("by"), keys.key_columns());
        let (segments, skips_nan, types) = Default::default();
        ByKey { values: self.compacted(), keys, segments, skips_nan, types }
    }
}

impl<T: Number, K, Kind> ByKey<T, K, Kind> {
    /// Has the statistic that follows leave out the values that are NaN. Their keys keep their groups.
    pub fn skip_nan(&self) -> ByKey<T, K, OnlyStatistics> {
        let Self { values, keys, segments, .. } = self.clone();
        ByKey { values, keys, segments, skips_nan: true, types: PhantomData }
    }
}

impl<T: Value, K: KeyArrays, Kind> ByKey<T, K, Kind> {
    /// Each group's key, as its first element has it.
    #[track_caller]
    pub fn keys(&self) -> K::Owned {
        let site = Site::here("keys");
        assemble::<K>(&self.keys, |column, like| {
            self.request(site, column as u64, requests::run::<T>).untyped(0, like.node.dtype)
        })
    }
}

impl<T: Value, K, Kind> ByKey<T, K, Kind> {
    pub(super) fn request(
        &self,
        site: Site,
        request: u64,
        run: fn(&Pass, &Handle) -> Result<Outputs>,
    ) -> Results {
        let (step, keys) =
            (self.keys.after(Step::new(site, &self.values)), self.keys.handle.clone());
        step.shared("by", [0; 2]).finish(request, Box::new(move |pass| run(pass, &keys)))
    }

    #[track_caller]
    pub(super) fn fact<U: Value>(&self, request: u64) -> Array<U> {
        self.request(Site::here("by"), request, requests::run::<T>).get(0)
    }

    #[track_caller]
    pub(super) fn segments(&self) -> Grouped<T, OnlyStatistics> {
        self.disjoint().skipping_nan(self.skips_nan)
    }

    #[track_caller]
    fn disjoint(&self) -> Grouped<T> {
        if let Some(known) = self.segments.get() {
            return known.clone();
        }
        let segments = self.fact::<T>(SORTED).segments(self.fact::<u32>(OFFSETS));
        self.segments.get_or_init(|| segments).clone()
    }

    /// Where each group starts among the segments.
    #[track_caller]
    pub(super) fn starts(&self) -> Array<u32> {
        self.fact::<u32>(OFFSETS).fuse(Site::here("by"), NodeKind::Trim(0, 1), [])
    }

    /// The indices in the array of these places among the segments.
    #[track_caller]
    pub(super) fn rows_at(&self, places: Array<u32>) -> Array<u32> {
        self.fact::<u32>(ROWS).take(places)
    }
}

impl<T: Scalar, K> ByKey<T, K> {
    /// The `k` largest elements of each group, largest first, and their indices. A shorter group
    /// gives all that it has.
    #[track_caller]
    pub fn top_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.located(self.disjoint().top_k(k), k)
    }

    /// The same for the `k` smallest, smallest first.
    #[track_caller]
    pub fn bottom_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.located(self.disjoint().bottom_k(k), k)
    }

    #[track_caller]
    fn located(&self, (best, at): (Array<T>, Array<u32>), k: usize) -> (Array<T>, Array<u32>) {
        let counts = self.fact::<u64>(COUNTS).minimum(k as u64);
        (best, self.rows_at(self.starts().repeat(counts) + at))
    }

    /// The sum of each element and those before it in its group, in the element's place.
    #[track_caller]
    pub fn cumsum(&self) -> Array<T::Sum> {
        self.put_back(Site::here("cumsum"), self.disjoint().cumsum())
    }
}

impl<T: Value, K> ByKey<T, K> {
    /// Each element and those before it in its group, combined by `op`, in the element's place.
    #[track_caller]
    pub fn scan<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        self.put_back(Site::here("scan"), self.disjoint().scan(op))
    }

    /// Gives each element its group's value. `values` has one for each group.
    #[track_caller]
    pub fn spread<U: Value>(&self, values: impl AsRef<Array<U>>) -> Array<U> {
        let (site, keys) = (Site::here("spread"), self.keys.handle.clone());
        let step = self.keys.after(Step::new(site, values.as_ref()));
        let checked: Array<U> = step.run(move |pass| {
            let groups = keys.with_census(pass, 1, |census| census.count())?;
            check_len("", "values", groups, pass.len(0))?;
            pass.stored(0).map(Data::Device)
        });
        checked.take(self.fact::<u32>(NUMBERS))
    }

    #[track_caller]
    fn put_back<A: Element>(&self, site: Site, sorted: Array<A>) -> Array<A> {
        let step = Step::new(site, &sorted).and(&self.fact::<u32>(ROWS));
        step.len(|lens| Ok(lens[0])).run(|pass| {
            let (plan, mut results) = (pass.plan((), Scatter::<A>::new)?, pass.output()?);
            plan.run(pass.input::<A>(0), pass.input::<u32>(1), &mut results)
                .map(|()| results.into())
        })
    }
}

impl<T, K, Kind> Clone for ByKey<T, K, Kind> {
    fn clone(&self) -> Self {
        let (values, keys) = (self.values.clone(), self.keys.clone());
        Self { values, keys, segments: self.segments.clone(), ..*self }
    }
}

impl<T, K, Kind> fmt::Debug for ByKey<T, K, Kind> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skipping = if self.skips_nan { ".skip_nan()" } else { "" };
        write!(f, "{:?}.by(..){skipping}", self.values)
    }
}
