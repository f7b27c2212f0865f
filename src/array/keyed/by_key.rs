//! An array in groups by key, and its results for each element.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, OnceLock};

use crate::array::grouped::grouping::{Disjoint, Grouped, OnlyStatistics};
use crate::array::keyed::columns::{Handle, Stored};
use crate::array::keyed::keys::{KeyArrays, assemble};
use crate::array::keyed::requests;
use crate::array::node::{Kind as NodeKind, Outputs};
use crate::array::pass::{Data, Pass};
use crate::array::site::Site;
use crate::array::step::{Results, Step};
use crate::array::typed::Array;
use crate::array::value::{Fold, Scalar, Value};
use crate::primitives::Scatter;
use crate::primitives::grouped::best::Order;
use crate::primitives::keyed::totals::Totals;
use crate::types::element::{Element, Number};
use crate::types::error::{Result, check_len};

/// The requests of a grouping's sort.
const VALUES: u64 = 0;
const OFFSETS: u64 = 1;
const ROWS: u64 = 2;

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
    /// Keeps the values in the order of the groups, once a result has needed that.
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
            self.request(site, column as u64, requests::run).untyped(0, like.node.dtype)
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

    /// The values in the order of the groups, and the groups' offsets.
    fn sorted(&self) -> (Array<T>, Array<u32>) {
        (self.after_sort(VALUES), self.after_sort(OFFSETS))
    }

    /// One of the three things that a sort gives. `ROWS` is the row of each of the values.
    fn after_sort<U: Value>(&self, request: u64) -> Array<U> {
        let keys = self.keys.handle.clone();
        let step = self.keys.after(Step::new(keys.site, &self.values)).shared("sorted", [0; 2]);
        step.request(request, move |pass| {
            keys.beside_values(pass, |census| {
                // First, since the rows can spare the values a sort of their own.
                if pass.requests.contains(&ROWS) {
                    census.rows()?;
                }
                let find = |&request: &u64| match request {
                    VALUES => Totals::new(census, &pass.input::<T::Stored>(0)).sorted(),
                    OFFSETS => census.offsets(),
                    _ => census.rows(),
                };
                pass.requests.iter().map(find).map(|found| Ok(Ok(Data::Device(found?)))).collect()
            })
        })
    }

    #[track_caller]
    pub(super) fn segments(&self) -> Grouped<T, OnlyStatistics> {
        self.disjoint().skipping_nan(self.skips_nan)
    }

    #[track_caller]
    fn disjoint(&self) -> Grouped<T> {
        let (values, offsets) = self.sorted();
        let segments = values.segments(offsets);
        self.segments.get_or_init(|| segments).clone()
    }

    /// The index in the array of one place within each group.
    #[track_caller]
    pub(super) fn rows_at(&self, places: Array<u32>) -> Array<u32> {
        let starts = self.sorted().1.fuse(self.keys.handle.site, NodeKind::Trim(0, 1), []);
        self.after_sort::<u32>(ROWS).take(starts + places)
    }
}

impl<T: Scalar, K> ByKey<T, K> {
    /// The `k` largest elements of each group, largest first, and their indices. A shorter group
    /// gives all that it has.
    #[track_caller]
    pub fn top_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.disjoint().best(
            Site::here("top_k"),
            k,
            Order::Descending,
            Some(&self.after_sort(ROWS)),
        )
    }

    /// The same for the `k` smallest, smallest first.
    #[track_caller]
    pub fn bottom_k(&self, k: usize) -> (Array<T>, Array<u32>) {
        self.disjoint().best(
            Site::here("bottom_k"),
            k,
            Order::Ascending,
            Some(&self.after_sort(ROWS)),
        )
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
        let (values, step) =
            (values.as_ref().for_taking(), self.keys.after(Step::new(site, &self.values)));
        // The check must not read the values: a later step may leave out one that has a fault.
        let numbers: Array<u32> = step.and(&values).run(move |pass| {
            keys.beside_values(pass, |census| {
                check_len("", "values", census.count()?, pass.len(pass.inputs.len() - 1))?;
                census.numbers().map(Data::Device)
            })
        });
        values.take(numbers)
    }

    fn put_back<A: Element>(&self, site: Site, sorted: Array<A>) -> Array<A> {
        let step = Step::new(site, &sorted).and(&self.after_sort::<u32>(ROWS));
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
