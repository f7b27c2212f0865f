// Quantiles: ranking, then turning its answers into results on the device.
#pragma switch SKIP_VALUE
#pragma switch RANKS_BY_SORTING
#pragma constant LEFT_OUT_BYTES 16

typedef KEY(IN) key_t;
// The tied key of the no-data value.
typedef key_t order_t;

INLINE key_t order_key(in_t item, order_t order) { return TO_KEY(IN, item); }

INLINE bool is_skipped(in_t item, order_t no_data) {
    bool skipped = false;
#if SKIP_NAN
    skipped |= IS_NAN(IN, item);
#endif
#if SKIP_VALUE
    skipped |= TO_TIED_KEY(IN, item) == no_data;
#endif
    return skipped;
}

INLINE bool spoils(in_t item) { return IS_NAN(IN, item); }

#define NOTE_FLOORS 0
#include "lib/ranking.cl"

#if HAS_FP64
typedef double real_t;
#else
typedef float real_t;
#endif

// As `QuantileMethod::between`, to the bit where there is fp64.
INLINE real_t interpolate(real_t low, real_t high, real_t weight) {
#pragma OPENCL FP_CONTRACT OFF
    if (isinf(low) || isinf(high)) return low + high;
    real_t gap = high - low;
    if (isinf(gap)) return low * (1 - weight) + high * weight;
    return weight < 0.5f ? low + gap * weight : high - gap * (1 - weight);
}

// `out` holds real_t if `out_bytes` says so, and otherwise float.
KERNEL void quantiles_write(global const job_t *answers, ulong count, global real_t *out,
                            ulong out_offset, uint sides, uint midpoint,
                            uint out_bytes PARAM_ARGS) {
    const ulong index = get_global_id(0);
    if (index >= count) return;
    const job_t low = answers[index * sides], high = answers[index * sides + sides - 1];
    const position_t position = quantile_position(low.query, max(low.total, 1ul) - 1);
    real_t weight = midpoint ? 0.5f : ldexp((real_t)position.rest, -position.point);
    real_t value = FROM_IN(FROM_KEY(IN, low.low));
    if (high.low != low.low) value = interpolate(value, FROM_IN(FROM_KEY(IN, high.low)), weight);
    if (low.total == 0) value = NAN;
    if (out_bytes == sizeof(real_t)) out[out_offset + index] = value;
    else ((global float *)out)[out_offset + index] = value;
}

KERNEL void quantiles_write_nth(global const job_t *answers, ulong count, global in_t *out,
                                ulong out_offset, global uint *fault_flag,
                                uint fault_code PARAM_ARGS) {
    const ulong index = get_global_id(0);
    if (index >= count) return;
    const job_t answer = answers[index];
    if (answer.query < answer.total) out[out_offset + index] = FROM_KEY(IN, answer.low);
    else clprims_raise_fault(fault_flag, fault_code);
}

// For the host: each answer's key, and then how many elements counted.
KERNEL void quantiles_report(global const job_t *answers, ulong count,
                             global ulong *out PARAM_ARGS) {
    const ulong index = get_global_id(0);
    if (index < count) out[index] = answers[index].low;
    if (index == 0) out[count] = answers[0].total;
}

// For many queries, a sort of all keys is quicker than rounds.
#if RANKS_BY_SORTING

// Of the keys that are not ranked, which all take the highest key.
typedef struct {
    counter_t skipped, spoilers;
} left_out_t;
CHECK_SIZE(left_out_t, LEFT_OUT_BYTES);

DEFINE_TILE_IO(keys, key_t)

KERNEL void quantiles_to_keys(global const in_t *in, ulong in_offset, ulong len, ulong no_data,
                              global key_t *keys, global left_out_t *left_out PARAM_ARGS) {
    BIND_PARAMS;
    const extent_t extent = {len, 0};
    const tiles_t tiles = block_of_tiles(extent, get_group_id(0), BLOCK_TILES);
    uint skipped = 0, spoilers = 0;
    FOR_EACH_TILE(index, tiles) {
        tile_t tile = tile_at(extent, index);
        in_t items[ROWS][PACK];
        key_t own[ROWS][PACK];
        load_input(items, in, in_offset, tile);
        COLLECT(skipping, is_skipped(items[row][k], no_data));
        if (FILTERED) skipping |= ~kept_items(tile, params);
        COLLECT(spoiling, spoils(items[row][k]));
        FOR_EACH_ITEM(row, k)
            own[row][k] =
                skipping >> (row * PACK + k) & 1 ? MAX_KEY(IN) : TO_KEY(IN, items[row][k]);
        store_keys(own, keys, 0, tile);
        skipped += popcount(skipping & existing_items(tile));
        spoilers += popcount(spoiling & ~skipping & existing_items(tile));
    }
    local uint counts[2];
    if (LOCAL_ID == 0) counts[0] = counts[1] = 0;
    SYNC_GROUP();
    if (skipped) add_local(counts, skipped);
    if (spoilers) add_local(counts + 1, spoilers);
    SYNC_GROUP();
    if (LOCAL_ID == 0) {
        add_global(&left_out->skipped, counts[0], len);
        add_global(&left_out->spoilers, counts[1], len);
    }
}

// Answers `count` jobs from the sorted keys. `uploaded` is null if the batch has all queries.
KERNEL void quantiles_look_up(global const key_t *keys, ulong len,
                              global const left_out_t *left_out, batch_t batch,
                              global const ulong *uploaded, global job_t *answers,
                              ulong count PARAM_ARGS) {
    const ulong index = get_global_id(0);
    if (index >= count) return;
    job_t job = new_job(&batch, index);
    if (uploaded) job.query = uploaded[LEFT_OUT_BYTES / 8 + index / batch.sides];
    const ulong spoilers = read_counter(left_out->spoilers);
    const ulong ranked = len - read_counter(left_out->skipped) - spoilers;
    job = aim(job, &batch, index, ranked, spoilers, len);
    answers[index] = is_done(job) ? job : done_at(job, keys[job.rank]);
}

#endif
