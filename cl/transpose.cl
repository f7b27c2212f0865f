// Transpose.
//
// A work-group moves a patch through local memory, so that it both reads and writes along rows. A
// patch has PATCH cells whatever its shape, which the host fits to the matrix.
#pragma requires in_t
#include "lib/shape.cl"
#include "lib/derived.cl"

// The largest power of two that is at most `n`, for `n` below 2^16.
#define SMEAR(n, by) ((n) | (n) >> by)
#define FLOOR_TO_POWER(n) (SMEAR(SMEAR(SMEAR(SMEAR(n, 1), 2), 4), 8) / 2 + 1)

#define MOVERS FLOOR_TO_POWER(GROUP)
#define TURNS FLOOR_TO_POWER(ROWS * PACK)
#define PATCH (MOVERS * TURNS)

#if DERIVED
#define INPUT_AT(index) derive(index, params)
#else
#define INPUT_AT(index) in[index]
#endif

typedef struct {
    ulong height, width;  // the matrix's
    uint rows, columns;   // those of the patch that lie in it
    uint row_bits, column_bits;
    bool full;
} patch_t;

// Gaps put the cells of a column in different banks.
INLINE uint slot(patch_t patch, uint row, uint column) {
    const uint cell = row << patch.column_bits | column;
    return cell + (cell >> max(patch.column_bits, 5u));
}

#if GROUP == 1

INLINE void move_patch(global const in_t *in, ulong first, global in_t *out, patch_t patch,
                       local in_t *cells, PARAMS) {
    for (uint row = 0; row < patch.rows; row++) {
        local in_t *line = cells + (row << patch.column_bits);
        for (uint column = 0; column < patch.columns; column++)
            line[column] = INPUT_AT(first + row * patch.width + column);
    }
    for (uint column = 0; column < patch.columns; column++) {
        for (uint row = 0; row < patch.rows; row++)
            out[column * patch.height + row] = cells[(row << patch.column_bits) + column];
    }
}

#else

// A cell's number is its work-item's bits beside its turn's. So each place is a part that a
// work-item computes once, plus a part that the whole work-group shares.
#define HIGH(number, bits) ((number) >> (bits))
#define LOW(number, bits) ((number) & ((1u << (bits)) - 1))

INLINE void load_patch(global const in_t *in, ulong first, patch_t patch, local in_t *cells,
                       PARAMS) {
    const uint own_row = HIGH(LOCAL_ID, patch.column_bits);
    const uint own_column = LOW(LOCAL_ID, patch.column_bits);
    first += own_row * patch.width + own_column;
    cells += slot(patch, own_row, own_column);
    UNROLL for (uint turn = 0; turn < PATCH; turn += MOVERS) {
        const uint row = HIGH(turn, patch.column_bits), column = LOW(turn, patch.column_bits);
        if (patch.full || (own_row + row < patch.rows && own_column + column < patch.columns))
            cells[slot(patch, row, column)] = INPUT_AT(first + (row * patch.width + column));
    }
}

INLINE void store_patch(global in_t *out, patch_t patch, local const in_t *cells) {
    const uint own_column = HIGH(LOCAL_ID, patch.row_bits), own_row = LOW(LOCAL_ID, patch.row_bits);
    out += own_column * patch.height + own_row;
    cells += slot(patch, own_row, own_column);
    UNROLL for (uint turn = 0; turn < PATCH; turn += MOVERS) {
        const uint column = HIGH(turn, patch.row_bits), row = LOW(turn, patch.row_bits);
        if (patch.full || (own_row + row < patch.rows && own_column + column < patch.columns))
            out[column * patch.height + row] = cells[slot(patch, row, column)];
    }
}

// Compiles `statement` twice, so that the copy for full patches has no guards.
#define FOR_MOVERS(statement)        \
    if (LOCAL_ID < MOVERS) {         \
        if (patch.full) {            \
            statement;               \
        } else {                     \
            statement;               \
        }                            \
    }

INLINE void move_patch(global const in_t *in, ulong first, global in_t *out, patch_t patch,
                       local in_t *cells, PARAMS) {
    FOR_MOVERS(load_patch(in, first, patch, cells, params))
    SYNC_GROUP();
    FOR_MOVERS(store_patch(out, patch, cells))
}

#endif

// Neighbouring work-groups take patches from one column of them, and so write along rows.
KERNEL void transpose(global const in_t *in, ulong in_offset, global in_t *out, ulong out_offset,
                      ulong height, ulong width, uint row_bits, uint column_bits,
                      uint patches_down PARAM_ARGS) {
    BIND_PARAMS;
    local in_t cells[PATCH + PATCH / 32];
    const ulong row = (ulong)((uint)get_group_id(0) % patches_down) << row_bits;
    const ulong column = (ulong)((uint)get_group_id(0) / patches_down) << column_bits;
    const uint rows = min(height - row, 1ul << row_bits);
    const uint columns = min(width - column, 1ul << column_bits);
    const patch_t patch = {height, width, rows, columns, row_bits, column_bits,
                           rows * columns == PATCH};
    move_patch(in + in_offset, row * width + column, out + (out_offset + column * height + row),
               patch, cells, params);
}
