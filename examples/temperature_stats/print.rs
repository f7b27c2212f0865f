//! The report, as text or JSON.

use std::io::{Result, Write};

use clprims::{Device, Extremes};
use serde_json::json;

use crate::common::NO_DEVICE;
use crate::compare::Variant;
use crate::figures::Figures;
use crate::reader::Readings;

const MOST_BINS: f64 = 16.0;
const LONGEST_BAR: usize = 44;

pub struct Report<'a> {
    pub device: Option<Device>,
    pub source: String,
    pub readings: Readings<'a>,
    pub figures: Figures,
    pub variants: Vec<Variant>,
}

/// The shortest decimal that reads back as the same `f32`: 5.1, not 5.099999904632568.
fn as_typed(value: f64) -> f64 {
    (value as f32).to_string().parse().unwrap_or(value)
}

impl Report<'_> {
    pub fn text(&self, out: &mut dyn Write) -> Result<()> {
        let Figures { summary, extremes, quartiles } = &self.figures;
        let place = |index| {
            let (line, row) = self.readings.row_of(index);
            format!("line {line}: {row}")
        };
        writeln!(out, "Device   {}", self.device.as_ref().map_or(NO_DEVICE, Device::name))?;
        writeln!(out, "Data     {}", self.source)?;
        writeln!(out, "Column   {}\n", self.readings.column)?;
        writeln!(out, "Count    {} ({} missing)", summary.count, self.readings.missing)?;
        writeln!(out, "Mean     {:.6}", summary.mean)?;
        writeln!(out, "Std dev  {:.6} (population)", summary.std_dev(0))?;
        writeln!(out, "Min      {:<10} {}", extremes.min, place(extremes.argmin))?;
        for (name, value) in ["Q1", "Median", "Q3"].iter().zip(quartiles) {
            writeln!(out, "{name:<9}{}", as_typed(*value))?;
        }
        writeln!(out, "Max      {:<10} {}\n", extremes.max, place(extremes.argmax))?;
        histogram(out, &self.readings.values, extremes)?;
        if !self.variants.is_empty() {
            comparison(out, &self.variants)?;
        }
        if self.device.is_some() && self.variants.iter().all(|variant| variant.agrees) {
            writeln!(out, "\nThe device agrees with the CPU reference.")?;
        }
        Ok(())
    }

    pub fn json(&self, out: &mut dyn Write) -> Result<()> {
        let Figures { summary, extremes, quartiles } = &self.figures;
        let [q1, median, q3] = [0, 1, 2].map(|index| as_typed(quartiles[index]));
        let mut report = json!({
            "device": self.device.as_ref().map(Device::name),
            "count": summary.count, "missing": self.readings.missing,
            "sum": summary.sum, "mean": summary.mean,
            "min": as_typed(extremes.min.into()), "max": as_typed(extremes.max.into()),
            "std_dev": summary.std_dev(0), "q1": q1, "median": median, "q3": q3,
            "min_line": self.readings.row_of(extremes.argmin).0,
            "max_line": self.readings.row_of(extremes.argmax).0,
        });
        let describe = |variant: &Variant| {
            let [upload, kernel, download] = variant.milliseconds;
            json!({
                "figure": variant.figure, "variant": variant.name, "result": variant.result,
                "agrees": variant.agrees,
                "upload_ms": upload, "kernel_ms": kernel, "download_ms": download,
            })
        };
        if !self.variants.is_empty() {
            report["compare"] = self.variants.iter().map(describe).collect();
        }
        writeln!(out, "{report:#}")
    }
}

/// Bins whose width is 1, 2 or 5 times a power of ten.
fn histogram(out: &mut dyn Write, values: &[f32], extremes: &Extremes<f32>) -> Result<()> {
    let (min, max) = (f64::from(extremes.min), f64::from(extremes.max));
    let least = if max > min { (max - min) / MOST_BINS } else { 1.0 };
    let power = 10f64.powf(least.log10().floor());
    let width = [1.0, 2.0, 5.0].map(|step| step * power).into_iter().find(|&width| width >= least);
    let width = width.unwrap_or(10.0 * power);
    // Edges are rounded as the readings were, so that a reading of 0.7 lies on the edge 0.7.
    let edges = (0..).map(|bin| ((min / width).floor() + f64::from(bin)) * width);
    let edges: Vec<f64> = edges.take_while(|&edge| edge as f32 <= extremes.max).take(20).collect();
    let mut counts = vec![0; edges.len()];
    for &value in values {
        counts[edges.partition_point(|&edge| edge as f32 <= value).saturating_sub(1)] += 1;
    }
    let tallest = counts.iter().copied().max().unwrap_or(1usize);
    let digits = (-width.log10().floor()).max(0.0) as usize;
    for (from, count) in edges.iter().zip(counts).skip_while(|(_, count)| *count == 0) {
        let bar = "#".repeat((count * LONGEST_BAR).div_ceil(tallest));
        let row = format!("{from:>7.digits$} to <{:>6.digits$} {count:>9}  {bar}", from + width);
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}

fn comparison(out: &mut dyn Write, variants: &[Variant]) -> Result<()> {
    let width = variants.iter().map(|variant| variant.name.len()).max().unwrap_or(0);
    writeln!(
        out,
        "\nfigure   {:width$}        result  upload ms  kernel ms  download ms",
        "variant"
    )?;
    for Variant { figure, name, result, agrees, milliseconds } in variants {
        let time = |ms: f64| if ms > 0.0 { format!("{ms:.3}") } else { "-".into() };
        let [upload, kernel, download] = milliseconds.map(time);
        let verdict = if *agrees { "" } else { "  WRONG" };
        writeln!(
            out,
            "{figure:<9}{name:width$}{result:>14.3}{upload:>11}{kernel:>11}{download:>13}{verdict}"
        )?;
    }
    Ok(())
}
