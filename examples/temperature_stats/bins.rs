//! The histogram, in bins whose width is 1, 2 or 5 times a power of ten.

use anyhow::Result;
use clprims::{Buffer, Extremes, Histogram, Queue, reference};

const MOST_BINS: f64 = 16.0;

#[derive(Debug, PartialEq)]
pub struct Bins {
    /// The lowest edge, in widths.
    first: f64,
    width: f64,
    pub counts: Vec<u64>,
}

impl Bins {
    pub fn on_device(
        queue: &Queue,
        readings: &Buffer<f32>,
        extremes: &Extremes<f32>,
    ) -> Result<Self> {
        let mut bins = Self::covering(extremes);
        Histogram::edges(queue, bins.edges())?.run(readings, &mut bins.counts)?;
        Ok(bins)
    }

    pub fn on_host(values: &[f32], extremes: &Extremes<f32>) -> Result<Self> {
        let mut bins = Self::covering(extremes);
        bins.counts = reference::histogram(values, &reference::Bins::edges(&bins.edges())?);
        Ok(bins)
    }

    fn covering(&Extremes { min, max, .. }: &Extremes<f32>) -> Self {
        let wanted = if max > min { (f64::from(max) - f64::from(min)) / MOST_BINS } else { 1.0 };
        // Narrower bins could have the same f32 as both their edges.
        let narrowest = (2.0 * f32::EPSILON * max.max(-min)).max(f32::MIN_POSITIVE);
        let least = wanted.max(narrowest.into());
        let power = 10f64.powf(least.log10().floor());
        let width = [1.0, 2.0, 5.0].map(|step| step * power).into_iter().find(|&w| w >= least);
        let width = width.unwrap_or(10.0 * power);
        // Edges are rounded as the readings were, so that a reading of 0.7 lies on the edge 0.7.
        let bin_of = |value: f32| {
            let below = (f64::from(value) / width).floor();
            below + f64::from(((below + 1.0) * width) as f32 <= value)
        };
        let first = bin_of(min);
        Self { first, width, counts: vec![0; (bin_of(max) - first) as usize + 1] }
    }

    fn edge(&self, index: isize) -> f64 {
        (self.first + index as f64) * self.width
    }

    fn edges(&self) -> Vec<f32> {
        let edges = (0..=self.counts.len() as isize).map(|index| self.edge(index) as f32);
        edges.map(|edge| edge.clamp(f32::MIN, f32::MAX)).collect()
    }

    /// The lower edge of a bin, with the decimals that the width needs.
    pub fn label(&self, index: isize) -> String {
        let digits = (-self.width.log10().floor()).max(0.0) as usize;
        match self.width {
            1e-6..1e7 => format!("{:.digits$}", self.edge(index)),
            _ => format!("{:e}", self.edge(index) as f32),
        }
    }

    /// How many bins from the lowest edge a value lies.
    pub fn position(&self, value: f64) -> f64 {
        value / self.width - self.first
    }
}
