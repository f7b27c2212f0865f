// A CPU's short cut: the first pass deals the keys into buckets, and one core sorts each of those
// within its cache. The later passes then do nothing.
//
// A sample sets the buckets' bounds. If it shows one that would keep the other cores waiting, all
// passes go by digits instead.
#pragma constant BUCKET_PLAN_BYTES 16400
#include "lib/radix_walk.cl"

typedef struct {
    ulong low;
    uint shift, is_even;
    uchar buckets[16384];
} plan_t;
CHECK_SIZE(plan_t, BUCKET_PLAN_BYTES);

#define PLAN_ARGS global const plan_t *plan, uint is_first
#define USES_BUCKETS (WALKS && plan && plan->is_even)

#if WALKS
#include "lib/radix_in_cache.cl"

#define SAMPLES (CELLS / 2)

INLINE cells_t cells_of(global const plan_t *plan, uint end_bit) {
    return (cells_t){plan->buckets, plan->low, plan->shift, end_bit};
}

KERNEL void radix_choose_buckets(global const in_t *keys, ulong keys_offset, DIGIT_ARGS,
                                 global plan_t *plan) {
    const digit_t digit = digit_at(shift, end_bit, descending);
    key_t sample[SAMPLES], low = MAX_KEY(IN), high = 0;
    for (uint k = 0; k < SAMPLES; k++) {
        // The golden ratio spreads the places evenly, and in step with no period of the data.
        const ulong place = (ulong)(k * 0x9e3779b9u) * len >> 32;
        sample[k] = bits_of(keys[keys_offset + place], digit, end_bit);
        low = LESSER(low, sample[k]);
        high = GREATER(high, sample[k]);
    }
    const cells_t cells = {0, low, bit_length((key_t)(high - low) / CELLS), end_bit};
    ushort counts[CELLS] = {0};
    for (uint k = 0; k < SAMPLES; k++) counts[cell_of(sample[k], cells)]++;
    uint before = 0, most = 0;
    for (uint cell = 0; cell < CELLS; before += counts[cell++]) {
        plan->buckets[cell] = LESSER(before * DIGITS / SAMPLES, DIGITS - 1u);
        most = GREATER(most, (uint)counts[cell]);
    }
    plan->low = low;
    plan->shift = cells.shift;
    plan->is_even = most * COMPUTE_UNITS <= SAMPLES;
}

// Writes a column of `counts`, unless there are no keys.
INLINE void count_buckets(global const in_t *keys, ulong first, ulong end, digit_t digit,
                          uint end_bit, global const plan_t *plan, global ulong *counts) {
    if (first == end) return;
    const cells_t cells = cells_of(plan, end_bit);
    // Two copies, so that equal keys wait less for each other.
    uint own[2][DIGITS] = {{0}};
    for (; end - first >= BATCH; first += BATCH) {
        prefetch_on_cpu(keys + first, WALK_AHEAD_BYTES, BATCH * sizeof(in_t));
        uint buckets[BATCH], count = BATCH;
        FOR_EACH_IN_BATCH(k) buckets[k] = bucket_of(keys[first + k], digit, cells);
        FOR_EACH_IN_BATCH(k) own[k % 2][buckets[k]]++;
    }
    for (; first < end; first++) own[0][bucket_of(keys[first], digit, cells)]++;
    for (uint bucket = 0; bucket < DIGITS; bucket++)
        counts[bucket * get_num_groups(0)] = own[0][bucket] + own[1][bucket];
}

// The buckets have the lengths in `totals`, or all are `width` long.
KERNEL void radix_sort_buckets(PASS_ARGS, uint stay, global const plan_t *plan,
                               global const ulong *totals, ulong width) {
    if (plan && !plan->is_even) return;
    ulong first = get_group_id(0) * width;
    for (uint bucket = 0; totals && bucket < get_group_id(0); bucket++) first += totals[bucket];
    const uint count = totals ? totals[get_group_id(0)] : width;
    BIND_PASS;
    pass.keys += first;
    pass.keys_out += first;
    if (VALUE_BYTES) pass.values += first;
    if (VALUE_BYTES) pass.values_out += first;
    sort_in_cache(pass, count, end_bit, stay);
}

#endif
