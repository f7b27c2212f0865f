// Segments between offsets, of the type that the host defines as OFFSET.
//
// segments_prepare reports bad offsets. The rest only stays within bounds on them.

typedef struct {
    global const OFFSET *offsets;
    ulong count;
    // How many segments end before every BLOCK_TILES-th tile.
    global ulong *cuts;
    extent_t extent;
    // The first and last offsets.
    ulong start, end;
} segments_t;

#define SEGMENTS_ARGS \
    global const OFFSET *offsets, ulong offsets_offset, ulong segment_count, global ulong *cuts
#define SEGMENTS(extent) bind_segments(offsets + offsets_offset, segment_count, cuts, extent)

INLINE segments_t bind_segments(global const OFFSET *offsets, ulong count, global ulong *cuts,
                                extent_t extent) {
    ulong end = min((ulong)offsets[count], extent.len);
    segments_t segments = {offsets, count, cuts, extent, min((ulong)offsets[0], end), end};
    return segments;
}

INLINE uint nearest_position(tile_t tile, ulong element) {
    return clamp((long)(element - tile.first), 0l, (long)TILE);
}

// A tile in which only the items of segments exist.
INLINE tile_t covered_tile(segments_t segments, ulong index) {
    tile_t tile = tile_at(segments.extent, index);
    tile.from = nearest_position(tile, segments.start);
    tile.to = nearest_position(tile, segments.end);
    tile.full = tile.from == 0 && tile.to == TILE;
    tile.own = pack_position(0) * PACK - tile.from;
    return tile;
}

INLINE tiles_t covered_tiles(segments_t segments, ulong block, ulong share) {
    extent_t covered = {segments.end, segments.extent.head};
    tiles_t tiles = block_of_tiles(covered, block, share);
    tiles.first = max(tiles.first, (segments.start + covered.head) / TILE);
    return tiles;
}

// Segments by their numbers.
typedef struct {
    ulong first, end;
} span_t;

// The first segment of `span` that does not end before `element`.
INLINE ulong segment_reaching(segments_t segments, span_t span, ulong element) {
    while (span.first < span.end) {
        ulong middle = (span.first + span.end) / 2;
        bool before = segments.offsets[middle + 1] <= element;
        span.first = before ? middle + 1 : span.first;
        span.end = before ? span.end : middle;
    }
    return span.first;
}

INLINE ulong segments_before_tile(segments_t segments, span_t span, ulong index) {
    return segment_reaching(segments, span, sub_sat(index * TILE, (ulong)segments.extent.head));
}

INLINE span_t ending_in_tile(segments_t segments, ulong index) {
    span_t span = {segments.cuts[index / BLOCK_TILES], segments.cuts[index / BLOCK_TILES + 1]};
    if (BLOCK_TILES > 1) {
        ulong first = segments_before_tile(segments, span, index);
        span.end = segments_before_tile(segments, span, index + 1);
        span.first = first;
    }
    return span;
}

// With more segments than this, nearly all empty, a tile searches for the few others.
#define CROWD (8 * TILE)

// Shares out the search for a tile's ends: one candidate a segment, or in a crowd one a position.
#define FOR_EACH_CANDIDATE(candidate, span)                                                      \
    for (uint candidate = LOCAL_ID,                                                              \
              candidates = (span).end - (span).first > CROWD ? TILE : (span).end - (span).first; \
         candidate < candidates; candidate += GROUP)

typedef struct {
    bool found;
    uint position;
    ulong segment;
} end_t;

INLINE end_t try_candidate(segments_t segments, span_t span, tile_t tile, uint candidate) {
    bool crowded = span.end - span.first > CROWD;
    ulong segment = span.first + candidate;
    if (crowded) {
        span.end--;
        segment = segment_reaching(segments, span, tile.first + candidate);
    }
    OFFSET start = segments.offsets[segment], stop = segments.offsets[segment + 1];
    ulong position = (ulong)stop - 1 - tile.first;
    bool in_tile = position - tile.from < tile.to - tile.from;
    end_t end = {start < stop && in_tile && (!crowded || position == candidate), position, segment};
    return end;
}

INLINE void mark_ends(local shared_t *shared, segments_t segments, ulong index, tile_t tile) {
    span_t span = ending_in_tile(segments, index);
    FOR_EACH_CANDIDATE(candidate, span) {
        end_t end = try_candidate(segments, span, tile, candidate);
        if (end.found) mark(shared, end.position, 1);
    }
    // The next tile may well have as many.
    ulong expected = min(min(span.end - span.first, segments.count - span.end), (ulong)TILE);
    prefetch_bytes(segments.offsets + span.end, expected * sizeof(OFFSET));
}

// The first work-groups find `cut_count` cuts. Each of the others checks TILE offsets, and in a
// reduction gives the empty segments their result.
KERNEL void segments_prepare(ulong len, uint head, SEGMENTS_ARGS, ulong cut_count,
                             global result_t *out, ulong out_offset, global uint *fault_flag,
                             uint fault_code PARAM_ARGS) {
    const segments_t segments = {offsets + offsets_offset, segment_count, cuts, {len, head}};
    const ulong cutting_groups = (cut_count + GROUP - 1) / GROUP, cut = get_global_id(0);
    if (get_group_id(0) < cutting_groups) {
        span_t all = {0, segment_count};
        if (cut < cut_count) cuts[cut] = segments_before_tile(segments, all, cut * BLOCK_TILES);
        return;
    }
    const ulong first = (get_group_id(0) - cutting_groups) * TILE + LOCAL_ID;
    if (first > segment_count) return;
    global const OFFSET *own = segments.offsets + first;
    const uint left = min(segment_count - first, (ulong)TILE);
    bool bad = first == 0 && segments.offsets[segment_count] > len;
    uint empty = 0;
    UNROLL for (uint k = 0; k < STRIP; k++) {
        OFFSET start = own[min(k * GROUP, left)], stop = own[min(k * GROUP + 1, left)];
        bad |= start > stop;
        empty |= (uint)(start == stop && k * GROUP < left) << k;
    }
    if (bad) atomic_xchg(fault_flag, fault_code);
    if (SCANS) return;
    for (uint k = 0; empty; k++, empty >>= 1)
        if (empty & 1) out[out_offset + first + k * GROUP] = finish(empty_total());
}
