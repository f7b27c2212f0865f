//! What a careful Rust programmer would write for the host's cores, given no NaN and a length that
//! is a power of two.

use std::array::from_fn;

use clprims::reference;
use rayon::prelude::*;

/// Elements that one task takes.
pub const TASK: usize = 1 << 16;
/// Independent accumulators, which let the compiler use vectors.
const LANES: usize = 32;

/// Declares a function that is compiled for AVX2 as well, since an OpenCL runtime compiles for the
/// processor at hand.
macro_rules! vectorised {
    (fn $name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block) => {
        fn $name($($argument: $type),*) -> $result {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn with_avx2($($argument: $type),*) -> $result $body
                // SAFETY: the processor has AVX2.
                return unsafe { with_avx2($($argument),*) };
            }
            $body
        }
    };
}

vectorised! {
    fn task_sum(task: &[f32]) -> f64 {
        let mut sums = [0.0; LANES];
        for pack in task.as_chunks::<LANES>().0 {
            sums = from_fn(|k| sums[k] + pack[k]);
        }
        sums.into_iter().map(f64::from).sum()
    }
}

pub fn sum(floats: &[f32]) -> f64 {
    floats.par_chunks(TASK).map(task_sum).sum()
}

vectorised! {
    fn range(task: &[f32]) -> [f32; 2] {
        let lower = |a: f32, b: f32| if a < b { a } else { b };
        let higher = |a: f32, b: f32| if a > b { a } else { b };
        let (mut low, mut high) = ([task[0]; LANES], [task[0]; LANES]);
        for pack in task.as_chunks::<LANES>().0 {
            low = from_fn(|k| lower(low[k], pack[k]));
            high = from_fn(|k| higher(high[k], pack[k]));
        }
        [low.into_iter().fold(task[0], lower), high.into_iter().fold(task[0], higher)]
    }
}

/// The first indices of the min and the max. Only the two tasks that hold them are searched.
pub fn arg_extremes(floats: &[f32]) -> [Option<usize>; 2] {
    let ranges: Vec<[f32; 2]> = floats.par_chunks(TASK).map(range).collect();
    [(0, f32::min as fn(f32, f32) -> f32), (1, f32::max)].map(|(end, better)| {
        let best = ranges.iter().map(|range| range[end]).reduce(better)?;
        let first = TASK * ranges.iter().position(|range| range[end] == best)?;
        Some(first + floats[first..].iter().position(|&x| x == best)?)
    })
}

vectorised! {
    fn sums_around(shift: f64, task: &[f32]) -> [f64; 2] {
        let (mut sums, mut squares) = ([0.0; LANES / 2], [0.0; LANES / 2]);
        for pack in task.as_chunks::<{ LANES / 2 }>().0 {
            let offsets: [f64; LANES / 2] = from_fn(|k| f64::from(pack[k]) - shift);
            sums = from_fn(|k| sums[k] + offsets[k]);
            squares = from_fn(|k| squares[k] + offsets[k] * offsets[k]);
        }
        // Without the barrier, the compiler pairs each sum with its square instead of its neighbours.
        std::hint::black_box([sums, squares]).map(|lanes| lanes.iter().sum())
    }
}

/// The mean, variance, min and max, from sums in f64 around the first element.
pub fn stats(floats: &[f32]) -> [f64; 4] {
    let shift = f64::from(floats[0]);
    let of_task = |task: &[f32]| {
        let ([sum, squares], [min, max]) = (sums_around(shift, task), range(task));
        [sum, squares, min.into(), max.into()]
    };
    let [sum, squares, min, max] = floats.par_chunks(TASK).map(of_task).reduce(
        || [0.0, 0.0, f64::INFINITY, f64::NEG_INFINITY],
        |a, b| [a[0] + b[0], a[1] + b[1], a[2].min(b[2]), a[3].max(b[3])],
    );
    let drift = sum / floats.len() as f64;
    [shift + drift, squares / floats.len() as f64 - drift * drift, min, max]
}

vectorised! {
    fn add_task(a: &[f32], b: &[f32], sums: &mut [f32]) -> () {
        for ((a, b), sum) in a.iter().zip(b).zip(sums) {
            *sum = a + b;
        }
    }
}

pub fn add(a: &[f32], b: &[f32], sums: &mut [f32]) {
    let tasks = a.par_chunks(TASK).zip(b.par_chunks(TASK)).zip(sums.par_chunks_mut(TASK));
    tasks.for_each(|((a, b), sums)| add_task(a, b, sums));
}

vectorised! {
    fn total(task: &[u32]) -> u32 {
        task.iter().fold(0, |sum, &key| sum.wrapping_add(key))
    }
}

/// An inclusive scan in two passes.
pub fn scan(keys: &[u32], sums: &mut [u32]) {
    let totals: Vec<u32> = keys.par_chunks(TASK).map(total).collect();
    let starts = reference::exclusive_scan(&totals, 0, u32::wrapping_add);
    let tasks = keys.par_chunks(TASK).zip(sums.par_chunks_mut(TASK)).zip(starts);
    tasks.for_each(|((keys, sums), mut running)| {
        for (key, sum) in keys.iter().zip(sums) {
            running = running.wrapping_add(*key);
            *sum = running;
        }
    });
}
