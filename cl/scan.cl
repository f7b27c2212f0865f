// Scan, by one of three strategies. A block is the tiles of one work-group.
#pragma switch LOOK_BACK
#pragma switch TOTALS_THEN_SCAN
#pragma switch BLOCK_ADDITION
#include "lib/tile_scan.cl"
#include "lib/tile_reduce.cl"
#include "lib/chain_look_back.cl"

DEFINE_TILE_IO(output, out_t)

typedef struct {
    global const in_t *in;
    ulong in_offset;
    global out_t *out;
    ulong out_offset;
    extent_t extent;
    bool inclusive;
} scan_t;

// `total` may be null. `out` may be `in`: a work-item writes only what it has itself read.
#define SCAN_ARGS                                                                           \
    global const in_t *in, ulong in_offset, global out_t *out, ulong out_offset, ulong len, \
        uint head, uint inclusive, out_t start, global out_t *total
#define BIND_SCAN const scan_t scan = {in, in_offset, out, out_offset, {len, head}, inclusive}

INLINE void store_results(acc_t items[ROWS][PACK], scan_t scan, tile_t tile) {
    out_t results[ROWS][PACK];
    FOR_EACH_ITEM(row, k) results[row][k] = TO_OUT(items[row][k]);
    store_output(results, scan.out, scan.out_offset, tile);
}

// Scans and stores a measured tile, whose prefixes count from `start`.
INLINE void finish_tile(carry_t start, const part_t *part, acc_t items[ROWS][PACK], scan_t scan,
                        tile_t tile, local shared_t *shared, PARAMS) {
    const prefix_t prefix = after_carry(start, part->prefix, params);
    const span_t span = span_of(narrow(prefix.before), part->total, narrow(prefix.through));
    scan_tile(part, span, items, scan.inclusive, shared, params);
    store_results(items, scan, tile);
}

#if GROUP == 1

// `own` is the total of the block so far, and `start` precedes the block.
INLINE carry_t walk_tile(carry_t start, carry_t own, scan_t scan, bool inclusive, tile_t tile,
                         PARAMS) {
    OPEN_ITEMS(items, scan.in, scan.in_offset, tile);
    acc_t before = narrow(join(start, own, params));
    for (uint first = 0; first < tile.to; first += RUN) {
        global out_t *run = scan.out + (scan.out_offset + tile.first + first);
        prefetch_on_cpu(run, WALK_AHEAD_BYTES, RUN * sizeof(out_t));
        acc_t totals[RUN];
        scan_run(totals, items, tile, first, params);
        own = join(own, widen(totals[RUN - 1]), params);
        const acc_t through = narrow(join(start, own, params));
        const span_t span = span_of(before, totals[RUN - 1], through);
        FOR_EACH_IN_RUN(k) {
            const acc_t result = inclusive ? place(span, totals[k], params)
                                 : k > 0   ? place(span, totals[k - 1], params)
                                           : before;
            if (item_exists(tile, 0, first + k)) run[k] = TO_OUT(result);
        }
        before = through;
    }
    return own;
}

#endif

// Scans a block that follows `start`, and returns the block's own total, as reduce_tiles finds it
// for an operator that is not commutative.
INLINE carry_t scan_block(carry_t start, scan_t scan, tiles_t tiles, local shared_t *shared,
                          PARAMS) {
    carry_t own = empty_carry();
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(scan.extent, index);
#if GROUP == 1
        if (!tile.full) own = walk_tile(start, own, scan, scan.inclusive, tile, params);
        else if (scan.inclusive) own = walk_tile(start, own, scan, true, tile, params);
        else own = walk_tile(start, own, scan, false, tile, params);
#else
        acc_t items[ROWS][PACK];
        load_operands(items, scan.in, scan.in_offset, tile, params);
        part_t part;
        measure_tile(&part, items, shared, params);
        part.prefix = after_carry(own, part.prefix, params);
        finish_tile(start, &part, items, scan, tile, shared, params);
        own = part.prefix.total;
#endif
    }
    return own;
}

// What precedes the launch's first element. The join makes a sum's -0 a +0, as any addition would.
INLINE carry_t opening(out_t start, PARAMS) {
    return CARRIED_IN(join(empty_carry(), widen(settle_nan(FROM_OUT(start))), params));
}

INLINE void report_total(global out_t *total, carry_t through_block, ulong block, PARAMS) {
    if (block != get_num_groups(0) - 1 || LOCAL_ID != 0) return;
    if (total) *total = TO_OUT(narrow(through_block));
    CARRY_OUT(through_block);
}

#if LOOK_BACK

// A block of one tile waits in registers. A longer one waits in the cache, and is read twice.
#define HOLDS_TILE (BLOCK_TILES == 1 && GROUP > 1)

typedef struct {
#if HOLDS_TILE
    acc_t items[ROWS][PACK];
    part_t part;
#endif
    carry_t total;  // in work-item 0
} measured_t;

INLINE void measure_block(private measured_t *measured, scan_t scan, uint block,
                          local shared_t *shared, PARAMS) {
#if HOLDS_TILE
    const tile_t tile = tile_at(scan.extent, block);
    load_operands(measured->items, scan.in, scan.in_offset, tile, params);
    measure_tile(&measured->part, measured->items, shared, params);
    prefetch_ahead(scan.in, scan.in_offset, scan.extent, tile);
    measured->total = measured->part.prefix.total;
#else
    const tiles_t tiles = block_of_tiles(scan.extent, block, BLOCK_TILES);
    measured->total = reduce_tiles(scan.in, scan.in_offset, scan.extent, tiles, shared, params);
#endif
}

#if PATIENCE

// In place, a silent block may be overwritten at any moment, so this finds all totals beforehand.
KERNEL void scan_measure_blocks(SCAN_ARGS, global carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    measured_t measured;
    measure_block(&measured, scan, get_group_id(0), &shared, params);
    if (LOCAL_ID == 0) totals[get_group_id(0)] = measured.total;
}

#endif

KERNEL void scan_look_back(SCAN_ARGS, global const carry_t *totals, global mailbox_t *mailbox,
                           uint epoch PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    local desk_t desk;
    look_t look = start_look(mailbox, epoch, opening(start, params), &desk);
    look.totals = totals;
    measured_t own;
    do measure_block(&own, scan, look.due, &shared, params);
    while (!look_back(&look, own.total, &desk, params));
    const carry_t before = desk.before;
#if HOLDS_TILE
    finish_tile(before, &own.part, own.items, scan, tile_at(scan.extent, look.block), &shared,
                params);
#else
    scan_block(before, scan, block_of_tiles(scan.extent, look.block, BLOCK_TILES), &shared, params);
#endif
    report_total(total, join(before, own.total, params), look.block, params);
}

#elif TOTALS_THEN_SCAN

KERNEL void scan_find_totals(SCAN_ARGS, ulong share, global carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    const extent_t extent = {len, head};
    tiles_t tiles = block_of_tiles(extent, get_group_id(0), share);
    carry_t own = reduce_tiles(in, in_offset, extent, tiles, &shared, params);
    if (LOCAL_ID == 0) totals[get_group_id(0)] = own;
}

// There are few blocks, so each folds the earlier totals for itself, which saves a launch.
KERNEL void scan_after_totals(SCAN_ARGS, ulong share, global const carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    uint block = get_group_id(0);
    carry_t before = fold_blocks(opening(start, params), totals, block, shared.slots, params);
    tiles_t tiles = block_of_tiles(scan.extent, block, share);
    carry_t own = scan_block(before, scan, tiles, &shared, params);
    report_total(total, join(before, own, params), block, params);
}

#elif BLOCK_ADDITION

// A level has an entry for each work-group of the one below.
typedef struct {
    acc_t total;
    span_t span;
} entry_t;

// Scans each block as if it came first.
KERNEL void scan_blocks(SCAN_ARGS, global entry_t *level PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    tiles_t tiles = block_of_tiles(scan.extent, get_group_id(0), BLOCK_TILES);
    carry_t own = scan_block(empty_carry(), scan, tiles, &shared, params);
    if (LOCAL_ID == 0) level[get_group_id(0)].total = narrow(own);
}

// Each work-item takes a few neighbouring entries.
#define FOR_EACH_OWN_ENTRY(index, count, each)                                              \
    for (ulong index = get_global_id(0) * (ulong)(each), stop = min(index + (each), count); \
         index < stop; index++)

// Finds each entry's span within its work-group, and passes their total up a level.
KERNEL void scan_totals(global entry_t *level, ulong count, uint each,
                        global entry_t *above PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    carry_t own = empty_carry();
    FOR_EACH_OWN_ENTRY(index, count, each) own = join(own, widen(level[index].total), params);
    const prefix_t prefix = block_scan(own, slots, params);
    const span_t span = span_of(narrow(prefix.before), narrow(own), narrow(prefix.through));
    own = empty_carry();
    FOR_EACH_OWN_ENTRY(index, count, each) {
        const acc_t before = narrow(own), total = level[index].total;
        own = join(own, widen(total), params);
        level[index].span = nest(span, span_of(before, total, narrow(own)), params);
    }
    if (LOCAL_ID == 0) above[get_group_id(0)].total = narrow(prefix.total);
}

KERNEL void scan_add_to_totals(global entry_t *level, ulong count, uint each,
                               global const entry_t *above PARAM_ARGS) {
    BIND_PARAMS;
    const span_t span = above[get_group_id(0)].span;
    FOR_EACH_OWN_ENTRY(index, count, each)
        level[index].span = nest(span, level[index].span, params);
}

KERNEL void scan_add_to_blocks(SCAN_ARGS, global const entry_t *level,
                               global const entry_t *top PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    const ulong block = get_group_id(0);
    const carry_t first = opening(start, params), last = join(first, widen(top->total), params);
    const span_t whole = span_of(narrow(first), top->total, narrow(last));
    const span_t span = nest(whole, level[block].span, params);
    tiles_t tiles = block_of_tiles(scan.extent, block, BLOCK_TILES);
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(scan.extent, index);
        acc_t items[ROWS][PACK];
        load_output(items, out, out_offset, tile);
        // The operator must not see the zero bytes of items that do not exist.
        FOR_EACH_ITEM(row, k)
            if (item_exists(tile, row, k)) items[row][k] = place(span, items[row][k], params);
        store_results(items, scan, tile);
    }
    report_total(total, last, block, params);
}

#endif
