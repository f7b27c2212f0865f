// Scan, by the one strategy that the host defines. A block is the tiles of one work-group.
#include "lib/tile_scan.cl"
#include "lib/tile_reduce.cl"
#include "lib/look_back.cl"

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

INLINE void store_after(carry_t before, acc_t items[ROWS][PACK], scan_t scan, tile_t tile, PARAMS) {
    acc_t prefix = narrow(before);
    FOR_EACH_ITEM(row, k) items[row][k] = op_combine(prefix, items[row][k], params);
#if OUT_IS_HALF
    out_t rounded[ROWS][PACK];
    FOR_EACH_ITEM(row, k) rounded[row][k] = TO_OUT(items[row][k]);
    store_output(rounded, scan.out, scan.out_offset, tile);
#else
    store_output(items, scan.out, scan.out_offset, tile);
#endif
}

#if GROUP == 1

// The longest chain in acc_t, whose rounding errors add up.
#define RUN (PACK < 16 ? PACK : 16)

INLINE carry_t walk_tile(carry_t carry, scan_t scan, bool inclusive, tile_t tile, PARAMS) {
    OPEN_ITEMS(items, scan.in, scan.in_offset, tile);
    for (uint first = 0; first < tile.to; first += RUN) {
        global out_t *run = scan.out + (scan.out_offset + tile.first + first);
        prefetch_on_cpu(run, WALK_AHEAD_BYTES, RUN * sizeof(out_t));
        acc_t prefix = narrow(carry), before = op_identity();
        _Pragma("unroll") for (uint k = 0; k < RUN; k++) {
            acc_t next = operand_at(items, tile, 0, first + k, params);
            acc_t through = k == 0 ? next : op_combine(before, next, params);
            acc_t result = op_combine(prefix, inclusive ? through : before, params);
            if (item_exists(tile, 0, first + k)) run[k] = TO_OUT(result);
            before = through;
        }
        carry = join(carry, widen(before), params);
    }
    return carry;
}

#endif

// Scans a block that follows `carry`, and returns what then precedes the next.
INLINE carry_t scan_block(carry_t carry, scan_t scan, tiles_t tiles, local shared_t *shared,
                          PARAMS) {
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(scan.extent, index);
#if GROUP == 1
        if (!tile.full) carry = walk_tile(carry, scan, scan.inclusive, tile, params);
        else if (scan.inclusive) carry = walk_tile(carry, scan, true, tile, params);
        else carry = walk_tile(carry, scan, false, tile, params);
#else
        acc_t items[ROWS][PACK];
        load_operands(items, scan.in, scan.in_offset, tile, params);
        prefix_t prefix = scan_tile(items, scan.inclusive, shared, params);
        store_after(join(carry, prefix.before, params), items, scan, tile, params);
        carry = join(carry, prefix.total, params);
#endif
    }
    return carry;
}

// What precedes the launch's first element.
INLINE carry_t opening(out_t start, PARAMS) {
    return CARRIED_IN(widen(settle_nan(FROM_OUT(start))));
}

INLINE void report_total(global out_t *total, carry_t through_block, ulong block, PARAMS) {
    if (block != get_num_groups(0) - 1 || LOCAL_ID != 0) return;
    if (total) *total = TO_OUT(narrow(through_block));
    CARRY_OUT(through_block);
}

#if LOOK_BACK

KERNEL void scan_look_back(SCAN_ARGS, global mailbox_t *mailbox, uint epoch PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    local carry_t seen[LOOK_BACK_WINDOW];
    local uint ticket;
    uint block = take_ticket(mailbox, &ticket);
    carry_t first = opening(start, params);
#if BLOCK_TILES == 1 && GROUP > 1
    // The tile waits in registers.
    tile_t tile = tile_at(scan.extent, block);
    acc_t items[ROWS][PACK];
    load_operands(items, in, in_offset, tile, params);
    prefix_t prefix = scan_tile(items, inclusive, &shared, params);
    prefetch_ahead(in, in_offset, scan.extent, tile);
    carry_t before = look_back(mailbox, epoch, block, first, prefix.total, seen, params);
    store_after(join(before, prefix.before, params), items, scan, tile, params);
    report_total(total, join(before, prefix.total, params), block, params);
#else
    // The block waits in the cache, and is read twice.
    tiles_t tiles = block_of_tiles(scan.extent, block, BLOCK_TILES);
    carry_t own = reduce_tiles(in, in_offset, scan.extent, tiles, &shared, params);
    carry_t before = look_back(mailbox, epoch, block, first, own, seen, params);
    report_total(total, scan_block(before, scan, tiles, &shared, params), block, params);
#endif
}

#elif TOTALS_THEN_SCAN

KERNEL void scan_find_totals(global const in_t *in, ulong in_offset, ulong len, uint head,
                             ulong share, global carry_t *totals PARAM_ARGS) {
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
    carry_t before = block_reduce_array(totals, block, shared.slots, params);
    before = join(opening(start, params), block_broadcast(before, shared.slots), params);
    tiles_t tiles = block_of_tiles(scan.extent, block, share);
    report_total(total, scan_block(before, scan, tiles, &shared, params), block, params);
}

#elif BLOCK_ADDITION

// Scans each block as if it came first.
KERNEL void scan_blocks(SCAN_ARGS, global carry_t *totals PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    local shared_t shared;
    tiles_t tiles = block_of_tiles(scan.extent, get_group_id(0), BLOCK_TILES);
    carry_t own = scan_block(empty_carry(), scan, tiles, &shared, params);
    if (LOCAL_ID == 0) totals[get_group_id(0)] = own;
}

// The upper levels work on totals, of which each work-item takes a run.
#define FOR_EACH_IN_RUN(index, count, run)                                                \
    for (ulong index = get_global_id(0) * (ulong)(run), stop = min(index + (run), count); \
         index < stop; index++)

// Scans each work-group's totals exclusively, and passes their own total up a level.
KERNEL void scan_totals(global carry_t *totals, ulong count, uint run,
                        global carry_t *above PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    carry_t own = empty_carry();
    FOR_EACH_IN_RUN(index, count, run) own = join(own, totals[index], params);
    prefix_t prefix = block_scan(own, slots, params);
    FOR_EACH_IN_RUN(index, count, run) {
        carry_t next = join(prefix.before, totals[index], params);
        totals[index] = prefix.before;
        prefix.before = next;
    }
    if (LOCAL_ID == 0) above[get_group_id(0)] = prefix.total;
}

KERNEL void scan_add_to_totals(global carry_t *totals, ulong count, uint run,
                               global const carry_t *above PARAM_ARGS) {
    BIND_PARAMS;
    carry_t before = above[get_group_id(0)];
    FOR_EACH_IN_RUN(index, count, run) totals[index] = join(before, totals[index], params);
}

KERNEL void scan_add_to_blocks(SCAN_ARGS, global const carry_t *prefixes,
                               global const carry_t *top PARAM_ARGS) {
    BIND_PARAMS;
    BIND_SCAN;
    ulong block = get_group_id(0);
    carry_t first = opening(start, params);
    carry_t before = join(first, prefixes[block], params);
    tiles_t tiles = block_of_tiles(scan.extent, block, BLOCK_TILES);
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(scan.extent, index);
        acc_t items[ROWS][PACK];
        load_output(items, out, out_offset, tile);
        // The operator must not see the zero bytes of items that do not exist.
        FOR_EACH_ITEM(row, k) if (!item_exists(tile, row, k)) items[row][k] = op_identity();
        store_after(before, items, scan, tile, params);
    }
    report_total(total, join(first, *top, params), block, params);
}

#endif
