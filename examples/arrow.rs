//! The mean of a nullable Apache Arrow column, read from Arrow's own buffers.
//!
//! `cargo run --release --example arrow`

use arrow_buffer::{NullBuffer, ScalarBuffer};
use clprims::array::Array;
use clprims::{Element, Queue, Result};

/// The values that are not null. For an `arrow_array::PrimitiveArray`, pass its `values()` and
/// `nulls()`. Neither is copied or unpacked on the host.
fn present<T: Element>(
    queue: &Queue,
    values: &[T],
    nulls: Option<&NullBuffer>,
) -> Result<Array<T>> {
    let values = queue.array(values)?;
    let Some(nulls) = nulls else { return Ok(values) };
    Ok(values.filter(Array::from_bitmap(queue, nulls.validity(), nulls.offset(), nulls.len())?))
}

fn main() -> anyhow::Result<()> {
    // Every seventh fare is null, and its slot holds junk.
    let is_known = |trip: u32| !trip.is_multiple_of(7);
    let fare = |trip: u32| if is_known(trip) { 5.0 + (trip % 40) as f32 } else { f32::MAX };
    let fares = ScalarBuffer::from_iter((0..1_000_000).map(fare));
    let nulls = NullBuffer::from_iter((0..1_000_000).map(is_known));

    // A slice of a column starts within a byte of its bitmap.
    let (fares, nulls) = (fares.slice(3, 900_000), nulls.slice(3, 900_000));
    let known = present(&Queue::best()?, &fares, Some(&nulls))?;
    let (count, mean, max) = (known.count(), known.mean(), known.max());
    println!(
        "{} fares, with a mean of {:.2} and a maximum of {}",
        count.get()?,
        mean.get()?,
        max.get()?
    );
    anyhow::ensure!(
        count.get()? as usize == nulls.len() - nulls.null_count(),
        "the count is wrong"
    );
    Ok(())
}
