// The k best of each group, for a large k, in the order of their places.
//
// A work-group finds its group's k-th score byte by byte, and then writes what reaches that.
#pragma requires ORDER, results_t, write_result, RESULTS_ARGS, RESULTS
#include "lib/cohort.cl"
#include "lib/digit_counts.cl"

// How many scores lie above the bound, and how many on it.
typedef uint2 carry_t;
INLINE carry_t empty_carry(void) { return (carry_t)(0); }
INLINE carry_t join(carry_t a, carry_t b, PARAMS) { return a + b; }

#include "lib/block.cl"

// The results are the scores above `score`, and the first `ties` that equal it.
typedef struct {
    key_t score;
    uint ties;
} bound_t;

typedef struct {
    uint bins[COPIES * DIGITS];
    carry_t slots[GROUP];
    uint digit, ties;
} shared_t;

// Gives the bound its digit at `shift`. Until the last, a tie is a score with the same digits.
INLINE bound_t refine(bound_t bound, uint shift, local shared_t *shared, input_t input,
                      group_t group, key_t flip, PARAMS) {
    for (uint bin = LOCAL_ID; bin < COPIES * DIGITS; bin += GROUP) shared->bins[bin] = 0;
    SYNC_GROUP();
    for (ulong place = LOCAL_ID * PACK; place < group.len; place += TILE) {
        batch_t batch = batch_at(group.first, 1, place, group.len, GROUP * PACK);
        key_t scores[ROWS][PACK];
        SPECIALISE(batch, {
            load_keys(scores, input, batch, ORDER(flip), params);
            count_digits(shared->bins, scores, batch, bound.score, shift);
        })
    }
    SYNC_GROUP();
    carry_t own = empty_carry();
    FOR_EACH_IN_SHARE(down, DIGITS) own.x += count_of(shared->bins, DIGITS - 1 - down);
    uint above = block_scan(own, shared->slots, params).before.x;
    FOR_EACH_IN_SHARE(down, DIGITS) {
        const uint count = count_of(shared->bins, DIGITS - 1 - down);
        if (bound.ties - 1 - above < count) {
            shared->digit = DIGITS - 1 - down;
            shared->ties = bound.ties - above;
        }
        above += count;
    }
    SYNC_GROUP();
    bound.score |= (key_t)shared->digit << shift;
    bound.ties = shared->ties;
    return bound;
}

INLINE carry_t tally(key_t score, bound_t bound) {
    return (carry_t)(score > bound.score, score == bound.score);
}

INLINE uint taken(carry_t seen, bound_t bound) { return seen.x + min(seen.y, bound.ties); }

INLINE void write_best(bound_t bound, local shared_t *shared, input_t input, group_t group,
                       key_t flip, results_t results, PARAMS) {
    carry_t earlier = empty_carry();
    for (ulong start = 0; start < group.len; start += TILE) {
        // A work-item's elements are neighbours, so that one scan keeps their order.
        batch_t batch = batch_at(group.first, 1, start + LOCAL_ID * HELD, group.len, PACK);
        key_t scores[ROWS][PACK];
        carry_t own = empty_carry();
        SPECIALISE(batch, {
            load_keys(scores, input, batch, ORDER(flip), params);
            FOR_EACH_HELD(batch, row, k) own += tally(scores[row][k], bound);
        })
        const prefix_t prefix = block_scan(own, shared->slots, params);
        carry_t seen = earlier + prefix.before;
        earlier += prefix.total;
        if (taken(seen + own, bound) > taken(seen, bound)) FOR_EACH_HELD(batch, row, k) {
            const uint slot = taken(seen, bound);
            seen += tally(scores[row][k], bound);
            if (taken(seen, bound) > slot)
                write_result(results, group, slot, batch.place + step_to(batch, row, k));
        }
    }
}

KERNEL void best_by_digits(INPUT_ARGS, COHORT_ARGS, ulong flip, uint turns,
                           RESULTS_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    FOR_EACH_TURN(turn, turns) {
        const group_t group = member_of(COHORT, (ulong)get_group_id(0) * turns + turn);
        bound_t bound = {0, k};
        for (uint bytes = group.len > k ? sizeof(key_t) : 0; bytes > 0; bytes--)
            bound = refine(bound, 8 * (bytes - 1), &shared, INPUT, group, flip, params);
        write_best(bound, &shared, INPUT, group, flip, RESULTS, params);
    }
}
