// RadixSort: one pass for each 8-bit digit, from the lowest.
//
// With LOOK_BACK, one read counts all digits, and each pass is one sweep in which tiles look back
// for their places. Otherwise each pass counts its digit block by block, and scans those counts.
// For long inputs, each has a short cut that a sample of the keys may allow.
#pragma switch LOOK_BACK
#pragma switch ONE_TILE  // has only the kernel for that
#define SWEEPS (LOOK_BACK && !ONE_TILE)
#include "lib/items.cl"
#include "lib/radix_tile.cl"
#include "lib/radix_walk.cl"

#if ONE_TILE

// Every pass over an input of one tile, which after the first pass is in the output.
KERNEL void radix_sort_one_tile(PASS_ARGS) {
    BIND_PARAMS;
    BIND_PASS;
    local shared_t shared;
    do {
        placement_t placement = {0};
        pass.digit = digit_at(shift, end_bit, descending);
        move_tile(pass, tile_at(pass.extent, 0), &placement, &shared, params);
        pass.keys = pass.keys_out;
        pass.values = pass.values_out;
        shift += RADIX_BITS;
    } while (shift < end_bit);
}

#endif

// Lanes count in different copies of the counters, so that few meet in one memory bank. Two
// digits share a word, so a copy must see fewer than 2^16 keys where there are several.
#define COUNTED_DIGITS (LOOK_BACK ? sizeof(key_t) : 1)
#pragma constant BLOCK_COPIES 4
#pragma constant SWEEP_COPIES 16  // half as many for 64-bit keys
#define MOST_COPIES (!LOOK_BACK ? BLOCK_COPIES : SWEEP_COPIES >> (sizeof(key_t) == 8))
#define COPIES (WARP < MOST_COPIES ? WARP : MOST_COPIES)

typedef struct {
    uint words[(COUNTED_DIGITS + 1) / 2][DIGITS][COPIES];
} histogram_t;

INLINE void count_key(key_t key, uint first_pass, local histogram_t *histogram) {
    UNROLL for (uint pass = 0; pass < COUNTED_DIGITS; pass++) {
        if (pass < first_pass) continue;
        local uint *word = &histogram->words[pass / 2][(uchar)(key >> pass * 8)][LANE_ID % COPIES];
        if (GROUP > 1) atomic_add(word, 1u << pass % 2 * 16);
        else *word += 1u << pass % 2 * 16;
    }
}

INLINE void count_tiles(global const in_t *keys, DIGIT_ARGS, tiles_t tiles, uint first_pass,
                        local histogram_t *histogram) {
    local uint *words = (local uint *)histogram;
    for (uint w = LOCAL_ID; w < sizeof(histogram_t) / sizeof(uint); w += GROUP) words[w] = 0;
    SYNC_GROUP();
    const digit_t digit = digit_at(shift, end_bit, descending);
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at((extent_t){len, 0}, index);
        SPECIALISE(tile, {
            OPEN_ITEMS(items, keys, 0, tile);
            FOR_EACH_ROW(row) if (item_exists(tile, row, 0)) {
                prefetch_on_cpu(keys + item_index(tile, row, 0), WALK_AHEAD_BYTES, 1);
                const key_t key = bits_of(read_item(items, tile, row, 0), digit, end_bit);
                count_key(key, first_pass, histogram);
            }
        })
    }
    SYNC_GROUP();
}

INLINE uint digit_count(local histogram_t *histogram, uint pass, uint digit) {
    uint count = 0;
    for (uint copy = 0; copy < COPIES; copy++) {
        uint word = histogram->words[pass / 2][digit][(copy + digit / 2) % COPIES];
        count += COUNTED_DIGITS > 1 ? word >> pass % 2 * 16 & 0xffff : word;
    }
    return count;
}

#if SWEEPS
#include "lib/radix_prefixes.cl"

// Adds to `totals`, which has DIGITS for each pass, and clears the board for the first sweep.
KERNEL void radix_count_all(global const in_t *keys, ulong keys_offset, DIGIT_ARGS, SAMPLE_ARGS,
                            global ulong *totals, global uint *board, ulong board_words) {
    local histogram_t histogram;
    tiles_t tiles = interleaved_tiles((extent_t){len, 0});
    count_tiles(keys + keys_offset, len, shift, end_bit, descending, tiles, SKIPPED, &histogram);
    for (uint w = LOCAL_ID; w < COUNTED_DIGITS * DIGITS; w += GROUP)
        atomic_add_wide(totals + w, digit_count(&histogram, w / DIGITS, w % DIGITS));
    for (ulong w = get_global_id(0); w < board_words; w += get_global_size(0)) board[w] = 0;
}

// The board's counts have 30 bits, so a long input takes several launches. Each leaves the counts
// up to its end in one half of `carried`, which the next one reads.
KERNEL void radix_sweep(PASS_ARGS, SAMPLE_ARGS, global const ulong *totals, ulong totals_offset,
                        ulong first_tile, global ulong *carried, global uint *board, uint parity,
                        uint launches_per_pass, global mailbox_t *mailbox) {
    BIND_PARAMS;
    BIND_PASS;
    local shared_t shared;
    const uint skipped = SKIPPED;
    if (totals_offset < skipped * DIGITS) return;
    // PoCL 7's compiler crashes if it can work this out again after a barrier.
    if (OPAQUE(skipped)) pass = reversed(pass);
    parity ^= skipped * launches_per_pass % 2;
    uint ticket = take_ticket(mailbox, &shared.ticket);
    placement_t placement = {totals + totals_offset, {0}, {board, first_tile, ticket, parity}};
    if (first_tile > 0) FOR_EACH_OWN_DIGIT(k, digit)
        placement.earlier[k] = carried[(1 - parity) * DIGITS + digit];
    // The last launch may be padded with empty tiles, as every launch must write the whole board.
    tile_t tile = tile_at(pass.extent, first_tile + ticket);
    if (tile.first >= len) tile = (tile_t){0, 0, 0, false};
    move_tile(pass, tile, &placement, &shared, params);
    if (ticket == get_num_groups(0) - 1) FOR_EACH_OWN_DIGIT(k, digit)
        carried[parity * DIGITS + digit] = placement.earlier[k];
}

#elif !ONE_TILE
#include "lib/radix_buckets.cl"

// `counts` has a row for each digit and a column for each block.
KERNEL void radix_count_blocks(global const in_t *keys, ulong keys_offset, DIGIT_ARGS, ulong share,
                               global ulong *counts, PLAN_ARGS) {
    local histogram_t histogram;
    tiles_t tiles = block_of_tiles((extent_t){len, 0}, get_group_id(0), share);
#if WALKS
    if (USES_BUCKETS) {
        const ulong first = tiles.first * TILE, end = is_first ? min(tiles.end * TILE, len) : first;
        count_buckets(keys + keys_offset, first, end, digit_at(shift, end_bit, descending), end_bit,
                      plan, counts + get_group_id(0));
        return;
    }
#endif
    count_tiles(keys + keys_offset, len, shift, end_bit, descending, tiles, 0, &histogram);
    for (uint digit = LOCAL_ID; digit < DIGITS; digit += GROUP)
        counts[digit * get_num_groups(0) + get_group_id(0)] = digit_count(&histogram, 0, digit);
}

// Each work-group scans one digit's row.
KERNEL void radix_scan_counts(global ulong *counts, uint blocks, global ulong *totals, PLAN_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    if (USES_BUCKETS && !is_first) return;
    counts += get_group_id(0) * blocks;
    ulong sum = 0;
    FOR_EACH_IN_SHARE(block, blocks) sum += counts[block];
    prefix_t prefix = block_scan(sum, slots, params);
    FOR_EACH_IN_SHARE(block, blocks) {
        ulong count = counts[block];
        counts[block] = prefix.before;
        prefix.before += count;
    }
    if (LOCAL_ID == 0) totals[get_group_id(0)] = prefix.total;
}

KERNEL void radix_move_blocks(PASS_ARGS, global const ulong *totals, ulong share,
                              global const ulong *counts, PLAN_ARGS) {
    BIND_PARAMS;
    BIND_PASS;
    tiles_t tiles = block_of_tiles(pass.extent, get_group_id(0), share);
#if WALKS
    if (USES_BUCKETS && !is_first) return;
    walk_t walk;
    ulong before = 0;
    for (uint digit = 0; digit < DIGITS; before += totals[digit++])
        start_digit(&walk, digit, before + counts[digit * get_num_groups(0) + get_group_id(0)]);
    const ulong first = tiles.first * TILE, end = min(tiles.end * TILE, len);
    if (USES_BUCKETS) walk_items(&walk, first, end, pass, cells_of(plan, end_bit));
    else walk_items(&walk, first, end, pass, (cells_t){0});
#else
    local shared_t shared;
    placement_t placement = {totals};
    FOR_EACH_OWN_DIGIT(k, digit)
        placement.earlier[k] = counts[digit * get_num_groups(0) + get_group_id(0)];
    FOR_EACH_TILE(index, tiles)
        move_tile(pass, tile_at(pass.extent, index), &placement, &shared, params);
#endif
}

#endif
