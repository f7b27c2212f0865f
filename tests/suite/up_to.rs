//! Lengths that come from a count on the device.

use clprims::*;

use crate::streaming::cramped_queues;
use crate::support::*;

fn check(queue: &Queue, max_bits: u32) -> Result<()> {
    let mut cell = queue.zeros::<u64>(3)?;
    let count = cell.slice(1..2)?;
    let chain = Reduce::new(queue, affine())?.up_to(&count);
    let (min_max, stats) = (MinMax::new(queue)?.up_to(&count), Stats::new(queue)?.up_to(&count));
    let map = Map::<u32>::new(queue, "x + 1")?.up_to(&count);
    let gather = Gather::<u32>::new(queue)?.up_to(&count);
    for (case, (len, mut rng)) in cases(6, max_bits).enumerate() {
        let count = [rng.usize(0..=len), len, rng.usize(0..=len), 0][case % 4];
        // Whole, as Oclgrind loses track of a write to the middle of a buffer.
        queue.copy([u64::MAX, count as u64, u64::MAX], &mut cell)?;
        let steps = affine_steps(&mut rng, len);
        let found = chain.run(Guarded::new(queue, &mut rng, &steps).view())?;
        assert_eq!(found, reference::reduce(&steps[..count], [1, 0], compose), "{queue:?}");

        let x: Vec<u32> = (0..len).map(|_| rng.u32(..1000)).collect();
        let input = Guarded::new(queue, &mut rng, &x);
        assert_eq!(min_max.run(input.view())?, reference::min_max(&x[..count]));
        let sum = |summary: Summary<u32>| (summary.count, summary.sum);
        assert_eq!(stats.run(input.view())?.map(sum), reference::stats(&x[..count]).map(sum));

        let mut output = Guarded::new(queue, &mut rng, &vec![7; len]);
        map.run(input.view(), output.view_mut())?;
        let expected = x[..count].iter().map(|x| x + 1).chain(std::iter::repeat(7));
        assert_same(&output.read(), &expected.take(len).collect::<Vec<_>>(), queue);

        // Indices past the count are junk, and must be neither followed nor reported.
        let indices: Vec<u32> = (0..len).map(|i| if i < count { 0 } else { u32::MAX }).collect();
        let mut picked = vec![7; len];
        gather.run(&[5], &indices, &mut picked)?;
        assert!(picked.iter().enumerate().all(|(i, &x)| x == if i < count { 5 } else { 7 }));
    }
    Ok(())
}

#[test]
fn only_the_counted_elements_take_part() -> Result<()> {
    queues().try_for_each(|queue| check(&queue, 17))
}

#[test]
fn tiny_tiles_count() -> Result<()> {
    check(&tiny(Family::Gpu).build()?, 7)
}

#[test]
fn a_count_applies_to_streamed_data() -> Result<()> {
    for queue in cramped_queues() {
        let count = queue.upload(&[30_001u64])?;
        let mut ones = vec![1u32; 50_000];
        Map::new(&queue, "x + 1")?.up_to(&count).run(ones.clone(), &mut ones)?;
        assert!(ones[..30_001].iter().all(|&x| x == 2) && ones[30_001..].iter().all(|&x| x == 1));
        let sum = Reduce::sum(&queue)?.up_to(&count);
        assert_eq!(sum.run(&ones)?, 60_002);
        assert_error(
            sum.run(&ones[..30_000]),
            BadIndex,
            &["Reduce", "count", "larger than the input"],
        );
    }
    Ok(())
}

#[test]
fn a_wrong_count_is_an_error() -> Result<()> {
    let queue = Queue::best()?;
    let (x, mut count) = (queue.upload(&[1u64, 2])?, queue.upload(&[3u64])?);
    let sum = Reduce::sum(&queue)?;
    assert_error(
        sum.up_to(&count).run(&x),
        BadIndex,
        &["Reduce", "count", "larger than the input"],
    );
    assert_error(sum.up_to([1]).run(&x), Unsupported, &["one `u64` on the device"]);
    assert_error(sum.up_to(&x).run(&x), Unsupported, &["one `u64` on the device"]);
    let map = Map::<u64>::new(&queue, "x")?.up_to(&count);
    assert_error(map.run_in_place(&mut count), InvalidArgument, &["overlaps the count"]);
    assert_eq!(sum.run(&x)?, 3);
    Ok(())
}

#[test]
fn a_count_that_is_too_large_is_reported_behind_other_calls() -> Result<()> {
    let queue = Queue::best()?;
    let (data, count) = (queue.upload([1u32; 4])?, queue.upload([5u64])?);
    let (sum, gather) = (Reduce::sum(&queue)?.up_to(&count), Gather::new(&queue)?);
    let mut picked = queue.zeros(4)?;
    for earlier_calls in 0..3 {
        // Each holds a flag of its own until the next wait.
        (0..earlier_calls).try_for_each(|_| gather.run(&data, &data, &mut picked))?;
        assert_error(sum.run(&data), BadIndex, &["Reduce", "larger than the input"]);
    }
    Ok(())
}
