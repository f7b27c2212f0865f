//! Users' own kernels.
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each launch fits its kernel, or is refused"
)]

mod building_blocks;
mod constants;

use std::fs;

use clprims::*;

use crate::support::*;

const SOURCE: &str = "
    kernel void add_scaled(global unsigned int *y, global const uint *x, uint factor) {
        y[get_global_id(0)] += factor * x[get_global_id(0)];
    }

    kernel void places(global uint4 *out) {
        size_t x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
        out[(z * get_global_size(1) + y) * get_global_size(0) + x] =
            (uint4)(x, y, z, get_work_dim());
    }

    kernel void reverse_groups(global float *data, local float *stage, constant float *bias) {
        stage[get_local_id(0)] = data[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        data[get_global_id(0)] = stage[get_local_size(0) - 1 - get_local_id(0)] + *bias;
    }

    kernel __attribute__((reqd_work_group_size(4, 1, 1))) void fours(global uint *out) {
        out[get_global_id(0)] = get_local_id(0);
    }";

#[test]
fn views_at_any_offset_and_host_data_are_read_and_written() -> Result<()> {
    let queue = Queue::best()?;
    let kernel = Kernel::builder(&queue).work_group_size(1).build(SOURCE, "add_scaled")?;
    for (len, mut rng) in cases(20, 12) {
        let (x, mut y) = (any_bits::<u32>(&mut rng, len), any_bits::<u32>(&mut rng, len));
        let expected = reference::map(0..len, |i, _| y[i].wrapping_add(x[i].wrapping_mul(3)));
        let (input, mut output) =
            (Guarded::new(&queue, &mut rng, &x), Guarded::new(&queue, &mut rng, &y));
        unsafe { kernel.launch(len, (output.view_mut(), input.view(), 3u32))? };
        assert_same(&output.read(), &expected, len);
        unsafe { kernel.launch(len, (&mut y, &x[..], 3u32))? };
        assert_same(&y, &expected, len);
        assert_same(&input.read(), &x, len);
    }
    Ok(())
}

#[test]
fn an_earlier_fault_keeps_back_no_output() -> Result<()> {
    let queue = Queue::best()?;
    let (kernel, one) = (Kernel::new(&queue, SOURCE, "add_scaled")?, queue.upload([1u32])?);
    let (mut y, x) = (queue.pinned::<u32>(1)?, Box::<[u32]>::from([7]));
    Gather::new(&queue)?.run(&one, &one, &mut queue.zeros(1)?)?;
    assert_error(unsafe { kernel.launch(1, (&mut y, &x, 2u32)) }, BadIndex, &["Gather"]);
    assert_eq!(*y, [14]);
    Ok(())
}

#[test]
fn aligned_views_are_not_copied() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    let kernel = Kernel::new(&queue, SOURCE, "add_scaled")?;
    let (x, mut y) = (queue.upload((0..4096).collect::<Vec<u32>>())?, queue.zeros::<u32>(4096)?);
    queue.take_timings()?;
    unsafe { kernel.launch(2, (y.slice_mut(1024..1026)?, x.slice(2048..2050)?, 1u32))? };
    let [timing] = &queue.take_timings()?[..] else { panic!("more than the kernel ran") };
    assert_eq!((timing.name.as_str(), timing.bytes), ("add_scaled", 16));
    assert_eq!(y.slice(1023..1027)?.to_vec()?, [0, 2048, 2049, 0]);
    Ok(())
}

#[test]
fn a_prime_length_runs_each_work_item_once_in_full_work_groups() -> Result<()> {
    const LEN: usize = 100_003;
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    let source = "kernel void mark(global uint *x) { x[get_global_id(0)] += get_global_id(0); }";
    let mut marks = vec![1u32; LEN + 300];
    unsafe { Kernel::new(&queue, source, "mark")?.launch(LEN, (&mut marks,))? };
    assert_same(
        &marks,
        &reference::map(0..LEN + 300, |i, _| if i < LEN { i as u32 + 1 } else { 1 }),
        "",
    );
    assert!(queue.take_timings()?.iter().any(|timing| timing.work_group_size > 1));

    // A kernel that asks for the launch's size must see all of it.
    let source = "kernel void size(global uint *x) { x[get_global_id(0)] = get_global_size(0); }";
    unsafe { Kernel::new(&queue, source, "size")?.launch(LEN, (&mut marks,))? };
    assert_same(&marks[..LEN], &vec![LEN as u32; LEN], "");
    Ok(())
}

#[test]
fn launches_have_one_to_three_dimensions() -> Result<()> {
    let kernel = Kernel::new(&Queue::best()?, SOURCE, "places")?;
    let mut out = vec![[0u32; 4]; 30];
    unsafe { kernel.launch([5, 3, 2], (&mut out,))? };
    assert_eq!(out, reference::map(0..30, |i, _| [i % 5, i / 5 % 3, i / 15, 3]));
    unsafe { kernel.launch([6, 5], (&mut out,))? };
    unsafe { kernel.launch([0, 7], (&mut out,))? };
    assert_eq!(out, reference::map(0..30, |i, _| [i % 6, i / 6, 0, 2]));
    assert_error(
        unsafe { kernel.launch([usize::MAX, 2], (&mut out,)) },
        InvalidArgument,
        &["too many"],
    );
    Ok(())
}

#[test]
fn work_groups_and_local_memory_are_checked() -> Result<()> {
    let queue = Queue::best()?;
    let sized =
        |size: usize, name| Kernel::builder(&queue).work_group_size(size).build(SOURCE, name);
    let (kernel, mut data) = (sized(2, "reverse_groups")?, [1f32, 2.0, 3.0, 4.0]);
    let mut reverse = |len: usize, room| unsafe {
        kernel.launch(len, (&mut data, Local::<f32>::new(room), &[0.5f32]))
    };
    assert_error(reverse(3, 2), InvalidArgument, &["[2, 1, 1]", "[3, 1, 1]", "round"]);
    assert_error(reverse(4, 1 << 28), InvalidArgument, &["local memory", "reverse_groups"]);
    assert_error(reverse(4, usize::MAX), InvalidArgument, &["local memory"]);
    reverse(4, 2)?;
    assert_eq!(data, [2.5, 1.5, 4.5, 3.5]);

    let mut ids = [9u32; 8];
    unsafe { Kernel::new(&queue, SOURCE, "fours")?.launch(8, (&mut ids,))? };
    assert_eq!(ids, [0, 1, 2, 3, 0, 1, 2, 3]);
    assert_error(sized(2, "fours"), InvalidArgument, &["[2, 1, 1]", "requires [4, 1, 1]"]);
    assert_error(sized(0, "places"), InvalidArgument, &["size of 0"]);
    assert_error(sized(1 << 30, "places"), InvalidArgument, &["allows 1 to"]);
    Ok(())
}

#[test]
fn a_wrong_argument_is_named() -> Result<()> {
    let queue = Queue::best()?;
    let kernel = Kernel::new(&queue, SOURCE, "add_scaled")?;
    let (x, mut y) = (queue.upload(&[1u32])?, [7u32]);
    unsafe {
        assert_error(
            kernel.launch(1, (&mut y, &x)),
            InvalidArgument,
            &["is 2", "takes 3", "`y`, `x`, `factor`"],
        );
        assert_error(
            kernel.launch(1, (&mut y, &x, 1u32, 1u32)),
            InvalidArgument,
            &["is 4", "takes 3"],
        );
        assert_error(
            kernel.launch(1, (&mut y, 1u64, 1u32)),
            InvalidArgument,
            &["2, `x`", "buffer", "value"],
        );
        assert_error(
            kernel.launch(1, (&mut y, &x, &x)),
            InvalidArgument,
            &["3, `factor`", "value", "buffer"],
        );
        assert_error(
            kernel.launch(1, (&mut y, &x, 1f32)),
            InvalidArgument,
            &["`factor`", "`uint`", "`float`"],
        );
        assert_error(
            kernel.launch(1, (&mut [1f32], &x, 1u32)),
            InvalidArgument,
            &["1, `y`", "`uint`", "`float`"],
        );
        assert_error(
            kernel.launch(1, (&mut y, Local::<u32>::new(1), 1u32)),
            InvalidArgument,
            &["`x`", "Local"],
        );
        kernel.launch(1, (&mut y, &x, 2u32))?;
    }
    assert_eq!(y, [9]);
    Ok(())
}

#[test]
fn structs_pass_by_value_and_in_buffers() -> Result<()> {
    #[repr(C)]
    #[derive(Debug, Clone, Copy, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
    struct Ball(f32, u32, u32);
    impl Element for Ball {
        const CL_NAME: &str = "Ball";
        const CL_DEFINITION: &str = "typedef struct { float height; uint id, hits; } Ball;";
    }
    #[repr(C)]
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    struct Short(u32);
    impl Element for Short {
        const CL_NAME: &str = "Short";
        const CL_DEFINITION: &str = "typedef struct { uint a, b; } Short;";
    }
    let source = "kernel void put(global Ball *out, Ball ball, float3 lift) {
        ball.height += lift.z;
        *out = ball;
    }";
    let builder = Kernel::builder(&Queue::best()?).declare::<Ball>();
    let (kernel, mut out) = (builder.build(source, "put")?, [Ball(0.0, 0, 0)]);
    let lift = [0f32, 0.0, 0.5, 0.0];
    unsafe { kernel.launch(1, (&mut out, Ball(1.0, 2, 3), lift))? };
    assert_eq!(out, [Ball(1.5, 2, 3)]);
    assert_error(
        unsafe { kernel.launch(1, (&mut out, Short(1), lift)) },
        InvalidArgument,
        &["`ball`", "`Short`"],
    );
    assert_error(
        builder.declare::<Short>().build(source, "put"),
        InvalidArgument,
        &["size of `Short`"],
    );
    Ok(())
}

#[test]
fn files_include_their_neighbours_and_errors_point_at_their_lines() -> anyhow::Result<()> {
    let (queue, folder) = (Queue::best()?, tempfile::TempDir::with_prefix("my kernels")?);
    let path = folder.path().join("mine.cl");
    let text = b"\xef\xbb\xbf#include \"base.h\"\r\n// caf\xe9\r\n#include <clprims.cl>\r\n\
                 kernel void put(global int *x) {\r\n *x = BASE + EXTRA;\r\n}";
    fs::write(&path, text)?;
    let builder = Kernel::builder(&queue).compiler_options("-cl-mad-enable -D EXTRA=2");
    for base in [10, 20] {
        fs::write(folder.path().join("base.h"), format!("#define BASE {base}\n"))?;
        let (kernel, mut out) = (builder.clone().work_group_size(1).build_file(&path, "put")?, [0]);
        unsafe { kernel.launch(1, (&mut out,))? };
        assert_eq!(out, [base + 2]);
    }
    assert_error(Kernel::from_file(&queue, &path, "put"), Build, &["mine.cl:5:", "EXTRA"]);
    assert_error(Kernel::from_file(&queue, "absent.cl", "put"), UnreadableFile, &["`absent.cl`"]);
    assert_error(
        Kernel::new(&queue, "\n\nkernel void k() { oops; }", "k"),
        Build,
        &["source:3:", "oops"],
    );
    assert_error(
        Kernel::new(&queue, SOURCE, "add"),
        InvalidArgument,
        &["no kernel `add`", "`add_scaled`"],
    );
    Ok(())
}

#[test]
fn a_source_without_kernels_is_an_error() -> Result<()> {
    assert_error(
        Kernel::new(&Queue::best()?, "", "k"),
        InvalidArgument,
        &["no kernel `k`", "none"],
    );
    Ok(())
}

#[test]
fn a_kernel_may_have_no_arguments() -> Result<()> {
    let queue = Queue::builder(&Device::best()?).timing().build()?;
    unsafe { Kernel::new(&queue, "kernel void rest() {}", "rest")?.launch(1, ())? };
    assert_eq!(queue.take_timings()?[0].name, "rest");
    Ok(())
}

#[test]
fn threads_share_a_kernel_and_buffers_cross_queues() -> Result<()> {
    let (queue, other) = (Queue::best()?, Queue::best()?);
    let (kernel, ones) = (Kernel::new(&queue, SOURCE, "add_scaled")?, other.upload([1u32; 64])?);
    let work = |factor: u32| {
        let mut sums = other.zeros::<u32>(64)?;
        (0..100).try_for_each(|_| unsafe { kernel.launch(64, (&mut sums, &ones, factor)) })?;
        sums.to_vec()
    };
    std::thread::scope(|scope| {
        for (factor, thread) in [1, 2, 3].map(|factor| (factor, scope.spawn(move || work(factor))))
        {
            assert_eq!(thread.join().unwrap()?, [100 * factor; 64]);
        }
        Ok(())
    })
}
