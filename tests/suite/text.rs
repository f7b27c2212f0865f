//! Users' OpenCL C does what it says, or is refused.

use clprims::*;
use fastrand::Rng;

use crate::support::*;

fn map<T: Element, U: Element>(queue: &Queue, text: &str, input: [T; 2]) -> Result<[U; 2]> {
    let mut output = [U::zeroed(); 2];
    Map::new(queue, text)?.run(&input, &mut output)?;
    Ok(output)
}

#[track_caller]
fn assert_quoted<T: std::fmt::Debug>(result: Result<T>, text: &str) {
    assert_error(result, Build, &[text]);
}

#[test]
fn slips_are_refused_and_quoted_in_every_kind_of_text() -> Result<()> {
    let slips = [
        "V -= 32; V * 5 / 9",
        "V -= 32; V *= 5;",
        "if (V > 40) return V;",
        "V + 1; return V;",
        "V * 0,5",
        "V << 32",
        "V / 0",
    ];
    for (queue, slip) in queues().flat_map(|queue| slips.map(|slip| (queue.clone(), slip))) {
        let (unary, binary) = (slip.replace('V', "x"), slip.replace('V', "a"));
        let (mut data, mut output) = ([212, 32], [0; 2]);
        assert_quoted(map::<i32, i32>(&queue, &unary, data), &unary);
        assert_quoted(Reduce::new(&queue, Op::<i32>::sum().map(&unary))?.run(&data), &unary);
        assert_quoted(Reduce::new(&queue, Op::new(0, &binary))?.run(&data), &binary);
        assert_quoted(Select::new(&queue, &unary)?.run(&data, &mut output), &unary);
        assert_quoted(Unique::by(&queue, &binary)?.run(&data, &mut output), &binary);
        assert_quoted(MergeSort::by(&queue, &binary)?.sort(&mut data), &binary);
    }
    Ok(())
}

#[test]
fn only_the_text_at_fault_is_quoted_and_options_hide_nothing() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).compiler_options("-w").build()?;
    let plan = Reduce::new(&queue, Op::new(0u32, "a % (1 / 2)").map("x + 12345"))?;
    let error = plan.run(&[1u32]).unwrap_err();
    assert_eq!(error.kind(), Build);
    let message = error.to_string();
    assert!(message.contains("a % (1 / 2)") && !message.contains("12345"), "{message}");
    let uncast = "(x.x + 1, x.y + 1)";
    assert_quoted(map::<[u32; 2], [u32; 2]>(&queue, uncast, [[1, 2]; 2]), uncast);
    Ok(())
}

#[test]
fn sound_text_keeps_its_meaning() -> Result<()> {
    let texts = [
        "(x - 32) * 5 / 9; // a comment; and another",
        "(x - 32) * 5 / 9 /* return; */ ;;",
        "x -= 32, x * 5 / 9",
        "x -= 32; return x * 5 / 9 // no semicolon",
        "#define SCALE(v) v * 5 / 9\nSCALE((x - 32))",
        "if (x > 32) return 100; else return 0;",
    ];
    for (text, queue) in texts.into_iter().zip(Vec::from_iter(queues()).iter().cycle()) {
        assert_eq!(map::<i32, i32>(queue, text, [212, 32])?, [100, 0], "{text}");
    }
    Ok(())
}

#[test]
fn a_float_over_zero_is_infinite_or_refused() -> Result<()> {
    let (queue, mut output) = (Queue::best()?, [0f32; 2]);
    Map::<f32>::new(&queue, "x / zero")?.with("zero", 0f32).run(&[1.0, 2.0], &mut output)?;
    assert_eq!(output, [f32::INFINITY; 2]);
    assert_eq!(map::<f32, f32>(&queue, "x + 1.0f / 0", [1.0, 2.0])?, [f32::INFINITY; 2]);
    for text in ["x / 0", "x /= 0.0f; return x;", "-x * -1.0f / 0"] {
        assert_over_zero(map::<f32, f32>(&queue, text, [1.0, 2.0]), [f32::INFINITY; 2], text);
    }
    Ok(())
}

/// llvmpipe would give any value for a float over a constant 0, so there that must be refused.
#[track_caller]
fn assert_over_zero<T: std::fmt::Debug + PartialEq>(found: Result<T>, expected: T, text: &str) {
    match is_llvmpipe(&Device::best().unwrap()) {
        true => assert_error(found, Build, &[text, "constant 0"]),
        false => assert_eq!(found.unwrap(), expected),
    }
}

#[test]
fn a_constant_shift_must_fit_the_type_that_it_shifts() -> Result<()> {
    let queue = Queue::best()?;
    for text in [
        "x >> 40",
        "x + (1 << 40)",
        "(ulong)(x << 32)",
        "(ulong)x << 64",
        "x << -1",
        "i | x << 8 * sizeof(x)",
        "(ulong)x << (1 << 32)",
        "if (i) x <<= 16 + 16; return x;",
        "const int n = 33; return x << n;",
        "((uchar4)(x) << 8).x",
        "((uint2)(x) << (uint2)(1, 40)).y",
        "((uint2)(x) >> (uint2)32).y",
        "x <<= 40 | 0; return x;",
        "#define UP(v) v << 40\nUP(x)",
        "#define N (1 << 4)\n#if N > 8\nx << 40\n#endif",
        "x / 1e-3f + (x << 40)",
    ] {
        assert_error(map::<u32, u64>(&queue, text, [1, 3]), Build, &[text, "A shift's count"]);
    }
    for (text, expected) in [
        ("(ulong)x << 40 >> 8 | x << 31 >> 30", [1 << 32 | 2, 3 << 32 | 2]),
        (
            "(1ul << 63) + ((uchar)x << 24) + (x << i + 32)",
            [1 << 63 | 1 << 24 | 1, 1 << 63 | 3 << 24 | 6],
        ),
        ("uint2 p = (uint2)(0, x); ulong t[1 << 1] = {*(ulong *)&p >> 32}; return t[0];", [1, 3]),
        ("ulong w = x; if (x) w <<= 33; w >>= 64 & 1; return w++ >> 32;", [2, 6]),
        ("uchar4 v = (uchar4)(x); v <<= 1; return (v << v).y;", [8, 128]),
        ("#define UP(v) v << 16\n#define HALF / 2\nUP((ulong)x) * 4 HALF", [1 << 32, 3 << 32]),
        (
            "uchar2 v = (uchar2)(x) << (uchar2)(1, 7); v /= (uchar2)(2, 1); return v.x + v.y;",
            [129, 131],
        ),
        ("#define MASK(n) (n >= 32 ? ~0u : (1u << n) - 1)\nx & MASK(32)", [1, 3]),
        (
            "#define STEP(v) (v = v * 3)\nfloat w[1]; return (STEP(x), modf(x / 2.0f, w), w[0]);",
            [1, 4],
        ),
        ("#define OPEN (\nOPEN x + 1) << 2", [8, 16]),
    ] {
        assert_eq!(map::<u32, u64>(&queue, text, [1, 3])?, expected, "{text}");
    }
    Ok(())
}

#[test]
fn vectors_are_checked_as_scalars_are() -> Result<()> {
    let (queue, pairs) = (Queue::best()?, [[6, 4]; 2]);
    for text in ["x / 0", "x % (int2)(1, 0)", "x /= 1 / 2; return x;", "(min(x.x, 5), x.y)"] {
        assert_quoted(map::<[i32; 2], [i32; 2]>(&queue, text, pairs), text);
    }
    let text = "1 / (convert_float2(x * 3 / 2 % (int2)(5, 4)) / 0)";
    assert_over_zero(map::<[i32; 2], [f32; 2]>(&queue, text, pairs), [[0.0; 2]; 2], text);
    Ok(())
}

#[test]
fn a_cast_widens_a_product_before_it_wraps() -> Result<()> {
    for queue in queues() {
        let prices = queue.upload(&[100_000u32])?;
        let bill = Reduce::new(&queue, Op::<u64>::sum().map("(ulong)price(x) * y + fee"))?;
        let bill = bill.with("price", &prices).with("fee", 1u32);
        assert_eq!(bill.run((&[0u8], &[100_000u32]))?, 10_000_000_001);
    }
    Ok(())
}

#[test]
fn tables_and_values_may_have_the_names_of_built_ins() -> Result<()> {
    // The kernels and the built-in sum use most of these themselves.
    let tables = ["min", "max", "as_uint", "barrier", "INLINE", "PASTE", "M_PI", "kernel", "uint"];
    let values = ["clamp", "step", "get_local_id", "WRAPPING_ADD", "GROUP", "params", "a"];
    let reads = tables.map(|name| format!("{name}(x)"));
    let text = format!("{} + {}", reads.join(" + "), values.join(" + "));
    for queue in queues() {
        let table = queue.upload(&[100u32, 2000])?;
        let plan = Scan::new(&queue, Op::<u32>::sum().map(&text))?;
        let plan = tables.iter().fold(plan, |plan, name| plan.with(name, &table));
        let plan = values.iter().fold(plan, |plan, name| plan.with(name, 1u32));
        let mut sums = [0; 2];
        plan.inclusive(&[1u8, 0], &mut sums)?;
        assert_eq!(sums, [18_007, 18_914]);

        let mut keys = [1u32, 0];
        let by_table = MergeSort::by(&queue, "min(a) < min(b) + max")?;
        by_table.with("min", &table).with("max", 0u32).sort(&mut keys)?;
        assert_eq!(keys, [0, 1]);
    }
    Ok(())
}

#[test]
fn a_name_that_cannot_work_is_refused_by_name() -> Result<()> {
    for queue in queues() {
        let run =
            |text: &str, name| Map::new(&queue, text)?.with(name, 2f32).run_in_place(&mut [1f32]);
        for name in ["half", "float", "local", "if", "true", "M_PI_F", "NAN", "INLINE"] {
            let refusal = format!("parameter `{name}`");
            assert_error(
                run(&format!("x * {name}"), name),
                InvalidArgument,
                &[&refusal, "another name"],
            );
        }
        assert_error(
            run("min(x, min)", "min"),
            InvalidArgument,
            &["parameter `min`", "another name"],
        );
    }
    Ok(())
}

#[test]
fn a_product_is_rounded_before_it_is_added_unless_fma_is_called() -> Result<()> {
    // Its square needs 25 bits.
    let x = 1.0 + 1.0 / 4096f32;
    let (inputs, mut found) = (([x], [x], [-x * x]), [f32::NAN]);
    for queue in queues() {
        for (text, expected) in [
            ("x * y + z", 0.0),
            ("float product = x * y; return z + product;", 0.0),
            ("fma(x, y, z)", 1.0 / (1 << 24) as f32),
        ] {
            Map::new(&queue, text)?.run((&inputs.0, &inputs.1, &inputs.2), &mut found)?;
            assert_eq!(found, [expected], "{text} on {queue:?}");
        }
    }
    Ok(())
}

#[test]
fn no_copy_of_an_operator_fuses_its_products() -> Result<()> {
    // Rounded, the two products cancel. Fused, either leaves its rounding error, which spreads.
    let text = "(float4)(b.x, b.y, b.z, a.w + b.w + fabs(b.x * b.y - b.z * b.y) + fabs(a.x * a.y - a.z * a.y))";
    let op = Op::new([0f32; 4], format!("b.x == 0 ? a : {text}"));
    let mut rng = Rng::with_seed(1);
    let mut element = || {
        let twice = 1.0 + rng.f32();
        [twice, 1.0 + rng.f32(), twice, 0.0]
    };
    let data = Vec::from_iter((0..300_000).map(|_| element()));
    for queue in queues() {
        for strategy in SCAN_STRATEGIES {
            let mut scanned = data.clone();
            Scan::new(&queue, op.clone())?.strategy(strategy).inclusive_in_place(&mut scanned)?;
            assert_same(&scanned, &data, (strategy, &queue));
        }
    }
    Ok(())
}
