// One pass of a radix sort by a work-item alone, as on a CPU.
//
// Items wait in a short buffer for each digit, and leave in runs. Written one by one, they would
// keep 256 lines and pages busy, and regular keys would send them all to one set of the cache.
#pragma requires BOTCHES_TYPE_PUNNING
#include "lib/radix_tile.cl"

// Wider values are long runs by themselves, and their buffers would not fit the stack. A GPU would
// reserve the buffers for every work-item that it can run.
#pragma constant WIDEST_WALKED_VALUE 32
#define WALKS (GROUP == 1 && ON_CPU && VALUE_BYTES <= WIDEST_WALKED_VALUE)

#if WALKS

// Short with short tiles, so that short inputs fill the buffers too.
#define RUN (TILE < DIGITS ? 2 : 32)
// The keys whose places are found before any is stored, so that no load waits behind a store.
#define BATCH 8

typedef struct {
    in_t items[RUN];
} key_run_t;

typedef struct {
    value_t items[RUN];
} value_run_t;

typedef struct {
    key_run_t keys[DIGITS];
    value_run_t values[DIGITS];
    ulong first[DIGITS], next[DIGITS];  // places in the output
} walk_t;

// A pass may go by buckets instead of a digit. The keys' range is then cut into even cells, and
// each of those has its bucket.
#define CELLS (TILE < DIGITS ? 64 : 16384)

typedef struct {
    global const uchar *buckets;  // null to go by the digit
    key_t low;
    uint shift, end_bit;
} cells_t;

INLINE uint cell_of(key_t key, cells_t cells) {
    return LESSER((ulong)(GREATER(key, cells.low) - cells.low) >> cells.shift, CELLS - 1ul);
}

INLINE uint bucket_of(in_t item, digit_t digit, cells_t cells) {
    if (!cells.buckets) return digit_of(key_of(item, digit), digit);
    return cells.buckets[cell_of(bits_of(item, digit, cells.end_bit), cells)];
}

INLINE void start_digit(walk_t *walk, uint digit, ulong place) {
    walk->first[digit] = walk->next[digit] = place;
}

// Writes the run that starts at `start`, as far as it belongs to this walk and is before `end`.
INLINE void write_run(const walk_t *walk, uint digit, ulong start, ulong end, pass_t pass) {
    const bool has_keys = !VALUE_BYTES || pass.keys_out;
    if (!BOTCHES_TYPE_PUNNING && start >= walk->first[digit] && end - start == RUN) {
        if (has_keys) {
            *(global key_run_t *)(pass.keys_out + start) = walk->keys[digit];
            prefetch_on_cpu(pass.keys_out + end, CPU_LINE_BYTES - 1, sizeof(key_run_t));
        }
        if (VALUE_BYTES) {
            *(global value_run_t *)(pass.values_out + start) = walk->values[digit];
            prefetch_on_cpu(pass.values_out + end, CPU_LINE_BYTES - 1, sizeof(value_run_t));
        }
        return;
    }
    _Pragma("nounroll") for (ulong place = max(start, walk->first[digit]); place < end; place++) {
        if (has_keys) pass.keys_out[place] = walk->keys[digit].items[place % RUN];
        if (VALUE_BYTES) pass.values_out[place] = walk->values[digit].items[place % RUN];
    }
}

INLINE value_t value_at(pass_t pass, ulong index) {
#if VALUE_BYTES == 4 || VALUE_BYTES == 8
    union { ulong index; value_t value; } both = {index};
    if (!pass.values) return both.value;
#endif
    return pass.values[index];
}

#define FOR_EACH_IN_BATCH(k) _Pragma("unroll") for (uint k = 0; k < BATCH; k++) if (k < count)

INLINE void walk_batch(walk_t *walk, ulong first, uint count, pass_t pass, cells_t cells) {
    in_t keys[BATCH];
    uint digits[BATCH];
    ulong places[BATCH];
    prefetch_on_cpu(pass.keys + first, WALK_AHEAD_BYTES, sizeof(keys));
    FOR_EACH_IN_BATCH(k) keys[k] = pass.keys[first + k];
    FOR_EACH_IN_BATCH(k) digits[k] = bucket_of(keys[k], pass.digit, cells);
    FOR_EACH_IN_BATCH(k) places[k] = walk->next[digits[k]]++;
    FOR_EACH_IN_BATCH(k) {
        const uint slot = places[k] % RUN;
        walk->keys[digits[k]].items[slot] = keys[k];
        if (VALUE_BYTES) walk->values[digits[k]].items[slot] = value_at(pass, first + k);
        if (RARELY(slot == RUN - 1))
            write_run(walk, digits[k], places[k] - slot, places[k] + 1, pass);
    }
}

// Moves the items from `first` to `end`, once every digit has been started.
INLINE void walk_items(walk_t *walk, ulong first, ulong end, pass_t pass, cells_t cells) {
    for (; end - first >= BATCH; first += BATCH) walk_batch(walk, first, BATCH, pass, cells);
    for (; first < end; first++) walk_batch(walk, first, 1, pass, cells);
    for (uint digit = 0; digit < DIGITS; digit++)
        write_run(walk, digit, walk->next[digit] / RUN * RUN, walk->next[digit], pass);
}

#endif
