//! The report, as text or JSON.

use std::io::{Result, Write};

use clprims::Device;
use serde_json::json;

use crate::bins::Bins;
use crate::common::NO_DEVICE;
use crate::compare::Variant;
use crate::figures::Figures;
use crate::groups::{Group, Table};
use crate::quartiles::as_typed;
use crate::reader::Readings;

/// More stations than this would push the other figures off the screen.
const SHORT_TABLE: usize = 30;
const LONGEST_BAR: u64 = 44;

pub struct Report<'a> {
    pub device: Option<Device>,
    pub source: String,
    pub readings: &'a Readings<'a>,
    pub figures: Figures<'a>,
    pub variants: Vec<Variant>,
}

/// A name on one line, without the characters that a terminal or XML cannot take.
pub fn shown(name: &str) -> String {
    let is_unfit = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    if name.is_empty() { "(no name)".into() } else { name.replace(is_unfit, " ") }
}

impl Report<'_> {
    pub fn text(&self, out: &mut dyn Write, whole_table: bool) -> Result<()> {
        let Figures { summary, extremes, quartiles, bins, tables } = &self.figures;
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
            writeln!(out, "{name:<9}{value}")?;
        }
        writeln!(out, "Max      {:<10} {}\n", extremes.max, place(extremes.argmax))?;
        histogram(out, bins)?;
        if let Some(last) = tables.last() {
            table(out, last, if whole_table { usize::MAX } else { SHORT_TABLE })?;
        }
        if !self.variants.is_empty() {
            comparison(out, &self.variants)?;
        }
        if self.device.is_some() && self.variants.iter().all(|variant| variant.agrees) {
            writeln!(out, "\nThe device agrees with the CPU reference.")?;
        }
        Ok(())
    }

    pub fn json(&self, out: &mut dyn Write) -> Result<()> {
        let Figures { summary, extremes, quartiles, tables, .. } = &self.figures;
        let [q1, median, q3] = quartiles;
        let mut report = json!({
            "device": self.device.as_ref().map(Device::name),
            "count": summary.count, "missing": self.readings.missing,
            "sum": summary.sum, "mean": summary.mean,
            "min": as_typed(extremes.min.into()), "max": as_typed(extremes.max.into()),
            "std_dev": summary.std_dev(0), "q1": q1, "median": median, "q3": q3,
            "min_line": self.readings.row_of(extremes.argmin).0,
            "max_line": self.readings.row_of(extremes.argmax).0,
            "stations": [],
        });
        let describe = |(name, Group { summary, quartiles }): (&str, &Group)| {
            let [q1, median, q3] = quartiles;
            json!({
                "name": name, "count": summary.count, "mean": summary.mean,
                "min": as_typed(summary.min), "max": as_typed(summary.max),
                "std_dev": summary.std_dev(0), "q1": q1, "median": median, "q3": q3,
            })
        };
        for table in tables {
            let key = format!("{}s", table.labels.by.word());
            report[key] = table.rows().into_iter().map(describe).collect();
        }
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

fn histogram(out: &mut dyn Write, bins: &Bins) -> Result<()> {
    let tallest = bins.counts.iter().copied().max().unwrap_or(1);
    for (bin, count) in (0..).zip(&bins.counts) {
        let bar = "#".repeat((count * LONGEST_BAR).div_ceil(tallest) as usize);
        let row =
            format!("{:>7} to <{:>6} {count:>9}  {bar}", bins.label(bin), bins.label(bin + 1));
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}

fn table(out: &mut dyn Write, table: &Table, most_rows: usize) -> Result<()> {
    let mut rows = table.rows();
    let left_out = rows.split_off(most_rows.min(rows.len())).len();
    let title = format!("{} (column {})", table.labels.by.word(), table.labels.columns.start + 1);
    let longest = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let width = longest.clamp(title.len(), 60);
    writeln!(out, "\n{title:width$}     count      mean   std dev       min    median       max")?;
    for (name, Group { summary, quartiles }) in rows {
        write!(out, "{:width$} {:>9}", shown(name), summary.count)?;
        let computed = [summary.mean, summary.std_dev(0)].map(|value| format!("{value:.3}"));
        let read = [as_typed(summary.min), quartiles[1], as_typed(summary.max)];
        let read = read.map(|value| value.to_string());
        for figure in computed.iter().chain(&read) {
            write!(out, " {:>9}", if summary.count > 0 { figure } else { "-" })?;
        }
        writeln!(out)?;
    }
    if left_out > 0 {
        writeln!(out, "and {left_out} more; --by station lists them all")?;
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
