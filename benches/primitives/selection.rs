//! `Quantiles` and `TopK`.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::{Bench, as_floats, distributions};

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    if !["median-f32", "quartiles-f32", "top-1024-f32"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    for (variant, keys) in distributions(len) {
        let host = as_floats(&keys);
        let device = bench.queue.upload(&host)?;
        rows(bench, &bench.queue, variant, &host, &device)?;
        if variant.is_empty() && bench.queue.family() == Family::Nvidia {
            let plain = Queue::builder(bench.queue.device()).family(Family::Gpu).build()?;
            rows(bench, &plain, "/gpu-family", &host, &device)?;
        }
    }
    Ok(())
}

fn rows(
    bench: &Bench,
    queue: &Queue,
    variant: &str,
    host: &[f32],
    device: &Buffer<f32>,
) -> Result<()> {
    let size = (host.len(), size_of_val(host));
    let wanted = |work| Some(format!("{work}{variant}")).filter(|name| bench.wants(name));
    for (work, fractions) in [("median-f32", &[0.5][..]), ("quartiles-f32", &[0.25, 0.5, 0.75])] {
        let Some(name) = wanted(work) else { continue };
        let plan = Quantiles::new(queue)?;
        let expected = reference::quantiles(host, fractions, QuantileMethod::Linear)?;
        ensure!(plan.run(device, fractions)? == expected, "{name} is wrong");
        bench.time(queue, &name, size, || plan.run(device, fractions))?;
    }
    if let Some(name) = wanted("top-1024-f32") {
        let (plan, k) = (TopK::new(queue)?, host.len().min(1024));
        let (mut values, mut indices) = (queue.zeros(k)?, queue.zeros::<u32>(k)?);
        plan.largest(device, &mut values, &mut indices)?;
        let found = indices.to_vec()?.into_iter().map(|index| index as usize).collect();
        ensure!((values.to_vec()?, found) == reference::largest(host, k)?, "{name} is wrong");
        bench.time(queue, &name, size, || {
            plan.largest(device, &mut values, &mut indices).and_then(|()| queue.finish())
        })?;
    }
    Ok(())
}
