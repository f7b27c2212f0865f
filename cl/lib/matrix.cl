// Sharing out the rows or columns of a matrix: see src/primitives/grouped/matrix.rs.
//
// Each group is cut into `parts`, and a team of work-items takes one part. A work-group has the
// teams of a band of neighbouring groups.
#include "lib/batch.cl"

// A work-item alone takes neighbouring columns together, so that it reads whole cache lines.
#define ACROSS (BY_COLUMNS && GROUP == 1 ? BLOCK_TILES : 1)

typedef struct {
    ulong start;       // the index of the first element
    ulong count, len;  // of the groups
    ulong part_len;
    uint team, parts, turns, bands;
} matrix_t;

typedef struct {
    ulong group;
    uint across;      // the groups from that one on which the work-item takes; it may be 0
    uint part;
    uint lane, team;
    uint apart;       // from one lane's LOCAL_ID to the next's
    ulong from, to;   // the part's places
} seat_t;

INLINE seat_t take_seat(matrix_t matrix, uint turn) {
    seat_t seat;
    seat.team = GROUP == 1 ? 1 : matrix.team;
    const uint teams = GROUP / seat.team, block = get_group_id(0);
    const uint own = BY_COLUMNS ? LOCAL_ID % teams : LOCAL_ID / seat.team;
    const bool is_seated = LOCAL_ID < teams * seat.team;
    seat.lane = !is_seated ? 0 : BY_COLUMNS ? LOCAL_ID / teams : LOCAL_ID % seat.team;
    seat.apart = !is_seated ? 0 : BY_COLUMNS ? teams : 1;
    seat.part = block / matrix.bands;
    seat.group = (((ulong)(block % matrix.bands) * matrix.turns + turn) * teams + own) * ACROSS;
    const bool exists = is_seated && seat.group < matrix.count;
    seat.across = exists ? LESSER(matrix.count - seat.group, (ulong)ACROSS) : 0;
    seat.from = seat.part * matrix.part_len;
    seat.to = exists ? LESSER(seat.from + matrix.part_len, matrix.len) : 0;
    return seat;
}

// Where there are teams, every work-item runs the body once, so that it may hold a barrier.
#if GROUP == 1
#define FOR_EACH_ACROSS(c, seat) for (uint c = 0; c < (BY_COLUMNS ? seat.across : 1); c++)
#else
#define FOR_EACH_ACROSS(c, seat) for (uint c = 0; c < 1; c++)
#endif

INLINE batch_t batch_of(matrix_t matrix, ulong group, ulong place, ulong end, uint jump) {
    const ulong first = matrix.start + (BY_COLUMNS ? group : group * matrix.len);
    return batch_at(first, matrix.count, place, end, jump);
}

// For a work-item alone, and rows of HELD. A seat and a loop would cost as much as a row's work.
#define FOR_EACH_ROW_OF_ONE_BATCH(row, matrix)                 \
    for (ulong row = (ulong)get_group_id(0) * matrix.turns,    \
               end = LESSER(row + matrix.turns, matrix.count); \
         row < end; row++)

// Groups that are far shorter than a batch have no teams. A work-item walks several side by side,
// so that their loads overlap.
#pragma constant SHORT_GROUPS_EACH 4
#pragma constant SHORT_GROUPS_ALONE 64
#define SHORTS (GROUP > 1 ? SHORT_GROUPS_EACH : SHORT_GROUPS_ALONE)

INLINE ulong first_short(matrix_t matrix, uint turn) {
    return ((ulong)get_group_id(0) * matrix.turns + turn) * GROUP * SHORTS + LOCAL_ID;
}

#if GROUP > 1
#define FOR_EACH_SHORT(own, first, matrix) \
    UNROLL for (uint own = 0; own < SHORTS; own++) if (first + own * GROUP < matrix.count)
#else
#define FOR_EACH_SHORT(own, first, matrix) \
    for (ulong own = 0, end = LESSER(sub_sat(matrix.count, first), (ulong)SHORTS); own < end; own++)
#endif

INLINE ulong index_of(matrix_t matrix, ulong group, uint place) {
    return BY_COLUMNS ? place * matrix.count + group : group * matrix.len + place;
}
