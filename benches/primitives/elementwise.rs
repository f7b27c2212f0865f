//! `Map`, the dot product, `Gather`, `Scatter`, and users' kernels.

use std::fmt::Debug;

use anyhow::{Result, ensure};
use clprims::interop::{self, ocl};
use clprims::*;

use crate::harness::Bench;

const SCALE: &str = "
    kernel void scale(global const float *x, global float *y, float factor) {
        y[get_global_id(0)] = factor * x[get_global_id(0)];
    }";

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    launch(bench)?;
    if !["map", "dot", "gather", "scatter", "kernel"].iter().any(|work| bench.wants_any(work)) {
        return Ok(());
    }
    let mut rng = fastrand::Rng::with_seed(3);
    // Small integers, so that every product is exact whether or not it is fused.
    let bytes: Vec<u8> = (0..len + 1).map(|_| rng.u8(..)).collect();
    let floats: Vec<f32> = bytes.iter().map(|&byte| byte.into()).collect();
    maps(bench, &bytes, &floats, len)?;
    user_kernel(bench, &floats, "kernel-scale-f32", len)?;
    user_kernel(bench, &floats, "kernel-scale-f32/odd", len + 1)?;
    if bench.wants_any("gather") || bench.wants_any("scatter") {
        let mut indices: Vec<u32> = (0..len).map(|i| i as u32).rev().collect();
        permute(bench, "reversed", &floats[..len], &indices)?;
        // A multiplicative hash: neighbours land far apart, and it is quicker than a shuffle.
        let mask = (len - 1) as u32;
        indices.iter_mut().for_each(|index| *index = index.wrapping_mul(0x9e37_79b1) & mask);
        permute(bench, "spread", &floats[..len], &indices)?;
    }
    Ok(())
}

/// Checks, then times, work that fills a buffer after reading `read` bytes for each element.
fn row<U: Element + PartialEq + Debug>(
    bench: &Bench,
    name: &str,
    read: usize,
    expected: impl FnOnce() -> clprims::Result<Vec<U>>,
    work: impl Fn(&mut Buffer<U>) -> clprims::Result<()>,
) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (queue, expected) = (&bench.queue, expected()?);
    let (len, mut output) = (expected.len(), queue.zeros(expected.len())?);
    work(&mut output)?;
    ensure!(output.to_vec()? == expected, "{name} is wrong");
    let size = (len, len * (read + size_of::<U>()));
    bench.time(queue, name, size, || work(&mut output).and_then(|()| queue.finish()))
}

fn maps(bench: &Bench, bytes: &[u8], floats: &[f32], len: usize) -> Result<()> {
    let queue = &bench.queue;
    let (all, narrow) = (queue.upload(floats)?, queue.upload(&bytes[..len])?);
    let (x, y, bytes) = (all.slice(..len)?, queue.upload(&floats[1..])?, &bytes[..len]);

    let plan = Map::new(queue, "a * x + 1")?.with("a", 3f32);
    for (name, range) in [("map-f32", 0..len), ("map-f32/unaligned", 1..len + 1)] {
        let input = all.slice(range.clone())?;
        let expected = || Ok(reference::map(&floats[range], |x, _| 3.0 * x + 1.0));
        row(bench, name, 4, expected, |out| plan.run(&input, out))?;
    }
    let plan = Map::new(queue, "a * x + y")?.with("a", 3f32);
    let expected = || Ok(reference::map(floats.windows(2), |pair, _| 3.0 * pair[0] + pair[1]));
    row(bench, "map-f32/two-inputs", 8, expected, |out| plan.run((&x, &y), out))?;
    if bench.wants("map-u8/copy") {
        let mut copy = queue.zeros(len)?;
        bench.time(queue, "map-u8/copy", (len, 2 * len), || {
            queue.copy(&narrow, &mut copy).and_then(|()| queue.finish())
        })?;
    }
    let plan = Map::new(queue, "~x")?;
    let expected = || Ok(reference::map(bytes, |x, _| !x));
    row(bench, "map-u8", 1, expected, |out| plan.run(&narrow, out))?;
    let plan = Map::new(queue, "x")?;
    row(bench, "map-u8-to-f32", 1, || Ok(floats[..len].into()), |out| plan.run(&narrow, out))?;
    let plan = Map::new(queue, "convert_uchar_sat(x)")?;
    row(bench, "map-f32-to-u8", 4, || Ok(bytes.into()), |out| plan.run(&x, out))?;

    if bench.wants("dot-f32") {
        let (plan, expected) = (Reduce::dot(queue)?, reference::dot(&floats[..len], &floats[1..])?);
        let error = (plan.run((&x, &y))? - expected).abs();
        ensure!(error <= expected / (1 << 18) as f32, "dot-f32 is wrong");
        bench.time(queue, "dot-f32", (len, 8 * len), || plan.run((&x, &y)))?;
    }
    Ok(())
}

fn permute(bench: &Bench, order: &str, values: &[f32], indices: &[u32]) -> Result<()> {
    let queue = &bench.queue;
    let (x, at) = (queue.upload(values)?, queue.upload(indices)?);
    let (gather, scatter) = (Gather::new(queue)?, Scatter::new(queue)?);
    let expected = || reference::gather(values, indices);
    row(bench, &format!("gather-f32/{order}"), 8, expected, |out| gather.run(&x, &at, out))?;
    let expected = || {
        let mut output = vec![0.0; values.len()];
        reference::scatter(values, indices, &mut output).map(|()| output)
    };
    row(bench, &format!("scatter-f32/{order}"), 8, expected, |out| scatter.run(&x, &at, out))
}

fn user_kernel(bench: &Bench, floats: &[f32], name: &str, len: usize) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let (kernel, x) = (Kernel::new(&bench.queue, SCALE, "scale")?, bench.queue.upload(floats)?);
    let expected = || Ok(reference::map(&floats[..len], |x, _| 3.0 * x));
    // SAFETY: there is one work-item for each element of the output, and the input has as many.
    row(bench, name, 4, expected, |out| unsafe { kernel.launch(len, (&x, out, 3f32)) })
}

/// A small launch and the wait for it, beside the same through `ocl` with arguments set ahead.
fn launch(bench: &Bench) -> Result<()> {
    const LEN: usize = 256;
    if !bench.wants_any("launch") {
        return Ok(());
    }
    user_kernel(bench, &[1.0; LEN], "launch/kernel", LEN)?;

    // Sharing the benchmark's own queue would slow the rows after this one.
    let queue = interop::share_queue(&Queue::new(bench.queue.device())?)?;
    let filled =
        |value: f32| ocl::Buffer::builder().queue(queue.clone()).len(LEN).fill_val(value).build();
    let (x, y) = (filled(1.0)?, filled(0.0)?);
    let program = ocl::Program::builder().src(SCALE).build(&queue.context())?;
    let mut builder = ocl::Kernel::builder();
    builder.program(&program).name("scale").queue(queue.clone()).global_work_size(LEN);
    let kernel = builder.arg(&x).arg(&y).arg(3f32).build()?;
    bench.time(&bench.queue, "launch/bare-ocl", (LEN, 8 * LEN), || {
        // SAFETY: there is one work-item for each element.
        Ok(unsafe { kernel.enq() }.and_then(|()| queue.finish()))
    })?;
    let mut scaled = vec![0.0; LEN];
    y.read(&mut scaled).enq()?;
    ensure!(scaled == [3.0; LEN], "launch/bare-ocl is wrong");
    Ok(())
}
