//! The statistics, on the device and on the CPU.

use anyhow::{Context, Result, ensure};
use clprims::{Extremes, MinMax, Quantiles, Queue, Stats, Summary, reference};

use crate::bins::Bins;
use crate::groups::Table;
use crate::quartiles;
use crate::reader::Readings;

const NOTHING: &str = "there are no readings";

pub struct Figures<'a> {
    pub summary: Summary<f32>,
    pub extremes: Extremes<f32>,
    pub quartiles: [f64; 3],
    pub bins: Bins,
    /// By station if the file has stations, then by year or month if that was asked for.
    pub tables: Vec<Table<'a>>,
}

impl<'a> Figures<'a> {
    pub fn on_device(queue: &Queue, Readings { values, labels, .. }: &'a Readings) -> Result<Self> {
        let readings = queue.upload(values)?;
        let summary = Stats::new(queue)?.run(&readings)?.context(NOTHING)?;
        let extremes = MinMax::new(queue)?.run(&readings)?.context(NOTHING)?;
        let sides = Quantiles::new(queue)?.nth(&readings, &quartiles::ranks(values.len()))?;
        let quartiles = quartiles::between(&sides, values.len());
        let bins = Bins::on_device(queue, &readings, &extremes)?;
        let tables = labels.iter().map(|labels| Table::on_device(queue, &readings, labels));
        Ok(Self { summary, extremes, quartiles, bins, tables: tables.collect::<Result<_>>()? })
    }

    pub fn on_host(Readings { values, labels, .. }: &'a Readings) -> Result<Self> {
        let summary = reference::stats(values).context(NOTHING)?;
        let extremes = reference::min_max(values).context(NOTHING)?;
        let sides = reference::nth(values, &quartiles::ranks(values.len()))?;
        let quartiles = quartiles::between(&sides, values.len());
        let bins = Bins::on_host(values, &extremes)?;
        let tables = labels.iter().map(|labels| Table::on_host(values, labels)).collect();
        Ok(Self { summary, extremes, quartiles, bins, tables })
    }

    /// They must agree exactly, or within the library's stated bounds.
    pub fn check(&self, expected: &Self) -> Result<()> {
        let [found, wanted] = [self, expected].map(|f| (f.extremes, &f.quartiles, &f.bins));
        ensure!(found == wanted, "the device gave {found:?}, but the CPU {wanted:?}");
        let (found, wanted) = (self.summary, expected.summary);
        let close = |a: f64, b: f64| (a - b).abs() <= 1e-5 * wanted.std_dev(0);
        ensure!(
            found.count == wanted.count
                && close(found.mean, wanted.mean)
                && close(found.std_dev(0), wanted.std_dev(0)),
            "the device gave {found:?}, but the CPU {wanted:?}"
        );
        self.tables.iter().zip(&expected.tables).try_for_each(|(found, wanted)| found.check(wanted))
    }
}
