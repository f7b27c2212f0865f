// The k best of each group, for a small k.
//
// An entry is an element's score with its place, so no two tie. Each lane of a team finds its best
// entry. The k best lanes hold every result, and none is worse than the last of those lanes' best.
// So the few entries that reach that bound are collected, and ranked by counting.
#pragma requires IN_BYTES
#pragma requires ORDER, score_of, results_t, write_result, RESULTS_ARGS, RESULTS
#pragma constant LANES_ALONE 256  // a work-item alone plays each lane of its team in turn
#pragma constant CANDIDATES_PER_LANE 4
#include "lib/batch_keys.cl"
#include "lib/cohort.cl"

// Zero is no entry, and worse than all.
#if IN_BYTES < 8
typedef ulong entry_t;
INLINE entry_t entry_of(key_t score, uint place) { return (ulong)score << 32 | ~place; }
INLINE uint place_of(entry_t entry) { return ~(uint)entry; }
INLINE bool beats(entry_t a, entry_t b) { return a > b; }
#else
typedef ulong2 entry_t;
INLINE entry_t entry_of(key_t score, uint place) { return (entry_t)(score, ~place); }
INLINE uint place_of(entry_t entry) { return ~(uint)entry.y; }
INLINE bool beats(entry_t a, entry_t b) { return (a.x > b.x) | ((a.x == b.x) & (a.y > b.y)); }
#endif
#define NO_ENTRY ((entry_t)(0))
#define IS_ENTRY(entry) beats(entry, NO_ENTRY)

#if GROUP == 1
#define LANES LANES_ALONE
#define FOR_EACH_LANE(lane, job) for (uint lane = 0; lane < job.team; lane++)
#define TAKE_SLOT(count) (*(count))++
#else
#define LANES GROUP
#define FOR_EACH_LANE(lane, job) \
    for (uint lane = LOCAL_ID % job.team; lane < job.team; lane += GROUP)
#define TAKE_SLOT atomic_inc
#endif

// Each team has a stretch of every array, which starts at its first lane.
typedef struct {
    entry_t candidates[LANES * CANDIDATES_PER_LANE];  // at first, each lane's best
    entry_t bounds[LANES];
    uint winners[LANES], counts[LANES];
    uint has_overflowed;
} shared_t;

// A team's work: the places `from..to` of a group, or of the entries that its parts have found.
typedef struct {
    input_t input;
    global const entry_t *entries;
    group_t group;
    key_t flip;
    uint from, to, k;
    uint team, first_lane;
    bool is_seated;
} job_t;

// A lane's packs lie in turn with the others' on a GPU, and together on a CPU.
INLINE uint packs_each(job_t job) {
    return (job.to - job.from + (ulong)job.team * PACK - 1) / (job.team * PACK);
}

INLINE ulong pack_start(job_t job, uint lane, uint pack) {
    const uint number = GROUP == 1 ? lane * packs_each(job) + pack : pack * job.team + lane;
    return job.from + (ulong)number * PACK;
}

INLINE entry_t entry_at(job_t job, uint place, PARAMS) {
    if (job.entries) return job.entries[place];
    const in_t element = element_at(job.input, job.group.first + place, params);
    return entry_of(score_of(element, job.flip), place);
}

INLINE entry_t improve(entry_t best, job_t job, batch_t batch, PARAMS) {
    if (job.entries) {
        FOR_EACH_HELD(batch, row, k) {
            const entry_t entry = job.entries[batch.place + step_to(batch, row, k)];
            best = beats(entry, best) ? entry : best;
        }
        return best;
    }
    in_t elements[ROWS][PACK];
    key_t scores[ROWS][PACK];
    load_batch(elements, job.input, batch, params);
    find_keys(scores, elements, batch, ORDER(job.flip));
    const key_t top = highest_key(scores, batch);
    if (!beats(entry_of(top, batch.place), best)) return best;
    return entry_of(top, batch.place + steps_to_key(scores, batch, top));
}

INLINE entry_t best_of_lane(job_t job, uint lane, PARAMS) {
    const uint jump = GROUP == 1 ? PACK : job.team * PACK;
    const ulong end = GROUP == 1 ? min(pack_start(job, lane + 1, 0), (ulong)job.to) : job.to;
    entry_t best = NO_ENTRY;
    for (ulong place = pack_start(job, lane, 0); place < end; place += ROWS * jump) {
        batch_t batch = batch_at(job.group.first, 1, place, end, jump);
        SPECIALISE(batch, best = improve(best, job, batch, params))
    }
    return best;
}

INLINE uint rank_among(local const entry_t *entries, uint count, entry_t entry) {
    uint rank = 0;
    for (uint other = 0; other < count; other++) rank += beats(entries[other], entry);
    return rank;
}

// Lists the k best lanes, or all that have an entry, and sets the bound.
INLINE void find_winners(local shared_t *shared, job_t job, PARAMS) {
    local entry_t *bests = shared->candidates + job.first_lane * CANDIDATES_PER_LANE;
    if (job.is_seated) FOR_EACH_LANE(lane, job) {
        bests[lane] = best_of_lane(job, lane, params);
        shared->winners[job.first_lane + lane] = UINT_MAX;
        if (lane == 0) shared->bounds[job.first_lane] = NO_ENTRY;
    }
    SYNC_GROUP();
    if (job.is_seated) FOR_EACH_LANE(lane, job) {
        const uint rank = rank_among(bests, job.team, bests[lane]);
        if (rank >= job.k || !IS_ENTRY(bests[lane])) continue;
        shared->winners[job.first_lane + rank] = lane;
        if (rank == job.k - 1) shared->bounds[job.first_lane] = bests[lane];
    }
}

// Counts the winners' entries that reach the bound, and keeps as many as there is room for.
INLINE void collect(local shared_t *shared, job_t job, PARAMS) {
    const uint winners = min(job.k, job.team), room = job.team * CANDIDATES_PER_LANE;
    local entry_t *candidates = shared->candidates + job.first_lane * CANDIDATES_PER_LANE;
    const entry_t bound = shared->bounds[job.first_lane];
    const uint own = GROUP == 1 ? 0 : LOCAL_ID % job.team, step = GROUP == 1 ? 1 : job.team;
    for (uint at = own; at < winners * packs_each(job); at += step) {
        const uint lane = shared->winners[job.first_lane + at % winners];
        const ulong first = lane == UINT_MAX ? job.to : pack_start(job, lane, at / winners);
        if (first >= job.to) continue;
        entry_t entries[PACK];
        uint reaching = 0;
        FOR_EACH_IN_PACK(k) {
            entries[k] = first + k < job.to ? entry_at(job, first + k, params) : NO_ENTRY;
            reaching |= (uint)(IS_ENTRY(entries[k]) & !beats(bound, entries[k])) << k;
        }
        if (reaching) FOR_EACH_IN_PACK(k) {
            if (!(reaching >> k & 1)) continue;
            const uint slot = TAKE_SLOT(shared->counts + job.first_lane);
            if (slot < room) candidates[slot] = entries[k];
            else if (slot == room) atomic_xchg(&shared->has_overflowed, 1u);
        }
    }
}

// Writes the job's k best to `found` if that is not null, and otherwise as results.
INLINE void find_best(local shared_t *shared, job_t job, global entry_t *found, results_t results,
                      PARAMS) {
    find_winners(shared, job, params);
    local const entry_t *candidates = shared->candidates + job.first_lane * CANDIDATES_PER_LANE;
    const uint room = job.team * CANDIDATES_PER_LANE;
    const uint own = GROUP == 1 ? 0 : LOCAL_ID % job.team, step = GROUP == 1 ? 1 : job.team;
    bool is_done = !job.is_seated, goes_on;
    // Where the candidates overflow, the k-th of those that were kept is a higher bound.
    do {
        shared->counts[LOCAL_ID] = 0;
        if (LOCAL_ID == 0) shared->has_overflowed = 0;
        SYNC_GROUP();
        if (!is_done) collect(shared, job, params);
        SYNC_GROUP();
        const uint count = is_done ? 0 : shared->counts[job.first_lane], kept = min(count, room);
        for (uint slot = own; slot < kept; slot += step) {
            const entry_t entry = candidates[slot];
            const uint rank = rank_among(candidates, kept, entry);
            if (count > room && rank == job.k - 1) shared->bounds[job.first_lane] = entry;
            if (count > room || rank >= job.k) continue;
            if (found) found[rank] = entry;
            else write_result(results, job.group, rank, place_of(entry));
        }
        if (found && !is_done)
            for (uint rank = count + own; rank < job.k; rank += step) found[rank] = NO_ENTRY;
        is_done = count <= room;
        goes_on = shared->has_overflowed;
        SYNC_GROUP();
    } while (goes_on);
}

#define BEST_ARGS                                                                           \
    INPUT_ARGS, COHORT_ARGS, ulong flip, uint team, uint turns, uint parts, ulong part_len, \
        global entry_t *found, RESULTS_ARGS

// The job of a work-item's team, but for its group and places, and the number of that job.
INLINE ulong start_job(job_t *job, input_t input, key_t flip, uint k, uint team, uint turns,
                       uint turn) {
    const uint teams = GROUP == 1 ? 1 : GROUP / team, own = LOCAL_ID / team;
    *job = (job_t){input, 0, {0, 0, 0, false}, flip, 0, 0, k, team, own * team, own < teams};
    return ((ulong)get_group_id(0) * turns + turn) * teams + own;
}

// If groups have several parts, it writes k entries for each to `found`.
KERNEL void best_of_parts(BEST_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    FOR_EACH_TURN(turn, turns) {
        job_t job;
        const ulong number = start_job(&job, INPUT, flip, k, team, turns, turn);
        const ulong member = parts == 1 ? number : (uint)number / parts;
        job.group = member_of(COHORT, member);
        job.is_seated &= job.group.exists;
        job.from = min((number - member * parts) * part_len, (ulong)job.group.len);
        job.to = min(job.from + part_len, (ulong)job.group.len);
        find_best(&shared, job, found ? found + number * k : 0, RESULTS, params);
    }
}

KERNEL void best_of_found(BEST_ARGS PARAM_ARGS) {
    BIND_PARAMS;
    local shared_t shared;
    FOR_EACH_TURN(turn, turns) {
        job_t job;
        const ulong member = start_job(&job, INPUT, flip, k, team, turns, turn);
        job.group = member_of(COHORT, member);
        job.is_seated &= job.group.exists;
        job.entries = found + member * parts * k;
        job.to = parts * k;
        find_best(&shared, job, 0, RESULTS, params);
    }
}
