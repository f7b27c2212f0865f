// A batch: the ROWS packs of one group that a work-item holds at once.
#pragma requires in_t, DERIVED
#pragma requires IN_IS_NUMBER  // whether in_t is known to be one, and so has vectors
#pragma switch BY_COLUMNS  // a group's elements lie `stride` apart
#include "lib/items.cl"

#define HELD (ROWS * PACK)

// PoCL unrolls nothing unasked. Unrolled, a batch's work can become vector code across columns.
#if GROUP == 1 && BY_COLUMNS && HELD <= 16
#undef FOR_EACH_ROW
#undef FOR_EACH_IN_PACK
#undef FOLD_PACK
#define FOR_EACH_ROW(row) _Pragma("unroll") for (uint row = 0; row < ROWS; row++)
#define FOR_EACH_IN_PACK(k) _Pragma("unroll") for (uint k = 0; k < PACK; k++)
#define FOLD_PACK(to, from)                                        \
    _Pragma("unroll") for (uint gap = PACK / 2; gap > 0; gap /= 2) \
        _Pragma("unroll") for (uint to = 0, from = gap; to < gap; to++, from++)
#endif

// Whether a full batch, whose packs then lie together, is taken as vectors of 16.
#define BATCHES_IN_VECTORS (IN_VECTORS && !BY_COLUMNS && IN_IS_NUMBER)
#define FOR_EACH_HELD_VECTOR(v) _Pragma("unroll") for (uint v = 0; v < HELD / 16; v++)

typedef struct {
    ulong first;   // the index of its first item in the input
    ulong stride;
    uint place;    // that item's place in the group
    uint jump;     // the places from one pack to the next
    uint left;     // the places from the first item to the end of the work-item's part
    bool full;
} batch_t;

INLINE uint step_to(batch_t batch, uint row, uint k) { return row * batch.jump + k; }

INLINE bool holds(batch_t batch, uint row, uint k) {
    return batch.full || step_to(batch, row, k) < batch.left;
}

INLINE ulong index_in(batch_t batch, uint row, uint k) {
    return batch.first + step_to(batch, row, k) * (BY_COLUMNS ? batch.stride : 1);
}

#define FOR_EACH_HELD(batch, row, k) \
    FOR_EACH_ROW(row) if (holds(batch, row, 0)) FOR_EACH_IN_PACK(k) if (holds(batch, row, k))

// The batch at `place` of a group that starts at `first`, and of which places from `end` on are
// another work-item's.
INLINE batch_t batch_at(ulong first, ulong stride, ulong place, ulong end, uint jump) {
    const uint span = (ROWS - 1) * jump + PACK;
    const uint left = place < end ? LESSER(end - place, (ulong)span) : 0;
    batch_t batch = {first + place * (BY_COLUMNS ? stride : 1), stride, place, jump, left,
                     left == span};
    return batch;
}

typedef struct {
    global const in_t *data;
    ulong offset;
} input_t;

#define INPUT_ARGS global const in_t *in, ulong in_offset
#define INPUT ((input_t){in, in_offset})

INLINE in_t element_at(input_t input, ulong index, PARAMS) {
#if DERIVED
    return derive(index, params);
#else
    return input.data[input.offset + index];
#endif
}

// Whether a batch's packs move as uint4. CPU compilers choose better alone.
#define PACKS_ARE_WORDS(type, offset, batch)                           \
    (GROUP > 1 && !BY_COLUMNS && MOVES_AS_WORDS(type) && batch.full && \
     (uint)((offset) + batch.first) * sizeof(type) % 16 == 0)

#define DEFINE_PACK(name, type)                       \
    typedef union {                                   \
        uint4 words[(sizeof(type) * PACK + 15) / 16]; \
        type items[PACK];                             \
    } name

DEFINE_PACK(loaded_t, in_t);

// Items that the batch does not hold stay unset.
INLINE void load_batch(in_t items[ROWS][PACK], input_t input, batch_t batch, PARAMS) {
    if (!DERIVED && PACKS_ARE_WORDS(in_t, input.offset, batch)) {
        FOR_EACH_ROW(row) {
            global const in_t *from = input.data + (input.offset + index_in(batch, row, 0));
            loaded_t pack;
            FOR_EACH_WORD(w, pack) pack.words[w] = ((global const uint4 *)from)[w];
            FOR_EACH_IN_PACK(k) items[row][k] = pack.items[k];
        }
        return;
    }
    if (!DERIVED && !BY_COLUMNS)
        prefetch_on_cpu(input.data + (input.offset + batch.first), WALK_AHEAD_BYTES,
                        HELD * sizeof(in_t));
#if BATCHES_IN_VECTORS
    if (batch.full) {
        DECLARE_VECTOR(elements_t, in_t, 16);
        global const in_t *from = input.data + (input.offset + batch.first);
        FOR_EACH_HELD_VECTOR(v) ((elements_t *)items)[v] = ((global const elements_t *)from)[v];
        return;
    }
#endif
    FOR_EACH_HELD(batch, row, k) items[row][k] = element_at(input, index_in(batch, row, k), params);
}

// A work-item alone takes `turns` groups in a row, since a work-group costs a CPU much to start.
#if GROUP == 1
#define FOR_EACH_TURN(turn, turns) for (uint turn = 0; turn < (turns); turn++)
#else
#define FOR_EACH_TURN(turn, turns) const uint turn = 0;
#endif
