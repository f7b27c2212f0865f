//! How much memory each kind of call takes, besides its inputs and results.

use clprims::array::{Array, ByKey};

use super::*;
use crate::processes::has_own_process;

/// It gives the bytes of its results.
type Call<'a> = &'a dyn Fn() -> Result<usize>;

#[test]
fn scratch_is_at_most_three_times_the_keys_and_values() -> Result<()> {
    // The device's buffers must be this test's alone.
    let test = "keyed::scratch::scratch_is_at_most_three_times_the_keys_and_values";
    if !has_own_process(test, &[]) {
        return Ok(());
    }
    let queue = queue(Family::Cpu);
    let len = 1 << 17;
    let x = queue.array(vec![1f32; len])?;
    for (set, keys) in key_sets::<u32>(len) {
        let (keys, i) = (queue.array(keys)?, queue.range(len));
        let others = keys.reverse().eval()?;
        let one = |result: Array<f32>| Ok(4 * result.eval()?.len()?);
        let index = |result: Array<u32>| Ok(4 * result.eval()?.len()?);
        let spread = |by: ByKey<f32, _>| Ok(one(by.sum())? + one(by.spread(by.sum()))?);
        // Each is made when it is due, so that it finds nothing known of the keys.
        // Where there are no values, the rows' numbers count as such.
        let calls: [(&str, usize, Call); 12] = [
            ("sum", 8, &|| one(x.by(&keys).sum())),
            ("mean", 8, &|| one(x.by(&keys).mean())),
            ("median", 8, &|| one(x.by(&keys).median())),
            ("argmax", 8, &|| index(x.by(&keys).argmax())),
            ("top_k", 8, &|| Ok(2 * index(x.by(&keys).top_k(2).1)?)),
            ("cumsum", 8, &|| one(x.by(&keys).cumsum())),
            ("spread", 8, &|| spread(x.by(&keys))),
            ("distinct", 4, &|| index(keys.distinct())),
            ("argsort", 12, &|| index((&keys, &others).argsort())),
            ("is_in", 4, &|| keys.is_in(&others).eval()?.len()),
            ("join", 8, &|| Ok(2 * index(keys.slice(..16).join(&others).1)?)),
            ("left_join", 8, &|| Ok(2 * index(keys.left_join(&i).1)?)),
        ];
        for (name, row_bytes, call) in calls {
            queue.release_scratch();
            let before = queue.held_bytes();
            // What the call frees is kept for reuse, so this is no less than its peak.
            let results = call()?;
            let scratch = queue.held_bytes() - before - results;
            assert!(
                scratch <= 3 * row_bytes * len,
                "{name} of {set}: {} bytes a row",
                scratch / len
            );
        }
    }
    Ok(())
}
