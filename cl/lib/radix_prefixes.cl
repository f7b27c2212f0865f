// A GPU's short cut for 64-bit keys. If few share their top 3 or 5 bytes, only those get passes,
// and then each key finds its place among its neighbours with the same prefix.
//
// That takes time with the pairs of keys that share one, which a sample estimates. An odd number
// of passes is left out, so the others swap their two sides, and the ranking ends on the right one.
#pragma requires IN_BYTES
#pragma constant PREFIX_LENGTHS 2
#include "lib/radix_tile.cl"
#include "lib/stretch.cl"

#define SAMPLE_ARGS global const uint *pairs, uint most_pairs
#define PASSES_BELOW(prefix) (5 - 2 * (prefix))
#define SKIPPED                                   \
    (IN_BYTES < 8 || !pairs   ? 0                 \
     : pairs[0] <= most_pairs ? PASSES_BELOW(0)   \
     : pairs[1] <= most_pairs ? PASSES_BELOW(1) : 0)

#if IN_BYTES == 8

// So many samples in one slot tell of a run that would take long by itself.
#define CROWD 8
#define TOO_MANY (1u << 31)

INLINE ulong mixed(ulong bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15ul;
    return (bits ^ bits >> 32) * 0xd1342543de82ef95ul;
}

// `tallies` starts as zeros.
KERNEL void radix_sample(global const in_t *keys, ulong keys_offset, DIGIT_ARGS, ulong samples,
                         ulong seed, global uint *tallies, ulong slots) {
    const digit_t digit = digit_at(shift, end_bit, descending);
    uint pairs[PREFIX_LENGTHS] = {0};
    FOR_EACH_INDEX(sample, samples) {
        const in_t item = keys[keys_offset + mul_hi(mixed(seed + sample), len)];
        UNROLL for (uint prefix = 0; prefix < PREFIX_LENGTHS; prefix++) {
            if (pairs[prefix] >= TOO_MANY) continue;
            const ulong top = bits_of(item, digit, end_bit) >> PASSES_BELOW(prefix) * RADIX_BITS;
            const ulong slot = prefix * slots + mul_hi(mixed(seed ^ top), slots);
            const uint met = GLOBAL_UPDATE(add, tallies + PREFIX_LENGTHS + slot, 1);
            pairs[prefix] += met < CROWD ? met : TOO_MANY;
        }
    }
    UNROLL for (uint prefix = 0; prefix < PREFIX_LENGTHS; prefix++) {
        if (pairs[prefix] >= TOO_MANY) GLOBAL_UPDATE(or, tallies + prefix, TOO_MANY);
        else if (pairs[prefix]) GLOBAL_UPDATE(add, tallies + prefix, pairs[prefix]);
    }
}

// How far the key at `own` must move among the neighbours on one side that share its `prefix` bits.
// There are at most `room`, and ties keep their order.
INLINE int move_past(global const in_t *own, key_t key, int side, uint room, digit_t digit,
                     key_t compared, key_t prefix) {
    int moved = 0;
    _Pragma("nounroll") for (; room > 0; room--) {
        own += side;
        const key_t other = key_of(*own, digit) & compared;
        if ((other ^ key) & prefix) break;
        if (side < 0 ? other > key : other < key) moved += side;
    }
    return moved;
}

KERNEL void radix_rank_runs(PASS_ARGS, SAMPLE_ARGS) {
    BIND_PASS;
    const uint skipped = SKIPPED;
    const key_t compared = MAX_KEY(IN) >> (64 - end_bit) >> shift << shift;
    const key_t prefix = MAX_KEY(IN) << (shift + skipped * RADIX_BITS);
    FOR_EACH_BATCH(first, 0, skipped ? len : 0) {
        global const in_t *own = pass.keys + first;
        in_t items[INDICES_EACH] = {0};
        FOR_EACH_OF_BATCH(k, past, first, len) items[k] = own[past];
        FOR_EACH_OF_BATCH(k, past, first, len) {
            const ulong at = first + past;
            const key_t key = key_of(items[k], pass.digit) & compared;
            const uint before = min(at, (ulong)INT_MAX), after = min(len - 1 - at, (ulong)INT_MAX);
            const int moved = move_past(own + past, key, -1, before, pass.digit, compared, prefix)
                              + move_past(own + past, key, 1, after, pass.digit, compared, prefix);
            pass.keys_out[at + moved] = items[k];
            if (VALUE_BYTES) pass.values_out[at + moved] = pass.values[at];
        }
    }
}

#endif
