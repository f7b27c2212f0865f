// Gather and Scatter.
//
// The `dense` side has an element for each index, and the `sparse` side is the one indexed.
#pragma requires value_t
#pragma switch GATHER  // not Scatter
#pragma switch CLAIMS
#include "lib/index.cl"
#include "lib/tile.cl"

DEFINE_TILE_IO(indices, index_t)
DEFINE_TILE_IO(values, value_t)

#define INDEXING_ARGS                                                                       \
    global const index_t *indices, ulong indices_offset, ulong len, uint head, ulong limit, \
        global uint *fault_flag, uint fault_code

// Runs `statement` on each of the work-group's tiles, with its indices in `at`.
#define FOR_EACH_TILE_OF_INDICES(statement)                                  \
    BIND_PARAMS;                                                             \
    const extent_t extent = {counted(len, params), head};                    \
    tiles_t tiles = block_of_tiles(extent, get_group_id(0), BLOCK_TILES);    \
    bool faulted = false;                                                    \
    FOR_EACH_TILE(index, tiles) {                                            \
        tile_t tile = tile_at(extent, index);                                \
        index_t at[ROWS][PACK];                                              \
        SPECIALISE(tile, {                                                   \
            load_indices(at, indices, indices_offset, tile);                 \
            FOR_EACH_ITEM(row, k)                                            \
                faulted |= item_exists(tile, row, k) && at[row][k] >= limit; \
            statement;                                                       \
        })                                                                   \
    }                                                                        \
    if (faulted) clprims_raise_fault(fault_flag, fault_code)

#define FOR_EACH_VALID_ITEM(row, k) \
    FOR_EACH_ITEM(row, k) if (item_exists(tile, row, k) && at[row][k] < limit)

#if GATHER

INLINE void gather_tile(index_t at[ROWS][PACK], ulong limit, global const value_t *sparse,
                        global value_t *dense, ulong dense_offset, tile_t tile) {
    const value_t zero = {{0}};
    value_t values[ROWS][PACK];
    FOR_EACH_ITEM(row, k) values[row][k] = zero;
    FOR_EACH_VALID_ITEM(row, k) values[row][k] = sparse[at[row][k]];
    store_values(values, dense, dense_offset, tile);
}

KERNEL void gather(INDEXING_ARGS, global const value_t *sparse, ulong sparse_offset,
                   global value_t *dense, ulong dense_offset PARAM_ARGS) {
    FOR_EACH_TILE_OF_INDICES(
        gather_tile(at, limit, sparse + sparse_offset, dense, dense_offset, tile));
}

#else

// A value that takes several stores could be torn by another with the same index. So with CLAIMS,
// a first launch leaves one position in `owners` for each index, and only that one stores.
#if CLAIMS
INLINE void claim_tile(index_t at[ROWS][PACK], ulong limit, global uint *owners, tile_t tile) {
    FOR_EACH_VALID_ITEM(row, k) GLOBAL_STORE(owners + at[row][k], item_index(tile, row, k));
}

KERNEL void scatter_claims(INDEXING_ARGS, global uint *owners PARAM_ARGS) {
    FOR_EACH_TILE_OF_INDICES(claim_tile(at, limit, owners, tile));
}
#endif

INLINE void scatter_tile(index_t at[ROWS][PACK], ulong limit, global const uint *owners,
                         global value_t *sparse, global const value_t *dense, ulong dense_offset,
                         tile_t tile) {
    value_t values[ROWS][PACK];
    load_values(values, dense, dense_offset, tile);
    FOR_EACH_VALID_ITEM(row, k) {
#if CLAIMS
        if (owners[at[row][k]] != (uint)item_index(tile, row, k)) continue;
#endif
        sparse[at[row][k]] = values[row][k];
    }
}

KERNEL void scatter(INDEXING_ARGS, global const uint *owners, global value_t *sparse,
                    ulong sparse_offset, global const value_t *dense,
                    ulong dense_offset PARAM_ARGS) {
    FOR_EACH_TILE_OF_INDICES(
        scatter_tile(at, limit, owners, sparse + sparse_offset, dense, dense_offset, tile));
}

#endif
