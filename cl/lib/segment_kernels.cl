// The kernels of every scan and reduction over segments. A block is the tiles of one work-group.
#pragma requires result_t, finish  // what is written of a total_t
#pragma switch MAY_ROUND
#pragma switch LOOK_BACK
#pragma switch TOTALS_THEN_SCAN
#pragma switch WALK_THEN_MEND
#include "lib/segment_tile.cl"
#include "lib/mailbox.cl"
#if BY_KEY
#include "lib/segment_keys.cl"
#else
#include "lib/segment_offsets.cl"
#endif
#include "lib/segment_output.cl"

typedef struct {
    global const in_t *in;
    ulong in_offset;
    segments_t segments;
    output_t output;
} job_t;

#define JOB_ARGS \
    global const in_t *in, ulong in_offset, ulong len, uint head, SEGMENTS_ARGS, OUTPUT_ARGS
#define BIND_JOB                         \
    const extent_t extent = {len, head}; \
    const job_t job = {in, in_offset, SEGMENTS(extent), OUTPUT}

INLINE void clear_marks(local shared_t *shared) {
    shared->marks[LOCAL_ID] = 0;
    SYNC_GROUP();
}

INLINE void prefetch_tile(job_t job, ulong index) {
    ulong first = index * TILE - job.segments.extent.head;
    if (!DERIVED && first + TILE <= job.segments.extent.len)
        prefetch_lines(job.in + job.in_offset + first, TILE * sizeof(in_t));
}

INLINE void load_tile(window_t *window, job_t job, ulong index, local shared_t *shared, PARAMS) {
    open_window(window, job.segments, index);
    stage_items(shared->strips, job.in, job.in_offset, window->tile, params);
    mark_ends(shared, job.segments, window);
}

#if COUNTS_ENDS
#define HOLD_KEYS(window, shared, job, scanned) \
    hold_keys(window, shared, (job).segments, (scanned).prefix)
#else
#define HOLD_KEYS(window, shared, job, scanned) (void)0
#endif

// Writes the results of a scanned tile that follows `carry`, and returns what follows the tile.
INLINE carry_t finish_tile(carry_t carry, scanned_t scanned, const window_t *window, job_t job,
                           local shared_t *shared, PARAMS) {
    const prefix_t prefix = after_carry(carry, scanned.prefix, params);
#if SCANS
    const acc_t before = narrow(prefix.before.total), own = narrow(scanned.own.total);
    shared->starts.spans[LOCAL_ID] =
        scanned.own.ends ? open_span(before) : span_of(before, own, narrow(prefix.through.total));
#else
    shared->starts.before[LOCAL_ID] = prefix.before;
#endif
    SYNC_GROUP();
    write_tile(job.output, shared, job.segments, window, scanned.prefix.total.ends, params);
    return prefix.total;
}

// The same for this work-group's block.
INLINE carry_t walk_block(carry_t carry, job_t job, ulong share, local shared_t *shared, PARAMS) {
    tiles_t tiles = covered_tiles(job.segments, get_group_id(0), share);
    carry_t own = empty_carry();
    FOR_EACH_TILE(index, tiles) {
        window_t window;
        load_tile(&window, job, index, shared, params);
        scanned_t scanned = scan_strips(shared, window.tile, IS_INCLUSIVE(job.output), params);
        HOLD_KEYS(&window, shared, job, scanned);
        if (index + 1 < tiles.end) prefetch_tile(job, index + 1);
        if (MONOTONE) {
            // The block is summed by itself, as it was for the total that the next one starts from.
            scanned.prefix = after_carry(own, scanned.prefix, params);
            own = scanned.prefix.total;
        }
        const carry_t through = finish_tile(carry, scanned, &window, job, shared, params);
        if (!MONOTONE) carry = through;
        SYNC_GROUP();
    }
    return MONOTONE ? join(carry, own, params) : carry;
}

#if LOOK_BACK
#include "lib/segment_look_back.cl"

#if BLOCK_TILES != 1
#error "a look-back over segments takes one tile a work-group"
#endif

// Keys take their part of the cache, so their values are prefetched less far.
#define BYTES_AHEAD_PER_UNIT (BY_KEY ? PREFETCH_BYTES_PER_UNIT * 3 / 4 : PREFETCH_BYTES_PER_UNIT)
#define TILES_AHEAD (COMPUTE_UNITS * BYTES_AHEAD_PER_UNIT / (TILE * sizeof(in_t)) + 1)

KERNEL void segments_look_back(JOB_ARGS, global mailbox_t *mailbox, uint epoch PARAM_ARGS) {
    BIND_PARAMS;
    BIND_JOB;
    local shared_t shared;
    local desk_t desk;
    shared.marks[LOCAL_ID] = 0;
    look_t look = start_look(mailbox, epoch, empty_carry(), &desk);
    window_t window;
    scanned_t scanned;
    do {
        load_tile(&window, job, look.due, &shared, params);
        prefetch_tile(job, look.due + TILES_AHEAD);
        scanned = scan_strips(&shared, window.tile, IS_INCLUSIVE(job.output), params);
        if (!PATIENCE) HOLD_KEYS(&window, &shared, job, scanned);
    } while (!look_back(&look, scanned.prefix.total, &desk, params));
    // Within a loop that may repeat, the keys would double the kernel's registers.
    if (PATIENCE) HOLD_KEYS(&window, &shared, job, scanned);
    carry_t through = finish_tile(desk.before, scanned, &window, job, &shared, params);
    if (look.block == get_num_groups(0) - 1 && LOCAL_ID == 0) write_count(job.output, through.ends);
}

#elif TOTALS_THEN_SCAN

// No value before a block's last end matters, so this first goes back to that.
KERNEL void segments_find_totals(JOB_ARGS, ulong share, global carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    BIND_JOB;
    local shared_t shared;
    clear_marks(&shared);
    tiles_t tiles = covered_tiles(job.segments, get_group_id(0), share);
    carry_t carry = empty_carry();
    window_t window;
#if MONOTONE || MAY_ROUND
    // These carries grow at their end alone, and must reach the very bits that walk_block will.
    const ulong end = tiles.end;
    while (tiles.end > tiles.first && !carry.ends) {
        open_window(&window, job.segments, --tiles.end);
        mark_ends(&shared, job.segments, &window);
        carry.ends = take_marks(&shared);
        carry = block_reduce(carry, shared.starts.before, params);
        carry = block_broadcast(carry, shared.starts.before);
    }
    carry = empty_carry();
    for (ulong index = tiles.end; index < end; index++) {
        load_tile(&window, job, index, &shared, params);
        carry = join(carry, scan_strips(&shared, window.tile, true, params).prefix.total, params);
    }
#else
    while (tiles.end > tiles.first && !carry.ends) {
        load_tile(&window, job, --tiles.end, &shared, params);
        carry = join(scan_strips(&shared, window.tile, true, params).prefix.total, carry, params);
    }
#endif
#if COUNTS_ENDS
    carry_t earlier = empty_carry();
    FOR_EACH_TILE(index, tiles) {
        open_window(&window, job.segments, index);
        mark_ends(&shared, job.segments, &window);
        earlier.ends += popcount(take_marks(&shared));
        SYNC_GROUP();
    }
    carry.ends += block_reduce(earlier, shared.starts.before, params).ends;
#endif
    if (LOCAL_ID == 0) totals[get_group_id(0)] = carry;
}

KERNEL void segments_after_totals(JOB_ARGS, ulong share, global const carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    BIND_JOB;
    local shared_t shared;
    clear_marks(&shared);
    uint block = get_group_id(0);
    carry_t before = fold_blocks(empty_carry(), totals, block, shared.starts.before, params);
    carry_t through = walk_block(before, job, share, &shared, params);
    if (block == get_num_groups(0) - 1 && LOCAL_ID == 0) write_count(job.output, through.ends);
}

#elif WALK_THEN_MEND
#include "lib/segment_reduce.cl"
#endif
