//! `Map`, and reductions over several inputs.

use clprims::*;

use crate::support::*;

fn check_three_inputs(queue: &Queue, count: u64, max_bits: u32) -> Result<()> {
    let plan = Map::new(queue, "(x * 3u + y) ^ (uint)(z >> 7) ^ (uint)i * salt")?;
    for (len, mut rng) in cases(count, max_bits) {
        let (x, y) = (any_bits::<u32>(&mut rng, len), any_bits::<u8>(&mut rng, len));
        let (z, salt) = (any_bits::<u64>(&mut rng, len), rng.u32(..));
        let expected = reference::map(x.iter().zip(&y).zip(&z), |((x, &y), z), i| {
            x.wrapping_mul(3).wrapping_add(y.into()) ^ (z >> 7) as u32 ^ salt.wrapping_mul(i as u32)
        });
        let (mut x, y) = (Guarded::new(queue, &mut rng, &x), Guarded::new(queue, &mut rng, &y));
        let (z, mut out) = (Guarded::new(queue, &mut rng, &z), Guarded::junk(queue, &mut rng, len));
        let plan = plan.with("salt", salt);
        plan.run((x.view(), y.view(), z.view()), out.view_mut())?;
        assert_same(&out.read(), &expected, &plan);
        plan.run_in_place((x.view_mut(), y.view(), z.view()))?;
        assert_same(&x.read(), &expected, &plan);
    }
    Ok(())
}

#[test]
fn three_inputs_of_different_types_match_the_reference_at_any_offsets() -> Result<()> {
    plain_queues().try_for_each(|queue| check_three_inputs(&queue, 24, 17))
}

#[test]
fn tiny_tiles_map() -> Result<()> {
    FAMILIES.into_iter().try_for_each(|family| check_three_inputs(&tiny(family).build()?, 3, 10))
}

#[test]
fn casts_change_the_element_size() {
    fn check<T: Element, U: Element + std::fmt::Debug>(queue: &Queue, code: &str, f: fn(T) -> U) {
        let plan = Map::new(queue, code).unwrap();
        for (len, mut rng) in cases(12, 16) {
            let input = any_bits::<T>(&mut rng, len);
            let expected = reference::map(&input, |&x, _| f(x));
            let input = Guarded::new(queue, &mut rng, &input);
            let mut out = Guarded::junk(queue, &mut rng, len);
            plan.run(input.view(), out.view_mut()).unwrap();
            assert_same(&out.read(), &expected, (code, queue));
        }
    }
    for queue in queues() {
        check(&queue, "~x", |x: u8| !x);
        check(&queue, "x", |x: i16| i64::from(x));
        if has_fp64() {
            check(&queue, "x", |x: i16| f64::from(x));
        }
        check(&queue, "convert_uchar_sat(x)", |x: i64| x.clamp(0, 255) as u8);
        check(&queue, "x.s73", |x: [u32; 8]| [x[7], x[3]]);
    }
}

#[test]
fn sequences_need_no_input_and_end_at_any_tile_edge() -> Result<()> {
    for queue in queues() {
        let plan = Map::new(&queue, "start + 2 * i")?.with("start", -5i64);
        for len in edge_lengths(16) {
            let mut out = vec![0i64; len];
            plan.run((), &mut out)?;
            assert_same(&out, &reference::map(0..len, |_, i| 2 * i as i64 - 5), &queue);
        }
    }
    Ok(())
}

#[test]
fn tables_are_read_only_for_real_elements_and_are_checked() -> Result<()> {
    for queue in queues() {
        let mut table = queue.upload(&[10u32, 20, 30])?;
        // A padding element of 0 would read before the table.
        let plan = Map::new(&queue, "table(x - 1)")?.with("table", &table);
        let mut data = [3u32, 1, 2];
        plan.run_in_place(&mut data)?;
        assert_eq!(data, [30, 10, 20]);
        assert_error(plan.run_in_place(&mut data), BadIndex, &["Map"]);
        assert_error(plan.run_in_place(&mut table), InvalidArgument, &["overlaps", "`table`"]);
    }
    Ok(())
}

#[test]
fn mistakes_are_named_before_anything_is_written() -> Result<()> {
    let queue = Queue::best()?;
    let (plan, mut out) = (Map::new(&queue, "x + y + z")?, [9u32; 2]);
    let (two, three) = ([1u32; 2], [1u32; 3]);
    assert_error(
        plan.run((two, three, two), &mut out),
        LengthMismatch,
        &["Map", "`y` is 3", "be 2"],
    );
    assert_error(
        plan.run((three, three, three), &mut out),
        LengthMismatch,
        &["`output` is 2", "be 3"],
    );
    assert_error(plan.run_in_place((&mut out, two, three)), LengthMismatch, &["`z` is 3", "be 2"]);
    assert_error(
        plan.with("y", 1u32).run((two, two, two), &mut out),
        InvalidArgument,
        &["`y`", "taken"],
    );
    assert_error(Map::new(&queue, "x +\nsecond")?.run(two, &mut out), Build, &["map:2", "second"]);
    assert_eq!(out, [9; 2]);
    let plain = builder(Family::Gpu).without_extensions().build()?;
    assert_error(
        Map::new(&plain, "x + y")?.run((two, [1f64; 2]), &mut out),
        Unsupported,
        &["fp64"],
    );
    assert_error(
        Reduce::new(&queue, Op::<u32>::sum().map("1"))?.run(()),
        InvalidArgument,
        &["Reduce", "at least one input"],
    );
    Ok(())
}

#[test]
fn small_work_groups_map_and_multiply() -> Result<()> {
    let (queue, x) = (queue(Family::Gpu), (1..=1000).collect::<Vec<u32>>());
    for size in [1, 12, 64] {
        let mut y = queue.zeros::<u32>(x.len())?;
        Map::new(&queue, "x % 2")?.work_group_size(size).run(&x, &mut y)?;
        assert_eq!(Reduce::dot(&queue)?.work_group_size(size).run((&x, &y))?, 250_000);
    }
    Ok(())
}

#[test]
#[ignore = "needs a buffer of more than 4 GiB"]
fn the_index_passes_32_bits() -> Result<()> {
    let len = (1 << 32) + 5;
    let queue = queue_with_room_for(len);
    let mut bytes = queue.zeros::<u8>(len)?;
    Map::new(&queue, "i >> 32 ? i + 1 : 0")?.run((), &mut bytes)?;
    assert_eq!(Reduce::dot(&queue)?.run((&bytes, &bytes))?, 1 + 4 + 9 + 16 + 25);
    let mut picked = [9; 2];
    Gather::new(&queue)?.run(&bytes, [len as u64 - 1, 4], &mut picked)?;
    assert_eq!(picked, [5, 0]);
    Scatter::new(&queue)?.run([77], [len as u64 - 2], &mut bytes)?;
    assert_eq!(bytes.get(len - 2)?, 77);
    Ok(())
}

fn check_dot<T: Number + Summable<Sum: Number>>(queue: &Queue, count: u64, max_bits: u32) {
    let plan = Reduce::dot(queue).unwrap();
    for (len, mut rng) in cases(count, max_bits) {
        let (x, y) = (numbers::<T>(&mut rng, len), numbers::<T>(&mut rng, len));
        let expected = reference::dot(&x, &y).unwrap();
        let magnitude = x.iter().zip(&y).map(|(x, y)| (x.as_() * y.as_()).abs()).sum();
        let (x, y) = (Guarded::new(queue, &mut rng, &x), Guarded::new(queue, &mut rng, &y));
        assert_sum(plan.run((x.view(), y.view())).unwrap(), expected, magnitude, &plan);
    }
}

#[test]
fn dot_products_match_the_reference() -> Result<()> {
    for queue in queues() {
        check_dot::<f32>(&queue, 12, 18);
        check_dot::<i32>(&queue, 12, 18);
    }
    let queue = Queue::best()?;
    check_dot::<i64>(&queue, 6, 16);
    if has_fp64() {
        check_dot::<f64>(&queue, 6, 16);
    }
    let (plan, mut total) = (Reduce::dot(&queue)?, queue.zeros(1)?);
    plan.run_into((&[i32::MIN, 2], &[i32::MIN, 3]), &mut total)?;
    assert_eq!(total.get(0)?, (1i64 << 62) + 6);
    assert_error(plan.run((&[1, 2], &[3])), LengthMismatch, &["Reduce", "`y` is 1", "be 2"]);
    Ok(())
}

#[test]
fn tiny_tiles_reduce_several_inputs_in_order() -> Result<()> {
    for family in FAMILIES {
        let queue = tiny(family).build()?;
        check_dot::<f32>(&queue, 2, 10);
        let plan = Reduce::new(&queue, affine().map("(uint2)(x | 1, y + z)"))?;
        for (len, mut rng) in cases(3, 11) {
            let (x, y) = (any_bits::<u32>(&mut rng, len), any_bits::<u16>(&mut rng, len));
            let z = any_bits::<u8>(&mut rng, len);
            let steps =
                reference::map(0..len, |i, _| [x[i] | 1, u32::from(y[i]) + u32::from(z[i])]);
            let (x, y) = (Guarded::new(&queue, &mut rng, &x), Guarded::new(&queue, &mut rng, &y));
            let found = plan.run((x.view(), y.view(), &z))?;
            assert_eq!(found, reference::reduce(&steps, [1, 0], compose), "{queue:?}");
        }
    }
    Ok(())
}
