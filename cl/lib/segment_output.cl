// What is written once a tile has been scanned: each item's prefix, or each segment's total.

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
                       ulong index, tile_t tile, uint ends_in_tile, PARAMS) {
    out_t results[ROWS][PACK];
    FOR_EACH_ROW(row) {
        uint strip = pack_position(row) / ROWS, pack_in_strip = pack_position(row) % ROWS;
        uint ends = shared->ends[strip];
        uint in_first_piece = (ends ^ (ends - 1)) >> pack_in_strip * PACK;
        acc_t before = narrow(shared->before[strip].total);
        pack_t pack;
        COPY_PACK(shared->strips[strip].packs[pack_in_strip], pack)
        FOR_EACH_IN_PACK(k) {
            acc_t value = pack.items[k];
            if (in_first_piece & 1u << k) value = op_combine(before, value, params);
            results[row][k] = TO_OUT(value);
        }
    }
    store_output(results, output.out, output.offset, tile);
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

INLINE void write_tile(output_t output, local const shared_t *shared, segments_t segments,
                       ulong index, tile_t tile, uint ends_in_tile, PARAMS) {
    const ulong first = shared->before[0].ends;
    const uint fitting = min((ulong)ends_in_tile, sub_sat(output.room, first));
    for (uint rank = LOCAL_ID; rank < fitting; rank += GROUP) {
        uint position = nth_end(shared, rank);
        key_bits_t key = segments.keys[segments.offset + tile.first + position];
        output.out[first + rank] = finish(segment_at(shared, tile, position, params).total);
        output.keys[first + rank] = key;
    }
}

INLINE void write_count(output_t output, ulong count) {
    *output.count = count;
    if (count > output.room && output.fault_flag) atomic_xchg(output.fault_flag, output.fault_code);
}

#else

// The first segment that ends in a block, which may have begun in an earlier one.
typedef struct {
    ulong segment;
    total_t total;
} opening_t;

typedef struct {
    global result_t *out;
    global opening_t *openings;
} output_t;

#define OUTPUT_ARGS global result_t *out, ulong out_offset, global opening_t *openings
#define OUTPUT ((output_t){out + out_offset, openings})
#define IS_INCLUSIVE(output) true

INLINE void write_tile(output_t output, local const shared_t *shared, segments_t segments,
                       ulong index, tile_t tile, uint ends_in_tile, PARAMS) {
    span_t span = ending_in_tile(segments, index);
    FOR_EACH_CANDIDATE(candidate, span) {
        end_t end = try_candidate(segments, span, tile, candidate);
        if (!end.found) continue;
        carry_t segment = segment_at(shared, tile, end.position, params);
        if (segment.ends) {
            output.out[end.segment] = finish(segment.total);
        } else {
            output.openings[get_group_id(0)].segment = end.segment;
            output.openings[get_group_id(0)].total = segment.total;
        }
    }
}

#endif
