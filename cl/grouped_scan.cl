// Scans of each row or column of a matrix.
//
// A team takes its part in rounds of one batch a lane. Where there are several parts, a first
// launch finds their totals by the very additions of the second, so that float sums never fall.
#define IN_IS_NUMBER PLAIN_SUM
#include "lib/span.cl"
#include "lib/operand.cl"
#include "lib/matrix.cl"

#define SCANS_IN_VECTORS (BATCHES_IN_VECTORS && SUMS_IN_VECTORS && HELD == 16)

typedef struct {
    carry_t before, through, total;
    ALIGN_TO_WORD
} prefix_t;

// By Sklansky's tree, as in lib/block.cl.
INLINE prefix_t scan_team(carry_t value, seat_t seat, local carry_t *slots, PARAMS) {
    prefix_t prefix = {empty_carry(), value, value};
#if GROUP > 1
    slots[LOCAL_ID] = value;
    SYNC_GROUP();
    for (uint step = 1; step < seat.team; step *= 2) {
        // The slots that are read are not those that are written.
        const uint back = seat.lane & step ? (seat.lane & (step - 1)) + 1 : 0;
        const carry_t earlier = slots[LOCAL_ID - back * seat.apart];
        if (back) slots[LOCAL_ID] = prefix.through = join(earlier, prefix.through, params);
        SYNC_GROUP();
    }
    const carry_t before = slots[LOCAL_ID - (seat.lane > 0) * seat.apart];
    if (seat.lane > 0) prefix.before = before;
    prefix.total = slots[LOCAL_ID + (seat.team - 1 - seat.lane) * seat.apart];
    SYNC_GROUP();
#endif
    return prefix;
}

// Writes the batch's own running totals, and returns the last.
INLINE acc_t scan_batch(acc_t totals[ROWS][PACK], input_t input, batch_t batch, bool inclusive,
                        PARAMS) {
    in_t elements[ROWS][PACK];
    load_batch(elements, input, batch, params);
#if SCANS_IN_VECTORS
    if (batch.full) {
        // Sklansky's tree again. The zero turns -0 into +0, as the identity does.
        const sums_t zero = 0;
        sums_t sums = zero + CONVERT_VECTOR(*(const terms_t *)elements, sums_t), earlier = zero;
        earlier.odd = sums.even;
        sums += earlier;
        earlier = zero;
        earlier.s2367abef = sums.s115599dd;
        sums += earlier;
        earlier = zero;
        earlier.s4567cdef = sums.s3333bbbb;
        sums += earlier;
        sums.hi += sums.s7;
        earlier = sums.s00123456789abcde;
        earlier.s0 = 0;
        *(sums_t *)totals = inclusive ? sums : earlier;
        return sums.sf;
    }
#endif
    acc_t running = op_identity();
    FOR_EACH_HELD(batch, row, k) {
        const acc_t operand = operand_of(elements[row][k], index_in(batch, row, k), params);
        const acc_t through = op_combine(running, operand, params);
        totals[row][k] = inclusive ? through : running;
        running = through;
    }
    return running;
}

DEFINE_PACK(stored_t, out_t);

INLINE stored_t pack_of(acc_t totals[PACK], span_t span, PARAMS) {
    stored_t pack;
    FOR_EACH_IN_PACK(k) pack.items[k] = TO_OUT(place(span, totals[k], params));
    return pack;
}

// A GPU writes fastest where neighbouring lanes have neighbouring packs, so a team whose lanes all
// have a full batch swaps packs. An odd count for each lane keeps them in different memory banks.
#define MAY_SWAP (GROUP > 1 && !BY_COLUMNS && MOVES_AS_WORDS(out_t))
#define SWAPPED_PACKS (MAY_SWAP ? GROUP * (ROWS | 1) : 1)

INLINE void store_batch(acc_t totals[ROWS][PACK], span_t span, global out_t *out, ulong offset,
                        batch_t batch, seat_t seat, bool team_is_full, local stored_t *swapped,
                        PARAMS) {
#if SCANS_IN_VECTORS
    if (batch.full) {
        const sums_t own = *(const sums_t *)totals;
        sums_t sums = own + (sums_t)span.before;
#if MONOTONE
        // The rule of `place`, whose joined masks are slow in vectors without AVX-512. It keeps
        // them because selects would slow the scans of columns.
        const sums_t through = span.through;
        sums = own <= span.total ? (sums > through ? through : sums) : sums;
        sums = own >= span.total ? (sums < through ? through : sums) : sums;
#endif
        *(global sums_t *)(out + (offset + batch.first)) = sums;
        return;
    }
#endif
    const bool swaps = MAY_SWAP && team_is_full && PACKS_ARE_WORDS(out_t, offset, batch);
    if (swaps) {
        FOR_EACH_ROW(row) {
            const stored_t pack = pack_of(totals[row], span, params);
            FOR_EACH_WORD(w, pack) swapped[LOCAL_ID * (ROWS | 1) + row].words[w] = pack.words[w];
        }
    } else {
        SPECIALISE(batch, FOR_EACH_HELD(batch, row, k) {
            out[offset + index_in(batch, row, k)] = TO_OUT(place(span, totals[row][k], params));
        })
    }
    SYNC_GROUP();
    if (!swaps) return;
    global stored_t *packs = (global stored_t *)(out + (offset + batch.first - seat.lane * HELD));
    FOR_EACH_ROW(row) {
        const uint pack = row * seat.team + seat.lane, owner = LOCAL_ID - seat.lane + pack / ROWS;
        FOR_EACH_WORD(w, stored_t)
            packs[pack].words[w] = swapped[owner * (ROWS | 1) + pack % ROWS].words[w];
    }
}

// With no `out`, it writes each part's total to `carries`. Otherwise those say what precedes each
// part, if there are several.
KERNEL void matrix_scan(INPUT_ARGS, matrix_t matrix, global carry_t *carries, global out_t *out,
                        ulong out_offset, uint inclusive PARAM_ARGS) {
    BIND_PARAMS;
    local carry_t slots[GROUP];
    local stored_t swapped[SWAPPED_PACKS];
#if SCANS_IN_VECTORS
    // Such a row has one part, and nothing precedes it.
    if (matrix.len == HELD) {
        FOR_EACH_ROW_OF_ONE_BATCH(row, matrix) {
            const batch_t batch = batch_of(matrix, row, 0, HELD, PACK);
            acc_t totals[ROWS][PACK];
            scan_batch(totals, INPUT, batch, inclusive, params);
            *(global sums_t *)(out + (out_offset + batch.first)) = *(const sums_t *)totals;
        }
        return;
    }
#endif
    FOR_EACH_TURN(turn, matrix.turns) {
        const seat_t seat = take_seat(matrix, turn);
        const ulong own_carry = seat.part * matrix.count + seat.group;
        carry_t start[ACROSS], own[ACROSS];
        FOR_EACH_ACROSS(c, seat) {
            start[c] = own[c] = empty_carry();
            if (out && seat.part > 0 && c < seat.across) start[c] = carries[own_carry + c];
        }
        const ulong end = LESSER(seat.from + matrix.part_len, matrix.len);
        for (ulong round = seat.from; round < end; round += seat.team * HELD) {
            batch_t batch = batch_of(matrix, seat.group, round + seat.lane * HELD, seat.to, PACK);
            FOR_EACH_ACROSS(c, seat) {
                acc_t totals[ROWS][PACK], total;
                SPECIALISE(batch, total = scan_batch(totals, INPUT, batch, inclusive, params))
                const prefix_t prefix = scan_team(widen(total), seat, slots, params);
                const carry_t before = join(start[c], join(own[c], prefix.before, params), params);
                const carry_t after = join(start[c], join(own[c], prefix.through, params), params);
                const span_t span = span_of(narrow(before), total, narrow(after));
                own[c] = join(own[c], prefix.total, params);
                const batch_t nothing = {0};
                store_batch(totals, span, out, out_offset, out ? batch : nothing, seat,
                            round + seat.team * HELD <= seat.to, swapped, params);
                batch.first++;
            }
        }
        FOR_EACH_ACROSS(c, seat)
            if (!out && seat.lane == 0 && c < seat.across) carries[own_carry + c] = own[c];
    }
}

KERNEL void matrix_scan_short(INPUT_ARGS, matrix_t matrix, global out_t *out, ulong out_offset,
                              uint inclusive PARAM_ARGS) {
    BIND_PARAMS;
    FOR_EACH_TURN(turn, matrix.turns) {
        const ulong first = first_short(matrix, turn);
        acc_t running[SHORTS];
        FOR_EACH_SHORT(own, first, matrix) running[own] = op_identity();
        for (uint at = 0; at < matrix.len; at++) {
            in_t elements[SHORTS];
            FOR_EACH_SHORT(own, first, matrix)
                elements[own] =
                    element_at(INPUT, index_of(matrix, first + own * GROUP, at), params);
            FOR_EACH_SHORT(own, first, matrix) {
                const ulong index = index_of(matrix, first + own * GROUP, at);
                const acc_t before = running[own];
                running[own] = op_combine(before, operand_of(elements[own], index, params), params);
                out[out_offset + index] = TO_OUT(inclusive ? running[own] : before);
            }
        }
    }
}

// One by one, so that each part starts just where the one before it ends.
KERNEL void matrix_scan_parts(matrix_t matrix, global const carry_t *restrict totals,
                              global carry_t *restrict starts PARAM_ARGS) {
    BIND_PARAMS;
    const ulong group = get_global_id(0);
    if (group >= matrix.count) return;
    carry_t start = empty_carry();
    _Pragma("unroll 8") for (uint part = 1; part < matrix.parts; part++) {
        start = join(start, totals[(part - 1) * matrix.count + group], params);
        starts[part * matrix.count + group] = start;
    }
}
