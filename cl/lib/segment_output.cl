// What is written once a tile has been scanned: each item's prefix, or each segment's total.
#pragma requires result_t, finish, segments_t, window_t

#if SCANS

DEFINE_TILE_IO(output, out_t)

typedef struct {
    global out_t *out;
    ulong offset;
    bool inclusive;
} output_t;

#define OUTPUT_ARGS global out_t *out, ulong out_offset, uint inclusive
#define OUTPUT ((output_t){out, out_offset, inclusive})
#define IS_INCLUSIVE(output) (output).inclusive

INLINE void write_tile(output_t output, local const shared_t *shared, segments_t segments,
                       const window_t *window, uint ends_in_tile, PARAMS) {
    out_t results[ROWS][PACK];
    FOR_EACH_ROW(row) {
        uint strip = strip_of_row(row), ends = shared->ends[strip];
        uint in_first_piece = (ends ^ (ends - 1)) >> pack_in_strip(row) * PACK;
        const span_t span = shared->starts.spans[strip];
        pack_t pack;
        COPY_PACK(PACK_OF_ROW(shared->strips, row), pack)
        FOR_EACH_IN_PACK(k) {
            acc_t value = pack.items[k];
            if (in_first_piece & 1u << k) value = place(span, value, params);
            results[row][k] = TO_OUT(value);
        }
    }
    store_output(results, output.out, output.offset, window->tile);
}

INLINE void write_count(output_t output, ulong count) {}

#elif BY_KEY

typedef struct {
    global result_t *out;
    global key_bits_t *keys;
    ulong room;
    global ulong *count;
    // Null where the host compares the count with the room.
    global uint *fault_flag;
    uint fault_code;
} output_t;

#define OUTPUT_ARGS                                                                             \
    global result_t *out, ulong out_offset, global key_bits_t *out_keys, ulong out_keys_offset, \
        ulong room, global ulong *count, ulong count_offset, global uint *fault_flag,           \
        uint fault_code
#define OUTPUT                                                                            \
    ((output_t){out + out_offset, out_keys + out_keys_offset, room, count + count_offset, \
                fault_flag, fault_code})
#define IS_INCLUSIVE(output) true

// Writes the run that ends at `position`, if one does. `output` starts at the tile's first run.
INLINE void write_run(output_t output, local const shared_t *shared, segments_t segments,
                      tile_t tile, uint position, key_bits_t key, PARAMS) {
    uint strip = position / STRIP, ends = shared->ends[strip], bit = 1u << position % STRIP;
    uint rank = (uint)shared->starts.before[strip].ends - (uint)shared->starts.before[0].ends
                + popcount(ends & (bit - 1));
    if (!(ends & bit) || rank >= (uint)output.room) return;
    output.out[rank] = finish(segment_at(shared, tile, position, params).total, params);
#if KEY_INFINITY
    // Equal floats may differ in their bits, so each end writes the first key of the next run.
    if (rank == 0 && shared->starts.before[0].ends == 0)
        output.keys[0] = segments.keys[segments.offset];
    if (rank + 1 < output.room && tile.first + position + 1 < segments.extent.len)
        output.keys[rank + 1] = key_at(segments, tile, position + 1);
#else
    output.keys[rank] = key;
#endif
}

INLINE void write_tile(output_t output, local const shared_t *shared, segments_t segments,
                       const window_t *window, uint ends_in_tile, PARAMS) {
    const ulong earlier = min(shared->starts.before[0].ends, output.room);
    output.out += earlier;
    output.keys += earlier;
    output.room = min(output.room - earlier, TILE + 1ul);
    const tile_t tile = window->tile;
    const uint count = candidate_count(tile, ends_in_tile);
    UNROLL for (uint round = 0; round < HELD; round++) {
        uint candidate = round * GROUP + LOCAL_ID;
        if (candidate >= count) break;
        uint position = position_of(candidate, shared, tile, ends_in_tile);
        write_run(output, shared, segments, tile, position, window->held[round], params);
    }
    for (uint candidate = HELD * GROUP + LOCAL_ID; candidate < count; candidate += GROUP) {
        uint position = position_of(candidate, shared, tile, ends_in_tile);
        const key_bits_t key = key_at(segments, tile, position);
        write_run(output, shared, segments, tile, position, key, params);
    }
}

INLINE void write_count(output_t output, ulong count) {
    *output.count = count;
    if (count > output.room && output.fault_flag)
        clprims_raise_fault(output.fault_flag, output.fault_code);
}

#else

typedef struct {
    global result_t *out;
    // Of the first segment that ends in the block, which may have begun in an earlier one: its
    // number as `ends`, and its total within the block.
    local carry_t *opening;
} output_t;

#define OUTPUT_ARGS global result_t *out, ulong out_offset
#define OUTPUT ((output_t){out + out_offset, &opening})
#define IS_INCLUSIVE(output) true

INLINE void write_tile(output_t output, local const shared_t *shared, segments_t segments,
                       const window_t *window, uint ends_in_tile, PARAMS) {
    for (uint first = LOCAL_ID; first < candidate_count(window->run); first += GROUP * BATCH) {
        end_t ends[BATCH];
        try_candidates(ends, segments, window, first, GROUP);
        FOR_EACH_IN_BATCH(b) {
            if (!ends[b].found) continue;
            carry_t segment = segment_at(shared, window->tile, ends[b].position, params);
            if (segment.ends) {
                output.out[ends[b].segment] = finish(segment.total, params);
            } else {
                output.opening->ends = ends[b].segment;
                output.opening->total = segment.total;
            }
        }
    }
}

#endif
