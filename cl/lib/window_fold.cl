// Folding every window, in a few joins each and with no subtraction.
//
// A tile of the input is cut into strips. The windows that start in one strip share a core of whole
// strips, and each adds a suffix of its own strip before that, and a prefix of the rest after it.
//
// A window longer than a tile has a gap, which all of the tile's windows cover. It is not staged:
// the host has its total found, and that joins the strip before it.
#pragma requires total_t, item_t, item_of, total_of, result_of  // see lib/group_fold.cl
#pragma constant GAP_BLOCKS_PER_TILE 4  // a gap is made of such blocks, if they are whole strips
#include "lib/batch.cl"

// An odd length keeps neighbouring strips in different memory banks.
#define STRIP (HELD | 1)
#define STRIPS (GROUP * BLOCK_TILES)
#define WINDOWS (STRIPS * STRIP)
#define BLOCK_STRIPS (STRIPS % GAP_BLOCKS_PER_TILE ? STRIPS : STRIPS / GAP_BLOCKS_PER_TILE)
#define STAGED_STRIPS (2 * STRIPS + BLOCK_STRIPS + 1)

// PoCL unrolls nothing unasked, and would then pass each suffix to the next through memory.
#if GROUP == 1 && HELD <= 16
#define FOR_EACH_IN_STRIP(k) _Pragma("unroll") for (uint k = 0; k < STRIP; k++)
#else
#define FOR_EACH_IN_STRIP(k) UNROLL for (uint k = 0; k < STRIP; k++)
#endif
#define FOR_EACH_OWN_STRIP(own, strip) \
    for (uint own = 0, strip = LOCAL_ID; own < BLOCK_TILES; own++, strip += GROUP)

typedef struct {
    item_t items[STAGED_STRIPS * STRIP];
    union {
        total_t totals[2][STAGED_STRIPS];
        out_t results[WINDOWS];
    } work;
} stage_t;

// Stages the elements of `count` places from `place` on. Those past `last` repeat it.
INLINE void stage_stretch(local stage_t *stage, uint place, uint count, input_t input, ulong first,
                          ulong last, PARAMS) {
    const uint most = LESSER(last - LESSER(first, last), (ulong)UINT_MAX);
    first = LESSER(first, last);
#if GROUP == 1
    const uint real = LESSER(count, most);
    for (uint i = 0; i < real; i++)
        stage->items[place + i] = item_of(element_at(input, first + i, params), first + i, params);
    for (uint i = real; i < count; i++)
        stage->items[place + i] = item_of(element_at(input, last, params), last, params);
#else
    for (uint from = LOCAL_ID; from < count; from += (STRIP + 1) * GROUP) {
        item_t items[STRIP + 1];
        UNROLL for (uint k = 0; k <= STRIP; k++) {
            const ulong index = first + LESSER(from + k * GROUP, LESSER(most, count - 1));
            items[k] = item_of(element_at(input, index, params), index, params);
        }
        UNROLL for (uint k = 0; k <= STRIP; k++)
            if (from + k * GROUP < count) stage->items[place + from + k * GROUP] = items[k];
    }
#endif
}

INLINE total_t extend(total_t total, local const item_t *items, uint count, PARAMS) {
    for (uint k = 0; k < count; k++) total = join_totals(total, total_of(items[k], 0), params);
    return total;
}

// Gives each strip the total of the `count` strips that follow it, from runs of 1, 2, 4... strips.
INLINE void find_cores(total_t cores[BLOCK_TILES], local stage_t *stage, uint count,
                       global const total_t *gaps, PARAMS) {
    const uint end = count ? STRIPS + count : 0;
    for (uint strip = LOCAL_ID + 1; strip < end; strip += GROUP) {
        local const item_t *items = stage->items + strip * STRIP;
        total_t total = extend(total_of(items[0], 0), items + 1, STRIP - 1, params);
        if (gaps && strip == STRIPS) total = join_totals(total, gaps[get_group_id(0)], params);
        stage->work.totals[0][strip] = total;
    }
    FOR_EACH_OWN_STRIP(own, strip) cores[own] = empty_total();
    SYNC_GROUP();
    for (uint run = 1, side = 0; run <= count; run *= 2, side ^= 1) {
        local const total_t *runs = stage->work.totals[side];
        if (count & run) {
            FOR_EACH_OWN_STRIP(own, strip)
                cores[own] = join_totals(cores[own], runs[strip + 1 + (count & (run - 1))], params);
        }
        const uint last = 2 * run <= count ? end - 2 * run : 0;
        for (uint strip = LOCAL_ID + 1; strip <= last; strip += GROUP)
            stage->work.totals[side ^ 1][strip] =
                join_totals(runs[strip], runs[strip + run], params);
        SYNC_GROUP();
    }
}

INLINE void fold_strip_windows(local stage_t *stage, uint strip, total_t core, uint staged_len,
                               ulong len, PARAMS) {
    local const item_t *own = stage->items + strip * STRIP, *next = own + staged_len;
    total_t suffixes[STRIP];
    FOR_EACH_IN_STRIP(k) {
        const uint at = STRIP - 1 - k;
        suffixes[at] = total_of(own[at], 0);
        if (k > 0) suffixes[at] = join_totals(suffixes[at], suffixes[at + (k > 0)], params);
    }
    core = extend(core, next - staged_len % STRIP, staged_len % STRIP, params);
    FOR_EACH_IN_STRIP(k) {
        if (k > 0) core = join_totals(core, total_of(next[k - 1], 0), params);
        const total_t total = join_totals(suffixes[k], core, params);
        stage->work.results[strip * STRIP + k] = result_of(total, len, 0, params);
    }
}

// There are `count` windows of `len`, of which `staged_len` is not in the gap.
KERNEL void windows_fold(INPUT_ARGS, ulong count, ulong len, uint staged_len,
                         global const total_t *gaps, global out_t *out,
                         ulong out_offset PARAM_ARGS) {
    BIND_PARAMS;
    local stage_t stage;
    const ulong first = get_group_id(0) * (ulong)WINDOWS, last = count + len - 2;
    const uint staged = WINDOWS + staged_len - 1, before_gap = gaps ? WINDOWS + STRIP : staged;
    stage_stretch(&stage, 0, before_gap, INPUT, first, last, params);
    stage_stretch(&stage, before_gap, staged - before_gap, INPUT,
                  first + before_gap + (len - staged_len), last, params);
    SYNC_GROUP();

    total_t cores[BLOCK_TILES];
    find_cores(cores, &stage, sub_sat(staged_len / STRIP, 1u), gaps, params);
    if (len >= STRIP) {
        FOR_EACH_OWN_STRIP(own, strip)
            fold_strip_windows(&stage, strip, cores[own], staged_len, len, params);
    } else {
        for (uint i = LOCAL_ID; i < WINDOWS; i += GROUP) {
            local const item_t *items = stage.items + i;
            const total_t total = extend(total_of(items[0], 0), items + 1, len - 1, params);
            stage.work.results[i] = result_of(total, len, 0, params);
        }
    }
    SYNC_GROUP();

    const uint kept = LESSER(count - first, (ulong)WINDOWS);
    global out_t *own = out + (out_offset + first);
    UNROLL for (uint k = 0; k < STRIP * BLOCK_TILES; k++) {
        const uint i = LOCAL_ID + k * GROUP;
        if (i < kept) own[i] = stage.work.results[i];
    }
}
