//! The collectives of `cl/clprims.cl`.

use super::*;

/// Its own macros have names that the crate's kernels use too.
const COLLECTIVES: &str = "
    #define GROUP )
    #define WARP )
    #include <clprims.cl>
    CLPRIMS_COLLECTIVES(steps, uint2, (uint2)(1, 0), (uint2)(a.x * b.x, a.y * b.x + b.y))
    CLPRIMS_COLLECTIVES(count, uchar, 0, a + b)

    kernel ATTRIBUTES void collect(global const uint2 *in, global uint2 *out) {
        local steps_storage_t storage;
        local count_storage_t counts;
        size_t i = get_group_id(0) * CLPRIMS_GROUP_SIZE + clprims_local_id();
        out += 8 * i;
        out[0] = steps_block_exclusive(in[i], &storage);
        out[1] = steps_block_inclusive(in[i], &storage);
        out[2] = steps_block_reduce(in[i], &storage);
        out[3] = steps_warp_exclusive(in[i], &storage);
        out[4] = steps_warp_inclusive(in[i], &storage);
        out[5] = steps_warp_reduce(in[i], &storage);
        out[6] = steps_from_lane(in[i], CLPRIMS_WARP_SIZE - 1 - clprims_lane_id(), &storage);
        out[7] = (uint2)(count_warp_reduce(1, &counts), clprims_warp_id());
    }";

fn check_collectives(builder: KernelBuilder, attributes: &str) -> Result<()> {
    let kernel = builder.build(&COLLECTIVES.replace("ATTRIBUTES", attributes), "collect")?;
    let [width, height, _] = kernel.fixed_work_group_size().unwrap();
    let group = width * height;
    let warp = if group % 32 == 0 { 32 } else { group };
    let steps = affine_steps(&mut fastrand::Rng::with_seed(4), 2 * group);
    let mut out = vec![[0u32; 2]; 8 * steps.len()];
    unsafe { kernel.launch([2 * width, height], (&steps, &mut out))? };
    let expected = reference::map(0..steps.len(), |i, _| {
        let within = |size: usize| {
            let start = i - i % size;
            [i, i + 1, start + size]
                .map(|end| reference::reduce(&steps[start..end], [1, 0], compose))
        };
        let mirrored = steps[i - i % warp + (warp - 1 - i % warp)];
        [&within(group)[..], &within(warp), &[mirrored, [warp as u32, (i % group / warp) as u32]]]
            .concat()
    });
    assert_same(&out, &expected.concat(), (kernel.fixed_work_group_size(), &builder));
    Ok(())
}

#[test]
fn building_blocks_keep_the_order_in_any_work_group() -> Result<()> {
    for family in [Family::Nvidia, Family::Gpu] {
        let builder = Kernel::builder(&queue(family));
        check_collectives(builder.clone(), "")?;
        check_collectives(builder.clone().work_group_size([16, 4]), "")?;
        check_collectives(builder.clone().work_group_size(1), "")?;
        check_collectives(builder, "__attribute__((reqd_work_group_size(12, 1, 1)))")?;
    }
    Ok(())
}

#[test]
fn tiny_tiles_building_blocks() -> Result<()> {
    check_collectives(Kernel::builder(&queue(Family::Cpu)).work_group_size(64), "")
}
