//! The groupings of an `Array` of f32. On a CPU, rows and short windows
//! stand beside rayon; `benches/peers/groups.py` has the peers for a GPU.

use anyhow::{Result, ensure};
use clprims::array::{Array, Grouped};
use clprims::reference::Layout;
use clprims::*;
use rayon::slice::ParallelSliceMut;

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
    Argsort,
    Top(usize),
}

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    use Work::*;
    if !bench.wants_any("each-") || len < 1 << 22 {
        return Ok(());
    }
    let device = generate::<f32>(&bench.queue, len, "(r >> 40) * 0x1p-21f - 3")?;
    let input = Data { bench, host: device.to_vec()?, device: device.into() };
    let matrix_work = [
        ("sum", Sum),
        ("argmax", Argmax),
        ("variance", Variance),
        ("cumsum", Cumsum),
        ("median", Median),
        ("top-8", Top(8)),
        ("top-1000", Top(1000)),
        ("sort", Sort),
        ("argsort", Argsort),
    ];
    // One giant segment among many tiny ones.
    let skewed = Vec::from_iter((0..len / 64).map(|at| at / 2 * 3 + at % 2).chain([len]));
    let tiny = Vec::from_iter((0..=len / 4).map(|at| at / 2 * 8 + at % 2));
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
        row("tiny", tiny.len() - 1, Layout::Segments(tiny.clone()))?;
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
    device: Array<f32>,
}

fn statistic<K>(work: Work, groups: &Grouped<f32, K>) -> clprims::Result<Array<f32>> {
    match work {
        Work::Max => groups.max().eval(),
        Work::Argmax => Ok(groups.argmax().eval()?.cast()),
        Work::Mean => groups.mean().eval(),
        Work::Variance => {
            let (variances, means) = (groups.variance(0), groups.mean());
            means.eval().and(variances.eval())
        }
        Work::Median => groups.median().eval(),
        _ => groups.sum().eval(),
    }
}

fn results(work: Work, groups: &Grouped<f32>) -> clprims::Result<Array<f32>> {
    match work {
        Work::Cumsum => groups.cumsum().eval(),
        Work::Sort => groups.sort().eval(),
        Work::Argsort => Ok(groups.argsort().eval()?.cast()),
        Work::Top(k) => groups.top_k(k).0.eval(),
        _ => statistic(work, groups),
    }
}

/// What one group should give. The reference would take minutes to sort the longest.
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
            let middle = &by_rayon::sorted(group)[(group.len() - 1) / 2..=group.len() / 2];
            vec![reference::quantiles(middle, &[0.5], QuantileMethod::Linear)?[0] as f32]
        }
        Work::Cumsum => reference::inclusive_sum(group),
        Work::Sort => by_rayon::sorted(group),
        Work::Argsort => {
            let mut pairs = Vec::from_iter(group.iter().copied().zip(0u32..));
            pairs.par_sort_by(|a, b| a.0.total_cmp(&b.0));
            pairs.into_iter().map(|(_, at)| at as f32).collect()
        }
        Work::Top(k) => by_rayon::sorted(group).into_iter().rev().take(k).collect(),
    })
}

impl Data<'_> {
    fn row(&self, name: &str, work: Work, len: usize, layout: &Layout) -> Result<()> {
        let (bench, queue) = (self.bench, &self.bench.queue);
        if !bench.wants(name) {
            return Ok(());
        }
        let (offsets, len, count) = match *layout {
            Layout::Rows(width) => (&[][..], len / width * width, len / width),
            Layout::Columns(width) => (&[][..], len, width),
            Layout::Segments(ref offsets) => (&offsets[..], len, offsets.len() - 1),
            Layout::Windows(window) => (&[][..], len, len + 1 - window),
        };
        let offsets = queue.array(Vec::from_iter(offsets.iter().map(|&at| at as u32)))?;
        let (x, host) = (self.device.slice(..len).eval()?, &self.host[..len]);
        let ours = || {
            let found = match *layout {
                Layout::Rows(width) => results(work, &x.rows(width)),
                Layout::Columns(width) => results(work, &x.columns(width)),
                Layout::Segments(_) => results(work, &x.segments(&offsets)),
                Layout::Windows(window) => statistic(work, &x.windows(window)),
            };
            queue.finish().and(found)
        };
        let found = ours()?;
        let right = is_right((work, 1e-5), layout, host, count, &|at| found.slice(at..=at).get())?;
        ensure!(right, "{name} is wrong");

        let written = found.len()? << u8::from(work == Work::Variance);
        let size = (len, 4 * (len + written));
        let peer = by_rayon::peer(work, layout);
        let Some(peer) = peer.filter(|_| queue.device().kind() == DeviceKind::Cpu) else {
            return bench.time(queue, name, size, ours);
        };
        let mut found = vec![0.0; written];
        let mut theirs = || {
            time_of(|| {
                peer(host, &mut found);
                Ok(())
            })
        };
        let seconds = medians_in_turns([&mut || time_of(ours), &mut theirs])?;
        bench.print_beside_peer(name, size, seconds);
        // A plain sum of f32 rounds far more.
        let right = is_right((work, 1e-3), layout, host, count, &|at| Ok(found[at]))?;
        ensure!(right, "rayon's {name} is wrong");
        Ok(())
    }
}

/// Checks some results of some groups, the first and the last among them.
fn is_right(
    (work, error_per_term): (Work, f32),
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
            (Work::Cumsum | Work::Sort | Work::Argsort, _) => first,
            // The tiny segments are shorter than k, and any giant comes last.
            (Work::Top(_), Layout::Segments(_)) => first,
            (Work::Top(_), Layout::Rows(_)) => number * results.len(),
            _ => number,
        };
        let allowed = match work {
            Work::Sum | Work::Cumsum => error_per_term * group.len() as f32,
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
