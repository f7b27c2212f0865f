//! The report, as text or JSON.

use std::io::{Result, Write};

use clprims::Device;
use serde_json::json;

use crate::bins::Bins;
use crate::common::NO_DEVICE;
use crate::compare::Variant;
use crate::figures::Figures;
use crate::groups::{Group, Table};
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

/// With `decimals`, or with as many more as show three digits of the readings' `spread`.
fn rounded(value: f64, decimals: usize, spread: f64) -> String {
    let needed = if spread > 0.0 { (2.0 - spread.log10().floor()) as usize } else { 0 };
    let text = format!("{value:.*}", decimals.max(needed));
    // Constant readings have no spread to go by.
    let loses_digits = spread == 0.0 && text.parse() != Ok(value);
    if loses_digits { value.to_string() } else { text }
}

impl Report<'_> {
    pub fn text(&self, out: &mut dyn Write, whole_table: bool) -> Result<()> {
        let Figures { all, places, bins, tables, .. } = &self.figures;
        let computed = |value| rounded(value, 6, all.std_dev);
        let place = |index| {
            let (line, row) = self.readings.row_of(index);
            format!("line {line}: {row}")
        };
        writeln!(out, "Device   {}", self.device.as_ref().map_or(NO_DEVICE, Device::name))?;
        writeln!(out, "Data     {}", self.source)?;
        writeln!(out, "Column   {}\n", self.readings.column)?;
        writeln!(out, "Count    {} ({} missing)", all.count, self.readings.missing)?;
        writeln!(out, "Mean     {}", computed(all.mean))?;
        writeln!(out, "Std dev  {} (population)", computed(all.std_dev))?;
        writeln!(out, "Min      {:<10} {}", all.min, place(places[0]))?;
        for (name, value) in ["Q1", "Median", "Q3"].iter().zip(all.quartiles) {
            writeln!(out, "{name:<9}{value}")?;
        }
        writeln!(out, "Max      {:<10} {}\n", all.max, place(places[1]))?;
        bins.iter().try_for_each(|bins| histogram(out, bins))?;
        if let Some(last) = tables.last() {
            let most_rows = if whole_table { usize::MAX } else { SHORT_TABLE };
            table(out, last, most_rows, all.std_dev)?;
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
        let Figures { all, sum, places, tables, .. } = &self.figures;
        let [q1, median, q3] = all.quartiles;
        let mut report = json!({
            "device": self.device.as_ref().map(Device::name),
            "count": all.count, "missing": self.readings.missing,
            "sum": sum, "mean": all.mean,
            "min": all.min, "max": all.max,
            "std_dev": all.std_dev, "q1": q1, "median": median, "q3": q3,
            "min_line": self.readings.row_of(places[0]).0,
            "max_line": self.readings.row_of(places[1]).0,
            "stations": [],
        });
        let describe = |(name, group): (&str, &Group)| {
            let [q1, median, q3] = group.quartiles;
            json!({
                "name": name, "count": group.count, "mean": group.mean,
                "min": group.min, "max": group.max,
                "std_dev": group.std_dev, "q1": q1, "median": median, "q3": q3,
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

fn table(out: &mut dyn Write, table: &Table, most_rows: usize, spread: f64) -> Result<()> {
    let mut rows = table.rows();
    let left_out = rows.split_off(most_rows.min(rows.len())).len();
    let title = format!("{} (column {})", table.labels.by.word(), table.labels.columns.start + 1);
    let longest = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let width = longest.clamp(title.len(), 60);
    let describe = |group: &Group| {
        let deviation = group.std_dev;
        let spread = if deviation > 0.0 { deviation.min(spread) } else { spread };
        let [mean, deviation] = [group.mean, deviation].map(|value| rounded(value, 3, spread));
        let [min, median, max] = [group.min, group.quartiles[1], group.max].map(|v| v.to_string());
        [mean, deviation, min, median, max].map(|f| if group.count > 0 { f } else { "-".into() })
    };
    let figures = Vec::from_iter(rows.iter().map(|(_, group)| describe(group)));
    let wide = figures.iter().flatten().map(String::len).fold(9, usize::max);
    let line = |cells: &[String]| String::from_iter(cells.iter().map(|c| format!(" {c:>wide$}")));
    let headings = ["mean", "std dev", "min", "median", "max"].map(String::from);
    writeln!(out, "\n{title:width$}     count{}", line(&headings))?;
    for ((name, group), figures) in rows.iter().zip(&figures) {
        writeln!(out, "{:width$} {:>9}{}", shown(name), group.count, line(figures))?;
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
