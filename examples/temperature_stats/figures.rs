//! The statistics, on the device and on the CPU.

use anyhow::{Context, Result, ensure};
use clprims::{Quantiles, Queue, reference};

use crate::bins::Bins;
use crate::groups::{Group, Table};
use crate::precision::Real;
use crate::quartiles;
use crate::reader::Labels;

/// Only what will be shown is computed, since each plan takes a while to compile.
pub struct Wanted<'a> {
    pub values: &'a [f64],
    pub sum: bool,
    pub histogram: bool,
    pub tables: &'a [Labels],
}

pub struct Figures<'a> {
    pub all: Group,
    pub sum: Option<f64>,
    /// The indices of the minimum and the maximum.
    pub places: [usize; 2],
    pub bins: Option<Bins>,
    /// By station, then by year or month, as far as they were wanted.
    pub tables: Vec<Table<'a>>,
}

impl<'a> Figures<'a> {
    /// The device's figures once the CPU has confirmed them, or the CPU's without a device.
    pub fn checked<T: Real>(queue: Option<&Queue>, wanted: &Wanted<'a>) -> Result<Self> {
        let values = T::convert(wanted.values);
        let (found, expected) = rayon::join(
            || queue.map(|queue| Self::on_device(queue, &values, wanted)).transpose(),
            || Self::on_host(&values, wanted),
        );
        match (expected?, found?) {
            (expected, Some(found)) => found.check(&expected).map(|()| found),
            (expected, None) => Ok(expected),
        }
    }

    fn on_device<T: Real>(queue: &Queue, values: &[T], wanted: &Wanted<'a>) -> Result<Self> {
        let x = queue.array(values)?;
        let sum = wanted.sum.then(|| x.sum().get().map(T::as_)).transpose()?;
        let (figures, places) =
            ([x.mean(), x.std_dev(0), x.min(), x.max()], [x.argmin(), x.argmax()]);
        let [mean, std_dev, min, max] = figures.map(|figure| figure.get().map(T::as_));
        let sides = Quantiles::new(queue)?.nth(&x, &quartiles::ranks(values.len()))?;
        let all = Group::new(values.len(), [mean?, std_dev?, min?, max?], &sides);
        let bins = wanted.histogram.then(|| Bins::on_device(&x, &all)).transpose()?;
        let tables = wanted.tables.iter().map(|labels| Table::on_device(&x, labels, &all));
        let (tables, places) =
            (tables.collect::<Result<_>>()?, [places[0].get()?, places[1].get()?]);
        Ok(Self { all, sum, places: places.map(|place| place as usize), bins, tables })
    }

    fn on_host<T: Real>(values: &[T], wanted: &Wanted<'a>) -> Result<Self> {
        let extremes = reference::min_max(values).context("there are no readings")?;
        let (all, places) = (Group::on_host(values), [extremes.argmin, extremes.argmax]);
        let bins = wanted.histogram.then(|| Bins::on_host(values, &all)).transpose()?;
        let tables = wanted.tables.iter().map(|labels| Table::on_host(values, labels)).collect();
        Ok(Self { all, sum: Some(reference::sum(values).as_()), places, bins, tables })
    }

    fn check(&self, expected: &Self) -> Result<()> {
        let [found, wanted] = [self, expected].map(|of| (&of.all, (of.places, &of.bins)));
        let agree = found.0.agrees_with(wanted.0) && found.1 == wanted.1;
        ensure!(agree, "the device gave {found:?}, but the CPU {wanted:?}");
        self.tables.iter().zip(&expected.tables).try_for_each(|(found, wanted)| found.check(wanted))
    }
}
