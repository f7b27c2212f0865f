//! A user's float operator is not folded in one long chain.

use clprims::*;

use crate::support::*;

fn add() -> Op<f32> {
    Op::new(0.0, "a + b")
}

/// llvmpipe would take half an hour. One chain of its 2²² tenths would still be off by 4%.
fn tenths_len(queue: &Queue, usual: usize) -> usize {
    if is_llvmpipe(queue.device()) { 1 << 22 } else { usual }
}

#[track_caller]
fn assert_near(found: f32, count: usize, tolerance: f64, context: impl std::fmt::Debug) {
    let error = f64::from(found) / (count as f64 * f64::from(0.1f32)) - 1.0;
    assert!(error.abs() <= tolerance, "{found} is off by {error} after {count}: {context:?}");
}

#[test]
fn ones_add_up_exactly() -> Result<()> {
    let queue = Queue::best()?;
    let bytes = queue.zeros::<u8>(1 << 28)?;
    for op in [add(), add().commutative()] {
        assert_eq!(Reduce::new(&queue, op.map("1"))?.run(&bytes)?, 268_435_456.0);
    }
    Ok(())
}

#[test]
fn tenths_add_up_in_reductions_and_scans() -> Result<()> {
    for queue in queues() {
        let is_default = queue.family() == Queue::best()?.family();
        let len = tenths_len(&queue, if is_default { 1 << 26 } else { 1 << 24 });
        let (mut tenths, mut sums) = (queue.zeros(len)?, queue.zeros(len)?);
        queue.fill(&mut tenths, 0.1f32)?;
        assert_near(Reduce::new(&queue, add())?.run(&tenths)?, len, 1e-4, &queue);
        for strategy in SCAN_STRATEGIES {
            Scan::new(&queue, add())?.strategy(strategy).inclusive(&tenths, &mut sums)?;
            for count in [1, 70_000, len / 3, len] {
                assert_near(sums.get(count - 1)?, count, 1e-4, (&queue, strategy));
            }
        }
    }
    Ok(())
}

#[test]
fn tenths_add_up_in_long_segments_and_structs() -> Result<()> {
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Tally(f32, u32);
    impl Element for Tally {
        const CL_NAME: &str = "Tally";
        const CL_DEFINITION: &str = "typedef struct { float sum; uint count; } Tally;";
    }
    let queue = Queue::best()?;
    let len = tenths_len(&queue, 1 << 26);
    let (mut tenths, mut sums) = (queue.zeros(len)?, queue.zeros(len)?);
    queue.fill(&mut tenths, 0.1f32)?;
    let (offsets, mut total) = ([0, len as u32], [0.0]);
    SegmentedReduce::new(&queue, add())?.run(&tenths, &offsets, &mut total)?;
    assert_near(total[0], len, 1e-4, "by segment");
    SegmentedScan::new(&queue, add())?.inclusive(&tenths, &offsets, &mut sums)?;
    assert_near(sums.get(len - 1)?, len, 1e-4, "scanned by segment");

    let op = Op::new(Tally(0.0, 0), "(Tally){a.sum + b.sum, a.count + b.count}");
    let Tally(sum, count) = Reduce::new(&queue, op.map("(Tally){x, 1}"))?.run(&tenths)?;
    assert_eq!(count as usize, len);
    assert_near(sum, len, 1e-4, "a struct");
    Ok(())
}

#[test]
fn operands_keep_their_order_across_branches() -> Result<()> {
    // Associative in floats too, and not commutative.
    let last_marked =
        || Op::new([0.0f32; 2], "(float2)(a.x != 0 ? a.x : b.x, b.y != 0 ? b.y : a.y)");
    let data = Vec::from_iter((0..300_000).map(|i| [(i % 7 * i) as f32; 2]));
    let combine = |a: [f32; 2], b: [f32; 2]| {
        [if a[0] != 0.0 { a[0] } else { b[0] }, if b[1] != 0.0 { b[1] } else { a[1] }]
    };
    let expected = reference::inclusive_scan(&data, [0.0; 2], combine);
    for family in FAMILIES {
        let (queue, mut sums) = (tiny(family).build()?, data.clone());
        Scan::new(&queue, last_marked())?.inclusive_in_place(&mut sums)?;
        assert_same(&sums, &expected, &queue);
        assert_eq!(Reduce::new(&queue, last_marked())?.run(&data)?, expected[data.len() - 1]);
    }
    Ok(())
}
