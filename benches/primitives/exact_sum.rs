//! `ExactSum`, on data that would slow down a method that depends on the exponents.

use anyhow::{Result, ensure};
use clprims::*;

use crate::harness::Bench;
use crate::keys::generate;

/// The suffix of each row, and its data as `f32` and as `f64`.
const SHAPES: [(&str, [&str; 2]); 4] = [
    ("", ["(r >> 40) * 0x1p-24f", "(r >> 11) * 0x1p-53"]),
    ("/one-exponent", ["1 + (r >> 41) * 0x1p-23f", "1 + (r >> 12) * 0x1p-52"]),
    (
        "/all-exponents",
        [
            "as_float((uint)((r >> 1) % 0x7f800000 | r << 31))",
            "as_double((r >> 1) % 0x7ff0000000000000 | r << 63)",
        ],
    ),
    ("/all-equal", ["0.1f", "0.1"]),
];

pub fn run(bench: &mut Bench, len: usize) -> Result<()> {
    for (variant, [singles, doubles]) in SHAPES {
        row::<f32>(bench, &format!("exact-sum-f32{variant}"), len, singles)?;
        if bench.queue.device().info().fp64 {
            row::<f64>(bench, &format!("exact-sum-f64{variant}"), len, doubles)?;
        }
    }
    Ok(())
}

fn row<T: Float>(bench: &Bench, name: &str, len: usize, element: &str) -> Result<()> {
    if !bench.wants(name) {
        return Ok(());
    }
    let queue = &bench.queue;
    let (plan, input) = (ExactSum::new(queue)?, generate::<T>(queue, len, element)?);
    ensure!(
        remainder(&plan.accumulate(&input)?) == remainder_of_sum(queue, &input)?,
        "{name} is wrong"
    );
    bench.time(queue, name, (len, len * size_of::<T>()), || plan.run(&input))
}

/// Sums are checked in units of 2^-1074, modulo this prime, which no single wrong bit survives.
const PRIME: u64 = (1 << 31) - 1;

fn remainder(sum: &ExactAccumulator) -> u64 {
    let bytes = &bytemuck::bytes_of(sum)[8..];
    let sign = if bytes[bytes.len() - 1] < 0x80 { 0 } else { PRIME - 1 };
    bytes.iter().rev().fold(sign, |high, &byte| (256 * high + u64::from(byte)) % PRIME)
}

fn remainder_of_sum<T: Float>(queue: &Queue, input: &Buffer<T>) -> Result<u64> {
    // 2^31 leaves 1, so exponents count modulo 31. Adding 62 keeps a subnormal's above zero.
    let digits = if size_of::<T>() == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS };
    let term = format!(
        "int exponent;
        long mantissa = ldexp(frexp(x, &exponent), {digits});
        ulong rest = (mantissa % {PRIME} + {PRIME}) % {PRIME};
        return (rest << (exponent - {digits} + 1074 + 62) % 31) % {PRIME};"
    );
    Ok(Reduce::new(queue, Op::<u64>::sum().map(term))?.run(input)? % PRIME)
}
