//! Statistics of rows, columns, segments and windows of f32. On a CPU, those of rows and windows
//! stand beside rayon; `benches/peers/groups.py` has the peers for a GPU.

use std::cell::RefCell;

use anyhow::{Result, ensure};
use clprims::reference::Layout;
use clprims::*;

use crate::grouped_rayon as by_rayon;
use crate::harness::{Bench, medians_in_turns, time_of};
use crate::keys::generate;

const WIDTHS: [usize; 4] = [16, 256, 4096, 131_072];
const WINDOWS: [usize; 5] = [1, 9, 101, 1001, 100_001];
/// The groups whose results are checked.
const SAMPLES: usize = 40;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Sum,
    Max,
    Argmax,
    Mean,
    /// With the mean.
    Variance,
    Median,
    Cumsum,
    Sort,
    Top(usize),
}

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    use Work::*;
    if !bench.wants_any("each-") || len < 1 << 22 {
        return Ok(());
    }
    let device = generate::<f32>(&bench.queue, len, "(r >> 40) * 0x1p-21f - 3")?;
    let input = Data { bench, host: device.to_vec()?, device };
    let matrix_work = [
        ("sum", Sum),
        ("argmax", Argmax),
        ("variance", Variance),
        ("cumsum", Cumsum),
        ("median", Median),
        ("top-8", Top(8)),
        ("sort", Sort),
    ];
    // One giant segment among many tiny or empty ones.
    let skewed = Vec::from_iter((0..len / 64).map(|at| at / 2 * 3).chain([len]));
    for (name, work) in matrix_work {
        let row = |shape: &str, size, layout| {
            input.row(&format!("each-{name}/{shape}-{size}"), work, len, &layout)
        };
        for width in [1, 3].into_iter().chain(WIDTHS).chain([len]) {
            row("rows", width.min(len), Layout::Rows(width))?;
        }
        WIDTHS.into_iter().try_for_each(|width| row("columns", width, Layout::Columns(width)))?;
        WIDTHS.into_iter().try_for_each(|tall| row("height", tall, Layout::Columns(len / tall)))?;
        row("skewed", skewed.len() - 1, Layout::Segments(skewed.clone()))?;
    }
    input.row("each-top-50/rows-131072", Top(50), len / 8, &Layout::Rows(131_072))?;
    for (name, work, len) in [("mean", Mean, len), ("max", Max, len), ("median", Median, len / 16)]
    {
        for window in WINDOWS {
            input.row(
                &format!("each-{name}/windows-{window}"),
                work,
                len,
                &Layout::Windows(window),
            )?;
        }
    }
    Ok(())
}

struct Data<'a> {
    bench: &'a Bench,
    host: Vec<f32>,
    device: Buffer<f32>,
}

type Call<'a> = Box<dyn Fn(ViewMut<f32>, ViewMut<u32>) -> clprims::Result<()> + 'a>;

fn plan<'a>(queue: &Queue, work: Work, x: &'a View<f32>, by: &'a Groups) -> Result<Call<'a>> {
    let (extremes, stats) = (MinMax::new(queue)?, Stats::new(queue)?);
    let (sum, scan, sort) = (Reduce::sum(queue)?, Scan::sum(queue)?, SegmentedSort::new(queue)?);
    let (quantiles, top) = (Quantiles::new(queue)?, TopK::new(queue)?);
    Ok(Box::new(move |values, indices| match work {
        Work::Sum => sum.run_each(x, by, values),
        Work::Max => extremes.max_each(x, by, values),
        Work::Argmax => extremes.argmax_each(x, by, indices),
        Work::Mean => stats.mean_each(x, by, values),
        Work::Variance => stats.variance_and_mean_each(x, by, 0, values),
        Work::Median => quantiles.run_each(x, by, 0.5, values),
        Work::Cumsum => scan.inclusive_each(x, by, values),
        Work::Sort => sort.sort_each(x, by, values),
        Work::Top(k) => top.largest_each(x, by, k, values, indices).map(drop),
    }))
}

/// What the reference gives for one group.
fn expected(work: Work, group: &[f32]) -> Result<Vec<f32>> {
    let summary = || reference::stats(group).map(GroupSummary::from).unwrap_or_default();
    Ok(match work {
        Work::Sum => vec![reference::sum(group)],
        Work::Max => vec![reference::max(group)],
        Work::Argmax => {
            vec![reference::min_max(group).map_or(u32::MAX, |e| e.argmax as u32) as f32]
        }
        Work::Mean => vec![summary().mean as f32],
        Work::Variance => vec![summary().variance(0) as f32],
        Work::Median if group.is_empty() => vec![f32::NAN],
        Work::Median => {
            vec![reference::quantiles(group, &[0.5], QuantileMethod::Linear)?[0] as f32]
        }
        Work::Cumsum => reference::inclusive_sum(group),
        Work::Sort => by_rayon::sorted(group),
        Work::Top(k) => reference::largest(group, k.min(group.len()))?.0,
    })
}

impl Data<'_> {
    fn row(&self, name: &str, work: Work, len: usize, layout: &Layout) -> Result<()> {
        let (bench, queue) = (self.bench, &self.bench.queue);
        if !bench.wants(name) {
            return Ok(());
        }
        let (offsets, len) = match layout {
            Layout::Segments(offsets) => (Vec::from_iter(offsets.iter().map(|&at| at as u32)), len),
            Layout::Rows(width) => (vec![0], len / width * width),
            _ => (vec![0], len),
        };
        let offsets = queue.upload(&offsets)?;
        let groups = match *layout {
            Layout::Rows(width) => Groups::rows(width),
            Layout::Columns(width) => Groups::columns(width),
            Layout::Segments(_) => Groups::segments(&offsets),
            Layout::Windows(window) => Groups::windows(window),
        };
        let count = groups.count(len)?;
        let room = match work {
            Work::Cumsum | Work::Sort => len,
            Work::Variance => 2 * count,
            Work::Top(k) => len.min(k * count),
            _ => count,
        };
        let (x, host) = (self.device.slice(..len)?, &self.host[..len]);
        let outputs = RefCell::new((queue.zeros::<f32>(room)?, queue.zeros::<u32>(room)?));
        let call = plan(queue, work, &x, &groups)?;
        let ours = || {
            let (values, indices) = &mut *outputs.borrow_mut();
            call(values.slice_mut(..)?, indices.slice_mut(..)?).and_then(|()| queue.finish())
        };
        let size = (len, 4 * (len + room));
        match by_rayon::peer(work, layout).filter(|_| queue.device().kind() == DeviceKind::Cpu) {
            None => bench.time(queue, name, size, ours)?,
            Some(peer) => {
                let mut results = vec![0.0; room];
                let mut theirs = || time_of(|| Ok(peer(host, &mut results)));
                let seconds = medians_in_turns([&mut || time_of(ours), &mut theirs])?;
                bench.print_beside_peer(name, size, seconds);
                ensure!(
                    is_right(work, layout, host, count, &|at| Ok(results[at]))?,
                    "rayon: {name}"
                );
            }
        }
        let (values, indices) = &*outputs.borrow();
        let found = |at| match work {
            Work::Argmax => Ok(indices.get(at)? as f32),
            _ => values.get(at),
        };
        ensure!(is_right(work, layout, host, count, &found)?, "{name} is wrong");
        Ok(())
    }
}

/// Checks some results of some groups, the first and the last among them.
fn is_right(
    work: Work,
    layout: &Layout,
    host: &[f32],
    count: usize,
    found: &dyn Fn(usize) -> clprims::Result<f32>,
) -> Result<bool> {
    let spread =
        |len: usize, most: usize| (0..len).step_by(len / most + 1).chain(len.checked_sub(1));
    for number in spread(count, SAMPLES.min(count / 8 + 1)) {
        let (group, first, step): (Vec<f32>, _, _) = match *layout {
            Layout::Rows(width) => (host[number * width..][..width].into(), number * width, 1),
            Layout::Columns(width) => {
                (host[number..].iter().step_by(width).copied().collect(), number, width)
            }
            Layout::Segments(ref at) => (host[at[number]..at[number + 1]].into(), at[number], 1),
            Layout::Windows(window) => (host[number..][..window].into(), number, 1),
        };
        let results = expected(work, &group)?;
        let first = match (work, layout) {
            (Work::Cumsum | Work::Sort, _) => first,
            // The tiny segments are shorter than k, and the giant comes last.
            (Work::Top(_), Layout::Segments(_)) => first,
            (Work::Top(_), Layout::Rows(_)) => number * results.len(),
            _ => number,
        };
        let allowed = match work {
            Work::Sum | Work::Cumsum => 1e-5 * group.len() as f32,
            Work::Mean | Work::Variance => 1e-4,
            _ => 0.0,
        };
        for at in spread(results.len(), 8) {
            let (found, expected) = (found(first + at * step)?, results[at]);
            if (found - expected).abs() > allowed || found.is_nan() != expected.is_nan() {
                return Ok(false);
            }
        }
    }
    Ok(true)
}
