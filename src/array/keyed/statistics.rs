//! One result for each key.

use crate::array::keyed::by_key::ByKey;
use crate::array::keyed::requests::{self, COUNTS};
use crate::array::site::Site;
use crate::array::typed::{Array, dtype};
use crate::array::value::{Fold, Scalar, Value};
use crate::types::cl::{TOTAL_COUNT, TOTAL_MEAN, TOTAL_SUM};
use crate::types::element::Element;

impl<T: Value, K, Kind> ByKey<T, K, Kind> {
    /// Each group's elements, in their order, combined by `op`.
    #[track_caller]
    pub fn reduce<A: Element>(&self, op: impl Fold<T::Stored, A>) -> Array<A> {
        self.segments().reduce(op)
    }
}

/// A group that `skip_nan` empties sums to 0. Its other statistics are NaN, or an error where their
/// type has no NaN.
impl<T: Scalar, K, Kind> ByKey<T, K, Kind> {
    /// The number of elements in each group.
    #[track_caller]
    pub fn count(&self) -> Array<u64> {
        match self.skips_nan && dtype::<T>().is_float() {
            true => self.total(Site::here("count"), TOTAL_COUNT),
            false => self.request(Site::here("count"), COUNTS, requests::run).get(0),
        }
    }

    /// The sum of each group. Integers widen, and a mask counts where it is true.
    #[track_caller]
    pub fn sum(&self) -> Array<T::Sum> {
        self.total(Site::here("sum"), TOTAL_SUM)
    }

    /// The mean of each group.
    #[track_caller]
    pub fn mean(&self) -> Array<T::Mean> {
        self.total(Site::here("mean"), TOTAL_MEAN)
    }

    /// The smallest element of each group.
    #[track_caller]
    pub fn min(&self) -> Array<T> {
        self.segments().min()
    }

    /// The largest element of each group.
    #[track_caller]
    pub fn max(&self) -> Array<T> {
        self.segments().max()
    }

    /// The lowest index of the smallest element of each group.
    #[track_caller]
    pub fn argmin(&self) -> Array<u32> {
        self.rows_at(self.segments().argmin())
    }

    /// The lowest index of the largest element of each group.
    #[track_caller]
    pub fn argmax(&self) -> Array<u32> {
        self.rows_at(self.segments().argmax())
    }

    /// The [variance](Array::variance) of each group.
    #[track_caller]
    pub fn variance(&self, ddof: u64) -> Array<T::Mean> {
        self.segments().variance(ddof)
    }

    /// The square root of the [`variance`](Self::variance).
    #[track_caller]
    pub fn std_dev(&self, ddof: u64) -> Array<T::Mean> {
        self.segments().std_dev(ddof)
    }

    /// The middle element of each group, or the mean of the two.
    #[track_caller]
    pub fn median(&self) -> Array<T::Mean> {
        self.segments().median()
    }

    /// The [quantile](Array::quantile) of each group.
    #[track_caller]
    pub fn quantile(&self, q: f64) -> Array<T::Mean> {
        self.segments().quantile(q)
    }

    fn total<U: Value>(&self, site: Site, total: usize) -> Array<U> {
        let request = requests::of_total((total, self.skips_nan && dtype::<T>().is_float()));
        self.request(site, request, requests::run_with_totals::<T>).get(0)
    }
}
