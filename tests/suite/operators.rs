//! Users' operators, element types and parameters.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

pub fn check_affine(queue: &Queue, count: u64, bits: u32) {
    let (reduce, scan) =
        (Reduce::new(queue, affine()).unwrap(), Scan::new(queue, affine()).unwrap());
    for (len, mut rng) in cases(count, bits) {
        let steps = affine_steps(&mut rng, len);
        let input = Guarded::new(queue, &mut rng, &steps);
        for strategy in reduce_strategies() {
            let found = reduce.clone().strategy(strategy).run(input.view()).unwrap();
            assert_eq!(found, reference::reduce(&steps, [1, 0], compose), "{strategy:?} {queue:?}");
        }
        for strategy in SCAN_STRATEGIES {
            let plan = scan.clone().strategy(strategy).starting_from([3, 5]);
            let mut output = Guarded::<[u32; 2]>::junk(queue, &mut rng, len);
            let total = plan.exclusive_with_total(input.view(), output.view_mut()).unwrap();
            assert_same(&output.read(), &reference::exclusive_scan(&steps, [3, 5], compose), &plan);
            assert_eq!(total, reference::reduce(&steps, [3, 5], compose), "{plan:?}");
        }
    }
}

#[test]
fn operands_stay_in_order() {
    queues().for_each(|queue| check_affine(&queue, 12, 19));
}

/// Twelve bytes, so no multiple of it is a machine word. It spans the indices `first..end`.
#[repr(C)]
#[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
struct Span {
    first: u32,
    end: u32,
    valid: u32,
}

impl Element for Span {
    const CL_NAME: &str = "Span";
    const CL_DEFINITION: &str = "typedef struct { uint first, end, valid; } Span;";
}

#[test]
fn an_operator_sees_only_neighbouring_real_values_and_the_identity() -> Result<()> {
    // Anything else reads `alarm` out of range, which is an error even if the result is unused.
    let join = "if (!a.valid || !b.valid) a.valid = alarm(1);
        if (a.valid == 2) return b;
        if (b.valid == 2) return a;
        if (a.end != b.first) a.valid = alarm(1);
        a.end = b.end; // a comment may end the text
        return a; // like this";
    let join = Op::new(Span { first: 0, end: 0, valid: 2 }, join);
    let spans: Vec<Span> = (0..70_001).map(|i| Span { first: i, end: i + 1, valid: 1 }).collect();
    let expected: Vec<Span> = spans.iter().map(|span| Span { first: 0, ..*span }).collect();
    for queue in queues() {
        let (alarm, mut rng) = (queue.zeros::<u32>(1)?, Rng::with_seed(5));
        let reduce = Reduce::new(&queue, join.clone())?.with("alarm", &alarm);
        assert_eq!(reduce.run(Guarded::new(&queue, &mut rng, &spans).view())?, expected[70_000]);
        for strategy in SCAN_STRATEGIES {
            let scan = Scan::new(&queue, join.clone())?.with("alarm", &alarm).strategy(strategy);
            let mut data = Guarded::new(&queue, &mut rng, &spans);
            scan.inclusive_in_place(data.view_mut())?;
            assert_same(&data.read(), &expected, &scan);
        }
    }
    Ok(())
}

#[test]
fn the_widest_vectors_fit() -> Result<()> {
    let data: Vec<[u64; 16]> = any_bits(&mut Rng::with_seed(6), 3001);
    for queue in queues() {
        assert_eq!(Reduce::sum(&queue)?.run(&data)?, reference::sum(&data));
        let mut scanned = data.clone();
        Scan::sum(&queue)?.inclusive_in_place(&mut scanned)?;
        assert_same(&scanned, &reference::inclusive_sum(&data), &queue);
    }
    Ok(())
}

#[test]
fn a_map_sees_each_element_with_its_index_in_the_view() -> Result<()> {
    for queue in queues() {
        let data: Vec<u32> = (0..50_000).collect();
        let input = Guarded::new(&queue, &mut Rng::with_seed(7), &data);
        let matches = Op::<u32>::sum().map("x == i");
        assert_eq!(Reduce::new(&queue, matches.clone())?.run(input.view())?, 50_000);
        let mut counts = vec![0; data.len()];
        Scan::new(&queue, matches)?.exclusive(input.view(), &mut counts)?;
        assert_same(&counts, &data, &queue);
    }
    Ok(())
}

#[test]
fn a_new_parameter_value_builds_nothing() -> Result<()> {
    for queue in queues() {
        let op =
            Op::new(0u32, "(a + b) % modulus").commutative().map("x > bounds.x && x < bounds.y");
        let plan = Reduce::new(&queue, op)?;
        let data: Vec<f32> = (0..10_000).map(|i| i as f32).collect();
        let first = plan.with("bounds", [10.0f32, 20.0]).with("modulus", 100u32);
        assert_eq!(first.run(&data)?, 9);
        let binary = first.binary()?;
        let second = plan.with("modulus", 1000u32).with("bounds", [-1.0f32, 5432.0]);
        assert_eq!((second.run(&data)?, first.run(&data)?), (432, 9));
        assert_eq!(second.binary()?.len(), binary.len());
    }
    Ok(())
}

#[test]
fn a_bad_table_index_is_an_error_from_the_next_wait() -> Result<()> {
    for queue in queues() {
        let table = queue.upload(&[99u32, 10, 20, 99])?;
        let plan = Reduce::new(&queue, Op::<u32>::sum().map("price(x)"))?;
        let plan = plan.with("price", table.slice(1..3)?);
        assert_eq!(plan.run(&[0, 1, 1])?, 50);
        assert!(matches!(plan.run(&[0, 2]), Err(Error::BadIndex { primitive: "Reduce", .. })));
        plan.run_into(&queue.upload(&[-1])?, &mut queue.zeros(1)?)?;
        assert_error(queue.finish(), BadIndex, &["Reduce", "index"]);
        assert_eq!(plan.run(&[1])?, 20);
    }
    Ok(())
}

#[test]
fn mistakes_in_expressions_and_parameters_are_named() -> Result<()> {
    let queue = Queue::best()?;
    let plan = Reduce::new(&queue, Op::<u32>::sum().map("x >\n limit"))?;
    assert_error(plan.run(&[1u32]), Build, &["map:2", "limit"]);
    assert_error(plan.with("limt", 1u32).run(&[1]), InvalidArgument, &["`limt`", "spelling"]);
    assert_error(plan.with("x", 1u32).run(&[1]), InvalidArgument, &["`x`", "taken"]);
    assert_error(plan.with("", 1u32).run(&[1]), InvalidArgument, &["identifier"]);
    assert_eq!(plan.with("limit", 1u32).run(&[1, 2])?, 1);

    let mut table = queue.upload(&[0u32; 4])?;
    let scan = Scan::new(&queue, Op::<u32>::sum().map("t(x)"))?.with("t", &table);
    assert_error(scan.inclusive_in_place(&mut table), InvalidArgument, &["overlaps", "`t`"]);
    Ok(())
}

#[test]
fn a_struct_whose_size_differs_on_the_device_is_refused() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Point([f32; 3]);
    impl Element for Point {
        const CL_NAME: &str = "Point";
        const CL_DEFINITION: &str = "typedef struct { float3 xyz; } Point;";
    }
    let plan = Reduce::new(&Queue::best()?, Op::<f32>::sum().map("x.xyz.x"))?;
    assert_error(plan.run(&[Point([0.0; 3])]), InvalidArgument, &["`Point` is 12 bytes in Rust"]);
    Ok(())
}

#[test]
fn an_earlier_fault_leaves_pairs_on_the_host_together() -> Result<()> {
    let queue = Queue::best()?;
    let (table, sort) = (queue.zeros::<u32>(1)?, RadixSort::new(&queue)?);
    let faulty = Reduce::new(&queue, Op::<u32>::sum().map("price(x)"))?.with("price", &table);
    faulty.run_into(&queue.upload(&[-1])?, &mut queue.zeros(1)?)?;
    let (mut keys, mut values) = ([3f32, 1.0, 2.0], [30u32, 10, 20]);
    assert_error(sort.sort_pairs(&mut keys, &mut values), BadIndex, &["Reduce", "index"]);
    assert_eq!((keys, values), ([3.0, 1.0, 2.0], [30, 10, 20]));
    Ok(())
}

#[test]
fn an_expression_must_give_a_value_on_every_path() -> Result<()> {
    let queue = Queue::best()?;
    let sum = |map| Reduce::new(&queue, Op::<u32>::sum().map(map))?.run(&[1u32, 2]);
    assert_eq!(sum("x * 2 /* return twice x */")?, 6);
    assert_error(sum("if (x > 1) return x;"), Build, &["non-void function"]);
    Ok(())
}

#[test]
fn a_struct_may_have_a_name_that_the_kernels_use() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    struct Pair(u32, u32);

    impl Element for Pair {
        const CL_NAME: &str = "pair_t";
        const CL_DEFINITION: &str = "typedef struct { uint key, tag; } pair_t;";
    }

    let mut pairs = [Pair(3, 0), Pair(1, 1), Pair(2, 2)];
    let by_distance = "pair_t p = from; return abs_diff(a.key, p.key) < abs_diff(b.key, p.key);";
    let plan = MergeSort::by(&Queue::best()?, by_distance)?.with("from", Pair(0, 9));
    plan.sort(&mut pairs)?;
    assert_eq!(pairs, [Pair(1, 1), Pair(2, 2), Pair(3, 0)]);
    Ok(())
}
