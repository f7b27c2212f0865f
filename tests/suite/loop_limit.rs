//! llvmpipe 22 silently ends every loop once a work-item has made 65,535 turns.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

const LEN: usize = 1_000_003;

fn limited_queues() -> [Queue; 2] {
    require(is_llvmpipe(&Device::best().unwrap()), "llvmpipe");
    [Family::Cpu, Family::Gpu].map(queue)
}

#[test]
#[ignore = "needs llvmpipe"]
fn long_inputs_are_shared_among_enough_work_items() -> Result<()> {
    let keys = any_bits::<u32>(&mut Rng::with_seed(0), LEN);
    let mut sorted = keys.clone();
    sorted.sort_unstable();
    for queue in limited_queues() {
        let (mut data, mut sums) = (queue.upload(&keys)?, queue.upload(&keys)?);
        Scan::sum(&queue)?.exclusive(&data, &mut sums)?;
        assert_same(&sums.to_vec()?, &reference::exclusive_sum::<u32, u32>(&keys), &queue);
        RadixSort::new(&queue)?.sort(&mut data)?;
        assert_same(&data.to_vec()?, &sorted, &queue);
        // Runs of bytes once ended the process in the compiler.
        let mut bytes = Vec::from_iter(keys[..9_999].iter().map(|&key| key as u8));
        let mut expected = bytes.clone();
        expected.sort_unstable();
        RadixSort::new(&queue)?.sort(&mut bytes)?;
        assert_same(&bytes, &expected, &queue);
    }
    Ok(())
}

#[test]
#[ignore = "needs llvmpipe"]
fn a_call_whose_loop_is_cut_short_is_refused() -> Result<()> {
    let step = |x: u32| x.wrapping_mul(x).wrapping_add(12_345) ^ x >> 7;
    let code = "uint y = x; for (uint t = 0; t < turns; t++) y = (y * y + 12345u) ^ y >> 7; \
                return y;";
    for queue in limited_queues() {
        let (plan, mut out) = (Map::<u32, u32>::new(&queue, code)?, [0]);
        // Either side of the limit, and the queue is sound after a refusal.
        for turns in [60_000u32, 66_000, 1 << 20, 3] {
            let outcome = plan.with("turns", turns).run(&[1u32][..], &mut out[..]);
            if turns > 65_535 && is_old_llvmpipe(queue.device()) {
                assert_error(outcome, Unsupported, &["Map", "65,535", "llvmpipe"]);
            } else {
                outcome?;
                assert_eq!(out[0], (0..turns).fold(1, |x, _| step(x)));
            }
        }
    }
    Ok(())
}
