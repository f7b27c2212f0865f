//! The histogram, in bins whose width is 1, 2 or 5 times a power of ten.

use anyhow::Result;
use clprims::{Histogram, array::Array, reference};

use crate::groups::Group;
use crate::precision::Real;

const MOST_BINS: f64 = 16.0;

#[derive(Debug, PartialEq)]
pub struct Bins {
    /// The lowest edge, in widths.
    first: i64,
    /// The width is `step` times ten to the `exponent`.
    step: i64,
    exponent: i32,
    pub counts: Vec<u64>,
}

impl Bins {
    pub fn on_device<T: Real>(values: &Array<T>, all: &Group) -> Result<Self> {
        let mut bins = Self::covering::<T>(all);
        Histogram::edges(values.queue(), bins.edges::<T>())?.run(values, &mut bins.counts)?;
        Ok(bins)
    }

    pub fn on_host<T: Real>(values: &[T], all: &Group) -> Result<Self> {
        let mut bins = Self::covering::<T>(all);
        bins.counts = reference::histogram(values, &reference::Bins::edges(&bins.edges())?);
        Ok(bins)
    }

    fn covering<T: Real>(all: &Group) -> Self {
        let [min, max] = [all.min, all.max].map(|typed| T::nearest(typed).as_());
        let wanted = if max > min { (max - min) / MOST_BINS } else { 1.0 };
        // Narrower bins could have the same float as both their edges.
        let narrowest = (2.0 * T::EPSILON * max.max(-min)).max(f32::MIN_POSITIVE.into());
        let least = wanted.max(narrowest);
        let power = least.log10().floor() as i32;
        let mut widths = [(1, power), (2, power), (5, power)].into_iter();
        let is_enough = |&(step, power): &(i64, i32)| step as f64 * 10f64.powi(power) >= least;
        let (step, exponent) = widths.find(is_enough).unwrap_or((1, power + 1));
        let from_zero = Self { first: 0, step, exponent, counts: Vec::new() };
        let bin_of = |value: f64| {
            let near = from_zero.position(value).round() as i64;
            near - i64::from(T::nearest(from_zero.edge(near)).as_() > value)
        };
        let first = bin_of(min);
        Self { first, counts: vec![0; (bin_of(max) - first) as usize + 1], ..from_zero }
    }

    /// Rounded as the readings were, so that a reading of 0.7 lies on the edge 0.7.
    fn edge(&self, index: i64) -> f64 {
        let decimal = format!("{}e{}", (self.first + index) * self.step, self.exponent);
        decimal.parse().expect("digits and an exponent make a float")
    }

    fn edges<T: Real>(&self) -> Vec<T> {
        (0..=self.counts.len() as i64).map(|index| T::nearest(self.edge(index))).collect()
    }

    /// The lower edge of a bin, with the decimals that the width needs.
    pub fn label(&self, index: isize) -> String {
        let edge = self.edge(index as i64);
        match self.exponent {
            -6..7 => format!("{edge:.*}", (-self.exponent).max(0) as usize),
            _ => format!("{edge:e}"),
        }
    }

    /// How many bins from the lowest edge a value lies.
    pub fn position(&self, value: f64) -> f64 {
        (value - self.edge(0)) / (self.step as f64 * 10f64.powi(self.exponent))
    }
}
