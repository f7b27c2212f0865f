//! Single primitives through `Array`, each beside its plan, whose result it must give.

use anyhow::{Result, ensure};
use clprims::array::{Array, Value};
use clprims::*;

use crate::arrays::{finish, uniform};
use crate::harness::{Bench, medians_in_turns, time_of};

struct Rows<'a> {
    bench: &'a Bench,
    len: usize,
}

impl Rows<'_> {
    fn time<R, S>(
        &self,
        name: &str,
        ours: impl Fn() -> clprims::Result<R>,
        mut plan: impl FnMut() -> clprims::Result<S>,
    ) -> Result<()> {
        let times = medians_in_turns([&mut || time_of(&ours), &mut || time_of(&mut plan)])?;
        self.bench.print_beside_peer(&format!("array-vs-{name}"), (self.len, 4 * self.len), times);
        Ok(())
    }

    fn value<T: Value + PartialEq>(
        &self,
        name: &str,
        ours: impl Fn() -> Array<T>,
        plan: impl Fn() -> clprims::Result<T>,
    ) -> Result<()> {
        ensure!(ours().get()? == plan()?, "{name} is wrong");
        self.time(name, || ours().get(), plan)
    }

    /// The plan writes to a buffer that it keeps.
    fn array<T: Number>(
        &self,
        name: &str,
        ours: impl Fn() -> Array<T>,
        plan: impl Fn(&mut Buffer<T>) -> clprims::Result<()>,
    ) -> Result<()> {
        let queue = &self.bench.queue;
        let mut output = queue.zeros(ours().len()?)?;
        self.time(name, || finish(ours()), || plan(&mut output).and_then(|()| queue.finish()))?;
        ensure!(Array::from(output).to_vec()? == ours().to_vec()?, "{name} is wrong");
        Ok(())
    }
}

pub fn run(bench: &Bench, len: usize) -> Result<()> {
    if !bench.wants("array-vs") {
        return Ok(());
    }
    let (queue, rows) = (&bench.queue, Rows { bench, len });
    let x = uniform(queue, len, 0)?;
    let data = queue.upload(x.to_vec()?)?;
    let (sum, max, exact) = (Reduce::sum(queue)?, Reduce::max(queue)?, ExactSum::new(queue)?);
    rows.value("sum", || x.sum(), || sum.run(&data))?;
    rows.value("max", || x.max(), || max.run(&data))?;
    rows.value("exact-sum", || x.exact_sum(), || exact.run(&data))?;
    let (stats, extremes, quantiles) =
        (Stats::new(queue)?, MinMax::new(queue)?, Quantiles::new(queue)?);
    rows.value("mean", || x.mean(), || Ok(stats.run(&data)?.map_or(0.0, |all| all.mean as f32)))?;
    rows.value(
        "argmax",
        || x.argmax(),
        || Ok(extremes.run(&data)?.map_or(0, |e| e.argmax as u32)),
    )?;
    rows.value("median", || x.median(), || Ok(quantiles.run(&data, &[0.5])?[0] as f32))?;

    let (map, scan, sort) = (Map::new(queue, "x * 3")?, Scan::sum(queue)?, RadixSort::new(queue)?);
    rows.array("map", || &x * 3.0, |to| map.run(&data, to))?;
    rows.array("cumsum", || x.cumsum(), |to| scan.inclusive(&data, to))?;
    rows.array("sort", || x.sort(), |to| queue.copy(&data, &mut *to).and_then(|()| sort.sort(to)))?;
    rows.array("argsort", || x.argsort(), |to| sort.argsort(&data, to))?;
    let (top, best) = (TopK::new(queue)?, std::cell::RefCell::new(queue.zeros(len.min(1024))?));
    rows.array("top-k", || x.top_k(1024).1, |to| top.largest(&data, &mut *best.borrow_mut(), to))?;
    let (histogram, select) =
        (Histogram::even(queue, 256, 0.0..=1.0)?, Select::<f32>::new(queue, "x < 0.4f")?);
    rows.array("histogram", || x.histogram(256, 0.0..=1.0), |to| histogram.run(&data, to))?;
    rows.array("filter", || x.filter(x.lt(0.4)), |to| select.run(&data, to).map(drop))?;
    let (expand, part) = (Expand::new(queue)?, x.slice(..len / 4));
    let counts = queue.array(vec![4u32; len / 4])?;
    rows.array("repeat", || part.repeat(&counts), |to| expand.run(&part, &counts, to).map(drop))?;
    let transpose = Transpose::new(queue)?;
    rows.array("transpose", || x.transpose(32), |to| transpose.run(&data, 32, to))?;
    let (order, sorted) = (x.argsort().eval()?, x.sort().eval()?);
    let (gather, search) = (Gather::new(queue)?, Search::new(queue)?);
    rows.array("take", || x.take(&order), |to| gather.run(&data, &order, to))?;
    rows.array("search", || sorted.search(&sorted), |to| search.lower_bounds(&sorted, &sorted, to))
}
