//! Queues, seeded data and comparisons that the tests share.

#[cfg(feature = "tracing")]
#[path = "launch_log.rs"]
mod launch_log;

use std::cmp::Ordering;
use std::fmt::Debug;

use bytemuck::Pod;
pub use clprims::ErrorKind::*;
use clprims::*;
use fastrand::Rng;

pub const FAMILIES: [Family; 3] = [Family::Nvidia, Family::Gpu, Family::Cpu];
pub const F32_BOUND: f64 = 1.0 / (1u64 << 18) as f64;
pub const F64_BOUND: f64 = 1.0 / (1u64 << 47) as f64;

/// Calls a generic function once for each number type.
macro_rules! for_each_number {
    ($function:ident $arguments:tt) => {
        $crate::support::for_each_integer!($function $arguments);
        $function::<f32> $arguments;
        if $crate::support::has_fp64() {
            $function::<f64> $arguments;
        }
    };
}

macro_rules! for_each_integer {
    ($function:ident $arguments:tt) => {
        $function::<u8> $arguments;
        $function::<u16> $arguments;
        $function::<u32> $arguments;
        $function::<u64> $arguments;
        $function::<i8> $arguments;
        $function::<i16> $arguments;
        $function::<i32> $arguments;
        $function::<i64> $arguments;
    };
}
pub(crate) use {for_each_integer, for_each_number};

pub fn builder(family: Family) -> QueueBuilder {
    #[cfg(feature = "tracing")]
    launch_log::start();
    Queue::builder(&Device::best().expect("the tests need an OpenCL device")).family(family)
}

pub fn queue(family: Family) -> Queue {
    builder(family).build().unwrap()
}

/// For a test that counts programs. With sub-groups, each may be built once more to find their size.
pub fn queue_without_sub_groups() -> Result<Queue> {
    Queue::builder(&Device::best()?).compiler_options("-cl-std=CL1.2").build()
}

/// A queue for each family.
pub fn queues() -> impl Iterator<Item = Queue> {
    FAMILIES.into_iter().map(queue)
}

/// The same for a test of every type. On a CPU, the two families for GPUs run much the same kernels,
/// and share the types: each gets floats, and integers of both signs.
pub fn queues_for<T: Number>() -> impl Iterator<Item = Queue> {
    let idle = if [2, 8].contains(&size_of::<T>()) { Family::Nvidia } else { Family::Gpu };
    queues().filter(move |queue| queue.device().kind() != DeviceKind::Cpu || queue.family() != idle)
}

/// A queue for each family, on a device without fp64 or 64-bit atomics.
pub fn plain_queues() -> impl Iterator<Item = Queue> {
    FAMILIES.into_iter().map(|family| builder(family).without_extensions().build().unwrap())
}

/// For a test marked `#[ignore = "needs ..."]`, which must fail rather than pass idle.
/// `scripts/run-suite.sh` tries each such test, and knows this failure by its first words.
#[track_caller]
pub fn require(is_met: bool, need: &str) {
    assert!(is_met, "cannot run here: needs {need}");
}

/// A queue on the best device, which must allow a buffer of `bytes`.
#[track_caller]
pub fn queue_with_room_for(bytes: usize) -> Queue {
    let queue = Queue::best().unwrap();
    let need = format!("a buffer of {bytes} bytes");
    require(bytes as u64 <= queue.device().info().max_buffer, &need);
    queue
}

/// One shape for every plan of a queue.
#[derive(Debug, Clone, Copy)]
pub struct TileShape {
    pub group: usize,
    pub rows: usize,
    pub pack: usize,
    pub block_tiles: usize,
    pub groups_per_unit: usize,
}

pub trait WithTileShape {
    fn tile_shape(self, shape: TileShape) -> Self;
}

impl WithTileShape for QueueBuilder {
    fn tile_shape(self, shape: TileShape) -> Self {
        let tuning =
            Tuning::for_all().work_group_size(shape.group).rows(shape.rows).pack(shape.pack);
        self.tuning(
            tuning.tiles_per_group(shape.block_tiles).groups_per_unit(shape.groups_per_unit),
        )
    }
}

/// Tiles so small that short inputs need many work-groups and several levels.
pub fn tiny(family: Family) -> QueueBuilder {
    let (group, block_tiles) = match family {
        Family::Nvidia => (64, 1),
        Family::Gpu => (3, 1),
        _ => (1, 3),
    };
    // Withheld prefixes make work-groups look back past their neighbour.
    let builder = builder(family).test_switch("POST_PREFIX_EVERY", 3);
    let builder = if family == Family::Gpu { stalling(builder, 7) } else { builder };
    builder.tile_shape(TileShape { group, rows: 2, pack: 2, block_tiles, groups_per_unit: 3 })
}

/// Of each `period` blocks, one never posts and one posts late, and nobody waits long for them.
pub fn stalling(builder: QueueBuilder, period: usize) -> QueueBuilder {
    builder.test_switch("PATIENCE", 2).test_switch("STALL_EVERY", period)
}

pub fn has_fp64() -> bool {
    Device::best().unwrap().info().fp64
}

pub fn is_llvmpipe(device: &Device) -> bool {
    device.name().starts_with("llvmpipe")
}

/// How often to repeat a long call. llvmpipe is some hundred times slower than other runtimes.
pub fn repeats(usual: usize) -> usize {
    if is_llvmpipe(&Device::best().unwrap()) { 3 } else { usual }
}

/// For a test of tens of thousands of launches, each of which llvmpipe takes milliseconds to link.
#[track_caller]
pub fn require_quick_launches() {
    require(!is_llvmpipe(&Device::best().unwrap()), "quick launches");
}

/// For a bound that only the tuned shapes meet: llvmpipe gets short tiles, and so more of them.
#[track_caller]
pub fn require_unbounded_loops() {
    require(!is_llvmpipe(&Device::best().unwrap()), "unbounded loops");
}

/// llvmpipe before Mesa 25 limits a work-item's loop turns.
pub fn is_old_llvmpipe(device: &Device) -> bool {
    is_llvmpipe(device) && device.info().driver.as_str() < "25"
}

/// Whether plans take elements of 3 bytes, and of other sizes that are no whole number of words.
pub fn takes_odd_sizes() -> bool {
    !is_old_llvmpipe(&Device::best().unwrap())
}

pub fn reduce_strategies() -> [ReduceStrategy; 2] {
    [ReduceStrategy::SingleLaunch, ReduceStrategy::MultiPass]
}

pub const SCAN_STRATEGIES: [ScanStrategy; 3] =
    [ScanStrategy::BlockAddition, ScanStrategy::TotalsThenScan, ScanStrategy::LookBack];

/// 2^k - 1, 2^k and 2^k + 1 for each k up to `max_bits`.
pub fn edge_lengths(max_bits: u32) -> impl Iterator<Item = usize> {
    (0..=max_bits).flat_map(|bits| [(1 << bits) - 1, 1 << bits, (1 << bits) + 1])
}

/// Seeded cases: a length of any magnitude below 2^`max_bits`, and a generator for the rest.
pub fn cases(count: u64, max_bits: u32) -> impl Iterator<Item = (usize, Rng)> {
    (0..count).map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        let bits = if seed % 3 == 0 { max_bits } else { rng.u32(0..=max_bits) };
        (rng.usize(0..1 << bits), rng)
    })
}

/// Random bit patterns: for floats, that includes NaNs of both signs and subnormals.
pub fn any_bits<T: Pod>(rng: &mut Rng, len: usize) -> Vec<T> {
    let mut values = vec![T::zeroed(); len];
    rng.fill(bytemuck::cast_slice_mut(&mut values));
    values
}

/// Integers of the whole range, or floats of both signs and mixed magnitudes.
pub fn numbers<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    if !is_float::<T>() {
        return any_bits(rng, len);
    }
    let mut one = || (rng.f64() - 0.3) * 10f64.powi(rng.i32(-2..4));
    (0..len).map(|_| T::from(one()).unwrap()).collect()
}

pub fn is_float<T: Number>() -> bool {
    T::one() / (T::one() + T::one()) != T::zero()
}

/// Data in the middle of a buffer, at a random offset, between guard values.
pub struct Guarded<T> {
    buffer: Buffer<T>,
    whole: Vec<T>,
    range: std::ops::Range<usize>,
}

impl<T: Element> Guarded<T> {
    pub fn new(queue: &Queue, rng: &mut Rng, data: &[T]) -> Self {
        let start = if rng.u8(0..4) == 0 { 0 } else { rng.usize(1..70) };
        let range = start..start + data.len();
        let mut whole = any_bits(rng, range.end + 40);
        whole[range.clone()].copy_from_slice(data);
        Self { buffer: queue.upload(&whole).unwrap(), whole, range }
    }

    pub fn junk(queue: &Queue, rng: &mut Rng, len: usize) -> Self {
        let junk = any_bits(rng, len);
        Self::new(queue, rng, &junk)
    }

    pub fn view(&self) -> View<'_, T> {
        self.buffer.slice(self.range.clone()).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        self.buffer.slice_mut(self.range.clone()).unwrap()
    }

    /// The data, after checking that the guards are intact.
    #[track_caller]
    pub fn read(&self) -> Vec<T> {
        let (now, (start, end)) =
            (self.buffer.to_vec().unwrap(), (self.range.start, self.range.end));
        assert!(same_bits(&now[..start], &self.whole[..start]), "wrote before the output");
        assert!(same_bits(&now[end..], &self.whole[end..]), "wrote after the output");
        now[start..end].to_vec()
    }
}

pub fn same_bits<T: Pod>(a: &[T], b: &[T]) -> bool {
    bytemuck::cast_slice::<T, u8>(a) == bytemuck::cast_slice::<T, u8>(b)
}

/// Reports the first difference rather than printing both.
#[track_caller]
pub fn assert_same<T: Pod + Debug>(actual: &[T], expected: &[T], context: impl Debug) {
    assert_eq!(actual.len(), expected.len(), "{context:?}");
    if same_bits(actual, expected) {
        return;
    }
    let i = (0..actual.len()).find(|&i| !same_bits(&actual[i..=i], &expected[i..=i])).unwrap();
    panic!("{:?} is not {:?} at {i} of {}: {context:?}", actual[i], expected[i], actual.len());
}

/// NumPy's order, written apart from the crate's.
pub fn numpy_order<T: Number>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.as_().is_nan().cmp(&b.as_().is_nan()))
}

/// `keys` with each run of ties put in one order, since a sort of keys alone may choose any.
pub fn untied<T: Number>(keys: &[T]) -> Vec<T> {
    let mut keys = keys.to_vec();
    for ties in keys.chunk_by_mut(|a, b| numpy_order(a, b).is_eq()) {
        ties.sort_by(|a, b| bytemuck::bytes_of(a).cmp(bytemuck::bytes_of(b)));
    }
    keys
}

#[track_caller]
pub fn assert_same_keys<T: Number>(actual: &[T], expected: &[T], context: impl Debug) {
    assert_same(&untied(actual), &untied(expected), context);
}

/// Integers must be equal; floats within the stated bound of a sum, given its sum of magnitudes.
#[track_caller]
pub fn assert_sum<T: Number>(actual: T, expected: T, magnitude: f64, context: impl Debug) {
    let bound = if size_of::<T>() == 4 { F32_BOUND } else { F64_BOUND };
    let close = is_float::<T>() && (actual.as_() - expected.as_()).abs() <= bound * magnitude;
    assert!(close || actual == expected, "{actual:?} is not {expected:?}: {context:?}");
}

/// `words` are what the message must name for its reader to find the cause.
#[track_caller]
pub fn assert_error<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    let message = error.to_string();
    assert_eq!(error.kind(), kind, "{message}");
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not all in: {message}");
}

/// The operator (a, b)∘(c, d) = (ac, bc + d), which does not commute.
pub fn affine() -> Op<[u32; 2]> {
    Op::new([1, 0], "(uint2)(a.x * b.x, a.y * b.x + b.y)")
}

pub fn compose([a, b]: [u32; 2], [c, d]: [u32; 2]) -> [u32; 2] {
    [a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d)]
}

/// Odd multipliers, so that no step forgets those before it.
pub fn affine_steps(rng: &mut Rng, len: usize) -> Vec<[u32; 2]> {
    (0..len).map(|_| [rng.u32(..) | 1, rng.u32(..)]).collect()
}
