//! The statistics, on the device and on the CPU.

use anyhow::{Context, Result};
use clprims::{Extremes, MinMax, OddEvenSort, Queue, Stats, Summary, reference};

const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];
const NOTHING: &str = "there are no readings";

#[derive(Debug, Clone)]
pub struct Figures {
    pub summary: Summary<f32>,
    pub extremes: Extremes<f32>,
    pub quartiles: [f64; 3],
}

impl Figures {
    pub fn on_device(queue: &Queue, values: &[f32]) -> Result<Self> {
        let mut readings = queue.upload(values)?;
        let summary = Stats::new(queue)?.run(&readings)?.context(NOTHING)?;
        let extremes = MinMax::new(queue)?.run(&readings)?.context(NOTHING)?;
        OddEvenSort::new(queue)?.sort(&mut readings)?;
        let sorted = readings.to_vec()?;
        Ok(Self { summary, extremes, quartiles: QUARTILES.map(|q| quantile(&sorted, q)) })
    }

    pub fn on_host(values: &[f32]) -> Result<Self> {
        let summary = reference::stats(values).context(NOTHING)?;
        let extremes = reference::min_max(values).context(NOTHING)?;
        let mut sorted = values.to_vec();
        sorted.sort_unstable_by(f32::total_cmp);
        Ok(Self { summary, extremes, quartiles: QUARTILES.map(|q| quantile(&sorted, q)) })
    }

    /// Exactly, or within the library's stated bounds.
    pub fn agree_with(&self, expected: &Self) -> bool {
        let (ours, theirs) = (self.summary, expected.summary);
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * theirs.std_dev(0);
        (ours.count, self.extremes, self.quartiles)
            == (theirs.count, expected.extremes, expected.quartiles)
            && close(ours.mean, theirs.mean)
            && close(ours.std_dev(0), theirs.std_dev(0))
    }
}

/// Interpolates between the two nearest ranks, as NumPy does by default.
pub fn quantile(sorted: &[f32], q: f64) -> f64 {
    let rank = q * (sorted.len() - 1) as f64;
    let [below, above] = [rank.floor(), rank.ceil()].map(|rank| f64::from(sorted[rank as usize]));
    below + (above - below) * rank.fract()
}
