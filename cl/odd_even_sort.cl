// OddEvenSort: Batcher's odd-even merge network, and the transposition sort.
//
// Every comparator puts the smaller element first. One that reaches past the end would meet an
// imagined largest element and change nothing, so it is skipped and nothing is padded.
#include "lib/shape.cl"

typedef KEY(IN) key_t;

// A stage joins sorted runs into runs of `merged` elements, by comparators that span `distance`.
// Both are powers of two. This is the lower end of the stage's comparator `index`, if it has one.
#define DEFINE_COMPARATOR(name, type)                                       \
    INLINE bool name(type index, type merged, type distance, type *lower) { \
        *lower = 2 * index - (index & (distance - 1));                      \
        if (2 * distance == merged) return true;                            \
        *lower += distance;                                                 \
        return (*lower ^ (*lower + distance)) < merged;                     \
    }
DEFINE_COMPARATOR(comparator_in_tile, uint)
DEFINE_COMPARATOR(comparator, ulong)

// A work-item's turns are neighbours in a group of one, and are otherwise GROUP apart.
#define FOR_EACH_TURN(index, count) for (uint index = LOCAL_ID; index < (count); index += GROUP)

// Runs the network's first stages in local memory, which sorts each run of `run` <= TILE elements.
KERNEL void odd_even_sort_runs(global in_t *data, ulong offset, ulong len, uint run) {
    local key_t keys[TILE];
    ulong first = get_group_id(0) * (ulong)run;
    uint count = (uint)min(len - first, (ulong)run);
    data += offset + first;
    FOR_EACH_TURN(index, count) keys[index] = TO_UNTIED_KEY(IN, data[index]);
    SYNC_GROUP();
    for (uint merged = 2; merged <= run; merged *= 2) {
        for (uint distance = merged / 2; distance > 0; distance /= 2) {
            FOR_EACH_TURN(index, run / 2) {
                uint lower;
                if (comparator_in_tile(index, merged, distance, &lower) &&
                    lower + distance < count) {
                    key_t a = keys[lower], b = keys[lower + distance];
                    keys[lower] = min(a, b);
                    keys[lower + distance] = max(a, b);
                }
            }
            SYNC_GROUP();
        }
    }
    FOR_EACH_TURN(index, count) data[index] = FROM_UNTIED_KEY(IN, keys[index]);
}

// One stage. The transposition sort's phases are stages too: of distance 1, with `merged` 2 for
// the even phase and past the end for the odd one.
KERNEL void odd_even_stage(global in_t *data, ulong offset, ulong len, ulong merged,
                           ulong distance) {
    data += offset;
    FOR_EACH_TURN(turn, TILE / 2) {
        ulong lower;
        if (comparator(get_group_id(0) * (ulong)(TILE / 2) + turn, merged, distance, &lower) &&
            lower + distance < len) {
            key_t a = TO_UNTIED_KEY(IN, data[lower]), b = TO_UNTIED_KEY(IN, data[lower + distance]);
            data[lower] = FROM_UNTIED_KEY(IN, min(a, b));
            data[lower + distance] = FROM_UNTIED_KEY(IN, max(a, b));
        }
    }
}

KERNEL void find_disorder(global const in_t *data, ulong offset, ulong len, global uint *found) {
    ulong first = get_group_id(0) * (ulong)TILE;
    uint pairs = (uint)min(len - 1 - first, (ulong)TILE);
    data += offset + first;
    bool disorder = false;
    FOR_EACH_TURN(index, pairs)
        disorder |= TO_TIED_KEY(IN, data[index]) > TO_TIED_KEY(IN, data[index + 1]);
    // One atomic for each work-group: on shuffled data every work-item finds some.
    local uint in_group;
    if (LOCAL_ID == 0) in_group = 0;
    SYNC_GROUP();
    if (disorder) atomic_or(&in_group, 1u);
    SYNC_GROUP();
    if (LOCAL_ID == 0 && in_group) GLOBAL_STORE(found, 1);
}
