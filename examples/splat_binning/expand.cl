// Writes a key and an id for each tile that a splat covers, from the splat's start on.
kernel void expand(global const float4 *splats, global const uchar4 *covers,
                   global const uint *starts, uint tiles_across, global ulong *keys,
                   global uint *ids) {
    uint id = get_global_id(0), at = starts[id];
    uchar4 cover = covers[id];
    // The bits of positive floats sort as the floats do.
    uint depth = as_uint(splats[id].w);
    for (uint row = cover.y; row < cover.w; row++) {
        for (uint column = cover.x; column < cover.z; column++, at++) {
            keys[at] = upsample(row * tiles_across + column, depth);
            ids[at] = id;
        }
    }
}
