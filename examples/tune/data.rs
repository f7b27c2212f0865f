//! Inputs that are made on the device, and outputs that are summed up there.

use anyhow::Result;
use clprims::*;

pub const BINS: usize = 100;
/// The mean length of a segment.
const SEGMENT: usize = 512;

/// Defines `r`, 64 well-mixed bits from `seed`.
const SCRAMBLE: &str = "ulong r = (seed + 1) * 0x9e3779b97f4a7c15;
    r = (r ^ r >> 31) * 0xbf58476d1ce4e5b9;
    r = (r ^ r >> 29) * 0x94d049bb133111eb;
    r ^= r >> 32;";

pub struct Data<T> {
    pub queue: Queue,
    /// Evenly spread, from 0 to [`Data::top`].
    pub keys: Buffer<T>,
    pub sorted: Buffer<T>,
    /// -1, 0 or 1, so that even float sums are exact in any order.
    pub steps: Buffer<T>,
    /// Each index once, shuffled.
    pub indices: Buffer<u32>,
    pub offsets: Buffer<u32>,

    pub out: Buffer<T>,
    /// For a second output, which is not checked.
    pub spare: Buffer<T>,
    pub out_indices: Buffer<u32>,
    pub out_bytes: Buffer<u8>,
    pub out_counts: Buffer<u64>,
    pub out_summaries: Buffer<GroupSummary>,
}

/// What the outputs hold, in brief.
pub struct Outcome {
    fingerprints: [u64; 4],
    summaries: Vec<GroupSummary>,
}

impl<T: Number> Data<T> {
    pub fn new(queue: &Queue, len: usize) -> Result<Self> {
        let keys = generate::<T>(queue, len, if Self::is_float() { "r * 0x1p-64f" } else { "r" })?;
        let mut sorted = queue.upload(&keys)?;
        let sort = RadixSort::new(queue)?;
        sort.sort(&mut sorted)?;
        let mut indices = queue.zeros(len)?;
        RadixSort::<u32>::new(queue)?.argsort(&generate::<u32>(queue, len, "r")?, &mut indices)?;

        let mut random = fastrand::Rng::with_seed(1);
        let mut offsets = vec![0];
        while let Some(&start) = offsets.last().filter(|&&start| start < len) {
            offsets.push(len.min(start + random.usize(..2 * SEGMENT)));
        }
        Ok(Self {
            queue: queue.clone(),
            keys,
            sorted,
            steps: generate(queue, len, "(int)(r % 3) - 1")?,
            indices,
            out: queue.zeros(len)?,
            spare: queue.zeros(len)?,
            out_indices: queue.zeros(len)?,
            out_bytes: queue.zeros(len)?,
            out_counts: queue.zeros(BINS)?,
            out_summaries: queue.zeros(offsets.len() - 1)?,
            offsets: queue.upload(Vec::from_iter(offsets.iter().map(|&offset| offset as u32)))?,
        })
    }

    fn is_float() -> bool {
        T::one() / (T::one() + T::one()) != T::zero()
    }

    /// No key is larger.
    pub fn top() -> T {
        if Self::is_float() { T::one() } else { reference::min(&[]) }
    }

    /// Resets the outputs. The sorts find their keys and values there.
    pub fn reset(&mut self) -> Result<()> {
        self.queue.copy(&self.keys, &mut self.out)?;
        self.queue.copy(&self.indices, &mut self.out_indices)?;
        Ok(self.queue.finish()?)
    }

    /// Runs `work` on fresh outputs.
    pub fn outcome(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<Outcome> {
        self.queue.fill(&mut self.out_bytes, 2)?;
        self.queue.fill(&mut self.out_counts, 0)?;
        self.queue.fill(&mut self.out_summaries, GroupSummary::default())?;
        self.reset()?;
        work(self)?;
        let fingerprints = [
            fingerprint(&self.queue, &self.out)?,
            fingerprint(&self.queue, &self.out_indices)?,
            fingerprint(&self.queue, &self.out_bytes)?,
            fingerprint(&self.queue, &self.out_counts)?,
        ];
        Ok(Outcome { fingerprints, summaries: self.out_summaries.to_vec()? })
    }

    /// Writes `results` to the front of `out`.
    pub fn put(&mut self, results: &[T]) -> Result<()> {
        Ok(self.queue.copy(results, self.out.slice_mut(..results.len())?)?)
    }

    pub fn put_summaries(&mut self, results: &[GroupSummary]) -> Result<()> {
        Ok(self.queue.copy(results, self.out_summaries.slice_mut(..results.len())?)?)
    }
}

impl Outcome {
    /// Only means and deviations are rounded; all else must be equal.
    pub fn matches(&self, expected: &Self) -> bool {
        let agree = |(a, b): (&GroupSummary, &GroupSummary)| {
            let close = |a: f64, b_figure: f64| (a - b_figure).abs() <= 2e-5 * b.std_dev(0);
            let extremes = (a.min, a.max) == (b.min, b.max);
            let moments = close(a.mean, b.mean) && close(a.std_dev(0), b.std_dev(0));
            a.count == b.count && (a.count == 0 || (extremes && moments))
        };
        self.fingerprints == expected.fingerprints
            && self.summaries.iter().zip(&expected.summaries).all(agree)
    }
}

fn generate<T: Number>(queue: &Queue, len: usize, value: &str) -> Result<Buffer<T>> {
    let mut values = queue.zeros(len)?;
    Map::new(queue, format!("ulong seed = i; {SCRAMBLE} return {value};"))?.run((), &mut values)?;
    Ok(values)
}

/// It changes with any bit of any element, and with their order.
fn fingerprint<T: Number>(queue: &Queue, values: &Buffer<T>) -> Result<u64> {
    let bits = ["uchar", "ushort", "uint", "ulong"][size_of::<T>().ilog2() as usize];
    let mix = format!("ulong seed = as_{bits}(x) + i * 0xd6e8feb86659fd93; {SCRAMBLE} return r;");
    Ok(Reduce::new(queue, Op::<u64>::sum().map(mix))?.run(values)?)
}
