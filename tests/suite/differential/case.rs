//! One case's length and data.

use bytemuck::{Pod, cast_slice_mut};
use clprims::*;
use fastrand::Rng;

use crate::support::is_float;

pub struct Case {
    pub queue: Queue,
    pub rng: Rng,
    pub len: usize,
    /// Whether host data is taken in chunks, and a long slice that cannot be is refused.
    pub streams: bool,
    pub all_on_host: bool,
}

impl Case {
    pub fn new(queue: &Queue, mut rng: Rng, max_bits: u32, is_long: bool, streams: bool) -> Self {
        let bits = if is_long { max_bits } else { rng.u32(0..=max_bits) };
        let len = rng.usize(1 << bits >> 1..=1 << bits);
        // A tile is a small odd number times a power of two.
        let unit = 1 << bits.saturating_sub(rng.u32(1..7));
        let len =
            if rng.bool() { len } else { (len / unit * unit + 1).saturating_sub(rng.usize(..3)) };
        Self { queue: queue.clone(), all_on_host: streams && rng.bool(), rng, len, streams }
    }

    /// A number up to `most`, of any magnitude.
    pub fn up_to(&mut self, most: usize) -> usize {
        let bits = self.rng.u32(0..=usize::BITS - most.leading_zeros());
        self.rng.usize(0..=most.min(1 << bits))
    }

    /// The plan, with a count on the device if `wanted`, and the number of elements that it takes.
    pub fn counted<P: UpTo>(&mut self, plan: &P, wanted: bool) -> Result<(P, usize)> {
        if !wanted {
            return Ok((plan.clone(), self.len));
        }
        let count = [self.len, self.up_to(self.len), self.rng.usize(..=self.len)];
        let count = count[self.rng.usize(..3)];
        Ok((plan.up_to(&self.queue.upload(&[count as u64])?), count))
    }

    /// Words of `bits` bits, in one of the shapes that primitives treat differently.
    pub fn words(&mut self, len: usize, bits: u32) -> Vec<u64> {
        let (mask, spread) = (u64::MAX >> (64 - bits), self.up_to(len).max(1) as u64);
        let rng = &mut self.rng;
        let ends = [0, 1, mask, mask / 2, mask / 2 + 1, rng.u64(..), rng.u64(..)];
        let (base, step) = (ends[rng.usize(..7)], (mask / len.max(1) as u64).max(1));
        let (shape, mut run) = (rng.u8(..12), base);
        let word = |i: u64| match shape {
            0 => base,
            1 => ends[rng.usize(..7)],
            2 => base.wrapping_add(rng.u64(..=spread)),
            3 => base.wrapping_add(i / spread),
            4 => i.wrapping_mul(step),
            5 => !i.wrapping_mul(step),
            6 => base.wrapping_add(i % spread),
            7 => rng.u64(..) & rng.u64(..) & rng.u64(..),
            8 if rng.u64(..spread) > 0 => base,
            9 => {
                run = if rng.u64(..spread) > 0 { run } else { rng.u64(..) };
                run
            }
            _ => rng.u64(..),
        };
        (0..len as u64).map(word).map(|word| word & mask).collect()
    }

    /// Any bits. Elements of over 8 bytes have their word in one place, and zeros elsewhere or not.
    pub fn elements<T: Pod>(&mut self, len: usize) -> Vec<T> {
        let mut elements = vec![T::zeroed(); len];
        self.fill(cast_slice_mut(&mut elements), size_of::<T>());
        elements
    }

    fn fill(&mut self, bytes: &mut [u8], size: usize) {
        let (width, repeats) = (size.min(8), size > 8 && self.rng.bool());
        let (words, at) =
            (self.words(bytes.len() / size, 8 * width as u32), self.rng.usize(..=size - width));
        for (element, word) in bytes.chunks_mut(size).zip(words) {
            if repeats {
                Rng::with_seed(word).fill(element);
            }
            element[at..at + width].copy_from_slice(&word.to_le_bytes()[..width]);
        }
    }

    /// Numbers whose sums and squares stay in range. Floats may have some of `strays` among them.
    pub fn amounts<T: Number>(&mut self, len: usize, strays: &[f64]) -> Vec<T> {
        let amounts = match is_float::<T>() {
            true => self.reals(len, if size_of::<T>() == 2 { 0 } else { 8 }, strays),
            false => self.integers(len, 8 * size_of::<T>() as u32, T::from(-1).is_some()),
        };
        amounts.into_iter().map(|amount| T::from(amount).unwrap()).collect()
    }

    fn integers(&mut self, len: usize, bits: u32, is_signed: bool) -> Vec<f64> {
        let bits = bits.min(44);
        let middle = if is_signed { 2f64.powi(bits as i32 - 1) } else { 0.0 };
        self.words(len, bits).into_iter().map(|word| word as f64 - middle).collect()
    }

    fn reals(&mut self, len: usize, decades: i32, strays: &[f64]) -> Vec<f64> {
        let scale = 10f64.powi(self.rng.i32(-decades..=decades)) / 1e6;
        let middle = [0.0, 8_388_608.0, 3e6][self.rng.usize(..3)];
        let words = self.words(len, 24).into_iter();
        let mut reals = Vec::from_iter(words.map(|word| (word as f64 - middle) * scale));
        if len > 0 && !strays.is_empty() && self.rng.u8(..4) == 0 {
            for _ in 0..=self.up_to(len) {
                reals[self.rng.usize(..len)] = strays[self.rng.usize(..strays.len())];
            }
        }
        reals
    }

    /// Any bits, or amounts among the floats that orders treat specially.
    pub fn keys<T: Number>(&mut self, len: usize) -> Vec<T> {
        match self.rng.bool() {
            true => self.elements(len),
            false => self.amounts(len, &[-0.0, 0.0, f64::NAN, -f64::NAN, f64::INFINITY]),
        }
    }

    /// Segments of mixed magnitudes, some empty, that may leave elements out at both ends.
    pub fn offsets(&mut self) -> Vec<usize> {
        let [first, spare] =
            [(); 2].map(|()| if self.rng.bool() { 0 } else { self.up_to(self.len / 2) });
        let (end, usual, shape) = (self.len - spare, self.up_to(self.len).max(1), self.rng.u8(..4));
        let (mut offsets, mut offset) = (vec![first], first);
        while offset < end || self.rng.u8(..4) == 0 {
            let len = match shape {
                0 => usual,
                1 if self.rng.u8(..30) == 0 => self.up_to(self.len),
                2 => self.up_to(usual),
                _ => self.rng.usize(..=usual),
            };
            offset = end.min(offset + len);
            offsets.push(offset);
        }
        offsets
    }

    /// Keys in runs. Neighbouring runs may happen to have the same key.
    pub fn runs<K: Pod>(&mut self) -> Vec<K> {
        let (mut keys, offsets) = (self.elements(self.len), self.offsets());
        for ends in offsets.windows(2).filter(|ends| ends[0] < ends[1]) {
            let key = keys[ends[0]];
            keys[ends[0]..ends[1]].fill(key);
        }
        keys
    }
}

pub fn at<T: Copy>(items: &[T], indices: &[usize]) -> Vec<T> {
    indices.iter().map(|&index| items[index]).collect()
}

pub fn typed<I: IndexType>(indices: &[usize]) -> Vec<I> {
    indices.iter().map(|&index| I::from(index).unwrap()).collect()
}

pub fn is_nan<T: Number>(value: T) -> bool {
    value.as_().is_nan()
}

/// What a plan takes of `data`.
pub fn taken<T: Number>(data: &[T], skips_nan: bool) -> Vec<T> {
    data.iter().copied().filter(|&value| !(skips_nan && is_nan(value))).collect()
}

/// Whether `value` is from `low` to `high` in the total order. Any NaN stands for another.
pub fn is_within<T: Number>(value: T, [low, high]: [T; 2]) -> bool {
    !(reference::is_less(&value, &low) || reference::is_less(&high, &value))
        || (is_nan(value) && is_nan(low))
}
