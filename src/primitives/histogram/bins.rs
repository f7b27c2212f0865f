//! How a value finds its bin: the host's side of `cl/lib/bins.cl`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use crate::reference::reaches_edge;
use crate::runtime::Launch;
use crate::{Buffer, Number, Queue, Result};

/// The kernels' `bins_t`. Its words have 64 bits for 64-bit values, and otherwise 32.
#[derive(Debug, Clone)]
pub struct Bins {
    pub count: usize,
    /// The lowest and highest order keys that have a bin.
    keys: [u64; 2],
    /// `None` if the edges are searched.
    scale: Option<Scale>,
    /// The lowest key at or above each edge, as words.
    edges: Option<Arc<Buffer<u32>>>,
}

/// Turns a value into a position, and that into a bin by one multiplication.
#[derive(Debug, Clone, Copy, Default)]
struct Scale {
    /// A float times this power of two, cut to an integer, is its position.
    unit: f64,
    /// The position of the first edge.
    origin: u64,
    /// Bins for each step of position, rounded up: a whole word, then two of fraction.
    ratio: [u64; 3],
    /// The most by which cutting floats can move a value, as a word's fraction of a bin.
    doubt: u64,
}

fn word_bits<T>() -> u32 {
    if size_of::<T>() == 8 { 64 } else { 32 }
}

impl Scale {
    /// `bins` over `width` positions. Two words of fraction make the product's whole part exact.
    fn new<T>(bins: usize, origin: u64, width: u64) -> Self {
        let (bits, width) = (word_bits::<T>(), u128::from(width));
        let mut rest = bins as u128;
        let ratio = [0, 0, width - 1].map(|rounding| {
            let word = (rest + rounding) / width;
            rest = (rest % width) << bits;
            word as u64
        });
        Self { origin, ratio, ..Self::default() }
    }

    /// `None` for a range so near zero that a device may flush its values.
    fn of_floats<T: Number>(bins: usize, low: f64, high: f64) -> Option<Self> {
        let bits = word_bits::<T>();
        let exponent = (low.abs().max(high.abs()).to_bits() >> 52) as i32 - 1023;
        // The end furthest from zero lands between 2^(bits - 3) and twice that.
        let shift = bits as i32 - 3 - exponent;
        if shift > if bits == 64 { 1022 } else { 126 } {
            return None;
        }
        let unit = f64::from_bits(((shift + 1023) as u64) << 52);
        let (origin, end) = ((low * unit) as i64, (high * unit) as i64);
        let width = origin.abs_diff(end);
        // In a narrow range all values are so large that cutting loses nothing. Otherwise the
        // value and the edge each move by less than a step, and a bin has at least 16 steps.
        let is_narrow = width < 1 << (bits - 4);
        let doubt = if is_narrow { 0 } else { ((3 * bins as u128) << bits) / u128::from(width) };
        Some(Self { unit, doubt: doubt as u64, ..Self::new::<T>(bins, origin as u64, width) })
    }
}

impl Bins {
    pub fn even<T: Number>(queue: &Queue, count: usize, range: &RangeInclusive<T>) -> Result<Self> {
        let (low, high) = (*range.start(), *range.end());
        let keys = [lowest_key(low), highest_key(high)];
        let scale = match T::IS_FLOAT {
            _ if low == high => None,
            true => Scale::of_floats::<T>(count, low.as_(), high.as_()),
            false => Some(Scale::new::<T>(count, keys[0], keys[1] - keys[0])),
        };
        let edges = (0..=count).map(|edge| even_edge(edge, count, range, keys));
        let needs_edges = scale.is_none_or(|scale| scale.doubt > 0);
        let edges = needs_edges.then(|| upload::<T>(queue, edges)).transpose()?;
        Ok(Self { count, keys, scale, edges })
    }

    pub fn by_value<T: Number>(count: usize, range: &RangeInclusive<T>) -> Self {
        let keys = [range.start().to_order_key(), range.end().to_order_key()];
        Self { count, keys, scale: Some(Scale::new::<T>(1, keys[0], 1)), edges: None }
    }

    pub fn between<T: Number>(queue: &Queue, edges: &[T]) -> Result<Self> {
        let count = edges.len() - 1;
        let keys = [lowest_key(edges[0]), highest_key(edges[count])];
        let edges = upload::<T>(queue, edges.iter().copied().map(lowest_key))?;
        Ok(Self { count, keys, scale: None, edges: Some(edges) })
    }

    /// The kernels' switch.
    pub fn method(&self) -> &'static str {
        if self.scale.is_some() { "SCALED" } else { "SEARCHED" }
    }

    /// The kernels' `BINS_ARGS`.
    pub fn arguments<'k, T>(&self, launch: Launch<'k>) -> Launch<'k> {
        let Scale { unit, origin, ratio, doubt } = self.scale.unwrap_or_default();
        let is_wide = word_bits::<T>() == 64;
        let unit = if is_wide { unit.to_bits() } else { (unit as f32).to_bits().into() };
        let [lowest, highest] = self.keys;
        let launch = launch.value(self.count as u32);
        [lowest, highest - lowest, unit, origin, ratio[0], ratio[1], ratio[2], doubt]
            .into_iter()
            .fold(launch, |l, word| if is_wide { l.value(word) } else { l.value(word as u32) })
            .pointer(self.edges.as_ref().map(|edges| &edges.region))
    }
}

/// A float's zero has two keys, and both are the same number here.
fn lowest_key<T: Number>(value: T) -> u64 {
    highest_key(value) - u64::from(T::IS_FLOAT && value.is_zero())
}

fn highest_key<T: Number>(value: T) -> u64 {
    if value.is_zero() { T::zero() } else { value }.to_order_key()
}

/// The lowest key at or above an even bin's edge, by a search outwards from a rounded guess.
fn even_edge<T: Number>(
    edge: usize,
    count: usize,
    range: &RangeInclusive<T>,
    [mut low, mut high]: [u64; 2],
) -> u64 {
    let share = edge as f64 / count as f64;
    let guess = T::from(range.start().as_() * (1.0 - share) + range.end().as_() * share);
    let (mut probe, mut step) = (guess.map_or(low, T::to_order_key), 1u64);
    while low < high {
        probe = probe.clamp(low, high - 1);
        if reaches_edge(T::from_order_key(probe), edge, count, range) {
            high = probe;
            probe = probe.saturating_sub(step).max(low.midpoint(high));
        } else {
            low = probe + 1;
            probe = probe.saturating_add(step).min(low.midpoint(high));
        }
        step = step.saturating_mul(2);
    }
    low
}

fn upload<T>(queue: &Queue, keys: impl Iterator<Item = u64>) -> Result<Arc<Buffer<u32>>> {
    let words = match word_bits::<T>() {
        64 => Vec::from_iter(keys.flat_map(bytemuck::cast::<u64, [u32; 2]>)),
        _ => Vec::from_iter(keys.map(|key| key as u32)),
    };
    queue.upload(words).map(Arc::new)
}
