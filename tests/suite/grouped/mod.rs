//! Every plan over rows, columns, segments and windows.

mod arrays;
mod folds;
mod ranks;
mod refusals;
mod scratch;

use clprims::reference::Layout;
use clprims::*;
use fastrand::Rng;

use crate::support::*;

/// An input's length, and how it falls into groups.
#[derive(Clone)]
pub struct Shape {
    pub len: usize,
    pub layout: Layout,
    offsets: Vec<u32>,
}

impl Shape {
    pub fn new(len: usize, layout: Layout) -> Self {
        let offsets = match &layout {
            Layout::Segments(offsets) => offsets.iter().map(|&offset| offset as u32).collect(),
            _ => Vec::new(),
        };
        Self { len, layout, offsets }
    }

    fn segments(lengths: impl IntoIterator<Item = usize>, before: usize, after: usize) -> Self {
        let mut offsets = vec![before];
        lengths.into_iter().for_each(|len| offsets.push(offsets[offsets.len() - 1] + len));
        Self::new(offsets[offsets.len() - 1] + after, Layout::Segments(offsets))
    }

    pub fn groups(&self) -> Groups<'_> {
        match self.layout {
            Layout::Rows(width) => Groups::rows(width),
            Layout::Columns(width) => Groups::columns(width),
            Layout::Segments(_) => Groups::segments(&self.offsets),
            Layout::Windows(len) => Groups::windows(len),
        }
    }

    pub fn is_windows(&self) -> bool {
        matches!(self.layout, Layout::Windows(_))
    }

    pub fn each<T: Copy, A>(&self, data: &[T], twin: impl Fn(&[T]) -> A) -> Vec<A> {
        reference::reduce_each(data, &self.layout, twin).unwrap()
    }

    pub fn lists<T: Copy, A: Copy>(&self, data: &[T], twin: impl Fn(&[T]) -> Vec<A>) -> Vec<A> {
        reference::list_each(data, &self.layout, twin).unwrap()
    }

    /// What `call` writes for each group, given `data` and an output between guards.
    pub fn per_group<T: Element, A: Element>(
        &self,
        queue: &Queue,
        data: &[T],
        call: impl FnOnce(View<T>, &Groups, ViewMut<A>) -> Result<()>,
    ) -> Vec<A> {
        self.written(queue, data, self.groups().count(self.len).unwrap(), call).0
    }

    /// The same for each element in a group. The other places must keep their contents.
    pub fn per_element<T: Element, A: Element>(
        &self,
        queue: &Queue,
        data: &[T],
        call: impl FnOnce(View<T>, &Groups, ViewMut<A>) -> Result<()>,
    ) -> Vec<A> {
        let (now, before) = self.written(queue, data, self.len, call);
        let [first, end] = match &self.layout {
            Layout::Segments(offsets) => [offsets[0], offsets[offsets.len() - 1]],
            _ => [0, self.len],
        };
        assert!(same_bits(&now[..first], &before[..first]), "{self:?}");
        assert!(same_bits(&now[end..], &before[end..]), "{self:?}");
        now[first..end].to_vec()
    }

    fn written<T: Element, A: Element>(
        &self,
        queue: &Queue,
        data: &[T],
        len: usize,
        call: impl FnOnce(View<T>, &Groups, ViewMut<A>) -> Result<()>,
    ) -> (Vec<A>, Vec<A>) {
        let rng = &mut Rng::with_seed(self.len as u64);
        let (input, junk) = (Guarded::new(queue, rng, data), any_bits(rng, len));
        let mut output = Guarded::new(queue, rng, &junk);
        call(input.view(), &self.groups(), output.view_mut()).unwrap();
        (output.read(), junk)
    }
}

impl std::fmt::Debug for Shape {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} of {}", self.groups(), self.len)
    }
}

fn matrices(sizes: &[(usize, usize)]) -> Vec<Shape> {
    let both = |&(count, len): &(usize, usize)| {
        [Layout::Rows(len.max(1)), Layout::Columns(count)].map(|way| Shape::new(count * len, way))
    };
    sizes.iter().flat_map(both).collect()
}

fn windows(sizes: &[(usize, usize)]) -> Vec<Shape> {
    let shape = |&(count, len): &(usize, usize)| Shape::new(count + len - 1, Layout::Windows(len));
    sizes.iter().map(shape).collect()
}

/// Enough for every route on tiny tiles, and short enough for Oclgrind.
pub fn short_shapes() -> Vec<Shape> {
    let segments =
        [Shape::segments([3, 0, 0, 1, 17, 70, 2, 0, 600, 5, 0], 2, 3), Shape::segments([], 1, 1)];
    let matrices = matrices(&[(2, 0), (70, 1), (9, 7), (3, 33), (1, 2100)]);
    [&matrices, &segments[..], &windows(&[(0, 5), (9, 2), (330, 11), (25, 40), (9, 450)])].concat()
}

/// For the tuned tiles: both sides of each route's limits, and skewed segments.
pub fn long_shapes() -> Vec<Shape> {
    let rng = &mut Rng::with_seed(4);
    let mixed = Vec::from_iter((0..300).map(|_| rng.usize(..1 << 13) >> rng.u32(..14)));
    let crowd = |len| (0..len).map(|segment| segment % 3);
    let segments = [
        Shape::segments(mixed, 5, 9),
        Shape::segments(crowd(20_000).chain([150_000]).chain(crowd(500)), 0, 0),
        Shape::segments([0, 0], 0, 0),
        Shape::segments([300; 7], 0, 0),
    ];
    let matrices = matrices(&[
        (3, 0),
        (5000, 1),
        (3001, 3),
        (1025, 16),
        (700, 17),
        (300, 100),
        (260, 256),
        (65, 257),
        (33, 4096),
        (7, 8192),
        (5, 8193),
        (3, 70_001),
        (1, 200_000),
    ]);
    let short = [1, 2, 8, 9, 10, 16, 17, 18, 32].map(|len| (2500, len)).into_iter();
    let long = [(0, 9), (1, 33), (20_000, 41), (2400, 1001), (40, 2888), (2310, 2889), (99, 9001)];
    [&matrices, &segments[..], &windows(&Vec::from_iter(short.chain(long)))].concat()
}

/// Floats of one of the kinds that rankings get wrong.
pub fn awkward<T: Number>(rng: &mut Rng, len: usize) -> Vec<T> {
    const STRAYS: [f64; 6] = [f64::NAN, -f64::NAN, f64::INFINITY, -f64::INFINITY, 0.0, -0.0];
    let (kind, plain) = (rng.u8(..7), numbers::<T>(rng, len));
    let value = |i: usize| match kind {
        0 => T::from(7),
        1 => T::from(rng.u8(..3)),
        2 => T::from(STRAYS[rng.usize(..6)]),
        3 if rng.u8(..50) == 0 => T::from(STRAYS[rng.usize(..6)]),
        // They rise, and the large ones all fall to a few lanes.
        4 => T::from(if i % 64 < 4 { i } else { 0 }),
        _ => None,
    };
    (0..len).map(value).zip(plain).map(|(value, plain)| value.unwrap_or(plain)).collect()
}

pub fn without_nans<T: Number>(group: &[T], skips: bool) -> Vec<T> {
    group.iter().copied().filter(|value| !(skips && value.as_().is_nan())).collect()
}

/// As [`assert_same`], but any NaN stands for another.
#[track_caller]
pub fn assert_alike<T: Number>(found: &[T], expected: &[T], context: impl std::fmt::Debug) {
    let nan = T::from(f64::NAN);
    let settled = |values: &[T]| {
        Vec::from_iter(values.iter().map(|&x| nan.filter(|_| x.as_().is_nan()).unwrap_or(x)))
    };
    assert_same(&settled(found), &settled(expected), context);
}

/// Defines a module with a test of `check(queue, shapes)` on tiny tiles for each family.
macro_rules! on_tiny_tiles {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;
            on_tiny_tiles!(@ $check; nvidia Nvidia gpu Gpu cpu Cpu);
        }
    };
    (@ $check:expr; $($test:ident $family:ident)+) => {$(
        #[test]
        fn $test() -> Result<()> {
            $check(&tiny(Family::$family).build()?, &short_shapes())
        }
    )+};
}

/// The same on the tuned tiles. On a CPU, the two families for GPUs would run the same kernels.
macro_rules! on_tuned_tiles {
    ($name:ident, $check:expr) => {
        mod $name {
            use super::*;

            #[test]
            fn nvidia() -> Result<()> {
                $check(&queue(Family::Nvidia), &long_shapes())
            }

            #[test]
            #[ignore = "needs a GPU"]
            fn gpu() -> Result<()> {
                let queue = queue(Family::Gpu);
                require(queue.device().kind() == DeviceKind::Gpu, "a GPU");
                $check(&queue, &long_shapes())
            }

            #[test]
            fn cpu() -> Result<()> {
                $check(&queue(Family::Cpu), &long_shapes())
            }
        }
    };
}
use {on_tiny_tiles, on_tuned_tiles};
