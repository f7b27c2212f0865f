// Adding values to the bins of their keys.
//
// A work-item first joins its neighbouring values of one bin. The work-group keeps the bins that
// ask first in local memory, and adds to the others in global memory.
#pragma requires PARTS  // the digits that one value reaches
#pragma requires SLOTS, IN_BYTES, IN_IS_FLOAT, FROM_IN, REPORTS_RACES
#include "lib/codes.cl"
#include "lib/planes.cl"
#include "lib/tile.cl"
#define COUNTER_SIZE 2
#include "lib/counters.cl"

DEFINE_TILE_IO(words, word_t)

#define FOR_EACH_PART(part) _Pragma("unroll") for (uint part = 0; part < PARTS; part++)

// Some values of one key, as digits from `plane` up.
typedef struct {
    uint code, plane, rows;
    long parts[PARTS];
} term_t;

INLINE term_t term_of(in_t item, uint code) {
    term_t term = {code, FIRST_DIGIT, 1, {0}};
#if IN_IS_FLOAT
#if IN_BYTES == 8
    const ulong bits = as_ulong(item), one = 1ul << 52, fraction = bits % one;
    const uint exponent = bits << 1 >> 53, special = 0x7ff, is_negative = bits >> 63;
#else
    const uint bits = as_uint(FROM_IN(item)), one = 1u << 23, fraction = bits % one;
    const uint exponent = bits << 1 >> 24, special = 0xff, is_negative = bits >> 31;
#endif
    // In units of the smallest subnormal, the magnitude is the mantissa times 2^position.
    const uint position = max(exponent, 1u) - 1, shift = position % DIGIT_BITS;
    term.plane += position / DIGIT_BITS;
#if IN_BYTES == 8
    const ulong mantissa = exponent ? fraction | one : fraction, upper = mantissa >> (32 - shift);
    const uint digits[] = {mantissa << shift, upper, upper >> 32};
    FOR_EACH_PART(part) term.parts[part] = is_negative ? -(long)digits[part] : digits[part];
#else
    const int digit = (exponent ? fraction | one : fraction) << shift;
    term.parts[0] = is_negative ? -digit : digit;
#endif
    if (exponent == special) {
        term.plane = fraction ? NAN_COUNTS : INFINITIES_ABOVE + is_negative;
        FOR_EACH_PART(part) term.parts[part] = part == 0;
    }
#elif IN_BYTES == 8
    term.parts[0] = (uint)item;
    term.parts[1] = item >> 32;
#else
    term.parts[0] = item;
#endif
    return term;
}

typedef struct {
    global ulong *bins;
    uint codes, counts_rows;
    uint slots, slots_between_planes;  // of those in local memory, a power of two is in use
} target_t;

INLINE void add_globally(term_t term, target_t target) {
    global ulong *bin = target.bins + (term.plane * target.codes + term.code);
    // If the first bin ends as zero, the last addition to it saw that.
    bool may_vanish = false;
    if (target.counts_rows) add_to_sum(bin, term.parts[0]);
    else may_vanish = add_to_sum(bin, term.parts[0]) + (uint)term.parts[0] == 0;
    FOR_EACH_PART(part)
        if (part > 0 && term.parts[part]) add_to_sum(bin + part * target.codes, term.parts[part]);
    if (target.counts_rows || may_vanish) add_to_sum(target.bins + term.code, term.rows);
}

typedef struct {
    uint owners[SLOTS], rows[SLOTS], parts[PARTS][COUNTER_SIZE * SLOTS];
} cache_t;

INLINE void add_term(term_t term, local cache_t *cache, target_t target) {
    if (term.rows == 0) return;
    const uint bin = term.plane * target.codes + term.code;
    const uint slot = (term.plane * target.slots_between_planes + term.code) & (target.slots - 1);
    // An owner never changes, so a stale load costs an update at worst.
    const uint owner = REPORTS_RACES ? UNCLAIMED : cache->owners[slot];
    if (owner == bin || (owner == UNCLAIMED && claim(cache->owners + slot, bin))) {
        if (target.counts_rows) LOCAL_ADD(cache->rows + slot, term.rows);
        FOR_EACH_PART(part) add_to_counter(cache->parts[part] + slot, SLOTS, term.parts[part]);
    } else {
        add_globally(term, target);
    }
}

// Returns what is left to add.
INLINE term_t follow(term_t held, term_t next, local cache_t *cache, target_t target) {
    if (next.code != held.code || next.plane != held.plane) {
        add_term(held, cache, target);
        return next;
    }
    held.rows++;
    FOR_EACH_PART(part) held.parts[part] += next.parts[part];
    return held;
}

// The bins start as zeros.
KERNEL void keyed_add(global const in_t *in, ulong in_offset, ulong len, uint head, ulong share,
                      KEYS_ARGS(keys), global ulong *bins, uint counts_rows, uint slots,
                      uint slots_between_planes PARAM_ARGS) {
    BIND_PARAMS;
    local cache_t cache;
    const target_t target = {bins, keys_scale.last + 1, counts_rows, slots, slots_between_planes};
    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP) {
        cache.owners[slot] = UNCLAIMED;
        cache.rows[slot] = 0;
        FOR_EACH_PART(part) cache.parts[part][slot] = cache.parts[part][SLOTS + slot] = 0;
    }
    SYNC_GROUP();

    const extent_t extent = {len, head};
    const tiles_t tiles =
        GROUP > 1 ? interleaved_tiles(extent) : block_of_tiles(extent, get_group_id(0), share);
    term_t held = {0, 0, 0, {0}};
    bool has_missed = false;
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        in_t items[ROWS][PACK];
        word_t words[ROWS][PACK];
        load_input(items, in, in_offset, tile);
        load_words(words, keys, keys_offset, tile);
        FOR_EACH_ITEM(row, k) if (item_exists(tile, row, k)) {
            const code_t code = code_of(order_of(words[row][k], keys_scale), keys_scale);
            if (code >= target.codes) has_missed = true;
            else held = follow(held, term_of(items[row][k], code), &cache, target);
        }
    }
    add_term(held, &cache, target);
    if (has_missed) GLOBAL_STORE((global uint *)(bins + PLANES * target.codes), 1);
    SYNC_GROUP();

    for (uint slot = LOCAL_ID; slot < slots; slot += GROUP) {
        const uint bin = cache.owners[slot];
        term_t term = {bin % target.codes, bin / target.codes, max(cache.rows[slot], 1u), {0}};
        FOR_EACH_PART(part) term.parts[part] = read_counter(cache.parts[part] + slot, SLOTS);
        if (bin != UNCLAIMED) add_globally(term, target);
    }
}
