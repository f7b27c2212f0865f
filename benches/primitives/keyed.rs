//! Groups and joins by key, through `Array`. `benches/peers/keyed.py` has their peers.

use anyhow::{Result, ensure};
use clprims::array::{Array, Scalar};
use clprims::reference::{self, is_less};
use clprims::{Number, QuantileMethod};

use crate::arrays::{finish, uniform};
use crate::harness::Bench;
use crate::keys::generate;

const GROUPS: [usize; 3] = [100, 100_000, 10_000_000];
/// The groups whose results are checked.
const SAMPLES: usize = 7;
/// Odd, so that different numbers stay different.
const SCRAMBLE: &str = "0xd1342543de82ef95ul";

pub fn run(bench: &Bench, len: usize) -> Result<()> {
    if !bench.wants_any("keyed-") {
        return Ok(());
    }
    for groups in GROUPS.into_iter().filter(|&groups| groups <= len) {
        let (random, sparse) = (format!("r % {groups}"), format!("r % {groups} * {SCRAMBLE}"));
        let name = |work: &str, variant: &str| format!("keyed-{work}-{groups}{variant}");
        statistic::<u32>(bench, &name("sum", ""), len, &random)?;
        statistic::<u32>(bench, &name("sum", "/sorted"), len, &format!("i * {groups} / {len}"))?;
        let zipf = format!("(uint)exp((r >> 40) * 0x1p-24f * log({groups}.0f))");
        statistic::<u32>(bench, &name("sum", "/zipf"), len, &zipf)?;
        statistic::<u64>(bench, &name("sum", "/u64"), len, &random)?;
        statistic::<u64>(bench, &name("sum", "/multiples"), len, &format!("{random} << 32"))?;
        statistic::<u64>(bench, &name("sum", "/sparse"), len, &sparse)?;
        statistic::<u32>(bench, &name("median", ""), len, &random)?;
        distinct(bench, &name("distinct", ""), len, &sparse)?;
        is_in(bench, &name("is-in", ""), len, groups)?;
    }
    statistic::<u32>(bench, "keyed-sum-1", len, "7")?;
    statistic::<u32>(bench, "keyed-sum-all", len, "(uint)i * 2654435761u")?;
    join(bench, "keyed-join", len, "1ul")?;
    join(bench, "keyed-join/sparse", len, SCRAMBLE)
}

fn keys<K: Number>(bench: &Bench, len: usize, key: &str) -> Result<Array<K>> {
    Ok(generate(&bench.queue, len, key)?.into())
}

/// The sum or the median, as `name` says.
fn statistic<K>(bench: &Bench, name: &str, len: usize, key: &str) -> Result<()>
where
    K: Number + Scalar<Stored = K>,
{
    if !bench.wants(name) {
        return Ok(());
    }
    let (keys, x, is_sum) =
        (keys::<K>(bench, len, key)?, uniform(&bench.queue, len, 2)?, name.contains("sum"));
    let ours = || finish(if is_sum { x.by(&keys).sum() } else { x.by(&keys).median() });
    let (found, names) = (ours()?.to_vec()?, keys.distinct().to_vec()?);
    ensure!(found.len() == names.len(), "{name} has too few results");
    let (all_keys, values) = (keys.to_vec()?, x.to_vec()?);
    for group in (0..names.len()).step_by(names.len().div_ceil(SAMPLES)) {
        let members = all_keys.iter().zip(&values).filter(|row| *row.0 == names[group]);
        let own = Vec::from_iter(members.map(|row| *row.1));
        let expected = match is_sum {
            true => reference::exact_sum(&own),
            false => reference::quantiles(&own, &[0.5], QuantileMethod::Linear)?[0] as f32,
        };
        ensure!((found[group] - expected).abs() <= 1e-6 * expected, "{name} is wrong");
    }
    bench.time(&bench.queue, name, (len, (size_of::<K>() + 4) * len), ours)
}

fn distinct(bench: &Bench, name: &str, len: usize, key: &str) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let keys = keys::<u64>(bench, len, key)?;
    let mut expected = keys.to_vec()?;
    expected.sort_unstable();
    expected.dedup();
    ensure!(keys.distinct().to_vec()? == expected, "{name} is wrong");
    bench.time(&bench.queue, name, (len, 8 * len), || finish(keys.distinct()))
}

/// Half of the keys are among the `known`.
fn is_in(bench: &Bench, name: &str, len: usize, known: usize) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let keys = keys::<u64>(bench, len, &format!("r % {} * {SCRAMBLE}", 2 * known))?;
    let others = self::keys::<u64>(bench, known, &format!("i * {SCRAMBLE}"))?;
    let expected = self::keys::<u8>(bench, len, &format!("r % {} < {known}", 2 * known))?;
    ensure!(keys.is_in(&others).eq(expected.ne(0)).all().get()?, "{name} is wrong");
    bench.time(&bench.queue, name, (len, 9 * len), || finish(keys.is_in(&others)))
}

/// Each left key is one of a sixteenth as many right ones, which are shuffled.
fn join(bench: &Bench, name: &str, len: usize, factor: &str) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let unique = len / 16;
    let left = keys::<u64>(bench, len, &format!("r % {unique} * {factor}"))?;
    let right = keys::<u64>(bench, unique, &format!("i * 2654435761ul % {unique} * {factor}"))?;
    let (left_rows, right_rows) = left.join(&right);
    let front =
        reference::join(&left.slice(..unique).to_vec()?, &right.to_vec()?, is_less).concat();
    let are_first =
        right_rows.slice(..unique).to_vec()?.into_iter().map(|row| row as usize).eq(front);
    let all_match = left_rows.eq(bench.queue.range(len)) & right.take(&right_rows).eq(&left);
    ensure!(are_first && all_match.all().get()?, "{name} is wrong");
    bench.time(&bench.queue, name, (len, 16 * len), || finish(left.join(&right).1))
}
