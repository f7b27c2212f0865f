//! Arguments in `constant` memory.

use clprims::interop::{ocl, share_queue};

use super::*;

/// One of the device's limits on `constant` arguments.
fn constant_limit(queue: &Queue, limit: ocl::enums::DeviceInfo) -> anyhow::Result<usize> {
    Ok(share_queue(queue)?.device().info(limit)?.to_string().parse()?)
}

/// Oclgrind and GPUs refuse an allocation past the limit, whatever part of it is meant.
#[test]
fn tiny_tiles_constants_have_their_exact_size() -> anyhow::Result<()> {
    let queue = Queue::best()?;
    let most = constant_limit(&queue, ocl::enums::DeviceInfo::MaxConstantBufferSize)? / 4;
    let source = "kernel void look(global uint *out, constant uint *table, uint at) {
        *out = table[at];
    }";
    let kernel = Kernel::new(&queue, source, "look")?;
    let host = Vec::from_iter(0..most as u32 * 5 / 4);
    let (whole, len, mut out) = (queue.upload(&host)?, most / 3, [0u32]);
    // Leaves a block in the pool that is past the limit, and near enough in size to be lent.
    unsafe { Kernel::new(&queue, SOURCE, "add_scaled")?.launch(1, (&mut out, &host, 1u32))? };
    for range in [0..len, 1..len + 1, 256..len + 256, 0..most] {
        let last = range.len() as u32 - 1;
        unsafe { kernel.launch(1, (&mut out, &host[range.clone()], last))? };
        assert_eq!(std::mem::take(&mut out), [range.end as u32 - 1]);
        unsafe { kernel.launch(1, (&mut out, whole.slice(range.clone())?, last))? };
        assert_eq!(std::mem::take(&mut out), [range.end as u32 - 1]);
    }
    let sizes = [4 * most + 4, 4 * most].map(|bytes| bytes.to_string());
    let words = ["`look`", "`table`", "`constant`", &sizes[0], &sizes[1]];
    assert_error(
        unsafe { kernel.launch(1, (&mut out, &host[..=most], 0u32)) },
        InvalidArgument,
        &words,
    );
    assert_error(
        unsafe { kernel.launch(1, (&mut out, whole.slice(..=most)?, 0u32)) },
        InvalidArgument,
        &words,
    );
    Ok(())
}

#[test]
fn one_constant_too_many_is_named() -> anyhow::Result<()> {
    let queue = Queue::new(&Device::by_name("Portable Computing Language")?)?;
    assert_eq!(constant_limit(&queue, ocl::enums::DeviceInfo::MaxConstantArgs)?, 8);
    let source = "#define EIGHT constant int *a, constant int *b, constant int *c, \\
            constant int *d, constant int *e, constant int *f, constant int *g, constant int *h
        kernel void eight(global int *out, EIGHT) { *out = *a + *h; }
        kernel void nine(global int *out, EIGHT, constant int *ninth) { *out = *ninth; }";
    let (t, mut out) = (&[3], [0]);
    unsafe { Kernel::new(&queue, source, "eight")?.launch(1, (&mut out, t, t, t, t, t, t, t, t))? };
    let nine = Kernel::new(&queue, source, "nine")?;
    let refused = unsafe { nine.launch(1, (&mut out, t, t, t, t, t, t, t, t, t)) };
    assert_error(refused, InvalidArgument, &["`ninth`", "`constant`", "the 8"]);
    assert_eq!(out, [6]);
    Ok(())
}
