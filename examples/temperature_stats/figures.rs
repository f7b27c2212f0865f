//! The statistics, on the device and on the CPU.

use anyhow::{Context, Result};
use clprims::{Extremes, MinMax, QuantileMethod, Quantiles, Queue, Stats, Summary, reference};

const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];
const NOTHING: &str = "there are no readings";

#[derive(Debug, Clone)]
pub struct Figures {
    pub summary: Summary<f32>,
    pub extremes: Extremes<f32>,
    pub quartiles: Vec<f64>,
}

impl Figures {
    pub fn on_device(queue: &Queue, values: &[f32]) -> Result<Self> {
        let readings = queue.upload(values)?;
        let summary = Stats::new(queue)?.run(&readings)?.context(NOTHING)?;
        let extremes = MinMax::new(queue)?.run(&readings)?.context(NOTHING)?;
        let quartiles = Quantiles::new(queue)?.run(&readings, &QUARTILES)?;
        Ok(Self { summary, extremes, quartiles })
    }

    pub fn on_host(values: &[f32]) -> Result<Self> {
        let summary = reference::stats(values).context(NOTHING)?;
        let extremes = reference::min_max(values).context(NOTHING)?;
        let quartiles = reference::quantiles(values, &QUARTILES, QuantileMethod::Linear)?;
        Ok(Self { summary, extremes, quartiles })
    }

    /// Exactly, or within the library's stated bounds.
    pub fn agree_with(&self, expected: &Self) -> bool {
        let (ours, theirs) = (self.summary, expected.summary);
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * theirs.std_dev(0);
        (ours.count, self.extremes, &self.quartiles)
            == (theirs.count, expected.extremes, &expected.quartiles)
            && close(ours.mean, theirs.mean)
            && close(ours.std_dev(0), theirs.std_dev(0))
    }
}
