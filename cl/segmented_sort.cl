// SegmentedSort: short segments are sorted in batches, and all long ones by one merge sort.
//
// A survey checks the offsets and lists the long segments' tiles. The later kernels take their work
// from that, so the host need not wait for it, and they do nothing if the offsets are bad.
#pragma constant SURVEY_BYTES 16
#pragma constant LONG_TILE_BYTES 24
#pragma constant MAX_SEGMENT_WORK 32  // a segment counts as at most so many keys more
#pragma switch BY_WIDTH  // the segments are rows, and have no offsets
#define WAYS SORT_WAYS
#define WAY_BITS (WAYS / 2)
#include "lib/index.cl"
#include "lib/merge_split.cl"
#if GROUP == 1
#include "lib/merge_serial.cl"
#else
#include "lib/segment_batch.cl"
#endif

#define LONGEST_SHORT (GROUP * ITEMS)

// It starts as zeros.
typedef struct {
    uint bad_offsets, tiles, most_passes, overlap;
} survey_t;
CHECK_SIZE(survey_t, SURVEY_BYTES);

// A tile of the long segment of `len` keys from `first` on.
typedef struct {
    ulong first, len, tile;
} long_tile_t;
CHECK_SIZE(long_tile_t, LONG_TILE_BYTES);

#if BY_WIDTH

typedef struct {
    ulong width, segments;
} offsets_t;

#define OFFSETS_ARGS ulong width, ulong segments
#define OFFSETS ((offsets_t){width, segments})

INLINE ulong offset_at(offsets_t offsets, ulong index) { return index * offsets.width; }

#else

typedef struct {
    global const uint *words;
    bool is_wide;
    ulong base;  // the offset at which the data starts
    ulong segments;
} offsets_t;

#define OFFSETS_ARGS \
    global const uint *words, ulong words_offset, uint is_wide, ulong base, ulong segments
#define OFFSETS ((offsets_t){words + (words_offset << is_wide), is_wide, base, segments})

INLINE ulong offset_at(offsets_t offsets, ulong index) {
    return load_offset(offsets.words, offsets.is_wide, index) - offsets.base;
}

#endif

INLINE uint passes_for(ulong len) {
    return (64 - clz((len - 1) / MERGE_TILE) + WAY_BITS - 1) / WAY_BITS;
}

KERNEL void segmented_sort_survey(OFFSETS_ARGS, ulong len, global survey_t *survey,
                                  global long_tile_t *tiles, ulong room, global uint *fault_flag,
                                  uint fault_code PARAM_ARGS) {
    // With no segments, there is still one offset to check.
    for (ulong i = get_global_id(0); i < max(segments, 1ul); i += get_global_size(0)) {
        const ulong first = offset_at(OFFSETS, i), end = offset_at(OFFSETS, min(i + 1, segments));
        if (first > end || end > len) {
            GLOBAL_STORE(&survey->bad_offsets, 1);
            clprims_raise_fault(fault_flag, fault_code);
        } else if (end - first > LONGEST_SHORT) {
            const uint count = (end - first - 1) / MERGE_TILE + 1;
            const ulong start = GLOBAL_UPDATE(add, &survey->tiles, count);
            GLOBAL_UPDATE(max, &survey->most_passes, passes_for(end - first));
            // Only segments that overlap can run out of room.
            for (uint tile = 0; tile < count && start + count <= room; tile++)
                tiles[start + tile] = (long_tile_t){first, end - first, tile};
        }
    }
}

// A measure of the work before a segment, which host and device share out evenly.
INLINE ulong work_before(offsets_t offsets, ulong segment) {
    return offset_at(offsets, segment) + segment * min(ITEMS, MAX_SEGMENT_WORK);
}

INLINE ulong first_segment_from(offsets_t offsets, ulong work) {
    ulong low = 0, high = offsets.segments;
    while (low < high) {
        const ulong middle = (low + high) / 2;
        if (work_before(offsets, middle) < work) low = middle + 1;
        else high = middle;
    }
    return low;
}

#define DATA_ARGS RUN_ARGS(data), RUN_ARGS(spare), ulong len, global survey_t *survey

// Work-groups of one have `spare_each` spare elements each, or with 0 those beside their segments.
KERNEL void segmented_sort_short(DATA_ARGS, OFFSETS_ARGS, ulong share,
                                 ulong spare_each PARAM_ARGS) {
    BIND_PARAMS;
    const offsets_t offsets = OFFSETS;
    ulong next = first_segment_from(offsets, get_group_id(0) * share);
    const ulong stop =
        survey->bad_offsets ? 0 : first_segment_from(offsets, (get_group_id(0) + 1) * share);
#if GROUP == 1
    for (; next < stop; next++) {
        const ulong first = offset_at(offsets, next), count = offset_at(offsets, next + 1) - first;
        if (count > LONGEST_SHORT) continue;
        const ulong room = spare_each ? get_group_id(0) * spare_each : first;
        sort_alone(part_of(RUN(data, len), first, count), part_of(RUN(spare, len), room, count),
                   false, params);
    }
#else
    local batch_t batch;
    clear_stage(&batch.stage, GROUP * ITEMS, STAGE_LEN);
    while (next < stop) {
        const ulong first = offset_at(offsets, next), own = min(next + LOCAL_ID, stop - 1);
        const ulong end = offset_at(offsets, own + 1);
        const ulong count = next + LOCAL_ID < stop ? end - offset_at(offsets, own) : ULONG_MAX;
        const run_t rest = part_of(RUN(data, len), first, len);
        // A long segment ends one batch, and is passed over as the next.
        next += max(sort_batch(&batch, rest, end - first, count, params), 1u);
    }
#endif
}

#define LONG_ARGS DATA_ARGS, global const long_tile_t *tiles

// None once no segment needs more than `passes`.
INLINE ulong tiles_after(global const survey_t *survey, uint passes) {
    return survey->bad_offsets || survey->most_passes <= passes ? 0 : survey->tiles;
}

#define FOR_EACH_LONG_TILE(index, passes)                                                 \
    for (ulong index = get_group_id(0), count = tiles_after(survey, passes); index < count; \
         index += get_num_groups(0))

// Where a tile's segment is after `passes`, so that its last pass ends in the caller's copy.
INLINE run_t segment_after(run_t data, run_t spare, long_tile_t tile, uint passes) {
    return part_of((passes_for(tile.len) - passes) % 2 ? spare : data, tile.first, tile.len);
}
#define SEGMENT_AFTER(tile, passes) segment_after(RUN(data, len), RUN(spare, len), tile, passes)

INLINE run_t tile_of(run_t segment, long_tile_t tile) {
    return part_of(segment, tile.tile * MERGE_TILE, MERGE_TILE);
}

KERNEL void segmented_sort_tiles(LONG_ARGS PARAM_ARGS) {
    BIND_PARAMS;
#if GROUP > 1
    local stage_t stage;
#endif
    FOR_EACH_LONG_TILE(index, 0) {
        const long_tile_t tile = tiles[index];
        const run_t in = tile_of(part_of(RUN(data, len), tile.first, tile.len), tile);
#if GROUP == 1
        const run_t spare = tile_of(part_of(RUN(spare, len), tile.first, tile.len), tile);
        sort_alone(in, spare, passes_for(tile.len) % 2, params);
#else
        sort_tile(&stage, in, tile_of(SEGMENT_AFTER(tile, 0), tile), params);
        SYNC_GROUP();
#endif
    }
}

// A tile's merge in `pass`, which is empty if its segment is sorted by then.
INLINE merge_t merge_in_pass(run_t segment, long_tile_t tile, uint pass) {
    const bool is_sorted = passes_for(tile.len) <= pass;
    return merge_of_tile(part_of(segment, 0, is_sorted ? 0 : tile.len), 1ul << pass * WAY_BITS,
                         is_sorted ? 0 : tile.tile);
}
#define MERGE_OF_TILE(index) merge_in_pass(SEGMENT_AFTER(tiles[index], pass), tiles[index], pass)

#define PASS_ARGS LONG_ARGS, uint pass, global piece_t *pieces

KERNEL void segmented_sort_cut(PASS_ARGS, ulong room, uint share PARAM_ARGS) {
    BIND_PARAMS;
    const ulong count = tiles_after(survey, pass);
    CUT_TILES(MERGE_OF_TILE, count, share, pieces, &survey->overlap, 1)
}

// With no `pieces`, it finds each tile's cuts itself. The order of numbers lets none overlap.
KERNEL void segmented_sort_pass(PASS_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local ulong cuts[2][WAYS];
#if GROUP > 1
    local stage_t stage;
#endif
    FOR_EACH_LONG_TILE(index, pass) {
        const long_tile_t tile = tiles[index];
        if (passes_for(tile.len) <= pass) continue;
        merge_t merge = MERGE_OF_TILE(index);
        for (uint side = LOCAL_ID; side < 2; side += GROUP) {
            ulong taken[WAYS];
            // PoCL 7's compiler crashes on the search in a kernel with barriers.
            if (pieces || (ON_CPU && GROUP > 1)) {
                global const piece_t *own = pieces + index * WAYS;
                FOR_EACH_WAY(way) taken[way] = own[way].first + side * own[way].len;
            } else {
                merge_t up_to = merge;
                up_to.rank = min(merge.rank + side * MERGE_TILE, total_len(merge));
                find_cut(up_to, taken, params);
            }
            FOR_EACH_WAY(way) cuts[side][way] = taken[way];
        }
        SYNC_GROUP();
        FOR_EACH_WAY(way)
            narrow_run(merge.runs + way, (piece_t){cuts[0][way], cuts[1][way] - cuts[0][way]});
        const run_t out = tile_of(SEGMENT_AFTER(tile, pass + 1), tile);
#if GROUP == 1
        merge_two(merge.runs[0], merge.runs[1], out, params);
#else
        merge_tile(&stage, merge.runs, out, params);
        SYNC_GROUP();
#endif
    }
}
