// Folding each row or column of a matrix.
#pragma requires total_t, absorb_batch, result_of, COMMUTATIVE, PLANES  // see lib/group_fold.cl
#include "lib/matrix.cl"

// The result is in lane 0.
INLINE total_t fold_team(total_t total, seat_t seat, local total_t *slots, PARAMS) {
#if GROUP > 1
    for (uint step = 1; step < seat.team; step *= 2) {
        slots[LOCAL_ID] = total;
        SYNC_GROUP();
        const bool joins = (seat.lane & (2 * step - 1)) == 0 && seat.lane + step < seat.team;
        const total_t later = slots[LOCAL_ID + (joins ? step * seat.apart : 0)];
        if (joins) total = join_totals(total, later, params);
        SYNC_GROUP();
    }
#endif
    return total;
}

// Where totals go: as they are to `totals` if that is not null, and otherwise finished to `out`.
typedef struct {
    global total_t *totals;
    global out_t *out;
    ulong offset, group_len;
} target_t;

#define TARGET_ARGS global total_t *totals, global out_t *out, ulong out_offset, ulong group_len
#define TARGET ((target_t){totals, out, out_offset, group_len})

INLINE void deliver(total_t total, target_t target, matrix_t matrix, ulong group, uint part,
                    PARAMS) {
    if (target.totals) {
        target.totals[group * matrix.parts + part] = total;
        return;
    }
    for (uint plane = 0; plane < PLANES; plane++)
        target.out[target.offset + plane * matrix.count + group] =
            result_of(total, target.group_len, plane, params);
}

INLINE total_t absorb_from(total_t total, input_t input, batch_t batch, PARAMS) {
    in_t elements[ROWS][PACK];
    load_batch(elements, input, batch, params);
    return absorb_batch(total, elements, batch, params);
}

KERNEL void matrix_fold(INPUT_ARGS, matrix_t matrix, TARGET_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local total_t slots[GROUP];
#if GROUP == 1 && !BY_COLUMNS
    if (matrix.len == HELD) {
        FOR_EACH_ROW_OF_ONE_BATCH(row, matrix) {
            const batch_t batch = batch_of(matrix, row, 0, HELD, PACK);
            const total_t total = absorb_from(empty_total(), INPUT, batch, params);
            deliver(total, TARGET, matrix, row, 0, params);
        }
        return;
    }
#endif
    FOR_EACH_TURN(turn, matrix.turns) {
        const seat_t seat = take_seat(matrix, turn);
        // Lanes take packs in turn if they may, and otherwise a stretch each.
        const ulong each = COMMUTATIVE ? PACK : matrix.part_len / seat.team;
        const ulong from = seat.from + seat.lane * each;
        const ulong to = COMMUTATIVE ? seat.to : LESSER(from + each, seat.to);
        const uint jump = COMMUTATIVE ? seat.team * PACK : PACK;
        total_t own[ACROSS];
        FOR_EACH_ACROSS(c, seat) own[c] = empty_total();
        for (ulong place = from; place < to; place += ROWS * jump) {
            batch_t batch = batch_of(matrix, seat.group, place, to, jump);
            SPECIALISE(batch, FOR_EACH_ACROSS(c, seat) {
                own[c] = absorb_from(own[c], INPUT, batch, params);
                batch.first++;
            })
        }
        FOR_EACH_ACROSS(c, seat) {
            const total_t total = fold_team(own[c], seat, slots, params);
            if (seat.lane == 0 && c < seat.across)
                deliver(total, TARGET, matrix, seat.group + c, seat.part, params);
        }
    }
}

KERNEL void matrix_fold_short(INPUT_ARGS, matrix_t matrix, TARGET_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    FOR_EACH_TURN(turn, matrix.turns) {
        const ulong first = first_short(matrix, turn);
        total_t folded[SHORTS];
        FOR_EACH_SHORT(own, first, matrix) folded[own] = empty_total();
        for (uint place = 0; place < matrix.len; place++) {
            in_t elements[SHORTS];
            FOR_EACH_SHORT(own, first, matrix)
                elements[own] =
                    element_at(INPUT, index_of(matrix, first + own * GROUP, place), params);
            FOR_EACH_SHORT(own, first, matrix) {
                const ulong index = index_of(matrix, first + own * GROUP, place);
                const total_t next = total_of(item_of(elements[own], index, params), place);
                folded[own] = join_totals(folded[own], next, params);
            }
        }
        const target_t target = {0, out, out_offset, group_len};
        FOR_EACH_SHORT(own, first, matrix)
            deliver(folded[own], target, matrix, first + own * GROUP, 0, params);
    }
}

// For groups of totals, of which each starts `step` after the one before.
KERNEL void matrix_fold_totals(global const total_t *earlier, ulong step, matrix_t matrix,
                               TARGET_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local total_t slots[GROUP];
    FOR_EACH_TURN(turn, matrix.turns) {
        const seat_t seat = take_seat(matrix, turn);
        const ulong each = (matrix.len + seat.team - 1) / seat.team;
        const ulong from = seat.lane * each, to = LESSER(from + each, seat.to);
        FOR_EACH_ACROSS(c, seat) {
            total_t total = empty_total();
            for (ulong place = from; place < to; place++)
                total = join_totals(total, earlier[(seat.group + c) * step + place], params);
            total = fold_team(total, seat, slots, params);
            if (seat.lane == 0 && c < seat.across)
                deliver(total, TARGET, matrix, seat.group + c, 0, params);
        }
    }
}
