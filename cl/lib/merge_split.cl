// Cutting a merge of WAYS runs into tiles that work-groups can fill on their own.
//
// A tile takes one piece of each run. If a run is not sorted, or the comparison is no order, the
// pieces of different tiles may overlap. That raises a flag, and every tile then takes its share of
// the runs laid end to end, so that each element is still written exactly once.
#pragma requires WAYS  // 2 or 4
#pragma constant PIECE_BYTES 16
#include "lib/runs.cl"

// A staged tile has room to start each pair of pieces at a work-item's first key.
#define MERGE_TILE ((GROUP - (WAYS / 2 - 1)) * ITEMS)

#define FOR_EACH_WAY(way) UNROLL for (uint way = 0; way < WAYS; way++)

// A tile's merge, and how many elements that puts before the tile.
typedef struct {
    run_t runs[WAYS];
    ulong rank;
} merge_t;

typedef struct {
    ulong first, len;
} piece_t;
CHECK_SIZE(piece_t, PIECE_BYTES);

// The sorted runs of `in` are `run_tiles` long, which is a power of two.
INLINE merge_t merge_of_tile(run_t in, ulong run_tiles, ulong tile) {
    const ulong place = tile & (WAYS * run_tiles - 1), run_len = run_tiles * MERGE_TILE;
    merge_t merge;
    merge.rank = place * MERGE_TILE;
    FOR_EACH_WAY(way)
        merge.runs[way] = part_of(in, (tile - place) * MERGE_TILE + way * run_len, run_len);
    return merge;
}

INLINE ulong total_len(merge_t merge) {
    ulong len = 0;
    FOR_EACH_WAY(way) len += merge.runs[way].len;
    return len;
}

// Finds how many of the merge's first `rank` elements come from each run; ties go to the earlier.
//
// Of the elements `step` further along each run, the least has at most WAYS * (step - 1) before it.
// While more than that are missing, its run can advance. Whatever the comparison says, the counts
// stay within the runs and add up to `rank`.
INLINE void find_cut(merge_t merge, ulong taken[WAYS], PARAMS) {
    FOR_EACH_WAY(way) taken[way] = 0;
    for (ulong missing = merge.rank, step; missing > 0; missing -= step) {
        // A power of two, so that the same few elements are read again and again, from the cache.
        step = 1ul << (63 - clz((missing + WAYS - 1) / WAYS));
        in_t ahead[WAYS], least;
        bool reaches[WAYS];
        FOR_EACH_WAY(way) {
            reaches[way] = taken[way] + step <= merge.runs[way].len;
            if (reaches[way]) ahead[way] = merge.runs[way].keys[taken[way] + step - 1];
        }
        uint chosen = WAYS;
        FOR_EACH_WAY(way) {
            if (reaches[way] && (chosen == WAYS || precedes(ahead[way], least, params))) {
                least = ahead[way];
                chosen = way;
            }
        }
        FOR_EACH_WAY(way) taken[way] += way == chosen ? step : 0;
    }
}

// The body of a kernel in which each work-group writes the pieces of `share` of the `tiles`. It
// also finds the next tile's cut, where its last pieces end. `merge_of_tile` is a macro, and
// `overlap` is raised to `mark`.
#define CUT_TILES(merge_of_tile, tiles, share, pieces, overlap, mark)                \
    local ulong cuts[GROUP + 1][WAYS];                                               \
    const ulong first = get_group_id(0) * (ulong)(share), tile = first + LOCAL_ID;   \
    for (uint i = LOCAL_ID; i <= (share) && first + i < (tiles); i += GROUP) {       \
        ulong taken[WAYS];                                                           \
        find_cut(merge_of_tile(first + i), taken, params);                           \
        FOR_EACH_WAY(way) cuts[i][way] = taken[way];                                 \
    }                                                                                \
    SYNC_GROUP();                                                                    \
    if (LOCAL_ID < (share) && tile < (tiles))                                        \
        write_pieces(merge_of_tile(tile), cuts[LOCAL_ID], cuts[LOCAL_ID + 1],        \
                     (pieces) + tile * WAYS, overlap, mark);

INLINE void write_pieces(merge_t merge, local const ulong *cut, local const ulong *next_cut,
                         global piece_t *pieces, global uint *overlap, uint mark) {
    const ulong len = total_len(merge);
    FOR_EACH_WAY(way) {
        ulong end = merge.rank + MERGE_TILE < len ? next_cut[way] : merge.runs[way].len;
        if (end < cut[way]) GLOBAL_STORE(overlap, mark);
        pieces[way] = (piece_t){cut[way], end - cut[way]};
    }
}

INLINE void narrow_run(run_t *run, piece_t piece) {
    run->keys += piece.first;
    if (VALUE_BYTES) run->values += piece.first;
    run->len = piece.len;
}

// Narrows the merge's runs to one tile's pieces.
INLINE void take_pieces(merge_t *merge, global const piece_t *pieces, bool overlap) {
    piece_t piece[WAYS];
    FOR_EACH_WAY(way) piece[way] = pieces[way];
    if (overlap) {
        ulong skipped = merge->rank, room = MERGE_TILE;
        FOR_EACH_WAY(way) {
            piece[way].first = min(skipped, merge->runs[way].len);
            piece[way].len = min(room, merge->runs[way].len - piece[way].first);
            skipped -= piece[way].first;
            room -= piece[way].len;
        }
    }
    FOR_EACH_WAY(way) narrow_run(merge->runs + way, piece[way]);
}
