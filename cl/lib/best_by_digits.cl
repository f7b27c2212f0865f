// The k best of each group, for a large k, in the order of their places.
//
// A work-group finds its group's k-th key byte by byte, and then writes what reaches that.
#pragma requires ORDER, results_t, write_result, RESULTS_ARGS, RESULTS
#include "lib/cohort.cl"
#include "lib/digit_counts.cl"

// The best element has the lowest key.
#define REVERSED(flip) ((order_t){true, ~(flip), ~ORDER(flip).of_nan})

// The results are the keys below `key`, and the first `ties` that equal it.
typedef struct {
    key_t key;
    uint ties;
} bound_t;

typedef struct {
    uint bins[COPIES * DIGITS];
    carry_t slots[GROUP];
    choice_t choice;
} shared_t;

// Gives the bound its digit at `shift`. Until the last, a tie is a key with the same digits.
INLINE bound_t refine(bound_t bound, uint shift, local shared_t *shared, input_t input,
                      group_t group, key_t flip, PARAMS) {
    for (uint bin = LOCAL_ID; bin < COPIES * DIGITS; bin += GROUP) shared->bins[bin] = 0;
    SYNC_GROUP();
    for (ulong place = LOCAL_ID * PACK; place < group.len; place += TILE) {
        batch_t batch = batch_at(group.first, 1, place, group.len, GROUP * PACK);
        key_t keys[ROWS][PACK];
        SPECIALISE(batch, {
            load_keys(keys, input, batch, REVERSED(flip), params);
            count_digits(shared->bins, keys, batch, bound.key, shift);
        })
    }
    SYNC_GROUP();
    merge_copies(shared->bins);
    choose_digit(&shared->choice, shared->bins, bound.ties - 1, shared->slots, params);
    SYNC_GROUP();
    bound.key |= (key_t)shared->choice.digit << shift;
    bound.ties -= shared->choice.below;
    return bound;
}

// Whether it lies below the bound, and whether on it.
INLINE carry_t tally(key_t key, bound_t bound) {
    return (carry_t)(key < bound.key, key == bound.key);
}

INLINE uint taken(carry_t seen, bound_t bound) { return seen.x + min(seen.y, bound.ties); }

INLINE void write_best(bound_t bound, local shared_t *shared, input_t input, group_t group,
                       key_t flip, results_t results, PARAMS) {
    carry_t earlier = empty_carry();
    for (ulong start = 0; start < group.len; start += TILE) {
        // A work-item's elements are neighbours, so that one scan keeps their order.
        batch_t batch = batch_at(group.first, 1, start + LOCAL_ID * HELD, group.len, PACK);
        key_t keys[ROWS][PACK];
        carry_t own = empty_carry();
        SPECIALISE(batch, {
            load_keys(keys, input, batch, REVERSED(flip), params);
            FOR_EACH_HELD(batch, row, k) own += tally(keys[row][k], bound);
        })
        const prefix_t prefix = block_scan(own, shared->slots, params);
        carry_t seen = earlier + prefix.before;
        earlier += prefix.total;
        if (taken(seen + own, bound) > taken(seen, bound)) FOR_EACH_HELD(batch, row, k) {
            const uint slot = taken(seen, bound);
            seen += tally(keys[row][k], bound);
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
        const bool takes_all = group.len <= k;
        bound_t bound = {takes_all ? MAX_KEY(IN) : 0, k};
        for (uint bytes = takes_all ? 0 : sizeof(key_t); bytes > 0; bytes--)
            bound = refine(bound, 8 * (bytes - 1), &shared, INPUT, group, flip, params);
        write_best(bound, &shared, INPUT, group, flip, RESULTS, params);
    }
}
