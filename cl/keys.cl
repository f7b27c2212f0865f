// Turning keys into codes and back, and tables of them.
#include "lib/codes.cl"
#include "lib/index.cl"
#include "lib/stretch.cl"
#include "lib/key_table.cl"

// With a `radix`, each code becomes the lowest digit of the one that is there.
KERNEL void keys_encode(KEYS_ARGS(keys), ulong len, ulong radix, global uint *codes,
                        uint is_wide PARAM_ARGS) {
    FOR_EACH_BATCH(first, 0, len) {
        word_t words[INDICES_EACH] = {0};
        FOR_EACH_OF_BATCH(k, past, first, len) words[k] = (keys + keys_offset + first)[past];
        FOR_EACH_OF_BATCH(k, past, first, len) {
            ulong code = code_of(order_of(words[k], keys_scale), keys_scale);
            if (radix) code += load_index(codes, is_wide, first + past) * radix;
            store_index(codes, is_wide, first + past, code);
        }
    }
}

// Of the codes at `places`, or of all if that is null.
KERNEL void keys_decode(global const uint *codes, uint is_wide, global const uint *places,
                        scale_t scale, global word_t *keys, ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(at, len)
        keys[at] = word_of(load_index(codes, is_wide, places ? places[at] : at), scale);
}

KERNEL void keys_take(global const word_t *keys, ulong keys_offset, global const uint *rows,
                      global const uint *places, global word_t *taken, ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(at, len) taken[at] = keys[keys_offset + rows[places ? places[at] : at]];
}

// NVIDIA's own fill has a sixth of this speed.
KERNEL void keys_fill(global uint *words, uint word, ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(at, len) words[at] = word;
}

KERNEL void keys_list_rows(global uint *rows, ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(row, len) rows[row] = row;
}

KERNEL void keys_count_rows(global const uint *offsets, global ulong *counts,
                            ulong len PARAM_ARGS) {
    FOR_EACH_INDEX(group, len) counts[group] = offsets[group + 1] - offsets[group];
}
