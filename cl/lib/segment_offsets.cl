// Segments between offsets.
//
// check_offsets reports bad ones. The rest only stays within bounds on them.
#pragma requires result_t, finish, empty_total, shared_t
#include "lib/index.cl"

typedef struct {
    global const index_t *offsets;
    ulong count;
    // How many segments end before every BLOCK_TILES-th tile.
    global ulong *cuts;
    extent_t extent;
    // The first and last offsets.
    ulong start, end;
} segments_t;

#define SEGMENTS_ARGS \
    global const index_t *offsets, ulong offsets_offset, ulong segment_count, global ulong *cuts
#define SEGMENTS(extent) bind_segments(offsets + offsets_offset, segment_count, cuts, extent)

INLINE segments_t bind_segments(global const index_t *offsets, ulong count, global ulong *cuts,
                                extent_t extent) {
    ulong end = min((ulong)offsets[count], extent.len);
    segments_t segments = {offsets, count, cuts, extent, min((ulong)offsets[0], end), end};
    return segments;
}

INLINE tiles_t covered_tiles(segments_t segments, ulong block, ulong share) {
    extent_t covered = {segments.end, segments.extent.head};
    tiles_t tiles = block_of_tiles(covered, block, share);
    tiles.first = max(tiles.first, (segments.start + covered.head) / TILE);
    return tiles;
}

// Segments by their numbers.
typedef struct {
    ulong first, end;
} run_t;

// The first segment of `run` that does not end before `element`.
INLINE ulong segment_reaching(segments_t segments, run_t run, ulong element) {
    while (run.first < run.end) {
        ulong middle = (run.first + run.end) / 2;
        bool before = segments.offsets[middle + 1] <= element;
        run.first = before ? middle + 1 : run.first;
        run.end = before ? run.end : middle;
    }
    return run.first;
}

INLINE ulong segments_before_tile(segments_t segments, run_t run, ulong index) {
    return segment_reaching(segments, run, sub_sat(index * TILE, (ulong)segments.extent.head));
}

typedef struct {
    tile_t tile;  // in which only the items of segments exist
    run_t run;  // the segments that end in it
} window_t;

INLINE uint nearest_position(tile_t tile, ulong element) {
    return clamp((long)(element - tile.first), 0l, (long)TILE);
}

INLINE void open_window(window_t *window, segments_t segments, ulong index) {
    tile_t *tile = &window->tile;
    *tile = tile_at(segments.extent, index);
    tile->from = nearest_position(*tile, segments.start);
    tile->to = nearest_position(*tile, segments.end);
    tile->full = tile->from == 0 && tile->to == TILE;
    tile->own = afresh(own_position(*tile) - tile->from);

    run_t block = {segments.cuts[index / BLOCK_TILES], segments.cuts[index / BLOCK_TILES + 1]};
    window->run = block;
    if (BLOCK_TILES > 1) {
        window->run.first = block.first = segments_before_tile(segments, block, index);
        window->run.end = segments_before_tile(segments, block, index + 1);
    }
}

// A tile with so many segments, nearly all empty, searches for the few others.
INLINE bool is_crowded(run_t run) { return run.end - run.first > 8 * TILE; }

// The candidates for a tile's ends are its segments or, in a crowd, its positions.
INLINE uint candidate_count(run_t run) { return is_crowded(run) ? TILE : run.end - run.first; }

// A work-item tries several at once, so that their loads overlap.
#define BATCH (GROUP > 1 && sizeof(result_t) <= 16 ? 4 : 1)
#define FOR_EACH_IN_BATCH(b) UNROLL for (uint b = 0; b < BATCH; b++)

typedef struct {
    bool found;
    uint position;
    ulong segment;
} end_t;

INLINE void try_candidates(end_t ends[BATCH], segments_t segments, const window_t *window,
                           uint first, uint step) {
    const tile_t tile = window->tile;
    const run_t run = window->run;
    const uint count = candidate_count(run);
    FOR_EACH_IN_BATCH(b) ends[b].segment = run.first + min(first + b * step, count - 1);
    if (is_crowded(run)) {
        run_t all_but_last = {run.first, run.end - 1};
        FOR_EACH_IN_BATCH(b) {
            ulong element = tile.first + first + b * step;
            ends[b].segment = segment_reaching(segments, all_but_last, element);
        }
    }
    FOR_EACH_IN_BATCH(b) {
        global const index_t *offsets = segments.offsets + ends[b].segment;
        index_t start = offsets[0], stop = offsets[1];
        uint candidate = first + b * step, position = (uint)stop - 1 - (uint)tile.first;
        ends[b].position = position;
        ends[b].found = (candidate < count) & (start < stop)
                        & (position - tile.from < tile.to - tile.from)
                        & (!is_crowded(run) | (position == candidate));
    }
}

INLINE void mark_ends(local shared_t *shared, segments_t segments, const window_t *window) {
    const run_t run = window->run;
    // Neighbouring segments go to one work-item, so that fewer mark one strip at the same time.
    for (uint first = LOCAL_ID * BATCH; first < candidate_count(run); first += GROUP * BATCH) {
        end_t ends[BATCH];
        try_candidates(ends, segments, window, first, 1);
        FOR_EACH_IN_BATCH(b) if (ends[b].found) mark(shared, ends[b].position, 1);
    }
    // The next tile may well have as many.
    ulong expected = min(run.end - run.first, segments.count - run.end);
    prefetch_lines(segments.offsets + run.end, expected * sizeof(index_t));
}

INLINE void find_cut(segments_t segments, ulong cut) {
    const run_t all = {0, segments.count};
    segments.cuts[cut] = segments_before_tile(segments, all, cut * BLOCK_TILES);
}

#define FAULT_ARGS global uint *fault_flag, uint fault_code

// Checks the TILE offsets from `first` on. A reduction's empty segments get their result in `out`.
INLINE void check_offsets(segments_t segments, ulong first, global result_t *out, FAULT_ARGS,
                          PARAMS) {
    first += LOCAL_ID;
    if (first > segments.count) return;
    global const index_t *own = segments.offsets + first;
    const uint left = min(segments.count - first, (ulong)TILE);
    bool bad = first == 0 && segments.offsets[segments.count] > segments.extent.len;
    uint empty = 0;
    UNROLL for (uint k = 0; k < STRIP; k++) {
        index_t start = own[min(k * GROUP, left)], stop = own[min(k * GROUP + 1, left)];
        bad |= start > stop;
        empty |= (uint)(start == stop && k * GROUP < left) << k;
    }
    if (bad) clprims_raise_fault(fault_flag, fault_code);
    if (SCANS) return;
    for (uint k = 0; empty; k++, empty >>= 1)
        if (empty & 1) out[first + k * GROUP] = finish(empty_total(), params);
}

#if SCANS

// The first work-groups find `cut_count` cuts, and the others check the offsets.
KERNEL void segments_prepare(ulong len, uint head, SEGMENTS_ARGS, ulong cut_count,
                             FAULT_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    const segments_t segments = {offsets + offsets_offset, segment_count, cuts, {len, head}};
    const ulong cutting_groups = (cut_count + GROUP - 1) / GROUP;
    if (get_group_id(0) >= cutting_groups)
        check_offsets(segments, (get_group_id(0) - cutting_groups) * TILE, 0, fault_flag,
                      fault_code, params);
    else if (get_global_id(0) < cut_count)
        find_cut(segments, get_global_id(0));
}

#endif
