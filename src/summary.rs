//! The results of [`MinMax`](crate::MinMax) and [`Stats`](crate::Stats).

use crate::Number;

/// The smallest and largest elements, and where each first occurs.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Extremes<T> {
    /// The smallest element.
    pub min: T,
    /// The largest element.
    pub max: T,
    /// The lowest index of `min`.
    pub argmin: usize,
    /// The lowest index of `max`.
    pub argmax: usize,
}

/// Descriptive statistics of at least one element.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Summary<T> {
    /// How many elements were counted.
    pub count: u64,
    /// Their sum.
    pub sum: f64,
    /// Their mean.
    pub mean: f64,
    /// The smallest.
    pub min: T,
    /// The largest.
    pub max: T,
    population_variance: f64,
}

impl<T: Number> Summary<T> {
    pub(crate) fn new(count: u64, sum: f64, variance: f64, min: T, max: T) -> Self {
        let (low, high): (f64, f64) = (min.as_(), max.as_());
        let mean = sum / count as f64;
        // Rounding must neither move the mean out of the data's range nor spread constant data.
        let (mean, population_variance) = match low.is_finite() && high.is_finite() {
            true if min == max => (low, 0.0),
            true if low <= high => (mean.clamp(low, high), variance.abs()),
            _ => (mean, f64::NAN),
        };
        Self { count, sum, mean, min, max, population_variance }
    }

    /// Σ(x − mean)² / (count − `ddof`): 0 gives the population's variance and 1 the sample's.
    /// NaN unless `count > ddof`.
    pub fn variance(&self, ddof: u64) -> f64 {
        match self.count.saturating_sub(ddof) {
            0 => f64::NAN,
            freedom => self.population_variance * (self.count as f64 / freedom as f64),
        }
    }

    /// The square root of [`variance`](Self::variance).
    pub fn std_dev(&self, ddof: u64) -> f64 {
        self.variance(ddof).sqrt()
    }

    /// The summary of both summaries' data together.
    ///
    /// ```
    /// # use clprims::*;
    /// let stats = Stats::new(&Queue::best()?)?;
    /// let (a, b) = (stats.run(&[1, 2])?.unwrap(), stats.run(&[6])?.unwrap());
    /// assert_eq!((a.merge(&b).mean, a.merge(&b).max), (3.0, 6));
    /// # Ok::<(), Error>(())
    /// ```
    #[must_use]
    pub fn merge(&self, other: &Self) -> Self {
        let count = self.count.saturating_add(other.count);
        let [ours, theirs] = [self.count, other.count].map(|part| part as f64 / count as f64);
        let gap = other.mean - self.mean;
        let variance = ours * self.population_variance
            + theirs * other.population_variance
            + (ours * gap) * (theirs * gap);
        let key = |value: &T| value.to_order_key();
        let nan = [self.min, other.min].into_iter().find(T::is_not_a_number);
        let min = nan.unwrap_or(std::cmp::min_by_key(self.min, other.min, key));
        let max = nan.unwrap_or(std::cmp::max_by_key(self.max, other.max, key));
        Self::new(count, self.sum + other.sum, variance, min, max)
    }
}
