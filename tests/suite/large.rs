//! Inputs whose counts and indices pass 32 bits.

use clprims::*;

use crate::support::*;

#[test]
fn two_to_the_28_ones_sum_exactly() -> Result<()> {
    let mut ones = Queue::best()?.zeros(1 << 28)?;
    for queue in queues() {
        queue.fill(&mut ones, 1f32)?;
        let sum = Reduce::sum(&queue)?.run(&ones);
        if is_old_llvmpipe(queue.device()) && queue.family() == Family::Cpu {
            // One work-item has to add 2^17 partial sums, which passes version 22's limit.
            assert_error(sum, Unsupported, &["65,535"]);
        } else {
            assert_eq!(sum?, 268_435_456.0, "{queue:?}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn counts_and_indices_pass_31_and_32_bits() -> Result<()> {
    let first = queue_with_room_for((1 << 32) + 5);
    for len in [(1 << 31) + 5, (1 << 32) + 5] {
        let mut bytes = first.zeros::<u8>(len)?;
        for queue in queues() {
            queue.fill(&mut bytes, 0)?;
            queue.fill(bytes.slice_mut(len - 1..)?, 7)?;
            let found = MinMax::new(&queue)?.run(&bytes)?.unwrap();
            assert_eq!((found.max, found.argmax, found.argmin), (7, len - 1, 0), "{queue:?}");
        }
        let summary = Stats::new(&first)?.run(&bytes)?.unwrap();
        assert_eq!((summary.count, summary.sum), (len as u64, 7.0));
        Scan::sum(&first)?.starting_from(1).inclusive_in_place(&mut bytes)?;
        assert_eq!(Reduce::sum(&first)?.run(&bytes)?, len as u64 + 7);
    }
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn radix_counts_pass_30_and_32_bits() -> Result<()> {
    let queue = queue_with_room_for((1 << 32) + 5);
    for len in [(1 << 30) + 5, (1 << 32) + 5] {
        // One digit has nearly all the keys, and the smallest key comes last.
        let mut keys = queue.zeros::<u8>(len)?;
        queue.fill(&mut keys, 7)?;
        queue.copy(&[9, 200], keys.slice_mut(..2)?)?;
        queue.fill(keys.slice_mut(len - 1..)?, 3)?;
        RadixSort::new(&queue)?.sort(&mut keys)?;
        assert_eq!(keys.slice(..2)?.to_vec()?, [3, 7]);
        assert_eq!(keys.slice(len - 3..)?.to_vec()?, [7, 9, 200]);
        assert_eq!(Reduce::sum(&queue)?.run(&keys)?, 7 * (len as u64 - 3) + 212);
    }
    Ok(())
}
