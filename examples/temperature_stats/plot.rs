//! `--plot`: the histogram, above a box for each group on the same axis.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use plotters::coord::{Shift, types::RangedCoordf64};
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use same_file::Handle;

use crate::bins::Bins;
use crate::figures::Figures;
use crate::groups::Group;
use crate::print::{Report, shown};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Sizes in pixels.
const CHART_WIDTH: u32 = 800;
const COUNTS_WIDTH: u32 = 96;
const HISTOGRAM_HEIGHT: u32 = 340;
const MARGIN: u32 = 24;
const HEADING: u32 = 36;
const AXIS: u32 = 44;
const LETTER: u32 = 9;

const MOST_BOXES: usize = 100;
const FEWEST_BINS: usize = 9;
const LONGEST_NAME: usize = 36;
const INK: RGBColor = RGBColor(31, 78, 121);
const FILL: RGBColor = RGBColor(158, 197, 229);
const GRID: RGBColor = RGBColor(225, 225, 225);
const MEAN: RGBColor = RGBColor(200, 80, 20);

/// Refuses a path whose file could be someone's data.
pub fn check_path(path: &Path, input: Option<&Path>) -> Result<()> {
    let name = path.display();
    let is_svg = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
    ensure!(is_svg, "--plot {name}: the picture's name must end in .svg");
    let open = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
    let input =
        input.and_then(
            |input| if input.as_os_str() == "-" { Handle::stdin().ok() } else { open(input) },
        );
    ensure!(input.is_none() || input != open(path), "--plot {name}: that is the input file");
    Ok(())
}

pub fn save(path: &Path, report: &Report) -> Result<()> {
    let Figures { all, bins, tables, .. } = &report.figures;
    let bins = bins.as_ref().context("there is no histogram to draw")?;
    let mut rows = tables.last().map_or_else(|| vec![("All readings", all)], |table| table.rows());
    let part = match rows.len() {
        ..=MOST_BOXES => String::new(),
        groups => format!(", first {MOST_BOXES} of {groups}"),
    };
    rows.truncate(MOST_BOXES);
    let rows =
        Vec::from_iter(rows.into_iter().map(|(name, group)| (cut(name, LONGEST_NAME), group)));
    let letters = rows.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    let left = LETTER * letters.max(8) as u32 + 8;
    let row_height = if rows.len() > 20 { 16 } else { 30 };
    let height = HISTOGRAM_HEIGHT + HEADING + row_height * rows.len() as u32 + AXIS + MARGIN;

    let mut svg = String::new();
    {
        let page =
            SVGBackend::with_string(&mut svg, (MARGIN + left + CHART_WIDTH + COUNTS_WIDTH, height))
                .into_drawing_area();
        page.fill(&WHITE)?;
        let (top, bottom) = page.split_vertically(HISTOGRAM_HEIGHT);
        let name = Path::new(&report.source).file_name().unwrap_or_default().to_string_lossy();
        heading(&top, &format!("{}: histogram of {} readings", cut(&name, 75), all.count))?;
        histogram(&top, bins, left)?;
        let by =
            tables.last().map_or(String::new(), |t| format!("By {}{part}. ", t.labels.by.word()));
        heading(&bottom, &format!("{by}Box: quartiles and median. Line: min to max. Dot: mean."))?;
        boxes(
            &bottom,
            bins,
            left,
            &rows,
            &format!("Reading, from column {}", cut(&report.readings.column, 80)),
        )?;
    }
    crate::save::save(path, &svg)
        .with_context(|| format!("cannot write the plot to {}", path.display()))
}

/// Shortened in the middle, since long names often differ only at their ends.
fn cut(name: &str, most: usize) -> String {
    let mut letters = Vec::from_iter(shown(name).chars());
    if letters.len() > most {
        letters.splice(most / 2..=letters.len() - most / 2, ['…']);
    }
    letters.into_iter().collect()
}

fn font(size: u32, side: HPos) -> TextStyle<'static> {
    TextStyle::from(("sans-serif", size)).pos(Pos::new(side, VPos::Center))
}

fn heading(area: &Area, text: &str) -> Result<()> {
    Ok(area.draw_text(text, &font(19, HPos::Left), (MARGIN as i32, HEADING as i32 / 2))?)
}

/// A chart whose x counts bins, so that its grid lies on their edges.
fn chart<'a, 'b>(
    area: &'a Area<'b>,
    bins: &Bins,
    left: u32,
    (top, y_labels): (f64, usize),
    x_title: &str,
) -> Result<ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>> {
    // Constant data would give one bar as wide as the page.
    let spare = FEWEST_BINS.saturating_sub(bins.counts.len()) / 2;
    let (edges, beyond) = (bins.counts.len() + 1 + 2 * spare, spare as f64 + 0.4);
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .margin_right(COUNTS_WIDTH)
        .margin_top(HEADING)
        .margin_bottom(if x_title.is_empty() { 0 } else { MARGIN })
        .x_label_area_size(AXIS)
        .y_label_area_size(left)
        .build_cartesian_2d(-beyond..bins.counts.len() as f64 + beyond, 0.0..top)?;
    let whole = |at: f64| ((at - at.round()).abs() < 1e-6).then_some(at.round() as isize);
    chart
        .configure_mesh()
        .disable_y_mesh()
        .max_light_lines(0)
        .bold_line_style(GRID)
        .label_style(("sans-serif", 15))
        .x_labels(edges)
        .x_label_formatter(&|&at| whole(at).map_or(String::new(), |edge| bins.label(edge)))
        .y_labels(y_labels)
        .y_label_formatter(&|&at| whole(at).map_or(String::new(), |count| count.to_string()))
        .x_desc(x_title)
        .draw()?;
    Ok(chart)
}

fn histogram(area: &Area, bins: &Bins, left: u32) -> Result<()> {
    let tallest = bins.counts.iter().copied().max().unwrap_or(1);
    let y_axis = (1.1 * tallest as f64, 7.min(tallest as usize + 1));
    let chart = chart(area, bins, left, y_axis, "")?;
    for (bin, &count) in bins.counts.iter().enumerate().filter(|(_, count)| **count > 0) {
        let (x, y) = (bin as f64, count as f64);
        for style in [FILL.filled(), INK.into()] {
            chart.plotting_area().draw(&Rectangle::new([(x, 0.0), (x + 1.0, y)], style))?;
        }
        // A bar of a few outliers is too low to see.
        let label = Text::new(count.to_string(), (0, -9), font(13, HPos::Center));
        chart.plotting_area().draw(&(EmptyElement::at((x + 0.5, y)) + label))?;
    }
    Ok(())
}

fn boxes(
    area: &Area,
    bins: &Bins,
    left: u32,
    rows: &[(String, &Group)],
    title: &str,
) -> Result<()> {
    let chart = chart(area, bins, left, (rows.len() as f64, 0), title)?;
    let canvas = chart.plotting_area();
    for (row, (name, group)) in rows.iter().rev().enumerate() {
        let y = row as f64 + 0.5;
        let label =
            |text, x, dx, side| EmptyElement::at((x, y)) + Text::new(text, (dx, 0), font(15, side));
        canvas.draw(&label(name.clone(), chart.x_range().start, -8, HPos::Right))?;
        canvas.draw(&label(format!("n = {}", group.count), chart.x_range().end, 0, HPos::Left))?;
        if group.count == 0 {
            continue;
        }
        let [min, mean, max] = [group.min, group.mean, group.max].map(|v| bins.position(v));
        let [q1, median, q3] = group.quartiles.map(|value| bins.position(value));
        let upright = |x, reach: f64| [(x, y - reach), (x, y + reach)];
        for line in [[(min, y), (max, y)], upright(min, 0.18), upright(max, 0.18)] {
            canvas.draw(&PathElement::new(line, INK))?;
        }
        for style in [FILL.filled(), INK.into()] {
            canvas.draw(&Rectangle::new([(q1, y - 0.33), (q3, y + 0.33)], style))?;
        }
        canvas.draw(&PathElement::new(upright(median, 0.33), INK.stroke_width(2)))?;
        canvas.draw(&Circle::new((mean, y), 3, MEAN.filled()))?;
    }
    Ok(())
}
