//! From a host slice to a result on the host, beside rayon and std on all cores.

use std::cmp::Ordering;

use anyhow::{Result, ensure};
use clprims::*;
use rayon::prelude::*;

use crate::harness::{Bench, medians_in_turns, time_of};
use crate::rayon_peers::{self, TASK};

type Row<'a> = &'a dyn Fn(&str) -> Result<()>;

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !bench.wants_any("host") {
        return Ok(());
    }
    let keys: Vec<u32> =
        (0..len as u64).into_par_iter().map(|i| fastrand::Rng::with_seed(i).u32(..)).collect();
    let floats: Vec<f32> =
        keys.par_iter().map(|&key| (key >> 8) as f32 / (1 << 24) as f32).collect();
    let rows: [(&str, Row); 9] = [
        ("host-link", &|name| link(bench, name, &keys)),
        ("host-sum-f32", &|name| sum(bench, name, &floats)),
        ("host-min-max-f32", &|name| min_max(bench, name, &floats)),
        ("host-stats-f32", &|name| stats(bench, name, &floats)),
        ("host-vec-add-f32", &|name| vec_add(bench, name, &floats)),
        ("host-scan-u32", &|name| scan(bench, name, &keys)),
        ("host-median-f32", &|name| median(bench, name, &floats)),
        ("host-sort-u32", &|name| sort(bench, name, &keys, u32::cmp)),
        ("host-sort-f32", &|name| sort(bench, name, &floats, f32::total_cmp)),
    ];
    rows.iter().filter(|(name, _)| bench.wants(name)).try_for_each(|(name, row)| row(name))
}

fn link(bench: &Bench, name: &str, keys: &[u32]) -> Result<()> {
    let (queue, size) = (&bench.queue, (keys.len(), size_of_val(keys)));
    let mut buffer = queue.zeros(keys.len())?;
    let mut both_ways = |kind: &str, host: &mut [u32]| {
        copy(keys, host);
        bench.time(queue, &format!("{name}-up{kind}"), size, || {
            queue.copy(&*host, &mut buffer).and_then(|()| queue.finish())
        })?;
        host.par_chunks_mut(TASK).for_each(|chunk| chunk.fill(0));
        bench
            .time(queue, &format!("{name}-down{kind}"), size, || queue.copy(&buffer, &mut *host))?;
        ensure!(same(host, keys), "{name} is wrong");
        Ok(())
    };
    both_ways("", &mut vec![0; keys.len()])?;
    both_ways("/pinned", &mut queue.pinned(keys.len())?)
}

fn sum(bench: &Bench, name: &str, floats: &[f32]) -> Result<()> {
    let (plan, by_rayon) = (Reduce::sum(&bench.queue)?, || Ok(rayon_peers::sum(floats)));
    ensure!(close(plan.run(floats)?.into(), by_rayon()?), "{name} is wrong");
    let seconds = compare(|| plan.run(floats), by_rayon)?;
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn min_max(bench: &Bench, name: &str, floats: &[f32]) -> Result<()> {
    let (plan, by_rayon) = (MinMax::new(&bench.queue)?, || Ok(rayon_peers::arg_extremes(floats)));
    let found = plan.run(floats)?.map(|found| [Some(found.argmin), Some(found.argmax)]);
    ensure!(found == Some(by_rayon()?), "{name} is wrong");
    let seconds = compare(|| plan.run(floats), by_rayon)?;
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn stats(bench: &Bench, name: &str, floats: &[f32]) -> Result<()> {
    let (plan, by_rayon) = (Stats::new(&bench.queue)?, || Ok(rayon_peers::stats(floats)));
    let found = plan.run(floats)?.map(|s| [s.mean, s.variance(0), s.min.into(), s.max.into()]);
    let mut pairs = found.unwrap_or_default().into_iter().zip(by_rayon()?);
    ensure!(pairs.all(|(ours, theirs)| close(ours, theirs)), "{name} is wrong");
    let seconds = compare(|| plan.run(floats), by_rayon)?;
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn vec_add(bench: &Bench, name: &str, a: &[f32]) -> Result<()> {
    let (plan, b) = (VecAdd::new(&bench.queue)?, a.par_iter().rev().copied().collect::<Vec<_>>());
    let (mut ours, mut theirs) = (vec![0.0; a.len()], vec![0.0; a.len()]);
    let by_rayon = || {
        rayon_peers::add(a, &b, &mut theirs);
        Ok(())
    };
    let seconds = compare(|| plan.run(a, &b, &mut ours), by_rayon)?;
    ensure!(same(&ours, &theirs), "{name} is wrong");
    bench.print_beside_peer(name, (a.len(), 3 * size_of_val(a)), seconds);
    Ok(())
}

fn scan(bench: &Bench, name: &str, keys: &[u32]) -> Result<()> {
    let plan = Scan::<u32>::sum(&bench.queue)?;
    let (mut ours, mut theirs) = (vec![0; keys.len()], vec![0; keys.len()]);
    let by_rayon = || {
        rayon_peers::scan(keys, &mut theirs);
        Ok(())
    };
    let seconds = compare(|| plan.inclusive(keys, &mut ours), by_rayon)?;
    ensure!(same(&ours, &theirs), "{name} is wrong");
    bench.print_beside_peer(name, (keys.len(), 2 * size_of_val(keys)), seconds);
    Ok(())
}

fn median(bench: &Bench, name: &str, floats: &[f32]) -> Result<()> {
    let (plan, middle) = (Quantiles::new(&bench.queue)?, floats.len() / 2);
    let mut spare = vec![0.0; floats.len()];
    let mut by_std = || {
        copy(floats, &mut spare);
        Ok(*spare.select_nth_unstable_by(middle, f32::total_cmp).1)
    };
    ensure!(plan.nth(floats, &[middle])? == [by_std()?], "{name} is wrong");
    let seconds = compare(|| plan.nth(floats, &[middle]), by_std)?;
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn sort<K: Number>(
    bench: &Bench,
    name: &str,
    keys: &[K],
    order: impl Fn(&K, &K) -> Ordering + Sync,
) -> Result<()> {
    let plan = RadixSort::new(&bench.queue)?;
    let (mut ours, mut theirs) = (keys.to_vec(), keys.to_vec());
    let mut by_plan = || {
        copy(keys, &mut ours);
        time_of(|| plan.sort(&mut ours))
    };
    let mut by_rayon = || {
        copy(keys, &mut theirs);
        time_of(|| {
            theirs.par_sort_unstable_by(&order);
            Ok(())
        })
    };
    let seconds = medians_in_turns([&mut by_plan, &mut by_rayon])?;
    ensure!(same(&ours, &theirs), "{name} is wrong");
    bench.print_beside_peer(name, (keys.len(), 2 * size_of_val(keys)), seconds);
    Ok(())
}

fn compare<A, B>(
    mut ours: impl FnMut() -> clprims::Result<A>,
    mut peer: impl FnMut() -> clprims::Result<B>,
) -> Result<[f64; 2]> {
    medians_in_turns([&mut || time_of(&mut ours), &mut || time_of(&mut peer)])
}

fn copy<T: Element>(from: &[T], to: &mut [T]) {
    to.par_chunks_mut(TASK)
        .zip(from.par_chunks(TASK))
        .for_each(|(to, from)| to.copy_from_slice(from));
}

fn close(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-5 * b.abs()
}

fn same<T: Element + PartialEq>(a: &[T], b: &[T]) -> bool {
    a.par_chunks(TASK).zip(b.par_chunks(TASK)).all(|(a, b)| a == b)
}
