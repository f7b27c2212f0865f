//! From a host slice to a result on the host, beside rayon and std on all cores.

use anyhow::{Result, ensure};
use clprims::*;
use rayon::prelude::*;

use crate::harness::{Bench, median_seconds};

/// Elements that one rayon task takes.
const TASK: usize = 1 << 16;

type Row<'a> = &'a dyn Fn(&str) -> Result<()>;

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !bench.wants_any("host") {
        return Ok(());
    }
    let keys: Vec<u32> =
        (0..len as u64).into_par_iter().map(|i| fastrand::Rng::with_seed(i).u32(..)).collect();
    let floats: Vec<f32> =
        keys.par_iter().map(|&key| (key >> 8) as f32 / (1 << 24) as f32).collect();
    let rows: [(&str, Row); _] = [
        ("host-link", &|name| link(bench, name, &keys)),
        ("host-sum-f32", &|name| sum(bench, name, &floats)),
        ("host-scan-u32", &|name| scan(bench, name, &keys)),
        ("host-median-f32", &|name| median(bench, name, &floats)),
        ("host-sort-u32", &|name| sort(bench, name, &keys)),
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
    let by_rayon = || {
        let task_sum = |task: &[f32]| {
            // Independent lanes let the compiler use vectors.
            let (packs, rest) = task.as_chunks::<32>();
            let add =
                |lanes: [f32; 32], pack: &[f32; 32]| std::array::from_fn(|k| lanes[k] + pack[k]);
            packs.iter().fold([0.0; 32], add).iter().chain(rest).map(|&x| f64::from(x)).sum::<f64>()
        };
        floats.par_chunks(TASK).map(task_sum).sum::<f64>()
    };
    let plan = Reduce::sum(&bench.queue)?;
    ensure!((f64::from(plan.run(floats)?) / by_rayon() - 1.0).abs() < 1e-5, "{name} is wrong");
    let seconds = [timed(|| plan.run(floats))?, timed(|| Ok(by_rayon()))?];
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn scan(bench: &Bench, name: &str, keys: &[u32]) -> Result<()> {
    let by_rayon = |sums: &mut [u32]| {
        let total = |task: &[u32]| task.iter().fold(0, |sum: u32, &key| sum.wrapping_add(key));
        let totals: Vec<u32> = keys.par_chunks(TASK).map(total).collect();
        let starts = reference::exclusive_scan(&totals, 0, u32::wrapping_add);
        let tasks = keys.par_chunks(TASK).zip(sums.par_chunks_mut(TASK)).zip(starts);
        tasks.for_each(|((keys, sums), mut running)| {
            for (key, sum) in keys.iter().zip(sums) {
                running = running.wrapping_add(*key);
                *sum = running;
            }
        });
        Ok(())
    };
    let plan = Scan::<u32>::sum(&bench.queue)?;
    let (mut ours, mut theirs) = (vec![0; keys.len()], vec![0; keys.len()]);
    let seconds = [timed(|| plan.inclusive(keys, &mut ours))?, timed(|| by_rayon(&mut theirs))?];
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
    let seconds = [timed(|| plan.nth(floats, &[middle]))?, timed(by_std)?];
    bench.print_beside_peer(name, (floats.len(), size_of_val(floats)), seconds);
    Ok(())
}

fn sort(bench: &Bench, name: &str, keys: &[u32]) -> Result<()> {
    let plan = RadixSort::new(&bench.queue)?;
    let (mut ours, mut theirs) = (vec![0; keys.len()], vec![0; keys.len()]);
    let restore = |sorted: &mut Vec<u32>| {
        copy(keys, sorted);
        Ok(())
    };
    let by_rayon = |keys: &mut Vec<u32>| {
        keys.par_sort_unstable();
        Ok(())
    };
    let seconds = [
        median_seconds(&mut ours, restore, |keys| plan.sort(keys))?,
        median_seconds(&mut theirs, restore, by_rayon)?,
    ];
    ensure!(same(&ours, &theirs), "{name} is wrong");
    bench.print_beside_peer(name, (keys.len(), 2 * size_of_val(keys)), seconds);
    Ok(())
}

fn timed<R>(mut work: impl FnMut() -> clprims::Result<R>) -> Result<f64> {
    median_seconds(&mut (), |()| Ok(()), |()| work())
}

fn copy<T: Element>(from: &[T], to: &mut [T]) {
    to.par_chunks_mut(TASK)
        .zip(from.par_chunks(TASK))
        .for_each(|(to, from)| to.copy_from_slice(from));
}

fn same(a: &[u32], b: &[u32]) -> bool {
    a.par_chunks(TASK).zip(b.par_chunks(TASK)).all(|(a, b)| a == b)
}
